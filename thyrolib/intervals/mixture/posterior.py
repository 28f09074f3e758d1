"""The posterior of the healthy quantiles, averaged over the candidate models."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.mixture.families import Design
from thyrolib.intervals.mixture.kernel import (
    HEALTHY_SHAPE,
    HEAVY,
    MEDIAN,
    N_PARAMETERS,
    POWER,
    SKEWED,
    SPREAD,
    expected_shares,
    working_space,
)
from thyrolib.metrics import tails

_HEALTHY = slice(MEDIAN, HEALTHY_SHAPE + 1)
_LEAST_WEIGHT = 1e-3
# No family is exactly right. This error, in healthy SDs, is added to every interval.
_MODEL_ERROR = 0.01


def evidence_weights(log_evidence: list[float]) -> Floats:
    """Each candidate's posterior probability; negligible ones get exactly zero."""
    weights = special.softmax(log_evidence)
    weights[weights < _LEAST_WEIGHT] = 0
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Posterior:
    """A weighted normal approximation around each candidate's mode.

    The parameters describe results in multiples of ``unit``.
    """

    designs: list[Design]
    weights: Floats
    modes: Floats
    covariances: Floats
    unit: float

    def healthy_values(self, z_scores: Floats) -> Floats:
        """The posterior median of the healthy value at each z-score."""
        return self._quantiles(z_scores, np.array([0.5]))[:, 0]

    def credible_values(self, z_scores: Floats, level: float) -> Floats:
        """A (low, high) row for the healthy value at each z-score."""
        return self._quantiles(z_scores, np.array(tails(level)))

    def values_by_candidate(self, z_scores: Floats) -> Floats:
        """The healthy value at each z-score (columns) at each candidate's mode (rows)."""
        return self.unit * np.exp(self._log_moments(z_scores)[0])

    def shares_by_part(self, log_edges: Floats) -> Floats:
        """The expected share of results in each bin: rows healthy, low, high and strays."""
        by_part, curve, jacobian, _, _ = working_space(len(log_edges) - 1)
        total = np.zeros_like(by_part)
        for design, weight, mode in zip(self.designs, self.weights, self.modes, strict=True):
            expected_shares(mode, design.forms, design.powers, log_edges, by_part, jacobian, curve)
            total += weight * by_part
        return total

    def _quantiles(self, z_scores: Floats, probabilities: Floats) -> Floats:
        centre, sd = (moment[..., None] for moment in self._log_moments(z_scores))
        each = centre + sd * special.ndtri(probabilities)
        low, high = each.min(axis=0), each.max(axis=0)
        for _ in range(26):  # bisects every z-score and probability at once
            middle = (low + high) / 2
            share = np.einsum("c,czp->zp", self.weights, special.ndtr((middle - centre) / sd))
            low, high = np.where(share < probabilities, (middle, high), (low, middle))
        return self.unit * np.exp((low + high) / 2)

    def _log_moments(self, z_scores: Floats) -> tuple[Floats, Floats]:
        """Each candidate's log value at each z-score, and its SD by the delta method."""
        forms = np.array([design.healthy.form for design in self.designs])
        nudge = 1e-5
        nudged = self.modes + nudge * np.eye(N_PARAMETERS)[_HEALTHY, None, :]
        centre = _log_values(self.modes, forms, z_scores)
        slopes = (_log_values(nudged, forms, z_scores) - centre) / nudge
        covariances = self.covariances[:, _HEALTHY, _HEALTHY]
        variance = np.einsum("icz,cij,jcz->cz", slopes, covariances, slopes)
        model_error = _MODEL_ERROR * np.exp(self.modes[:, SPREAD, None])
        return centre, np.sqrt(variance + model_error**2)


def _log_values(theta: Floats, forms: np.ndarray, z_scores: Floats) -> Floats:
    """Invert the healthy part's curve."""
    shape, form = np.exp(theta[..., HEALTHY_SHAPE, None]), forms[:, None]
    warped = np.select(
        [form == SKEWED, form == HEAVY],
        [np.expm1(shape * z_scores) / shape, np.sinh(shape * z_scores) / shape],
        z_scores,
    )
    y, power = np.exp(theta[..., SPREAD, None]) * warped, theta[..., POWER, None] + 1e-12
    return theta[..., MEDIAN, None] + np.log1p(np.maximum(power * y, -0.99)) / power
