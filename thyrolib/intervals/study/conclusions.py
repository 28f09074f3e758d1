"""The conclusions in the text of Zhong 2023, checked against a repeat of the study."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.intervals.bias import BR_THRESHOLD
from thyrolib.intervals.core.direct import WIDEST_CI
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.intervals.partitioning import SDR_THRESHOLD
from thyrolib.intervals.study.comparison import LIMITS, bias_matrix, standard_by_group

PAPER_METHODS = ("hoffmann", "bhattacharya", "em", "kosmic", "refiner")
HORMONES = ("tsh", "ft3", "ft4", "tt3", "tt4")
_NOT_EM = [method for method in PAPER_METHODS if method != "em"]

# A conclusion, whether each case bears it out, and what the cases are.
Check = tuple[str, ArrayLike, str]


def check_conclusions(
    evidence: pd.DataFrame, table: pd.DataFrame, standard: pd.DataFrame, labels: Mapping[str, str]
) -> pd.DataFrame:
    """Each conclusion of Zhong 2023, how many cases bear it out, and a verdict.

    The verdict is "Holds" if all cases do, "Partly" if at least half do, and otherwise "Does not
    hold". It counts point estimates, so a case near a threshold can turn on chance. A
    conclusion about a hormone or a sex that the study lacks, or could not fit, is left out.

    Parameters
    ----------
    evidence
        From `partition_table`.
    table, standard
        From `estimate_groups`, for the same groups: the paper's five methods, and the standard.
    labels
        The printed names of any of "tsh", "ft3", "ft4", "tt3" and "tt4", in any letter case.
    """
    standard = standard_by_group(standard, table)
    if absent := [m for m in PAPER_METHODS if m not in table.index.unique("method")]:
        raise InputError(f"The study lacks {absent[0]!r}. It needs the paper's five methods.")
    given = {column.lower(): label for column, label in labels.items()}
    names = [given.get(hormone, hormone) for hormone in HORMONES]
    checks = [
        *_about_partitioning(evidence, names),
        (
            "The standard's CIs are under 0.2 of its width",
            standard["widest_ci"].dropna() < WIDEST_CI,
            "group",
        ),
        *_about_the_methods(table, standard, names),
    ]
    rows = []
    for conclusion, cases, kind in checks:
        true, total = np.count_nonzero(cases), np.size(cases)
        verdict = "Holds" if true == total else "Partly" if true >= total / 2 else "Does not hold"
        if total:
            rows.append((conclusion, f"{true} of {total} {kind}{'s' * (total > 1)}", verdict))
    return pd.DataFrame(rows, columns=["Conclusion of the paper", "True here for", "Verdict"])


def narrow_cis(coverage_file: str) -> str:
    """The chapters' warning on the published methods' CIs, with the benchmark's figures."""
    coverage = pd.read_json(coverage_file)[[METHOD_NAMES[method] for method in PAPER_METHODS]]
    covered = [int(cell.partition("%")[0]) for cell in coverage.to_numpy().ravel()]
    return (
        "> **The five published methods' CIs are too narrow.** In [the benchmarks]"
        "(../../book/benchmarks/intervals.md), where the truth is known, their 90% CIs hold it "
        f"only {min(covered)}% to {max(covered)}% of the time. A bootstrap measures a method's "
        "scatter and not its bias."
    )


def _of(table: pd.DataFrame, *groups: str) -> pd.DataFrame:
    return table[table.index.isin(groups)]


def _about_partitioning(evidence: pd.DataFrame, names: list[str]) -> Iterator[Check]:
    tsh, ft3, ft4, tt3, tt4 = names
    if (found := _of(evidence, *names)).empty:
        return
    as_reported = np.sign(found["beta_male"]) == np.where(found.index == tsh, -1, 1)
    yield (
        "Men have lower TSH and higher FT3, FT4, TT3 and TT4 (P ≤ 0.001)",
        as_reported & (found["p_sex"] <= 0.001),
        "hormone",
    )
    split = found["sdr_sex"] > SDR_THRESHOLD
    yield "FT3 needs separate intervals by sex", _of(split, ft3), "hormone"
    yield "FT4 needs separate intervals by sex", _of(split, ft4), "hormone"
    yield "TSH, TT3 and TT4 need no intervals by sex", ~_of(split, tsh, tt3, tt4), "hormone"
    yield "No hormone needs intervals by age", found["sdr_age"].dropna() < SDR_THRESHOLD, "hormone"


def _about_the_methods(
    table: pd.DataFrame, standard: pd.DataFrame, names: list[str]
) -> Iterator[Check]:
    tsh, ft3, ft4, tt3, tt4 = names
    groups = [name + sex for name in names for sex in ("", ", female", ", male")]
    ratios = _of(bias_matrix(table, standard)[list(PAPER_METHODS)], *groups).dropna()
    lower_br, upper_br = (ratios.xs(limit, axis=1, level="limit") for limit in LIMITS)
    lower, upper = (table[limit].unstack().loc[ratios.index, lower_br.columns] for limit in LIMITS)
    standard = standard.loc[ratios.index]
    width = standard["upper"] - standard["lower"]
    offset = upper.sub(standard["upper"], axis=0)
    agrees = np.maximum(lower_br, upper_br) <= BR_THRESHOLD
    upper_misses = upper_br > BR_THRESHOLD

    both = _of(lower_br + upper_br, tsh)
    closer = both[_NOT_EM].gt(both["em"], axis=0)
    yield "For TSH, EM's two limits are closer to the standard than the others'", closer, "method"
    yield "EM matches the standard for TSH", _of(agrees, tsh)["em"], "interval"
    too_high = _of(upper_misses & (offset > 0), tsh)[_NOT_EM]
    yield "The methods other than EM set TSH's upper limit too high", too_high, "method"
    yield "EM's intervals are narrower than the standard", (upper - lower)["em"] < width, "group"
    yield (
        "Hoffmann, Bhattacharya and refineR match the standard for FT3, FT4, TT3 and TT4",
        _of(agrees, *names[1:])[["hoffmann", "bhattacharya", "refiner"]],
        "interval",
    )
    yield (
        "kosmic matches the standard for FT3, FT4 and TT4",
        _of(agrees, ft3, ft4, tt4)["kosmic"],
        "hormone",
    )
    too_low = _of(upper_misses & (offset < 0), tt3)["kosmic"]
    yield "kosmic sets TT3's upper limit too low", too_low, "limit"
    yield "Lower limits have smaller bias ratios than upper ones", lower_br < upper_br, "interval"

    ranges = sum(ends[_NOT_EM].max(axis=1) - ends[_NOT_EM].min(axis=1) for ends in (lower, upper))
    pairs = [(ranges / width).reindex([f"{n}, female", f"{n}, male"]).dropna() for n in (ft3, ft4)]
    yield (
        "Apart from EM, the methods differ more in women than in men",
        [pair.iloc[0] > pair.iloc[1] for pair in pairs if len(pair) == 2],
        "hormone",
    )
