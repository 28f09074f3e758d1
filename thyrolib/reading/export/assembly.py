"""Reading a laboratory export, long or wide."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from thyrolib.censoring import MEASURED, split_qualifier
from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export import grouping, layout
from thyrolib.reading.export.analyte import Identity, make_analyte
from thyrolib.reading.export.result import Export
from thyrolib.reading.files.formats import WORKBOOKS
from thyrolib.reading.table import Table, read_table
from thyrolib.reading.values.numbers import Cells
from thyrolib.spelling import examples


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
    sheet: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
) -> Export:
    """Read an export with one row per result or one column per test.

    Parameters
    ----------
    path, sheet, decimal, date_order
        As in `read_table`.
    columns
        Headings that are not recognised, by role, such as ``{"sex": "Kjønn"}``. None says that the
        file has no such column. `Table.find` lists the roles.
    tests
        The tests to keep, by name, code or heading. By default all are kept.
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
    """
    options = {name: value for name, value in locals().items() if value and name != "path"}
    stated, tests = columns or {}, [tests] if isinstance(tests, str) else list(tests)
    units, rename = units or {}, rename or {}

    table = read_table(path, sheet=sheet, decimal=decimal, date_order=date_order)
    roles = layout.roles_in_use(table, stated)
    table = replace(table, patient_column=roles.get("patient", ""))
    people = _people(table, roles, sex_codes, pregnant_codes)
    ignored: dict[str, str] = {}
    if layout.is_long(roles):
        layout.refuse_panels(table.head(), roles, stated)
        blocks = {roles["value"]: grouping.long_tests(table, roles, catalogue)}
    else:
        headings, ignored = layout.wide_headings(table, roles, stated, [*tests, *rename])
        blocks = {heading: grouping.wide_tests(table, heading, roles) for heading in headings}
    for old in rename:
        if not any(identity.is_called(old) for found in blocks.values() for identity, _ in found):
            raise InputError(f"rename (--rename) names {old!r}, but there is no such test.")
    groups = {h: grouping.merge_spellings(found, rename) for h, found in blocks.items()}
    del blocks
    identities = [identity for found in groups.values() for identity in found]
    labels = grouping.unique_labels(identities)
    for option, given in (("tests (--test)", tests), ("units (--unit)", units)):
        for name in given:
            if not any(i.is_called(name) or labels[i] == name for i in identities):
                choices = examples(sorted(labels.values()), 20)
                raise InputError(f"{option} names {name!r}, but the tests are {choices}.")

    def named(identity: Identity, among: Any) -> list[str]:
        return [name for name in among if identity.is_called(name) or labels[identity] == name]

    analytes = []
    for heading, found in groups.items():
        if kept := [identity for identity in found if not tests or named(identity, tests)]:
            cells, row_units = _results(table, heading, roles)
            analytes += [
                make_analyte(
                    labels[identity],
                    identity,
                    found[identity],
                    cells,
                    row_units,
                    wanted_unit=next((units[name] for name in named(identity, units)), ""),
                    from_workbook=table.source.lower().endswith(WORKBOOKS),
                )
                for identity in kept
            ]
    place = {test: index for index, test in enumerate(names.TESTS)}
    pa.default_memory_pool().release_unused()
    analytes.sort(key=lambda a: (place.get(a.test, len(place)), a.name.casefold()))
    source = Path(path).expanduser().absolute()
    with source.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    return Export(source, sha256, people, tuple(analytes), roles, ignored, options, table)


def _people(
    table: Table,
    roles: dict[str, str],
    sex_codes: Mapping[str, str] | None,
    pregnant_codes: Sequence[str],
) -> pd.DataFrame:
    found: dict[str, Any] = {}
    if "date" in roles:
        found["date"] = table.dates(roles["date"])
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


def _merged(first: Cells, second: Cells) -> Cells:
    """Join a column of numbers and one of text, unless they hold different quantities."""
    both = np.isfinite(first.values + second.values) & (first.censoring | second.censoring == 0)
    same = np.isclose(first.values[both], second.values[both], rtol=0.05)
    if same.sum() < 0.9 * len(same):
        return first
    # Beside "<0.01", a column of numbers holds nothing, 0, 0.01 or a code such as 9999999.
    taken = np.isnan(first.values) & (first.texts.codes == 0)
    taken |= (second.censoring != MEASURED) & (first.censoring == MEASURED)
    np.copyto(first.values, second.values, where=taken)
    np.copyto(first.censoring, second.censoring, where=taken)
    texts = first.texts.add_categories(second.texts.categories.difference(first.texts.categories))
    texts[taken] = second.texts[taken].set_categories(texts.categories)
    np.copyto(first.decimals, second.decimals, where=taken)
    return Cells(first.values, first.censoring, texts, first.decimals)


def _results(table: Table, heading: str, roles: dict[str, str]) -> tuple[Cells, pd.Categorical]:
    """A column's results, and each row's unit: from its cell, a unit column or the heading."""
    shared = {} if "value" in roles else roles
    beside = {
        role: roles.get(role)
        if heading == roles.get("value")
        else layout.companion(table, heading, role) or shared.get(role)
        for role in ("unit", "qualifier")
    }
    cells = table.parsed(heading)
    if heading == roles.get("value") and "second_value" in roles:
        cells = _merged(cells, table.parsed(roles["second_value"]))
    if beside["qualifier"]:
        signs = table.categories(beside["qualifier"])
        texts = pd.Series(signs.categories, dtype=object).replace({"LT": "<", "GT": ">"})
        sides, rest = split_qualifier(texts)
        stated: NDArray[np.int8] = np.where(rest == "", sides, np.int8(MEASURED))[signs.codes]
        np.copyto(cells.censoring, stated, where=cells.censoring == MEASURED)
    spellings = {"": 0}

    def coded(texts: Any) -> NDArray[np.int32]:
        return np.array([spellings.setdefault(text, len(spellings)) for text in texts], np.int32)

    codes = np.full(len(table), coded([table.heading_unit(heading)])[0])
    sources = [table.categories(beside["unit"])] if beside["unit"] else []
    for source in [*sources, cells.texts]:
        rows = (source.codes != 0) & np.isfinite(cells.values)
        used = source[rows].remove_unused_categories()
        codes[rows] = coded(used.categories)[used.codes]
    return cells, pd.Categorical.from_codes(codes, pd.Index(list(spellings), dtype=object))
