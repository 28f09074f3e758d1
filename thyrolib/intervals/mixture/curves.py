"""The standard curves from which every part of the mixture is made."""

from collections.abc import Callable

import numpy as np
from scipy import special

from thyrolib.intervals.core.frequency import Floats

ABSENT, BELL, SKEWED, HEAVY, ONSET, FLAT, VERY_SKEWED, VERY_HEAVY, LIGHT = range(-1, 8)
REACH = 8.0
_POINTS = 2049
_BEND = 0.35

# Each curve's value at a normal score.
_SHAPES: tuple[Callable[[Floats], Floats], ...] = (
    lambda z: z,
    lambda z: np.expm1(_BEND * z),
    lambda z: np.sinh(_BEND * z),
    lambda z: special.gammainccinv(2, special.ndtr(-z)),
    lambda z: special.ndtr(z) + 0.06 * z,
    lambda z: np.expm1(2 * _BEND * z),
    lambda z: np.sinh(2 * _BEND * z),
    lambda z: np.arcsinh(_BEND * z),
)
_SCORES = np.linspace(-7, 7, 1401)


def _standardised(shape: Callable[[Floats], Floats]) -> Floats:
    """With a median of zero and a standard normal's interquartile range."""
    lower, median, upper = shape(special.ndtri([0.25, 0.5, 0.75]))
    return (shape(_SCORES) - median) * 1.349 / (upper - lower)


_VALUES = np.array([_standardised(shape) for shape in _SHAPES])

# Each curve's CDF at evenly spaced values of r / (1 + |r| / REACH), which brings all r into view.
CDFS = np.array(
    [
        np.interp(
            np.linspace(-REACH, REACH, _POINTS),
            values / (1 + np.abs(values) / REACH),
            special.ndtr(_SCORES),
        )
        for values in _VALUES
    ]
)


def values_at(z_scores: Floats) -> Floats:
    """Each curve's (rows) value at each normal score (columns)."""
    return np.array([np.interp(z_scores, _SCORES, values) for values in _VALUES])
