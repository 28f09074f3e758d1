"""A fitted screener, which gives new patients a risk and the reasons for it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from thyrolib.errors import InputError
from thyrolib.exclusions import ADULT
from thyrolib.options import require_choice
from thyrolib.screening.cohorts import sex_and_age_bands
from thyrolib.screening.evaluation.in_use import ScreenerValidation
from thyrolib.screening.evaluation.result import held_out
from thyrolib.screening.features import is_age, is_test
from thyrolib.screening.labels import mostly_measured
from thyrolib.screening.learning.models import Linear, Trees
from thyrolib.screening.learning.preparation import EXTREME_SDS, Scaling, impute_by_regression
from thyrolib.screening.learning.rows import Flags, Floats, Rows, require_prevalence
from thyrolib.screening.learning.training import Trained, risk
from thyrolib.screening.screener.card import ModelCard
from thyrolib.screening.screener.explanation import Explanation
from thyrolib.screening.screener.plausibility import Plausible, distances
from thyrolib.tables import numbers_in
from thyrolib.units import unit_key

_ROWS_AT_A_TIME = 50_000
# So many rows with no result at all point to a failed import, not to tests that were not ordered.
MOST_ROWS_WITHOUT_A_TEST = 20
CHILD_BUT_NO_AGE = "a child, and the screener does not use age"
_DOUBTFUL = "the risk is doubtful: "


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
    card : ModelCard or None
        What it is for, who it learnt from and how well it did. A file of format 1 has none.
    """

    units: Mapping[str, str]
    prevalence: float
    plausible: tuple[Plausible, ...]
    scaling: Scaling
    correlation: Floats
    trained: Trained
    farthest: float | None = None
    card: ModelCard | None = None
    reading: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_prevalence(self.prevalence)

    def __repr__(self) -> str:
        disease = f"{self.card.disease!r}, " if self.card and self.card.disease else ""
        return (
            f"Screener({disease}{len(self.units)} features, prevalence={self.prevalence:g}, "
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

        A patient unlike the training rows is not scored: one with a result beyond their range by
        more than a quarter of it, of a sex that they lacked, or a child if they were adults. One
        who is within every range but extreme in a result, or in their combination, gets a risk and
        a note. From ten rows up, a median far from that of training is taken for another unit. A
        few rows in a unit whose range overlaps cannot be recognised, so give ``units`` if you can.

        Parameters
        ----------
        patients : pandas.DataFrame
            Columns are matched by name. A missing result is imputed, but a wholly empty column is
            an error in a table of more than 20 rows. Of the others, only age is read: a child gets
            a note if the model does not use it.
        units : dict, optional
            The units of these columns, which must then be the screener's own.
        unusable : {"raise", "skip"}
            What to do about a row that is unlike the training rows or lacks more than half of its
            results. With "skip" it gets no risk, and a note. A shifted column is always an error.

        Returns
        -------
        pandas.DataFrame
            With the patients' index: ``risk``, whether it is ``flagged``, how many results were
            ``imputed``, and a ``note`` on why the row was skipped, or why its risk is doubtful.
        """
        require_choice(unusable, ["raise", "skip"], "unusable")
        values, notes = self._checked(patients, units, skip=unusable == "skip")
        score = self._score(values, notes)
        if not any(map(is_age, self.features)):
            ages = patients.loc[:, list(map(is_age, patients.columns))].select_dtypes("number")
            child = (ages.astype(float) < ADULT).any(axis=1).to_numpy()
            notes[child & (notes == "")] = f"{_DOUBTFUL}{CHILD_BUT_NO_AGE}"
        table = {
            "risk": risk(score, self.prevalence),
            "flagged": pd.arrays.BooleanArray(score > self.trained.threshold, np.isnan(score)),
            "imputed": np.isnan(values).sum(axis=1),
            "note": notes,
        }
        return pd.DataFrame(table, index=patients.index)

    def validate(
        self,
        features: pd.DataFrame,
        labels: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        units: Mapping[str, str] | None = None,
        prevalence: float | None = None,
    ) -> ScreenerValidation:
        """Measure the screener as it is, with no refit, on new patients whose state is known.

        Rows that `predict` would skip are left out, and counted.

        Parameters
        ----------
        features, units
            As for `predict`. Sex and age give the groups, even if the model does not use them.
        labels, groups
            As for `cross_validate`.
        prevalence : float, optional
            That of the population sampled, if cases and controls were gathered separately. By
            default the patients are taken to be consecutive, so that their share of cases is true.
        """
        values, notes = self._checked(features, units, skip=True)
        rows = Rows.labelled(values, features.index, labels, groups)
        score = self._score(values, notes)
        scored = ~np.isnan(score)
        rows.take(scored).require_patients(1, "a test needs", "predict says why rows get no risk.")
        share = float(rows.is_case[scored].mean())
        prevalence = share if prevalence is None else prevalence
        require_prevalence(prevalence)
        return ScreenerValidation(
            held_out(rows, scored, score[scored], self.trained.threshold),
            features.index,
            unscored=pd.Series(notes[~scored], dtype=object).value_counts(),
            strata=sex_and_age_bands(features).reset_index(drop=True),
            screeners_prevalence=self.prevalence,
            case_weight=float(np.exp(logit(prevalence) - logit(share))),
        )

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

    def _score(self, values: Floats, notes: np.ndarray) -> Floats:
        """Score the rows that have no note, and then note those whose score is doubtful."""
        score, usable = np.full(len(values), np.nan), np.flatnonzero(notes == "")
        for start in range(0, usable.size, _ROWS_AT_A_TIME):
            rows = usable[start : start + _ROWS_AT_A_TIME]
            complete = self._complete(values[rows])
            score[rows] = self.trained.score(complete)
            for doubt, doubtful in self._doubts(values[rows], complete).items():
                notes[rows[doubtful]] = f"{_DOUBTFUL}{doubt}"
        return score

    def _doubts(self, values: Floats, complete: Floats) -> dict[str, Flags]:
        doubts = {}
        if self.farthest:
            far = distances(complete, self.correlation) > self.farthest
            doubts["this combination of results was not seen in training"] = far
        for at, (name, plausible) in enumerate(zip(self.units, self.plausible, strict=True)):
            if not plausible.whole_numbers:
                extreme = np.abs(complete[:, at]) >= EXTREME_SDS
                doubts[f"{name} is extreme for the training rows"] = extreme
            if is_age(name):
                # Format 1 accepts a third of the youngest age seen, and must keep giving its risks.
                if not self.card and plausible.low >= ADULT / 3:
                    doubts["a child, and training was on adults"] = values[:, at] < ADULT
                doubts["the age is missing"] = np.isnan(values[:, at])
        return doubts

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
        if tests := [at for at, name in enumerate(self.units) if is_test(name)]:
            notes[np.isnan(values)[:, tests].all(axis=1)] = "every test is missing"
        for (name, unit), plausible, column in zip(
            self.units.items(), self.plausible, values.T, strict=True
        ):
            remedy = f"The screener was trained in {unit!r}: convert the column to that."
            if column.size > MOST_ROWS_WITHOUT_A_TEST and np.isnan(column).all():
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
            limits = f"outside {plausible.low:g} to {plausible.high:g}, so unlike the training rows"
            if outside.any() and not skip:
                raise InputError(
                    f"Column {name!r} looks like another unit, coding or population: "
                    f"{outside.sum()} of its {column.size} values, such as {column[outside][0]:g}, "
                    f"are {limits}. {remedy} If the values are right, predict with "
                    "unusable='skip' to leave these patients out."
                )
            notes[outside] = f"{name} is {limits}"
        if not skip and (sparse := (notes != "").sum()):
            raise InputError(
                f"A patient needs at least half of the {len(self.units)} results, and a test among "
                f"them, but {sparse} of the {len(values)} rows have fewer. "
                "Drop them, or predict with unusable='skip'."
            )
        return values, notes
