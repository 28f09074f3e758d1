"""The experiments of Hu 2022: its Tables 3 and 4, and the combined-label model."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from thyrolib.errors import InputError
from thyrolib.options import require_choice
from thyrolib.parallel import run_tasks
from thyrolib.screening.cohorts import build_cohort
from thyrolib.screening.evaluation.designs import model_name, names_in, paper_designs
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.evaluation.validation import cross_validate, validate_externally
from thyrolib.screening.labels import CONTROL, DISEASES
from thyrolib.screening.paper import paper_results
from thyrolib.tables import with_columns


class _Training(NamedTuple):
    """What decides the models. Experiments that differ only in who is tested share them."""

    criterion: str
    case_sites: list[str]
    control_sites: list[str]
    external_sites: list[str]
    features: list[str]
    model: Any
    with_other_disease: bool


def run_experiments(
    labelled: pd.DataFrame,
    *,
    designs: pd.DataFrame | None = None,
    model: Any = None,
    folds: int = 10,
    repeats: int = 1,
    allow: Collection[str] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Run a table of experiments, by default the paper's, for both diseases.

    Models learn from the matched cohort. AUROC, sensitivity and specificity are measured on its
    held-out rows, as in the paper; PPV and NPV on all held-out rows, with no control left out.

    Parameters
    ----------
    labelled : pandas.DataFrame
        From `label_records`.
    designs : pandas.DataFrame, optional
        From `paper_designs`, edited as you like.
    model : str or scikit-learn classifier, optional
        To use wherever the designs have "catboost".
    folds, repeats, allow, seed
        As for `cross_validate`.

    Returns
    -------
    pandas.DataFrame
        By disease and experiment: its ``design``; the ``cases`` (rows); the mean of each figure and
        its SD between folds (``auroc``, ``auroc_sd`` and so on); and ``paper_auroc``,
        ``paper_sensitivity`` and ``paper_specificity``, where the paper's text gives them.
    """
    paper = paper_designs()
    designs = with_columns(paper if designs is None else designs, paper.columns, "designs")
    if designs.empty or designs.index.has_duplicates:
        raise InputError("designs must have a row for each experiment, each under its own name.")
    if model is not None:
        designs = designs.assign(
            model=[model if own == "catboost" else own for own in designs["model"]],
            design=designs["design"].str.replace(model_name("catboost"), model_name(model)),
        )
    trainings = {name: _training(design) for name, design in designs.iterrows()}
    every = list(trainings.values())
    distinct = [training for at, training in enumerate(every) if training not in every[:at]]
    cohorts = [_cohort(labelled, training, seed) for training in distinct]
    tasks = [
        (disease, *pair) for disease in DISEASES for pair in zip(distinct, cohorts, strict=True)
    ]
    runs = run_tasks(partial(_run, folds, repeats, allow, seed), tasks, label="Experiments")
    rows = {}
    for (disease, training, cohort), run in zip(tasks, runs, strict=True):
        for name in (name for name in trainings if trainings[name] == training):
            tested = run
            if designs.loc[name, "crosstalk"] == "never":
                tested = run.subset(cohort["state"].isin([disease, CONTROL]))
            figures = _figures(tested, cohort["matched"])
            rows[disease, name] = {"design": designs.loc[name, "design"], **figures}
    order = pd.MultiIndex.from_product([DISEASES, designs.index], names=["disease", "experiment"])
    table = pd.DataFrame.from_dict(rows, orient="index").reindex(order)
    return table.join(paper_results().add_prefix("paper_"))


def external_cohort(
    labelled: pd.DataFrame,
    *,
    criterion: str = "tests",
    case_sites: Sequence[str] = ("Wakayama", "Gunma"),
    control_sites: Sequence[str] = ("Hidaka",),
    external_sites: Sequence[str] = ("Kuma",),
    seed: int = 0,
) -> pd.DataFrame:
    """The rows of experiment IX: No. I's matched cohort, and an ``external`` one to test it on.

    The external rows are the cases of ``external_sites``, and the controls of whom no visit was
    trained on.

    Parameters
    ----------
    labelled, criterion, case_sites, control_sites, seed
        As for `build_cohort`.
    """
    build = partial(build_cohort, criterion=criterion, control_sites=control_sites, seed=seed)
    training = build(labelled, case_sites=case_sites).query("matched")
    unseen = labelled[~labelled["patient"].isin(training["patient"])]
    test = build(unseen, case_sites=external_sites)
    return pd.concat([training.assign(external=False), test.assign(external=True)])


def _training(design: pd.Series) -> _Training:
    require_choice(design["crosstalk"], ["always", "never", "in test"], "crosstalk")
    lists = ["case_sites", "control_sites", "external_sites", "features"]
    return _Training(
        criterion=design["criterion"],
        **{name: names_in(design[name]) for name in lists},
        model=design["model"],
        with_other_disease=design["crosstalk"] == "always",
    )


def _cohort(labelled: pd.DataFrame, training: _Training, seed: int) -> pd.DataFrame:
    options = {
        name: getattr(training, name) for name in ("criterion", "case_sites", "control_sites")
    }
    labelled = with_columns(labelled, ["patient", *training.features], "labelled")
    if training.external_sites:
        return external_cohort(
            labelled, external_sites=training.external_sites, seed=seed, **options
        )
    return build_cohort(labelled, seed=seed, **options)


def _run(
    folds: int,
    repeats: int,
    allow: Collection[str],
    seed: int,
    task: tuple[str, _Training, pd.DataFrame],
) -> Validation:
    disease, training, cohort = task
    features, ill = cohort[training.features], cohort["state"] == disease
    usable = cohort["matched"]
    if not training.with_other_disease:
        usable = usable & cohort["state"].isin([disease, CONTROL])
    options = {"groups": cohort["patient"], "model": training.model, "allow": allow, "seed": seed}
    if training.external_sites:
        return validate_externally(
            features, ill, external=cohort["external"], train_on=usable, **options
        )
    return cross_validate(features, ill, folds=folds, repeats=repeats, train_on=usable, **options)


def _figures(run: Validation, matched: pd.Series) -> dict[str, float]:
    summary = run.subset(matched).summary()
    summary.loc[["ppv", "npv"]] = run.summary().loc[["ppv", "npv"]]
    cases = run.predictions["row"][run.predictions["case"]].nunique()
    return {"cases": cases, **summary["mean"], **summary["sd"].add_suffix("_sd")}
