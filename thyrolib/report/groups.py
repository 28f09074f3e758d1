"""Any block of a test's rows, by level, sex and age bands, as a named and fitted group."""

import math
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thyrolib.cautions import Caution
from thyrolib.censoring import Results
from thyrolib.errors import InputError
from thyrolib.intervals import ConfidenceInterval, IntervalFit
from thyrolib.intervals.estimation import FEWEST_INDIRECT_RESULTS
from thyrolib.intervals.verification import Pair
from thyrolib.report.ages import AGE_BANDS, fine_starts, span_name
from thyrolib.report.coverage import FEWEST_TO_CHECK, Ruler
from thyrolib.report.fitting import RowFitter
from thyrolib.report.population import Sample
from thyrolib.report.settings import Settings
from thyrolib.sex import SEX_NAMES

EVERYONE = "all"


@dataclass(frozen=True, eq=False)
class Group:
    """Everyone ("all") or some of them, with their fit or the reason that there is none.

    Attributes
    ----------
    name
        Such as "all", "female", "male, age 70+" or "trimester 1".
    sex
        "female" or "male", or None for both.
    counts
        How often each of the population's distinct results occurs in it.
    ages
        The ages in years that it covers, from the first up to but not including the second. They
        reach no further than its results do. They are NaN if the export has no ages.
    level
        Its level of ``Settings.by``, such as "trimester 1", or "".
    narrowed
        Whether its ``ages`` are fewer than its name says, for lack of results at the others.
    """

    name: str
    sex: str | None
    counts: NDArray[np.int64]
    fit: IntervalFit | None = None
    ci: ConfidenceInterval | None = None
    problem: str = ""
    ages: Pair = (math.nan, math.nan)
    level: str = ""
    narrowed: bool = False

    @property
    def n(self) -> int:
        """The number of results."""
        return int(self.counts.sum())


class Block(NamedTuple):
    """Some of a sample's cells. None stands for every level, or for every sex."""

    level: int | None
    sex: int | None
    bands: range

    @property
    def cells(self) -> tuple[slice, ...]:
        """Its index into an array of the sample's shape."""
        level, sex = (slice(None) if at is None else slice(at, at + 1) for at in self[:2])  # type: ignore[operator]
        return level, sex, slice(self.bands.start, self.bands.stop)


