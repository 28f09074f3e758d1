"""The settings that choose and group rows, applied once to the whole of an export."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading import Export, names
from thyrolib.report import ages
from thyrolib.report.conditions import Condition, apply_condition
from thyrolib.report.levels import Factor, factors_of
from thyrolib.report.months import NO_MONTH, month_name, months_of, period_of
from thyrolib.report.settings import Settings


@dataclass(frozen=True, eq=False)
class Selection:
    """What the settings mean for one export.

    Attributes
    ----------
    conditions, factors, forced
        ``exclude`` and ``only``; and ``by``, with "sex" and "age" apart from the other factors.
    band_starts
        The age in years at which each band starts.
    months, period
        Each row's month, and the months that the export covers.
    """

    export: Export
    settings: Settings
    conditions: list[Condition]
    factors: list[Factor]
    forced: set[str]
    band_starts: tuple[float, ...]
    months: NDArray[np.int32] | None
    period: range

    @property
    def level_names(self) -> list[str]:
        """The name of each combination of the factors' levels; one empty name if there are none."""
        return [", ".join(each) for each in product(*(f.names for f in self.factors))]

    @property
    def keeps_pregnant(self) -> bool:
        """Whether the pregnant are kept, as they are if the settings choose or group them."""
        chosen = [c.heading for c in self.conditions if c.option == "only"]
        chosen += [factor.heading for factor in self.factors]
        by_stage = any(factor.in_pregnancy for factor in self.factors)
        return self.settings.keep_pregnant or by_stage or any(map(self._is_of_pregnancy, chosen))

    def sentences(self) -> list[str]:
        """Who was fitted, with what the file did not allow to be checked."""
        export, settings, has = self.export, self.settings, self.export.people.columns
        span = "and over" if settings.max_age is None else f"to {settings.max_age}"
        first = "the earliest" if "date" in has else "the first in the file"
        unit = ", test and group" if self.factors else " and test"
        sentences = [
            f"Patients aged {settings.min_age} {span}."
            if "age" in has
            else "No ages were found, so children could not be left out.",
            "No patient ids were found, so repeated results could not be left out."
            if "patient" not in has
            else "Every result of each patient."
            if settings.keep_repeats
            else f"One result per patient (column “{export.columns['patient']}”){unit}, {first}.",
            "Only pregnancies with a known trimester."
            if any(factor.in_pregnancy for factor in self.factors)
            else "No record of pregnancy was found, so it could not be left out."
            if "pregnant" not in has
            else f"Recorded pregnancies are {'kept' if self.keeps_pregnant else 'left out'}.",
        ]
        for each in self.conditions:
            spared = f", except for {each.spared} itself" if each.spared else ""
            verb = "Only" if each.option == "only" else "Left out:"
            sentences.append(f"{verb} {each.wording}{spared}.")
        return sentences + self._period_sentences()

    def _period_sentences(self) -> list[str]:
        if self.months is None or not self.period:
            return []
        since, until = str(self.settings.since or ""), str(self.settings.until or "")
        first, last = month_name(self.period[0]), month_name(self.period[-1])
        start = since if since[:7] >= first else first
        end = until if until and until[:7] <= last else last
        early = 0 if since else (self.months < self.period.start) & (self.months != NO_MONTH)
        strays = np.count_nonzero(early | (0 if until else self.months >= self.period.stop))
        note = f" Dates far outside that, which may be wrong: {strays:,}." if strays else ""
        return [f"Samples from {start} to {end}.{note}"]

    def _is_of_pregnancy(self, heading: str) -> bool:
        return names.has_role(heading, "pregnant") or heading == self.export.columns.get("pregnant")


def select(export: Export, settings: Settings) -> Selection:
    """Apply the settings, or refuse those that this export gives no means to apply."""
    people = export.people
    if (settings.since or settings.until) and "date" not in people:
        raise InputError(
            "since (--since) and until (--until) need dates. Name them with columns (--column)."
        )
    chosen_ages = settings.min_age not in (0, Settings.min_age) or settings.max_age is not None
    if "age" not in people and (
        chosen_ages or settings.age_curve or tuple(settings.age_bands) != ages.AGE_BANDS
    ):
        raise InputError(
            "min_age, max_age, age_bands and age_curve need ages. Name their column with "
            "columns (--column)."
        )
    starts = settings.band_starts if "age" in people else (settings.min_age,)
    if "age" in people:
        ages.require_fine_enough(people["age"].to_numpy(), starts)
    conditions = [
        apply_condition(export, text, option)
        for option in ("exclude", "only")
        for text in getattr(settings, option)
    ]
    forced, factors = factors_of(export, tuple(settings.by))
    months = months_of(people["date"].to_numpy()) if "date" in people else None
    period = range(0) if months is None else period_of(months)
    return Selection(export, settings, conditions, factors, forced, starts, months, period)
