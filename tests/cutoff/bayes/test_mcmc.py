import dataclasses
import subprocess
import sys

import matplotlib.pyplot as plt
import pytest

from thyrolib import InputError, cutoff
from thyrolib.cutoff.bayes import mcmc


@pytest.fixture(scope="module")
def fit():
    """Low values are the risk here, so that the mirrored model is sampled too."""
    women = cutoff.simulate_scenario("Step")
    return cutoff.sample_posterior(-women.tsh, women.preterm, direction="low", chains=2)


def assert_agrees_with_exact(fit):
    summary = fit.summary()
    assert (summary.r_hat <= 1.01).all()
    assert ((summary["mean"] - fit.exact.summary()["mean"]).abs() < 4 * summary.mcse).all()
    assert fit.converged
    assert fit.cautions == ()


def test_recovers_a_step(fit):
    assert_agrees_with_exact(fit)
    assert fit.cutoff == pytest.approx(-3.5, abs=0.2)


def test_agrees_on_the_reference_cohorts(case, paper_prior):
    assert_agrees_with_exact(cutoff.sample_posterior(*case[1:], prior=paper_prior, chains=2))


def test_a_short_run_is_seeded_and_says_it_has_not_converged(step, capfd):
    short, again = (cutoff.sample_posterior(*step, draws=20, tune=5) for _ in range(2))
    assert short.draws("p1").shape == (4, 20)
    assert (short.draws("cutoff") == again.draws("cutoff")).all()
    assert not short.summary().converged.any()
    assert "has not converged" in repr(short)
    assert capfd.readouterr() == ("", "")


def test_chains_that_agree_on_the_wrong_posterior_have_not_converged(fit):
    sample = fit.exact.sample
    other = cutoff.exact_posterior(sample.marker + 0.05, sample.outcome, direction="low")
    assert "cutoff differ from the exact" in dataclasses.replace(fit, exact=other).cautions[0]


def test_predictive_checks(fit):
    prior, posterior = (cutoff.predictive_check(fit, kind=kind) for kind in ("prior", "posterior"))
    assert posterior.people.sum() == 1538
    assert posterior.observed.between(posterior.low, posterior.high).mean() > 0.8
    assert (prior.high - prior.low).min() > 0.7


@pytest.mark.parametrize("kind", ["trace", "rank", "autocorrelation"])
def test_arviz_plots_show_each_parameter(fit, kind):
    figure = cutoff.plot_diagnostics(fit, kind=kind)
    titles = {(ax.get_title() or ax.get_title("left")).split(",")[0] for ax in figure.axes}
    plt.close(figure)
    assert titles == {"cutoff", "p1", "p2"}


def test_one_chain_is_refused(step):
    with pytest.raises(InputError, match="chains"):
        cutoff.sample_posterior(*step, chains=1)


def test_importing_does_not_load_pymc():
    code = "import sys, thyrolib.cutoff; sys.exit(bool({'pymc', 'arviz'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_operation_that_has_no_c_code_is_compiled_too():
    import pytensor
    import pytensor.tensor as pt

    values = pt.vector()
    sort = mcmc._compiled(lambda: pytensor.function([values], pt.sort(values)))
    assert sort([2, 1]).tolist() == [1, 2]
