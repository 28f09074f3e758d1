"""Our own model as a scikit-learn estimator."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, validate_data

from thyrolib.errors import InputError
from thyrolib.screening.learning.giveaways import refuse_giveaways
from thyrolib.screening.learning.learners import learner_for
from thyrolib.screening.learning.rows import Floats, Rows, require_prevalence
from thyrolib.screening.learning.training import learn, risk
from thyrolib.tables import numbers_in


class ScreeningClassifier(ClassifierMixin, BaseEstimator):
    """Scaling, imputation, a model and its calibration, as in `cross_validate`.

    It works with ``clone``, ``Pipeline`` and ``GridSearchCV``. As everywhere in scikit-learn,
    ``predict`` gives the likelier class. To flag patients as a screener does, compare
    ``predict_proba`` with ``threshold_``.

    Parameters
    ----------
    model, imputation, allow, seed
        As for `cross_validate`. Ids, labels and thyroid tests are refused in a DataFrame.
    prevalence : float, optional
        That for which the risks are to hold. By default, the share of cases in training. It needs
        labels that are numbers or booleans, since texts do not show which is the disease.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The two labels, sorted. The second is the disease.
    prevalence_, threshold_ : float
        The prevalence in use, and Youden's threshold of risk, from held-out predictions.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> rng = np.random.default_rng(0)
    >>> ill = rng.random(400) < 0.3
    >>> features = pd.DataFrame({"cholesterol": rng.normal(200 - 45 * ill, 30)})
    >>> grid = {"model": ["logistic", "svm"]}
    >>> search = GridSearchCV(ScreeningClassifier(), grid, scoring="roc_auc", cv=3)
    >>> bool(search.fit(features, ill).best_score_ > 0.8)
    True
    """

    _prepares_features = True

    def __init__(
        self,
        model: Any = "catboost",
        *,
        imputation: str = "regression",
        prevalence: float | None = None,
        allow: Collection[str] = (),
        seed: int = 0,
    ) -> None:
        self.model = model
        self.imputation = imputation
        self.prevalence = prevalence
        self.allow = allow
        self.seed = seed

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn from the features ``X`` and labels ``y``; ``groups`` gives each row's patient."""
        values, labels = self._checked(X, y=y, ensure_min_samples=2)
        if (kind := type_of_target(labels, "y", raise_unknown=True)) != "binary":
            raise InputError(
                f"Only binary classification is supported, but y is {kind}. Recode it."
            )
        self.classes_, is_case = np.unique(labels, return_inverse=True)
        if self.prevalence is not None and isinstance(self.classes_[0], str):
            raise InputError(
                "With a prevalence, y must show which class is the disease, but it holds the texts "
                f"{self.classes_.tolist()}. Recode it as 1 for a case and 0 for a control."
            )
        is_table = isinstance(X, pd.DataFrame)
        table = pd.DataFrame(values, *([X.index, X.columns] if is_table else []))
        rows = Rows.of(table, is_case, groups)
        if is_table:
            refuse_giveaways(table, rows, self.allow)
        self.prevalence_ = float(is_case.mean()) if self.prevalence is None else self.prevalence
        require_prevalence(self.prevalence_)
        learner = learner_for(self.model, list(table.columns))
        self.preparation_, self.trained_ = learn(rows, learner, self.imputation, self.seed)
        self.threshold_ = float(risk(self.trained_.threshold, self.prevalence_))
        return self

    def decision_function(self, X: Any) -> Floats:
        """Each row's log-odds of disease."""
        check_is_fitted(self)
        prepared = self.preparation_.apply(self._checked(X, reset=False))
        return self.trained_.score(prepared) + logit(self.prevalence_)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of either class."""
        return expit(np.outer(self.decision_function(X), [-1, 1]))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likelier class."""
        is_likelier = self.decision_function(X) > 0
        return self.classes_[is_likelier.astype(int)]

    def _checked(self, X: Any, **options: Any) -> Any:
        if isinstance(X, pd.DataFrame):  # which may hold censored results
            X = pd.DataFrame(numbers_in(X, X.columns, "X"), columns=X.columns)
        return validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", **options)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.classifier_tags.multi_class = True, False
        return tags
