import numpy as np
import pytest

from thyrolib import intervals
from thyrolib.intervals.core.rounding import even_out_precision
from thyrolib.intervals.core.tabulation import tabulate

FT4 = np.random.default_rng(0).normal(0.8, 0.12, 20_000)


@pytest.mark.parametrize("unit", [1, 12.87])
@pytest.mark.parametrize("fine_share", [0, 0.001, 0.2, 0.5, 0.9, 1])
def test_two_precisions_give_the_limits_of_one(fine_share, unit):
    mixed = np.where(np.arange(len(FT4)) < fine_share * len(FT4), FT4.round(2), FT4.round(1))
    fit = intervals.estimate(mixed * unit)
    assert fit.n == len(FT4)
    assert [fit.lower / unit, fit.upper / unit] == pytest.approx([0.565, 1.035], abs=0.012)
    assert fit.trustworthy


@pytest.mark.parametrize("digits", [2, 3])
def test_significant_digits(digits):
    tsh = np.random.default_rng(1).lognormal(0.4, 0.55, 30_000)
    fit = intervals.estimate([float(f"{value:.{digits}g}") for value in tsh])
    assert [fit.lower, fit.upper] == pytest.approx([0.508, 4.384], rel=0.04)


@pytest.mark.parametrize("values", [FT4, FT4.round(1), FT4.round(2), FT4[:300].round(3)])
def test_one_precision_is_left_alone(values):
    table, _ = tabulate(values)
    assert even_out_precision(table) is table
