"""Bayesian logistic regression on one predictor. With two parameters, a grid replaces MCMC."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import optimize
from scipy.special import expit, log_expit

from thyrolib.metrics import Tally

SLOPE_SD = 5.0
_REACH = 6.0  # of the grid, in standard deviations

_legendre_nodes = cache(np.polynomial.legendre.leggauss)


@dataclass(frozen=True, eq=False)
class LogisticPosterior:
    """A grid with one row for each slope, and each point's posterior probability."""

    intercept: NDArray[np.float64]
    slope: NDArray[np.float64]
    weight: NDArray[np.float64]
    log_marginal_likelihood: float

    def risk(self, predictor: ArrayLike) -> NDArray[np.float64]:
        """The posterior mean risk at each value of the predictor."""
        log_odds = self.intercept + np.multiply.outer(predictor, self.slope[:, None])
        return (expit(log_odds) * self.weight).sum(axis=(-2, -1))

    def slope_quantile(self, probability: ArrayLike) -> NDArray[np.float64]:
        mass = self.weight.sum(axis=1)
        return np.interp(np.asarray(probability), mass.cumsum() - mass / 2, self.slope)


def logistic_posterior(
    tally: Tally, *, rising: bool, grid: tuple[int, int] = (16, 9)
) -> LogisticPosterior:
    """Fit with a Normal(0, `SLOPE_SD`) slope, kept positive if ``rising``.

    The risk at a predictor of zero has the prior of the step model's two risks, mixed equally:
    density (1 - log p) / 2. Comparisons with the step model then turn on the shape alone.
    """
    x, events, people = tally.values, tally.events, tally.events + tally.non_events
    (intercept, slope), fall = _mode(x, events, people, rising)
    risk = expit(intercept + slope * x)
    information = people * risk * (1 - risk)
    intercept_precision = information.sum() + 2 * expit(intercept) * expit(-intercept)
    pivot = information @ x / intercept_precision
    slope_precision = information @ x**2 - pivot**2 * intercept_precision + SLOPE_SD**-2

    # A mode held at zero slope is left at the rate `fall`, which shortens the reach.
    reach = (np.sqrt(fall**2 + _REACH**2 * slope_precision) - fall) / slope_precision
    start = max(slope - reach, 0) if rising else slope - reach
    nodes, node_weights = _legendre_nodes(grid[0])
    half_range = (slope + reach - start) / 2
    slopes = start + half_range * (nodes + 1)
    offsets = np.linspace(-_REACH, _REACH, grid[1]) / np.sqrt(intercept_precision)
    intercepts = intercept - pivot * (slopes[:, None] - slope) + offsets

    log_odds = intercepts[..., None] + slopes[:, None, None] * x
    log_risk = log_expit(intercepts)
    log_mass = (
        log_expit(log_odds) @ people
        - log_odds @ tally.non_events
        + (2 * log_risk - intercepts + np.log((1 - log_risk) / 2))
        + (np.log(node_weights * half_range) - (slopes / SLOPE_SD) ** 2 / 2)[:, None]
        + np.log((offsets[1] - offsets[0]) * (1 + rising) / (SLOPE_SD * np.sqrt(2 * np.pi)))
    )
    log_total = np.logaddexp.reduce(log_mass, axis=None)
    return LogisticPosterior(intercepts, slopes, np.exp(log_mass - log_total), float(log_total))


def _mode(
    x: NDArray[np.float64], events: NDArray[np.int64], people: NDArray[np.int64], rising: bool
) -> tuple[NDArray[np.float64], float]:
    """Where to centre the grid, and how fast the log posterior falls there as the slope grows."""
    # A flat prior on the risk at zero equals one more event and non-event there.
    x, events, people = np.append(x, 0), np.append(events, 1), np.append(people, 2)

    def loss(point: NDArray[np.float64]) -> tuple[float, list[float]]:
        log_odds = point[0] + point[1] * x
        residual = people * expit(log_odds) - events
        value = (people - events) @ log_odds - people @ log_expit(log_odds)
        shrinkage = point[1] / SLOPE_SD**2
        return value + shrinkage * point[1] / 2, [residual.sum(), residual @ x + shrinkage]

    start = [np.log(events.sum() / (people - events).sum()), 0]
    bounds = [(None, None), (0 if rising else None, None)]
    found = optimize.minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B")
    return found.x, max(found.jac[1], 0) if found.x[1] == 0 else 0
