"""Finding a study's columns in a user's table."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.censoring import Results
from thyrolib.errors import InputError
from thyrolib.sex import as_sex

_OTHER_NAME = {"person": "patient", "patient": "person"}


def with_columns(table: pd.DataFrame, columns: Iterable[str], argument: str) -> pd.DataFrame:
    """The table with each of these columns once, so that one table serves all three studies.

    A column may be headed in another letter case, ``patient`` and ``person`` stand for each other,
    and ``female`` is made from ``sex``.
    """
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"{argument} must be a pandas DataFrame, but it is a {type(table).__name__}. Give a "
            "table with named columns: export.to_frame(), or for one row, table.iloc[[row]]."
        )
    headings = list(table.columns)
    for name in columns:
        wanted = "sex" if name == "female" else _OTHER_NAME.get(name)
        found = (
            [heading for heading in headings if heading == name]
            or [heading for heading in headings if str(heading).casefold() == str(name).casefold()]
            or [heading for heading in headings if str(heading).casefold() == wanted]
        )
        if len(found) != 1:
            problem = f"it has {len(found)} of that name" if found else "it is missing"
            raise InputError(
                f"{argument} must have one column {name!r}, but {problem}. Its columns are "
                f"{headings}. Add or rename the column."
            )
        if found != [name]:
            column = table[found[0]]
            if name == "female" and str(found[0]).casefold() == wanted:
                column = np.array([1, 0, np.nan])[as_sex(column, found[0]).codes]
            table = table.assign(**{name: column})
    return table


def results_in(table: pd.DataFrame, column: str, argument: str) -> Results:
    """One column's results."""
    given = with_columns(table, [column], argument)[column]
    return Results.of(given, f"Column {column!r} of {argument}")


def numbers_in(table: pd.DataFrame, columns: Iterable[str], argument: str) -> NDArray[np.float64]:
    """The columns as floats: NaN where missing, and a censored result at its limit."""
    columns = list(columns)
    table = with_columns(table, columns, argument)
    values = np.empty((len(table), len(columns)))
    for position, name in enumerate(columns):
        values[:, position] = results_in(table, name, argument).values
    return values
