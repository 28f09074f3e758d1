"""Thyroid referrals to the Garvan Institute, Sydney, in the 1980s."""

import pandas as pd

from thyrolib.bundled import bundled

_HISTORY = [
    "on_thyroxine",
    "query_on_thyroxine",
    "on_antithyroid_drug",
    "thyroid_surgery",
    "query_hypothyroid",
    "query_hyperthyroid",
    "pregnant",
    "sick",
    "tumour",
    "lithium",
    "goitre",
]
_TESTS = ["tsh", "tt3", "tt4", "t4_uptake", "fti", "tbg"]


def load_garvan(*, keep_repeats: bool = False) -> pd.DataFrame:
    """Real referral results with diagnoses, from the UCI Thyroid Disease data.

    The data were supplied by Ross Quinlan and the Garvan Institute (doi 10.24432/C5D010,
    CC BY 4.0). A third of the TSH results are recorded as 0, which most likely means "below the
    detection limit". They are left at 0: treat them as the lowest results, never as missing.

    Parameters
    ----------
    keep_repeats
        Keep all 3,163 rows. By default the 77 that repeat an earlier row exactly are dropped.

    Returns
    -------
    pandas.DataFrame
        ``hypothyroid`` (the diagnosis), ``age`` (years), ``sex`` ("Female", "Male" or missing);
        the flags ``on_thyroxine``, ``query_on_thyroxine``, ``on_antithyroid_drug``,
        ``thyroid_surgery``, ``query_hypothyroid``, ``query_hyperthyroid``, ``pregnant``, ``sick``,
        ``tumour``, ``lithium`` and ``goitre``; and the results ``tsh``, ``tt3``, ``tt4``,
        ``t4_uptake``, ``fti`` (free thyroxine index) and ``tbg``, NaN where not measured. The
        source states no units; the values fit mIU/L for TSH and nmol/L for TT3 and TT4.
    """
    flags_and_results = [name for test in _TESTS for name in (f"{test}_measured", test)]
    rows = pd.read_csv(
        bundled("garvan.csv"),
        names=["hypothyroid", "age", "sex", *_HISTORY, *flags_and_results],
        na_values="?",
        true_values=["t", "hypothyroid"],
        false_values=["f", "negative"],
    )
    if not keep_repeats:
        rows = rows.drop_duplicates(ignore_index=True)
    rows["sex"] = rows["sex"].map({"F": "Female", "M": "Male"})
    return rows[["hypothyroid", "age", "sex", *_HISTORY, *_TESTS]]
