"""The report's figures."""

from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from thyrolib import intervals, style
from thyrolib.errors import InputError
from thyrolib.intervals.core.model import BoxCoxModel
from thyrolib.report.drift import LARGEST_SHIFT
from thyrolib.report.population import FEWEST_PER_MONTH
from thyrolib.report.remarks import title
from thyrolib.report.results import AnalyteResult, GroupResult


def plot_group(analyte: AnalyteResult, result: GroupResult, *, ax: Axes | None = None) -> Axes:
    """Draw one group's results with the fitted healthy distribution and the limits."""
    group = result.group
    if not group.fit:
        raise InputError(f"{analyte.name}, {group.name} has no fit to draw. {group.problem}")
    ax = intervals.plot_fit(group.fit, ax=ax, label=analyte.label, ci=group.ci)
    if ax.get_xscale() == "linear":  # room for the legend in a small panel
        left, right = ax.get_xlim()
        end = np.fmax(group.fit.upper, group.ci.upper[1] if group.ci else np.nan)
        ax.set_xlim(left, np.fmax(right, left + 2.2 * (min(end, right) - left)))
    look = {"frameon": True, "edgecolor": "none", "framealpha": 1, "borderaxespad": 0}
    ax.legend(
        loc="upper right",
        fontsize=7,
        handlelength=1.2,
        handletextpad=0.4,
        labelspacing=0.35,
        **look,
    )
    ax.set_title(
        "Everyone" if group.name == "all" else style.literal(title(group.name)), loc="left"
    )
    return ax


def plot_monthly_medians(analyte: AnalyteResult, *, ax: Axes | None = None) -> Axes:
    """Draw each month's median, over a band of 0.375 healthy SDs about the usual one."""
    monthly = analyte.population.monthly
    if monthly.empty:
        raise InputError(
            f"{analyte.name} has no month with {FEWEST_PER_MONTH} dated results and an uncensored "
            "median."
        )
    ax = style.axes_or_new(ax)
    medians = monthly["median"].asfreq("MS")  # a month with too few results breaks the line
    ax.plot(medians.index.to_numpy(), medians, "o-", color=style.BLUE, markersize=3, linewidth=1)
    if (fit := analyte.results[0].group.fit) and isinstance(fit.model, BoxCoxModel):
        usual, healthy = fit.z_score(medians.median()), fit.model.healthy
        band = healthy.value_at(usual + intervals.BR_THRESHOLD * np.array([-1, 1]))
        if np.isfinite(band).all():
            ax.axhspan(*band, color=style.LIGHT_GREY, alpha=0.5, lw=0, label="± 0.375 healthy SD")
            ax.legend(loc="upper right", fontsize=8)
    ax.margins(y=0.3)
    _label_months(ax)
    ax.set(ylabel=style.literal(analyte.label))
    ax.set_title("Monthly median", loc="left")
    return ax


def plot_drift(analyte: AnalyteResult, *, ax: Axes | None = None) -> Axes:
    """Draw each month's shift within the groups, over a band as tall as a change that matters."""
    if not analyte.drift or analyte.drift.monthly.empty:
        raise InputError(f"{analyte.name} has no month with enough dated results to check.")
    ax, monthly = style.axes_or_new(ax), analyte.drift.monthly
    ax.axhspan(-LARGEST_SHIFT / 2, LARGEST_SHIFT / 2, color=style.LIGHT_GREY, alpha=0.6, lw=0)
    months, reach = monthly.index.to_numpy(), 1.645 * monthly["error"]
    ax.errorbar(months, monthly["shift"], reach, fmt="o", color=style.BLUE, markersize=3, lw=0.8)
    _label_months(ax)
    ax.set(ylabel="Shift (healthy SDs)")
    ax.set_title("By month, with 90% CI", loc="left")
    return ax


def plot_overview(analyte: AnalyteResult) -> Figure:
    """Draw each proposed group's fit and, if the results are dated, their drift."""
    fitted = [result for result in analyte.results if result.group.fit]
    drawn = [result for result in fitted if result.proposed] or fitted or analyte.results
    panels: list[Callable[..., Axes]] = [partial(plot_group, analyte, result) for result in drawn]
    if analyte.drift and len(analyte.drift.monthly):
        panels.append(partial(plot_drift, analyte))
    rows, columns = (len(panels) + 1) // 2, min(len(panels), 2)
    with plt.rc_context(style.RC_PARAMS):
        figure = plt.figure(figsize=(7.6, 2.5 * rows))
        for position, draw in enumerate(panels, 1):
            draw(ax=figure.add_subplot(rows, columns, position))
    return figure


def _label_months(ax: Axes) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=6)
    ax.xaxis.set(
        major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=False)
    )
    ax.set_xlabel("Month")
