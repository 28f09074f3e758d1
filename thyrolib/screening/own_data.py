"""From a laboratory export to one labelled row per patient."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.censoring import ABOVE, BELOW
from thyrolib.errors import InputError
from thyrolib.reading import Analyte, Export, known_test
from thyrolib.screening.labels import Limits, label_by_function_tests, mostly_measured
from thyrolib.screening.learning.rows import Integers, column, flags

_ADULT = 18


@dataclass(frozen=True, eq=False)
class ExportCohort:
    """The patients of an export, ready for `cross_validate` and `fit_screener`.

    Attributes
    ----------
    features : pandas.DataFrame
        One row per patient: the tests, with ``female`` and ``age`` if the export has them.
    state : pandas.Series
        As from `label_by_function_tests`.
    site : pandas.Series
        Each patient's site, or "" if none was given.
    units : dict
        The unit of each feature, or "" if the export states none.
    exclusions : pandas.Series
        Visits read, those left out for each reason, and those kept.
    tests : pandas.DataFrame
        For each test in the whole export: its unit and median, how many results are usable and how
        many of those are censored, and the texts found in place of a number.
    """

    features: pd.DataFrame
    state: pd.Series
    site: pd.Series
    units: dict[str, str]
    exclusions: pd.Series
    tests: pd.DataFrame


def cohort_from_export(
    export: Export,
    *,
    tests: Sequence[str],
    limits: Limits,
    sites: ArrayLike | None = None,
    treated: ArrayLike | None = None,
) -> ExportCohort:
    """Keep each patient's first usable visit as an untreated adult who is not pregnant.

    A visit is a row of a wide export, or one patient's day in a long one. It needs TSH, FT4 and at
    least half of the tests. A censored result such as ``<0.01`` enters a model at its limit; for a
    label, it counts if every value that it could stand for gives the same one.

    Parameters
    ----------
    export : thyrolib.reading.Export
        From `thyrolib.reading.read_export`, with tests called TSH and FT4.
    tests : list of str
        The routine tests to learn from.
    limits : ThyroidLimits or dict
        In the export's units: for one laboratory, or by site.
    sites, treated : array-like, optional
        For each row of the export, its site, and 1 if the patient takes a thyroid drug.
    """
    routine = _routine_tests(export, tests)
    thyroid = {"tsh": export["TSH"], "ft4": export["FT4"]}
    analytes = [*thyroid.values(), *routine]
    for analyte in analytes:
        if analyte.problem:
            raise InputError(f"The test {analyte.name!r} cannot be used. {analyte.problem}")

    people = export.people.assign(site="", treated=False)
    if sites is not None:
        site = pd.Series(sites).astype(object).fillna("")
        people["site"] = column(site, people.index, "sites")
    if treated is not None:
        on_drug = pd.Series(treated).astype(object).fillna(0)
        people["treated"] = flags(on_drug, people.index, "treated")
    visit = _visit_numbers(export)
    marks = people.columns.intersection(["treated", "pregnant", "impossible_age"])
    visits = people.groupby(visit).agg({c: "max" if c in marks else "first" for c in people})

    features = pd.DataFrame({a.name: _by_visit(a, visit)["value"] for a in routine}, visits.index)
    results = {name: _by_visit(a, visit).reindex(visits.index) for name, a in thyroid.items()}
    state = _state(results, visits["site"], limits)
    kept, exclusions = _select(visits, state, features)

    units = {analyte.name: analyte.unit for analyte in routine}
    if "sex" in visits:
        features["female"] = (visits["sex"] == "F").astype(float).where(visits["sex"].notna())
        units["female"] = "0/1"
    if "age" in visits:
        features["age"], units["age"] = visits["age"].astype(float), "years"
    summary = pd.DataFrame([_describe(a) for a in analytes], [a.name for a in analytes])
    return ExportCohort(
        features[kept], state[kept], visits["site"][kept], units, exclusions, summary
    )


def _routine_tests(export: Export, tests: Sequence[str]) -> list[Analyte]:
    if isinstance(tests, str) or not len(tests):
        raise InputError(f"tests must be a list of routine tests, but it is {tests!r}. Name some.")
    routine = [export[name] for name in tests]
    for analyte in routine:
        if known_test(analyte.test):
            raise InputError(
                f"tests must be routine tests, but {analyte.name!r} is a thyroid test, which would "
                "give the answer away. Leave it out."
            )
    return routine


def _visit_numbers(export: Export) -> Integers:
    """Number each row by its visit, in order of date where there is one."""
    people = export.people
    keys = pd.DataFrame(
        {"day": people["date"].dt.normalize() if "date" in people else 0}, people.index
    )
    if not export.columns.keys() & {"test", "code"}:
        keys["row"] = people.index
    elif {"patient", "date"} <= set(people):
        keys["patient"] = people["patient"]
    else:
        raise InputError(
            "An export with one row per result needs a patient and a date, to tell which results "
            "belong together. Name them with columns={'patient': ..., 'date': ...}."
        )
    return keys.groupby(list(keys), dropna=False).ngroup().to_numpy()


def _by_visit(analyte: Analyte, visit: Integers) -> pd.DataFrame:
    """The first usable result of each visit."""
    results = pd.DataFrame(
        {"value": analyte.values, "side": analyte.censoring}, visit[analyte.rows]
    )
    results = results.dropna()
    return results[~results.index.duplicated()]


def _state(results: dict[str, pd.DataFrame], site: pd.Series, limits: Limits) -> pd.Series:
    least, most = pd.DataFrame({"site": site}), pd.DataFrame({"site": site})
    for name, result in results.items():
        value, below, above = result["value"], result["side"] == BELOW, result["side"] == ABOVE
        least[name] = np.select([below, above], [0, value * (1 + 1e-9)], value)
        most[name] = np.select([below, above], [value * (1 - 1e-9), value * 1e3], value)
    # The label moves one way as TSH rises and the other way as FT4 does.
    state, other_end = (
        label_by_function_tests(ends, limits=limits)
        for ends in (least.assign(ft4=most["ft4"]), most.assign(ft4=least["ft4"]))
    )
    return state.where((state == other_end) & least.notna().all(axis=1))


def _select(
    visits: pd.DataFrame, state: pd.Series, features: pd.DataFrame
) -> tuple[pd.Series, pd.Series]:
    """Which visits are kept, and the count at each step."""
    reasons = {"No usable TSH and FT4": state.isna(), "On a thyroid drug": visits["treated"]}
    if "age" in visits:
        reasons["Impossible age"] = visits["impossible_age"]
        reasons[f"Under {_ADULT}"] = visits["age"] < _ADULT
    if "pregnant" in visits:
        reasons["Pregnant"] = visits["pregnant"]
    reasons["More than half of the tests missing"] = ~mostly_measured(features.to_numpy())
    if "patient" in visits:
        reasons["No patient id"] = visits["patient"] < 0
        eligible = ~pd.DataFrame(reasons).any(axis=1)
        reasons["A later visit of the same patient"] = (
            visits["patient"].where(eligible).duplicated()
        )
    kept, counts = pd.Series(True, visits.index), {"Visits read": len(visits)}
    for reason, applies in reasons.items():
        counts[reason] = (kept & applies).sum()
        kept &= ~applies
    return kept, pd.Series({**counts, "Kept": kept.sum()}, name="Visits")


def _describe(analyte: Analyte) -> dict[str, object]:
    usable = pd.Series(analyte.values).notna()
    return {
        "Unit": analyte.unit,
        "Median": pd.Series(analyte.values).median(),
        "Results": usable.sum(),
        "Censored": (usable & (analyte.censoring != 0)).sum(),
        "Text instead": ", ".join(f"{text} ({count})" for text, count in analyte.texts.items()),
    }
