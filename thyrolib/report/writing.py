"""Writing the report's two files, whole or not at all."""

from os import PathLike
from pathlib import Path

from thyrolib.folders import write_files
from thyrolib.report.page import report_html
from thyrolib.report.results import Report
from thyrolib.report.spreadsheet import intervals_csv

FILES = ("report.html", "intervals.csv")


def write_report(
    report: Report, folder: str | PathLike[str], *, overwrite: bool = False
) -> list[Path]:
    """Write ``report.html`` and ``intervals.csv`` into ``folder``, and return their paths.

    The folder is made if need be. Existing files are replaced only if ``overwrite`` is true.
    """
    page = report_html(report).encode(errors="replace")
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    table = intervals_csv(report).encode("utf-8-sig", errors="replace")
    contents = dict(zip(FILES, (page, table), strict=True))
    return write_files(folder, contents, source=report.path, overwrite=overwrite)
