"""Excel and OpenDocument workbooks."""

import pickle
import re
import subprocess
import sys
import zipfile
from bisect import bisect_left, bisect_right
from pathlib import Path
from typing import Any

from thyrolib.errors import InputError
from thyrolib.reading.cells import CHUNK_ROWS, cell_text, first_rows, from_cells
from thyrolib.reading.files import limits
from thyrolib.reading.files.contents import Contents, damaged, joined
from thyrolib.reading.files.header import ROWS_SEARCHED, Chooser, data_rows, find_header, no_header
from thyrolib.spelling import examples, key

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_Corner = tuple[int, int]


class _Sheet:
    """The rows that hold anything, and their header. A merged cell fills its range."""

    def __init__(
        self, rows: dict[int, list[Any]], left: int, merged: list[tuple[_Corner, _Corner]]
    ) -> None:
        numbers, self.rows = list(rows), list(rows.values())
        spans = [
            (
                range(bisect_left(numbers, top), bisect_right(numbers, bottom)),
                first - left,
                last - left,
            )
            for (top, first), (bottom, last) in merged
            if top in rows and 0 <= first - left < len(rows[top])
        ]
        for down, first, _ in spans:
            for at in down:
                self.rows[at][first] = self.rows[down.start][first]
        # Filled sideways, a title would look like a row of column names.
        self.header = find_header([list(map(cell_text, row)) for row in self.rows[:ROWS_SEARCHED]])
        for down, first, last in spans:
            remark = first == 0 and len(down) == 1
            if self.header and down.start >= self.header.start and not remark:
                for row in self.rows[down.start : down.stop]:
                    row[first : last + 1] = [row[first]] * len(row[first : last + 1])


def read_workbook(path: Path, sheet: str | None, choose: Chooser) -> Contents:
    """Load the sheet that is named, or else the only one with a table."""
    unpacked = _unpack(path)
    sheets = {t: _Sheet(*s) for t, s in unpacked.items() if sheet is None or key(t) == key(sheet)}
    if not sheets:
        raise InputError(
            f"{path.name} has no sheet {sheet!r}. Set sheet (--sheet) to one of "
            f"{examples(unpacked, 12)}."
        )
    headers = {title: found.header for title, found in sheets.items() if found.header}
    if not headers:
        raise no_header(path.name)
    # A cover sheet or a legend is short, and is passed over. Two sheets of results are not.
    lengths = {title: len(sheets[title].rows) for title in headers}
    main = max(lengths, key=lengths.__getitem__)
    least, header = min(lengths[main] / 2, 50), headers[main]
    tables = [t for t in headers if lengths[t] >= least or headers[t].names == header.names]
    if len(tables) > 1:
        raise InputError(
            f"{path.name} has tables on several sheets: {examples(tables, 12)}. Choose one with "
            "sheet (--sheet), or put all rows on one."
        )
    rows = sheets[main].rows[header.start :]
    chosen = {header.names[0], *choose(first_rows(rows, header.names))}
    batches = []
    for start in range(0, len(rows), CHUNK_ROWS):
        columns = zip(
            header.names, zip(*rows[start : start + CHUNK_ROWS], strict=True), strict=True
        )
        chunks = {name: from_cells(cells) for name, cells in columns if name in chosen}
        batches.append(data_rows(chunks, header))
    return Contents(header.names, joined(batches, path))


def _unpack(path: Path) -> dict[str, Any]:
    if zipfile.is_zipfile(path):
        try:
            _check_archive(path)
        except (zipfile.BadZipFile, KeyError):
            raise damaged(path) from None
    script = Path(__file__).with_name("sheets.py")
    command = [sys.executable, "-P", str(script), str(path), str(limits.MOST_WORKBOOK_CELLS)]
    done = subprocess.run(command, capture_output=True, check=False)
    if done.returncode and b"memory" in done.stderr.lower():
        raise InputError(
            f"{path.name} unpacks to more than the limit of {limits.MOST_WORKBOOK_CELLS:,} cells, "
            "counted up to its farthest one. Delete any stray cell beyond the table, or save the "
            "table as CSV."
        )
    if done.returncode or (sheets := pickle.loads(done.stdout)) is None:
        raise damaged(path)
    return dict(sheets)


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limits.require_within(path.name, size, limits.MOST_WORKBOOK_BYTES, "bytes")
        # Calamine does not give the merged ranges of an OpenDocument sheet.
        merged_down = rb'number-rows-spanned="(?!1")'
        if path.suffix.lower() == ".ods" and re.search(merged_down, archive.read("content.xml")):
            raise InputError(
                f"{path.name} has cells merged over several rows, which cannot be read from this "
                "format. Save it as .xlsx."
            )
