"""Hoffmann's method: the straight part of a normal probability plot."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from thyrolib.intervals.core.binning import at_shares
from thyrolib.intervals.core.cautions import fit_cautions
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel
from thyrolib.intervals.core.straight_part import (
    lines_through_runs,
    stated_run,
    widest_straight_run,
)
from thyrolib.intervals.core.transformed import gaussian_on, working_scale

_PLOTTED_SHARES = special.ndtr(np.linspace(-3, 3, 81))
_LEAST_SHARE = 0.4
# A straight part's points lie this many SDs from their line (root mean square), plus noise.
_TOLERATED_BEND = 0.005
_NOISE = 0.4


@dataclass(frozen=True, eq=False, kw_only=True)
class HoffmannModel(BoxCoxModel):
    """Hoffmann's line and its plot. The method does not estimate the healthy share.

    Attributes
    ----------
    results, normal_quantiles
        The plot's points: a result, and the normal quantile of the share of results below it.
    straight
        The points that the line was fitted to.
    """

    results: Floats
    normal_quantiles: Floats
    straight: slice


def fit(
    table: FrequencyTable, *, boxcox: bool = True, straight_part: tuple[float, float] | None = None
) -> HoffmannModel:
    """Fit a line to the results against the normal quantiles of their cumulative shares.

    Parameters
    ----------
    boxcox
        Transform the results first. Without that, a skewed analyte can get a negative limit.
    straight_part
        The lowest and highest result of the straight part. By default it is the widest run that
        holds at least 40% of the results and bends no more than sampling noise explains.
    """
    scale = working_scale(table, boxcox=boxcox)
    points = at_shares(table, _PLOTTED_SHARES)
    shares, distinct = np.unique(table.cumulative[points], return_index=True)
    finite = (shares > 0) & (shares < 1)
    shares, results = shares[finite], table.edges[points[distinct[finite]]]
    z = special.ndtri(shares)
    # The sampling variance of a point, in healthy SDs, is proportional to the inverse of this.
    precision = np.exp(-(z**2)) / (shares * (1 - shares))
    lines = lines_through_runs(z, scale.z_score(results), precision)

    width = shares[lines.last] - shares[lines.first]
    tolerance = np.hypot(_TOLERATED_BEND, _NOISE / np.sqrt(table.n))
    bend = np.sqrt(lines.squared_error / lines.weight) / (lines.slope * tolerance)
    if straight_part is None:
        run = widest_straight_run(width, bend, width >= _LEAST_SHARE)
    else:
        run = stated_run(lines, results, straight_part)

    healthy = gaussian_on(scale, lines.intercept[run], lines.slope[run])
    return HoffmannModel(
        healthy=healthy,
        cautions=fit_cautions(table, healthy, 1.0),
        results=results,
        normal_quantiles=z,
        straight=lines.points(run),
    )
