"""Several methods on several groups, and their bias-ratio matrix against a standard."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.formatting import digits_for, span, with_interval
from thyrolib.intervals.bias import BR_THRESHOLD, bias_ratio
from thyrolib.intervals.core.direct import relative_ci_widths
from thyrolib.intervals.estimation import DIRECT_METHODS, INDIRECT_METHODS, estimate
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.intervals.result import FEWEST_RESAMPLES
from thyrolib.intervals.study.people import SEXES, sexes
from thyrolib.options import require_choice, require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import seed_sequence
from thyrolib.tables import with_columns

LIMITS = ["lower", "upper"]
CI_ENDS = ["lower_low", "lower_high", "upper_low", "upper_high"]
_RESAMPLES = 100


def study_groups(
    people: pd.DataFrame, labels: Mapping[str, str], *, by_sex: Sequence[str] = ()
) -> dict[str, pd.Series]:
    """Each analyte's results under its label; those in ``by_sex`` come last, with each sex's."""
    people = with_columns(people, [*labels, *by_sex], "people")
    groups = {label: people[column] for column, label in labels.items() if column not in by_sex}
    for column in by_sex:
        label = labels.get(column, column)
        groups[label] = people[column]
        for sex in SEXES:
            groups[f"{label}, {sex.lower()}"] = people.loc[sexes(people) == sex, column]
    return groups


def estimate_groups(
    groups: Mapping[str, ArrayLike],
    *,
    methods: Iterable[str] = INDIRECT_METHODS,
    resamples: int | Mapping[str, int] | None = _RESAMPLES,
    seed: int = 0,
) -> pd.DataFrame:
    """Fit each method to each group: central 95% intervals with their 90% confidence intervals.

    ``resamples`` is the size of each bootstrap, or of some methods' as in ``{"refiner": 20}``; None
    leaves out the confidence intervals. A method that finds no answer for a group leaves NaN and
    its reason, and does not stop the others.

    Returns
    -------
    pandas.DataFrame
        Indexed by ``group`` and ``method``: ``n``, ``lower``, ``upper``; the confidence intervals'
        ends ``lower_low``, ``lower_high``, ``upper_low``, ``upper_high``; ``widest_ci`` (as a share
        of the interval's width); ``failed`` resamples; and ``cautions``, as one text.
    """
    methods = [methods] if isinstance(methods, str) else list(methods)
    known = INDIRECT_METHODS + DIRECT_METHODS
    if not groups or not methods or not set(methods) <= set(known):
        raise InputError(
            f"Give at least one group, and methods from {', '.join(known)}; got {len(groups)} "
            f"groups and {methods}."
        )
    sizes = resamples if isinstance(resamples, Mapping) else dict.fromkeys(methods, resamples)
    for method, size in sizes.items():
        require_choice(method, known, "Each key of resamples")
        if size is not None:
            require_count(size, FEWEST_RESAMPLES, "resamples")
    seed_sequence(seed)  # a row would take a bad seed for its own failure
    index = pd.MultiIndex.from_product([list(groups), methods], names=["group", "method"])
    tasks = [(groups[group], method, sizes.get(method, _RESAMPLES)) for group, method in index]
    rows = run_tasks(partial(_row, seed=seed), tasks, label="Intervals")
    return pd.DataFrame(rows, index, ["n", *LIMITS, *CI_ENDS, "widest_ci", "failed", "cautions"])


def _row(task: tuple[ArrayLike, str, int | None], *, seed: int) -> dict[str, Any]:
    values, method, resamples = task
    row: dict[str, Any] = {}
    cautions: list[str] = []
    try:
        fit = estimate(values, method=method)
        row.update(n=fit.n, lower=fit.lower, upper=fit.upper)
        cautions += fit.cautions
        if resamples is not None:
            ci = fit.confidence_interval(resamples=resamples, seed=seed)
            with np.errstate(invalid="ignore"):  # an infinite limit has its own caution
                widths = relative_ci_widths([fit.lower, fit.upper], [ci.lower, ci.upper])
            row.update(zip(CI_ENDS, ci.lower + ci.upper, strict=True))
            row.update(widest_ci=widths.max(), failed=ci.failed)
    except InputError as error:
        cautions.append(str(error))
    return row | {"cautions": " ".join(cautions)}


def format_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """The result of `estimate_groups` for print, with each limit as "limit (low–high)"."""

    digits = list(map(digits_for, table["lower"], table["upper"]))

    def with_ci(side: str) -> list[str]:
        rows = table[[side, f"{side}_low", f"{side}_high"]].to_numpy(float)
        return [
            with_interval(limit, low, high, n)
            for (limit, low, high), n in zip(rows, digits, strict=True)
        ]

    columns = {
        "n": table["n"].map("{:,.0f}".format, na_action="ignore"),
        "Lower limit (90% CI)": with_ci("lower"),
        "Upper limit (90% CI)": with_ci("upper"),
    }
    if (table["cautions"] != "").any():
        columns["Cautions"] = table["cautions"]
    printed = pd.DataFrame(columns).rename(index=METHOD_NAMES)
    return printed.rename_axis([None] * table.index.nlevels)


def interval_grid(table: pd.DataFrame) -> pd.DataFrame:
    """The intervals of `estimate_groups` by group and method, with a star for a caution."""
    texts = [
        span(r.lower, r.upper, digits_for(r.lower, r.upper)) + "*" * bool(r.cautions)
        for r in table.itertuples()
    ]
    grid = pd.Series(texts, table.index).unstack()
    ordered = grid.loc[table.index.unique("group"), table.index.unique("method")]
    return ordered.rename(columns=METHOD_NAMES).rename_axis(index=None, columns=None)


def bias_matrix(table: pd.DataFrame, standard: pd.DataFrame) -> pd.DataFrame:
    """The `bias_ratio` of every limit: a row for each group, a column for each method and limit.

    ``table`` comes from `estimate_groups`. ``standard`` has ``lower`` and ``upper`` for each group;
    it may come from `estimate_groups` with one method.
    """
    standard = standard_by_group(standard, table)
    ratios = {
        (group, method): bias_ratio(tuple(limits), tuple(standard.loc[group, LIMITS]))
        for (group, method), limits in table[LIMITS].iterrows()
    }
    groups, methods = (table.index.unique(level) for level in ("group", "method"))
    columns = pd.MultiIndex.from_product([methods, LIMITS], names=["method", "limit"])
    absent = (np.nan, np.nan)
    rows = [[ratios.get((group, method), absent) for method in methods] for group in groups]
    return pd.DataFrame(np.reshape(rows, (len(groups), -1)), groups, columns)


def summarise_bias(matrix: pd.DataFrame) -> pd.DataFrame:
    """For each method in a `bias_matrix`, by its printed name: mean, largest and limits passed.

    A limit without an answer does not pass, and makes the mean and the largest NaN.
    """
    ratios = {METHOD_NAMES[m]: matrix[m].to_numpy() for m in matrix.columns.unique("method")}
    rows = [(r.mean(), r.max(), np.count_nonzero(r <= BR_THRESHOLD)) for r in ratios.values()]
    columns = ["Mean BR", "Largest BR", f"Limits within {BR_THRESHOLD}"]
    return pd.DataFrame(rows, list(ratios), columns)


def standard_by_group(standard: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """``standard`` indexed by group alone, checked to cover each group of ``table`` once."""
    standard = with_columns(standard, LIMITS, "standard")
    standard = standard.set_axis(standard.index.get_level_values(0))
    for group in table.index.unique("group"):
        if (found := (standard.index == group).sum()) != 1:
            raise InputError(
                f"standard must have one row for each group, but it has {found} for {group!r}. "
                "Fit it to the same groups, with one method."
            )
    return standard
