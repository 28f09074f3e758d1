"""The paper's two sets, from a laboratory's own files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.intervals.study.conclusions import HORMONES
from thyrolib.intervals.study.selection import (
    CONDITIONS,
    MEASUREMENTS,
    Selection,
    can_balance,
    select_marked,
    select_reference_set,
    select_routine,
)
from thyrolib.intervals.study.sets import Study
from thyrolib.options import require_choice
from thyrolib.reading import Analyte, Export, conversion_factor, read_export
from thyrolib.spelling import examples

File = str | PathLike[str]

_FEWEST_REFERENCE_RESULTS = 20
_FEWEST_WHEN_BALANCED = 240  # EP28's 120 for each sex
_ANTIBODY_LIMITS = ("tpoab_limit", "tgab_limit")
_RULES = (*_ANTIBODY_LIMITS, "exclude", "period", "balance", "size", "seed")
_WAYS = (
    "Set reference= to the column that marks your reference group, such as 'Healthy' or "
    "('Group', 'donor'); to a second file; or to True if everyone is healthy."
)


def read_study(
    path: File,
    *,
    reference: File | bool | tuple[str, Any] | Mapping[str, Any] | None = None,
    tests: Sequence[str] = (),
    rules: Mapping[str, Any] | None = None,
    columns: Mapping[str, str | None] | None = None,
    **options: Any,
) -> Study:
    """Make the Reference set and the Test set of Zhong 2023 from an export.

    Both keep to ages 18-59 and leave out pregnancies, as far as the file says. The Test set is
    drawn from all the records of ``path``.

    Parameters
    ----------
    reference
        Who is healthy: a yes-or-no column; a column and the value that marks them; a second file;
        `read_export`'s arguments for a second file that needs other options; or True for everyone.
        None applies the paper's rules.
    tests
        By default, those of the paper's five hormones that the file has, or else all its tests.
    rules
        Options of `select_reference_set`. The two antibody limits must be given.
    columns, **options
        As in `read_export`. ``columns`` may also name "bmi", "systolic", "diastolic", "tpoab" and
        "tgab", for the rules.
    """
    columns = dict(columns or {})
    headings = {name: columns.pop(name, None) or name for name in MEASUREMENTS}
    options |= {"columns": columns}
    export = read_export(path, tests=tests, **options)
    analytes, notes = _chosen(export, tests)
    records = _records(export, analytes)
    second_file = None
    if reference is None:
        everything = read_export(path, **options) if tests else export
        healthy = _by_rules(everything, records, headings, dict(rules or {}))
    elif rules:
        raise InputError("Give reference= or rules=, not both: each says who is healthy.")
    elif (marked := _marked(export, reference)) is not None:
        healthy = select_marked(records, marked[records.index], [a.name for a in analytes])
        notes.append("As in the paper, the reference group's records are open to the Test set too.")
    else:
        given = reference if isinstance(reference, Mapping) else {"path": reference, **options}
        healthy = _from_second_file({**given, "tests": tests}, analytes)
        second_file = given["path"]

    counts = healthy.people.reindex(columns=[a.name for a in analytes]).count()
    scarce = [a for a in analytes if counts[a.name] < _FEWEST_REFERENCE_RESULTS]
    if scarce:
        problem = (
            f"The reference group has under {_FEWEST_REFERENCE_RESULTS} results of "
            f"{', '.join(a.name for a in scarce)} from ages 18-59, too few for a standard."
        )
        if tests or len(scarce) == len(analytes):
            raise InputError(f"{problem} Check reference= and tests=.")
        notes.append(f"{problem} They are left out.")
    labels = {a.name: _label(a) for a in analytes if counts[a.name] >= _FEWEST_REFERENCE_RESULTS}
    return Study(healthy, select_routine(records), labels, notes, second_file=second_file)


def read_routine(
    path: File, *, test: str | None = None, **options: Any
) -> tuple[pd.Series, list[str]]:
    """One test's results in the untrimmed Test set, named by its label, and notes on them.

    ``test`` is by default the first that `read_study` would take. The options are `read_export`'s.
    """
    export = read_export(path, tests=[test] if test else [], **options)
    analytes, notes = _chosen(export, [test] if test else [], most=1)
    selection = select_routine(_records(export, analytes))
    results = selection.people[analytes[0].name].rename(_label(analytes[0]))
    removed = selection.flow["Removed"]
    if steps := [f"{step[0].lower()}{step[1:]} ({n:,})" for step, n in removed.items() if n]:
        total = selection.flow["Remaining"].iloc[0]
        notes.insert(0, f"Left out of {total:,} records: {'; '.join(steps)}.")
    return results, [*notes, *selection.notes]


def _chosen(
    export: Export, tests: Sequence[str], most: int | None = None
) -> tuple[list[Analyte], list[str]]:
    every = [analyte for analyte in export.analytes if tests or not analyte.rare]
    hormones = [analyte for analyte in every if analyte.test.lower() in HORMONES]
    analytes = (every if tests else hormones or every)[:most]
    notes = _reading_notes(analytes)
    if others := [analyte.name for analyte in every if not any(analyte is a for a in analytes)]:
        notes.append(f"The file also has {examples(others, 8)}, which the settings can ask for.")
    return analytes, notes


def _reading_notes(analytes: list[Analyte]) -> list[str]:
    notes = []
    for analyte in analytes:
        notes += [f"{analyte.name}: {note}" for note in analyte.notes]
        if lost := [f"{why.lower()} ({n:,})" for why, n in analyte.unusable.items() if n]:
            notes.append(f"Rows without a usable {analyte.name}: {'; '.join(lost)}.")
    return notes


def _label(analyte: Analyte) -> str:
    return f"{analyte.name} ({analyte.unit})" if analyte.unit else analyte.name


def _by_visit(export: Export) -> Export:
    # Without tests to bring together, a long file that lacks ids or dates keeps a visit per row.
    return replace(export, analytes=())


def _results(visits: Export, analyte: Analyte) -> Any:
    if analyte.problem:
        raise InputError(f"{analyte.name} cannot be used. {analyte.problem}")
    return visits.results_by_visit(analyte).as_written()


def _records(export: Export, analytes: list[Analyte]) -> pd.DataFrame:
    """The visits with any of these tests, in order of date, indexed by their place among all."""
    visits = _by_visit(export)
    frame = visits.to_frame()
    absent = {"patient": frame.index, "age": np.nan, "sex": None}
    frame = frame.assign(**{name: fill for name, fill in absent.items() if name not in frame})
    frame = frame.assign(**{analyte.name: _results(visits, analyte) for analyte in analytes})
    return frame.dropna(subset=[analyte.name for analyte in analytes], how="all")


def _flags(export: Export, column: str, **codes: Any) -> pd.Series:
    flags = pd.Series(export.table.flags(column, **codes))
    return flags.groupby(_by_visit(export).visits).max()


def _marked(export: Export, reference: Any) -> pd.Series | None:
    """Which visits are the reference group's, or None if ``reference`` is a second file."""
    if isinstance(reference, bool):
        return pd.Series(reference, np.unique(_by_visit(export).visits))
    if isinstance(reference, tuple | list) and len(reference) == 2:
        column, value = reference
        return _flags(export, column, yes=value, no=..., option="The value in reference=") == 1
    if isinstance(reference, Mapping) and "path" in reference:
        return None
    if not isinstance(reference, str | PathLike):
        raise InputError(f"{reference!r} names no reference group. {_WAYS}")
    if Path(reference).expanduser().is_file():
        return None
    try:
        column = export.table.column(str(reference))
    except InputError as error:
        raise InputError(f"{error} Nor is it a file. {_WAYS}") from error
    return _flags(export, column, option=f"reference=({column!r}, value)") == 1


