"""The step model's two risks, integrated out under p2 ~ U(0, 1) and p1 ~ U(0, p2).

Throughout, a split has ``a`` events and ``b`` non-events among negatives, and ``c`` and ``d``
among positives. Its likelihood times the prior is p1^a (1-p1)^b p2^(c-1) (1-p2)^d for p1 < p2.
"""

import math

import numpy as np
from numpy.typing import NDArray

from thyrolib.compiling import compiled
from thyrolib.cutoff.bayes.histogram import Histogram

_NEGLIGIBLE = 1e-14
_LOG_RANGE = 18.0
_SPLITS_KEPT = 96


@compiled()
def log_marginal_likelihood(splits: NDArray[np.int64]) -> NDArray[np.float64]:
    """The log likelihood of each column of ``splits``, averaged over the prior of p1 and p2."""
    result = np.empty(splits.shape[1])
    for j in range(result.size):
        a, b, c, d = splits[0, j], splits[1, j], splits[2, j], splits[3, j]
        if c:
            unordered = _log_beta(a + 1, b + 1) + _log_beta(c, d + 1)
            result[j] = unordered + _log_chance_of_order(a, b, c, d)
        else:
            result[j] = _log_marginal_without_positive_events(a, b, d)
    return result


@compiled()
def _log_beta(x: int, y: int) -> float:
    return math.lgamma(x) + math.lgamma(y) - math.lgamma(x + y)


@compiled()
def _log_chance_of_order(a: int, b: int, c: int, d: int) -> float:
    """log P(X < Y) for X ~ Beta(a+1, b+1) and Y ~ Beta(c, d+1).

    Both are order statistics of uniform samples, which makes this a hypergeometric tail. The
    shorter tail is summed, so that neither a tiny chance nor one near 1 loses precision.
    """
    if b * (c - 1) < (a + 2) * (d + 2):
        return _log_hypergeometric_tail(a + 1, b, c - 1, d + 1)
    return math.log1p(-math.exp(_log_hypergeometric_tail(b + 1, a, d, c)))


@compiled()
def _log_hypergeometric_tail(a: int, b: int, c: int, d: int) -> float:
    """The log chance of a first cell of ``a`` or more in a 2 × 2 table with these margins."""
    term = total = 1.0
    for t in range(min(b, c)):
        term *= (b - t) * (c - t) / ((a + t + 1) * (d + t + 1))
        total += term
        if term < _NEGLIGIBLE * total:
            break
    first = _log_beta(a + c + 1, b + d + 1) - _log_beta(a + 1, b + 1) - _log_beta(c + 1, d + 1)
    return first + math.log(total * (a + b + c + d + 1) / ((a + b + 1) * (c + d + 1)))


@compiled()
def _log_marginal_without_positive_events(a: int, b: int, d: int) -> float:
    """With c = 0 there is no Beta(c, d+1), so p1's integral is expanded as a binomial sum."""
    term = total = 1.0
    for t in range(b):
        term *= (b - t) * (a + t + 1) / ((b + d - t) * (a + t + 2))
        total += term
        if term < _NEGLIGIBLE * total:
            break
    return _log_beta(a + 1, b + d + 1) + math.log(total / (a + 1))


def risk_posteriors(
    splits: NDArray[np.int64], weights: NDArray[np.float64]
) -> tuple[Histogram, Histogram]:
    """The posteriors of p1 and p2, by quadrature, given each split's posterior probability."""
    kept, kept_weights = representatives(weights)
    # On this scale a proportion's standard deviation is at least 1 / (2 sqrt(n)) everywhere.
    cells = max(256, round(16 * math.sqrt(splits[:, 0].sum())))
    edges = np.sin(np.linspace(0, np.pi / 2, cells + 1)) ** 2
    p1, p2 = _risk_masses(splits[:, kept].astype(float), kept_weights, edges)
    return Histogram.of(edges, p1), Histogram.of(edges, p2)


@compiled()
def _risk_masses(
    splits: NDArray[np.float64], weights: NDArray[np.float64], edges: NDArray[np.float64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    p = (edges[:-1] + edges[1:]) / 2
    log_p, log_q, log_width = np.log(p), np.log1p(-p), np.log(edges[1:] - edges[:-1])
    p1, p2 = np.zeros(p.size), np.zeros(p.size)
    for j, weight in enumerate(weights):
        first = splits[0, j] * log_p + splits[1, j] * log_q + log_width
        second = (splits[2, j] - 1) * log_p + splits[3, j] * log_q + log_width
        _add_larger_of_two(first, second, weight, p2)
        _add_larger_of_two(second[::-1], first[::-1], weight, p1[::-1])
    return p1, p2


@compiled()
def _add_larger_of_two(
    smaller: NDArray[np.float64],
    larger: NDArray[np.float64],
    weight: float,
    total: NDArray[np.float64],
) -> None:
    """Add one variable's distribution to ``total``, given that it exceeds the other.

    Both come as log masses on one grid. Sums are kept relative to the highest term so far, so
    nothing underflows, and terms too small to matter cost no exponential.
    """
    highest = peak = -np.inf
    for cell in range(total.size):
        highest = max(highest, smaller[cell])
        peak = max(peak, highest + larger[cell])
    mass, highest, below = np.zeros(total.size), -np.inf, 0.0
    for cell in range(total.size):
        rise = smaller[cell] - highest
        ratio = math.exp(-abs(rise)) if abs(rise) < _LOG_RANGE else 0.0
        if rise > 0:
            highest, below, here = smaller[cell], below * ratio, 1.0
        else:
            here = ratio
        height = highest + larger[cell] - peak
        if height > -_LOG_RANGE:
            # Where the two share a cell, they are in order in half of it.
            mass[cell] = math.exp(height) * (below + here / 2)
        below += here
    total += weight / mass.sum() * mass


def representatives(weights: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Let the middle one stand for each run of neighbouring splits with little probability."""
    cumulative = weights.cumsum()
    # Runs are shortest at the two ends, where a few people can move a risk a long way.
    position = np.arccos((1 - 2 * cumulative + weights).clip(-1, 1)) / np.pi
    run_weights = np.bincount((position * _SPLITS_KEPT).astype(int), weights)
    kept = run_weights[run_weights > 1e-9].astype(float)
    return np.searchsorted(cumulative, kept.cumsum() - kept / 2), kept
