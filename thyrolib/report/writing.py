"""Writing the report's two files, whole or not at all."""

from os import PathLike
from pathlib import Path

from thyrolib.atomic import write_atomically
from thyrolib.errors import InputError
from thyrolib.report.page import report_html
from thyrolib.report.results import Report
from thyrolib.report.tables import intervals_csv

_FILES = ("report.html", "intervals.csv")


def write_report(
    report: Report, folder: str | PathLike[str], *, overwrite: bool = False
) -> list[Path]:
    """Write ``report.html`` and ``intervals.csv`` into ``folder``, and return their paths.

    The folder is made if need be. Existing files are replaced only if ``overwrite`` is true.
    """
    texts = report_html(report), intervals_csv(report)
    page, table = (text.encode(errors="replace") for text in texts)
    targets = free_targets(folder, source=report.path, overwrite=overwrite)
    try:
        targets[0].parent.mkdir(parents=True, exist_ok=True)
        # The CSV goes first, since a spreadsheet that has it open can refuse the change.
        write_atomically({targets[1]: table, targets[0]: page})
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder} ({error.strerror}). Close the old report if it is open, or "
            "choose another folder."
        ) from None
    return targets


def free_targets(folder: str | PathLike[str], *, source: Path, overwrite: bool) -> list[Path]:
    """The two paths to write, if neither is the input or, unasked, an earlier report."""
    place = Path(folder).expanduser()
    if place.exists() and not place.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for the report.")
    targets = [place / name for name in _FILES]
    for target in filter(Path.exists, targets):
        if source.exists() and target.samefile(source):
            raise InputError(f"{target} is the input, which is never replaced. Use another folder.")
        if not overwrite or target.is_dir():
            raise InputError(
                f"{target} exists. Use another folder, or replace it with overwrite (--overwrite)."
            )
    return targets