def _from_second_file(arguments: dict[str, Any], analytes: list[Analyte]) -> Selection:
    """Everyone in the file, with the results that it shares with the first, in the same units."""
    try:
        export = read_export(**arguments)
        own = {analyte.name: analyte for analyte in export.analytes}
        shared = [analyte for analyte in analytes if analyte.name in own]
        if not shared:
            raise InputError(f"It has none of {examples(a.name for a in analytes)}.")
        found = [_in_unit_of(a, own[a.name], labelled="units" in arguments) for a in shared]
        records = _records(export, found)
        selection = select_marked(records, np.ones(len(records)), [a.name for a in found])
    except InputError as error:
        raise InputError(
            f"In the reference file: {error} To read it with options of its own, give them like "
            'reference={"path": ..., "columns": ...}.'
        ) from error
    notes = [f"Reference file: {note}" for note in _reading_notes(found)]
    notes += [
        f"A file gives no unit for {a.name}, so check that both use the same one."
        for a in shared
        if not (a.unit and own[a.name].unit)
    ]
    return replace(selection, notes=(*selection.notes, *notes))


def _in_unit_of(routine: Analyte, reference: Analyte, *, labelled: bool) -> Analyte:
    """The reference results in the routine ones' unit. A unit that a file lacks is checked."""
    if routine.problem or reference.problem or np.isnan(reference.values).all():
        return reference
    if stated := bool(routine.unit and reference.unit):
        if (factor := conversion_factor(routine.test, reference.unit, routine.unit)) is None:
            raise InputError(
                f"{routine.name} is in {reference.unit}, which cannot be converted to "
                f"{routine.unit}."
            )
        reference = replace(reference, values=reference.values * factor, unit=routine.unit)
    low, usual, high = np.nanquantile(routine.values, [0.1, 0.5, 0.9])
    if (labelled or not stated) and not low <= (median := np.nanmedian(reference.values)) <= high:
        raise InputError(
            f"The median of {routine.name} is {number(median)}, against {number(usual)} in the "
            "first file, so their units seem to differ. State each file's own, as in "
            f'{{"units": {{"{routine.name}": "UNIT"}}}}.'
        )
    return reference


