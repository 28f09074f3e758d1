"""The step model with covariates, without sampling."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.cutoff.bayes.likelihood import log_marginal_likelihood
from thyrolib.cutoff.bayes.odds_ratio import crude_fits, log_likelihoods, log_odds_ratio_posterior
from thyrolib.cutoff.bayes.posterior import StepPosterior
from thyrolib.cutoff.bayes.priors import Prior
from thyrolib.cutoff.regression.odds_ratios import group_odds_ratios
from thyrolib.cutoff.regression.splits import SplitFits, fit_splits
from thyrolib.cutoff.risks import require_cutoff
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class AdjustedPosterior(StepPosterior):
    """What `adjusted_posterior` returns. Printing it gives the summary and the verdict.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value, and ``sample.missing``
        those without each covariate.
    prior
        The prior used for the cutoff.
    """

    _fits: SplitFits

    @cached_property
    def distributions(self) -> dict[str, Histogram]:
        """The marginal posteriors of ``"cutoff"`` and ``"log_odds_ratio"``."""
        ratio = log_odds_ratio_posterior(self.sample.splits(), self._fits, self._split_weights)
        return {"cutoff": self._cutoff, "log_odds_ratio": ratio}

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """The ``mean`` and central interval (``low``, ``high``) of cutoff and odds_ratio.

        The odds ratio is that of positives to negatives with the same covariates. Its mean is
        geometric, and its interval allows for the doubt about the cutoff. The prior keeps it above
        1, so that interval is no test of an association: `evidence` is.
        """
        table = self._marginals(level).set_axis(["cutoff", "odds_ratio"])
        table.loc["odds_ratio"] = np.exp(table.loc["odds_ratio"])
        return table

    def odds_ratio_at(self, cutoff: float, *, level: float = 0.95) -> pd.Series:
        """The adjusted odds ratio at a cutoff chosen in advance, by ordinary logistic regression.

        It has the ``estimate`` and Wald interval (``low``, ``high``), and may lie below 1. A result
        equal to the cutoff is negative.
        """
        sample = self.sample
        require_cutoff(cutoff)
        positive = sample.sign * sample.values > sample.sign * cutoff
        if positive.all() or not positive.any():
            raise InputError(
                f"cutoff must lie within the data, which run from {sample.values[0]:g} to "
                f"{sample.values[-1]:g}, but it is {cutoff:g}. Give it in the marker's units."
            )
        ratios = group_odds_ratios(sample, positive.astype(np.intp), level)
        return ratios.iloc[1].rename("odds_ratio")


def adjusted_posterior(
    marker: ArrayLike,
    outcome: ArrayLike,
    *,
    covariates: pd.DataFrame | None = None,
    prior: Prior | None = None,
    direction: Direction = "high",
) -> AdjustedPosterior:
    """The cutoff, its odds ratio and the evidence for a step, adjusted for covariates.

    A person with average covariates follows the model of `exact_posterior`. Each covariate adds to
    the log odds, by a Normal(0, 5) coefficient for each standard deviation or category. At every
    split the coefficients are integrated out by Laplace's method, and the odds ratio by quadrature.

    Parameters
    ----------
    marker, outcome, prior, direction
        As for `exact_posterior`.
    covariates
        A column for each, row for row. Numbers enter as straight lines; add a column of squares for
        a curved effect. Text and pandas categoricals enter as categories, so give codes such as
        ward numbers ``.astype("category")``. Rows missing any are dropped and counted.

    Examples
    --------
    >>> from thyrolib.cutoff import simulate_confounding
    >>> women = simulate_confounding()
    >>> adjusted_posterior(women.tsh, women.preterm).evidence.shape
    'a step'
    >>> adjusted_posterior(women.tsh, women.preterm, covariates=women[["clinic"]]).evidence.shape
    'flat'
    """
    sample = Sample.of(marker, outcome, direction, covariates)
    splits = sample.splits()
    if not len(sample.covariates):
        return AdjustedPosterior.of(
            sample, prior, log_marginal_likelihood(splits), crude_fits(splits)
        )
    fits = fit_splits(sample)
    return AdjustedPosterior.of(sample, prior, log_likelihoods(splits, fits), fits)
