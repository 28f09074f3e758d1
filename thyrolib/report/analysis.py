"""From an export to every finding of its report."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from thyrolib import intervals
from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.formatting import digits_for, number
from thyrolib.intervals import AgeCurve, IntervalFit
from thyrolib.intervals.verification import Pair, flagged
from thyrolib.reading import Analyte, Export
from thyrolib.report.ages import AGE_BANDS
from thyrolib.report.audit import Audit, audit
from thyrolib.report.cores import run_all
from thyrolib.report.differences import differences
from thyrolib.report.drift import judge_drift
from thyrolib.report.fitting import Panel
from thyrolib.report.groups import EVERYONE, Block, Blocks, Group
from thyrolib.report.in_use import InUse, intervals_in_use, named_test
from thyrolib.report.others import OtherFits
from thyrolib.report.population import Sample, draw_sample
from thyrolib.report.precision import at_reporting_precision
from thyrolib.report.remarks import cause_of
from thyrolib.report.results import AnalyteResult, GroupResult, Report
from thyrolib.report.selection import Selection, select
from thyrolib.report.settings import Settings
from thyrolib.report.splitting import Splitter
from thyrolib.report.within_bands import AgeMisfit, age_misfits
from thyrolib.sex import SEX_NAMES

_MOST_RESULTS_SAMPLED = 50_000  # for an age curve, and for the reporting precision
_MOST_REFINEMENTS = 4


def analyse(export: Export, settings: Settings | None = None) -> Report:
    """Estimate, partition and verify the reference interval of every test in an export.

    A test that cannot be fitted is reported with the reason, and does not stop the others.

    Examples
    --------
    >>> export = read_export("export.csv")  # doctest: +SKIP
    >>> report = analyse(export, Settings(in_use={"TSH": "0.4-4.0"}))  # doctest: +SKIP
    >>> write_report(report, "results")  # doctest: +SKIP
    """
    settings = settings or Settings()
    selection = select(export, settings)
    in_use = intervals_in_use(export, settings.in_use, selection.level_names)
    option = "detection_limits (--detection-limit)"
    limits = {named_test(export, k, option).name: v for k, v in settings.detection_limits.items()}
    if len(limits) < len(settings.detection_limits):
        raise InputError(f"{option} gives a test twice, under two names. Keep one.")
    panel, grouping = Panel(export), {factor.heading for factor in selection.factors}
    tasks = [
        _Task(selection, panel, analyte, in_use.get(analyte.name, {}), limits.get(analyte.name))
        for analyte in export.reported
        if analyte.heading not in grouping  # in a wide export, analysers 1 and 2 pass for a test
    ]
    results = run_all([task.run for task in tasks], label="Tests")
    return Report(
        analytes={result.name: result for result in results},
        population=selection.sentences(),
        settings=settings,
        path=export.path,
        sha256=export.sha256,
        rows_read=len(export.people),
        columns=export.columns,
        ignored=export.ignored,
        read_options=export.options,
        conditions={
            option: [each.wording for each in selection.conditions if each.option == option]
            for option in ("exclude", "only")
        },
    )


@dataclass(frozen=True, eq=False)
class _Task:
    """The analysis of one test."""

    selection: Selection
    panel: Panel
    analyte: Analyte
    in_use: dict[str | None, InUse]
    detection_limit: float | None

    def run(self) -> AnalyteResult:
        analyte, selection = self.analyte, self.selection
        sample = draw_sample(selection, analyte)
        about = analyte.name, analyte.unit, analyte.texts, analyte.notes
        try:
            blocks = self._blocks(sample)
        except InputError as error:
            counts = sample.population.counts.sum(axis=(0, 1))
            refused = Group(EVERYONE, None, counts, problem=Caution("no fit", str(error)))
            result = GroupResult(refused, False, 3, {}, left_out=True)
            return AnalyteResult(*about, sample.population, (result,), code=analyte.code)

        splitter, misfits = self._split(blocks)
        blocks = splitter.blocks
        fitted = [leaf for leaf in splitter.leaves if blocks.group(leaf).fit]
        too_few = blocks.group(blocks.everyone).problem and not fitted
        leaves = [blocks.everyone] if too_few else splitter.leaves
        # An interval in use for one sex needs that sex's estimate, partitioned or not.
        sexes = [at for at, sex in enumerate(SEX_NAMES) if sex in self.in_use]
        extra = [leaf._replace(sex=sex) for leaf in fitted if leaf.sex is None for sex in sexes]
        shown = dict.fromkeys([blocks.everyone, *extra, *leaves])
        results = {block: self._result(blocks, block, block in leaves) for block in shown}
        for block in misfits.keys() & results.keys():
            results[block] = replace(results[block], misfit=misfits[block].caution)
        drift = judge_drift(blocks, fitted, selection.period)
        doubts = self._doubts(blocks, fitted)
        levels = len(selection.factors[-1].names) if selection.factors else 1
        return AnalyteResult(
            *about,
            blocks.sample.population,
            results=tuple(results.values()),
            partitions=splitter.partitions(),
            cautions=tuple(filter(None, [drift.caution, *doubts.cautions])),
            taken_for_disease=doubts.note,
            code=analyte.code,
            drift=drift,
            differences=differences(blocks, fitted, levels),
            age_curves=self._age_curves(blocks, fitted),
        )

    def _blocks(self, sample: Sample) -> Blocks:
        population, settings = sample.population, self.selection.settings
        if self.analyte.problem:
            raise InputError(self.analyte.problem)
        if negative := population.counts[..., population.values < 0].sum():
            raise InputError(
                f"{negative:,} of the results are negative, and these methods need results of zero "
                "or more. If they are codes for a missing result, empty those cells."
            )
        fitter = self.panel.fitter(
            self.analyte, sample.kept, method=settings.method, detection_limit=self.detection_limit
        )
        return Blocks(sample, fitter, settings, self.selection.level_names)

    def _split(self, blocks: Blocks) -> tuple[Splitter, dict[Block, AgeMisfit]]:
        """Unless the user chose the bands, add those that the results turn out to need."""
        selection, settings = self.selection, blocks.settings
        chosen = "age" in selection.forced or tuple(settings.age_bands) != AGE_BANDS
        for left in reversed(range(1 if chosen else 1 + _MOST_REFINEMENTS)):
            splitter = Splitter(blocks, selection.forced)
            misfits = age_misfits(blocks, splitter.leaves)
            if not (misfits and left):
                break
            starts = {*selection.band_starts}.union(*(each.starts for each in misfits.values()))
            selection = replace(selection, band_starts=tuple(sorted(starts)))
            sample = draw_sample(selection, self.analyte)
            blocks = Blocks(sample, blocks.fitter, settings, blocks.level_names)
        return splitter, misfits

    def _doubts(self, blocks: Blocks, fitted: list[Block]) -> Audit:
        if not fitted:
            return Audit([])
        sample, selection = blocks.sample, self.selection
        groups = [(sample.rows[blocks.members(b)], fit) for b in fitted if (fit := blocks.fit(b))]
        unread = audit(
            selection.export,
            self.analyte,
            groups,
            eligible=sample.eligible,
            settled=[factor.heading for factor in selection.factors],
            fit=blocks.fitter.fit,
        )
        return Audit([*blocks.fitter.cautions, *unread.cautions], unread.note)

    def _result(self, blocks: Blocks, block: Block, decided: bool) -> GroupResult:
        group = blocks.group(block)
        if not (fit := group.fit):
            if decided and block != blocks.everyone:
                problem = f"{group.problem} It is left out of the proposal."
                group = replace(group, problem=Caution(cause_of(group.problem), problem))
            return GroupResult(group, False, 3, {}, left_out=decided)
        rows = blocks.sample.rows[blocks.members(block)]
        population = blocks.sample.population
        others: Mapping[str, IntervalFit | None]
        if decided:
            others = dict(OtherFits(partial(blocks.fitter.fit, rows), besides=fit.method))
        else:  # no output shows them, so they wait; and a report may keep counts, but no rows
            from_counts = partial(
                intervals.estimate,
                population.values,
                counts=group.counts,
                censoring=population.censoring,
                detection_limit=self.detection_limit,
            )
            others = OtherFits(from_counts, besides=fit.method)
        pooled = blocks.fit(blocks.everyone) or fit
        digits = digits_for(pooled.lower, pooled.upper)
        reported = at_reporting_precision(self.analyte, fit, _some(rows), digits)
        result = GroupResult(group, decided, digits, others, reported=reported)
        given = (self.in_use.get(whose) for whose in (group.level, group.sex, None))
        if not (in_use := next(filter(None, given), None)):
            return result

        def shares(limits: Pair) -> Pair:
            below, above = (
                float(group.counts[beyond].sum() / group.n)
                for beyond in flagged(population.values, population.censoring, limits)
            )
            return below, above

        lower, upper = (
            float(number(limit, digits)) if math.isfinite(limit) else limit
            for limit in (fit.lower, fit.upper)
        )
        below, above = shares((lower, upper))
        new = math.nan if math.isnan(lower) else below, math.nan if math.isnan(upper) else above
        criterion = blocks.settings.criterion
        return replace(
            result,
            in_use=in_use,
            verification=intervals.verify(fit, in_use.limits, criterion=criterion, ci=group.ci),
            flagged_in_use=shares(in_use.limits),
            flagged_new=new,
        )

    def _age_curves(self, blocks: Blocks, fitted: list[Block]) -> dict[str, AgeCurve | str]:
        """A curve for each level, and for each sex if the sexes are apart at any age."""
        if not (blocks.settings.age_curve or "age" in self.selection.forced):
            return {}
        sample, by_sex = blocks.sample, {leaf.level for leaf in fitted if leaf.sex is not None}
        wholes = [
            Block(leaf.level, sex, blocks.everyone.bands)
            for leaf in fitted
            for sex in ((0, 1) if leaf.level in by_sex and leaf.sex is None else [leaf.sex])
        ]
        curves: dict[str, AgeCurve | str] = {}
        for whole in dict.fromkeys(wholes):
            members = _some(blocks.members(whole))
            rows = sample.rows[members]
            assert sample.ages is not None
            try:
                curves[blocks.name(whole)] = intervals.estimate_by_age(
                    self.analyte.values[rows],
                    sample.ages[members].astype(float),
                    censoring=self.analyte.censoring[rows],
                    detection_limit=self.detection_limit,
                    steps=self.analyte.steps_at(rows),
                )
            except InputError as error:
                curves[blocks.name(whole)] = str(error)
        return curves


def _some(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    return rows[:: len(rows) // _MOST_RESULTS_SAMPLED + 1]