def _by_rules(
    export: Export, records: pd.DataFrame, headings: dict[str, str], rules: dict[str, Any]
) -> Selection:
    for rule in rules:
        require_choice(rule, _RULES, "Each key of rules=")
    visits, found = _by_visit(export), {}
    exclude = rules.pop("exclude", CONDITIONS)
    exclude = [exclude] if isinstance(exclude, str) else list(exclude)
    try:
        for name, heading in headings.items():
            if any(analyte.is_called(heading) for analyte in export.analytes):
                found[name] = pd.Series(_results(visits, export[heading]))
            else:
                heading = export.table.column(heading)
                found[name] = visits.to_frame([heading])[heading]
        found |= {column: _flags(export, column) for column in exclude}
    except InputError as error:
        raise InputError(
            f"{_WAYS} The paper's rules cannot choose one from this file. {error} If it has what "
            f"they need, name the headings of {', '.join(MEASUREMENTS)} with columns= and the "
            "conditions that exclude under 'exclude' in rules=."
        ) from error
    if not set(_ANTIBODY_LIMITS) <= set(rules):
        raise InputError(
            "The paper's rules need your assay's highest negative antibody results. Give them like "
            "rules={'tpoab_limit': 34, 'tgab_limit': 115}, which are the paper's."
        )
    records = records.assign(**found)
    rules["exclude"] = exclude + ["pregnant"] * ("pregnant" in records)
    unsampled = {rule: value for rule, value in rules.items() if rule not in ("balance", "size")}
    eligible = select_reference_set(records, balance=False, **unsampled)
    if unsampled != rules or can_balance(eligible.people, _FEWEST_WHEN_BALANCED):
        return select_reference_set(records, **rules)
    note = "The Reference set is not balanced by sex and age, which would leave too few."
    return replace(eligible, notes=(note,))
