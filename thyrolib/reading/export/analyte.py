"""One test's results, in one unit, with a count of every row that has none."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.censoring import Results
from thyrolib.exclusions import Exclusions
from thyrolib.reading.cells import tally
from thyrolib.reading.export.column import ResultColumn
from thyrolib.reading.export.conversion import to_one_unit
from thyrolib.reading.export.identity import UNNAMED, Identity, Rows
from thyrolib.reading.export.meanings import Meanings
from thyrolib.reading.export.naming import NamedTests
from thyrolib.reading.export.placeholders import placeholders
from thyrolib.reading.values.numbers import UNROUNDED
from thyrolib.units import split_unit

RARE = "(rare test names)"

_MOST_DAMAGED_NUMBERS = 0.05
_MOST_STRAY_NEGATIVES = 0.005
_MOST_TEXTS_LISTED = 10
_DAMAGED_NUMBER = re.compile(r"\W*\d|\w{3}\W\d+$")


@dataclass(frozen=True, eq=False, kw_only=True)
class Analyte(Identity):
    """One test of an `Export`.

    Attributes
    ----------
    name
        Its name in the report, with its code or specimen if another test shares the name.
    test, code, specimen, heading
        The bare name, the test code, the specimen type, and the column or the name with its unit.
    unit
        The unit of ``values``, or "" if the file states none.
    rows
        Which rows of the export are this test's.
    values, censoring
        As in `Numbers`. A result that cannot be used is NaN.
    unusable
        How many rows have no usable result, by reason.
    lost
        For each row whose result is unaccounted for, the text or placeholder in its place, or ""
        if the cell is empty. It is missing for the other rows, and may identify a patient.
    texts
        The commonest of those texts, with their counts. Those that few patients share are only
        counted.
    notes, converted
        What was done about units, and whether any result was converted.
    problem
        Why the results cannot be fitted at all, or "".
    rare
        Whether its name or unit holds text that too few patients share for a report to show it.
    """

    name: str
    unit: str = ""
    rows: Rows
    values: NDArray[np.float64]
    censoring: NDArray[np.int8]
    unusable: dict[str, int]
    lost: pd.Categorical
    texts: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    converted: bool = False
    problem: str = ""
    rare: bool = False
    _decimals: NDArray[np.int8] | int = UNROUNDED
    _factors: NDArray[np.float64] | float = 1.0

    @property
    def steps(self) -> NDArray[np.float64]:
        """Each result's rounding width in ``unit``, by its cell's decimals; NaN if it has none."""
        return self.steps_at(slice(None))

    def steps_at(self, rows: NDArray[Any] | slice) -> NDArray[np.float64]:
        """``steps[rows]``, without working out the others.

        :meta private:
        """
        decimals = np.broadcast_to(self._decimals, self.values.shape)[rows]
        widths = np.append(10.0 ** -np.arange(UNROUNDED), np.nan)[decimals]
        widths *= np.broadcast_to(self._factors, self.values.shape)[rows]
        widths[np.isnan(self.values[rows])] = np.nan
        return widths


def make_analyte(
    identity: Identity, tests: NamedTests, column: ResultColumn, wanted_unit: str, means: Meanings
) -> Analyte:
    """Take one test's rows from a column of results, and bring them to one unit."""
    rows = tests.rows[identity]
    cells, patients = column.cells.take(rows), column.patients[rows]
    values, left = cells.values, Exclusions(len(patients))
    results = Results(values, cells.censoring)
    left.remove("Cancelled, in error or since corrected", column.void[rows])
    left.remove("No result", means.apply(identity, cells))
    values[~left.kept] = np.nan
    unread = left.kept & np.isnan(values)
    left.remove("No result", unread & (cells.texts.codes == 0))
    left.remove("Text instead of a number", unread)
    lost = _only(cells.texts, unread)
    texts = tally(lost[unread])
    for number in placeholders(results):
        left.remove("A placeholder instead of a result", stands_in := values == number)
        codes = np.where(stands_in, np.int32(len(lost.categories)), lost.codes)
        lost = pd.Categorical.from_codes(codes, pd.Index([*lost.categories, f"{number:.15g}"]))
        values[stands_in] = np.nan
    if np.count_nonzero(negative := values < 0) <= _MOST_STRAY_NEGATIVES * left.kept.sum():
        left.remove("A stray negative result", negative)
        values[negative] = np.nan

    units = column.units[rows]
    if (in_name := split_unit(identity.heading)[1]) and not units.codes.any():
        units = pd.Categorical.from_codes(np.ones(len(values), np.int8), pd.Index(["", in_name]))
    conversion = to_one_unit(identity.test, results, units, wanted_unit, patients)
    values *= conversion.factors
    worded = (lost.codes >= 0) & (lost != "")
    shown = privacy.shown(lost[worded], patients[worded])
    problem = _damage(texts, shown, int(left.kept.sum())) or conversion.problem
    if column.from_workbook and conversion.unit == "%" and not (values > 1).any():
        problem = (
            "The unit is %, but no result is above 1: a spreadsheet stores cells formatted as "
            "percentages as fractions. Save the sheet as CSV."
        )
    if identity.test == UNNAMED:
        problem = "These rows name no test, so they may be of several. Fill in their names."
    return Analyte(
        name=tests.labels[identity],
        **vars(identity),
        unit=conversion.unit,
        rows=rows,
        values=values,
        censoring=cells.censoring,
        unusable=left.counts | conversion.unusable,
        lost=lost,
        texts=_listed(shown, sum(tally(lost.dropna()).values())),
        notes=conversion.notes,
        converted=conversion.converted,
        problem=problem,
        rare=identity in tests.rare or conversion.rare_unit,
        _decimals=cells.decimals,
        _factors=conversion.factors,
    )


