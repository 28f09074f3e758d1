"""Logistic regression with a normal prior, by Newton's method and Laplace's approximation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

Floats = NDArray[np.float64]

LEVEL_SD, COVARIATE_SD = 30.0, 5.0
_LONGEST_MOVE = 3.0  # log odds


class Expansion(NamedTuple):
    """The log likelihood at a point, with its gradient and its negative Hessian."""

    point: Floats
    value: float
    gradient: Floats
    information: Floats


class Fit(NamedTuple):
    """A normal posterior, the log marginal likelihood, and where a similar fit can start."""

    mean: Floats
    covariance: Floats
    log_evidence: float
    expansion: Expansion


def row_terms(log_odds: Floats, events: Floats, people: Floats) -> tuple[Floats, Floats, Floats]:
    """Each row's log likelihood, with its first and negated second derivative."""
    smaller = np.exp(-np.abs(log_odds))
    larger = 1 / (1 + smaller)
    smaller *= larger
    value = events * log_odds + people * (np.log(larger) - np.maximum(log_odds, 0))
    risk = np.where(log_odds > 0, larger, smaller)
    return value, events - people * risk, people * smaller * larger


@dataclass(frozen=True, eq=False)
class Regression:
    """Events among people, for each column of ``design``, which has a row for each coefficient."""

    design: Floats
    events: Floats
    people: Floats

    def expand(self, point: Floats) -> Expansion:
        value, residual, weight = row_terms(point @ self.design, self.events, self.people)
        weighted = self.design * np.sqrt(weight)
        return Expansion(point, value.sum(), self.design @ residual, weighted @ weighted.T)

    def start(self) -> Expansion:
        """The expansion at the overall risk, if the first coefficient is the level."""
        point = np.zeros(len(self.design))
        point[0] = np.log(self.events.sum() / (self.people - self.events).sum())
        return self.expand(point)

    def fit(self, precision: Floats, start: Expansion, *, tolerance: float = 0.01) -> Fit:
        """Climb until a step would move no row's log odds by more than ``tolerance``.

        The prior is centred on zero. Its normalising constant is left out of the evidence.
        """

        def height(at: Expansion) -> float:
            return float(at.value - at.point @ precision @ at.point / 2)

        here = start
        while True:
            gradient = here.gradient - precision @ here.point
            root, step, _ = lapack.dposv(here.information + precision, gradient)
            move = np.abs(step @ self.design).max()
            if not move > tolerance or step @ gradient < 1e-8:
                break
            step *= min(1, _LONGEST_MOVE / move)
            while height(there := self.expand(here.point + step)) < height(here) - 1e-6:
                step /= 2
            here = there
        log_evidence = height(here) + step @ gradient / 2 - np.log(root.diagonal()).sum()
        covariance = lapack.dpotrs(root, np.eye(step.size))[0]
        return Fit(here.point + step, covariance, float(log_evidence), here)


def regress(terms: Floats, covariates: Floats, events: Floats, people: Floats) -> Fit:
    """Fit a level, then ``terms`` under as vague a prior, then the covariates. Rows are terms."""
    regression = Regression(np.vstack([np.ones(events.size), terms, covariates]), events, people)
    spreads = np.repeat([LEVEL_SD, COVARIATE_SD], [1 + len(terms), len(covariates)])
    return regression.fit(np.diag(spreads**-2), regression.start())
