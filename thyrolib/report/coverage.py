"""Does an interval fit the healthy of every group that it covers? The one test of that.

On the scale where the fitted healthy are standard normal, each group's histogram is described by
a normal healthy part with sick on either side, in shares of the group's own. So more disease is not
taken for another healthy range. Groups are measured against the same description of everyone, which
cancels what it gets wrong in all alike. A hundred groups take a few milliseconds.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from thyrolib.censoring import ABOVE, BELOW, Results
from thyrolib.intervals import IntervalFit
from thyrolib.intervals.core.frequency import Counts, Floats

# About twice the 2.5% intended. Two equal groups have only 5% beyond a limit between them, however
# far apart they lie, so a limit that is half an SD too far out for a group counts too.
MOST_BEYOND, LEAST_BEYOND = 0.045, 0.007
# Among all the comparisons of one check. It is strict because some of the sick always lie among
# the healthy, where more of them in one group add to what chance does.
FALSE_ALARMS = 0.001
FEWEST_TO_CHECK = 20

_LIMIT = float(special.ndtri(0.975))
_EDGES = 2.5 * np.sinh(np.linspace(-2.4, 2.4, 33))
_MOST_MISPLACED = 0.005
# The healthy, then the near and the far sick on each side, in healthy SDs.
_CENTRES = np.array([0.0, -3.2, 3.2, -6.0, 6.0])[:, None]
_MILD_CENTRES = np.array([0.0, -2.2, 2.2, -5.0, 5.0])[:, None]
_WIDTHS = np.array([1.0, 1.1, 1.1, 2.5, 2.5])[:, None]
_STRAYS = 1e-4
# The parameters are the healthy centre, its log SD, and the log odds of each kind of sick.
_HEALTHY, _SICK = slice(2), slice(2, None)
_USUAL = np.array([0.0, 0.0, -3.5, -3.5, -4.5, -4.5])
_PRIOR_PRECISION = 1 / np.array([4.0, 0.4, 1.3, 1.3, 1.5, 1.5]) ** 2
_MOST_LOG_ODDS = np.log(0.6)
_LONGEST_STEP = np.array([0.7, 0.3, 1.5, 1.5, 1.5, 1.5])
_MOST_STEPS, _SETTLED = 25, 0.02


class Misfit(NamedTuple):
    """The shares of one group's healthy below and above an interval."""

    below: float
    above: float

    def __str__(self) -> str:
        sides = {"below the lower": self.below, "above the upper": self.above}
        known = {side: share for side, share in sides.items() if not np.isnan(share)}
        pick = max if max(known.values()) > MOST_BEYOND else min
        side = pick(known, key=known.__getitem__)
        share = f"{known[side]:.0%}" if known[side] >= 0.1 else f"{known[side]:.1%}"
        return f"{share if known[side] >= 0.001 else 'almost none'} of the healthy {side} limit"


@dataclass(frozen=True, eq=False)
class Coverage:
    """How an interval suits each of some groups. Every attribute has an entry for each.

    Attributes
    ----------
    n
        The number of results.
    below, above
        The share of the group's healthy beyond each limit; NaN for a limit with no number.
    shift, shift_error
        How far its healthy centre lies above everyone's, in healthy SDs, and the standard error.
    evidence
        Minus the log of the probability of so large a difference from the rest by chance.
    """

    n: Counts
    below: Floats
    above: Floats
    shift: Floats
    shift_error: Floats
    evidence: Floats

    def misfits(self, comparisons: int = 1) -> NDArray[np.bool_]:
        """Which groups have far from 2.5% beyond a limit, beyond chance.

        Chance allows for these groups, in each of ``comparisons`` checks like this one.
        """
        checked = self.n >= FEWEST_TO_CHECK
        needed = np.log(max(checked.sum(), 1) * comparisons / FALSE_ALARMS)
        return checked & (self.evidence > needed) & far_from_nominal(self.below, self.above)

    def misfit(self, group: int) -> Misfit:
        """One group's shares."""
        return Misfit(self.below[group], self.above[group])


def shares_beyond(interval: IntervalFit, own: IntervalFit) -> Misfit:
    """The shares of the healthy of the ``own`` fit that lie beyond another's limits."""
    lower, upper = own.z_score([interval.lower, interval.upper])
    return Misfit(float(special.ndtr(lower)), float(special.ndtr(-upper)))


def confirmed(interval: IntervalFit, own: IntervalFit | None, suspected: Misfit) -> Misfit | None:
    """A group's misfit, unless its ``own`` fit, which models its sick in full, lacks that fault."""
    found = shares_beyond(interval, own) if own else suspected
    return found if (_faults(*found) & _faults(*suspected)).any() else None


