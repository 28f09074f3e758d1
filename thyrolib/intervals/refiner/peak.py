"""The main peak of the results on a transformed scale, where refineR starts its search."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from thyrolib.intervals.core.binning import measured_quantile, without_limits
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxNormal

_CELLS = 256
_HEIGHTS = np.linspace(0.5, 0.95, 10)
_HALF_WIDTHS = np.sqrt(-2 * np.log(_HEIGHTS))  # of a standard Gaussian at those heights
_QUARTER_STARTS = np.linspace(0.01, 0.74, 40)
_CENTRAL_QUARTER = 0.64  # the width of a standard Gaussian's
_NARROWEST_PEAK = 0.25  # of the SD of all results; a narrower one is a pile, such as of zeros


@dataclass(frozen=True)
class Peak:
    """A peak's position and SD, and generous ranges for those of the Gaussian behind it."""

    mode: float
    sd: float
    means: tuple[float, float]
    sds: tuple[float, float]


def main_peak(table: FrequencyTable, scale: BoxCoxNormal) -> Peak:
    """Find the peak of largest area in a smoothed density of the z-scores on ``scale``."""
    ends = measured_quantile(table, [0.002, 0.998])
    known = table.edges[without_limits(table, np.array([0, len(table.values)]))]
    ends = scale.z_score(np.clip(ends, known[0], known[-1]))
    grid, cell = np.linspace(max(ends[0], -5), min(ends[1], 5), _CELLS + 1, retstep=True)
    shares = np.diff(np.interp(scale.value_at(grid), table.edges, table.cumulative))
    bandwidth = max(_bandwidth(table, scale) / cell, 1)
    density = ndimage.gaussian_filter1d(shares, bandwidth, mode="nearest")

    # Counting the climbs out of a valley gives all cells of one hill the same number.
    rising = np.diff(density) > 1e-12
    hills = np.append([0, 0], np.cumsum(rising[1:] & ~rising[:-1]))
    main_hill = density * (hills == np.argmax(np.bincount(hills, density)))
    top = int(np.argmax(main_hill > (1 - 1e-9) * main_hill.max()))
    mode = grid[top] + cell / 2

    # Disease widens a side, so the narrower one says more about the healthy.
    left, right = cell * _reach(density[top::-1]), cell * _reach(density[top:])
    sds = np.minimum(np.minimum(left, right), cell * _CELLS / 2) / _HALF_WIDTHS
    both = np.isfinite(left + right)
    centres = mode + np.append((right[both] - left[both]) / 2, 0)
    # A peak with a side cut off, by censoring say, may have its true top beyond the cut.
    below, above = (sds[0] * (0.2 if np.isfinite(side[-1]) else 1.5) for side in (left, right))
    means = centres.min() - below, centres.max() + above
    return Peak(mode, sds[0], means, (0.85 * sds.min(), 1.4 * sds.max()))


def _bandwidth(table: FrequencyTable, scale: BoxCoxNormal) -> float:
    """Enough to smooth out noise and rounding. The densest quarter sets the peak's own scale."""
    low, high = scale.z_score(measured_quantile(table, [_QUARTER_STARTS, _QUARTER_STARTS + 0.25]))
    step = float(scale.z_score(scale.median + table.step))
    sd = max(np.min(high - low) / _CENTRAL_QUARTER, _NARROWEST_PEAK)
    return max(sd * table.n**-0.17, step / 2)


def _reach(side: Floats) -> Floats:
    """How many cells from the top a side first falls to each height; infinite if it never does."""
    falling = np.minimum.accumulate(side) / side[0]
    return np.interp(-_HEIGHTS, -falling, np.arange(len(side)), right=np.inf)
