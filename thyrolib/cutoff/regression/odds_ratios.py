"""Odds ratios by ordinary logistic regression, adjusted for a sample's covariates."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from thyrolib.cutoff.regression.laplace import Floats, regress
from thyrolib.cutoff.sample import Sample
from thyrolib.metrics import tails


def odds_ratios(sample: Sample, terms: Floats, level: float) -> pd.DataFrame:
    """The ``estimate`` and Wald interval for each row of ``terms``, given at `Sample.values`."""
    marker, covariates, events, people = sample.rows()
    fit = regress(terms.take(np.searchsorted(sample.values, marker), 1), covariates, events, people)
    own = slice(1, 1 + len(terms))
    margins = np.outer(np.sqrt(fit.covariance.diagonal()[own]), ndtri([0.5, *tails(level)]))
    with np.errstate(over="ignore"):
        ratios = np.exp(fit.mean[own, None] + margins)
    return pd.DataFrame(ratios, columns=["estimate", "low", "high"])


def group_odds_ratios(sample: Sample, groups: NDArray[np.intp], level: float) -> pd.DataFrame:
    """Each group against group 0; NaN where either lacks an outcome, and no estimate exists.

    ``groups`` numbers each of `Sample.values`.
    """
    ratios = odds_ratios(sample, np.equal.outer(np.arange(groups.max()) + 1, groups) * 1.0, level)
    ratios = ratios.set_axis(ratios.index + 1).reindex(range(len(ratios) + 1))
    events, people = np.bincount(groups, sample.events), np.bincount(groups, sample.people)
    mixed = (events > 0) & (events < people)
    ratios.loc[~(mixed & mixed[0])] = np.nan
    ratios.loc[0, "estimate"] = 1.0
    return ratios
