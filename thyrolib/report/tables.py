"""A report's findings as tables: one of numbers, and the rest worded for print."""

import math
import re

import pandas as pd

from thyrolib.formatting import span, with_interval
from thyrolib.intervals import CRITERIA
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.report.groups import Group
from thyrolib.report.results import AnalyteResult, GroupResult, Report

SIDES = ("lower", "upper")
_CI_COLUMNS = "lower_ci_low lower_ci_high upper_ci_low upper_ci_high"
COLUMNS = (
    f"analyte group n lower upper unit status {_CI_COLUMNS} "
    "interval proposed healthy_share methods_agreeing in_use_lower in_use_upper "
    "verdict_lower verdict_upper flagged_in_use flagged_new method criterion cautions"
)


def intervals_table(report: Report) -> pd.DataFrame:
    """One row for each test and group, unrounded: the contents of ``intervals.csv``."""
    rows = []
    for analyte in report.analytes.values():
        for result in analyte.results:
            group = result.group
            row: dict[str, object] = {
                "analyte": analyte.name,
                "group": group.name,
                "n": group.n,
                "unit": analyte.unit,
                "proposed": _proposed(analyte, result),
                "status": "not fitted",
                "cautions": group.problem or " ".join(result.cautions + analyte.cautions),
            }
            if (fit := group.fit) and group.ci:
                row["status"] = "fitted with caution" if row["cautions"] else "fitted"
                row.update(lower=fit.lower, upper=fit.upper, method=fit.method)
                row.update(zip(_CI_COLUMNS.split(), group.ci.lower + group.ci.upper, strict=True))
                row["interval"] = " to ".join(fit.limit_texts(digits=result.digits))
                row.update(healthy_share=fit.healthy_share, methods_agreeing=result.agreeing)
            if checked := result.verification:
                row["in_use_lower"], row["in_use_upper"] = checked.in_use
                row["verdict_lower"], row["verdict_upper"] = checked.verdicts
                row["flagged_in_use"] = sum(result.flagged_in_use)
                row.update(flagged_new=sum(result.flagged_new), criterion=checked.criterion)
            rows.append(row)
    return pd.DataFrame(rows, columns=COLUMNS.split()).astype({"methods_agreeing": "Int64"})


def intervals_csv(report: Report) -> str:
    """The table as CSV, with an apostrophe before any text that a spreadsheet would execute."""

    def inert(cell: object) -> object:
        # A spreadsheet that expects semicolons starts a new cell after each.
        return re.sub(r"(^|;)(?=[\s\"]*[=+@-])", r"\1'", cell) if isinstance(cell, str) else cell

    table = intervals_table(report)
    for column in ("analyte", "unit", "interval", "cautions"):
        table[column] = table[column].map(inert)
    return table.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def summary_table(report: Report) -> pd.DataFrame:
    """The fitted intervals for print, with the verdicts if an interval in use was given."""
    rows = []
    for analyte in report.analytes.values():
        for result in analyte.results:
            if result.group.fit:
                row = {
                    "Test": analyte.name,
                    "Unit": analyte.unit,
                    **_limits(result.group, result.digits),
                    "Methods agreeing": f"{result.agreeing} of {len(result.others)}",
                }
                if len(analyte.results) > 1 and not result.proposed:
                    row["Group"] = f"({result.group.name})"
                if checked := result.verification:
                    row["In use"] = _in_use(*checked.in_use)
                    row["Lower"], row["Upper"] = checked.verdicts
                row["Cautions"] = "CAUTION" if result.cautions + analyte.cautions else ""
                rows.append(row)
    table = pd.DataFrame(rows).fillna("")
    return table[sorted(table.columns, key="Cautions".__eq__)]


def exclusion_table(*analytes: AnalyteResult) -> pd.DataFrame:
    """From rows read to the results left to fit, with a column for each test."""
    populations = {analyte.name: analyte.population for analyte in analytes}
    excluded = pd.DataFrame({name: p.exclusions for name, p in populations.items()}, dtype=int)
    return pd.concat(
        [
            pd.DataFrame({name: p.rows_read for name, p in populations.items()}, ["Rows read"]),
            excluded[excluded.any(axis=1)],
            pd.DataFrame({name: p.n for name, p in populations.items()}, ["Results left to fit"]),
        ]
    )


def reading_notes(analyte: AnalyteResult) -> list[str]:
    """What was done about a test's censored results, texts and units, in sentences."""
    notes = []
    if censored := analyte.population.n_censored:
        notes.append(f"Censored results, which are kept: {censored:,}.")
    if analyte.texts:
        notes.append(f"Text: {', '.join(f'“{text}” {n:,}' for text, n in analyte.texts.items())}.")
    return [*notes, *analyte.notes]


