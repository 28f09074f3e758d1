"""The figure that shows whether a fit can be believed (Zhong 2023, Fig. 3)."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

from thyrolib import style
from thyrolib.formatting import number
from thyrolib.intervals.bhattacharya import BhattacharyaModel
from thyrolib.intervals.core.binning import evenly_spaced, nearest
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal
from thyrolib.intervals.hoffmann import HoffmannModel
from thyrolib.intervals.kosmic import KosmicModel
from thyrolib.intervals.labels import METHOD_COLOURS, METHOD_NAMES
from thyrolib.intervals.result import ConfidenceInterval, IntervalFit

# A healthy 97.5th percentile this many times the median would squeeze the peak against the axis.
_SKEW_FOR_LOG_AXIS = 6
_PART_STYLES = ("--", ":", "-.")


def plot_fit(
    fit: IntervalFit,
    *,
    ax: Axes | None = None,
    label: str = "Result",
    ci: ConfidenceInterval | None = None,
) -> Axes:
    """Draw a fit against the results it was made from.

    Hoffmann and Bhattacharya fits get their own plots, with the straight part marked. Every other
    fit gets a histogram, with each group of results that its model describes.

    Parameters
    ----------
    fit
        A result of `estimate`.
    ax
        Where to draw; by default a new figure. Its x coordinates are the results themselves.
    label
        The text of the x axis, such as ``"TSH (mIU/L)"``.
    ci
        Confidence intervals from ``fit.confidence_interval()``, to shade around the limits.
    """
    ax = style.axes_or_new(ax)
    model, colour = fit.model, METHOD_COLOURS[fit.method]
    if isinstance(model, HoffmannModel):
        _draw_hoffmann(ax, fit, model, colour)
    elif isinstance(model, BhattacharyaModel):
        _draw_bhattacharya(ax, fit, model, colour)
    else:
        _draw_histogram(ax, fit, colour)
    if isinstance(model, KosmicModel):
        ax.axvspan(*model.truncation, color=colour, alpha=0.1, lw=0, label="Truncation interval")
    _draw_limits(ax, fit, ci, colour)
    scale = {"function": ", Box-Cox scale", "log": ", log scale"}.get(ax.get_xscale(), "")
    ax.set_xlabel(style.literal(label) + scale)
    ax.set_title(METHOD_NAMES[fit.method], loc="left")
    corner: Literal["upper left", "upper right"]
    corner = "upper left" if isinstance(model, HoffmannModel) else "upper right"
    ax.legend(
        loc=corner,
        fontsize=8,
        frameon=True,
        edgecolor="none",
        framealpha=0.85,
        handlelength=1.6,
        handletextpad=0.5,
        borderaxespad=0.1,
    )
    return ax


def _draw_limits(ax: Axes, fit: IntervalFit, ci: ConfidenceInterval | None, colour: str) -> None:
    lower, upper = fit.limit_texts()
    text = f"Limits {lower} and {upper}"
    if None in fit.percentiles:
        text = f"Upper limit {upper}" if fit.percentiles[0] is None else f"Lower limit {lower}"
    line = {"color": style.BLACK, "linestyle": "--", "linewidth": 1}
    ax.plot([], [], label=text, **line)  # type: ignore[arg-type]
    # The graphical methods' legends lie over a limit, so their lines stop short of the top.
    top = 0.85 if isinstance(fit.model, HoffmannModel | BhattacharyaModel) else 1
    for limit in (fit.lower, fit.upper):
        if np.isfinite(limit):
            ax.axvline(limit, ymax=top, **line)  # type: ignore[arg-type]
    if ci is not None:
        bands = [ends for ends in (ci.lower, ci.upper) if not np.isnan(ends).any()]
        # Pale black would be the grey of the histogram.
        shade = style.BLUE if colour == style.BLACK else colour
        for band, name in zip(bands, (f"{ci.level:.0%} CI", None), strict=False):
            ax.axvspan(*np.clip(band, *ax.get_xlim()), color=shade, alpha=0.25, lw=0, label=name)


def _draw_hoffmann(ax: Axes, fit: IntervalFit, model: HoffmannModel, colour: str) -> None:
    _draw_points(ax, fit, model, model.normal_quantiles, colour)
    ends = np.array(ax.get_xlim())
    ax.plot(ends, model.healthy.z_score(ends), color=colour, linewidth=1.2)
    ax.set(ylabel="Normal quantile (z)", ylim=(-3.3, 3.3))


def _draw_bhattacharya(ax: Axes, fit: IntervalFit, model: BhattacharyaModel, colour: str) -> None:
    shown = _draw_points(ax, fit, model, model.log_ratios, colour)
    ax.plot(model.results, model.line, color=colour, linewidth=1.2)
    ax.axhline(0, color=style.LIGHT_GREY, linewidth=0.8, zorder=0)
    low, high = model.log_ratios[shown].min(), model.log_ratios[shown].max()
    margin = 0.15 * (high - low)
    ax.set(ylabel="Log ratio of bin counts", ylim=(low - margin, high + margin))


def _draw_points(
    ax: Axes,
    fit: IntervalFit,
    model: HoffmannModel | BhattacharyaModel,
    heights: Floats,
    colour: str,
) -> np.ndarray:
    """Draw a plot's points on the scale where its line is straight, and say which are in view."""
    results, healthy = model.results, model.healthy
    z = healthy.z_score(results)
    shown = np.abs(z) < 6
    shown[model.straight] = True
    limits = healthy.z_score([limit for limit in (fit.lower, fit.upper) if np.isfinite(limit)])
    in_view = np.concatenate([z[shown], limits])
    _use_scale_of(ax, healthy, in_view.min() - 0.2, in_view.max() + 0.2)
    ax.plot(results, heights, "o", color=style.GREY, markersize=3, markerfacecolor="none")
    part = results[model.straight], heights[model.straight]
    ax.plot(*part, "o", color=colour, markersize=4, label="Straight part")
    return shown


