"""Tables for reading: the participants, and several results side by side."""

from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from thyrolib.cutoff.bayes.adjusted import AdjustedPosterior
from thyrolib.cutoff.bayes.evidence import Evidence
from thyrolib.cutoff.bayes.exact import ExactPosterior
from thyrolib.cutoff.classical import ClassicalCutoff
from thyrolib.cutoff.variables import MOST_CODES, as_variable
from thyrolib.errors import InputError
from thyrolib.formatting import number, with_interval

Fit = ExactPosterior | AdjustedPosterior | ClassicalCutoff

_MOST_CATEGORIES = 30


def with_intervals(summary: pd.DataFrame, *, digits: int = 3) -> pd.Series:
    """Write each row of a summary as "estimate (low to high)"."""
    rows = summary.iloc[:, :3].to_numpy()
    texts = [
        with_interval(estimate, low, high, digits, between=" to ") for estimate, low, high in rows
    ]
    return pd.Series(texts, summary.index, name="Estimate (95% interval)")


def compare(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """One row of text for each named result, with 95% intervals and what the data support.

    Use it for methods, subgroups, priors or adjustments. A `ClassicalCutoff` is bootstrapped, and
    takes the verdict of the first posterior of the same data, if there is one. An
    `AdjustedPosterior` has an odds ratio in place of the two risks.
    """
    rows = {}
    for name, fit in fits.items():
        if isinstance(fit, ClassicalCutoff):
            cutoff, npv, ppv = fit.confidence_interval().table.loc[["cutoff", "npv", "ppv"]].values
            others = {"PPV": ppv, "1 − NPV": 1 - npv[[0, 2, 1]]}
        elif isinstance(fit, AdjustedPosterior):
            cutoff, odds_ratio = fit.summary().to_numpy()
            others = {"Odds ratio": odds_ratio}
        else:
            cutoff, p1, p2 = fit.summary().to_numpy()
            others = {"PPV": p2, "1 − NPV": p1}
        rows[name] = {
            "People": fit.sample.marker.size,
            "Cutoff": with_interval(*cutoff, between=" to "),
            **with_intervals(pd.DataFrame(others).T, digits=2),
            "The data show": _finding(_evidence(fit, fits.values())),
        }
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(list(rows)).fillna("–")
    return table[sorted(table, key=lambda heading: heading == "The data show")]


def _evidence(fit: Fit, others: Iterable[Fit]) -> Evidence:
    """A classical cutoff has no prior, so it shares the verdict of a posterior of the same data."""
    if isinstance(fit, ClassicalCutoff):
        for other in others:
            is_crude = not (isinstance(other, ClassicalCutoff) or other.sample.missing)
            if is_crude and np.array_equal(other.sample.splits(), fit.sample.splits()):
                return other.evidence
    return fit.evidence


def _finding(evidence: Evidence) -> str:
    return {
        "step": "A step",
        "smooth": f"A smooth risk, {evidence.shape}",
        "unclear": "A step or a smooth risk",
        "opposite": "The other direction",
        "none": "No clear association",
    }[evidence.finding]


def describe(
    groups: Mapping[str, pd.DataFrame], *, categories: Collection[str] | None = None
) -> pd.DataFrame:
    """Table 1: one column of text for each named group, one row for each of its variables.

    A 0/1 variable, and each category of a text, categorical or coded one, is given as n (%). Any
    other is given as mean ± SD if the first group passes a Kolmogorov-Smirnov test of normality at
    5%, and otherwise as median (quartiles). The test has Lilliefors's correction, since the mean
    and SD come from the same data. Missing values are left out, and counted in a row of their own.

    Parameters
    ----------
    groups
        Each group's people, with the same columns.
    categories
        The columns whose numbers are codes. By default they are those that hold at most ten
        different whole numbers, each twice or more on average.
    """
    everyone = pd.concat(groups.values(), ignore_index=True)
    if strays := [name for name in categories or () if name not in everyone]:
        raise InputError(
            f"categories must name columns, but {strays[0]!r} is not among {list(everyone)}. "
            "Give a list of their names."
        )
    ends = np.cumsum([0, *map(len, groups.values())])
    rows: dict[str, list[str]] = {}
    for name in next(iter(groups.values())):
        column = as_variable(everyone[name], f"Column {name!r}")
        if _is_coded(column) if categories is None else name in categories:
            column = column.astype("category")
        parts = [column.iloc[start:stop] for start, stop in pairwise(ends)]
        rows |= _described(name, column, [part.dropna() for part in parts])
        if column.isna().any():
            rows[f"{name}, missing"] = [*(f"{part.isna().sum():,}" for part in parts), "–"]
    headings = [f"{name} (n = {len(group):,})" for name, group in groups.items()]
    return pd.DataFrame.from_dict(rows, orient="index", columns=[*headings, "Normality, p"])


def _is_coded(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return False
    codes = column.dropna().unique()
    return codes.size <= min(MOST_CODES, column.count() / 2) and (codes % 1 == 0).all()


def _described(name: object, column: pd.Series, parts: list[pd.Series]) -> dict[str, list[str]]:
    from statsmodels.stats.diagnostic import lilliefors

    def counted(value: object) -> list[str]:
        found = [part.astype(object) == value for part in parts]
        return [*(f"{c.sum()} ({100 * c.mean():.1f})" if len(c) else "–" for c in found), "–"]

    if column.dropna().astype(object).isin([0, 1]).all():
        return {f"{name}, n (%)": counted(1)}
    if isinstance(column.dtype, pd.CategoricalDtype):
        if len(levels := column.cat.remove_unused_categories().cat.categories) > _MOST_CATEGORIES:
            raise InputError(
                f"Column {name!r} must have at most {_MOST_CATEGORIES} categories, but it has "
                f"{len(levels)}. Group them, or leave it out if it is an id or free text."
            )
        labels = [f"{level:.12g}" if isinstance(level, float) else level for level in levels]
        return {
            f"{name}: {label}, n (%)": counted(level)
            for label, level in zip(labels, levels, strict=True)
        }
    p = lilliefors(parts[0])[1] if parts[0].nunique() > 3 else np.nan
    # The test's table of p-values ends at 0.001.
    check = "≤ 0.001" if p < 0.00101 else number(p, 2)
    if p >= 0.05:
        texts = [f"{number(part.mean())} ± {number(part.std(), 2)}" for part in parts]
        return {f"{name}, mean ± SD": [*texts, check]}
    quartiles = pd.DataFrame([part.quantile([0.5, 0.25, 0.75]) for part in parts])
    return {f"{name}, median (quartiles)": [*with_intervals(quartiles), check]}
