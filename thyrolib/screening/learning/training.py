"""Fit a model, then calibrate it and choose its threshold on predictions held out from it."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import optimize, special
from threadpoolctl import ThreadpoolController

from thyrolib import metrics
from thyrolib.errors import InputError
from thyrolib.screening.learning.learners import Learner
from thyrolib.screening.learning.models import Model
from thyrolib.screening.learning.preparation import Preparation
from thyrolib.screening.learning.rows import Flags, Floats, Integers, Rows
from thyrolib.seeds import generator

INNER_FOLDS = 3
# Once this many patients of each class are held out, more fits would barely move the threshold.
_ENOUGH_HELD_OUT = 200
# A weak pull towards 1 keeps the slope finite when the classes separate, and the floor keeps a
# useless model from being turned upside down.
_SLOPE_PULL, _LEAST_SLOPE = 0.25, 0.01
_thread_pools = cache(ThreadpoolController)  # finding them takes longer than a small fit


@dataclass(frozen=True, eq=False)
class Trained:
    """A model whose score is a log likelihood ratio, and so holds at any prevalence."""

    model: Model
    intercept: float
    slope: float
    threshold: float

    def score(self, values: Floats) -> Floats:
        """The log-odds of disease minus the log-odds of its prevalence."""
        return self.intercept + self.slope * self.model.score(values)


def risk(score: Floats | float, prevalence: float) -> Floats:
    """Turn a log likelihood ratio into a risk, by Bayes' rule."""
    return special.expit(score + special.logit(prevalence))


def assign_folds(rows: Rows, folds: int, seed: int, preferred: Flags | None = None) -> Integers:
    """Deal whole patients, with any identical rows, to folds that get equal shares of the classes.

    scikit-learn's ``StratifiedGroupKFold`` takes seconds on these sizes, and may leave a fold
    without a case. ``preferred`` rows are spread evenly too.
    """
    patient = np.unique(rows.family, return_inverse=True)[1]
    visits = np.bincount(patient)
    as_case = np.bincount(patient, rows.is_case)
    # Patients seen in both classes are dealt between those of one class, so the deal of either
    # class is unbroken.
    kind = (as_case > 0).astype(int) + (as_case == visits)
    is_preferred = np.bincount(patient, preferred) > 0
    order = np.lexsort((generator(seed).random(visits.size), is_preferred, kind))
    return (np.argsort(order) % folds)[patient]


def require_trainable(rows: Rows) -> None:
    """Refuse rows that are too few or too alike to learn from."""
    if not (np.fmax.reduce(rows.values) > np.fmin.reduce(rows.values)).any():
        raise InputError("features must vary, but every training row is the same. Add other tests.")
    rows.require_patients(
        INNER_FOLDS, "a threshold needs in the training rows", "Gather more, or use more folds."
    )


def learn(rows: Rows, learner: Learner, imputation: str, seed: int) -> tuple[Preparation, Trained]:
    """Learn everything from these rows: their preparation, a model, its scale and its threshold."""
    require_trainable(rows)
    # One thread, so that sums are taken in the same order on any machine or worker.
    with _thread_pools().limit(limits=1, user_api="blas"):
        preparation = Preparation.fit(
            rows.values, imputation, scale=not learner.scales, impute=not learner.imputes
        )
        prepared = replace(rows, values=preparation.apply(rows.values))
        return preparation, _train(prepared, learner, seed)


def _train(rows: Rows, learner: Learner, seed: int) -> Trained:
    scores, is_case = _held_out_scores(rows, learner, seed)
    best = int(np.argmax([metrics.auc(each, is_case).value for each in scores]))
    fitted = learner.candidates[best](rows.values, rows.is_case, seed)
    intercept, slope = fit_line(scores[best], is_case, pull=_SLOPE_PULL, least=_LEAST_SLOPE)
    intercept -= special.logit(is_case.mean())
    held_out = intercept + slope * scores[best]
    highest_negative = metrics.youden_threshold(held_out, is_case)
    lowest_positive = held_out[held_out > highest_negative].min(initial=held_out.max())
    return Trained(fitted, float(intercept), slope, float(highest_negative + lowest_positive) / 2)


def _held_out_scores(rows: Rows, learner: Learner, seed: int) -> tuple[Floats, Flags]:
    """Each candidate's scores for patients that it was not fitted to, and their labels."""
    fold = assign_folds(rows, INNER_FOLDS, seed)
    scores = np.empty((len(learner.drafts), fold.size))
    for number in range(INNER_FOLDS):
        inner = rows.take(fold != number)
        for position, fit in enumerate(learner.drafts):
            fitted = fit(inner.values, inner.is_case, seed)
            scores[position, fold == number] = fitted.score(rows.values[fold == number])
        scored = fold <= number
        if min(rows.take(scored).patients()) >= _ENOUGH_HELD_OUT:
            break
    return scores[:, scored], rows.is_case[scored]


def fit_line(
    score: Floats, is_case: Flags, *, pull: float = 0.0, least: float = -np.inf
) -> tuple[float, float]:
    """The intercept and slope of a logistic regression on one score.

    ``pull`` is the precision of a normal prior on the slope, centred on 1; ``least`` is its floor.
    """
    centre = score.mean()
    centred = score - centre

    def loss(line: Floats) -> tuple[float, Floats]:
        log_odds = line[0] + line[1] * centred
        error = special.expit(log_odds) - is_case
        value = np.logaddexp(0, log_odds).sum() - log_odds[is_case].sum()
        gradient = np.array([error.sum(), (error * centred).sum() + pull * (line[1] - 1)])
        return value + pull * (line[1] - 1) ** 2 / 2, gradient

    start = [special.logit(is_case.mean()), 1.0]
    bounds = [(-np.inf, np.inf), (least, np.inf)]
    level, slope = optimize.minimize(loss, start, jac=True, bounds=bounds, tol=1e-12).x
    return float(level - slope * centre), float(slope)
