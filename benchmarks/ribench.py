"""Accuracy of the indirect methods on RIbench (Ammer 2022), beside the R packages' results.

    python -m benchmarks.ribench FOLDER --methods refiner kosmic

FOLDER holds ribench/sets.csv, ribench/histograms.parquet and peers/ribench.csv. Each method's
results are kept set by set, and the summary is rewritten from all that are there.
"""

import argparse
import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from thyrolib import InputError, intervals
from thyrolib.intervals.labels import METHOD_NAMES

RESULTS = Path(__file__).parent / "results"
IMPLAUSIBLE = 5
SHAPES = {
    "normal": "Normal",
    "skewed": "Skewed",
    "heavilySkewed": "Heavily skewed",
    "shifted": "Shifted",
}


def load_sets(folder: Path) -> pd.DataFrame:
    """Each set's design and true 2.5th and 97.5th percentiles, indexed by its number.

    RIbench's one limit for CRP is the 95th percentile, but the R packages' recorded limits are the
    97.5th. So ``upper`` is the true 97.5th throughout, and ``stated_upper`` is RIbench's limit.
    """
    sets = pd.read_csv(folder / "ribench" / "sets.csv", index_col="set")
    transformed = sets["mu"] + special.ndtri(0.975) * sets["sigma"]
    percentile = sets["shift"] + special.inv_boxcox(transformed, sets["lambda"])
    upper = sets["upper"].where(sets["lower"].notna(), percentile)
    return sets.assign(stated_upper=sets["upper"], upper=upper)


def load_histograms(folder: Path, numbers: Iterable[int]) -> dict[int, tuple[Any, Any]]:
    """The distinct values and the counts of each of these sets."""
    rows = pd.read_parquet(folder / "ribench" / "histograms.parquet")
    groups = rows[rows["set"].isin(list(numbers))].groupby("set")
    return {number: (part["value"].to_numpy(), part["count"].to_numpy()) for number, part in groups}


def load_peers(folder: Path) -> pd.DataFrame:
    """The R packages' limits on the recorded sets, indexed by set."""
    return pd.read_csv(folder / "peers" / "ribench.csv", index_col="set")


def error(sets: pd.DataFrame, limits: pd.DataFrame, other: pd.DataFrame | None = None) -> pd.Series:
    """RIbench's error of ``limits`` (lower and upper, by set) from the truth, or from ``other``.

    It is the mean distance in true SDs, of the upper limit alone where there is no true lower one.
    """
    truth = sets.loc[limits.index]
    target = truth if other is None else other.loc[limits.index]

    def distance(side: str) -> pd.Series:
        estimated, aimed = (
            special.boxcox(np.maximum(frame[side] - truth["shift"], 1e-20), truth["lambda"])
            for frame in (limits, target)
        )
        return (estimated - aimed).abs() / truth["sigma"]

    upper = distance("upper")
    return upper.where(truth["lower"].isna(), (distance("lower") + upper) / 2)


def score(errors: pd.Series) -> float:
    """The mean error, leaving out failures and implausible results."""
    return errors[errors <= IMPLAUSIBLE].mean()


def run(
    method: str, sets: pd.DataFrame, histograms: dict[int, tuple[Any, Any]], **options: Any
) -> pd.DataFrame:
    """Fit every histogram. A refusal counts as no answer; any other exception is raised."""
    rows = {}
    for number, (values, counts) in histograms.items():
        start = time.process_time()
        try:
            fit = intervals.estimate(values, counts=counts, method=method, **options)
            found = fit.lower, fit.upper, not fit.trustworthy
        except InputError:
            found = np.nan, np.nan, True
        rows[number] = (*found, time.process_time() - start)
    columns = ["lower", "upper", "cautioned", "cpu_s"]
    results = pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("set")
    return results.assign(method=method, error=error(sets, results))


