"""Age bands, from days to decades: their edges in years, and their names."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.names import years_per

AGE_BANDS = (1, 3, 6, 9, 12, 15, 18, 30, 40, 50, 60, 70, 80)
DAYS_A_YEAR = 365.25

_UNITS = {"y": 1.0, "m": 1 / 12, "d": 1 / DAYS_A_YEAR}
_INFANCY = (3 / DAYS_A_YEAR, 7 / DAYS_A_YEAR, 14 / DAYS_A_YEAR, 1 / 12, 3 / 12, 6 / 12)
_FINE_YEARS = (*range(21), *range(25, 91, 5))
_HAIR = 1e-5  # ages are held in single precision


def in_years(age: object) -> float:
    """An age such as 40, "7d", "6w", "1m" or "1y" in years; NaN if it is none of these."""
    parts = re.fullmatch(r"\s*(\d+)\s*([a-zA-Z]*)\s*", str(age))
    return int(parts[1]) * (years_per(parts[2] or "y") or math.nan) if parts else math.nan


def band_of(ages: NDArray[np.floating], starts: Sequence[float]) -> NDArray[np.int16]:
    """Each age's band. The first takes in any age below it."""
    bands = np.zeros(len(ages), np.int16)
    for start in starts[1:]:
        bands += ages >= start - _HAIR
    return bands


def span_name(start: float, stop: float) -> str:
    """The name of the ages from ``start`` up to, but not including, ``stop``."""
    if math.isinf(stop):
        return f"age {start:g}+" if start % 1 == 0 else f"age {written(start)}+"
    if start % 1 == stop % 1 == 0:
        return f"age {start:g}-{stop - 1:g}"
    return f"age {written(start) if start else 0} to <{written(stop)}"


def require_fine_enough(ages: NDArray[np.floating], starts: Sequence[float]) -> None:
    """Refuse a band that starts within one step of the ages, which would fill it wrongly."""
    for start in (start for start in starts if start % 1):
        if unit := _too_coarse(np.unique(ages[ages < math.ceil(start)]), start):
            raise InputError(
                f"age_bands (--age-bands) has {written(start)}, but the ages are in whole "
                f"{unit}. Export them in days, or export birth dates in their place."
            )


def fine_starts(ages: NDArray[np.floating]) -> list[float]:
    """The ages at which a band could start: days in infancy, years in childhood, then fives."""
    infants = np.unique(ages[ages < 1])
    resolved = [start for start in _INFANCY if len(infants) and not _too_coarse(infants, start)]
    return sorted([*resolved, *_FINE_YEARS])


def _too_coarse(ages: NDArray[np.floating], start: float) -> str:
    """The unit in which the ages are whole and ``start`` is not, or ""."""
    for unit, step in (("years", 1.0), ("months", 1 / 12), ("weeks", 7 / DAYS_A_YEAR)):
        if len(ages) and _is_multiple(ages, step):
            return "" if _is_multiple(start, step) else unit
    return ""


def _is_multiple(ages: NDArray[np.floating] | float, step: float) -> bool:
    return bool(np.all(np.abs(ages - np.rint(ages / step) * step) < _HAIR))


def written(age: float) -> str:
    """An age as ``age_bands`` takes it, such as "7d", "1m" or "65y"."""
    unit = next(unit for unit, years in _UNITS.items() if _is_multiple(age, years))
    return f"{round(age / _UNITS[unit])}{unit}"
