"""Who is a case and who is a control, by the rules of Hu 2022."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thyrolib.censoring import ABOVE, BELOW, Results
from thyrolib.columns import require_one_kind_of_id
from thyrolib.drugs import treated_for
from thyrolib.errors import InputError
from thyrolib.screening.diagnoses import is_thyroid_nodule
from thyrolib.screening.features import FEATURE_SET_1
from thyrolib.screening.learning.rows import Flags, flags
from thyrolib.tables import numbers_in, results_in, with_columns

DISEASES = ("hyperthyroid", "hypothyroid")
CONTROL = "control"
_STATES = (*DISEASES, "other", "euthyroid")
_DAYS_AFTER_PRESCRIPTION = 28


@dataclass(frozen=True, kw_only=True)
class ThyroidLimits:
    """One laboratory's reference limits, each a (low, high) pair in the units of its results."""

    tsh: tuple[float, float]
    ft4: tuple[float, float]

    def __post_init__(self) -> None:
        for name, pair in (("tsh", self.tsh), ("ft4", self.ft4)):
            if np.shape(pair) != (2,) or not 0 < pair[0] < pair[1]:
                raise InputError(
                    f"limits must give {name} as two positive numbers, low then high, but it is "
                    f"{pair!r}. Give your laboratory's, such as (0.5, 5.0)."
                )


PAPER_LIMITS = {
    "Wakayama": ThyroidLimits(tsh=(0.5, 5.0), ft4=(0.9, 1.7)),
    "Gunma": ThyroidLimits(tsh=(0.35, 4.94), ft4=(0.7, 1.48)),
    "Hidaka": ThyroidLimits(tsh=(0.34, 3.88), ft4=(0.95, 1.74)),
    # The paper gives none for Kuma, so the simulated hospital has Wakayama's assay.
    "Kuma": ThyroidLimits(tsh=(0.5, 5.0), ft4=(0.9, 1.7)),
}

Limits = ThyroidLimits | Mapping[str, ThyroidLimits]


def label_by_function_tests(results: pd.DataFrame, *, limits: Limits) -> pd.Series:
    """Classify each row by its TSH and FT4: the paper's thyroid function test criterion.

    Parameters
    ----------
    results : pandas.DataFrame
        With columns ``tsh`` and ``ft4``, and ``site`` if the limits differ by site.
    limits : ThyroidLimits or dict
        One laboratory's limits, or limits by site, such as ``PAPER_LIMITS``.

    Returns
    -------
    pandas.Series
        "hyperthyroid" where TSH is below its limit and FT4 above; "hypothyroid" for the reverse;
        "euthyroid" where both are within their limits, ends included; "other" where either is
        outside them, as in subclinical disease; and missing where the tests cannot say. A censored
        result such as ``"<0.01"`` counts if every value that it could stand for gives one label.

    Examples
    --------
    >>> results = pd.DataFrame({"tsh": [0.01, 2.0, 8.0], "ft4": [3.1, 1.2, 1.0]})
    >>> label_by_function_tests(results, limits=PAPER_LIMITS["Wakayama"]).tolist()
    ['hyperthyroid', 'euthyroid', 'other']
    """
    tsh, ft4 = (results_in(results, name, "results") for name in ("tsh", "ft4"))
    tests = np.column_stack([tsh.values, ft4.values])
    if (negative := tests[tests < 0]).size:
        raise InputError(
            f"TSH and FT4 cannot be negative, but {negative.size} results are, such as "
            f"{negative[0]:g}. If that is a code for no result, replace it with NaN."
        )
    bounds = _bounds(results, limits)
    _require_same_unit(results, tests[:, 1], bounds[..., 1, :])
    (least_tsh, most_tsh), (least_ft4, most_ft4) = _possible_range(tsh), _possible_range(ft4)
    # The label moves one way as TSH rises and the other way as FT4 does.
    codes, other_end = _states(least_tsh, most_ft4, bounds), _states(most_tsh, least_ft4, bounds)
    state = pd.Categorical.from_codes(np.where(codes == other_end, codes, -1), pd.Index(_STATES))
    return pd.Series(state, index=results.index, name="state").astype(object)


