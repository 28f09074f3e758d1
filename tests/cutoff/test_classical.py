from fractions import Fraction

import joblib
import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, cutoff, metrics
from thyrolib.cutoff import optima

METHODS = {"youden": cutoff.youden_cutoff, "psi": cutoff.psi_cutoff}


@pytest.mark.parametrize("criterion", METHODS)
def test_matches_optimalcutpoints(case, shared, criterion):
    label, marker, outcome = case
    r = pd.read_csv(shared("cutoff/r_results.csv"), index_col=[0, 1]).loc[label, criterion]
    fit = METHODS[criterion](marker, outcome)
    for name in ("first_positive_value", "sensitivity", "specificity", "ppv", "npv"):
        assert getattr(fit, name) == pytest.approx(r[name], abs=1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_matches_trying_every_cutoff_in_exact_arithmetic(seed):
    rng = np.random.default_rng(seed)
    marker, outcome = rng.integers(6, size=14), rng.permutation(14) < 6

    def gap(of, by):
        return Fraction(int(of[by].sum()), int(by.sum())) - Fraction(
            int(of[~by].sum()), int((~by).sum())
        )

    candidates = np.unique(marker)[:-1]
    youden = max(candidates, key=lambda value: gap(marker > value, outcome))
    psi = max(candidates, key=lambda value: gap(outcome, marker > value))
    assert (
        cutoff.youden_cutoff(marker, outcome).cutoff
        == youden
        == metrics.youden_threshold(marker, outcome)
    )
    assert cutoff.psi_cutoff(marker, outcome).cutoff == psi


def test_bootstrap_matches_resampling_the_rows():
    women = cutoff.simulate_scenario("Step", size=400)
    marker, outcome = women.tsh.to_numpy(), women.preterm.to_numpy()
    rows = np.random.default_rng(0).integers(400, size=(1000, 400))
    refits = [cutoff.youden_cutoff(marker[each], outcome[each]) for each in rows]
    table = cutoff.youden_cutoff(marker, outcome).confidence_interval(level=0.8).table
    assert table.loc["cutoff", "low"] == pytest.approx(
        np.quantile([f.cutoff for f in refits], 0.1), rel=0.1
    )
    assert table.loc["ppv", ["low", "high"]].tolist() == pytest.approx(
        np.quantile([f.ppv for f in refits], [0.1, 0.9]), abs=0.02
    )


def test_low_direction_mirrors_high(step):
    marker, outcome = step
    high = cutoff.youden_cutoff(marker, outcome).confidence_interval(resamples=100).table
    low = cutoff.youden_cutoff(-marker, outcome, direction="low").confidence_interval(resamples=100)
    assert (-low.table.loc["cutoff", ["estimate", "high", "low"]]).tolist() == high.loc[
        "cutoff"
    ].tolist()


def test_resamples_without_an_event_are_counted():
    intervals = cutoff.psi_cutoff(np.arange(40), np.arange(40) == 35).confidence_interval()
    assert intervals.skipped / intervals.resamples == pytest.approx((39 / 40) ** 40, abs=0.03)
    assert intervals.table.notna().all(axis=None)


def test_bootstrap_does_not_depend_on_the_workers(step):
    fit = cutoff.youden_cutoff(*step)
    alone = fit.confidence_interval(resamples=400).table
    with joblib.parallel_config(backend="threading", n_jobs=2):
        assert fit.confidence_interval(resamples=400).table.equals(alone)


@pytest.mark.parametrize(("name", "value"), [("level", 95), ("resamples", 5)])
def test_bad_option_is_named(step, name, value):
    with pytest.raises(InputError, match=name):
        cutoff.youden_cutoff(*step).confidence_interval(**{name: value})


@pytest.mark.parametrize(("direction", "sign"), [("high", 1), ("low", -1)])
def test_a_perfect_share_of_a_few_is_not_called_certain(direction, sign):
    outcome = np.arange(200) >= 196
    fit = cutoff.psi_cutoff(sign * np.arange(200), outcome, direction=direction)
    ppv = fit.confidence_interval(resamples=200).table.loc["ppv"]
    assert ppv.tolist() == pytest.approx([1, 0.555, 1], abs=0.001)  # Jeffreys, 4 of 4


@pytest.mark.parametrize(("direction", "sign"), [("high", 1), ("low", -1)])
@pytest.mark.parametrize("target", [{"sensitivity": 0.8}, {"specificity": 0.95}, {"cost_ratio": 6}])
def test_a_targeted_cutoff_is_the_best_of_all_that_qualify(step, direction, sign, target):
    x, y = (column.to_numpy() for column in step)
    positive = x > np.unique(x)[:-1, None]
    se, sp = positive[:, y].mean(axis=1), 1 - positive[:, ~y].mean(axis=1)
    merit = {
        "sensitivity": np.where(se >= 0.8, sp + 1e-6 * se, 0),
        "specificity": np.where(sp >= 0.95, se + 1e-6 * sp, 0),
        "cost_ratio": 6 * positive[:, y].sum(axis=1) - positive[:, ~y].sum(axis=1),
    }[next(iter(target))]
    fit = cutoff.targeted_cutoff(sign * x, y, direction=direction, **target)
    assert fit.cutoff == sign * np.unique(x)[merit.argmax()]
    _, low, high = fit.confidence_interval(resamples=200).table.loc["cutoff"]
    assert low <= fit.cutoff <= high


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({}, "one of"),
        ({"sensitivity": 0.9, "cost_ratio": 2}, "one of"),
        ({"sensitivity": 90}, "0.9 for 90%"),
        ({"cost_ratio": -1}, "positive number"),
        ({"sensitivity": 1}, "within reach"),
        ({"cost_ratio": 0.1}, "nobody"),
        ({"cost_ratio": 50}, "everybody"),
    ],
)
def test_a_target_that_cannot_be_met_is_refused(target, message):
    with pytest.raises(InputError, match=message):
        cutoff.targeted_cutoff([1, 2, 3, 4, 5], [1, 0, 1, 1, 0], **target)


