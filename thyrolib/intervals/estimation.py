"""`estimate`: one way in to every method, with the checks that they share."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from thyrolib.censoring import BELOW, MEASURED
from thyrolib.errors import InputError
from thyrolib.intervals import (
    bhattacharya,
    em,
    hoffmann,
    kosmic,
    mixture,
    nonparametric,
    parametric,
    refiner,
    robust,
)
from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.core.model import Model
from thyrolib.intervals.core.rounding import even_out_precision, spike_excess
from thyrolib.intervals.core.tabulation import tabulate
from thyrolib.intervals.result import IntervalFit, Percentiles
from thyrolib.options import require_choice

_Fit = Callable[..., Model]
_INDIRECT: dict[str, _Fit] = {
    "hoffmann": hoffmann.fit,
    "bhattacharya": bhattacharya.fit,
    "em": em.fit,
    "kosmic": kosmic.fit,
    "refiner": refiner.fit,
    "mixture": mixture.fit,
}
_DIRECT: dict[str, _Fit] = {
    "parametric": parametric.fit,
    "nonparametric": nonparametric.fit,
    "robust": robust.fit,
}
INDIRECT_METHODS, DIRECT_METHODS = tuple(_INDIRECT), tuple(_DIRECT)

FEWEST_INDIRECT_RESULTS = 200
ADVISED_INDIRECT_RESULTS = 1000
_FEWEST_DISTINCT_VALUES = 4
_ADVISED_DISTINCT_VALUES = 6
_MOST_AT_ONE_VALUE = 0.7


def estimate(
    values: ArrayLike,
    *,
    method: str = "mixture",
    counts: ArrayLike | None = None,
    percentiles: Percentiles = (2.5, 97.5),
    censoring: ArrayLike | None = None,
    detection_limit: float | None = None,
    **options: Any,
) -> IntervalFit:
    """Estimate a reference interval.

    Parameters
    ----------
    values
        Results of zero or more. Missing ones are dropped and counted. Text such as ``"<0.01"`` or
        ``">100"`` is a censored result.
    method
        For routine results that include the sick: "mixture", "refiner", "kosmic", "em",
        "bhattacharya" or "hoffmann". For healthy people only: "parametric", "nonparametric" or
        "robust".
    counts
        How often each value occurs, if ``values`` is a frequency table.
    percentiles
        The lower and upper percentile. ``(None, 95)`` asks for an upper limit alone.
    censoring
        For each value, -1 if the result is below it, 1 if above it and 0 if it was measured.
    detection_limit
        Results under this, zeros included, count only as "below the limit".
    **options
        The method's own options; see its ``fit`` function.

    Examples
    --------
    >>> tsh = np.random.default_rng(0).lognormal(0.4, 0.5, 5000).round(2)
    >>> fit = estimate(tsh)
    >>> round(fit.lower, 1), round(fit.upper)
    (0.6, 4)
    """
    require_choice(method, INDIRECT_METHODS + DIRECT_METHODS, "method")
    fit_table = (_INDIRECT | _DIRECT)[method]
    known = list(inspect.signature(fit_table).parameters)[1:]
    if unknown := sorted(set(options) - set(known)):
        raise InputError(
            f"{method} has no option {unknown[0]!r}. Its options are: {', '.join(known) or 'none'}."
        )
    percentiles = checked_percentiles(percentiles)
    table, n_missing = tabulate(
        values, counts=counts, censoring=censoring, detection_limit=detection_limit
    )
    data_cautions: tuple[str, ...] = ()
    if method in INDIRECT_METHODS:
        table = even_out_precision(table)
        data_cautions = tuple(check_for_indirect_method(table))
    refit = partial(fit_table, **options)
    model = refit(table)
    fit = IntervalFit(method, percentiles, n_missing, (), model, table, refit)
    return replace(fit, cautions=(*data_cautions, *model.cautions, *_limit_cautions(fit)))


def checked_percentiles(percentiles: Any) -> Percentiles:
    """Return a valid pair of percentiles, or raise."""
    problem = (
        "percentiles must be a rising pair between 0 and 100, such as (2.5, 97.5) or (None, 95), "
        f"got {percentiles!r}."
    )
    try:
        lower, upper = (None if p is None else float(p) for p in percentiles)
    except (TypeError, ValueError):
        raise InputError(problem) from None
    asked = [p for p in (lower, upper) if p is not None]
    if not asked or not (np.diff([0, *asked, 100]) > 0).all():
        raise InputError(problem)
    if upper is not None and upper < 1:
        raise InputError(f"{problem} They are per cent, not shares.")
    return lower, upper


def check_for_indirect_method(table: FrequencyTable) -> Iterator[str]:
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
        yield f"The results are coarse: the central 98% take only {distinct} distinct values."
    if table.n < ADVISED_INDIRECT_RESULTS:
        yield (
            f"There are only {table.n} results; an indirect method should have at least "
            f"{ADVISED_INDIRECT_RESULTS:,}."
        )
    spikes = spike_excess(table)
    if spikes.max() > 0.02 * table.n:
        yield (
            f"{spikes.max() / table.n:.0%} of the results form a spike at "
            f"{table.values[spikes.argmax()]:g}. If it is a default or a control, leave it out."
        )
    zeros = table.counts[0] if table.values[0] == 0 else 0
    if zeros > 0.1 * table.n and zeros > 3 * table.counts[1]:
        yield (
            f"{zeros / table.n:.0%} of the results are 0. If that means below the detection "
            "limit, state detection_limit."
        )


def _limit_cautions(fit: IntervalFit) -> Iterator[str]:
    limits = zip(
        ("lower", "upper"), (fit.lower, fit.upper), fit.limit_texts(), fit.censoring, strict=True
    )
    edges = fit.table.edges
    for name, limit, text, censoring in limits:
        if censoring != MEASURED:
            side = "below" if censoring == BELOW else "above"
            yield f"The {name} limit lies {side} the assay's range ({text}), so it has no number."
        elif limit <= 0 or np.isinf(limit):
            yield f"The {name} limit is {text}, so the model does not describe that tail."
        elif fit.method in INDIRECT_METHODS and (limit < edges[0] or limit > edges[-1]):
            yield f"The {name} limit, {text}, lies beyond every result, so it is an extrapolation."
    limits_asked = zip(fit.percentiles, (fit.lower, fit.upper), strict=True)
    reported = [p / 100 for p, limit in limits_asked if p is not None and np.isfinite(limit)]
    yield from fit.model.cautions_about(np.array(reported))
