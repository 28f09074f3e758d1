"""The step model's posterior, without sampling."""

from functools import cached_property

import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.cutoff.bayes.likelihood import log_marginal_likelihood, risk_posteriors
from thyrolib.cutoff.bayes.posterior import StepPosterior
from thyrolib.cutoff.bayes.priors import Prior
from thyrolib.cutoff.sample import Direction, Sample

PARAMETERS = ["cutoff", "p1", "p2"]


class ExactPosterior(StepPosterior):
    """What `exact_posterior` returns. Printing it gives the summary and the verdict.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value.
    prior
        The prior used.
    """

    @cached_property
    def distributions(self) -> dict[str, Histogram]:
        """The marginal posteriors of ``"cutoff"``, ``"p1"`` and ``"p2"``."""
        risks = risk_posteriors(self.sample.splits(), self._split_weights)
        return dict(zip(PARAMETERS, (self._cutoff, *risks), strict=True))

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """The ``mean`` and central interval (``low``, ``high``) of cutoff, p1 and p2."""
        return self._marginals(level)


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
        For the cutoff, in the marker's units. By default it is a `DefaultPrior`.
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
    return ExactPosterior.of(sample, prior, log_marginal_likelihood(sample.splits()))
