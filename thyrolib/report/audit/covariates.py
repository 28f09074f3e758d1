"""Columns of a wide export that were taken for tests, but may describe the patient or sample.

Tests that go together, such as haemoglobin and haematocrit, are no cause for doubt. So a column is
checked against a test only if it could be an age, a week of pregnancy or a code.
"""

from weakref import WeakKeyDictionary

import numpy as np

from thyrolib.columns import OLDEST_AGE
from thyrolib.reading import Analyte, Export, names
from thyrolib.reading.export.layout import companion, is_long

_MOST_CODES = 12
# Between the quartiles. No free thyroid hormone spreads as widely as the weeks of a pregnancy.
_SPREAD_OF_WEEKS, _SPREAD_OF_AGES = 6, 10
_TAIL = 2.75  # in those spreads; enzymes have a longer one
_FOUND: WeakKeyDictionary[Export, dict[str, str]] = WeakKeyDictionary()


def covariates(export: Export, analyte: Analyte) -> list[str]:
    """The headings of the supposed tests that must be checked against this one."""
    if is_long(export.columns):
        return []
    if export not in _FOUND:
        known = {*export.unused, *export.columns.values()}
        known |= {test.heading for test in export.all_tests if test.unit}
        _FOUND[export] = {h: _likeness(export, h) for h in export.table.columns if h not in known}
    likeness, wanted = _FOUND[export], ["codes"]
    if analyte.test in ("TSH", "FT4"):  # T3 goes with routine tests, such as haematocrit
        wanted += ["ages", "weeks"]
    elif "age" not in export.people:
        wanted += ["ages"]
    if likeness.get(analyte.heading) in wanted:
        return []
    return [heading for heading, kind in likeness.items() if kind in wanted]


def _likeness(export: Export, heading: str) -> str:
    """What else than results a column may hold: "codes", "ages", "weeks" or ""."""
    sample = export.table.head()
    if names.known_test(names.bare(heading)) or sample.heading_unit(heading):
        return ""
    cells = sample.parsed(heading)
    numbers = cells.values[np.isfinite(cells.values)]
    if not len(numbers):
        return ""
    lower, middle, upper, top = np.quantile(numbers, [0.25, 0.5, 0.75, 0.99])
    whole = np.mean(numbers % 1 == 0) > 0.9  # infants' ages may have decimals
    if whole and len(np.unique(numbers)) <= _MOST_CODES:
        kind = "codes"
    elif top > OLDEST_AGE or upper - lower < _SPREAD_OF_WEEKS or (cells.censoring < 0).any():
        return ""
    else:
        decades = upper - lower >= _SPREAD_OF_AGES and top - middle < _TAIL * (upper - lower)
        kind = "ages" if whole and decades else "weeks"
    return "" if companion(sample, heading, "unit") else kind
