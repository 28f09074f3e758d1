"""Cross-validation and external validation, with no patient on both sides."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.options import require_choice, require_count
from thyrolib.parallel import run_tasks
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.learning import preparation
from thyrolib.screening.learning.models import CANDIDATES
from thyrolib.screening.learning.rows import Flags, Rows, flags
from thyrolib.screening.learning.training import assign_folds, train
from thyrolib.screening.screener.plausibility import Plausible
from thyrolib.seeds import generator


def cross_validate(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    model: str = "catboost",
    folds: int = 10,
    repeats: int = 1,
    imputation: str = "knn",
    train_on: ArrayLike | None = None,
    seed: int = 0,
) -> Validation:
    """Predict every row with a model that never saw its patient.

    Scaling, imputation, any tuning, the calibration and the Youden threshold are all learnt inside
    the training fold, the last three from predictions held out within it.

    Parameters
    ----------
    features : pandas.DataFrame
        Numeric columns, which may hold NaN.
    labels : array-like
        1 or True for a case, 0 or False for a control.
    groups : array-like, optional
        The patient of each row. Give it whenever a patient can have two rows; without it, each row
        is taken to be a different patient.
    model : {"catboost", "svm", "logistic", "ann"}
        Gradient-boosted trees, a support vector machine with a radial kernel, ridge logistic
        regression, or a network with one hidden layer.
    folds : int
        Each gets an equal share of the cases.
    repeats : int
        How many times to draw the folds afresh.
    imputation : {"knn", "regression"}
        The mean of the 3 nearest training rows (from at most 5,000), as in Hu 2022; or the linear
        prediction from the row's other tests, as in `fit_screener`.
    train_on : array-like, optional
        True for the rows that may be learnt from, such as those of `match_controls`. Every row is
        still predicted, so undersampling does not touch the PPV or the calibration.
    seed : int
        The same seed gives the same result, for any number of workers.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> ill = rng.random(400) < 0.3
    >>> features = pd.DataFrame({"cholesterol": rng.normal(200 - 45 * ill, 30)})
    >>> run = cross_validate(features, ill, model="logistic")
    >>> bool(0.8 < run.summary().loc["auroc", "mean"] < 0.9)
    True
    """
    _check_options(model, imputation)
    require_count(folds, 2, "folds")
    require_count(repeats, 1, "repeats")
    rows = Rows.of(features, labels, groups)
    rows.require_patients(folds, "folds", "Use fewer folds, or gather more patients.")
    usable = np.ones(len(features), bool)
    if train_on is not None:
        usable = flags(train_on, features.index, "train_on")
    seeds = generator(seed).integers(2**31, size=(repeats, folds + 1)).tolist()
    tasks = []
    for repeat, (deal_seed, *fold_seeds) in enumerate(seeds):
        fold = assign_folds(rows, folds, deal_seed, usable)
        for number, fold_seed in enumerate(fold_seeds):
            tasks.append((repeat, number, usable & (fold != number), fold == number, fold_seed))
    parts = run_tasks(partial(_predict, rows, model, imputation), tasks, label="Folds")
    return Validation(pd.concat(parts, ignore_index=True), features.index)


def validate_externally(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    external: ArrayLike,
    groups: ArrayLike | None = None,
    model: str = "catboost",
    imputation: str = "knn",
    seed: int = 0,
) -> Validation:
    """Train on some rows, and predict the others: another hospital's, or a later year's.

    Parameters
    ----------
    features, labels, groups, model, imputation, seed
        As for `cross_validate`.
    external : array-like
        True for the rows to predict. A patient with rows on both sides is an error, and so is a
        column that looks like another unit in these rows.
    """
    _check_options(model, imputation)
    rows = Rows.of(features, labels, groups)
    is_external = flags(external, features.index, "external")
    if shared := np.intersect1d(rows.patient[is_external], rows.patient[~is_external]).size:
        raise InputError(
            f"external must not split a patient, but {shared} patients have rows on both sides. "
            "Drop their rows from one side."
        )
    rows.take(is_external).require_patients(1, "a test needs", "Mark more rows as external.")
    for name, values in zip(features.columns, rows.values.T, strict=True):
        known = values[~is_external & ~np.isnan(values)]
        if known.size and (shift := Plausible.fit(known).shift(values[is_external])):
            raise InputError(
                f"Column {name!r} of the external rows looks like another unit: {shift}. Convert "
                "it, or leave the column out."
            )
    task = (0, 0, ~is_external, is_external, seed)
    return Validation(_predict(rows, model, imputation, task), features.index)


def _check_options(model: str, imputation: str) -> None:
    require_choice(model, CANDIDATES, "model")
    require_choice(imputation, ["knn", "regression"], "imputation")


def _predict(
    rows: Rows, model: str, imputation: str, task: tuple[int, int, Flags, Flags, int]
) -> pd.DataFrame:
    repeat, fold, is_training, is_test, seed = task
    training, test = rows.take(is_training), rows.take(is_test)
    scaling = preparation.Scaling.fit(training.values)
    scaled = scaling.apply(training.values)
    impute = (
        partial(preparation.impute_by_neighbours, donors=scaled)
        if imputation == "knn"
        else partial(preparation.impute_by_regression, correlation=preparation.correlations(scaled))
    )
    trained = train(Rows(impute(scaled), training.is_case, training.patient), model, seed)
    score = trained.score(impute(scaling.apply(test.values)))
    controls = np.sort(score[~test.is_case])
    outranked = (controls.searchsorted(score, "left") + controls.searchsorted(score, "right")) / 2
    return pd.DataFrame(
        {
            "row": np.flatnonzero(is_test),
            "patient": test.patient,
            "repeat": repeat,
            "fold": fold,
            "case": test.is_case,
            "score": score,
            "outranks": outranked / controls.size,
            "threshold": trained.threshold,
            "positive": score > trained.threshold,
        }
    )
