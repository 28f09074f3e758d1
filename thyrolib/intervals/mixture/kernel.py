"""The compiled core: a candidate model's expected counts, and its posterior mode.

Every part, healthy or not, is one curve. A result is put on a Box-Cox scale, centred and scaled,
and then read off a table of the part's standard curve.

These functions share one file because Numba's cache does not notice edits to another.
"""

import math
from typing import NamedTuple

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.intervals.mixture.curves import REACH

# Positions in the parameter vector. All are logarithms except POWER.
TOTAL, MEDIAN, SPREAD, POWER = range(4)
LOW, HIGH = 4, 7
WEIGHT, DISTANCE, WIDTH = range(3)  # offsets from LOW and HIGH
STRAY_LOW, STRAY_HIGH = 10, 11
N_PARAMETERS = 12

LIMIT_Z = 1.959964
BACKGROUND = 2e-4  # a share of results spread over all bins, so that no single result is impossible

# Soft limits: no penalty up to the limit, then a normal one with this SD.
_N_SOFT_LIMITS = 5
# The healthy are the largest group; without this, two peaks could be read either way round.
_MOST_LOG_WEIGHT, _WEIGHT_SD = -0.45, 0.18
# A group centred well inside the interval is not one that the test can call sick.
_LEAST_LOG_DISTANCE, _DISTANCE_SD = -0.3, 0.12
_SKEW_SD = 0.03

_MOST_ITERATIONS = 40
_CONVERGED_GAIN = 0.05
_kernel = compiled(nogil=True, error_model="numpy")


class Histogram(NamedTuple):
    """Shares of ``n`` results between edges."""

    log_edges: Floats
    edges: Floats
    shares: Floats
    n: float


class Work(NamedTuple):
    """What `linearise` fills in. ``by_part`` has the rows healthy, low, high and strays."""

    by_part: Floats
    jacobian: Floats
    residual: Floats
    precision: Floats
    curve: Floats


@_kernel
def working_space(bins: int) -> Work:
    """Arrays for a histogram of this many bins."""
    rows = bins + _N_SOFT_LIMITS
    jacobian, curve = np.empty((N_PARAMETERS, rows)), np.empty((5, bins + 1))
    return Work(np.empty((4, bins)), jacobian, np.empty(rows), np.empty(rows), curve)


@_kernel
def _part_curve(
    histogram: Histogram,
    log_median: float,
    power: float,
    centre: float,
    scale: float,
    cdf: Floats,
    out: Floats,
) -> None:
    """Fill ``out`` with a part's CDF at each edge and its four derivatives.

    They are by log median, power, centre and log scale. A negative scale mirrors the part, so that
    its skew points down; its "CDF" then falls from one to zero.
    """
    log_edges, edges = histogram.log_edges, histogram.edges
    per_median, per_unit = math.exp(-log_median), (len(cdf) - 1) / (2 * REACH)
    for i in range(len(log_edges)):
        v = log_edges[i] - log_median
        if abs(power) < 1e-6:
            slope, y, by_power = 1.0, v, v * v / 2
        else:
            slope = edges[i] * per_median if power == 1 else math.exp(min(power * v, 60.0))
            y = (slope - 1) / power
            by_power = (v * slope - y) / power
        r = (y - centre) / scale
        shrink = 1 / (1 + abs(r) / REACH)
        position = (r * shrink + REACH) * per_unit
        cell = np.uint64(min(position, len(cdf) - 2.0) if position > 0 else 0.0)
        rise = cdf[cell + np.uint64(1)] - cdf[cell]
        density = rise * per_unit * shrink * shrink
        out[0, i] = cdf[cell] + (position - cell) * rise
        out[1, i] = -density / scale * slope
        out[2, i] = density / scale * by_power
        out[3, i] = -density / scale
        out[4, i] = -density * r


