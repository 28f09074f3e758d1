"""How often unused columns and lost results bring a caution, in simulated exports.

Run as ``python -m benchmarks.reading_audit [SEED]``. It takes about two minutes.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from thyrolib import intervals
from thyrolib.reading import read_export
from thyrolib.report.audit import audit

RESULTS = Path(__file__).parent / "results" / "reading_audit.md"
SIZES = (600, 3000, 20_000)
# Median, SD of the logarithm, decimals, and the limit of measurement.
TESTS = {
    "TSH": (1.3, 0.59, 2, 0.01),
    "FT4": (16, 0.15, 1, 1),
    "Sodium": (140, 0.018, 0, 1),
    "TPOAb": (9, 0.7, 1, 7),
}


def simulate(rng, n, fault):
    """An export with ten idle columns, and with one that matters if ``fault`` is given."""
    test = rng.choice(list(TESTS))
    median, sd, decimals, limit = TESTS[test]
    ward = rng.choice(6, n, p=[0.4, 0.2, 0.15, 0.1, 0.1, 0.05])
    ill = rng.random(n) < (rng.uniform(0.03, 0.12) * np.array([1, 0.3, 4, 1, 2, 6]))[ward]
    side = np.where(rng.random(n) < rng.choice([0.5, 0.8, 1]), 1, -1)
    z = rng.normal(size=n) * np.where(ill, rng.uniform(1, 1.8), 1)
    z += ill * side * rng.uniform(2.5, 4.5)
    share, bias = fault if isinstance(fault, tuple) else (0.5, 0)
    other = rng.random(n) < share
    shift = bias(z) if callable(bias) else bias
    values = (median * np.exp(sd * (z + shift * other))).round(decimals)
    results = np.where(values < limit, f"<{limit}", values.astype(str)).astype(object)
    results[rng.random(n) < rng.choice([0, 0.04, 0.1])] = rng.choice(["ei näytettä", ""])
    if isinstance(fault, float):
        results[values <= max(np.quantile(values[~ill], fault), limit)] = "ei havaittu"
    low, high = median * np.exp(sd * rng.uniform(1.5, 2.3, 2) * [-1, 1])
    days = np.datetime64("2023-01-01") + rng.integers(0, 700, n)
    columns = {
        "patient_id": np.arange(n) + 1,
        "test": test,
        "result": results,
        "ward": np.array(list("ABCDEF"))[ward],
        "laite": np.where(other, "B", "A"),
        "marked": np.select([values < low, values > high], ["L", "H"], ""),
        "in other units": (values * 12.87).round(1),
        "requester": rng.integers(100, 160, n),
        "accession": rng.permutation(n) + 10**6,
        "validated": days,
        "urgent": rng.random(n) < np.where(ill, 0.4, 0.1),
        "minutes": rng.gamma(3, 20, n).round(),
        "postcode": rng.choice([f"Z{k}" for k in range(300)], n),
    }
    return pd.DataFrame(columns)


def cautions(path):
    export = read_export(path)
    (test,) = export.analytes

    def fit(rows):
        return intervals.estimate(test.values[rows], censoring=test.censoring[rows])

    kept = np.flatnonzero(np.isfinite(test.values))
    return audit(export, test, [(kept, fit(kept))], fit=fit).cautions


def tilt(z):
    return 0.7 * (z + 1.96) / 3.92


def kink(z):
    return 0.5 * np.maximum(z, 0)


# The analyser's heading is not in the vocabulary, so only its results can tell.
CASES = [
    ("Ten idle columns; up to 10% lost at random", None, "", 100),
    ("Half on an analyser 0.5 SD higher", (0.5, 0.5), "laite", 20),
    ("Half on an analyser 1 SD higher", (0.5, 1.0), "laite", 20),
    ("A tenth on an analyser 1 SD lower", (0.1, -1.0), "laite", 20),
    ("A third on an analyser 4 SD higher", (0.33, 4.0), "laite", 20),
    ("The lowest 10% of the healthy, and all under them, as text", 0.1, "ei havaittu", 20),
    ("Half on an analyser 1.3 times as wide", (0.5, lambda z: 0.3 * z), "laite", 20),
    ("Half on an analyser with one limit 0.7 SD higher, the other alike", (0.5, tilt), "laite", 20),
    ("Half on an analyser 1.5 times as wide above the median only", (0.5, kink), "laite", 20),
]


def main(seed=2):
    lines = [
        f"| Simulated export | {' | '.join(f'{n:,} rows' for n in SIZES)} |",
        "|---|" + "--:|" * len(SIZES),
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.csv"
        for number, (title, fault, named, runs) in enumerate(CASES):
            cells = []
            for n in SIZES:
                found = 0
                for run in range(runs):
                    rng = np.random.default_rng([seed, number, n, run])
                    simulate(rng, n, fault).to_csv(path, index=False)
                    found += any(named in caution for caution in cautions(path))
                cells.append(f"{found} of {runs}")
            lines.append(f"| {title} | {' | '.join(cells)} |")
            print(lines[-1], flush=True)
    RESULTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
