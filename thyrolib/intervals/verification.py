"""Does the interval in use still hold? Three criteria for an estimate, and EP28's 20 samples."""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from thyrolib.censoring import ABOVE, BELOW, MEASURED
from thyrolib.errors import InputError
from thyrolib.intervals.bias import BR_THRESHOLD, Interval, bias_ratio
from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.core.model import BoxCoxModel
from thyrolib.intervals.core.tabulation import parse_results
from thyrolib.intervals.result import ConfidenceInterval, IntervalFit
from thyrolib.options import require_choice

CRITERIA = {
    "equivalence": "Haeckel's equivalence limits",
    "bias-ratio": "Bias ratio",
    "margins": "refineR's uncertainty margins",
}
Pair = tuple[float, float]
Verdict = Literal["agrees", "differs", "inconclusive", "not assessed"]

_Z = float(special.ndtri(0.975))
# Half the 90% range of a 2.5th percentile counted from 120 people, in SDs.
_MARGIN = (
    float(special.ndtri(0.95)) * math.sqrt(0.025 * 0.975 / 120 * 2 * math.pi) * math.exp(_Z**2 / 2)
)
_WIDEST_MARGIN = 0.75
_SAMPLES = 20
_SAME_VALUE = 2e-7


@dataclass(frozen=True)
class LimitCheck:
    """One criterion's view of one limit.

    Attributes
    ----------
    band
        The range around the limit in use within which the criterion accepts an estimate.
    verdict
        "agrees" if the criterion accepts the estimate. If it does not: "inconclusive" where the
        estimate's confidence interval reaches the band, and otherwise "differs". A limit that is
        missing from either interval is "not assessed". So is an estimate beyond the assay's range,
        unless the whole band lies within that range.
    """

    band: Pair
    verdict: Verdict


@dataclass(frozen=True)
class Verification:
    """The result of `verify`.

    Attributes
    ----------
    in_use
        The limits in use; NaN where there is none.
    criterion
        The criterion that decides.
    checks
        Every criterion's check of the lower and of the upper limit.
    bias_ratios
        The bias ratio of each limit.
    """

    in_use: Pair
    criterion: str
    checks: dict[str, tuple[LimitCheck, LimitCheck]]
    bias_ratios: Pair

    @property
    def verdicts(self) -> tuple[Verdict, Verdict]:
        """The deciding criterion's verdicts on the lower and the upper limit."""
        lower, upper = self.checks[self.criterion]
        return lower.verdict, upper.verdict


@dataclass(frozen=True)
class SampleCheck:
    """The result of `check_twenty`: how many of each set lie outside, and what follows."""

    outside: tuple[int, ...]
    verdict: Literal["accept", "test 20 more", "reject"]


