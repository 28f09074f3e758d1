"""Whether the healthy results differ by a column that nothing used.

More disease only adds results to a tail. A shift of the healthy also takes them from the other
flank, and that is what tells two analysers from two wards.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.cautions import Caution
from thyrolib.censoring import ABOVE, BELOW, Results
from thyrolib.errors import InputError
from thyrolib.formatting import number
from thyrolib.intervals import IntervalFit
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
# The sick, a flank, the two halves of the centre, the other flank and the sick.
_ZONES = np.array([-2.5, -0.6, 0.0, 0.6, 2.5])
_MOST_NAMED = 3


def unused_columns(
    export: Export,
    analyte: Analyte,
    groups: Sequence[tuple[Positions, IntervalFit]],
    eligible: NDArray[np.bool_],
    columns: Sequence[str],
    fit: Callable[[Positions], IntervalFit],
) -> list[Caution]:
    """One caution, which describes the weightiest column and names the next."""
    found: dict[str, tuple[float, str]] = {}
    for positions, fitted in groups if columns else ():
        sample = _Sample(export, analyte, positions, eligible, fitted, fit)
        for heading in columns:
            for finding in sample.differences(heading, len(columns) * len(groups)):
                found[heading] = max(finding, found.get(heading, finding))
    if not found:
        return []
    first, *others = sorted(found, key=found.__getitem__, reverse=True)
    also = ", ".join(f"“{heading}”" for heading in others[: _MOST_NAMED * 2])
    return [
        Caution(
            "unused column",
            f"The healthy results differ by the column “{first}”, which was not used: "
            f"{found[first][1]}.{f' They also differ by {also}.' if also else ''} Fit its groups "
            f'apart with by (--by "{first}"), leave some out with exclude or only (--exclude, '
            "--only) or, if it gives the age, sex, test or unit, name it with columns "
            f'(--column "age={first}").',
        )
    ]


class _Sample:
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

    @cached_property
    def _ruler(self) -> Ruler:
        return Ruler(self._fitted, self._results)

    def differences(self, heading: str, comparisons: int) -> Iterator[tuple[float, str]]:
        """The weight of evidence, and a phrase, for each way in which the column matters."""
        divisions = levels_of(self._export, heading, self._rows)
        for levels in divisions:
            yield from self._repeated_otherwise(levels, comparisons)
        found = [(levels, *self._suspects(levels)) for levels in divisions]
        if not any(len(suspects) for *_, suspects in found):
            return
        if any(self._follows_the_result(levels, labels) for levels, labels, _ in found):
            return
        for levels, labels, suspects in found:
            if len(suspects):
                yield from self._confirmed(levels, labels, suspects, comparisons * len(found))

    def _repeated_otherwise(self, levels: Levels, comparisons: int) -> Iterator[tuple[float, str]]:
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
                held = levels.describe(int(label), self._export.table.patients[self._rows])
                there, before = (
                    number(np.median(self._results.values[rows[pairs]]))
                    for rows in (self._repeats, self._twins)
                )
                phrase = (
                    f"where it is {held}, rows that were left out as repeats may correct "
                    f"{n / fitted:.0%} of those fitted, from a median of {before} to {there}"
                )
                yield float(evidence), phrase

    def _suspects(self, levels: Levels) -> tuple[NDArray[np.integer], Positions]:
        """The labels, with -1 for a repeat that adds nothing, and the sets that look different."""
        labels = levels.labels.astype(np.intp)
        labels[self._repeats[labels[self._repeats] == labels[self._twins]]] = -1
        width = len(_ZONES) + 1
        cells = np.bincount(
            (labels + 1) * width + self._zones, minlength=(levels.sets.shape[1] + 1) * width
        )
        by_label = cells.reshape(-1, width)[1:]
        own = levels.sets @ by_label
        rest = by_label.sum(axis=0) - own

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
        return labels, np.flatnonzero(large & (shifted | wider | elsewhere))

    def _follows_the_result(self, levels: Levels, labels: NDArray[np.integer]) -> bool:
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

    def _confirmed(
        self, levels: Levels, labels: NDArray[np.integer], suspects: Positions, comparisons: int
    ) -> Iterator[tuple[float, str]]:
        sets = levels.sets[suspects]
        found = self._ruler.compare(sets @ self._ruler.histograms(labels, sets.shape[1]))
        share = found.n / len(labels)
        difference = abs(found.shift) / (1 - share)
        matters = (difference > _DIFFERENCE) & (difference * np.minimum(share, 1 - share) > _PULL)
        matters |= (np.minimum(found.below, found.above) > _MUCH_WIDER) & (share > _PULL)
        matters &= found.evidence > np.log(len(levels.sets) * comparisons / FALSE_ALARMS)
        # Of a set and its complement, describe the smaller.
        weight = found.evidence * np.where(share > 0.5, 0.5, 1)
        for at in sorted(np.flatnonzero(matters), key=lambda at: -weight[at])[:_MOST_NAMED]:
            inside = np.append(sets[at], False)[labels]
            if abs(found.shift[at]) < _FAR or self._belongs_apart(inside):
                held = levels.describe(suspects[at], self._export.table.patients[self._rows])
                there, elsewhere = (
                    number(np.median(self._results.values[rows])) for rows in (inside, ~inside)
                )
                effect = f"the median is {there}, against {elsewhere} elsewhere"
                if difference[at] <= _DIFFERENCE:
                    effect = "they spread much wider"
                yield float(weight[at]), f"where it is {held} ({share[at]:.0%} of them) {effect}"
                return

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
