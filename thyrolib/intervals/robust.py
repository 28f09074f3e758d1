"""The robust interval of CLSI EP28: biweight estimates of the centre and the spread."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals.core.boxcox import bounds_of, fit_boxcox
from thyrolib.intervals.core.direct import check_sample
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxNormal, Model

_MAD_PER_SD = 0.6745
_NARROW, _WIDE = 3.7, 205.6
_MOST_STEPS = 1000


@dataclass(frozen=True, eq=False, kw_only=True)
class RobustModel(Model):
    """A t distribution with this ``centre`` and ``spread`` among the z-scores of ``scale``."""

    scale: BoxCoxNormal
    centre: float
    spread: float
    n: int

    def quantile(self, shares: Floats) -> Floats:
        return self.scale.value_at(self.centre + self.spread * special.stdtrit(self.n - 1, shares))


def fit(table: FrequencyTable, *, power: float | None = None) -> RobustModel:
    """Take a biweight centre ± t times a biweight spread, on a Box-Cox scale.

    The centre ignores outliers but the spread hardly does, so remove them first. Confidence
    intervals are bootstrapped. Censored results are refused, since the spread needs every value.

    Parameters
    ----------
    table
        Results of healthy people.
    power
        The Box-Cox power, fitted by default. With 1 there is no transform, as in R's
        referenceIntervals; the interval is then symmetric, which is wrong for skewed results.
    """
    cautions = check_sample(table)
    if censored := table.n_below + table.n_above:
        raise InputError(
            f"The robust method needs every result's value, but {censored} are censored. Use "
            "method='parametric' or 'nonparametric'."
        )
    scale = fit_boxcox(table, power_bounds=bounds_of(power))
    scores = scale.z_score(table.values if power == 1 else table.positive_values)
    counts = table.counts
    median = _median(scores, counts)
    mad = _median(np.abs(scores - median), counts) / _MAD_PER_SD
    if mad == 0:
        raise InputError(
            "The results are too coarse for the robust method: more than half are equal. Export "
            "them with more decimals, or use method='nonparametric'."
        )

    def standard_error(centre: float, width: float) -> float:
        u2 = np.minimum(((scores - centre) / width) ** 2, 1)
        slope = counts @ ((1 - u2) * (1 - 5 * u2))
        return width * np.sqrt(counts @ (u2 * (1 - u2) ** 4) / (slope * max(1, slope - 1)))

    centre = _biweight_centre(scores, counts, median, _NARROW * mad)
    narrow, wide = (table.n**0.5 * standard_error(median, c * mad) for c in (_NARROW, _WIDE))
    spread = float(np.hypot(wide, standard_error(centre, _NARROW * narrow)))
    if table.values[0] == 0 and (zeros := counts[0] / table.n) > 0.025:
        cautions += (
            Caution(
                "many zeros",
                f"{zeros:.0%} of the results are 0, which hides their spread. Use 'parametric' or "
                "'nonparametric'.",
            ),
        )
    return RobustModel(scale=scale, centre=centre, spread=spread, n=table.n, cautions=cautions)


def _median(values: Floats, counts: Counts) -> float:
    order = np.argsort(values)
    totals = np.cumsum(counts[order])
    middle_ranks = [(totals[-1] + 1) // 2, totals[-1] // 2 + 1]
    return float(values[order[np.searchsorted(totals, middle_ranks)]].mean())


def _biweight_centre(values: Floats, counts: Counts, centre: float, width: float) -> float:
    for _ in range(_MOST_STEPS):
        weights = counts * np.maximum(1 - ((values - centre) / width) ** 2, 0) ** 2
        previous, centre = centre, float(weights @ values / weights.sum())
        if abs(centre - previous) < 1e-9 * width:
            break
    return centre
