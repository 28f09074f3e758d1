"""EM, kosmic and refineR, against independent calculations and the R packages' results."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn.mixture import GaussianMixture

from thyrolib import intervals
from thyrolib.intervals import kosmic
from thyrolib.intervals.core.kernels import normal_cdf


def test_the_tabulated_normal_cdf():
    z = np.r_[-np.inf, np.linspace(-9, 9, 1001), np.inf]
    assert [normal_cdf(value) for value in z] == pytest.approx(special.ndtr(z), abs=5e-7)


def test_em_agrees_with_scikit_learn_on_the_same_scale():
    rng = np.random.default_rng(0)
    results = np.r_[rng.normal(16, 2, 4000), rng.normal(8, 1, 400), rng.normal(25, 2, 600)]
    model = intervals.estimate(results, method="em").model
    mixture = GaussianMixture(3, tol=1e-7, max_iter=500, means_init=[[0], [2], [-2]])
    mixture.fit(model.scale.z_score(results)[:, None])
    assert model.weights == pytest.approx(mixture.weights_, abs=0.005)
    assert model.means == pytest.approx(mixture.means_.ravel(), abs=0.02)
    assert model.sds == pytest.approx(np.sqrt(mixture.covariances_.ravel()), abs=0.02)
    total = sum(part.share * part.cdf(np.array([12.0, 20.0])) for part in model.parts())
    assert total == pytest.approx([np.mean(results < 12), np.mean(results < 20)], abs=0.01)


def test_em_cuts_up_a_healthy_population_and_says_so():
    samples = np.random.default_rng(0).normal(16, 2, (10, 5000)).round(1)
    fits = [intervals.estimate(sample, method="em") for sample in samples]
    assert np.median([fit.upper - fit.lower for fit in fits]) < 0.95 * 2 * 3.92
    assert not any(fit.trustworthy for fit in fits)


def test_kosmics_shortcuts_give_the_cost_as_published():
    rng = np.random.default_rng(0)
    sample = np.r_[rng.normal(0, 1, 900), rng.normal(3, 1, 100)]
    z = np.r_[-np.inf, np.linspace(-2.5, 4, 40), np.inf]
    observed = np.array([np.mean(sample < value) for value in z])
    pairs = kosmic._truncation_pairs(observed)
    witnesses = np.repeat(np.r_[pairs[:, 0], 0][:, None], 3, axis=1)

    def published(model, low, high):
        stretch = (observed[high] - observed[low]) / (model[high] - model[low])
        gap = observed[low] + stretch * (model - model[low]) - observed
        total = np.abs(gap[low : high + 1]).max() + (-gap[: low + 1]).max() + gap[high:].max()
        return total / np.sqrt(observed[high] - observed[low])

    for mean, log_sd in rng.normal(0, 0.2, (20, 2)):
        costs = [published(stats.norm.cdf(z, mean, np.exp(log_sd)), *pair) for pair in pairs]
        found, _ = kosmic._cost(z, observed, pairs, mean, log_sd, witnesses)
        assert found == pytest.approx(min(costs), abs=1e-5)


def test_kosmic_truncates_between_the_published_percentiles():
    rng = np.random.default_rng(0)
    results = np.r_[rng.normal(16, 2, 17_000), rng.normal(26, 3, 3000)].round(1)
    fit = intervals.estimate(results, method="kosmic")
    low, high = (np.mean(results < end) for end in fit.model.truncation)
    assert 0.04 < low < 0.31
    assert 0.69 < high < 0.87
    assert fit.healthy_share == pytest.approx(0.85, abs=0.02)
    assert [caution.cause for caution in fit.cautions] == ["second peak"]


def heavily_mixed(seed):
    rng = np.random.default_rng(seed)
    return np.r_[rng.normal(16, 2, 12_000), rng.normal(24, 3, 8000)].round(1)


def test_kosmic_says_when_no_range_is_clean():
    fit = intervals.estimate(heavily_mixed(0), method="kosmic")
    assert fit.upper > 22
    assert "No truncation interval" in " ".join(fit.cautions)


# refineR 2.0.0: fit <- findRI(x); getRI(fit)$PointEst; fit$P
@pytest.mark.parametrize(
    ("seed", "expected", "share"), [(0, (12.439, 21.161), 0.655), (1, (12.266, 20.782), 0.653)]
)
def test_refiner_agrees_with_r(seed, expected, share):
    fit = intervals.estimate(heavily_mixed(seed), method="refiner")
    assert (fit.lower, fit.upper) == pytest.approx(expected, abs=0.3)  # 0.15 SD
    assert fit.healthy_share == pytest.approx(share, abs=0.01)


@pytest.mark.parametrize("method", ["kosmic", "refiner"])
def test_no_model_puts_the_healthy_below_zero(method):
    for seed in range(12):
        rng = np.random.default_rng(seed)
        sick = np.abs(rng.normal([8, 45], [6, 15], (250, 2)))
        results = np.append(rng.lognormal(3.1, 0.4, 500), sick).round()
        assert intervals.estimate(results, method=method).model.healthy.cdf(0) < 0.0011


def test_refiners_shift_recovers_a_shifted_tail():
    healthy = stats.lognorm(0.45, loc=110, scale=55)
    rng = np.random.default_rng(0)
    results = np.r_[healthy.rvs(45_000, rng), rng.normal(380, 70, 5000)].round()
    plain, shifted = (intervals.estimate(results, method="refiner", shift=s) for s in (False, True))
    assert healthy.cdf(plain.upper) < 0.94
    assert healthy.cdf(shifted.upper) == pytest.approx(0.975, abs=0.01)
    assert shifted.model.healthy.shift == pytest.approx(110, abs=20)


def test_refiner_agrees_with_r_on_ribench(shared):
    sets = pd.read_csv(shared("ribench/sets.csv"), index_col="set")
    recorded = pd.read_csv(shared("peers/ribench.csv"), index_col="set")
    recorded = recorded.query("method == 'refineR'")["upper"].rename("upper_r")
    recorded = sets.join(recorded, how="inner")
    recorded = recorded.query("pathological_fraction <= 0.3").iloc[::3]
    wanted = [("set", "in", recorded.index.tolist())]
    histograms = pd.read_parquet(shared("ribench/histograms.parquet"), filters=wanted)
    distances = []
    for number, rows in histograms.groupby("set"):
        fit = intervals.estimate(rows["value"], counts=rows["count"], method="refiner")
        truth = recorded.loc[number]
        uppers = special.boxcox(
            np.r_[fit.upper, truth["upper_r"]] - truth["shift"], truth["lambda"]
        )
        distances.append(np.ptp(uppers) / truth["sigma"])
    assert len(distances) > 60
    assert np.median(distances) < 0.05


def test_a_confidence_interval_holds_its_own_estimate():
    fit = intervals.estimate(heavily_mixed(0), method="hoffmann")
    elsewhere = intervals.estimate(heavily_mixed(0) + 5, method="hoffmann").model
    ci = replace(fit, refit=lambda table: elsewhere).confidence_interval(resamples=20)
    assert ci.upper == pytest.approx((fit.upper, elsewhere.quantile(0.975)))
