"""A marker, a cohort and its covariates from a user's file."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.cutoff.cohort import Cohort, prepare_cohort
from thyrolib.cutoff.variables import MOST_CODES
from thyrolib.errors import InputError
from thyrolib.options import require_choice

if TYPE_CHECKING:
    from thyrolib.reading import Export, Table


def read_marker(
    path: str | PathLike[str],
    marker: str,
    *,
    columns: Mapping[str, str | None] | None = None,
    file_options: Mapping[str, Any] | None = None,
) -> "Export":
    """`thyrolib.reading.read_export` for one test, leaving sex, age and pregnancy unread.

    ``file_options`` holds any of that function's other options.
    """
    from thyrolib.reading import read_export  # slow to import

    known = set(inspect.signature(read_export).parameters) - {"path", "columns", "tests"}
    for option in file_options or {}:
        require_choice(option, sorted(known), "Each key of file_options")
    roles = dict.fromkeys(["sex", "age", "birth_date", "pregnant"]) | dict(columns or {})
    export = read_export(path, tests=[marker], columns=roles, **(file_options or {}))
    if problem := export[marker].problem:
        raise InputError(problem)
    return export


def cohort_in(export: "Export", marker: str, outcome: ArrayLike) -> Cohort:
    """`prepare_cohort` on one test of an export, with its patients and dates if it has them.

    ``outcome`` has an entry for every row of the file, as from ``export.table.flags``, and the
    cohort's ``rows`` are rows of the file.
    """
    results = export[marker]
    rows = np.arange(len(export.table))[results.rows]
    people = export.people.iloc[rows]
    ids = people.get("patient")
    cohort = prepare_cohort(
        results.values,
        np.asarray(outcome)[rows],
        censoring=results.censoring,
        patient_ids=None if ids is None else ids.where(ids >= 0),
        dates=people.get("date"),
    )
    return replace(cohort, rows=rows[cohort.rows])


def read_covariates(
    table: "Table", covariates: Sequence[str], *, categories: Sequence[str] = ()
) -> pd.DataFrame:
    """Columns of a `thyrolib.reading.Table`, as `adjusted_posterior` takes them.

    A column of measurements is read as numbers, and any text in it is missing. One of words, or of
    a few codes and words (0, 1, ">1"), is read as categories. So are those named in
    ``categories``, for codes such as ward numbers; they need not be in ``covariates`` too.
    """
    for option, names in {"covariates": covariates, "categories": categories}.items():
        if not isinstance(names, list | tuple):
            raise InputError(
                f'{option} must be a list of headings, such as ["Age"], not {names!r}.'
            )
    coded, columns = [table.column(name) for name in categories], {}
    for heading in [*map(table.column, covariates), *coded]:
        columns[heading] = table.text(heading).astype(object)
        if heading in coded:
            columns[heading] = columns[heading].astype("category")
            continue
        found = table.numbers(heading)
        is_plain = not (found.texts or found.censoring.any())
        if is_plain or pd.Series(found.values).nunique() > MOST_CODES:
            columns[heading] = pd.Series(found.values)
    return pd.DataFrame(columns, index=pd.RangeIndex(len(table)))
