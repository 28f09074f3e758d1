"""A report's findings worded for print: rows for the page, and the same as data frames."""

import math
from typing import Self

import numpy as np
import pandas as pd

from thyrolib.formatting import number, span, with_interval
from thyrolib.intervals import CRITERIA, AgeCurve
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.report.ages import span_name
from thyrolib.report.groups import Group
from thyrolib.report.remarks import causes_of
from thyrolib.report.results import AnalyteResult, GroupResult, Report

SIDES = ("lower", "upper")

Row = dict[str, str]

_AGES_LISTED = (0, 0.25, 0.5, 1, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 25, *range(30, 121, 10))


class Cell(str):
    """A cell's text, of which the page sets the ``main`` part in a ``tone`` and the rest small."""

    main: str
    aside: str
    tone: str

    def __new__(cls, main: str, aside: str = "", tone: str = "") -> Self:
        cell = super().__new__(cls, f"{main} {aside}".strip())
        cell.main, cell.aside, cell.tone = main, aside, tone
        return cell


def summary_table(report: Report) -> pd.DataFrame:
    """The fitted intervals for print, with the verdicts if an interval in use was given.

    A group in brackets is not proposed, and is there for comparison.
    """
    rows = []
    for analyte in report.analytes.values():
        for result in (result for result in analyte.results if result.group.fit):
            name, causes = result.group.name, causes_of(analyte, result)
            rows.append(
                {"Test": analyte.name, "Unit": analyte.unit}
                | _limits(result.group, result.digits)
                | {"Group": name if result.proposed else f"({name})"}
                | {"Methods agreeing": _agreeing(result)}
                | _verdicts(result)
                | {"Cautions": "CAUTION" if causes else "", "Causes": "; ".join(causes)}
            )
    table = _frame(rows).fillna("")
    return table[sorted(table.columns, key=("Cautions", "Causes").__contains__)]


def exclusion_table(*analytes: AnalyteResult) -> pd.DataFrame:
    """From rows read to the results left to fit, with a column for each test."""
    populations = {analyte.name: analyte.population for analyte in analytes}
    # A reason that one test lacks keeps its place among the others' reasons.
    longest = sorted((p.exclusions for p in populations.values()), key=len, reverse=True)
    reasons = dict.fromkeys(reason for each in longest for reason in each)
    used = [reason for reason in reasons if any(each.get(reason) for each in longest)]
    steps = {
        name: [p.rows_read, *(p.exclusions.get(reason, 0) for reason in used), p.n]
        for name, p in populations.items()
    }
    return pd.DataFrame(steps, ["Rows read", *used, "Results left to fit"])


def partition_table(analyte: AnalyteResult) -> pd.DataFrame:
    """The decisions on sex and age, and what the published criteria, which do not decide, say."""
    return _frame(
        [
            {
                "Factor": partition.factor,
                "Decision": partition.decision,
                "Reason": partition.reason,
                "SD ratio": _fixed(partition.sd_ratio, ".2f"),
                "Harris–Boyd": partition.harris_boyd or "–",
                "Lahti": partition.lahti or "–",
            }
            for partition in analyte.partitions
        ]
    )


def methods_table(result: GroupResult) -> pd.DataFrame:
    """The other methods' limits for one group, and their bias ratios against the reported ones."""
    return _frame(
        [
            {
                "Method": f"{METHOD_NAMES[method]} (our implementation)",
                "Limits": limits.main,
                "Bias ratios": _ratios(result, method),
                "Agrees": {True: "yes", False: "no", None: "–"}[result.agreement[method]],
            }
            for method, limits in _other_limits(result).items()
        ]
    )


def verdict_table(analyte: AnalyteResult) -> pd.DataFrame:
    """Each limit in use against its estimate: each criterion's verdict and accepted range."""
    return _frame(verdict_rows(analyte))


def difference_table(analyte: AnalyteResult) -> pd.DataFrame:
    """How each limit differs between the levels of ``by``, with its 90% CI and a verdict."""
    return _frame(difference_rows(analyte))


def age_curve_table(analyte: AnalyteResult) -> pd.DataFrame:
    """The limits at round ages, with their 90% CIs, if ``Settings.age_curve`` asked for them."""
    return _frame(age_curve_rows(analyte))


def summary_row(analyte: AnalyteResult, result: GroupResult) -> Row:
    """One group's line in the page's summary."""
    group = result.group
    row = _limits(group, result.digits) | _verdicts(result)
    if not group.fit:
        row[_heading("lower")] = "left out"
    elif group.narrowed:
        row["Group"] = Cell(group.name, span_name(*group.ages))
    return row | {"Cautions": Cell("; ".join(causes_of(analyte, result)), tone="caution")}


def limit_rows(analyte: AnalyteResult) -> list[Row]:
    """Each group's ages, its limits, and their support from the other methods."""
    rows = []
    for result in analyte.results:
        group, standing = result.group, analyte.standing(result)
        row = {"Group": group.name}
        if not math.isnan(group.ages[0]):
            row["Ages"] = Cell(span_name(*group.ages).removeprefix("age "))
        row |= _limits(group, result.digits)
        lower, upper = result.reported
        reported = f"{lower or 'up'} to {upper}" if upper else lower and f"from {lower}"
        row["As reported"] = Cell(reported)
        row["Methods agreeing"] = _agreeing(result)
        # Only a proposal's cautions are given in full, below the table.
        doubts = "" if result.proposed or not group.fit else "; ".join(causes_of(analyte, result))
        row["Proposed"] = Cell(standing, doubts, "caution" if standing == "with caution" else "")
        rows.append(row)
    return rows


