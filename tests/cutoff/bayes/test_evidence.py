import numpy as np
import pytest
from scipy.special import expit

from thyrolib import cutoff, datasets


def test_bayes_factors_match_averages_over_the_priors():
    women = cutoff.simulate_scenario("Step", size=60, seed=2)
    x, y = women.tsh.to_numpy()[:, None], women.preterm.to_numpy()[:, None]
    rng, n = np.random.default_rng(0), 100_000

    def average(risk):
        return np.where(y, risk, 1 - risk).prod(axis=0).mean()

    p2 = rng.random(n)
    p1 = p2 * rng.random(n)
    either, slope = np.where(rng.random(n) < 0.5, p1, p2), np.abs(rng.normal(0, 5, n))
    step = average(np.where(x > rng.uniform(x.min(), x.max(), n), p2, p1))
    smooth = np.mean(
        [
            average(expit(np.log(either / (1 - either)) + slope * (z - z.mean()) / z.std()))
            for z in (x, np.log(x), x.clip(*np.quantile(x, [0.025, 0.975])))
        ]
    )
    evidence = cutoff.exact_posterior(women.tsh, women.preterm).evidence
    assert evidence.log10_against_none == pytest.approx(np.log10(step / average(either)), abs=0.03)
    assert evidence.log10_against_smooth == pytest.approx(np.log10(step / smooth), abs=0.03)


@pytest.mark.parametrize(
    ("scenario", "finding"), [("Step", "step"), ("Smooth", "smooth"), ("No association", "none")]
)
def test_every_result_carries_the_right_verdict(scenario, finding):
    women = cutoff.simulate_scenario(scenario, size=5000)
    for method in (
        cutoff.exact_posterior,
        cutoff.youden_cutoff,
        cutoff.psi_cutoff,
        cutoff.validate,
    ):
        result = method(women.tsh, women.preterm)
        assert result.evidence.finding == finding
        assert ("do not support a cutoff" in repr(result)) == (finding != "step")


@pytest.mark.parametrize("risk", [0.003, 0.08, 0.95])
def test_noise_is_seldom_called_a_step(risk):
    rng = np.random.default_rng(0)
    fits = [
        cutoff.exact_posterior(rng.lognormal(size=3000).round(1), rng.random(3000) < risk)
        for _ in range(40)
    ]
    assert sum(fit.evidence.supports_cutoff for fit in fits) <= 1


@pytest.mark.parametrize(("direction", "slope"), [("high", 1), ("low", -1)])
def test_smooth_risk_recovers_a_logistic_curve(direction, slope):
    rng, at = np.random.default_rng(0), np.array([-1.5, 0, 2])
    marker = rng.normal(size=30_000)
    outcome = rng.random(marker.size) < expit(slope * marker - 1)
    evidence = cutoff.exact_posterior(marker, outcome, direction=direction).evidence
    assert evidence.smooth_risk(at) == pytest.approx(expit(slope * at - 1), abs=0.015)


def test_extreme_results_do_not_turn_a_slope_into_a_step():
    rng = np.random.default_rng(0)
    marker = np.concatenate(
        [rng.lognormal(0.5, 0.7, 10_000), rng.lognormal(3, 1, 200), np.zeros(250)]
    )
    outcome = rng.random(marker.size) < np.interp(marker, [2.5, 9], [0.05, 0.6])
    assert cutoff.exact_posterior(marker, outcome).evidence.finding == "smooth"


def test_garvan_keeps_its_zeros_and_is_smooth():
    patients = datasets.load_garvan()
    fit = cutoff.exact_posterior(patients.tsh, patients.hypothyroid)
    assert fit.sample.dropped == patients.tsh.isna().sum()
    assert fit.evidence.finding == "smooth"
