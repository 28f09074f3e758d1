"""A fitted screener, which gives new patients a risk and the reasons for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from thyrolib.errors import InputError
from thyrolib.options import require_choice
from thyrolib.screening.labels import mostly_measured
from thyrolib.screening.learning.models import Linear, Trees
from thyrolib.screening.learning.preparation import Scaling, correlations, impute_by_regression
from thyrolib.screening.learning.rows import Floats, Rows, require_prevalence
from thyrolib.screening.learning.training import Trained, risk, train
from thyrolib.screening.screener.explanation import Explanation
from thyrolib.screening.screener.plausibility import Plausible
from thyrolib.tables import numbers_in
from thyrolib.units import unit_key

# Below this, means and correlations come close to describing single patients.
_FEWEST_PER_CLASS = 10
# So many rows with no result at all point to a failed import, not to tests that were not ordered.
_MOST_ROWS_WITHOUT_A_TEST = 20


@dataclass(frozen=True, eq=False, repr=False)
class Screener:
    """A model ready for new patients, from `fit_screener` or `load_screener`.

    Attributes
    ----------
    units : dict
        The unit of each feature, in the model's order.
    prevalence : float
        That of the population for which the risks hold. For another, use
        ``dataclasses.replace(screener, prevalence=...)``; the same patients are flagged.
    """

    units: Mapping[str, str]
    prevalence: float
    plausible: tuple[Plausible, ...]
    scaling: Scaling
    correlation: Floats
    trained: Trained

    def __post_init__(self) -> None:
        require_prevalence(self.prevalence)

    def __repr__(self) -> str:
        return (
            f"Screener({len(self.units)} features, prevalence={self.prevalence:g}, "
            f"threshold={self.threshold:.3g})"
        )

    @property
    def features(self) -> list[str]:
        """The columns that `predict` needs."""
        return list(self.units)

    @property
    def threshold(self) -> float:
        """The risk above which a patient is flagged: Youden's, from held-out predictions."""
        return float(risk(self.trained.threshold, self.prevalence))

    def predict(
        self,
        patients: pd.DataFrame,
        *,
        units: Mapping[str, str] | None = None,
        unusable: str = "raise",
    ) -> pd.DataFrame:
        """Give each patient a risk.

        Values that look like another unit are an error: any single value far outside the training
        range, or, from ten rows up, a median far from that of training. A few rows in a unit whose
        range overlaps (CRP in mg/L for mg/dL) cannot be recognised, so give ``units`` if you can.

        Parameters
        ----------
        patients : pandas.DataFrame
            Columns are matched by name, and others are ignored. A missing result is imputed, but a
            wholly empty column is an error in a table of more than 20 rows.
        units : dict, optional
            The units of these columns, which must then be the screener's own.
        unusable : {"raise", "skip"}
            What to do about a row with an implausible value or more than half of its results
            missing. With "skip" it gets no risk, and a note. A shifted column is always an error.

        Returns
        -------
        pandas.DataFrame
            With the patients' index: ``risk``, whether it is ``flagged``, how many results were
            ``imputed``, and a ``note`` that is empty unless the row was skipped.
        """
        require_choice(unusable, ["raise", "skip"], "unusable")
        values, notes = self._checked(patients, units, skip=unusable == "skip")
        usable = notes == ""
        score = np.full(len(values), np.nan)
        if usable.any():
            score[usable] = self.trained.score(self._complete(values[usable]))
        table = {
            "risk": risk(score, self.prevalence),
            "flagged": pd.arrays.BooleanArray(score > self.trained.threshold, ~usable),
            "imputed": np.isnan(values).sum(axis=1),
            "note": notes,
        }
        return pd.DataFrame(table, index=patients.index)

    def explain(
        self, patients: pd.DataFrame, *, units: Mapping[str, str] | None = None
    ) -> Explanation:
        """Split each patient's log-odds into SHAP values. The arguments are those of `predict`."""
        values, _ = self._checked(patients, units, skip=False)
        parts, base = np.empty_like(values), np.nan
        if len(values):
            parts, base = self._model.shap_values(self._complete(values))
        slope, intercept = self.trained.slope, self.trained.intercept
        return Explanation(
            contributions=pd.DataFrame(slope * parts, patients.index, self.features),
            baseline=float(intercept + slope * base + logit(self.prevalence)),
            results=pd.DataFrame(values, patients.index, self.features),
            units=self.units,
        )

    def importances(self) -> pd.Series:
        """Each feature's importance, with the largest as 1.

        For CatBoost this is its default, ``PredictionValuesChange``; for logistic regression, the
        size of the standardised coefficient.
        """
        importance = pd.Series(self._model.importances(), self.features)
        return importance / importance.max()

    @property
    def _model(self) -> Trees | Linear:
        return cast(Trees | Linear, self.trained.model)

    def _complete(self, values: Floats) -> Floats:
        return impute_by_regression(self.scaling.apply(values), self.correlation)

    def _check_stated_units(self, units: Mapping[str, str]) -> None:
        unknown = [name for name in units if name not in self.units]
        if unknown and not self.units.keys() <= units.keys():
            raise InputError(
                f"units must name the screener's columns, {self.features}, but it names "
                f"{unknown[0]!r} and leaves some of those out. Correct the name, or remove it."
            )
        for name, unit in self.units.items():
            if unit_key(str(units.get(name, unit))) != unit_key(unit):
                raise InputError(
                    f"Column {name!r} is given in {units[name]!r}. The screener was trained in "
                    f"{unit!r}: convert the column to that."
                )

    def _checked(
        self, patients: pd.DataFrame, units: Mapping[str, str] | None, *, skip: bool
    ) -> tuple[Floats, np.ndarray]:
        """The patients' values, and for each row why it is unusable, if it is."""
        values = numbers_in(patients, self.features, "patients")
        self._check_stated_units({} if units is None else dict(units))
        notes = np.full(len(values), "", dtype=object)
        notes[~mostly_measured(values)] = "more than half of the results are missing"
        for (name, unit), plausible, column in zip(
            self.units.items(), self.plausible, values.T, strict=True
        ):
            remedy = f"The screener was trained in {unit!r}: convert the column to that."
            if column.size > _MOST_ROWS_WITHOUT_A_TEST and np.isnan(column).all():
                raise InputError(
                    f"Column {name!r} must hold results, but all {column.size} rows are empty. "
                    "Check how it was read, or fit a screener without that test."
                )
            if shift := plausible.shift(column):
                raise InputError(
                    f"Column {name!r} looks like another unit: {shift}. {remedy} If the unit is "
                    "right, these patients are too unlike the training rows: fit a new screener."
                )
            outside = plausible.outside(column)
            limits = f"outside the plausible {plausible.low:g} to {plausible.high:g}"
            if outside.any() and not skip:
                raise InputError(
                    f"Column {name!r} looks like another unit or coding: {outside.sum()} of its "
                    f"{column.size} values, such as {column[outside][0]:g}, are {limits}. {remedy} "
                    "If they are true extremes, predict with unusable='skip' to leave them out."
                )
            notes[outside] = f"{name} is {limits}"
        if not skip and (sparse := (notes != "").sum()):
            raise InputError(
                f"A patient needs at least half of the {len(self.units)} results, but {sparse} of "
                f"the {len(values)} rows have fewer. Drop them, or predict with unusable='skip'."
            )
        return values, notes


