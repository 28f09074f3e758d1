"""Do groups need their own intervals? The SD ratio, Harris and Boyd's test, and Lahti's shares.

The first two work from a table of cells, which `cell_summaries` makes from healthy people's
results and `fitted_summaries` from models fitted to routine results.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import optimize

from thyrolib.errors import InputError
from thyrolib.intervals.core.boxcox import gaussian_scores
from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal
from thyrolib.intervals.core.tabulation import tabulate
from thyrolib.intervals.result import IntervalFit
from thyrolib.tables import with_columns

SDR_THRESHOLD = 0.4
_LARGEST_RATIO_OF_SDS = 1.5
_TAIL = 0.025
# Lahti's bounds, 4.1% and 3.2%, and their mirror images, as distances from 2.5%.
_PARTITION_DISTANCE = 0.016
_COMBINE_DISTANCE = 0.007


@dataclass(frozen=True)
class VarianceComponents:
    """Variances between the sexes, between age bands within a sex, and between people.

    A factor with one level has NaN. An estimate can be negative; its SD ratio is then 0.
    """

    sex: float
    age: float
    residual: float

    @property
    def sdr_sex(self) -> float:
        """The SD between the sexes over the residual SD. Above 0.4, partition by sex."""
        return float(np.sqrt(np.maximum(self.sex, 0) / self.residual))

    @property
    def sdr_age(self) -> float:
        """The SD between age bands over the residual SD. Above 0.4, partition by age."""
        return float(np.sqrt(np.maximum(self.age, 0) / self.residual))


@dataclass(frozen=True)
class HarrisBoyd:
    """Harris and Boyd's comparison of two groups; ``ratio_of_sds`` is larger over smaller."""

    z: float
    critical_z: float
    ratio_of_sds: float

    @property
    def partition(self) -> bool:
        """Whether z exceeds its critical value, or one SD is over 1.5 times the other."""
        return self.z > self.critical_z or self.ratio_of_sds > _LARGEST_RATIO_OF_SDS


@dataclass(frozen=True, eq=False)
class Lahti:
    """The common limits, and the share of each group (rows) "below" and "above" them (columns).

    A limit that lies among censored results is NaN, and so are its shares.
    """

    lower: float
    upper: float
    shares: pd.DataFrame

    @property
    def verdict(self) -> Literal["partition", "marginal", "combine"]:
        """Partition if a share is outside 0.9-4.1%; combine if all are within 1.8-3.2%."""
        distance = np.nanmax(np.abs(self.shares.to_numpy() - _TAIL))
        if distance >= _PARTITION_DISTANCE:
            return "partition"
        return "combine" if distance <= _COMBINE_DISTANCE else "marginal"


def cell_summaries(
    people: pd.DataFrame, analyte: str, *, by: str | list[str], power: float | None = None
) -> pd.DataFrame:
    """The ``n``, ``mean`` and ``sd`` of healthy people's results in each cell of ``by``.

    All results share one Box-Cox transform, whose ``power`` is fitted unless given (1 is none).
    People whose result or cell is missing are left out.
    """
    keys = [by] if isinstance(by, str) else by
    people = with_columns(people, [analyte, *keys], "people")
    scores = pd.Series(gaussian_scores(people[analyte], power=power), index=people.index)
    grouped = scores.groupby([people[key] for key in keys], observed=True)
    return grouped.agg(n="count", mean="mean", sd="std").query("n > 0")


def fitted_summaries(fits: Mapping[Any, IntervalFit]) -> pd.DataFrame:
    """The ``n``, ``mean`` and ``sd`` of the healthy part of each fit, on one Box-Cox scale.

    Use it for routine results, whose sick would inflate the SDs, and for censored results. The keys
    name the cells, such as ``"Female"`` or ``("Female", "18-29")``. A fitted centre is less certain
    than the mean of n results, so small cells overstate the differences a little.
    """
    models = [_healthy(fit) for fit in fits.values()]
    n = np.array([fit.n * fit.healthy_share for fit in fits.values()])
    power, median = np.average([(model.power, model.median) for model in models], 0, weights=n)
    scale = BoxCoxNormal(power, median, spread=1.0)
    low, centre, high = scale.z_score([model.value_at([-1, 0, 1]) for model in models]).T
    cells = pd.DataFrame({"n": n, "mean": centre, "sd": (high - low) / 2}, pd.Index(list(fits)))
    if not np.isfinite(cells.to_numpy()).all():
        raise InputError(
            "fits holds a model with a sixth of the healthy at zero, which cannot be put on a "
            "common scale. Compare the groups with lahti."
        )
    return cells


