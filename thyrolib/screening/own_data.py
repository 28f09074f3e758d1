"""From a laboratory export to one labelled row per patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.exclusions import Exclusions
from thyrolib.reading import Analyte, Export, known_test
from thyrolib.screening.labels import Limits, label_by_function_tests, mostly_measured
from thyrolib.screening.learning.rows import column, flags
from thyrolib.tables import numbers_in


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

    stated: dict[str, Any] = {"site": "", "treated": False}
    if sites is not None:
        site = pd.Series(sites).astype(object).fillna("")
        stated["site"] = column(site, export.people.index, "sites")
    if treated is not None:
        on_drug = pd.Series(treated).astype(object).fillna(0)
        stated["treated"] = flags(on_drug, export.people.index, "treated")
    visits = export.by_visit(export.people.assign(**stated))
    features = pd.DataFrame({a.name: export.results_by_visit(a).values for a in routine})
    results = {name: export.results_by_visit(a).as_written() for name, a in thyroid.items()}
    tested = pd.DataFrame(results).assign(site=visits["site"])
    state = label_by_function_tests(tested, limits=limits).where(tested.notna().all(axis=1))
    selected = _select(visits, state, features)
    kept, exclusions = (
        selected.kept,
        selected.table(first="Visits read", last="Kept", name="Visits"),
    )

    units = {analyte.name: analyte.unit for analyte in routine}
    for name, unit, source in (("female", "0/1", "sex"), ("age", "years", "age")):
        if source in visits:
            features[name], units[name] = numbers_in(visits, [name], "people")[:, 0], unit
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


def _select(visits: pd.DataFrame, state: pd.Series, features: pd.DataFrame) -> Exclusions:
    exclusions = Exclusions(len(visits))
    exclusions.remove("No usable TSH and FT4", state.isna())
    exclusions.remove("On a thyroid drug", visits["treated"])
    exclusions.remove_by_age(dict(visits))
    if "pregnant" in visits:
        exclusions.remove("Pregnant", visits["pregnant"])
    exclusions.remove("More than half of the tests missing", ~mostly_measured(features.to_numpy()))
    if "patient" in visits:
        # Unlike an interval, a model is flattered by a patient who may also be on its test side.
        exclusions.remove("No patient id", visits["patient"] < 0)
        exclusions.remove_repeats("A later visit of the same patient", visits["patient"].to_numpy())
    return exclusions


def _describe(analyte: Analyte) -> dict[str, object]:
    usable = pd.Series(analyte.values).notna()
    return {
        "Unit": analyte.unit,
        "Median": pd.Series(analyte.values).median(),
        "Results": usable.sum(),
        "Censored": (usable & (analyte.censoring != 0)).sum(),
        "Text instead": ", ".join(f"{text} ({count})" for text, count in analyte.texts.items()),
    }
