"""Treating each rounded result as the interval that it stands for.

Results from two precisions or two units leave a comb in their histogram, whose teeth an indirect
method would take for peaks. So each result gets its own interval, and is shared among the cells of
one grid in proportion to the density there. That is the E-step of the intervals' likelihood, and
it gives every method a histogram of the values before rounding.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable, whole_counts
from thyrolib.intervals.core.teeth import find_teeth

_NOISE = 4.0  # a count is beyond chance if it is this many Poisson SDs above another
_FARTHEST_NEIGHBOUR = 120  # whole numbers among results with two decimals are 100 values apart
_FARTHEST_TOOTH = 1000  # 0.1 mg/dL of creatinine, in µmol/L with two decimals, is 884 values
_LEAST_SHARE_OF_A_GRID = 0.3
_SAME_GAP = 0.005
_FEWEST_DIGITS_IN_A_GAP = 15  # narrower combs are left to `teeth`
_WIDEST_SPIKE = 1 / 15  # of the central 98%; in wider cells, the healthy peak looks like a spike


class _Intervals(NamedTuple):
    """Results in groups: each has a centre, a width and a count."""

    centres: Floats
    widths: Floats
    counts: Floats


def on_one_grid(table: FrequencyTable, by_step: Mapping[float, Floats]) -> FrequencyTable:
    """The table with its results shared among cells that do not overlap.

    ``by_step`` splits the table's counts by stated rounding width, with 0 for unknown. A stated
    width is the least that a result can have: the counts may show that it is wider.
    """
    if table.counts.max() <= _NOISE**2 and len(by_step) == 1:
        return table
    found = [
        _intervals(table.values[counts > 0], counts[counts > 0], step)
        for step, counts in _without_dropped_zeros(table.values, by_step).items()
    ]
    centres, widths, counts = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(centres, kind="stable")
    results = _Intervals(centres[order], widths[order], counts[order])
    if np.array_equal(results.centres, table.values) and not _overlapping(results).any():
        return table
    results = _cut_where_precision_changes(results)
    values = np.clip(_grid(results), max(table.below_limit, 0), table.above_limit)
    grid = replace(table, values=np.unique(values))
    if len(grid.values) < 2:
        return table
    shared = _shared_among(results, grid.edges)
    return replace(grid, counts=whole_counts(shared * table.counts.sum() / shared.sum()))


def spike_excess(table: FrequencyTable) -> Counts:
    """Results in lone spikes at each value, such as a default or a quality-control value."""
    counts, widths = table.counts, np.diff(table.edges)
    inner, own = counts[1:-1], widths[1:-1]
    left, right = (counts[at] * np.maximum(own / widths[at], 1) for at in np.s_[:-2, 2:])
    spiked = inner > 2 * np.maximum(left, right) + 5 * np.sqrt(inner)
    excess = np.zeros_like(counts)
    if spiked.any():
        spiked &= own < _WIDEST_SPIKE * np.ptp(table.quantile([0.01, 0.99]))
        excess[1:-1] = np.where(spiked, inner - (left + right) // 2, 0)
    return excess


def with_substitutes_censored(table: FrequencyTable) -> FrequencyTable:
    """Read a pile of results, with a gap between it and all others, as "below the next value".

    Exports write an undetectable result as 0, or as the detection limit over 2 or over its root.
    A few results in or under the gap are taken in too.
    """
    values, counts = table.values, table.counts
    under = np.cumsum(counts)
    pile = int(counts[: np.searchsorted(under, 0.005 * table.n + 1) + 1].argmax())
    if table.n_below or len(values) < pile + 8 or counts[pile] <= _NOISE**2:
        return table
    rest = under[pile:] - under[pile]
    start = pile + int(np.searchsorted(rest, 0.01 * counts[pile], side="right"))
    stop = max(int(np.searchsorted(rest, min(counts[pile], rest[-1] / 10))) + pile, start + 4)
    if stop >= len(values):
        return table
    gap, step = values[start] - values[pile], np.median(np.diff(values[start : stop + 1]))
    # Had the gap been measured, results as dense as those above it would have filled it.
    expected = (under[stop] - under[start]) / (values[stop] - values[start]) * gap
    if gap < 1.75 * step or values[pile] > 0.75 * values[start] or expected < 2 * _NOISE**2:
        return table
    # A low pile may be an ordinary value, if the grid has more holes like the one after it.
    holes = np.diff(values[start : max(stop, start + 6) + 1]).max()
    if counts[pile] < 2 * counts[start : stop + 1].max() and gap < min(5 * step, 1.75 * holes):
        return table
    return replace(
        table,
        values=values[start:],
        counts=counts[start:],
        n_below=int(under[start - 1]),
        below_limit=float(values[start]),
        substitute=float(values[pile]),
    )


def _without_dropped_zeros(values: Floats, by_step: Mapping[float, Floats]) -> dict[float, Floats]:
    """Pool the widths that only lost a trailing zero, as when a spreadsheet writes 1.20 as 1.2.

    The sign is a finer width that lacks its share of round numbers.
    """
    groups: dict[float, Floats] = {}
    for step in sorted(by_step):
        finer = max((s for s in groups if s and _is_whole(np.log10(step / s))), default=0)
        if finer and np.average(_is_whole(values / step), weights=groups[finer]) < finer / step / 5:
            groups[finer] = groups[finer] + by_step[step]
        else:
            groups[step] = by_step[step]
    return groups


def _is_whole(numbers: Floats) -> np.ndarray:
    return np.abs(numbers - np.rint(numbers)) < 1e-4


def _intervals(values: Floats, counts: Floats, step: float) -> _Intervals:
    """The intervals behind results that were stated with one width."""
    if len(values) < 3:
        return _Intervals(values, np.full(len(values), step or 1e-6), counts)
    if teeth := find_teeth(values, counts):
        used = teeth.counts > 0
        return _Intervals(
            np.append(values, teeth.centres[used]),
            np.repeat(np.maximum([teeth.fine, teeth.coarse], step), [len(values), used.sum()]),
            np.append(counts - teeth.counts, teeth.counts[used]),
        )
    digit = _last_digit(values)
    values = _before_second_rounding(values, counts)
    order = np.argsort(values, kind="stable")
    values, counts = values[order], counts[order]
    widths, shares = _layers(values, counts, np.argsort(-counts, kind="stable"), digit)
    rows, layers = np.nonzero(shares)
    widths = np.maximum(widths[rows, layers], max(step, 1e-9 * values[-1]))
    return _Intervals(values[rows], widths, shares[rows, layers])


def _before_second_rounding(values: Floats, counts: Floats) -> Floats:
    """Put back on their even grid results that were rounded, converted and rounded again.

    The sign is that common values lie now one and now another whole number of steps apart.
    """
    # A few strays may sit in the holes of the grid, and sparse tails have holes by chance.
    padded = np.concatenate([[0], counts, [0]])
    rows = np.flatnonzero(5 * counts > np.minimum(padded[:-2], padded[2:]))
    for share in (0.0, 0.02, 0.1):
        sparse = np.flatnonzero(counts[rows] < 10 + share * counts.max())
        ends = np.concatenate([[-1], sparse, [len(rows)]])
        after = max(int(np.searchsorted(ends, counts[rows].argmax())), 1)
        run = rows[ends[after - 1] + 1 : ends[after]]
        gaps = np.diff(values[run])
        if len(run) < 5 or np.ptp(gaps) < 0.02 * gaps.min():
            break
        short, long = gaps.min(), gaps.max()
        if long < 2.01 * short and (np.minimum(gaps - short, long - gaps) < 0.01 * short).all():
            ranks = np.arange(len(run))
            even = np.polyval(np.polyfit(ranks, values[run], 1), ranks)
            if np.ptp(values[run] - even) < 1.3 * (long - short):
                values = values.copy()
                values[run] = even
                break
    return values


@compiled(nogil=True)
def _last_digit(values: Floats) -> float:
    """The place of the last decimal that any value has; 0 if there are more than three."""
    scale = 1
    for value in values:
        while scale <= 1000 and abs(value * scale - np.rint(value * scale)) > 1e-4:
            scale *= 10
    return 1 / scale if scale <= 1000 else 0.0


@compiled(nogil=True)
def _slack(gap: float, digit: float) -> float:
    """How far the gaps of one grid may differ: converted results are rounded to a last digit."""
    return max(_SAME_GAP * gap, 1.01 * digit if gap > _FEWEST_DIGITS_IN_A_GAP * digit else 0.0)


@compiled(nogil=True)
def _layers(
    values: Floats, counts: Floats, commonest_first: Counts, digit: float
) -> tuple[Floats, Floats]:
    """Split each value's count by width: a row of widths and a row of counts for each value.

    A value's neighbours on its own grid lie equally far on both sides, and are about as common.
    Near neighbours explain as much of its count as they can, and farther ones the rest.
    """
    size = len(values)
    widths, shares, widest = np.zeros((size, 2)), np.zeros((size, 2)), np.zeros(size)
    for j in commonest_first:
        left = values[j] - values[j - 1] if j else np.inf
        right = values[j + 1] - values[j] if j + 1 < size else np.inf
        count, noise, nearest = counts[j], _NOISE * np.sqrt(counts[j]), min(left, right)
        first, stop = max(j - _FARTHEST_NEIGHBOUR, 0), min(j + _FARTHEST_NEIGHBOUR, size)
        used, explained, k = 0, 0.0, j + 1
        for i in range(j - 1, max(j - _FARTHEST_TOOTH, -1), -1):
            if count - explained <= noise or used == 2:
                break
            distance = values[j] - values[i]
            slack = _slack(distance, digit)
            if i and values[i] - values[i - 1] < slack and counts[i - 1] > counts[i]:
                continue  # on each side, the commonest value at about that distance counts
            while k < size and values[k] - values[j] < distance - slack:
                k += 1
            opposite, m = 0.0, k
            while m < size and values[m] - values[j] < distance + slack:
                opposite, m = max(opposite, counts[m]), m + 1
            if opposite:
                level = min(np.sqrt(counts[i] * opposite), 3 * min(counts[i], opposite), count)
                if level > explained + (noise / 2 if distance > 1.01 * nearest else 0):
                    widths[j, used], shares[j, used] = distance, level - explained
                    used, explained = used + 1, level
        if explained >= _LEAST_SHARE_OF_A_GRID * count:
            widest[j] = widths[j, used - 1]
        else:
            # A rare value, an end or a spike. It may still continue a commoner value's grid.
            used, explained, widest[j] = 0, 0.0, nearest
            for i in range(first, stop if count > 2 else first):
                off_grid = abs(abs(values[i] - values[j]) - widest[i])
                if counts[i] > _NOISE**2 and off_grid < _slack(widest[i], digit):
                    widest[j] = max(widest[j], widest[i])
            widths[j, 0], shares[j, 0], shares[j, 1], used = widest[j], 0.0, 0.0, 1
        shares[j, used - 1] += count - explained
    return widths, shares


def _overlapping(results: _Intervals) -> np.ndarray:
    """Whether each interval overlaps the next."""
    return np.diff(results.centres) < 0.49 * (results.widths[1:] + results.widths[:-1])


def _evenly_below(results: _Intervals, points: Floats) -> Floats:
    """How many results lie below each point, if each is spread evenly over its interval."""
    centres, widths, counts = results
    ends = np.concatenate([centres - widths / 2, centres + widths / 2])
    order = np.argsort(ends)
    density = np.cumsum(np.concatenate([counts / widths, -counts / widths])[order])
    below = np.append(0, np.cumsum(np.maximum(density[:-1], 0) * np.diff(ends[order])))
    return np.interp(points, ends[order], below)


def _cut_where_precision_changes(results: _Intervals) -> _Intervals:
    """Where 0.99 is followed by 1.0 and 1.1, the result 1.0 stands only for 0.995 to 1.05."""
    centres, widths, counts = results
    below = _evenly_below(results, centres + widths * np.array([[-0.5], [0], [0.5]]))
    left, right = np.diff(below, axis=0) - counts / 2
    previous = np.maximum(np.searchsorted(centres, centres) - 1, 0)
    changes = (left > 0.4 * counts) & (right < 0.08 * left) & (widths > 4 * widths[previous])
    cut = np.where(changes, (widths - widths[previous]) / 2, 0)
    return _Intervals(centres + cut / 2, widths - cut, counts)


def _grid(results: _Intervals) -> Floats:
    """The centres of intervals that do not overlap, taken width by width.

    First come the widths that hold a fair share of the results around them, the finest first.
    """
    centres, widths, counts = results
    ends = _evenly_below(results, centres + widths * np.array([[-0.5], [0.5]]))
    kinds = np.unique(np.rint(20 * np.log(widths)), return_inverse=True)[1]
    shares = np.bincount(kinds, counts) / np.bincount(kinds, ends[1] - ends[0])
    taken = np.zeros(len(centres), bool)
    for kind in np.argsort(-np.minimum(shares, _LEAST_SHARE_OF_A_GRID), kind="stable"):
        rows, others = np.flatnonzero(kinds == kind), np.flatnonzero(taken)
        if len(others):
            near = others[np.clip(np.searchsorted(others, rows) - [[1], [0]], 0, len(others) - 1)]
            apart = np.abs(centres[near] - centres[rows]) > 0.49 * (widths[near] + widths[rows])
            rows = rows[apart.all(axis=0)]
        taken[rows] = True
    return centres[taken]


def _shared_among(results: _Intervals, edges: Floats) -> Floats:
    """The count in each cell. Within an interval, the log density is a parabola."""
    centres, widths, counts = results
    below = _evenly_below(results, centres + widths * np.array([[-1.5], [-0.5], [0.5], [1.5]]))
    before, own, after = np.log(np.diff(below, axis=0) + 5)
    slope, bend = np.clip((after - before) / 2, -2, 2), np.clip((after + before) / 2 - own, -1, 0)
    first, last = (np.searchsorted(edges[1:-1], centres + side * widths / 2) for side in (-1, 1))
    spans = last - first + 1
    row = np.repeat(np.arange(len(counts)), spans)
    cell = np.arange(len(row)) - np.repeat(np.cumsum(spans) - spans - first, spans)
    bounds = np.concatenate([[-np.inf], edges[1:-1], [np.inf]])
    start, stop = np.clip((bounds[[cell, cell + 1]] - centres[row]) / widths[row], -0.5, 0.5)
    middle = (start + stop) / 2
    weight = (stop - start) * np.exp(middle * (slope[row] + bend[row] * middle))
    return np.bincount(
        cell, weight * (counts / np.bincount(row, weight))[row], len(edges) - 1
    ).astype(float)
