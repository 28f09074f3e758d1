"""Rough z-scores, which put all tests on one footing."""

from typing import Any, NamedTuple, Self

import numpy as np

from thyrolib.intervals.core.frequency import Counts, Floats

GOLDEN_RATIO = 0.6180339887498949


class Scale(NamedTuple):
    """A centre and an SD from the quartiles, on the log scale if that is the more symmetric."""

    logged: Any
    centre: Any
    sd: Any

    @classmethod
    def of(cls, values: Floats, counts: Counts | None = None) -> Self:
        """The scale of these results. If they do not vary, all its scores are NaN."""
        if counts is None:
            distinct, totals = np.unique(values[~np.isnan(values)], return_counts=True)
        else:
            rows = np.flatnonzero(~np.isnan(values) & (counts > 0))
            distinct, members = np.unique(values[rows], return_inverse=True)
            totals = np.bincount(members, counts[rows])
        if len(distinct) < 2:
            return cls(False, np.nan, np.nan)
        middles = (np.cumsum(totals) - totals / 2) / totals.sum()
        first, median, third = np.interp([0.25, 0.5, 0.75], middles, distinct)
        # Where both scales are about as symmetric, the logarithm suits more tests.
        lean = (third - first) / 50
        logged = first > 0 and median < (np.sqrt(first * third) + (first + third) / 2) / 2 + lean
        if logged:
            first, median, third = np.log([first, median, third])
        return cls(logged, median, (third - first) / 1.349)

    def scores(self, values: Floats) -> Floats:
        """Rough z-scores, within ±8. The fields may be arrays, row for row with ``values``."""
        scaled = np.where(self.logged, np.log(np.maximum(values, 1e-300)), values)
        return np.clip((scaled - self.centre) / self.sd, -8, 8)


def robust_scores(values: Floats, counts: Counts | None = None) -> Floats:
    """The values' z-scores on their own `Scale`."""
    return Scale.of(values, counts).scores(values)


def evenly_chosen(entries: np.ndarray, most: int) -> np.ndarray:
    """At most so many entries, by golden-ratio strides, which follow no cycle in the rows."""
    if len(entries) <= most:
        return entries
    return entries[np.sort((np.arange(most) * GOLDEN_RATIO % 1 * len(entries)).astype(int))]
