"""From the likelihood of each split of the data to the cutoff's posterior, adjusted or not."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.cutoff.bayes.evidence import Evidence, weigh_evidence
from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.cutoff.bayes.priors import DefaultPrior, Prior
from thyrolib.cutoff.limits import censoring_cautions
from thyrolib.cutoff.sample import Sample
from thyrolib.cutoff.scales import normal_scores
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.metrics import tails

_CONFLICT = np.log(100)
_LEAST_PRIOR_WITHIN_DATA = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class StepPosterior(ABC):
    """What the exact and the adjusted posterior have in common."""

    sample: Sample
    prior: Prior
    _cutoff: Histogram
    _log_step: float
    _log_by_split: NDArray[np.float64]
    _split_weights: NDArray[np.float64]

    @classmethod
    def of(
        cls, sample: Sample, prior: Prior | None, log_by_split: NDArray[np.float64], *rest: Any
    ) -> Self:
        values = sample.values
        if prior is None:
            prior = DefaultPrior(*(tuple(each.tolist()) for each in normal_scores(sample)))
        _check_prior(prior, values)
        before = prior.distribution
        inside = values[(before.edges[0] < values) & (values < before.edges[-1])]
        edges = np.union1d(before.edges, inside)
        split = np.searchsorted(values, edges[:-1], side="right")
        cell = np.searchsorted(before.edges, edges[:-1], side="right") - 1
        prior_mass = (before.mass / np.diff(before.edges))[cell] * np.diff(edges)
        with np.errstate(divide="ignore"):
            log_mass = log_by_split[split] + np.log(prior_mass)
        weights = np.exp(log_mass - log_mass.max())
        cutoff = Histogram.of(edges, weights)
        log_step = float(log_mass.max() + np.log(weights.sum()))
        split_weights = np.bincount(split, cutoff.mass, minlength=log_by_split.size).astype(float)
        return cls(sample, prior, cutoff, log_step, log_by_split, split_weights, *rest)

    @property
    def cutoff(self) -> float:
        """The cutoff's posterior mean. Read `evidence` before using it."""
        return self._cutoff.mean

    @property
    @abstractmethod
    def distributions(self) -> dict[str, Histogram]: ...

    @cached_property
    def evidence(self) -> Evidence:
        """Whether the data support a cutoff at all."""
        table = self.sample.splits()[:, self._split_weights.argmax()]
        return weigh_evidence(self.sample, self._log_step, separated=not table[[0, 3]].any())

    @property
    def cautions(self) -> tuple[str, ...]:
        """Sentences if the covariates, the prior or censored results put the cutoff in doubt."""
        values, cautions = self.sample.values, [*self.sample.cautions]
        prior_by_gap = np.diff(self.prior.distribution.cdf(values))
        inner = self._log_by_split[1:-1]
        if inner.max() - inner[prior_by_gap > 0].max() >= _CONFLICT:
            cautions.append(
                f"The data favour a cutoff near {number(values[inner.argmax()])}, which the prior "
                "rules out. Widen the prior, and check that it is in the marker's units."
            )
        if (within := prior_by_gap.sum()) < _LEAST_PRIOR_WITHIN_DATA:
            cautions.append(
                f"Only {number(100 * within, 2)}% of the prior lies within the data, which run "
                f"from {values[0]:g} to {values[-1]:g}, so the evidence for a step is understated. "
                "Narrow the prior, and check that it is in the marker's units."
            )
        return (
            *cautions,
            *censoring_cautions(self.sample.marker, *self._cutoff.quantile(tails(0.95))),
        )

    @abstractmethod
    def summary(self, *, level: float = 0.95) -> pd.DataFrame: ...

    def _marginals(self, level: float) -> pd.DataFrame:
        rows = [[each.mean, *each.quantile(tails(level))] for each in self.distributions.values()]
        return pd.DataFrame(rows, list(self.distributions), ["mean", "low", "high"])

    def __repr__(self) -> str:
        return "\n".join(
            map(str, [self.sample, self.summary(), self.evidence.verdict, *self.cautions])
        )


def _check_prior(prior: Prior, values: NDArray[np.float64]) -> None:
    if not isinstance(prior, Prior):
        raise InputError(
            f"prior must be a UniformPrior, WeightedSumPrior or MixturePrior, but it is {prior!r}. "
            "For a plain range, give cutoff.UniformPrior(2, 10), with your own ends."
        )
    if np.ptp(prior.distribution.cdf(values[[0, -1]])) <= 0:
        raise InputError(
            f"prior must allow a cutoff within the data, but {prior} excludes all the data, which "
            f"run from {values[0]:g} to {values[-1]:g}. Give it in the marker's units, or leave it "
            "out."
        )
