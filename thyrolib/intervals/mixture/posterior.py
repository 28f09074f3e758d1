"""The posterior of the healthy quantiles, averaged over the candidate models."""

import math
from dataclasses import dataclass

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.intervals.mixture import curves
from thyrolib.intervals.mixture.families import Designs
from thyrolib.intervals.mixture.kernel import (
    HIGH,
    LIMIT_Z,
    LOW,
    MEDIAN,
    POWER,
    SPREAD,
    WEIGHT,
    Histogram,
    mean_shares,
)
from thyrolib.metrics import tails

_LEAST_WEIGHT = 2e-3
# No family is exactly right, however many results there are. A limit's error from that, in healthy
# SDs, has a part that is always there, and one that grows with the root of the sick on its side.
# `benchmarks/tune_mixture.py` chooses both.
SHAPE_DOUBT = 0.1, 0.4


def evidence_weights(log_evidence: Floats) -> Floats:
    """Each candidate's posterior probability; negligible ones get exactly zero."""
    weights = np.exp(log_evidence - np.max(log_evidence))
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0
    return weights / weights.sum()


@dataclass(frozen=True, eq=False)
class Posterior:
    """A weighted normal approximation around each candidate's mode.

    The parameters describe results in multiples of ``unit``.
    """

    designs: Designs
    weights: Floats
    modes: Floats
    covariances: Floats
    unit: float
    doubt: tuple[float, float] = SHAPE_DOUBT

    def healthy_values(self, z_scores: Floats) -> Floats:
        """The posterior median of the healthy value at each z-score."""
        return self._quantiles(z_scores, np.array([0.5]))[:, 0]

    def credible_values(self, z_scores: Floats, level: float) -> Floats:
        """A (low, high) row for the healthy value at each z-score."""
        return self._quantiles(z_scores, np.array(tails(level)))

    def values_by_candidate(self, z_scores: Floats) -> Floats:
        """The healthy value at each z-score (columns) at each candidate's mode (rows)."""
        return self.unit * np.exp(self._log_moments(z_scores)[0])

    def shares_by_part(self, histogram: Histogram) -> Floats:
        """The expected share of results in each bin: rows healthy, low, high and strays."""
        layout = self.designs.curves, self.designs.powers
        return mean_shares(self.weights, self.modes, *layout, curves.CDFS, histogram)

    def _quantiles(self, z_scores: Floats, shares: Floats) -> Floats:
        moments = self._log_moments(z_scores)
        return self.unit * np.exp(_pooled_quantiles(self.weights, *moments, shares))

    def _log_moments(self, z_scores: Floats) -> tuple[Floats, Floats]:
        candidates = self.weights, self.modes, self.covariances, self.designs.curves
        return _log_moments(*candidates, z_scores, curves.values_at(z_scores), self.doubt)


@compiled(nogil=True, error_model="numpy")
def _log_moments(
    weights: Floats,
    modes: Floats,
    covariances: Floats,
    forms: Counts,
    z_scores: Floats,
    standard_values: Floats,
    doubt: tuple[float, float],
) -> tuple[Floats, Floats]:
    """Each candidate's (rows) log value at each z-score, and its SD by the delta method."""
    low = high = 0.0
    for c in range(len(weights)):
        low += weights[c] * (forms[c, 1] >= 0) / (1 + math.exp(-modes[c, LOW + WEIGHT]))
        high += weights[c] * (forms[c, 2] >= 0) / (1 + math.exp(-modes[c, HIGH + WEIGHT]))
    means, sds = np.empty((len(weights), len(z_scores))), np.empty((len(weights), len(z_scores)))
    for k, z in enumerate(z_scores):
        sick = low + (high - low) * min(max((z / LIMIT_Z + 1) / 2, 0), 1)
        unknown = (doubt[0] ** 2 + doubt[1] ** 2 * sick) * max(abs(z) / LIMIT_Z, 0.5) ** 2
        for c in range(len(weights)):
            spread, power = math.exp(modes[c, SPREAD]), modes[c, POWER]
            power = power if abs(power) > 1e-6 else 1e-6
            y = spread * standard_values[forms[c, 0], k]
            base = max(1 + power * y, 0.01)
            offset = math.log(base) / power
            slopes, variance = (1.0, y / base, (y / base - offset) / power), 0.0
            for i in range(3):
                for j in range(3):
                    variance += slopes[i] * slopes[j] * covariances[c, MEDIAN + i, MEDIAN + j]
            means[c, k] = modes[c, MEDIAN] + offset
            sds[c, k] = math.sqrt(variance + unknown * (spread / base) ** 2)
    return means, sds


@compiled(nogil=True, error_model="numpy")
def _pooled_quantiles(weights: Floats, means: Floats, sds: Floats, shares: Floats) -> Floats:
    """Quantiles (columns) of a mixture of normals, for each column of its means and SDs (rows).

    Newton's steps find each, and bisection wherever one would leave the bracket.
    """
    found = np.empty((means.shape[1], len(shares)))
    for k in range(means.shape[1]):
        for p, share in enumerate(shares):
            low, high, x = np.inf, -np.inf, means[0, k]
            for c in range(len(weights)):
                low = min(low, means[c, k] - 8 * sds[c, k])
                high = max(high, means[c, k] + 8 * sds[c, k])
            for _ in range(60):
                excess, density = -share, 1e-300
                for c in range(len(weights)):
                    t = (means[c, k] - x) / sds[c, k] / math.sqrt(2)
                    excess += weights[c] * math.erfc(t) / 2
                    density += weights[c] * math.exp(-t * t) / sds[c, k] / math.sqrt(2 * math.pi)
                if abs(excess) < 1e-8:
                    break
                low, high = (x, high) if excess < 0 else (low, x)
                x = x - excess / density if low < x - excess / density < high else (low + high) / 2
            found[k, p] = x
    return found
