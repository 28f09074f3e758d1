"""Tukey's fences on a Box-Cox scale."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.censoring import ABOVE, BELOW
from thyrolib.errors import InputError
from thyrolib.intervals.core.boxcox import fit_boxcox
from thyrolib.intervals.core.tabulation import parse_results, tabulate
from thyrolib.tables import with_columns

_REACH = 1.5


def tukey_fences(values: ArrayLike) -> tuple[float, float]:
    """The values 1.5 interquartile ranges beyond the quartiles, on a fitted Box-Cox scale.

    Tied results are spread over their rounding range, so coarse rounding does not make the
    quartiles jump.
    """
    table = tabulate(values)[0]
    if max(table.n_below, table.n_above) >= table.n / 4:
        raise InputError(
            "A quarter or more of the results are censored at one end, so a quartile is unknown "
            "and there are no fences. Keep all the results."
        )
    scale = fit_boxcox(table)
    first, third = scale.z_score(table.quantile([0.25, 0.75]))
    reach = _REACH * (third - first)
    low, high = scale.value_at([first - reach, third + reach])
    return float(low), float(high)


def remove_outliers(
    people: pd.DataFrame, analytes: Iterable[str], *, by: Sequence[str] = ("sex", "age_band")
) -> pd.DataFrame:
    """A copy in which results beyond their subgroup's `tukey_fences` are missing.

    Each analyte is judged alone, so a person keeps their other results. A censored result goes only
    if it is certainly beyond a fence. With ``by=()`` everyone is one group.
    """
    analytes, by = ([names] if isinstance(names, str) else list(names) for names in (analytes, by))
    people = with_columns(people, [*analytes, *by], "people")
    keys = by or np.zeros(len(people))
    subgroups = people.groupby(keys, observed=True, dropna=False).indices
    kept = people.copy()
    for analyte in analytes:
        outlier = np.zeros(len(people), bool)
        for name, rows in subgroups.items():
            results = people[analyte].iloc[rows]
            try:
                low, high = tukey_fences(results)
            except InputError as error:
                raise InputError(f"{analyte} in {name if by else 'everyone'}: {error}") from error
            numbers, sides = parse_results(results)
            outlier[rows] = (numbers < low) & (sides != ABOVE) | (numbers > high) & (sides != BELOW)
        kept[analyte] = people[analyte].mask(outlier)
    return kept
