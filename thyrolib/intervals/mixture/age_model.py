"""The mixture with five of its parameters as smooth functions of age.

The healthy median, spread and power and the two pathological weights follow penalised splines in
the square root of age. How far the first two may bend is learnt age by age, so that they can turn
sharply at puberty and still lie flat in middle age. The shapes are shared by all ages, and the
pathological parts keep their place relative to the healthy one.
"""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import optimize

from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.mixture.bins import Bins
from thyrolib.intervals.mixture.curves import CDFS
from thyrolib.intervals.mixture.families import Designs
from thyrolib.intervals.mixture.kernel import (
    HIGH,
    LOW,
    MEDIAN,
    N_PARAMETERS,
    POWER,
    SPREAD,
    TOTAL,
    WEIGHT,
    linearise,
    working_space,
)
from thyrolib.intervals.mixture.posterior import Posterior


class _Spline(NamedTuple):
    """A parameter's knots, as one in so many groups, and the prior SDs of its slope and bends.

    The SDs are per root year: the median's in healthy SDs, and the others' in their own units.
    """

    parameter: int
    stride: int
    slope: float
    bend: float


_SPLINES = (
    _Spline(MEDIAN, 1, 1.0, 4.0),
    _Spline(SPREAD, 2, 0.1, 0.5),
    _Spline(POWER, 8, 0.05, 0.05),
    _Spline(LOW + WEIGHT, 8, 0.3, 0.3),
    _Spline(HIGH + WEIGHT, 8, 0.3, 0.3),
)
_ADAPTIVE = (MEDIAN, SPREAD)
_ROUNDS = 5
_NEARBY = 0.5  # root years over which the freedom to bend is shared
_PULL_OF_ALL_AGES = 0.2  # in knots' worth of evidence
_MOST_DESIGNS = 6


@dataclass(frozen=True, eq=False)
class AgeGroups:
    """Narrow age groups, each with its mean age, effective size and histogram."""

    ages: Floats
    sizes: Floats
    bins: list[Bins]

    @cached_property
    def columns(self) -> tuple[np.ndarray, Floats, Floats]:
        """Each spline coefficient's parameter, knot (0 for the slope) and first prior SD."""
        roots, columns = np.sqrt(self.ages), []
        for parameter, stride, slope, bend in _SPLINES:
            knots = roots[stride:-1:stride]
            spans = np.diff(np.concatenate([roots[:1], knots, roots[-1:]]))
            scales = np.append(slope, bend * np.sqrt((spans[1:] + spans[:-1]) / 2))
            columns.append((np.full(len(scales), parameter), np.append(0, knots), scales))
        parameters, knots, scales = map(np.concatenate, zip(*columns, strict=True))
        return parameters, knots, scales

    def basis(self, ages: Floats) -> Floats:
        """A line and a hinge at each knot, centred on the results."""
        return self._hinges(ages) - self._centre

    @cached_property
    def _centre(self) -> Floats:
        return np.average(self._hinges(self.ages), axis=0, weights=self.sizes)

    def _hinges(self, ages: Floats) -> Floats:
        # Hinges open away from the median age, so that the slope is the one there.
        middle, knots = np.sqrt(np.median(self.ages)), self.columns[1]
        outward = np.where((knots > 0) & (knots < middle), -1, 1)
        return np.maximum(outward * (np.sqrt(ages)[:, None] - knots), 0)


class _Curves(NamedTuple):
    """One design's posterior mode, over coefficients that are each standard normal a priori.

    They are those of the splines, the shared parameters, and each group's own total.
    """

    coefficients: Floats
    covariance: Floats


@dataclass(frozen=True, eq=False)
class AgeModel:
    """The curves of the designs in ``pooled``, which also gives their weights."""

    groups: AgeGroups
    scales: Floats
    curves: list[_Curves]
    pooled: Posterior

    def posterior_at(self, age: float) -> Posterior:
        """The mixture's posterior for people of one age."""
        designs, modes, covariances = self.pooled.designs, [], []
        basis = self.groups.basis(np.array([age])) * self.scales
        for mean, sd, curve in zip(designs.prior_mean, designs.prior_sd, self.curves, strict=True):
            loading = _loadings(self.groups, sd, basis)[0]
            used = loading.shape[1]
            modes.append(mean + loading @ curve.coefficients[:used])
            covariances.append(loading @ curve.covariance[:used, :used] @ loading.T)
        return replace(self.pooled, modes=np.array(modes), covariances=np.array(covariances))