@_kernel
def expected_shares(
    theta: Floats, curves: Counts, powers: Floats, cdfs: Floats, histogram: Histogram, work: Work
) -> None:
    """Fill in each part's expected share of every bin, and the derivatives of their sum."""
    by_part, jacobian, curve = work.by_part, work.jacobian, work.curve
    bins = len(histogram.shares)
    by_part.fill(0.0)
    jacobian.fill(0.0)
    total, spread = math.exp(theta[TOTAL]), math.exp(theta[SPREAD])
    for part in range(3):
        if curves[part] < 0:
            continue
        first = LOW if part == 1 else HIGH
        side = -1.0 if part == 1 else 1.0
        if part == 0:
            power, weight, centre, scale, unit_by_spread = theta[POWER], total, 0.0, spread, 1.0
        else:
            # A pathological part is placed in units of the distance to the limit on its side.
            power, unit, unit_by_spread = powers[part], side * LIMIT_Z * spread, 1.0
            if power != 0:
                unit_by_spread = unit / -math.expm1(-unit)
                unit = math.expm1(unit)
            centre = unit * math.exp(theta[first + DISTANCE])
            scale = centre * math.exp(theta[first + WIDTH])
            weight = side * total * math.exp(theta[first + WEIGHT])
        _part_curve(histogram, theta[MEDIAN], power, centre, scale, cdfs[curves[part]], curve)
        for i in range(bins):
            share = weight * (curve[0, i + 1] - curve[0, i])
            by_scale = weight * (curve[4, i + 1] - curve[4, i])
            by_distance = by_scale + weight * centre * (curve[3, i + 1] - curve[3, i])
            by_part[part, i] = share
            jacobian[TOTAL, i] += share
            jacobian[MEDIAN, i] += weight * (curve[1, i + 1] - curve[1, i])
            jacobian[SPREAD, i] += by_distance * unit_by_spread
            if part == 0:
                jacobian[POWER, i] = weight * (curve[2, i + 1] - curve[2, i])
            else:
                jacobian[first + WEIGHT, i] = share
                jacobian[first + DISTANCE, i] = by_distance
                jacobian[first + WIDTH, i] = by_scale
    by_part[3, 0] = jacobian[STRAY_LOW, 0] = math.exp(theta[STRAY_LOW])
    by_part[3, bins - 1] = jacobian[STRAY_HIGH, bins - 1] = math.exp(theta[STRAY_HIGH])


@_kernel
def linearise(
    theta: Floats,
    curves: Counts,
    powers: Floats,
    skew_bounds: Floats,
    cdfs: Floats,
    histogram: Histogram,
    work: Work,
    limits_weight: float,
) -> tuple[float, float]:
    """Return the bins' Poisson deviance and the penalty for overstepping the soft limits.

    Afterwards ``work`` gives the gradient of minus half their sum as ``jacobian @ residual``, and
    its information as ``jacobian * precision @ jacobian.T``. The soft limits follow the bins.
    """
    by_part, jacobian, residual, precision, _ = work
    shares, n = histogram.shares, histogram.n
    bins, deviance, penalty = len(shares), 0.0, 0.0
    expected_shares(theta, curves, powers, cdfs, histogram, work)
    for i in range(bins):
        expected = BACKGROUND / bins + by_part[0, i] + by_part[1, i] + by_part[2, i] + by_part[3, i]
        precision[i] = n / max(expected, shares[i] / 4)  # tames the steps from a poor start
        residual[i] = n * (shares[i] / expected - 1)
        deviance += 2 * n * (expected - shares[i])
        if shares[i] > 0:
            deviance += 2 * n * shares[i] * math.log(shares[i] / expected)
    for k in range(_N_SOFT_LIMITS):
        i, first = bins + k, LOW if k % 2 == 0 else HIGH
        if k < 2:
            jacobian[first + WEIGHT, i], sd = 1.0, _WEIGHT_SD
            excess = max(theta[first + WEIGHT] - _MOST_LOG_WEIGHT, 0.0)
        elif k < 4:
            jacobian[first + DISTANCE, i], sd = 1.0, _DISTANCE_SD
            excess = min(theta[first + DISTANCE] - _LEAST_LOG_DISTANCE, 0.0)
        else:
            spread, sd = math.exp(theta[SPREAD]), _SKEW_SD
            skew = theta[POWER] * spread
            jacobian[POWER, i], jacobian[SPREAD, i] = spread, skew
            excess = skew - min(max(skew, skew_bounds[0]), skew_bounds[1])
        precision[i] = limits_weight / sd**2 if excess != 0 else 0.0
        residual[i] = -excess * precision[i]
        penalty += excess**2 * precision[i]
    return deviance, penalty


