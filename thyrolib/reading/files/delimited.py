"""CSV and TSV files, plain or gzipped."""

import io
import re
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import CHUNK_ROWS, first_rows, packed
from thyrolib.reading.files import limits
from thyrolib.reading.files.contents import Contents, joined
from thyrolib.reading.files.header import (
    ROWS_SEARCHED,
    Chooser,
    Header,
    data_rows,
    find_header,
    is_summary,
    no_header,
)
from thyrolib.reading.files.parser import as_rows, parse, split_rows
from thyrolib.reading.files.text import TextFile
from thyrolib.units import is_unit, split_unit

_BATCHES_AHEAD = 4


@dataclass(frozen=True)
class _Layout:
    delimiter: str
    header: Header
    width: int


def read_delimited(path: Path, encoding: str | None, choose: Chooser) -> Contents:
    """Load the chosen columns."""
    text = TextFile(path, encoding)
    layout = _layout(list(islice(io.StringIO(text.start), ROWS_SEARCHED)), path.name)
    names = layout.header.names
    limits.require_shape(path.name, text.n_lines, len(names))
    wanted = names
    if choose is not list:
        rows = split_rows(text.start, layout.delimiter)[layout.header.start :]
        wanted = list(choose(first_rows(rows, names)))
    chosen = list(dict.fromkeys([names[0], *wanted]))  # totals show in the first column
    places = {name: at for at, name in enumerate(names)}

    def pack(cells: pa.RecordBatch) -> pa.RecordBatch:
        if text.n_quotes:
            _refuse_swallowed_rows(cells, layout, path.name, paired=text.n_quotes % 2 == 0)
        return data_rows({name: packed(cells[places[name]]) for name in chosen}, layout.header)

    # Arrow lets go of the interpreter, so one batch is packed while the next is parsed.
    with ThreadPoolExecutor(1) as helper:
        packing: list[Future[pa.RecordBatch]] = []
        for cells in _batches(_whole_rows(text.blocks(), layout, path.name), layout, path.name):
            packing.append(helper.submit(pack, cells))
            packing[max(len(packing) - _BATCHES_AHEAD, 0)].result()
    return Contents(names, joined([batch.result() for batch in packing], path))


def _layout(lines: list[str], source: str) -> _Layout:
    """Choose the delimiter under which the header is best recognised, and then is widest."""
    if not "".join(lines).strip():
        raise InputError(f"{source} is empty. Export it again.")
    found = []
    for delimiter in ";\t|,":
        limits.require_shape(source, 0, max(line.count(delimiter) for line in lines))
        rows = split_rows("".join(lines), delimiter)
        if header := find_header(rows):
            widths = [len(row) for row in rows[header.start :] if row] or [0]
            width = max(sorted(widths)[len(widths) // 2], len(header.names))
            fits = len(header.names) > 1 and min(len(header.names), max(widths)) > 1
            # "TSH, mIU/L" above "1,25" is one column.
            fits = fits and not (len(header.names) == 2 and _is_bare_unit(header.names[1]))
            columns = len(header.names) if fits else -len(header.names)
            rank = (fits, width == len(header.names), header.recognised, columns)
            found.append((rank, _Layout(delimiter, header, width)))
    if not found:
        raise no_header(source)
    (fits, *_), layout = max(found, key=lambda candidate: candidate[0])
    if not fits and re.search(r"[;\t]|,.*,|\d,", layout.header.cells[0]):
        raise no_header(source)
    return layout


def _is_bare_unit(text: str) -> bool:
    return is_unit(text) and not split_unit(text)[1]


def _whole_rows(blocks: Iterator[str], layout: _Layout, source: str) -> Iterator[str]:
    """The blocks, unless the last stops short in a row."""
    for block in blocks:
        if last_line := block.rpartition("\n")[2]:
            cells = next(iter(split_rows(last_line, layout.delimiter)), [])
            if len(cells) < len(layout.header.names) and not _is_remark(cells):
                raise InputError(
                    f"{source} is truncated: it ends in the middle of a row. Export it again."
                )
        yield block


def _is_remark(cells: list[str]) -> bool:
    """Whether a row of the wrong length is empty, a total or a sentence."""
    filled = [cell for cell in cells if cell.strip(" \t\x1a")]
    if not filled:
        return True
    alone = len(filled) == 1 and len(re.findall(r"[;\t|,]", filled[0])) < 2
    sentence = sum(word[0].isalpha() for word in filled[0].split()) > 1 or filled[0][0] in "#`"
    return (alone and sentence) or is_summary(filled[0])


def _batches(blocks: Iterator[str], layout: _Layout, source: str) -> Iterator[Any]:
    """Pad short rows only where the file's habit is to leave off empty cells at a row's end."""

    def uneven(line: int, length: int) -> InputError:
        return InputError(
            f"Line {line + 1} of {source} has {length} cells, but the header has {len(names)}. The "
            "file is truncated or damaged, a quotation mark is not closed, or a cell holds an "
            f"unquoted {layout.delimiter!r}. Correct that line, or export the file again."
        )

    names, done = layout.header.names, 0
    first_short, n_short, writes_empty_ends = None, 0, False
    for cells, lengths in parse(blocks, layout.delimiter, layout.width):
        line, done = np.arange(done, done + len(lengths)), done + len(lengths)
        kept = line >= layout.header.start
        overflows = lengths > layout.width
        for spare in cells.columns[len(names) :]:
            overflows |= _filled(spare)
        odd = np.flatnonzero(kept & (overflows | (lengths < len(names))))
        for at, row in zip(odd, as_rows(cells.take(odd)) if len(odd) else (), strict=True):
            if _is_remark(row):
                kept[at] = False
            elif overflows[at]:
                raise uneven(line[at], lengths[at])
            else:
                first_short, n_short = first_short or uneven(line[at], lengths[at]), n_short + 1
        if not writes_empty_ends:
            empty_end = kept & (lengths == len(names)) & ~_filled(cells[len(names) - 1])
            ends = cells.take(np.flatnonzero(empty_end))
            writes_empty_ends = len(ends) > 0 and any(_filled(c).any() for c in ends.columns)
        cells = cells if kept.all() else cells.filter(kept)
        for start in range(0, len(cells), CHUNK_ROWS):
            yield cells.slice(start, CHUNK_ROWS)
    if first_short and (n_short == 1 or writes_empty_ends):
        raise first_short


def _filled(texts: pa.Array) -> NDArray[np.bool_]:
    return pc.binary_length(pc.ascii_trim_whitespace(texts)).to_numpy() > 0


def _refuse_swallowed_rows(cells: Any, layout: _Layout, source: str, *, paired: bool) -> None:
    """A stray quotation mark makes a cell run on through other rows, up to the next one."""
    in_a_row = len(layout.header.names) - 1
    for place, texts in enumerate(cells.columns):
        if ord("\n") not in np.frombuffer(texts.buffers()[2] or b"", np.uint8):
            continue
        for text in pc.unique(texts.filter(pc.match_substring_regex(texts, r"\n.*\d"))).to_pylist():
            counts = [line.count(layout.delimiter) for line in text.split("\n")]
            # A remark of several lines hardly ever has its commas just where rows have them.
            like_rows = counts[0] <= in_a_row - place and counts[-1] == place
            if sum(counts) >= max(in_a_row, 1) and (like_rows or not paired):
                raise InputError(
                    f"In {source} a quotation mark is not closed, so one cell takes in the rows "
                    "after it. Correct that line, or export the file again."
                )
