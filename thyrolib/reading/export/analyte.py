"""One test's results, in one unit."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.reading.cells import tally
from thyrolib.reading.names import analyte_key
from thyrolib.reading.values.numbers import UNROUNDED, Cells
from thyrolib.units import conversion_factor, split_unit, unit_key, usual_spelling

Rows = NDArray[np.int32] | slice

UNNAMED = "(no test name)"

_MOST_DAMAGED_NUMBERS = 0.05
_MOST_TEXTS_LISTED = 10
_DAMAGED_NUMBER = re.compile(r"\W*\d|\w{3}\W\d+$")
_REMARK_WORD = re.compile(
    r"no|not|see|too?|due|for|be|of|qns|done|high|low|notes?|serum|quantity|volume|unable|pending|"
    r"(ha?emoly|lipa?em|icter|clott|(in)?suffic|cancel|reject|unsuit|sample|specimen|gross|slight|"
    r"comment|result|test|detect|receiv|perform|report|follow|repeat|error|invalid)[a-z]*|\W*"
)


@dataclass(frozen=True)
class Identity:
    """What tells one test from another."""

    test: str
    code: str = ""
    specimen: str = ""
    heading: str = ""

    def is_called(self, name: str) -> bool:
        """Whether ``name`` is this test's name, code or heading, in any usual spelling."""
        known = (self.test, self.code, self.heading)
        return analyte_key(name) in {analyte_key(text) for text in known if text}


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
    texts
        The commonest texts found in place of a result, with their counts. Words with several
        digits are masked and rare free text is only counted, since either could identify a patient.
    notes, converted
        What was done about units, and whether any result was converted.
    problem
        Why the results cannot be fitted at all, or "".
    """

    name: str
    unit: str
    rows: Rows
    values: NDArray[np.float64]
    censoring: NDArray[np.int8]
    unusable: dict[str, int]
    texts: dict[str, int]
    notes: tuple[str, ...]
    converted: bool
    problem: str
    _decimals: NDArray[np.int8]
    _factors: NDArray[np.float64] | float

    @property
    def steps(self) -> NDArray[np.float64]:
        """Each result's rounding width in ``unit``, by its cell's decimals; NaN if it has none."""
        widths = np.append(10.0 ** -np.arange(UNROUNDED), np.nan)[self._decimals] * self._factors
        return np.where(np.isnan(self.values), np.nan, widths)


def make_analyte(
    name: str,
    identity: Identity,
    rows: Rows,
    cells: Cells,
    units: pd.Categorical,
    *,
    wanted_unit: str,
    from_workbook: bool,
) -> Analyte:
    """Take one test's rows from a parsed column, and bring them to one unit."""
    values, censoring = cells.values[rows], cells.censoring[rows]
    unread = np.isnan(values)
    texts = tally(cells.texts[rows][unread])
    n_texts = sum(texts.values())
    unusable = {"No result": int(unread.sum()) - n_texts, "Text instead of a number": n_texts}
    units = units[rows]
    if (in_name := split_unit(identity.heading)[1]) and not units.codes.any():
        units = pd.Categorical.from_codes(np.ones(len(values), np.int8), pd.Index(["", in_name]))
    before = values.copy()
    unit, notes, problem = _to_one_unit(identity.test, values, censoring, units, wanted_unit)
    factors = np.divide(values, before, out=np.ones(len(values)), where=before != 0).round(12)
    n_usable = int(np.isfinite(values).sum())
    unusable["No unit, and none can be assumed"] = int((~unread).sum()) - n_usable
    damaged = sum(count for text, count in texts.items() if _DAMAGED_NUMBER.match(text))
    if n_usable and damaged > max(_MOST_DAMAGED_NUMBERS * n_usable, 5):
        problem = (
            f"{damaged:,} results hold digits but are not numbers (ranges, titres, or numbers that "
            "a spreadsheet turned into dates). Leaving them out could bias the limits."
        )
    if from_workbook and unit == "%" and n_usable and np.nanmax(values) <= 1:
        problem = (
            "The unit is %, but no result is above 1: a spreadsheet stores cells formatted as "
            "percentages as fractions. Save the sheet as CSV."
        )
    if identity.test == UNNAMED:
        problem = "These rows name no test, so they may be of several. Fill in their names."
    return Analyte(
        name=name,
        **vars(identity),
        unit=unit,
        rows=rows,
        values=values,
        censoring=censoring,
        unusable=unusable,
        texts=_listed(texts),
        notes=notes,
        converted=len({unit_key(u) for u in [unit, *tally(units[~unread])]}) > 1,
        problem=problem,
        _decimals=cells.decimals[rows],
        _factors=factors,
    )


