"""A risk of any smooth shape: a penalised spline, averaged over its scale and its stiffness.

The log odds are a cubic spline in the marker, whose slopes have the priors of `smoothness`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, logsumexp, ndtr, softmax

from thyrolib.cutoff.regression.laplace import (
    COVARIATE_SD,
    LEVEL_SD,
    Floats,
    Regression,
    regress,
)
from thyrolib.cutoff.regression.smoothness import FLEXIBLE, STIFF, SlopePrior
from thyrolib.cutoff.sample import Sample
from thyrolib.cutoff.scales import Scale, scales_of

_SEGMENTS = 20
_POOLS_PER_SEGMENT = 16
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(15)


@dataclass(frozen=True, eq=False)
class _Spline:
    """The fits on one scale: a level and the slopes, for each of the priors."""

    scale: Scale
    centre: Floats
    means: Floats
    covariances: Floats
    log_evidences: Floats

    def design(self, marker: ArrayLike) -> Floats:
        return _ramps(_position(self.scale, marker)) - self.centre


@dataclass(frozen=True, eq=False)
class SmoothRisk:
    """The posterior of the curve for a person with average covariates.

    ``log_none`` and ``log_smooth`` are the log marginal likelihoods of a constant and of the curve.
    """

    splines: tuple[_Spline, ...]
    weights: Floats
    log_none: float
    log_smooth: float

    def risk(self, marker: ArrayLike) -> Floats:
        """The posterior mean risk, in the shape of ``marker``."""
        means, spreads = self._components(np.ravel(marker), None)
        risks = expit(means[..., None] + spreads[..., None] * _NODES) @ _NODE_WEIGHTS
        return (self.weights @ risks / _NODE_WEIGHTS.sum()).reshape(np.shape(marker))[()]

    def log_odds(
        self, marker: Floats, probabilities: list[float], *, reference: float | None = None
    ) -> Floats:
        """Quantiles of the log odds, or of their ratio to a reference's: a row for each marker."""
        means, spreads = (each[..., None] for each in self._components(marker, reference))
        low, high = (means - 6 * spreads).min(axis=0), (means + 6 * spreads).max(axis=0)
        for _ in range(30):
            middle = (low + high) / 2
            below = np.tensordot(self.weights, ndtr((middle - means) / spreads), 1) < probabilities
            low, high = np.where(below, middle, low), np.where(below, high, middle)
        return (low + high) / 2

    def averages(self, markers: Floats) -> tuple[Floats, Floats]:
        """The posterior mean and covariance of the log odds, averaged along each row."""
        designs = [spline.design(markers).mean(axis=1) for spline in self.splines]
        pairs = list(zip(self.splines, designs, strict=True))
        means = np.concatenate([spline.means @ rows.T for spline, rows in pairs])
        within = np.concatenate([rows @ spline.covariances @ rows.T for spline, rows in pairs])
        apart = means - self.weights @ means
        covariance = np.tensordot(self.weights, within, 1) + apart.T * self.weights @ apart
        return self.weights @ means, covariance

    def _components(self, marker: Floats, reference: float | None) -> tuple[Floats, Floats]:
        means, variances = [], []
        for spline in self.splines:
            rows = spline.design(marker) - (0 if reference is None else spline.design(reference))
            means.append(spline.means @ rows.T)
            variances.append((rows @ spline.covariances * rows).sum(axis=-1))
        return np.concatenate(means), np.sqrt(np.concatenate(variances).clip(1e-24))


def fit_smooth_risk(sample: Sample) -> SmoothRisk:
    """Fit the curve, adjusted for the sample's covariates."""
    marker, covariates, events, people = rows = sample.rows()
    constant = regress(np.empty((0, marker.size)), covariates, events, people)
    # Bends are made in normal scores, where steepness means the same for any marker. The other
    # scales are for what is simple in them alone, such as a line across a gap in the results.
    scores, *others = scales_of(sample)
    splines = [_fit_spline(scores, FLEXIBLE, *rows)]
    splines += [_fit_spline(scale, STIFF, *rows) for scale in others]
    log_evidences = np.concatenate([spline.log_evidences for spline in splines])
    # The level has the prior of the step model's two risks, mixed equally: density (1 - log p) / 2.
    # Comparisons with the step then turn on the shape alone.
    level, risk = constant.mean[0], expit(constant.mean[0])
    shared = np.log(risk * (1 - risk) * (1 - np.log(risk)) / 2 * np.sqrt(2 * np.pi))
    shared += (level / LEVEL_SD) ** 2 / 2 - len(covariates) * np.log(COVARIATE_SD)
    priors = FLEXIBLE + STIFF * len(others)
    shares = np.array([prior.weight for prior in priors])
    log_smooth = logsumexp(log_evidences, b=shares / shares.sum())
    weights = softmax(np.where([prior.is_local for prior in priors], -np.inf, log_evidences))
    return SmoothRisk(tuple(splines), weights, constant.log_evidence + shared, log_smooth + shared)


def _fit_spline(
    scale: Scale,
    priors: list[SlopePrior],
    marker: Floats,
    covariates: Floats,
    events: Floats,
    people: Floats,
) -> _Spline:
    position = _position(scale, marker)
    if not len(covariates):  # neighbours can then be pooled, so that size costs nothing
        starts = np.flatnonzero(np.diff(np.floor(position * _POOLS_PER_SEGMENT), prepend=-1))
        total, events, people = np.add.reduceat([position * people, events, people], starts, axis=1)
        position, covariates = total / people, covariates[:, starts]
    ramps = _ramps(position)
    centre = people @ ramps / people.sum()
    centre[0] = 0
    regression = Regression(np.vstack([(ramps - centre).T, covariates]), events, people)
    spread = np.sqrt(np.cov(position, aweights=people, ddof=0))
    size = centre.size
    z = (np.arange(size - 1) - 0.5 - np.average(position, weights=people)) / spread
    precision = np.diag([LEVEL_SD**-2] * size + [COVARIATE_SD**-2] * len(covariates))
    fits, log_evidences, start = [], [], regression.start()
    for prior in priors:
        slopes = np.linalg.inv(prior.covariance(z) / spread**2)
        precision[1:size, 1:size] = slopes
        fits.append(fit := regression.fit(precision, start, tolerance=0.1))
        log_evidences.append(fit.log_evidence + np.linalg.slogdet(slopes)[1] / 2)
        start = fit.expansion
    means = np.array([fit.mean[:size] for fit in fits])
    covariances = np.array([fit.covariance[:size, :size] for fit in fits])
    return _Spline(scale, centre, means, covariances, np.array(log_evidences))


def _position(scale: Scale, marker: ArrayLike) -> Floats:
    """The marker in segments from the start of the scale."""
    low, high = scale([scale.low, scale.high])
    return (scale(marker) - low) / (high - low) * _SEGMENTS


def _ramps(position: Floats) -> Floats:
    """A constant, then running sums of cubic B-splines, whose coefficients are the slopes."""
    # Each ramp climbs from 0 to 1 over three segments, and is symmetric about its middle.
    along = (position[..., None] - np.arange(-3, _SEGMENTS)).clip(0, 3)
    nearer = np.minimum(along, 3 - along)
    past = (nearer - 1).clip(0)
    climbed = (nearer * nearer * nearer - 3 * past * past * past) / 6
    return np.where(along < 1.5, climbed, 1 - climbed)
