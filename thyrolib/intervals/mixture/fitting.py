"""Fitting the mixture to a frequency table."""

from collections.abc import Callable

import numpy as np

from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.mixture.bins import Bins, make_bins
from thyrolib.intervals.mixture.families import ALONE, SCREENED, Designs, Priors, all_designs
from thyrolib.intervals.mixture.kernel import MEDIAN, POWER, SPREAD
from thyrolib.intervals.mixture.model import MixtureModel
from thyrolib.intervals.mixture.posterior import Posterior, evidence_weights
from thyrolib.intervals.mixture.search import Candidates, search

WORTH_OF_A_RESULT = 0.7  # real results say less than independent draws would
_TOLERATED_DISPERSION = 1.2  # deviance per bin
_NEAR_SDS = 5


def fit(table: FrequencyTable) -> MixtureModel:
    """Fit the mixture. It has no options: nothing in it depends on the analyte or the unit."""
    return fit_with(table, ALONE)


def fit_with(
    table: FrequencyTable, priors: Priors, everyone: FrequencyTable | None = None
) -> MixtureModel:
    """Fit under these priors. The sick may also resemble those of ``everyone`` not in ``table``."""
    bins, everyone = make_bins(table), everyone or table
    designs = all_designs(priors, bins.spread, everyone.n / table.n - 1)

    def attempt(bins: Bins, size: float) -> Candidates:
        if everyone.n == table.n:
            return search(designs, bins.histogram(size))
        flagged = everyone.n * bins.shares_of(everyone) - table.n * bins.shares_of(table)
        return search(designs, bins.histogram(size, flagged.clip(0) / flagged.clip(0).sum()))

    size = 1 / (1 / (WORTH_OF_A_RESULT * table.n) + 1 / priors.most_results)
    found, bins, size = _search_until_credible(attempt, bins, size)
    posterior = _posterior(designs, found, bins.unit)
    return MixtureModel.of(posterior, posterior, bins, table.n, size)


def fit_screened(
    alone: MixtureModel,
    kept: FrequencyTable,
    everyone: FrequencyTable,
    reach: float,
    screened: Priors = SCREENED,
) -> MixtureModel:
    """Learn the healthy shape from the patients whom their other tests do not flag.

    ``reach``, from 0 to 1, is how far those tests can be trusted to have shown disease. The parts
    of the result describe all patients, as do those of the fit ``alone``.
    """
    model = fit_with(kept, ALONE.towards(screened, reach), everyone)
    if kept.n == everyone.n:
        return model
    bins, best = alone.bins, model.posterior
    designs = all_designs(ALONE, bins.spread)
    healthy = slice(MEDIAN, POWER + 1)
    designs = designs.take(np.flatnonzero(designs.families[:, 0] == 0))
    designs.curves[:, 0] = best.designs.curves[0, 0]
    designs.prior_mean[:, healthy] = best.modes[0, healthy]
    designs.prior_mean[:, MEDIAN] += np.log(best.unit / bins.unit)
    designs.prior_sd[:, healthy] = 0
    parts = _posterior(
        designs, search(designs, bins.histogram(alone.effective_n), turns=3), bins.unit
    )
    return MixtureModel.of(best, parts, bins, everyone.n, model.effective_n)


def _search_until_credible(
    attempt: Callable[[Bins, float], Candidates], bins: Bins, size: float
) -> tuple[Candidates, Bins, float]:
    """The candidates, the histogram they fit, and how many results it was allowed to count as.

    If even the best candidate misses by more than chance, results far from the healthy part are
    lumped together, and then the size is cut. A misfit would otherwise decide between the
    candidates, and the intervals would be too narrow.
    """

    def dispersion() -> float:
        return found.deviance.min() / len(bins.shares)

    found = attempt(bins, size)
    if dispersion() > _TOLERATED_DISPERSION:
        median, reach = found.modes[0, MEDIAN], _NEAR_SDS * np.exp(found.modes[0, SPREAD])
        near = bins.within(median - reach, median + reach)
        if len(near.shares) < len(bins.shares):
            bins, found = near, attempt(near, size)
    if dispersion() > _TOLERATED_DISPERSION:
        size /= dispersion()
        found = attempt(bins, size)
    return found, bins, size


def _posterior(designs: Designs, found: Candidates, unit: float) -> Posterior:
    weights = evidence_weights(found.log_evidence)
    found = found.take(np.flatnonzero(weights))
    used = designs.take(found.designs)
    scales = used.prior_sd[:, None] * used.prior_sd[..., None]
    covariances = np.linalg.inv(found.informations) * scales
    return Posterior(used, weights[weights > 0], found.modes, covariances, unit)
