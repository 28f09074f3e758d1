"""Bhattacharya's method: the log ratios of neighbouring bins fall along a line."""

from dataclasses import dataclass

import numpy as np

from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals.core.binning import measured_quantile, nearest, without_limits
from thyrolib.intervals.core.cautions import fit_cautions
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal
from thyrolib.intervals.core.straight_part import (
    lines_through_runs,
    stated_run,
    widest_straight_run,
)
from thyrolib.intervals.core.transformed import gaussian_on, working_scale

_SDS_IN_HISTOGRAM = 8
_MOST_BINS_EACH_SIDE = 200
_FEWEST_IN_BIN = 3
_LEAST_SHARE = 0.3
_ADVISED_SHARE = 0.6
_END_SDS = 1.5
# What a log ratio may stray from the line by, beyond Poisson noise, in a part that looks straight.
_TOLERATED_BEND = 0.03


@dataclass(frozen=True, eq=False, kw_only=True)
class BhattacharyaModel(BoxCoxModel):
    """Bhattacharya's line and its plot.

    Attributes
    ----------
    results, log_ratios
        The plot's points: the result midway between two neighbouring bins, and the logarithm of
        the upper bin's count over the lower one's.
    line
        The fitted line's height at each point.
    straight
        The points that the line was fitted to.
    """

    results: Floats
    log_ratios: Floats
    line: Floats
    straight: slice


def fit(
    table: FrequencyTable,
    *,
    boxcox: bool = True,
    bin_width: float | None = None,
    straight_part: tuple[float, float] | None = None,
) -> BhattacharyaModel:
    """Fit a line to the log ratios of neighbouring bins, weighted by their Poisson precision.

    The line crosses zero at the mean, and the variance is ``-h / slope - h**2 / 12`` for bins of
    width h. Bins are as equal on the transformed scale as whole rounding steps allow, and counts
    are divided by the widths to make up for the rest.

    Parameters
    ----------
    boxcox
        Transform the results first. Without that, a skewed analyte can get a negative limit.
    bin_width
        The width of the bin at the median, in the unit of the results. By default it follows the
        spread of the results and narrows as their number grows.
    straight_part
        The lowest and highest result of the straight part. By default it is the falling run with
        the most results that crosses zero and bends no more than counting noise explains.
    """
    scale = working_scale(table, boxcox=boxcox)
    edges, counts, width = _histogram(table, scale, bin_width)
    widths, middles = np.diff(edges), (edges[1:] + edges[:-1]) / 2
    pairs = np.flatnonzero(np.minimum(counts[:-1], counts[1:]) >= _FEWEST_IN_BIN)
    left, right = counts[pairs], counts[pairs + 1]
    x = (middles[pairs] + middles[pairs + 1]) / 2
    to_equal_bins = width / np.diff(middles)[pairs]
    log_ratios = to_equal_bins * np.log(right / left * widths[pairs] / widths[pairs + 1])
    variances = to_equal_bins**2 * (1 / left + 1 / right) + _TOLERATED_BEND**2
    lines = lines_through_runs(x, log_ratios, 1 / variances)

    results = scale.value_at(x)
    running = np.append(0, np.cumsum(counts)) / table.n
    low, high = pairs[lines.first], pairs[lines.last] + 2
    share = running[high] - running[low]
    if straight_part is None:
        freedom = lines.last - lines.first - 1
        bend = lines.squared_error / (freedom + np.sqrt(2 * freedom))  # chi-squared's mean + SD
        # A long run could absorb a stray point at either end, so those must fit on their own.
        for end in (lines.first, lines.last):
            miss = log_ratios[end] - lines.intercept - lines.slope * x[end]
            bend = np.maximum(bend, miss**2 / (_END_SDS**2 * variances[end]))
        crosses = (lines.intercept + lines.slope * edges[low] > 0) & (
            lines.intercept + lines.slope * edges[high] < 0
        )
        run = widest_straight_run(share, bend, crosses & (share >= _LEAST_SHARE))
    else:
        run = stated_run(lines, results, straight_part)

    intercept, slope = lines.intercept[run], lines.slope[run]
    used = slice(low[run], high[run])
    grouping = np.average(widths[used] ** 2, weights=counts[used]) / 12
    if not (slope < 0 and -width / slope > grouping):
        raise InputError(
            "The line through the straight part gives no variance, so no Gaussian dominates "
            "there. Choose a straight_part that falls, or narrower bins."
        )
    healthy = gaussian_on(scale, -intercept / slope, np.sqrt(-width / slope - grouping))
    explained = np.ptp(healthy.cdf(scale.value_at(edges[[used.start, used.stop]])))
    healthy_share = float(share[run] / max(explained, share[run]))
    cautions = fit_cautions(table, healthy, healthy_share)
    if share[run] < _ADVISED_SHARE:
        cautions += (
            Caution("poor fit", f"The straight part holds only {share[run]:.0%} of the results."),
        )
    return BhattacharyaModel(
        healthy=healthy,
        healthy_share=healthy_share,
        cautions=cautions,
        results=results,
        log_ratios=log_ratios,
        line=intercept + slope * x,
        straight=lines.points(run),
    )


def _histogram(
    table: FrequencyTable, scale: BoxCoxNormal, bin_width: float | None
) -> tuple[Floats, Floats, float]:
    """Bin edges on the transformed scale, the bins' counts, and the width aimed at."""
    quartiles = measured_quantile(table, [0.25, 0.5, 0.75])
    lower, _, upper = scale.z_score(quartiles)
    # How far one unit of the results reaches on the transformed scale, at the median.
    per_unit = (quartiles[1] / scale.median) ** scale.power / (quartiles[1] * scale.spread)
    if bin_width is None:
        bin_width = 0.8 * (upper - lower) * table.n**-0.15 / per_unit
    elif not (isinstance(bin_width, int | float | np.number) and 0 < bin_width < np.inf):
        raise InputError(f"bin_width must be a positive number, got {bin_width!r}.")
    width = per_unit * table.step * max(round(bin_width / table.step + 1e-4), 1)
    origin = scale.z_score(table.edges[max(nearest(table.edges, quartiles[1:2])[0], 1)])
    reach = min(int(_SDS_IN_HISTOGRAM / width) + 1, _MOST_BINS_EACH_SIDE)
    wanted = origin + width * np.arange(-reach, reach + 1)
    chosen = without_limits(table, nearest(table.edges, scale.value_at(wanted)))
    edges = scale.z_score(table.edges[chosen])
    finite = np.isfinite(edges)
    return edges[finite], np.rint(np.diff(table.cumulative[chosen[finite]]) * table.n), width
