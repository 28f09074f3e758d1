"""Fitting any part of a test's rows, with their rounding and the same patients' other tests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.cautions import Caution
from thyrolib.intervals import IntervalFit
from thyrolib.intervals.companions.hidden_scale import is_piled
from thyrolib.intervals.companions.reflex import Trigger, reflex_cautions
from thyrolib.intervals.companions.scale import Scale, evenly_chosen
from thyrolib.intervals.companions.suspicion import Suspicion, suspicion
from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.intervals.core.tabulation import Rows
from thyrolib.intervals.estimation import estimate_rows
from thyrolib.reading import Analyte, Export
from thyrolib.reading.export.layout import is_long
from thyrolib.report.population import finely_rounded

# Results are scored against those of the same sex and age, where there are enough of them.
_AGE_BANDS = (1, 6, 12, 18, 45, 65)
_FEWEST_PEERS, _MOST_ROWS_FOR_SCALES = 300, 200_000
_MOST_VISITS_FOR_REFLEX = 20_000


@dataclass(frozen=True, eq=False)
class RowFitter:
    """Fits any of one test's kept rows. It holds rows, so it must stay out of a `Report`.

    Attributes
    ----------
    cells, kinds, suspicion
        Each row's kind, and the kinds: rows that are alike in result, rounding and suspicion.
    cautions
        Those that concern every fit of the test.
    """

    cells: NDArray[np.int32]
    kinds: Rows
    suspicion: Suspicion | None
    method: str
    cautions: tuple[Caution, ...]

    def fit(self, rows: NDArray[np.intp], method: str | None = None) -> IntervalFit:
        """Fit the results at these positions in the analyte's arrays."""
        counts = np.bincount(self.cells[rows], minlength=len(self.kinds.counts))
        counted = replace(self.kinds, counts=counts)
        return estimate_rows(counted, method or self.method, suspicion=self.suspicion)


@dataclass(frozen=True, eq=False)
class _Scores:
    """A test's z-scores among people of the same sex and age, worked out when they are asked for.

    ``visits`` are those with a result, and ``firsts`` the position of each one's first. Both are
    None in a wide export, where a visit is a position.
    """

    values: Floats
    peers: NDArray[np.int8]
    scales: Floats
    visits: NDArray[np.int32] | None
    firsts: NDArray[np.int32] | None

    def of(self, positions: NDArray[np.integer]) -> Floats:
        """The z-scores at these positions in the analyte's arrays."""
        scale = Scale(*(field[self.peers[positions]] for field in self.scales))
        return scale.scores(self.values[positions])

    def at(self, visits: NDArray[np.integer], rows: Counts | slice = slice(None)) -> Floats:
        """The z-scores at ``visits[rows]``; NaN where there is none."""
        asked = visits[rows]
        if self.visits is None or self.firsts is None:
            return self.of(asked)
        found = np.minimum(np.searchsorted(self.visits, asked), len(self.visits) - 1)
        return np.where(self.visits[found] == asked, self.of(self.firsts[found]), np.nan)

    @cached_property
    def sample(self) -> tuple[Counts, Floats, int]:
        """Some of the visits with a result, their z-scores, and how many there are in all."""
        every = np.flatnonzero(~np.isnan(self.values)) if self.visits is None else self.visits
        visits = evenly_chosen(every, _MOST_VISITS_FOR_REFLEX)
        return visits, self.at(visits), len(every)


