"""The report as one self-contained page."""

import base64
import io
import platform
import warnings
from collections.abc import Callable, Sequence
from dataclasses import fields
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from thyrolib import style
from thyrolib.intervals import CRITERIA
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.report import tables
from thyrolib.report.plots import plot_group, plot_monthly_medians
from thyrolib.report.results import AnalyteResult, Report

_PACKAGES = ("thyrolib", "numpy", "scipy", "numba", "pandas", "pyarrow")


def report_html(report: Report) -> str:
    """The page. It holds no time of writing, so the same input and settings give the same bytes."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("thyrolib.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["count"] = "{:,}".format
    settings = {
        field.name: getattr(report.settings, field.name) for field in fields(report.settings)
    }
    given = dict(report.read_options)
    if "catalogue" in given:
        given["catalogue"] = Path(str(given["catalogue"])).name
    versions = [f"{name} {version(name)}" for name in _PACKAGES]
    return templates.get_template("report.html.jinja").render(
        report=report,
        fitted=[analyte for analyte in report.analytes.values() if analyte.fitted],
        unfitted=[analyte for analyte in report.analytes.values() if not analyte.fitted],
        tables=tables,
        figure_rows=_figure_rows,
        method=METHOD_NAMES[report.settings.method],
        criterion=CRITERIA[report.settings.criterion],
        settings={
            name: _worded(value) for name, value in (given | settings | report.conditions).items()
        },
        versions=", ".join([*versions, f"Python {platform.python_version()}"]),
    )


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key} = {_worded(item)}" for key, item in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(_worded, value))
    return {"None": "none", "True": "yes", "False": "no", "": "none"}.get(str(value), str(value))


def _figure_rows(analyte: AnalyteResult) -> list[str]:
    """Two panels to an image, so that a page can break between any two rows."""
    panels = [partial(plot_group, analyte, r) for r in analyte.results if r.group.fit]
    if not analyte.population.monthly.empty:
        panels.insert(1, partial(plot_monthly_medians, analyte))
    columns = min(len(panels), 2)
    return [_image(panels[at : at + 2], columns) for at in range(0, len(panels), 2)]


def _image(panels: Sequence[Callable[..., object]], columns: int) -> str:
    look: dict[Any, Any] = style.RC_PARAMS | {
        "font.size": 9,
        "axes.titlesize": 10,
        "svg.hashsalt": "thyrolib",
    }
    # The browser draws the text, with whatever fonts a test's name needs.
    look |= {"svg.fonttype": "none", "font.family": "sans-serif"}
    with matplotlib.rc_context(look), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, svg = Figure(figsize=(9.0, 2.1)), io.BytesIO()
        for position, draw in enumerate(panels, 1):
            draw(ax=figure.add_subplot(1, columns, position))
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
