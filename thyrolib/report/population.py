"""From a test's rows to the population that is fitted, with every exclusion counted."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.exclusions import Exclusions
from thyrolib.reading import Analyte, Export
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
    band_starts: tuple[int, ...]
    monthly: pd.DataFrame

    @property
    def n(self) -> int:
        """The number of results fitted."""
        return int(self.counts.sum())

    @property
    def n_censored(self) -> int:
        """How many of them are known only to lie below or above a value."""
        return int(self.counts[..., self.censoring != 0].sum())


def select_population(export: Export, analyte: Analyte, settings: Settings) -> Population:
    """Apply the exclusions in turn; a row is counted under the first that applies to it."""
    people = {
        name: (column.cat.codes if name == "sex" else column).to_numpy()[analyte.rows]
        for name, column in export.people.items()
    }
    exclusions = Exclusions(len(analyte.values))
    exclusions.kept, exclusions.counts = np.isfinite(analyte.values), dict(analyte.unusable)
    if settings.since or settings.until:
        exclusions.remove("Outside the period, or no date", ~_in_period(people["date"], settings))
    exclusions.remove_by_age(people, youngest=settings.min_age, oldest=settings.max_age)
    if "pregnant" in people and not settings.keep_pregnant:
        exclusions.remove("Pregnant", people["pregnant"])
    if "patient" in people and not settings.keep_repeats:
        reason = "Later result of the same patient"
        exclusions.remove_repeats(reason, people["patient"], people.get("date"))
    kept = exclusions.kept

    values, sides = analyte.values[kept], analyte.censoring[kept]
    codes, distinct, censoring = _distinct_results(values, sides)
    oldest = np.inf if settings.max_age is None else settings.max_age
    later_bands = [age for age in settings.age_bands if settings.min_age < age <= oldest]
    starts = (settings.min_age, *(later_bands if "age" in people else ()))
    sex = people["sex"][kept].astype(np.int32) % 3 if "sex" in people else 2
    band = np.searchsorted(starts[1:], people["age"][kept], "right") if "age" in people else 0
    shape = (3, len(starts), len(distinct))
    codes += (sex * shape[1] + band) * shape[2]
    counts = np.bincount(codes, minlength=np.prod(shape)).reshape(shape)
    months = people["date"][kept] if "date" in people else np.full(len(values), "NaT", "M8[s]")
    return Population(
        rows_read=len(kept),
        exclusions=exclusions.counts,
        values=distinct,
        censoring=censoring,
        counts=counts,
        band_starts=starts,
        monthly=_monthly_medians(values, sides, months),
    )


def describe_population(export: Export, settings: Settings) -> list[str]:
    """Who was fitted, in sentences, with what the file did not allow to be checked."""
    has = export.people.columns
    if (settings.since or settings.until) and "date" not in has:
        raise InputError("since and until need a column of dates. Name it with columns (--column).")
    if "age" not in has and (settings.min_age not in (0, Settings.min_age) or settings.max_age):
        raise InputError(
            "min_age and max_age need ages. Name their column with columns (--column)."
        )
    ages = "and over" if settings.max_age is None else f"to {settings.max_age}"
    first = "the earliest" if "date" in has else "the first in the file"
    sentences = [
        f"Patients aged {settings.min_age} {ages}."
        if "age" in has
        else "No ages were found, so children could not be left out.",
        "No patient ids were found, so repeated results could not be left out."
        if "patient" not in has
        else "Every result of each patient."
        if settings.keep_repeats
        else f"One result per patient (column “{export.columns['patient']}”) and test, {first}.",
        "No record of pregnancy was found, so it could not be left out."
        if "pregnant" not in has
        else f"Recorded pregnancies are {'kept' if settings.keep_pregnant else 'left out'}.",
    ]
    if "date" in has:
        dates = export.people["date"]
        start = max(f"{dates.min():%Y-%m}", str(settings.since or ""))
        end = min(f"{dates.max():%Y-%m}", str(settings.until or "9"))
        sentences.append(f"Samples from {start} to {end}.")
    return sentences


def _in_period(dates: NDArray[np.datetime64], settings: Settings) -> NDArray[np.bool_]:
    first = np.datetime64(str(settings.since or "0001-01-01"))
    last = np.datetime64(str(settings.until or "9999-12-31")) + np.timedelta64(1, "D")
    return (dates >= first) & (dates < last)


def _distinct_results(
    values: NDArray[np.float64], censoring: NDArray[np.int8]
) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.int8]]:
    """Each result's position among the distinct ones, and their values and censoring."""
    if len(pd.unique(values[:: len(values) // 200_000 + 1])) > _MOST_DISTINCT_VALUES:
        # Unrounded results: five significant digits lose nothing, and keep every fit quick.
        scale = 10 ** (4 - np.floor(np.log10(np.abs(values) + 1e-200)))
        values = np.rint(values * scale) / scale
    codes, distinct = pd.factorize(values)
    codes, combined = pd.factorize(3 * codes + (censoring + 1))
    return codes, distinct[combined // 3], (combined % 3 - 1).astype(np.int8)


def _monthly_medians(
    values: NDArray[np.float64], censoring: NDArray[np.int8], dates: NDArray[np.datetime64]
) -> pd.DataFrame:
    months = dates.astype("datetime64[M]").view(np.int64)
    # A median among censored results has no number.
    ranked = np.where(censoring == 0, values, np.copysign(np.inf, censoring))
    table = pd.Series(ranked, copy=False).groupby(months).agg(n="size", median="median")
    table.index = pd.DatetimeIndex(table.index.to_numpy().view("M8[M]").astype("M8[s]"))
    shown = table.index.notna() & (table["n"] >= FEWEST_PER_MONTH) & np.isfinite(table["median"])
    return table[shown]
