"""Arrow's CSV parser, made to give rows of any length in their order."""

import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import NDArray

_BLOCK_BYTES = 2 << 20


class OpenQuote(Exception):
    """The text ends inside a quoted cell."""


def split_rows(text: str, delimiter: str) -> list[list[str]]:
    """The cells of each row of a short text, up to any quote left open. An empty line has none."""
    width = 1 + max(line.count(delimiter) for line in text.split("\n"))
    rows = []
    with suppress(OpenQuote):
        for cells, lengths in parse([text], delimiter, width):
            for row, length in zip(as_rows(cells), lengths, strict=True):
                rows.append(row[:length] if any(row) else [])
    return rows


def as_rows(cells: pa.RecordBatch) -> Iterator[list[str]]:
    """Each row of a batch, as a list."""
    return map(list, zip(*cells.to_pydict().values(), strict=True))


def parse(
    blocks: Iterable[str], delimiter: str, width: int
) -> Iterator[tuple[pa.RecordBatch, NDArray[np.int64]]]:
    """Batches of rows, padded or cut to ``width`` cells, and how many cells each row had.

    ``blocks`` hold whole lines. Empty cells beyond ``width`` are not counted.
    """
    # Arrow sets aside the rows of another length. They go back in by their numbers.
    aside: deque[Any] = deque()

    # This last line comes back as a row of its own unless it has closed an open quote.
    end = '\x1a"' + delimiter * width
    ended: list[Any] = []

    def set_aside(row: Any) -> str:
        (ended if row.text.endswith(end) else aside).append(row)
        return "skip"

    done, stream = 0, io.BufferedReader(_Joined(_encoded(chain(blocks, [end]), delimiter)))
    for batch in _read(stream, delimiter, width, set_aside):
        odd: list[Any] = []
        while aside and aside[0].number <= done + len(batch) + len(odd):
            odd.append(aside.popleft())
        lengths = np.full(len(batch) + len(odd), width)
        if odd:
            places = np.array([row.number - done - 1 for row in odd])
            padded, lengths[places] = _padded(odd, delimiter, width)
            order = np.insert(
                np.arange(len(batch)),
                places - np.arange(len(odd)),
                len(batch) + np.arange(len(odd)),
            )
            batch = pa.concat_batches([batch, padded]).take(order)
        done += len(batch)
        yield batch, lengths
    if aside:
        yield _padded(list(aside), delimiter, width)
    if ended[0].text != end:
        raise OpenQuote(f"a quotation mark in line {ended[0].number} is not closed")


def _encoded(blocks: Iterable[str], delimiter: str) -> Iterator[bytes]:
    """Arrow takes a quotation mark for one only at the very start of a cell."""
    for block in filter(None, blocks):
        if ' "' in block:
            block = re.sub(f'(?m)(^|{re.escape(delimiter)}) +"', r'\1"', block)
        yield (block if block.endswith("\n") else block + "\n").encode()


class _Joined(io.RawIOBase):
    """Pieces of bytes as one file."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._piece = pieces, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (size := self._piece.readinto(buffer)):
            self._piece = io.BytesIO(next(self._pieces, b""))
        return size or self._piece.readinto(buffer)


def _padded(rows: list[Any], delimiter: str, width: int) -> tuple[Any, NDArray[np.int64]]:
    lengths = np.array([row.actual_columns for row in rows])
    widest = max(lengths.max(), width)
    lines = (row.text + delimiter * (widest - row.actual_columns) + "\n" for row in rows)
    table = _read(io.BytesIO("".join(lines).encode()), delimiter, widest, None).read_all()
    overflows = np.zeros(len(rows), bool)
    for spare in table.columns[width:]:
        overflows |= [bool(cell.strip()) for cell in spare.to_pylist()]
    cells = table.select(range(width)).combine_chunks().to_batches()[0]
    return cells, np.where(overflows, lengths, np.minimum(lengths, width))


def _read(stream: Any, delimiter: str, width: int, on_other_length: Any) -> Any:
    names = [str(position) for position in range(width)]
    return pyarrow.csv.open_csv(
        stream,
        pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=on_other_length,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
