"""From a user's results to a checked frequency table."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import ABOVE, BELOW, MEASURED, Results
from thyrolib.columns import require_aligned
from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable, whole_counts

# Values this close, relatively, are one value that arithmetic or single precision has split.
_SAME_VALUE = 2e-7


def tabulate(
    values: ArrayLike,
    *,
    counts: ArrayLike | None = None,
    censoring: ArrayLike | None = None,
    detection_limit: float | None = None,
) -> tuple[FrequencyTable, int]:
    """Return the frequency table of ``values`` and the number of missing results."""
    require_aligned(values=values, counts=counts, censoring=censoring)
    numbers, sides = parse_results(values, censoring=censoring, detection_limit=detection_limit)
    weights = _checked_counts(counts, len(numbers))
    missing = np.isnan(numbers)
    n_missing = int(weights[missing].sum())
    used = ~missing & (weights > 0)
    if not used.any():
        raise InputError(f"values holds no results ({n_missing} missing). Check the column.")

    def distinct(side: int) -> tuple[Floats, Counts]:
        rows = used & (sides == side)
        return _distinct(numbers[rows], weights[rows])

    measured, frequency = distinct(MEASURED)
    measured, frequency, n_below, low = _absorb_below(measured, frequency, *distinct(BELOW))
    limits, at_limits = distinct(ABOVE)
    mirrored, frequency, n_above, high = _absorb_below(
        -measured[::-1], frequency[::-1], -limits[::-1], at_limits[::-1]
    )
    measured, frequency = -mirrored[::-1], frequency[::-1].copy()
    if len(measured) == 0:
        raise InputError(
            "Every result is censored, so there is nothing to fit. Check detection_limit and the "
            "results' '<' and '>' signs."
        )
    if len(measured) == 1:
        raise InputError(
            f"values is constant: every measured result is {measured[0]:g}. Check the column."
        )
    return FrequencyTable(measured, frequency, n_below, low, n_above, -high), n_missing


def parse_results(
    values: ArrayLike, *, censoring: ArrayLike | None = None, detection_limit: float | None = None
) -> tuple[Floats, NDArray[np.int8]]:
    """Return each result's number (NaN if missing) and whether it is below, at or above it."""
    numbers, sides = Results.of(values, "values", censoring=censoring)
    if (numbers < 0).any():
        raise InputError(
            f"values holds {(numbers < 0).sum()} negative results (lowest {np.nanmin(numbers):g}). "
            "These methods need results of zero or more. If they are codes for missing results, "
            "set them to NaN; if the test can be negative, dropping them gives a wrong interval."
        )
    if detection_limit is not None:
        if not (
            isinstance(detection_limit, int | float | np.number) and 0 < detection_limit < np.inf
        ):
            raise InputError(f"detection_limit must be a positive number, got {detection_limit!r}.")
        undetected = (numbers < detection_limit * (1 - _SAME_VALUE)) & (sides != ABOVE)
        numbers = np.where(undetected, detection_limit, numbers)
        sides = np.where(undetected, BELOW, sides).astype(np.int8)
    return numbers, sides


def _checked_counts(counts: Any, length: int) -> Counts:
    if counts is None:
        return np.ones(length, np.int64)
    given = np.asarray(counts)
    if given.shape != (length,):
        raise InputError(f"counts must have one entry per value ({length}), got {given.shape}.")
    if given.dtype.kind not in "iuf" or not (
        np.isfinite(given).all() and (given >= 0).all() and (given % 1 == 0).all()
    ):
        raise InputError("counts must be whole numbers of zero or more, not shares or weights.")
    return given.astype(np.int64)


def _distinct(numbers: Floats, weights: Counts) -> tuple[Floats, Counts]:
    if len(numbers) == 0:
        return numbers, weights
    # Sorting single results directly is many times quicker than finding their order.
    order = np.argsort(numbers) if weights.max() > 1 else None
    found, totals = (
        (np.sort(numbers), weights) if order is None else (numbers[order], weights[order])
    )
    starts = np.flatnonzero(np.append(True, np.diff(found) > _SAME_VALUE * found[1:]))
    return np.abs(found[starts]), np.add.reduceat(totals, starts)  # abs turns -0.0 into 0.0


def _absorb_below(
    values: Floats, counts: Counts, limits: Floats, at_limits: Counts
) -> tuple[Floats, Counts, int, float]:
    """Reduce results below several limits to one limit that lies under every measured value.

    A limit with more censored than measured results under it takes those in. Results under a
    higher, rarer limit are spread over what lies below it, as in the Kaplan-Meier estimate.
    """
    if len(limits) == 0:
        return values, counts, 0, -np.inf
    under = np.searchsorted(values, limits - _SAME_VALUE * np.abs(limits))
    measured_under = np.concatenate([[0], np.cumsum(counts)])[under]
    dominant = np.flatnonzero(at_limits >= measured_under)
    kept = dominant[-1] + 1 if len(dominant) else 0
    start = under[kept - 1] if kept else 0
    cells = np.append(at_limits[:kept].sum() + counts[:start].sum(), counts[start:]).astype(float)
    for stop, count in zip(under[kept:] - start + 1, at_limits[kept:], strict=True):
        cells[:stop] *= 1 + count / cells[:stop].sum()
    whole = whole_counts(cells)
    return values[start:], whole[1:], int(whole[0]), float(limits[kept - 1]) if kept else -np.inf
