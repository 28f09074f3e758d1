"""The report's figures."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from thyrolib import intervals, style
from thyrolib.errors import InputError
from thyrolib.intervals.core.model import BoxCoxModel
from thyrolib.report.population import FEWEST_PER_MONTH
from thyrolib.report.results import AnalyteResult, GroupResult


def plot_group(analyte: AnalyteResult, result: GroupResult, *, ax: Axes | None = None) -> Axes:
    """Draw one group's results with the fitted healthy distribution and the limits."""
    group = result.group
    if not group.fit:
        raise InputError(f"{analyte.name}, {group.name} has no fit to draw. {group.problem}")
    ax = intervals.plot_fit(group.fit, ax=ax, label=_label(analyte), ci=group.ci)
    if ax.get_xscale() == "linear":  # room for the legend in a small panel
        left, right = ax.get_xlim()
        ax.set_xlim(left, np.fmax(right, left + 1.75 * (min(group.fit.upper, right) - left)))
    ax.legend(loc="upper right", fontsize=7, handlelength=1.6, labelspacing=0.35, borderaxespad=0)
    ax.set_title("Everyone" if group.name == "all" else group.name.capitalize(), loc="left")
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
    locator = AutoDateLocator(minticks=3, maxticks=6)
    ax.xaxis.set(
        major_locator=locator, major_formatter=ConciseDateFormatter(locator, show_offset=False)
    )
    ax.set(xlabel="Month", ylabel=style.literal(_label(analyte)))
    ax.set_title("Monthly median", loc="left")
    return ax


def plot_overview(analyte: AnalyteResult) -> Figure:
    """Draw a test's first fit and, if its results are dated, its monthly medians beside it."""
    first = next((result for result in analyte.results if result.group.fit), analyte.results[0])
    dated = not analyte.population.monthly.empty
    with plt.rc_context(style.RC_PARAMS):
        widths = [3, 2][: 1 + dated]
        figure, axes = plt.subplots(
            1, len(widths), figsize=(7.6, 2.6), width_ratios=widths, squeeze=False
        )
    plot_group(analyte, first, ax=axes[0, 0])
    if dated:
        plot_monthly_medians(analyte, ax=axes[0, 1])
    return figure


def _label(analyte: AnalyteResult) -> str:
    name = analyte.name if len(analyte.name) <= 28 else "Result"
    return f"{name} ({analyte.unit[:20]})" if analyte.unit else name
