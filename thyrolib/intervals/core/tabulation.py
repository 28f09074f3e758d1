"""From a user's results to a checked frequency table."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import ABOVE, BELOW, MEASURED, Results
from thyrolib.columns import as_floats, require_aligned
from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable, whole_counts
from thyrolib.intervals.core.rounding import on_one_grid, with_substitutes_censored

# Values this close, relatively, are one value that arithmetic or single precision has split.
_SAME_VALUE = 2e-7
_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked results: each row's number (NaN if missing), censoring, count and rounding width."""

    numbers: Floats
    sides: NDArray[np.int8]
    counts: Counts
    steps: Floats | None = None

    @classmethod
    def of(
        cls,
        values: ArrayLike,
        *,
        counts: ArrayLike | None = None,
        censoring: ArrayLike | None = None,
        detection_limit: float | None = None,
        steps: ArrayLike | None = None,
    ) -> Self:
        """Check the arguments of `estimate`."""
        require_aligned(values=values, counts=counts, censoring=censoring, steps=steps)
        numbers, sides = parse_results(values, censoring=censoring, detection_limit=detection_limit)
        size = len(numbers)
        return cls(numbers, sides, _checked_counts(counts, size), _checked_steps(steps, size))

    @property
    def n_missing(self) -> int:
        """The number of missing results."""
        return int(self.counts[np.isnan(self.numbers)].sum())

    def only(self, kept: NDArray[np.bool_]) -> Self:
        """The same rows, of which only these count."""
        return replace(self, counts=self.counts * kept)

    def table(self) -> FrequencyTable:
        """The frequency table of the results as they are written."""
        used = ~np.isnan(self.numbers) & (self.counts > 0)
        if not used.any():
            raise InputError(
                f"values holds no results ({self.n_missing} missing). Check the column."
            )

        def distinct(side: int) -> tuple[Floats, Counts]:
            rows = used & (self.sides == side)
            return _distinct(self.numbers[rows], self.counts[rows])

        measured, frequency = distinct(MEASURED)
        measured, frequency, n_below, low = _absorb_below(measured, frequency, *distinct(BELOW))
        limits, at_limits = distinct(ABOVE)
        mirrored, frequency, n_above, high = _absorb_below(
            -measured[::-1], frequency[::-1], -limits[::-1], at_limits[::-1]
        )
        measured, frequency = -mirrored[::-1], frequency[::-1].copy()
        if len(measured) == 0:
            raise InputError(
                "Every result is censored, so there is nothing to fit. Check detection_limit and "
                "the results' '<' and '>' signs."
            )
        if len(measured) == 1:
            raise InputError(
                f"values is constant: every measured result is {measured[0]:g}. Check the column."
            )
        return FrequencyTable(measured, frequency, n_below, low, n_above, -high)

    def unrounded_table(self) -> FrequencyTable:
        """The frequency table of the values that the results stand for; see `rounding`."""
        table = with_substitutes_censored(self.table())
        if self.steps is None:
            return on_one_grid(table, {0.0: table.counts.astype(float)})
        ends = table.values[[0, -1]] * (1 + _SAME_VALUE * np.array([-1, 1]))
        rows = (self.sides == MEASURED) & (self.counts > 0)
        rows &= (self.numbers >= ends[0]) & (self.numbers <= ends[1])
        kinds, steps = pd.factorize(self.steps[rows])
        if len(steps) > _MOST_STEPS:
            raise InputError(
                f"steps must be rounding widths, of which a test has only a few, but there are "
                f"{len(steps)}. Give 0.1 for a result with one decimal, or leave steps out."
            )
        size = len(table.values)
        cells = kinds * size + np.searchsorted(table.edges[1:-1], self.numbers[rows])
        split = np.bincount(cells, self.counts[rows], len(steps) * size).reshape(-1, size)
        # Shares, since censored results may have been spread over the table's values.
        split *= table.counts / np.maximum(split.sum(axis=0), 1)
        return on_one_grid(table, dict(zip(steps, split, strict=True)))


def tabulate(values: ArrayLike, **arguments: Any) -> tuple[FrequencyTable, int]:
    """The frequency table of ``values``, and the number of missing results; see `Rows.of`."""
    rows = Rows.of(values, **arguments)
    return rows.table(), rows.n_missing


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


def _checked_steps(steps: Any, length: int) -> Floats | None:
    if steps is None:
        return None
    rule = f"steps must be one rounding width of zero or more, or one for each value ({length})"
    remedy = "Give 0.1 for a result with one decimal, and NaN where it is unknown."
    widths = np.nan_to_num(as_floats(np.atleast_1d(steps), rule, remedy), posinf=-1)
    if len(widths) not in (1, length) or (widths < 0).any():
        raise InputError(f"{rule}. {remedy}")
    return np.broadcast_to(widths, length)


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
