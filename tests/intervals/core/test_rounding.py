import numpy as np
import pytest

from thyrolib import InputError, intervals
from thyrolib.intervals.core.tabulation import Rows
from thyrolib.intervals.core.teeth import find_teeth

FT4 = np.random.default_rng(0).normal(0.8, 0.12, 20_000)
Z = np.array([-1.96, 1.96])


def routine(seed, median, spread, n=20_000):
    """Log-normal results with 7% sick, and a function that gives a fit's error in healthy SDs."""
    rng = np.random.default_rng(seed)
    z = rng.standard_normal(n) + rng.choice([0, -5, 5], n, p=[0.93, 0.03, 0.04])

    def error(fit):
        return np.abs(np.log(np.array([fit.lower, fit.upper]) / median) / spread - Z).max()

    return median * np.exp(spread * z), error


@pytest.mark.parametrize("unit", [1, 12.87])
@pytest.mark.parametrize("fine_share", [0, 0.001, 0.2, 0.5, 0.9, 1])
def test_two_precisions_give_the_limits_of_one(fine_share, unit):
    mixed = np.where(np.arange(len(FT4)) < fine_share * len(FT4), FT4.round(2), FT4.round(1))
    fit = intervals.estimate(mixed * unit)
    assert fit.n == len(FT4)
    assert [fit.lower / unit, fit.upper / unit] == pytest.approx([0.565, 1.035], abs=0.012)
    assert fit.trustworthy


@pytest.mark.parametrize("method", intervals.INDIRECT_METHODS)
@pytest.mark.parametrize("fine_share", [0.27, 0.3, 0.33])
def test_every_method_gets_an_even_grid(method, fine_share):
    mixed = np.where(np.arange(6000) < fine_share * 6000, FT4[:6000].round(2), FT4[:6000].round(1))
    fit = intervals.estimate(mixed, method=method)
    central = fit.table.values[np.abs(fit.table.values - 0.8) < 0.21]
    assert np.ptp(np.diff(central)) < 1e-9
    assert method == "em" or fit.upper == pytest.approx(1.035, abs=0.035)


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("share", [0.05, 0.3, 0.5, 0.8])
@pytest.mark.parametrize(
    ("median", "spread", "own", "converted"),
    [(15.5, 0.13, 1, 1.287), (15.5, 0.13, 0.1, 1.287), (75, 0.17, 1, 8.84), (5, 0.1, 0.1, 0.0555)],
)
def test_two_units(median, spread, own, converted, share, stated):
    exact, error = routine(1, median, spread)
    steps = np.where(np.arange(len(exact)) < share * len(exact), converted, own)
    fit = intervals.estimate(np.rint(exact / steps) * steps, steps=steps if stated else None)
    one_unit = intervals.estimate(np.rint(exact / converted) * converted)
    assert error(fit) < max(error(one_unit) + 0.05, 0.12)
    assert fit.trustworthy


@pytest.mark.parametrize(
    ("median", "spread", "first", "second"),
    [
        (15.5, 0.13, 1.287, 1),
        (15.5, 0.13, 1.287, 0.1),
        (75, 0.17, 8.84, 1),
        (10, 0.4, 1.71, 1),
        (4.8, 0.13, 0.154, 0.1),
        (5, 0.1, 0.0555, 0.1),
        (75, 0.17, 0.884, 1),
        (2.35, 0.04, 0.025, 0.01),
    ],
)
def test_rounded_converted_and_rounded_again(median, spread, first, second):
    exact, error = routine(2, median, spread)
    once = np.rint(exact / first) * first
    fit = intervals.estimate(np.rint(once / second) * second)
    assert error(fit) < error(intervals.estimate(once)) + 0.07


@pytest.mark.parametrize("digits", [2, 3])
@pytest.mark.parametrize("median", [1.5, 0.8, 90])
def test_significant_digits(digits, median):
    exact, error = routine(3, median, 0.5, 50_000)
    fit = intervals.estimate([float(f"{value:.{digits}g}") for value in exact])
    assert error(fit) < 0.1
    assert fit.trustworthy


def test_a_few_finer_strays_leave_the_limits_steady():
    exact, error = routine(4, 1.5, 0.55, 3000)
    rng = np.random.default_rng(4)
    tsh = np.where((exact < 1) | (rng.random(3000) < 0.02), exact.round(2), exact.round(1))
    assert max(error(intervals.estimate(tsh[rng.random(3000) < 0.9])) for _ in range(8)) < 0.2


def test_widths_that_only_lost_a_trailing_zero_change_nothing():
    values = routine(5, 1.5, 0.5)[0].round(2)
    steps = [10.0 ** -len(f"{value:g}".partition(".")[2]) for value in values]
    assert intervals.estimate(values, steps=steps).upper == intervals.estimate(values).upper


@pytest.mark.parametrize("fraction", [0, 0.5, 0.707])
@pytest.mark.parametrize(("limit", "decimals"), [(4, 2), (4, 1), (8, 0), (1.5, 2)])
def test_a_substitute_for_undetectable_results_is_read_as_censored(fraction, limit, decimals):
    exact = np.random.default_rng(6).lognormal(np.log(10), 0.7, 8000).round(decimals)
    fit = intervals.estimate(np.where(exact < limit, round(fraction * limit, 2), exact))
    assert fit.upper == pytest.approx(10 * np.exp(1.96 * 0.7), rel=0.08)
    if limit > 3:
        assert fit.limit_texts()[0].startswith(f"<{limit}")
        assert "detection_limit" in " ".join(fit.cautions)


