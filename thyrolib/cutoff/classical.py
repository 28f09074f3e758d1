"""The Youden and PSI cutoffs, with bootstrap intervals."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from thyrolib import metrics
from thyrolib.cutoff.bayes.evidence import Evidence
from thyrolib.cutoff.bayes.exact import posterior_of
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.options import require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import generator, seed_sequence

Criterion = Literal["Youden", "PSI"]

_MEASURES = ["sensitivity", "specificity", "ppv", "npv"]
_COUNTS_PER_TASK = 50_000


@dataclass(frozen=True, eq=False)
class BootstrapIntervals:
    """Percentile intervals for a cutoff that is chosen again in each resample.

    Attributes
    ----------
    table
        Rows cutoff, sensitivity, specificity, ppv and npv; columns estimate, low and high. The
        cutoff's interval takes in the whole gap between the last negative and first positive value.
        The others are at least as wide as the Jeffreys interval of their counts.
    resamples, skipped
        How many were drawn, and how many of them had one class or one marker value only.
    """

    table: pd.DataFrame
    resamples: int
    skipped: int


@dataclass(frozen=True, eq=False, repr=False)
class ClassicalCutoff:
    """What `youden_cutoff` and `psi_cutoff` return.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value.
    criterion
        ``"Youden"`` or ``"PSI"``.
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

    @cached_property
    def evidence(self) -> Evidence:
        """Whether the data support a cutoff at all, under a prior flat over the observed range."""
        return posterior_of(self.sample, None).evidence

    def confidence_interval(
        self, *, level: float = 0.95, resamples: int = 2000, seed: int = 0
    ) -> BootstrapIntervals:
        """Bootstrap whole rows, so that the predictive values carry the prevalence's error."""
        probabilities = metrics.tails(level)
        require_count(resamples, 100, "resamples")
        tally = self.sample.tally
        batch = max(_COUNTS_PER_TASK // tally.values.size, 1)
        sizes = np.diff([*range(0, resamples, batch), resamples])
        tasks = zip(sizes, seed_sequence(seed).spawn(sizes.size), strict=True)
        draw = partial(_resampled_optima, tally, self.criterion)
        optima = np.concatenate(run_tasks(draw, tasks, label="Bootstrap"))
        low = np.quantile(optima, probabilities[0], axis=0, method="lower")
        high = np.quantile(optima, probabilities[1], axis=0, method="higher")
        # A share of 4 in 4 is 1 in every resample, so the bootstrap alone would call it certain.
        binomial = stats.beta.ppf(
            np.array(probabilities)[:, None], *(self._hits_and_misses() + 0.5)
        )
        low[2:], high[2:] = np.minimum(low[2:], binomial[0]), np.maximum(high[2:], binomial[1])
        rows = [[self.cutoff, *sorted(self.sample.sign * np.array([low[0], high[1]]))]]
        rows += [[getattr(self, name), low[i], high[i]] for i, name in enumerate(_MEASURES, 2)]
        table = pd.DataFrame(rows, ["cutoff", *_MEASURES], ["estimate", "low", "high"])
        return BootstrapIntervals(table, resamples, resamples - len(optima))

    def _hits_and_misses(self) -> NDArray[np.int64]:
        """The two counts behind each of `_MEASURES`."""
        tally = self.sample.tally
        positive = tally.values > self.sample.sign * self.cutoff
        tp, fn = tally.events[positive].sum(), tally.events[~positive].sum()
        fp, tn = tally.non_events[positive].sum(), tally.non_events[~positive].sum()
        return np.array([[tp, tn, tp, tn], [fn, fp, fp, fn]])

    def __repr__(self) -> str:
        measures = ", ".join(f"{name} {getattr(self, name):.3f}" for name in _MEASURES)
        estimate = f"{self.criterion} cutoff {self.cutoff:g}: {measures}"
        return f"{self.sample}\n{estimate}\n{self.evidence.verdict}"


def youden_cutoff(
    marker: ArrayLike, outcome: ArrayLike, *, direction: Direction = "high"
) -> ClassicalCutoff:
    """The cutoff that maximises Youden's index, sensitivity + specificity - 1.

    Of equally good cutoffs the most sensitive is taken. Arguments are as for `exact_posterior`.
    """
    return _choose(Sample.of(marker, outcome, direction), "Youden")


def psi_cutoff(
    marker: ArrayLike, outcome: ArrayLike, *, direction: Direction = "high"
) -> ClassicalCutoff:
    """The cutoff that maximises the predictive summary index, PPV + NPV - 1.

    It often isolates a few extreme results, whose PPV is 1 by chance. Of equally good cutoffs the
    most sensitive is taken. Arguments are as for `exact_posterior`.
    """
    return _choose(Sample.of(marker, outcome, direction), "PSI")


def _choose(sample: Sample, criterion: Criterion) -> ClassicalCutoff:
    tally = sample.tally
    batch_of_one = metrics.Tally(tally.values, tally.events[None], tally.non_events[None])
    negative, positive, *measures = _optima(batch_of_one, criterion)[0].tolist()
    return ClassicalCutoff(
        sample, criterion, sample.sign * negative, sample.sign * positive, *measures
    )


def _resampled_optima(
    tally: metrics.Tally, criterion: Criterion, task: tuple[int, np.random.SeedSequence]
) -> NDArray[np.float64]:
    size, seed = task
    cells = np.concatenate([tally.events, tally.non_events])
    counts = generator(seed).multinomial(cells.sum(), cells / cells.sum(), size)
    events, non_events = np.hsplit(counts, 2)
    varies = np.count_nonzero(events + non_events, axis=1) > 1
    usable = varies & events.any(axis=1) & non_events.any(axis=1)
    return _optima(metrics.Tally(tally.values, events[usable], non_events[usable]), criterion)


def _optima(tallies: metrics.Tally, criterion: Criterion) -> NDArray[np.float64]:
    """For each row of counts: the last negative and first positive score, then `_MEASURES`."""
    events_above, non_events_above = tallies.above()
    positives = events_above + non_events_above
    pairs = positives * (positives[:, :1] - positives)
    index: NDArray[np.number] = metrics.scaled_youden_index(events_above, non_events_above)
    if criterion == "PSI":
        # One division of whole numbers, so that equal indices still compare as equal.
        index = index / np.maximum(pairs, 1)
    # Splits that differ only by values absent from a resample tie, and the first is taken.
    best = np.where(pairs > 0, index, -np.inf).argmax(axis=1)
    rows = np.arange(best.size)
    following = (positives < positives[rows, best, None]).argmax(axis=1) - 1
    true_positives, false_positives = events_above[rows, best], non_events_above[rows, best]
    events, non_events = events_above[:, 0], non_events_above[:, 0]
    true_negatives = non_events - false_positives
    return np.column_stack(
        [
            tallies.values[best - 1],
            tallies.values[following],
            true_positives / events,
            true_negatives / non_events,
            true_positives / (true_positives + false_positives),
            true_negatives / (true_negatives + events - true_positives),
        ]
    )
