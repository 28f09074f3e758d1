"""The compiled core: a candidate model's expected counts, and its posterior mode.

Every part, healthy or not, is one curve. A result is put on a Box-Cox scale, centred and scaled,
and then read off a standard curve of the part's form.

These functions share one file because Numba's cache does not notice edits to another.
"""

import math

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.intervals.core.frequency import Floats

# Positions in the parameter vector. All are logarithms except POWER.
TOTAL, MEDIAN, SPREAD, POWER, HEALTHY_SHAPE = range(5)
LOW, HIGH = 5, 9
WEIGHT, DISTANCE, WIDTH, SHAPE = range(4)  # offsets from LOW and HIGH
STRAY_LOW, STRAY_HIGH = 13, 14
N_PARAMETERS = 15

# A part's form; `forms` holds the healthy, the low and the high part's, and `powers` their scales.
ABSENT, BELL, SKEWED, HEAVY, ONSET, GAMMA = range(6)

N_SOFT_LIMITS = 7
LIMIT_Z = 1.959964
BACKGROUND = 2e-4  # a share of results spread over all bins, so that no single result is impossible
_MOST_ITERATIONS = 60
_CONVERGED_GAIN = 0.02
_kernel = compiled(nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})


@_kernel
def _standard_curve(r: float, form: int, shape: float) -> tuple[float, float, float]:
    """A form's CDF at ``r``, with its derivatives by ``r`` and by log shape. The median is 0."""
    if form == GAMMA:  # the exponentiated exponential, which is close to a gamma and far quicker
        half = 2.0**-shape
        tail = (1 - half) * math.exp(-r)
        if tail >= 1:
            return 0.0, 0.0, 0.0
        log_cdf = math.log(1 - tail) / shape
        cdf = math.exp(log_cdf)
        density = cdf * tail / (1 - tail) / shape
        return cdf, density, -cdf * log_cdf - density * shape * math.log(2) * half / (1 - half)
    z, stretch = r, 1.0
    if form == HEAVY:
        root = math.sqrt(1 + (shape * r) ** 2)
        z, stretch = math.copysign(math.log(abs(shape * r) + root), r) / shape, 1 / root
    elif form != BELL:
        if shape * r <= -1:
            return 0.0, 0.0, 0.0
        z, stretch = math.log(1 + shape * r) / shape, 1 / (1 + shape * r)
    if z > 6.5:
        return 1.0, 0.0, 0.0
    if form == ONSET:  # a Weibull
        hazard = math.log(2) * math.exp(z)
        survival = math.exp(-hazard)
        cdf, density = 1 - survival, hazard * survival
    elif z < -6.5:
        return 0.0, 0.0, 0.0
    else:
        cdf = math.erfc(-z / math.sqrt(2)) / 2
        density = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
    return cdf, density * stretch, density * (r * stretch - z)


@_kernel
def _part_curve(
    log_edges: Floats,
    log_median: float,
    power: float,
    centre: float,
    scale: float,
    form: int,
    shape: float,
    out: Floats,
) -> None:
    """Fill ``out`` with a part's CDF at each edge and its five derivatives.

    They are by log median, power, centre, log scale and log shape. A negative scale mirrors the
    part, so that its skew points down; its "CDF" then falls from one to zero.
    """
    for i in range(len(log_edges)):
        v = log_edges[i] - log_median
        if abs(power) < 1e-6:
            slope, y, by_power = 1.0, v, v * v / 2
        else:
            slope = math.exp(power * v)
            y = (slope - 1) / power
            by_power = (v * slope - y) / power
        r = (y - centre) / scale
        cdf, density, by_shape = _standard_curve(r, form, shape)
        out[0, i] = cdf
        out[1, i] = -density / scale * slope
        out[2, i] = density / scale * by_power
        out[3, i] = -density / scale
        out[4, i] = -density * r
        out[5, i] = by_shape


