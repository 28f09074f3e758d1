"""TSH's upper limit by each indirect method: in simulated clinics, and in NHANES.

Run as ``python -m benchmarks.tsh_methods``. It writes the table of the book's front page.
"""

from pathlib import Path

import pandas as pd

from thyrolib import datasets, intervals

CLINICS = 20
THYROID = ["thyroid_disease", "on_thyroid_hormone", "on_antithyroid_drug"]
RULES = {"exclude": ["serious_disease", *THYROID], "tpoab_limit": 9, "tgab_limit": 4}
# Our reading of the figures. Reread it whenever they change.
ADVICE = {
    "mixture": "First choice. Give it the antibodies too",
    "refiner": "A second opinion",
    "kosmic": "A second opinion, on untrimmed results only",
    "bhattacharya": "Check its plot by eye",
    "hoffmann": "Only where few are sick",
    "em": "Avoid: it runs low, and is near by accident",
}


def upper_limits(records: pd.DataFrame) -> pd.Series:
    tsh = intervals.select_test_set(records).people["tsh"]
    return pd.Series({method: intervals.estimate(tsh, method=method).upper for method in ADVICE})


def main() -> None:
    cohorts = [datasets.simulate_checkups(seed=seed) for seed in range(CLINICS)]
    truth = cohorts[0].true_limits.loc["TSH (mIU/L)", "upper"]
    errors = pd.DataFrame(upper_limits(c.records) / truth - 1 for c in cohorts).abs().mean()
    people = datasets.load_nhanes().query("not pregnant")
    healthy = intervals.select_reference_set(people, **RULES).people
    healthy = intervals.remove_outliers(healthy, "tsh", by="sex")
    direct, real = intervals.estimate(healthy["tsh"], method="parametric"), upper_limits(people)
    lines = ["| Method | Simulated: error | Real: limit | Advice |", "|---|--:|--:|---|"]
    lines += [
        f"| {intervals.METHOD_NAMES[name]} | {errors[name]:.1%} | {real[name]:.2f} | {advice} |"
        for name, advice in ADVICE.items()
    ]
    note = (
        f"*Simulated* is the upper limit's mean error in {CLINICS} clinics whose truth is known. "
        "*Real* is that limit, in mIU/L, from the untrimmed TSH results alone of NHANES adults "
        "aged 18-59, balanced by sex and age as in the paper. A direct study of strictly selected "
        f"people ({direct.n} without outliers) gives {direct.upper:.2f}, and "
        f"{(real > direct.upper).sum()} of the {len(real)} methods lie above it."
    )
    path = Path(__file__).parent / "results" / "tsh_methods.md"
    path.write_text("\n".join([*lines, "", note, ""]), encoding="utf-8")


if __name__ == "__main__":
    main()
