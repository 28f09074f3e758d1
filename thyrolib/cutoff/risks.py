"""What a given cutoff does: its 2 × 2 table, absolute risks and risk ratio."""

import math
from dataclasses import dataclass
from numbers import Real

import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri

from thyrolib import metrics
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.errors import InputError

Estimate = tuple[float, float, float]


@dataclass(frozen=True, eq=False)
class RiskTable:
    """What `risk_table` returns.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value.
    cutoff
        A result equal to it is negative.
    confusion
        The four cells.
    """

    sample: Sample
    cutoff: float
    confusion: metrics.Confusion

    def counts(self) -> pd.DataFrame:
        """The 2 × 2 table, with totals."""
        cells = self.confusion
        table = pd.DataFrame(
            [
                [cells.true_negatives, cells.false_positives],
                [cells.false_negatives, cells.true_positives],
            ],
            index=["No event", "Event"],
            columns=["Negative", "Positive"],
        )
        table.loc["Total"] = table.sum()
        return table

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """Risks, their ratio, sensitivity and specificity: ``estimate``, ``low`` and ``high``.

        Proportions have Wilson intervals, and the ratio's interval is built from those of its two
        risks (MOVER), so empty cells need no correction. All take the cutoff as given: they are too
        optimistic in the data that chose it.
        """
        return measures(self.confusion, level)


def risk_table(
    marker: ArrayLike, outcome: ArrayLike, *, cutoff: float, direction: Direction = "high"
) -> RiskTable:
    """Apply ``cutoff``: results above it are positive, or below it for ``direction="low"``.

    Other arguments are as for `exact_posterior`.
    """
    require_cutoff(cutoff)
    sample = Sample.of(marker, outcome, direction)
    score, threshold = sample.sign * sample.marker, sample.sign * cutoff
    return RiskTable(sample, cutoff, metrics.confusion(score, sample.outcome, threshold=threshold))


def measures(cells: metrics.Confusion, level: float) -> pd.DataFrame:
    """The table of `RiskTable.summary`."""
    positive = wilson(cells.true_positives, cells.false_positives, level)
    negative = wilson(cells.false_negatives, cells.true_negatives, level)
    rows = {
        "Risk if positive (PPV)": positive,
        "Risk if negative (1 − NPV)": negative,
        "Risk ratio": (
            _divide(positive[0], negative[0]),
            _lowest_ratio(positive, negative),
            _divide(1, _lowest_ratio(negative, positive)),
        ),
        "Sensitivity": wilson(cells.true_positives, cells.false_negatives, level),
        "Specificity": wilson(cells.true_negatives, cells.false_positives, level),
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["estimate", "low", "high"])


def require_cutoff(cutoff: float) -> None:
    if not isinstance(cutoff, Real) or math.isnan(cutoff):
        raise InputError(f"cutoff must be a number, but it is {cutoff!r}. Give the value to test.")


def wilson(part: int, rest: int, level: float = 0.95) -> Estimate:
    """A proportion and its Wilson interval; NaN for a proportion of nobody."""
    z, n = float(ndtri(metrics.tails(level)[1])), part + rest
    if not n:
        return math.nan, math.nan, math.nan
    centre, margin = part + z * z / 2, z * math.sqrt(part * rest / n + z * z / 4)
    low, high = (centre - margin) / (n + z * z), (centre + margin) / (n + z * z)
    return part / n, float(low) if part else 0.0, float(high) if rest else 1.0


def _lowest_ratio(numerator: Estimate, denominator: Estimate) -> float:
    """The ratio r at which the lower limit of numerator - r × denominator is zero."""
    (p, low, _), (q, _, high) = numerator, denominator
    if p == 0:
        return 0.0
    below, above = low * (2 * p - low), high * (2 * q - high)
    return below / (p * q + math.sqrt((p * q) ** 2 - below * above))


def _divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else numerator * math.inf
