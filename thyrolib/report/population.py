"""From a test's rows to the population that is fitted, with every exclusion counted."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import Results
from thyrolib.exclusions import Exclusions
from thyrolib.reading import Analyte
from thyrolib.report.ages import band_of
from thyrolib.report.selection import Selection
from thyrolib.report.settings import Settings

FEWEST_PER_MONTH = 10  # the median of fewer would come close to showing one patient's result

_MOST_DISTINCT_VALUES = 50_000


@dataclass(frozen=True, eq=False)
class Population:
    """A test's fitted results, as counts. It holds no ids, dates or rows.

    Attributes
    ----------
    rows_read, exclusions
        The test's rows in the file, and how many were left out for each reason, in order.
    values, censoring, counts
        The distinct results, and their counts by sex (female, male, unknown), age band and result.
    band_starts
        The age at which each band starts.
    monthly
        The ``n`` and ``median`` of each month with at least 10 results and an uncensored median.
    """

    rows_read: int
    exclusions: dict[str, int]
    values: NDArray[np.float64]
    censoring: NDArray[np.int8]
    counts: NDArray[np.int64]
    band_starts: tuple[float, ...]
    monthly: pd.DataFrame

    @property
    def n(self) -> int:
        """The number of results fitted."""
        return int(self.counts.sum())

    @property
    def n_censored(self) -> int:
        """How many of them are known only to lie below or above a value."""
        return int(self.counts[..., self.censoring != 0].sum())


@dataclass(frozen=True, eq=False)
class Sample:
    """A test's fitted rows. It stays out of the report, which holds only its ``population``.

    Attributes
    ----------
    eligible, kept
        Which of the test's rows are from the people chosen, and which of those are fitted.
    rows, results
        For each fitted row, its position among the test's rows and among the distinct results.
    cells, shape
        Its level of ``by``, its sex and its age band, as a flat index into this shape.
    ages, months
        Its age, and its month counted from the start of the period (-1 if it is in none).
    """

    population: Population
    eligible: NDArray[np.bool_]
    kept: NDArray[np.bool_]
    rows: NDArray[np.intp]
    results: NDArray[np.int32]
    cells: NDArray[np.int16]
    shape: tuple[int, int, int]
    ages: NDArray[np.float32] | None
    months: NDArray[np.int32]


def draw_sample(selection: Selection, analyte: Analyte) -> Sample:
    """Apply the exclusions in turn; a row is counted under the first that applies to it."""
    settings, starts = selection.settings, selection.band_starts
    people = {
        name: (column.cat.codes if name == "sex" else column).to_numpy()[analyte.rows]
        for name, column in selection.export.people.items()
    }
    exclusions, levels = _people_chosen(selection, analyte, people), _levels(selection, analyte)
    eligible = exclusions.eligible
    if "patient" in people and not settings.keep_repeats:
        patients = people["patient"]
        if selection.factors:  # a woman may count once in each trimester
            each = patients.astype(np.int64) * len(selection.level_names) + levels
            patients = np.where(patients < 0, -1, pd.factorize(each)[0])
        exclusions.remove_repeats("Later result of the same patient", patients, people.get("date"))
    rows = np.flatnonzero(exclusions.kept)

    results, distinct, censoring = _distinct_results(analyte.values[rows], analyte.censoring[rows])
    ages = people["age"][rows] if "age" in people else None
    shape = len(selection.level_names), 3, len(starts)
    sex = people["sex"][rows] % 3 if "sex" in people else 2
    cells = (levels[rows] * 3 + sex) * shape[2] + (0 if ages is None else band_of(ages, starts))
    by_sex_and_age = (cells % (3 * shape[2])).astype(np.intp) * len(distinct) + results
    counts = np.bincount(by_sex_and_age, minlength=3 * shape[2] * len(distinct))
    months, period = np.full(len(rows), -1, np.int32), selection.period
    if selection.months is not None:
        own = selection.months[analyte.rows][rows]
        months = np.where((own >= period.start) & (own < period.stop), own - period.start, -1)
    population = Population(
        rows_read=len(eligible),
        exclusions=exclusions.counts,
        values=distinct,
        censoring=censoring,
        counts=counts.reshape(3, shape[2], len(distinct)),
        band_starts=starts,
        monthly=_monthly_medians(Results(distinct, censoring), results, months, period),
    )
    return Sample(population, eligible, exclusions.kept, rows, results, cells, shape, ages, months)


def _people_chosen(selection: Selection, analyte: Analyte, people: dict[Any, Any]) -> "_Chosen":
    settings, exclusions = selection.settings, _Chosen(analyte)
    if settings.since or settings.until:
        exclusions.remove("Outside the period, or no date", ~_in_period(people["date"], settings))
    exclusions.remove_by_age(people, youngest=settings.min_age, oldest=settings.max_age)
    if "pregnant" in people and not selection.keeps_pregnant:
        exclusions.remove("Pregnant", people["pregnant"])
    for condition in selection.conditions:
        if condition.spared != analyte.name:
            for reason, unwanted in condition.removals.items():
                exclusions.remove(reason, unwanted[analyte.rows])
    for factor in selection.factors:
        exclusions.remove(factor.no_level, factor.codes[analyte.rows] < 0)
    return exclusions


class _Chosen(Exclusions):
    """Exclusions from a test's usable results, which also follow the rows that have none."""

    def __init__(self, analyte: Analyte) -> None:
        super().__init__(len(analyte.values))
        self.eligible = self.kept
        self.kept, self.counts = np.isfinite(analyte.values), dict(analyte.unusable)

    def remove(self, reason: str, unwanted: ArrayLike) -> None:
        super().remove(reason, unwanted)
        self.eligible = self.eligible & ~np.asarray(unwanted, bool)


