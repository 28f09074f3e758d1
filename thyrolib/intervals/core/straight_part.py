"""Finding the straight part of a Hoffmann or Bhattacharya plot, which was once done by eye."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Counts, Floats

FEWEST_POINTS = 3


@dataclass(frozen=True)
class Lines:
    """The weighted least-squares line through each run of points, ``first`` to ``last``."""

    first: Counts
    last: Counts
    intercept: Floats
    slope: Floats
    weight: Floats
    squared_error: Floats

    def points(self, run: int) -> slice:
        return slice(int(self.first[run]), int(self.last[run]) + 1)


def lines_through_runs(x: Floats, y: Floats, weights: Floats) -> Lines:
    """Fit every run of at least three neighbouring points at once."""
    if len(x) < FEWEST_POINTS:
        raise InputError(
            f"The plot has only {len(x)} points, too few for a line. The results are too coarse "
            "(export them with more decimals), or the bins too wide."
        )
    first, last = np.triu_indices(len(x), FEWEST_POINTS - 1)
    terms = weights * np.array([np.ones_like(x), x, y, x * x, x * y, y * y])
    running = np.cumsum(terms, axis=1)
    sums = running[:, last] - (running - terms)[:, first]
    mean_x, mean_y, xx, xy, yy = sums[1:] / sums[0]
    covariance = xy - mean_x * mean_y
    slope = covariance / np.maximum(xx - mean_x**2, 1e-12)
    squared_error = sums[0] * np.maximum(yy - mean_y**2 - slope * covariance, 0)
    return Lines(first, last, mean_y - slope * mean_x, slope, sums[0], squared_error)


def widest_straight_run(width: Floats, bend: Floats, allowed: NDArray[np.bool_]) -> int:
    """The widest allowed run whose ``bend`` is at most 1 or, failing that, the least bent."""
    if not allowed.any():
        raise InputError(
            "No part of the plot could be the line of a dominant Gaussian. Look at the results' "
            "histogram, and state straight_part or use another method."
        )
    straight = allowed & (bend <= 1)
    if straight.any():
        return int(np.argmax(np.where(straight, width, -np.inf)))
    return int(np.argmin(np.where(allowed, bend, np.inf)))


def stated_run(lines: Lines, results: Floats, straight_part: Any) -> int:
    """The run of the points whose ``results`` lie within the range that the user stated."""
    try:
        low, high = (float(end) for end in straight_part)
    except (TypeError, ValueError):
        raise InputError(
            f"straight_part must be a (low, high) pair of results, got {straight_part!r}."
        ) from None
    inside = np.flatnonzero((results >= low) & (results <= high))
    if len(inside) < FEWEST_POINTS:
        raise InputError(
            f"straight_part must hold at least {FEWEST_POINTS} of the plot's points, but "
            f"{straight_part!r} holds {len(inside)}. Give a wider (low, high) range, in the unit "
            "of the results."
        )
    return int(np.argmax((lines.first == inside[0]) & (lines.last == inside[-1])))
