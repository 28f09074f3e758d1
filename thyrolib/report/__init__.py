"""From a laboratory export to a report on its reference intervals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from thyrolib.report.analysis import analyse
from thyrolib.report.differences import Difference
from thyrolib.report.drift import Drift
from thyrolib.report.groups import Group
from thyrolib.report.population import Population
from thyrolib.report.remarks import cautions_of, reading_notes
from thyrolib.report.results import AnalyteResult, GroupResult, Report
from thyrolib.report.settings import Settings
from thyrolib.report.splitting import Partition
from thyrolib.report.spreadsheet import intervals_table
from thyrolib.report.tables import (
    age_curve_table,
    difference_table,
    exclusion_table,
    methods_table,
    partition_table,
    summary_table,
    verdict_table,
)
from thyrolib.report.writing import write_report

if TYPE_CHECKING:
    from thyrolib.report.plots import plot_drift, plot_group, plot_monthly_medians, plot_overview

__all__ = [
    "AnalyteResult",
    "Difference",
    "Drift",
    "Group",
    "GroupResult",
    "Partition",
    "Population",
    "Report",
    "Settings",
    "age_curve_table",
    "analyse",
    "cautions_of",
    "difference_table",
    "exclusion_table",
    "intervals_table",
    "methods_table",
    "partition_table",
    "plot_drift",
    "plot_group",
    "plot_monthly_medians",
    "plot_overview",
    "reading_notes",
    "summary_table",
    "verdict_table",
    "write_report",
]


def __getattr__(name: str) -> Any:
    """Load the figures only when one is asked for, since the command needs no Matplotlib."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("thyrolib.report.plots"), name)
