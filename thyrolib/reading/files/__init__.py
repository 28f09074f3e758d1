"""From a file's bytes to headed columns of cells."""
