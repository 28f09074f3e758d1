"""What ``model=`` may be: one of our four by name, or any scikit-learn classifier."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from scipy.special import logit

from thyrolib.errors import InputError
from thyrolib.screening.learning.models import CANDIDATES, DRAFTS, Fit, Model
from thyrolib.screening.learning.rows import Flags, Floats
from thyrolib.seeds import library_seed

# A forest's probability of 0 would otherwise be an infinite score.
_LEAST_PROBABILITY = 1e-3


@dataclass(frozen=True, eq=False)
class Learner:
    """The ways to fit one model, and which parts of the preparation it does for itself."""

    name: str
    candidates: list[Fit]
    drafts: list[Fit]
    linear: bool
    scales: bool = False
    imputes: bool = False


def learner_for(model: Any, columns: Sequence[Hashable]) -> Learner:
    """Check the argument ``model``."""
    if isinstance(model, str) and model in CANDIDATES:
        return Learner(model, CANDIDATES[model], DRAFTS[model], model == "logistic")
    scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
    if isinstance(model, type) or not (scores and hasattr(model, "get_params")):
        raise InputError(
            f"model must be one of {', '.join(CANDIDATES)}, or a scikit-learn classifier with "
            f"predict_proba or decision_function, but it is {model!r}. Give one such as "
            "RandomForestClassifier(), with the brackets."
        )
    parts = [model, *(part for part in model.get_params().values() if hasattr(part, "fit"))]
    is_pipeline = any(hasattr(part, "steps") for part in parts)
    ours = any(hasattr(part, "_prepares_features") for part in parts)
    imputes = any("Imputer" in type(part).__name__ for part in parts)
    classifiers = [part for part in parts if hasattr(part, "predict")]
    linear = _is_linear(classifiers[-1] if classifiers else model)
    fits: list[Fit] = [partial(_fit_classifier, model, [str(name) for name in columns])]
    return Learner(type(model).__name__, fits, fits, linear, is_pipeline or ours, imputes or ours)


def _is_linear(classifier: Any) -> bool:
    bases = [base.__name__ for base in type(classifier).__mro__]
    return "LinearClassifierMixin" in bases or getattr(classifier, "model", None) == "logistic"


@dataclass(frozen=True, eq=False)
class _Classifier:
    fitted: Any
    columns: list[str]

    def score(self, values: Floats) -> Floats:
        table = pd.DataFrame(values, columns=self.columns)
        if hasattr(self.fitted, "decision_function"):
            return self.fitted.decision_function(table).astype(float)
        probability = self.fitted.predict_proba(table)[:, 1].astype(float)
        return logit(_LEAST_PROBABILITY + (1 - 2 * _LEAST_PROBABILITY) * probability)


def _fit_classifier(
    model: Any, columns: list[str], values: Floats, is_case: Flags, seed: int
) -> Model:
    from sklearn.base import clone

    fresh = clone(model)
    for name, value in fresh.get_params().items():
        if name.endswith("random_state") and value is None:
            fresh.set_params(**{name: library_seed(seed)})
    fresh.fit(pd.DataFrame(values, columns=columns), is_case.astype(int))
    return _Classifier(fresh, columns)
