"""The EM method: a Gaussian mixture after Box-Cox, whose largest component is called healthy."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from thyrolib.compiling import compiled
from thyrolib.errors import InputError
from thyrolib.intervals.core.binning import at_shares
from thyrolib.intervals.core.cautions import fit_cautions
from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal, Part
from thyrolib.intervals.core.transformed import gaussian_on, working_scale

_BIN_SHARES = special.ndtr(np.linspace(-3.6, 3.6, 49))
_MOST_COMPONENTS = 6
_MOST_ITERATIONS = 1000
_CONVERGED = 1e-8  # gain in log-likelihood per result
_LEAST_SD = 0.02
_FAR = 1e3


@dataclass(frozen=True, eq=False, kw_only=True)
class EMModel(BoxCoxModel):
    """A Gaussian mixture on a transformed scale.

    Attributes
    ----------
    scale
        The transformation; the components are Gaussian in its z-scores.
    weights, means, sds
        The components, largest first.
    """

    scale: BoxCoxNormal
    weights: Floats
    means: Floats
    sds: Floats

    def parts(self) -> tuple[Part, ...]:
        def part(index: int) -> Part:
            mean, sd = self.means[index], self.sds[index]
            return Part(
                f"Component {index + 1}",
                float(self.weights[index]),
                lambda values: special.ndtr((self.scale.z_score(values) - mean) / sd),
            )

        return (*super().parts(), *map(part, range(1, len(self.weights))))


def fit(table: FrequencyTable, *, components: int = 3) -> EMModel:
    """Fit a Gaussian mixture to the Box-Cox transformed results by expectation-maximisation.

    Each result counts as lying somewhere in its bin, so a component cannot collapse onto one
    rounded value, and censored results fill the open bins at the ends.

    Parameters
    ----------
    components
        The number of Gaussians. Zhong 2023 shows three.
    """
    if not (isinstance(components, int | np.integer) and 2 <= components <= _MOST_COMPONENTS):
        raise InputError(
            f"components must be a whole number from 2 to {_MOST_COMPONENTS}, got {components!r}."
        )
    scale = working_scale(table, boxcox=True)
    chosen = at_shares(table, _BIN_SHARES)
    edges = np.concatenate([[-_FAR], scale.z_score(table.edges[chosen]), [_FAR]])
    shares = np.diff(table.cumulative[chosen], prepend=0, append=1)

    # Start from slices of the ranked results, the middle one the largest.
    cuts = special.ndtr(np.linspace(-2.5, 2.5, components + 1))
    weights = np.diff(cuts) / np.ptp(cuts)
    means = np.interp((cuts[1:] + cuts[:-1]) / 2, table.cumulative[chosen], edges[1:-1])
    sds = np.full(components, 0.7)
    _iterate(edges, shares, weights, means, sds)

    order = np.argsort(-weights)
    weights, means, sds = weights[order], means[order], sds[order]
    healthy = gaussian_on(scale, means[0], sds[0])
    return EMModel(
        healthy=healthy,
        healthy_share=float(weights[0]),
        cautions=fit_cautions(table, healthy, weights[0]),
        scale=scale,
        weights=weights,
        means=means,
        sds=sds,
    )


@compiled(nogil=True, error_model="numpy")
def _iterate(edges: Floats, shares: Floats, weights: Floats, means: Floats, sds: Floats) -> None:
    """Improve the components in place until the likelihood stops rising."""
    # For each component and bin: the integrals of 1, z and z squared over the normal density.
    moments = np.empty((len(weights), len(shares), 3))
    mixture = np.empty(len(shares))
    previous = -np.inf
    for _ in range(_MOST_ITERATIONS):
        mixture[:] = 1e-300
        for k in range(len(weights)):
            z_low, cdf_low, pdf_low = 0.0, 0.0, 0.0
            for i in range(len(shares)):
                z = (edges[i + 1] - means[k]) / sds[k]
                cdf = 0.5 * math.erfc(-z / math.sqrt(2))
                pdf = math.exp(-z * z / 2) / math.sqrt(2 * math.pi)
                moments[k, i, 0] = cdf - cdf_low
                moments[k, i, 1] = pdf_low - pdf
                moments[k, i, 2] = cdf - cdf_low + z_low * pdf_low - z * pdf
                mixture[i] += weights[k] * (cdf - cdf_low) + 1e-13
                z_low, cdf_low, pdf_low = z, cdf, pdf
        likelihood = 0.0
        for i in range(len(shares)):
            likelihood += shares[i] * math.log(mixture[i])
        if likelihood - previous < _CONVERGED:
            return
        previous = likelihood
        for k in range(len(weights)):
            total, first, second = 1e-300, 0.0, 0.0
            for i in range(len(shares)):
                total += shares[i] / mixture[i] * moments[k, i, 0]
                first += shares[i] / mixture[i] * moments[k, i, 1]
                second += shares[i] / mixture[i] * moments[k, i, 2]
            variance = second / total - (first / total) ** 2
            weights[k] *= total
            means[k] += sds[k] * first / total
            sds[k] = max(sds[k] * math.sqrt(max(variance, 0.0)), _LEAST_SD)
