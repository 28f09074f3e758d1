"""Hoffmann's and Bhattacharya's methods, against the formulas that define them."""

import numpy as np
import pytest
from scipy import stats

from thyrolib import intervals
from thyrolib.intervals.core.straight_part import lines_through_runs

VALUES = np.arange(1, 500) / 10


def exact_counts(*parts, n=1e7):
    """The counts that (share, distribution) parts give without noise, rounded to 0.1."""
    shares = sum(w * (part.cdf(VALUES + 0.05) - part.cdf(VALUES - 0.05)) for w, part in parts)
    return np.rint(n * shares)


def test_every_run_gets_its_weighted_least_squares_line():
    rng = np.random.default_rng(0)
    x, y, weights = np.sort(rng.normal(size=7)), rng.normal(size=7), rng.uniform(1, 5, 7)
    lines = lines_through_runs(x, y, weights)
    assert len(lines.slope) == 15
    for run in range(15):
        points = lines.points(run)
        line, error, *_ = np.polyfit(x[points], y[points], 1, w=weights[points] ** 0.5, full=True)
        found = lines.slope[run], lines.intercept[run], lines.squared_error[run]
        assert found == pytest.approx((*line, *error))


def test_hoffmann_reads_its_line_at_1_96_sds_not_1_19():
    counts = exact_counts((1, stats.norm(16, 2)))
    fit = intervals.estimate(VALUES, counts=counts, method="hoffmann", boxcox=False)
    assert (fit.lower, fit.upper) == pytest.approx((16 - 3.92, 16 + 3.92), abs=0.001)


def test_hoffmann_leaves_the_bent_end_out_of_its_line():
    counts = exact_counts((0.9, stats.norm(16, 2)), (0.1, stats.norm(30, 3)))
    fit = intervals.estimate(VALUES, counts=counts, method="hoffmann", boxcox=False)
    assert fit.model.results[fit.model.straight].max() < 19
    assert 19.92 < fit.upper < 20.6
    assert "not there" in fit.cautions[0]


def test_hoffmann_without_boxcox_can_reach_below_zero_and_says_so():
    counts = exact_counts((1, stats.lognorm(0.6, scale=1.8)))
    options = {"counts": counts, "method": "hoffmann", "straight_part": (0.5, 6)}
    untransformed = intervals.estimate(VALUES, boxcox=False, **options)
    assert untransformed.model.quantile(0.025) < untransformed.lower == 0
    assert "zero or below" in " ".join(untransformed.cautions)
    expected = stats.lognorm(0.6, scale=1.8).ppf(0.025)
    assert intervals.estimate(VALUES, **options).lower == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("bin_width", [None, 0.25, 1, 2])
def test_bhattacharya_finds_the_gaussian_and_its_share_with_any_bins(bin_width):
    counts = exact_counts((0.75, stats.norm(16, 2)), (0.25, stats.norm(34, 2)))
    fit = intervals.estimate(
        VALUES, counts=counts, method="bhattacharya", boxcox=False, bin_width=bin_width
    )
    assert (fit.lower, fit.upper) == pytest.approx((16 - 3.92, 16 + 3.92), abs=0.03)
    assert fit.healthy_share == pytest.approx(0.75, abs=0.005)
    if bin_width:
        assert np.diff(fit.model.results)[1:4] == pytest.approx(round(bin_width + 1e-4, 1))


def test_a_stated_straight_part_is_used_as_it_is():
    counts = exact_counts((0.75, stats.norm(16, 2)), (0.25, stats.norm(34, 2)))
    fit = intervals.estimate(
        VALUES, counts=counts, method="bhattacharya", boxcox=False, straight_part=(30, 38)
    )
    assert (fit.lower, fit.upper) == pytest.approx((34 - 3.92, 34 + 3.92), abs=0.03)
    assert "Only 25%" in fit.cautions[0]
