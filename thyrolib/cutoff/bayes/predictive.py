"""Observed risks by band of the marker, and the risks that the model would produce."""

from typing import Literal

import numpy as np
import pandas as pd

from thyrolib.cutoff.bayes.mcmc import SampledPosterior
from thyrolib.cutoff.sample import Sample
from thyrolib.errors import InputError
from thyrolib.options import require_choice
from thyrolib.seeds import generator

_REPLICATES = 4000


def bands(sample: Sample) -> pd.DataFrame:
    """Group the rows by marker, more finely in the tails, where cutoffs tend to lie."""
    count = int(np.clip(np.sqrt(sample.marker.size) / 2.5, 4, 16))
    limits = np.quantile(sample.marker, np.sin(np.linspace(0, np.pi / 2, count + 1)[1:-1]) ** 2)
    rows = pd.DataFrame({"marker": sample.marker, "outcome": sample.outcome})
    table = rows.groupby(np.searchsorted(limits, sample.marker)).agg(
        marker=("marker", "median"), people=("outcome", "size"), events=("outcome", "sum")
    )
    return table.reset_index(drop=True)


def predictive_check(
    fit: SampledPosterior, *, kind: Literal["posterior", "prior"] = "posterior", seed: int = 0
) -> pd.DataFrame:
    """Simulate the outcomes again from the posterior or the prior, at the observed markers.

    Returns
    -------
    pandas.DataFrame
        For each band of the marker: its median ``marker``, ``people``, ``events``, the ``observed``
        risk, and the ``low``, ``median`` and ``high`` of the central 95% of simulated risks.
    """
    require_choice(kind, ["posterior", "prior"], "kind")
    rng, sample = generator(seed), fit.sample
    if "p1" not in fit.parameters:
        raise InputError("fit must be of the unadjusted model. Give one from sample_posterior.")
    if kind == "prior":
        cutoff = fit.exact.prior.distribution.quantile(rng.random(_REPLICATES))
        p2 = rng.random(_REPLICATES)
        p1 = rng.uniform(0, p2)
    else:
        draws = [fit.draws(name).ravel() for name in ("cutoff", "p1", "p2")]
        cutoff, p1, p2 = rng.choice(draws, _REPLICATES, axis=1)
    table = bands(sample)
    people = table["people"].to_numpy()[:, None]
    in_lower_bands = people.cumsum(axis=0) - people
    below = (np.searchsorted(np.sort(sample.marker), cutoff) - in_lower_bands).clip(0, people)
    risk_below, risk_above = (p1, p2)[:: sample.sign]
    events = rng.binomial(below, risk_below) + rng.binomial(people - below, risk_above)
    low, median, high = np.quantile(events / people, [0.025, 0.5, 0.975], axis=1)
    observed = table["events"] / table["people"]
    return table.assign(observed=observed, low=low, median=median, high=high)
