"""Error with and without companions, by how much they show of a mild disease.

python -m benchmarks.companions
"""

import numpy as np
import pandas as pd
from scipy import special

from benchmarks import ribench
from thyrolib import intervals
from thyrolib.seeds import generator

SETS = 150
Z = special.ndtri([0.025, 0.975])
# The share of the sick in whom companions show it (None: nobody is sick), and their bend in health.
SETTINGS = {
    "Disease shows in all the sick": (1.0, 0.0),
    "In half of them": (0.5, 0.0),
    "In none of them": (0.0, 0.0),
    "Nobody is sick": (None, 0.0),
    "Nobody is, and companions follow along a U": (None, 0.5),
}


def judged(seed: int, shown: float | None, bend: float) -> dict[str, float]:
    rng = generator(11_000_000 + seed)
    n, tests = rng.choice([2000, 8000, 20_000]), rng.choice([1, 3, 10])
    z, correlations = rng.standard_normal((n, 1)), rng.uniform(-0.65, 0.65, tests)
    others = correlations * z + np.sqrt(1 - correlations**2) * rng.standard_normal((n, tests))
    others += bend * rng.random(tests) * z**2
    if shown is not None:
        sick = rng.random((n, 1)) < rng.uniform(0.05, 0.3)
        z += sick * rng.choice([1, 1, -1]) * rng.normal(rng.uniform(2, 3.5), 1, (n, 1))
        shifts = rng.choice([-2.5, 2.5], tests) * rng.gamma(3, 1 / 3, (n, tests))
        others += sick * (rng.random((n, 1)) < shown) * shifts
    spread = rng.uniform(0.1, 0.6)
    values, row = np.exp(3 + spread * z[:, 0]).round(1), {}
    for name, companions in (("alone", None), ("with", others)):
        fit = intervals.estimate(values, companions=companions)
        errors = np.abs((np.log([fit.lower, fit.upper]) - 3) / spread - Z)
        row[name] = errors.mean()
        row[f"silent {name}"] = fit.trustworthy and errors.max() > intervals.BR_THRESHOLD
    return row


def main() -> None:
    rows = {}
    for name, setting in SETTINGS.items():
        sets = pd.DataFrame([judged(seed, *setting) for seed in range(SETS)])
        rows[name] = {
            "Error alone": f"{sets['alone'].mean():.3f}",
            "With companions": f"{sets['with'].mean():.3f}",
            "Silent alone": str(sets["silent alone"].sum()),
            "Silent with them": str(sets["silent with"].sum()),
        }
    text = (
        f"Mean error in healthy SDs on {SETS} simulated sets a row. *Silent* counts the sets with "
        f"a limit over {intervals.BR_THRESHOLD} SDs out and no caution.\n\n"
        f"{ribench.markdown_table(rows, 'Setting')}\n"
    )
    ribench.record("companions", text)


if __name__ == "__main__":
    main()
