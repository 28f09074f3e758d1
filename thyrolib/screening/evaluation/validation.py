"""Cross-validation and external validation, with no patient on both sides."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.options import require_count
from thyrolib.parallel import run_tasks
from thyrolib.screening.evaluation.interval import Reuse
from thyrolib.screening.evaluation.result import Validation, held_out
from thyrolib.screening.learning.giveaways import refuse_giveaways
from thyrolib.screening.learning.learners import Learner, learner_for
from thyrolib.screening.learning.rows import Flags, Rows, flags
from thyrolib.screening.learning.training import assign_folds, learn, require_trainable
from thyrolib.screening.screener.plausibility import Plausible
from thyrolib.seeds import generator


def cross_validate(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    model: Any = "catboost",
    folds: int = 10,
    repeats: int = 1,
    imputation: str = "knn",
    train_on: ArrayLike | None = None,
    allow: Collection[str] = (),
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
        is taken to be a different patient. Either way, identical rows stay in one fold, and count
        as one patient unless the features are so coarse that patients are often alike by chance.
        So that a sample entered twice with different gaps cannot be learnt by heart, rows also
        share a fold if they agree exactly in more results than chance would allow.
    model : {"catboost", "svm", "logistic", "ann"} or a scikit-learn classifier
        Gradient-boosted trees, a support vector machine with a radial kernel, ridge logistic
        regression, or a network with one hidden layer. A classifier of your own is cloned for each
        fit, seeded unless it has a ``random_state``, and given the same scaled, complete values as
        these. A pipeline gets the features by name and in their own units, and with their gaps if
        it has an imputer.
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
    allow : list of str
        Features to accept although they look like an id, the label or a thyroid test. Such a
        column is otherwise an error, whether its heading or its values show what it is.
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
    require_count(folds, 2, "folds")
    require_count(repeats, 1, "repeats")
    rows = Rows.of(features, labels, groups)
    rows.require_patients(folds, "folds", "Use fewer folds, or gather more patients.")
    usable = _usable(features, train_on)
    learner = learner_for(model, list(features.columns))
    require_trainable(rows.take(usable))
    refuse_giveaways(features, rows, allow)
    seeds = generator(seed).integers(2**31, size=(repeats, folds + 1)).tolist()
    tasks = []
    for repeat, (deal_seed, *fold_seeds) in enumerate(seeds):
        fold = assign_folds(rows, folds, deal_seed, usable)
        for number, fold_seed in enumerate(fold_seeds):
            tasks.append((repeat, number, usable & (fold != number), fold == number, fold_seed))
    parts = run_tasks(partial(_predict, rows, learner, imputation), tasks, label="Folds")
    reuse = Reuse(features.shape[1], *rows.take(usable).patients(), learner.linear)
    return Validation(pd.concat(parts, ignore_index=True), features.index, learner.name, reuse)


def validate_externally(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    external: ArrayLike,
    groups: ArrayLike | None = None,
    model: Any = "catboost",
    imputation: str = "knn",
    train_on: ArrayLike | None = None,
    allow: Collection[str] = (),
    seed: int = 0,
) -> Validation:
    """Train on some rows, and predict the others: another hospital's, or a later year's.

    Parameters
    ----------
    features, labels, groups, model, imputation, train_on, allow, seed
        As for `cross_validate`.
    external : array-like
        True for the rows to predict. A patient with rows on both sides is an error, and so is a
        column that looks like another unit in these rows. A copy of an external row is not learnt
        from.
    """
    rows = Rows.of(features, labels, groups)
    is_external = flags(external, features.index, "external")
    ids = np.arange(len(features)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if shared := np.intersect1d(ids[is_external], ids[~is_external]).size:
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
    learner = learner_for(model, list(features.columns))
    refuse_giveaways(features, rows, allow)
    unseen = ~np.isin(rows.patient, rows.patient[is_external])
    task = (0, 0, unseen & _usable(features, train_on), is_external, seed)
    return Validation(_predict(rows, learner, imputation, task), features.index, learner.name)


def _usable(features: pd.DataFrame, train_on: ArrayLike | None) -> Flags:
    if train_on is None:
        return np.ones(len(features), bool)
    return flags(train_on, features.index, "train_on")


def _predict(
    rows: Rows, learner: Learner, imputation: str, task: tuple[int, int, Flags, Flags, int]
) -> pd.DataFrame:
    repeat, fold, is_training, is_test, seed = task
    preparation, trained = learn(rows.take(is_training), learner, imputation, seed)
    score = trained.score(preparation.apply(rows.values[is_test]))
    return held_out(rows, is_test, score, trained.threshold, repeat=repeat, fold=fold)
