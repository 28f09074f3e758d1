"""The search for candidate models that explain a histogram."""

import math
from typing import Any, NamedTuple

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.intervals.mixture.curves import ABSENT, CDFS
from thyrolib.intervals.mixture.families import GAUSSIAN, GRADED, SHAPE, Designs
from thyrolib.intervals.mixture.kernel import (
    DISTANCE,
    HIGH,
    LIMIT_Z,
    LOW,
    MEDIAN,
    N_PARAMETERS,
    POWER,
    SPREAD,
    TOTAL,
    WEIGHT,
    WIDTH,
    Histogram,
    climb,
)

# Starting guesses of the shares of results that are pathologically low and high.
_STARTS = np.array([(4, 4), (25, 25), (4, 25), (25, 4), (8, 50), (45, 10)] * 2) / 100
_STARTING_DESIGNS = np.repeat(
    [np.ravel_multi_index((0, family, family), SHAPE) for family in (GAUSSIAN, GRADED)], 6
)
_TURNS = 6
_TURNS_FOR_RIVALS = (1, 3)
_MOST_FITS = len(_STARTS) + _TURNS * sum(SHAPE)
_HOPELESS = 25  # log evidence behind the best
# Distances between two healthy parts, in healthy SDs at the worse limit.
_SAME_MODE, _NEARBY, _RIVAL = 0.15, 0.4, 0.7

_kernel = compiled(nogil=True, error_model="numpy")


class Candidates(NamedTuple):
    """Posterior modes, a row each, with the rows of their designs; see `climb`."""

    designs: Counts
    modes: Floats
    informations: Floats
    log_evidence: Floats
    deviance: Floats

    def take(self, rows: Counts) -> "Candidates":
        """Some of the rows."""
        columns: list[np.ndarray] = [column[rows] for column in self]
        return type(self)(*columns)


def search(designs: Designs, histogram: Histogram, turns: int = _TURNS) -> Candidates:
    """Climb from several starts, then keep changing one part's family in the best candidates.

    The candidates that matter are returned best first, with each mode of a design once.
    """
    rows, modes = np.zeros(_MOST_FITS, np.int64), np.empty((_MOST_FITS, N_PARAMETERS))
    informations = np.zeros((_MOST_FITS, N_PARAMETERS, N_PARAMETERS))
    evidence, deviance = np.full(_MOST_FITS, -np.inf), np.zeros(_MOST_FITS)
    found = Candidates(rows, modes, informations, evidence, deviance)
    done, fits, spent = 0, len(_STARTS), np.zeros(_MOST_FITS, np.bool_)
    rows[:fits], modes[:fits] = _STARTING_DESIGNS, _starts(designs, histogram)
    fields: list[Any] = [*found, *designs[1:], CDFS, *histogram]
    for turn in range(turns + 1):
        if turn:
            # Another reading of the data may only lack the right family.
            slack = _HOPELESS + histogram.n / 100 if turn - 1 in _TURNS_FOR_RIVALS else 0.0
            done, fits = fits, _propose(rows, modes, evidence, spent, fits, slack, *designs[:4])
        climb(done, fits, *fields)
    if np.isinf(evidence).all():
        raise InputError("No mixture describes these results. Look at their histogram.")
    return found.take(_distinct(rows, modes, evidence, np.argsort(-evidence, kind="stable")))


def _starts(designs: Designs, histogram: Histogram) -> Floats:
    below, edges = np.cumsum(histogram.shares)[:-1], histogram.log_edges[1:-1]
    low, high = _STARTS.T
    healthy = 1 - low - high
    shares = [low / 2, *(low + healthy * quarter / 4 for quarter in (1, 2, 3)), 1 - high / 2]
    lowest, first, median, third, highest = np.interp(shares, below, edges)
    spread = np.maximum(third - first, np.diff(edges).min()) / 1.349
    theta = designs.prior_mean[_STARTING_DESIGNS]
    theta[:, TOTAL], theta[:, MEDIAN], theta[:, SPREAD] = np.log(healthy), median, np.log(spread)
    linear = designs.powers[_STARTING_DESIGNS, 1] == 1
    for at, side, share, centre in ((LOW, -1, low, lowest), (HIGH, 1, high, highest)):
        offset, limit = centre - median, side * LIMIT_Z * spread
        distance = np.where(linear, np.expm1(offset) / np.expm1(limit), offset / limit)
        theta[:, at + WEIGHT] = np.log(share / healthy)
        theta[:, at + DISTANCE] = np.log(np.maximum(distance, 0.8))
    return theta


@_kernel
def _distance(modes: Floats, one: int, other: int) -> float:
    """How far apart two healthy parts are."""
    centres = abs(modes[other, MEDIAN] - modes[one, MEDIAN]) * math.exp(-modes[one, SPREAD])
    return centres + LIMIT_Z * abs(modes[other, SPREAD] - modes[one, SPREAD])


@_kernel
def _propose(
    rows: Counts,
    modes: Floats,
    evidence: Floats,
    spent: np.ndarray,
    fits: int,
    rival_slack: float,
    families: Counts,
    curves: Counts,
    powers: Floats,
    prior_mean: Floats,
) -> int:
    """Append the untried neighbours of the best candidate not yet ``spent``; return the new count.

    With ``rival_slack``, it is the best that puts the healthy elsewhere and is no further behind.
    """
    best, parent = int(evidence.argmax()), -1
    least = evidence[best] - (rival_slack or _HOPELESS)
    for c in range(fits):
        eligible = not spent[c] and (not rival_slack or _distance(modes, best, c) > _RIVAL)
        if eligible and evidence[c] > least:
            parent, least = c, evidence[c]
    if parent < 0:
        return fits
    own, tried = rows[parent], np.zeros(len(families), np.bool_)
    for c in range(fits):
        if _distance(modes, parent, c) < _NEARBY:
            tried[rows[c]] = True
            spent[c] |= rows[c] == own
    for row in range(len(families)):
        changes = 0
        for part in range(3):
            changes += families[row, part] != families[own, part]
        if changes != 1 or tried[row]:
            continue
        # The start leaves each part about where the parent has it.
        rows[fits] = row
        for j in range(N_PARAMETERS):
            modes[fits, j] = modes[parent, j]
        if curves[row, 0] != curves[own, 0]:
            modes[fits, POWER] = prior_mean[row, POWER]
        for part, at, side in ((1, LOW, -1), (2, HIGH, 1)):
            if curves[own, part] == ABSENT:
                modes[fits, at + WEIGHT] -= 1
            elif powers[row, part] != powers[own, part]:
                limit = side * LIMIT_Z * math.exp(min(modes[parent, SPREAD], 2))
                distance = math.exp(modes[parent, at + DISTANCE])
                if powers[own, part]:
                    distance = math.log(max(1 + distance * math.expm1(limit), 0.1)) / limit
                else:
                    distance = math.expm1(min(distance * limit, 10)) / math.expm1(limit)
                modes[fits, at + DISTANCE] = math.log(distance)
                modes[fits, at + WIDTH] = prior_mean[row, at + WIDTH]
        fits += 1
    return fits


@_kernel
def _distinct(rows: Counts, modes: Floats, evidence: Floats, best_first: Counts) -> Counts:
    kept, count = np.empty(len(rows), np.int64), 0
    for c in best_first:
        is_new = evidence[c] > evidence[best_first[0]] - _HOPELESS
        for k in kept[:count]:
            is_new &= rows[k] != rows[c] or _distance(modes, k, c) >= _SAME_MODE
        kept[count] = c
        count += is_new
    return kept[:count]
