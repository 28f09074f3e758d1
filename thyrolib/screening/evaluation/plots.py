"""Figures of a model's performance."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from thyrolib import metrics, style
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.evaluation.usefulness import Calibration
from thyrolib.screening.features import readable

_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")


def plot_roc(runs: Validation | Mapping[str, Validation], ax: Axes | None = None) -> Axes:
    """The mean ROC curve of the folds, in a band of one SD between folds.

    Parameters
    ----------
    runs : Validation or dict
        One run, or several by name. The legend gives the mean AUROC and its SD.
    ax : matplotlib.axes.Axes, optional
        Where to draw.
    """
    ax = style.axes_or_new(ax, size=(7, 4.2))
    grid = np.linspace(0, 1, 201)
    for name, run in ({"AUROC": runs} if isinstance(runs, Validation) else runs).items():
        folds = run.predictions.groupby(["repeat", "fold"])
        rocs = [
            metrics.roc_curve(f["score"], f["case"]) for _, f in folds if f["case"].nunique() > 1
        ]
        curves = [np.interp(grid, 1 - roc.specificity[::-1], roc.sensitivity[::-1]) for roc in rocs]
        mean, sd = np.mean(curves, axis=0), np.std(curves, axis=0, ddof=min(len(curves) - 1, 1))
        area = run.summary().loc["auroc"]
        spread = f" ± {area['sd']:.3f}" if len(curves) > 1 else ""
        label = f"{style.literal(name)}: {area['mean']:.3f}{spread}"
        (line,) = ax.plot(np.append(0, grid), np.append(0, mean), label=label)
        low, high = np.clip([mean - sd, mean + sd], 0, 1)
        ax.fill_between(grid, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    ax.plot([0, 1], [0, 1], color=style.LIGHT_GREY, linestyle="--", zorder=0)
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1.01))
    ax.legend(loc="lower right")
    return ax


def plot_experiments(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """One disease's AUROCs from `run_experiments`, as ``table.loc[disease]``, and the paper's."""
    ax = style.axes_or_new(ax)
    names = [style.literal(f"{name}. {design}") for name, design in table["design"].items()]
    ax.errorbar(
        table["auroc"], names, xerr=table["auroc_sd"].fillna(0), fmt="o", label="Here, ± SD"
    )
    ax.plot(table["paper_auroc"], names, "x", color=style.BLACK, label="Hu 2022")
    ax.set(xlabel="AUROC", ylim=(len(names) - 0.5, -0.5))
    ax.grid(axis="y", color=style.LIGHT_GREY, linewidth=0.5)
    return ax


def plot_importances(importances: pd.Series | pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Importances by feature, the largest on top. A table gives one set of bars per column."""
    table = pd.DataFrame(importances)
    table = table.sort_values(table.columns[0])
    ax = style.axes_or_new(ax, size=(7, 1 + 0.22 * len(table)))
    height = 0.8 / table.shape[1]
    for position, (name, values) in enumerate(table.items()):
        centres = np.arange(len(table)) + 0.4 - (position + 0.5) * height
        ax.barh(centres, values, height, label=style.literal(name))
    ax.set_yticks(range(len(table)), [style.literal(readable(name)) for name in table.index])
    ax.set(xlabel="Importance (largest = 1)", ylim=(-0.6, len(table) - 0.4))
    if table.shape[1] > 1:
        ax.legend(loc="lower right")
    return ax


def plot_calibration(result: Calibration, ax: Axes | None = None) -> Axes:
    """Observed against predicted risk, on logarithmic axes, with 95% limits."""
    ax = style.axes_or_new(ax)
    curve = result.curve
    errors = [curve["observed"] - curve["low"], curve["high"] - curve["observed"]]
    label = f"Model (slope {result.slope:.2f})"
    ax.errorbar(curve["predicted"], curve["observed"], yerr=errors, fmt="o-", label=label)
    ends = [curve["predicted"].min() / 2, min(curve["predicted"].max() * 2, 1)]
    ax.plot(ends, ends, color=style.GREY, linestyle="--", label="Perfect", zorder=0)
    ax.set(xscale="log", yscale="log", xlabel="Predicted risk", ylabel="Observed share")
    _percent_ticks(ax.xaxis)
    _percent_ticks(ax.yaxis)
    ax.legend(loc="upper left")
    return ax


def plot_net_benefit(curve: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The decision curve from `net_benefit`, per 1,000 people screened."""
    ax = style.axes_or_new(ax)
    per_thousand = 1000 * curve
    ax.plot(per_thousand["model"], label="Test by the model")
    ax.plot(per_thousand["everyone"], label="Test everyone")
    ax.axhline(0, color=style.GREY, linestyle="--", label="Test nobody")
    top = max(per_thousand.to_numpy().max(), 0.01)
    ax.set(
        xscale="log",
        xlabel="Risk at which a thyroid test is worthwhile",
        ylabel="Net cases found per 1,000",
        ylim=(-0.2 * top, 1.4 * top),
    )
    _percent_ticks(ax.xaxis)
    ax.legend(loc="upper right")
    return ax


def _percent_ticks(axis: Axis) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1,) if high / low > 400 else (1, 3)))
    axis.set_major_formatter(_PERCENT)
    axis.set_minor_formatter(NullFormatter())
