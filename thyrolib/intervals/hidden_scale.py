"""Companions far from a bell: lopsided, or piled at one value, such as "<9", ">90" or "negative".

No straight line describes how such a test follows another in health, so what a line left over would
look like disease. Each value is therefore taken as a range of a hidden normal score.
"""

import numpy as np
from scipy import special

from thyrolib.intervals.core.frequency import Floats

_LEAST_PILE = 0.25  # from here on, a pile holds a quartile
_PILE_TO_SHORTER_SIDE = 5  # the peak of a coarsely rounded test has many results on both sides
_MOST_LOPSIDED = 1.5  # the ratio of the median's distances from the first and the last decile
_MOST_CORRELATION = 0.98
_MOST_ROWS_TO_SORT = 100_000
GOLDEN_RATIO = 0.6180339887498949


def is_piled(values: Floats) -> bool:
    """Whether a large share of the values are one value, at or near an end of their range."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    if len(counts) < 2:
        return False
    peak = counts.argmax()
    shorter_side = min(counts[:peak].sum(), counts[peak + 1 :].sum())
    return bool(
        counts[peak] > max(_LEAST_PILE * counts.sum(), _PILE_TO_SHORTER_SIDE * shorter_side)
    )


def is_lopsided(values: Floats) -> bool:
    """Whether the values, of which none is missing, reach much farther on one side."""
    low, median, high = np.sort(values)[np.array([1, 5, 9]) * len(values) // 10]
    return bool(
        max(high - median, median - low) > _MOST_LOPSIDED * min(high - median, median - low)
    )


class HiddenScale:
    """The normal scores behind a companion, learnt from patients with a usual own result."""

    def __init__(self, companion: Floats, own: Floats) -> None:
        self._sorted = np.sort(companion)
        low, high = self._ranges(companion)
        # The polyserial correlation, from the mean score of each range.
        heights = np.exp(-(low**2) / 2) - np.exp(-(high**2) / 2)
        means = heights / np.sqrt(2 * np.pi) / (special.ndtr(high) - special.ndtr(low))
        self._centre, sd = own.mean(), own.std() + 1e-9
        correlation = means @ (own - self._centre) / sd / (means @ means + 1e-9)
        correlation = np.clip(correlation, -_MOST_CORRELATION, _MOST_CORRELATION)
        self.slope, self._scatter = correlation / sd, np.sqrt(1 - correlation**2)

    def scores(self, companion: Floats, own: Floats) -> Floats:
        """Scores spread over each value's range as the own result predicts; NaN where missing."""
        rows = np.flatnonzero(~np.isnan(companion))
        if len(rows) <= _MOST_ROWS_TO_SORT:  # so that the order of the rows decides nothing
            rows = rows[np.lexsort((own[rows], companion[rows]))]
        ends = self._ranges(companion[rows])
        expected = self.slope * (np.clip(own[rows], -3, 3) - self._centre)
        low, high = special.ndtr((ends - expected) / self._scatter)
        places = (0.5 + np.arange(len(rows)) * GOLDEN_RATIO) % 1
        drawn = expected + self._scatter * special.ndtri(low + places * (high - low))
        scores = np.full(len(companion), np.nan)
        scores[rows] = np.clip(drawn, *ends)
        return scores

    def _ranges(self, companion: Floats) -> Floats:
        below = np.searchsorted(self._sorted, companion, "left")
        through = np.searchsorted(self._sorted, companion, "right")
        return special.ndtri((np.array([below, through]) + 0.1) / (len(self._sorted) + 0.2))
