"""The choices behind a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from thyrolib.errors import InputError
from thyrolib.exclusions import ADULT
from thyrolib.intervals import CRITERIA, INDIRECT_METHODS
from thyrolib.options import require_choice, require_count
from thyrolib.report.ages import AGE_BANDS, in_years
from thyrolib.report.conditions import parse_condition
from thyrolib.seeds import seed_sequence

_MOST_BANDS = 120


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How an export is analysed. The defaults suit routine results from adults.

    Attributes
    ----------
    in_use
        The interval in use, by test: ``{"TSH": "0.4-4.0"}``, a pair such as ``(0.4, 4.0)``,
        ``"<34"``, or ``"0.9-1.7 ng/dL"``. The keys "FT3:female" and "FT3:male" give one by sex,
        and "TSH:trimester 1" one for a group of ``by``.
    criterion
        What decides the verdict on it: "equivalence", "bias-ratio" or "margins".
    method
        The indirect method that gives the limits. The others are shown beside it.
    exclude, only
        Conditions on a column or on another test of the same sample, such as
        ``["ward=ICU,Endocrine"]`` and ``["TPOAb<34"]``. A row is kept if it meets none of the
        first and all of the second.
    by
        Groups to give whether or not they differ: "sex", "age", "trimester", "year", a date that
        parts two periods, or any column.
    min_age, max_age
        The ages to keep, in completed years.
    age_bands
        The age at which each band starts: whole years, or texts such as "7d", "6w", "1m" and "1y".
        A band always starts at 18. The default bands are divided where the results need it.
    age_curve
        Also give each test's limits as a smooth curve of age, as ``by="age"`` does.
    since, until
        The first and last day to keep, such as "2024-03-31".
    keep_repeats, keep_pregnant
        Keep every result of a patient, not just the first; keep results in pregnancy.
    detection_limits
        By test, the value under which results, zeros included, count only as below it.
    seed
        The seed of the confidence intervals.
    """

    in_use: Mapping[str, str | tuple[float | None, float | None]] = field(default_factory=dict)
    criterion: str = "equivalence"
    method: str = "mixture"
    exclude: Sequence[str] = ()
    only: Sequence[str] = ()
    by: Sequence[str] = ()
    min_age: int = ADULT
    max_age: int | None = None
    age_bands: Sequence[int | str] = AGE_BANDS
    age_curve: bool = False
    since: str | None = None
    until: str | None = None
    keep_repeats: bool = False
    keep_pregnant: bool = False
    detection_limits: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        for name, choices in (("criterion", CRITERIA), ("method", INDIRECT_METHODS)):
            if isinstance(choice := getattr(self, name), str) and choice.casefold() in choices:
                object.__setattr__(self, name, choice.casefold())
            require_choice(getattr(self, name), choices, name)
        for name in ("exclude", "only", "by"):
            given = getattr(self, name) or ()
            listed = [given] if isinstance(given, str) else given
            texts = isinstance(listed, Sequence) and all(isinstance(text, str) for text in listed)
            self._require(name, texts, "a list of texts")
            object.__setattr__(self, name, tuple(listed))
            for text in listed if name != "by" else ():
                parse_condition(text, name)
        for name in ("in_use", "detection_limits"):
            given = getattr(self, name)
            by_test = isinstance(given, Mapping) and all(isinstance(key, str) for key in given)
            self._require(name, by_test, "a dictionary with the name of a test for each key")
        for name in ("age_curve", "keep_repeats", "keep_pregnant"):
            self._require(name, getattr(self, name) in (True, False), "True or False")
        seed_sequence(self.seed)
        self._check_ages()
        for name in ("since", "until"):
            self._require(name, _is_day(getattr(self, name)), "a date such as 2024-03-31")
        in_order = not (self.since and self.until) or str(self.since) <= str(self.until)
        self._require("until", in_order, f"{self.since} or later")
        limits = self.detection_limits.values()
        positive = all(isinstance(limit, int | float) and 0 < limit < np.inf for limit in limits)
        self._require("detection_limits", positive, "positive numbers")

    @property
    def band_starts(self) -> tuple[float, ...]:
        """The age in years at which each band starts, from ``min_age`` on."""
        stop = np.inf if self.max_age is None else self.max_age + 1
        later = {ADULT, *map(in_years, self.age_bands)}
        starts = sorted(age for age in later if self.min_age < age < stop)
        return self.min_age, *(age if age % 1 else int(age) for age in starts)

    def _check_ages(self) -> None:
        require_count(self.min_age, 0, "min_age")
        if self.max_age is not None:
            require_count(self.max_age, self.min_age, "max_age")
        if isinstance(self.age_bands, str):
            object.__setattr__(self, "age_bands", tuple(self.age_bands.split(",")))
        years = np.array([in_years(age) for age in np.ravel(np.array(self.age_bands, object))])
        rising = np.ndim(self.age_bands) == 1 and (np.diff(years, prepend=-1) > 0).all()
        self._require("age_bands", bool(rising), "rising ages, such as 40, 65 or 7d, 1m, 1y")
        self._require("age_bands", len(years) <= _MOST_BANDS, f"at most {_MOST_BANDS} ages")
        reached = (years[years % 1 > 0] >= self.min_age).all()
        self._require("min_age", bool(reached), "0 (--min-age 0) for the infants' age_bands")

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"{name} must be {rule}, got {getattr(self, name)!r}.")


def _is_day(value: object) -> bool:
    try:
        return value is None or date.fromisoformat(str(value)).isoformat() == str(value)
    except ValueError:
        return False