def limits_table(analyte: AnalyteResult) -> pd.DataFrame:
    """Each group's limits, healthy share and support from the other methods."""
    return pd.DataFrame(
        _limits(result.group, result.digits)
        | {
            "Healthy share": f"{fit.healthy_share:.0%}" if (fit := result.group.fit) else "",
            "Methods agreeing": f"{result.agreeing} of {len(result.others)}" if fit else "",
            "Proposed": _proposed(analyte, result),
        }
        for result in analyte.results
    )


def partition_table(analyte: AnalyteResult) -> pd.DataFrame:
    """The decisions on sex and age, with the deciding SD ratio and the other criteria."""
    return pd.DataFrame(
        {
            "Factor": partition.factor,
            "Decision": partition.decision,
            "SD ratio (decides)": "–"
            if math.isnan(partition.sd_ratio)
            else f"{partition.sd_ratio:.2f}",
            "Harris–Boyd": partition.harris_boyd or "–",
            "Lahti": partition.lahti or "–",
            "Reason": partition.reason,
        }
        for partition in analyte.partitions
    )


def methods_table(result: GroupResult) -> pd.DataFrame:
    """The other methods' limits for one group, and their bias ratios against the reported ones."""
    rows = []
    for method, fit in result.others.items():
        ratios = ("–" if math.isnan(r) else f"{r:.2f}" for r in result.bias_ratios[method])
        limits = fit.limit_texts(digits=result.digits) if fit else None
        rows.append(
            {
                "Method": METHOD_NAMES[method],
                "Limits": " to ".join(limits) if limits else "no answer",
                "Bias ratios": ", ".join(ratios),
                "Agrees": {True: "yes", False: "no", None: "–"}[result.agreement[method]],
            }
        )
    return pd.DataFrame(rows)


def verdict_table(analyte: AnalyteResult) -> pd.DataFrame:
    """Each limit in use against its estimate: each criterion's verdict and accepted range."""
    rows = []
    for result in analyte.results:
        if not (checked := result.verification) or not result.group.fit:
            continue
        estimates = result.group.fit.limit_texts(digits=result.digits)
        for side, name in enumerate(SIDES):
            in_use = checked.in_use[side]
            row = {
                "Group": result.group.name,
                "Limit": name,
                "In use": "none" if math.isnan(in_use) else f"{in_use:.5g}",
                "Estimate": estimates[side],
            }
            for criterion in sorted(CRITERIA, key=checked.criterion.__ne__):
                check = checked.checks[criterion][side]
                band = f" ({span(*check.band, result.digits)})"
                heading = CRITERIA[criterion] + " (decides)" * (criterion == checked.criterion)
                row[heading] = check.verdict + band * (check.verdict != "not assessed")
            for heading, shares in (("in use", result.flagged_in_use), ("new", result.flagged_new)):
                share = shares[side]
                row[f"Flagged, {heading}"] = "–" if math.isnan(share) else f"{share:.1%}"
            rows.append(row)
    return pd.DataFrame(rows)


def cautions_of(analyte: AnalyteResult) -> list[str]:
    """Every caution about a test, each once, after the groups that it concerns."""
    groups: dict[str, list[str]] = {}
    for result in analyte.results:
        for caution in filter(None, (result.group.problem, *result.cautions)):
            groups.setdefault(caution, []).append(result.group.name)
    if len(analyte.results) == 1:
        return [*analyte.cautions, *groups]
    named = (f"{'; '.join(names).capitalize()}: {text}" for text, names in groups.items())
    return [*analyte.cautions, *named]


def _proposed(analyte: AnalyteResult, result: GroupResult) -> str:
    if not result.proposed:
        return "no"
    return "with caution" if result.cautions + analyte.cautions else "yes"


def _limits(group: Group, digits: int) -> dict[str, str]:
    row = {"Group": group.name, "n": f"{group.n:,}"}
    texts = group.fit.limit_texts(digits=digits) if group.fit else ("not fitted", "")
    for side, text in zip(SIDES, texts, strict=True):
        low, high = getattr(group.ci, side, (math.nan, math.nan))
        row[f"{side.capitalize()} limit (90% CI)"] = with_interval(text, low, high, digits)
    return row


def _in_use(lower: float, upper: float) -> str:
    if math.isnan(lower) or math.isnan(upper):
        return f"≤{upper:.5g}" if math.isnan(lower) else f"≥{lower:.5g}"
    return f"{lower:.5g}–{upper:.5g}"
