"""A laboratory export as people and their results, by row or by visit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.censoring import Results
from thyrolib.errors import InputError
from thyrolib.reading.export.analyte import Analyte, counted_together
from thyrolib.reading.export.layout import is_long
from thyrolib.reading.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Export:
    """A laboratory export, as returned by `read_export`.

    Attributes
    ----------
    path, sha256
        The file and its hash.
    people
        One row for each row of the file, with those of these columns that the file gives:
        ``patient`` (a serial number in place of the id, -1 if there is none), ``sex`` ("F" or "M"),
        ``age`` (years), ``impossible_age``, ``date`` and ``pregnant``.
    analytes
        The tests: the thyroid ones, then the others by name.
    columns
        The heading that was used for each role.
    ignored
        The columns of a wide export that were not taken for tests, each with the reason.
    options
        The options that were given to `read_export`.
    table
        Every column of the file, row for row with ``people``.
    unused
        The columns that are neither tests nor fully accounted for by a role, each with the heading
        of the one test that it is about, or "".
    all_tests
        ``analytes``, and those of the file's other tests that could be read.
    """

    path: Path
    sha256: str
    people: pd.DataFrame
    analytes: tuple[Analyte, ...]
    columns: dict[str, str]
    ignored: dict[str, str]
    options: dict[str, Any]
    table: Table
    unused: dict[str, str]
    all_tests: tuple[Analyte, ...]

    def __getitem__(self, name: str) -> Analyte:
        """The one test with this name, code or heading."""
        found = [a for a in self.analytes if a.name == name]
        found = found or [a for a in self.analytes if a.is_called(name)]
        found = [analyte for analyte in found if not analyte.rare] or found
        if not found:
            tests = _named(self.analytes, 20)
            raise InputError(f"{name!r} is not a test in this file, whose tests are {tests}.")
        if len(found) > 1:
            choices = _named(found, 20)
            raise InputError(f"{name!r} names {len(found)} of the tests. Give one of {choices}.")
        return found[0]

    def __repr__(self) -> str:
        tests = _named(self.analytes, 12)
        return f"Export of {len(self.people):,} rows from {self.path.name}, with the tests {tests}"

    @cached_property
    def reported(self) -> tuple[Analyte, ...]:
        """The tests for a report, which shows no name that only a few patients have."""
        named = tuple(analyte for analyte in self.analytes if not analyte.rare)
        rare = [analyte for analyte in self.analytes if analyte.rare]
        return (*named, counted_together(rare, len(self.people))) if rare else named

    def shown(self, column: str) -> dict[str, int]:
        """The texts of a column that enough patients share to be shown, with their row counts."""
        return self.table.shown(column)

    def to_frame(self, columns: Sequence[str] = ()) -> pd.DataFrame:
        """One row per visit, in order of date, for the functions of all three studies.

        A visit is a row of a wide export, or one patient's day in a long one. The columns are those
        of ``people``, then each test under its name, with a censored result as text such as
        ``"<0.01"``. A row with no patient id gets a ``patient`` number of its own. The tests'
        units are in ``frame.attrs["units"]``.

        Parameters
        ----------
        columns
            Other columns of the file to add, under the names given: as numbers if all their cells
            are plainly numbers, and otherwise as text.
        """
        others = [columns] if isinstance(columns, str) else list(columns)
        frame = self.by_visit(self.people.assign(**{name: self._other(name) for name in others}))
        if "patient" in frame:
            anonymous = frame["patient"] < 0
            own = frame["patient"].max() + anonymous.cumsum()
            frame["patient"] = frame["patient"].astype(int).mask(anonymous, own)
        for analyte in self.analytes:
            if analyte.problem:
                raise InputError(
                    f"The test {_named([analyte], 1)} cannot be used. {analyte.problem} To do "
                    "without it, name the others with read_export(tests=...)."
                )
        tests = {a.name: self.results_by_visit(a).as_written() for a in self.analytes}
        frame = pd.concat(
            [frame.drop(columns=[*tests], errors="ignore"), pd.DataFrame(tests)], axis=1
        )
        frame.attrs["units"] = {analyte.name: analyte.unit for analyte in self.analytes}
        return frame

    @cached_property
    def visits(self) -> NDArray[np.int32]:
        """Each row's visit: its position in `to_frame`."""
        people = self.people
        who, day = np.arange(len(people)), np.zeros(len(people), np.int64)
        if "date" in people:
            dates = people["date"].to_numpy().astype("datetime64[D]")
            day = np.where(np.isnat(dates), 2**20, dates.view(np.int64))
        if is_long(self.columns) and {"patient", "date"} <= set(people):
            # Results with no patient or no day cannot be known to belong with any other.
            patients = people["patient"].to_numpy()
            who = np.where((patients >= 0) & ~np.isnat(dates), patients, 2**31 + who)
        elif is_long(self.columns) and len(self.analytes) > 1:
            raise InputError(
                "An export with one row per result needs a patient and a date, to tell which "
                "results belong together. Name them with columns={'patient': ..., 'date': ...}."
            )
        day <<= 32
        day += who
        del who
        order, visits = np.argsort(day), np.zeros(len(day), np.int32)
        day.sort()
        visits[order[1:]] = np.cumsum(day[1:] != day[:-1], dtype=np.int32)
        return visits

    def by_visit(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each visit's first entry in each column of ``rows``. A flag is true if any is.

        :meta private:
        """
        rules = {name: "max" if rows[name].dtype == bool else "first" for name in rows}
        if not rules:
            return pd.DataFrame(index=pd.RangeIndex(self.visits.max() + 1))
        return rows.groupby(self.visits).agg(rules).reset_index(drop=True)

    def results_by_visit(self, analyte: Analyte) -> Results:
        """Each visit's first usable result of a test.

        :meta private:
        """
        usable = np.flatnonzero(~np.isnan(analyte.values))
        visit, first = np.unique(self.visits[analyte.rows][usable], return_index=True)
        size = self.visits.max() + 1
        values, censoring = np.full(size, np.nan), np.zeros(size, np.int8)
        values[visit] = analyte.values[usable[first]]
        censoring[visit] = analyte.censoring[usable[first]]
        return Results(values, censoring)

    def _other(self, name: str) -> Any:
        texts = self.table.text(name)
        cells = texts.dropna().drop_duplicates()
        # A zero ahead of a digit marks an id or a code, which must stay as it is.
        if cells.str.fullmatch(r"[<>≤≥=\s]*-?(0|[1-9]\d{0,14})([.,]\d+)*(e[-+]?\d+)?").all():
            numbers = self.table.numbers(name)
            if not numbers.texts:
                return Results(numbers.values, numbers.censoring).as_written()
        return texts


def _named(analytes: Sequence[Analyte], most: int) -> str:
    return privacy.quoted(
        [a.name for a in analytes], [a.name for a in analytes if not a.rare], most
    )
