"""Whether each interval fits every period, judged within each of the groups that get one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from thyrolib.cautions import Caution
from thyrolib.intervals import IntervalFit
from thyrolib.intervals.core.frequency import Floats
from thyrolib.report.coverage import FALSE_ALARMS, FEWEST_TO_CHECK, MOST_BEYOND, Coverage, confirmed
from thyrolib.report.groups import Block, Blocks
from thyrolib.report.months import month_name, month_spans

# One period's interval leaves about 4.4% of another's healthy beyond a limit at this distance.
LARGEST_SHIFT = 0.25  # healthy SDs

_FROM_DISEASE = 0.05  # healthy SDs that more disease can move a centre, as some lies within it
_SEASON = 3
_LARGEST_ERROR = 0.3  # healthy SDs; a month known no better than this is not checked
_ADVICE = (
    "Check for a change of assay or calibration. Then fit one stable period (--since, --until), "
    "or compare two (--by, with the date)."
)


@dataclass(frozen=True, eq=False)
class Drift:
    """How a test's healthy results move with time, within the groups that get an interval.

    Attributes
    ----------
    monthly
        For each month that could be checked, ``n``, the ``shift`` of the healthy centre in
        healthy SDs, and its standard ``error``.
    note
        Which months could not be checked, or "".
    caution
        The largest change, if it matters and is beyond chance.
    """

    monthly: pd.DataFrame
    note: str
    caution: Caution | None = None


def judge_drift(blocks: Blocks, fitted: list[Block], period: range) -> Drift:
    """Compare each month, each three months, and the times before and after each month."""
    dated = blocks.sample.months[blocks.sample.months >= 0]
    first, size = (int(dated.min()), int(np.ptp(dated)) + 1) if len(dated) else (0, 0)
    months = period[first : first + size]
    if size < 2 or not fitted:
        reason = "The results are not dated" if not size else "The results are from one month"
        note = f"{reason}, so drift was not checked." if fitted else ""
        return Drift(_table(months, *np.empty((3, 0))), note)
    spans = [range(at, at + 1) for at in range(size)]
    spans += [span for at in range(1, size) for span in (range(at), range(at, size))]
    spans += [range(at, at + _SEASON) for at in range(1, size - _SEASON)]
    starts, stops = np.array([(span.start, span.stop) for span in spans]).T

    def measured(block: Block) -> Coverage:
        own, ruler = blocks.sample.months[blocks.members(block)], blocks.ruler(block)
        running = ruler.histograms(own, first + size)[first:].cumsum(axis=0)
        running = np.vstack([0 * running[0], running])
        return ruler.compare(running[stops] - running[starts])

    found = [measured(block) for block in fitted]
    n, shift, error = _pooled(found)
    checked = (n >= FEWEST_TO_CHECK) & (error <= _LARGEST_ERROR)
    known = np.flatnonzero(checked[:size])
    table = _table([months[at] for at in known], n[known], shift[known], error[known])
    note = ""
    if unchecked := [month for month, done in zip(months, checked, strict=False) if not done]:
        note = f"Too few results to check for drift month by month in {month_spans(unchecked)}."

    # A new assay may move all the groups, or only one, such as that with the lowest results.
    views = [("", max(fitted, key=blocks.size), found)]
    for block, each in zip(fitted, found, strict=True):
        views += [(f" in “{blocks.group(block).name}”", block, [each])] * (len(fitted) > 1)
    shifts = [
        (strength, f"Healthy results{whose} {words}.")
        for whose, block, some in views
        for strength, words in _shifts(some, spans, months, blocks.fit(block), len(views))
    ]
    misfits = _misfits(blocks, fitted, found, spans, first, months)
    sentence = max(shifts)[1] if shifts else next(misfits, "")
    return Drift(table, note, Caution("drift", f"{sentence} {_ADVICE}") if sentence else None)


def _table(months: range | list[int], n: Floats, shift: Floats, error: Floats) -> pd.DataFrame:
    index = pd.DatetimeIndex(np.array(months[: len(n)], "M8[M]").astype("M8[s]"))
    return pd.DataFrame({"n": n.astype(int), "shift": shift, "error": error}, index)


def _pooled(found: list[Coverage]) -> tuple[Floats, Floats, Floats]:
    """Each span's size, and its shift and standard error averaged over the groups."""
    n = np.array([each.n for each in found])
    weights = np.array([each.shift_error**-2.0 for each in found])
    shift = np.average([each.shift for each in found], axis=0, weights=weights)
    return n.sum(axis=0), shift, weights.sum(axis=0) ** -0.5


def _shifts(
    found: list[Coverage], spans: list[range], months: range, fit: IntervalFit | None, views: int
) -> Iterator[tuple[float, str]]:
    """The span whose centre lies most surely over `LARGEST_SHIFT` from that of the other months.

    An interval made from both sides of a step lies halfway, where it may seem to fit each.
    """
    size = len(months)
    differences, weights = [], []
    for each in found:
        share = each.n / max(each.n[:size].sum(), 1)
        rest = np.maximum(1 - share, 1e-9)
        differences.append(each.shift / rest)
        weights.append(np.where((share > 0) & (share < 1), rest / each.shift_error**2, 1e-18))
    difference = np.average(differences, axis=0, weights=weights)
    strength = (np.abs(difference) - _FROM_DISEASE) * np.sqrt(np.sum(weights, axis=0))
    needed = -special.ndtri(FALSE_ALARMS / 2 / len(spans) / views)
    n = np.sum([each.n for each in found], axis=0)
    enough = (n >= FEWEST_TO_CHECK) & (2 * n <= n[:size].sum())  # the smaller side is the surer
    strength[(np.abs(difference) <= LARGEST_SHIFT) | ~enough] = 0
    if fit and strength.max() > needed:
        at = int(strength.argmax())
        span, change = spans[at], difference[at]
        if span.start == 0:
            span, change = range(span.stop, size), -change
        ratio = np.divide(*fit.model.quantile(special.ndtr([np.clip(change, -3, 3), 0])))
        amount = f"about {abs(ratio - 1):.0%}" if abs(change) < 3 else "far"
        others = f"those before {month_name(months[span.start])}"
        others = others if span.stop == size else "the rest"
        direction = "higher" if change > 0 else "lower"
        yield strength[at], f"{_when(span, months)} are {amount} {direction} than {others}"


def _misfits(
    blocks: Blocks,
    fitted: list[Block],
    found: list[Coverage],
    spans: list[range],
    first: int,
    months: range,
) -> Iterator[str]:
    """The spans that one group's interval does not fit, as when only the spread has changed."""
    for block, coverage in zip(fitted, found, strict=True):
        # A period that is too narrow for the interval matters only if another is too wide.
        too_many = np.fmax(coverage.below, coverage.above) > MOST_BEYOND
        if not (suspects := coverage.misfits(len(fitted)) & too_many).any():
            continue
        at = int(np.argmax(coverage.evidence * suspects))
        members, fit = blocks.members(block), blocks.fit(block)
        within = blocks.sample.months[members] - first
        own = blocks.fit_of(members[(within >= spans[at].start) & (within < spans[at].stop)])
        if fit and (misfit := confirmed(fit, own, coverage.misfit(at))):
            whose = "" if block == blocks.everyone else f" for “{blocks.group(block).name}”"
            yield f"The interval{whose} leaves {misfit} {_when(spans[at], months)}."


def _when(span: range, months: range) -> str:
    if span.stop == len(months):
        return f"from {month_name(months[span.start])} on"
    if span.start == 0:
        return f"before {month_name(months[span.stop])}"
    return f"in {month_spans(months[span.start : span.stop])}"
