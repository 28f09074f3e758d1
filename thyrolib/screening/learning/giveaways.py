"""Features that would give the answer away, and so flatter any model."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from thyrolib import metrics
from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.screening.learning.rows import Flags, Floats, Rows
from thyrolib.spelling import key
from thyrolib.units import split_unit

_ID_WORDS = {"id", "mrn", "seqn", "accession", "barcode", "unnamed"}
_ID_NAMES = {"index", "row", "nr", "rownumber", "serial"}
_LABEL_NAMES = {"label", "target", "outcome", "diagnosis", "hyperthyroid", "hypothyroid"}
_FEWEST_TO_TELL = 20
_TOO_GOOD_FOR_ONE_TEST, _TOO_GOOD_FOR_A_FLAG = 0.995, 0.95
_THYROID_PREFIX = re.compile(r"tsh|ft[34]|ттг")


def refuse_giveaways(features: pd.DataFrame, rows: Rows, allow: Collection[str]) -> None:
    """Stop at a column that is an id, the label or a thyroid test, by its heading or its values."""
    allowed = [allow] if isinstance(allow, str) else list(() if allow is None else allow)
    first = np.unique(rows.patient * 2 + rows.is_case, return_index=True)[1]
    first.sort()
    is_case = rows.is_case[first]
    for name, column in zip(features.columns, rows.values.T, strict=True):
        if name in allowed:
            continue
        values = column[first]
        known = ~np.isnan(values)
        if np.unique(values[known]).size == 1:  # a tick or a blank
            values, known = known.astype(float), np.ones_like(known)
        if found := _by_heading(str(name)) or _by_values(values[known], is_case[known]):
            raise InputError(
                f"The feature {name!r} {found}, which would give the answer away. Leave it out, "
                f"or insist with allow={[*allowed, name]!r}."
            )


def is_thyroid_test(name: str) -> bool:
    """Whether a heading such as ``Free T4 (pmol/L)`` or ``log_tsh`` names one."""
    # T3 and T4 within a heading are as often points in time.
    parts = [split_unit(name)[0], *(word for word in names.words(name) if len(word) > 2)]
    return any(names.known_test(part) or _THYROID_PREFIX.match(part.casefold()) for part in parts)


def _by_heading(name: str) -> str:
    if is_thyroid_test(name):
        return "is a thyroid test"
    role = (names.role_of(name) or [""])[0]
    if role == "patient" or key(name) in _ID_NAMES or _ID_WORDS & set(names.words(name)):
        return "is headed like an id"
    return "is headed like the label" if key(name) in _LABEL_NAMES else ""


def _by_values(values: Floats, is_case: Flags) -> str:
    """Judge one value for each patient, in the order of the table."""
    if not 0 < is_case.sum() < is_case.size:
        return ""
    tally = metrics.Tally.of(values, is_case)
    distinct, fewest = tally.values.size, min(is_case.sum(), (~is_case).sum())
    # A measurement repeats its values long before it fills a range; a serial number never does.
    if distinct > max(_FEWEST_TO_TELL, 0.95 * values.size) and not (values % 1).any():
        steps = np.sign(np.diff(values))
        if np.median(np.diff(tally.values)) <= 2 or abs(steps.mean()) > 0.9:
            return "counts up like an id"
    if distinct <= min(values.size / 5, 10) and not (tally.events * tally.non_events).any():
        return "is the label in another coding"
    area = metrics.area_and_variance(tally)[0]
    too_good = _TOO_GOOD_FOR_A_FLAG if distinct == 2 else _TOO_GOOD_FOR_ONE_TEST
    if fewest >= _FEWEST_TO_TELL and max(area, 1 - area) > too_good:
        return "tells cases from controls by itself, as only the label, its source or an id could"
    return ""
