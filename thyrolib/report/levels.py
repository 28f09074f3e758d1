"""``by``: the groups that the user asks for, from a column, a date or the stage of pregnancy."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.reading import Export
from thyrolib.report.conditions import heading_named
from thyrolib.report.trimesters import gestation_heading, trimesters

_MOST_LEVELS = 40
_CALLED = "by (--by)"


@dataclass(frozen=True, eq=False)
class Factor:
    """One way of grouping the rows of an export.

    Attributes
    ----------
    names, codes
        The name of each level, and each row's level; -1 for none.
    no_level
        The reason under which rows with no level are left out.
    heading
        The column that it comes from.
    """

    names: tuple[str, ...]
    codes: NDArray[np.integer]
    no_level: str
    heading: str
    in_pregnancy: bool = False


def factors_of(export: Export, by: tuple[str, ...]) -> tuple[set[str], list[Factor]]:
    """Which of "sex" and "age" are asked for, and the other factors."""
    forced, factors = set(), []
    for name in by:
        word, _, column = (part.strip() for part in name.partition("="))
        own = {heading.casefold() for heading in export.table.columns}
        if word.casefold() == "trimester":
            heading = heading_named(export, column, _CALLED) if column else None
            factors.append(_trimester(export, heading or gestation_heading(export.table)))
        elif re.fullmatch(r"\d{4}-\d\d(-\d\d)?|year", name) and name not in own:
            factors.append(_period(export, name))
        elif role := _sex_or_age(export, name):
            forced.add(role)
        else:
            factors.append(_column(export, heading_named(export, name, _CALLED)))
    if len({factor.names for factor in factors}) < len(factors):
        raise InputError(f"{_CALLED} names one column twice. Give it once.")
    if (levels := np.prod([len(factor.names) for factor in factors])) > _MOST_LEVELS:
        raise InputError(
            f"{_CALLED} makes {levels} groups, and at most {_MOST_LEVELS} are allowed. Choose "
            "among them with only (--only), or group by a column with fewer values."
        )
    return forced, factors


def _sex_or_age(export: Export, name: str) -> str:
    for role in ("sex", "age"):
        if name.casefold() in (role, export.columns.get(role, role).casefold()):
            if role not in export.people or export.people[role].isna().all():
                raise InputError(
                    f"{_CALLED} names {name!r}, but no row's {role} is known. Name its column with "
                    "columns (--column)."
                )
            return role
    return ""


def _trimester(export: Export, heading: str) -> Factor:
    names = ("trimester 1", "trimester 2", "trimester 3")
    return Factor(names, trimesters(export.table, heading) - 1, "No trimester", heading, True)


def _period(export: Export, name: str) -> Factor:
    if "date" not in export.people:
        raise InputError(f"{_CALLED} needs dates for {name!r}. Name them with columns (--column).")
    dates, heading = export.people["date"], export.columns["date"]
    if name == "year":
        years = dates.dt.year.astype("Int16").astype("category")
        return _of_texts(export, years.array.rename_categories(str), "year", heading)  # type: ignore[attr-defined]
    if pd.isna(day := pd.to_datetime(name, format="ISO8601", errors="coerce")):
        raise InputError(f"{_CALLED} must be a date such as 2024-03-31, got {name!r}.")
    if not dates.min() < day <= dates.max():
        raise InputError(f"{_CALLED} names {name!r}, but all the samples lie on one side of it.")
    codes = np.where(dates.isna(), -1, dates >= day).astype(np.int8)
    return Factor((f"before {name}", f"from {name}"), codes, "No date", heading)


def _column(export: Export, heading: str) -> Factor:
    if heading == export.columns.get("date"):
        raise InputError(
            f"{_CALLED} names {heading!r}, the column of dates. Give year, or the day on which a "
            "new period began, such as 2024-03-31."
        )
    return _of_texts(export, export.table.categories(heading), heading, heading)


def _of_texts(export: Export, texts: pd.Categorical, label: str, heading: str) -> Factor:
    """A level for each text that may be shown, in any letter case."""
    spellings: dict[str, str] = {}
    for text, rows in privacy.groups(texts, export.table.patients, export.table.age_codes).items():
        if rows >= privacy.FEWEST_PATIENTS:  # a lone character may be shown however rare it is
            spellings.setdefault(text.casefold(), text)
    if not spellings:
        raise InputError(
            f"{_CALLED} names {label!r}, but no value of it is shared by "
            f"{privacy.FEWEST_PATIENTS} patients. Group by a column with fewer values."
        )
    order = {key: at for at, key in enumerate(sorted(spellings, key=_naturally))}
    codes = np.array([*(order.get(text.casefold(), -1) for text in texts.categories), -1], np.int16)
    names = tuple(f"{label} {spellings[key]}" for key in order)
    return Factor(names, codes[texts.codes], f"No {label}, or a rare one", heading)


def _naturally(text: str) -> str:
    """A key that puts 2 before 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), text)
