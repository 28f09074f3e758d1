"""The conclusions in the text of Zhong 2023, checked against a repeat of the study."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.intervals.bias import BR_THRESHOLD
from thyrolib.intervals.core.direct import WIDEST_CI
from thyrolib.intervals.partitioning import SDR_THRESHOLD
from thyrolib.intervals.study.comparison import LIMITS, bias_matrix, standard_by_group

PAPER_METHODS = ("hoffmann", "bhattacharya", "em", "kosmic", "refiner")
_HORMONES = ("tsh", "ft3", "ft4", "tt3", "tt4")
_NOT_EM = [method for method in PAPER_METHODS if method != "em"]

# A conclusion, whether each case bears it out, and what the cases are.
Check = tuple[str, ArrayLike, str]


def check_conclusions(
    evidence: pd.DataFrame, table: pd.DataFrame, standard: pd.DataFrame, labels: Mapping[str, str]
) -> pd.DataFrame:
    """Each conclusion of Zhong 2023, how many cases bear it out, and a verdict.

    The verdict is "Holds" if all cases do, "Partly" if at least half do, and otherwise "Does not
    hold". It counts point estimates, so a case near a threshold can turn on chance.

    Parameters
    ----------
    evidence
        From `partition_table`.
    table, standard
        From `estimate_groups`, for the paper's nine groups: its five methods, and the standard.
    labels
        The printed names of "tsh", "ft3", "ft4", "tt3" and "tt4".
    """
    standard = standard_by_group(standard, table)
    try:
        names = [labels[hormone] for hormone in _HORMONES]
        checks = [
            *_about_the_reference_set(evidence.loc[names], standard),
            *_about_the_methods(table, standard, names),
        ]
    except KeyError as error:
        raise InputError(
            f"The study lacks {error}. It needs the five hormones, FT3 and FT4 also by sex, and "
            "the paper's five methods."
        ) from error
    rows = []
    for conclusion, cases, kind in checks:
        true, total = np.count_nonzero(cases), np.size(cases)
        verdict = "Holds" if true == total else "Partly" if true >= total / 2 else "Does not hold"
        rows.append((conclusion, f"{true} of {total} {kind}", verdict))
    return pd.DataFrame(rows, columns=["Conclusion of the paper", "True here for", "Verdict"])


def _about_the_reference_set(evidence: pd.DataFrame, standard: pd.DataFrame) -> Iterator[Check]:
    as_reported = np.sign(evidence["beta_male"]) == [-1, 1, 1, 1, 1]
    yield (
        "Men have lower TSH and higher FT3, FT4, TT3 and TT4 (P ≤ 0.001)",
        as_reported & (evidence["p_sex"] <= 0.001),
        "hormones",
    )
    split = (evidence["sdr_sex"] > SDR_THRESHOLD).to_numpy()
    yield "FT3 needs separate intervals by sex", split[1], "hormone"
    yield "FT4 needs separate intervals by sex", split[2], "hormone"
    yield "TSH, TT3 and TT4 do not", ~split[[0, 3, 4]], "hormones"
    yield "No hormone needs intervals by age", evidence["sdr_age"] < SDR_THRESHOLD, "hormones"
    yield (
        "The standard's CIs are under 0.2 of its width",
        standard["widest_ci"] < WIDEST_CI,
        "groups",
    )


def _about_the_methods(
    table: pd.DataFrame, standard: pd.DataFrame, names: list[str]
) -> Iterator[Check]:
    tsh, ft3, ft4, tt3, tt4 = names
    ratios = bias_matrix(table, standard)[list(PAPER_METHODS)]
    lower_br, upper_br = (ratios.xs(limit, axis=1, level="limit") for limit in LIMITS)
    worse_br = np.maximum(lower_br, upper_br)
    lower, upper = (table[limit].unstack() for limit in LIMITS)
    offset = upper.sub(standard["upper"], axis=0)
    agrees, upper_misses = worse_br <= BR_THRESHOLD, upper_br > BR_THRESHOLD

    closer = worse_br.loc[tsh, "em"] < worse_br.loc[tsh, _NOT_EM]
    yield "For TSH, EM comes closer to the standard than the others", closer, "methods"
    yield "EM matches the standard for TSH", agrees.loc[tsh, "em"], "interval"
    too_high = upper_misses.loc[tsh, _NOT_EM] & (offset.loc[tsh, _NOT_EM] > 0)
    yield "The methods other than EM set TSH's upper limit too high", too_high, "methods"
    narrower = (upper - lower)["em"].sub(standard["upper"] - standard["lower"]) < 0
    yield "EM's intervals are narrower than the standard", narrower, "groups"
    yield (
        "Hoffmann, Bhattacharya and refineR match the standard for FT3, FT4, TT3 and TT4",
        agrees.loc[names[1:], ["hoffmann", "bhattacharya", "refiner"]],
        "intervals",
    )
    yield (
        "kosmic matches the standard for FT3, FT4 and TT4",
        agrees.loc[[ft3, ft4, tt4], "kosmic"],
        "hormones",
    )
    too_low = upper_misses.loc[tt3, "kosmic"] & (offset.loc[tt3, "kosmic"] < 0)
    yield "kosmic sets TT3's upper limit too low", too_low, "limit"
    yield "Lower limits have smaller bias ratios than upper ones", lower_br < upper_br, "intervals"

    def disagreement(group: str) -> float:
        ranges = np.ptp(lower.loc[group, _NOT_EM]) + np.ptp(upper.loc[group, _NOT_EM])
        return ranges / (standard.loc[group, "upper"] - standard.loc[group, "lower"])

    yield (
        "Apart from EM, the methods differ more in women than in men",
        [disagreement(f"{name}, female") > disagreement(f"{name}, male") for name in (ft3, ft4)],
        "hormones",
    )