def far_from_nominal(below: ArrayLike, above: ArrayLike) -> NDArray[np.bool_]:
    """Whether either share of the healthy is too far from 2.5%."""
    return np.asarray(_faults(below, above).any(axis=0))


def _faults(below: ArrayLike, above: ArrayLike) -> NDArray[np.bool_]:
    shares = np.array([below, above])
    return np.concatenate([shares > MOST_BEYOND, shares < LEAST_BEYOND])


class Ruler:
    """Measures groups among the results that a fit was made from against its limits.

    ``results`` has an entry for each row or, if ``codes`` gives each row's position in it, for each
    distinct result.
    """

    def __init__(
        self, fit: IntervalFit, results: Results, codes: NDArray[np.integer] | None = None
    ) -> None:
        size = len(results.values)
        counts = np.ones(size, int) if codes is None else np.bincount(codes, minlength=size)
        edges = fit.table.edges[1:-1]
        if fit.table.n_below:
            edges = np.append(fit.table.edges[0], edges)
        lowest, highest = _floor(results, counts, BELOW), -_floor(results, counts, ABOVE)
        edges = edges[(lowest <= edges) & (edges <= highest)]
        scores = fit.z_score(edges)
        edges, scores = edges[np.isfinite(scores)], scores[np.isfinite(scores)]
        chosen = np.unique(np.searchsorted(scores, _EDGES))
        chosen = chosen[chosen < len(edges)]
        self._scores = scores[chosen]
        self._limits = np.where(np.isfinite([fit.lower, fit.upper]), [-_LIMIT, _LIMIT], np.nan)
        bins = np.searchsorted(edges[chosen], results.placed(), "right").astype(np.int8)
        self._bins = bins if codes is None else bins[codes]
        self._whole = np.bincount(bins, counts, len(chosen) + 1).astype(np.int64)[None]
        found, _, error = _climb(self._whole, self._scores, _USUAL[None], _USUAL)
        self._everyone, self._error = found[0], error[0]

    def check(self, labels: NDArray[np.integer], groups: int | None = None) -> Coverage:
        """Compare the groups that ``labels`` numbers from 0, row for row; -1 is in none."""
        return self.compare(self.histograms(labels, groups))

    def histograms(self, labels: NDArray[np.integer], groups: int | None = None) -> Counts:
        """A row of counts for each label. Rows can be added up to make larger groups."""
        groups = int(labels.max(initial=-1)) + 1 if groups is None else groups
        width = len(self._scores) + 1
        cells = (labels.astype(np.intp) + 1) * width + self._bins
        return np.bincount(cells, minlength=(groups + 1) * width).reshape(-1, width)[1:]

    def compare(self, histograms: Counts) -> Coverage:
        """Compare the groups that have these `histograms`, which may overlap."""
        whole, everyone = self._whole, self._everyone
        prior = np.append(everyone[_HEALTHY], _USUAL[_SICK])
        n = histograms.sum(axis=1)
        start = np.tile(everyone, (len(n), 1))
        alike = _climb(histograms, self._scores, start, prior, held=_HEALTHY)[1]
        start[:, 0] += self._medians(histograms) - self._medians(whole)
        found, best, error = _climb(histograms, self._scores, start, prior)
        shift = (found[:, 0] - everyone[0]) / np.exp(everyone[1])
        lower, upper = (self._limits[:, None] - shift) / np.exp(found[:, 1] - everyone[1])
        # A group is part of everyone, so it differs from the rest by more than from them.
        evidence = np.maximum(best - alike, 0) / np.maximum(1 - n / whole.sum(), 0.05)
        # A small group that happens to be narrow is known no better for that.
        error = np.maximum(error, self._error * np.sqrt(whole.sum() / np.maximum(n, 1)))
        below, above = special.ndtr(lower), special.ndtr(-upper)
        return Coverage(n, below, above, shift, error / np.exp(everyone[1]), evidence)

    def moved_not_sicker(self, groups: Counts, rests: Counts) -> Floats:
        """The log odds that each group has another healthy range than its rest, not other sick."""
        both, moved, sicker = np.vstack([groups, rests]), list[Floats](), list[Floats]()
        for centres in (_CENTRES, _MILD_CENTRES):
            climb = partial(_climb, scores=self._scores, centres=centres)
            everyone = climb(self._whole, start=self._everyone[None], prior=_USUAL)[0]
            start, prior = (
                everyone.repeat(len(both), 0),
                np.append(everyone[0, _HEALTHY], _USUAL[_SICK]),
            )
            for heights, held in ((moved, _SICK), (sicker, _HEALTHY)):
                heights.append(
                    climb(both, start=start, prior=prior, held=held)[1].reshape(2, -1).sum(0)
                )
        return np.max(moved, axis=0) - np.max(sicker, axis=0)

    def _medians(self, histograms: Counts) -> Floats:
        running = histograms.cumsum(axis=1)
        scores = np.concatenate([self._scores[:1], self._scores, self._scores[-1:], [0, 0]])
        middle = (2 * running < running[:, -1:]).sum(axis=1)
        return (scores[middle] + scores[middle + 1]) / 2