def verify(
    estimated: Interval,
    in_use: tuple[float | None, float | None],
    *,
    criterion: str = "equivalence",
    ci: ConfidenceInterval | None = None,
) -> Verification:
    """Compare an estimated central 95% interval with the one in use, by all three criteria.

    They disagree on skewed tests, so choose the deciding one before looking. The default is the
    equivalence limits, since the bias ratio is nearly blind at a lower limit close to zero.

    Parameters
    ----------
    estimated
        A fit, or a pair of limits, which is taken as log-normal for the uncertainty margins.
    in_use
        The limits in use. A limit of None or 0 is not assessed. Where a criterion needs the
        interval's width, the estimate stands in for it, or the end of the assay's range if the
        estimate lies beyond that.
    criterion
        "equivalence", "bias-ratio" or "margins". The margins pass a limit only if each of the two
        lies within the other's margin, which is refineR's strong pass.
    ci
        The estimate's confidence intervals, so that a difference within them is "inconclusive".

    Examples
    --------
    >>> result = verify((0.4, 4.9), (0.4, 4.0))
    >>> [upper.verdict for _, upper in result.checks.values()]
    ['differs', 'differs', 'agrees']
    """
    require_choice(criterion, CRITERIA, "criterion")
    stated = np.array(checked_interval(in_use))
    power = shift = 0.0
    bounds, censoring = np.full(2, np.nan), (MEASURED, MEASURED)
    if isinstance(estimated, IntervalFit):
        if not set(estimated.percentiles) <= {None, 2.5, 97.5}:
            raise InputError(
                f"These criteria are for the central 95%, but the fit has the percentiles "
                f"{estimated.percentiles}. Fit it again with (2.5, 97.5)."
            )
        if isinstance(estimated.model, BoxCoxModel):
            healthy = estimated.model.healthy
            power, shift = float(np.clip(healthy.power, 0, 1)), healthy.shift
        found = np.array([estimated.lower, estimated.upper])
        table, censoring = estimated.table, estimated.censoring
        ends = {BELOW: table.below_limit, ABOVE: table.above_limit}
        extremes = table.positive_values[[0, -1]]
        bounds = np.array([ends.get(*each) for each in zip(censoring, extremes, strict=True)])
    else:
        found = np.array(checked_interval(estimated, name="estimated"))
    found[np.isinf(found)] = np.nan
    stand_ins = np.where(found > 0, found, bounds)
    old = _completed(stated, stand_ins)
    new = np.where(np.isnan(found), old, np.where(np.isnan(stated), stand_ins, found))
    bands = dict.fromkeys(CRITERIA, np.full((2, 2), np.nan))
    ratios, mutual = np.full(2, np.nan), np.ones(2, bool)
    if old[0] < old[1]:
        ratios = np.where(np.isnan(stated), np.nan, bias_ratio(tuple(found), tuple(old)))
        allowed = BR_THRESHOLD / bias_ratio((old[0] + 1, old[1]), tuple(old))[0]
        bands["bias-ratio"] = np.maximum(old[:, None] + [-allowed, allowed], 0)
    if 0 < old[0] < old[1]:
        shift = shift if shift < min(old[0], new[0]) else 0.0
        bands["equivalence"] = np.array(equivalence_limits(*old))
        bands["margins"] = np.array(uncertainty_margins(*old, power=power, shift=shift))
        if 0 < new[0] < new[1]:
            mutual = _within(stated, np.array(uncertainty_margins(*new, power=power, shift=shift)))
    spans = np.array([ci.lower, ci.upper]) if ci else np.full((2, 2), np.nan)

    def check(name: str, side: int) -> LimitCheck:
        low, high = bands[name][side].tolist()
        if censoring[side] != MEASURED and not np.isnan(stated[side]):
            known = [bounds[side], *spans[side]]
            if np.nanmax(known) < low if censoring[side] == BELOW else np.nanmin(known) > high:
                return LimitCheck((low, high), "differs")
        if np.isnan([stated[side], found[side], low]).any():
            return LimitCheck((math.nan, math.nan), "not assessed")
        if _within(found, bands[name])[side] and (name != "margins" or mutual[side]):
            return LimitCheck((low, high), "agrees")
        reaches = ci is not None and not (spans[side, 0] > high or spans[side, 1] < low)
        return LimitCheck((low, high), "inconclusive" if reaches else "differs")

    checks = {name: (check(name, 0), check(name, 1)) for name in CRITERIA}
    return Verification(tuple(stated.tolist()), criterion, checks, tuple(ratios.tolist()))


def equivalence_limits(lower: float, upper: float) -> tuple[Pair, Pair]:
    """Haeckel's equivalence limits: the permissible range around each limit of an interval.

    With ``s = ln(upper / lower) / 3.92``, the permissible CV in per cent is
    ``sqrt(100 sqrt(exp(s²) - 1) - 0.25)``. At a limit x the permissible SD is that CV times
    ``0.2 sqrt(lower upper) + 0.8 x``, and the range is 1.28 of those SDs either way.

    Examples
    --------
    >>> np.round(equivalence_limits(0.4, 4.0), 2).tolist()
    [[0.34, 0.46], [3.65, 4.35]]
    """
    limits = _positive(lower, upper)
    cv = 100 * math.sqrt(math.expm1((math.log(upper / lower) / (2 * _Z)) ** 2))
    sds = math.sqrt(max(cv - 0.25, 0)) / 100 * (0.2 * math.sqrt(lower * upper) + 0.8 * limits)
    return _pairs(limits[:, None] + special.ndtri(0.9) * np.outer(sds, [-1, 1]))


def uncertainty_margins(
    lower: float, upper: float, *, power: float = 0.0, shift: float = 0.0
) -> tuple[Pair, Pair]:
    """refineR's margins: the 90% range of each limit in a direct study of 120 people.

    They are 0.40 SD either way on the Box-Cox scale of ``power`` and ``shift``, and do not depend
    on the size of your data. As in refineR, a very skewed interval is first moved away from zero,
    until the upper margin spans under 75% of the interval.

    Examples
    --------
    >>> np.round(uncertainty_margins(0.4, 4.0), 2).tolist()
    [[0.32, 0.51], [3.16, 5.06]]
    """
    limits, width = _positive(lower - shift, upper - shift), upper - lower

    def margins(offset: float) -> Floats:
        scaled = special.boxcox(limits + offset, power)
        ends = scaled[:, None] + np.ptp(scaled) / (2 * _Z) * np.array([-_MARGIN, _MARGIN])
        return np.maximum(np.nan_to_num(special.inv_boxcox(ends, power)) - offset + shift, 0)

    offsets = 0.04 * width * np.linspace(0, 1, 4096) ** 4
    first = bisect_left(
        offsets, True, key=lambda offset: bool(np.ptp(margins(offset)[1]) < _WIDEST_MARGIN * width)
    )
    return _pairs(margins(offsets[first] if first < len(offsets) else 0.0))


