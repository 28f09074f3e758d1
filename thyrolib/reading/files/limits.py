"""How large a file may be once it is unpacked. Each format checks before it fills the memory."""

from thyrolib.errors import InputError

MOST_BYTES = 2_000_000_000
MOST_ROWS = 30_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 400_000_000
# These libraries make a Python object of every cell.
MOST_STATISTICS_CELLS = 100_000_000
MOST_WORKBOOK_CELLS = 30_000_000
MOST_WORKBOOK_BYTES = 1_000_000_000


def require_within(source: str, amount: float, most: int, things: str) -> None:
    """Refuse a file with too many bytes, rows, columns or cells."""
    if amount > most:
        raise InputError(
            f"{source} unpacks to more than the limit of {most:,} {things}. Export fewer columns "
            "or a shorter period."
        )


def require_shape(source: str, rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    """Refuse a table that is too long, too wide or too large."""
    require_within(source, rows, MOST_ROWS, "rows")
    require_within(source, columns, MOST_COLUMNS, "columns")
    require_within(source, rows * columns, most_cells, "cells")