def _floor(results: Results, counts: Counts, side: int) -> float:
    """The value under which no edge may lie, since censored results could be on either side of it.

    For results censored above, it is mirrored about zero.
    """
    censored = results.censoring == side
    limits = np.sort(np.repeat(-side * results.values[censored], counts[censored]))
    spared = int(_MOST_MISPLACED * counts.sum())
    return limits[-spared - 1] if len(limits) > spared else -np.inf


def _climb(
    counts: Counts,
    scores: Floats,
    start: Floats,
    prior: Floats,
    *,
    held: slice = slice(0),
    centres: Floats = _CENTRES,
) -> tuple[Floats, Floats, Floats]:
    """Fisher scoring of the parameters that are not ``held``, for every histogram at once.

    It gives the parameters, the log posterior and the healthy centre's standard error.
    """
    best, height = start.copy(), np.full(len(start), -np.inf)
    step, error = np.zeros_like(start), np.zeros(len(start))
    moving = np.arange(len(start))
    for _ in range(_MOST_STEPS):
        trial, seen = best[moving] + step[moving], counts[moving]
        trial[:, 2:] = np.minimum(trial[:, 2:], _MOST_LOG_ODDS)
        shares, slopes = _shares(trial, scores, centres)
        away = trial - prior
        reached = (seen * np.log(shares)).sum(axis=1) - away**2 @ _PRIOR_PRECISION / 2
        gradient = (slopes @ (seen / shares)[..., None])[..., 0] - away * _PRIOR_PRECISION
        information = (slopes * (seen.sum(axis=1)[:, None] / shares)[:, None]) @ slopes.mT
        information += np.diag(_PRIOR_PRECISION)
        fixed = (trial >= _MOST_LOG_ODDS) & (gradient > 0) & (np.arange(len(prior)) >= 2)
        fixed[:, held] = True
        covariance = np.linalg.inv(information + 1e15 * fixed[:, None] * np.eye(len(prior)))
        proposed = (covariance @ gradient[..., None])[..., 0]
        gain = (proposed * gradient).sum(axis=1)
        proposed /= np.maximum(np.abs(proposed / _LONGEST_STEP).max(axis=1), 1)[:, None]
        better = reached > height[moving]
        rose = moving[better]
        best[rose], height[rose] = trial[better], reached[better]
        error[rose] = np.sqrt(covariance[better, 0, 0])
        step[moving] = np.where(better[:, None], proposed, step[moving] / 3)
        moving = moving[gain > _SETTLED]
        if not len(moving):
            break
    return best, height, error


def _shares(parameters: Floats, scores: Floats, centres: Floats) -> tuple[Floats, Floats]:
    """Each bin's expected share (group, bin) and its slopes (group, parameter, bin)."""
    sd = np.exp(parameters[:, 1:2])
    own = (scores - parameters[:, :1]) / sd
    z = (own[:, None] - centres) / _WIDTHS
    weights = np.exp(parameters[:, 1:, None])
    weights[:, 0] = 1
    weights /= weights.sum(axis=1, keepdims=True)
    parts = special.ndtr(z)
    below = (weights * parts).sum(axis=1)
    density = (weights / (_WIDTHS * np.sqrt(2 * np.pi)) * np.exp(-z * z / 2)).sum(axis=1)
    running = np.zeros((len(own), 1 + parameters.shape[1], len(scores) + 2))
    running[:, 0, -1] = 1
    inner = running[..., 1:-1]
    inner[:, 0], inner[:, 1], inner[:, 2] = below, -density / sd, -density * own
    inner[:, 3:] = (weights * (parts - below[:, None]))[:, 1:]
    by_bin = running[..., 1:] - running[..., :-1]
    return by_bin[:, 0] + _STRAYS, by_bin[:, 1:]
