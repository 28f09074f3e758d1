"""Cutoffs that are best by some criterion, with bootstrap intervals."""

from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import betaincinv

from thyrolib import metrics
from thyrolib.cutoff.bayes.evidence import Evidence
from thyrolib.cutoff.bayes.exact import posterior_of
from thyrolib.cutoff.limits import censoring_cautions
from thyrolib.cutoff.optima import Criterion, optimum, resampled_optima
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.errors import InputError
from thyrolib.options import require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import seed_sequence

_MEASURES = ["sensitivity", "specificity", "ppv", "npv"]
_RESAMPLES_PER_TASK = 250


@dataclass(frozen=True, eq=False)
class BootstrapIntervals:
    """Percentile intervals for a cutoff that is chosen again in each resample.

    Attributes
    ----------
    table
        Rows cutoff, sensitivity, specificity, ppv and npv; columns estimate, low and high. The
        cutoff's interval takes in the whole gap between the last negative and first positive value.
        The others are at least as wide as the Jeffreys interval of their counts. A cutoff for a
        sensitivity or specificity is a quantile, and has the exact interval of one in place of the
        bootstrap's. An end is infinite if there are too few people to place it. The
        targeted share has at most its Clopper-Pearson lower bound.
    resamples, skipped
        How many were drawn, and how many of them had one class or one marker value only.
    """

    table: pd.DataFrame
    resamples: int
    skipped: int


@dataclass(frozen=True, eq=False, repr=False)
class ClassicalCutoff:
    """What `youden_cutoff`, `psi_cutoff` and `targeted_cutoff` return.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value.
    criterion
        ``"Youden"`` or ``"PSI"``; or ``"Sensitivity"``, ``"Specificity"`` or ``"Cost"``.
    target
        The least sensitivity or specificity, or the ratio of costs; None for the first two.
    cutoff
        The last observed value called negative: results beyond it are positive.
    first_positive_value
        The next observed value, which is what R's OptimalCutpoints reports.
    sensitivity, specificity, ppv, npv
        In the data that chose the cutoff, and so optimistic.
    """

    sample: Sample
    criterion: Criterion
    cutoff: float
    first_positive_value: float
    sensitivity: float
    specificity: float
    ppv: float
    npv: float
    target: float | None = None

    @cached_property
    def evidence(self) -> Evidence:
        """Whether the data support a cutoff at all, under the `DefaultPrior`."""
        return posterior_of(self.sample, None).evidence

    @property
    def cautions(self) -> tuple[str, ...]:
        """A sentence if the cutoff runs up against censored results."""
        gap = sorted([self.cutoff, self.first_positive_value])
        return censoring_cautions(self.sample.marker, *gap)

    def confidence_interval(
        self, *, level: float = 0.95, resamples: int = 2000, seed: int = 0
    ) -> BootstrapIntervals:
        """Bootstrap whole rows, so that the predictive values carry the prevalence's error."""
        probabilities = metrics.tails(level)
        require_count(resamples, 100, "resamples")
        sizes = np.diff([*range(0, resamples, _RESAMPLES_PER_TASK), resamples])
        tasks = zip(sizes, seed_sequence(seed).spawn(sizes.size), strict=True)
        draw = partial(resampled_optima, self.sample.tally, self.criterion, self.target)
        optima = np.concatenate(run_tasks(draw, tasks, label="Bootstrap"))
        low = np.quantile(optima, probabilities[0], axis=0, method="lower")
        high = np.quantile(optima, probabilities[1], axis=0, method="higher")
        # A share of 4 in 4 is 1 in every resample, so the bootstrap alone would call it certain.
        binomial = betaincinv(*(self._hits_and_misses() + 0.5), np.array(probabilities)[:, None])
        low[2:], high[2:] = np.minimum(low[2:], binomial[0]), np.maximum(high[2:], binomial[1])
        if self.target is not None and self.criterion != "Cost":
            low[0], high[1] = self._quantile_interval(self.target, probabilities)
            # The cutoff was put just where the last hit is counted, which flatters that share.
            held = _MEASURES.index(self.criterion.lower())
            hits, misses = self._hits_and_misses()[:, held]
            low[2 + held] = min(low[2 + held], betaincinv(hits, misses + 1, probabilities[0]))
        rows = [[self.cutoff, *sorted(self.sample.sign * np.array([low[0], high[1]]))]]
        rows += [[getattr(self, name), low[i], high[i]] for i, name in enumerate(_MEASURES, 2)]
        table = pd.DataFrame(rows, ["cutoff", *_MEASURES], ["estimate", "low", "high"])
        return BootstrapIntervals(table, resamples, resamples - len(optima))

    def _quantile_interval(self, target: float, tails: ArrayLike) -> tuple[float, float]:
        """Scores between which the target is just met. No resample could reach beyond the data."""
        from scipy import stats  # slow to import

        tally, sign = self.sample.tally, self.sample.sign
        is_sensitivity = self.criterion == "Sensitivity"
        counts, share = (tally.events, 1 - target) if is_sensitivity else (tally.non_events, target)
        ranks = stats.binom.ppf(tails, counts.sum(), share) + np.array([0, 1])
        first, last = np.searchsorted(counts.cumsum(), ranks)
        # A sensitivity's cutoff is the value before an event.
        low = tally.values[max(first - is_sensitivity, 0)] if ranks[0] else -np.inf
        high = np.append(tally.values, np.inf)[last]
        return min(low, sign * self.cutoff), max(high, sign * self.first_positive_value)

    def _hits_and_misses(self) -> NDArray[np.int64]:
        """The two counts behind each of `_MEASURES`."""
        tally = self.sample.tally
        positive = tally.values > self.sample.sign * self.cutoff
        tp, fn = tally.events[positive].sum(), tally.events[~positive].sum()
        fp, tn = tally.non_events[positive].sum(), tally.non_events[~positive].sum()
        return np.array([[tp, tn, tp, tn], [fn, fp, fp, fn]])

    def __repr__(self) -> str:
        measures = ", ".join(f"{name} {getattr(self, name):.3f}" for name in _MEASURES)
        name = self.criterion if self.target is None else f"{self.criterion} {self.target:g},"
        parts = [self.sample, f"{name} cutoff {self.cutoff:g}: {measures}", self.evidence.verdict]
        return "\n".join(map(str, [*parts, *self.cautions]))


