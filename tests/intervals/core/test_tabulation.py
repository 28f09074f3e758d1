import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, intervals
from thyrolib.intervals.core.tabulation import tabulate

GOOD = np.random.default_rng(0).normal(16, 2, 2000).round(1)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([], {}, "no results"),
        ([np.nan] * 500, {}, "no results"),
        ([3.0] * 500, {}, "constant"),
        (GOOD[:150], {}, "Too few"),
        (np.tile([1, 2, 3], 400), {}, "too coarse"),
        (np.maximum(GOOD, 18), {}, "state detection_limit"),
        (np.append(GOOD, np.inf), {}, "infinite"),
        (np.append(GOOD, -1), {}, "negative"),
        ([*GOOD, "haemolysed"], {}, "haemolysed"),
        ([*GOOD, "1,435"], {}, "1,435"),
        (GOOD > 16, {}, "only 2 distinct values"),
        (pd.date_range("2020", periods=500), {}, "must hold numbers"),
        (GOOD.reshape(-1, 2), {}, "one column"),
        (GOOD, {"method": "refine"}, "method must be one of"),
        (GOOD, {"bins": 3}, "no option 'bins'"),
        (GOOD, {"counts": [1, 2]}, "one entry per value"),
        (GOOD, {"counts": np.full(2000, 0.5)}, "whole numbers"),
        (GOOD, {"censoring": np.full(2000, 2)}, "censoring"),
        (GOOD, {"percentiles": (97.5, 2.5)}, "rising pair"),
        (GOOD, {"percentiles": (0.025, 0.975)}, "per cent"),
        (GOOD, {"detection_limit": -1}, "positive number"),
        (GOOD, {"detection_limit": np.inf}, "positive number"),
        (GOOD, {"detection_limit": 100}, "Every result is censored"),
    ],
)
def test_bad_input_names_its_cause(values, options, message):
    with pytest.raises(InputError, match=message):
        intervals.estimate(values, **options)


@pytest.mark.parametrize("dtype", [float, "Float64", object, "string", "category"])
def test_missing_values_are_dropped_and_counted(dtype):
    table, missing = tabulate(pd.Series([1.5, None, 2.5, 2.5, None]).astype(dtype))
    assert (table.values.tolist(), table.counts.tolist(), missing) == ([1.5, 2.5], [1, 2], 2)


@pytest.mark.parametrize("option", ["counts", "censoring"])
def test_columns_in_different_orders_are_refused(option):
    with pytest.raises(InputError, match="same order"):
        tabulate(pd.Series([1.0, 2, 3]), **{option: pd.Series([1, 1, 0])[::-1]})


def test_value_counts_are_a_frequency_table():
    counted = pd.Series([1, 1, 0, 2, 2, 2]).value_counts()
    assert tabulate(counted.index, counts=counted)[0].counts.tolist() == [1, 2, 3]


def test_censored_text_and_flags_agree():
    from_text, _ = tabulate(["<0.01", "LESS THAN 0.01", " 1.2", "3", "> 100", ""])
    from_flags, _ = tabulate([0.01, 0.01, 1.2, 3, 100], censoring=[-1, -1, 0, 0, 1])
    for table in (from_text, from_flags):
        assert (table.n_below, table.below_limit, table.n_above, table.above_limit) == (
            2,
            0.01,
            1,
            100,
        )
        assert table.n == 5


def test_detection_limit_takes_in_zeros_but_not_the_limit_itself():
    table, _ = tabulate([0, 0, 0.1, 0.2, 0.3], detection_limit=0.2)
    assert (table.n_below, table.values.tolist()) == (3, [0.2, 0.3])


def test_a_rare_high_limit_is_spread_over_the_results_below_it():
    table, _ = tabulate(["1", "2", "9", "<5"], counts=[30, 10, 5, 4])
    assert (table.counts.tolist(), table.n_below) == ([33, 11, 5], 0)


def test_a_common_limit_takes_in_the_few_results_below_it():
    table, _ = tabulate(["<0.01", "0.02", "<0.05", "0.05", "1"], counts=[3, 2, 40, 5, 5])
    assert (table.n_below, table.below_limit, table.values.tolist()) == (45, 0.05, [0.05, 1])


def test_values_split_by_arithmetic_are_one_value():
    table, _ = tabulate([0.3, 0.1 * 3, float(np.float32(0.3)), 0.4])
    assert table.counts.tolist() == [3, 1]
