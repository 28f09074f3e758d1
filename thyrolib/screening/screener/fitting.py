"""Fitting a screener to all the rows, and writing its card."""

import datetime
import platform
from collections.abc import Collection, Mapping
from importlib.metadata import version

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.screening import origin
from thyrolib.screening.evaluation.result import Validation, confusion
from thyrolib.screening.evaluation.usefulness import calibration
from thyrolib.screening.evaluation.validation import cross_validate
from thyrolib.screening.features import is_age, is_female
from thyrolib.screening.learning.giveaways import refuse_giveaways
from thyrolib.screening.learning.learners import learner_for
from thyrolib.screening.learning.rows import Rows, require_prevalence
from thyrolib.screening.learning.training import learn
from thyrolib.screening.screener.card import ModelCard, Performance
from thyrolib.screening.screener.fitted import Screener
from thyrolib.screening.screener.plausibility import Plausible, farthest_usual

# Below this, means and correlations come close to describing single patients.
_FEWEST_PER_CLASS = 10
_LIBRARIES = {"catboost": ["numpy", "scipy", "catboost"], "logistic": ["numpy", "scipy"]}


def fit_screener(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    units: Mapping[str, str],
    prevalence: float,
    groups: ArrayLike | None = None,
    model: str = "catboost",
    disease: str = "",
    definition: str = "",
    population: str = "",
    validation: Validation | int | None = 5,
    allow: Collection[str] = (),
    seed: int = 0,
) -> Screener:
    """Fit one model to all the rows, for use on new patients.

    It keeps no patient's row: gaps are filled by regression, not from neighbours. Features from
    `cohort_from_export` bring along how their export was read, for `score_export`.

    Parameters
    ----------
    features, labels, groups, allow, seed
        As for `cross_validate`.
    units : dict
        The unit of each column, such as ``UNITS`` for the simulated hospitals.
    prevalence : float
        The share of the people to be screened who have the disease. Risks are corrected to it,
        whatever the share of cases in training.
    model : {"catboost", "logistic"}
        The two that have exact SHAP values and can be saved without a pickle or patients' rows.
    disease, definition, population : str
        For the `ModelCard`: what a case has, how that was decided, and who was studied. A whole
        cohort from `cohort_from_export` supplies all three.
    validation : int, Validation or None
        For the card's performance: a number of folds, a run of this model on these rows that
        `cross_validate` has made with ``imputation="regression"``, or None to go without.
    """
    if not (isinstance(model, str) and model in _LIBRARIES):
        raise InputError(
            f"model must be 'catboost' or 'logistic' for a screener, but it is {model!r}. An SVM "
            "keeps patients' rows, and other models have no exact SHAP values or need a pickle; "
            "compare them with cross_validate."
        )
    require_prevalence(prevalence)
    rows = Rows.of(features, labels, groups)
    rows.require_patients(_FEWEST_PER_CLASS, "a screener needs", "Gather more patients.")
    _require_units_and_results(features, units)
    refuse_giveaways(features, rows, allow)
    if validation is not None and not isinstance(validation, Validation):
        validation = cross_validate(
            features,
            labels,
            groups=groups,
            model=model,
            folds=validation,
            imputation="regression",
            allow=allow,
            seed=seed,
        )
    stated = {"disease": disease, "definition": definition, "population": population}
    known = origin.description_of(features, rows.is_case)
    if disease not in ("", known["disease"]):
        known["definition"] = ""
    words = {name: str(text or known[name]) for name, text in stated.items()}
    card = _card(features, rows, model, words, validation)
    preparation, trained = learn(rows, learner_for(model, []), "regression", seed)
    return Screener(
        units={name: units[name] for name in features.columns},
        prevalence=float(prevalence),
        plausible=tuple(map(Plausible.fit, rows.values.T, features.columns)),
        scaling=preparation.scaling,
        correlation=preparation.correlation,
        trained=trained,
        farthest=farthest_usual(preparation.apply(rows.values), preparation.correlation),
        card=card,
        reading=origin.reading_of(features),
    )


def _require_units_and_results(features: pd.DataFrame, units: Mapping[str, str]) -> None:
    for name, count in features.count().items():
        if not (isinstance(name, str) and isinstance(units.get(name), str)):
            raise InputError(
                f"units must give text for every column, named by text, but has none for {name!r}. "
                "Add it, as '' if it has no unit."
            )
        if count < _FEWEST_PER_CLASS:
            raise InputError(
                f"Each feature needs at least {_FEWEST_PER_CLASS} results, but {name!r} has "
                f"{count}. Leave it out."
            )


def _card(
    features: pd.DataFrame, rows: Rows, model: str, words: dict[str, str], run: Validation | None
) -> ModelCard:
    women, ages = None, None
    for name, values in zip(features.columns, rows.values.T, strict=True):
        if is_female(name):
            women = round(float(np.nanmean(values)), 2)
        elif is_age(name):
            youngest, oldest = np.nanquantile(values, [0.025, 0.975])
            ages = int(youngest), int(oldest)
    cases, controls = rows.patients()
    versions = {name: version(name) for name in ["thyrolib", *_LIBRARIES[model]]}
    return ModelCard(
        **words,
        model=model,
        rows=len(features),
        cases=cases,
        controls=controls,
        women=women,
        ages=ages,
        date=datetime.date.today().isoformat(),
        versions=versions | {"python": platform.python_version()},
        performance=_performance(run, features, rows, model) if run else None,
    )


def _performance(run: Validation, features: pd.DataFrame, rows: Rows, model: str) -> Performance:
    predictions = run.predictions
    if not (
        run.model == model
        and run.reuse
        and run.reuse.features == features.shape[1]
        and run.index.equals(features.index)
        and predictions["row"].nunique() == len(features)
        and np.array_equal(predictions["case"], rows.is_case[predictions["row"]])
    ):
        raise InputError(
            "validation must be a cross-validation of this model, features and labels, but it is "
            "of others. Leave it out, and one is made."
        )
    area, table = run.auroc(), confusion(predictions)
    return Performance(
        auroc=area.value,
        low=area.low,
        high=area.high,
        sensitivity=table.sensitivity,
        specificity=table.specificity,
        calibration_slope=calibration(run, prevalence=float(rows.is_case.mean())).slope,
        folds=predictions["fold"].nunique(),
        repeats=predictions["repeat"].nunique(),
    )
