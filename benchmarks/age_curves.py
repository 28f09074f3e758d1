"""How well limits by age follow puberty, the menopause and old age, on simulated results.

python -m benchmarks.age_curves
"""

import time
from collections.abc import Callable

import numpy as np
from scipy import special

from benchmarks import ribench
from thyrolib import intervals
from thyrolib.seeds import generator

Z = special.ndtri([0.025, 0.975])
SIZES, REPEATS = (20_000, 200_000), 3


def alp(age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    child = special.expit((16.5 - age) / 1.0)
    spurt = np.exp(-(((age - 13) / 1.8) ** 2) / 2)
    return 70 + 150 * child + 80 * spurt, 0.26 + 0.08 * spurt


def fsh(age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    after = special.expit((age - 51) / 1.8)
    return 6 * 11**after, 0.45 - 0.1 * after + 1.2 * after * (1 - after)


def tsh(age: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return 1.4 * np.exp(8e-5 * (age - 18) ** 2), 0.45 + 0.001 * (age - 18)


# Each test's youngest age, and its healthy median and log SD by age.
TESTS = {"Puberty (ALP)": (1, alp), "Menopause (FSH)": (18, fsh), "Old age (TSH)": (18, tsh)}


def judged(youngest: int, truth: Callable, n: int, seed: int) -> tuple[float, float, float, float]:
    """Coverage, mean and largest error in healthy SDs, and CPU seconds."""
    rng = generator(seed)
    ages = rng.uniform(youngest, 90, n)
    side = rng.choice([1, -1], n, p=[0.75, 0.25]) * (rng.random(n) < 0.06 + 0.0015 * ages)
    median, spread = truth(ages)
    values = median * np.exp(spread * (rng.standard_normal(n) + side * rng.gamma(4, 0.9, n)))
    start = time.process_time()
    curve = intervals.estimate_by_age(values.round(2), ages)
    seconds = time.process_time() - start
    asked = np.arange(youngest + 1, 90)
    median, spread = truth(asked)
    z = np.log(curve.limits(asked).div(median, axis=0)).div(spread, axis=0)
    errors = np.abs(z[["lower", "upper"]].to_numpy() - Z)
    low, high = (z[[f"lower_{end}", f"upper_{end}"]].to_numpy() for end in ("low", "high"))
    return np.mean((low <= Z) & (high >= Z)), errors.mean(), errors.max(), seconds


def main() -> None:
    rows = {}
    for name, test in TESTS.items():
        for n in SIZES:
            runs = [judged(*test, n, seed) for seed in range(REPEATS)]
            covered, mean, largest, _ = np.mean(runs, axis=0)
            rows[f"{name}, {n:,}"] = {
                "90% band covers": f"{covered:.0%}",
                "Mean error": f"{mean:.2f}",
                "Largest error": f"{largest:.2f}",
                "CPU (s)": f"{np.median(runs, axis=0)[3]:.1f}",
            }
    text = (
        "Simulated log-normal results, with 6% to 20% sick as age rises. Both limits are judged at "
        f"every year of age, in healthy SDs; each row is the mean of {REPEATS} runs.\n\n"
        f"{ribench.markdown_table(rows, 'Course and results')}\n"
    )
    ribench.record("age_curves", text)


if __name__ == "__main__":
    main()
