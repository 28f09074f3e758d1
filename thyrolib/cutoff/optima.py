"""The split that is best by a criterion, in a cohort and in its bootstrap resamples.

Counts come in pairs along the first axis: events, then non-events. Split ``s`` calls the values
from ``tally.values[s]`` upwards positive, as in `Tally.above`.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from thyrolib.metrics import Tally
from thyrolib.seeds import generator

Criterion = Literal["Youden", "PSI", "Sensitivity", "Specificity", "Cost"]
Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

_TIE_BREAK = 1e-8  # less than one person's share


def optimum(tally: Tally, criterion: Criterion, target: float | None) -> Floats:
    """The last negative and first positive score, then sensitivity, specificity, PPV and NPV."""
    above = np.array(tally.above())
    best = 1 + _merit(above[:, 1:-1], above[:, :1], criterion, target).argmax()
    return np.array([*tally.values[best - 1 : best + 1], *_measures(above[:, best], above[:, 0])])


def resampled_optima(
    tally: Tally,
    criterion: Criterion,
    target: float | None,
    task: tuple[int, np.random.SeedSequence],
) -> Floats:
    """A row of `optimum` for each resample that has both outcomes and two values."""
    (size, seed), above = task, np.array(tally.above())
    rng, people = generator(seed), above[:, 0].sum()
    events = rng.binomial(people, above[0, 0] / people, size)

    def lower_half(counts: Counts, _: Counts, low: Counts, middle: Counts, high: Counts) -> Counts:
        start = above.take(low, 1)
        whole = np.maximum(start - above.take(high, 1), 1)
        return rng.binomial(counts, (start - above.take(middle, 1)) / whole)

    totals = np.array([events, people - events])
    return search(tally.values, totals[:, totals.all(axis=0)], lower_half, criterion, target)


def search(
    values: Floats,
    totals: Counts,
    lower_half: Callable[..., Counts],
    criterion: Criterion,
    target: float | None,
) -> Floats:
    """Find the optimum of each column of ``totals``, by branch and bound.

    Stretches of values are halved in turn, and ``lower_half`` says how many of a stretch's people
    lie below its middle. No split within a stretch can beat one that gains all its events and none
    of its non-events, so most stretches are soon dropped, and their people never drawn.
    """
    column = np.arange(totals.shape[1])
    low, high = 0 * column, 0 * column + values.size
    at_low, at_high, best = totals, 0 * totals, np.full(column.size, -np.inf)

    def merit(above: Counts) -> Floats:
        return _merit(above, totals.take(column, 1), criterion, target)

    def merit_if_dividing(above: Counts) -> Floats:
        positives = above.sum(axis=0)
        return np.where((positives > 0) & (positives < totals[:, :1].sum()), merit(above), -np.inf)

    while (high - low > 1).any():
        middle = (low + high) // 2
        at_middle = at_low - lower_half(at_low - at_high, column, low, middle, high)
        np.maximum.at(best, column, merit_if_dividing(at_middle))
        column, low, high = column.repeat(2), _in_turn(low, middle), _in_turn(middle, high)
        at_low, at_high = _in_turn(at_low, at_middle), _in_turn(at_middle, at_high)
        can_win = merit(np.array([at_low[0], at_high[1]])) >= best[column]
        kept = np.flatnonzero(can_win & (at_low != at_high).any(axis=0))
        column, low, high, at_low, at_high = (
            each.take(kept, -1) for each in (column, low, high, at_low, at_high)
        )
    # Single values are left, in order, among them the two on either side of each best split.
    wins = np.flatnonzero((merit_if_dividing(at_high) == best[column]) & (best[column] > -np.inf))
    first = wins[np.unique(column[wins], return_index=True)[1]]
    measures = _measures(at_high[:, first], totals[:, column[first]])
    return np.column_stack([values[low[first]], values[low[first + 1]], *measures])


def _in_turn(first: Counts, second: Counts) -> Counts:
    return np.stack([first, second], axis=-1).reshape(*first.shape[:-1], -1)


def _merit(above: Counts, totals: Counts, criterion: Criterion, target: float | None) -> Floats:
    """What the criterion maximises. It rises with true positives, and falls with false ones."""
    (hits, alarms), (events, non_events) = above, totals
    if target is None:
        # Whole numbers and at most one division, so that equal indices compare as equal.
        index, positives = hits * non_events - alarms * events, hits + alarms
        sides = 1 if criterion == "Youden" else positives * (events + non_events - positives)
        return index / np.maximum(sides, 1)
    if criterion == "Cost":
        return (float(target) * hits - alarms).round(6)
    sensitivity, specificity = hits / events, (non_events - alarms) / non_events
    held, free = (sensitivity, specificity)[:: 1 if criterion == "Sensitivity" else -1]
    # Ties go to the split with more of the target. If none meets it, the nearest is taken.
    return np.where(held >= target, free + held * _TIE_BREAK, held - 2)


def _measures(above: Counts, totals: Counts) -> list[Floats]:
    (hits, alarms), (misses, rejections) = above, totals - above
    pairs = (hits, misses), (rejections, alarms), (hits, alarms), (rejections, misses)
    return [right / (right + wrong) for right, wrong in pairs]
