"""What each of an export's tests is called, and which names a report may show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export.identity import UNNAMED, Identity, Rows
from thyrolib.reading.table import Table
from thyrolib.units import routine_units, split_unit, unit_key


class NamedTests:
    """The tests under each heading, with their spellings merged.

    ``public`` are the texts that come from no cell: headings, options and the catalogue.
    """

    def __init__(
        self,
        found: dict[str, list[tuple[Identity, Rows]]],
        rename: Mapping[str, str],
        table: Table,
        public: list[str],
    ) -> None:
        for old in rename:
            if not any(test.is_called(old) for tests in found.values() for test, _ in tests):
                raise InputError(f"rename (--rename) names {old!r}, but there is no such test.")
        self.by_heading = {h: _merge_spellings(tests, rename) for h, tests in found.items()}
        self.rows = {t: rows for tests in self.by_heading.values() for t, rows in tests.items()}
        self.rare = _rare(self.rows, table, [*public, *rename.values()])
        self.labels = _unique_labels(list(self.rows))
        self.labels |= _unique_labels([test for test in self.rows if test not in self.rare])

    def naming(self, test: Identity, given: Iterable[str]) -> list[str]:
        """Those of the names that stand for this test."""
        return [name for name in given if test.is_called(name) or self.labels[test] == name]

    def require(self, option: str, given: Iterable[str]) -> None:
        """Refuse a name that stands for no test."""
        for name in given:
            if not any(self.naming(test, [name]) for test in self.rows):
                shown = [label for test, label in self.labels.items() if test not in self.rare]
                choices = privacy.quoted(sorted(self.labels.values()), shown, 20)
                raise InputError(f"{option} names {name!r}, but the tests are {choices}.")


def _merge_spellings(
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


def _unique_labels(identities: list[Identity]) -> dict[Identity, str]:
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


def _rare(tests: Mapping[Identity, Rows], table: Table, public: list[str]) -> set[Identity]:
    """Those with a name, code or specimen from a cell whose text too few patients share."""
    known = [*public, *names.TESTS, *names.coded_tests("itemid"), *names.SPECIMENS, UNNAMED, ""]
    known += [names.bare(text) for text in public]
    known += [test.test for test in tests if routine_units(test.test)]
    shared = {test for test, rows in tests.items() if privacy.is_shared(table.patients[rows])}
    shared |= _shared_without_ids(tests, table) if tests.keys() - shared else set()
    known += [text for test in shared for text in vars(test).values()]
    keys = set(map(names.label_key, known))
    return {
        test for test in tests if not keys.issuperset(map(names.label_key, vars(test).values()))
    }


def _shared_without_ids(tests: Mapping[Identity, Rows], table: Table) -> set[Identity]:
    """The tests with many rows, bar those that may be a commoner one with a remark added."""
    sizes = {
        test: len(table.patients[rows])
        for test, rows in tests.items()
        if privacy.is_group(rows, table.patients, table.age_codes)
    }
    if not privacy.are_groups(sum(sizes.values()), len(table)):
        return set()
    words = {test: set(names.words(test.test)) for test in sizes}
    return {
        test
        for test, size in sizes.items()
        if not any(words[other] <= words[test] and sizes[other] > size for other in sizes)
    }
