"""Leaving rows out, and counting each under the first reason that applies to it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

ADULT = 18


class Exclusions:
    """Which of some rows are still ``kept``, and the ``counts`` left out for each reason."""

    def __init__(self, rows: int) -> None:
        self.kept = np.ones(rows, bool)
        self.counts: dict[str, int] = {}

    def remove(self, reason: str, unwanted: ArrayLike) -> None:
        """Leave out the rows marked in ``unwanted``, which has an entry for every original row."""
        removed = self.kept & np.asarray(unwanted, bool)
        self.counts[reason] = self.counts.get(reason, 0) + int(np.count_nonzero(removed))
        self.kept &= ~removed

    def remove_by_age(
        self, people: Mapping[Any, Any], *, youngest: float = ADULT, oldest: int | None = None
    ) -> None:
        """Keep those known to be of these ages, if ``people`` has ages at all."""
        if "age" not in people:
            return
        age = np.asarray(people["age"])
        self.remove("Impossible age", people.get("impossible_age", False))
        self.remove("No age", np.isnan(age))
        self.remove(f"Younger than {youngest:g}", age < youngest)
        if oldest is not None:
            self.remove(f"Older than {oldest}", age >= oldest + 1)

    def remove_repeats(
        self, reason: str, patients: NDArray[np.integer], order: NDArray[Any] | None = None
    ) -> None:
        """Keep each patient's first remaining row.

        ``patients`` are numbered from 0; a row with -1 counts as a person of its own. ``order``
        holds dates or numbers. A missing one comes last, and the rows' own order settles ties.
        """
        rows = np.flatnonzero(self.kept & (patients >= 0))
        owners, first = patients[rows], np.ones(len(rows), bool)
        for key in [rows] if order is None else [order[rows], rows]:
            ranks = (key.view(np.int64) if key.dtype.kind in "mM" else key).astype(float)
            ranks[~first | pd.isna(key)] = np.inf
            least = np.full(owners.max(initial=0) + 1, np.inf)
            np.minimum.at(least, owners, ranks)
            first &= ranks == least[owners]
        later = np.zeros(len(self.kept), bool)
        later[rows[~first]] = True
        self.remove(reason, later)

    def table(self, *, first: str, last: str, name: str) -> pd.Series:
        """The rows at the start, those left out for each reason, and those kept."""
        counts = {first: len(self.kept), **self.counts, last: int(self.kept.sum())}
        return pd.Series(counts, name=name)
