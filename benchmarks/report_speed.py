"""Time and peak memory of ``thyrolib intervals``, from 50,000 to 10 million simulated rows.

Run as ``python -m benchmarks.report_speed`` on an idle Linux machine. It takes about four minutes,
and needs 1 GB of temporary disk space. With ``--against PYTHON``, the interpreter of another
installation, each file is also run there.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parents[1]
RESULTS = Path(__file__).parent / "results" / "report_speed.md"
# Name, unit, median, SD of the logarithm, men's shift in SDs, decimals.
TESTS = [
    ("TSH", "µIU/mL", 1.7, 0.5, -0.2, 2),
    ("Free T4", "pmol/L", 15.5, 0.12, 0.7, 1),
    ("Free T3", "pmol/L", 4.8, 0.1, 1.0, 2),
    ("Total T4", "nmol/L", 98, 0.18, 0.1, 1),
    ("Total T3", "nmol/L", 1.6, 0.15, 0.3, 2),
]
KINDS = {
    "ordinary": "Long; rounded results, repeat patients, ISO times",
    "hard": "Long; unrounded results, every id distinct, day-first times",
    "wide": "Wide, five results a row; otherwise ordinary",
}
FILES = {
    "The book's example (simulated), 4 tests": ROOT / "data/intervals_export.csv",
    "NHANES adults (real), wide, 22 tests": ROOT.parent / "shared/realmix/community.csv.gz",
}
CASES = [
    ("ordinary", 50_000),
    ("ordinary", 1_000_000),
    ("ordinary", 10_000_000),
    ("hard", 10_000_000),
    ("wide", 10_000_000),
]


def write_export(path, kind, rows):
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    rng = np.random.default_rng(0)
    names, units, medians, sds, shifts, decimals = map(np.array, zip(*TESTS, strict=True))

    def results(test, male):
        sick = rng.choice([0, -3.5, 3.5], len(male), p=[0.88, 0.05, 0.07])
        values = medians[test] * np.exp(sds[test] * rng.normal(sick + shifts[test] * male))
        scale = 1e9 if kind == "hard" else 10.0 ** decimals[test]
        texts = pa.array(np.rint(values * scale) / scale).cast(pa.string())
        return pc.if_else(values < 0.1, "<0.1", texts)

    with Path(path).open("wb") as file:
        for start in range(0, rows, 500_000):
            n = min(rows - start, 500_000)
            ids = start + np.arange(n) if kind == "hard" else rng.integers(0, rows // 3, n)
            times = pa.array(rng.integers(1.58e9, 1.73e9, n).astype("datetime64[s]"))
            male = ids % 2
            columns = {
                "patient_id": pc.ascii_lpad(pa.array(ids).cast(pa.string()), 10, "0"),
                "sex": pa.array(["F", "M"]).take(male),
                "age": 10 + ids // 2 % 80,
                "collected": pc.strftime(times, "%d/%m/%Y %H:%M:%S") if kind == "hard" else times,
            }
            if kind == "wide":
                columns |= {f"{names[i]} ({units[i]})": results(i, male) for i in range(len(TESTS))}
            else:
                test = rng.integers(0, len(TESTS), n)
                columns["test"], columns["unit"] = (pa.array(x).take(test) for x in (names, units))
                columns["result"] = results(test, male)
            options = pyarrow.csv.WriteOptions(include_header=start == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(columns), file, options)


def measure(python, *arguments):
    """Wall seconds, CPU seconds and the largest process's peak GB in one run of the command."""
    # Another installation must not find this one's package.
    flags = [] if python == sys.executable else ["-I"]
    command = [python, *flags, "-m", "thyrolib", *map(str, arguments)]
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    wall = time.perf_counter() - started
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def exports(path, most_rows):
    """Each export's description and path."""
    yield from ((name, file) for name, file in FILES.items() if file.exists())
    for kind, rows in CASES:
        if rows <= most_rows:
            # Another process writes it, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_export, path, kind, rows).result()
            yield f"{rows:,} simulated rows, 5 tests. {KINDS[kind]}", path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--most-rows", type=int, default=10_000_000)
    options = parser.parse_args()
    pythons = [sys.executable, *filter(None, [options.against])]
    headings = ["Export", "File, MB", "Wall, s", "CPU, s", "Peak memory, GB"]
    headings += ["Version 0.1.0: wall, s", "Times faster"] * bool(options.against)
    lines = [f"| {' | '.join(headings)} |", "|---|" + "--:|" * (len(headings) - 1)]
    with tempfile.TemporaryDirectory() as folder:
        for name, path in exports(Path(folder) / "export.csv", options.most_rows):
            job, size = ("intervals", path, "--out", folder, "--overwrite"), path.stat().st_size
            # The best of three also passes over a first run, in which Numba compiles.
            runs = [[measure(p, *job) for p in pythons] for _ in range(3 if size < 1e6 else 1)]
            (wall, cpu, peak), *others = map(min, zip(*runs, strict=True))
            cells = [name, f"{size / 1e6:.1f}", f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.2f}"]
            for other, _, _ in others:
                cells += [f"{other:.1f}", f"{other / wall:.1f}"]
            lines.append(f"| {' | '.join(cells)} |")
            print(lines[-1], flush=True)
    wall, cpu, _ = min(measure(sys.executable, "--help") for _ in range(5))
    lines.append(f"| `thyrolib --help` | | {wall:.2f} | {cpu:.2f} |" + " |" * (len(headings) - 4))
    lines += ["", f"On {os.cpu_count()} cores, at a load average of {os.getloadavg()[1]:.1f}."]
    RESULTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
