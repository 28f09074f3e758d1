"""CSV and TSV files, plain or gzipped."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet
import pyarrow as pa
import pyarrow.csv

from thyrolib.errors import InputError
from thyrolib.reading.cells import CHUNK_ROWS, ROWS_SAMPLED, first_rows, packed
from thyrolib.reading.files.header import (
    ROWS_SEARCHED,
    Chooser,
    Header,
    data_rows,
    find_header,
    is_summary,
    no_header,
)
from thyrolib.units import is_unit

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES = 2 << 20
# A file's first µ may come late. Judging takes twice this much memory.
_BYTES_JUDGED = 600_000_000


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: Header
    lines_above: int
    width: int


def read_delimited(path: Path, choose: Chooser, size_limit: int) -> tuple[list[str], list[Any]]:
    """Return every column's name, and the chosen columns in batches of rows."""
    encoding = _encoding(path)
    with _open_text(path, encoding) as text:
        last_line, quotes = _survey(text, path.name, size_limit)
    with _open_text(path, encoding) as text:
        lines = list(islice(text, ROWS_SEARCHED + ROWS_SAMPLED))
    layout = _layout(lines[:ROWS_SEARCHED], path.name)
    names = layout.header.names
    rows = csv.reader(
        lines[layout.lines_above :], delimiter=layout.delimiter, skipinitialspace=True
    )
    wanted = choose(first_rows(list(rows), names))
    chosen = list(dict.fromkeys([names[0], *wanted]))  # totals show in the first column
    _check_ending(last_line, layout, path.name)
    if quotes % 2:  # one left open would swallow every row after it
        return names, _gathered(_uneven_rows(path, encoding, layout, chosen, strict=True))
    try:
        return names, _gathered(_even_rows(path, encoding, layout, chosen))
    except pa.ArrowInvalid:
        return names, _gathered(_uneven_rows(path, encoding, layout, chosen))


def _gathered(batches: Iterator[Any]) -> list[Any]:
    """Join small batches as they come, since thousands of them would fragment the memory."""
    joined = []
    while some := list(islice(batches, 8)):
        joined += pa.Table.from_batches(some).combine_chunks().to_batches()
    return joined


def _open(path: Path) -> IO[bytes]:
    stream: Any = gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")  # noqa: SIM115
    return stream


def _open_text(path: Path, encoding: str) -> IO[str]:
    return io.TextIOWrapper(_open(path), encoding, newline="")


