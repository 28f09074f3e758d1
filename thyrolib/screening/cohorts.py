"""From labelled records to the matched case-control cohorts of Hu 2022."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.options import require_choice
from thyrolib.screening.features import FEATURE_SET_1, is_age, is_female
from thyrolib.screening.labels import (
    CONTROL,
    DISEASES,
    PAPER_LIMITS,
    Limits,
    find_controls,
    label_by_function_tests,
    label_by_prescription,
)
from thyrolib.screening.learning.rows import flags
from thyrolib.seeds import library_seed
from thyrolib.tables import numbers_in, with_columns

_CRITERIA = {"tests": "by_tests", "prescription": "by_prescription", "both": "by_both"}


@dataclass(frozen=True, eq=False)
class Records:
    """Medical records as three tables, with the columns that `label_by_prescription` needs."""

    results: pd.DataFrame
    prescriptions: pd.DataFrame
    diagnoses: pd.DataFrame


def label_records(
    records: Records, *, limits: Limits = PAPER_LIMITS, features: Sequence[str] = FEATURE_SET_1
) -> pd.DataFrame:
    """Add the paper's labels to every visit.

    Parameters
    ----------
    records : Records
        Or anything with its three tables, as from `thyrolib.datasets.simulate_hospitals`.
    limits : ThyroidLimits or dict
        The limits of TSH and FT4 by site.
    features : list of str
        The routine tests, of which a case by prescription needs half.

    Returns
    -------
    pandas.DataFrame
        The results with four more columns: ``by_tests`` and ``by_prescription``, the diagnosis by
        each criterion; ``by_both``, by either, with the tests deciding a conflict between the two
        diseases; and ``control``, whether the row meets the control rule.
    """
    results = records.results
    by_tests = label_by_function_tests(results, limits=limits)
    by_tests = by_tests.where(by_tests.isin(DISEASES))
    by_prescription = label_by_prescription(
        results, records.prescriptions, records.diagnoses, features=features
    )
    return results.assign(
        by_tests=by_tests,
        by_prescription=by_prescription,
        by_both=by_tests.where(by_tests.notna(), by_prescription),
        control=find_controls(results, records.prescriptions, limits=limits),
    )


def build_cohort(
    labelled: pd.DataFrame,
    *,
    criterion: str = "tests",
    case_sites: Sequence[str] = ("Wakayama", "Gunma"),
    control_sites: Sequence[str] = ("Hidaka",),
    seed: int = 0,
) -> pd.DataFrame:
    """Gather the cases of both diseases and their controls. The default is the paper's No. I.

    Parameters
    ----------
    labelled : pandas.DataFrame
        From `label_records`.
    criterion : {"tests", "prescription", "both"}
        What makes a case.
    case_sites, control_sites : list of str
        The hospitals that supply each.
    seed : int
        For the choice of matched controls.

    Returns
    -------
    pandas.DataFrame
        Every case and every eligible control, with ``state`` ("hyperthyroid", "hypothyroid" or
        "control") and ``matched``, from `match_controls`. The unmatched rows stay, so that a model
        can learn from the matched ones and be judged on all.
    """
    require_choice(criterion, _CRITERIA, "criterion")
    labelled = with_columns(labelled, ["site", "control", _CRITERIA[criterion]], "labelled")
    state = labelled[_CRITERIA[criterion]]
    is_case = state.notna() & labelled["site"].isin(case_sites)
    is_control = labelled["control"] & labelled["site"].isin(control_sites)
    for name, sites, rows in (
        ("case", case_sites, is_case),
        ("control", control_sites, is_control),
    ):
        if barren := sorted(set(sites) - set(labelled["site"][rows])):
            raise InputError(
                f"Each of {name}_sites must supply {name}s, but {barren[0]!r} has none. Choose "
                f"from {labelled['site'].unique().tolist()}."
            )
    cohort = labelled.assign(state=state.where(is_case, CONTROL))[is_case | is_control]
    return cohort.assign(matched=match_controls(cohort, cohort["state"] != CONTROL, seed=seed))


def match_controls(table: pd.DataFrame, labels: ArrayLike, *, seed: int = 0) -> pd.Series:
    """Undersample at random until cases and controls are equal in each sex and five-year age band.

    Usually it is controls that go; cases go only from a band that has too few controls.

    Parameters
    ----------
    table : pandas.DataFrame
        With columns ``age`` and ``female``. A row that lacks either is not matched.
    labels : array-like
        1 for a case and 0 for a control.
    seed : int
        The same seed keeps the same rows.

    Returns
    -------
    pandas.Series
        True for the rows kept.
    """
    age, female = numbers_in(table, ["age", "female"], "table").T
    rows = pd.DataFrame(
        {"band": age // 5, "female": female, "case": flags(labels, table.index, "labels")}
    ).sample(frac=1, random_state=library_seed(seed))
    band = rows.groupby(["band", "female"])["case"]
    pairs = np.minimum(band.transform("sum"), band.transform("size") - band.transform("sum"))
    kept = rows.groupby(["band", "female", "case"]).cumcount() < pairs
    return kept.sort_index().set_axis(table.index).rename("matched")


def age_bands(age: ArrayLike) -> np.ndarray:
    """Name each age as "0-39", "40-59" or "60+", for `Validation.by`."""
    years = np.asarray(age, dtype=float)
    return np.select([years < 40, years < 60, years >= 60], ["0-39", "40-59", "60+"], "unknown")


def sex_and_age_bands(table: pd.DataFrame) -> pd.DataFrame:
    """Each row's ``sex`` and `age_bands`, as far as the table gives them, for `Validation.by`."""
    strata = pd.DataFrame(index=table.index)
    for name in table.columns:
        # Sex as a bare number is ambiguous, and so gives no groups.
        if is_female(name) or (str(name).casefold() == "sex" and table[name].dtype.kind == "O"):
            female = numbers_in(table, ["female"], "table")[:, 0]
            strata["sex"] = np.select([female == 1, female == 0], ["Women", "Men"], "Sex unknown")
        elif is_age(name):
            strata["age"] = np.char.add("Age ", age_bands(numbers_in(table, [name], "table")[:, 0]))
    return strata.filter(["sex", "age"])


def summarise_hospitals(
    labelled: pd.DataFrame, *, features: Sequence[str] = FEATURE_SET_1
) -> pd.DataFrame:
    """Describe each hospital's records from `label_records`, as the paper's Table 1 does."""

    def describe(visits: pd.DataFrame) -> dict[str, float]:
        patients = visits.drop_duplicates("patient")
        return {
            "Patients": len(patients),
            "Visits": len(visits),
            "Women, %": 100 * patients["female"].mean(),
            "Mean age, years": patients["age"].mean(),
            "SD of age, years": patients["age"].std(),
            "Routine results missing, %": 100 * visits[list(features)].isna().to_numpy().mean(),
            "Visits with TSH and FT4": len(visits[["tsh", "ft4"]].dropna()),
            **{
                f"{disease.capitalize()} visits, by {words}": (visits[name] == disease).sum()
                for disease in DISEASES
                for words, name in zip(
                    ("tests", "prescription", "either"), _CRITERIA.values(), strict=True
                )
            },
            "Visits that meet the control rule": visits["control"].sum(),
        }

    return pd.DataFrame(
        {site: describe(visits) for site, visits in labelled.groupby("site", observed=True)}
    )
