"""The frequency table that every estimator works from.

Once it is built, a fit costs the same for a thousand results as for ten million, and a bootstrap
resample is one multinomial draw.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Counts = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class FrequencyTable:
    """Distinct measured values with their counts, and the results beyond the assay's range.

    Attributes
    ----------
    values, counts
        Ascending distinct values, and how often each occurs. A resample may hold zero counts.
    n_below, below_limit
        Results known only to lie below ``below_limit``. They rank before all of ``values``.
    n_above, above_limit
        Results known only to lie above ``above_limit``. They rank after all of ``values``.
    substitute
        The number that was written for the results below the limit, if they came without a sign.
    """

    values: Floats
    counts: Counts
    n_below: int = 0
    below_limit: float = -np.inf
    n_above: int = 0
    above_limit: float = np.inf
    substitute: float = np.nan

    @cached_property
    def n(self) -> int:
        """The number of results, censored ones included."""
        return int(self.counts.sum()) + self.n_below + self.n_above

    @cached_property
    def edges(self) -> Floats:
        """``values[i]`` stands for the range from ``edges[i]`` to ``edges[i + 1]``.

        Midpoints follow any rounding rule, be it decimals, significant digits or a converted unit.
        """
        half_gaps = np.diff(self.values) / 2
        first = max(self.values[0] - min(half_gaps[:3]), self.below_limit, 0.0)
        last = min(self.values[-1] + min(half_gaps[-3:]), self.above_limit)
        return np.concatenate([[first], self.values[:-1] + half_gaps, [last]])

    @cached_property
    def cumulative(self) -> Floats:
        """The share of all results that lie below each of `edges`."""
        return (self.n_below + np.concatenate([[0], np.cumsum(self.counts)])) / self.n

    @cached_property
    def step(self) -> float:
        """The rounding step where most results lie; for unrounded data, just a typical gap."""
        return typical_gap(self.values, self.counts)

    @cached_property
    def central_distinct(self) -> int:
        """How many of `values` the central 98% of measured results span."""
        running = np.cumsum(self.counts) / max(int(self.counts.sum()), 1)
        return int(np.ptp(np.searchsorted(running, [0.01, 0.99]))) + 1

    @cached_property
    def positive_values(self) -> Floats:
        """`values`, with a zero moved to the middle of its range so that it can be transformed."""
        return np.where(self.values > 0, self.values, self.edges[1] / 2)

    def quantile(self, shares: ArrayLike) -> Floats:
        """Quantiles with each value spread over its range, held inside the measured range."""
        return np.interp(np.asarray(shares, dtype=float), self.cumulative, self.edges)

    def resample(self, rng: np.random.Generator) -> "FrequencyTable":
        """Draw as many results again, with replacement."""
        counts = np.concatenate([[self.n_below], self.counts, [self.n_above]])
        drawn = rng.multinomial(self.n, counts / self.n)
        return replace(self, n_below=int(drawn[0]), counts=drawn[1:-1], n_above=int(drawn[-1]))


def typical_gap(values: Floats, counts: Counts) -> float:
    """The median gap between the commonest values, which stray finer results do not disturb."""
    ranked = np.sort(counts)[::-1]
    enough = max(int(np.searchsorted(np.cumsum(ranked), 0.8 * ranked.sum())), 2)
    common = values[counts >= ranked[min(enough, len(ranked) - 1)]]
    return float(np.quantile(np.diff(common), 0.5, method="lower"))


def whole_counts(shares: Floats) -> Counts:
    """Round fractional counts so that every running total, and so the sum, stays within a half."""
    # The nudge settles exact halves the same way whatever the floating-point noise.
    return np.diff(np.floor(np.cumsum(shares) + 0.5 + 1e-6), prepend=0).astype(np.int64)
