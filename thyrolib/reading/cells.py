"""How columns are held: in chunks, with each spelling stored, and later parsed, once a chunk."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Column: TypeAlias = pa.ChunkedArray
CHUNK_ROWS = 1 << 16  # so that a cell takes two bytes
ROWS_SAMPLED = 5000

_IN_ORDER = pa.array(np.arange(CHUNK_ROWS, dtype=np.uint16))
_LONGEST_MISSING = 4
_MISSING = pa.array(["", "na", "n/a", "#n/a", "nan", "null", r"\n", "<na>", "nat", "?", ".", "-"])


def packed(texts: pa.Array) -> pa.Array:
    """A chunk of text, without its stray spaces. Its dictionary may hold a text more than once."""
    texts = texts.cast(pa.string())
    texts = texts.fill_null("") if texts.null_count else texts
    if len(texts) > ROWS_SAMPLED and len(texts[:500].unique()) > 495:  # ids and times
        codes = _IN_ORDER[: len(texts)]
    else:
        encoded = texts.dictionary_encode()
        codes, texts = encoded.indices.cast(pa.uint16()), encoded.dictionary
    return pa.DictionaryArray.from_arrays(codes, pc.utf8_trim_whitespace(texts), safe=False)


def in_chunks(cells: pa.Array) -> Column:
    """A column of any number of numbers, times or texts."""
    chunks = [cells.slice(at, CHUNK_ROWS) for at in range(0, max(len(cells), 1), CHUNK_ROWS)]
    return pa.chunked_array(list(map(packed, chunks)) if pa.types.is_string(cells.type) else chunks)


def from_cells(cells: Sequence[Any]) -> pa.Array:
    """A chunk from spreadsheet cells, in which numbers, dates and text may be mixed."""
    return packed(pa.array([cell_text(cell) for cell in cells], pa.string()))


def first_rows(rows: Sequence[Sequence[Any]], names: list[str]) -> dict[str, Column]:
    """The start of every column, from rows that may differ in length."""
    padded = [[*row, *[""] * (len(names) - len(row))] for row in rows[:ROWS_SAMPLED]]
    return {
        name: pa.chunked_array([from_cells([row[at] for row in padded])])
        for at, name in enumerate(names)
    }


def cell_text(cell: Any) -> str:
    """Write a stored fraction with an exponent, so that its point never passes for thousands."""
    if not isinstance(cell, float):
        return "" if cell is None else str(cell)
    if cell != cell:
        return ""
    if cell.is_integer():
        return str(int(cell))
    text = repr(float(cell))
    return text if "e" in text else f"{text}e0"


def is_numeric(column: Column) -> bool:
    """Whether the file stores the column as numbers."""
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def take(column: Column, rows: NDArray[np.integer]) -> Column:
    """Some rows, given in rising order, without the texts that only the others hold."""
    starts = np.cumsum([0, *map(len, column.chunks)])
    parts = np.split(rows, np.searchsorted(rows, starts[1:-1]))
    taken = [
        chunk.take(part - start)
        for chunk, part, start in zip(column.chunks, parts, starts, strict=False)
        if len(part) or not start
    ]
    if pa.types.is_dictionary(column.type):
        taken = [chunk.dictionary_decode() for chunk in taken]
    return in_chunks(pa.concat_arrays(taken))


def release_memory() -> None:
    """Give back what has been freed. The system's pool also trims the heaps that NumPy uses."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()


def is_empty(column: Column) -> bool:
    """Whether no cell is filled."""
    return not any(pc.max(pc.binary_length(texts)).as_py() for texts, _ in spellings(column))


def few_texts(column: Column, most: int) -> list[str]:
    """The distinct texts, or none if there are more than ``most``."""
    first = column.chunk(0)
    if len(first.dictionary if pa.types.is_dictionary(first.type) else first.unique()) > most:
        return []
    found: dict[str, None] = {}
    for texts, _ in spellings(column):
        found |= dict.fromkeys(texts.to_pylist())
        if len(found) > most:
            return []
    return [text for text in found if text]


def spellings(
    column: Column, *, literal: bool = False
) -> Iterator[tuple[pa.Array, NDArray[np.uint16]]]:
    """Each chunk's distinct texts and its codes. Unless ``literal``, NA and its like become ""."""
    for chunk in column.chunks:
        if pa.types.is_floating(chunk.type):
            distinct = chunk.cast(pa.float64()).fill_null(np.nan).dictionary_encode()
            chunk = from_cells(distinct.dictionary.to_pylist()).take(distinct.indices)
        elif not pa.types.is_dictionary(chunk.type):
            chunk = packed(chunk)
        texts = chunk.dictionary
        if not literal and (pc.min(pc.binary_length(texts)).as_py() or 0) <= _LONGEST_MISSING:
            texts = pc.if_else(pc.is_in(pc.ascii_lower(texts), _MISSING), "", texts)
        yield texts, chunk.indices.to_numpy()


class Numbering:
    """Numbers the texts of a column's chunks in the order in which they are met, "" being 0."""

    def __init__(self) -> None:
        self._texts, self._codes = [pa.array([""])], list[NDArray[np.uint16]]()

    def add(self, texts: pa.Array, codes: NDArray[np.uint16]) -> None:
        """Take the next chunk."""
        distinct = texts.dictionary_encode()
        if len(distinct.dictionary) < len(texts):
            codes = distinct.indices.to_numpy().astype(np.uint16).take(codes)
        self._texts.append(distinct.dictionary)
        self._codes.append(codes)

    def finish(self) -> tuple[NDArray[np.signedinteger], pa.Array]:
        """Each row's number, and the distinct texts."""
        whole = pa.concat_arrays(self._texts).dictionary_encode()
        numbers = whole.indices.to_numpy().astype(np.min_scalar_type(-len(whole.dictionary) - 1))
        starts = np.cumsum(list(map(len, self._texts)))
        rows = [numbers[at:].take(codes) for at, codes in zip(starts, self._codes, strict=False)]
        return np.concatenate(rows), whole.dictionary


def numbered(
    column: Column, *, literal: bool = False
) -> tuple[NDArray[np.signedinteger], pa.Array]:
    """Each row's place among the distinct texts, and those."""
    numbering = Numbering()
    for texts, codes in spellings(column, literal=literal):
        numbering.add(texts, codes)
    return numbering.finish()


def categorical(codes: NDArray[np.signedinteger], texts: pa.Array) -> pd.Categorical:
    names = pd.Index(texts.to_numpy(zero_copy_only=False), dtype=object)
    return pd.Categorical.from_codes(codes, names, validate=False)


def tally(texts: pd.Categorical) -> dict[str, int]:
    """How often each text other than "" occurs, the commonest first."""
    # In pieces, since NumPy widens every code to eight bytes.
    pieces = np.array_split(texts.codes, len(texts) // 1_000_000 + 1)
    counts = np.sum([np.bincount(piece, minlength=len(texts.categories)) for piece in pieces], 0)
    met = np.flatnonzero(counts)
    found = dict(zip(texts.categories[met].tolist(), counts[met].tolist(), strict=True))
    found.pop("", None)
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which texts match the whole pattern, in any letter case."""
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)