@_kernel
def expected_shares(
    theta: Floats,
    forms: np.ndarray,
    powers: Floats,
    log_edges: Floats,
    by_part: Floats,
    jacobian: Floats,
    curve: Floats,
) -> None:
    """Fill in each part's expected share of every bin, and the derivatives of their sum.

    ``by_part`` has the rows healthy, low, high and strays. ``curve`` is working space.
    """
    bins = len(log_edges) - 1
    for i in range(bins):
        for j in range(4):
            by_part[j, i] = 0.0
        for j in range(N_PARAMETERS):
            jacobian[j, i] = 0.0
    total, spread = math.exp(theta[TOTAL]), math.exp(theta[SPREAD])
    for part in range(3):
        form = forms[part]
        if form == ABSENT:
            continue
        first = LOW if part == 1 else HIGH
        side = -1.0 if part == 1 else 1.0
        if part == 0:
            at_shape = HEALTHY_SHAPE
            power, weight, centre, scale, unit_by_spread = theta[POWER], total, 0.0, spread, 1.0
        else:
            # A pathological part is placed in units of the distance to the limit on its side.
            at_shape, power = first + SHAPE, powers[part]
            unit, unit_by_spread = side * LIMIT_Z * spread, 1.0
            if power != 0:
                unit_by_spread = power * unit / -math.expm1(-power * unit)
                unit = math.expm1(power * unit) / power
            centre = unit * math.exp(theta[first + DISTANCE])
            scale = centre * math.exp(theta[first + WIDTH])
            weight = side * total * math.exp(theta[first + WEIGHT])
        shape = math.exp(theta[at_shape])
        _part_curve(log_edges, theta[MEDIAN], power, centre, scale, form, shape, curve)
        for i in range(bins):
            share = weight * (curve[0, i + 1] - curve[0, i])
            by_scale = weight * (curve[4, i + 1] - curve[4, i])
            by_distance = by_scale + weight * centre * (curve[3, i + 1] - curve[3, i])
            by_part[part, i] = share
            jacobian[TOTAL, i] += share
            jacobian[MEDIAN, i] += weight * (curve[1, i + 1] - curve[1, i])
            jacobian[SPREAD, i] += by_distance * unit_by_spread
            jacobian[at_shape, i] = weight * (curve[5, i + 1] - curve[5, i])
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
    forms: np.ndarray,
    powers: Floats,
    soft_limits: Floats,
    log_edges: Floats,
    shares: Floats,
    n: float,
    work: tuple[Floats, Floats, Floats, Floats, Floats],
) -> tuple[float, float]:
    """Return the bins' Poisson deviance and the penalty for overstepping the soft limits.

    Afterwards ``work`` gives the gradient of minus half their sum as ``jacobian @ residual``, and
    its information as ``jacobian * precision @ jacobian.T``. The soft limits follow the bins,
    in the order in which `families.design` lists them.
    """
    by_part, curve, jacobian, residual, precision = work
    bins, deviance, penalty = len(shares), 0.0, 0.0
    expected_shares(theta, forms, powers, log_edges, by_part, jacobian, curve)
    for i in range(bins):
        expected = BACKGROUND / bins + by_part[0, i] + by_part[1, i] + by_part[2, i] + by_part[3, i]
        precision[i] = n / max(expected, shares[i] / 4)  # tames the steps from a poor start
        residual[i] = n * (shares[i] / expected - 1)
        deviance += 2 * n * (expected - shares[i])
        if shares[i] > 0:
            deviance += 2 * n * shares[i] * math.log(shares[i] / expected)
    for k in range(N_SOFT_LIMITS):
        i = bins + k
        for j in range(N_PARAMETERS):
            jacobian[j, i] = 0.0
        if k < 4:
            at = (LOW if k % 2 == 0 else HIGH) + (WEIGHT if k < 2 else DISTANCE)
            jacobian[at, i] = 1.0 if k < 2 else -1.0
            value = jacobian[at, i] * theta[at] if forms[1 + k % 2] != ABSENT else -np.inf
        elif k == 4:
            jacobian[POWER, i], value = -1.0, -theta[POWER]
        elif k == 5:
            jacobian[HEALTHY_SHAPE, i] = 1.0
            value = theta[HEALTHY_SHAPE] if forms[0] != BELL else -np.inf
        else:
            # One over the number of healthy SDs between the median and zero.
            spread = math.exp(theta[SPREAD])
            skew = math.exp(theta[HEALTHY_SHAPE]) if forms[0] == SKEWED else 0.0
            value = theta[POWER] * spread - skew
            jacobian[POWER, i], jacobian[SPREAD, i] = spread, theta[POWER] * spread
            jacobian[HEALTHY_SHAPE, i] = -skew
        excess = max(value - soft_limits[k, 0], 0.0)
        precision[i] = soft_limits[k, 1] ** -2 if excess > 0 else 0.0
        residual[i] = -excess * precision[i]
        penalty += excess**2 * precision[i]
    return deviance, penalty


