"""Limits with as many decimals as the laboratory gives its results."""

import math

import numpy as np
from numpy.typing import NDArray

from thyrolib.formatting import number
from thyrolib.intervals import IntervalFit
from thyrolib.reading import Analyte


def at_reporting_precision(
    analyte: Analyte, fit: IntervalFit, rows: NDArray[np.intp], digits: int
) -> tuple[str, str]:
    """Laboratories often give small results more decimals, so each limit has its own."""
    rows = rows[analyte.censoring[rows] == 0]
    values, steps = analyte.values[rows], analyte.steps_at(rows)
    # Some programs write the whole number 64 as 64.0.
    needed = next((d for d in range(9) if np.mean(values.round(d) == values) > 0.99), math.inf)

    def written(limit: float) -> str:
        if not math.isfinite(limit):
            return ""
        near = np.argsort(np.abs(values - limit), kind="stable")[: len(rows) // 8 + 1]
        # A file that drops final zeros writes some results with fewer decimals.
        step = np.quantile(np.nan_to_num(steps[near]), 0.25, method="lower")
        decimals = min(math.ceil(-math.log10(step) - 0.2) if step else math.inf, needed)
        most = len(number(limit, digits + 1).partition(".")[2])
        return number(limit, digits) if decimals > most else f"{limit:.{max(decimals, 0)}f}"

    return written(fit.lower), written(fit.upper)
