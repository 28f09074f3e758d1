"""Checks on the columns that the three studies and the metrics are given."""

from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.errors import InputError

OLDEST_AGE = 120


def as_column(column: ArrayLike, rule: str) -> pd.Series:
    """Anything with one dimension, as a Series."""
    if np.ndim(column) != 1:
        raise InputError(f"{rule} in one column, but its shape is {np.shape(column)}. Select one.")
    given = column if isinstance(column, pd.Series) else pd.Series(column)
    if isinstance(given.dtype, pd.CategoricalDtype) and given.cat.categories.dtype.kind == "f":
        return given.astype(given.cat.categories.dtype)
    return given


def as_floats(column: ArrayLike, rule: str, remedy: str) -> NDArray[np.float64]:
    """One column as floats, with NaN where missing or blank. Words and dates are refused."""
    given = as_column(column, rule)
    if given.dtype.kind not in "biuf":
        cells = given.astype(object).map(
            lambda cell: str(cell) if type(cell) is np.float32 else cell
        )
        numbers = pd.to_numeric(cells.astype(object), errors="coerce")
        unreadable = given[numbers.isna() & given.notna()]
        if len(unreadable := unreadable[unreadable.astype(str).str.strip() != ""]):
            raise InputError(f"{rule}, but it holds {unreadable.iloc[0]!r}. {remedy}")
        given = numbers
    if given.dtype.kind == "f" and given.dtype.itemsize == 4:
        # Widened as it is, 1.7 becomes 1.70000005, which lies above a limit of 1.7.
        position, distinct = pd.factorize(
            given.to_numpy("f4", na_value=np.nan), use_na_sentinel=False
        )
        return distinct.astype(str).astype(float)[position]
    return given.to_numpy(dtype=float, na_value=np.nan)


def as_outcomes(outcome: ArrayLike) -> NDArray[np.float64]:
    """An outcome as 0, 1 or NaN."""
    rule, remedy = "outcome must be binary (0 or 1)", "Code the event as 1 and its absence as 0."
    values = as_floats(outcome, rule, remedy)
    if (other := values[(values != 0) & (values != 1) & ~np.isnan(values)]).size:
        raise InputError(f"{rule}, but it holds {other[0]:g}. {remedy}")
    return values


def require_aligned(**columns: object) -> None:
    """Refuse pandas columns (or indexes) that put one label at different positions.

    Rows are paired by position. Indexes with no label in common say nothing about the pairing.
    """
    indexes = [
        (name, column.index if isinstance(column, pd.Series) else column)
        for name, column in columns.items()
        if isinstance(column, pd.Series | pd.Index)
    ]
    for (first, expected), (second, found) in combinations(indexes, 2):
        if not found.equals(expected) and not set(found).isdisjoint(expected):
            raise InputError(
                f"{first} and {second} must list the same people in the same order, but their "
                f"indexes differ. Take both from one table, or give {second}.to_numpy() if the "
                "order is right."
            )


def require_one_kind_of_id(ids: ArrayLike, argument: str) -> None:
    """Refuse ids that mix numbers and text, since 7 and "7" would count as two patients."""
    given = pd.Series(ids)
    if given.dtype != object:
        return
    kinds = {isinstance(each, str): each for each in given.dropna().unique()}
    if len(kinds) > 1:
        raise InputError(
            f"{argument} must be all numbers or all text, but there are both, such as "
            f"{kinds[False]} and {kinds[True]!r}. Read the ids as text everywhere."
        )
