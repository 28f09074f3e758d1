"""What held-out predictions would be worth in a population with a stated prevalence.

Cases and controls are reweighted to that prevalence. This assumes that each looks the same there
as here: no arithmetic corrects for milder disease, or for another laboratory.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib import metrics
from thyrolib.errors import InputError
from thyrolib.screening.evaluation.result import Validation, confusion
from thyrolib.screening.learning.rows import Floats, require_prevalence
from thyrolib.screening.learning.training import fit_line, risk

_CALIBRATION_BINS = 8
_CASES_PER_BIN = 10


def predictive_values(run: Validation, *, prevalence: float) -> pd.Series:
    """What screening at the Youden threshold would yield.

    Parameters
    ----------
    run : Validation
        From `cross_validate` or `validate_externally`.
    prevalence : float
        The share of the screened population that has the disease, such as 0.005.

    Returns
    -------
    pandas.Series
        ``sensitivity``, ``specificity``, ``ppv``, ``npv``, the share of people ``flagged``,
        ``tests_per_case`` (thyroid tests on flagged people for each case found, which is 1 / PPV)
        and ``screened_per_case``.
    """
    require_prevalence(prevalence)
    table = confusion(run.predictions)
    found = np.float64(prevalence * table.sensitivity)
    cleared = np.float64((1 - prevalence) * table.specificity)
    flagged = found + (1 - prevalence) * (1 - table.specificity)
    with np.errstate(divide="ignore", invalid="ignore"):
        return pd.Series(
            {
                "sensitivity": table.sensitivity,
                "specificity": table.specificity,
                "ppv": found / flagged,
                "npv": cleared / (1 - flagged),
                "flagged": flagged,
                "tests_per_case": flagged / found,
                "screened_per_case": 1 / found,
            }
        )


@dataclass(frozen=True, eq=False)
class Calibration:
    """How well predicted risks match the share of people who have the disease.

    Attributes
    ----------
    curve : pandas.DataFrame
        The mean ``predicted`` risk and the ``observed`` share in bands of risk, with approximate
        95% limits ``low`` and ``high`` that count each patient once. A band of one class has none.
    slope : float
        Of the outcome on the predicted log-odds. 1 is right; below 1, the risks are too extreme.
    brier : float
        The mean squared error of the risks.
    prevalence : float
        That of the population described.
    """

    curve: pd.DataFrame
    slope: float
    brier: float
    prevalence: float

    @property
    def brier_without_model(self) -> float:
        """The Brier score of giving everyone the prevalence as their risk."""
        return self.prevalence * (1 - self.prevalence)


def calibration(run: Validation, *, prevalence: float) -> Calibration:
    """The calibration curve, slope and Brier score of held-out risks.

    Parameters
    ----------
    run, prevalence
        As for `predictive_values`.
    """
    rows = _population(run, prevalence)
    cases = rows[rows["case"]]
    # With a rare disease, bands of equal numbers of people would leave most without a case.
    bands = np.clip(cases["patient"].nunique() // _CASES_PER_BIN, 2, _CALIBRATION_BINS)
    edges = np.quantile(cases["risk"], np.arange(1, bands) / bands)
    curve = pd.DataFrame(_band(band) for _, band in rows.groupby(np.digitize(rows["risk"], edges)))
    return Calibration(
        curve=curve,
        slope=fit_line(rows["score"].to_numpy(), rows["case"].to_numpy())[1],
        brier=float(rows["weight"] @ (rows["risk"] - rows["case"]) ** 2),
        prevalence=prevalence,
    )


def _band(rows: pd.DataFrame) -> dict[str, float]:
    observed = np.average(rows["case"], weights=rows["weight"])
    limits = [np.nan, np.nan]
    if 0 < observed < 1:
        # Woolf's interval for the odds, from the numbers of cases and controls.
        margin = 1.96 * np.sqrt((1 / rows.groupby("case")["patient"].nunique()).sum())
        limits = risk(np.array([-margin, margin]), observed).tolist()
    predicted = np.average(rows["risk"], weights=rows["weight"])
    return {"predicted": predicted, "observed": observed, "low": limits[0], "high": limits[1]}


def net_benefit(
    run: Validation, *, prevalence: float, thresholds: ArrayLike | None = None
) -> pd.DataFrame:
    """The decision curve: cases found per person, less a charge for each needless thyroid test.

    Someone who would order the test at a risk of ``t`` holds a needless one to cost ``t / (1 - t)``
    of a case found, so the net benefit is ``TP / n - FP / n * t / (1 - t)``. Testing nobody has 0.

    Parameters
    ----------
    run, prevalence
        As for `predictive_values`.
    thresholds : array-like, optional
        The risks ``t``. By default their odds run from a tenth of the prevalence's to 20 times it.

    Returns
    -------
    pandas.DataFrame
        By threshold, the net benefit of testing those above it (``model``) and ``everyone``.
    """
    rows = _population(run, prevalence)
    if thresholds is None:
        thresholds = risk(np.linspace(np.log(0.1), np.log(20), 60), prevalence)
    levels: Floats = np.atleast_1d(np.asarray(thresholds, dtype=float))
    if (outside := levels[~((levels > 0) & (levels < 1))]).size:
        raise InputError(
            f"thresholds must be risks between 0 and 1, but one is {outside[0]}. For 2%, give 0.02."
        )
    roc = metrics.roc_curve(rows["risk"], rows["case"])
    point = np.searchsorted(roc.thresholds, levels, side="right") - 1
    charge = (1 - prevalence) * levels / (1 - levels)
    model = prevalence * roc.sensitivity[point] - charge * (1 - roc.specificity[point])
    index = pd.Index(levels, name="threshold")
    return pd.DataFrame({"model": model, "everyone": prevalence - charge}, index=index)


def _population(run: Validation, prevalence: float) -> pd.DataFrame:
    """The predictions with their risks, and with weights that sum to 1."""
    require_prevalence(prevalence)
    rows, case = run.predictions, run.predictions["case"]
    return rows.assign(
        risk=risk(rows["score"].to_numpy(), prevalence),
        weight=np.where(case, prevalence / case.sum(), (1 - prevalence) / (~case).sum()),
    )
