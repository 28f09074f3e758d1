"""Whether one group's healthy results differ between the levels of a column.

More disease only adds results to a tail. A shift of the healthy also takes them from the other
flank, and that is what tells two analysers from two wards. Where only one limit moves, the far tail
tells: an analyser leaves the share of the plainly sick as it is.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from thyrolib.censoring import ABOVE, BELOW, Results
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.intervals import IntervalFit
from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.reading import Analyte, Export
from thyrolib.report.audit.levels import (
    FEWEST_ROWS,
    Levels,
    Positions,
    file_rows,
    levels_of,
    sampled,
)
from thyrolib.report.audit.shape import CLIPPED, beyond_chance, crowding, unrounded
from thyrolib.report.coverage import FALSE_ALARMS, Ruler

# In healthy SDs: a difference between two sets of rows, and what it must do to the pooled centre.
_DIFFERENCE, _PULL = 0.3, 0.03
_ON_EACH_FLANK = (0.15, 0.5)  # a tilt must pass the first, and is surely enough at the second
_FAR = 2.0
_LARGE_SHARE = 0.15
_MUCH_WIDER = 0.1  # the share of the healthy beyond each limit
_UNLIKE = 12  # chi-squared over the zones, which chance passes in 3%
_MORE_BEYOND = 0.02  # of a set's results, beyond one limit
_BY_CHANCE = 0.01  # among all the comparisons of one limit
# The sick, a flank, the two halves of the centre, the other flank and the sick.
_ZONES = np.array([-2.5, -0.6, 0.0, 0.6, 2.5])
_MOST_CONFIRMATIONS = 3

Labels = NDArray[np.intp]


class Finding(NamedTuple):
    """One way in which a column matters. It is ``of_the_healthy`` unless disease explains it."""

    of_the_healthy: bool
    weight: float
    phrase: str


class Comparison:
    """One group's fitted results, and those that were left out as repeats on the same day."""

    def __init__(
        self,
        export: Export,
        analyte: Analyte,
        positions: Positions,
        eligible: NDArray[np.bool_],
        fitted: IntervalFit,
        fit: Callable[[Positions], IntervalFit],
    ) -> None:
        self._export, self._fitted, self._fit = export, fitted, fit
        kept = sampled(np.sort(positions))
        repeats, twins = _repeats(export, analyte, kept, eligible)
        self._positions = np.sort(np.append(kept, repeats))
        self._repeats, self._twins = np.searchsorted(self._positions, [repeats, twins])
        self._rows = file_rows(analyte, self._positions)
        self._results = Results(analyte.values[self._positions], analyte.censoring[self._positions])
        self._steps = analyte.steps_at(self._positions)
        self._scores = np.clip(fitted.z_score(self._results.values), -20, 20)
        # Censored results all go into the outer flank, so the centre must lie clear of them.
        below, above = (self._results.censoring == side for side in (BELOW, ABOVE))
        self._offset = 0.0
        if below.mean() > 0.01:
            self._offset = max(np.quantile(self._scores[below], 0.9) - _ZONES[1], 0)
        self._zones = np.searchsorted(_ZONES + self._offset, self._scores, "right")
        self._zones[below & (self._zones > 0)], self._zones[above & (self._zones < 5)] = 1, 4
        self._beyond = {
            "lower": self._results.placed() < fitted.lower,
            "upper": self._results.placed() > fitted.upper,
        }

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self._fitted, self._results)

    def differences(self, heading: str, comparisons: int) -> Iterator[Finding]:
        """Each way in which the column matters."""
        divisions = levels_of(self._export, heading, self._rows)
        for levels in divisions:
            yield from self._repeated_otherwise(levels, comparisons)
        labelled = [(levels, self._labels(levels)) for levels in divisions]
        found = [
            finding
            for levels, labels in labelled
            for check in (self._centre_moved, self._limit_moved, self._tail_grown)
            for finding in check(levels, labels, len(levels.sets) * len(divisions) * comparisons)
        ]
        if found and not any(self._follows_the_result(*each) for each in labelled):
            yield from found

    def _repeated_otherwise(self, levels: Levels, comparisons: int) -> Iterator[Finding]:
        """Rows that give a fitted result again, steadily higher or lower, as corrections do."""
        first, again = levels.labels[self._twins], levels.labels[self._repeats]
        if len(again) < FEWEST_ROWS or not any(levels.texts):
            return
        changes = (self._scores[self._repeats] - self._scores[self._twins]).clip(-_FAR, _FAR)
        for label in np.flatnonzero(np.bincount(again[again != first]) >= FEWEST_ROWS):
            pairs = (again == label) & (first != label)
            # Rows that are repeats by chance have a text that is as common among the fitted.
            own = np.count_nonzero(levels.labels == label)
            n, change = np.count_nonzero(pairs), changes[pairs]
            evidence = change.sum() ** 2 / (2 * np.square(change).sum() + 1e-9)
            fitted = len(self._scores) - len(self._repeats)
            if (
                n > own / 2
                and abs(change.mean()) > _DIFFERENCE
                and abs(change.sum()) > _PULL * fitted
                and evidence > np.log(len(levels.sets) * comparisons / FALSE_ALARMS)
            ):
                held = self._describe(levels, int(label))
                there, before = (
                    number(np.median(self._results.values[rows[pairs]]))
                    for rows in (self._repeats, self._twins)
                )
                phrase = (
                    f"where it is {held}, rows that were left out as repeats may correct "
                    f"{n / fitted:.0%} of those fitted, from a median of {before} to {there}"
                )
                yield Finding(True, float(evidence), phrase)

    def _labels(self, levels: Levels) -> Labels:
        """The labels, with -1 for a repeat that adds nothing."""
        labels = levels.labels.astype(np.intp)
        labels[self._repeats[labels[self._repeats] == labels[self._twins]]] = -1
        return labels

    def _describe(self, levels: Levels, which: int) -> str:
        return levels.describe(which, self._export.table.patients[self._rows])

    def _suspects(self, levels: Levels, labels: Labels) -> Positions:
        """The sets whose centre seems to lie elsewhere, or that seem wider."""
        own, rest = _counted(levels, labels, self._zones, len(_ZONES) + 1)

        def tilt(flank: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
            """The log odds ratio of a flank against the centre, and its variance."""
            counts = 0.5 + np.array(
                [own[:, flank], rest[:, 2:4].sum(1), own[:, 2:4].sum(1), rest[:, flank]]
            )
            return np.log(counts[:2].prod(0) / counts[2:].prod(0)), (1 / counts).sum(0)

        (left, left_variance), (right, right_variance) = tilt(1), tilt(4)
        lesser, greater = np.sort(np.abs([left, right]), axis=0)
        shifted = (left * right < 0) & (lesser > np.clip(greater / 3, *_ON_EACH_FLANK))
        shifted &= (left - right) ** 2 > 4 * (left_variance + right_variance)
        wider = (left > 2 * left_variance**0.5 + 0.2) & (right > 2 * right_variance**0.5 + 0.2)
        wider &= self._offset == 0
        n = own.sum(axis=1)
        elsewhere = own[:, 2:4].sum(axis=1) < 0.07 * n
        large = np.minimum(n, rest.sum(axis=1)) >= FEWEST_ROWS
        return np.flatnonzero(large & (shifted | wider | elsewhere))

    def _follows_the_result(self, levels: Levels, labels: Labels) -> bool:
        """Whether the column is cut from the results themselves, as a flag or a copy is."""
        scores = self._fitted.z_score(unrounded(self._results.values, self._steps)).clip(-20, 20)
        for chosen in levels.sets:
            inside = np.append(chosen, False)[labels]
            own, others, sides = scores[inside], scores[~inside], self._results.censoring[inside]
            if min(len(own), len(others)) < FEWEST_ROWS:
                continue
            if sides.all():
                return True
            most = beyond_chance(len(own))
            parts = [(own, side) for side in (BELOW, ABOVE) if side not in sides and len(own) > 100]
            if np.mean(abs(own) < 0.5) < 0.02:  # "abnormal" may be on both sides
                most = most if inside.mean() >= _LARGE_SHARE else CLIPPED
                parts = [(own[own < 0], ABOVE), (own[own >= 0], BELOW)]
            for part, side in parts:
                if len(part) >= max(FEWEST_ROWS, len(own) / 10) and crowding(part, side) < most:
                    # The others carry on from where these stop.
                    beyond = side * others - np.quantile(side * part, 0.995)
                    beside = np.count_nonzero((beyond > 0) & (beyond < 0.5))
                    if beside > min(len(part) / 20, 10) and np.mean(beyond > 0) > 0.15:
                        return True
        return False

    def _centre_moved(self, levels: Levels, labels: Labels, comparisons: int) -> Iterator[Finding]:
        """A shift of the healthy, or a far wider spread."""
        if not len(suspects := self._suspects(levels, labels)):
            return
        sets = levels.sets[suspects]
        found = self._ruler.compare(sets @ self._ruler.histograms(labels, sets.shape[1]))
        share = found.n / len(labels)
        difference = abs(found.shift) / (1 - share)
        matters = (difference > _DIFFERENCE) & (difference * np.minimum(share, 1 - share) > _PULL)
        matters |= (np.minimum(found.below, found.above) > _MUCH_WIDER) & (share > _PULL)
        matters &= found.evidence > np.log(comparisons / FALSE_ALARMS)
        # Of a set and its complement, describe the smaller.
        weight = found.evidence * np.where(share > 0.5, 0.5, 1)
        for at in sorted(np.flatnonzero(matters), key=lambda at: -weight[at])[:_MOST_CONFIRMATIONS]:
            inside = np.append(sets[at], False)[labels]
            if abs(found.shift[at]) < _FAR or self._belongs_apart(inside):
                held = self._describe(levels, suspects[at])
                there, elsewhere = (
                    number(np.median(self._results.values[rows])) for rows in (inside, ~inside)
                )
                effect = f"the median is {there}, against {elsewhere} elsewhere"
                if difference[at] <= _DIFFERENCE:
                    effect = "they spread much wider"
                phrase = f"where it is {held} ({share[at]:.0%} of them) {effect}"
                yield Finding(True, float(weight[at]), phrase)
                return

    def _limit_moved(self, levels: Levels, labels: Labels, comparisons: int) -> Iterator[Finding]:
        """Another spread, or a bias at one end, if it explains a set better than disease does."""
        own, rest = _counted(levels, labels, self._zones, len(_ZONES) + 1)
        share = own.sum(axis=1) / len(labels)
        large = np.minimum(share, 1 - share) > max(_PULL, FEWEST_ROWS / len(labels))
        suspects = np.flatnonzero(large & (_chi_squared(own, rest) > _UNLIKE))
        if not len(suspects):
            return
        by_label = self._ruler.histograms(labels, levels.sets.shape[1])
        inside = levels.sets[suspects] @ by_label
        both = np.vstack([inside, by_label.sum(axis=0) - inside])
        evidence = self._ruler.moved_not_sicker(*np.split(both, 2))
        if evidence.max() <= (needed := np.log(comparisons / _BY_CHANCE)):
            return
        found = self._ruler.compare(both)
        # Where the pooled limits lie in the healthy SDs of each set, and of its rest.
        places = special.ndtri(np.clip([found.below, found.above], 1e-9, 1 - 1e-9))
        apart = np.nan_to_num(np.subtract(*np.split(places, 2, axis=1))) * [[-1], [1]]
        largest, share = abs(apart).max(axis=0), share[suspects]
        matters = (evidence > needed) & (largest > _DIFFERENCE)
        matters &= largest * np.minimum(share, 1 - share) > _PULL
        if matters.any():
            at = np.argmax(evidence * matters * np.where(share > 0.5, 0.5, 1))
            side = abs(apart[:, at]).argmax()
            phrase = (
                f"where it is {self._describe(levels, suspects[at])} ({share[at]:.0%} of them) the "
                f"{('lower', 'upper')[side]} limit lies about {largest[at]:.1f} healthy SDs "
                f"{'higher' if apart[side, at] > 0 else 'lower'} than elsewhere, which very "
                "mild disease could also cause"
            )
            yield Finding(True, float(evidence[at]) / 4, phrase)  # a moved centre says more

    def _tail_grown(self, levels: Levels, labels: Labels, comparisons: int) -> Iterator[Finding]:
        """More results beyond one limit, which disease and a bias at that end would both give."""
        for name, beyond in self._beyond.items():
            own, rest = _counted(levels, labels, beyond, 2)
            there, elsewhere = (n[:, 1] / np.maximum(n.sum(axis=1), 1) for n in (own, rest))
            evidence = _chi_squared(own, rest) / 2 * (there > elsewhere + _MORE_BEYOND)
            evidence *= (own.sum(axis=1) > _PULL * len(labels)) & (own[:, 1] >= FEWEST_ROWS)
            if evidence.max(initial=0) > np.log(comparisons / _BY_CHANCE):
                at = int(evidence.argmax())
                phrase = (
                    f"where it is {self._describe(levels, at)}, {there[at]:.0%} lie beyond the "
                    f"{name} limit, against {elsewhere[at]:.0%} elsewhere. They cannot tell "
                    "whether that is more disease or a bias at that end"
                )
                yield Finding(False, float(evidence[at]), phrase)

    def _belongs_apart(self, inside: NDArray[np.bool_]) -> bool:
        """Rows that all lie among the sick matter if they are many, or mislead the fit."""
        if np.mean(abs(self._scores[inside]) < 1) > 0.1:
            return False
        if inside.mean() >= _LARGE_SHARE:
            return True
        with suppress(InputError):
            without = self._fit(self._positions[~inside])
            limits = [[f.lower, f.upper] for f in (without, self._fitted)]
            moved = np.diff(self._fitted.z_score(limits), axis=0)
            return bool((abs(moved) > _DIFFERENCE).any())
        return False


def _counted(
    levels: Levels, labels: Labels, classes: NDArray[np.integer] | NDArray[np.bool_], width: int
) -> tuple[Counts, Counts]:
    """How many of each set's rows are in each class, and how many of the other rows."""
    size = (levels.sets.shape[1] + 1) * width
    by_label = np.bincount((labels + 1) * width + classes, minlength=size).reshape(-1, width)[1:]
    own = levels.sets @ by_label
    return own, by_label.sum(axis=0) - own


def _chi_squared(own: Counts, rest: Counts) -> Floats:
    n, m = (counts.sum(axis=1, keepdims=True).astype(float) for counts in (own, rest))
    return ((own * m - rest * n) ** 2 / np.maximum((own + rest) * n * m, 1)).sum(axis=1)


def _repeats(
    export: Export, analyte: Analyte, kept: Positions, eligible: NDArray[np.bool_]
) -> tuple[Positions, Positions]:
    """Other results of a kept one's patient and day, which may correct it, and the kept ones."""
    patients = export.table.patients[analyte.rows]
    twin_of = np.full(patients.max() + 2, -1, np.int32)
    twin_of[patients[kept]] = kept
    twin_of[-1] = -1
    candidates = eligible & np.isfinite(analyte.values) & (twin_of[patients] >= 0)
    candidates[kept] = False
    repeats = np.flatnonzero(candidates)
    twins = twin_of[patients[repeats]]
    same = ~pd.Series(twins).duplicated(keep="last").to_numpy()
    if "date" in export.people:
        dates = export.people["date"].to_numpy()
        days = [dates[file_rows(analyte, rows)].astype("M8[D]") for rows in (repeats, twins)]
        same = days[0] == days[1]
    return repeats[same], twins[same]
