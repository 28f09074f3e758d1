"""The refusals and cautions that the methods share."""

from collections.abc import Iterator

import numpy as np

from thyrolib.cautions import Caution
from thyrolib.censoring import BELOW, MEASURED
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal, Model
from thyrolib.intervals.core.rounding import spike_excess
from thyrolib.intervals.result import IntervalFit

FEWEST_INDIRECT_RESULTS = 200
ADVISED_INDIRECT_RESULTS = 1000
_FEWEST_DISTINCT_VALUES = 4
_ADVISED_DISTINCT_VALUES = 6
_MOST_AT_ONE_VALUE = 0.7
_MOST_OUTSIDE = 0.25
_LEAST_SECOND_PEAK = 0.15
_DEEPEST_DIP = 0.8


def check_for_indirect_method(table: FrequencyTable) -> Iterator[Caution]:
    """Refuse data that no indirect method can use, and yield cautions about data that is weak."""
    if table.n < FEWEST_INDIRECT_RESULTS:
        raise InputError(
            f"Too few results: an indirect method needs at least {FEWEST_INDIRECT_RESULTS}, got "
            f"{table.n}. Use a longer period, or a direct method if all are from healthy people."
        )
    measured = int(table.counts.sum())
    if measured < FEWEST_INDIRECT_RESULTS / 2:
        raise InputError(
            f"Too few measured results: {table.n - measured} of {table.n} are censored. Use a "
            "longer period or a more sensitive assay."
        )
    distinct = table.central_distinct
    if distinct < _FEWEST_DISTINCT_VALUES:
        raise InputError(
            f"The results are too coarse: the central 98% take only {distinct} distinct values. "
            "Export them with more decimals."
        )
    commonest = table.counts.argmax()
    if table.counts[commonest] > _MOST_AT_ONE_VALUE * table.n and table.values[commonest] > 0:
        raise InputError(
            f"The results are too coarse: {table.counts[commonest] / table.n:.0%} of them are "
            f"{table.values[commonest]:g}. If that stands for below the detection limit, state "
            "detection_limit."
        )
    if distinct < _ADVISED_DISTINCT_VALUES:
        yield Caution(
            "coarse results",
            f"The results are coarse: the central 98% take only {distinct} distinct values.",
        )
    if table.n < ADVISED_INDIRECT_RESULTS:
        yield Caution(
            "few results",
            f"There are only {table.n} results; an indirect method should have at least "
            f"{ADVISED_INDIRECT_RESULTS:,}.",
        )
    spikes = spike_excess(table)
    if spikes.max() > 0.02 * table.n:
        yield Caution(
            "spike at one value",
            f"{spikes.max() / table.n:.0%} of the results form a spike at "
            f"{table.values[spikes.argmax()]:g}. If it is a default or a control, leave it out.",
        )
    if table.substitute >= 0 and table.n_below > 0.02 * table.n:
        yield Caution(
            "unstated detection limit",
            f"{table.n_below / table.n:.0%} of the results are {table.substitute:g}, with a gap "
            f"above, so they were read as below {table.below_limit:g}. If that is the detection "
            "limit, state detection_limit.",
        )
    zeros = table.counts[0] if table.values[0] == 0 else 0
    if zeros > 0.1 * table.n and zeros > 3 * table.counts[1]:
        yield Caution(
            "many zeros",
            f"{zeros / table.n:.0%} of the results are 0. If that means below the detection "
            "limit, state detection_limit.",
        )


def limit_cautions(fit: IntervalFit, *, extrapolates: bool) -> Iterator[Caution]:
    """Cautions about where the limits lie."""
    limits = zip(("lower", "upper"), (fit.lower, fit.upper), fit.censoring, strict=True)
    edges = fit.table.edges
    for at, (name, limit, censoring) in enumerate(limits):
        if censoring != MEASURED:
            side, text = "below" if censoring == BELOW else "above", fit.limit_texts()[at]
            yield Caution(
                "limit beyond the assay's range",
                f"The {name} limit lies {side} the assay's range ({text}), so it has no number.",
            )
        elif limit == 0 or np.isinf(limit):
            reach = "zero or below" if limit == 0 else "infinity"
            yield Caution(
                "tail not described",
                f"The model puts the {name} limit at {reach}, so it does not describe that tail.",
            )
        elif extrapolates and (limit < edges[0] or limit > edges[-1]):
            text = fit.limit_texts()[at]
            yield Caution(
                "limit beyond all results",
                f"The {name} limit, {text}, lies beyond every result, so it is an extrapolation.",
            )
    limits_asked = zip(fit.percentiles, (fit.lower, fit.upper), strict=True)
    reported = [p / 100 for p, limit in limits_asked if p is not None and np.isfinite(limit)]
    yield from fit.model.cautions_about(np.array(reported))


def peak_cautions(table: FrequencyTable, model: Model) -> Iterator[Caution]:
    """Cautions if the healthy part leaves out many results, or a peak that might be healthy."""
    if not isinstance(model, BoxCoxModel):
        return
    lower, upper = model.healthy.quantile([0.025, 0.975])
    shares = np.interp([lower, upper], table.edges, table.cumulative)
    # Censored results count as outside only if the limit of the assay is.
    below = shares[0] * (lower >= table.below_limit)
    above = (1 - shares[1]) * (upper <= table.above_limit)
    for side, beyond in ((-1, below), (1, above)):
        if beyond > _LEAST_SECOND_PEAK and (peak := _second_peak(table, model.healthy, side)):
            yield Caution(
                "second peak",
                f"The results have a second peak, near {number(peak, 2)}, which the interval "
                "leaves out. If it is not disease, but another sex, age, unit or assay, fit the "
                "groups apart.",
            )
    if below + above > _MOST_OUTSIDE:
        yield Caution(
            "many results outside",
            f"{below + above:.0%} of the results lie outside the healthy central 95%. Check that "
            "so many patients can be sick, and that no healthy group is among them.",
        )


def _second_peak(table: FrequencyTable, healthy: BoxCoxNormal, side: int) -> float:
    """The result at the highest peak beyond a valley on one side, or 0 if there is none."""
    # Windows start one healthy SD wide and widen outward, since another unit is often a multiple.
    points = healthy.value_at(side * 3 * np.sinh(np.arange(60) / 12))
    shares = np.interp(points, table.edges, table.cumulative)
    windows = np.abs(shares[4:] - shares[:-4])
    rises = _DEEPEST_DIP * windows - np.minimum.accumulate(windows)
    peaks = windows * (rises > 3 * np.sqrt(windows / table.n))
    if peaks.max() < _LEAST_SECOND_PEAK / 3:
        return 0.0
    middle = (shares[4:] + shares[:-4])[peaks.argmax()] / 2
    return float(table.values[np.searchsorted(table.cumulative[1:-1], middle)])
