import numpy as np
import pytest
from scipy import stats

from thyrolib import InputError, intervals
from thyrolib.datasets import simulate_checkups, simulate_mixture
from thyrolib.intervals.mixture import curves, families, kernel
from thyrolib.intervals.mixture.bins import Bins

TRUE_LIMITS = np.exp(0.4 + 0.5 * np.array([-1.96, 1.96]))


def tsh_like(n=20_000, high=0.15, seed=0):
    """Log-normal healthy results, with a skewed tail that begins inside their range."""
    rng = np.random.default_rng(seed)
    z = np.where(rng.random(n) < high, 1.2 + rng.gamma(2, 1.3, n), rng.standard_normal(n))
    return np.exp(0.4 + 0.5 * z).round(2)


def error_in_sds(fit):
    return np.abs(np.log([fit.lower, fit.upper] / TRUE_LIMITS)).max() / 0.5


@pytest.fixture(scope="module")
def fit():
    return intervals.estimate(tsh_like())


def test_is_the_default_and_recovers_the_truth(fit):
    assert fit.method == "mixture"
    assert error_in_sds(fit) < 0.2
    assert fit.healthy_share == pytest.approx(0.85, abs=0.07)
    assert fit.trustworthy


def test_accuracy_and_coverage_on_simulated_shapes():
    errors, covered = [], []
    for seed in range(900_000, 900_060):
        data = simulate_mixture(seed, n=5000)
        found = intervals.estimate(data.values)
        ci = found.confidence_interval()
        errors.append(data.error(found.lower, found.upper))
        covered += [ci.lower[0] < data.lower < ci.lower[1], ci.upper[0] < data.upper < ci.upper[1]]
    assert np.mean(errors) < 0.16
    assert 0.78 < np.mean(covered) < 0.99


@pytest.mark.parametrize(("start", "spread"), [(100, 0.45), (270, 0.6), (100, 0.75)])
def test_finds_a_shifted_healthy_part(start, spread):
    values = (start + np.random.default_rng(1).lognormal(4, spread, 50_000)).round()
    found = intervals.estimate(values)
    truth = start + np.exp(4 + spread * np.array([-1.96, 1.96]))
    assert [found.lower, found.upper] == pytest.approx(truth, rel=0.015)


@pytest.mark.parametrize("side", [-1, 1])
def test_takes_the_larger_of_two_peaks_as_healthy(side):
    rng = np.random.default_rng(2)
    values = np.append(rng.normal(100, 5, 13_000), rng.normal(100 + side * 25, 5, 7000)).round()
    found = intervals.estimate(values)
    assert [found.lower, found.upper] == pytest.approx([90.2, 109.8], abs=1)


def test_cautions_when_two_peaks_are_equal():
    rng = np.random.default_rng(3)
    found = intervals.estimate(np.append(rng.normal(100, 5, 5000), rng.normal(125, 5, 5000)))
    assert "look healthy" in " ".join(found.cautions)


@pytest.mark.parametrize("spikes", [[1.5], [4.0], [0.8, 1.5, 2.5]])
def test_default_values_are_pointed_out_and_do_not_move_the_limits(spikes, fit):
    found = intervals.estimate(np.append(tsh_like(), np.repeat(spikes, 2500)))
    assert "spike" in " ".join(found.cautions)
    assert [found.lower, found.upper] == pytest.approx([fit.lower, fit.upper], rel=0.05)


def test_a_remote_cluster_in_another_unit_does_not_move_the_limits():
    rng = np.random.default_rng(4)
    ft4 = np.where(
        rng.random(28_000) < 0.1, rng.lognormal(2.8, 0.5, 28_000), rng.normal(16, 2, 28_000)
    )
    found = intervals.estimate(np.append(ft4[8000:].round(1), (ft4[:8000] / 12.87).round(2)))
    assert [found.lower, found.upper] == pytest.approx([12.08, 19.92], abs=0.4)


def test_trimmed_tails_are_not_mistaken_for_disease():
    values = np.random.default_rng(5).normal(16, 2, 100_000).round(1)
    found = intervals.estimate(values[np.abs(values - 16) < 5])
    assert [found.lower, found.upper] == pytest.approx([12.08, 19.92], abs=0.1)


def test_what_trimming_leaves_of_the_sick_is_not_taken_for_a_heavy_tail():
    tested = intervals.select_test_set(simulate_checkups(seed=0).records).people
    found = intervals.estimate(intervals.remove_outliers(tested, ["tsh"])["tsh"])
    assert [found.lower, found.upper] == pytest.approx([0.71, 4.92], rel=0.06)


def test_censored_results_count_but_do_not_bias():
    values = tsh_like()
    texts = np.where(values < 0.4, "<0.4", np.where(values > 8, ">8", values.astype(str)))
    found = intervals.estimate(texts)
    assert found.n == len(values)
    assert error_in_sds(found) < 0.25


def test_limit_among_censored_results_is_not_a_number():
    found = intervals.estimate(tsh_like(), detection_limit=0.9)
    assert np.isnan(found.lower)
    assert found.limit_texts()[0] == "<0.9"
    assert found.upper == pytest.approx(TRUE_LIMITS[1], rel=0.12)
    assert np.isnan(found.confidence_interval().lower).all()


def test_z_scores_are_1_96_at_the_limits(fit):
    assert fit.z_score([fit.lower, fit.upper]) == pytest.approx([-1.96, 1.96], abs=1e-3)


