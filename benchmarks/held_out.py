"""Accuracy and coverage on simulated shapes that played no part in designing or tuning the mixture.

    python -m benchmarks.held_out [--rscript [PATH]]

R's refineR is run on the first sets only, and its limits are kept. Do not tune on these shapes.
"""

import argparse
import subprocess
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks import ribench
from benchmarks.textbook_shapes import mixed
from thyrolib import InputError, intervals
from thyrolib.seeds import generator

SETS, SETS_FOR_R = 720, 240
Z = special.ndtri([0.025, 0.975])
R_LIMITS = ribench.RESULTS / "held_out_r.csv"
R_PROGRAM = """
suppressMessages(library(refineR)); x <- scan(file("stdin"), quiet = TRUE)
cat("\\n", tryCatch(suppressWarnings(getRI(findRI(x))$PointEst), error = function(e) c(NaN, NaN)))
"""


def healthy_results(rng: np.random.Generator, kind: int) -> Any:
    u = rng.uniform
    return (
        stats.nakagami(u(1.5, 20)),
        stats.johnsonsu(-u(0, 1.5), u(2.5, 5), loc=u(2.5, 8)),
        stats.fatiguelife(u(0.08, 0.6)),
        stats.gumbel_r(loc=u(4, 15)),
        stats.burr12(u(4, 12), u(1.5, 4)),
        stats.beta(u(4, 12), u(6, 30), loc=u(0, 0.5)),
    )[kind]


def sick_results(rng: np.random.Generator, size: int, median: float, limit: float) -> np.ndarray:
    """They lie a Rayleigh, logistic, half-Student or two-peaked number of healthy SDs out, on
    the log scale or, at times on the high side, the square-root one.
    """
    centre = rng.uniform(2.8, 5)
    outward = (
        0.8 + rng.rayleigh(centre / 1.5, size),
        rng.logistic(centre, centre * rng.uniform(0.15, 0.25), size),
        1.5 + 0.6 * centre * np.abs(rng.standard_t(5, size)) + 0.6 * rng.standard_normal(size),
        rng.normal(centre * rng.choice([0.8, 1.7], size, p=[0.7, 0.3]), 1.2),
    )[rng.integers(4)].clip(-3, 25) / 1.96
    power = 0.5 * (limit > median and rng.random() < 0.4)
    moved = special.inv_boxcox(outward * special.boxcox(limit / median, power), power)
    return median * np.nan_to_num(moved)


def simulate(seed: int) -> tuple[np.ndarray, Any, float]:
    return mixed(seed, generator(9_000_000 + seed), healthy_results, sick_results)


def run_r(rscript: str) -> None:
    rows = []
    for seed in range(SETS_FOR_R):
        text = "\n".join(simulate(seed)[0].astype(str))
        answer = subprocess.check_output([rscript, "-e", R_PROGRAM], input=text, text=True)
        rows.append((seed, *answer.replace("NA", "NaN").split()[-2:]))
        pd.DataFrame(rows, columns=["seed", "lower", "upper"]).to_csv(R_LIMITS, index=False)


def judged(seed: int) -> dict[str, Any]:
    values, truth, share = simulate(seed)

    def error(limits: Any) -> float:
        return np.abs(truth.z_score(limits) - Z).mean()

    fit = intervals.estimate(values)
    ci = fit.confidence_interval()
    low, high = truth.z_score([ci.lower, ci.upper]).T
    row = {"share": share, "mixture": error([fit.lower, fit.upper])}
    row["covered"] = np.mean((low <= Z) & (high >= Z))
    try:
        fit = intervals.estimate(values, method="refiner")
        row["refiner"] = error([fit.lower, fit.upper])
    except InputError:
        row["refiner"] = np.nan
    return row | {"error_of": error}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rscript", nargs="?", const="Rscript", help="run R's refineR again")
    if rscript := parser.parse_args().rscript:
        run_r(rscript)
    results = pd.DataFrame([judged(seed) for seed in range(SETS)])
    r_limits = pd.read_csv(R_LIMITS, index_col="seed").iterrows()
    results["r"] = pd.Series({seed: results.at[seed, "error_of"](row) for seed, row in r_limits})
    groups = {f"{share:.0%}": rows for share, rows in results.groupby("share")}
    groups |= {"Up to 30%": results[results["share"] <= 0.3], "All": results}

    def table(groups: dict[str, pd.DataFrame], peer: str, name: str) -> str:
        cells = {
            share: {
                "Mixture": f"{rows['mixture'].mean():.3f}",
                name: f"{rows[peer].mean():.3f}",
                "Ratio": f"{rows['mixture'].mean() / rows[peer].mean():.2f}",
                "90% CI covers": f"{rows['covered'].mean():.0%}",
            }
            for share, rows in groups.items()
        }
        return ribench.markdown_table(cells, "Sick")

    with_r = {share: rows.dropna(subset="r") for share, rows in groups.items()}
    sections = [
        f"Mean error in healthy SDs on {SETS} simulated sets:",
        table(groups, "refiner", "Our refineR"),
        f"On the {len(with_r['All'])} of them that R's refineR was given and answered:",
        table(with_r, "r", "R refineR"),
    ]
    text = "\n\n".join(sections) + "\n"
    ribench.record("held_out", text)


if __name__ == "__main__":
    main()
