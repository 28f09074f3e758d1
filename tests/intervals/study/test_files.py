import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, datasets, intervals
from thyrolib.intervals.study.files import read_routine, read_study

LIMITS = {"tpoab_limit": 34, "tgab_limit": 115}


@pytest.fixture(scope="module")
def records():
    records = datasets.simulate_checkups(people=3000, seed=3).records
    return records.drop(columns=["ft3", "tt3", "tt4", "thyroid_state"])


@pytest.fixture
def write(save):
    return lambda table, name="lab.csv": save(table.to_csv(index=False), name)


def long(records):
    rows = records.melt(["person", "sex", "age"], ["tsh", "ft4"], "Test", "Result")
    return rows.assign(Unit=rows["Test"].map({"tsh": "mIU/L", "ft4": "pmol/L"}))


def test_the_rules_choose_the_same_people_from_a_file(records, write):
    path = write(records.rename(columns={"person": "Patient ID", "systolic": "SBP"}))
    rules = LIMITS | {"balance": False}
    study = read_study(path, rules=rules, tests=["TSH"], columns={"systolic": "SBP"})
    expected = intervals.select_reference_set(records, balance=False).people
    assert sorted(study.reference.people["TSH"]) == sorted(expected["tsh"])
    with pytest.raises(InputError, match="your assay's highest negative"):
        read_study(path, columns={"systolic": "SBP"})
    with pytest.raises(InputError, match="Set reference= .* no column 'systolic'"):
        read_study(path, rules=LIMITS)


def test_a_long_reference_file_without_dates_keeps_each_test_in_the_routine_unit(records, write):
    donors = records.drop_duplicates("person").query("18 <= age < 60").head(300)
    rows = long(donors).rename(columns={"person": "Patient ID", "sex": "Kön"})
    ft4 = rows["Test"] == "ft4"
    rows.loc[ft4, "Result"] /= 12.871
    rows.loc[ft4, "Unit"] = "ng/dL"
    second = {"path": write(rows, "donors.csv"), "columns": {"sex": "Kön"}}
    study = read_study(write(long(records).drop(columns="person")), reference=second)
    assert study.labels == {"TSH": "TSH (mIU/L)", "FT4": "FT4 (pmol/L)"}
    found = study.reference.people[["TSH", "FT4"]].to_numpy()
    assert found == pytest.approx(donors[["tsh", "ft4"]].to_numpy(), rel=1e-3)


def test_a_marked_person_counts_once_and_unlike_sets_are_noted(records, write):
    young = records["age"].between(18, 25) & (records["sex"] == "Female")
    table = records.assign(Group=np.where(young, "donor", "GP"), Pregnant=records["person"] < 100)
    path = write(table.rename(columns={"person": "Patient ID"}))
    study = read_study(path, reference=("Group", "donor"))
    assert len(study.reference_set) == table.loc[young & ~table["Pregnant"], "person"].nunique()
    assert not study.test_set["pregnant"].any()
    assert "women is 100%" in (notes := " ".join(study.notes)) and "median age" in notes
    assert list(study.groups(study.test_set)) == ["TSH", "FT4"]
    for wrong, message in [("Group", "must say yes or no"), ("donors.csv", "Nor is it a file")]:
        with pytest.raises(InputError, match=message):
            read_study(path, reference=wrong)


def test_a_rare_subgroup_does_not_shrink_the_test_set(write):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"Sex": ["M"] * 20 + ["F"] * 1480, "Age": rng.integers(18, 60, 1500)})
    table["Ferritin (ug/L)"] = rng.lognormal(4, 0.5, 1500).round()
    results, notes = read_routine(write(table))
    assert (results.name[:8], len(results)) == ("Ferritin", 1500)
    assert "not balanced" in notes[-1]


def test_a_unit_that_only_one_file_states_is_noted(write):
    results = np.random.default_rng(0).normal(15, 2, 300).round(1)
    bare = write(pd.DataFrame({"FT4": results}), "bare.csv")
    stated = write(pd.DataFrame({"FT4 (pmol/L)": results}), "stated.csv")
    for routine, reference in [(bare, stated), (stated, bare)]:
        assert any("unit" in note for note in read_study(routine, reference=reference).notes)


def test_a_reference_file_in_an_unstated_other_unit_stops_until_it_is_stated(write):
    results = np.random.default_rng(0).normal(1.25, 0.15, 300).round(2)
    routine = write(pd.DataFrame({"FT4 (ng/dL)": results}))
    bare = write(pd.DataFrame({"FT4": (results * 12.872).round(2)}), "bare.csv")
    for options in ({}, {"units": {"FT4": "ng/dL"}}):
        with pytest.raises(InputError, match="units seem to differ"):
            read_study(routine, reference=bare, **options)
    study = read_study(routine, reference={"path": bare, "units": {"FT4": "pmol/L"}})
    assert study.reference.people["FT4"].to_numpy() == pytest.approx(results, abs=0.001)
    assert study.second_file == bare


def test_the_routine_results_say_who_was_left_out_and_a_narrow_interval_has_four_digits(write):
    sodium = np.random.default_rng(0).normal(140, 2, 600).round()
    results, notes = read_routine(write(pd.DataFrame({"Age": [40, 40, 70] * 200, "Na": sodium})))
    assert notes[0] == "Left out of 600 records: not aged 18-59 (200)."
    table = intervals.estimate_groups({"Na": results}, methods="parametric")
    assert intervals.format_intervals(table).iloc[0, 1].count(".") == 3
