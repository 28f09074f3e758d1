"""CPU time on a real panel of 22 tests, side by side with R's reflimR and refineR.

    python -m benchmarks.panel_speed FOLDER [--rscript PATH]

FOLDER is as for benchmarks.realmix. R must already have both packages. Both sides start from the
single results in memory, on one core, with default settings.
"""

import subprocess
from functools import partial

import pandas as pd

from benchmarks import ribench
from benchmarks.peer_speed import R_CALLS, cpu_seconds
from thyrolib import intervals

# The warm-up call compiles R's functions, as it does ours.
R_PROGRAM = """
suppressMessages(library({package})); panel <- read.csv(file("stdin"))
fit <- function(x) {{ x <- x[!is.na(x)]; try(suppressWarnings({call}), silent = TRUE) }}
if ({repeats} > 1) lapply(panel, fit) -> warm
cat("\\n", min(replicate({repeats}, sum(system.time(lapply(panel, fit))[1:2]))))
"""
REPEATS = 5


def r_seconds(rscript: str, peer: str, panel: pd.DataFrame, repeats: int) -> float:
    package, call = R_CALLS[peer]
    program = R_PROGRAM.format(package=package, call=call, repeats=repeats)
    table = panel.to_csv(index=False)
    printed = subprocess.check_output([rscript, "-e", program], input=table, text=True)
    return float(printed.split()[-1])


def own_seconds(panel: pd.DataFrame, *, companions: bool) -> float:
    def fit_all() -> None:
        for test in panel:
            others = panel.drop(columns=test) if companions else None
            intervals.estimate(panel[test], companions=others)

    return min(cpu_seconds(fit_all) for _ in range(REPEATS))


def main() -> None:
    parser = ribench.argument_parser(__doc__)
    parser.add_argument("--rscript", default="Rscript")
    arguments = parser.parse_args()
    people = pd.read_csv(arguments.folder / "realmix" / "community.csv.gz")
    women = people[people["sex"] == "F"].drop(columns=["patient id", "sex", "age"])
    peer_seconds, rows = partial(r_seconds, arguments.rscript), {}
    for n, peer in ((2000, "reflimR"), (6000, "reflimR"), (6000, "refineR")):
        panel, companions = women[:n], peer == "refineR"
        theirs = peer_seconds(peer, panel, 1 if companions else REPEATS)
        ours = own_seconds(panel, companions=companions)
        rows[f"{n:,} patients, {'with' if companions else 'without'} companions"] = {
            "Mixture (s)": f"{ours:.3f}",
            "R package": peer,
            "Its time (s)": f"{theirs:.3f}" if theirs < 10 else f"{theirs:.0f}",
            "Times faster": f"{theirs / ours:.{0 if companions else 1}f}",
        }
    text = (
        "CPU time on one core to fit all 22 tests of real women's results (NHANES).\n\n"
        f"{ribench.markdown_table(rows, 'Panel')}\n"
    )
    ribench.record("panel_speed", text)


if __name__ == "__main__":
    main()
