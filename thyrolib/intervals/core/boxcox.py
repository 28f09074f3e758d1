"""The maximum-likelihood Box-Cox fit of a whole frequency table."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxNormal
from thyrolib.intervals.core.tabulation import parse_results, tabulate

# Wide enough for laboratory results, and it keeps a few outliers from choosing an absurd power.
POWER_BOUNDS = (-1.0, 2.0)


def fit_boxcox(
    table: FrequencyTable, *, power_bounds: tuple[float, float] = POWER_BOUNDS
) -> BoxCoxNormal:
    """Fit one Box-Cox normal distribution to all results, censored ones included.

    The power stays within ``power_bounds``; equal bounds fix it, so ``(0, 0)`` is the log-normal.
    A zero stands for the middle of its rounding range. The spread has the divisor n.
    """
    occurs = table.counts > 0
    if np.count_nonzero(occurs) < 2:
        raise InputError("values is constant, so no distribution can be fitted. Check the column.")
    weights = table.counts[occurs] / table.counts.sum()
    logs = np.log(table.positive_values[occurs])
    # About the geometric mean the Jacobian is 1, so the best power has the least variance.
    centre = weights @ logs
    logs -= centre

    def moments(power: float) -> tuple[float, float]:
        transformed = _boxcox_of_logs(logs, power)
        mean = weights @ transformed
        return float(mean), float(weights @ (transformed - mean) ** 2)

    power = power_bounds[0]
    if power_bounds[1] > power:
        power = optimize.minimize_scalar(
            lambda power: moments(power)[1], bounds=power_bounds, method="bounded"
        ).x
    mean, variance = moments(power)
    median = np.exp(centre) * special.inv_boxcox(mean, power)
    fit = BoxCoxNormal(float(power), float(median), float(np.sqrt(variance) / (1 + power * mean)))
    return _with_censored(table, fit, power_bounds) if table.n_below or table.n_above else fit


def gaussian_scores(values: ArrayLike, *, power: float | None = None) -> Floats:
    """Each result's z-score on a Box-Cox scale, whose power is fitted unless given."""
    numbers, sides = parse_results(values)
    if censored := np.count_nonzero(sides):
        raise InputError(
            f"values holds {censored} censored results, which have no z-score. Fit each group "
            "with estimate(..., method='parametric') and compare the fits."
        )
    table = tabulate(numbers)[0]
    fit = fit_boxcox(table, power_bounds=bounds_of(power))
    return fit.z_score(np.maximum(numbers, table.positive_values[0]))


def bounds_of(power: float | None) -> tuple[float, float]:
    """The bounds that fix a user's ``power``, or the default ones if it is None."""
    if power is None:
        return POWER_BOUNDS
    if not (isinstance(power, Real) and POWER_BOUNDS[0] <= power <= POWER_BOUNDS[1]):
        raise InputError(
            f"power must be a number from -1 to 2 (0 is the logarithm, 1 no transform), or None "
            f"to have it fitted, got {power!r}."
        )
    return power, power


def log_likelihood(table: FrequencyTable, power: float, log_median: float, spread: float) -> float:
    """The log-likelihood, up to a constant, with each censored result as a tail probability."""
    logs = np.log(table.positive_values) - log_median
    z_scores = _boxcox_of_logs(logs, power) / spread
    total = table.counts @ (power * logs - np.log(spread) - z_scores**2 / 2)
    below_limit = table.below_limit if table.below_limit > 0 else table.positive_values[0]
    tails = ((table.n_below, below_limit, 1), (table.n_above, table.above_limit, -1))
    for count, limit, sign in tails:
        if count:
            z_score = _boxcox_of_logs(np.log(limit) - log_median, power) / spread
            total += count * special.log_ndtr(sign * z_score)
    return float(total)


def _boxcox_of_logs(logs: Floats, power: float) -> Floats:
    return np.expm1(power * logs) / power if power else logs


def _with_censored(
    table: FrequencyTable, start: BoxCoxNormal, power_bounds: tuple[float, float]
) -> BoxCoxNormal:
    """Refine a fit to the measured results. Steps are relative to it, so no unit enters."""

    def unpack(steps: Floats) -> tuple[float, float, float]:
        log_median = np.log(start.median) + start.spread * steps[1]
        return float(steps[0]), float(log_median), float(start.spread * np.exp(steps[2]))

    best = optimize.minimize(
        lambda steps: -log_likelihood(table, *unpack(steps)) / table.n,
        [start.power, 0.0, 0.0],
        method="L-BFGS-B",
        jac="3-point",
        bounds=[power_bounds, (-10, 10), (-5, 5)],
        options={"ftol": 1e-13, "gtol": 1e-8},
    )
    power, log_median, spread = unpack(best.x)
    return BoxCoxNormal(power, float(np.exp(log_median)), spread)
