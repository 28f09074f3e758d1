"""Checks that turn a user's table into arrays, or say why it cannot be used."""

from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.columns import require_aligned, require_one_kind_of_id
from thyrolib.errors import InputError
from thyrolib.screening.learning.copies import patients_and_families
from thyrolib.tables import numbers_in

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Rows:
    """Checked rows: their features, whether each is a case, and their `patients_and_families`."""

    values: Floats
    is_case: Flags
    patient: Integers
    family: Integers

    @classmethod
    def of(cls, features: pd.DataFrame, labels: ArrayLike, groups: ArrayLike | None) -> Self:
        """Check the arguments that every fitting function takes."""
        return cls.labelled(feature_values(features), features.index, labels, groups)

    @classmethod
    def labelled(
        cls, values: Floats, index: pd.Index, labels: ArrayLike, groups: ArrayLike | None
    ) -> Self:
        """The same, for values that are checked already."""
        is_case = flags(labels, index, "labels")
        if is_case.all() or not is_case.any():
            raise InputError(
                f"labels must hold both classes, but there is only one class: {is_case.sum()} of "
                f"the {is_case.size} rows are cases. Include cases (1) and controls (0)."
            )
        ids = np.arange(len(values)) if groups is None else column(groups, index, "groups")
        require_one_kind_of_id(ids, "groups")
        return cls(values, is_case, *patients_and_families(pd.factorize(ids)[0], values))

    def take(self, rows: Flags) -> Self:
        """The chosen rows."""
        return type(self)(*(part[rows] for part in vars(self).values()))

    def patients(self) -> tuple[int, int]:
        """How many patients are cases, and how many are controls."""
        cases, controls = self.patient[self.is_case], self.patient[~self.is_case]
        return pd.unique(cases).size, pd.unique(controls).size

    def require_patients(self, needed: int, purpose: str, remedy: str) -> None:
        """Refuse fewer than ``needed`` patients in either class."""
        for name, found in zip(("cases", "controls"), self.patients(), strict=True):
            if found < needed:
                raise InputError(
                    f"There are fewer {name} than {purpose}: {found} patients are {name}, and at "
                    f"least {needed} are needed. {remedy}"
                )


def feature_values(features: pd.DataFrame) -> Floats:
    """Every column of a table that a model is to learn from."""
    values = numbers_in(features, getattr(features, "columns", []), "features")
    if values.size == 0:
        raise InputError(
            f"features must have rows and columns, but its shape is {values.shape}. Check the "
            "selection that made it."
        )
    if (empty := features.columns[np.isnan(values).all(axis=0)]).size:
        raise InputError(
            f"Every column of features must hold a result, but {empty[0]!r} is empty. Leave it out."
        )
    return values


def column(values: ArrayLike, index: pd.Index, argument: str) -> np.ndarray:
    """One complete value for each row of a table, taken by position."""
    array = np.asarray(values)
    if array.shape != (len(index),):
        raise InputError(
            f"{argument} must have one value for each of the {len(index)} rows, but its shape is "
            f"{array.shape}. Take it from the same table as the features."
        )
    require_aligned(**{"the table": index, argument: values})
    if missing := pd.isna(array).sum():
        raise InputError(
            f"{argument} must be complete, but {missing} values are missing. Drop those rows."
        )
    return array


def flags(values: ArrayLike, index: pd.Index, argument: str) -> Flags:
    """A yes or no for each row of a table."""
    array = column(values, index, argument)
    if (other := array[(array != 0) & (array != 1)]).size:
        raise InputError(
            f"{argument} must be 0 or 1 (or False or True), but it holds {other.tolist()[0]!r}. "
            "Recode it, for example as table['state'] == 'hyperthyroid'."
        )
    return np.asarray(array == 1)


def require_prevalence(prevalence: float) -> None:
    """Refuse anything but a proportion."""
    if not isinstance(prevalence, Real) or not 0 < float(prevalence) < 1:
        raise InputError(
            f"prevalence must lie between 0 and 1, but it is {prevalence!r}. For 0.5%, give 0.005."
        )
