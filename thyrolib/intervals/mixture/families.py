"""The shapes that each part may take, and the priors on them. None depends on the analyte.

Each prior is a normal (mean, SD); an SD of zero fixes the parameter. The values are rounded from a
search on simulated and real development data, which the book's benchmarks page describes.
"""

from dataclasses import dataclass
from functools import cache
from math import log

import numpy as np

from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.mixture.kernel import ABSENT, BELL, GAMMA, HEAVY, ONSET, SKEWED

Prior = tuple[float, float]
_UNUSED = (0.0, 0.0)


def _around(typical: float, log_sd: float) -> Prior:
    return log(typical), log_sd


@dataclass(frozen=True, eq=False)
class HealthyFamily:
    """A shape of the healthy part, with its prior probability."""

    name: str
    probability: float
    form: int
    power: Prior
    log_shape: Prior = _UNUSED


@dataclass(frozen=True, eq=False)
class DiseaseFamily:
    """A shape of the pathological part on one side, with its prior odds among that side's shapes.

    It lives on the linear (``power`` 1) or the log scale (0). Its distance is from the healthy
    median to its own, where 1 is about the reference limit; its width is relative to that distance.
    """

    name: str
    odds: float
    form: int
    power: float = 0.0
    log_distance: Prior = _UNUSED
    log_width: Prior = _UNUSED
    log_shape: Prior = _UNUSED


BOX_COX_HEALTHY = HealthyFamily("Box-Cox normal", 0.4, BELL, (0.4, 0.3))
HEALTHY = (
    BOX_COX_HEALTHY,
    HealthyFamily("log-normal", 0.35, BELL, (0.0, 0.0)),
    HealthyFamily("Gaussian", 0.11, BELL, (1.0, 0.0)),
    HealthyFamily("shifted log-normal", 0.1, SKEWED, (1.0, 0.0), _around(0.3, 0.35)),
    HealthyFamily("heavy-tailed", 0.04, HEAVY, (0.2, 0.3), _around(0.35, 0.25)),
)

GAUSSIAN_DISEASE = DiseaseFamily("Gaussian", 35, BELL, 1.0, _around(1.5, 0.45), _around(0.45, 0.35))
GRADED_DISEASE = DiseaseFamily(
    "graded", 13, SKEWED, 0.0, _around(1.5, 0.25), _around(0.6, 0.35), _around(0.35, 0.3)
)
LOW_DISEASE = (
    DiseaseFamily("none", 18, ABSENT),
    GAUSSIAN_DISEASE,
    GRADED_DISEASE,
    DiseaseFamily("log-normal", 10, BELL, 0.0, _around(2.0, 0.45), _around(0.4, 0.25)),
    DiseaseFamily(
        "heavy-tailed", 15, HEAVY, 0.0, _around(1.7, 0.5), _around(0.3, 0.35), _around(0.5, 0.35)
    ),
    DiseaseFamily(
        "log Weibull", 9, ONSET, 0.0, _around(1.5, 0.35), _around(0.45, 0.35), _around(0.8, 0.2)
    ),
    DiseaseFamily(
        "log gamma", 10, GAMMA, 0.0, _around(1.6, 0.35), _around(0.45, 0.35), _around(0.5, 0.45)
    ),
)
# Only high results have room for a long tail on the linear scale.
HIGH_DISEASE = (
    *LOW_DISEASE,
    DiseaseFamily(
        "Weibull", 7, ONSET, 1.0, _around(1.6, 0.4), _around(0.55, 0.3), _around(0.75, 0.25)
    ),
    DiseaseFamily(
        "gamma", 8, GAMMA, 1.0, _around(1.7, 0.45), _around(0.55, 0.35), _around(0.5, 0.45)
    ),
    DiseaseFamily(
        "shifted log-normal",
        8,
        SKEWED,
        1.0,
        _around(1.7, 0.45),
        _around(0.55, 0.3),
        _around(0.7, 0.3),
    ),
)

LOG_TOTAL = (0.0, 1.0)
LOG_MEDIAN = (0.0, 1.0)  # relative to the median of all results
LOG_SPREAD = (log(0.25), 1.5)
LOG_DISEASE_WEIGHT = (-3.2, 1.2)  # relative to the healthy part: 4%, typically 0.4% to 40%
LOG_STRAY_SHARE = (log(0.001), 2.0)
LARGEST_LOG_HEALTHY_SHAPE = 0.0  # far beyond the priors; candidates beyond it are dropped

# Soft limits: no penalty up to the first number, then a normal one with the second as its SD.
# The healthy are the largest group; without this, two peaks could be read either way round.
MOST_LOG_LOW_WEIGHT = (-0.45, 0.15)
MOST_LOG_HIGH_WEIGHT = (-0.45, 0.2)
# A group centred well inside the interval is not one that the test can call sick.
MOST_LOG_NEARNESS = (0.3, 0.12)
# A negative power, or a very long tail, would let the healthy part swallow the sick.
MOST_NEGATIVE_POWER = (0.0, 0.02)
MOST_LOG_HEALTHY_SHAPE = (log(0.45), 0.05)
# Healthy results cannot be negative: this is one over the number of SDs from their median to zero.
MOST_NEARNESS_TO_ZERO = (0.15, 0.06)


@dataclass(frozen=True, eq=False)
class Design:
    """One choice of family for each of the three parts, laid out for the compiled code."""

    healthy: HealthyFamily
    low: DiseaseFamily
    high: DiseaseFamily
    forms: np.ndarray
    powers: Floats
    prior_mean: Floats
    prior_sd: Floats
    soft_limits: Floats
    log_probability: float


@cache
def design(healthy: HealthyFamily, low: DiseaseFamily, high: DiseaseFamily) -> Design:
    """The design with these three families."""
    priors = [LOG_TOTAL, LOG_MEDIAN, LOG_SPREAD, healthy.power, healthy.log_shape]
    for side in (low, high):
        weight = _UNUSED if side.form == ABSENT else LOG_DISEASE_WEIGHT
        priors += [weight, side.log_distance, side.log_width, side.log_shape]
    mean, sd = np.array([*priors, LOG_STRAY_SHARE, LOG_STRAY_SHARE]).T.copy()
    weights = MOST_LOG_LOW_WEIGHT, MOST_LOG_HIGH_WEIGHT
    nearness = MOST_LOG_NEARNESS, MOST_LOG_NEARNESS
    # A shifted log-normal starts at its shift, so that need only be zero or more.
    to_zero = (0.0, MOST_NEARNESS_TO_ZERO[1]) if healthy.form == SKEWED else MOST_NEARNESS_TO_ZERO
    return Design(
        healthy,
        low,
        high,
        np.array([healthy.form, low.form, high.form]),
        np.array([np.nan, low.power, high.power]),
        mean,
        sd,
        np.array([*weights, *nearness, MOST_NEGATIVE_POWER, MOST_LOG_HEALTHY_SHAPE, to_zero]),
        log(healthy.probability * low.odds * high.odds),
    )
