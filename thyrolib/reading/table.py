"""A user's file as a table whose columns can be read as numbers, sex, age, dates or ids."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.reading import cells, names
from thyrolib.reading.files.contents import Contents
from thyrolib.reading.files.formats import read_file
from thyrolib.reading.files.header import Chooser
from thyrolib.reading.headings import find_role, resolve
from thyrolib.reading.values import ages
from thyrolib.reading.values.ages import Ages
from thyrolib.reading.values.answers import parse_flags
from thyrolib.reading.values.dates import DATE_ORDERS, Times, parse_dates
from thyrolib.reading.values.numbers import Cells, parse_numbers, sure_marks
from thyrolib.reading.values.people import serial_numbers
from thyrolib.sex import as_sex
from thyrolib.units import is_standard_unit, is_unit, split_unit, unit_key

_MOST_DATES_KEPT_AS_TEXT = 1_000_000


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of results, as returned by `Table.numbers`.

    Attributes
    ----------
    name
        The column's heading.
    values
        One number per row; NaN where the cell is empty or holds text. For ``<0.01`` it is 0.01.
    censoring
        -1 where the result is below its value, 1 where it is above and 0 otherwise.
    unit
        The unit stated in the heading or after the numbers, or "".
    texts
        How often each text that is not a number occurs, such as ``{"haemolysed": 3}``.
    """

    name: str
    values: NDArray[np.float64]
    censoring: NDArray[np.int8]
    unit: str
    texts: dict[str, int]


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """The rows of a file, as returned by `read_table`.

    Every method returns one entry per row, in the file's order. A column is named by its heading,
    in any letter case and with or without its unit, or, for a thyroid test, by any usual name.
    """

    source: str
    contents: Contents
    decimal: str | None = None
    date_order: str | None = None
    roles: Mapping[str, str] | None = None

    def __len__(self) -> int:
        return len(next(iter(self.contents.columns.values())))

    def __repr__(self) -> str:
        return f"Table of {len(self):,} rows from {self.source}: {', '.join(self.columns)}"

    @property
    def columns(self) -> list[str]:
        """The headings. Repeated ones are numbered: ``TSH #1``, ``TSH #2``."""
        return list(self.contents.names)

    def head(self, rows: int = cells.ROWS_SAMPLED) -> "Table":
        """The first rows, as a table."""
        if rows not in self._heads:
            self._heads[rows] = self.take(np.arange(min(rows, len(self))))
        return self._heads[rows]

    def take(self, rows: NDArray[np.integer], columns: Sequence[str] = ()) -> "Table":
        """These rows, which must be in rising order, of some or all columns.

        :meta private:
        """
        taken = {
            name: cells.take(self._held(name), rows) for name in columns or self.contents.columns
        }
        return replace(self, contents=replace(self.contents, columns=taken))

    def factorised(self, column: str) -> tuple[NDArray[np.signedinteger], pa.Array]:
        """Each row's place among the distinct texts, and those. It suits even a column of ids.

        :meta private:
        """
        return cells.numbered(self._held(column))

    def few_texts(self, column: str, most: int) -> list[str]:
        """The distinct texts of a column, or none if there are more than ``most``.

        :meta private:
        """
        return cells.few_texts(self._held(column), most)

    def is_empty(self, column: str) -> bool:
        """Whether no cell of the column is filled."""
        return cells.is_empty(self._held(column))

    def column(self, name: str) -> str:
        """The heading that ``name`` stands for."""
        return name if name in self.contents.columns else resolve(name, self.columns)

    def find(self, role: str) -> str | None:
        """The heading of the column that is recognised as having a role, or None.

        The roles are "patient", "sex", "age", "age_unit", "birth_date", "date", "pregnant",
        "test", "code", "specimen", "value", "second_value", "comment", "qualifier", "unit" and
        "status".
        """
        return find_role(role, self.columns)

    def text(self, column: str) -> pd.Series:
        """The cells as text, missing where empty. Use it for ids: ``007`` stays ``007``."""
        texts = pa.chunked_array(
            [texts.take(codes) for texts, codes in cells.spellings(self._held(column))]
        ).to_pandas()
        return texts.where(texts != "").rename(self.column(column))

    def serial_numbers(self, column: str) -> NDArray[np.int32]:
        """The same number for rows with the same id, in any letter case, and -1 for no id."""
        return serial_numbers(self._held(column), self.column(column))

    def numbers(self, column: str) -> Numbers:
        """The cells as results. Censored ones keep their limit, and other text is counted."""
        heading = self.column(column)
        found = self.parsed(heading)
        unread = np.isnan(found.values)
        stated = [self.heading_unit(heading), *cells.tally(found.texts[~unread])]
        units = list({unit_key(unit): unit for unit in reversed(stated) if unit}.values())
        if len(units) > 1:
            shown = [*filter(is_standard_unit, units), *privacy.shown(found.texts, self.patients)]
            raise InputError(
                f"Column {heading!r} mixes the units {privacy.quoted(units, shown)}. Convert them "
                "to one."
            )
        texts = cells.tally(found.texts[unread])
        return Numbers(heading, found.values, found.censoring, "".join(units), texts)

    def sex(self, column: str, *, codes: Mapping[str, str] | None = None) -> pd.Categorical:
        """Sex as "F", "M" or missing. Numbers need ``codes``, like ``{"1": "M", "2": "F"}``."""
        return as_sex(self.categories(column), self.column(column), codes, patients=self.patients)

    def flags(
        self,
        column: str,
        *,
        yes: object = None,
        no: object = None,
        unknown: object = None,
        option: str | tuple[str, str, str] = "yes",
    ) -> NDArray[np.float32]:
        """1 for yes, 0 for no and NaN for no answer.

        Yes/no, true/false, positive/negative, +/-, 1/0 and x/blank are recognised. Otherwise a
        blank, ``NA`` or ``unknown`` is no answer. If the column has one value besides ``yes``, that
        means no, unless both yes and blanks outnumber it. Any other value is refused until it is
        listed, and so is a code such as 99 that lies far from the numbers being compared.

        Parameters
        ----------
        yes, no, unknown
            Each a value, a comparison such as ``"<37"``, or a list of these. ``""`` is a blank, and
            ``no=...`` is everything else. Weeks and days such as ``36+6`` can be compared.
        option
            What an error message calls ``yes``, or all three.
        """
        return parse_flags(
            self.categories(column, literal=True),
            self.column(column),
            (yes, no, unknown),
            (option, "no=", "unknown=") if isinstance(option, str) else option,
            numbers=lambda: self.parsed(
                column, suffix=lambda text: is_unit(text) or ages.is_age_suffix(text)
            ),
            shown=lambda: self.quotable(column),
        )

    def dates(self, column: str) -> Times:
        """Dates with their times of day; NaT where there is none."""
        return parse_dates(
            self._held(column),
            self.column(column),
            order=self.date_order,
            day_zero=self.contents.day_zero,
        )

    def hold_as_dates(self, column: str) -> Times:
        """As `dates`. Millions of them replace their texts, which take four times the memory.

        :meta private:
        """
        times = self.dates(column)
        if len(self) > _MOST_DATES_KEPT_AS_TEXT:
            held = cells.in_chunks(pa.array(times, from_pandas=True))
            self.contents.columns[self.column(column)] = held
            cells.release_memory()
        return times

    def ages(self, column: str, *, unit_column: str | None = None) -> Ages:
        """Ages in years. Months, weeks and days are converted if heading or cells say so."""
        heading = self.column(column)
        found = self.parsed(heading, suffix=ages.is_age_suffix)
        return ages.as_stated(
            found, self.categories(unit_column) if unit_column else found.texts, heading
        )

    def ages_from_birth(self, birth_column: str, dates: Times) -> Ages:
        """Ages on ``dates``, from birth dates: in completed years, or to the day under two."""
        heading = self.column(birth_column)
        if ages.are_years(self._held(heading)):
            return ages.from_birth_years(self.parsed(heading).values, dates, heading)
        return ages.from_birth_dates(self._held(heading), self.dates(heading), dates, heading)

    def categories(self, column: str, *, literal: bool = False) -> pd.Categorical:
        """The cells as categories, with "" where empty. Suits columns with few distinct texts.

        ``NA``, ``NULL`` and their like count as empty unless ``literal``: Na is also sodium.
        """
        return cells.categorical(*cells.numbered(self._held(column), literal=literal))

    def shown(self, column: str) -> dict[str, int]:
        """The groups in a column that enough patients share to be named, with their row counts."""
        return privacy.groups(self.categories(column, literal=True), self.patients, self.age_codes)

    def quotable(self, column: str) -> dict[str, int]:
        """As `shown`, for a message about cells that may hold anything.

        :meta private:
        """
        return privacy.shown(self.categories(column, literal=True), self.patients)

    @cached_property
    def patients(self) -> NDArray[np.int32]:
        """Each row's patient, as in `serial_numbers`; -1 if no column is known to hold ids."""
        heading = self._heading_of("patient")
        return self.serial_numbers(heading) if heading else np.full(len(self), -1, np.int32)

    @cached_property
    def age_codes(self) -> NDArray[np.signedinteger] | None:
        """A number for each age or birth date, if ids are missing and these can tell rows apart.

        :meta private:
        """
        heading = self._heading_of("birth_date") or self._heading_of("age")
        if not (heading and (self.patients < 0).any()):
            return None
        codes, texts = self.factorised(heading)
        return codes if len(texts) > 3 * privacy.FEWEST_AGES else None

    def heading_unit(self, column: str) -> str:
        """The unit in a column's heading or, in an SPSS, SAS or Stata file, its label; or ""."""
        heading = self.column(column)
        label = self.contents.labels.get(heading, "")
        return split_unit(names.unnumbered(heading))[1] or split_unit(label)[1]

    def parsed(self, column: str, *, suffix: Callable[[str], object] = is_unit) -> Cells:
        """:meta private:"""
        return parse_numbers(
            self._held(column),
            self.column(column),
            decimal=self.decimal,
            marks_elsewhere=lambda: self._marks,
            is_suffix=suffix,
        )

    def _heading_of(self, role: str) -> str:
        if self.roles is not None:
            return self.roles.get(role, "")
        found = [heading for heading in self.contents.columns if names.has_role(heading, role)]
        return min(found, key=lambda heading: names.role_of(heading) or (), default="")

    def _held(self, column: str) -> pa.ChunkedArray:
        return self.contents.columns[self.column(column)]

    @cached_property
    def _heads(self) -> dict[int, "Table"]:
        return {}

    @cached_property
    def _marks(self) -> set[str]:
        return set().union(*map(sure_marks, self.contents.columns.values()))


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    choose: Chooser = list,
) -> Table:
    """Read a CSV, TSV (either may be gzipped), Excel, Parquet, SPSS, SAS or Stata file.

    The delimiter, the encoding and the header row are found from the file. Titles, empty rows,
    repeated headers and totals are left out.

    Parameters
    ----------
    path
        The file. Its extension says what the format is; an unknown one is read as text.
    sheet
        The sheet of a workbook that has several tables.
    encoding
        The code page of a text, SPSS, SAS or Stata file, such as "gbk", "cp932" or "cp1251".
    decimal
        "." or ",", where the numbers themselves leave the decimal mark in doubt.
    date_order
        "dmy", "mdy" or "ymd", where the dates themselves leave it in doubt.
    choose
        A function that gives the headings to load, to save memory on a large file. It gets a
        dictionary from each heading to the first cells under it.

    Examples
    --------
    >>> table = read_table("cohort.xlsx")  # doctest: +SKIP
    >>> tsh, preterm = table.numbers("TSH"), table.flags("preterm")  # doctest: +SKIP
    """
    if not isinstance(path, str | PathLike):
        raise InputError(f"path must name a file, such as '~/export.csv', got {path!r}.")
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal must be '.' or ',', got {decimal!r}.")
    if date_order not in (None, *DATE_ORDERS):
        raise InputError(f"date_order must be one of {', '.join(DATE_ORDERS)}, got {date_order!r}.")
    file = Path(path).expanduser()
    return Table(
        file.name,
        read_file(file, sheet=sheet, encoding=encoding, choose=choose),
        decimal,
        date_order,
    )
