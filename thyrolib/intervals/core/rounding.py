"""Evening out results that were rounded to more than one precision.

A laboratory that went from one decimal to two leaves a comb in its histogram, and an indirect
method would take the comb's teeth for peaks.
"""

from dataclasses import replace

import numpy as np

from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable, whole_counts

# With fewer finely rounded results than this, they are too few to lend the others their shape.
_FINE_SHARE_TO_SPREAD = 1 / 3
_ON_GRID = 0.06
_FEWEST_VALUES_FOR_SPIKES = 16  # among fewer, the healthy peak itself looks like a spike


def even_out_precision(table: FrequencyTable) -> FrequencyTable:
    """Spread coarsely rounded results in the shape of the fine ones, or round all coarsely."""
    values, counts = table.values, table.counts
    teeth = _teeth(values, counts)
    gaps = np.diff(teeth)
    steps = gaps / np.quantile(gaps, 0.25, method="lower") if len(gaps) >= 2 else np.zeros(1)
    combed = np.mean(np.abs(steps - 1) < 0.15) > 0.5  # most teeth are one step from the next
    step, origin = table.step, values[np.argmax(counts)]
    if combed:
        # A converted and re-rounded step is known well only over many steps.
        step = gaps.sum() / np.rint(steps).sum()
        origin = teeth[len(teeth) // 2]
    position = (values - origin) / step
    on_grid = np.abs(position - np.rint(position)) < _ON_GRID
    fine_share = counts[~on_grid].sum() / counts.sum()
    crowded = np.diff(position).min() < 0.55
    if not crowded or (fine_share >= _FINE_SHARE_TO_SPREAD and not combed):
        return table
    if fine_share < _FINE_SHARE_TO_SPREAD:
        return _coarsen(table, position, origin, step)
    return replace(table, counts=_spread(counts, position, on_grid))


def spike_excess(table: FrequencyTable) -> Counts:
    """Results in lone spikes at each value, such as a default or a quality-control value."""
    counts, excess = table.counts, np.zeros_like(table.counts)
    if table.central_distinct >= _FEWEST_VALUES_FOR_SPIKES:
        inner, left, right = counts[1:-1], counts[:-2], counts[2:]
        spiked = inner > 2 * np.maximum(left, right) + 5 * np.sqrt(inner)
        excess[1:-1] = np.where(spiked, inner - (left + right) // 2, 0)
    return excess


def _teeth(values: Floats, counts: Counts) -> Floats:
    """Values that occur far more often than both their neighbours."""
    inner = counts[1:-1]
    neighbour = np.maximum(counts[:-2], counts[2:])
    return values[1:-1][inner > 1.3 * neighbour + 4 * np.sqrt(inner)]


def _cell_memberships(position: Floats) -> tuple[Counts, Counts]:
    """Each value's coarse cell, twice: a value on a boundary belongs half to either side."""
    return np.rint(position - 1e-3).astype(np.int64), np.rint(position + 1e-3).astype(np.int64)


def _coarsen(table: FrequencyTable, position: Floats, origin: float, step: float) -> FrequencyTable:
    cells, members = np.unique(np.concatenate(_cell_memberships(position)), return_inverse=True)
    counts = whole_counts(np.bincount(members, np.tile(table.counts, 2)) / 2)
    values = np.clip(origin + cells * step, max(table.below_limit, 0.0), table.above_limit)
    values[values < 1e-6 * step] = 0.0
    if np.count_nonzero(counts) < 2:
        return table
    return replace(table, values=values[counts > 0], counts=counts[counts > 0])


def _spread(counts: Counts, position: Floats, on_grid: np.ndarray) -> Counts:
    fine = counts.astype(float)
    inner = np.flatnonzero(on_grid[1:-1]) + 1
    close = np.diff(position) < 0.55
    beside = (counts[inner - 1] * close[inner - 1] + counts[inner + 1] * close[inner]) / 2
    fine[inner] = np.clip(beside, 0.5, counts[inner])
    _, members = np.unique(np.concatenate(_cell_memberships(position)), return_inverse=True)
    halves = np.tile(fine / 2, 2)
    coarse_in_cell = np.bincount(members, np.tile((counts - fine) / 2, 2))
    spread = halves * (1 + coarse_in_cell / np.bincount(members, halves))[members]
    return whole_counts(spread.reshape(2, -1).sum(axis=0))
