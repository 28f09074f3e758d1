"""Bringing one test's results to one unit."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.censoring import MEASURED, Results
from thyrolib.reading.cells import tally
from thyrolib.units import (
    THYROID_UNITS,
    conversion_factor,
    is_standard_unit,
    unit_key,
    usual_spelling,
)

_MOST_STRAYS = 0.02


@dataclass(frozen=True, eq=False)
class Conversion:
    """The unit, and what to multiply each result by: NaN for one that cannot be brought to it."""

    unit: str
    factors: NDArray[np.float64] | float = 1.0
    unusable: dict[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    converted: bool = False
    problem: str = ""
    rare_unit: bool = False


def to_one_unit(
    test: str, results: Results, units: pd.Categorical, wanted: str, patients: NDArray[np.int32]
) -> Conversion:
    """Convert to the unit ``wanted``, or else to the commonest."""
    usable = np.isfinite(results.values)
    spellings = tally(units[usable])
    shown = set(filter(is_standard_unit, spellings))
    if len(shown) < len(spellings):
        shown |= set(privacy.shown(units, patients))
    totals, commonest = Counter[str](), dict[str, str]()
    for spelling, count in spellings.items():
        totals[commonest.setdefault(unit_key(spelling), spelling)] += count
    if not totals:
        return Conversion(wanted)
    first, few = totals.most_common(1)[0][0], _MOST_STRAYS * np.count_nonzero(usable)
    if first not in shown and first in privacy.groups(units, patients):
        shown.add(first)  # the usual unit is as much a name as the test's
    unit = wanted or usual_spelling(test, first)
    if not wanted and totals.total() <= few and unit not in THYROID_UNITS.get(test, {}):
        unit = ""  # a few stray cells do not say what unit all the others are in
    found = {text: conversion_factor(test, text, unit) for text in totals}
    factors = {text: factor for text, factor in found.items() if factor is not None}
    strays = sum(count for text, count in totals.items() if text not in factors)
    # Asking for one of the file's units is how a user chooses its results.
    if strays > few and not (wanted and factors):
        listed = [f"{text} ({n:,})" for text, n in totals.most_common(6) if text in shown]
        listed += ["other units"] * (len(listed) < len(totals))
        return Conversion(
            "",
            problem=f"The results are in {', '.join(listed)}, and no conversion to "
            f"{wanted or 'one of them'} is known for this test. Keep those in one unit with "
            'units={"TEST": "UNIT"} (--unit TEST=UNIT), or give a routine test its English name '
            'with rename={"TEST": "NAME"} (--rename TEST=NAME); '
            "if these are not units, say so with columns (--column unit=).",
        )
    notes = [
        f"{totals[text]:,} results in {usual_spelling(test, text)} were multiplied by {factor:.5g}."
        for text, factor in factors.items()
        if factor != 1
    ]
    if len(spellings) > len(totals):
        notes.append(f"Spellings of the unit: {', '.join(s for s in spellings if s in shown)}.")
    bare = usable & (units.codes == 0)
    assumed = np.nan if factors else 1.0
    if len(factors) == 1 and bare.any() and _look_alike(results, usable & ~bare, bare):
        (assumed,) = factors.values()
        notes.append(f"{bare.sum():,} results without a unit were taken to be like the rest.")
    spelled = [commonest.get(unit_key(text), "") for text in units.categories[1:]]
    by_code = np.array([assumed, *(factors.get(text, np.nan) for text in spelled)])
    unusable = {
        "No unit, and none can be assumed": int(bare.sum()) if np.isnan(assumed) else 0,
        "In a stray unit" if strays <= few else "In a unit that cannot be converted": strays,
    }
    alike = not any(unusable.values()) and len(set(factors.values())) == 1
    return Conversion(
        unit,
        factors[first] if alike else by_code[units.codes],
        unusable,
        tuple(notes),
        converted=any(unit_key(text) != unit_key(unit) for text in factors),
        rare_unit=bool(unit) and not wanted and first not in shown,
    )


def _look_alike(results: Results, stated: NDArray[np.bool_], bare: NDArray[np.bool_]) -> bool:
    """Results in some other unit would lie elsewhere. A few, or censored ones, cannot show it."""
    unstated = results.values[bare & (results.censoring == MEASURED)]
    low, high = np.quantile(results.values[stated], [0.05, 0.95] if len(unstated) > 10 else [0, 1])
    return len(unstated) == 0 or bool(low <= np.median(unstated) <= high)
