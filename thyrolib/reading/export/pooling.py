"""Refusing a layout in which several tests would be pooled as one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.cells import tally
from thyrolib.reading.table import Table
from thyrolib.units import is_unit, unit_key

_FEWEST_IDS = 100


def refuse_panels(sample: Table, roles: dict[str, str], stated: Mapping[str, str | None]) -> None:
    """Stop if what was taken for a test is a panel, whose tests another column names."""
    if "test" not in roles or "test" in stated or "code" in roles:
        return
    labels = sample.categories(roles["test"], literal=True)
    unknown = np.array([not names.known_test(label) for label in labels.categories])[labels.codes]
    for other in sample.columns:
        texts = sample.categories(other)
        if len(texts.categories) > len(sample) / 5:
            continue
        known = np.array([names.known_test(text) for text in texts.categories], object)
        tests = pd.Series(known[texts.codes[unknown]])
        # A test that was ordered along with several others is named beside them on few rows.
        groups = tests.groupby(labels.codes[unknown])
        if ((groups.nunique() > 1) & (groups.count() > groups.size() / 2)).any():
            raise InputError(
                f"Column {roles['test']!r} seems to name panels, whose tests are in {other!r}. "
                f'Name the column of tests with columns (--column "test={other}").'
            )


def refuse_hidden_tests(sample: Table, heading: str, others: Sequence[str]) -> None:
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
