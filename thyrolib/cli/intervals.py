"""``thyrolib intervals``: from an export to a report."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from thyrolib.cli.arguments import Pairs, add_reading_options
from thyrolib.cli.terminal import NOTHING_FITTED, fail, printable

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
    add(
        "--detection-limit",
        dest="detection_limits",
        action=Pairs,
        const=float,
        metavar="TEST=VALUE",
        help="treat lower results, zeros included, as below this",
    )
    add("--seed", type=int, metavar="N", help="default 0")
    command.set_defaults(run=run)


def run(options: dict[str, Any]) -> int:
    from thyrolib import reading, report
    from thyrolib.report.writing import free_targets

    source, folder = Path(options.pop("file")).expanduser(), options.pop("out")
    overwrite = options.pop("overwrite", False)
    chosen = {field.name for field in fields(report.Settings)} & options.keys()
    settings = report.Settings(**{name: options.pop(name) for name in chosen})
    free_targets(folder, source=source, overwrite=overwrite)  # before the work, not after it
    findings = report.analyse(reading.read_export(source, **options), settings)
    page, table = report.write_report(findings, folder, overwrite=overwrite)
    for line in [*_summary(findings), "", f"Wrote {page} and {table}"]:
        print(printable(line))
    if not any(analyte.fitted for analyte in findings.analytes.values()):
        return fail(f"No test could be fitted; {page} gives the reasons.", NOTHING_FITTED)
    return 0


def _summary(findings: "Report") -> list[str]:
    from thyrolib import report
    from thyrolib.intervals import CRITERIA

    lines = [f"{findings.rows_read:,} rows read. {' '.join(findings.population)}", ""]
    table = report.summary_table(findings)
    if not table.empty:
        narrow = table.rename(columns={"Methods agreeing": "Methods", "Cautions": ""})
        lines += [*map(str.rstrip, narrow.to_string(index=False).splitlines()), ""]
        lines.append("Methods: how many of the other methods agree with the limits.")
        if table["Group"].str.startswith("(").any():
            lines.append("A group in brackets is for comparison only.")
    if "In use" in table:
        lines.append(f"The verdicts are by: {CRITERIA[findings.settings.criterion]}.")
    refused = []
    for name, analyte in findings.analytes.items():
        if analyte.fitted:
            lines += [f"Caution, {name}. {caution}" for caution in report.cautions_of(analyte)]
        else:
            refused.append(f"Not fitted, {name}. {analyte.results[0].group.problem}")
    lines += refused[:_MOST_REFUSALS_PRINTED]
    if more := refused[_MOST_REFUSALS_PRINTED:]:
        lines.append(f"{len(more)} more tests were not fitted; the report lists them.")
    return lines if lines[-1] else lines[:-1]