def _to_one_unit(
    test: str,
    values: NDArray[np.float64],
    censoring: NDArray[np.int8],
    units: pd.Categorical,
    wanted: str,
) -> tuple[str, tuple[str, ...], str]:
    """Convert ``values`` in place. Return the unit, notes on what was done, and any problem."""
    usable = np.isfinite(values)
    spellings = tally(units[usable])
    totals, first_spelling = Counter[str](), dict[str, str]()
    for spelling, count in spellings.items():
        totals[unit_key(spelling)] += count
        first_spelling.setdefault(unit_key(spelling), usual_spelling(test, spelling))
    if not totals:
        return wanted, (), ""
    unit = wanted or first_spelling[totals.most_common(1)[0][0]]
    factors = {kind: conversion_factor(test, text, unit) for kind, text in first_spelling.items()}
    if None in factors.values():
        found = ", ".join(f"{first_spelling[kind]} ({n:,})" for kind, n in totals.most_common())
        return (
            "",
            (),
            (
                f"The results are in {found}, and no conversion to {unit} is known for this test. "
                "Convert them to one unit or give each its own test name; if these are not units, "
                "say so with columns (--column unit=)."
            ),
        )
    notes = [
        f"{totals[kind]:,} results in {first_spelling[kind]} were multiplied by {factor:.5g}."
        for kind, factor in factors.items()
        if factor != 1
    ]
    if len(spellings) > len(totals):
        notes.append(f"Spellings of the unit: {', '.join(spellings)}.")
    bare = usable & (units.codes == 0)
    assumed: float | None = np.nan
    if bare.any() and len(totals) == 1:
        # Results in some other unit would lie elsewhere. A few, or censored ones, cannot show it.
        stated = values[usable & ~bare]
        unstated = values[bare & (censoring == 0)]
        low, high = np.quantile(stated, [0.05, 0.95] if len(unstated) > 10 else [0, 1])
        if len(unstated) == 0 or low <= np.median(unstated) <= high:
            assumed = next(iter(factors.values()))
            notes.append(f"{bare.sum():,} results without a unit were taken to be like the rest.")
    by_spelling = [factors.get(unit_key(text), np.nan) for text in units.categories[1:]]
    values *= np.array([assumed, *by_spelling], float)[units.codes]
    return unit, tuple(notes), ""


def _listed(texts: dict[str, int]) -> dict[str, int]:
    safe = Counter[str]()
    for text, count in texts.items():
        words = text.split()
        usual = all(_REMARK_WORD.fullmatch(word.strip(".,;:()").lower()) for word in words)
        if len(text) <= 60 and (usual or len(words) == 1 or count >= 5):
            masked = " ".join("###" if sum(map(str.isdigit, w)) > 1 else w for w in words)
            safe[next((seen for seen in safe if seen.lower() == masked.lower()), masked)] += count
        if len(safe) > 10 * _MOST_TEXTS_LISTED:
            break
    listed = dict(safe.most_common(_MOST_TEXTS_LISTED))
    others = sum(texts.values()) - sum(listed.values())
    return listed | ({"(other text)": others} if others else {})
