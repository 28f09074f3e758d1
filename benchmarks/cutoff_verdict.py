"""How often a step is claimed, and how often the curve's and the adjusted intervals hold the truth.

Run as ``python -m benchmarks.cutoff_verdict``. It takes about four minutes.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

from thyrolib import cutoff

RESULTS = Path(__file__).parent / "results" / "cutoff_verdict.md"
COHORTS = {500: 400, 3000: 120, 20_000: 50}
MARKERS = {
    "normal": ndtri,
    "log-normal": lambda share: (1.6 * np.exp(0.7 * ndtri(share))).round(2),
    "uniform": lambda share: 10 * share,
}
# Each has its marker and its log odds. The spline's priors were chosen on the first group.
DEVELOPMENT = {
    "Straight": ("normal", lambda x: -2.5 + 0.8 * x),
    "U": ("normal", lambda x: -3 + 0.5 * x**2),
    "Flat, then rising": ("normal", lambda x: -3 + 1.2 * np.maximum(x - 0.5, 0)),
    "Flat, then steep": ("normal", lambda x: -3 + 2.5 * np.maximum(x - 1, 0)),
    "Rising, then flat": ("normal", lambda x: -1.5 + 1.5 * np.minimum(x, 0)),
    "S": ("normal", lambda x: -3 + 2 * expit(2 * (x - 0.5))),
    "Steep S": ("normal", lambda x: -3 + 2 * expit(4 * (x - 0.5))),
}
HELD_OUT = {
    "Hump": ("normal", lambda x: -3 + 2 * np.exp(-((x - 0.8) ** 2))),
    "Wave": ("normal", lambda x: -2 + 0.8 * np.sin(1.5 * x) + 0.2 * x),
    "Cubic": ("normal", lambda x: -2.5 + 0.2 * x**3),
    "J": ("log-normal", lambda x: -3 + 0.7 * np.log(x) ** 2),
    "Saturating": ("log-normal", lambda x: logit(0.02 + 0.3 * x**2 / (9 + x**2))),
    "Rising from 2.5": ("log-normal", lambda x: -3 + 0.5 * np.maximum(x - 2.5, 0)),
    "Straight in risk": ("uniform", lambda x: logit(0.02 + 0.04 * x)),
    "Bowl": ("uniform", lambda x: -3 + 0.35 * np.abs(x - 4)),
    "Square root": ("log-normal", lambda x: -4.5 + 1.5 * np.sqrt(x)),
    "Exponential": ("uniform", lambda x: -3 + 2.5 * np.exp((x - 10) / 2)),
}


def smooth_shapes():
    sizes = " | ".join(f"n = {size:,}" for size in COHORTS)
    yield f"| Smooth risk | Marker | {sizes} |"
    yield "|---|---|" + "--:|" * len(COHORTS)
    rng = np.random.default_rng(14)
    for name, (kind, log_odds) in (DEVELOPMENT | HELD_OUT).items():
        at, cells = MARKERS[kind](np.linspace(0.025, 0.975, 20)), []
        for size, cohorts in COHORTS.items():
            steps, covered = [], []
            for number in range(cohorts):
                x = MARKERS[kind](rng.random(size))
                y = rng.random(size) < expit(log_odds(x))
                steps.append(cutoff.exact_posterior(x, y).evidence.supports_cutoff)
                if number < 120:
                    _, low, high = cutoff.dose_response(x, y).curve(at).to_numpy().T
                    covered.append((low <= expit(log_odds(at))) & (expit(log_odds(at)) <= high))
            cells.append(f"{np.mean(steps):.1%}, {np.mean(covered):.0%}")
        yield f"| {name}{' †' * (name in HELD_OUT)} | {kind} | {' | '.join(cells)} |"
    yield (
        "\nSimulated data, default settings. Each cell has the share of cohorts called a step (of "
        f"{', '.join(map(str, COHORTS.values()))}), then the coverage of the curve's 95% band at "
        "20 quantiles in up to 120 of them. † Not used in choosing the spline's priors.\n"
    )


def true_step(cohorts=500):
    yield "| True step, 1,538 women | Called a step |\n|---|--:|"
    paper = cutoff.WeightedSumPrior(vague=(0, 10), informative=(2, 4))
    cases = {
        "Default prior": (None, []),
        "Default prior, with one TSH of 150": (None, [150]),
        "The paper's prior": (paper, []),
    }
    for name, (prior, wild) in cases.items():
        found = []
        for seed in range(1000, 1000 + cohorts):
            women = cutoff.simulate_scenario("Step", seed=seed)
            columns = np.append(women.tsh, wild), np.append(women.preterm, [0] * len(wild))
            found.append(cutoff.exact_posterior(*columns, prior=prior).evidence.supports_cutoff)
        yield f"| {name} | {np.mean(found):.1%} |"
    yield f"\nSimulated data: {cohorts} cohorts in which risk steps from 5% to 30%.\n"


def adjusted(cohorts=200):
    yield "| True odds ratio | Step, crude | Step, adjusted | Cutoff covered | Odds ratio covered |"
    yield "|--:|--:|--:|--:|--:|"
    for odds_ratio in (1, 4, 8):
        rows = []
        for seed in range(cohorts):
            women = cutoff.simulate_confounding(odds_ratio=odds_ratio, seed=seed)
            columns = women.pop("tsh"), women.pop("preterm")
            fit = cutoff.adjusted_posterior(*columns, covariates=women)
            table, crude = fit.summary(), cutoff.exact_posterior(*columns)
            # Any cutoff from 3.50 to 3.51 sorts these results alike.
            covered = pd.Series([3.505, odds_ratio], table.index).between(table.low, table.high)
            rows.append([crude.evidence.supports_cutoff, fit.evidence.supports_cutoff, *covered])
        cells = [f"{share:.1%}" for share in np.mean(rows, axis=0)]
        cells = cells if odds_ratio > 1 else [*cells[:2], "–", "–"]
        yield f"| {odds_ratio} | {' | '.join(cells)} |"
    yield (
        f"\nSimulated data: {cohorts} cohorts a row from `simulate_confounding`, each of 1,500 "
        "women with five covariates. The intervals are the adjusted 95% ones.\n"
    )


if __name__ == "__main__":
    lines = []
    for table in (smooth_shapes, true_step, adjusted):
        for line in table():
            print(line, flush=True)
            lines.append(line)
    RESULTS.write_text("\n".join(lines), encoding="utf-8")