class Blocks:
    """Names, fits and measures the blocks of one sample, each only once."""

    def __init__(
        self, sample: Sample, fitter: RowFitter, settings: Settings, level_names: list[str]
    ) -> None:
        self.sample, self.fitter, self.settings = sample, fitter, settings
        self.level_names = level_names
        self.everyone = Block(None, None, range(sample.shape[2]))
        self._groups: dict[Block, Group] = {}
        self._fits: dict[bytes, IntervalFit | str] = {}
        self._rulers: dict[Block, Ruler] = {}

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The number of results in each cell."""
        shape = self.sample.shape
        return np.bincount(self.sample.cells, minlength=math.prod(shape)).reshape(shape)

    @cached_property
    def fine_starts(self) -> list[float]:
        """The ages at which a band starts, or could."""
        ages, starts = self.sample.ages, self.sample.population.band_starts
        return sorted({*starts, *([] if ages is None else fine_starts(ages))})

    def size(self, block: Block) -> int:
        return int(self.sizes[block.cells].sum())

    def members(self, block: Block) -> NDArray[np.intp]:
        """The block's positions in the sample."""
        return np.flatnonzero(self._occupied(block).ravel()[self.sample.cells])

    def name(self, block: Block, ages: Pair | None = None) -> str:
        parts = [
            "" if block.sex is None else SEX_NAMES[block.sex],
            "" if block.bands == self.everyone.bands else span_name(*ages or self._span(block)),
            self._level(block),
        ]
        return ", ".join(filter(None, parts)) or EVERYONE

    def fit(self, block: Block) -> IntervalFit | None:
        found = self._attempt(block)
        return None if isinstance(found, str) else found

    def fit_of(self, members: NDArray[np.intp]) -> IntervalFit | None:
        """The fit of any positions in the sample, if they have one."""
        if len(members) >= FEWEST_INDIRECT_RESULTS:
            with suppress(InputError):
                return self.fitter.fit(self.sample.rows[members])
        return None

    def ruler(self, block: Block) -> Ruler:
        """What measures groups of a fitted block's `members` against its limits."""
        if block not in self._rulers:
            population, fit = self.sample.population, self.fit(block)
            assert fit is not None
            distinct = Results(population.values, population.censoring)
            self._rulers[block] = Ruler(fit, distinct, self.sample.results[self.members(block)])
        return self._rulers[block]

    def group(self, block: Block) -> Group:
        """The block as the report shows it, with confidence intervals."""
        if block not in self._groups:
            self._groups[block] = self._described(block)
        return self._groups[block]

    def _described(self, block: Block) -> Group:
        members, found = self.members(block), self._attempt(block)
        distinct = len(self.sample.population.values)
        counts = np.bincount(self.sample.results[members], minlength=distinct)
        sex = None if block.sex is None else SEX_NAMES[block.sex]
        group = Group(self.name(block), sex, counts, level=self._level(block))
        if self.sample.ages is not None:
            group = replace(group, ages=self._span(block))
        if isinstance(found, str):
            return replace(group, problem=found)
        if self.sample.ages is not None:
            ages = self._reach(block, self.sample.ages[members])
            narrowed = ages != group.ages and block.bands == self.everyone.bands
            group = replace(group, name=self.name(block, ages), ages=ages, narrowed=narrowed)
        try:
            return replace(group, fit=found, ci=found.confidence_interval(seed=self.settings.seed))
        except InputError as error:
            return replace(group, problem=Caution("no fit", str(error)))

    def _attempt(self, block: Block) -> IntervalFit | str:
        if (n := self.size(block)) < FEWEST_INDIRECT_RESULTS:
            problem = f"Too few results: {n}, where at least {FEWEST_INDIRECT_RESULTS} are needed."
            return Caution("too few results", problem)
        if (key := self._occupied(block).tobytes()) not in self._fits:
            try:
                self._fits[key] = self.fitter.fit(self.sample.rows[self.members(block)])
            except InputError as error:
                self._fits[key] = Caution("no fit", str(error))
        return self._fits[key]

    def _occupied(self, block: Block) -> NDArray[np.bool_]:
        occupied = np.zeros(self.sample.shape, bool)
        occupied[block.cells] = self.sizes[block.cells] > 0
        return occupied

    def _level(self, block: Block) -> str:
        return "" if block.level is None else self.level_names[block.level]

    def _span(self, block: Block) -> Pair:
        oldest = self.settings.max_age
        edges = *self.sample.population.band_starts, math.inf if oldest is None else oldest + 1
        return edges[block.bands.start], edges[block.bands.stop]

    def _reach(self, block: Block, ages: NDArray[np.float32]) -> Pair:
        """The block's ages, without the bands at either end that hold too few results to check."""
        start, stop = self._span(block)
        infancy = [age for age in self.fine_starts if age < 1]
        edges = sorted({0, *infancy, *AGE_BANDS, *self.sample.population.band_starts, math.inf})
        ends = [FEWEST_TO_CHECK - 1, -FEWEST_TO_CHECK]
        youngest, oldest = (
            bisect_right(edges, age + 1e-5) for age in np.partition(ages, ends)[ends]
        )
        start, stop = max(start, edges[youngest - 1]), min(stop, edges[oldest])
        # An export of the over-65s says nothing of 60-year-olds, though they share a band.
        years = np.bincount(ages.astype(np.intp))
        held = np.flatnonzero(years).tolist()
        if len(held) > 1 and np.diff(held).min() > 1:  # the ages are themselves in bands
            return start, stop
        first, last = held[0], held[-1] + 1
        if first > start and _is_cut(years[: int(min(edges[youngest], last))], first - start):
            start = first
        if last < stop < math.inf and _is_cut(years[int(edges[oldest - 1]) :], stop - last):
            stop = last
        return start, stop


def _is_cut(by_year: NDArray[np.intp], empty_years: float) -> bool:
    """Whether the years of a band with no results would, at the others' rate, have had enough."""
    return bool(np.trim_zeros(by_year).mean() * empty_years >= FEWEST_TO_CHECK)
