"""ROC and confusion metrics for a score (a marker or a predicted risk) and a 0/1 outcome.

One rule holds throughout: a result is positive when ``score > threshold``. Equal scores are never
separated, so nothing depends on the order of the rows.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from thyrolib.columns import as_floats, as_outcomes, require_aligned
from thyrolib.errors import InputError


@dataclass(frozen=True, eq=False)
class Tally:
    """How many people with and without the event have each distinct score, in rising order."""

    values: NDArray[np.float64]
    events: NDArray[np.int64]
    non_events: NDArray[np.int64]

    @classmethod
    def of(cls, score: ArrayLike, outcome: ArrayLike) -> Self:
        """Count complete rows that hold both outcomes."""
        scores, is_event = _checked(score, outcome)
        if is_event.all() or not is_event.any():
            raise InputError(
                f"outcome must hold both classes, but {is_event.sum()} of its {is_event.size} rows "
                "are events. Include people with and without the event."
            )
        values, position, totals = np.unique(scores, return_inverse=True, return_counts=True)
        events = np.bincount(position[is_event], minlength=values.size)
        return cls(values, events, totals - events)

    def above(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Events and non-events in all, then above each value in turn.

        Leading axes of the counts, such as bootstrap resamples, are kept.
        """
        events, non_events = (
            counts.sum(axis=-1, keepdims=True) - np.insert(counts.cumsum(axis=-1), 0, 0, axis=-1)
            for counts in (self.events, self.non_events)
        )
        return events, non_events


@dataclass(frozen=True, eq=False)
class RocCurve:
    """Sensitivity and specificity of ``score > threshold``, from minus infinity upwards."""

    thresholds: NDArray[np.float64]
    sensitivity: NDArray[np.float64]
    specificity: NDArray[np.float64]


@dataclass(frozen=True)
class Auc:
    """The area under the ROC curve and the ends of its confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Confusion:
    """A 2 × 2 table. A proportion of nobody is NaN."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @property
    def sensitivity(self) -> float:
        """The share of events that test positive."""
        return _share(self.true_positives, self.false_negatives)

    @property
    def specificity(self) -> float:
        """The share of non-events that test negative."""
        return _share(self.true_negatives, self.false_positives)

    @property
    def ppv(self) -> float:
        """The share of positives who have the event."""
        return _share(self.true_positives, self.false_positives)

    @property
    def npv(self) -> float:
        """The share of negatives who do not have the event."""
        return _share(self.true_negatives, self.false_negatives)


def roc_curve(score: ArrayLike, outcome: ArrayLike) -> RocCurve:
    """The ROC curve, with one point for each distinct score and one for "everyone positive"."""
    tally = Tally.of(score, outcome)
    true_positives, false_positives = tally.above()
    return RocCurve(
        thresholds=np.append(-np.inf, tally.values),
        sensitivity=true_positives / true_positives[0],
        specificity=1 - false_positives / false_positives[0],
    )


def auc(score: ArrayLike, outcome: ArrayLike, *, level: float = 0.95) -> Auc:
    """The area under the ROC curve, with DeLong's interval clipped to 0-1, as in R's pROC.

    A tie between an event and a non-event counts as a half. The interval assumes independent rows,
    and is NaN unless each class has at least two.
    """
    z = special.ndtri(tails(level)[1])
    area, variance = area_and_variance(Tally.of(score, outcome))
    low, high = np.clip(area + z * np.sqrt(variance) * np.array([-1, 1]), 0, 1).tolist()
    return Auc(area, low, high)


def area_and_variance(tally: Tally) -> tuple[float, float]:
    """The area under the ROC curve, and DeLong's variance of it."""
    events_above, non_events_above = tally.above()
    n_events, n_non_events = events_above[0], non_events_above[0]
    # For a person at each value, the share of the other class that is ranked correctly.
    event_placement = 1 - (non_events_above[1:] + tally.non_events / 2) / n_non_events
    non_event_placement = (events_above[1:] + tally.events / 2) / n_events
    area = float(tally.events @ event_placement / n_events)
    if min(n_events, n_non_events) < 2:
        return area, np.nan
    variance = sum(
        counts @ (placement - area) ** 2 / (n * (n - 1.0))
        for counts, placement, n in (
            (tally.events, event_placement, n_events),
            (tally.non_events, non_event_placement, n_non_events),
        )
    )
    return area, float(variance)


def confusion(score: ArrayLike, outcome: ArrayLike, *, threshold: float) -> Confusion:
    """The 2 × 2 table of ``score > threshold`` against the outcome."""
    if not isinstance(threshold, Real) or np.isnan(threshold):
        raise InputError(
            f"threshold must be a number, but it is {threshold!r}. Give the value to test."
        )
    scores, is_event = _checked(score, outcome)
    cells = np.bincount(2 * (scores <= threshold) + ~is_event, minlength=4)
    return Confusion(*cells.tolist())


def youden_threshold(score: ArrayLike, outcome: ArrayLike) -> float:
    """The threshold that maximises sensitivity + specificity - 1.

    It is the highest score called negative; R's OptimalCutpoints reports the next one, the lowest
    called positive. Of equally good thresholds the lowest, which is the most sensitive, is taken.
    """
    tally = Tally.of(score, outcome)
    index = scaled_youden_index(*tally.above())[1:-1]
    return float(tally.values[index.argmax() if index.size else 0])


def scaled_youden_index(
    true_positives: NDArray[np.int64], false_positives: NDArray[np.int64]
) -> NDArray[np.int64]:
    """Youden's index along `Tally.above`, times both class sizes so that ties compare exactly."""
    return true_positives * false_positives[..., :1] - false_positives * true_positives[..., :1]


def tails(level: float) -> tuple[float, float]:
    """The two probabilities that bound a central interval."""
    if not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, but it is {level}. For 95%, give 0.95.")
    return (1 - level) / 2, (1 + level) / 2


def _share(part: int, rest: int) -> float:
    return part / (part + rest) if part + rest else np.nan


def _checked(score: ArrayLike, outcome: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    scores = as_floats(score, "score must hold numbers", "Convert or drop those rows.")
    outcomes = as_outcomes(outcome)
    if scores.shape != outcomes.shape:
        raise InputError(
            f"score and outcome must be columns of equal length, but their shapes are "
            f"{scores.shape} and {outcomes.shape}. Give one of each per person."
        )
    require_aligned(score=score, outcome=outcome)
    for name, column in (("score", scores), ("outcome", outcomes)):
        if missing := np.isnan(column).sum():
            raise InputError(f"{name} must be complete, but {missing} are NaN. Drop those rows.")
    return scores, outcomes == 1
