from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss

from thyrolib import InputError, screening


@pytest.fixture(scope="module")
def run(binormal):
    """Trained at 1:1, and judged where 5% are ill."""
    features, ill = binormal(20_000, share=0.05)
    balanced = ill | (np.arange(ill.size) < ill.sum())
    return screening.cross_validate(features, ill, train_on=balanced, model="logistic", folds=2)


@pytest.fixture(scope="module")
def own(run):
    case = run.predictions["case"]
    return case, expit(run.predictions["score"] + logit(case.mean()))


def test_predictive_values_are_the_counted_ones_at_the_datas_own_prevalence(run, own):
    case, positive = own[0], run.predictions["positive"]
    values = screening.predictive_values(run, prevalence=case.mean())
    assert values["ppv"] == pytest.approx(case[positive].mean())
    assert values["npv"] == pytest.approx(1 - case[~positive].mean())
    assert values["tests_per_case"] == pytest.approx(positive.sum() / (case & positive).sum())
    assert screening.predictive_values(run, prevalence=0.005)["ppv"] < values["ppv"] / 5


@pytest.mark.parametrize("prevalence", [0.005, 0.05])
def test_risks_are_calibrated_despite_undersampling(run, prevalence):
    result = screening.calibration(run, prevalence=prevalence)
    assert result.slope == pytest.approx(1, abs=0.15)
    assert result.curve["observed"].tolist() == pytest.approx(result.curve["predicted"], rel=0.35)
    assert result.brier < result.brier_without_model
    assert screening.plot_calibration(result).get_xscale() == "log"


def test_slope_and_brier_agree_with_scikit_learn(run, own):
    case, risk = own
    result = screening.calibration(run, prevalence=case.mean())
    assert result.brier == pytest.approx(brier_score_loss(case, risk))
    swamp_penalty = np.full(len(case), 1e6)
    fit = LogisticRegression(tol=1e-10).fit(run.predictions[["score"]], case, swamp_penalty)
    assert result.slope == pytest.approx(fit.coef_[0, 0], abs=1e-4)
    overconfident = replace(run, predictions=run.predictions.eval("score = 2 * score"))
    halved = screening.calibration(overconfident, prevalence=0.05).slope
    assert halved == pytest.approx(result.slope / 2)


def test_net_benefit_follows_its_definition(run, own):
    case, risk = own
    curve = screening.net_benefit(run, prevalence=case.mean(), thresholds=[0.02, 0.2])
    for threshold, row in curve.iterrows():
        gain = np.where(case, 1, -threshold / (1 - threshold))
        assert row.tolist() == pytest.approx([(gain * (risk > threshold)).mean(), gain.mean()])
    drawn = screening.plot_net_benefit(curve).lines[0].get_ydata()
    assert drawn.tolist() == pytest.approx(1000 * curve["model"].to_numpy())


def test_a_percentage_is_not_taken_for_a_proportion(run):
    with pytest.raises(InputError, match="prevalence.*2"):
        screening.predictive_values(run, prevalence=2)
    with pytest.raises(InputError, match="thresholds"):
        screening.net_benefit(run, prevalence=0.01, thresholds=[5])
