"""How often the report splits an interval, or warns of drift, when the truth is known.

Run as ``python -m benchmarks.report_decisions``. It takes about three minutes.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from thyrolib import reading, report

RESULTS = Path(__file__).parent / "results" / "report_decisions.md"
EXPORTS = {500: 40, 5000: 40, 50_000: 20, 500_000: 10}
TRUTHS = {
    "No difference": {},
    "No difference; four times the disease in one sex, age or year": {"sicker": True},
    "Two age groups, 1 to 2 SDs apart": {"old": (1, 2)},
    "Men 1 SD higher": {"men": (1, 1)},
    "A step of 0.4 SDs in the assay": {"step": (0.4, 0.4)},
}


def simulate(rng, n, *, sicker=False, old=(0, 0), men=(0, 0), step=(0, 0)):
    """Log-normal results, from FT4-like to TSH-like, of which 5% (or 20%) are from the sick."""
    male, age, day = rng.random(n) < 0.5, rng.integers(18, 90, n), rng.integers(0, 730, n)
    more = [~male, age >= 60, day >= 365][rng.integers(3)] & sicker
    sick = rng.random(n) < np.where(more, 0.2, 0.05)
    # The sick lie in a bell of their own, or are moved outward by a graded severity.
    distance = rng.uniform(3, 5) * (1 if rng.random() < 0.5 else rng.gamma(3, 1 / 3, n))
    side = np.where(rng.random(n) < rng.choice([0.7, 1]), 1, -1)
    shift = rng.uniform(*old) * (age >= rng.choice([40, 50, 55, 60]))
    shift = shift + rng.uniform(*men) * male + rng.uniform(*step) * (day >= rng.integers(180, 550))
    score = rng.normal(shift + sick * side * distance)
    return pd.DataFrame(
        {
            "sex": pd.Categorical.from_codes(male.astype(int), ["F", "M"]),
            "age": age,
            "date": np.datetime64("2023-01-01") + day,
            "TSH": (10 * np.exp(rng.uniform(0.1, 0.5) * score)).round(1),
        }
    )


def decisions(frame, path):
    """Whether there is one group, two or three, or more; and whether drift is reported."""
    frame.to_parquet(path)
    (analyte,) = report.analyse(reading.read_export(path)).analytes.values()
    groups = len(analyte.decided)
    return groups == 1, groups in (2, 3), groups > 3, analyte.drift.caution is not None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(parser.parse_args().seed)
    lines = [
        "| Simulated truth | Results | Exports | One group | Two or three | More | Drift caution |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.parquet"
        for name, truth in TRUTHS.items():
            for n, exports in EXPORTS.items():
                if "men" in truth or "step" in truth:
                    exports //= 2
                found = [decisions(simulate(rng, n, **truth), path) for _ in range(exports)]
                counts = " | ".join(map(str, np.sum(found, axis=0)))
                lines.append(f"| {name} | {n:,} | {exports} | {counts} |")
                print(lines[-1], flush=True)
    RESULTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