def fit_screener(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    units: Mapping[str, str],
    prevalence: float,
    groups: ArrayLike | None = None,
    model: str = "catboost",
    seed: int = 0,
) -> Screener:
    """Fit one model to all the rows, for use on new patients.

    It keeps no patient's row: gaps are filled by regression, not from neighbours. To measure it,
    use `cross_validate` with ``imputation="regression"``.

    Parameters
    ----------
    features, labels, groups, seed
        As for `cross_validate`.
    units : dict
        The unit of each column, such as ``UNITS`` for the simulated hospitals.
    prevalence : float
        The share of the people to be screened who have the disease. Risks are corrected to it,
        whatever the share of cases in training.
    model : {"catboost", "logistic"}
        The two that have exact SHAP values. An SVM would also keep patients' rows.
    """
    if model not in ("catboost", "logistic"):
        raise InputError(
            f"model must be 'catboost' or 'logistic', but it is {model!r}. An SVM keeps patients' "
            "rows, and neither it nor a network has exact SHAP values; compare them with "
            "cross_validate."
        )
    require_prevalence(prevalence)
    rows = Rows.of(features, labels, groups)
    rows.require_patients(_FEWEST_PER_CLASS, "a screener needs", "Gather more patients.")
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
    scaling = Scaling.fit(rows.values)
    scaled = scaling.apply(rows.values)
    correlation = correlations(scaled)
    complete = Rows(impute_by_regression(scaled, correlation), rows.is_case, rows.patient)
    return Screener(
        units={name: units[name] for name in features.columns},
        prevalence=float(prevalence),
        plausible=tuple(Plausible.fit(column) for column in rows.values.T),
        scaling=scaling,
        correlation=correlation,
        trained=train(complete, model, seed),
    )
