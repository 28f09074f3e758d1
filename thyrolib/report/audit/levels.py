"""A column of unknown meaning as a few levels: its common texts, or bands of its numbers."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.reading import Analyte, Export, Table

Positions = NDArray[Any]  # whole numbers of any width

MOST_SAMPLED = 50_000
FEWEST_ROWS = 20

_MOST_TEXTS = 100
_FEWEST_TO_BAND = 8
_BAND_EDGES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.95, 0.98)
# The tests of a small export share the work of reading its columns.
_READ: WeakKeyDictionary[Table, dict[str, list["Levels"]]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Levels:
    """Each row's label, from 0, and the sets of labels that are worth a comparison.

    ``sets`` has a row of flags for each set. ``texts`` gives each one's cell text, if it has one,
    and ``phrases`` says it without any.
    """

    labels: NDArray[np.integer]
    sets: NDArray[np.bool_]
    texts: list[str]
    phrases: list[str]

    def describe(self, which: int, patients: NDArray[np.integer]) -> str:
        """What the column holds in a set's rows. ``patients`` go with ``labels``."""
        text = self.texts[which]
        shared = text and privacy.may_show(text, patients[self.sets[which][self.labels]])
        return f"“{text[:40]}”" if shared else self.phrases[which]


def sampled(positions: Positions) -> Positions:
    """At most `MOST_SAMPLED`, in their order. Every nth row could fall in step with the file."""
    if len(positions) <= MOST_SAMPLED:
        return positions
    spread = np.arange(MOST_SAMPLED) * (np.sqrt(5) - 1) / 2 % 1
    return positions[np.unique((spread * len(positions)).astype(int))]


def file_rows(analyte: Analyte, positions: Positions) -> Positions:
    """The rows of the export that hold these results of a test."""
    return positions if isinstance(analyte.rows, slice) else analyte.rows[positions]


def levels_of(export: Export, heading: str, rows: Positions) -> list[Levels]:
    """The ways to divide some rows, which are in rising order, by a column."""
    table = export.table
    if len(table) > 2 * MOST_SAMPLED:
        return list(_divisions(table.take(rows, [heading]), heading))
    read = _READ.setdefault(table, {})
    if heading not in read:
        read[heading] = list(_divisions(table, heading))
    return [replace(levels, labels=levels.labels[rows]) for levels in read[heading]]


def _divisions(table: Table, heading: str) -> Iterator[Levels]:
    codes, texts = table.factorised(heading)
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[:_MOST_TEXTS]
    common = common[counts[common] >= FEWEST_ROWS]
    if len(counts) > _FEWEST_TO_BAND and (numbers := _as_numbers(table, heading)) is not None:
        yield _bands(numbers)
    if len(common) and len(counts) > 1:
        label_of = np.full(len(counts), len(common), np.int8)
        label_of[common] = np.arange(len(common))
        named = [*texts.take(common).to_pylist(), ""]
        phrases = ["one of its texts" if text else "empty" for text in named[:-1]]
        yield Levels(
            label_of[codes], np.eye(len(named), dtype=bool), named, [*phrases, "a rare text"]
        )


def _as_numbers(table: Table, heading: str) -> NDArray[np.float64] | None:
    """The column as numbers or as times, if its start reads as either."""
    start = table.take(np.arange(min(len(table), 500)), [heading])
    if not pd.Series(start.text(heading)).dropna().str.match(r"\W?\d").mean() > 0.8:
        return None
    for order in (None, "dmy"):
        with suppress(InputError):
            replace(start, date_order=order).dates(heading)
            times = replace(table, date_order=order).dates(heading)
            return np.where(np.isnat(times), np.nan, times.view(np.int64))
    with suppress(InputError):
        return table.parsed(heading, suffix=bool).values
    return None


def _bands(numbers: NDArray[np.float64]) -> Levels:
    """Bands by quantile, compared as all that lie under, or over, each edge."""
    known = np.isfinite(numbers)
    edges = np.unique(np.quantile(numbers[known], _BAND_EDGES)) if known.any() else np.empty(0)
    labels = np.where(known, np.searchsorted(edges, numbers), len(edges) + 1).astype(np.int8)
    under = np.tri(len(edges), len(edges) + 2, dtype=bool)
    over = ~under
    over[:, -1] = False
    phrases = ["low"] * len(edges) + ["high"] * len(edges)
    return Levels(labels, np.vstack([under, over]), [""] * len(phrases), phrases)
