"""Accuracy on mixtures of real people's results, with and without their other tests.

    python -m benchmarks.realmix FOLDER

FOLDER/realmix holds three wide tables of 22 routine tests (healthy, community and hospital, each
.csv.gz), the direct interval of each setting, test and sex (standard.csv), and the R packages'
limits (peers.csv).
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from benchmarks import ribench
from thyrolib import InputError, intervals
from thyrolib.intervals import INDIRECT_METHODS, METHOD_NAMES

SETTINGS = ("healthy", "community", "hospital")
WITH_COMPANIONS = "Mixture with companions"


class RealSet(NamedTuple):
    """One test's results in one setting and sex, with the standard and the other tests."""

    standard: Any
    values: pd.Series
    companions: pd.DataFrame

    def z_score(self, values: Any) -> np.ndarray:
        """On the standard's Box-Cox scale, where its limits are ±1.96."""
        lower, upper = special.boxcox(self.limits, self.standard.power)
        scaled = special.boxcox(np.maximum(values, 1e-9), self.standard.power)
        return 3.92 * (scaled - lower) / (upper - lower) - 1.96

    @property
    def limits(self) -> tuple[float, float]:
        return self.standard.lower, self.standard.upper

    def error(self, lower: float, upper: float) -> float:
        return float(np.abs(self.z_score([lower, upper]) - [-1.96, 1.96]).mean())


def real_sets(folder: Path) -> Iterator[RealSet]:
    standards = pd.read_csv(folder / "realmix" / "standard.csv")
    for setting in SETTINGS:
        people = pd.read_csv(folder / "realmix" / f"{setting}.csv.gz")
        for standard in standards[standards["setting"] == setting].itertuples():
            panel = people[people["sex"] == standard.sex].drop(columns=["patient id", "sex", "age"])
            yield RealSet(standard, panel[standard.test], panel.drop(columns=standard.test))


def judged(data: RealSet, name: str, **options: Any) -> dict[str, Any]:
    row = {"method": name, "setting": data.standard.setting}
    try:
        fit = intervals.estimate(data.values, **options)
    except InputError:
        return row
    row |= {"error": data.error(fit.lower, fit.upper), "cautioned": not fit.trustworthy}
    if fit.method == "mixture":
        ci = fit.confidence_interval()
        ends = np.array([ci.lower, ci.upper])
        row["covered"] = np.mean((ends[:, 0] <= data.limits) & (data.limits <= ends[:, 1]))
        row["width"] = np.diff(data.z_score(ends)).mean()
    return row


def main() -> None:
    folder = ribench.argument_parser(__doc__).parse_args().folder
    peers = pd.read_csv(folder / "realmix" / "peers.csv").groupby(["setting", "test", "sex"])
    rows, sets = [], list(real_sets(folder))
    for data in sets:
        rows.append(judged(data, WITH_COMPANIONS, companions=data.companions))
        rows += [judged(data, METHOD_NAMES[m], method=m) for m in reversed(INDIRECT_METHODS)]
        key = data.standard.setting, data.standard.test, data.standard.sex
        rows += [
            {"method": f"R {r.method}", "setting": key[0], "error": data.error(r.lower, r.upper)}
            for r in peers.get_group(key).itertuples()
        ]
    results = pd.DataFrame(rows)

    def cells(rows: pd.DataFrame, column: str, style: str) -> dict[str, str]:
        means = rows.groupby("setting")[column].mean()
        named = {setting.capitalize(): means[setting] for setting in SETTINGS}
        return {name: f"{x:{style}}" for name, x in (named | {"All": rows[column].mean()}).items()}

    methods = dict(list(results.groupby("method", sort=False)))
    own = {name: methods[name] for name in (WITH_COMPANIONS, "Mixture")}
    sections = [
        f"Mean error of the limits, in healthy SDs, on {len(sets)} sets of real results:",
        ribench.markdown_table(
            {
                name: cells(rows, "error", ".3f") | {"No answer": str(rows["error"].isna().sum())}
                for name, rows in methods.items()
            }
        ),
        "How often the 90% CI holds the standard, and its mean width in healthy SDs:",
        ribench.markdown_table(
            {
                name: cells(rows, "covered", ".0%")
                | {
                    "Width": f"{rows['width'].mean():.2f}",
                    "With a caution": f"{rows['cautioned'].mean():.0%}",
                }
                for name, rows in own.items()
            }
        ),
    ]
    text = "\n\n".join(sections) + "\n"
    ribench.record("realmix", text)


if __name__ == "__main__":
    main()