def _levels(selection: Selection, analyte: Analyte) -> NDArray[np.int16]:
    levels = np.zeros(len(analyte.values), np.int16)
    for factor in selection.factors:
        levels = levels * len(factor.names) + factor.codes[analyte.rows]
    return levels


def _in_period(dates: NDArray[np.datetime64], settings: Settings) -> NDArray[np.bool_]:
    first = np.datetime64(str(settings.since or "0001-01-01"))
    last = np.datetime64(str(settings.until or "9999-12-31")) + np.timedelta64(1, "D")
    return (dates >= first) & (dates < last)


def finely_rounded(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Five significant digits of unrounded results lose nothing, and keep every fit quick."""
    if len(pd.unique(values[:: len(values) // 200_000 + 1])) <= _MOST_DISTINCT_VALUES:
        return values
    scale = 10 ** (4 - np.floor(np.log10(np.abs(values) + 1e-200)))
    return np.rint(values * scale) / scale


def _distinct_results(
    values: NDArray[np.float64], censoring: NDArray[np.int8]
) -> tuple[NDArray[np.int32], NDArray[np.float64], NDArray[np.int8]]:
    """Each result's position among the distinct ones, and their values and censoring."""
    codes, distinct = pd.factorize(finely_rounded(values))
    codes, combined = pd.factorize(3 * codes + (censoring + 1))
    return codes.astype(np.int32), distinct[combined // 3], (combined % 3 - 1).astype(np.int8)


def _monthly_medians(
    distinct: Results, results: NDArray[np.int32], months: NDArray[np.int32], period: range
) -> pd.DataFrame:
    values, censoring = distinct
    # A median among censored results has no number.
    ranked = np.where(censoring == 0, values, np.copysign(np.inf, censoring))
    order = np.argsort(ranked)
    dated = months >= 0
    keys = months[dated].astype(np.int64) * len(order) + np.argsort(order)[results[dated]]
    keys.sort()
    n = np.bincount(months[dated], minlength=len(period))
    shown = np.flatnonzero(n >= FEWEST_PER_MONTH)
    middles = (n.cumsum() - n)[shown] + np.array([n[shown] - 1, n[shown]]) // 2
    with np.errstate(invalid="ignore"):
        medians = ranked[order[keys[middles] % max(len(order), 1)]].mean(axis=0)
    index = pd.DatetimeIndex((period.start + shown).astype("M8[M]").astype("M8[s]"))
    return pd.DataFrame({"n": n[shown], "median": medians}, index)[np.isfinite(medians)]
