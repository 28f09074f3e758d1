"""How often the 95% interval of a cross-validated AUROC holds the truth.

Run as ``python -m benchmarks.screening_coverage``. It takes about eight minutes. The interval's
allowance for flexible models was set from the row of CatBoost on 100 rows with a signal.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm

from thyrolib import metrics, screening

RESULTS = Path(__file__).parent / "results" / "screening_coverage.md"
FEATURES = 5
# Model, rows, share of cases, folds and runs.
STUDIES = [
    ("logistic", 100, 0.3, 10, 300),
    ("logistic", 500, 0.3, 10, 300),
    ("logistic", 2000, 0.05, 10, 300),
    ("catboost", 100, 0.3, 5, 150),
    ("catboost", 2000, 0.3, 3, 100),
]


def study(model, rows, share, folds, runs, shift):
    rng, ill = np.random.default_rng([2028, rows]), np.arange(rows) < share * rows
    areas = []
    for seed in range(runs):
        features = pd.DataFrame(rng.normal(size=(rows, FEATURES)))
        features[0] += shift * ill
        run = screening.cross_validate(features, ill, model=model, folds=folds, seed=seed)
        ours = run.auroc()
        delong = metrics.auc(run.predictions["outranks"], run.predictions["case"])
        areas.append((ours.value, ours.low, ours.high, delong.low, delong.high))
    value, low, high, delong_low, delong_high = np.transpose(areas)
    best = norm.cdf(shift / np.sqrt(2))
    achieved = value.mean() if shift else 0.5
    coverage = [
        np.mean((low <= achieved) & (achieved <= high)),
        np.mean((delong_low <= achieved) & (achieved <= delong_high)),
        np.mean((low <= best) & (best <= high)),
    ]
    cells = [model, f"{rows:,}", f"{ill.sum()}", f"{folds}", f"{runs}", f"{achieved:.3f}"]
    row = f"| {' | '.join([*cells, *(f'{each:.0%}' for each in coverage)])} |"
    print(row, flush=True)
    return row


def main():
    lines = [
        "| Model | Rows | Cases | Folds | Runs | True AUROC | Covered | By DeLong | Best covered |",
        "|---|--:|--:|--:|--:|--:|--:|--:|--:|",
        *(study(*each, shift) for each in STUDIES for shift in (0, 1.5)),
        "",
        f"Simulated data: {FEATURES} normal features, which are noise, or of which one is 1.5 SD "
        "higher in cases. The true AUROC is what the model achieves at that size: 0.5 on noise, "
        "and otherwise the mean of all runs. The last column is the coverage of the best AUROC "
        "that any model could reach, 0.5 or 0.856. A coverage has a standard error of 1.3 points "
        "from 300 runs, and 2.2 from 100.",
    ]
    RESULTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
