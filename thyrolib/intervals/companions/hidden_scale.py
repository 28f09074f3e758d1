"""Companions far from a bell: lopsided, or piled at one value, such as "<9", ">90" or "negative".

No straight line describes how such a test follows another in health, so what a line left over would
look like disease. Each value is therefore taken as a range of a hidden normal score.
"""

import numpy as np
from scipy import special

from thyrolib.intervals.companions.scale import GOLDEN_RATIO
from thyrolib.intervals.core.frequency import Floats

_LEAST_PILE = 0.25  # from here on, a pile holds a quartile
_PILE_TO_SHORTER_SIDE = 5  # the peak of a coarsely rounded test has many results on both sides
_MOST_LOPSIDED = 1.5  # the ratio of the median's distances from the first and the last decile
_MOST_CORRELATION = 0.98
_MOST_ROWS_TO_SORT = 100_000


def is_piled(ordered: Floats) -> bool:
    """Whether a large share of these sorted values are one value, at or near an end."""
    n = len(ordered)
    if not n or ordered[0] == ordered[-1]:
        return False
    quartiles = ordered[[n // 4, n // 2, 3 * n // 4]]
    below, through = ordered.searchsorted(quartiles), ordered.searchsorted(quartiles, "right")
    least = np.maximum(_LEAST_PILE * n, _PILE_TO_SHORTER_SIDE * np.minimum(below, n - through))
    return bool((through - below > least).any())


def is_lopsided(ordered: Floats) -> bool:
    """Whether these sorted values reach much farther on one side."""
    n = len(ordered)
    if not n:
        return False
    shorter, longer = sorted(np.diff(ordered[[n // 10, n // 2, 9 * n // 10]]))
    return bool(longer > _MOST_LOPSIDED * shorter)


class HiddenScale:
    """The normal scores behind a companion, learnt from patients with a usual own result."""

    def __init__(self, companion: Floats, own: Floats) -> None:
        self._distinct, members, counts = np.unique(
            companion, return_inverse=True, return_counts=True
        )
        self._edges = special.ndtri((np.append(0, np.cumsum(counts)) + 0.1) / (len(members) + 0.2))
        # The polyserial correlation, from the mean score of each range.
        heights = np.exp(-(self._edges**2) / 2) / np.sqrt(2 * np.pi)
        means = (-np.diff(heights) * len(members) / counts)[members]
        self._centre, sd = own.mean(), own.std() + 1e-9
        correlation = means @ (own - self._centre) / sd / (means @ means + 1e-9)
        correlation = np.clip(correlation, -_MOST_CORRELATION, _MOST_CORRELATION)
        self.slope, self._scatter = correlation / sd, np.sqrt(1 - correlation**2)

    def scores(self, companion: Floats, own: Floats) -> Floats:
        """Scores spread over each value's range as the own result predicts; NaN where missing."""
        rows = np.flatnonzero(~np.isnan(companion))
        if len(rows) <= _MOST_ROWS_TO_SORT:  # so that the order of the rows decides nothing
            rows = rows[np.lexsort((own[rows], companion[rows]))]
        below = np.searchsorted(self._distinct, companion[rows])
        ends = self._edges[[below, np.searchsorted(self._distinct, companion[rows], "right")]]
        expected = self.slope * (np.clip(own[rows], -3, 3) - self._centre)
        low, high = special.ndtr((ends - expected) / self._scatter)
        places = (0.5 + np.arange(len(rows)) * GOLDEN_RATIO) % 1
        drawn = expected + self._scatter * special.ndtri(low + places * (high - low))
        scores = np.full(len(companion), np.nan)
        scores[rows] = np.clip(drawn, *ends)
        return scores
