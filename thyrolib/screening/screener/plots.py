"""Figures of SHAP values, all in log-odds.

The beeswarm and the dependence plot are the shap package's. Its waterfall is not used, since it
takes no axes, resizes the current figure and turns off Matplotlib's interactive mode.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps, rcParams
from matplotlib.axes import Axes
from scipy.special import expit

from thyrolib import style
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.options import require_choice
from thyrolib.screening.features import readable
from thyrolib.screening.learning.shap_package import load_shap
from thyrolib.screening.screener.explanation import Explanation

_SHOWN = 10
_AXIS_LABEL = "SHAP value (log-odds)"


def plot_shap_bar(explanation: Explanation, ax: Axes | None = None) -> Axes:
    """The ten features with the largest mean absolute SHAP value."""
    ax = style.axes_or_new(ax)
    sizes = _largest(explanation)
    ax.barh([style.literal(readable(name)) for name in sizes.index], sizes)
    ax.set_xlabel(f"Mean absolute {_AXIS_LABEL}")
    return ax


def plot_shap_beeswarm(explanation: Explanation, ax: Axes | None = None) -> Axes:
    """One dot per patient for the ten leading features, coloured by the result; grey if imputed."""
    ax = style.axes_or_new(ax, size=(7, 4.2))
    with _drawing(explanation, ax) as values:
        load_shap().plots.beeswarm(
            values,
            max_display=_SHOWN,
            group_remaining_features=False,
            color=colormaps["viridis"],
            color_bar_label="Result",
            s=7,
            ax=ax,
            plot_size=None,
            show=False,
        )
    ax.set_xlabel(_AXIS_LABEL)
    return ax


def plot_shap_dependence(explanation: Explanation, ax: Axes | None = None, *, feature: str) -> Axes:
    """The SHAP value of one ``feature`` against its result; imputed ones are ticks on the axis."""
    require_choice(feature, explanation.units, "feature")
    if not explanation.results[feature].count():
        raise InputError(f"feature must have results, but {feature!r} has none. Choose another.")
    ax = style.axes_or_new(ax)
    with _drawing(explanation, ax) as values:
        one = values[:, explanation.results.columns.get_loc(feature)]
        load_shap().plots.scatter(
            one, color=style.BLUE, dot_size=8, alpha=0.5, hist=False, x_jitter=0, ax=ax, show=False
        )
    ax.axhline(0, color=style.GREY, linewidth=0.8, zorder=0)
    label = f"{readable(feature)} ({explanation.units[feature]})".removesuffix(" ()")
    ax.set(xlabel=style.literal(label), ylabel=_AXIS_LABEL)
    return ax


def plot_shap_waterfall(explanation: Explanation, ax: Axes | None = None) -> Axes:
    """The steps from the baseline to the log-odds of one patient, who must be the only one."""
    if len(explanation.results) != 1:
        raise InputError(
            f"explanation must be of one patient, but it has {len(explanation.results)} rows. "
            "Make it with screener.explain(patients.iloc[[row]])."
        )
    ax = style.axes_or_new(ax, size=(7, 4.2))
    parts, results = explanation.contributions.iloc[0], explanation.results.iloc[0]
    names = _largest(explanation).index
    labels = [style.literal(explanation.describe(name, results[name])) for name in names]
    steps = parts[names].to_numpy()
    if (rest := parts.drop(names)).size:
        labels, steps = [f"{rest.size} other features", *labels], np.append(rest.sum(), steps)
    starts = explanation.baseline + steps.cumsum() - steps
    bars = ax.barh(labels, steps, left=starts, color=np.where(steps > 0, style.RED, style.BLUE))
    ax.bar_label(bars, [f"{step:+.2f}" for step in steps], padding=3, fontsize=9)
    ends = [
        ("Baseline", explanation.baseline, ":"),
        ("Patient", explanation.log_odds.iloc[0], "--"),
    ]
    for name, log_odds, dashes in ends:
        label = f"{name}: risk {number(100 * expit(log_odds), 2)}%"
        ax.axvline(log_odds, color=style.GREY, linestyle=dashes, label=label, zorder=0)
    ax.use_sticky_edges = False
    ax.margins(x=0.12)
    ax.set_xlabel("Log-odds of disease")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2)
    return ax


@contextmanager
def _drawing(explanation: Explanation, ax: Axes) -> Iterator[Any]:
    """Give a ``shap.Explanation`` to draw, repeatably and in the figure's own size of text."""
    others = set(ax.figure.axes) - {ax}
    # shap orders and spreads its dots with NumPy's global generator.
    users_generator = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    try:
        # A feature that is imputed for everyone has no range of colours, and is rightly grey.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "All-NaN")
            yield load_shap().Explanation(
                explanation.contributions.to_numpy(copy=True),
                data=explanation.results.to_numpy(copy=True),
                feature_names=[style.literal(readable(name)) for name in explanation.units],
            )
    finally:
        np.random.set_state(users_generator)  # noqa: NPY002
    for drawn in set(ax.figure.axes) - others:
        drawn.tick_params(labelsize=rcParams["font.size"])
        for label in (drawn.xaxis.label, drawn.yaxis.label):
            label.set_fontsize(rcParams["font.size"])


def _largest(explanation: Explanation) -> pd.Series:
    return explanation.contributions.abs().mean().nlargest(_SHOWN)[::-1]