def variance_components(cells: pd.DataFrame) -> VarianceComponents:
    """Nested analysis of variance, with age band within sex, for cells of any sizes.

    ``cells`` has the columns ``n``, ``mean`` and ``sd``, and is indexed by sex or by sex and age
    band. The components are the method-of-moments estimates.
    """
    n, mean = cells["n"], cells["mean"]
    total, n_sex = n.sum(), n.groupby(level=0, observed=True).transform("sum")
    sex_mean = (n * mean).groupby(level=0, observed=True).transform("sum") / n_sex
    sexes = cells.index.get_level_values(0).nunique()
    squares = ((n - 1) * cells["sd"] ** 2).sum()
    if not squares > 0:
        raise InputError("cells shows no variation within any cell. Use fewer, larger cells.")
    residual = squares / (total - len(cells))
    # Each sum of squares, less its expectation from the levels below, over its coefficient.
    q = (n**2 / n_sex).sum()
    age = sex = np.nan
    if len(cells) > sexes:
        age = (n @ (mean - sex_mean) ** 2 - (len(cells) - sexes) * residual) / (total - q)
    if sexes > 1:
        between = n @ (sex_mean - n @ mean / total) ** 2
        from_age = (q - n @ n / total) * np.nan_to_num(age)
        sex = (between - (sexes - 1) * residual - from_age) / (total - n @ n_sex / total)
    return VarianceComponents(float(sex), float(age), float(residual))


def harris_boyd(cells: pd.DataFrame) -> HarrisBoyd:
    """Compare two cells' means by z against ``3 sqrt((n1 + n2) / 240)``, and their SDs."""
    n, sd = cells["n"], cells["sd"]
    if len(cells) != 2 or not (sd > 0).all():
        raise InputError(
            f"cells must hold two groups whose results vary, got {(sd > 0).sum()} of {len(cells)}. "
            "For more groups use variance_components or lahti."
        )
    z = np.ptp(cells["mean"]) / np.sqrt((sd**2 / n).sum())
    return HarrisBoyd(float(z), float(3 * np.sqrt(n.sum() / 240)), float(sd.max() / sd.min()))


def lahti(
    groups: Mapping[Any, ArrayLike | IntervalFit], *, prevalence: Mapping[Any, float] | None = None
) -> Lahti:
    """Lahti's criterion: what share of each group would a common 95% interval flag?

    Parameters
    ----------
    groups
        Each group's healthy results, which are counted, or its fit, whose healthy distribution is
        used. Counting spreads tied results over their rounding range, and is noisy with fewer than
        about 500 in a group. Routine results need fits, since counts would include the sick.
    prevalence
        Each group's weight in the population served. By default, its number of healthy results.
    """
    if len(groups) < 2:
        raise InputError(f"groups must hold at least two groups to compare, got {len(groups)}.")
    parts = [_distribution(group) for group in groups.values()]
    weights = np.array([part.n for part in parts])
    if prevalence is not None:
        weights = np.array([prevalence.get(name, np.nan) for name in groups])
        if not (weights > 0).all():
            raise InputError(
                f"prevalence must give each of {list(groups)} a positive weight, got {prevalence}."
            )
    low, high = max(part.below_limit for part in parts), min(part.above_limit for part in parts)

    def shares_below(value: float) -> Floats:
        return np.array([part.cdf(value) for part in parts])

    def common_limit(share: float) -> float:
        def excess(value: float) -> float:
            return np.average(shares_below(value), weights=weights) - share

        start, stop = max(low, 0.0), min(high, 2 * max(part.largest for part in parts))
        if excess(start) > 0 or excess(stop) < 0:
            return np.nan
        return optimize.brentq(excess, start, stop, xtol=1e-14 * stop)

    lower, upper = common_limit(_TAIL), common_limit(1 - _TAIL)
    if np.isnan([lower, upper]).all():
        raise InputError("Both common limits lie among censored results, so no share is known.")
    shares = {"below": shares_below(lower), "above": 1 - shares_below(upper)}
    return Lahti(lower, upper, pd.DataFrame(shares, index=pd.Index(list(groups))))


class _Distribution(NamedTuple):
    cdf: Callable[[float], Any]
    n: float
    below_limit: float
    above_limit: float
    largest: float


def _distribution(group: ArrayLike | IntervalFit) -> _Distribution:
    cdf: Callable[[float], Any]
    if isinstance(group, IntervalFit):
        table, cdf, share = group.table, _healthy(group).cdf, group.healthy_share
    else:
        table, share = tabulate(group)[0], 1.0
        cdf = partial(np.interp, xp=table.edges, fp=table.cumulative)
    return _Distribution(
        cdf, table.n * share, table.below_limit, table.above_limit, table.edges[-1]
    )


def _healthy(fit: IntervalFit) -> BoxCoxNormal:
    if not isinstance(fit.model, BoxCoxModel):
        raise InputError(
            f"The {fit.method} method fits no distribution. Use 'parametric' or an indirect method."
        )
    return fit.model.healthy
