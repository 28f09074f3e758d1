"""The paper's two sets, trimmed and grouped as far as a file's people allow."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from os import PathLike

import pandas as pd

from thyrolib.errors import InputError
from thyrolib.intervals.partitioning import SDR_THRESHOLD, cell_summaries, variance_components
from thyrolib.intervals.study.comparison import study_groups
from thyrolib.intervals.study.description import partition_table
from thyrolib.intervals.study.outliers import remove_outliers
from thyrolib.intervals.study.people import numeric
from thyrolib.intervals.study.selection import Selection

_FEWEST_FOR_OWN_FENCES = 100
_FEWEST_OF_EACH_SEX = 20
_UNLIKE_SHARES_OF_WOMEN = 0.15
_UNLIKE_YEARS = 8


class Study:
    """A Reference set and a Test set, as the chapters on Zhong 2023 use them.

    Attributes
    ----------
    reference, test
        The two selections, before outliers are removed.
    reference_set, test_set
        Their people, without the results beyond Tukey's fences.
    labels
        Each test's printed name, by its column.
    notes
        Where the data forced a departure from the paper, or weaken the comparison.
    second_file
        The Reference set's own file, if it has one.
    """

    def __init__(
        self,
        reference: Selection,
        test: Selection,
        labels: Mapping[str, str],
        notes: Iterable[str] = (),
        *,
        second_file: str | PathLike[str] | None = None,
    ) -> None:
        self.second_file = second_file
        self.reference, self.test, self.labels = reference, test, dict(labels)
        self.notes = [*reference.notes, *test.notes, *notes]
        self.notes += _differences(reference.people, test.people)
        self.reference_set = self._trimmed(reference.people, ["sex"], "Reference set")
        self.test_set = self._trimmed(test.people, ["sex", "age_band"], "Test set")

    def groups(self, people: pd.DataFrame) -> dict[str, pd.Series]:
        """Each test's results, and each sex's too where the Reference set's SDR calls for it."""
        return study_groups(people, self.labels, by_sex=self._split_by_sex)

    def evidence(self) -> tuple[pd.DataFrame, list[str]]:
        """The Reference set's `partition_table`, and why any test is missing from it."""
        if self.reference_set[["sex", "age"]].isna().any(axis=None):
            return pd.DataFrame(), [
                "The reference group has no sex or no age. If its file has them, name their "
                "headings with columns={'sex': ..., 'age': ...}."
            ]
        rows, reasons = [], []
        for column, label in self.labels.items():
            try:
                rows.append(partition_table(self.reference_set, {column: label}))
            except InputError as error:
                reasons.append(f"{label}: {error}")
        return pd.concat(rows or [pd.DataFrame()]), reasons

    @cached_property
    def _split_by_sex(self) -> list[str]:
        split = []
        for column in self.labels:
            people = self.reference_set.dropna(subset=column)
            if (people["sex"].value_counts() >= _FEWEST_OF_EACH_SEX).sum() == 2:
                by = ["sex", "age_band"] if people["age"].notna().all() else ["sex"]
                with suppress(InputError):  # censored results have no SDR
                    ratio = variance_components(cell_summaries(people, column, by=by)).sdr_sex
                    split += [column] * (ratio > SDR_THRESHOLD)
        return split

    def _trimmed(self, people: pd.DataFrame, finest: list[str], name: str) -> pd.DataFrame:
        for column, label in self.labels.items():
            measured, by = people.dropna(subset=column), list(finest)
            while by and _smallest_subgroup(measured, by) < _FEWEST_FOR_OWN_FENCES:
                by.pop()
            try:
                people = people.assign(**{column: remove_outliers(measured, column, by=by)[column]})
            except InputError as error:
                self.notes.append(f"The {name}'s {label} keeps its outliers. {error}")
        return people


def _smallest_subgroup(people: pd.DataFrame, by: list[str]) -> int:
    return min(people.groupby(by, observed=True, dropna=False).size(), default=0)


def _differences(reference: pd.DataFrame, test: pd.DataFrame) -> Iterator[str]:
    women = [people["sex"].dropna().eq("Female").mean() for people in (reference, test)]
    ages = [numeric(people, "age").dropna().median() for people in (reference, test)]
    rest = "in the Test set, so their limits may differ through no fault of a method."
    if abs(women[0] - women[1]) > _UNLIKE_SHARES_OF_WOMEN:
        yield f"The share of women is {women[0]:.0%} in the Reference set but {women[1]:.0%} {rest}"
    if abs(ages[0] - ages[1]) > _UNLIKE_YEARS:
        yield f"The median age is {ages[0]:.0f} in the Reference set but {ages[1]:.0f} {rest}"
