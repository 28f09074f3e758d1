"""Which rows have the same test name, code and specimen."""

from collections.abc import Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export.identity import UNNAMED, Identity, Rows
from thyrolib.reading.files.formats import is_text
from thyrolib.reading.table import Table, read_table
from thyrolib.spelling import examples
from thyrolib.units import split_unit

MOST_TESTS = 5000


def long_tests(
    table: Table, roles: dict[str, str], catalogue: dict[str, tuple[str, str]]
) -> list[tuple[Identity, Rows]]:
    """The rows of each name, code and specimen in a long export."""
    coded = names.coded_tests(roles.get("code", ""))
    found = []
    for (test, code, specimen), rows in _split(table, roles, ("test", "code", "specimen")):
        entry = catalogue.get(code or test, ("", ""))
        if not code and (entry[0] or test in names.LOINC):
            test, code = "", test
        name = test or entry[0] or code or UNNAMED
        bare, unit = split_unit(name)
        specimen = specimen or entry[1] or names.specimen_in(bare)
        bare = names.known_test(bare) or coded.get(code, bare)
        found.append((Identity(bare, code, specimen, name if unit else ""), rows))
    return found


def wide_tests(
    table: Table, headings: list[str], roles: dict[str, str]
) -> dict[str, list[tuple[Identity, Rows]]]:
    """The rows of each specimen in each column of a wide export."""
    parts = list(_split(table, roles, ("specimen",)))
    return {
        heading: [
            (Identity(names.bare(heading), "", specimen, heading), rows)
            for (specimen,), rows in parts
        ]
        for heading in headings
    }


def _split(
    table: Table, roles: dict[str, str], by: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Rows]]:
    """Each combination of texts in the columns of these roles, with its rows."""
    labels = {role: table.categories(roles[role], literal=True) for role in by if role in roles}
    if not labels:
        yield ("",) * len(by), slice(None)
        return
    first, *others = labels.values()
    groups = first.codes
    for column in others:
        groups = pd.factorize(groups.astype(np.int64) * len(column.categories) + column.codes)[0]
    sizes = np.bincount(groups)
    if (distinct := np.count_nonzero(sizes)) > MOST_TESTS:
        raise InputError(
            f"{examples(roles[role] for role in labels)} would make {distinct:,} tests, more "
            f"than the limit of {MOST_TESTS:,}. Name the right columns with columns (--column)."
        )
    order = np.argsort(groups.astype(np.min_scalar_type(len(sizes))), kind="stable").astype(
        np.int32
    )
    for rows in np.split(order, np.cumsum(sizes[sizes > 0])[:-1]):
        texts = (" ".join(labels[role][rows[0]].split()) if role in labels else "" for role in by)
        yield tuple(texts), rows


def read_catalogue(path: str | PathLike[str], encoding: str | None) -> dict[str, tuple[str, str]]:
    """The name and specimen of each test code."""
    table = read_table(path, encoding=encoding if is_text(Path(path)) else None)
    code, test, specimen = (table.find(role) for role in ("code", "test", "specimen"))
    if not (code and test):
        raise InputError(
            f"catalogue (--catalogue) needs the columns 'test code' and 'test name', but "
            f"{table.source} has {examples(table.columns, 12)}. Rename them."
        )
    specimens = table.categories(specimen) if specimen else [""] * len(table)
    entries = zip(table.categories(test, literal=True), specimens, strict=True)
    return dict(zip(table.categories(code, literal=True), entries, strict=True))
