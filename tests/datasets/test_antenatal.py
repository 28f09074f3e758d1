import pytest

from thyrolib.datasets import simulate_antenatal


def test_the_healthy_follow_the_true_limits_and_the_risk_steps_at_the_cutoff():
    clinic = simulate_antenatal(women=60_000, seed=1)
    healthy = clinic.visits.query("healthy")
    for (test, trimester), truth in clinic.true_limits.iterrows():
        results = healthy.loc[healthy["trimester"] == trimester, test.lower()]
        assert results.quantile([0.025, 0.975]).tolist() == pytest.approx(truth.tolist(), rel=0.03)
    first = clinic.visits.query("trimester == 1")
    risks = first.groupby(first["tsh"] > clinic.true_cutoff)["preterm"].mean()
    assert risks.tolist() == pytest.approx([0.05, 0.25], abs=0.03)
