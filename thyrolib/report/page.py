"""The report as one self-contained page."""

import platform
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path

import jinja2

from thyrolib.intervals import CRITERIA, AgeCurve
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.report import charts, coverage, remarks, tables
from thyrolib.report.drift import LARGEST_SHIFT
from thyrolib.report.results import AnalyteResult, Report
from thyrolib.report.settings import Settings

_PACKAGES = ("thyrolib", "numpy", "scipy", "numba", "pandas", "pyarrow")


def report_html(report: Report) -> str:
    """The page. It holds no time of writing, so the same input and settings give the same bytes."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("thyrolib.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"count": "{:,}".format, "upper_first": remarks.title}
    templates.tests["cell"] = lambda text: isinstance(text, tables.Cell)
    settings = {
        field.name: getattr(report.settings, field.name) for field in fields(report.settings)
    }
    given = dict(report.read_options)
    if "catalogue" in given:
        given["catalogue"] = Path(str(given["catalogue"])).name
    versions = [f"{name} {version(name)}" for name in _PACKAGES]
    method = METHOD_NAMES[report.settings.method]
    is_own = report.settings.method == Settings.method
    return templates.get_template("report.html.jinja").render(
        report=report,
        fitted=[analyte for analyte in report.analytes.values() if analyte.fitted],
        unfitted=[analyte for analyte in report.analytes.values() if not analyte.fitted],
        tables=tables,
        remarks=remarks,
        charts=charts,
        charts_of=_charts,
        coverage=coverage,
        largest_shift=LARGEST_SHIFT,
        method=f"the {method} method" if is_own else f"our implementation of the {method} method",
        criterion=CRITERIA[report.settings.criterion],
        settings={k: _worded(v) for k, v in (given | settings | report.conditions).items()},
        versions=", ".join([*versions, f"Python {platform.python_version()}"]),
    )


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_worded(item)}" for key, item in value.items()) or "none"
    if isinstance(value, list | tuple):
        return "; ".join(map(_worded, value)) or "none"
    return {"None": "none", "True": "yes", "False": "no", "": "none"}.get(str(value), str(value))


def _charts(analyte: AnalyteResult) -> list[charts.Chart]:
    label = analyte.label
    drawn = [result for result in analyte.results if result.proposed]
    drawn = drawn or [result for result in analyte.results if result.group.fit]
    found = [charts.fit_chart(result, label) for result in drawn]
    if analyte.drift and len(analyte.drift.monthly):
        found.append(charts.drift_chart(analyte.drift.monthly))
    curves = analyte.age_curves.items()
    return found + [charts.age_chart(k, c, label) for k, c in curves if isinstance(c, AgeCurve)]
