"""From a laboratory export to one labelled row per patient, or to the paper's records."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.drugs import match_drugs, treated_for
from thyrolib.errors import InputError
from thyrolib.exclusions import ADULT, Exclusions
from thyrolib.reading import Analyte, Export
from thyrolib.repeats import refuse_unnamed_ids
from thyrolib.screening.cohorts import Records
from thyrolib.screening.labels import (
    DISEASES,
    Limits,
    ThyroidLimits,
    label_by_function_tests,
    mostly_measured,
)
from thyrolib.screening.learning.giveaways import is_thyroid_test
from thyrolib.screening.learning.rows import Flags, column, flags
from thyrolib.screening.origin import record_origin
from thyrolib.screening.treatment import names_a_drug, says_treated, treated_by_then
from thyrolib.tables import numbers_in


@dataclass(frozen=True, eq=False)
class ExportCohort:
    """The patients of an export, ready for `cross_validate` and `fit_screener`.

    Attributes
    ----------
    features : pandas.DataFrame
        One row per patient: the tests, with ``female`` and ``age`` if the export has them.
    state : pandas.Series
        As from `label_by_function_tests`; or, by a label, the disease or "other".
    site : pandas.Series
        Each patient's site, or "" if none was given.
    units : dict
        The unit of each feature, or "" if the export states none.
    exclusions : pandas.Series
        Visits read, those left out for each reason, and those kept.
    tests : pandas.DataFrame
        For each test in the whole export: its unit and median, how many results are usable and how
        many of those are censored, and the texts found in place of a number.
    drugs : pandas.DataFrame
        What `match_drugs` made of the column of treatment; empty if that only says yes or no.
    remarks : tuple of str
        Who and what was read, and whether repeat visits or treatment could not be seen.
    """

    features: pd.DataFrame
    state: pd.Series
    site: pd.Series
    units: dict[str, str]
    exclusions: pd.Series
    tests: pd.DataFrame
    drugs: pd.DataFrame
    remarks: tuple[str, ...] = ()

    def labelled(self) -> pd.DataFrame:
        """A table like that of `label_records`, for `build_cohort` and `run_experiments`."""
        return self.features.assign(
            patient=self.features.index,
            site=self.site.replace("", "All"),
            by_tests=self.state.where(self.state.isin(DISEASES)),
            control=self.state == "euthyroid",
        )


def cohort_from_export(
    export: Export,
    *,
    tests: Sequence[str] | None = None,
    limits: Limits | None = None,
    label: str | None = None,
    label_yes: object = None,
    label_no: object = None,
    disease: str = "case",
    sites: str | ArrayLike | None = None,
    treated: str | ArrayLike | None = None,
) -> ExportCohort:
    """Keep each patient's first usable visit as an untreated adult who is not pregnant.

    A visit is a row of a wide export, or one patient's day in a long one. It needs TSH and FT4, or
    a label, and at least half of the tests. A censored result such as ``<0.01`` enters a model at
    its limit; for a state, it counts if every value that it could stand for gives the same one. If
    no column is known for the patient's id but one behaves like it, an error asks which it is.

    Parameters
    ----------
    export : thyrolib.reading.Export
        From `thyrolib.reading.read_export`.
    tests : list of str, optional
        The routine tests to learn from. By default, all that half of the labelled visits have.
    limits : ThyroidLimits or dict
        Of the tests called TSH and FT4, in the export's units: for one laboratory, or by site.
    label, label_yes, label_no, disease
        In place of ``limits``, for a file that is labelled already: the column's heading; its
        values for cases and for others, as in `thyrolib.reading.Table.flags`, unless it says yes or
        no; and the name of what a case has.
    sites : str or array-like, optional
        The column of each row's site, by its heading or its values.
    treated : str or array-like, optional
        Likewise, whether the patient takes a thyroid drug: yes or no, or the names of their drugs.
        Their later visits count as treated too.
    """
    if (limits is None) == (label is None):
        raise InputError(
            "limits must be given, such as screening.ThyroidLimits(tsh=(0.5, 5.0), ft4=(11.6, "
            "21.9)). Only a file that is labelled already has a label instead, as in the own-data "
            "chapter; never give both."
        )
    thyroid = [] if limits is None else [_thyroid_test(export, name) for name in ("TSH", "FT4")]
    visits = _visits(export, sites)
    on_drug, drugs = _treatment(export, treated)
    visits["treated"] = treated_by_then(export, on_drug)
    if limits is None:
        state, definitions = _by_label(export, str(label), label_yes, label_no, disease)
    else:
        state, definitions = _by_tests(export, thyroid, visits["site"], limits)
    if tests is None:
        tests = _common_tests(export, state.notna().to_numpy(), [label, sites, treated])
    routine = _routine_tests(export, tests)
    features = pd.DataFrame({a.name: export.results_by_visit(a).values for a in routine})
    selected = _select(visits, state, features, "No label" if label else "No usable TSH and FT4")
    kept = selected.kept

    units = {analyte.name: analyte.unit for analyte in routine}
    for name, unit, source in (("female", "0/1", "sex"), ("age", "years", "age")):
        if source in visits:
            features[name], units[name] = numbers_in(visits, [name], "people")[:, 0], unit
    features, state = features[kept], state[kept]
    record_origin(
        features,
        state,
        export=export,
        tests=routine,
        treated=treated if isinstance(treated, str) else None,
        definitions=definitions,
        population=_population(visits[kept], treatment_known=treated is not None),
    )
    exclusions = selected.table(first="Visits read", last="Kept", name="Visits")
    analytes = [*thyroid, *routine]
    summary = pd.DataFrame([_describe(a) for a in analytes], [a.name for a in analytes])
    counts = ", ".join(f"{count:,} {name}" for name, count in state.value_counts().items())
    remarks = (
        f"Of {len(visits):,} visits, {len(state):,} are kept: {counts}.",
        f"The features are {', '.join(features)}.",
        *blind_spots(export, treated),
    )
    site = visits["site"][kept]
    return ExportCohort(features, state, site, units, exclusions, summary, drugs, remarks)


def blind_spots(export: Export, treated: object) -> list[str]:
    """Sentences on the columns without which a study flatters itself."""
    remarks = []
    if "patient" not in export.columns:
        remarks.append(
            "No patient id was found, so each row counts as a different person. If anyone has two "
            "visits, the results are too good."
        )
    if treated is None:
        remarks.append("No column of treatment is named, so treated patients are not left out.")
    return remarks


def records_from_export(
    export: Export,
    *,
    tests: Sequence[str] | None = None,
    sites: str | None = None,
    treated: str | None = None,
    diagnoses: str | None = None,
) -> tuple[Records, list[str]]:
    """The three tables of `label_records`, from one export that has TSH, FT4, sex and age.

    Unlike `cohort_from_export`, this keeps every visit, except those known to be of a child or in
    pregnancy. Nobody is taken to have symptoms. Without dates, nobody is a case by prescription.

    Parameters
    ----------
    export, tests
        As for `cohort_from_export`.
    sites, treated, diagnoses : str, optional
        The headings of the site, of the drugs prescribed and of the diagnoses. A bare "yes" for a
        drug keeps the patient from being a control, but cannot make them a case.

    Returns
    -------
    records : Records
    features : list of str
        The routine tests among the columns of its results.
    """
    results = _visits(export, sites)
    if lacking := [role for role in ("sex", "age") if role not in results]:
        raise InputError(
            f"Controls are matched by {lacking[0]}, but {export.path.name} has no such column. "
            f"Name it with columns (--column {lacking[0]}=HEADING)."
        )
    thyroid = {
        name.lower(): export.results_by_visit(_thyroid_test(export, name)).as_written()
        for name in ("TSH", "FT4")
    }
    known = results.get("patient", pd.Series(-1, results.index)).astype(int)
    results = results.assign(
        **thyroid,
        patient=known.where(known >= 0, len(export.people) + results.index.to_numpy()),
        date=results.get("date", pd.NaT),
        site=results["site"].replace("", "Not stated" if sites else "All"),
        female=numbers_in(results, ["female"], "people")[:, 0],
        symptoms=False,
    )
    if tests is None:
        tested = results[list(thyroid)].notna().all(axis=1).to_numpy()
        tests = _common_tests(export, tested, [sites, treated, diagnoses])
    routine = {a.name: export.results_by_visit(a).values for a in _routine_tests(export, tests)}
    rows = results[["patient", "date"]].take(export.visits).reset_index(drop=True)
    drug, diagnosis = (
        export.table.text(name) if name else pd.Series(None, rows.index, object)
        for name in (treated, diagnoses)
    )
    on_drug, named = _treatment(export, treated)
    drug = drug.where(bool(len(named)) & drug.notna())
    drug = drug.mask(on_drug & treated_for(drug).isna(), "A thyroid drug, not named")
    unfit = (results["age"] < ADULT) | results.get("pregnant", False)
    records = Records(
        results.assign(**routine)[~unfit],
        rows.assign(drug=drug).dropna(subset="drug").drop_duplicates(),
        rows.assign(diagnosis=diagnosis).dropna(subset="diagnosis").drop_duplicates(),
    )
    return records, list(routine)


def _visits(export: Export, sites: str | ArrayLike | None) -> pd.DataFrame:
    refuse_unnamed_ids(export)
    site: Any = ""
    if sites is not None:
        given = export.table.text(sites) if isinstance(sites, str) else pd.Series(sites)
        site = column(given.astype(object).fillna(""), export.people.index, "sites")
    return export.by_visit(export.people.assign(site=site))


def require_usable(analyte: Analyte) -> None:
    """Refuse a test that the reader could not bring to numbers in one unit."""
    if analyte.problem:
        raise InputError(f"The test {analyte.name!r} cannot be used. {analyte.problem}")


def _treatment(export: Export, treated: str | ArrayLike | None) -> tuple[Flags, pd.DataFrame]:
    index, no_drugs = export.people.index, match_drugs([])
    if treated is None:
        return np.zeros(len(index), bool), no_drugs
    if isinstance(treated, str) and (answers := says_treated(export.table, treated)) is not None:
        return answers, no_drugs
    cells = export.table.text(treated) if isinstance(treated, str) else pd.Series(treated)
    if (drugs := match_drugs(cells))["drug"].notna().any():
        return flags(names_a_drug(cells), index, "treated"), drugs
    if isinstance(treated, str):
        raise InputError(
            f"treated must be a column of yes and no or of drugs' names, but {treated!r} holds "
            "other texts and no thyroid drug. Name another column, or give None."
        )
    return flags(cells.astype(object).fillna(0), index, "treated"), no_drugs


def _by_label(
    export: Export, label: str, yes: object, no: object, disease: str
) -> tuple[pd.Series, dict[str, str]]:
    options = ("label_yes", "label_no", "a blank in the file")
    answers = export.table.flags(label, yes=yes, no=no, option=options)
    visits = export.by_visit(pd.DataFrame({"yes": answers == 1, "no": answers == 0}))
    state = pd.Series(np.where(visits["yes"], disease, "other"), dtype=object, name="state")
    definition = f"as labelled in the column {label!r}" + (f" by {yes!r}" if yes else "")
    return state.where(visits.any(axis=1)), {disease: definition}


def _by_tests(
    export: Export, thyroid: list[Analyte], site: pd.Series, limits: Limits
) -> tuple[pd.Series, dict[str, str]]:
    tsh, ft4 = (export.results_by_visit(analyte).as_written() for analyte in thyroid)
    tested = pd.DataFrame({"tsh": tsh, "ft4": ft4, "site": site})
    state = label_by_function_tests(tested, limits=limits).where(tested.notna().all(axis=1))
    by_site = {"": limits} if isinstance(limits, ThyroidLimits) else limits
    tsh_unit, ft4_unit = (f" {analyte.unit}".rstrip() for analyte in thyroid)
    words = ("below", "above")
    definitions = {
        disease: "; ".join(
            f"TSH {words[end]} {each.tsh[end]:g}{tsh_unit} with FT4 {words[1 - end]} "
            f"{each.ft4[1 - end]:g}{ft4_unit}" + (f" at {name}" if name else "")
            for name, each in by_site.items()
        )
        for disease, end in (("hyperthyroid", 0), ("hypothyroid", 1))
    }
    return state, definitions


def _population(visits: pd.DataFrame, *, treatment_known: bool) -> str:
    words = ["adults" if "age" in visits else "patients", "of a laboratory export"]
    if "date" in visits and visits["date"].notna().any():
        first, last = visits["date"].min().year, visits["date"].max().year
        words.append(f"of {first}" if first == last else f"from {first} to {last}")
    left_out = ["on a thyroid drug"] * treatment_known + ["pregnant"] * ("pregnant" in visits)
    return " ".join(words) + (f", not {' or '.join(left_out)}" if left_out else "")


def _thyroid_test(export: Export, name: str) -> Analyte:
    if not any(analyte.is_called(name) for analyte in export.analytes):
        raise InputError(
            f"{export.path.name} has no test called {name}. If it has another name, give that with "
            f"rename (--rename), such as {{'Its heading': '{name}'}}. For a file that is labelled "
            "already, see the own-data chapter."
        )
    require_usable(export[name])
    return export[name]


def _common_tests(export: Export, labelled: Flags, in_use: list[object]) -> list[str]:
    taken = [export.table.column(name) for name in in_use if isinstance(name, str)]
    return [
        test.name
        for test in export.analytes
        if not (is_thyroid_test(test.test) or test.problem or test.heading in taken)
        and np.isfinite(export.results_by_visit(test).values[labelled]).sum() > labelled.sum() / 2
    ]


def _routine_tests(export: Export, tests: Sequence[str]) -> list[Analyte]:
    if isinstance(tests, str) or not len(tests):
        raise InputError(f"tests must be a list of routine tests, but it is {tests!r}. Name some.")
    routine = [export[name] for name in tests]
    for analyte in routine:
        if is_thyroid_test(analyte.test):
            raise InputError(
                f"tests must be routine tests, but {analyte.name!r} is a thyroid test, which would "
                "give the answer away. Leave it out."
            )
        require_usable(analyte)
    return routine


def _select(
    visits: pd.DataFrame, state: pd.Series, features: pd.DataFrame, unlabelled: str
) -> Exclusions:
    exclusions = Exclusions(len(visits))
    exclusions.remove(unlabelled, state.isna())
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