@_kernel
def _solve(matrix: Floats, damping: float, vector: Floats, factor: Floats, out: Floats) -> float:
    """Solve by Cholesky with ``damping`` added to the diagonal; return the root determinant.

    LAPACK's call overhead would outweigh the work at this size.
    """
    determinant = 1.0
    for i in range(N_PARAMETERS):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            # The diagonal holds reciprocals.
            factor[i, j] = (
                rest * factor[j, j] if j < i else 1 / math.sqrt(max(rest + damping, 1e-9))
            )
        determinant /= factor[i, i]
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * out[k]
        out[i] = rest * factor[i, i]
    for i in range(N_PARAMETERS - 1, -1, -1):
        for k in range(i + 1, N_PARAMETERS):
            out[i] -= factor[k, i] * out[k]
        out[i] *= factor[i, i]
    return determinant


@_kernel
def climb(
    first: int,
    stop: int,
    rows: Counts,
    modes: Floats,
    informations: Floats,
    evidences: Floats,
    deviances: Floats,
    curves: Counts,
    powers: Floats,
    prior_means: Floats,
    prior_sds: Floats,
    skew_bounds: Floats,
    log_probabilities: Floats,
    cdfs: Floats,
    log_edges: Floats,
    edges: Floats,
    shares: Floats,
    n: float,
) -> None:
    """Move these ``modes`` from their starts to posterior modes, by damped Fisher scoring.

    The arguments are the fields of `Candidates`, `Designs` and `Histogram`, since Numba is slow to
    take in named tuples. It fills in the information matrices, in prior SDs, Laplace's log
    evidences and the deviances. Parameters whose prior SD is zero stay at their prior mean.
    """
    size, histogram = N_PARAMETERS, Histogram(log_edges, edges, shares, n)
    work = working_space(len(shares))
    _, jacobian, residual, precision, _ = work
    trial, gradient, step = np.empty(size), np.zeros(size), np.empty(size)
    factor, weighted = np.empty((size, size)), np.empty(len(residual))
    for c in range(first, stop):
        theta, information, row = modes[c], informations[c], rows[c]
        mean, sd, layout = prior_means[row], prior_sds[row], (curves[row], powers[row])
        for j in range(size):
            trial[j] = theta[j] if sd[j] > 0 else mean[j]
        best, damping, promised = -np.inf, 3.0, 1.0
        for _ in range(_MOST_ITERATIONS):
            deviance, penalty = linearise(
                trial, *layout, skew_bounds[row], cdfs, histogram, work, 1.0
            )
            for j in range(size):
                penalty += ((trial[j] - mean[j]) / sd[j]) ** 2 if sd[j] > 0 else 0.0
            gain = -(deviance + penalty) / 2 - best
            if gain > 0:
                best, deviances[c] = -(deviance + penalty) / 2, deviance
                damping *= 0.2 if gain > 0.6 * promised else 1.0 if gain > 0.25 * promised else 2.0
                for j in range(size):
                    theta[j], total, information[j, j] = trial[j], 0.0, 1.0
                    if sd[j] == 0:
                        gradient[j] = 0.0
                        continue
                    for i in range(len(residual)):
                        total += jacobian[j, i] * residual[i]
                        weighted[i] = jacobian[j, i] * precision[i]
                    gradient[j] = total * sd[j] - (theta[j] - mean[j]) / sd[j]
                    for k in range(j + 1):
                        total = 0.0
                        for i in range(len(residual) if sd[k] else 0):
                            total += weighted[i] * jacobian[k, i]
                        information[j, k] = information[k, j] = total * sd[j] * sd[k]
                    information[j, j] += 1
            else:
                damping = max(4 * damping, 1.0)
            _solve(information, damping, gradient, factor, step)
            longest, promised = 1.0, 0.0
            for j in range(size):
                longest = max(longest, abs(step[j]))
            for j in range(size):
                trial[j] = theta[j] + step[j] / longest * sd[j]
                promised += step[j] / longest * gradient[j] / 2
            if not promised > _CONVERGED_GAIN:
                break
        evidence = best - math.log(_solve(information, 0.0, gradient, factor, step))
        evidences[c] = evidence + log_probabilities[row] if math.isfinite(evidence) else -np.inf


@_kernel
def mean_shares(
    weights: Floats,
    modes: Floats,
    curves: Counts,
    powers: Floats,
    cdfs: Floats,
    histogram: Histogram,
) -> Floats:
    """The weighted mean over several models of each part's share of every bin."""
    work, total = working_space(len(histogram.shares)), np.zeros((4, len(histogram.shares)))
    for c in range(len(weights)):
        expected_shares(modes[c], curves[c], powers[c], cdfs, histogram, work)
        for part in range(4):
            for i in range(total.shape[1]):
                total[part, i] += weights[c] * work.by_part[part, i]
    return total
