"""What the commands print, and their exit statuses."""

import sys

NOTHING_FITTED, BAD_INPUT, INTERRUPTED = 1, 2, 130


def printable(line: str) -> str:
    """Keep a file's control characters from reaching the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)


def fail(message: str, status: int) -> int:
    print(f"thyrolib: error: {printable(message)}", file=sys.stderr)
    return status
