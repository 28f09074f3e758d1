"""The figure of reference limits by age."""

import numpy as np
from matplotlib.axes import Axes

from thyrolib import style
from thyrolib.intervals.by_age import AgeCurve
from thyrolib.intervals.labels import METHOD_COLOURS


def plot_age_curve(curve: AgeCurve, *, ax: Axes | None = None, label: str = "Result") -> Axes:
    """Draw the limits and the healthy median against age, with 90% confidence bands.

    ``label`` is the text of the y axis, such as ``"TSH (mIU/L)"``.
    """
    ax = style.axes_or_new(ax)
    colour = METHOD_COLOURS["mixture"]
    limits = curve.limits(np.linspace(*curve.age_range, 200))
    for name, line, legend in (
        ("upper", "-", "Limits, with 90% CI"),
        ("median", ":", "Healthy median"),
        ("lower", "-", None),
    ):
        ax.plot(limits.index, limits[name], line, color=colour, label=legend)
        band = limits[f"{name}_low"], limits[f"{name}_high"]
        ax.fill_between(limits.index, *band, color=colour, alpha=0.15, linewidth=0)
    ax.set(xlabel="Age (years)", ylabel=style.literal(label), xlim=curve.age_range)
    ax.legend(loc="best")
    return ax
