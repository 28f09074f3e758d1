import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, intervals

AGES = np.array([20.0, 35, 50, 65, 80])


def true_value(ages, z):
    return np.exp(0.3 + 0.00008 * (ages - 18) ** 2 + (0.45 + 0.002 * (ages - 18)) * z)


@pytest.fixture(scope="module")
def results():
    rng = np.random.default_rng(0)
    ages = rng.integers(18, 86, 12_000).astype(float)
    sick = rng.random(len(ages)) < 0.002 * ages
    z = np.where(sick, rng.normal(4, 1.2, len(ages)), rng.standard_normal(len(ages)))
    return true_value(ages, z).round(2), ages


@pytest.fixture(scope="module")
def curve(results):
    return intervals.estimate_by_age(*results)


def test_recovers_limits_that_rise_with_age_while_disease_does_too(curve):
    limits = curve.limits(AGES)
    for name, z in (("lower", -1.96), ("median", 0), ("upper", 1.96)):
        assert limits[name].to_numpy() == pytest.approx(true_value(AGES, z), rel=0.07)
        assert (limits[f"{name}_low"] < limits[name]).all()
        assert (limits[name] < limits[f"{name}_high"]).all()


def test_finds_no_trend_where_there_is_none(results):
    values, ages = results
    upper = intervals.estimate_by_age(values, np.roll(ages, 1)).limits(AGES)["upper"]
    assert upper.max() / upper.min() < 1.1


def test_ignores_row_order_and_scales_with_the_unit(results, curve):
    values, ages = results
    other = intervals.estimate_by_age(values[::-1] * 12.87, ages[::-1])
    assert other.limits(AGES).to_numpy() == pytest.approx(12.87 * curve.limits(AGES), rel=2e-3)


def test_columns_in_different_orders_are_refused(results):
    values, ages = map(pd.Series, results)
    with pytest.raises(InputError, match="same order"):
        intervals.estimate_by_age(values, ages.sort_values())


def test_does_not_extrapolate(curve):
    assert curve.limits([5, 100, np.nan]).isna().all().all()


def test_censored_limit_one_sided_limit_and_missing_rows(results):
    values, ages = results
    ages = np.where(np.arange(len(ages)) < 7, np.nan, ages)
    found = intervals.estimate_by_age(values, ages, detection_limit=0.8, percentiles=(2.5, None))
    limits = found.limits(AGES)
    assert found.n_missing == 7
    assert limits[["lower", "upper"]].isna().all().all()
    assert limits["median"].to_numpy() == pytest.approx(true_value(AGES, 0), rel=0.06)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda ages: ages[1:], "one entry per value"),
        (lambda ages: np.append(ages[1:], 999), "between 0 and 120"),
        (lambda ages: np.full(len(ages), "adult"), "numbers of years"),
        (lambda ages: np.where(ages < 50, 30, 60), "too few ages"),
        (lambda ages: np.where(ages < 20, ages, np.nan), "Too few results"),
    ],
)
def test_bad_ages(results, change, message):
    with pytest.raises(InputError, match=message):
        intervals.estimate_by_age(results[0], change(results[1]))


def test_plot_draws_the_upper_limit(curve):
    line = intervals.plot_age_curve(curve, label="TSH (mIU/L)").lines[0]
    assert line.get_ydata()[-1] == pytest.approx(curve.limits(85)["upper"].item())


def test_follows_puberty_and_gives_no_limit_in_a_gap():
    def median(age):
        return 70 + 150 / (1 + np.exp(age - 16.5)) + 80 * np.exp(-(((age - 13) / 1.8) ** 2) / 2)

    rng = np.random.default_rng(1)
    ages = np.concatenate([rng.uniform(5, 35, 15_000), rng.uniform(55, 70, 4000), [0.5, 45]])
    z = rng.standard_normal(len(ages)) + 4 * (rng.random(len(ages)) < 0.08)
    found = intervals.estimate_by_age((median(ages) * np.exp(0.28 * z)).round(), ages)
    asked = np.array([8, 13, 15, 17, 20, 30, 60])
    assert found.limits(asked)["upper"].to_numpy() == pytest.approx(
        median(asked) * np.exp(1.96 * 0.28), rel=0.08
    )
    assert found.limits([0.5, 3, 40, 45, 50]).isna().all().all()
    assert np.round(found.spans).tolist() == [[5, 35], [55, 70]]


def test_no_limits_for_the_months_between_newborns_and_toddlers():
    rng = np.random.default_rng(0)
    ages = np.append(rng.uniform(0, 0.02, 1000), rng.uniform(0.9, 3, 1000))
    values = np.exp(1 + (ages < 0.1) + 0.3 * rng.standard_normal(2000)).round(2)
    upper = intervals.estimate_by_age(values, ages).limits([0.01, 0.1, 0.5, 2])["upper"]
    assert upper.isna().tolist() == [False, True, True, False]
