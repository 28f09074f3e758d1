"""Which columns of a wide export are tests."""

import re
from collections.abc import Mapping

import numpy as np

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export.identity import Identity
from thyrolib.reading.export.layout import companion, holds
from thyrolib.reading.export.pooling import refuse_hidden_tests
from thyrolib.reading.table import Table
from thyrolib.spelling import examples
from thyrolib.units import split_unit

_FEWEST_DISTINCT_RESULTS = 6
_ROWS_FOR_HIDDEN_TESTS = 200_000  # a file may list all of one test first
_SURVEY_WEIGHT = re.compile(r"(?i)wt[a-z0-9]{2,6}|.*(weight|wgt)\d*")


def test_headings(
    table: Table,
    roles: dict[str, str],
    stated: Mapping[str, str | None],
    tests: list[str],
    renamed: list[str],
) -> tuple[list[str], dict[str, str]]:
    """The columns that hold tests, and the reason for leaving each other one alone."""
    taken = [heading for role, heading in roles.items() if role != "value"]
    free = [heading for heading in table.columns if heading not in taken]
    sample = table.head()
    ageless = roles.keys().isdisjoint(["age", "birth_date"])
    reasons = {heading: _why_not_a_test(sample, heading, ageless) for heading in free}
    headings = [heading for heading, reason in reasons.items() if not reason]
    ignored = {heading: reason for heading, reason in reasons.items() if reason}
    if stated.get("value"):
        headings = [roles["value"]]
    asked, only = _called(free, tests + renamed), _called(free, tests)
    for heading in [] if only else headings:  # a column that is not asked for stops nothing
        unnamed = not names.known_test(names.bare(heading))
        if (
            unnamed
            and heading not in asked
            and (len(headings) < 4 or heading == roles.get("value"))
        ):
            others = [*ignored, *filter(None, [roles.get("unit")])]
            start = table.head(_ROWS_FOR_HIDDEN_TESTS)
            refuse_hidden_tests(start, heading, [h for h in others if h != heading])
    headings = [heading for heading in free if heading in headings or heading in asked]
    if not headings:
        raise InputError(
            f"{table.source} has no column of results among {examples(table.columns, 20)}. Name "
            "one with tests (--test), or with columns (--column value=NAME --column test=NAME)."
        )
    _place_units(sample, headings, roles, stated)
    used = [*headings, *roles.values()]
    return headings, {h: reason for h, reason in ignored.items() if h not in used}


def _called(headings: list[str], given: list[str]) -> list[str]:
    return [h for h in headings if any(map(Identity(split_unit(h)[0], heading=h).is_called, given))]


def _place_units(
    sample: Table, headings: list[str], roles: dict[str, str], stated: Mapping[str, str | None]
) -> None:
    """Give a lone test the column of units. Stop if one may belong to any of several."""
    if "unit" in stated:
        return
    free = [h for h in sample.columns if h not in roles.values() and h not in headings]
    if not (units := [heading for heading in free if holds(sample, heading, "unit")]):
        return
    results = [*headings, *(h for h in free if _why_not_a_test(sample, h) in ("text", "empty"))]
    placed = {companion(sample, heading, "unit") for heading in results}
    bare = [h for h in headings if not (sample.heading_unit(h) or companion(sample, h, "unit"))]
    for other in units:
        # A column of units ahead of every test suggests that each comes before its own.
        ahead = sample.columns.index(other) < sample.columns.index(headings[0])
        if other in placed or not (bare or ahead):
            continue
        if len(headings) > 1:
            raise InputError(
                f"Column {other!r} holds units, but of which test is not clear. Head it like "
                f"'{headings[0]} unit', or say that it is to be left out (--column unit=)."
            )
        roles.setdefault("unit", other)


def _why_not_a_test(sample: Table, heading: str, ageless: bool = False) -> str:
    if names.known_test(names.bare(heading)) or names.has_role(heading, "value"):
        return ""
    if names.speaks_of(heading, "person") or names.role_of(heading):
        return "not a laboratory result"
    if sample.heading_unit(heading) and not names.speaks_of(heading, "range"):
        return ""
    if names.speaks_of(heading, "bookkeeping"):
        return "not a laboratory result"
    if (
        _SURVEY_WEIGHT.fullmatch(heading)
        or "weight" in sample.contents.labels.get(heading, "").lower()
    ):
        return "survey weights"
    cells = sample.parsed(heading)
    read = np.isfinite(cells.values)
    numbers = cells.values[read]
    if len(numbers) <= np.count_nonzero(~read & (cells.texts.codes != 0)):
        return "text" if cells.texts.codes.any() else "empty"
    if cells.censoring.any() or cells.texts.codes[read].any():
        return ""
    bottom, lower, middle, upper, top = np.quantile(numbers, [0.01, 0.25, 0.5, 0.75, 0.99])
    # Ages spread over decades and then end, where results have a long tail.
    decades = upper - lower >= 15 and top - middle < 2 * (upper - lower)
    even = upper - lower > 0.42 * np.ptp(numbers)
    # In a file that has its ages, such a column with a peak is a test, such as HDL or vitamin D.
    if len(numbers) > 100 and decades and 0 <= bottom <= 30 and top < 105 and (ageless or even):
        return "perhaps ages"
    if (numbers % 1 != 0).any():
        # No assay gives thousands to several decimals.
        return "survey weights" if middle > 1000 and np.median(cells.decimals[read]) > 1 else ""
    counts = np.unique(numbers, return_counts=True)[1]
    if len(counts) < min(_FEWEST_DISTINCT_RESULTS, len(numbers) / 5):
        return "a few codes"
    # Results have a peak. Ids are all different, or long, or spread evenly.
    varied = len(counts) > len(numbers) * (0.1 if middle >= 10_000 else 0.98)
    if len(counts) > 100 and (varied or even):
        return "serial numbers"
    flat = even and counts.mean() > 10 and counts.max() < 1.6 * counts.mean()
    return "a few codes" if flat else ""