def counted_together(rare: Sequence[Analyte], n_rows: int) -> Analyte:
    """What a report says of the tests that it may not name."""
    every = np.arange(n_rows, dtype=np.int32)
    rows = np.unique(np.concatenate([every[analyte.rows] for analyte in rare]))
    return Analyte(
        test=RARE,
        name=RARE,
        rows=rows,
        values=np.full(len(rows), np.nan),
        censoring=np.zeros(len(rows), np.int8),
        unusable={"Too few patients with this test": len(rows)},
        lost=pd.Categorical.from_codes(np.full(len(rows), -1), pd.Index([], dtype=object)),
        problem=f"{len(rows):,} rows have a test name, code, specimen or unit that fewer than "
        f"{privacy.FEWEST_PATIENTS} patients are known to share. It is not shown, since it could "
        "identify one. To fit such a test, name it with tests (--test).",
    )


def _only(texts: pd.Categorical, rows: NDArray[np.bool_]) -> pd.Categorical:
    """The texts of these rows, with the others missing."""
    held = texts[rows].remove_unused_categories()
    codes = np.full(len(rows), -1, held.codes.dtype)
    codes[rows] = held.codes
    return pd.Categorical.from_codes(codes, dtype=held.dtype, validate=False)


def _damage(texts: dict[str, int], shown: dict[str, int], n_usable: int) -> str:
    damaged = {text: count for text, count in texts.items() if _DAMAGED_NUMBER.match(text)}
    if not n_usable or (n := sum(damaged.values())) <= max(_MOST_DAMAGED_NUMBERS * n_usable, 5):
        return ""
    return (
        f"{n:,} results hold digits but are not numbers: {privacy.quoted(damaged, shown)}. They "
        "may be limits, ranges, titres, or numbers that a spreadsheet turned into dates. Leaving "
        'them out could bias the limits, so say what they are with means (--means "TEXT=<LIMIT").'
    )


def _listed(shown: dict[str, int], total: int) -> dict[str, int]:
    """The commonest texts, in any letter case, and a count of the rest."""
    merged, spelling = Counter[str](), dict[str, str]()
    for text, count in shown.items():
        merged[spelling.setdefault(text.lower(), text[:60])] += count
    listed = dict(merged.most_common(_MOST_TEXTS_LISTED))
    others = total - sum(listed.values())
    return listed | ({"(other text)": others} if others else {})
