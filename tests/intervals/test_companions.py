import numpy as np
import pandas as pd
import pytest
from scipy import stats

from thyrolib import InputError, intervals

N = 8000
TRUE_Z = np.array([-1.96, 1.96])


def panel(seed=0, *, sick_share=0.25, shows=3.0, correlation=0.0, tests=6):
    """Log-normal results with mild disease, which moves each other test by ``shows`` SDs."""
    rng = np.random.default_rng(seed)
    sick, z = rng.random(N) < sick_share, rng.standard_normal(N)
    others = correlation * z[:, None] + np.sqrt(1 - correlation**2) * rng.normal(size=(N, tests))
    others += sick[:, None] * shows * rng.exponential(size=(N, tests))
    values = np.exp(3 + 0.3 * (z + sick * rng.gamma(2, 0.8, N))).round(1)
    return values, pd.DataFrame(100 + 10 * others, columns=[f"test {i}" for i in range(tests)])


def error(fit):
    return np.abs((np.log([fit.lower, fit.upper]) - 3) / 0.3 - TRUE_Z).max()


def test_finds_mild_disease_that_one_histogram_hides():
    values, others = panel()
    others["noise"] = np.random.default_rng(1).random(N)
    fit, alone = intervals.estimate(values, companions=others), intervals.estimate(values)
    assert error(fit) < 0.12
    assert set(fit.companions.helped) == set(others) - {"noise"}
    assert sum(fit.companions.helped.values()) == pytest.approx(1)
    assert fit.companions.set_aside == pytest.approx(0.28, abs=0.08)
    assert fit.companions.without == alone.limit_texts()
    assert "test 0" in repr(fit) or "2 more" in repr(fit)
    assert fit.n == N
    assert fit.healthy_share == pytest.approx(0.75, abs=0.1)
    assert sum(part.share for part in fit.model.parts()) == pytest.approx(1, abs=0.01)


def test_keeps_a_long_healthy_tail():
    rng = np.random.default_rng(2)
    healthy, z = stats.lognorm(0.7, loc=9, scale=12), rng.standard_normal(N)
    others = pd.DataFrame(0.3 * z[:, None] + rng.standard_normal((N, 10)))
    fit = intervals.estimate(healthy.ppf(stats.norm.cdf(z)).round(), companions=others)
    assert fit.upper == pytest.approx(healthy.ppf(0.975), rel=0.07)


def test_unrelated_tests_change_nothing():
    values, others = panel(shows=0)
    fit = intervals.estimate(values, companions=others)
    assert fit.upper == intervals.estimate(values).upper
    assert not fit.companions.helped


@pytest.mark.parametrize("tests", [1, 8])
@pytest.mark.parametrize("correlation", [-0.4, 0.55, 0.7, 0.85, 1.0])
def test_correlated_tests_do_not_narrow_the_interval(correlation, tests):
    values, others = panel(3, sick_share=0, correlation=correlation, tests=tests)
    fit = intervals.estimate(values, companions=others)
    assert error(fit) < 0.08
    assert bool(fit.companions.too_close) == (correlation > 0.75)


def test_disease_in_this_test_alone_is_still_found():
    values, others = panel(4, sick_share=0, correlation=0.2, tests=12)
    values[:1200] *= np.random.default_rng(4).lognormal(1.2, 0.3, 1200)
    assert error(intervals.estimate(values.round(1), companions=others)) < 0.15


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("correlation", [0.2, -0.5])
def test_mild_disease_in_this_test_alone_sets_nobody_aside(correlation, seed):
    values, others = panel(seed, sick_share=0, correlation=correlation, tests=10)
    values[:1600] *= np.random.default_rng(seed + 10).lognormal(0.85, 0.3, 1600)
    fit = intervals.estimate(values.round(1), companions=others)
    assert fit.companions.set_aside == 0
    assert error(fit) < error(intervals.estimate(values.round(1))) + 0.03


def test_disease_that_shows_in_half_of_the_sick_is_not_taken_for_health_in_the_rest():
    errors = []
    for seed in range(8):
        values, others = panel(seed, sick_share=0, correlation=-0.3, tests=10)
        rng = np.random.default_rng(seed + 20)
        values[:1600] *= rng.lognormal(0.85, 0.3, 1600)
        others.iloc[:800] += 30 * rng.exponential(size=(800, 10))
        errors.append(error(intervals.estimate(values.round(1), companions=others)))
    assert np.mean(errors) < 0.15


@pytest.mark.parametrize(
    "curve",
    [np.square, np.abs, lambda z: -((z - 0.5) ** 2) / 2, lambda z: 1.5 * np.maximum(z, 0)],
    ids=["U", "V", "arch", "flat, then rising"],
)
def test_a_companion_that_curves_in_health_does_not_narrow_the_interval(curve):
    values, others = panel(7, sick_share=0, tests=3)
    others = others.add(6 * curve((np.log(values) - 3) / 0.3), axis=0)
    assert error(intervals.estimate(values, companions=others)) < 0.1


