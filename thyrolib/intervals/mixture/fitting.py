"""Fitting the mixture to a frequency table."""

from dataclasses import replace

import numpy as np

from thyrolib.cautions import Caution
from thyrolib.intervals.companions.suspicion import Suspicion
from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.mixture.bins import Bins, make_bins
from thyrolib.intervals.mixture.families import ALONE, SCREENED, Designs, Priors, all_designs
from thyrolib.intervals.mixture.kernel import LIMIT_Z, MEDIAN, POWER, SPREAD
from thyrolib.intervals.mixture.model import MixtureModel
from thyrolib.intervals.mixture.posterior import Posterior, evidence_weights
from thyrolib.intervals.mixture.search import Candidates, search

_TOLERATED_DISPERSION = 1.2  # deviance per bin
_NEAR_SDS = 5
_ABRUPT_END, _TRIMMED_HEAVY_ODDS = 0.55, 0.05
_UNSHOWN_SICK = 0.01, 0.04  # the shares between which companions lose their say
_DISPUTED_SDS, _DISPUTED_SHARE = 0.2, 0.97


def fit(table: FrequencyTable) -> MixtureModel:
    """Fit the mixture. It has no options: nothing in it depends on the analyte or the unit."""
    posterior, bins, size = posterior_under(ALONE, table)
    return MixtureModel.of(posterior, posterior, bins, table.n, size)


def fit_screened(
    alone: MixtureModel, n: int, kept: FrequencyTable, suspicion: Suspicion
) -> MixtureModel:
    """Learn the healthy shape from those of ``n`` patients whom their other tests do not flag.

    The parts of the result describe all patients, as do those of the fit ``alone``.
    """
    model = _screened(alone, n, kept, earned_reach(suspicion, alone, n, kept))
    ends = np.array([-LIMIT_Z, LIMIT_Z])
    outward = (alone.healthy.z_score(model.healthy.value_at(ends)) - ends) * [-1, 1]
    sees_disease = alone.healthy_share < _DISPUTED_SHARE
    # Disease that blends in lies on one side. Tests that vary together in health narrow both.
    moved = outward.max() if sees_disease else -outward.max()
    if moved <= _DISPUTED_SDS:
        return model
    sentence = (
        "This test alone suggests disease in a tail that the patients' other tests take for "
        f"healthy, which moves a limit out by {moved:.1f} healthy SDs. If disease can show in this "
        "test alone, use the limits without companions."
        if sees_disease
        else "This test alone shows no disease, but the patients' other tests point to some in "
        f"both tails, which moves each limit in by {moved:.1f} healthy SDs or more. If those tests "
        "vary more there in health too, use the limits without companions."
    )
    cautions = (*model.cautions, Caution("disputed tail", sentence))
    return replace(model, cautions=cautions, rival=alone.posterior)


def _screened(alone: MixtureModel, n: int, kept: FrequencyTable, reach: float) -> MixtureModel:
    posterior, bins, size = posterior_under(ALONE.towards(SCREENED, reach), kept)
    if kept.n == n:
        return MixtureModel.of(posterior, posterior, bins, n, size)
    bins, healthy = alone.bins, slice(MEDIAN, POWER + 1)
    designs = all_designs(ALONE, bins.spread)
    designs = designs.take(np.flatnonzero(designs.families[:, 0] == 0))
    designs.curves[:, 0] = posterior.designs.curves[0, 0]
    designs.prior_mean[:, healthy], designs.prior_sd[:, healthy] = posterior.modes[0, healthy], 0
    designs.prior_mean[:, MEDIAN] += np.log(posterior.unit / bins.unit)
    sick = search(designs, bins.histogram(alone.effective_n), turns=3)
    return MixtureModel.of(posterior, _posterior(designs, sick, bins.unit), bins, n, size)


def earned_reach(suspicion: Suspicion, alone: MixtureModel, n: int, kept: FrequencyTable) -> float:
    """How far, from 0 to 1, the companions can be trusted to have shown the disease there is.

    Not at all if the test alone shows more sick than they set aside, or if it still shows some in a
    tail that they do not follow. Their silence then says nothing about that tail.
    """
    bins = alone.bins
    by_part = alone.everyone.shares_by_part(bins.histogram(n))
    below = np.interp(bins.unit * np.exp(bins.log_edges[1:-1]), kept.edges, kept.cumulative)
    by_side = by_part[1:3] / (by_part.sum(axis=0) + 1e-9) @ np.diff(below, prepend=0, append=1)
    unshown = kept.n / n - alone.healthy_share
    overall, *sides = np.interp([unshown, *by_side], _UNSHOWN_SICK, (1, 0))
    return float(suspicion.reach * overall * np.maximum(sides, suspicion.followed).min())


def posterior_under(priors: Priors, table: FrequencyTable) -> tuple[Posterior, Bins, float]:
    """The posterior, the histogram it fits, and how many results that was allowed to count as.

    If even the best candidate misses by more than chance, results far from the healthy part are
    lumped together, and then the size is cut. A misfit would otherwise decide between the
    candidates, and the intervals would be too narrow.
    """

    def dispersion() -> float:
        return found.deviance.min() / len(bins.shares)

    bins = make_bins(table)
    if _is_trimmed(table):
        priors = replace(priors, heavy_odds=_TRIMMED_HEAVY_ODDS)
    designs = all_designs(priors, bins.spread)
    size = 1 / (1 / (priors.worth * table.n) + 1 / priors.most_results)
    found = search(designs, bins.histogram(size))
    if dispersion() > _TOLERATED_DISPERSION:
        median, reach = found.modes[0, MEDIAN], _NEAR_SDS * np.exp(found.modes[0, SPREAD])
        near = bins.within(median - reach, median + reach)
        if len(near.shares) < len(bins.shares):
            bins, found = near, search(designs, near.histogram(size))
    if dispersion() > _TOLERATED_DISPERSION:
        size /= dispersion()
        found = search(designs, bins.histogram(size))
    return _posterior(designs, found, bins.unit), bins, size


def _is_trimmed(table: FrequencyTable) -> bool:
    """Whether the highest results end abruptly, as they do once outliers have been removed.

    What is left of the sick then looks just like a heavy healthy tail, which must not be favoured.
    """
    # In a tail that runs its course, the last tenth reaches about as far as the nine before it.
    last = max(0.001, 10 / table.n)
    first, second, end = table.quantile([max(1 - 10 * last, 0.5), 1 - last, 1])
    return not table.n_above and bool(end - second < _ABRUPT_END * (second - first))


def _posterior(designs: Designs, found: Candidates, unit: float) -> Posterior:
    weights = evidence_weights(found.log_evidence)
    found = found.take(np.flatnonzero(weights))
    used = designs.take(found.designs)
    scales = used.prior_sd[:, None] * used.prior_sd[..., None]
    covariances = np.linalg.inv(found.informations) * scales
    return Posterior(used, weights[weights > 0], found.modes, covariances, unit)
