"""`estimate`: one way in to every method, with the checks that they share."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals import (
    bhattacharya,
    checks,
    em,
    hoffmann,
    kosmic,
    mixture,
    nonparametric,
    parametric,
    refiner,
    robust,
)
from thyrolib.intervals.checks import check_for_indirect_method, limit_cautions, peak_cautions
from thyrolib.intervals.companions.scale import robust_scores
from thyrolib.intervals.companions.suspicion import Suspicion, suspicion_from_table
from thyrolib.intervals.core.model import Model
from thyrolib.intervals.core.tabulation import Rows
from thyrolib.intervals.mixture.fitting import fit_screened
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

FEWEST_INDIRECT_RESULTS = checks.FEWEST_INDIRECT_RESULTS
ADVISED_INDIRECT_RESULTS = checks.ADVISED_INDIRECT_RESULTS


def estimate(
    values: ArrayLike,
    *,
    method: str = "mixture",
    counts: ArrayLike | None = None,
    percentiles: Percentiles = (2.5, 97.5),
    censoring: ArrayLike | None = None,
    detection_limit: float | None = None,
    steps: ArrayLike | None = None,
    companions: Any = None,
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
    steps
        The rounding width of each value, such as 1.287 for one decimal of ng/dL converted to
        pmol/L. The indirect methods work out from the counts whatever is not stated.
    companions
        A table of the same patients' other tests, row for row, with NaN where there is none.
        "mixture" uses it to tell a healthy tail from mild disease. Give test results only, not
        ids or ages, and see ``fit.companions`` for what they did. Keep the patients who lack this
        test, since they show whether it was ordered by reflex.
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
    rows = Rows.of(
        values, counts=counts, censoring=censoring, detection_limit=detection_limit, steps=steps
    )
    if companions is None:
        return estimate_rows(rows, method, percentiles, **options)
    if method != "mixture":
        raise InputError(f"{method} cannot use companions. Leave them out, or use 'mixture'.")
    if counts is not None:
        raise InputError("companions need one row per patient, so they cannot go with counts.")
    suspicion = suspicion_from_table(values, rows.numbers, companions)
    return estimate_rows(rows, method, percentiles, suspicion)


def estimate_rows(
    rows: Rows,
    method: str,
    percentiles: Percentiles = (2.5, 97.5),
    suspicion: Suspicion | None = None,
    **options: Any,
) -> IntervalFit:
    """`estimate` for arguments that have been checked. Only "mixture" heeds ``suspicion``."""
    indirect = method in INDIRECT_METHODS
    table = rows.unrounded_table() if indirect else rows.table()
    cautions: list[Caution] = list(check_for_indirect_method(table)) if indirect else []
    refit = partial((_INDIRECT | _DIRECT)[method], **options)
    fit = IntervalFit(method, percentiles, rows.n_missing, (), refit(table), table, refit)
    if suspicion and isinstance(model := fit.model, mixture.MixtureModel):
        flagged = suspicion.flagged(robust_scores(rows.numbers, rows.counts), rows.counts)
        kept = rows.only(~flagged).unrounded_table() if flagged.any() else table
        effect = suspicion.effect(1 - kept.n / table.n, fit.limit_texts(), (fit.lower, fit.upper))
        if suspicion.reach:
            model = fit_screened(model, table.n, kept, suspicion)
        fit = replace(fit, model=model, companions=effect)
        cautions += suspicion.cautions
    cautions += [*fit.model.cautions, *limit_cautions(fit, extrapolates=indirect)]
    if indirect:
        cautions += peak_cautions(table, fit.model)
    return replace(fit, cautions=tuple(cautions)) if cautions else fit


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
