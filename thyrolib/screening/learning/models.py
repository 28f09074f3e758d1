"""The four algorithms of Hu 2022. Each is fitted to complete, scaled values and gives a score."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from scipy.special import expit, logit

from thyrolib.screening.learning.rows import Flags, Floats
from thyrolib.screening.learning.shap_package import load_shap
from thyrolib.seeds import library_seed


class Model(Protocol):
    """A fitted classifier."""

    def score(self, values: Floats) -> Floats:
        """Higher for rows that look like cases, on a scale close to log-odds."""


@dataclass(frozen=True, eq=False)
class Trees:
    """A fitted ``CatBoostClassifier``."""

    booster: Any

    def score(self, values: Floats) -> Floats:
        return self.booster.predict(values, prediction_type="RawFormulaVal", thread_count=1)

    def shap_values(self, values: Floats) -> tuple[Floats, float]:
        """Each feature's part of each score, and the score that they are added to."""
        explainer = load_shap().TreeExplainer(self.booster)
        return explainer.shap_values(values), float(explainer.expected_value)

    def importances(self) -> Floats:
        return self.booster.get_feature_importance(type="PredictionValuesChange", thread_count=1)


@dataclass(frozen=True, eq=False)
class Linear:
    """A fitted logistic regression, written about the mean of its training rows."""

    coefficients: Floats
    centre: Floats
    score_at_centre: float

    def score(self, values: Floats) -> Floats:
        return (values - self.centre) @ self.coefficients + self.score_at_centre

    def shap_values(self, values: Floats) -> tuple[Floats, float]:
        """Each feature's part of each score, and the score that they are added to."""
        intercept = self.score_at_centre - self.centre @ self.coefficients
        explainer = load_shap().LinearExplainer((self.coefficients, intercept), self.centre[None])
        return explainer.shap_values(values), float(explainer.expected_value)

    def importances(self) -> Floats:
        return np.abs(self.coefficients)


@dataclass(frozen=True, eq=False)
class _Kernel:
    machine: Any

    def score(self, values: Floats) -> Floats:
        return self.machine.decision_function(values)


@dataclass(frozen=True, eq=False)
class _Network:
    network: Any

    def score(self, values: Floats) -> Floats:
        return logit(self.network.predict_proba(values)[:, 1].clip(1e-15, 1 - 1e-15))


def _fit_catboost(
    values: Floats, is_case: Flags, seed: int, *, trees: int = 400, features_tried: float = 1
) -> Model:
    from catboost import CatBoostClassifier

    # Fewer and shallower trees, coarse bins and one Newton step per leaf cost a small part of
    # CatBoost's defaults. More rows can support more detail, so depth and rate grow with them.
    n = len(values)
    booster = CatBoostClassifier(
        iterations=trees,
        learning_rate=16 / trees * float(np.clip(n / 2000, 1, 100)) ** 0.2,
        depth=4 + (n > 2500) + (n > 7500),
        rsm=features_tried,
        border_count=32,
        leaf_estimation_iterations=1,
        l2_leaf_reg=1,
        bootstrap_type="No",
        random_seed=library_seed(seed),
        thread_count=1,
        logging_level="Silent",
        allow_writing_files=False,
    )
    return Trees(booster.fit(values, is_case.astype(int)))


def _fit_logistic(values: Floats, is_case: Flags, seed: int, *, c: float) -> Model:
    """scikit-learn's ``LogisticRegression(C=c)``, whose checks cost ten times its fit here."""
    centre = values.mean(axis=0)
    design = np.column_stack([values - centre, np.ones(len(values))])
    penalty = np.append(np.full(values.shape[1], 1 / c), 0)

    def loss(weights: Floats) -> float:
        score = design @ weights
        return np.logaddexp(0, np.where(is_case, -score, score)).sum() + penalty @ weights**2 / 2

    weights = np.append(np.zeros(values.shape[1]), logit(is_case.mean()))
    current, gain = loss(weights), np.inf
    while gain > 1e-10 * current:
        chance = expit(design @ weights)
        curvature = (design.T * (chance * (1 - chance))) @ design + np.diag(penalty)
        step = np.linalg.solve(curvature, design.T @ (chance - is_case) + penalty * weights)
        while (lower := loss(weights - step)) > current:
            step /= 2
        weights, current, gain = weights - step, lower, current - lower
    return Linear(weights[:-1], centre, float(weights[-1]))


def _fit_svm(values: Floats, is_case: Flags, seed: int) -> Model:
    from sklearn.svm import SVC

    return _Kernel(SVC(kernel="rbf", class_weight="balanced").fit(values, is_case))


def _fit_network(values: Floats, is_case: Flags, seed: int) -> Model:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    network = MLPClassifier(
        (16,), solver="lbfgs", alpha=10, max_iter=60, random_state=library_seed(seed)
    )
    # The limit on iterations is deliberate early stopping.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return _Network(network.fit(values, is_case))


Fit = Callable[[Floats, Flags, int], Model]

# Where a model has several settings, held-out rows of the training data choose between them.
CANDIDATES: dict[str, list[Fit]] = {
    "catboost": [_fit_catboost],
    "svm": [_fit_svm],
    "logistic": [partial(_fit_logistic, c=c) for c in (0.01, 0.1, 1)],
    "ann": [_fit_network],
}
# The fits that only set the threshold and calibration reach the same scale in fewer, rougher steps.
DRAFTS: dict[str, list[Fit]] = {
    **CANDIDATES,
    "catboost": [partial(_fit_catboost, trees=130, features_tried=0.5)],
}
