import numpy as np
import pytest
from sklearn.impute import KNNImputer

from thyrolib.screening.learning import preparation


def with_gaps(rng, n):
    whole = 0.9 * rng.normal(size=(n, 1)) + 0.43 * rng.normal(size=(n, 8))
    return whole, np.where(rng.random(whole.shape) < 0.2, np.nan, whole)


def test_neighbours_match_scikit_learn():
    rng = np.random.default_rng(0)
    donors, rows = with_gaps(rng, 300)[1], with_gaps(rng, 100)[1]
    imputer = KNNImputer(n_neighbors=3).fit(donors)
    for values in (rows, donors):
        expected = imputer.transform(values)
        assert preparation.impute_by_neighbours(values, donors) == pytest.approx(expected, abs=1e-6)


def test_regression_recovers_correlated_values_and_changes_no_others():
    whole, values = with_gaps(np.random.default_rng(1), 2000)
    filled = preparation.impute_by_regression(values, preparation.correlations(values))
    missing = np.isnan(values)
    assert (filled[~missing] == whole[~missing]).all()
    assert np.std(filled[missing] - whole[missing]) < 0.55


def test_regression_gives_each_gap_its_conditional_mean():
    values = with_gaps(np.random.default_rng(3), 200)[1]
    matrix = preparation.correlations(values)
    for row, filled in zip(values, preparation.impute_by_regression(values, matrix), strict=True):
        gaps = np.isnan(row)
        weights = np.linalg.solve(matrix[~gaps][:, ~gaps], matrix[~gaps][:, gaps])
        assert filled[gaps] == pytest.approx(row[~gaps] @ weights, abs=1e-12)


def test_only_skewed_columns_are_logged_and_zero_is_usable():
    rng = np.random.default_rng(2)
    columns = [rng.lognormal(size=500), rng.normal(size=500), rng.random(500) < 0.2, np.ones(500)]
    scaling = preparation.Scaling.fit(np.column_stack(columns))
    assert (scaling.offset > 0).tolist() == [True, False, False, False]
    assert np.isfinite(scaling.apply(np.zeros((1, 4)))).all()
