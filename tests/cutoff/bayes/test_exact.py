import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, cutoff


@pytest.mark.parametrize(
    ("name", "kind"), [("weighted_sum", cutoff.WeightedSumPrior), ("mixture", cutoff.MixturePrior)]
)
def test_matches_independent_integration(case, shared, name, kind):
    label, marker, outcome = case
    known = pd.read_csv(shared("cutoff/exact_posterior.csv"), index_col=[0, 1]).loc[label, name]
    prior = kind(vague=(0, 10), informative=(2, 4))
    summary = cutoff.exact_posterior(marker, outcome, prior=prior).summary()
    assert summary.loc["cutoff"].tolist() == pytest.approx(known.tolist()[:3], abs=0.001)
    assert summary["mean"].tolist()[1:] == pytest.approx(known.tolist()[3:], abs=0.0003)


def test_matches_weighted_draws_from_the_prior_with_ties(paper_prior):
    marker, outcome = np.array([1, 1, 2, 3, 3, 3, 5, 5, 8]), np.array([0, 0, 1, 0, 0, 1, 1, 1, 0])
    first, second, w, p2, ratio = np.random.default_rng(0).random((5, 400_000))
    draws = {"cutoff": w * 10 * first + (1 - w) * (2 + 2 * second), "p1": ratio * p2, "p2": p2}
    risk = np.where(marker[:, None] > draws["cutoff"], p2, draws["p1"])
    weights = np.where(outcome[:, None], risk, 1 - risk).prod(axis=0)
    summary = cutoff.exact_posterior(marker, outcome, prior=paper_prior).summary(level=0.8)
    for name, values in draws.items():
        ends = np.quantile(values, [0.1, 0.9], weights=weights, method="inverted_cdf")
        expected = [np.average(values, weights=weights), *ends]
        assert summary.loc[name].tolist() == pytest.approx(expected, rel=0.01)


def test_intervals_are_calibrated(paper_prior):
    coverage = cutoff.prior_coverage(paper_prior, size=41, repeats=1000)
    assert coverage.between(0.93, 0.97).all()


def test_low_direction_mirrors_high(step):
    marker, outcome = step
    high = cutoff.exact_posterior(marker, outcome, prior=cutoff.UniformPrior(1, 6)).summary()
    mirror = cutoff.UniformPrior(14, 19)
    low = cutoff.exact_posterior(20 - marker, outcome, prior=mirror, direction="low").summary()
    assert (20 - low.loc["cutoff", ["mean", "high", "low"]]).tolist() == pytest.approx(
        high.loc["cutoff"].tolist()
    )
    assert low[1:].to_numpy() == pytest.approx(high[1:].to_numpy(), abs=1e-4)


@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_default_prior_follows_the_unit(step, factor):
    marker, outcome = step
    fit, scaled = (cutoff.exact_posterior(marker * each, outcome) for each in (1, factor))
    assert (fit.prior.low, fit.prior.high) == (marker.min(), marker.max())
    assert scaled.cutoff / factor == pytest.approx(fit.cutoff)
    assert scaled.evidence.verdict == fit.evidence.verdict


@pytest.mark.parametrize(("below", "above", "finding"), [(0.05, 0.3, "step"), (1, 0, "opposite")])
def test_a_million_rows_do_not_underflow(below, above, finding):
    rng = np.random.default_rng(0)
    marker = rng.uniform(0, 10, 1_000_000).round(4)
    fit = cutoff.exact_posterior(
        marker, rng.random(marker.size) < np.where(marker > 3, above, below)
    )
    assert np.isfinite(fit.summary()).all(axis=None)
    assert fit.evidence.finding == finding
    if finding == "step":
        assert fit.summary()["mean"].tolist() == pytest.approx([3, below, above], abs=0.002)


def test_missing_rows_are_dropped_and_counted():
    marker = pd.Series([1, None, 2, 3, 4, 5], dtype="Float64")
    fit = cutoff.exact_posterior(marker, [False, True, False, None, True, True])
    assert fit.summary().equals(cutoff.exact_posterior([1, 2, 4, 5], [0, 0, 1, 1]).summary())
    assert fit.sample.dropped == 2
    assert "2 incomplete rows dropped" in repr(fit)


def test_a_prior_that_misses_the_step_is_reported(step, paper_prior):
    assert cutoff.exact_posterior(*step, prior=paper_prior).cautions == ()
    assert "near 3.7" in repr(cutoff.exact_posterior(*step, prior=cutoff.UniformPrior(0, 2)))


@pytest.mark.parametrize(
    ("marker", "outcome", "options", "cause"),
    [
        ([1, 2, 3], [0, 1, 2], {}, "binary"),
        ([1, 2], ["no", "yes"], {}, "binary"),
        ([1, 2], [1, 1], {}, "both classes"),
        ([2, 2], [0, 1], {}, "constant"),
        ([1, 2, 3], [0, 1], {}, "equal lengths"),
        ([], [], {}, "complete"),
        ([1, np.inf], [0, 1], {}, "finite"),
        (["low", "2"], [0, 1], {}, "numbers.*'low'"),
        ([[1, 2], [3, 4]], [0, 1], {}, "one column"),
        (pd.Series([1, 2]), pd.Series([0, 1], index=[1, 0]), {}, "same order"),
        ([11, 12], [0, 1], {"prior": cutoff.UniformPrior(0, 11)}, "excludes all the data"),
        ([1, 2], [0, 1], {"prior": (0, 10)}, "UniformPrior"),
        ([1, 2], [0, 1], {"direction": "auto"}, "direction"),
    ],
)
def test_bad_input_is_named(marker, outcome, options, cause):
    with pytest.raises(InputError, match=cause):
        cutoff.exact_posterior(marker, outcome, **options)


def test_a_prior_far_wider_than_the_data_is_reported(step):
    marker, outcome = step
    prior = cutoff.MixturePrior(vague=(0, 10), informative=(2, 4))
    assert not cutoff.exact_posterior(marker, outcome, prior=prior).cautions
    (caution,) = cutoff.exact_posterior(marker / 1000, outcome, prior=prior).cautions
    assert "understated" in caution