def _encoding(path: Path) -> str:
    with _open(path) as stream:
        start = stream.read(_BYTES_JUDGED + 1)
    found = chardet.detect(start, max_bytes=_BYTES_JUDGED, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(
            f"{path.name} is a binary file, not a table of text. Save it as CSV, or give it its "
            "proper extension (.xlsx, .parquet, .sav, .dta, .xpt, .sas7bdat or .gz)."
        )
    return found["encoding"]


def _survey(text: IO[str], source: str, size_limit: int) -> tuple[str, int]:
    """The last line, if no line break ends it, and the number of quotation marks."""
    tail, size, quotes = "", 0, 0
    while block := text.read(_BLOCK_BYTES):
        if (size := size + len(block)) > size_limit:
            raise InputError(
                f"{source} unpacks to more than the limit of {size_limit / 1e9:g} GB. "
                "Export fewer columns or a shorter period."
            )
        tail, quotes = (tail + block)[-(1 << 16) :], quotes + block.count('"')
    return re.split(r"[\r\n]", tail)[-1], quotes


def _layout(lines: list[str], source: str) -> _Layout:
    """Choose the delimiter under which the header is best recognised, and then is widest."""
    if not "".join(lines).strip():
        raise InputError(f"{source} is empty. Export it again.")
    found = []
    for delimiter in ";\t|,":
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        if header := find_header(rows):
            widths = [len(row) for row in rows[header.start :] if row] or [0]
            width = max(sorted(widths)[len(widths) // 2], len(header.names))
            fits = len(header.names) > 1 and min(len(header.names), max(widths)) > 1
            # "TSH, mIU/L" above "1,25" is one column.
            fits = fits and not (len(header.names) == 2 and is_unit(header.names[1]))
            columns = len(header.names) if fits else -len(header.names)
            rank = (fits, width == len(header.names), header.recognised, columns)
            found.append((rank, _Layout(delimiter, header, ends[header.start - 1], width)))
    if not found:
        raise no_header(source)
    (fits, *_), layout = max(found, key=lambda candidate: candidate[0])
    if not fits and re.search(r"[;\t]|,.*,|\d,", layout.header.cells[0]):
        raise no_header(source)
    return layout


def _check_ending(last_line: str, layout: _Layout, source: str) -> None:
    cells = next(csv.reader([last_line], delimiter=layout.delimiter), [])
    if len(cells) < len(layout.header.names) and not _is_remark(cells):
        raise InputError(f"{source} is truncated: it ends in the middle of a row. Export it again.")


def _is_remark(cells: list[str]) -> bool:
    """Whether a row of the wrong length is empty, a total or a sentence."""
    filled = [cell for cell in cells if cell.strip(" \t\x1a")]
    if not filled:
        return True
    alone = len(filled) == 1 and len(re.findall(r"[;\t|,]", filled[0])) < 2
    sentence = sum(word[0].isalpha() for word in filled[0].split()) > 1 or filled[0][0] in "#`"
    return (alone and sentence) or is_summary(filled[0])


def _even_rows(path: Path, encoding: str, layout: _Layout, chosen: list[str]) -> Iterator[Any]:
    """Read at full speed, raising ArrowInvalid if the rows differ in length."""

    def on_other_length(row: Any) -> str:
        cells = next(csv.reader([row.text], delimiter=layout.delimiter), [])
        return "skip" if _is_remark(cells) else "error"

    names = layout.header.names
    spare = [f"\0{i}" for i in range(layout.width - len(names))]
    with _open(path) as stream:
        for batch in pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=layout.lines_above,
                column_names=names + spare,
                encoding=encoding,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=layout.delimiter,
                newlines_in_values=True,
                invalid_row_handler=on_other_length,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(chosen + spare, pa.string()),
                include_columns=chosen + spare,
            ),
        ):
            chunks = {name: packed(batch[name]) for name in chosen}
            if any(packed(batch[name]).dictionary.to_pylist() != [""] for name in spare):
                raise pa.ArrowInvalid("cells beyond the last column")
            if any(_has_open_quote(chunk.dictionary) for chunk in chunks.values()):
                raise pa.ArrowInvalid("a quote after a space")
            yield data_rows(chunks, layout.header)


def _has_open_quote(texts: pa.Array) -> bool:
    return bool(pa.compute.any(pa.compute.starts_with(texts, '"')).as_py())


def _uneven_rows(
    path: Path, encoding: str, layout: _Layout, chosen: list[str], *, strict: bool = False
) -> Iterator[Any]:
    """Read row by row, so that rows can be mended or named."""
    positions = {name: layout.header.names.index(name) for name in chosen}
    with _open_text(path, encoding) as text:
        lines = islice(text, layout.lines_above, None)
        reader = csv.reader(lines, delimiter=layout.delimiter, skipinitialspace=True, strict=strict)
        rows = _mended(reader, layout, path.name)
        while block := list(islice(rows, CHUNK_ROWS // 10)):
            yield data_rows(
                {
                    name: packed(pa.array([row[at] for row in block], pa.string()))
                    for name, at in positions.items()
                },
                layout.header,
            )


def _mended(reader: Any, layout: _Layout, source: str) -> Iterator[list[str]]:
    """Pad short rows only where the file's habit is to leave off empty cells at a row's end."""

    def uneven(line: int, length: int) -> InputError:
        return InputError(
            f"Line {line + layout.lines_above} of {source} has {length} cells, but the header has "
            f"{width}. The file is truncated or damaged, or a cell holds an unquoted "
            f"{layout.delimiter!r}. Correct that line, or export the file again."
        )

    width = len(layout.header.names)
    first_short, n_short, writes_empty_ends = None, 0, False
    for row in reader:
        if len(row) == width:
            writes_empty_ends = writes_empty_ends or (not row[-1] and any(row))
        elif _is_remark(row):
            continue
        elif len(row) < width:
            first_short, n_short = first_short or uneven(reader.line_num, len(row)), n_short + 1
            row += [""] * (width - len(row))
        elif "".join(row[width:]).strip():
            raise uneven(reader.line_num, len(row))
        yield row
    if first_short and (n_short == 1 or writes_empty_ends):
        raise first_short
