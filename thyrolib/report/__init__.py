"""From a laboratory export to a report on its reference intervals."""

from thyrolib.report.analysis import analyse
from thyrolib.report.groups import Group
from thyrolib.report.plots import plot_group, plot_monthly_medians, plot_overview
from thyrolib.report.population import Population
from thyrolib.report.results import AnalyteResult, GroupResult, Report
from thyrolib.report.settings import Settings
from thyrolib.report.splitting import Partition
from thyrolib.report.tables import (
    cautions_of,
    exclusion_table,
    intervals_table,
    methods_table,
    partition_table,
    reading_notes,
    summary_table,
    verdict_table,
)
from thyrolib.report.writing import write_report

__all__ = [
    "AnalyteResult",
    "Group",
    "GroupResult",
    "Partition",
    "Population",
    "Report",
    "Settings",
    "analyse",
    "cautions_of",
    "exclusion_table",
    "intervals_table",
    "methods_table",
    "partition_table",
    "plot_group",
    "plot_monthly_medians",
    "plot_overview",
    "reading_notes",
    "summary_table",
    "verdict_table",
    "write_report",
]