class Panel:
    """An export's tests, ready to serve as each other's companions."""

    def __init__(self, export: Export) -> None:
        self._scores: dict[str, _Scores] = {}
        usable = [a for a in export.all_tests if not a.problem and np.isfinite(a.values).any()]
        long = is_long(export.columns)
        # Without patients and dates, nothing tells which rows belong together.
        if len(usable) < 2 or (long and not {"patient", "date"} <= set(export.people)):
            return
        self._visits = export.visits if long else None
        everyone = _peer_groups(export.people)
        for analyte in usable:
            peers, visits, firsts = everyone[analyte.rows], None, None
            if self._visits is not None:
                measured = np.flatnonzero(~np.isnan(analyte.values)).astype(np.int32)
                visits, first = np.unique(self._visits[analyte.rows][measured], return_index=True)
                firsts = measured[first]
            scales = _scales_among_peers(analyte.values, peers)
            self._scores[analyte.name] = _Scores(analyte.values, peers, scales, visits, firsts)

    def fitter(
        self,
        analyte: Analyte,
        kept: NDArray[np.bool_],
        *,
        method: str,
        detection_limit: float | None = None,
    ) -> RowFitter:
        """The fitter of a test's ``kept`` rows."""
        values, sides = finely_rounded(analyte.values[kept]), analyte.censoring[kept]
        steps = np.nan_to_num(analyte.steps_at(kept))
        suspected, levels = None, np.zeros(len(values), np.int64)
        cautions: tuple[Caution, ...] = ()
        if analyte.name in self._scores and kept.any():
            own = self._scores[analyte.name]
            others = {name: s for name, s in self._scores.items() if name != analyte.name}
            rows = np.flatnonzero(kept)
            visits = rows if self._visits is None else self._visits[analyte.rows][rows]
            lookups = {name: partial(scores.at, visits) for name, scores in others.items()}
            suspected = suspicion(own.of(rows), lookups)
            levels = suspected.levels
            cautions = reflex_cautions(analyte.name, own.sample[2], _triggers(own, others))

        codes = levels * 3 + sides + 1
        for column in (steps, values):
            numbered, distinct = pd.factorize(column, use_na_sentinel=False)
            codes = codes * len(distinct) + numbered
        codes, distinct = pd.factorize(codes)
        example = np.zeros(len(distinct), np.intp)
        example[codes] = np.arange(len(codes))
        cells = np.full(len(kept), -1, np.int32)
        cells[kept] = codes
        kinds = Rows.of(
            values[example],
            censoring=sides[example],
            detection_limit=detection_limit,
            steps=steps[example],
        )
        if suspected:
            suspected = replace(suspected, levels=levels[example])
        return RowFitter(cells, kinds, suspected, method, cautions)


def companion_note(fit: IntervalFit) -> str:
    """Which other tests helped this fit, and by how much; empty if none did."""
    return str(fit.companions) if fit.companions and fit.companions.related else ""


def _peer_groups(people: pd.DataFrame) -> NDArray[np.int8]:
    groups = np.zeros(len(people), np.int8)
    if "age" in people:
        groups += 3 * np.searchsorted(_AGE_BANDS, people["age"].to_numpy(), "right").astype(np.int8)
    if "sex" in people:
        groups += people["sex"].cat.codes.to_numpy() % 3
    return groups


def _scales_among_peers(values: Floats, groups: NDArray[np.int8]) -> Floats:
    """The fields of `Scale` (rows) for each peer group (columns)."""
    rows = evenly_chosen(np.flatnonzero(~np.isnan(values)), _MOST_ROWS_FOR_SCALES)
    values, groups = values[rows], groups[rows]
    pooled = np.array(Scale.of(values), float)
    scales = np.tile(pooled, (3 * len(_AGE_BANDS) + 3, 1))
    for group in np.flatnonzero(np.bincount(groups) >= _FEWEST_PEERS):
        members = values[groups == group]
        if is_piled(np.sort(members)):  # one scale for all, so that a pile stays one value
            return np.tile(pooled, (len(scales), 1)).T
        if (own := Scale.of(members)).sd > 0:
            scales[group] = own
    return scales.T


def _triggers(own: _Scores, others: dict[str, _Scores]) -> Iterator[Trigger]:
    for name, scores in others.items():
        visits, z, n = scores.sample
        yield Trigger(name, z, ~np.isnan(own.at(visits)), n / len(visits))
