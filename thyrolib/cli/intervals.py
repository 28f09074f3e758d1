"""``thyrolib intervals``: from an export to a report."""

import argparse
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thyrolib.cli.arguments import Pairs, add_reading_options
from thyrolib.cli.options_file import merged, options_text, read_options
from thyrolib.cli.terminal import NOTHING_FITTED, fail, printable
from thyrolib.errors import InputError

if TYPE_CHECKING:
    from thyrolib.report import Report

_MOST_REFUSALS_PRINTED = 10


def add_command(commands: Any) -> None:
    """Add the command and its options."""
    command = commands.add_parser(
        "intervals",
        help="estimate reference intervals, and write report.html and intervals.csv",
        description="Estimate reference intervals from routine results. An ordinary export needs "
        "only FILE and --out. Options that take NAME=VALUE can be repeated.",
        usage="%(prog)s FILE --out DIR [options]",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    add = command.add_argument
    add(
        "file",
        metavar="FILE",
        help="CSV, TSV (or .gz), Excel, Parquet, SPSS, SAS or Stata; to 2 GB",
    )
    add("--out", metavar="DIR", required=True, help="folder for report.html and intervals.csv")
    add("--overwrite", action="store_true", help="replace an existing report")
    add("--options", metavar="FILE", help="read more options from a file, one to a line")
    add("--save-options", metavar="FILE", help="keep this run's options in a file for the next")

    add = command.add_argument_group("the interval in use").add_argument
    add(
        "--in-use",
        action=Pairs,
        metavar="TEST=LOW-HIGH",
        help='TSH=0.4-4.0, "FT4=0.9-1.7 ng/dL" or FT3:male=4.1-6.5',
    )
    add("--criterion", metavar="NAME", help="equivalence (default), bias-ratio or margins")

    add_reading_options(command)

    add = command.add_argument_group("the population").add_argument
    add(
        "--exclude",
        action="append",
        metavar="CONDITION",
        help='leave out rows by any column or another test: "ward=ICU,Endocrine"; repeatable',
    )
    add("--only", action="append", metavar="CONDITION", help='keep only these: "TPOAb<34"')
    add("--min-age", type=int, metavar="YEARS", help="default 18")
    add("--max-age", type=int, metavar="YEARS", help="default none")
    add("--since", metavar="DATE", help="the first day, such as 2024-01-01")
    add("--until", metavar="DATE", help="the last day")
    add("--keep-repeats", action="store_true", help="keep every result of a patient")
    add("--keep-pregnant", action="store_true", help="keep results in a recorded pregnancy")

    add = command.add_argument_group("fitting").add_argument
    add(
        "--method",
        metavar="NAME",
        help="mixture (default), refiner, kosmic, em, bhattacharya or hoffmann",
    )
    add(
        "--by",
        action="append",
        metavar="WHAT",
        help="give these groups, alike or not: sex, age, trimester, year, a date or a column",
    )
    add("--age-bands", metavar="AGES", help="where bands start, such as 40,65 or 7d,1m,1y")
    add("--age-curve", action="store_true", help="also give the limits as a curve of age")
    add(
        "--detection-limit",
        dest="detection_limits",
        action=Pairs,
        const=float,
        metavar="TEST=VALUE",
        help="treat lower results, zeros included, as below this",
    )
    add("--seed", type=int, metavar="N", help="default 0")
    command.set_defaults(run=partial(run, command))


def run(command: argparse.ArgumentParser, options: dict[str, Any]) -> int:
    options = _with_kept_options(command, options)
    source, folder = Path(options.pop("file")).expanduser(), options.pop("out")
    overwrite = options.pop("overwrite", False)
    saved = {}
    if "save_options" in options:
        path = Path(options.pop("save_options")).expanduser()
        saved[path] = options_text(options, command._actions).encode()

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # each core gets a test of its own
    # What Arrow's own allocator frees is not given back, so the fits could not use it.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    with _loading():
        from thyrolib import reading, report
        from thyrolib.compiling import announcing
        from thyrolib.folders import free_targets, write_files
        from thyrolib.report.cores import on_every_core
        from thyrolib.report.writing import FILES

    chosen = {field.name for field in fields(report.Settings)} & options.keys()
    settings = report.Settings(**{name: options.pop(name) for name in chosen})
    # Refuse before the work, not after it.
    outputs = free_targets(folder, FILES, source=source, overwrite=overwrite)
    for path in saved:
        free_targets(path.parent, [path.name], source=source, overwrite=overwrite)
        if path.resolve() in map(Path.resolve, outputs):
            raise InputError(f"--save-options names {path}, which is part of the report.")
    export = reading.read_export(source, **options)
    with announcing(_say_compiling), on_every_core():
        _load_kernels()
        findings = report.analyse(export, settings)
    written = report.write_report(findings, folder, overwrite=overwrite)
    for path, text in saved.items():
        written += write_files(path.parent, {path.name: text}, source=source, overwrite=overwrite)
    for line in [*_summary(findings), "", f"Wrote {' and '.join(map(str, written))}"]:
        print(printable(line))
    if not any(analyte.fitted for analyte in findings.analytes.values()):
        return fail(f"No test could be fitted; {written[0]} gives the reasons.", NOTHING_FITTED)
    return 0


def _with_kept_options(command: argparse.ArgumentParser, given: dict[str, Any]) -> dict[str, Any]:
    if "options" not in given:
        return given
    path = Path(given.pop("options")).expanduser()
    arguments = read_options(path)
    try:
        kept = vars(command.parse_args(["", "--out=", *arguments]))
    except InputError as error:
        raise InputError(f"In {path}: {error}") from None
    if kept["out"] or kept.keys() & {"overwrite", "options", "save_options"}:
        raise InputError(f"{path} may not say which files to write. Give that with the command.")
    del kept["run"]
    return merged(kept, given)


def _say_compiling() -> None:
    print("Compiling for this computer, which takes about 15 s the first time.", file=sys.stderr)


@contextmanager
def _loading() -> Iterator[None]:
    """Libraries leave no garbage as they load, and searching them for it takes a fifth of a run."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_loading()
def _load_kernels() -> None:
    """Load or compile every method's code here, so that no worker has to."""
    import numpy as np

    from thyrolib import intervals

    bell = np.arange(1, 20), np.rint(100 * np.exp(-(np.linspace(-3, 3, 19) ** 2) / 2))
    for method in intervals.INDIRECT_METHODS:
        with suppress(InputError):
            intervals.estimate(bell[0], counts=bell[1], method=method)


def _summary(findings: "Report") -> list[str]:
    from thyrolib import report
    from thyrolib.intervals import CRITERIA
    from thyrolib.report import remarks

    lines = [f"{findings.rows_read:,} rows read. {' '.join(findings.population)}", ""]
    fitted = [analyte for analyte in findings.analytes.values() if analyte.fitted]
    results = [result for analyte in fitted for result in analyte.results if result.group.fit]
    if fitted:
        table = report.summary_table(findings).drop(columns="Causes")
        narrow = table.rename(columns={"Methods agreeing": "Methods", "Cautions": ""})
        lines += [*map(str.rstrip, narrow.to_string(index=False).splitlines()), ""]
        lines.append("Methods: how many of the other methods agree with the limits.")
    if not all(result.proposed for result in results):
        lines.append("A group in brackets is for comparison only; intervals.csv has its cautions.")
    if any(result.verification for result in results) or any(a.differences for a in fitted):
        lines.append(f"The verdicts are by: {CRITERIA[findings.settings.criterion]}.")
    for analyte in (analyte for analyte in fitted if analyte.differences):
        table = report.difference_table(analyte)
        lines += ["", f"Differences, {analyte.name}.", *table.to_string(index=False).splitlines()]
    unchecked: dict[str, list[str]] = {}
    for analyte in fitted:
        lines += [f"Caution, {analyte.name}. {caution}" for caution in report.cautions_of(analyte)]
        if moved := remarks.moved_by_companions(analyte):
            lines.append(f"Note, {analyte.name}. {moved}")
        for note in remarks.unchecked(analyte):
            unchecked.setdefault(note, []).append(analyte.name)
    for note, names in unchecked.items():
        lines.append(note if len(names) == len(fitted) else f"{', '.join(names)}: {note}")
    refused = [
        f"Not fitted, {name}. {analyte.results[0].group.problem}"
        for name, analyte in findings.analytes.items()
        if not analyte.fitted
    ]
    lines += refused[:_MOST_REFUSALS_PRINTED]
    if more := refused[_MOST_REFUSALS_PRINTED:]:
        lines.append(f"{len(more)} more tests were not fitted; the report lists them.")
    return lines if lines[-1] else lines[:-1]
