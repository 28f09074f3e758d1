import numpy as np
import pytest

from thyrolib import InputError, cutoff


def test_split_and_folds_use_each_row_once(step):
    result = cutoff.validate(*step)
    train, test = result.training.sample, result.held_out.sample
    assert np.array_equal(np.sort(np.append(train.marker, test.marker)), np.sort(step[0]))
    assert train.marker.size / 1538 == pytest.approx(0.7, abs=0.002)
    assert len(result.fold_tables) == 10
    assert (
        sum(t.true_positives for t in result.fold_tables)
        == result.held_out.confusion.true_positives
    )


def test_regression_and_bootstrap_agree_with_large_sample_theory():
    women = cutoff.simulate_scenario("Step", size=20_000)
    result = cutoff.validate(women.tsh, women.preterm)
    (d, b), (c, a), _ = result.held_out.counts().to_numpy()
    margin = 1.96 * np.sqrt(1 / a + 1 / b + 1 / c + 1 / d)
    assert result.odds_ratio == pytest.approx(
        a * d / (b * c) * np.exp([0, -margin, margin]), rel=0.01
    )
    summary = result.summary()
    assert summary.loc["Cross-validated AUC"].tolist() == pytest.approx(
        summary.loc["AUC"].tolist(), abs=0.003
    )


def test_noise_validates_at_chance():
    cohorts = [cutoff.simulate_scenario("No association", size=500, seed=k) for k in range(60)]
    aucs = [cutoff.validate(c.tsh, c.preterm, folds=3).cross_validated_auc.value for c in cohorts]
    assert np.mean(aucs) == pytest.approx(0.5, abs=3 * np.std(aucs) / np.sqrt(60))


def test_low_direction(step):
    marker, outcome = step
    low = cutoff.validate(-marker, outcome, direction="low")
    assert low.fold_tables == cutoff.validate(marker, outcome).fold_tables


def test_few_events_mean_fewer_folds_and_then_an_error():
    marker = np.arange(60)
    assert cutoff.validate(marker, marker >= 50).fold_aucs.size == 3
    with pytest.raises(InputError, match="3 events"):
        cutoff.validate(marker, marker >= 57)
    with pytest.raises(InputError, match="training_share"):
        cutoff.validate(marker, marker >= 50, training_share=70)


def test_repeated_validation_hardly_depends_on_the_seed():
    women = cutoff.simulate_scenario("Smooth")
    results = [cutoff.validate(women.tsh, women.preterm, seed=seed) for seed in range(3)]
    first, *others = (result.repeated.summary() for result in results)
    for other in others:
        assert other["estimate"].tolist() == pytest.approx(first["estimate"].tolist(), rel=0.05)
    assert "Over 400 splits" in repr(results[0])


def test_repeated_validation_removes_the_optimism_of_noise():
    rng = np.random.default_rng(0)
    fits = [cutoff.youden_cutoff(rng.normal(size=200), rng.random(200) < 0.3) for _ in range(30)]
    held_out = [cutoff.repeated_validation(fit, repeats=10).summary()["estimate"] for fit in fits]
    assert np.mean([fit.sensitivity + fit.specificity for fit in fits]) > 1.08
    assert np.mean([each[-2:].sum() for each in held_out]) == pytest.approx(1, abs=0.035)
