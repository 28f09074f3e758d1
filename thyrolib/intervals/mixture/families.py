"""The shapes that each part may take, and the priors on them. None depends on the analyte."""

from dataclasses import astuple, dataclass
from functools import lru_cache
from math import log
from typing import NamedTuple

import numpy as np

from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.intervals.mixture import curves, kernel
from thyrolib.intervals.mixture.curves import ABSENT, BELL, HEAVY, ONSET, SKEWED


class Family(NamedTuple):
    """A standard curve on a Box-Cox scale.

    A healthy family's ``power`` may be fitted: around that value with the SD ``power_sd``, and if
    it is ``free``, as far beyond 0 to 1 as the skew needs. ``most_skew`` keeps its results above
    zero; a curve that starts at a point of its own leaves more room. ``odds`` scales its prior.
    """

    name: str
    curve: int
    power: float = 0.0
    power_sd: float = 0.0
    free: bool = False
    most_skew: float = 0.15
    odds: float = 1.0


HEALTHY = (
    Family("Box-Cox normal", BELL, 0.4, 0.3),
    Family("log-normal", BELL),
    Family("Gaussian", BELL, 1.0),
    Family("shifted log-normal", SKEWED, 0.8, 0.3, free=True, most_skew=0.3),
    # It could swallow almost any tail of the sick, so it must fit far better than the others.
    Family("very skewed", curves.VERY_SKEWED, 1.0, 0.3, most_skew=0.6, odds=0.005),
    Family("light-tailed", curves.LIGHT, 0.4, 0.3),
    Family("heavy-tailed", HEAVY, 0.3, 0.3, free=True),
)
# The sick need shapes from no tail to a very long one. Where none fits, a free healthy family is
# stretched to take up the misfit, and the more results there are, the further.
DISEASE = (
    Family("none", ABSENT),
    Family("Gaussian", BELL, 1.0),
    Family("graded", SKEWED),
    Family("heavy-tailed", HEAVY),
    Family("sharp onset", ONSET),
    Family("flat", curves.FLAT),
    Family("long-tailed", curves.VERY_SKEWED),
    Family("peaked", curves.VERY_HEAVY),
)
NONE, GAUSSIAN, GRADED = range(3)

_HEALTHY = np.array([family[1:] for family in HEALTHY], float)
_DISEASE = np.array([family[1:3] for family in DISEASE], float)


@dataclass(frozen=True)
class Priors:
    """The constants that `benchmarks/tune_mixture.py` chooses.

    Attributes
    ----------
    free_odds, heavy_odds
        The prior odds of a free healthy family against a Box-Cox normal one, and a further factor
        for the heavy-tailed one.
    skew_sd
        The SD of a free family's extra skew, which is its power times its spread.
    none_odds
        The odds that a side has no sick, against each shape that they could have.
    weight, distance, width
        A pathological part's typical size, relative to the healthy part; its median's distance,
        where 1 is about the reference limit; and its width, relative to that distance.
    weight_sd, distance_sd, width_sd
        The SDs of their logarithms.
    worth, most_results
        A real result says less than an independent draw from the model would, and drift and digit
        preference set a ceiling on what any number of them can say.
    """

    free_odds: float
    heavy_odds: float
    skew_sd: float
    none_odds: float
    weight: float
    distance: float
    width: float
    weight_sd: float
    distance_sd: float
    width_sd: float
    worth: float
    most_results: float

    def towards(self, other: "Priors", share: float) -> "Priors":
        """The priors that lie this share of the way to ``other``, on the log scale."""
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Priors(*(own * (theirs / own) ** share for own, theirs in pairs))


ALONE = Priors(0.25, 2.5, 0.1, 2.0, 0.1, 2.1, 0.45, 2.1, 0.33, 0.3, 0.7, 300_000)
# Among patients whose other tests are normal, a long tail is less often disease.
SCREENED = Priors(4.0, 5.0, 0.15, 75.0, 0.01, 2.6, 0.6, 1.4, 0.25, 0.18, 0.7, 50_000)

_LOG_STRAY_SHARE, _STRAY_SD = log(0.001), 2.0
_LEAST_FREE_SKEW = -0.3  # under it, the healthy would swallow the sick


class Designs(NamedTuple):
    """Choices of family for the healthy, low and high part, a row each, laid out for the kernel."""

    families: Counts
    curves: Counts
    powers: Floats
    prior_mean: Floats
    prior_sd: Floats
    skew_bounds: Floats
    log_probability: Floats

    def take(self, rows: Counts) -> "Designs":
        """Some of the rows."""
        columns: list[np.ndarray] = [column[rows] for column in self]
        return type(self)(*columns)


SHAPE = len(HEALTHY), len(DISEASE), len(DISEASE)
_EVERY = np.indices(SHAPE).reshape(3, -1).T.copy()
_CURVES, _POWERS, _POWER_SDS, _FREE, _MOST_SKEWS, _ODDS = _HEALTHY[_EVERY[:, 0]].T


def all_designs(priors: Priors, spread: float) -> Designs:
    """Every design, in the order of `SHAPE`, for results with about this SD on the log scale."""
    designs = _designs(priors)
    sd = designs.prior_sd.copy()
    sd[:, kernel.POWER] = np.hypot(_POWER_SDS, _FREE * priors.skew_sd / spread)
    # Results that span decades leave no room for more skew than the logarithm takes out.
    bounds = designs.skew_bounds * [max(1 - spread**2, 0), 1]
    return designs._replace(prior_sd=sd, skew_bounds=bounds)


@lru_cache(8)
def _designs(priors: Priors) -> Designs:
    side_curves, side_powers = _DISEASE[_EVERY[:, 1:]].transpose(2, 0, 1)
    disease = np.log([priors.weight, priors.distance, priors.width])
    disease_sds = priors.weight_sd, priors.distance_sd, priors.width_sd
    means = [0, 0, log(0.25), 0, *disease, *disease, _LOG_STRAY_SHARE, _LOG_STRAY_SHARE]
    sds = [1, 1, 1.5, 0, *disease_sds, *disease_sds, _STRAY_SD, _STRAY_SD]
    mean, sd = np.tile(means, (len(_EVERY), 1)), np.tile(sds, (len(_EVERY), 1))
    mean[:, kernel.POWER] = _POWERS
    absent = side_curves == ABSENT
    sd[:, kernel.LOW : kernel.STRAY_LOW] *= np.repeat(~absent, 3, axis=1)
    return Designs(
        _EVERY,
        np.column_stack([_CURVES, side_curves]).astype(np.int64),
        np.column_stack([_POWERS, side_powers]),
        mean,
        sd,
        np.column_stack([_LEAST_FREE_SKEW * _FREE, _MOST_SKEWS]),
        np.log(_ODDS)
        + _FREE * log(priors.free_odds)
        + (_CURVES == HEAVY) * log(priors.heavy_odds)
        + absent.sum(axis=1) * log(priors.none_odds),
    )
