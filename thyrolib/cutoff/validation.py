"""How a cutoff performs in people who had no part in choosing it."""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib import metrics
from thyrolib.cutoff.bayes.evidence import Evidence
from thyrolib.cutoff.bayes.exact import ExactPosterior, posterior_of
from thyrolib.cutoff.bayes.logistic import LogisticPosterior, logistic_posterior
from thyrolib.cutoff.bayes.priors import Prior
from thyrolib.cutoff.repeated import RepeatedValidation, hold_out, repeated_validation
from thyrolib.cutoff.risks import RiskTable, risk_table
from thyrolib.cutoff.sample import Direction, Sample
from thyrolib.options import require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import generator

_RESAMPLES = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Validation:
    """What `validate` returns.

    Attributes
    ----------
    sample
        All the rows used. ``sample.dropped`` counts those with a missing value.
    training
        The posterior in the training set, whose mean is the cutoff tested.
    held_out
        That cutoff's `RiskTable` in the validation set.
    odds_ratio
        The median and 95% credible interval from logistic regression in the validation set.
    auc
        The AUC of that regression's risks in the whole validation set, with DeLong's interval.
    fold_tables
        For each fold, the 2 × 2 table of the side that the other folds gave the higher risk.
    cross_validated_auc
        The mean of `fold_aucs`, with a 95% bootstrap interval.
    """

    sample: Sample
    training: ExactPosterior
    held_out: RiskTable
    odds_ratio: tuple[float, ...]
    auc: metrics.Auc
    fold_tables: tuple[metrics.Confusion, ...]
    cross_validated_auc: metrics.Auc
    _repeat: Callable[[], RepeatedValidation]

    @cached_property
    def repeated(self) -> RepeatedValidation:
        """The same over many splits, which says how much this one owes to its seed."""
        return self._repeat()

    @property
    def evidence(self) -> Evidence:
        """Whether the training set supports a cutoff at all."""
        return self.training.evidence

    @property
    def fold_aucs(self) -> NDArray[np.float64]:
        """Each fold's AUC, which for two risks is the mean of sensitivity and specificity."""
        return _aucs(self.fold_tables)

    def summary(self) -> pd.DataFrame:
        """Every figure with its 95% interval: ``estimate``, ``low`` and ``high``."""
        table = self.held_out.summary()
        table.loc["Odds ratio"] = self.odds_ratio
        table.loc["AUC"] = astuple(self.auc)
        table.loc["Cross-validated AUC"] = astuple(self.cross_validated_auc)
        cutoff = self.training.summary().loc[["cutoff"]].set_axis(table.columns, axis=1)
        return pd.concat([cutoff.set_axis(["Cutoff in the training set"]), table])

    def __repr__(self) -> str:
        return f"{self.repeated}\nIn one split:\n{self.summary()}\n{self.evidence.verdict}"


def validate(
    marker: ArrayLike,
    outcome: ArrayLike,
    *,
    prior: Prior | None = None,
    direction: Direction = "high",
    training_share: float = 0.7,
    folds: int = 10,
    seed: int = 0,
) -> Validation:
    """Choose the Bayesian cutoff in one part of the data and test it in the rest.

    As in Rahmati 2023, a Bayesian logistic regression on the dichotomised marker is cross-validated
    within the validation set, and the folds' AUCs are averaged. Its log odds ratio has a
    Normal(0, 5) prior. The split and the folds are stratified by outcome. Each row must be a
    different person. One split can be lucky: report the result's ``repeated`` as well.

    Parameters
    ----------
    marker, outcome, prior, direction
        As for `exact_posterior`.
    training_share
        The share of rows that chooses the cutoff.
    folds
        Lowered, where the validation set is small, until each fold holds both outcomes.
    seed
        For the split, the folds and the bootstrap.
    """
    require_count(folds, 2, "folds")
    sample = Sample.of(marker, outcome, direction)
    rng = generator(seed)
    fold = _assign_folds(sample.outcome, training_share, folds, rng)
    train, test = fold < 0, fold >= 0
    training = posterior_of(
        Sample.of(sample.marker[train], sample.outcome[train], direction), prior
    )
    markers, outcomes = sample.marker[test], sample.outcome[test]
    positive = sample.sign * markers > sample.sign * training.cutoff
    regression = _regress(positive, outcomes)
    test_fold = partial(_test_fold, positive, outcomes, fold[test])
    tables = tuple(run_tasks(test_fold, range(fold.max() + 1), label="Folds"))
    return Validation(
        sample=sample,
        training=training,
        held_out=risk_table(markers, outcomes, cutoff=training.cutoff, direction=direction),
        odds_ratio=tuple(np.exp(regression.slope_quantile([0.5, 0.025, 0.975])).tolist()),
        auc=metrics.auc(regression.risk([0, 1])[positive.astype(int)], outcomes),
        fold_tables=tables,
        cross_validated_auc=_bootstrap_mean_auc(tables, rng),
        _repeat=partial(_repeat, sample, prior, training_share, seed),
    )


def _repeat(sample: Sample, prior: Prior | None, share: float, seed: int) -> RepeatedValidation:
    return repeated_validation(posterior_of(sample, prior), training_share=share, seed=seed)


def _assign_folds(
    outcome: NDArray[np.bool_], training_share: float, folds: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """Each row's validation fold, or -1 for the training set."""
    held_out = hold_out(outcome, training_share, rng)
    smaller = min(rows.size for rows in held_out)
    fold = np.full(outcome.size, -1)
    for rows in held_out:
        fold[rows] = np.arange(rows.size) % min(folds, smaller)
    return fold


def _regress(positive: NDArray[np.bool_], outcome: NDArray[np.bool_]) -> LogisticPosterior:
    return logistic_posterior(metrics.Tally.of(positive, outcome))


def _test_fold(
    positive: NDArray[np.bool_], outcome: NDArray[np.bool_], fold: NDArray[np.intp], number: int
) -> metrics.Confusion:
    left_out = fold == number
    risks = _regress(positive[~left_out], outcome[~left_out]).risk([0, 1])
    predicted = risks[positive[left_out].astype(int)]
    return metrics.confusion(predicted, outcome[left_out], threshold=risks.min())


def _aucs(tables: tuple[metrics.Confusion, ...]) -> NDArray[np.float64]:
    return np.array([(table.sensitivity + table.specificity) / 2 for table in tables])


def _bootstrap_mean_auc(
    tables: tuple[metrics.Confusion, ...], rng: np.random.Generator
) -> metrics.Auc:
    """Refill every fold from all the out-of-fold predictions of the same class.

    Resampling within a fold of a few events would understate the spread. A prediction is right or
    wrong, so all the folds of one size are refilled by one binomial draw.
    """
    hits, false_alarms, misses, rejections = np.array([astuple(table) for table in tables]).T
    means = np.zeros(_RESAMPLES)
    for right, size in ((hits, hits + misses), (rejections, rejections + false_alarms)):
        for each, folds in zip(*np.unique(size, return_counts=True), strict=True):
            means += rng.binomial(each * folds, right.sum() / size.sum(), _RESAMPLES) / each
    low, high = np.quantile(means / (2 * len(tables)), [0.025, 0.975])
    return metrics.Auc(float(_aucs(tables).mean()), float(low), float(high))
