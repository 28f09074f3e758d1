"""Ages in years, from ages in any unit or from dates of birth."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.columns import OLDEST_AGE
from thyrolib.errors import InputError
from thyrolib.reading import cells, names
from thyrolib.reading.values.dates import Times
from thyrolib.reading.values.numbers import Cells

_MOST_UNUSABLE_AGES = 0.2


@dataclass(frozen=True, eq=False)
class Ages:
    """Ages, as returned by `Table.ages`.

    Attributes
    ----------
    years
        The age in years; NaN where it is missing or impossible.
    impossible
        True where the file gives an age below 0 or above 120, or text that is no age.
    """

    years: NDArray[np.float64]
    impossible: NDArray[np.bool_]


def as_stated(found: Cells, units: pd.Categorical, heading: str) -> Ages:
    """Each age in its row's unit, or else in the heading's."""
    scale, years = names.age_scale(heading) or 1.0, found.values
    years *= np.array([_years_per(unit) or scale for unit in units.categories])[units.codes]
    return _checked_ages(years, heading, unread=np.isnan(years) & (found.texts.codes != 0))


def are_years(column: cells.Column) -> bool:
    """Whether a column of births gives only their years."""
    written = cells.few_texts(column, 2 * OLDEST_AGE)
    return bool(written) and all(re.fullmatch(r"(1[89]|20)\d\d", text) for text in written)


def from_birth_years(born: NDArray[np.float64], dates: Times, heading: str) -> Ages:
    """The ages that were surely reached on ``dates``."""
    between = pd.DatetimeIndex(dates).year.to_numpy() - born
    return _checked_ages(between - (between > 0), heading)


def from_birth_dates(column: cells.Column, born: Times, dates: Times, heading: str) -> Ages:
    """The ages on ``dates``. ``born`` are the dates that ``column`` was read as."""
    known, years = ~(np.isnat(born) | np.isnat(dates)), np.full(len(born), np.nan)
    for start in range(0, len(born), cells.CHUNK_ROWS):
        rows = start + np.flatnonzero(known[start : start + cells.CHUNK_ROWS])
        years[rows] = (_as_digits(dates[rows]) - _as_digits(born[rows])) // 10_000
    infants = np.flatnonzero((years >= 0) & (years < 2))
    days = (dates[infants].astype("M8[D]") - born[infants].astype("M8[D]")).astype(float)
    years[infants] = np.clip(days / 365.25, years[infants], years[infants] + 0.999)
    # Two digits do not say which century: 45 was read as 2045.
    if not cells.matches(next(cells.spellings(column))[0], r".*\d{4}.*").any():
        years[years < 0] += 100
    return _checked_ages(years, heading)


def is_age_suffix(text: str) -> bool:
    return text == "+" or _years_per(text) is not None


def _years_per(suffix: str) -> float | None:
    """The first unit counts in an age such as ``45y 3m``."""
    return names.years_per(re.sub(r"(\d+\s*[^\W\d]+[\s,]*)+$", "", suffix))


def _as_digits(times: Times) -> NDArray[np.int64]:
    """Dates as numbers such as 20240331."""
    index = pd.DatetimeIndex(times)
    return np.asarray(index.year * 10_000 + index.month * 100 + index.day, np.int64)


def _checked_ages(
    years: NDArray[np.float64], heading: str, *, unread: NDArray[np.bool_] | bool = False
) -> Ages:
    impossible = unread | (years < 0) | (years > OLDEST_AGE)
    # 999 and its like are codes for "unknown", which say nothing about the column's unit.
    suspect = np.count_nonzero(impossible & ~np.isin(years, (-1, -9, -99, 888, 999, 9999)))
    if suspect > max(_MOST_UNUSABLE_AGES * np.count_nonzero(unread | ~np.isnan(years)), 5):
        raise InputError(
            f"Column {heading!r} gives no age from 0 to {OLDEST_AGE} years in {suspect:,} rows. "
            "If it is in months or days, say so in its heading, as in 'Age (months)'; otherwise "
            "name another column with columns (--column)."
        )
    years[impossible] = np.nan
    return Ages(years, impossible)
