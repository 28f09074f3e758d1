"""Bayesian logistic regression on one predictor. With two parameters, a grid replaces MCMC."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, log_expit, softmax

from thyrolib.cutoff.regression.laplace import Regression
from thyrolib.metrics import Tally

SLOPE_SD = 5.0
_REACH = 6.0  # of the grid, in standard deviations
_SLOPES, _INTERCEPTS = 241, 41


@dataclass(frozen=True, eq=False)
class LogisticPosterior:
    """A grid with one row for each slope, and each point's posterior probability."""

    intercept: NDArray[np.float64]
    slope: NDArray[np.float64]
    weight: NDArray[np.float64]

    def risk(self, predictor: ArrayLike) -> NDArray[np.float64]:
        """The posterior mean risk at each value of the predictor."""
        log_odds = self.intercept + np.multiply.outer(predictor, self.slope[:, None])
        return (expit(log_odds) * self.weight).sum(axis=(-2, -1))

    def slope_quantile(self, probability: ArrayLike) -> NDArray[np.float64]:
        mass = self.weight.sum(axis=1)
        return np.interp(np.asarray(probability), mass.cumsum() - mass / 2, self.slope)


def logistic_posterior(tally: Tally) -> LogisticPosterior:
    """Fit with a Normal(0, `SLOPE_SD`) slope.

    The risk at a predictor of zero has the prior of the step model's two risks, mixed equally:
    density (1 - log p) / 2.
    """
    x, events, people = tally.values, tally.events, tally.events + tally.non_events
    intercept, slope = _mode(x, events, people)
    risk = expit(intercept + slope * x)
    information = people * risk * (1 - risk)
    intercept_precision = information.sum() + 2 * expit(intercept) * expit(-intercept)
    pivot = information @ x / intercept_precision
    slope_precision = information @ x**2 - pivot**2 * intercept_precision + SLOPE_SD**-2

    slopes = slope + np.linspace(-_REACH, _REACH, _SLOPES) / np.sqrt(slope_precision)
    offsets = np.linspace(-_REACH, _REACH, _INTERCEPTS) / np.sqrt(intercept_precision)
    intercepts = intercept - pivot * (slopes[:, None] - slope) + offsets

    log_odds = intercepts[..., None] + slopes[:, None, None] * x
    log_risk = log_expit(intercepts)
    log_mass = (
        log_expit(log_odds) @ people
        - log_odds @ tally.non_events
        + (2 * log_risk - intercepts + np.log((1 - log_risk) / 2))
        - (slopes[:, None] / SLOPE_SD) ** 2 / 2
    )
    return LogisticPosterior(intercepts, slopes, softmax(log_mass))


def _mode(
    x: NDArray[np.float64], events: NDArray[np.int64], people: NDArray[np.int64]
) -> NDArray[np.float64]:
    """Where to centre the grid."""
    # A flat prior on the risk at zero equals one more event and non-event there.
    design = np.array([np.ones(x.size + 1), np.append(x, 0)])
    regression = Regression(design, np.append(events, 1.0), np.append(people, 2.0))
    return regression.fit(np.diag([0, SLOPE_SD**-2]), regression.start()).mean
