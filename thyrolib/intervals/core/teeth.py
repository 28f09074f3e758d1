"""Finding results that were converted from a coarser unit, and then rounded like all the others.

They pile up on the values nearest to the multiples of their first step, as the teeth of a comb. So
do results that someone rounded to twos, fives or tens.
"""

from typing import Any, NamedTuple

import numpy as np

from thyrolib.intervals.core.frequency import Floats

_FEWEST_CELLS, _MOST_CELLS = 9, 300
_FEWEST_TEETH, _FEWEST_GAPS = 4, 2
_MOST_TRIED, _CLOSER_TRIED = 10_000, 200
_SMOOTHNESS = 0.01  # how far a log count may stray from a smooth curve, however many results
# The third derivative, in SDs, that the sick may give a log density: at its peak, and in a valley.
_WAVE_AT_PEAK, _WAVE_IN_VALLEY, _VALLEY_SDS = 0.3, 5, 2.5
_LEAST_ROUGHNESS, _LEAST_GAIN = 2.5, 20  # in chi-squared: for each cell, and in all
_LEAST_EXPLAINED = 0.75
_LEAST_RISE = 0.04  # in log counts; a shallower comb moves no limit
_LEAST_FILLED = 0.2
_PRECISIONS, _SHARES = np.array([2, 5, 10]), np.linspace(0.005, 0.995, 199)
_LEAST_LIKENESS = 0.7  # the correlation of a precision's comb with the jags, to be worth a try
_EXPLAINED_BY_PRECISION = 0.9
_MOST_ROUND_TEETH = 12  # with more, each tooth's neighbours tell its share better


class Teeth(NamedTuple):
    """The common step and the coarser one; each value's converted results, and their centre."""

    fine: float
    coarse: float
    counts: Floats
    centres: Floats


