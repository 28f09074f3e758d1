import numpy as np
import pytest
from scipy import special, stats

from thyrolib import InputError
from thyrolib.intervals.core.boxcox import fit_boxcox, gaussian_scores
from thyrolib.intervals.core.tabulation import tabulate


def sample(power, n=20_000):
    return 10 * special.inv_boxcox(np.random.default_rng(1).normal(0, 0.2, n), power)


@pytest.mark.parametrize("power", [-0.5, 0, 0.5, 1])
def test_matches_scipy(power):
    values = sample(power, 2000).round(1)
    fit = fit_boxcox(tabulate(values)[0])
    transformed, expected = stats.boxcox(values)
    assert fit.power == pytest.approx(expected, abs=1e-4)
    assert fit.z_score(values) == pytest.approx(stats.zscore(transformed), abs=1e-4)


def test_power_stays_within_its_bounds():
    table = tabulate(sample(-0.6))[0]
    assert fit_boxcox(table, power_bounds=(0, 1)).power == pytest.approx(0, abs=1e-4)
    assert fit_boxcox(table, power_bounds=(1, 1)).power == 1


@pytest.mark.parametrize("unit", [1, 1e-6, 12.87e6])
def test_recovers_the_truth_from_results_censored_at_both_ends(unit):
    values = sample(0.5)
    sides = (values > 13).astype(int) - (values < 8.5)
    fit = fit_boxcox(tabulate(unit * values.clip(8.5, 13), censoring=sides)[0])
    truth = 10 * unit * special.inv_boxcox([-0.392, 0.392], 0.5)
    assert fit.quantile([0.025, 0.975]) == pytest.approx(truth, rel=0.015)


def test_scores_keep_missing_results_and_rank_zeros_lowest():
    scores = gaussian_scores([0, 0.1, np.nan, 0.2, 0.4, 0.9], power=0)
    assert np.isnan(scores[2])
    assert (np.diff(np.delete(scores, 2)) > 0).all()
    assert np.isfinite(scores[0])


def test_scores_refuse_censored_results():
    with pytest.raises(InputError, match="1 censored"):
        gaussian_scores(["<0.1", 1, 2, 3])
