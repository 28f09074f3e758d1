"""From a table to each test's results and the people they belong to."""