def find_teeth(values: Floats, counts: Floats) -> Teeth | None:
    """The comb that explains why counts on one even grid are jagged, if one does."""
    running = np.cumsum(counts)
    first, last = np.searchsorted(running, np.array([0.02, 0.98]) * running[-1])
    central = slice(max(first - 1, 0), last + 2)
    present = values[central]
    if len(present) < _FEWEST_CELLS:
        return None
    fine = float(np.sort(np.diff(present))[(len(present) - 2) // 4])  # the lower quartile
    places = (present - present[0]) / fine
    cells = np.rint(places).astype(int)
    if cells[-1] >= _MOST_CELLS or np.abs(places - cells).max() > 0.01:
        return None
    heights = np.bincount(cells, counts[central]) + 0.5
    grid = present[0] + fine * np.arange(len(heights))

    # Third differences leave nothing of a bell's log counts but noise. In wide cells, though, the
    # sick leave waves that pass for teeth.
    noise = np.convolve(1 / heights + _SMOOTHNESS**2, [1, 9, 9, 1], "valid")
    lower, median, upper = np.interp([0.25, 0.5, 0.75], running / running[-1], values)
    sd = max((upper - lower) / 1.349, fine)
    away = np.abs(grid[1:-2] + fine / 2 - median) / sd
    wave = _WAVE_AT_PEAK + _WAVE_IN_VALLEY * np.minimum(away / _VALLEY_SDS, 1) ** 4
    weights: Floats = (noise + (wave * (fine / sd) ** 3) ** 2) ** -0.5
    jags: Floats = np.diff(np.log(heights), 3) * weights
    if jags @ jags < max(_LEAST_ROUGHNESS * len(jags), _LEAST_GAIN):
        return None
    seen = values, counts, grid, heights.astype(float), jags, weights
    return _conversion(*seen) or _second_precision(*seen)


def _conversion(
    values: Floats, counts: Floats, grid: Floats, heights: Floats, jags: Floats, weights: Floats
) -> Teeth | None:
    """The comb of any step whose teeth, all raised alike, explain the jags."""
    fine = float(grid[1] - grid[0])
    finest, coarsest = 1.05 * fine, np.ptp(grid) / (_FEWEST_TEETH - 1)
    # Steps so close that no tooth moves by an eighth of a cell; then closer ones near the best.
    tried = min(int(8 * np.log(coarsest / finest) * grid[-1] / fine) + 2, _MOST_TRIED)
    steps = finest * np.exp(np.linspace(0, np.log(coarsest / finest), max(tried, _CLOSER_TRIED)))
    best = _best_comb(grid, steps, jags, weights)[0]
    steps = np.linspace(
        steps[max(best - 2, 0)], steps[min(best + 2, len(steps) - 1)], _CLOSER_TRIED
    )
    best, gain, rise = _best_comb(grid, steps, jags, weights)
    if rise < _LEAST_RISE or gain < _enough(jags, _LEAST_EXPLAINED):
        return None
    coarse = float(steps[best])
    comb = _on_tooth(grid, fine, coarse)
    if _is_only_valleys(heights, np.diff(comb.astype(int), 3) * weights * rise, jags):
        return None
    # A second precision, or a comb with nothing between its teeth, shows in the counts directly.
    spacings = np.diff(np.flatnonzero(comb))
    is_precision = np.ptp(spacings) == 0 and 100 % spacings[0] == 0
    if is_precision or np.mean(heights[~comb] > 1) < _LEAST_FILLED:
        return None
    converted = counts * _on_tooth(values, fine, coarse) * -np.expm1(-rise)
    return Teeth(fine, coarse, converted, np.rint(values / coarse) * coarse)


def _second_precision(
    values: Floats, counts: Floats, grid: Floats, heights: Floats, jags: Floats, weights: Floats
) -> Teeth | None:
    """A share of all results rounded to twos, fives or tens, if the rest are smooth without it."""
    fine, least, found = float(grid[1] - grid[0]), np.inf, None
    steps = fine * _PRECISIONS[len(grid) < _MOST_ROUND_TEETH * _PRECISIONS]
    combs = np.diff(_on_tooth(grid, fine / 2, steps[:, None]).astype(np.float64), 3) * weights
    alike = combs @ jags > _LEAST_LIKENESS * np.sqrt((combs**2).sum(axis=1) * (jags @ jags))
    for coarse in steps[alike].tolist():
        # A tooth takes that share of all the results that round to it, half of those midway.
        nearest = np.rint((values + fine / 4 * np.array([[-1], [1]])) / coarse)
        teeth, tooth = np.unique(nearest, return_inverse=True)
        around = np.bincount(tooth.ravel(), np.tile(counts / 2, 2))
        on_grid, on_values = (
            _on_tooth(at, fine / 2, coarse) * np.interp(at / coarse, teeth, around)
            for at in (grid, values)
        )
        rest = np.maximum(heights[:, None] - on_grid[:, None] * _SHARES, 0.5)
        left = weights**2 @ np.diff(np.log(rest), 3, axis=0) ** 2
        if left.min() < least:
            rounded = np.minimum(on_values * _SHARES[left.argmin()], counts)
            least, found = left.min(), Teeth(fine, coarse, rounded, values)
    return found if jags @ jags - least > _enough(jags, _EXPLAINED_BY_PRECISION) else None


def _enough(jags: Floats, share: float) -> float:
    """The gain in chi-squared that explains this share of the jags that are beyond chance."""
    return max(_LEAST_GAIN, share * float(jags @ jags - len(jags)))


def _best_comb(
    grid: Floats, steps: Floats, jags: Floats, weights: Floats
) -> tuple[int, float, float]:
    """Which step explains most of the jags, how much, and how far its teeth raise a log count."""
    single: Any = np.float32  # precise enough, and twice as quick
    # A column for each step, since NumPy is slow along a short last axis.
    combs = _on_tooth(single(grid[:, None]), float(grid[1] - grid[0]), single(steps)).view(np.int8)
    patterns = np.diff(combs, 3, axis=0).astype(single)
    matches, teeth = single(weights * jags) @ patterns, combs.sum(axis=0, dtype=np.int16)
    rises = np.maximum(matches, 0) / (single(weights**2) @ np.square(patterns, out=patterns) + 1e-9)
    gains = rises * matches * ((teeth >= _FEWEST_TEETH) & (len(grid) - teeth >= _FEWEST_GAPS))
    ties = np.flatnonzero(gains >= gains.max() * (1 - 1e-6))
    best = int(ties[len(ties) // 2])
    return best, float(gains[best]), float(rises[best])


def _is_only_valleys(heights: Floats, expected: Floats, jags: Floats) -> bool:
    """Whether a comb rests on dips beside the sick: on one dip, or on none within the peak."""
    cells, matches = np.arange(len(jags)), expected * jags
    deepest = np.convolve(matches, np.ones(4), "valid").argmax()
    elsewhere = (cells < deepest) | (cells >= deepest + 4)
    in_peak = np.abs(np.cumsum(heights)[1:-2] / heights.sum() - 0.5) < 0.4
    # No valley lies in the middle half of the results.
    if abs(heights[: deepest + 3].sum() / heights.sum() - 0.5) < 0.25:
        elsewhere[:] = True
    return any(matches[at].sum() <= expected[at] @ expected[at] / 2 for at in (elsewhere, in_peak))


def _on_tooth(values: Floats, fine: float, coarse: Floats | float) -> np.ndarray:
    places = values / coarse
    places -= np.rint(places)
    return np.abs(places, out=places) < fine / 2 / coarse