def fit_age_model(groups: AgeGroups, pooled: Posterior, trends: Floats) -> AgeModel:
    """Fit the curves, starting from a fit of the results with their rough age trends removed.

    ``trends`` has each group's rough log median and log spread, less their means, as two rows.
    """
    best = np.arange(min(len(pooled.weights), _MOST_DESIGNS))
    weights, designs = pooled.weights[best] / pooled.weights[best].sum(), pooled.designs.take(best)
    parameters, _, scales = groups.columns
    spread = np.exp(pooled.modes[0, SPREAD])
    first_scales = scales = scales * np.where(parameters == MEDIAN, spread, 1)
    splines = np.zeros(len(scales))
    for parameter, trend, unit in zip(_ADAPTIVE, trends, (spread, 1), strict=True):
        basis = (groups.basis(groups.ages) * scales)[:, parameters == parameter] / unit
        weighted = basis.T * groups.sizes / 2
        information = weighted @ basis + np.eye(len(weighted))
        splines[parameters == parameter] = np.linalg.solve(information, weighted @ trend / unit)

    def start(design: int) -> Floats:
        offsets = pooled.modes[design] - designs.prior_mean[design]
        shared = offsets / np.where(designs.prior_sd[design], designs.prior_sd[design], np.inf)
        return np.concatenate([splines, shared, np.zeros(len(groups.ages))])

    point = start(0)
    for _ in range(_ROUNDS):
        curves = _find_curves(groups, designs, 0, scales, point, pooled.unit)
        learnt = first_scales * _freedom_to_bend(groups, scales / first_scales, curves)
        splines = curves.coefficients[: len(scales)] * scales / learnt
        point, scales = np.append(splines, curves.coefficients[len(scales) :]), learnt
    each = [_find_curves(groups, designs, d, scales, start(d), pooled.unit) for d in best.tolist()]
    return AgeModel(groups, scales, each, replace(pooled, designs=designs, weights=weights))


def _freedom_to_bend(groups: AgeGroups, factors: Floats, curves: _Curves) -> Floats:
    """MacKay's update of the factors on the bends' prior SDs, pooled over nearby knots."""
    parameters, knots, _ = groups.columns
    squares = (curves.coefficients[: len(knots)] * factors) ** 2
    determined = 1 - np.diag(curves.covariance)[: len(knots)]
    learnt = factors.copy()
    for parameter in _ADAPTIVE:
        own = (parameters == parameter) & (knots > 0)
        overall = (squares[own].sum() + 1e-3) / (determined[own].sum() + 0.1)
        near = np.exp(-(((knots[own, None] - knots[own]) / _NEARBY) ** 2) / 2)
        pull = _PULL_OF_ALL_AGES
        learnt[own] = np.sqrt(
            (near @ squares[own] + pull * overall) / (near @ determined[own] + pull)
        )
    return learnt


def _loadings(groups: AgeGroups, prior_sd: Floats, basis: Floats) -> Floats:
    """For each age, the matrix that turns the coefficients into the mixture's parameters."""
    moved = (groups.columns[0] == np.arange(N_PARAMETERS)[:, None]) & (prior_sd[:, None] > 0)
    shared = np.broadcast_to(np.diag(prior_sd), (len(basis), N_PARAMETERS, N_PARAMETERS))
    return np.concatenate([basis[:, None] * moved, shared], axis=2)


def _find_curves(
    groups: AgeGroups, designs: Designs, design: int, scales: Floats, start: Floats, unit: float
) -> _Curves:
    count = len(groups.ages)
    # Each group has a total of its own, since the parts' weights change with age.
    totals = np.zeros((count, N_PARAMETERS, count))
    totals[np.arange(count), TOTAL, np.arange(count)] = 0.2
    basis = groups.basis(groups.ages) * scales
    loadings = np.concatenate([_loadings(groups, designs.prior_sd[design], basis), totals], 2)
    stacked = loadings.reshape(-1, loadings.shape[2])
    layout = designs.curves[design], designs.powers[design], designs.skew_bounds[design], CDFS
    histograms = [
        replace(bins, log_edges=bins.log_edges + np.log(bins.unit / unit)).histogram(n)
        for bins, n in zip(groups.bins, groups.sizes, strict=True)
    ]
    spaces = [working_space(len(histogram.shares)) for histogram in histograms]

    @lru_cache(1)
    def terms(point: bytes) -> tuple[float, Floats, Floats]:
        coefficients = np.frombuffer(point)
        cost = float(coefficients @ coefficients) / 2
        gradients, informations = [], []
        thetas = designs.prior_mean[design] + loadings @ coefficients
        for theta, histogram, work in zip(thetas, histograms, spaces, strict=True):
            # The soft limits are shared out, so that in all they count once.
            cost += sum(linearise(theta, *layout, histogram, work, 1 / count)) / 2
            gradients.append(work.jacobian @ work.residual)
            informations.append(work.jacobian * work.precision @ work.jacobian.T)
        information = stacked.T @ (np.array(informations) @ loadings).reshape(stacked.shape)
        gradient = coefficients - np.concatenate(gradients) @ stacked
        return cost, gradient, information + np.eye(len(coefficients))

    def stop_once_settled(intermediate_result: optimize.OptimizeResult) -> None:
        _, gradient, information = terms(intermediate_result.x.tobytes())
        if gradient @ np.linalg.solve(information, gradient) < 0.2:
            raise StopIteration

    found = optimize.minimize(
        lambda x: terms(x.tobytes())[:2],
        start,
        jac=True,
        hess=lambda x: terms(x.tobytes())[2],
        method="dogleg",
        callback=stop_once_settled,
        options={"initial_trust_radius": 3.0, "maxiter": 30},
    )
    return _Curves(found.x, np.linalg.inv(terms(found.x.tobytes())[2]).astype(float))
