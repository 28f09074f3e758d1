"""Figures of priors, posteriors, risks and validation."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from thyrolib import metrics, style
from thyrolib.cutoff.bayes.adjusted import AdjustedPosterior
from thyrolib.cutoff.bayes.exact import ExactPosterior
from thyrolib.cutoff.bayes.mcmc import SampledPosterior
from thyrolib.cutoff.bayes.predictive import bands
from thyrolib.cutoff.bayes.priors import Prior
from thyrolib.cutoff.classical import ClassicalCutoff
from thyrolib.cutoff.curve import DoseResponse
from thyrolib.cutoff.risks import wilson
from thyrolib.cutoff.sample import Sample
from thyrolib.cutoff.scales import across, is_skewed
from thyrolib.cutoff.validation import Validation
from thyrolib.formatting import number
from thyrolib.options import require_choice

_COLOURS = {
    "Bayesian": style.BLUE,
    "Youden": style.ORANGE,
    "PSI": style.PURPLE,
    "Sensitivity": style.GREEN,
    "Specificity": style.RED,
    "Cost": style.SKY,
}
_LABELS = {
    "p1": "p1, risk if negative",
    "p2": "p2, risk if positive",
    "log_odds_ratio": "Log odds ratio",
}
_SQUARE = (5.0, 4.6)


def plot_priors(
    priors: Mapping[str, Prior], *, label: str = "Cutoff", ax: Axes | None = None
) -> Axes:
    """The density of each named prior. ``label`` names the axis, with its unit."""
    ax = style.axes_or_new(ax)
    for name, prior in priors.items():
        edges, mass = prior.distribution.edges, prior.distribution.mass
        ax.stairs(mass / np.diff(edges), edges, label=style.literal(name), linewidth=2)
    ax.set(xlabel=style.literal(label), ylabel="Prior density")
    ax.legend()
    return ax


def plot_posterior(
    fit: ExactPosterior | AdjustedPosterior | SampledPosterior,
    *,
    parameter: str = "cutoff",
    label: str = "Cutoff",
    ax: Axes | None = None,
) -> Axes:
    """The exact posterior of ``"cutoff"``, ``"p1"`` or ``"p2"``, over the MCMC draws if any.

    A dashed line marks the median. ``label`` names the cutoff's axis, with its unit. An adjusted
    posterior has ``"log_odds_ratio"`` in place of the two risks.
    """
    distributions = (fit.exact if isinstance(fit, SampledPosterior) else fit).distributions
    require_choice(parameter, distributions, "parameter")
    ax, exact = style.axes_or_new(ax), distributions[parameter]
    low, high = exact.quantile([0.0005, 0.9995])
    edges = np.unique(exact.edges.clip(low, high))
    if edges.size > 300:  # too many stairs to see
        edges = np.linspace(low, high, 151)
    if isinstance(fit, SampledPosterior):
        draws = fit.draws(parameter)
        edges = np.linspace(min(low, draws.min()), max(high, draws.max()), 41)
        density = np.histogram(draws, edges, density=True)[0]
        ax.stairs(density, edges, fill=True, color=style.LIGHT_GREY, label="MCMC")
    density = np.diff(exact.cdf(edges)) / np.diff(edges)
    name = "Exact" if "p1" in distributions else "Integrated"
    ax.stairs(density, edges, color=_COLOURS["Bayesian"], linewidth=1.6, label=name)
    ax.axvline(float(exact.quantile(0.5)), color=style.BLACK, ls="--", lw=1, label="Median")
    ax.set(xlabel=_LABELS.get(parameter, style.literal(label)), ylabel="Posterior density")
    ax.legend()
    return ax


def plot_risk(fit: ExactPosterior, *, label: str = "Marker", ax: Axes | None = None) -> Axes:
    """The fitted step and the smooth risk curve, over the observed risks with 95% intervals.

    ``label`` names the marker, with its unit. A skewed marker gets a logarithmic axis.
    """
    ax = style.axes_or_new(ax)
    sample, summary = fit.sample, fit.summary()
    _plot_observed(ax, sample, "Observed")
    x = across(sample)
    ends, colour = x[[0, -1]], _COLOURS["Bayesian"]
    levels = summary.loc[["p1", "p2"], "mean"].to_numpy()[:: sample.sign]
    corners = [ends[0], np.clip(fit.cutoff, *ends), ends[1]]
    ax.stairs(levels, corners, baseline=None, color=colour, linewidth=2, label="Step")
    interval = summary.loc["cutoff", ["low", "high"]]
    ax.axvspan(*interval, color=colour, alpha=0.12, linewidth=0, label="Cutoff, 95% interval")
    ax.plot(x, fit.evidence.smooth_risk(x), color=style.GREEN, linewidth=2, label="Smooth risk")
    _risk_axes(ax, sample.marker, label)
    return ax


def plot_dose_response(fit: DoseResponse, *, label: str = "Marker", ax: Axes | None = None) -> Axes:
    """The risk curve and its 95% band, over the observed risks, which are never adjusted.

    ``label`` names the marker, with its unit. A skewed marker gets a logarithmic axis.
    """
    ax, curve, adjusted = style.axes_or_new(ax), fit.curve(), len(fit.sample.covariates)
    _plot_observed(ax, fit.sample, "Observed, unadjusted" if adjusted else "Observed")
    name = "Risk at average covariates" if adjusted else "Smooth risk"
    ax.plot(curve["risk"], color=style.GREEN, linewidth=2, label=name)
    band = curve.index, curve["low"], curve["high"]
    ax.fill_between(*band, color=style.GREEN, alpha=0.18, linewidth=0, label="95% band")
    _risk_axes(ax, fit.sample.marker, label)
    return ax


def plot_predictive_check(
    check: pd.DataFrame, *, label: str = "Marker", ax: Axes | None = None
) -> Axes:
    """The observed risks of a `predictive_check` against the range of simulated ones."""
    ax = style.axes_or_new(ax)
    x = check["marker"]
    ax.vlines(x, check["low"], check["high"], color=style.SKY, lw=4, label="95% of predictions")
    ax.plot(x, check["observed"], "o", color=style.BLACK, markersize=3.5, label="Observed")
    _risk_axes(ax, x, label)
    return ax


def plot_roc(
    fit: ExactPosterior, *, others: tuple[ClassicalCutoff, ...] = (), ax: Axes | None = None
) -> Axes:
    """The marker's ROC curve and AUC, marking the Bayesian cutoff and any ``others``."""
    ax = style.axes_or_new(ax, size=_SQUARE)
    sample = fit.sample
    score = sample.sign * sample.marker
    curve, area = metrics.roc_curve(score, sample.outcome), metrics.auc(score, sample.outcome)
    ax.plot(1 - curve.specificity, curve.sensitivity, color=style.BLACK, label=_auc_text(area))
    cutoffs = [("Bayesian", fit.cutoff, 11), *((each.criterion, each.cutoff, 7) for each in others)]
    for name, cutoff, size in cutoffs:
        cells = metrics.confusion(score, sample.outcome, threshold=sample.sign * cutoff)
        point = 1 - cells.specificity, cells.sensitivity
        ax.plot(*point, "o", color=_COLOURS[name], ms=size, label=f"{name} cutoff {number(cutoff)}")
    _roc_axes(ax)
    return ax


