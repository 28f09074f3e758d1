"""Finding the table in a file that also has titles, a row of units, page breaks and totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, matches, packed
from thyrolib.reading.names import known_test, role_of
from thyrolib.units import is_unit, split_unit

ROWS_SEARCHED = 200
# Given the start of every column, by name, says which columns to load.
Chooser = Callable[[dict[str, Column]], Sequence[str]]

_LONGEST_HEADING = 100
_NUMBER_OR_DATE = re.compile(r"[<>≤≥=\s+-]*[.,]?\d[\d\s.,:/eET+-]*")
_DIGIT = re.compile(r"\d")
_SUMMARY = (
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|mean|average|median|count)"
    r"( (of )?(rows|records|results|patients))?\s*(:.*)?|end of .*|page \d.*|-{3,}|={3,}"
    r"|\(?\d+ (rows?|records?|results?)\b.*|(printed|generated|exported)\b.*"
)


@dataclass(frozen=True)
class Header:
    """The header's cells, the column names made of them, and the row at which the data starts."""

    cells: list[str]
    names: list[str]
    start: int
    recognised: int


def find_header(rows: Sequence[Sequence[str]]) -> Header | None:
    """Take the first row with the most words in it, a recognised name counting thrice."""
    rows = [[" ".join(cell.split()) for cell in row] for row in rows]
    fullest, scores = max((sum(map(bool, row)) for row in rows), default=0), []
    for row in rows:
        n_words, n_recognised = sum(map(_is_word, row)), _recognised(row)
        scores.append(n_words + 2 * n_recognised)
        # A full row of words ends the search, since a later row of data could outscore it.
        if n_words == fullest > 2 or (n_recognised and _all_words(row, fullest)):
            break
    if not any(scores):
        return None
    index = int(np.argmax(scores))
    cells, start = rows[index], index + 1
    if _is_data(cells, rows[start:]):
        return None
    names = cells
    below = rows[start] if start < len(rows) else []
    units = [cell.strip("()[]-") for cell in below]
    mostly_units = sum(map(is_unit, units)) >= max(sum(map(bool, units)) / 2, 1)
    if mostly_units and _all_words(below, 1) and len(units) == len(cells):
        names = [f"{n} ({u})" if u else n for n, u in zip(cells, units, strict=True)]
        start += 1
    return Header(cells, distinct_names(names), start, _recognised(cells))


def distinct_names(cells: Sequence[str]) -> list[str]:
    """Name blank headings by position, and number repeated ones."""
    names = [" ".join(cell.split()) or f"Column {i}" for i, cell in enumerate(cells, 1)]
    counts, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        seen[name] += 1
        if counts[name] > 1:
            names[index] = f"{name} #{seen[name]}"
    return names


def no_header(source: str) -> InputError:
    return InputError(f"{source} has no row of column names. Add one above the results.")


def is_summary(text: str) -> bool:
    """Whether a row that starts with this text is a total or a page's footer."""
    return bool(re.fullmatch(_SUMMARY, text.strip(), re.IGNORECASE))


def data_rows(chunks: dict[str, pa.Array], header: Header) -> pa.RecordBatch:
    """Leave out empty rows, totals and repeats of the header."""
    batch = pa.record_batch(chunks)
    blank, summary = np.ones(len(batch), bool), np.zeros(len(batch), bool)
    for chunk in chunks.values():
        texts, codes = chunk.dictionary, chunk.indices.to_numpy()
        if not matches(texts, f"{_SUMMARY}|-*").any():
            blank[:] = False
            break
        summary |= blank & matches(texts, _SUMMARY)[codes]
        blank &= matches(texts, "-*")[codes]
        if not blank.any():
            break
    other = blank | summary | _repeats_of_header(batch, header)
    if not other.any():
        return batch
    # Packing anew forgets the texts that only those rows held.
    kept = batch.filter(pa.array(~other))
    return pa.record_batch({name: packed(kept[name].dictionary_decode()) for name in chunks})


def _repeats_of_header(batch: pa.RecordBatch, header: Header) -> NDArray[np.bool_]:
    headings = dict(zip(header.names, (cell.lower() for cell in header.cells), strict=True))
    words, width = pa.array(set(headings.values()) - {""}), batch.num_columns
    anywhere, in_place = np.zeros((2, len(batch)), np.int16)
    # The columns with few texts are quick, and nearly always settle it.
    for done, name in enumerate(sorted(batch.column_names, key=lambda n: len(batch[n].dictionary))):
        if anywhere.max(initial=0) + width - done <= width / 2:
            break
        lowered = pc.utf8_trim(pc.utf8_lower(batch[name].dictionary), '\ufeff"')
        found = np.asarray(pc.is_in(lowered, words))
        in_place += not headings[name]
        if found.any():
            codes = batch[name].indices.to_numpy()
            anywhere += found[codes]
            in_place += (found & np.asarray(pc.equal(lowered, headings[name])))[codes]
    repeat = anywhere > width / 2
    if (repeat & (in_place < width)).any():
        raise InputError(
            "A second header, with other columns than the first, lies among the rows. Split the "
            "file there."
        )
    return repeat


def _is_word(cell: str) -> bool:
    return bool(cell) and not _NUMBER_OR_DATE.fullmatch(cell)


def _all_words(row: Sequence[str], fullest: int) -> bool:
    filled = [cell for cell in row if cell]
    return all(map(_is_word, filled)) and len(filled) >= max(fullest - 1, fullest * 0.75)


def _recognised(row: Sequence[str]) -> int:
    names = [cell for cell in row if _is_word(cell) and len(cell) < _LONGEST_HEADING]
    return sum(bool(role_of(name) or known_test(split_unit(name)[0])) for name in names)


def _is_data(cells: list[str], below: Sequence[Sequence[str]]) -> bool:
    """Names are mostly words, and do not turn up again below unless the whole header does."""
    if sum(map(_is_word, cells)) < sum(map(bool, cells)) / 2 and not _recognised(cells):
        return True
    if not any(map(role_of, cells)):
        # Nor do they differ from the cells below only in their digits, as ids and results do.
        for at, cell in enumerate(cells):
            others = [row[at] for row in below if at < len(row) and row[at] != cell]
            alike = [_DIGIT.sub("0", other) for other in others].count(_DIGIT.sub("0", cell))
            if alike > len(below) / 5:
                return True
    again = [sum(a == b != "" for a, b in zip(cells, row, strict=False)) for row in below]
    echoed = sum(0 < count < sum(map(bool, cells)) for count in again)
    return echoed > len(below) / 10 and sum(map(bool, map(role_of, cells))) < 2
