"""The transformed parametric interval: the standard of Zhong 2023."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals.core.boxcox import bounds_of, fit_boxcox
from thyrolib.intervals.core.direct import WIDEST_CI, check_sample, relative_ci_widths
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal
from thyrolib.metrics import tails

_TAILS = np.array([0.025, 0.975])
# A tail misfits when its counted share is off by both Lahti's margin and more than chance.
_SHARE_MARGIN = 0.016
_CHANCE_SDS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class ParametricModel(BoxCoxModel):
    """A Box-Cox normal distribution fitted to all ``n`` results."""

    n: int
    power_was_fitted: bool
    censored: bool

    def confidence_limits(self, shares: Floats, *, level: float, seed: int) -> Floats | None:
        return None if self.censored else self.normal_theory_limits(shares, level)

    def normal_theory_limits(self, shares: Floats, level: float) -> Floats:
        """A limit's variance is ``(1 + z²/2) / n`` SDs², plus ``(z² - 1)² / 6n`` for the power."""
        z = special.ndtri(shares)[:, None]
        variance = (1 + z**2 / 2 + self.power_was_fitted * (z**2 - 1) ** 2 / 6) / self.n
        ends = special.ndtri(tails(level))
        return self.healthy.value_at(z + ends * np.sqrt(variance))


def fit(table: FrequencyTable, *, power: float | None = None) -> ParametricModel:
    """Take the mean ± 1.96 SD of healthy people's results on a Box-Cox scale, and transform back.

    Censored results enter the likelihood as tail probabilities, and so do zeros, as "too small to
    round up". The confidence intervals are then bootstrapped. Outliers are not removed.

    Parameters
    ----------
    table
        Results of healthy people.
    power
        The Box-Cox power: 0 is the logarithm and 1 no transform. By default it is fitted by maximum
        likelihood, between -1 and 2, and the confidence intervals allow for that.
    """
    cautions = check_sample(table)
    if power != 1:
        table = _zeros_as_censored(table)
    censored = table.n_below + table.n_above
    if censored > table.n / 2:
        raise InputError(
            f"{censored} of {table.n} results are censored or 0, too many to fit a distribution. "
            "Use method='nonparametric'."
        )
    healthy = fit_boxcox(table, power_bounds=bounds_of(power))
    healthy = replace(healthy, spread=healthy.spread * (table.n / (table.n - 1)) ** 0.5)
    model = ParametricModel(
        healthy=healthy, n=table.n, power_was_fitted=power is None, censored=censored > 0
    )
    return replace(model, cautions=(*cautions, *_imprecise(model), *_misfit(table, healthy)))


def _zeros_as_censored(table: FrequencyTable) -> FrequencyTable:
    if table.values[0] > 0:
        return table
    return replace(
        table,
        values=table.values[1:],
        counts=table.counts[1:],
        n_below=table.n_below + int(table.counts[0]),
        below_limit=float(table.edges[1]),
    )


def _imprecise(model: ParametricModel) -> Iterator[Caution]:
    with np.errstate(invalid="ignore"):  # an infinite limit has its own caution
        widths = relative_ci_widths(model.quantile(_TAILS), model.normal_theory_limits(_TAILS, 0.9))
    for share, width in zip(_TAILS, widths, strict=True):
        if width >= WIDEST_CI:
            yield Caution(
                "uncertain limit",
                f"The 90% CI of the {100 * share:g}th percentile is {width:.2f} of the interval's "
                f"width; it should be under {WIDEST_CI}. Use more results.",
            )


def _misfit(table: FrequencyTable, healthy: BoxCoxNormal) -> Iterator[Caution]:
    margin = max(_SHARE_MARGIN, _CHANCE_SDS * np.sqrt(_TAILS.prod() / table.n))
    for share, limit in zip(_TAILS, healthy.quantile(_TAILS), strict=True):
        if not table.below_limit < limit < table.above_limit:
            continue
        counted = np.interp(limit, table.edges, table.cumulative)
        if abs(counted - share) > margin:
            yield Caution(
                "poor fit",
                f"{counted:.1%} of the results lie below the fitted {100 * share:g}th percentile, "
                "so the distribution does not fit. Look for outliers, or use 'nonparametric'.",
            )
