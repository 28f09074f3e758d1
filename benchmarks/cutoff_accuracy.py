"""Calibration of the exact posterior, and bias and coverage of the three cutoffs.

Run as ``python -m benchmarks.cutoff_accuracy``. It takes about a minute.
"""

from pathlib import Path

from thyrolib import cutoff

RESULTS = Path(__file__).parent / "results" / "cutoff_accuracy.md"
PRIORS = {
    "Weighted sum": cutoff.WeightedSumPrior(vague=(0, 10), informative=(2, 4)),
    "Mixture": cutoff.MixturePrior(vague=(0, 10), informative=(2, 4)),
}
PRIOR_DRAWS, COHORTS, RESAMPLES = 1000, 200, 200


def calibration():
    yield "| Prior | Women | Coverage of the cutoff | Of p1 | Of p2 |"
    yield "|---|--:|--:|--:|--:|"
    for name, prior in PRIORS.items():
        for size in (41, 479, 1538):
            coverage = cutoff.prior_coverage(prior, size=size, repeats=PRIOR_DRAWS, seed=size)
            yield f"| {name} | {size:,} | " + " | ".join(map("{:.1%}".format, coverage)) + " |"
    yield f"\n95% intervals in {PRIOR_DRAWS:,} simulated cohorts a row, drawn from the prior.\n"


def study():
    table = cutoff.simulation_study(
        prior=PRIORS["Weighted sum"], repeats=COHORTS, resamples=RESAMPLES, seed=1
    )
    yield "| Truth | Women | Bayesian | Youden | PSI |"
    yield "|---|--:|--:|--:|--:|"
    for (scenario, size), rows in table.groupby(["scenario", "size"], sort=False):
        cells = [
            "–" if rows["target"].isna().all() else f"{row.bias:+.2f}, {row.coverage:.0%}"
            for row in rows.itertuples()
        ]
        yield f"| {scenario} | {size:,} | {' | '.join(cells)} |"
    yield (
        f"\nBias of the cutoff (mIU/L) and coverage of its 95% interval, in {COHORTS} simulated "
        "cohorts a row. Under a smooth risk, the target is the cutoff that the method would choose "
        "in the whole population. With no association there is none.\n"
    )


if __name__ == "__main__":
    RESULTS.write_text("\n".join([*calibration(), *study()]), encoding="utf-8")