@_kernel
def working_space(bins: int) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Arrays for `linearise`: shares by part, one curve, Jacobian, residuals and precisions."""
    rows = bins + N_SOFT_LIMITS
    by_part, curve = np.empty((4, bins)), np.empty((6, bins + 1))
    return by_part, curve, np.empty((N_PARAMETERS, rows)), np.empty(rows), np.empty(rows)


@_kernel
def _solve(matrix: Floats, damping: float, vector: Floats, factor: Floats, out: Floats) -> float:
    """Solve by Cholesky with ``damping`` added to the diagonal; return half the log determinant.

    LAPACK's call overhead would outweigh the work at this size.
    """
    size, determinant = len(vector), 1.0
    for i in range(size):
        for j in range(i + 1):
            rest = matrix[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest / factor[j, j] if j < i else math.sqrt(max(rest + damping, 1e-9))
        determinant *= factor[i, i]
        rest = vector[i]
        for k in range(i):
            rest -= factor[i, k] * out[k]
        out[i] = rest / factor[i, i]
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            out[i] -= factor[k, i] * out[k]
        out[i] /= factor[i, i]
    return math.log(determinant)


@_kernel
def find_mode(
    start: Floats,
    forms: np.ndarray,
    powers: Floats,
    prior_mean: Floats,
    prior_sd: Floats,
    soft_limits: Floats,
    log_edges: Floats,
    shares: Floats,
    n: float,
) -> tuple[Floats, Floats, float, float]:
    """Climb to a posterior mode by damped Fisher scoring.

    Parameters whose prior SD is zero stay at their prior mean. Returns the mode, the information
    matrix of the others in prior SDs (lower triangle), Laplace's log evidence and the deviance.
    """
    size, free = 0, np.empty(N_PARAMETERS, np.int64)
    theta, trial = np.empty(N_PARAMETERS), np.empty(N_PARAMETERS)
    for j in range(N_PARAMETERS):
        theta[j] = trial[j] = start[j] if prior_sd[j] > 0 else prior_mean[j]
        if prior_sd[j] > 0:
            free[size] = j
            size += 1
    work = working_space(len(shares))
    _, _, jacobian, residual, precision = work
    information, factor = np.zeros((size, size)), np.empty((size, size))
    gradient, step = np.zeros(size), np.empty(size)
    best, best_deviance, damping, promised = -np.inf, np.inf, 3.0, 1.0
    for _ in range(_MOST_ITERATIONS):
        deviance, penalty = linearise(trial, forms, powers, soft_limits, log_edges, shares, n, work)
        for j in range(size):
            penalty += ((trial[free[j]] - prior_mean[free[j]]) / prior_sd[free[j]]) ** 2
        gain = -(deviance + penalty) / 2 - best
        if gain > 0:
            best, best_deviance = -(deviance + penalty) / 2, deviance
            damping *= 0.2 if gain > 0.6 * promised else 1.0 if gain > 0.25 * promised else 2.0
            for j in range(size):
                p, total = free[j], 0.0
                theta[p] = trial[p]
                for i in range(len(residual)):
                    total += jacobian[p, i] * residual[i]
                gradient[j] = total * prior_sd[p] - (theta[p] - prior_mean[p]) / prior_sd[p]
                for k in range(j + 1):
                    q, total = free[k], 0.0
                    for i in range(len(residual)):
                        total += jacobian[p, i] * jacobian[q, i] * precision[i]
                    information[j, k] = total * prior_sd[p] * prior_sd[q]
                information[j, j] += 1
        else:
            damping = max(4 * damping, 1.0)
        _solve(information, damping, gradient, factor, step)
        longest, promised = 1.0, 0.0
        for j in range(size):
            longest = max(longest, abs(step[j]))
        for j in range(size):
            trial[free[j]] = theta[free[j]] + step[j] / longest * prior_sd[free[j]]
            promised += step[j] / longest * gradient[j] / 2
        if promised < _CONVERGED_GAIN:
            break
    evidence = best - _solve(information, 0.0, gradient, factor, step)
    return theta, information, evidence, best_deviance