def youden_cutoff(
    marker: ArrayLike, outcome: ArrayLike, *, direction: Direction = "high"
) -> ClassicalCutoff:
    """The cutoff that maximises Youden's index, sensitivity + specificity - 1.

    Of equally good cutoffs the most sensitive is taken. Arguments are as for `exact_posterior`.
    """
    return choose(Sample.of(marker, outcome, direction), "Youden")


def psi_cutoff(
    marker: ArrayLike, outcome: ArrayLike, *, direction: Direction = "high"
) -> ClassicalCutoff:
    """The cutoff that maximises the predictive summary index, PPV + NPV - 1.

    It often isolates a few extreme results, whose PPV is 1 by chance. Of equally good cutoffs the
    most sensitive is taken. Arguments are as for `exact_posterior`.
    """
    return choose(Sample.of(marker, outcome, direction), "PSI")


def targeted_cutoff(
    marker: ArrayLike,
    outcome: ArrayLike,
    *,
    sensitivity: float | None = None,
    specificity: float | None = None,
    cost_ratio: float | None = None,
    direction: Direction = "high",
) -> ClassicalCutoff:
    """The best cutoff for a stated purpose. It needs no step in the risk. Give one target.

    A target is met in these data, and in new people only about half the time: the result's
    ``confidence_interval()`` says how far it may fall short.

    Parameters
    ----------
    marker, outcome, direction
        As for `exact_posterior`.
    sensitivity, specificity
        The least that is acceptable, such as 0.9. The other of the two is then maximised.
    cost_ratio
        How many false positives are as bad as one missed event. The total cost is minimised, at
        this cohort's prevalence.

    Examples
    --------
    >>> fit = targeted_cutoff([1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1], sensitivity=0.9)
    >>> fit.cutoff, fit.sensitivity
    (2.0, 1.0)
    """
    targets: dict[Criterion, tuple[str, float | None]] = {
        "Sensitivity": ("sensitivity", sensitivity),
        "Specificity": ("specificity", specificity),
        "Cost": ("cost_ratio", cost_ratio),
    }
    given = [(kind, name, value) for kind, (name, value) in targets.items() if value is not None]
    if len(given) != 1:
        raise InputError(
            "A targeted cutoff needs one of sensitivity, specificity and cost_ratio, but "
            f"{len(given)} were given. Choose one, such as sensitivity=0.9."
        )
    ((criterion, name, target),) = given
    if criterion == "Cost":
        most, rule = float(np.finfo(float).max), "a positive number"
    else:
        most, rule = 1.0, "above 0 and at most 1, such as 0.9 for 90%"
    if not (isinstance(target, Real) and 0 < target <= most):
        raise InputError(f"{name} must be {rule}, but it is {target!r}. Correct it.")
    fit = choose(Sample.of(marker, outcome, direction), criterion, target)
    hits, misses = fit._hits_and_misses()[:, :2]
    if criterion == "Cost":
        blanket = {"nobody": target * (hits + misses)[0], "everybody": (hits + misses)[1]}
        for who, cost in blanket.items():
            if cost < target * misses[0] + misses[1]:
                raise InputError(
                    f"cost_ratio must make some cutoff worth using, but at {target:g} it is "
                    f"cheaper to call {who} positive. Check the ratio and the direction."
                )
    elif (reached := getattr(fit, name)) < target:
        raise InputError(
            f"{name} must be within reach, but no cutoff inside the data gives more than "
            f"{reached:.4g}, and {target:g} was asked for. Lower it, or check the direction."
        )
    return fit


def choose(sample: Sample, criterion: Criterion, target: float | None = None) -> ClassicalCutoff:
    negative, positive, se, sp, ppv, npv = optimum(sample.tally, criterion, target).tolist()
    cutoffs = sample.sign * negative, sample.sign * positive
    return ClassicalCutoff(sample, criterion, *cutoffs, se, sp, ppv, npv, target)
