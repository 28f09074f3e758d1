import numpy as np
import pytest

from thyrolib import InputError, intervals
from thyrolib.intervals import ConfidenceInterval, check_twenty, verify


def test_equivalence_limits_match_r():
    # refineR 2.0.0 for 0.4-4.0; reflimR 1.1.0, which rounds its quantiles, for 12-22.
    expected = [[0.341282, 0.458718], [3.646148, 4.353852]]
    np.testing.assert_allclose(intervals.equivalence_limits(0.4, 4.0), expected, atol=1e-6)
    expected = [[11.35654, 12.64346], [20.95592, 23.04408]]
    np.testing.assert_allclose(intervals.equivalence_limits(12, 22), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("limits", "power", "expected"),
    [  # refineR 2.0.0, with its skew correction, which only the last needs
        ((0.4, 4.0), 0, [[0.316035, 0.506274], [3.160347, 5.062736]]),
        ((12, 22), 1, [[10.97675, 13.02325], [20.97675, 23.02325]]),
        ((0.1, 10), 0, [[0.005544, 0.234825], [6.941273, 14.366002]]),
    ],
)
def test_uncertainty_margins_match_r(limits, power, expected):
    found = intervals.uncertainty_margins(*limits, power=power)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_criteria_disagree_on_tsh_and_the_named_one_decides():
    verdicts = {
        name: verify((0.4, 4.9), (0.4, 4.0), criterion=name).verdicts for name in intervals.CRITERIA
    }
    assert verdicts == {
        "equivalence": ("agrees", "differs"),
        "bias-ratio": ("agrees", "differs"),
        "margins": ("agrees", "agrees"),
    }
    assert verify((0.4, 4.0), (0.4, 4.9)).bias_ratios == pytest.approx((0, 0.784))


def test_the_default_sees_a_lower_limit_that_the_bias_ratio_misses():
    result = verify((0.1, 4.0), (0.4, 4.0))
    assert (result.verdicts[0], result.checks["bias-ratio"][0].verdict) == ("differs", "agrees")
    assert result.checks["bias-ratio"][1].band == pytest.approx((3.6556, 4.3444), abs=1e-4)


def test_a_difference_within_the_confidence_interval_is_inconclusive():
    ci = ConfidenceInterval((0.5, 0.7), (4.2, 5.0), 0.9)
    assert verify((0.6, 4.6), (0.4, 4.0), ci=ci).verdicts == ("differs", "inconclusive")


@pytest.mark.parametrize("absent", [None, 0])
def test_an_upper_limit_alone(absent):
    assert verify((5, 35), (absent, 34)).verdicts == ("not assessed", "agrees")


def test_a_fit_lends_its_shape_to_the_margins():
    values = np.random.default_rng(0).normal(17, 2.55, 20_000)
    fit = intervals.estimate(values, method="parametric")
    band = verify(fit, (12, 22)).checks["margins"][1].band
    assert band == pytest.approx((20.977, 23.023), abs=0.04)


@pytest.mark.parametrize("in_use", [(4, 0.4), (-1, 4), (None, None), "0.4-4", (1, 2, 3), 4])
def test_bad_intervals(in_use):
    with pytest.raises(InputError, match="in_use must be"):
        verify((0.4, 4.0), in_use)


def samples(outside):
    return [0.4, 4.0] + [1.5] * (18 - outside) + [9.0] * outside


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (2, None, "accept"),
        (3, None, "test 20 more"),
        (4, None, "test 20 more"),
        (5, None, "reject"),
        (4, 2, "accept"),
        (3, 3, "reject"),
    ],
)
def test_twenty_samples(first, second, verdict):
    result = check_twenty(samples(first), (0.4, 4.0), second=second and samples(second))
    assert (result.outside[0], result.verdict) == (first, verdict)


def test_twenty_samples_must_be_twenty_and_decidable():
    assert check_twenty([1.5] * 18 + ["<0.4", ">4"], (0.4, 4.0)).outside == (2,)
    assert check_twenty(["<5"] * 20, (None, 34)).outside == (0,)
    for results in ([1.5] * 19, [1.5] * 19 + [np.nan], [1.5] * 19 + ["<0.5"]):
        with pytest.raises(InputError):
            check_twenty(results, (0.4, 4.0))
    with pytest.raises(InputError, match="only for when 3 or 4"):
        check_twenty(samples(6), (0.4, 4.0), second=samples(0))


@pytest.mark.parametrize(
    ("in_use", "verdicts"),
    [
        ((None, 34), ("not assessed", "differs")),
        ((None, 63), ("not assessed", "agrees")),
        ((None, 5), ("not assessed", "differs")),
        ((20, 63), ("differs", "agrees")),
        ((5, 63), ("not assessed", "agrees")),
    ],
)
def test_verdicts_when_the_low_end_is_censored(in_use, verdicts):
    values = np.random.default_rng(0).lognormal(2.7, 0.735, 8000)  # 3.5 to 63
    fit = intervals.estimate(values.round(1), detection_limit=9)
    assert intervals.verify(fit, in_use, ci=fit.confidence_interval()).verdicts == verdicts
