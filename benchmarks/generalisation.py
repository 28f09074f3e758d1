"""Accuracy on shapes that RIbench lacks, the coverage of confidence intervals, and the cautions.

    python -m benchmarks.generalisation FOLDER [--methods mixture] [--cover mixture]

FOLDER is as for benchmarks.ribench. These seeds were never used in tuning, but the simulator was.
Each method's errors and coverage are kept, so the options can spare those that are unchanged.
"""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config

from benchmarks import ribench
from thyrolib import InputError, datasets, intervals
from thyrolib.intervals import INDIRECT_METHODS, METHOD_NAMES
from thyrolib.parallel import run_tasks

SEEDS = range(5_000_000, 5_002_000)
MILD_SHARE = 0.3
BOOTSTRAPPED_SETS = 100
LARGE_ERROR = 0.375


def simulated_errors(methods: list[str], seed: int) -> list[dict[str, Any]]:
    data = datasets.simulate_mixture(seed)
    design = {
        "seed": seed,
        "n": len(data.values),
        "pathological_share": data.pathological_share,
        "healthy_shape": data.healthy_shape,
        "disease_shape": data.disease_shape,
        "upper_over_lower": data.upper / data.lower,
    }
    rows = []
    for method in methods:
        try:
            fit = intervals.estimate(data.values, method=method)
            found = {"error": data.error(fit.lower, fit.upper), "cautioned": not fit.trustworthy}
        except InputError:
            found = {"error": np.nan, "cautioned": True}
        rows.append({**design, "method": method, **found})
    return rows


def covered(task: tuple[str, Any, Any, tuple[float, float]]) -> list[bool]:
    """Whether each true limit lies in its 90% CI. No answer counts as a miss."""
    method, values, counts, truth = task
    try:
        ci = intervals.estimate(values, counts=counts, method=method).confidence_interval()
        ends = ci.lower, ci.upper
    except InputError:
        ends = (np.nan, np.nan), (np.nan, np.nan)
    return [low <= t <= high for t, (low, high) in zip(truth, ends, strict=True) if not np.isnan(t)]


def coverage(method: str, cases: list[tuple[Any, Any, tuple[float, float]]]) -> str:
    if method != "mixture":  # a bootstrap costs a hundred fits
        chosen = np.random.default_rng(0).choice(len(cases), BOOTSTRAPPED_SETS, replace=False)
        cases = [cases[index] for index in chosen]
    hits = run_tasks(covered, [(method, *case) for case in cases], label=method)
    return f"{np.concatenate(hits).mean():.0%} ({len(cases):,} sets)"


def accuracy_table(results: pd.DataFrame) -> str:
    refiner = ribench.score(results.query("method == 'refiner'")["error"])
    return ribench.markdown_table(
        {
            METHOD_NAMES[method]: {
                "Score": f"{ribench.score(rows['error']):.3f}",
                "Relative to refineR": f"{ribench.score(rows['error']) / refiner:.2f}",
                "No answer": f"{rows['error'].isna().mean():.1%}",
                "Implausible": f"{(rows['error'] > ribench.IMPLAUSIBLE).mean():.1%}",
            }
            for method, rows in results.groupby("method", sort=False)
        }
    )


def caution_sentence(name: str, results: pd.DataFrame) -> str:
    cautioned, large = results["cautioned"], results["error"] > LARGE_ERROR
    return (
        f"On {name}, Mixture cautions about {cautioned.mean():.0%} of sets, which hold "
        f"{cautioned[large].mean():.0%} of its errors above {LARGE_ERROR}; of the sets without a "
        f"caution, {large[~cautioned].mean():.1%} have such an error."
    )


def main() -> None:
    parser = ribench.argument_parser(__doc__)
    for option in ("--methods", "--cover"):
        parser.add_argument(option, nargs="*", choices=INDIRECT_METHODS, default=INDIRECT_METHODS)
    arguments = parser.parse_args()
    folder = arguments.folder
    by_seed = run_tasks(partial(simulated_errors, arguments.methods), SEEDS, label="Simulated sets")
    results = pd.DataFrame([row for rows in by_seed for row in rows])
    if (path := ribench.RESULTS / "generalisation.parquet").exists():
        earlier = pd.read_parquet(path)
        results = pd.concat([earlier[~earlier["method"].isin(arguments.methods)], results])
    results = results.sort_values(
        "method", key=lambda column: column.map(INDIRECT_METHODS.index), kind="stable"
    ).reset_index(drop=True)
    results.to_parquet(path, compression="zstd")

    sets = ribench.load_sets(folder)
    mild = sets[sets["pathological_fraction"] <= MILD_SHARE]
    cases = {
        "RIbench": [
            (*histogram, tuple(mild.loc[number, ["lower", "upper"]]))
            for number, histogram in ribench.load_histograms(folder, mild.index).items()
        ],
        "Other shapes": [
            (*np.unique(data.values, return_counts=True), (data.lower, data.upper))
            for data in map(datasets.simulate_mixture, SEEDS)
            if data.pathological_share <= MILD_SHARE
        ],
    }
    kept = ribench.RESULTS / "coverage.json"
    coverages = json.loads(kept.read_text()) if kept.exists() else {}
    coverages |= {
        METHOD_NAMES[method]: {name: coverage(method, group) for name, group in cases.items()}
        for method in arguments.cover
    }
    kept.write_text(json.dumps(coverages, indent=1) + "\n")
    on_ribench = pd.read_parquet(ribench.RESULTS / "ribench_mixture.parquet")
    sections = [
        f"RIbench's score on {len(SEEDS):,} simulated sets from `datasets.simulate_mixture`:",
        accuracy_table(results),
        f"How often the 90% CI holds the true limit, where at most {MILD_SHARE:.0%} of results "
        "are pathological. The five published methods use 100 bootstrap resamples.",
        ribench.markdown_table(coverages),
        caution_sentence("RIbench", on_ribench)
        + " "
        + caution_sentence("the other shapes", results.query("method == 'mixture'")),
    ]
    (ribench.RESULTS / "generalisation.md").write_text("\n\n".join(sections) + "\n")


if __name__ == "__main__":
    with parallel_config(n_jobs=-1):
        main()
