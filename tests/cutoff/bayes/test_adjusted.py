import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit, log_expit, logit, softmax

from thyrolib import InputError, cutoff

OTHERS = ["clinic", "age", "bmi", "smoker", "parity"]


@pytest.fixture(scope="module")
def women():
    return cutoff.simulate_confounding(size=3000, odds_ratio=3)


def adjust(women, **options):
    options = {"covariates": women[OTHERS]} | options
    return cutoff.adjusted_posterior(women.tsh, women.preterm, **options)


def test_adjustment_removes_a_confounders_step_and_keeps_a_real_one():
    false, real = (cutoff.simulate_confounding(size=5000, odds_ratio=each) for each in (1, 8))
    assert adjust(false, covariates=None).evidence.supports_cutoff
    assert adjust(false).evidence.finding == "none"
    fit = adjust(real)
    assert fit.evidence.supports_cutoff
    assert fit.summary()["mean"].tolist() == pytest.approx([3.5, 8], rel=0.25)


def test_odds_ratio_at_a_fixed_cutoff_matches_statsmodels(women):
    model = smf.logit("I(1 * preterm) ~ I(1 * (tsh > 3.5)) + " + "+".join(OTHERS), women).fit(
        disp=0
    )
    name = "I(1 * (tsh > 3.5))"
    expected = np.exp([model.params[name], *model.conf_int().loc[name]])
    assert adjust(women).odds_ratio_at(3.5).tolist() == pytest.approx(expected, rel=0.005)
    pinned = adjust(women, prior=cutoff.UniformPrior(3.501, 3.502)).summary()
    assert pinned.loc["odds_ratio"].tolist() == pytest.approx(expected, rel=0.03)


def test_matches_weighted_draws_from_the_prior_in_a_small_cohort():
    rng, n = np.random.default_rng(0), 300_000
    x, z = rng.integers(0, 10, 60).astype(float), rng.normal(size=60)
    y = rng.random(60) < expit(-1.5 + 2 * (x > 6) + 0.7 * z)
    cut, p2, slope = rng.uniform(0, 9, n), rng.random(n), rng.normal(0.7, 0.8, n)
    p1 = p2 * rng.random(n)
    log_weight = ((slope - 0.7) / 0.8) ** 2 / 2 - (slope / 5) ** 2 / 2
    for value, other, sign in zip(x, (z - z.mean()) / z.std(), 2 * y - 1, strict=True):
        log_weight += log_expit(sign * (logit(np.where(value > cut, p2, p1)) + slope * other))
    weights, ratio = softmax(log_weight), logit(p2) - logit(p1)
    fit = cutoff.adjusted_posterior(
        x, y, covariates=pd.DataFrame({"z": z}), prior=cutoff.UniformPrior(0, 9)
    )
    for name, draws in {"cutoff": cut, "log_odds_ratio": ratio}.items():
        found = fit.distributions[name]
        shares = [weights[draws < each].sum() for each in found.quantile([0.025, 0.5, 0.975])]
        assert shares == pytest.approx([0.025, 0.5, 0.975], abs=0.025)
        assert found.mean == pytest.approx(weights @ draws, abs=0.1)


def test_an_idle_covariate_leaves_the_exact_answer(step):
    exact = cutoff.exact_posterior(*step)
    noise = pd.DataFrame({"noise": np.random.default_rng(0).normal(size=1538), "constant": "a"})
    for covariates in (None, noise[["constant"]], noise):
        fit = cutoff.adjusted_posterior(*step, covariates=covariates)
        assert fit.cutoff == pytest.approx(exact.cutoff, abs=0.01)
        for factor in ("log10_against_none", "log10_against_smooth"):
            expected = getattr(exact.evidence, factor)
            assert getattr(fit.evidence, factor) == pytest.approx(expected, abs=0.2)


