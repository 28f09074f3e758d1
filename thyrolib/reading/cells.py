"""How columns are held: in chunks, with each spelling stored, and later parsed, once a chunk."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Column: TypeAlias = pa.ChunkedArray
CHUNK_ROWS = 200_000
ROWS_SAMPLED = 5000

_MISSING = pa.array(["", "na", "n/a", "#n/a", "nan", "null", r"\n", "<na>", "nat", "?", ".", "-"])


def packed(texts: pa.Array) -> pa.Array:
    """A chunk of text, without its stray spaces."""
    texts = pc.utf8_trim_whitespace(texts.cast(pa.string()).fill_null(""))
    return texts.dictionary_encode()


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


def head(column: Column, rows: int) -> Column:
    """The first rows, without the texts that only later ones hold."""
    first = column.slice(0, rows)
    if pa.types.is_dictionary(column.type):
        return pa.chunked_array([packed(first.cast(pa.string()).combine_chunks())])
    return first


def spellings(
    column: Column, *, literal: bool = False
) -> Iterator[tuple[pa.Array, NDArray[np.int32]]]:
    """Each chunk's distinct texts and its codes. Unless ``literal``, NA and its like become ""."""
    for chunk in column.chunks:
        if pa.types.is_floating(chunk.type):
            distinct = chunk.cast(pa.float64()).fill_null(np.nan).dictionary_encode()
            chunk = from_cells(distinct.dictionary.to_pylist()).take(distinct.indices)
        elif not pa.types.is_dictionary(chunk.type):
            chunk = packed(chunk)
        texts = chunk.dictionary
        if not literal:
            texts = pc.if_else(pc.is_in(pc.ascii_lower(texts), _MISSING), "", texts)
        yield texts, chunk.indices.to_numpy()


class Vocabulary(dict[str, int]):
    """Numbers texts in the order in which they are met, "" being 0."""

    def __init__(self) -> None:
        super().__init__({"": 0})

    def codes(self, texts: pa.Array) -> NDArray[np.int32]:
        distinct = texts.dictionary_encode()
        known = [self.setdefault(text, len(self)) for text in distinct.dictionary.to_pylist()]
        return np.array(known, np.int32)[distinct.indices.to_numpy()]

    def categorical(self, codes: NDArray[np.int32]) -> pd.Categorical:
        return pd.Categorical.from_codes(codes, pd.Index(list(self), dtype=object))


def categories(column: Column, *, literal: bool = False) -> pd.Categorical:
    """The column's texts, with "" for missing ones."""
    vocabulary = Vocabulary()
    chunks = spellings(column, literal=literal)
    return vocabulary.categorical(np.concatenate([vocabulary.codes(t)[at] for t, at in chunks]))


def tally(texts: pd.Categorical) -> dict[str, int]:
    """How often each text other than "" occurs, the commonest first."""
    counts = np.bincount(texts.codes, minlength=len(texts.categories))
    found = {str(texts.categories[i]): int(counts[i]) for i in np.flatnonzero(counts)}
    found.pop("", None)
    return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))


def matches(texts: pa.Array, pattern: str) -> NDArray[np.bool_]:
    """Which texts match the whole pattern, in any letter case."""
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)
