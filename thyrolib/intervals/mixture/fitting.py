"""Fitting the mixture to a frequency table, and what the fitted model can tell."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import optimize, special

from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal, Part
from thyrolib.intervals.mixture.bins import FAR, Bins, make_bins
from thyrolib.intervals.mixture.kernel import BACKGROUND, LIMIT_Z, MEDIAN, SPREAD
from thyrolib.intervals.mixture.posterior import Posterior, evidence_weights
from thyrolib.intervals.mixture.search import Candidate, search

# Drift and digit preference make real results say less than independent draws would, and set a
# ceiling on what any number of them can say.
_WORTH_OF_A_RESULT = 0.7
_MOST_EFFECTIVE_RESULTS = 70_000
_TOLERATED_DISPERSION = 1.2  # deviance per bin
_NEAR_SDS = 5
_CAUTION_MISFIT = 0.05
_CAUTION_HEALTHY_SHARE = 0.55
_CAUTION_CI_WIDTH = 0.7  # healthy SDs


@dataclass(frozen=True, eq=False, kw_only=True)
class MixtureModel(BoxCoxModel):
    """The model-averaged mixture.

    ``healthy`` is the Box-Cox normal through the posterior 2.5th, 50th and 97.5th percentiles.
    ``effective_n`` is the number of results that the histogram was allowed to count as.
    """

    posterior: Posterior
    bins: Bins
    effective_n: float

    def quantile(self, shares: Floats) -> Floats:
        return self.posterior.healthy_values(special.ndtri(shares))

    def confidence_limits(self, shares: Floats, *, level: float, seed: int) -> Floats:
        return self.posterior.credible_values(special.ndtri(shares), level)

    def cautions_about(self, shares: Floats) -> tuple[str, ...]:
        return uncertainty_cautions(self.posterior, shares)

    def parts(self) -> tuple[Part, ...]:
        log_edges, by_part = self._fine_histogram
        observed = (log_edges[1:] > self.bins.log_edges[0]) & (
            log_edges[:-1] < self.bins.log_edges[-1]
        )
        cumulative = np.cumsum(np.pad(by_part * observed, ((0, 0), (1, 0))), axis=1)
        edges = self.bins.unit * np.exp(log_edges)

        def part(name: str, below: Floats) -> Part:
            return Part(name, float(below[-1]), lambda x: np.interp(x, edges, below / below[-1]))

        return tuple(
            map(part, ("Healthy", "Pathologically low", "Pathologically high"), cumulative)
        )

    def healthy_probability(self, values: Floats) -> Floats:
        """The healthy part's share of the fitted density, made to fall away from its peak."""
        log_edges, by_part = self._fine_histogram
        share = (by_part[0] / (by_part.sum(axis=0) + BACKGROUND / by_part.shape[1]))[1:-1]
        centres = self.bins.unit * np.exp((log_edges[1:-2] + log_edges[2:-1]) / 2)
        # A pathological bell can end before the healthy tail does, but no result is so extreme
        # that it becomes healthy again.
        peak = np.argmax(share * (np.abs(self.healthy.z_score(centres)) < LIMIT_Z))
        share[peak:] = np.minimum.accumulate(share[peak:])
        share[peak::-1] = np.minimum.accumulate(share[peak::-1])
        return np.interp(values, centres, share, left=0, right=0)

    def candidates(self) -> pd.DataFrame:
        """The candidate models behind the average, with their weights and their own limits."""
        designs = self.posterior.designs
        limits = self.posterior.values_by_candidate(np.array([-LIMIT_Z, LIMIT_Z]))
        table = {
            "healthy": [design.healthy.name for design in designs],
            "low": [design.low.name for design in designs],
            "high": [design.high.name for design in designs],
            "weight": self.posterior.weights,
            "lower": limits[:, 0],
            "upper": limits[:, 1],
        }
        return pd.DataFrame(table).sort_values("weight", ascending=False, ignore_index=True)

    @cached_property
    def _fine_histogram(self) -> tuple[Floats, Floats]:
        """Log edges, and the healthy, low and high shares between them; strays join their side."""
        lowest, highest = self.bins.log_edges[[1, -2]]
        reach = LIMIT_Z * self.healthy.spread
        grid = np.linspace(max(lowest - 3 * reach, -FAR), min(highest + 3 * reach, FAR), 2000)
        log_edges = np.concatenate([[-FAR], grid, [FAR]])
        healthy, low, high, strays = self.posterior.shares_by_part(log_edges)
        # The fit says only that strays lie beyond the outer edges; let them thin out from there.
        low += strays[0] * np.diff(np.exp(np.minimum(log_edges - lowest, 0) / reach))
        high -= strays[-1] * np.diff(np.exp(np.minimum(highest - log_edges, 0) / reach))
        return log_edges, np.array([healthy, low, high])