def test_healthy_probability_follows_the_truth(fit):
    z = np.array([0.0, 1.5, 2.0, 2.5, 3.0, 4.0])
    healthy, sick = 0.85 * stats.norm.pdf(z), 0.15 * stats.gamma.pdf(z, 2, 1.2, 1.3)
    found = fit.healthy_probability(np.exp(0.4 + 0.5 * z))
    assert found == pytest.approx(healthy / (healthy + sick), abs=0.22)


def test_no_result_is_so_extreme_that_it_becomes_healthy(fit):
    rising = fit.healthy_probability(np.geomspace(fit.upper, 1e6, 300))
    assert (np.diff(rising) <= 0).all()
    assert rising[-1] == fit.healthy_probability([0])[0] == 0
    assert np.isnan(fit.healthy_probability([np.nan])).all()


def test_other_methods_refuse_a_healthy_probability():
    with pytest.raises(InputError, match="mixture"):
        intervals.estimate(tsh_like(), method="hoffmann").healthy_probability([1.0])


def test_parts_and_candidates_add_up(fit):
    assert sum(part.share for part in fit.model.parts()) == pytest.approx(1, abs=0.01)
    assert fit.model.candidates()["weight"].sum() == pytest.approx(1)


def test_confidence_intervals_nest(fit):
    narrow, wide = fit.confidence_interval(0.5), fit.confidence_interval(0.99)
    assert wide.upper[0] < narrow.upper[0] < fit.upper < narrow.upper[1] < wide.upper[1]


@pytest.mark.parametrize("family", range(len(families.HEALTHY)))
def test_analytic_derivatives_match_differences(family):
    row = np.ravel_multi_index((family, family % 5, 4 - family % 5), families.SHAPE)
    design = families.all_designs(families.ALONE, 0.3).take(row)
    log_edges = np.concatenate([[-30], np.linspace(-1.5, 1.5, 23), [30]])
    histogram = Bins(log_edges, np.zeros(24), 1.0).histogram(1)

    def shares(theta):
        work = kernel.working_space(24)
        kernel.expected_shares(theta, design.curves, design.powers, curves.CDFS, histogram, work)
        return work.by_part.sum(axis=0), work.jacobian[:, :24]

    theta = design.prior_mean + 0.1 * design.prior_sd
    for parameter in np.flatnonzero(design.prior_sd):
        nudge = 1e-7 * np.eye(len(theta))[parameter]
        difference = (shares(theta + nudge)[0] - shares(theta - nudge)[0]) / 2e-7
        assert shares(theta)[1][parameter] == pytest.approx(difference, abs=1e-6)


def test_the_healthy_part_does_not_swallow_a_tail_that_spans_decades():
    rng = np.random.default_rng(6)
    antibodies = np.append(rng.lognormal(-0.6, 0.7, 7000), np.exp(rng.gamma(1.3, 2, 2500)))
    found = intervals.estimate(np.minimum(antibodies, 2000).round(1))
    assert found.upper == pytest.approx(np.exp(-0.6 + 1.96 * 0.7), rel=0.3)


def test_the_confidence_interval_keeps_a_doubt_about_the_shape():
    edges = np.linspace(8, 24, 161)
    counts = np.rint(1e8 * np.diff(stats.norm.cdf(edges, 16, 2)))
    ci = intervals.estimate(edges[1:] - 0.05, counts=counts).confidence_interval()
    assert ci.upper[0] < 19.92 - 0.1 < 19.92 + 0.1 < ci.upper[1] < 19.92 + 0.5


def test_cautions_when_a_second_peak_and_many_results_are_left_out():
    rng = np.random.default_rng(7)
    values = np.append(rng.lognormal(2.8, 0.3, 6500), rng.lognormal(0, 0.4, 3500)).round(1)
    causes = {caution.cause for caution in intervals.estimate(values).cautions}
    assert {"second peak", "many results outside"} <= causes


def test_a_long_tail_is_no_second_peak():
    causes = {caution.cause for caution in intervals.estimate(tsh_like(high=0.35)).cautions}
    assert "many results outside" in causes
    assert "second peak" not in causes


@pytest.mark.parametrize("seed", range(3))
def test_a_long_tail_of_the_sick_does_not_stretch_the_healthy(seed):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal(30_000)
    z[:9000] = 2.2 + 6 * rng.pareto(3, 9000).clip(max=6) + 0.7 * rng.standard_normal(9000)
    fit = intervals.estimate(np.exp(3 + 0.15 * z).round(1))
    assert (np.log(fit.upper) - 3) / 0.15 == pytest.approx(1.96, abs=0.375)


@pytest.mark.parametrize("shown", [0, 500])
@pytest.mark.parametrize("seed", range(4))
def test_companions_that_miss_a_disease_never_pass_it_for_health_in_silence(seed, shown):
    rng = np.random.default_rng(seed)
    z = rng.standard_normal(8000)
    companions = 0.2 * z[:, None] + rng.standard_normal((8000, 10))
    z[:1600] += rng.normal(2.5, 1, 1600)
    companions[:shown] += 3 * rng.exponential(size=(shown, 10))
    fit = intervals.estimate(np.exp(3 + 0.3 * z).round(1), companions=companions)
    is_right = (np.log(fit.upper) - 3) / 0.3 == pytest.approx(1.96, abs=0.375)
    cause = "disputed tail" if shown else "uncertain limit"
    assert is_right or cause in [caution.cause for caution in fit.cautions]
