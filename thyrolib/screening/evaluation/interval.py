"""A confidence interval for an AUROC that holds with few cases, and in cross-validation.

It holds every AUROC θ from which the observed one is within z standard errors, each computed at θ
itself. The variance has the shape of Hanley and McNeil's, and its size from DeLong's.

In cross-validation each pair of patients meets twice, as either helps to train the model that tests
the other. For a linear model this multiplies the variance by 1 + p / (p + s), where p counts the
features and s is the squared signal in standard errors: by 2 on noise, and by 1 once the signal
settles the model. A model of s scores s / sqrt(p + s) standard errors above chance, which gives s
from θ, or from the observed AUROC if that is lower, since a better model than this one is not yet
known to be stable. Trees and other flexible models settle later, like a linear model of many more
features. benchmarks/screening_coverage.py measures the result.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from thyrolib import metrics

# DeLong's variance gets half the weight when the smaller class has this many patients.
_HALF_WEIGHT = 10
# From here, DeLong's own interval serves for a model that learnt from other patients.
_ENOUGH_FOR_DELONG, _MOST_MARGIN_TO_THE_END = 30, 0.5
# Set so that CatBoost on 100 rows gets the variance that it shows.
_FEATURES_OF_FLEXIBILITY = 150
_EDGE = 1e-9


@dataclass(frozen=True)
class Reuse:
    """The training of a cross-validation: its features, cases and controls, and kind of model."""

    features: int
    cases: int
    controls: int
    linear: bool

    def inflation(self, auroc: float, cases: int, controls: int) -> float:
        """What the variance is multiplied by, for a test on these of the patients."""
        size = _size(self.cases, self.controls)
        squared = 2 * size * special.ndtri(max(auroc, 0.5)) ** 2
        features = self.features + (0 if self.linear else _FEATURES_OF_FLEXIBILITY)
        signal = (squared + np.sqrt(squared * (squared + 4 * features))) / 2
        share = min(_size(cases, controls) / size, 1)
        return 1 + share * features / (features + signal)


def _size(cases: int, controls: int) -> float:
    return cases * controls / (cases + controls)


def auroc_interval(
    score: ArrayLike, is_case: ArrayLike, level: float, reuse: Reuse | None
) -> metrics.Auc:
    """The AUROC of one row per patient. ``reuse`` is None if they were not trained on."""
    z = special.ndtri(metrics.tails(level)[1])
    tally = metrics.Tally.of(score, is_case)
    area, variance = metrics.area_and_variance(tally)
    cases, controls = int(tally.events.sum()), int(tally.non_events.sum())
    fewest = min(cases, controls)
    far_from_the_ends = z * np.sqrt(variance) < _MOST_MARGIN_TO_THE_END * min(area, 1 - area)
    if fewest < 2 or (not reuse and fewest >= _ENOUGH_FOR_DELONG and far_from_the_ends):
        return metrics.auc(score, is_case, level=level)

    def shape(auroc: float) -> float:
        skew = (1 - auroc) / (2 - auroc) + auroc / (1 + auroc)
        return auroc * (1 - auroc) * (1 + ((cases + controls) / 2 - 1) * skew) / (cases * controls)

    measured = variance / shape(area) if 0 < area < 1 else 1.0
    size = (fewest * measured + _HALF_WEIGHT) / (fewest + _HALF_WEIGHT)

    def excess(auroc: float) -> float:
        inflation = reuse.inflation(min(auroc, area), cases, controls) if reuse else 1.0
        return (auroc - area) ** 2 - z**2 * size * shape(auroc) * inflation

    inside = float(np.clip(area, _EDGE, 1 - _EDGE))
    low = optimize.brentq(excess, _EDGE, inside) if area > 0 else 0.0
    high = optimize.brentq(excess, inside, 1 - _EDGE) if area < 1 else 1.0
    return metrics.Auc(area, low, high)
