"""The search over powers and shifts."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from thyrolib.errors import InputError
from thyrolib.intervals.core.binning import evenly_spaced, without_limits
from thyrolib.intervals.core.cautions import fit_cautions
from thyrolib.intervals.core.frequency import Counts, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal
from thyrolib.intervals.core.transformed import gaussian_on, quartile_scale, score_of_zero
from thyrolib.intervals.refiner.cost import grid_search, overlapping_bins
from thyrolib.intervals.refiner.peak import main_peak

_BINS = 256
_SDS_AROUND_PEAK = 6
# Denser near 0, where a small change of power moves the limits most.
_POWERS = np.linspace(0, 1, 13) ** 1.8
_FINER_POWERS = 12
_SHIFTS = np.array([0.5, 0.75, 0.9])  # as shares of the way to the foot of the peak


@dataclass(frozen=True, eq=False, kw_only=True)
class RefineRModel(BoxCoxModel):
    """refineR's healthy distribution.

    Attributes
    ----------
    cost
        The regularised negative log-likelihood of the bins that the model explains.
    """

    cost: float


class _Candidate(NamedTuple):
    cost: float
    share: float
    mean: float
    sd: float
    scale: BoxCoxNormal


def fit(table: FrequencyTable, *, shift: bool = False) -> RefineRModel:
    """Search the power, mean, SD and healthy share that best predict the histogram.

    The method is that of Ammer 2021 (doi 10.1038/s41598-021-95301-2). A candidate is rewarded for
    each bin whose count lies within the Poisson band of its prediction, and penalised for
    predicting results that are not there.

    Parameters
    ----------
    shift
        Also search for a shift to subtract before the transformation. That suits a skewed analyte
        whose results start far above zero, such as LDH, and takes four times as long.
    """
    if not isinstance(shift, bool | np.bool_):
        raise InputError(f"shift must be True or False, got {shift!r}. Its size is searched for.")
    chosen, foot = _edges_around_peak(table)
    histogram = overlapping_bins(table, chosen)

    def search(power: float, offset: float) -> _Candidate:
        scale = quartile_scale(table, power, offset)
        peak = main_peak(table, scale)
        z = np.concatenate([[-np.inf], scale.z_score(table.edges[chosen]), [np.inf]])
        return _Candidate(
            *grid_search(z, histogram, peak.means, peak.sds, score_of_zero(scale)), scale
        )

    def search_powers(offset: float) -> list[_Candidate]:
        found = [search(power, offset) for power in _POWERS]
        best = int(np.argmin([candidate.cost for candidate in found]))
        low, high = _POWERS[np.clip([best - 1, best + 1], 0, len(_POWERS) - 1)]
        finer = np.linspace(low, high, _FINER_POWERS + 2)[1:-1]
        return found + [search(power, offset) for power in finer]

    offsets = [0.0, *(foot * _SHIFTS)] if shift and foot > 0 else [0.0]
    candidates = [candidate for offset in offsets for candidate in search_powers(offset)]
    best = min(candidates, key=lambda candidate: candidate.cost)
    if np.isinf(best.cost):
        raise InputError(
            "refiner found no Box-Cox normal distribution that explains the main peak. The results "
            "are too few, too coarse or of another shape: look at their histogram."
        )
    healthy = gaussian_on(best.scale, best.mean, best.sd)
    return RefineRModel(
        healthy=healthy,
        healthy_share=best.share,
        cautions=fit_cautions(table, healthy, best.share),
        cost=best.cost,
    )


def _edges_around_peak(table: FrequencyTable) -> tuple[Counts, float]:
    """The plain bins' edges, and the result at which the main peak starts to rise."""
    scale = quartile_scale(table, 0.3)  # near enough to any power to find the peak
    peak = main_peak(table, scale)
    low, foot, high = scale.value_at(
        peak.mode + peak.sd * np.array([-_SDS_AROUND_PEAK, -2.5, _SDS_AROUND_PEAK])
    )
    first, last = table.quantile([0.002, 0.998])
    chosen = without_limits(table, evenly_spaced(table, max(low, first), min(high, last), _BINS))
    chosen = chosen[table.edges[chosen] > 0]
    if len(chosen) < 4:
        raise InputError(
            "The results are too coarse for refiner: the main peak spans fewer than three "
            "distinct values. Export them with more decimals."
        )
    return chosen, min(foot, float(table.quantile(0.2)))
