"""Whether new results are like those that a screener was trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtri

from thyrolib.exclusions import ADULT
from thyrolib.formatting import number
from thyrolib.screening.features import is_age
from thyrolib.screening.learning.rows import Flags, Floats

_FEWEST_FOR_A_MEDIAN = 10
# How far beyond the training range a result may lie, as a share of it. Few rows get more.
_MARGIN, _MARGIN_IN_ROWS = 0.25, 5
_YEARS_OF_MARGIN, _STRAY_CHILDREN = 5, 0.01


@dataclass(frozen=True)
class Plausible:
    """What one test looked like in training. The limits are rounded, so they are nobody's result.

    ``spread`` is a robust SD of the logarithm; 0 means that the median is not to be compared.
    """

    low: float
    high: float
    median: float
    spread: float
    whole_numbers: bool

    @classmethod
    def fit(cls, column: Floats, name: str = "") -> Self:
        """Learn from values that may hold NaN."""
        known = column[~np.isnan(column)]
        least, lower, median, upper, most = np.quantile(known, [0, 0.25, 0.5, 0.75, 1]).tolist()
        if np.unique(known).size <= 2 and np.isin(known, [0, 1, 2]).all():
            return cls(least, most, median, 0.0, whole_numbers=True)
        if is_age(name):
            return cls(*_ages(known), round(median), 0.0, whole_numbers=False)
        margin = _MARGIN + _MARGIN_IN_ROWS / known.size
        low, high = least - margin * (most - least), most + margin * (most - least)
        if least > 0:  # a skewed test reaches further upwards
            high = most * (most / least) ** margin
        if least >= 0:
            # At most three times the extremes; less if they are already so far from the median that
            # ordinary results in another unit would fit, as with creatinine on dialysis.
            low = max(low, float(np.clip(median / 30, least / 3, least / 1.5)))
            high = min(high, float(np.clip(median * 30, most * 1.5, most * 3)))
        spread = np.log(upper / lower) / 1.349 if least >= 0 and lower > 0 else 0.0
        low, high, median, spread = (float(f"{x:.3g}") for x in (low, high, median, spread))
        return cls(min(low, least), max(high, most), median, spread, whole_numbers=False)

    def outside(self, column: Floats) -> Flags:
        """Which values are like nothing seen in training."""
        fractional = self.whole_numbers & (column % 1 > 0)
        return (column < self.low) | (column > self.high) | fractional

    def shift(self, column: Floats) -> str | None:
        """Describe a shift of the whole column beyond what disease and chance would explain."""
        known = column[~np.isnan(column)]
        if known.size < _FEWEST_FOR_A_MEDIAN or not self.spread:
            return None
        # Distinct values, so that copies of one patient do not count as evidence.
        distinct = np.unique(known).size
        by_disease = np.clip(3 * self.spread, np.log(1.3), np.log(2.2))
        by_chance = 3 * self.spread / np.sqrt(distinct)
        factor, median = np.exp(by_disease + by_chance), float(np.median(known))
        if self.median / factor <= median <= self.median * factor:
            return None
        return f"its median is {number(median)}, against {self.median:g} in training"


def _ages(years: Floats) -> tuple[float, float]:
    """The ages that may be scored. The margin never crosses between childhood and adulthood."""
    youngest, oldest = float(np.floor(years.min())), float(np.ceil(years.max()))
    if np.mean(years < ADULT) < _STRAY_CHILDREN:
        youngest = max(youngest - _YEARS_OF_MARGIN, ADULT)
    if oldest > ADULT:
        oldest = _YEARS_OF_MARGIN * (round(oldest / _YEARS_OF_MARGIN) + 1.0)
    return youngest, oldest


def distances(complete: Floats, correlation: Floats) -> Floats:
    """Each scaled row's squared Mahalanobis distance from the training rows' centre."""
    return np.einsum("ij,ij->i", complete @ np.linalg.inv(correlation), complete)


def farthest_usual(complete: Floats, correlation: Floats) -> float:
    """The distance beyond which a patient's results, taken together, are unlike these."""
    seen = np.quantile(distances(complete, correlation), 0.999)
    return float(f"{max(1.25 * seen, chdtri(len(correlation), 1e-5)):.2g}")
