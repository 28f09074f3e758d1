"""A fitted reference interval and its confidence intervals."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from thyrolib.cautions import Caution
from thyrolib.censoring import ABOVE, BELOW, MEASURED
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.intervals.companions.suspicion import CompanionEffect
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, Model
from thyrolib.metrics import tails
from thyrolib.options import require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import generator, seed_sequence

Percentiles = tuple[float | None, float | None]
FEWEST_RESAMPLES = 20


@dataclass(frozen=True)
class ConfidenceInterval:
    """Confidence intervals of the two limits.

    Attributes
    ----------
    lower, upper
        A (low, high) pair for each limit. An end is NaN where the limit was not asked for, or
        where it lies beyond the assay's range.
    level
        The confidence level.
    resamples, failed
        Bootstrap resamples drawn (0 if the method needs none), and how many gave no answer.
    """

    lower: tuple[float, float]
    upper: tuple[float, float]
    level: float
    resamples: int = 0
    failed: int = 0


@dataclass(frozen=True, eq=False, repr=False)
class IntervalFit:
    """A reference interval, as returned by `estimate`.

    Attributes
    ----------
    lower, upper
        The limits. One is NaN if it was not asked for, or if it falls among censored results;
        `limit_texts` and `cautions` then say so.
    method, percentiles
        What was asked for.
    n_missing
        Missing results, which were dropped.
    cautions
        Reasons, in plain words, not to trust this fit. Empty if none was found.
    model
        The method's fitted model.
    table
        The frequency table that was fitted.
    companions
        What the same patients' other tests did, if any were given.
    """

    method: str
    percentiles: Percentiles
    n_missing: int
    cautions: tuple[Caution, ...]
    model: Model
    table: FrequencyTable
    refit: Callable[[FrequencyTable], Model]
    companions: CompanionEffect | None = None
    _limits: Floats = field(init=False)

    def __post_init__(self) -> None:
        limits = np.maximum(self.model.quantile(self._shares), 0)  # no result is negative
        object.__setattr__(self, "_limits", self._by_limit(limits))

    @property
    def lower(self) -> float:
        return float(self._within_assay_range(self._limits)[0])

    @property
    def upper(self) -> float:
        return float(self._within_assay_range(self._limits)[1])

    @property
    def n(self) -> int:
        """The number of results fitted, censored ones included."""
        return self.table.n

    @property
    def healthy_share(self) -> float:
        """The estimated share of results from healthy people; direct methods assume 1."""
        return self.model.healthy_share

    @property
    def trustworthy(self) -> bool:
        """Whether the fit is free of `cautions`."""
        return not self.cautions

    @property
    def censoring(self) -> tuple[int, int]:
        """For each limit, -1 if it lies below the assay's range, 1 if above it and otherwise 0."""
        below, above = self._limits < self.table.below_limit, self._limits > self.table.above_limit
        lower, upper = np.where(below, BELOW, np.where(above, ABOVE, MEASURED)).tolist()
        return lower, upper

    def limit_texts(self, *, digits: int = 3) -> tuple[str, str]:
        """Both limits for print: a number, ``<0.01`` or ``>100``, or "none" if not asked for."""

        def text(limit: float, censoring: int) -> str:
            if censoring == BELOW:
                return f"<{self.table.below_limit:g}"
            if censoring == ABOVE:
                return f">{self.table.above_limit:g}"
            return "none" if np.isnan(limit) else number(limit, digits)

        lower, upper = map(text, self._limits, self.censoring)
        return lower, upper

    def confidence_interval(
        self, level: float = 0.90, *, resamples: int = 100, seed: int = 0
    ) -> ConfidenceInterval:
        """Confidence intervals of the limits.

        Methods with their own formula or posterior use it. The others repeat the whole fit, every
        automatic choice included, on ``resamples`` bootstrap resamples and take percentiles.
        """
        low_tail, _ = tails(level)
        require_count(resamples, FEWEST_RESAMPLES, "resamples")
        seeds = seed_sequence(seed)
        ends = self.model.confidence_limits(self._shares, level=level, seed=seed)
        failed = 0
        if ends is None:
            ends, failed = self._bootstrap(low_tail, seeds.spawn(resamples))
        else:
            resamples = 0
        # A search that resamples often send elsewhere can leave its own answer outside them all.
        own = self._limits[[p is not None for p in self.percentiles]]
        ends = np.column_stack([ends[:, 0].clip(0, own), np.maximum(ends[:, 1], own)])
        lower, upper = self._within_assay_range(self._by_limit(ends)).tolist()
        return ConfidenceInterval(tuple(lower), tuple(upper), level, resamples, failed)

    def z_score(self, values: ArrayLike) -> Floats:
        """How many healthy SDs each value lies from the healthy centre (the limits are ±1.96)."""
        if not isinstance(self.model, BoxCoxModel):
            raise InputError(f"The {self.method} method fits no distribution to give z-scores.")
        return self.model.healthy.z_score(values)

    def healthy_probability(self, values: ArrayLike) -> Floats:
        """The probability that a result of each value, in this population, is a healthy person's.

        It never rises with the distance from the healthy peak. Only "mixture" models the sick.
        """
        probability = getattr(self.model, "healthy_probability", None)
        if probability is None:
            raise InputError(
                f"The {self.method} method gives no probability of being healthy. Use 'mixture'."
            )
        results = np.asarray(values, dtype=float)
        if self.table.values[0] == 0:
            results = np.where(results == 0, self.table.positive_values[0], results)
        return probability(results)

    def __repr__(self) -> str:
        lower, upper = self.limit_texts()
        head = f"Reference interval {lower} to {upper} ({self.method}, n = {self.n:,})"
        if self.companions:
            head += f"\n{self.companions}"
        return "\nCaution: ".join([head, *self.cautions])

    @property
    def _shares(self) -> Floats:
        return np.array([p / 100 for p in self.percentiles if p is not None])

    def _by_limit(self, asked: Floats) -> Floats:
        """Give a limit that was not asked for its own row of NaN."""
        rows = np.full((2, *asked.shape[1:]), np.nan)
        rows[[p is not None for p in self.percentiles]] = asked
        return rows

    def _within_assay_range(self, limits: Floats) -> Floats:
        beyond = (limits < self.table.below_limit) | (limits > self.table.above_limit)
        return np.where(beyond, np.nan, limits)

    def _bootstrap(self, tail: float, seeds: list[np.random.SeedSequence]) -> tuple[Floats, int]:
        one_resample = partial(_resampled_limits, self.refit, self.table, self._shares)
        resamples = len(seeds)
        limits = np.array(run_tasks(one_resample, seeds, label=f"Bootstrap of {self.method}"))
        answered = limits[~np.isnan(limits).any(axis=1)]
        failed = resamples - len(answered)
        if failed > resamples / 2:
            raise InputError(
                f"{self.method} found no answer in {failed} of {resamples} resamples, so it has no "
                "confidence interval on these data. Use more results or another method."
            )
        # Order statistics at (B + 1) p, taken outward; they also cope with infinite limits.
        rank = max(int((len(answered) + 1) * tail + 1e-9), 1)
        return np.sort(answered, axis=0)[[rank - 1, -rank]].T, failed


def _resampled_limits(
    refit: Callable[[FrequencyTable], Model],
    table: FrequencyTable,
    shares: Floats,
    seed: np.random.SeedSequence,
) -> Floats:
    try:
        return refit(table.resample(generator(seed))).quantile(shares)
    except InputError:
        return np.full(len(shares), np.nan)
