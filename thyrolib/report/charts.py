"""The page's figures, as SVG paths. Matplotlib would take longer over them than the fitting."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.intervals import AgeCurve
from thyrolib.intervals.core.binning import evenly_spaced, nearest
from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.core.model import BoxCoxModel
from thyrolib.report.drift import LARGEST_SHIFT
from thyrolib.report.months import month_name
from thyrolib.report.results import GroupResult

LEFT, RIGHT, TOP, BOTTOM = 38, 312, 6, 122

_SKEW_FOR_LOG_AXIS = 4  # the upper limit over the median
_MOST_TICKS = 6


@dataclass(frozen=True)
class Axis:
    """Where values lie between two coordinates of the drawing."""

    low: float
    high: float
    start: float
    stop: float
    log: bool = False

    def at(self, values: ArrayLike) -> Floats:
        held = np.clip(np.asarray(values, float), self.low, self.high)
        if self.log:
            share = np.log(held / self.low) / math.log(self.high / self.low)
        else:
            share = (held - self.low) / (self.high - self.low)
        return self.start + share * (self.stop - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        """The coordinates and texts of a few round values."""
        if self.log:
            decades = 10.0 ** np.arange(math.floor(math.log10(self.low)), math.log10(self.high))
            choices = [np.outer(decades, each).ravel() for each in ([1, 2, 5], [1, 3], [1])]
        else:
            unit = 10 ** math.floor(math.log10((self.high - self.low) / _MOST_TICKS))
            steps = unit * np.array([1, 2, 5, 10])
            choices = [np.arange(self.low // s, self.high // s + 1) * s for s in steps]
        choices = [each[(each >= self.low) & (each <= self.high)] for each in choices]
        values = next((each for each in choices if len(each) <= _MOST_TICKS), choices[-1][::2])
        return [(round(float(self.at(value)), 1), f"{value + 0:.8g}") for value in values]


@dataclass
class Chart:
    """One figure: paths with the style class of each, and the texts around them."""

    title: str
    note: str
    x: Axis
    y: Axis
    x_label: str
    y_label: str
    x_ticks: list[tuple[float, str]] | None = None
    paths: list[tuple[str, str]] = field(default_factory=list)

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        """Join the points, with a gap at each that has no number."""
        words, pen = [], "M"
        for across, up in zip(self.x.at(x).tolist(), self.y.at(y).tolist(), strict=True):
            if math.isnan(across + up):
                pen = "M"
            else:
                words.append(f"{pen}{across:.1f} {up:.1f}")
                pen = "L"
        self.paths.append((style, "".join(words)))

    def band(self, style: str, x: ArrayLike, low: ArrayLike, high: ArrayLike) -> None:
        """Fill between two lines, where both have a number."""
        points = np.array(np.broadcast_arrays(x, low, high), float)
        across, under, over = points[:, ~np.isnan(points).any(axis=0)]
        self.line(style, np.append(across, across[::-1]), np.append(under, over[::-1]))


def fit_chart(result: GroupResult, label: str) -> Chart:
    """A group's histogram, with its fitted healthy part, its limits and their CIs."""
    group, fit = result.group, result.group.fit
    assert fit and group.ci and isinstance(fit.model, BoxCoxModel)
    table, healthy = fit.table, fit.model.parts()[0]
    lower, median, upper = fit.model.quantile(np.array([0.025, 0.5, 0.975]))
    upper, least = min(upper, table.edges[-1]), table.edges[table.edges > 0][0]
    bins = int(np.clip(3 * table.n ** (1 / 3), 20, 60))
    if log := bool(upper > _SKEW_FOR_LOG_AXIS * median > 0):
        low, high = max(lower / 3, least / 1.2), 5 * max(upper, least)
        chosen = nearest(table.edges, np.geomspace(low, high, bins + 1))
        chosen = chosen[table.edges[chosen] > 0]
    else:
        low, high = max(lower - 0.5 * (upper - lower), 0), upper + 0.8 * (upper - lower)
        chosen = evenly_spaced(table, low, high, bins)
    x = Axis(low, high, LEFT, RIGHT, log)
    forward, back = (np.log, np.exp) if log else (np.positive, np.positive)
    edges = table.edges[chosen]
    # Rounding makes some bins wider than others, so all are scaled to the typical width.
    widths = np.diff(forward(edges))
    width = np.median(widths) if len(widths) else 1.0
    heights = table.n * np.diff(table.cumulative[chosen]) * width / np.maximum(widths, width / 1.5)
    grid = np.linspace(forward(low), forward(high), 90)
    shares = healthy.cdf(back(grid + width / 2)) - healthy.cdf(back(grid - width / 2))
    curve = table.n * healthy.share * shares
    top = 1.05 * max(heights.max(initial=1), curve.max())

    note = f"{table.n:,} results, {fit.healthy_share:.0%} healthy"
    if censored := table.n_below + table.n_above:
        note += f", {censored:,} censored"
    shown = table.cumulative[chosen[-1]] - table.cumulative[chosen[0]] + censored / table.n
    note += f", {1 - shown:.0%} off the axis" * bool(shown < 0.99)
    x_label = label + ", log scale" * log
    chart = Chart(group.name, note, x, Axis(0, top, BOTTOM, TOP), x_label, "Results per bin")
    chart.band("bars", np.repeat(edges, 2)[1:-1], 0, np.repeat(heights, 2))
    for limit, ends in ((fit.lower, group.ci.lower), (fit.upper, group.ci.upper)):
        chart.band("ci", ends, 0, top)
        chart.line("limit", [limit, limit], [0, top])
    for limit in result.in_use.limits if result.in_use else ():
        if low < limit < high:
            chart.line("in-use", [limit, limit], [0, top])
    chart.line("healthy", back(grid), curve)
    return chart