def plot_validation(validation: Validation, *, ax: Axes | None = None) -> Axes:
    """The ROC curve of each fold, and their mean. A dichotomised marker has one corner."""
    ax = style.axes_or_new(ax, size=_SQUARE)
    corners = np.array([(1 - t.specificity, t.sensitivity) for t in validation.fold_tables])
    for position, (x, y) in enumerate(corners):
        name = None if position else f"Each of {len(corners)} folds"
        ax.plot([0, x, 1], [0, y, 1], color=style.GREY, alpha=0.5, linewidth=0.8, label=name)
    x, y = corners.mean(axis=0)
    name = f"Mean {_auc_text(validation.cross_validated_auc)}"
    ax.plot([0, x, 1], [0, y, 1], color=_COLOURS["Bayesian"], linewidth=2.5, label=name)
    _roc_axes(ax)
    return ax


def plot_simulation(
    study: pd.DataFrame, *, scenario: str, measure: str, label: str, ax: Axes | None = None
) -> Axes:
    """One column of a `simulation_study` against sample size, with ``label`` on its axis."""
    ax = style.axes_or_new(ax)
    for method, values in study.loc[scenario][measure].unstack(sort=False).items():
        ax.plot(values.index.map("{:,}".format), values, "o-", color=_COLOURS[method], label=method)
    ax.set(title=scenario, xlabel="Women in the cohort", ylabel=label)
    ax.margins(x=0.15)
    return ax


def _plot_observed(ax: Axes, sample: Sample, name: str) -> None:
    table = bands(sample)
    risk, low, high = np.transpose(
        [wilson(row.events, row.people - row.events) for row in table.itertuples()]
    )
    errors = [risk - low, high - risk]
    ax.errorbar(table["marker"], risk, errors, fmt="o", ms=4, lw=1, c=style.GREY, label=name)


def _auc_text(area: metrics.Auc) -> str:
    return f"AUC {area.value:.2f} (95% CI {area.low:.2f} to {area.high:.2f})"


def _roc_axes(ax: Axes) -> None:
    ax.plot([0, 1], [0, 1], color=style.LIGHT_GREY, linestyle=":", zorder=0)
    ax.set(xlabel="1 − specificity", ylabel="Sensitivity", aspect="equal")
    ax.legend(loc="lower right", frameon=True, edgecolor="none")


def _risk_axes(ax: Axes, marker: ArrayLike, label: str) -> None:
    values = np.asarray(marker)
    if is_skewed(values):
        if values.min() > 0:
            ax.set_xscale("log")
        else:  # linear near zero, so that results of zero stay on the axis
            least = np.quantile(values[values > 0], 0.02)
            ax.set_xscale("symlog", linthresh=10 ** np.floor(np.log10(least)), linscale=0.4)
        ax.autoscale_view()
        if values.min() > 0 and np.ptp(np.log10(ax.get_xlim())) < 3:
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        ax.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set(xlabel=style.literal(label), ylabel="Risk")
    ax.legend()
