"""A script that unpacks a workbook's sheets, and pickles them to standard output.

Calamine lays a sheet out as one block, up to its farthest cell, and aborts the whole process if
that does not fit. So it gets a process of its own. This imports nothing of the package, to start
quickly.
"""

import pickle
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook

_BYTES_A_CELL = 80


def unpack(path: str, most_cells: int) -> dict[str, Any] | None:
    """Each sheet's filled rows by number, first column and merged ranges; None if damaged."""
    merges, sheets = not path.lower().endswith(".ods"), {}
    try:
        with CalamineWorkbook.from_path(path) as book:
            for title in book.sheet_names:
                sheet = book.get_sheet_by_name(title, load_merged_cells=merges)
                if (most_cells := most_cells - sheet.height * sheet.width) < 0:
                    raise MemoryError
                top, left = sheet.start or (0, 0)
                rows = enumerate(sheet.to_python(), top)
                filled = {number: row for number, row in rows if row.count("") < len(row)}
                sheets[title] = filled, left, sheet.merged_cell_ranges if merges else []
    except CalamineError as error:
        if "limit exceeded" in str(error):
            raise MemoryError from None
        return None
    return sheets


if __name__ == "__main__":
    most = int(sys.argv[2])
    with suppress(ImportError, ValueError, OSError):  # Windows has no limits, or one is lower
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (most * _BYTES_A_CELL,) * 2)
    pickle.dump(unpack(sys.argv[1], most), sys.stdout.buffer)
