"""The search for candidate models that explain a histogram."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Floats
from thyrolib.intervals.mixture import families
from thyrolib.intervals.mixture.bins import Bins
from thyrolib.intervals.mixture.families import Design, DiseaseFamily, design
from thyrolib.intervals.mixture.kernel import (
    ABSENT,
    DISTANCE,
    HEALTHY_SHAPE,
    HIGH,
    LIMIT_Z,
    LOW,
    MEDIAN,
    POWER,
    SHAPE,
    SPREAD,
    TOTAL,
    WEIGHT,
    WIDTH,
    find_mode,
)

# Starting guesses of the shares of results that are pathologically low and high.
_STARTS = ((0.04, 0.04), (0.25, 0.25), (0.04, 0.25), (0.25, 0.04), (0.08, 0.5), (0.45, 0.1))
_MOST_FITS = 140
_TURNS_FOR_RIVALS = (2, 4, 6)
# Distances between two healthy parts, in healthy SDs at the worse limit.
_SAME_MODE, _NEARBY, _RIVAL = 0.15, 0.4, 1.0


@dataclass(frozen=True, eq=False)
class Candidate:
    """One design at one of its posterior modes; see `find_mode` for the fields."""

    design: Design
    theta: Floats
    information: Floats
    log_evidence: float
    deviance: float

    def distance_to(self, other: "Candidate") -> float:
        """How far apart the two healthy parts are."""
        centre = abs(other.theta[MEDIAN] - self.theta[MEDIAN]) / math.exp(self.theta[SPREAD])
        return centre + LIMIT_Z * abs(other.theta[SPREAD] - self.theta[SPREAD])

    def covariance(self) -> Floats:
        """The covariance of ``theta`` in the normal approximation at this mode."""
        sd = self.design.prior_sd
        free = np.flatnonzero(sd)
        covariance = np.zeros((len(sd), len(sd)))
        symmetric = self.information + np.tril(self.information, -1).T
        covariance[free[:, None], free] = np.linalg.inv(symmetric)
        return covariance * sd * sd[:, None]


def search(bins: Bins, n: float) -> list[Candidate]:
    """Climb from several starts, then keep changing one part's family in the best candidates.

    The histogram counts as ``n`` results. The candidates are returned best first.
    """
    found: dict[Design, list[Candidate]] = {}
    waiting: list[Candidate] = []
    fits = 0

    def attempt(model: Design, start: Floats) -> None:
        nonlocal fits
        fits += 1
        layout = model.forms, model.powers, model.prior_mean, model.prior_sd, model.soft_limits
        theta, information, evidence, deviance = find_mode(
            start, *layout, bins.log_edges, bins.shares, n
        )
        # A misfit elsewhere must not buy the healthy part an absurd tail.
        if not math.isfinite(evidence) or theta[HEALTHY_SHAPE] > families.LARGEST_LOG_HEALTHY_SHAPE:
            return
        new = Candidate(model, theta, information, evidence + model.log_probability, deviance)
        modes = found.setdefault(model, [])
        for twin in [old for old in modes if old.distance_to(new) < _SAME_MODE]:
            if twin.log_evidence > new.log_evidence - 0.5:
                return
            modes.remove(twin)
            if twin in waiting:
                waiting.remove(twin)
        modes.append(new)
        waiting.append(new)

    for model, start in _starts(bins):
        attempt(model, start)
    if not waiting:
        raise InputError("No mixture describes these results. Look at their histogram.")
    turn = 0
    while waiting and fits < _MOST_FITS:
        turn += 1
        parent = max(waiting, key=_log_evidence)
        if turn in _TURNS_FOR_RIVALS:  # another reading of the data may only lack the right family
            rivals = [other for other in waiting if parent.distance_to(other) > _RIVAL]
            parent = max(rivals, key=_log_evidence, default=parent)
        waiting.remove(parent)
        for model in _neighbours(parent.design):
            if all(old.distance_to(parent) > _NEARBY for old in found.get(model, ())):
                attempt(model, _carried_over(parent, model))
    return sorted(chain.from_iterable(found.values()), key=_log_evidence, reverse=True)


def _log_evidence(candidate: Candidate) -> float:
    return candidate.log_evidence


def _starts(bins: Bins) -> Iterator[tuple[Design, Floats]]:
    below, edges = np.cumsum(bins.shares)[:-1], bins.log_edges[1:-1]
    for low, high in _STARTS:
        healthy = 1 - low - high
        shares = [low / 2, *(low + healthy * np.array([0.25, 0.5, 0.75])), 1 - high / 2]
        lowest, first, median, third, highest = np.interp(shares, below, edges)
        spread = max(third - first, np.diff(edges).min()) / 1.349
        for family in (families.GAUSSIAN_DISEASE, families.GRADED_DISEASE):
            model = design(families.BOX_COX_HEALTHY, family, family)
            theta = model.prior_mean.copy()
            theta[[TOTAL, MEDIAN, SPREAD]] = math.log(healthy), median, math.log(spread)
            for at, side, share, centre in ((LOW, -1, low, lowest), (HIGH, 1, high, highest)):
                reach = side * LIMIT_Z * spread
                distance = _box_cox(centre - median, family) / _box_cox(reach, family)
                theta[at + WEIGHT] = math.log(share / healthy)
                theta[at + DISTANCE] = math.log(max(distance, 0.8))
            yield model, theta


def _neighbours(model: Design) -> Iterator[Design]:
    yield from (design(healthy, model.low, model.high) for healthy in families.HEALTHY)
    yield from (design(model.healthy, low, model.high) for low in families.LOW_DISEASE)
    yield from (design(model.healthy, model.low, high) for high in families.HIGH_DISEASE)


def _carried_over(parent: Candidate, model: Design) -> Floats:
    """A start for ``model`` that leaves each part about where ``parent`` has it."""
    theta = parent.theta.copy()
    if model.healthy is not parent.design.healthy:
        theta[POWER : HEALTHY_SHAPE + 1] = model.prior_mean[POWER : HEALTHY_SHAPE + 1]
    sides = ((LOW, -1, parent.design.low, model.low), (HIGH, 1, parent.design.high, model.high))
    for at, side, old, new in sides:
        if old is new or new.form == ABSENT:
            continue
        theta[at + SHAPE] = model.prior_mean[at + SHAPE]
        if old.form == ABSENT:
            theta[at : at + SHAPE] = -4.0, *model.prior_mean[at + DISTANCE : at + SHAPE]
        elif old.power != new.power:
            reach = side * LIMIT_Z * math.exp(min(theta[SPREAD], 2))
            centre = math.exp(theta[at + DISTANCE]) * _box_cox(reach, old)
            log_centre = math.log(max(1 + centre, 0.1)) if old.power else min(centre, 10)
            theta[at + DISTANCE] = math.log(_box_cox(log_centre, new) / _box_cox(reach, new))
            theta[at + WIDTH] = model.prior_mean[at + WIDTH]
    return theta


def _box_cox(log_ratio: float, family: DiseaseFamily) -> float:
    return math.expm1(log_ratio) if family.power else log_ratio