@pytest.mark.parametrize("sick_share", [0.15, 0.3])
def test_a_marker_that_moves_in_all_the_sick_is_not_taken_for_a_curve_in_health(sick_share):
    values, others = panel(8, sick_share=0, tests=3)
    sick = int(sick_share * N)
    values[:sick] *= np.random.default_rng(8).lognormal(0.75, 0.2, sick)
    others.iloc[:sick] += 30
    fit = intervals.estimate(values.round(1), companions=others)
    assert fit.companions.set_aside == pytest.approx(sick_share, abs=0.11)
    assert error(fit) < 0.08


def test_disease_that_blends_into_the_peak_is_settled_by_its_markers():
    values, others = panel(11, sick_share=0, tests=3)
    values[:1600] *= np.exp(0.3 * 1.7)
    others.iloc[:1600] += 30
    fit = intervals.estimate(values.round(1), companions=others)
    assert error(fit) < 0.08
    assert fit.trustworthy


def test_censored_companions_that_miss_a_disease_do_not_narrow_the_interval():
    values, others = panel(9, sick_share=0, correlation=0.4, tests=10)
    values[:1200] *= np.random.default_rng(9).lognormal(0.75, 0.2, 1200)
    fit = intervals.estimate(values.round(1), companions=others.clip(lower=105))
    assert fit.companions.set_aside == 0


def test_tails_that_only_the_companions_call_sick_are_disputed():
    rng = np.random.default_rng(10)
    jointly_heavy = rng.standard_normal((N, 16)) / np.sqrt(rng.chisquare(4, (N, 1)) / 4)
    z = stats.norm.ppf(stats.t.cdf(jointly_heavy, 4))
    fit = intervals.estimate(np.exp(3 + 0.3 * z[:, 0]).round(1), companions=100 + 10 * z[:, 1:])
    assert [caution.cause for caution in fit.cautions] == ["disputed tail"]
    ci = fit.confidence_interval()
    assert [ci.lower[0], ci.upper[1]] == pytest.approx(np.exp(3 + 0.3 * TRUE_Z), rel=0.02)


def test_missing_censored_negative_and_constant_companions():
    values, others = panel(5)
    others = others.mask(np.random.default_rng(5).random(others.shape) < 0.3) - 100
    others["test 0"] = [f"{x:.1f}" if x > 5 else "<5" for x in others["test 0"].fillna(0)]
    others = others.assign(empty=np.nan, constant=1.0)
    values[:500] = np.nan
    fit = intervals.estimate(values, companions=others)
    assert error(fit) < 0.2
    assert fit.n_missing == 500
    assert "test 0" in fit.companions.helped


def test_row_order_and_units_do_not_matter():
    values, others = panel(6)
    fit = intervals.estimate(values, companions=others)
    other = intervals.estimate(12.87 * values[::-1], companions=others.to_numpy()[::-1] / 88.4)
    assert other.upper == pytest.approx(12.87 * fit.upper, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda others: {"companions": others[1:]}, "one row per value"),
        (lambda others: {"companions": "TSH"}, "one row per value"),
        (lambda others: {"companions": others[::-1]}, "same order"),
        (lambda others: {"companions": others.assign(sex="F")}, "'sex' of companions"),
        (lambda others: {"companions": others, "method": "refiner"}, "cannot use companions"),
        (lambda others: {"companions": others, "counts": np.ones(N)}, "counts"),
    ],
)
def test_bad_companions(change, message):
    values, others = panel()
    with pytest.raises(InputError, match=message):
        intervals.estimate(pd.Series(values), **change(others))


@pytest.mark.parametrize(
    "written",
    [
        lambda x: np.exp(x) + 3,
        lambda x: x > 1.3,
        lambda x: np.minimum(95 - 20 * x, 90).round(),
        lambda x: [f"{v:.1f}" if v >= 9 else "<9" for v in np.exp(1 + x)],
    ],
    ids=["lopsided", "positive or negative", "capped", "censored"],
)
def test_a_correlated_companion_that_is_no_bell_does_not_narrow_the_interval(written):
    values, others = panel(sick_share=0, correlation=0.65, tests=3)
    companions = {name: written((column - 100) / 10) for name, column in others.items()}
    fit = intervals.estimate(values, companions=companions)
    assert error(fit) < 0.08
    assert fit.trustworthy


def test_the_results_own_flag_is_not_used():
    values, _ = panel(sick_share=0)
    low, high = values < 13, values > 30
    flags = {"abnormal": low | high, "side": 1 * high - low}
    fit = intervals.estimate(values, companions=flags)
    assert fit.companions.too_close == tuple(flags)
    assert fit.upper == intervals.estimate(values).upper


def test_reflex_testing_has_a_caution_but_a_rare_test_has_none():
    values, others = panel(sick_share=0.1, tests=1)

    def causes(ordered):
        fit = intervals.estimate(np.where(ordered, values, np.nan), companions=others)
        return [caution.cause for caution in fit.cautions]

    rarely = np.arange(N) % 8 == 0
    assert "reflex testing" in causes(rarely | (others["test 0"] > 120))
    assert "reflex testing" not in causes(rarely)
