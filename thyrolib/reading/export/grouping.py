"""Which rows belong to one test, and what to call it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from os import PathLike

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export.analyte import UNNAMED, Identity, Rows
from thyrolib.reading.table import Table, read_table
from thyrolib.spelling import examples
from thyrolib.units import split_unit, unit_key

MOST_TESTS = 5000


def long_tests(
    table: Table, roles: dict[str, str], catalogue: str | PathLike[str] | None
) -> list[tuple[Identity, Rows]]:
    """The rows of each name, code and specimen in a long export."""
    listed = _read_catalogue(catalogue) if catalogue else {}
    found = []
    for (test, code, specimen), rows in _split(table, roles, ("test", "code", "specimen")):
        entry = listed.get(code or test, ("", ""))
        if entry[0] and not code:
            test, code = "", test
        name = test or entry[0] or code or UNNAMED
        bare, unit = split_unit(name)
        specimen = specimen or entry[1] or names.specimen_in(bare)
        found.append((Identity(bare, code, specimen, name if unit else ""), rows))
    return found


def wide_tests(table: Table, heading: str, roles: dict[str, str]) -> list[tuple[Identity, Rows]]:
    """The rows of each specimen in one column of a wide export."""
    test = split_unit(names.unnumbered(heading))[0]
    parts = _split(table, roles, ("specimen",))
    return [(Identity(test, "", specimen, heading), rows) for (specimen,), rows in parts]


def merge_spellings(
    found: list[tuple[Identity, Rows]], rename: Mapping[str, str]
) -> dict[Identity, Rows]:
    """Join spellings of one test, under the commonest. Codes and specimens keep tests apart."""
    same = defaultdict(list)
    for identity, rows in found:
        test = next((new for old, new in rename.items() if identity.is_called(old)), identity.test)
        identity = replace(identity, test=names.known_test(test) or test)
        unit = unit_key(split_unit(identity.heading)[1])
        key = names.analyte_key(test), identity.code.casefold(), identity.specimen.casefold(), unit
        same[key].append((identity, rows))
    merged: dict[Identity, Rows] = {}
    for parts in same.values():
        if len(parts) > 1:
            identity = max(parts, key=lambda part: (np.asarray(part[1]).size, part[0].test))[0]
            parts = [(identity, np.sort(np.concatenate([np.asarray(rows) for _, rows in parts])))]
        merged.update(parts)
    return merged


def unique_labels(identities: list[Identity]) -> dict[Identity, str]:
    """Each test's name, followed by whatever tells it from others of that name."""
    namesakes = defaultdict(list)
    for identity in identities:
        namesakes[names.analyte_key(identity.test)].append(identity)
    labels = {}
    for group in namesakes.values():
        fields = ("code", "specimen", "heading")
        telling = [f for f in fields if len({getattr(i, f) for i in group}) > 1]
        for identity in group:
            details = ", ".join(getattr(identity, f) or f"no {f}" for f in telling)
            labels[identity] = f"{identity.test} [{details}]" if details else identity.test
    return labels


def _split(
    table: Table, roles: dict[str, str], by: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Rows]]:
    """Each combination of texts in the columns of these roles, with its rows."""
    labels = {role: table.categories(roles[role], literal=True) for role in by if role in roles}
    if not labels:
        yield ("",) * len(by), slice(None)
        return
    combined = np.zeros(len(table), np.int64)
    for column in labels.values():
        combined *= len(column.categories)
        combined += column.codes
    groups, distinct = pd.factorize(combined)
    if len(distinct) > MOST_TESTS:
        raise InputError(
            f"{examples(roles[role] for role in labels)} would make {len(distinct):,} tests, more "
            f"than the limit of {MOST_TESTS:,}. Name the right columns with columns (--column)."
        )
    order = np.argsort(groups.astype(np.int16), kind="stable").astype(np.int32)
    for rows in np.split(order, np.cumsum(np.bincount(groups))[:-1]):
        texts = (" ".join(labels[role][rows[0]].split()) if role in labels else "" for role in by)
        yield tuple(texts), rows


def _read_catalogue(path: str | PathLike[str]) -> dict[str, tuple[str, str]]:
    table = read_table(path)
    code, test, specimen = (table.find(role) for role in ("code", "test", "specimen"))
    if not (code and test):
        raise InputError(
            f"catalogue (--catalogue) needs the columns 'test code' and 'test name', but "
            f"{table.source} has {examples(table.columns, 12)}. Rename them."
        )
    specimens = table.categories(specimen) if specimen else [""] * len(table)
    entries = zip(table.categories(test, literal=True), specimens, strict=True)
    return dict(zip(table.categories(code, literal=True), entries, strict=True))
