"""Time and memory of ``thyrolib screen``, from a file to a file.

Run as ``python -m benchmarks.screening_scale`` on Linux. It takes about two minutes.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from thyrolib import datasets, screening

RESULTS = Path(__file__).parent / "results" / "screening_scale.md"
FEATURES = [*screening.FEATURE_SET_1, "age"]
# The child reports its own peak: the one that the system reports includes its parent's.
COMMAND = """
import sys, time
from thyrolib.cli import main
assert main(sys.argv[1:]) == 0
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(time.process_time(), int(peak.split()[1]) * 1024)
"""


def write_export(visits, n, path):
    rng = np.random.default_rng(2028)
    rows = visits.sample(n, replace=True, random_state=rng)
    tests = rows[screening.FEATURE_SET_1[1:]]
    tests = tests.mask(rng.random(tests.shape) < 0.05)
    table = tests.rename(columns=lambda name: f"{name} ({screening.UNITS[name]})").assign(
        **{"Patient ID": np.char.add("P", np.arange(n).astype(str))},
        Sex=np.where(rows["female"], "F", "M"),
        Age=rows["age"],
    )
    csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)


def measure(model, n, folder):
    files = [folder / f"{n}.csv", "--model", folder / f"{model}.json", "--out", folder / "out"]
    output = subprocess.check_output(
        [sys.executable, "-c", COMMAND, "screen", *files, "--overwrite"]
    )
    cpu, peak = map(float, output.split()[-2:])
    row = f"| {model} | {n:,} | {cpu:.1f} | {peak / 1e9:.2f} |"
    print(row, flush=True)
    return row


def main():
    labelled = screening.label_records(datasets.simulate_hospitals(seed=2028))
    cohort = screening.build_cohort(labelled, control_sites=["Wakayama", "Gunma"])
    models, sizes = ("catboost", "logistic"), (100, 1_000_000)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for model in models:
            screener = screening.fit_screener(
                cohort[FEATURES],
                cohort["state"] == "hyperthyroid",
                groups=cohort["patient"],
                units=screening.UNITS | {"age": "years"},
                prevalence=0.002,
                model=model,
                validation=None,
            )
            screening.save_screener(screener, folder / f"{model}.json")
        for n in sizes:
            write_export(labelled, n, folder / f"{n}.csv")
        rows = [measure(model, n, folder) for model in models for n in sizes]
    lines = [
        "| Model | Patients | CPU, s | Peak memory, GB |",
        "|---|--:|--:|--:|",
        *rows,
        "",
        "Simulated data: a CSV file with an id, sex, age and 22 tests, with a further 5% of "
        "results removed at random. The whole command is timed, from its start to its last file.",
    ]
    RESULTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