def test_units_order_spelling_and_direction_change_nothing(women):
    other = women[::-1].assign(
        tsh=-women.tsh,
        age=(women.age * 365).astype(str),
        clinic=women.clinic.map({"Routine": " a", "High-risk": "B"}),
    )
    other.loc[other.index[:99], "clinic"] = other.clinic.iloc[:99].str.upper()
    high, low = adjust(women).summary(), adjust(other, direction="low").summary()
    assert -low.loc["cutoff", "mean"] == pytest.approx(high.loc["cutoff", "mean"], abs=0.005)
    assert low.loc["odds_ratio"].tolist() == pytest.approx(
        high.loc["odds_ratio"].tolist(), rel=0.01
    )


def test_missing_covariates_are_counted(women):
    holed = women.assign(
        age=women.age.mask(women.index < 30), clinic=women.clinic.mask(women.index % 100 == 0, "")
    )
    fit = adjust(holed)
    assert (fit.sample.dropped, fit.sample.missing["age"]) == (59, 30)
    assert "30 without clinic" in repr(fit)


def test_perfect_separation_is_a_step(women):
    few = women[:43].assign(preterm=women.tsh > 2)
    fit = adjust(few, covariates=few[["age"]])
    assert fit.evidence.supports_cutoff
    assert np.isfinite(fit.summary()).all(axis=None)


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (lambda women: women[["age", "tsh"]], "'tsh' is the marker"),
        (lambda women: women[["preterm"]], "is the outcome"),
        (lambda women: women[["age"]][:5], "row for each"),
        (lambda women: women[["age"]][::-1], "same order"),
        (lambda women: women[["age", "age"]], "once"),
        (lambda women: ["age"], "DataFrame"),
        (lambda women: women[["age"]] * np.nan, "3000 without age"),
        (lambda women: women[["age"]] * np.inf, "finite"),
        (lambda women: women.age.astype(object).mask(women.index < 3, "old"), "'old'"),
        (lambda women: pd.DataFrame({"id": "P" + women.index.astype(str)}), "3000 categories"),
        (lambda women: women.age.round().astype(str).str.replace(".", ","), "must hold numbers"),
        (lambda women: pd.to_datetime(women.parity), "dates"),
    ],
)
def test_bad_covariates_are_named(women, covariates, message):
    with pytest.raises(InputError, match=message):
        adjust(women, covariates=covariates(women))


def test_bands_are_categories_and_not_censored_numbers(women, tmp_path):
    bands = pd.DataFrame({"band": np.where(women.clinic == "Routine", "<25", "≥25")})
    bands.assign(tsh=women.tsh, y=women.preterm).to_csv(tmp_path / "bands.csv", index=False)
    cohort = cutoff.read_cohort(tmp_path / "bands.csv", "tsh", "y", covariates=["band"])
    saved = cohort.covariates.sort_index()
    expected = adjust(women, covariates=women[["clinic"]]).odds_ratio_at(3.5)
    for covariates in (bands, saved):
        found = adjust(women, covariates=covariates).odds_ratio_at(3.5)
        assert found.tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize(
    ("covariate", "message"),
    [
        (lambda women: women.age.mask(women.index < 30, 999), "far from the rest in 30"),
        (lambda women: women.age - 100 * women.preterm, "tells every outcome"),
        (lambda women: women.clinic.mask(women.preterm, "Neonatal"), "tells every outcome"),
        (lambda women: pd.Series(women.index % 100, dtype="category"), "need 99 coefficients"),
    ],
)
def test_a_covariate_that_defeats_adjustment_is_named(women, covariate, message):
    women = women[:2000]
    curve = cutoff.dose_response(women.tsh, women.preterm, covariate(women))
    assert message in curve.cautions[0]


def test_only_such_covariates_bring_a_caution(women):
    assert not adjust(women, covariates=women.drop(columns=["tsh", "preterm"])).cautions
    coded = women.age.mask(women.index < 30, 999)
    assert "far from the rest" in adjust(women, covariates=coded).cautions[0]