def method_rows(analyte: AnalyteResult) -> list[Row]:
    """The other methods' limits, with a row for each proposed group."""
    return [
        {"Group": result.group.name}
        | {METHOD_NAMES[method]: cell for method, cell in _other_limits(result).items()}
        for result in analyte.results
        if result.proposed
    ]


def verdict_rows(analyte: AnalyteResult) -> list[Row]:
    rows = []
    for result in analyte.results:
        if not ((checked := result.verification) and result.group.fit and result.in_use):
            continue
        estimates = result.group.fit.limit_texts(digits=result.digits)
        for side, name in enumerate(SIDES):
            row = {
                "Group": result.group.name,
                "Limit": name,
                "In use": result.in_use.limit_texts[side],
                "Estimate": estimates[side],
            }
            for criterion in sorted(CRITERIA, key=checked.criterion.__ne__):
                check = checked.checks[criterion][side]
                band = "" if math.isnan(check.band[0]) else f"({span(*check.band, result.digits)})"
                heading = CRITERIA[criterion] + " (decides)" * (criterion == checked.criterion)
                row[heading] = Cell(check.verdict, band, check.verdict)
            row["Flagged, in use"] = _fixed(result.flagged_in_use[side], ".1%")
            row["Flagged, new"] = _fixed(result.flagged_new[side], ".1%")
            rows.append(row)
    return rows


def difference_rows(analyte: AnalyteResult) -> list[Row]:
    rows = []
    for each in analyte.differences:
        assert each.reference.fit
        bases = each.reference.fit.lower, each.reference.fit.upper
        for at, side in enumerate(SIDES):
            amount, verdict = each.amounts[at], each.verdicts[at]
            ends = getattr(each.ci, side)
            rows.append(
                {
                    "Group": each.group.name,
                    "Compared with": each.reference.name,
                    "Limit": side,
                    "Difference (90% CI)": _difference(amount, ends),
                    "Relative": _fixed(amount / bases[at] if bases[at] > 0 else math.nan, "+z.1%"),
                    "Verdict": Cell(verdict, tone=verdict),
                }
            )
    return rows


def age_curve_rows(analyte: AnalyteResult) -> list[Row]:
    rows, digits = [], max(result.digits for result in analyte.results)
    for name, curve in analyte.age_curves.items():
        if isinstance(curve, AgeCurve):
            youngest, oldest = curve.age_range
            ages = [age for age in _AGES_LISTED if youngest - 0.05 <= age <= oldest]
            limits = curve.limits(np.maximum(ages or [youngest], youngest))
            for age, (_, at) in zip(ages or [youngest], limits.iterrows(), strict=True):
                row = {"Group": name, "Age (years)": f"{age:.3g}"}
                for side in SIDES:
                    ends = at[f"{side}_low"], at[f"{side}_high"]
                    row[_heading(side)] = _with_ci(number(at[side], digits), ends, digits)
                rows.append(row | {"Median": number(at["median"], digits)})
    return rows


def _frame(rows: list[Row]) -> pd.DataFrame:
    return pd.DataFrame([{heading: str(cell) for heading, cell in row.items()} for row in rows])


def _limits(group: Group, digits: int) -> Row:
    row = {"Group": group.name, "n": f"{group.n:,}"}
    texts = group.fit.limit_texts(digits=digits) if group.fit else ("not fitted", "")
    for side, text in zip(SIDES, texts, strict=True):
        row[_heading(side)] = _with_ci(text, getattr(group.ci, side, (math.nan,) * 2), digits)
    return row


def _heading(side: str) -> str:
    return f"{side.capitalize()} limit (90% CI)"


def _with_ci(text: str, ends: tuple[float, float], digits: int) -> Cell:
    return Cell(text, with_interval("", *ends, digits).strip())


def _difference(amount: float, ends: tuple[float, float]) -> Cell:
    """The CI's width sets the decimals, so a difference near zero gets no more than another."""
    decimals = len(number((ends[1] - ends[0]) / 2, 2).partition(".")[2])
    text, low, high = (_fixed(value, f"+z.{decimals}f") for value in (amount, *ends))
    return Cell(text, f"({low} to {high})" if np.isfinite(ends).all() else "")


def _verdicts(result: GroupResult) -> Row:
    if not (result.verification and result.in_use):
        return {}
    lower, upper = (Cell(verdict, tone=verdict) for verdict in result.verification.verdicts)
    return {"In use": result.in_use.text, "Lower": lower, "Upper": upper}


def _other_limits(result: GroupResult) -> dict[str, Cell]:
    return {
        method: Cell(
            " to ".join(fit.limit_texts(digits=result.digits)),
            f"({_ratios(result, method)})",
            "agrees" if result.agreement[method] else "",
        )
        if fit
        else Cell("no answer")
        for method, fit in result.others.items()
    }


def _ratios(result: GroupResult, method: str) -> str:
    return ", ".join(_fixed(ratio, ".2f") for ratio in result.bias_ratios[method])


def _agreeing(result: GroupResult) -> str:
    return f"{result.agreeing} of {len(result.others)}" if result.proposed else ""


def _fixed(value: float, form: str) -> str:
    return "–" if math.isnan(value) else format(value, form)
