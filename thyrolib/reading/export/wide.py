"""Which columns of a wide export are tests."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.cells import tally
from thyrolib.reading.export.identity import Identity
from thyrolib.reading.export.layout import companion, holds
from thyrolib.reading.table import Table
from thyrolib.spelling import examples
from thyrolib.units import is_unit, split_unit, unit_key

_FEWEST_DISTINCT_RESULTS = 6
_FEWEST_IDS = 100
_ROWS_FOR_HIDDEN_TESTS = 200_000  # a file may list all of one test first
_SURVEY_WEIGHT = re.compile(r"(?i)wt[a-z0-9]{2,6}|.*(weight|wgt)\d*")


def test_headings(
    table: Table, roles: dict[str, str], stated: Mapping[str, str | None], named: list[str]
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
    asked = [
        h for h in free if any(Identity(split_unit(h)[0], heading=h).is_called(n) for n in named)
    ]
    for heading in headings:
        unnamed = not names.known_test(split_unit(names.unnumbered(heading))[0])
        if (
            unnamed
            and heading not in asked
            and (len(headings) < 4 or heading == roles.get("value"))
        ):
            others = [*ignored, *filter(None, [roles.get("unit")])]
            start = table.head(_ROWS_FOR_HIDDEN_TESTS)
            _refuse_hidden_tests(start, heading, [h for h in others if h != heading])
    headings = [heading for heading in free if heading in headings or heading in asked]
    if not headings:
        raise InputError(
            f"{table.source} has no column of results among {examples(table.columns, 20)}. Name "
            "one with tests (--test), or with columns (--column value=NAME --column test=NAME)."
        )
    _place_units(sample, headings, roles, stated)
    used = [*headings, *roles.values()]
    return headings, {h: reason for h, reason in ignored.items() if h not in used}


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


def tests_named(headings: Sequence[str], tests: list[str]) -> dict[str, str]:
    """For each heading, the test that it is about, as ``FT4 status`` is, or "" for all."""
    named = {t: set(names.words(names.without_result(split_unit(t)[0]))) for t in tests}
    longest_first = sorted(tests, key=lambda test: -len(named[test]))
    return {
        heading: next((t for t in longest_first if named[t] <= set(names.words(heading))), "")
        for heading in headings
    }


def _refuse_hidden_tests(sample: Table, heading: str, others: Sequence[str]) -> None:
    """Stop if one column holds the results of several tests, named in a column that was missed."""
    values, samples = pd.Series(sample.parsed(heading).values), _samples(sample, heading)
    for other in others:
        labels = sample.categories(other)
        texts = list(tally(labels))
        if not 1 < len(texts) <= len(sample) / 5:
            continue
        units = {unit_key(text) for text in texts if is_unit(text)}
        if (
            len(units) > 1
            or any(map(names.known_test, texts))
            or _lie_apart(values, labels)
            or _once_in_a_sample(labels, samples)
        ):
            raise InputError(
                f"Column {heading!r} seems to hold several tests, told apart by {other!r}. Name "
                f"both with columns={{'value': ..., 'test': ...}} (--column \"value={heading}\" "
                f'--column "test={other}"), or, if it is one test, with tests (--test "{heading}").'
            )


def _samples(table: Table, results: str) -> NDArray[np.int64]:
    """The same number for rows alike in all that may be an id or a time, bar row numbers."""
    numbers = np.zeros(len(table), np.int64)
    for heading in table.columns:
        codes, texts = table.factorised(heading)
        if heading != results and _FEWEST_IDS <= len(texts) < 0.9 * len(table):
            numbers = pd.factorize(numbers * len(texts) + codes)[0]
    return numbers


def _once_in_a_sample(labels: pd.Categorical, samples: NDArray[np.int64]) -> bool:
    """Whether a sample's rows have different labels, far oftener than chance would give them."""

    def pairs(numbers: NDArray[np.integer]) -> int:
        counts = np.unique(numbers, return_counts=True)[1]
        return int(counts @ (counts - 1)) // 2

    by_chance = pairs(samples) * pairs(labels.codes) / (len(labels) ** 2 / 2)
    alike = pairs(samples * len(labels.categories) + labels.codes)
    return pairs(samples) > len(labels) / 4 and by_chance > 20 and alike < by_chance / 4


def _lie_apart(values: pd.Series, labels: pd.Categorical) -> bool:
    """Whether there is a gap between two labels' results, and little in it. Flags leave none."""
    groups = values[labels != ""].groupby(labels[labels != ""], observed=True)
    common = groups.count() >= max(10, values.count() / 50)
    low, middle, high = (groups.quantile(share)[common] for share in (0.2, 0.5, 0.8))
    for label in middle.index:
        for higher in middle.index[low > high[label]]:
            gap = high[label], low[higher]
            width = min((high - low)[[label, higher]])
            # Each group's own tail reaches into the gap, so count the middle of it.
            third = (gap[1] - gap[0]) / 3
            inside = values.between(gap[0] + third, gap[1] - third).sum()
            if 3 * third > 2 * width and inside < groups.count()[[label, higher]].min() / 10:
                return True
    return False


def _why_not_a_test(sample: Table, heading: str, ageless: bool = False) -> str:
    if names.known_test(split_unit(names.unnumbered(heading))[0]) or names.has_role(
        heading, "value"
    ):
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