@pytest.mark.parametrize(("direction", "sign"), [("high", 1), ("low", -1)])
def test_a_targets_interval_is_that_of_a_quantile(direction, sign):
    marker = np.arange(1.0, 201)
    outcome = marker % 2 == 0

    def interval(**target):
        fit = cutoff.targeted_cutoff(sign * marker, outcome, direction=direction, **target)
        table = fit.confidence_interval(resamples=100).table
        return sorted(sign * table.loc["cutoff", ["low", "high"]])

    # The exact 95% interval for the median of 100 runs from the 40th to the 61st.
    assert interval(specificity=0.5) == [79, 121]
    assert interval(sensitivity=0.5) == [79, 122]
    # Of 100 events, none falls below the first percentile in 37% of cohorts.
    assert interval(sensitivity=0.99)[0] == -np.inf
    assert interval(specificity=0.99)[1] == np.inf


def test_a_target_met_by_every_event_has_an_exact_lower_bound():
    marker = np.arange(100.0)
    fit = cutoff.targeted_cutoff(marker, marker % 5 == 4, sensitivity=0.99)
    low = fit.confidence_interval(resamples=100).table.loc["sensitivity", "low"]
    assert low == pytest.approx(0.025 ** (1 / 20))


@pytest.mark.parametrize(
    "aim",
    [("Youden", None), ("PSI", None), ("Sensitivity", 0.9), ("Specificity", 1), ("Cost", 2.5)],
)
@pytest.mark.parametrize(("size", "slope"), [(2, 0), (7, 1), (300, 0), (300, 2), (300, -2)])
def test_branch_and_bound_finds_each_resamples_own_optimum(aim, size, slope):
    rng, values = np.random.default_rng(size), np.arange(float(size))
    shares = np.exp(np.outer([slope, 0], values / size)).ravel()
    counts = rng.multinomial(size + 3, shares / shares.sum(), 60).reshape(-1, 2, size)
    counts = counts[counts.any(axis=2).all(axis=1)]
    below = np.pad(counts.cumsum(axis=2), [(0, 0), (0, 0), (1, 0)])

    def lower_half(_, column, low, middle, high):
        return (below[column, :, middle] - below[column, :, low]).T

    expected = [
        optima.optimum(metrics.Tally(values[there], *each[:, there]), *aim)
        for each in counts
        if (there := each.any(axis=0)).sum() > 1
    ]
    found = optima.search(values, counts.sum(axis=2).T, lower_half, *aim)
    np.testing.assert_allclose(found, expected)
