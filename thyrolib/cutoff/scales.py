"""Scales on which to measure a marker, none of which a few wild results can stretch."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from thyrolib.cutoff.sample import Sample

Floats = NDArray[np.float64]

_MOST_WILD = 10
_SCORE_STEP = 0.75
_POINTS = 200


@dataclass(frozen=True, eq=False)
class Scale:
    """A rising function of the marker, which is first held between ``low`` and ``high``."""

    function: Callable[[Floats], Floats]
    low: float
    high: float

    def __call__(self, marker: ArrayLike) -> Floats:
        return self.function(np.clip(np.asarray(marker, dtype=float), self.low, self.high))


def scales_of(sample: Sample) -> list[Scale]:
    """The marker's normal score, the marker itself and, if no result is negative, its logarithm."""
    from scipy.interpolate import PchipInterpolator  # slow to import

    values, scores = normal_scores(sample)
    scales = [
        Scale(function, values[0], values[-1])
        for function in (PchipInterpolator(values, scores), np.positive)
    ]
    if (logarithm := logarithm_of(sample)) is not None:
        low, high = sample.values[usual_ends(logarithm(sample.values), sample.people)]
        scales.append(Scale(logarithm, low, high))
    return scales


def logarithm_of(sample: Sample) -> Callable[[Floats], Floats] | None:
    """The base-2 logarithm, with zeros at half the lowest positive result; None if any is below."""
    lowest, second = sample.values[:2]
    return None if lowest < 0 else partial(_log2_from, lowest or second / 2)


def _log2_from(floor: float, marker: Floats) -> Floats:
    return np.log2(np.maximum(marker, floor))


def usual_ends(values: Floats, people: NDArray[np.int64]) -> list[int]:
    """Where the lowest and highest of these rising values stand, leaving aside wild ones.

    Up to ten people at each end can be wild, by lying further beyond all the others than those
    reach from the median.
    """
    ranks = people.cumsum()
    few = np.clip(ranks[-1] // 20, 1, _MOST_WILD)
    low, median, high = values[np.searchsorted(ranks, [few + 1, ranks[-1] / 2, ranks[-1] - few])]
    if low >= high:
        return [0, values.size - 1]
    reach = np.maximum([median - low, high - median], (high - low) / 2)
    first = np.searchsorted(values, low - reach[0])
    return [int(first), int(np.searchsorted(values, high + reach[1], side="right") - 1)]


def normal_scores(sample: Sample) -> tuple[Floats, Floats]:
    """About ten results that span the usual ones, and the normal quantiles of their ranks."""
    people = sample.people
    first, last = usual_ends(sample.values, people)
    values, people = sample.values[first : last + 1], people[first : last + 1]
    scores = ndtri((people.cumsum() - people / 2) / people.sum())
    steps = np.linspace(scores[0], scores[-1], int(np.ptp(scores) / _SCORE_STEP) + 2)
    nearest = np.unique(np.interp(steps, scores, np.arange(scores.size)).round().astype(int))
    return values[nearest], scores[nearest]


def across(sample: Sample) -> Floats:
    """Values at which to draw a curve: they span the usual results, and crowd where those do."""
    values, scores = normal_scores(sample)
    return np.interp(np.linspace(scores[0], scores[-1], _POINTS), scores, values)


def is_skewed(marker: ArrayLike) -> bool:
    """Whether the results have so long an upper tail that they read better on a log axis."""
    values = np.asarray(marker, dtype=float)
    if values.min() < 0 or not (positive := values[values > 0]).size:
        return False
    low, median, high = np.quantile(positive, [0.025, 0.5, 0.975])
    return bool(high > 3 * median and high - median > 2 * (median - low)) or (
        positive.max() > 20 * median
    )
