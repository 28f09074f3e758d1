"""Time and peak memory of `read_export`, on very long, very wide and oversized simulated files.

Run as ``python -m benchmarks.reading_speed`` on Linux. It takes about two minutes, and needs 1 GB
of temporary disk space. Every file is read under a cap of 4 GB of address space.
"""

import gzip
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.report_speed import write_export

RESULTS = Path(__file__).parent / "results" / "reading_speed.md"
READ = """
import resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
from thyrolib import InputError
from thyrolib.reading import read_export
started = time.process_time()
try:
    outcome = "read" if read_export(sys.argv[1], tests=sys.argv[2:]) else ""
except InputError as error:
    outcome = "refused: too large" if "limit" in str(error) else error
print(f"{outcome} | {time.process_time() - started:.1f}")
"""


def write_wide(path):
    import numpy as np
    import pandas as pd

    values = np.random.default_rng(0).lognormal(1, 0.5, (8000, 299)).round(2)
    frame = pd.DataFrame(values, columns=["TSH", *(f"Marker {n}" for n in range(298))])
    frame.to_csv(path, index_label="patient_id")


def write_stray_cell(path):
    import openpyxl

    book = openpyxl.Workbook()
    for row in [("patient_id", "TSH"), *((n, 1 + n / 1000) for n in range(1500))]:
        book.active.append(row)
    book.active["CL1048576"] = "x"
    book.save(path)


def write_endless_parquet(path):
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet

    table = pa.table({"TSH": np.ones(10_000_000, np.int32)})
    with pyarrow.parquet.ParquetWriter(path, table.schema) as writer:
        for _ in range(40):
            writer.write_table(table)


def write_endless_text(path):
    with gzip.open(path, "wb", compresslevel=1) as file:
        for _ in range(100):
            file.write(b"1.5\n" * 1_000_000)


def ten_million(kind):
    return partial(write_export, kind=kind, rows=10_000_000)


CASES = [
    ("One test from 300 columns of 8,000 rows", "a.csv", write_wide, ["TSH"]),
    ("10 million rows, long", "a.csv", ten_million("ordinary"), []),
    ("10 million rows, unrounded, every id distinct", "a.csv", ten_million("hard"), []),
    ("10 million rows of five tests each", "a.csv", ten_million("wide"), []),
    ("Workbook with a stray cell at CL1048576", "a.xlsx", write_stray_cell, []),
    ("Parquet of 400 million rows", "a.parquet", write_endless_parquet, []),
    ("Gzipped text of 100 million rows", "a.csv.gz", write_endless_text, []),
]


def main():
    lines = [
        "| Simulated file | MB | Outcome | Reading, CPU s | With start-up | Peak memory, GB |",
        "|---|--:|---|--:|--:|--:|",
    ]
    with tempfile.TemporaryDirectory() as folder:
        for title, name, write, tests in CASES:
            path = Path(folder) / name
            # Another process writes it, since a child's peak memory starts from its parent's.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write, path).result()
            command = [sys.executable, "-c", READ, str(path), *tests]
            child = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            outcome = child.stdout.read().strip()
            _, status, usage = os.wait4(child.pid, 0)
            if status:
                raise SystemExit(f"Reading failed: {title}")
            cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
            size = path.stat().st_size / 1e6
            lines.append(f"| {title} | {size:.3g} | {outcome} | {cpu:.1f} | {peak:.2f} |")
            print(lines[-1], flush=True)
    RESULTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
