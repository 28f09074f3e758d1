"""Scaling and imputation. Both are fitted on training rows only."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.options import require_choice
from thyrolib.screening.learning.rows import Floats
from thyrolib.seeds import generator

# More donors than this add little, and would make the time grow with the square of the rows.
_MOST_DONORS = 5_000
EXTREME_SDS = 6.0
_ROWS_AT_A_TIME, _DONORS_AT_A_TIME = 20_000, 32


@dataclass(frozen=True, eq=False)
class Scaling:
    """Takes the logarithm of skewed columns, then standardises and trims every column.

    The logarithm is of the value plus ``offset``, so that a result of 0 is usable. An offset of 0
    marks a column that is left linear. Saved screeners depend on `apply` staying as it is.
    """

    offset: Floats
    mean: Floats
    sd: Floats

    @classmethod
    def fit(cls, values: Floats) -> Self:
        """Learn from values that may hold NaN."""
        return cls(*np.array([_fit_column(column) for column in values.T]).T)

    def apply(self, values: Floats) -> Floats:
        """Scale values. NaN stays NaN."""
        logged = self.offset > 0
        values = values.copy()
        values[:, logged] = np.log(values[:, logged].clip(min=0) + self.offset[logged])
        return ((values - self.mean) / self.sd).clip(-EXTREME_SDS, EXTREME_SDS)

    def undo(self, scaled: Floats) -> Floats:
        """Scaled values in their original units."""
        logged = self.offset > 0
        values = scaled * self.sd + self.mean
        values[:, logged] = (np.exp(values[:, logged]) - self.offset[logged]).clip(min=0)
        return values


@dataclass(frozen=True, eq=False)
class Preparation:
    """What is done to results before a model sees them.

    Gaps are filled from ``donors`` if there are any, and otherwise by regression. A model that
    scales or imputes for itself is left to do so.
    """

    scaling: Scaling
    correlation: Floats
    donors: Floats | None = None
    scale: bool = True
    impute: bool = True

    @classmethod
    def fit(cls, values: Floats, imputation: str, *, scale: bool, impute: bool) -> Self:
        """Learn from values that may hold NaN."""
        require_choice(imputation, ["knn", "regression"], "imputation")
        scaling = Scaling.fit(values)
        scaled = scaling.apply(values)
        donors = scaled if imputation == "knn" else None
        return cls(scaling, correlations(scaled), donors, scale, impute)

    def apply(self, values: Floats) -> Floats:
        """The values as the model takes them."""
        if not self.impute:
            return values
        scaled = self.scaling.apply(values)
        if self.donors is None:
            complete = impute_by_regression(scaled, self.correlation)
        else:
            complete = impute_by_neighbours(scaled, self.donors)
        if self.scale:
            return complete
        return np.where(np.isnan(values), self.scaling.undo(complete), values)


def _fit_column(column: Floats) -> tuple[float, float, float]:
    known = column[~np.isnan(column)]
    if known.size == 0 or known.min() == known.max():
        return 0.0, known[0] if known.size else 0.0, 1.0
    if known.min() >= 0:
        offset = float(np.median(known[known > 0])) / 20
        logged = np.log(known + offset)
        if _skewness(logged) < 0.99 * _skewness(known):
            return offset, logged.mean(), logged.std()
    return 0.0, known.mean(), known.std()


def _skewness(values: Floats) -> float:
    z = (values - values.mean()) / values.std()
    return abs(float(np.mean(z * z * z))) + 1e-9


def impute_by_neighbours(scaled: Floats, donors: Floats) -> Floats:
    """Fill each gap with the mean of the three nearest donors that have that test.

    This is scikit-learn's ``KNNImputer``, which would take most of a cross-validation's time. A
    gap that no donor can fill gets 0, the training mean.
    """
    if len(donors) > _MOST_DONORS:
        donors = donors[generator(0).choice(len(donors), _MOST_DONORS, replace=False)]
    by_test = np.ascontiguousarray(donors.T, dtype=np.float32)
    filled, missing = np.array(scaled, order="C"), np.isnan(scaled)
    known = (~np.isnan(by_test)).astype(np.float32)
    _impute(filled, np.flatnonzero(missing.any(axis=1)), by_test, known, known.sum(axis=0))
    return filled


@compiled(error_model="numpy")
def _impute(
    filled: Floats, rows: np.ndarray, donors: np.ndarray, known: np.ndarray, counts: np.ndarray
) -> None:
    # Plain loops throughout: they vectorise, and compile faster than NumPy's functions.
    tests, size = donors.shape
    distance, shared, zero = np.empty_like(counts), np.empty_like(counts), np.float32(0)
    for number in rows:
        row = filled[number]
        for donor in range(size):
            distance[donor], shared[donor] = zero, counts[donor]
        for test in range(tests):
            value, results, has = np.float32(row[test]), donors[test], known[test]
            if np.isnan(value):
                for donor in range(size):
                    shared[donor] -= has[donor]
            else:
                for donor in range(size):
                    square = (value - results[donor]) * (value - results[donor])
                    distance[donor] += square if square > zero else zero  # which skips NaN
        for donor in range(size):
            distance[donor] /= shared[donor]  # NaN, and so never nearest, when no test is shared
        for test in range(tests):
            if np.isnan(row[test]):
                row[test] = _mean_of_nearest(distance, donors[test])


@compiled()
def _mean_of_nearest(distance: np.ndarray, values: np.ndarray) -> float:
    first = second = third = np.float32(np.inf)
    a = b = c = found = 0.0
    for start in range(0, distance.size, _DONORS_AT_A_TIME):
        block, nearer = distance[start : start + _DONORS_AT_A_TIME], 0
        for at in range(block.size):  # without a branch, so that it is vectorised
            nearer += block[at] < third
        for donor in range(start, start + block.size if nearer else start):
            if distance[donor] < third and not np.isnan(values[donor]):
                third, c, found = distance[donor], values[donor], found + 1
                if third < second:
                    second, third, b, c = third, second, c, b
                if second < first:
                    first, second, a, b = second, first, b, a
    return (a + b + c) / min(max(found, 1), 3)


def correlations(scaled: Floats) -> Floats:
    """What `impute_by_regression` needs to know, shrunk a little since some tests are redundant."""
    filled = np.nan_to_num(scaled)
    matrix = 0.98 * filled.T @ filled / len(filled)
    np.fill_diagonal(matrix, 1)
    return matrix


def impute_by_regression(scaled: Floats, correlation: Floats) -> Floats:
    """Fill each gap with its linear prediction from the row's other tests. It needs no donors."""
    filled, missing = np.nan_to_num(scaled), np.isnan(scaled)
    precision, counts = np.linalg.inv(correlation), missing.sum(axis=1)
    # Rows with as many gaps are solved together, since their patterns can number a million.
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + alike.size // _ROWS_AT_A_TIME):
            gaps = np.nonzero(missing[rows])[1].reshape(-1, count)
            pull = np.take_along_axis(filled[rows] @ precision, gaps, axis=1)
            among_gaps = precision[gaps[:, :, None], gaps[:, None, :]]
            filled[rows[:, None], gaps] = -np.linalg.solve(among_gaps, pull[..., None])[..., 0]
    return filled
