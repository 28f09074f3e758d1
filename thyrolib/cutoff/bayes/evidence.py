"""Is there a threshold at all? The step model against no association and a smooth risk."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thyrolib import metrics
from thyrolib.cutoff.bayes.logistic import LogisticPosterior, logistic_posterior
from thyrolib.cutoff.sample import Sample
from thyrolib.formatting import number

Finding = Literal["step", "smooth", "unclear", "opposite", "none"]

_STRONG = 1.0  # log10 of the Bayes factor that counts as evidence
_EXTREME_SHARE = 0.025
_GROUPS_BY_RANK, _GROUPS_PER_SD = 2000, 200

_VERDICTS: dict[Finding, str] = {
    "step": "The data support a cutoff: a step fits better than no association or a smooth risk.",
    "smooth": (
        "The data do not support a cutoff: risk changes with the marker, but a smooth curve fits "
        "better than a step."
    ),
    "unclear": (
        "The data do not support a cutoff: risk changes with the marker, but a step cannot be told "
        "from a smooth curve."
    ),
    "opposite": (
        "The data do not support a cutoff: risk runs against the stated direction. Check "
        "`direction` and how the outcome is coded."
    ),
    "none": "The data do not support a cutoff: there is no clear evidence of any association.",
}


@dataclass(frozen=True)
class _Scale:
    """The marker held between two bounds, and perhaps logged."""

    low: float
    high: float
    logged: bool

    def __call__(self, marker: ArrayLike) -> NDArray[np.float64]:
        held = np.clip(np.asarray(marker, dtype=float), self.low, self.high)
        return np.log(held) if self.logged else held


@dataclass(frozen=True, eq=False)
class _SmoothFit:
    scale: _Scale
    centre: float
    spread: float
    posterior: LogisticPosterior


@dataclass(frozen=True)
class Evidence:
    """Bayes factors for a step, as base-10 logarithms: 1 is tenfold support, -1 tenfold against.

    Under no association everyone has one risk. The smooth risk is logistic in one of three scales,
    with equal prior weights: the marker; its logarithm, if no value is negative (zeros stand at
    half the lowest positive value); and the marker held within its central 95%. Its slope has the
    stated direction and a half-normal prior with a scale of 5 log-odds per standard deviation. A
    step is weighed against these two rivals only, so a steep enough rise will count as a step.

    Attributes
    ----------
    log10_against_none, log10_against_smooth
        The support for a step over each rival.
    finding
        ``"step"`` if both are at least 1. Otherwise ``"smooth"`` (the curve wins tenfold),
        ``"unclear"`` (an association of either shape), ``"opposite"`` (an association in the other
        direction) or ``"none"``.
    """

    log10_against_none: float
    log10_against_smooth: float
    finding: Finding
    _smooth_fits: tuple[_SmoothFit, ...] = field(repr=False, compare=False)

    @property
    def supports_cutoff(self) -> bool:
        """Whether a step beats both rivals at least tenfold."""
        return self.finding == "step"

    @property
    def verdict(self) -> str:
        """The finding in words, with the Bayes factors that decide it."""
        factors = f"{bayes_factor_text(self.log10_against_none)} against no association"
        if self.finding not in ("none", "opposite"):
            factors += f" and {bayes_factor_text(self.log10_against_smooth)} against a smooth risk"
        return f"{_VERDICTS[self.finding]} The Bayes factor for a step is {factors}."

    def smooth_risk(self, marker: ArrayLike) -> NDArray[np.float64]:
        """The smooth model's posterior mean risk at each value of the marker."""
        fits = self._smooth_fits
        support = np.array([fit.posterior.log_marginal_likelihood for fit in fits])
        risks = [fit.posterior.risk((fit.scale(marker) - fit.centre) / fit.spread) for fit in fits]
        return np.average(risks, axis=0, weights=np.exp(support - support.max()))


def bayes_factor_text(log10_factor: float) -> str:
    if abs(log10_factor) < 4:
        return number(10**log10_factor, 2)
    return "10" + str(round(log10_factor)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def weigh_evidence(sample: Sample, log_step: float, log_by_split: NDArray[np.float64]) -> Evidence:
    """Compare the step model's log marginal likelihood with its rivals'."""
    # With the cutoff beyond either end of the data, the step model is one of no association.
    log_none = _log_mean(log_by_split[[0, -1]])
    fits = tuple(_fit_smooth(sample, scale) for scale in _scales(sample))
    log_smooth = _log_mean(np.array([fit.posterior.log_marginal_likelihood for fit in fits]))
    over_none, over_smooth = ((log_step - rival) / np.log(10) for rival in (log_none, log_smooth))

    finding: Finding
    if min(over_none, over_smooth) >= _STRONG:
        finding = "step"
    elif max(over_none, over_none - over_smooth) >= _STRONG:
        finding = "smooth" if over_smooth <= -_STRONG else "unclear"
    elif metrics.auc(sample.sign * sample.marker, sample.outcome, level=0.999).high < 0.5:
        finding = "opposite"
    else:
        finding = "none"
    return Evidence(float(over_none), float(over_smooth), finding, fits)


def _fit_smooth(sample: Sample, scale: _Scale) -> _SmoothFit:
    tally = sample.tally
    people = tally.events + tally.non_events
    scaled = scale(sample.sign * tally.values)
    centre = np.average(scaled, weights=people)
    spread = sample.sign * np.sqrt(np.average((scaled - centre) ** 2, weights=people))
    z = (scaled - centre) / spread
    # Values that are close both in rank and in size are pooled. Only large samples have any.
    group = np.arange(z.size) * _GROUPS_BY_RANK // z.size + np.floor(z * _GROUPS_PER_SD)
    starts = np.flatnonzero(np.diff(group, prepend=-np.inf))
    total, events, non_events = (
        np.add.reduceat(column, starts) for column in (z * people, tally.events, tally.non_events)
    )
    pooled = metrics.Tally(total / (events + non_events), events, non_events)
    return _SmoothFit(scale, centre, spread, logistic_posterior(pooled, rising=True))


def _scales(sample: Sample) -> list[_Scale]:
    lowest, second = sample.values[:2]
    scales = [_Scale(-np.inf, np.inf, logged=False)]
    if lowest >= 0:
        scales.append(_Scale(lowest or second / 2, np.inf, logged=True))
    # A few extreme results can spoil both of those curves, and hand the step a false win.
    low, high = np.quantile(sample.marker, [_EXTREME_SHARE, 1 - _EXTREME_SHARE])
    scales.append(_Scale(low, high, logged=False))
    return [scale for scale in scales if np.ptp(scale(sample.values[[0, -1]])) > 0]


def _log_mean(logs: NDArray[np.float64]) -> float:
    return float(np.logaddexp.reduce(logs) - np.log(logs.size))
