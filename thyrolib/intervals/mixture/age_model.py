"""The mixture with four of its parameters as smooth functions of age.

The healthy median and spread and the two pathological weights follow penalised natural splines in
the square root of age, which bends faster in childhood. The shapes are shared by all ages, and the
pathological parts keep their place relative to the healthy one.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import optimize

from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.mixture.bins import Bins
from thyrolib.intervals.mixture.families import Design
from thyrolib.intervals.mixture.kernel import (
    HIGH,
    LOW,
    MEDIAN,
    N_PARAMETERS,
    SPREAD,
    TOTAL,
    WEIGHT,
    linearise,
    working_space,
)
from thyrolib.intervals.mixture.posterior import Posterior, evidence_weights

_WAVES = 12
_CURVES = (MEDIAN, SPREAD, LOW + WEIGHT, HIGH + WEIGHT)
# Prior SDs of each curve's straight rise over the age range, and the bends to choose from. The
# median's are in healthy SDs; the others' in log units.
_RISE_SD = np.array([2.0, 0.3, 1.0, 1.0])
_MEDIAN_BENDS, _SPREAD_BENDS, _WEIGHT_BEND = (0.1, 0.3, 1.0, 3.0), (0.03, 0.1, 0.3), 0.3
_MOST_DESIGNS = 8


@dataclass(frozen=True, eq=False)
class AgeGroups:
    """Narrow age groups, each with its mean age, effective size and histogram."""

    ages: Floats
    sizes: Floats
    bins: list[Bins]
    age_range: tuple[float, float]

    def basis(self, ages: Floats) -> Floats:
        """A line and damped sine waves, centred: a natural smoothing spline's prior."""

        def uncentred(at: Floats) -> Floats:
            youngest, oldest = np.sqrt(self.age_range)
            position = (np.sqrt(at)[:, None] - youngest) / (oldest - youngest)
            waves = np.arange(1, _WAVES + 1)
            return np.hstack([position, np.sin(np.pi * waves * position) / waves**2])

        return uncentred(ages) - np.average(uncentred(self.ages), axis=0, weights=self.sizes)


@dataclass(frozen=True, eq=False)
class _Curves:
    """One design's posterior mode over coefficients that are each standard normal a priori."""

    design: Design
    scales: Floats
    coefficients: Floats
    covariance: Floats
    log_evidence: float


@dataclass(frozen=True, eq=False)
class AgeModel:
    """Several designs' curves, weighted by their evidence."""

    groups: AgeGroups
    curves: list[_Curves]
    weights: Floats
    unit: float

    def posterior_at(self, age: float) -> Posterior:
        """The mixture's posterior for people of one age."""
        basis = self.groups.basis(np.array([age]))
        modes, covariances = [], []
        for curve in self.curves:
            loading = _loadings(curve.design, curve.scales, basis)[0]
            used = loading.shape[1]
            modes.append(curve.design.prior_mean + loading @ curve.coefficients[:used])
            covariances.append(loading @ curve.covariance[:used, :used] @ loading.T)
        designs = [curve.design for curve in self.curves]
        return Posterior(designs, self.weights, np.array(modes), np.array(covariances), self.unit)


def fit_age_model(groups: AgeGroups, pooled: Posterior, trends: Floats) -> AgeModel:
    """Fit the curves, starting from a fit of the results with their rough age trends removed.

    ``trends`` has the basis coefficients of the rough log median and log spread as two rows.
    """
    best_first = np.argsort(-pooled.weights)[:_MOST_DESIGNS]
    spread = np.exp(pooled.modes[best_first[0], SPREAD])

    def climb(candidate: int, median_bend: float, spread_bend: float) -> _Curves:
        bends = np.array([median_bend, spread_bend, _WEIGHT_BEND, _WEIGHT_BEND])
        scales = np.column_stack([_RISE_SD, np.tile(bends[:, None], _WAVES)])
        scales[0] *= spread
        design = pooled.designs[candidate]
        shared = (pooled.modes[candidate] - design.prior_mean) / np.maximum(design.prior_sd, 1e-9)
        start = np.concatenate([shared, (trends / scales[:2]).ravel(), np.zeros(scales[2:].size)])
        return _find_curves(groups, design, scales, start, pooled.unit)

    fitted = lru_cache(climb)
    leader, middle = best_first[0], _SPREAD_BENDS[1]
    median_bend = max(_MEDIAN_BENDS, key=lambda bend: fitted(leader, bend, middle).log_evidence)
    spread_bend = max(_SPREAD_BENDS, key=lambda b: fitted(leader, median_bend, b).log_evidence)
    curves = [fitted(candidate, median_bend, spread_bend) for candidate in best_first]
    weights = evidence_weights([curve.log_evidence for curve in curves])
    kept = [curve for curve, weight in zip(curves, weights, strict=True) if weight]
    return AgeModel(groups, kept, weights[weights > 0], pooled.unit)


def _loadings(design: Design, scales: Floats, basis: Floats) -> Floats:
    """For each age, the matrix that turns the coefficients into the mixture's parameters."""
    by_curve = np.zeros((len(basis), N_PARAMETERS, *scales.shape))
    for curve, parameter in enumerate(_CURVES):
        if design.prior_sd[parameter]:
            by_curve[:, parameter, curve] = basis * scales[curve]
    shared = np.tile(np.diag(design.prior_sd), (len(basis), 1, 1))
    return np.concatenate([shared, by_curve.reshape(len(basis), N_PARAMETERS, -1)], axis=2)


def _find_curves(
    groups: AgeGroups, design: Design, scales: Floats, start: Floats, unit: float
) -> _Curves:
    count = len(groups.ages)
    # Each group has a total of its own, since the parts' weights change with age.
    totals = np.zeros((count, N_PARAMETERS, count))
    totals[np.arange(count), TOTAL, np.arange(count)] = 0.2
    loadings = np.concatenate([_loadings(design, scales, groups.basis(groups.ages)), totals], 2)
    stacked = loadings.reshape(-1, loadings.shape[2])
    soft_limits = design.soft_limits * [1, np.sqrt(count)]  # so that in all they count once
    histograms = [
        (bins.log_edges + np.log(bins.unit / unit), bins.shares, n, working_space(len(bins.shares)))
        for bins, n in zip(groups.bins, groups.sizes, strict=True)
    ]

    @lru_cache(1)
    def terms(point: bytes) -> tuple[float, Floats, Floats]:
        coefficients = np.frombuffer(point)
        cost = float(coefficients @ coefficients) / 2
        gradients, informations = [], []
        thetas = design.prior_mean + loadings @ coefficients
        for theta, histogram in zip(thetas, histograms, strict=True):
            cost += sum(linearise(theta, design.forms, design.powers, soft_limits, *histogram)) / 2
            _, _, jacobian, residual, precision = histogram[-1]
            gradients.append(jacobian @ residual)
            informations.append(jacobian * precision @ jacobian.T)
        information = stacked.T @ (np.array(informations) @ loadings).reshape(stacked.shape)
        gradient = coefficients - np.concatenate(gradients) @ stacked
        return cost, gradient, information + np.eye(len(coefficients))

    found = optimize.minimize(
        lambda x: terms(x.tobytes())[:2],
        np.append(start, np.zeros(count)),
        jac=True,
        hess=lambda x: terms(x.tobytes())[2],
        method="trust-exact",
        options={"gtol": 0.05, "maxiter": 50},
    )
    evidence = design.log_probability - found.fun - np.linalg.slogdet(found.hess)[1] / 2
    return _Curves(design, scales, found.x, np.linalg.inv(found.hess), evidence)
