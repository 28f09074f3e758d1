import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, datasets, intervals

HEALTHY = {
    "age": 30,
    "sex": "Female",
    "date": pd.Timestamp("2015-01-01"),
    "bmi": 21,
    "systolic": 120,
    "diastolic": 80,
    "tpoab": 1,
    "tgab": 1,
    "serious_disease": False,
    "abnormal_ultrasound": False,
}


@pytest.fixture(scope="module")
def records():
    return datasets.simulate_checkups().records


def table(*changes):
    return pd.DataFrame([HEALTHY | {"person": i} | change for i, change in enumerate(changes)])


@pytest.mark.parametrize(
    ("column", "passes", "fails"),
    [
        ("age", 18, 17.9),
        ("age", 59.9, 60),
        ("bmi", 18.5, 18.4),
        ("bmi", 23.9, 24),
        ("systolic", 139, 140),
        ("diastolic", 89, 90),
        ("tpoab", 34, 34.1),
        ("tgab", 115, 115.1),
        ("tgab", 0, np.nan),
        ("sex", "Male", None),
        ("serious_disease", False, True),
        ("serious_disease", False, None),
        ("abnormal_ultrasound", 0, 1),
        ("date", pd.Timestamp("2018-12-31 15:00"), pd.Timestamp("2019-01-01")),
    ],
)
def test_each_rule_at_its_boundary(column, passes, fails):
    chosen = intervals.select_reference_set(
        table({column: passes}, {column: fails}), period=("2014-01-01", "2018-12-31"), balance=False
    )
    assert chosen.people["person"].tolist() == [0]


def test_only_the_last_visit_counts():
    later = pd.Timestamp("2017-01-01")
    visits = table(
        {"person": "fell ill", "date": later, "serious_disease": True},
        {"person": "fell ill"},
        {"person": "well", "date": later, "age": 32},
        {"person": "well"},
    ).set_axis([0, 0, 1, 1])
    people = intervals.select_reference_set(visits, balance=False).people
    assert people[["person", "age"]].to_numpy().tolist() == [["well", 32]]


@pytest.mark.parametrize("select", [intervals.select_reference_set, intervals.select_test_set])
def test_the_flow_adds_up_and_the_sample_is_balanced_and_seeded(records, select):
    chosen = select(records, size=1272)
    flow = chosen.flow
    assert (len(records) - flow["Removed"].cumsum()).tolist() == flow["Remaining"].tolist()
    assert flow["Remaining"].iloc[-1] == len(chosen.people) == 1272
    assert chosen.people.value_counts(["sex", "age_band"]).tolist() == [159] * 8
    assert chosen.people.equals(select(records, size=1272).people)
    assert not chosen.people.equals(select(records, size=1272, seed=1).people)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"sex": 1}, {}, "sex as '1'"),
        ({"bmi": "n/a"}, {}, "'bmi' of people must hold numbers"),
        ({"serious_disease": 2}, {}, "true or false"),
        ({"person": 0, "date": "1/2/2015"}, {}, "'date' must hold dates"),
        ({"person": None}, {}, "'person' is empty"),
        ({}, {"exclude": ["smoker"]}, "'smoker', but it is missing"),
        ({}, {"tpoab_limit": 0.5}, "No record is left after the step 'TPOAb"),
        ({}, {}, r"smallest \(Female, 18-29\) has 0"),
        ({}, {"balance": False, "size": 8}, "needs balance=True"),
    ],
)
def test_bad_records_are_named(change, options, message):
    with pytest.raises(InputError, match=message):
        intervals.select_reference_set(table({}, change), **options)


@pytest.mark.parametrize("size", [1273, 80_000, 0])
def test_an_impossible_size_is_refused(records, size):
    with pytest.raises(InputError, match=f"size={size}"):
        intervals.select_test_set(records, size=size)


def test_fences_of_a_log_normal_lie_at_2_7_sds():
    values = np.random.default_rng(0).lognormal(0, 0.5, 50_000).round(2)
    assert np.log(intervals.tukey_fences(values)) / 0.5 == pytest.approx([-2.698, 2.698], abs=0.06)


def test_outliers_are_judged_per_analyte_within_their_subgroup():
    spread = np.linspace(0.9, 1.1, 200)
    people = pd.DataFrame({"sex": np.repeat(["Female", "Male"], 200)}, index=[7] * 400)
    people["a"] = people["b"] = np.concatenate([10 * spread, 20 * spread])
    people.iloc[0, people.columns.get_loc("a")] = 20
    kept = intervals.remove_outliers(people, ["a", "b"], by=["sex"])
    assert np.flatnonzero(kept["a"].isna()).tolist() == [0]
    assert kept["b"].notna().all()
    assert people["a"].notna().all()
    assert intervals.remove_outliers(people, ["a"], by=[])["a"].notna().all()


def test_a_censored_result_goes_only_if_certainly_beyond_a_fence():
    people = pd.DataFrame({"x": ["<1", "<10", ">100", *np.linspace(9, 11, 300).round(2)]})
    kept = intervals.remove_outliers(people, ["x"], by=[])
    assert people["x"][kept["x"].isna()].tolist() == ["<1", ">100"]
    with pytest.raises(InputError, match="x in everyone: A quarter"):
        intervals.remove_outliers(pd.DataFrame({"x": ["<1"] * 5 + [2, 3, 4]}), ["x"], by=[])
