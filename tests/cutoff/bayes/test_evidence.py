import numpy as np
import pytest
from scipy.special import expit

from thyrolib import cutoff, datasets


def test_the_bayes_factor_matches_an_average_over_the_priors():
    women = cutoff.simulate_scenario("Step", size=60, seed=2)
    x, y = women.tsh.to_numpy()[:, None], women.preterm.to_numpy()[:, None]
    rng, n = np.random.default_rng(0), 100_000

    def average(risk):
        return np.where(y, risk, 1 - risk).prod(axis=0).mean()

    p2 = rng.random(n)
    p1 = p2 * rng.random(n)
    either = np.where(rng.random(n) < 0.5, p1, p2)
    step = average(np.where(x > rng.uniform(x.min(), x.max(), n), p2, p1))
    evidence = cutoff.exact_posterior(
        women.tsh, women.preterm, prior=cutoff.UniformPrior(x.min(), x.max())
    ).evidence
    assert evidence.log10_against_none == pytest.approx(np.log10(step / average(either)), abs=0.03)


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


SHAPES = {
    "rising": lambda x: -2.5 + 0.8 * x,
    "falling": lambda x: -2.5 - 0.8 * x,
    "flat then rising": lambda x: -3 + 1.2 * np.maximum(x - 0.5, 0),
    "falling then flat": lambda x: -3 - 1.5 * np.minimum(x, 0),
    "rising then flat": lambda x: -1 + 1.5 * np.minimum(x, 0),
    "raised at both ends": lambda x: -3 + 0.5 * x**2,
    "highest in the middle": lambda x: -1 - 0.5 * x**2,
    "rising and falling by turns": lambda x: -2 + np.sin(2.5 * x),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_smooth_shapes_are_named_and_not_called_steps(shape):
    rng, found = np.random.default_rng(1), []
    for _ in range(10):
        x = rng.normal(size=5000)
        found.append(cutoff.exact_posterior(x, rng.random(5000) < expit(SHAPES[shape](x))).evidence)
    assert not any(evidence.supports_cutoff for evidence in found)
    assert sum(shape == each.shape and shape in each.verdict for each in found) >= 8


def test_a_step_with_the_other_end_raised_is_not_one_cutoff():
    rng = np.random.default_rng(0)
    x = rng.normal(size=4000)
    risk = np.select([x > 0.8, x < -2], [0.9, 0.3], 0.03)
    evidence = cutoff.exact_posterior(x, rng.random(4000) < risk).evidence
    assert (evidence.supports_cutoff, evidence.shape) == (False, "raised at both ends")


@pytest.mark.parametrize("size", [43, 200, 20_000])
@pytest.mark.parametrize(("direction", "sign"), [("high", 1), ("low", -1)])
def test_perfect_separation_is_a_step(size, direction, sign):
    x = np.random.default_rng(0).normal(size=size)
    assert cutoff.exact_posterior(sign * x, x > 0.7, direction=direction).evidence.supports_cutoff
    assert (
        cutoff.exact_posterior(sign * x, x < 0.7, direction=direction).evidence.finding
        == "opposite"
    )


@pytest.mark.parametrize("wild", [150, 1e9, -999])
def test_a_wild_result_changes_neither_prior_nor_verdict(step, wild):
    clean = cutoff.exact_posterior(*step)
    fit = cutoff.exact_posterior(np.append(step[0], wild), np.append(step[1], 0))
    assert fit.prior == clean.prior
    assert fit.cutoff == pytest.approx(clean.cutoff, abs=0.01)
    assert fit.evidence.log10_against_smooth == pytest.approx(
        clean.evidence.log10_against_smooth, abs=0.3
    )


def test_a_line_across_a_gap_in_the_results_is_not_a_step():
    rng = np.random.default_rng(0)
    x = rng.normal(np.repeat([0, 10], 1500))
    assert (
        cutoff.exact_posterior(x, rng.random(3000) < expit(0.4 * x - 3)).evidence.shape == "rising"
    )
