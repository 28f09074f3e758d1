"""The step model's posterior, without sampling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.cutoff.bayes.evidence import Evidence, weigh_evidence
from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.cutoff.bayes.likelihood import log_marginal_likelihood, risk_posteriors
from thyrolib.cutoff.bayes.priors import Prior, UniformPrior
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.metrics import tails

PARAMETERS = ["cutoff", "p1", "p2"]
_CONFLICT = np.log(100)
_LEAST_PRIOR_WITHIN_DATA = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class ExactPosterior:
    """What `exact_posterior` returns. Printing it gives the summary and the verdict.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value.
    prior
        The prior used.
    """

    sample: Sample
    prior: Prior
    _cutoff: Histogram
    _log_step: float
    _log_by_split: NDArray[np.float64]
    _split_weights: NDArray[np.float64]

    @property
    def cutoff(self) -> float:
        """The cutoff's posterior mean. Read `evidence` before using it."""
        return self._cutoff.mean

    @cached_property
    def distributions(self) -> dict[str, Histogram]:
        """The marginal posteriors of ``"cutoff"``, ``"p1"`` and ``"p2"``."""
        risks = risk_posteriors(self.sample.splits(), self._split_weights)
        return dict(zip(PARAMETERS, (self._cutoff, *risks), strict=True))

    @cached_property
    def evidence(self) -> Evidence:
        """Whether the data support a cutoff at all."""
        return weigh_evidence(self.sample, self._log_step, self._log_by_split)

    @property
    def cautions(self) -> tuple[str, ...]:
        """Sentences if the prior rules out a far better cutoff, or lies mostly beyond the data."""
        values, cautions = self.sample.values, []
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
        return tuple(cautions)

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """The ``mean`` and central interval (``low``, ``high``) of cutoff, p1 and p2."""
        rows = [[each.mean, *each.quantile(tails(level))] for each in self.distributions.values()]
        return pd.DataFrame(rows, index=PARAMETERS, columns=["mean", "low", "high"])

    def __repr__(self) -> str:
        return "\n".join(
            map(str, [self.sample, self.summary(), self.evidence.verdict, *self.cautions])
        )


def exact_posterior(
    marker: ArrayLike,
    outcome: ArrayLike,
    *,
    prior: Prior | None = None,
    direction: Direction = "high",
) -> ExactPosterior:
    """The posterior of the step model of Rahmati 2023, by integration.

    The risk is p1 (1 - NPV) up to the cutoff and p2 (PPV) above it, with p2 ~ U(0, 1) and
    p1 ~ U(0, p2). The likelihood is constant between neighbouring marker values, and there p1 and
    p2 integrate out in closed form. Their own posteriors come from quadrature.

    Parameters
    ----------
    marker, outcome
        One value per person; the outcome is 0 or 1. Rows missing either are dropped and counted.
    prior
        For the cutoff, in the marker's units. By default it is flat over the observed range.
    direction
        ``"high"`` if values above the cutoff are positive, ``"low"`` if those below it are. Either
        way, p2 is the risk among positives. It is never inferred from the data.

    Examples
    --------
    >>> fit = exact_posterior([1, 2, 3, 4, 5, 6], [0, 0, 0, 1, 1, 1])
    >>> round(fit.cutoff, 1), fit.evidence.supports_cutoff
    (3.4, False)
    """
    return posterior_of(Sample.of(marker, outcome, direction), prior)


def posterior_of(sample: Sample, prior: Prior | None) -> ExactPosterior:
    values = sample.values
    if prior is None:
        prior = UniformPrior(float(values[0]), float(values[-1]))
    _check_prior(prior, values)
    before = prior.distribution
    inside = values[(before.edges[0] < values) & (values < before.edges[-1])]
    edges = np.union1d(before.edges, inside)
    split = np.searchsorted(values, edges[:-1], side="right")
    cell = np.searchsorted(before.edges, edges[:-1], side="right") - 1
    prior_mass = (before.mass / np.diff(before.edges))[cell] * np.diff(edges)

    log_by_split = log_marginal_likelihood(sample.splits())
    with np.errstate(divide="ignore"):
        log_mass = log_by_split[split] + np.log(prior_mass)
    weights = np.exp(log_mass - log_mass.max())
    cutoff = Histogram.of(edges, weights)
    log_step = float(log_mass.max() + np.log(weights.sum()))
    split_weights = np.bincount(split, cutoff.mass, minlength=log_by_split.size).astype(float)
    return ExactPosterior(sample, prior, cutoff, log_step, log_by_split, split_weights)


def _check_prior(prior: Prior, values: NDArray[np.float64]) -> None:
    if not isinstance(prior, Prior):
        raise InputError(
            f"prior must be a UniformPrior, WeightedSumPrior or MixturePrior, but it is {prior!r}. "
            "For a plain range, give UniformPrior(low, high)."
        )
    if np.ptp(prior.distribution.cdf(values[[0, -1]])) <= 0:
        raise InputError(
            f"prior must allow a cutoff within the data, but {prior} excludes all the data, which "
            f"run from {values[0]:g} to {values[-1]:g}. Give it in the marker's units, or leave it "
            "out."
        )
