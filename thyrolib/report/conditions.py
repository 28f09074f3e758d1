"""``exclude`` and ``only``: choosing rows by any column, or by another test of the same sample."""

import csv
import operator
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.censoring import ABOVE, BELOW, MEASURED, Results
from thyrolib.errors import InputError
from thyrolib.reading import Analyte, Export
from thyrolib.reading.names import age_scale
from thyrolib.report.in_use import NUMBER, to_unit_of
from thyrolib.report.trimesters import completed_weeks

_CONDITION = re.compile(r"\s*([^<>=≤≥!]+?)\s*(<=|>=|!=|==?|[<>≤≥])\s*(.*?)\s*")
_SIGNS = {"<=": "≤", ">=": "≥", "==": "="}
_ORDERINGS = {"<": operator.lt, "≤": operator.le, ">": operator.gt, "≥": operator.ge}
_SAME_NUMBER = 2e-7

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Condition:
    """One condition, applied to every row of an export.

    Attributes
    ----------
    wording
        The condition for print, with no text that is too rare to show.
    removals
        The rows that it leaves out, by reason.
    heading
        The column that it is on, or "" for a test.
    spared
        The test that it is not applied to, since it would cut off that test's own tail; or "".
    """

    option: str
    wording: str
    removals: dict[str, Mask]
    heading: str = ""
    spared: str = ""


def parse_condition(text: object, option: str) -> tuple[str, str, str]:
    """The name, the sign and the rest of a condition such as ``ward=ICU`` or ``TPOAb<34``."""
    parts = _CONDITION.fullmatch(text) if isinstance(text, str) else None
    if not parts:
        raise InputError(
            f"{option} (--{option}) must look like ward=ICU,Endocrine or TPOAb<34, got {text!r}."
        )
    return parts[1], _SIGNS.get(parts[2], parts[2]), parts[3]


def apply_condition(export: Export, text: str, option: str) -> Condition:
    """Find the rows that ``option``, "exclude" or "only", leaves out."""
    name, sign, rest = parse_condition(text, option)
    called = f"{option} (--{option})"
    headings = {heading.casefold() for heading in export.table.columns}
    if sign == "=" and re.match(r"[<>≤≥]", rest) and _test_named(export, name):
        name, sign, rest = parse_condition(name + rest, option)  # as an interval in use is written
    by_text = sign not in _ORDERINGS and name.casefold() in headings
    test = None if by_text else _test_named(export, name)
    if test and (sign in _ORDERINGS or "value" in export.columns):
        number, unit = _number_and_unit(rest, text, called)
        limit = number * to_unit_of(test, unit, f"{called} on {test.name}", f"{sign}{number:g}")
        holds, fails = _by_sample(export, test, sign, limit)
        wording = f"{test.name} {sign} {number:g} {unit or test.unit}".strip()
        heading, spared = "", test.name if sign in _ORDERINGS else ""
        unknown = f"No {test.name} result of the same sample that settles it"
    else:
        heading, spared = heading_named(export, name, called), ""
        unknown = f"No number in {heading} that settles it"
        if sign in _ORDERINGS:
            number, unit = _number_and_unit(rest, text, called)
            if unit:
                raise InputError(f"{called} takes a bare number for {heading!r}, got {text!r}.")
            holds, fails = _compared(_numbers(export, heading, called), sign, number)
            wording = f"{heading} {sign} {number:g}"
        else:
            holds, listed = _among(export, heading, rest, called)
            holds = holds if sign == "=" else ~holds
            fails, wording = ~holds, f"{heading} {'=' if sign == '=' else '≠'} {listed}"
    if option == "exclude":
        return Condition(option, wording, {f"Excluded: {wording}": holds}, heading, spared)
    removals = {f"Not {wording}": fails, unknown: ~(holds | fails)}
    return Condition(option, wording, removals, heading, spared)


def heading_named(export: Export, name: str, called: str) -> str:
    """The column with this heading or, failing that, this role."""
    try:
        return export.table.column(name)
    except InputError as error:
        if name.casefold() in export.columns:
            return export.columns[name.casefold()]
        raise InputError(f"{called} names {name!r}. {error}") from None


def _test_named(export: Export, name: str) -> Analyte | None:
    with suppress(InputError):
        return export[name]
    if name not in (*export.columns, *export.columns.values()):
        with suppress(InputError):  # it may be in the file, though not among those to be fitted
            return replace(export, analytes=export.all_tests)[name]
    return None