def check_twenty(
    results: ArrayLike,
    in_use: tuple[float | None, float | None],
    *,
    second: ArrayLike | None = None,
) -> SampleCheck:
    """EP28's check of an interval on 20 healthy people, outliers having been replaced.

    With up to 2 outside, accept; with 5 or more, reject. With 3 or 4, test 20 more, give them as
    ``second``, and accept if up to 2 of those are outside. A result equal to a limit is inside.

    The check is weak: an interval that leaves out 15% of the healthy passes 58% of the time, and
    one that is too wide always does. It does not apply to unselected patients.

    Examples
    --------
    >>> check_twenty([1.5] * 17 + [4.0, 4.4, "<0.1"], (0.4, 4.0))
    SampleCheck(outside=(2,), verdict='accept')
    """
    limits = checked_interval(in_use)
    first = _count_outside(results, limits, "results")
    if first in (3, 4) and second is not None:
        again = _count_outside(second, limits, "second")
        return SampleCheck((first, again), "accept" if again <= 2 else "reject")
    if second is not None:
        raise InputError(
            f"second is only for when 3 or 4 of the first 20 are outside, but {first} are. "
            "Leave it out."
        )
    return SampleCheck(
        (first,), "accept" if first <= 2 else "test 20 more" if first <= 4 else "reject"
    )


def flagged(values: Floats, censoring: np.ndarray, limits: Pair) -> tuple[np.ndarray, np.ndarray]:
    """Which results are known to lie below the lower limit, and which above the upper."""
    lower, upper = limits
    for (
        limit
    ) in limits:  # a conversion of units must not move a result across a limit that it is on
        values = np.where(np.isclose(values, limit, rtol=_SAME_VALUE, atol=0), limit, values)
    below = np.where(censoring == BELOW, values <= lower, (values < lower) & (censoring != ABOVE))
    above = np.where(censoring == ABOVE, values >= upper, (values > upper) & (censoring != BELOW))
    return below, above


def checked_interval(limits: object, *, name: str = "in_use") -> Pair:
    """A pair of limits, with NaN for one that is None or 0."""
    problem = InputError(
        f"{name} must be a lower and a higher limit of zero or more, such as (0.4, 4.0) or "
        f"(None, 34), got {limits!r}."
    )
    try:
        lower, upper = np.array(limits, dtype=float).tolist()
        valid = not (lower >= upper or lower < 0 or upper <= 0 or math.isinf(lower))
    except (TypeError, ValueError):
        raise problem from None
    lower, upper = lower or math.nan, math.nan if math.isinf(upper) else upper
    if not valid or (math.isnan(lower) and math.isnan(upper)):
        raise problem
    return lower, upper


def _completed(stated: Floats, stand_ins: Floats) -> Floats:
    """Both limits. A stand-in on the wrong side of the stated limit moves in proportion."""
    limits = np.where(np.isnan(stated), stand_ins, stated)
    if limits[0] >= limits[1] and stand_ins[0] < stand_ins[1]:
        return stand_ins * np.nanmax(stated / stand_ins)
    return limits


def _count_outside(results: ArrayLike, limits: Pair, name: str) -> int:
    values, censoring = parse_results(results)
    if len(values) != _SAMPLES or np.isnan(values).any():
        raise InputError(
            f"{name} must hold exactly {_SAMPLES} results, got {np.isfinite(values).sum()} in "
            f"{len(values)} entries. Replace missing ones with new samples."
        )
    outside = np.logical_or(*flagged(values, censoring, limits))
    # "<0.5" may lie on either side of a limit of 0.4.
    lower, upper = limits
    unknown = ~outside & (
        ((censoring == BELOW) & (np.isfinite(lower) | (values > upper)))
        | ((censoring == ABOVE) & (np.isfinite(upper) | (values < lower)))
    )
    if unknown.any():
        raise InputError(
            f"{name} holds a result censored at {values[unknown][0]:g}, which may lie inside or "
            "outside the interval. Replace it with a measured one."
        )
    return int(outside.sum())


def _positive(lower: float, upper: float) -> Floats:
    if not 0 < lower < upper < math.inf:
        raise InputError(f"The limits must be above zero and rising, got {lower!r} and {upper!r}.")
    return np.array([lower, upper])


def _within(limits: Floats, bands: Floats) -> np.ndarray:
    return (bands[:, 0] <= limits) & (limits <= bands[:, 1])


def _pairs(bands: Floats) -> tuple[Pair, Pair]:
    (a, b), (c, d) = bands.tolist()
    return (a, b), (c, d)