def fit(table: FrequencyTable) -> MixtureModel:
    """Fit the mixture. It has no options: nothing in it depends on the analyte or the unit."""
    found, bins, effective_n = _search_until_credible(make_bins(table), table.n)
    weights = evidence_weights([candidate.log_evidence for candidate in found])
    kept = [candidate for candidate, weight in zip(found, weights, strict=True) if weight]
    posterior = Posterior(
        [candidate.design for candidate in kept],
        weights[weights > 0],
        np.array([candidate.theta for candidate in kept]),
        np.array([candidate.covariance() for candidate in kept]),
        bins.unit,
    )
    by_part = posterior.shares_by_part(bins.log_edges)
    healthy_share = float(by_part[0].sum() / by_part.sum())
    return MixtureModel(
        healthy=_through_limits(posterior),
        healthy_share=healthy_share,
        cautions=(
            *_share_cautions(healthy_share),
            *_misfit_cautions(bins.shares, by_part.sum(axis=0), table.n),
        ),
        posterior=posterior,
        bins=bins,
        effective_n=effective_n,
    )


def _search_until_credible(bins: Bins, n: int) -> tuple[list[Candidate], Bins, float]:
    """The candidates, the histogram they fit, and how many results it was allowed to count as.

    If even the best candidate misses by more than chance, results far from the healthy part are
    lumped together, and then the size is cut. A misfit would otherwise decide between the
    candidates, and the intervals would be too narrow.
    """

    def dispersion() -> float:
        return min(candidate.deviance for candidate in found) / len(bins.shares)

    size = 1 / (1 / (_WORTH_OF_A_RESULT * n) + 1 / _MOST_EFFECTIVE_RESULTS)
    found = search(bins, size)
    if dispersion() > _TOLERATED_DISPERSION:
        reach = _NEAR_SDS * np.exp(found[0].theta[SPREAD])
        near = bins.within(found[0].theta[MEDIAN] - reach, found[0].theta[MEDIAN] + reach)
        if len(near.shares) < len(bins.shares):
            bins, found = near, search(near, size)
    if dispersion() > _TOLERATED_DISPERSION:
        size /= dispersion()
        found = search(bins, size)
    return found, bins, size


def _share_cautions(healthy_share: float) -> tuple[str, ...]:
    """A caution if the healthy part is not clearly the largest."""
    if healthy_share >= _CAUTION_HEALTHY_SHARE:
        return ()
    return (
        f"Only {healthy_share:.0%} of the results look healthy, so the wrong group may have been "
        "taken for the healthy one. Leave out wards or clinics with many sick patients.",
    )


def uncertainty_cautions(posterior: Posterior, shares: Floats) -> tuple[str, ...]:
    """A caution if the data leaves one of these quantiles wide open."""
    ends = posterior.credible_values(special.ndtri(shares), 0.9)
    width = np.diff(_through_limits(posterior).z_score(ends)).max(initial=0)
    if width <= _CAUTION_CI_WIDTH:
        return ()
    return (
        "These results cannot tell the healthy from the sick: models that fit about equally well "
        f"put a limit {width:.1f} healthy SDs apart. Use more results, or fewer from the sick.",
    )


def _misfit_cautions(observed: Floats, expected: Floats, n: int) -> tuple[str, ...]:
    chance = np.sqrt(expected / n).sum() / 2
    misplaced = np.abs(observed - expected).sum() / 2
    if misplaced <= np.hypot(chance, _CAUTION_MISFIT):
        return ()
    return (
        f"The model misplaces {misplaced:.0%} of the results. Look at the figure for extra peaks, "
        "such as a second unit or assay, or a default value.",
    )


def _through_limits(posterior: Posterior) -> BoxCoxNormal:
    lower, median, upper = posterior.healthy_values(np.array([-LIMIT_Z, 0, LIMIT_Z]))
    ratios = np.array([lower, upper]) / median
    if not ratios[0] < 1 < ratios[1]:
        raise InputError("No healthy part can be told apart. Look at the results' histogram.")
    bound = 1 / np.abs(np.log(ratios)).min()  # the root cannot lie further out
    power = optimize.brentq(lambda power: special.boxcox(ratios, power).sum(), -bound, bound)
    return BoxCoxNormal(power, float(median), float(special.boxcox(ratios[1], power)) / LIMIT_Z)