def drift_chart(monthly: pd.DataFrame) -> Chart:
    """Each month's shift with its 90% CI, over a band as tall as a change that matters."""
    months = monthly.index.to_numpy().astype("M8[M]").astype(int)
    shift, reach = monthly["shift"].to_numpy(), 1.645 * monthly["error"].to_numpy()
    edge = float(np.clip(1.1 * (np.abs(shift) + reach).max(), 0.55, 4))
    x = Axis(months[0] - 0.7, months[-1] + 0.7, LEFT, RIGHT)
    span = np.arange(months[0], months[-1] + 1)
    step = next(s for s in (1, 2, 3, 6, 12, 24, 60, 120, 600, 6000) if len(span) / s <= 4.5)
    ticks = [(round(float(x.at(m)), 1), month_name(m)) for m in span[span % step == 0]]
    note = "The healthy centre, within groups, with its 90% CI"
    y = Axis(-edge, edge, BOTTOM, TOP)
    chart = Chart("month by month", note, x, y, "Month", "Shift, healthy SDs", ticks)
    chart.band("bars", [x.low, x.high], -LARGEST_SHIFT / 2, LARGEST_SHIFT / 2)
    gaps = np.full(len(months), np.nan)
    across = np.column_stack([months, months, gaps]).ravel()
    chart.line("whisker", across, np.column_stack([shift - reach, shift + reach, gaps]).ravel())
    chart.line("dot", across, np.column_stack([shift, shift, gaps]).ravel())
    return chart


def age_chart(name: str, curve: AgeCurve, label: str) -> Chart:
    """The limits and the healthy median against age, with their 90% CIs."""
    youngest, oldest = curve.age_range
    ages = youngest + (oldest - youngest) * np.linspace(0, 1, 40) ** (2 if youngest < 1 else 1)
    limits = curve.limits(np.minimum(ages, oldest))
    low, high = np.nanmin(limits.to_numpy(), initial=np.inf), limits.max(axis=None)
    low, high = (low, float(high)) if low < high else (0, 1)  # type: ignore[arg-type]
    y = Axis(max(low - 0.1 * (high - low), 0), high + 0.05 * (high - low), BOTTOM, TOP)
    note = "The limits and the healthy median, with 90% CIs"
    chart = Chart(
        f"{name}, by age", note, Axis(youngest, oldest, LEFT, RIGHT), y, "Age (years)", label
    )
    for line, style in (("lower", "healthy"), ("median", "limit"), ("upper", "healthy")):
        chart.band("ci", ages, limits[f"{line}_low"], limits[f"{line}_high"])
        chart.line(style, ages, limits[line])
    return chart
