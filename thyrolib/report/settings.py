"""The choices behind a report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from thyrolib.errors import InputError
from thyrolib.exclusions import ADULT
from thyrolib.intervals import CRITERIA, INDIRECT_METHODS
from thyrolib.options import require_choice, require_count
from thyrolib.seeds import seed_sequence


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How an export is analysed. The defaults suit routine results from adults.

    Attributes
    ----------
    in_use
        The interval in use, by test: ``{"TSH": "0.4-4.0"}``, a pair such as ``(0.4, 4.0)``,
        ``"<34"``, or ``"0.9-1.7 ng/dL"``. The keys "FT3:female" and "FT3:male" give one by sex.
    criterion
        What decides the verdict on it: "equivalence", "bias-ratio" or "margins".
    method
        The indirect method that gives the limits. The others are shown beside it.
    min_age, max_age
        The ages to keep, in completed years.
    age_bands
        The age at which each band starts, when partitions by age are considered.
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
    min_age: int = ADULT
    max_age: int | None = None
    age_bands: Sequence[int] = (1, 6, 12, 18, 30, 40, 50, 60, 70)
    since: str | None = None
    until: str | None = None
    keep_repeats: bool = False
    keep_pregnant: bool = False
    detection_limits: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice(self.criterion, CRITERIA, "criterion")
        require_choice(self.method, INDIRECT_METHODS, "method")
        seed_sequence(self.seed)
        require_count(self.min_age, 0, "min_age")
        if self.max_age is not None:
            require_count(self.max_age, self.min_age, "max_age")
        rising = all(map(_is_whole, self.age_bands)) and (np.diff(self.age_bands) > 0).all()
        self._require("age_bands", bool(rising), "rising whole numbers, such as 40, 65")
        for name in ("since", "until"):
            self._require(name, _is_day(getattr(self, name)), "a date such as 2024-03-31")
        in_order = not (self.since and self.until) or str(self.since) <= str(self.until)
        self._require("until", in_order, f"{self.since} or later")
        limits = self.detection_limits.values()
        positive = all(isinstance(limit, int | float) and 0 < limit < np.inf for limit in limits)
        self._require("detection_limits", positive, "positive numbers")

    def _require(self, name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"{name} must be {rule}, got {getattr(self, name)!r}.")


def _is_whole(value: object) -> bool:
    return isinstance(value, int | np.integer) and bool(value >= 0)


def _is_day(value: object) -> bool:
    try:
        return value is None or date.fromisoformat(str(value)).isoformat() == str(value)
    except ValueError:
        return False
