"""The nonparametric interval of CLSI EP28: percentiles by rank."""

import math
from dataclasses import dataclass

import numpy as np

from thyrolib.errors import InputError
from thyrolib.intervals.core.direct import check_sample, ranked
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class NonparametricModel(Model):
    """The results themselves, in order."""

    table: FrequencyTable

    def quantile(self, shares: Floats) -> Floats:
        n = self.table.n
        ranks = np.round(np.asarray(shares) * (n + 1), 9)
        if ranks.min() < 1 or ranks.max() > n:
            needed = math.ceil(round(1 / _smallest_tail(shares), 6)) - 1
            raise InputError(
                f"Too few results: these percentiles need at least {needed} to be found by rank, "
                f"got {n}. Use more results, or method='robust'."
            )
        low, high = ranked(self.table, [np.floor(ranks), np.ceil(ranks)])
        # Nothing can be interpolated from a censored result, so there the nearer rank decides.
        limits = ranked(self.table, np.rint(ranks))
        known = np.isfinite(low) & np.isfinite(high)
        limits[known] = low[known] + (ranks % 1)[known] * (high[known] - low[known])
        return limits

    def confidence_limits(self, shares: Floats, *, level: float, seed: int) -> Floats:
        from scipy import stats  # slow to import

        n, tail = self.table.n, (1 - level) / 2
        ranks = stats.binom.ppf([tail, 1 - tail], n, shares[:, None]) + [0, 1]
        if ranks.min() < 1 or ranks.max() > n:
            needed = math.ceil(math.log(tail) / math.log1p(-_smallest_tail(shares)))
            raise InputError(
                f"Too few results: a {level:.0%} confidence interval by rank needs at least "
                f"{needed}, got {n}. Use more results, or method='robust'."
            )
        return ranked(self.table, ranks)


def fit(table: FrequencyTable) -> NonparametricModel:
    """Take the results at ranks 0.025 (n + 1) and 0.975 (n + 1), interpolating between ranks.

    The confidence intervals are the ranks that a binomial distribution gives. Censored results
    keep their ranks; a limit that falls among them has no number. Outliers are not removed.
    """
    return NonparametricModel(table=table, cautions=check_sample(table))


def _smallest_tail(shares: Floats) -> float:
    return min(np.min(shares), 1 - np.max(shares))
