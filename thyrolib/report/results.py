"""The findings on an export. They hold no ids or rows."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from thyrolib import intervals
from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals import BR_THRESHOLD, AgeCurve, IntervalFit, Verification
from thyrolib.intervals.verification import Pair
from thyrolib.report.differences import Difference
from thyrolib.report.drift import Drift
from thyrolib.report.fitting import companion_note
from thyrolib.report.groups import Group
from thyrolib.report.in_use import InUse
from thyrolib.report.population import Population
from thyrolib.report.settings import Settings
from thyrolib.report.splitting import Partition

_NOTICEABLE = 0.25


@dataclass(frozen=True, eq=False)
class GroupResult:
    """The interval of one group.

    Attributes
    ----------
    group
        Its name, size, fit and confidence intervals, or why it has none.
    proposed
        Whether this is an interval to use: a partition, or everyone's if there are none.
    digits
        The significant digits with which its limits are printed.
    others
        The other indirect methods' fits; None where a method found no answer.
    verification
        The comparison with the interval in use, if one was given.
    flagged_in_use, flagged_new
        The shares of the group's results below and above those limits, and the new printed ones.
    in_use
        The interval in use, with its texts as typed.
    reported
        The limits with as many decimals as the results near them have; "" if there is no number.
    left_out
        Whether it would be proposed, could it be fitted.
    misfit
        The caution on ages within its bands that it does not fit.
    """

    group: Group
    proposed: bool
    digits: int
    others: Mapping[str, IntervalFit | None]
    verification: Verification | None = None
    flagged_in_use: Pair = (math.nan, math.nan)
    flagged_new: Pair = (math.nan, math.nan)
    in_use: InUse | None = None
    reported: tuple[str, str] = ("", "")
    left_out: bool = False
    misfit: Caution | None = None

    @cached_property
    def bias_ratios(self) -> dict[str, Pair]:
        """Each other method's bias ratios against this interval; NaN where there is none."""
        return {
            method: self._against((other.lower, other.upper) if other else None)
            for method, other in self.others.items()
        }

    @property
    def moved_by_companions(self) -> bool:
        """Whether other tests moved a limit by a bias ratio of more than 0.25."""
        effect = self.group.fit.companions if self.group.fit else None
        alone = effect.limits_without if effect else None
        return any(ratio > _NOTICEABLE for ratio in self._against(alone))

    def _against(self, other: Pair | None) -> Pair:
        if other and (fit := self.group.fit):
            # Below the assay's range the lower limit has no number, so the width is from 0.
            pairs = other, (fit.lower, fit.upper)
            limits = [(0.0 if math.isnan(low) else low, high) for low, high in pairs]
            with suppress(InputError):  # an infinite limit, which has its own caution
                lower, upper = intervals.bias_ratio(*limits)
                return math.nan if math.isnan(fit.lower) else lower, upper
        return math.nan, math.nan

    @cached_property
    def agreement(self) -> dict[str, bool | None]:
        """Whether each other method's bias ratios are at most 0.375; None if it has none."""
        return {
            method: None if np.isnan(pair).all() else bool(np.nanmax(pair) <= BR_THRESHOLD)
            for method, pair in self.bias_ratios.items()
        }

    @property
    def agreeing(self) -> int:
        """How many other methods have a bias ratio of at most 0.375 at each limit."""
        return sum(map(bool, self.agreement.values()))

    @property
    def cautions(self) -> tuple[str, ...]:
        """Reasons not to trust this interval."""
        if not self.group.fit:
            return ()
        alone = Caution("methods disagree", "No other method agrees with these limits.")
        # The other methods see one histogram, so they may rightly differ from a fit that saw more.
        disputed = self.proposed and not self.agreeing and not companion_note(self.group.fit)
        return (*filter(None, [self.misfit]), *self.group.fit.cautions, *(alone,) * disputed)


@dataclass(frozen=True, eq=False)
class AnalyteResult:
    """Everything that the report says about one test.

    Attributes
    ----------
    name, unit, texts, notes
        As in `thyrolib.reading.Analyte`.
    population
        The exclusions, the counts that were fitted and the monthly medians.
    results
        Everyone's interval, then each partition's.
    partitions
        The decisions on sex and on age.
    cautions
        Those that concern the test as a whole.
    code
        The test's code in the export, or "".
    drift
        The healthy results' shift in each month, and which months could not be checked.
    differences
        How the limits differ between the levels of ``Settings.by``, such as two analysers.
    age_curves
        If they were asked for, each group's limits as a curve of age, or why it has none.
    taken_for_disease
        A note on the unused columns by which only the share beyond a limit differs, or "".
    """

    name: str
    unit: str
    texts: dict[str, int]
    notes: tuple[str, ...]
    population: Population
    results: tuple[GroupResult, ...]
    partitions: tuple[Partition, ...] = ()
    cautions: tuple[str, ...] = ()
    code: str = ""
    drift: Drift | None = None
    differences: tuple[Difference, ...] = ()
    age_curves: dict[str, AgeCurve | str] = field(default_factory=dict)
    taken_for_disease: str = ""

    @property
    def fitted(self) -> bool:
        """Whether any group has an interval."""
        return any(result.group.fit for result in self.results)

    @property
    def has_cautions(self) -> bool:
        """Whether the test, or any of its groups, has a caution or could not be fitted."""
        return bool(self.cautions) or any(r.cautions or r.group.problem for r in self.decided)

    @property
    def label(self) -> str:
        """The name and unit, short enough for an axis."""
        name = self.name if len(self.name) <= 28 else "Result"
        return f"{name} ({self.unit[:20]})" if self.unit else name

    def standing(self, result: GroupResult) -> str:
        """Whether one of the ``results`` is proposed: "yes", "with caution" or "no"."""
        if not result.proposed:
            return "no"
        return "with caution" if result.cautions or self.cautions else "yes"

    @property
    def decided(self) -> tuple[GroupResult, ...]:
        """The groups that are proposed or left out, without those that are there for comparison."""
        return tuple(result for result in self.results if result.proposed or result.left_out)


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The findings on an export, as returned by `analyse`. It holds no ids or rows.

    Attributes
    ----------
    analytes
        The findings on each test, by name.
    population
        Who was fitted, in sentences.
    settings, path, sha256, rows_read, columns, ignored, read_options
        What is needed to repeat it; see `thyrolib.reading.Export`.
    conditions
        The settings' ``exclude`` and ``only`` for print, with no text that is too rare to show.
    """

    analytes: dict[str, AnalyteResult]
    population: list[str]
    settings: Settings
    path: Path
    sha256: str
    rows_read: int
    columns: dict[str, str]
    ignored: dict[str, str]
    read_options: dict[str, object]
    conditions: dict[str, list[str]]

    def __repr__(self) -> str:
        fitted = sum(analyte.fitted for analyte in self.analytes.values())
        return f"Report on {self.path.name}: {fitted} of {len(self.analytes)} tests fitted"