def _use_scale_of(ax: Axes, healthy: BoxCoxNormal, low_z: float, high_z: float) -> None:
    ax.set_xlim(*healthy.value_at([low_z, high_z]))
    if healthy.power < 0.999:
        ax.set_xscale("function", functions=(healthy.z_score, healthy.value_at))
        # Round each tick as far as its distance from its neighbours allows.
        spaced = healthy.value_at(np.linspace(low_z, high_z, 13))
        steps = 10 ** np.floor(np.log10(1.5 * np.diff(spaced)[::2] + 1e-12 * spaced[-1]))
        ticks = np.unique(np.round(spaced[1::2] / steps) * steps)
        ticks = ticks[(ticks > spaced[0]) & (ticks < spaced[-1])]
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def _draw_histogram(ax: Axes, fit: IntervalFit, colour: str) -> None:
    table = fit.table
    low, high, logarithmic = _range_in_view(fit)
    bins = int(np.clip(3 * table.n ** (1 / 3), 20, 90))
    if logarithmic:
        chosen = nearest(table.edges, np.geomspace(low, high, bins + 1))
        chosen = chosen[table.edges[chosen] > 0]
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        chosen = evenly_spaced(table, low, high, bins)
    forward, back = (np.log, np.exp) if logarithmic else (np.positive, np.positive)
    edges, shares = table.edges[chosen], np.diff(table.cumulative[chosen])
    width = np.median(np.diff(forward(edges)))
    # An end bin that stops at the most extreme result would otherwise be a tall sliver.
    if table.cumulative[chosen[0]] == 0:
        edges[0] = np.clip(back(forward(edges[1]) - width), 0, edges[0])
    if table.cumulative[chosen[-1]] == 1:
        edges[-1] = max(back(forward(edges[-2]) + width), edges[-1])
    if edges[0] == table.below_limit > table.step / 2 and table.counts[0] > 0.7 * table.counts[1]:
        # A full step's results at the limit were rounded before they were censored.
        edges[0] = min(edges[0], table.values[0] - table.step / 2)
    # Rounding makes some bins wider than others, so all are scaled to the typical width.
    heights = table.n * shares * width / np.diff(forward(edges))
    ax.stairs(heights, edges, fill=True, color=style.LIGHT_GREY, label=f"{table.n:,} results")

    view = min(low, edges[0]), high
    x = np.linspace(forward(view[0]), forward(view[1]), 400)
    tallest = heights.max()
    if isinstance(fit.model, BoxCoxModel):
        parts = [part for part in fit.model.parts() if part.share >= 0.0005]
        windows = back(x - width / 2), back(x + width / 2)
        curves = [table.n * p.share * (p.cdf(windows[1]) - p.cdf(windows[0])) for p in parts]
        for index, (part, curve) in enumerate(zip(parts, curves, strict=True)):
            other = {"color": style.GREY, "linestyle": _PART_STYLES[(index - 1) % 3], "lw": 1.3}
            look = other if index else {"color": colour, "lw": 2, "zorder": 3}
            share = f"{part.share:.1%}" if part.share < 0.01 else f"{part.share:.0%}"
            ax.plot(back(x), curve, label=f"{part.name}, {share}", **look)  # type: ignore[arg-type]
        if len(parts) > 1:
            ax.plot(back(x), np.sum(curves, axis=0), color=style.BLACK, lw=0.8, label="Sum")
        tallest = max(tallest, curves[0].max())
    _note_unseen_results(ax, table, view, chosen[0])
    ax.set(xlim=view, ylim=(0, 1.08 * tallest), ylabel="Results per bin")


