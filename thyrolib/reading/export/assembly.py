"""Reading a laboratory export, long or wide."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.parallel import progress
from thyrolib.reading import names
from thyrolib.reading.cells import release_memory
from thyrolib.reading.export import grouping, layout, pooling, status, wide
from thyrolib.reading.export.analyte import make_analyte
from thyrolib.reading.export.column import read_results
from thyrolib.reading.export.meanings import Meanings
from thyrolib.reading.export.naming import NamedTests
from thyrolib.reading.export.result import Export
from thyrolib.reading.table import Table, read_table
from thyrolib.reading.values.dates import Times

# The column without which an option, or a column named for a role, has no effect.
_NEEDS = {"sex_codes": "sex", "pregnant_codes": "pregnant", "catalogue": "code", "age_unit": "age"}
_NEEDS |= dict.fromkeys(["test", "code", "second_value", "comment"], "value")
_DICTIONARIES = {
    "columns": {"sex": "Kjønn"},
    "rename": {"T4L": "FT4"},
    "units": {"FT4": "pmol/L"},
    "sex_codes": {"1": "M", "2": "F"},
    "means": {"Not detected": "<9"},
}


def read_export(
    path: str | PathLike[str],
    *,
    columns: Mapping[str, str | None] | None = None,
    tests: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    catalogue: str | PathLike[str] | None = None,
    units: Mapping[str, str] | None = None,
    sex_codes: Mapping[str, str] | None = None,
    pregnant_codes: Sequence[str] = (),
    means: Mapping[str, str] | None = None,
    usual_means: Mapping[str, str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Export:
    """Read an export with one row per result or one column per test.

    Parameters
    ----------
    path, sheet, encoding, decimal, date_order
        As in `read_table`.
    columns
        Headings that are not recognised, by role, such as ``{"sex": "Kjønn"}``. None says that the
        file has no such column. `Table.find` lists the roles.
    tests
        The tests to keep, by name, code or heading. By default all are kept. A report still uses
        the others as companions, so the choice changes no limit.
    rename
        New names for tests, by name, code or heading, such as ``{"Thyreotropin": "TSH"}``.
    catalogue
        A second file that gives the name, and perhaps the specimen, for each test code.
    units
        The unit to report a test in. Results are converted to it, or, if the file states no unit,
        taken to be in it.
    sex_codes
        The meaning of each code for sex, such as ``{"1": "M", "2": "F"}``.
    pregnant_codes
        The values that mean pregnant, if the column does not say yes or no.
    means
        What a text or a placeholder among the results, or a code among their signs, stands for:
        ``{"Not detected": "<9", "alle": "<", "9999": ""}``. "(empty)" names an empty cell, and
        "TPOAb:Not detected" the text in one test only.
    usual_means
        More of these, kept from other files, which need not occur in this one.
    """
    options = {name: value for name, value in locals().items() if value and name != "path"}
    for name in options.keys() & _DICTIONARIES.keys():
        if not isinstance(options[name], Mapping):
            raise InputError(f"{name} must be a dictionary, such as {_DICTIONARIES[name]}.")
    stated, tests = columns or {}, [tests] if isinstance(tests, str) else list(tests)
    units, rename = units or {}, rename or {}

    table = read_table(path, sheet=sheet, encoding=encoding, decimal=decimal, date_order=date_order)
    roles = layout.roles_in_use(table, stated)
    table = replace(table, roles=roles.copy())
    _refuse_idle_options(roles, options)
    meanings, source = Meanings(means or {}, usual_means or {}), Path(path).expanduser().absolute()
    listed = grouping.read_catalogue(catalogue, encoding) if catalogue else {}
    # NumPy and Arrow let go of the interpreter, so a second core can share the work.
    with ThreadPoolExecutor(1) as helper:
        numbering = helper.submit(lambda: table.patients)
        dates = table.hold_as_dates(roles["date"]) if "date" in roles else None
        patients = numbering.result()
        people = helper.submit(_people, table, roles.copy(), dates, sex_codes, pregnant_codes)
        sha256 = helper.submit(_sha256, source)
        ignored: dict[str, str] = {}
        if layout.is_long(roles):
            pooling.refuse_panels(table.head(), roles, stated)
            blocks = {roles["value"]: grouping.long_tests(table, roles, listed)}
        else:
            headings, ignored = wide.test_headings(table, roles, stated, tests, list(rename))
            blocks = grouping.wide_tests(table, headings, roles)
        public = [*tests, *table.columns, *listed, *chain(*listed.values())]
        found = NamedTests(blocks, rename, table, public)
        del blocks
        found.require("tests (--test)", tests)
        found.require("units (--unit)", units)
        chosen = {test for test in found.rows if not tests or found.naming(test, tests)}
        unused = layout.unused_columns(table, roles, list(found.by_heading))
        statuses = status.read_statuses(table, roles, stated, list(unused))
        analytes = []
        for heading in progress(found.by_heading, desc="Reading tests"):
            under = found.by_heading[heading]
            own = [marked for name, marked in statuses.items() if unused[name] in ("", heading)]
            void, correcting = status.combined(own, len(table))
            with _skipping_errors(unless=not chosen.isdisjoint(under)):
                column = read_results(table, heading, roles, stated, meanings, void)
                # A row that corrects one test may leave the others empty.
                correcting &= np.isfinite(column.cells.values) | (column.cells.texts.codes != 0)
                for test, rows in under.items():
                    if dates is not None and "patient" in roles and correcting[rows].any():
                        later = correcting[rows]
                        void[rows] |= status.superseded(later, patients[rows], dates[rows])
                    unit = next((units[name] for name in found.naming(test, units)), "")
                    with _skipping_errors(unless=test in chosen):
                        analytes.append(make_analyte(test, found, column, unit, meanings))
                del column
    wanted = {found.labels[test] for test in chosen}
    meanings.require_used()
    release_memory()
    place = {test: index for index, test in enumerate(names.TESTS)}
    analytes.sort(key=lambda a: (place.get(a.test, len(place)), a.name.casefold()))
    roles.pop("status", None)
    roles |= {"status" + f" {n}" * (n > 1): heading for n, heading in enumerate(statuses, 1)}
    ignored = {heading: reason for heading, reason in ignored.items() if heading not in statuses}
    return Export(
        source,
        sha256.result(),
        people.result(),
        tuple(analyte for analyte in analytes if analyte.name in wanted),
        roles,
        ignored,
        options,
        table,
        unused,
        tuple(analytes),
    )


def _skipping_errors(*, unless: bool) -> AbstractContextManager[None]:
    """A test that was not asked for is done without if it cannot be read."""
    return nullcontext() if unless else suppress(InputError)


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _refuse_idle_options(roles: dict[str, str], options: dict[str, Any]) -> None:
    """An option that would have no effect is a mistake, which the user must hear of."""
    found = {*roles, "code"} if layout.is_long(roles) else roles
    for option, role in _NEEDS.items():
        if option in options:
            given = f"{option} (--{option.replace('_', '-')})"
        elif heading := options.get("columns", {}).get(option):
            given = f"The {option} column {heading!r}"
        else:
            continue
        if role not in found:
            raise InputError(
                f"{given} has no effect, since no {role} column was found. Name one with columns "
                f"(--column {role}=NAME)."
            )


def _people(
    table: Table,
    roles: dict[str, str],
    dates: Times | None,
    sex_codes: Mapping[str, str] | None,
    pregnant_codes: Sequence[str],
) -> pd.DataFrame:
    found: dict[str, Any] = {}
    if dates is not None:
        found["date"] = dates
    if "patient" in roles:
        found["patient"] = table.patients
    if "sex" in roles:
        found["sex"] = table.sex(roles["sex"], codes=sex_codes)
    if "pregnant" in roles:
        option = "pregnant_codes (--pregnant-codes)"
        yes = pregnant_codes or None
        if not yes and names.is_gestation(roles["pregnant"]):
            stages = table.categories(roles["pregnant"]).categories
            yes = [stage for stage in stages if re.search(r"(?i)[1-9]|^(i+$|fir|sec|thi|y)", stage)]
        flags = table.flags(
            roles["pregnant"], yes=yes or None, no=... if yes else None, option=option
        )
        found["pregnant"] = flags == 1
    ages = None
    if "age" in roles:
        ages = table.ages(roles["age"], unit_column=roles.get("age_unit"))
    elif "birth_date" in roles:
        if "date" not in roles:
            raise InputError(
                f"Column {roles['birth_date']!r} gives no age without the date of the sample. Name "
                "that with columns (--column date=NAME), or do without ages (--column birth_date=)."
            )
        ages = table.ages_from_birth(roles["birth_date"], found["date"])
    if ages:
        found.update(age=ages.years.astype(np.float32), impossible_age=ages.impossible)
    return pd.DataFrame(found, pd.RangeIndex(len(table)), copy=False)
