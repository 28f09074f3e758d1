"""The experiments of Hu 2022: its Tables 3 and 4, and the combined-label model."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import pandas as pd

from thyrolib.parallel import run_tasks
from thyrolib.screening.cohorts import build_cohort
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.evaluation.validation import cross_validate, validate_externally
from thyrolib.screening.features import FEATURE_SET_1, FEATURE_SET_2
from thyrolib.screening.labels import CONTROL, DISEASES
from thyrolib.screening.paper import paper_results


class _Design(NamedTuple):
    criterion: str = "tests"
    case_sites: Sequence[str] = ("Wakayama", "Gunma")
    model: str = "catboost"
    features: Sequence[str] = FEATURE_SET_1


_DESIGNS = {
    "I": _Design(),
    "II": _Design(criterion="prescription"),
    "III": _Design(case_sites=["Wakayama"]),
    "IV": _Design(case_sites=["Gunma"]),
    "V": _Design(model="svm"),
    "VI": _Design(model="logistic"),
    "VII": _Design(model="ann"),
    "VIII": _Design(features=FEATURE_SET_2),
    "Both": _Design(criterion="both"),
    "A": _Design(),
}
EXPERIMENTS = {
    "I": "CatBoost, 23 features",
    "II": "Prescription labels",
    "III": "Wakayama's cases only",
    "IV": "Gunma's cases only",
    "V": "SVM",
    "VI": "Logistic regression",
    "VII": "Neural network",
    "VIII": "5 features",
    "IX": "External: Kuma",
    "Both": "Combined labels",
    "A-1": "Other disease left out",
    "A-2": "Other disease in test only",
}


def run_experiments(
    labelled: pd.DataFrame, *, folds: int = 10, repeats: int = 1, seed: int = 0
) -> pd.DataFrame:
    """Run experiments I to IX, the combined-label model, A-1 and A-2, for both diseases.

    Models learn from the matched cohort. AUROC, sensitivity and specificity are measured on its
    held-out rows, as in the paper; PPV and NPV on all held-out rows, with no control left out.

    Parameters
    ----------
    labelled : pandas.DataFrame
        From `label_records`, with the paper's four hospitals as its sites.
    folds, repeats, seed
        As for `cross_validate`.

    Returns
    -------
    pandas.DataFrame
        By disease and experiment: its ``design``; the ``cases`` (rows); the mean of each figure and
        its SD between folds (``auroc``, ``auroc_sd`` and so on); and ``paper_auroc``,
        ``paper_sensitivity`` and ``paper_specificity``, where the paper's text gives them.
    """
    cohorts = {
        name: build_cohort(
            labelled, criterion=each.criterion, case_sites=each.case_sites, seed=seed
        )
        for name, each in _DESIGNS.items()
    } | {"IX": external_cohort(labelled, seed=seed)}
    tasks = [(disease, name, cohort) for disease in DISEASES for name, cohort in cohorts.items()]
    parts = run_tasks(partial(_run, folds, repeats, seed), tasks, label="Experiments")
    rows = {
        (disease, name): {"design": EXPERIMENTS[name], **figures}
        for (disease, _, _), part in zip(tasks, parts, strict=True)
        for name, figures in part.items()
    }
    order = pd.MultiIndex.from_product([DISEASES, EXPERIMENTS], names=["disease", "experiment"])
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(order)
    return table.join(paper_results().add_prefix("paper_"))


def external_cohort(labelled: pd.DataFrame, *, seed: int = 0) -> pd.DataFrame:
    """The rows of experiment IX: No. I's matched cohort, and an ``external`` one to test it on.

    The external rows are Kuma's cases and the Hidaka controls of whom no visit was trained on.

    Parameters
    ----------
    labelled, seed
        As for `build_cohort`.
    """
    training = build_cohort(labelled, seed=seed).query("matched")
    unseen = labelled[~labelled["patient"].isin(training["patient"])]
    test = build_cohort(unseen, case_sites=["Kuma"], seed=seed)
    return pd.concat([training.assign(external=False), test.assign(external=True)])


def _run(
    folds: int, repeats: int, seed: int, task: tuple[str, str, pd.DataFrame]
) -> dict[str, dict[str, float]]:
    """The figures of one experiment; or of A-1 and A-2, which test the same models."""
    disease, name, cohort = task
    design = _DESIGNS.get(name, _Design())
    features, ill = cohort[list(design.features)], cohort["state"] == disease
    patient, matched = cohort["patient"], cohort["matched"]
    if name == "IX":
        external = cohort["external"]
        run = validate_externally(features, ill, external=external, groups=patient, seed=seed)
        return {name: _figures(run, matched)}
    no_crosstalk = cohort["state"].isin([disease, CONTROL])
    run = cross_validate(
        features,
        ill,
        groups=patient,
        model=design.model,
        folds=folds,
        repeats=repeats,
        train_on=matched & no_crosstalk if name == "A" else matched,
        seed=seed,
    )
    if name == "A":
        return {"A-1": _figures(run.subset(no_crosstalk), matched), "A-2": _figures(run, matched)}
    return {name: _figures(run, matched)}


def _figures(run: Validation, matched: pd.Series) -> dict[str, float]:
    summary = run.subset(matched).summary()
    summary.loc[["ppv", "npv"]] = run.summary().loc[["ppv", "npv"]]
    cases = run.predictions["row"][run.predictions["case"]].nunique()
    return {"cases": cases, **summary["mean"], **summary["sd"].add_suffix("_sd")}