def _number_and_unit(rest: str, text: str, called: str) -> tuple[float, str]:
    parts = re.fullmatch(rf"(-?){NUMBER}(\s+\S.*|[^\d\s.,/-].*|)", rest)
    if not parts or re.match(r"-?[1-9]\d{0,2},\d{3}(?!\d)", rest):
        raise InputError(
            f"{called} needs one number after the sign, with no thousands separator, got {text!r}. "
            "For dates use since and until (--since, --until)."
        )
    return float(parts[1] + parts[2].replace(",", ".")), parts[3].strip()


def _by_sample(export: Export, test: Analyte, sign: str, limit: float) -> tuple[Mask, Mask]:
    """Whether any result of the test in each row's sample meets the condition, and any does not."""
    if test.problem:
        raise InputError(f"The test {test.name!r} cannot choose rows. {test.problem}")
    visits = export.visits
    own, found = visits[test.rows], np.zeros((2, visits.max() + 1), bool)
    if np.isin(visits, own, kind="table").sum() == len(own) < len(visits):
        raise InputError(
            f"The test {test.name!r} cannot choose rows, since no other result is of the same "
            "patient and day as one of its own. Name the columns of patients and dates with "
            "columns (--column)."
        )
    outcomes = _compared(Results(test.values, test.censoring), sign, limit)
    for of_visit, rows in zip(found, outcomes, strict=True):
        of_visit[own[rows]] = True
    return found[0][visits], found[1][visits]


def _compared(results: Results, sign: str, limit: float) -> tuple[Mask, Mask]:
    """Which results are known to meet a condition, and which not to. "<50" settles no "<34"."""
    near = np.isclose(results.values, limit, rtol=_SAME_NUMBER, atol=0)
    values, sides = np.where(near, limit, results.values), results.censoring
    if sign not in _ORDERINGS:
        equal = near & (sides == MEASURED)
        other = ~equal & ~np.isnan(values)
        return (equal, other) if sign == "=" else (other, equal)
    placed = Results(values, sides).placed()
    known = np.select([sides == BELOW, sides == ABOVE], [placed < limit, placed > limit], True)
    holds = _ORDERINGS[sign](placed, limit)
    return known & holds, known & ~holds & ~np.isnan(values)


def _numbers(export: Export, heading: str, called: str) -> Results:
    if heading == export.columns.get("age") and age_scale(heading) in (None, 1):
        ages = export.people["age"].to_numpy(float)  # "3 months" is not 3
        return Results(ages, np.zeros(len(ages), np.int8))
    cells = export.table.parsed(heading)
    values = np.where(np.isnan(cells.values), completed_weeks(export.table, heading), cells.values)
    if np.isnan(values).all():
        raise InputError(f"{called} compares {heading!r} with a number, but it holds none.")
    return Results(values, cells.censoring)


def _among(export: Export, heading: str, rest: str, called: str) -> tuple[Mask, str]:
    """The rows whose cell is one of the texts listed, and those texts for print."""
    cells = export.table.categories(heading, literal=True)
    keys = [_key(text) for text in cells.categories]
    present = {keys[code] for code in np.flatnonzero(np.bincount(cells.codes))}
    listed = [rest] if _key(rest) in present else next(csv.reader([rest], skipinitialspace=True))
    for text in listed or [""]:
        if _key(text) not in present:
            shown = export.table.quotable(heading)
            raise InputError(
                f"{called} names {text!r}, but no cell of {heading!r} says that. It holds "
                f"{privacy.quoted([*shown, *(set(cells.categories) - {'', *shown})], shown, 12)}."
            )
    wanted = set(map(_key, listed))
    safe = {_key(text): text for text in reversed(export.shown(heading))} | {"": "(empty)"}
    words = list(dict.fromkeys(safe[_key(text)] for text in listed if _key(text) in safe))
    if rare := len(wanted - safe.keys()):
        words.append(f"{rare} withheld for privacy")
    return np.array([key in wanted for key in keys])[cells.codes], ", ".join(words)


def _key(text: Any) -> str:
    """The same in any letter case, and for 1 and 1.0; but A+ is not A-, nor 007 the same as 7."""
    plain = " ".join(str(text).split()).casefold()
    return re.sub(r"^(-?\d+)(?:[.,]0+|(\.\d+)e0)$", r"\1\2", plain)
