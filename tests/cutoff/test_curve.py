import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

from thyrolib import InputError, cutoff


@pytest.fixture(scope="module")
def people():
    rng, n = np.random.default_rng(0), 8000
    z, site = rng.normal(size=(2, n)), rng.choice(list("abc"), n)
    x, age = np.exp(0.7 * z[0]), 50 + 8 * z[1] + 4 * z[0]
    risk = expit(-2 + 0.6 * np.log2(x) + 0.05 * (age - 50) + 0.5 * (site == "b"))
    return pd.DataFrame({"x": x, "age": age, "site": site, "y": 1 * (rng.random(n) < risk)})


def wald(formula, people, rows):
    model = smf.logit(f"y ~ {formula} + age + site", people).fit(disp=0)
    return np.exp(pd.concat([model.params, model.conf_int()], axis=1).filter(like=rows, axis=0))


def test_odds_ratios_match_statsmodels(people):
    fit = cutoff.dose_response(people.x, people.y, people[["age", "site"]])
    expected = pd.concat(
        [wald("np.log2(x)", people, "log2"), wald("I(x / x.std())", people, "std")]
    )
    assert fit.summary().to_numpy() == pytest.approx(expected.to_numpy(), rel=0.001)
    expected = wald("fifth", people.assign(fifth=pd.qcut(people.x, 5)), "fifth")
    table = fit.table(groups=5)
    assert table.iloc[1:, -3:].to_numpy() == pytest.approx(expected.to_numpy(), rel=0.001)
    assert table.people.tolist() == [1600] * 5
    assert (fit.shape, fit.cautions) == ("rising", ())
    curve = fit.odds_ratios([0.5, 1, 2], reference=1)
    assert curve.odds_ratio.tolist() == pytest.approx(np.exp([-0.6, 0, 0.6]), rel=0.1)


def test_the_curve_matches_a_statsmodels_spline():
    rng, at = np.random.default_rng(0), pd.DataFrame({"x": np.linspace(-2, 2, 9)})
    x = rng.normal(size=50_000)
    rows = pd.DataFrame({"x": x, "y": 1 * (rng.random(x.size) < expit(-3 + 0.5 * x**2))})
    expected = smf.logit("y ~ bs(x, df=6)", rows).fit(disp=0).predict(at)
    fit = cutoff.dose_response(rows.x, rows.y)
    assert fit.curve(at.x).risk.tolist() == pytest.approx(expected.tolist(), rel=0.05)
    assert "misleads" in fit.cautions[0]
    assert fit.summary().loc["odds_ratio_per_doubling"].isna().all()


def test_the_band_covers_the_truth():
    rng, at, covered = np.random.default_rng(0), np.linspace(-2, 2, 15), []
    for _ in range(60):
        x = rng.normal(size=2000)
        band = cutoff.dose_response(x, rng.random(2000) < expit(-2 + np.sin(1.5 * x))).curve(at)
        covered.append(pd.Series(expit(-2 + np.sin(1.5 * at)), at).between(band.low, band.high))
    assert 0.91 < np.mean(covered) < 0.99


def test_what_the_data_cannot_settle_is_left_blank_or_said(people):
    x = np.append(people.x.where(people.x > 0.7, 0), 1e4)
    fit = cutoff.dose_response(x, np.append(people.y * (people.x > 0.7), 0))
    assert fit.curve([1, 500]).risk.isna().tolist() == [False, True]
    assert fit.table().odds_ratio.isna().tolist() == [False, True, True, True]
    assert "results of zero" in repr(fit) and "1 far beyond" in repr(fit)


@pytest.mark.parametrize("marker", [[0, 1] * 20, [1, 2, 3, 4] * 10, [5] * 39 + [1], [0] * 39 + [7]])
def test_a_marker_of_few_values_is_fitted(marker):
    fit = cutoff.dose_response(marker, [0, 0, 1, 0, 1] * 8)
    assert fit.table().people.sum() == 40
    assert fit.curve().stack().between(0, 1).all()
    assert fit.shape == "flat"


def test_a_separating_marker_has_no_odds_ratio():
    marker = np.arange(1.0, 101)
    fit = cutoff.dose_response(marker, marker > 70)
    assert fit.summary().isna().all(axis=None)
    assert any("separates" in caution for caution in fit.cautions)
    with pytest.raises(InputError, match="reference must lie"):
        fit.odds_ratios(reference=500)


def test_the_ripple_beside_a_large_step_is_no_turn():
    for seed in range(15):
        rng = np.random.default_rng(seed)
        z = rng.normal(size=50_000)
        outcome = rng.random(z.size) < np.where(z > 0.3, 0.88, 0.018)
        assert cutoff.exact_posterior(np.exp(z).round(2), outcome).evidence.shape == "a step"


def test_a_turn_that_overrules_a_step_is_not_said_to_fit_better():
    marker = np.arange(2000.0)
    outcome = np.where(marker < 1500, marker % 50 == 49, marker % 10 > 0)
    outcome[:60:4] = True
    evidence = cutoff.exact_posterior(marker, outcome).evidence
    assert evidence.log10_against_smooth > 0
    assert "raised at both ends, which one step cannot show" in evidence.verdict
