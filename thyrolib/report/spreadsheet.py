"""``intervals.csv``: every finding as numbers, for a spreadsheet or a laboratory system."""

import math

import pandas as pd

from thyrolib.report.ages import DAYS_A_YEAR
from thyrolib.report.remarks import notes_on
from thyrolib.report.results import AnalyteResult, GroupResult, Report
from thyrolib.sex import SEX_NAMES, SEXES
from thyrolib.spreadsheets import inert

_CIS = "lower_ci_low lower_ci_high upper_ci_low upper_ci_high"
_DIFFERENCE_CIS = " ".join(f"difference_{name}" for name in _CIS.split())
COLUMNS = (
    f"analyte group n lower upper unit status {_CIS} "
    "interval proposed healthy_share methods_agreeing in_use_lower in_use_upper "
    "verdict_lower verdict_upper flagged_in_use flagged_new method criterion cautions notes "
    "code sex age_from age_to age_from_days age_to_days level lower_reported upper_reported "
    f"compared_with difference_lower difference_upper {_DIFFERENCE_CIS} "
    "difference_verdict_lower difference_verdict_upper"
)
_USERS_TEXTS = "analyte group unit interval cautions notes code level compared_with"
_WHOLE_NUMBERS = "methods_agreeing", "age_from_days", "age_to_days"


def intervals_table(report: Report) -> pd.DataFrame:
    """One row for each test and group, unrounded: the contents of ``intervals.csv``."""
    rows = [_row(a, result) for a in report.analytes.values() for result in a.results]
    return pd.DataFrame(rows, columns=COLUMNS.split()).astype(
        dict.fromkeys(_WHOLE_NUMBERS, "Int64")
    )


def intervals_csv(report: Report) -> str:
    """The table as CSV, with an apostrophe before any text that a spreadsheet would execute."""
    table = intervals_table(report)
    table = table.assign(**{column: inert(table[column]) for column in _USERS_TEXTS.split()})
    return table.to_csv(index=False, lineterminator="\n", float_format="%.10g")


def _row(analyte: AnalyteResult, result: GroupResult) -> dict[str, object]:
    group = result.group
    row: dict[str, object] = {
        "analyte": analyte.name,
        "code": analyte.code,
        "group": group.name,
        "sex": SEXES[SEX_NAMES.index(group.sex)] if group.sex else "",
        "level": group.level,
        "n": group.n,
        "unit": analyte.unit,
        "proposed": analyte.standing(result),
        "status": "not fitted",
        "cautions": group.problem or " ".join(result.cautions + analyte.cautions),
    }
    for name, age in zip(("age_from", "age_to"), group.ages, strict=True):
        if math.isfinite(age):
            row[name], row[f"{name}_days"] = age, math.ceil(age * DAYS_A_YEAR - 1e-6)
    if (fit := group.fit) and group.ci:
        row["status"] = "fitted with caution" if row["cautions"] else "fitted"
        row.update(lower=fit.lower, upper=fit.upper, method=fit.method)
        row.update(zip(_CIS.split(), group.ci.lower + group.ci.upper, strict=True))
        row["interval"] = " to ".join(fit.limit_texts(digits=result.digits))
        row["lower_reported"], row["upper_reported"] = result.reported
        row["healthy_share"] = fit.healthy_share
        row["methods_agreeing"] = result.agreeing if result.proposed else None
        row["notes"] = " ".join(notes_on(analyte, [result]))
    if checked := result.verification:
        row["in_use_lower"], row["in_use_upper"] = checked.in_use
        row["verdict_lower"], row["verdict_upper"] = checked.verdicts
        row["flagged_in_use"] = sum(result.flagged_in_use)
        row.update(flagged_new=sum(result.flagged_new), criterion=checked.criterion)
    for each in (each for each in analyte.differences if each.group is group):
        row["compared_with"] = each.reference.name
        row["difference_lower"], row["difference_upper"] = each.amounts
        row.update(zip(_DIFFERENCE_CIS.split(), each.ci.lower + each.ci.upper, strict=True))
        row["difference_verdict_lower"], row["difference_verdict_upper"] = each.verdicts
    return row
