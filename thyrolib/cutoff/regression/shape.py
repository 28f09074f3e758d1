"""The shape of a risk curve, in words."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from thyrolib.cutoff.regression.laplace import Floats, regress
from thyrolib.cutoff.regression.spline import SmoothRisk
from thyrolib.cutoff.sample import Sample

Shape = Literal[
    "a step",
    "flat",
    "rising",
    "falling",
    "flat then rising",
    "flat then falling",
    "rising then flat",
    "falling then flat",
    "raised at both ends",
    "highest in the middle",
    "rising and falling by turns",
]

# The curve is averaged within these bands of normal scores.
_EDGES = np.array([-3, -1.9, -1.2, -0.6, 0, 0.6, 1.2, 1.9, 3])
_SCORES = (_EDGES[:-1] + _EDGES[1:]) / 2
_CLEAR = 2.5  # standard errors
_LEAST_TURN = 0.1  # of the curve's whole range
_FLAT = 0.3  # of the slope in the rest of the curve


def name_shape(curve: SmoothRisk, sample: Sample) -> tuple[Shape, int]:
    """The plainest shape that the curve clearly has, and 1 if it only rises, -1 if it only falls.

    It is meant for a curve that is known not to be flat.
    """
    ranks = sample.people.cumsum()
    shares = np.linspace(ndtr(_EDGES[:-1]), ndtr(_EDGES[1:]), 12, axis=1)
    markers = sample.values[np.searchsorted(ranks, shares * ranks[-1])]
    means, covariance = curve.averages(markers)
    # Entry (i, j) is the change from band i to a later band j.
    change = np.triu(means - means[:, None])
    variance = covariance.diagonal() + covariance.diagonal()[:, None] - 2 * covariance
    score = change / np.sqrt(variance.clip(1e-12))
    clear = (np.abs(score) > _CLEAR) & (np.abs(change) > _LEAST_TURN * np.ptp(means))
    trend = 1 if score.max() >= -score.min() else -1
    # A spline overshoots beside a sharp rise, so a turn must show in the people there alone.
    if (against := clear & (trend * change < 0)).any():
        clear[against] = -trend * _slope_scores(sample, markers, np.argwhere(against)) > _CLEAR
    rises, falls = clear & (change > 0), clear & (change < 0)
    dip = (falls.any(axis=0) & rises.any(axis=1)).any()
    peak = (rises.any(axis=0) & falls.any(axis=1)).any()
    if dip and peak:
        return "rising and falling by turns", 0
    if dip or peak:
        return "raised at both ends" if dip else "highest in the middle", 0
    middles = np.median(markers, axis=1)
    shapes: tuple[Shape, ...] = (
        ("flat then rising", "rising then flat", "rising")
        if trend > 0
        else ("flat then falling", "falling then flat", "falling")
    )
    for shape, (flat_end, other_end) in zip(shapes, [(0, -1), (-1, 0)], strict=False):
        for knee in range(2, means.size - 2):
            bands = [flat_end, knee, other_end]
            if _bends(trend * means, covariance, middles, bands):
                return shape, trend
    return shapes[-1], trend


def _slope_scores(sample: Sample, markers: Floats, stretches: NDArray[np.intp]) -> Floats:
    """A straight line's slope from each first band to its last, as a likelihood-ratio z score."""
    marker, covariates, events, people = sample.rows()
    band = np.searchsorted(markers[:-1, -1], marker)
    if not len(covariates):
        events, people = (np.bincount(band, each).astype(float) for each in (events, people))
        band, covariates = np.arange(people.size), np.empty((0, people.size))
    scores = np.zeros(len(stretches))
    for at, (first, last) in enumerate(stretches):
        # Tied results may fill several bands, and are counted in the lowest.
        rows = (np.searchsorted(markers[:-1, -1], markers[first, 0]) <= band) & (band <= last)
        if 0 < events[rows].sum() < people[rows].sum():
            there, term = (covariates[:, rows], events[rows], people[rows]), _SCORES[band[rows]]
            line, level = regress(term[None], *there), regress(np.empty((0, term.size)), *there)
            gain = max(line.expansion.value - level.expansion.value, 0)
            scores[at] = np.sign(line.mean[1]) * np.sqrt(2 * gain)
    return scores


def _bends(means: Floats, covariance: Floats, middles: Floats, bands: list[int]) -> bool:
    """Whether the curve is flat between the first two bands, and clearly steeper to the third."""
    if not (runs := np.diff(middles[bands])).all():
        return False
    changes = np.diff(np.eye(means.size)[bands], axis=0)
    flat, steep = changes / np.diff(_SCORES[bands])[:, None]
    bend = steep - flat
    # A straight line in a skewed marker bends in its normal scores, so its own units must agree.
    flat_slope, steep_slope = changes @ means / runs
    return bool(
        flat @ means < _FLAT * (steep @ means)
        and flat_slope < _FLAT * steep_slope
        and bend @ means > 2 * np.sqrt(bend @ covariance @ bend)
    )
