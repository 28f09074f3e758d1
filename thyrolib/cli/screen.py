"""``thyrolib screen``: from an export and a saved screener to each patient's risk."""

import argparse
from pathlib import Path
from typing import Any

from thyrolib.cli.arguments import add_reading_options
from thyrolib.cli.terminal import NOTHING_FITTED, fail, printable


def add_command(commands: Any) -> None:
    """Add the command and its options."""
    command = commands.add_parser(
        "screen",
        help="score patients with a saved screener, and write patient_risks.csv and summary.txt",
        description="Give each patient in an export a risk of thyroid disease, from routine tests. "
        "The file is read as the screener's training file was, so the options for reading are "
        "needed only where it differs. patient_risks.csv is patient data.",
        usage="%(prog)s FILE --model SCREENER.json --out DIR [options]",
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
        conflict_handler="resolve",
    )
    add = command.add_argument
    add("file", metavar="FILE", help="CSV, TSV (or .gz), Excel, Parquet, SPSS, SAS or Stata")
    add("--model", metavar="SCREENER.json", required=True, help="a file from save_screener")
    add("--out", metavar="DIR", required=True, help="folder for the two files")
    add("--overwrite", action="store_true", help="replace existing files")
    add_reading_options(command)
    add("--test", dest="tests", help=argparse.SUPPRESS)  # the screener names the tests
    command.set_defaults(run=run)


def run(options: dict[str, Any]) -> int:
    from thyrolib.folders import free_targets
    from thyrolib.screening import load_screener, score_export
    from thyrolib.screening.screener.scoring import FILES

    source, folder = Path(options.pop("file")).expanduser(), options.pop("out")
    overwrite = options.pop("overwrite", False)
    free_targets(folder, FILES, source=source, overwrite=overwrite)  # before the work, not after it
    scored = score_export(load_screener(options.pop("model")), source, **options)
    risks, summary = scored.write(folder, overwrite=overwrite)
    for line in [
        *scored.summary.splitlines(),
        "",
        f"Wrote {risks}, which has a row per patient visit: keep it as confidential as the export.",
        f"Wrote {summary}, which names no patient.",
    ]:
        print(printable(line))
    if scored.patients["risk"].isna().all():
        return fail(f"Nobody could be scored; {risks} gives the reasons.", NOTHING_FITTED)
    return 0