def _possible_range(results: Results) -> tuple[np.ndarray, np.ndarray]:
    placed, side = results.placed(), results.censoring
    return np.where(side == BELOW, 0, placed), np.where(side == ABOVE, np.inf, placed)


def _states(tsh: np.ndarray, ft4: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Each row's position in `_STATES`, or -1."""
    tests = np.column_stack([tsh, ft4])
    below, above = tests < bounds[..., 0], tests > bounds[..., 1]
    rules = [
        below[:, 0] & above[:, 1],
        above[:, 0] & below[:, 1],
        (below | above).any(axis=1),
        ~np.isnan(tests).any(axis=1),
    ]
    return np.select(rules, range(len(_STATES)), -1)


def _require_same_unit(results: pd.DataFrame, ft4: np.ndarray, limits: np.ndarray) -> None:
    """Refuse a site's FT4 in pmol/L against limits in ng/dL, or the reverse: a 13-fold gap."""
    rows = pd.DataFrame({"ft4": ft4, "middle": limits.mean(axis=-1), "site": ""})
    if "site" in results:
        rows["site"] = results["site"].array
    for site, measured in rows.dropna(subset="ft4").groupby("site", dropna=False, observed=True):
        median, middle = measured[["ft4", "middle"]].median()
        if len(measured) >= 10 and not 1 / 6 < median / middle < 6:
            where = f" at {site!r}" if site != "" else ""
            raise InputError(
                f"limits must be in the unit of the results, but the median FT4{where} is "
                f"{median:g} and the middle of its limits is {middle:g}. Convert one of them: "
                "1 ng/dL is 12.87 pmol/L."
            )


def _bounds(results: pd.DataFrame, limits: Limits) -> np.ndarray:
    if isinstance(limits, ThyroidLimits):
        return np.array([limits.tsh, limits.ft4])
    if not (
        isinstance(limits, Mapping) and all(isinstance(x, ThyroidLimits) for x in limits.values())
    ):
        raise InputError(
            f"limits must be like screening.ThyroidLimits(tsh=(0.5, 5.0), ft4=(11.6, 21.9)), or a "
            f"dict of those by site, but it is {limits!r}."
        )
    results = with_columns(results, ["site"], "results")
    position = pd.Index(limits).get_indexer(results["site"])
    if (position < 0).any():
        raise InputError(
            f"limits must cover every site, but {results['site'][position < 0].iloc[0]!r} is not "
            f"among {list(limits)}. Add that laboratory's ThyroidLimits."
        )
    return np.array([[site.tsh, site.ft4] for site in limits.values()])[position]


def find_controls(
    results: pd.DataFrame, prescriptions: pd.DataFrame, *, limits: Limits
) -> pd.Series:
    """Mark the rows that meet the paper's control rule.

    A row needs a normal TSH and FT4, and its patient no thyroid symptoms and no abnormal TSH or FT4
    at any visit. Patients on a thyroid drug are left out too, since treatment makes tests normal.

    Parameters
    ----------
    results : pandas.DataFrame
        As for `label_by_function_tests`, with ``patient`` and ``symptoms`` (0 or 1).
    prescriptions : pandas.DataFrame
        With columns ``patient`` and ``drug``. `match_drugs` shows which are recognised.
    limits : ThyroidLimits or dict
        One laboratory's limits, or limits by site.
    """
    results = with_columns(results, ["patient", "symptoms"], "results")
    results, prescriptions = _with_comparable_ids(results=results, prescriptions=prescriptions)
    state = label_by_function_tests(results, limits=limits)
    symptoms = flags(results["symptoms"], results.index, "symptoms")
    suspect = results["patient"][symptoms | state.isin([*DISEASES, "other"])]
    excluded = pd.concat([suspect, _thyroid_drugs(prescriptions)["patient"]])
    return (state == "euthyroid") & ~_among(results["patient"], excluded)


def label_by_prescription(
    results: pd.DataFrame,
    prescriptions: pd.DataFrame,
    diagnoses: pd.DataFrame,
    *,
    features: Sequence[str] = FEATURE_SET_1,
) -> pd.Series:
    """Classify each row by the patient's treatment: the paper's prescription criterion.

    A row is a case when (a) a thyroid drug was prescribed at the patient's first visit, (b) the
    patient has no diagnosis of a thyroid nodule, (c) the row dates from that day or the next 28,
    and (d) no more than half of its features are missing. A patient who starts both kinds of drug
    on one day is left unlabelled.

    Parameters
    ----------
    results : pandas.DataFrame
        With columns ``patient``, ``date`` and the features.
    prescriptions : pandas.DataFrame
        With columns ``patient``, ``date`` and ``drug``. `match_drugs` shows which are recognised.
    diagnoses : pandas.DataFrame
        With columns ``patient`` and ``diagnosis``. A thyroid nodule or a nodular goitre is
        recognised in words, or by its ICD-10 code.
    features : list of str
        The columns that condition (d) counts.

    Returns
    -------
    pandas.Series
        "hyperthyroid", "hypothyroid" or missing.
    """
    diagnoses = with_columns(diagnoses, ["diagnosis"], "diagnoses")
    results, prescriptions, diagnoses = _with_comparable_ids(
        results=results, prescriptions=prescriptions, diagnoses=diagnoses
    )
    visits, orders = _days(results, "results"), _days(prescriptions, "prescriptions")
    drugs = _thyroid_drugs(prescriptions.assign(date=orders["date"]))
    contacts = pd.concat([visits, orders])
    contacts = contacts[_among(contacts["patient"], drugs["patient"])]
    first_visit = contacts.groupby("patient", observed=True)["date"].min()
    started = drugs[drugs["date"] == first_visit.reindex(drugs["patient"]).to_numpy()]
    started = started.drop_duplicates(["patient", "state"]).drop_duplicates("patient", keep=False)

    texts = diagnoses["diagnosis"].dropna().unique()
    nodule = diagnoses["diagnosis"].isin([text for text in texts if is_thyroid_nodule(str(text))])
    started = started[~_among(started["patient"], diagnoses["patient"][nodule])]

    start = started.set_index("patient").reindex(visits["patient"]).set_axis(results.index)
    in_time = (visits["date"] - start["date"]).dt.days.between(0, _DAYS_AFTER_PRESCRIPTION)
    enough = mostly_measured(numbers_in(results, features, "results"))
    return start["state"].astype(object).where(in_time & enough & start["state"].isin(DISEASES))


def mostly_measured(values: np.ndarray) -> Flags:
    """Whether each row lacks no more than half of its features."""
    return np.isnan(values).mean(axis=1) <= 0.5


def _with_comparable_ids(**tables: pd.DataFrame) -> list[pd.DataFrame]:
    found = [with_columns(table, ["patient"], name) for name, table in tables.items()]
    ids = [np.asarray(table["patient"].unique(), dtype=object) for table in found]
    require_one_kind_of_id(np.concatenate(ids), f"The patient ids of {', '.join(tables)}")
    return found


def _thyroid_drugs(prescriptions: pd.DataFrame) -> pd.DataFrame:
    prescriptions = with_columns(prescriptions, ["patient", "drug"], "prescriptions")
    return prescriptions.assign(state=treated_for(prescriptions["drug"])).dropna(subset="state")


def _days(table: pd.DataFrame, argument: str) -> pd.DataFrame:
    table = with_columns(table, ["patient", "date"], argument)
    if not pd.api.types.is_datetime64_any_dtype(table["date"]):
        raise InputError(
            f"Column 'date' of {argument} must hold dates, but its type is {table['date'].dtype}. "
            "Convert it with pandas.to_datetime."
        )
    return table[["patient"]].assign(date=table["date"].dt.normalize())


def _among(patients: pd.Series, others: pd.Series) -> Flags:
    # Series.isin converts each of the others in Python when the ids are Arrow strings.
    return pd.Index(others.unique()).get_indexer(patients) >= 0
