"""What a fitted mixture can tell."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import optimize, special

from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal, Part
from thyrolib.intervals.mixture.bins import FAR, Bins
from thyrolib.intervals.mixture.families import DISEASE, HEALTHY
from thyrolib.intervals.mixture.kernel import BACKGROUND, LIMIT_Z
from thyrolib.intervals.mixture.posterior import Posterior

_CAUTION_MISFIT = 0.05
_CAUTION_HEALTHY_SHARE = 0.55
_CAUTION_CI_WIDTH = 0.8  # healthy SDs


@dataclass(frozen=True, eq=False, kw_only=True)
class MixtureModel(BoxCoxModel):
    """The model-averaged mixture.

    ``healthy`` is the Box-Cox normal through the posterior 2.5th, 50th and 97.5th percentiles.
    ``effective_n`` is the number of results that the histogram was allowed to count as.
    ``rival`` is the fit without companions, if they dispute it; the CIs then reach its limits.
    """

    posterior: Posterior
    everyone: Posterior
    bins: Bins
    effective_n: float
    rival: Posterior | None = None

    @classmethod
    def of(
        cls, posterior: Posterior, everyone: Posterior, bins: Bins, n: int, effective_n: float
    ) -> Self:
        """The model with the limits of ``posterior``, and the parts that ``everyone`` sees in bins.

        The two differ only if companions set patients aside.

        :meta private:
        """
        by_part = everyone.shares_by_part(bins.histogram(n))
        healthy_share = float(by_part[0].sum() / by_part.sum())
        return cls(
            healthy=through_limits(posterior),
            healthy_share=healthy_share,
            cautions=tuple(_fit_cautions(healthy_share, bins.shares, by_part.sum(axis=0), n)),
            posterior=posterior,
            everyone=everyone,
            bins=bins,
            effective_n=effective_n,
        )

    def quantile(self, shares: Floats) -> Floats:
        return self.posterior.healthy_values(special.ndtri(shares))

    def confidence_limits(self, shares: Floats, *, level: float, seed: int) -> Floats:
        ends = self.posterior.credible_values(special.ndtri(shares), level)
        if self.rival is None:
            return ends
        rival = self.rival.healthy_values(special.ndtri(shares))
        return np.column_stack([np.minimum(ends[:, 0], rival), np.maximum(ends[:, 1], rival)])

    def cautions_about(self, shares: Floats) -> tuple[Caution, ...]:
        return uncertainty_cautions(self.posterior, self.healthy, shares)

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
        healthy, low, high = self.posterior.designs.families.T
        limits = self.posterior.values_by_candidate(np.array([-LIMIT_Z, LIMIT_Z]))
        table = {
            "healthy": [HEALTHY[family].name for family in healthy],
            "low": [DISEASE[family].name for family in low],
            "high": [DISEASE[family].name for family in high],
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
        fine = Bins(log_edges, np.zeros(len(grid) + 1), self.bins.unit)
        healthy, low, high, strays = self.everyone.shares_by_part(fine.histogram(1))
        # The fit says only that strays lie beyond the outer edges; let them thin out from there.
        low += strays[0] * np.diff(np.exp(np.minimum(log_edges - lowest, 0) / reach))
        high -= strays[-1] * np.diff(np.exp(np.minimum(highest - log_edges, 0) / reach))
        return log_edges, np.array([healthy, low, high])


def uncertainty_cautions(
    posterior: Posterior, healthy: BoxCoxNormal, shares: Floats
) -> tuple[Caution, ...]:
    """A caution if the data leaves one of these quantiles wide open."""
    ends = posterior.credible_values(special.ndtri(shares), 0.9)
    width = np.diff(healthy.z_score(ends)).max(initial=0)
    if width <= _CAUTION_CI_WIDTH:
        return ()
    sentence = (
        "These results cannot tell the healthy from the sick: models that fit about equally well "
        f"put a limit {width:.1f} healthy SDs apart. Use more results, or fewer from the sick."
    )
    return (Caution("uncertain limit", sentence),)


def _fit_cautions(
    healthy_share: float, observed: Floats, expected: Floats, n: int
) -> Iterator[Caution]:
    if healthy_share < _CAUTION_HEALTHY_SHARE:
        yield Caution(
            "many sick",
            f"Only {healthy_share:.0%} of the results look healthy, so the wrong group may have "
            "been taken for the healthy one. Leave out wards or clinics with many sick patients.",
        )
    chance = np.sqrt(expected / n).sum() / 2
    misplaced = np.abs(observed - expected).sum() / 2
    if misplaced > np.hypot(chance, _CAUTION_MISFIT):
        yield Caution(
            "poor fit",
            f"The model misplaces {misplaced:.0%} of the results. Look at the figure for extra "
            "peaks, such as a second unit or assay, or a default value.",
        )


def through_limits(posterior: Posterior) -> BoxCoxNormal:
    """The Box-Cox normal through the posterior 2.5th, 50th and 97.5th percentiles."""
    lower, median, upper = posterior.healthy_values(np.array([-LIMIT_Z, 0, LIMIT_Z]))
    ratios = np.array([lower, upper]) / median
    if not ratios[0] < 1 < ratios[1]:
        raise InputError("No healthy part can be told apart. Look at the results' histogram.")
    bound = 1 / np.abs(np.log(ratios)).min()  # the root cannot lie further out
    power = optimize.brentq(lambda power: special.boxcox(ratios, power).sum(), -bound, bound)
    return BoxCoxNormal(power, float(median), float(special.boxcox(ratios[1], power)) / LIMIT_Z)