def summary(sets: pd.DataFrame, peers: pd.DataFrame) -> str:
    """Markdown tables of every method whose results have been kept."""
    ours = {
        name: pd.read_parquet(path)
        for method, name in METHOD_NAMES.items()
        if (path := RESULTS / f"ribench_{method}.parquet").exists()
    }
    theirs = {name: rows[rows["status"] == "ok"] for name, rows in peers.groupby("method")}
    recorded = theirs["refineR"].index
    stated = sets.assign(upper=sets["stated_upper"])

    def overall(results: pd.DataFrame) -> dict[str, str]:
        errors, cautioned = results["error"], results["cautioned"]
        return {
            "Sets": f"{len(results):,}",
            "Score": f"{score(errors):.3f}",
            "No answer": f"{errors.isna().mean():.2%}",
            "Implausible": f"{(errors > IMPLAUSIBLE).mean():.2%}",
            "With a caution": f"{cautioned.mean():.0%}",
            "Score with one": f"{score(errors[cautioned]):.3f}",
            "Score without": f"{score(errors[~cautioned]):.3f}",
        }

    def by_shape(limits: pd.DataFrame) -> dict[str, str]:
        errors = error(sets, limits)
        shapes = errors.groupby(sets["shape"]).agg(score)
        return {
            "Score": f"{score(errors):.3f}",
            **{name: f"{shapes[shape]:.3f}" for shape, name in SHAPES.items()},
            "Implausible": str((errors > IMPLAUSIBLE).sum()),
            "Score with RIbench's CRP limit": f"{score(error(stated, limits)):.3f}",
        }

    compared = {f"thyrolib {name}": results.loc[recorded] for name, results in ours.items()}
    compared |= {f"R {name}": theirs[name] for name in ("refineR", "reflimR")}
    lines = [
        "The score is the mean error of the limits in SDs of the healthy distribution, without "
        f"failures and implausible errors (above {IMPLAUSIBLE}). Lower is better. RIbench's sets "
        "are simulated.",
        markdown_table({name: overall(results) for name, results in ours.items()}),
        f"On the {len(recorded)} sets for which the R packages' results are recorded, one for each "
        "analyte, size and pathological share:",
        markdown_table({name: by_shape(limits) for name, limits in compared.items()}),
        "Every method was asked for the central 95%, and is scored against the true central 95%. "
        "RIbench's own limit for CRP is the 95th percentile; the last column scores the same "
        "estimates against that.",
    ]
    if "refineR" in ours:
        mild = recorded[sets.loc[recorded, "pathological_fraction"] <= 0.3]
        distance = error(sets, ours["refineR"].loc[mild], theirs["refineR"]).median()
        lines.append(
            f"Where at most 30% of results are pathological ({len(mild)} sets), thyrolib's refineR "
            f"limits lie a median of {distance:.3f} SD from R's."
        )
    if "kosmic" in ours:
        errors, answered = ours["kosmic"]["error"], theirs["kosmic"].index
        unanswered = peers.index[peers["method"] == "kosmic"].difference(answered)
        lines.append(
            f"On the {len(answered)} sets that the original kosmic answered, it scores "
            f"{score(error(sets, theirs['kosmic'])):.3f} and thyrolib's "
            f"{score(errors[answered]):.3f}. thyrolib's answers {errors[unanswered].count()} of "
            f"the {len(unanswered)} on which the original timed out or refused, with a score of "
            f"{score(errors[unanswered]):.3f}."
        )
    return "\n\n".join(lines) + "\n"


def markdown_table(rows: dict[str, dict[str, str]], heading: str = "Method") -> str:
    """A table with one row for each method."""
    columns = list(next(iter(rows.values())))
    lines = [[heading, *columns], ["---", *["---:"] * len(columns)]]
    lines += [[name, *cells.values()] for name, cells in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def record(name: str, text: str) -> None:
    """Keep a benchmark's Markdown for the book, and show it."""
    (RESULTS / f"{name}.md").write_text(text, encoding="utf-8")
    print(text)


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments of every script that fits RIbench's sets."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    folder = os.environ.get("THYROLIB_BENCHMARK_DATA")
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?" if folder else None,
        default=folder,
        help="holds ribench/ and peers/ (default: THYROLIB_BENCHMARK_DATA)",
    )
    return parser


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument(
        "--methods",
        nargs="*",
        choices=intervals.INDIRECT_METHODS,
        default=intervals.INDIRECT_METHODS,
        help="the methods to run (default: all); name none to rewrite the summary alone",
    )
    arguments = parser.parse_args()
    sets = load_sets(arguments.folder)
    histograms = load_histograms(arguments.folder, sets.index)
    for method in arguments.methods:
        run(method, sets, {1: histograms[1]})  # compile before timing
        results = run(method, sets, histograms)
        compact = results.astype(dict.fromkeys(["lower", "upper", "cpu_s", "error"], "float32"))
        compact.to_parquet(RESULTS / f"ribench_{method}.parquet", compression="zstd")
    record("ribench", summary(sets, load_peers(arguments.folder)))


if __name__ == "__main__":
    main()