def _range_in_view(fit: IntervalFit) -> tuple[float, float, bool]:
    """The healthy results with room for the sick beside them, and whether to use a log axis."""
    table = fit.table
    source = fit.model if isinstance(fit.model, BoxCoxModel) else table
    lower, median, upper = source.quantile(np.array([0.025, 0.5, 0.975]))
    first, last = table.quantile([0.001, 0.999])
    limits = [limit for limit in (fit.lower, fit.upper) if np.isfinite(limit)]
    upper = min(upper, table.edges[-1])
    if upper > _SKEW_FOR_LOG_AXIS * median > 0:
        least = table.edges[table.edges > 0][0]
        margin = 2 if table.n_below else 1
        low = min(
            [max(first, lower / 5, least) / margin, *(limit / 1.3 for limit in limits if limit > 0)]
        )
        return low, max([upper * (upper / median), *(1.3 * limit for limit in limits)]), True
    width = upper - lower
    low = min([max(first, lower - 0.6 * width), *limits]) - 0.05 * width
    # The right side also makes room for the legend.
    high = max([np.clip(last, upper + 0.75 * width, upper + width), *limits]) + 0.05 * width
    return max(low, min([0, *limits])), high, False


def _note_unseen_results(
    ax: Axes, table: FrequencyTable, view: tuple[float, float], first_edge: int
) -> None:
    """Put censored results, and those beyond the axis, in the legend."""
    beyond = 1 - np.interp(view[1], table.edges, table.cumulative)
    sides = (
        ("below", table.cumulative[first_edge], table.edges[first_edge], table.n_below),
        ("above", beyond, min(view[1], table.edges[-1]), table.n_above),
    )
    for (side, share, edge, censored), end in zip(sides, view, strict=True):
        limit = table.below_limit if side == "below" else table.above_limit
        if censored and edge in table.edges[[0, -1]]:
            text = f"{censored / table.n:.1%} censored {side} {limit:g}"
            inside = float(np.clip(limit, *view))
            ax.axvspan(end, inside, fc="none", ec=style.LIGHT_GREY, hatch="////", lw=0, label=text)
        elif share >= 0.005:
            ax.plot([], [], " ", label=f"{share:.1%} {side} {number(edge, 2)}, not shown")