@pytest.mark.parametrize("values", [FT4, FT4.round(1), FT4.round(2), FT4[:300].round(3)])
def test_one_precision_is_left_alone(values):
    rows = Rows.of(values)
    assert np.array_equal(rows.unrounded_table().values, rows.table().values)
    assert np.array_equal(rows.unrounded_table().counts, rows.table().counts)


@pytest.mark.parametrize("steps", [-1, [0.1, 0.1], "fine", np.inf, FT4 / 10])
def test_bad_steps(steps):
    with pytest.raises(InputError, match="steps"):
        intervals.estimate(FT4, steps=steps)


@pytest.mark.parametrize("share", [0.3, 0.7, 0.9])
@pytest.mark.parametrize(
    ("median", "first_step", "decimals"), [(16, 1.287, 1), (16, 1.287, 0), (75, 8.84, 0)]
)
def test_some_results_converted_and_rounded_like_the_rest(share, median, first_step, decimals):
    exact, error = routine(0, median, 0.14)
    converted = np.rint(exact / first_step) * first_step
    mixed = np.where(np.arange(len(exact)) < share * len(exact), converted, exact)
    fit = intervals.estimate(mixed.round(decimals))
    assert error(fit) < 0.12
    assert fit.trustworthy


@pytest.mark.parametrize("median", [14, 15.5, 17])
@pytest.mark.parametrize("share", [0.1, 0.2])
def test_a_shallow_comb_among_whole_numbers_is_not_taken_for_disease(share, median):
    exact, error = routine(1, median, 0.13, n=100_000)
    converted = np.rint(exact / 1.287) * 1.287
    mixed = np.where(np.arange(len(exact)) < share * len(exact), converted, exact)
    assert error(intervals.estimate(mixed.round())) < 0.2


@pytest.mark.parametrize("step", [0.1, 0.5, 0.9])
def test_a_shoulder_or_a_valley_is_no_comb(step):
    rng = np.random.default_rng(0)
    for shift in np.linspace(-4, 4, 17):
        z = rng.standard_normal(2000) + (rng.random(2000) < 0.3) * rng.normal(shift, 0.5, 2000)
        values, counts = np.unique(np.rint(20 + z / step + 10 / step), return_counts=True)
        assert find_teeth(values, counts.astype(float)) is None
    for seed in range(20):
        values, counts = np.unique(np.rint(routine(seed, 6 / step, 0.17)[0]), return_counts=True)
        assert find_teeth(values, counts.astype(float)) is None


@pytest.mark.parametrize("stated", [None, 0.01])
@pytest.mark.parametrize("share", [0.3, 0.7, 1])
@pytest.mark.parametrize(
    ("median", "first_step", "own", "kept"),
    [(15.5, 1.287, 1, 2), (15.5, 1.287, 2, 2), (75, 8.84, 0, 1), (75, 8.84, 1, 1)],
)
def test_converted_results_kept_to_more_decimals(median, first_step, own, kept, share, stated):
    exact, error = routine(0, median, 0.14)
    converted = (np.rint(exact / first_step) * first_step).round(kept)
    mixed = np.where(np.arange(len(exact)) < share * len(exact), converted, exact.round(own))
    fit = intervals.estimate(mixed, steps=stated)
    assert error(fit) < (0.2 if share == 1 else 0.12)  # one coarse grid tells less
    assert fit.trustworthy


@pytest.mark.parametrize("seed", range(4))
def test_some_results_converted_from_a_slightly_finer_unit(seed):
    exact, error = routine(seed, 1.2, 0.13)
    mixed = np.where(np.arange(len(exact)) < 6000, np.rint(exact * 12.87) / 12.87, exact)
    assert error(intervals.estimate(mixed.round(1))) < 0.2


@pytest.mark.parametrize("share", [0.1, 0.3])
@pytest.mark.parametrize(
    ("median", "spread", "fine", "coarse"),
    [(140, 0.016, 1, 5), (138.6, 0.016, 1, 5), (140, 0.016, 1, 2), (4.2, 0.08, 0.1, 0.5)],
)
def test_a_preference_for_round_numbers(median, spread, fine, coarse, share):
    exact, error = routine(0, median, spread)
    steps = np.where(np.arange(len(exact)) < share * len(exact), coarse, fine)
    fit = intervals.estimate(np.rint(exact / steps) * steps)
    assert error(fit) < 0.12
    assert fit.trustworthy


@pytest.mark.parametrize("limit", [4, 5, 6])
def test_half_the_detection_limit_among_whole_numbers(limit):
    exact = np.random.default_rng(0).lognormal(np.log(10), 0.6, 10_000)
    fit = intervals.estimate(np.where(exact < limit, limit / 2, exact.round()))
    assert fit.limit_texts()[0].startswith(f"<{limit}")
    assert fit.upper == pytest.approx(10 * np.exp(1.96 * 0.6), rel=0.05)
