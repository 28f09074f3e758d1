"""Figures of a whole study: distributions by sex, intervals side by side, and bias ratios."""

from collections.abc import Mapping

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from thyrolib import style
from thyrolib.intervals.bias import BR_THRESHOLD
from thyrolib.intervals.labels import METHOD_COLOURS, METHOD_NAMES
from thyrolib.intervals.study.comparison import LIMITS, standard_by_group
from thyrolib.intervals.study.people import SEXES, numeric, sexes

_SEX_COLOURS = {"Female": style.ORANGE, "Male": style.BLUE}
_BR_STEPS = (0, BR_THRESHOLD, 0.75, 1.5)
_BR_COLOURS = ("#EAF3FA", "#FBD9A5", "#F0A04B", "#A84300")
_PANELS_PER_ROW = 3


def plot_distributions(people: pd.DataFrame, labels: Mapping[str, str]) -> Figure:
    """A violin with its quartiles for each sex, in a panel for each analyte in ``labels``."""
    import seaborn as sns

    figure, panels = _panels(len(labels), height=2.3)
    for ax, (column, label) in zip(panels, labels.items(), strict=True):
        sex = sexes(people).to_numpy()
        sns.violinplot(
            x=sex,
            y=numeric(people, column).to_numpy(),
            hue=sex,
            order=SEXES,
            palette=_SEX_COLOURS,
            saturation=1,
            inner="quart",
            cut=0,
            linewidth=0.9,
            alpha=0.6,
            legend=False,
            ax=ax,
        )
        ax.set_ylabel(style.literal(label))
    return figure


def plot_intervals(
    table: pd.DataFrame, standard: pd.DataFrame, group: str, *, ax: Axes | None = None
) -> Axes:
    """One group's interval by each method, against the standard's.

    A thin line is an interval and its thick ends are the limits' confidence intervals. The
    standard's limits and their confidence intervals continue down the panel. The arguments are
    those of `bias_matrix`.
    """
    ax = style.axes_or_new(ax)
    yardstick = standard_by_group(standard, table).loc[group]
    rows = [("Standard", style.BLACK, yardstick)] + [
        (METHOD_NAMES[method], METHOD_COLOURS[method], row)
        for method, row in table.loc[group].iterrows()
    ]
    for limit in LIMITS:
        ax.axvline(yardstick[limit], color=style.GREY, linewidth=0.8, zorder=1)
        ax.axvspan(*_ci(yardstick, limit), color=style.LIGHT_GREY, alpha=0.6, linewidth=0)
    for y, (_, colour, row) in enumerate(rows):
        ax.plot(row[LIMITS].to_numpy(float), [y, y], "|-", color=colour, linewidth=1, markersize=9)
        for limit in LIMITS:
            ax.plot(_ci(row, limit), [y, y], color=colour, linewidth=4, solid_capstyle="butt")
    ax.set_yticks(range(len(rows)), [name for name, _, _ in rows])
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel=style.literal(group))
    ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.tick_params(axis="y", length=0)
    return ax


def plot_comparison(table: pd.DataFrame, standard: pd.DataFrame) -> Figure:
    """`plot_intervals` for every group, as in Fig. 2 of Zhong 2023."""
    groups = table.index.unique("group")
    figure, panels = _panels(len(groups), height=0.9 + 0.2 * (len(table) / len(groups) + 1))
    for position, (ax, group) in enumerate(zip(panels, groups, strict=True)):
        plot_intervals(table, standard, group, ax=ax)
        ax.tick_params(labelleft=position % _PANELS_PER_ROW == 0, labelsize=9)
    return figure


def plot_bias_matrix(matrix: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """A heat map of a `bias_matrix`. Ratios above the threshold of 0.375 are orange and bold."""
    ax = style.axes_or_new(ax, size=(7.4, 1.5 + 0.33 * len(matrix)))
    ratios = matrix.to_numpy(float)
    # A ratio exactly on a step belongs to the class below it.
    steps = [0, *np.nextafter(_BR_STEPS[1:], np.inf)]
    norm = BoundaryNorm(steps, len(_BR_COLOURS), extend="max")
    shown = np.minimum(ratios, 2 * _BR_STEPS[-1])
    image = ax.imshow(shown, cmap=ListedColormap(_BR_COLOURS), norm=norm, aspect="auto")
    for (y, x), ratio in np.ndenumerate(ratios):
        ax.text(
            x,
            y,
            "–" if np.isnan(ratio) else f"{ratio:.{2 if ratio < 10 else 0}f}",
            ha="center",
            va="center",
            size=8.5,
            color="white" if ratio > _BR_STEPS[-1] else style.BLACK,
            weight="bold" if ratio > BR_THRESHOLD else "normal",
        )
    methods = matrix.columns.unique("method")
    for position in range(1, len(methods)):
        ax.axvline(2 * position - 0.5, color="white", linewidth=4)
    ax.set_xticks(range(matrix.shape[1]), matrix.columns.get_level_values("limit"), size=8)
    ax.set_yticks(range(len(matrix)), [style.literal(group) for group in matrix.index], size=9)
    top = ax.secondary_xaxis("top")
    top.set_xticks(2 * np.arange(len(methods)) + 0.5, [METHOD_NAMES[m] for m in methods], size=9)
    for axes in (ax, top):
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    ax.figure.colorbar(
        image,
        ax=ax,
        location="bottom",
        label="Bias ratio",
        format="%g",
        shrink=0.6,
        aspect=35,
        pad=0.25 / len(matrix),
    )
    return ax


def _ci(row: pd.Series, limit: str) -> list[float]:
    return [row.get(f"{limit}_low", np.nan), row.get(f"{limit}_high", np.nan)]


def _panels(count: int, *, height: float) -> tuple[Figure, list[Axes]]:
    columns = min(count, _PANELS_PER_ROW)
    rows = -(-count // columns)
    with plt.rc_context(style.RC_PARAMS):
        figure = plt.figure(
            figsize=(7.2, height * rows), layout=ConstrainedLayoutEngine(hspace=0.08)
        )
        return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]
