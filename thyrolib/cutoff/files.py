"""A cohort, with its covariates, from a user's file."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.cutoff.cohort import Cohort, prepare_cohort
from thyrolib.cutoff.variables import MOST_CODES
from thyrolib.errors import InputError
from thyrolib.options import require_choice
from thyrolib.repeats import refuse_unnamed_ids

if TYPE_CHECKING:
    from thyrolib.reading import Export, Table


@dataclass(frozen=True, eq=False, repr=False)
class FileCohort(Cohort):
    """What `read_cohort` returns: a `Cohort` whose ``rows`` are rows of the file.

    Attributes
    ----------
    label
        The marker's name and unit, for an axis.
    covariates
        A row for each person, as `adjusted_posterior` takes them.
    export, answers
        The file as read, and 1, 0 or NaN for the outcome in each of its rows.
    """

    label: str
    covariates: pd.DataFrame
    export: "Export"
    answers: NDArray[np.floating]

    def covariates_to_show(self) -> pd.DataFrame:
        """The covariates for `describe`, without any text so rare that it could name a patient."""
        shown = self.covariates.copy()
        for heading in shown.select_dtypes(exclude="number"):
            texts = shown[heading].astype(object)
            is_rare = texts.notna() & ~texts.isin(self.export.table.shown(heading))
            shown[heading] = texts.mask(is_rare, "(rare values)").astype("category")
        return shown


def read_cohort(
    path: str | PathLike[str],
    marker: str,
    outcome: str,
    *,
    event: object = None,
    no_event: object = None,
    unknown: object = None,
    covariates: Sequence[str] = (),
    categories: Sequence[str] = (),
    columns: Mapping[str, str | None] | None = None,
    file_options: Mapping[str, Any] | None = None,
) -> FileCohort:
    """Read each patient's first complete row from a file. No one is left out by age or sex.

    If no column is known for the patient's id but one behaves like it, an error asks which it is.

    Parameters
    ----------
    path, marker, outcome
        The file, a column's heading or a test's name, and the heading of the outcome.
    event, no_event, unknown
        The outcome's values, as ``yes``, ``no`` and ``unknown`` of `thyrolib.reading.Table.flags`.
    covariates, categories
        Headings. A column of measurements is read as numbers, and any text in it is missing. One of
        words, or of a few codes and words (0, 1, ">1"), is read as categories. So are those named
        in ``categories``, for codes such as ward numbers; they need not be in ``covariates`` too.
    columns, file_options
        The ``columns`` of `thyrolib.reading.read_export`, and any of its other options.
    """
    from thyrolib.reading import read_export  # slow to import

    known = set(inspect.signature(read_export).parameters) - {"path", "columns", "tests"}
    for option in file_options or {}:
        require_choice(option, sorted(known), "Each key of file_options")
    roles = dict.fromkeys(["sex", "age", "birth_date", "pregnant"]) | dict(columns or {})
    export = read_export(path, tests=[marker], columns=roles, **(file_options or {}))
    results, table = export[marker], export.table
    if results.problem:
        raise InputError(results.problem)
    names = ("EVENT", "NO_EVENT", "UNKNOWN")  # in capitals, to stand apart from those plain words
    answers = table.flags(outcome, yes=event, no=no_event, unknown=unknown, option=names)
    refuse_unnamed_ids(export, answers)
    rows = np.arange(len(table))[results.rows]
    people = export.people.iloc[rows]
    ids = people.get("patient")
    cohort = prepare_cohort(
        results.values,
        answers[rows],
        censoring=results.censoring,
        patient_ids=None if ids is None else ids.where(ids >= 0),
        dates=people.get("date"),
    )
    counted = {"People analysed": "People analysed, one a row: no patient id was found"}
    exclusions = cohort.exclusions.rename(counted if ids is None else {})
    cohort = replace(cohort, rows=rows[cohort.rows], exclusions=exclusions)
    return FileCohort(
        **vars(cohort),
        label=f"{results.name} ({results.unit or 'unit not stated'})",
        covariates=_covariates(table, covariates, categories).iloc[cohort.rows],
        export=export,
        answers=answers,
    )


def _covariates(
    table: "Table", covariates: Sequence[str], categories: Sequence[str]
) -> pd.DataFrame:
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
