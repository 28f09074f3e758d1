"""Held-out predictions, and the figures that describe them."""

from dataclasses import astuple, dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib import metrics
from thyrolib.errors import InputError
from thyrolib.options import require_choice
from thyrolib.screening.evaluation.interval import Reuse, auroc_interval
from thyrolib.screening.learning.rows import Flags, Floats, Rows, column, flags

METRICS = ["auroc", "sensitivity", "specificity", "ppv", "npv"]


@dataclass(frozen=True, eq=False)
class Validation:
    """Predictions for patients whom the model had not seen.

    Attributes
    ----------
    predictions : pandas.DataFrame
        One row for each row of the data and repeat: its position (``row``), a number for its
        ``patient``, ``repeat``, ``fold``, whether it is a ``case``, its ``score`` (a log likelihood
        ratio), the share of its fold's controls that it ``outranks``, its fold's ``threshold``, and
        whether it is ``positive``, that is, above that.
    index : pandas.Index
        The index of the features that were given.
    model : str
        The model's name.
    """

    predictions: pd.DataFrame
    index: pd.Index
    model: str = ""
    reuse: Reuse | None = None

    def by_fold(self) -> pd.DataFrame:
        """AUROC, sensitivity, specificity, PPV and NPV in each fold of each repeat."""
        folds = self.predictions.groupby(["repeat", "fold"])
        table = pd.DataFrame([_measure(fold) for _, fold in folds], columns=METRICS)
        return table.set_axis(folds.size().index)

    def summary(self, *, over: str = "folds") -> pd.DataFrame:
        """The ``mean`` and ``sd`` of each figure of `by_fold`.

        PPV and NPV hold at this data's share of cases; see `predictive_values` for any other.

        Parameters
        ----------
        over : {"folds", "repeats"}
            Whether the SD is between single folds, or between the means of whole repeats. Neither
            is a standard error: for the uncertainty of the AUROC, use `auroc`.
        """
        require_choice(over, ["folds", "repeats"], "over")
        table = self.by_fold()
        if over == "repeats":
            table = table.groupby("repeat").mean()
        return pd.DataFrame({"mean": table.mean(), "sd": table.std()})

    def auroc(self, *, level: float = 0.95) -> metrics.Auc:
        """The AUROC of all folds together, with its confidence interval.

        Each fold has its own model, so what is pooled is each row's rank among its fold's controls.
        The interval needs independent rows, so only a patient's first row in each class counts.
        Repeats are averaged. For a model trained on other patients the interval is DeLong's, or a
        score interval if cases are few or the AUROC is near 1. In cross-validation it is a score
        interval that is up to √2 times as wide, since every patient also helps to train.
        """
        return self._pooled_auroc(self.predictions, level)

    def subset(self, rows: ArrayLike) -> Self:
        """The same predictions for some rows only, given as one True or False per original row."""
        kept = self.predictions[flags(rows, self.index, "rows")[self.predictions["row"]]]
        if kept["case"].nunique() < 2:
            raise InputError(
                f"rows must keep both classes, but {kept['case'].sum()} of the {len(kept)} kept "
                "are cases. Widen the selection, or use .by() to describe a group of one class."
            )
        return replace(self, predictions=kept)

    def by(self, strata: ArrayLike) -> pd.DataFrame:
        """Results within groups, such as sex, `age_bands` or site.

        Parameters
        ----------
        strata : array-like
            The group of each original row.

        Returns
        -------
        pandas.DataFrame
            Per group: the patients who are ``cases`` and ``controls``, `auroc` with its 95% limits
            ``low`` and ``high``, and ``sensitivity`` and ``specificity`` at the common threshold.
            What a group of one class cannot show is NaN.
        """
        stratum = column(strata, self.index, "strata")[self.predictions["row"]]
        table = {
            name: [
                group["patient"][group["case"]].nunique(),
                group["patient"][~group["case"]].nunique(),
                *astuple(self._pooled_auroc(group, 0.95)),
                *_measure(group)[1:3],
            ]
            for name, group in self.predictions.groupby(stratum)
        }
        columns = ["cases", "controls", "auroc", "low", "high", *METRICS[1:3]]
        return pd.DataFrame.from_dict(table, orient="index", columns=columns)

    def _pooled_auroc(self, predictions: pd.DataFrame, level: float) -> metrics.Auc:
        if predictions["case"].nunique() < 2:
            return metrics.Auc(np.nan, np.nan, np.nan)
        repeats = predictions.drop_duplicates(["repeat", "patient", "case"]).groupby("repeat")
        areas = [auroc_interval(r["outranks"], r["case"], level, self.reuse) for _, r in repeats]
        return metrics.Auc(*np.mean([astuple(area) for area in areas], 0).tolist())


def held_out(
    rows: Rows, is_test: Flags, score: Floats, threshold: float, *, repeat: int = 0, fold: int = 0
) -> pd.DataFrame:
    """One fold's part of `Validation.predictions`, from the scores of its rows."""
    is_case = rows.is_case[is_test]
    controls = np.sort(score[~is_case])
    outranked = (controls.searchsorted(score, "left") + controls.searchsorted(score, "right")) / 2
    return pd.DataFrame(
        {
            "row": np.flatnonzero(is_test),
            "patient": rows.patient[is_test],
            "repeat": repeat,
            "fold": fold,
            "case": is_case,
            "score": score,
            "outranks": outranked / controls.size,
            "threshold": threshold,
            "positive": score > threshold,
        }
    )


def confusion(predictions: pd.DataFrame) -> metrics.Confusion:
    """The 2 × 2 table of predictions, each at the threshold of its own fold."""
    return metrics.confusion(predictions["positive"], predictions["case"], threshold=0.5)


def _measure(predictions: pd.DataFrame) -> list[float]:
    table, area = confusion(predictions), np.nan
    if predictions["case"].nunique() == 2:
        area = metrics.auc(predictions["outranks"], predictions["case"]).value
    return [area, table.sensitivity, table.specificity, table.ppv, table.npv]
