"""The population, the partitions and the verdicts, against simulated truth."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from thyrolib import InputError, intervals, report
from thyrolib.reading import read_export
from thyrolib.report import Settings
from thyrolib.report.cores import on_every_core


def routine(n, *, seed=0, men=0.0, old=0.0, sick=0.08):
    """FT4 of 15 pmol/L with a log SD of 0.12; men and those over 60 shifted by so many SDs."""
    rng = np.random.default_rng(seed)
    male, age = rng.random(n) < 0.5, rng.integers(18, 90, n)
    shift = men * male + old * (age >= 60) + 5 * (rng.random(n) < sick)
    return pd.DataFrame(
        {
            "sex": np.where(male, "M", "F"),
            "age": age,
            "date": pd.Timestamp("2023") + pd.to_timedelta(rng.integers(0, 730, n), "D"),
            "FT4 (pmol/L)": (15 * np.exp(0.12 * rng.normal(shift))).round(1),
        }
    )


@pytest.fixture
def analyse(tmp_path):
    def run(frame, **settings):
        frame.to_csv(tmp_path / "a.csv", index=False)
        return report.analyse(read_export(tmp_path / "a.csv"), Settings(**settings))

    return run


def test_every_row_is_accounted_for(save):
    rows = [
        "a,40,no,2024-05-01,9",  # a's later result
        "a,40,no,2024-01-01,1",
        "a,40,no,2024-01-01,8",  # the same moment, later in the file
        "b,30,yes,2024-01-01,7",
        "b,31,no,2024-12-01,<2",  # b's first result that counts
        "c,17.9,no,2024-01-01,7",
        "d,999,no,2024-01-01,7",
        "e,,no,2024-01-01,7",
        "f,50,,2024-01-01,clotted",
        "f,50,,2024-01-02,",
        "g,50,,,6",  # undated, so after any that is dated
        "g,50,,2024-03-01,3",
        ",18,,2024-01-01,4",
        ",18,,2024-01-01,5",
    ]
    export = read_export(save("\n".join(["id,age,pregnant,date,TSH", *rows])))
    tsh = report.analyse(export).analytes["TSH"]
    assert report.exclusion_table(tsh)["TSH"].to_dict() == {
        "Rows read": 14,
        "No result": 1,
        "Text instead of a number": 1,
        "Impossible age": 1,
        "No age": 1,
        "Younger than 18": 1,
        "Pregnant": 1,
        "Later result of the same patient": 3,
        "Results left to fit": 5,
    }
    assert (sorted(tsh.population.values), tsh.population.n_censored) == ([1, 2, 3, 4, 5], 1)
    everything = Settings(
        keep_repeats=True, keep_pregnant=True, min_age=0, max_age=40, until="2024-05-01"
    )
    assert sorted(report.analyse(export, everything).analytes["TSH"].population.values) == [
        1,
        4,
        5,
        7,
        8,
        9,
    ]


def test_limits_are_those_of_the_library_and_near_the_truth(analyse):
    frame = routine(8000)
    ft4 = analyse(frame).analytes["FT4"]
    (result,) = ft4.results
    fit, direct = result.group.fit, intervals.estimate(frame["FT4 (pmol/L)"])
    assert (fit.lower, fit.upper) == (direct.lower, direct.upper)
    assert (fit.lower, fit.upper) == pytest.approx((11.86, 18.98), rel=0.02)
    assert [partition.decision for partition in ft4.partitions] == ["combine", "combine"]
    assert result.proposed and result.agreeing >= 2 and not ft4.has_cautions


def test_sexes_that_differ_are_partitioned(analyse):
    findings = analyse(routine(6000, men=1))
    table = report.intervals_table(findings).set_index("group")
    assert table["proposed"].to_dict() == {"all": "no", "female": "yes", "male": "yes"}
    assert table.loc["male", "upper"] == pytest.approx(18.98 * np.exp(0.12), rel=0.02)
    pooled = findings.analytes["FT4"].results[0]
    assert len(report.methods_table(pooled)) == 5 and pooled.agreeing >= 2
    assert findings.analytes["FT4"].partitions[0].sd_ratio == pytest.approx(0.5**0.5, abs=0.08)


def test_ages_that_differ_are_partitioned_within_sex(analyse):
    findings = analyse(routine(9000, men=1, old=-1.2), age_bands=[60])
    table = report.intervals_table(findings).set_index("group")
    bands = [f"{sex}, age {ages}" for sex in ("female", "male") for ages in ("18-59", "60+")]
    assert list(table.index) == ["all", *bands]
    assert table.loc[bands, "n"].sum() == table.loc["all", "n"] == 9000
    assert table.loc[bands[1], "lower"] == pytest.approx(11.86 * np.exp(-0.144), rel=0.03)


def test_more_disease_in_one_sex_is_no_reason_to_partition(analyse):
    women, men = (
        routine(4000, sick=0.25).assign(sex="F"),
        routine(4000, seed=1, sick=0).assign(sex="M"),
    )
    both = pd.concat([women, men], ignore_index=True).drop(columns="age")
    raw = intervals.variance_components(intervals.cell_summaries(both, "FT4 (pmol/L)", by="sex"))
    assert raw.sdr_sex > 0.4
    assert analyse(both).analytes["FT4"].partitions[0].decision == "combine"


def test_small_groups_are_not_partitioned_by_chance(analyse):
    for seed in range(4):
        ft4 = analyse(routine(900, seed=seed)).analytes["FT4"]
        assert [result.group.name for result in ft4.results] == ["all"]
        assert "only 900 results" in " ".join(report.cautions_of(ft4))


def test_a_change_of_assay_is_dated_and_can_be_left_out(analyse):
    frame = routine(6000).drop(columns=["sex", "age"])
    later = frame["date"] >= "2024-04-01"
    frame.loc[later, "FT4 (pmol/L)"] = (frame["FT4 (pmol/L)"] * 1.08).round(1)
    ft4 = analyse(frame).analytes["FT4"]
    assert "before 2024-04" in ft4.cautions[0]
    expected = frame.groupby(frame["date"].dt.to_period("M"))["FT4 (pmol/L)"].median()
    np.testing.assert_allclose(ft4.population.monthly["median"], expected)
    assert not analyse(frame, since="2024-04-01").analytes["FT4"].cautions


def test_verdicts_and_flagged_shares(analyse):
    frame = routine(8000).drop(columns="age")
    in_use = {"Free T4": "0,92 - 1,8 ng/dL", "ft4:female": (9, 19)}
    table = report.intervals_table(analyse(frame, in_use=in_use)).set_index("group")
    everyone, values = table.loc["all"], frame["FT4 (pmol/L)"]
    assert everyone[["verdict_lower", "verdict_upper"]].tolist() == ["agrees", "differs"]
    assert table.loc["female", ["verdict_lower", "verdict_upper"]].tolist() == ["differs", "agrees"]
    assert everyone["flagged_in_use"] == pytest.approx(1 - values.between(11.842, 23.17).mean())
    printed = map(float, everyone["interval"].split(" to "))
    assert everyone["flagged_new"] == pytest.approx(1 - values.between(*printed).mean())


@pytest.mark.parametrize("interval", ["12", "22-12", "12-22 IU/L", "200-1,100", "1-2-3"])
def test_a_doubtful_interval_in_use_stops(analyse, interval):
    with pytest.raises(InputError, match="--in-use"):
        analyse(routine(20), in_use={"FT4": interval})


def test_an_interval_in_use_needs_its_unit_when_the_file_has_two(save):
    export = read_export(save("test,result,unit\nFT4,15,pmol/L\nFT4,1.2,ng/dL\n"))
    with pytest.raises(InputError, match="needs its unit"):
        report.analyse(export, Settings(in_use={"FT4": "0.9-1.7"}))


def test_tests_that_cannot_be_fitted_do_not_stop_the_others(analyse):
    frame = routine(1200)[["FT4 (pmol/L)"]]
    frame["Base excess (mmol/L)"] = np.linspace(-3, 3, 1200)
    frame["FT3"] = np.where(frame.index < 199, np.linspace(3, 6, 1200), np.nan)
    frame["TSH"], frame["TT4"] = "<0.01", 100
    table = report.intervals_table(analyse(frame)).set_index("analyte")
    assert table.index[table["status"] == "fitted"].tolist() == ["FT4"]
    reasons = {"Base excess": "negative", "FT3": "199", "TSH": "censored", "TT4": "constant"}
    assert all(reason in table.loc[name, "cautions"] for name, reason in reasons.items())


def test_a_limit_among_censored_results_gets_no_number(analyse):
    frame = routine(3000)[["FT4 (pmol/L)"]]
    findings = analyse(frame.astype(str).mask(frame < 13, "<13"), in_use={"FT4": "12-19"})
    row = report.intervals_table(findings).iloc[0]
    assert np.isnan(row["lower"]) and row["interval"].startswith("<13 to ")
    assert (row["n"], row["verdict_lower"], row["verdict_upper"]) == (
        3000,
        "not assessed",
        "agrees",
    )


def test_workers_do_not_change_the_result(analyse):
    frame = routine(1000).assign(TSH=routine(1000, seed=1)["FT4 (pmol/L)"] / 10).drop(columns="age")
    alone = report.intervals_table(analyse(frame))
    with parallel_config("threading", n_jobs=2):
        pd.testing.assert_frame_equal(report.intervals_table(analyse(frame)), alone)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "robust"},
        {"criterion": "br"},
        {"max_age": 10},
        {"age_bands": [60, 40]},
        {"since": "1/2/24"},
        {"seed": -1},
    ],
)
def test_bad_settings(settings):
    with pytest.raises(InputError, match=f"{next(iter(settings))} must be"):
        Settings(**settings)


def test_the_methods_are_compared_at_the_upper_limit_if_the_lower_is_censored(analyse):
    values = np.random.default_rng(0).lognormal(2.5, 0.4, 4000).round(1)
    frame = pd.DataFrame({"TPOAb": np.where(values < 7, "<7", values.astype(str))})
    result = analyse(frame).analytes["TPOAb"].results[0]
    assert np.isnan(result.group.fit.lower) and result.agreeing > 0
    assert "No other method agrees with these limits." not in result.cautions


def test_a_censored_median_is_not_shown_as_a_number(analyse):
    january, february = ["<9"] * 8 + ["12"] * 3, ["<9"] * 3 + ["12"] * 8
    dates = ["2024-01-15"] * 11 + ["2024-02-15"] * 11
    found = analyse(pd.DataFrame({"date": dates, "TPOAb": january + february}))
    monthly = found.analytes["TPOAb"].population.monthly
    assert (monthly.index.month.tolist(), monthly["median"].tolist()) == ([2], [12])


def test_the_command_s_workers_do_not_change_the_result(analyse):
    frame = routine(600).assign(TSH=routine(600, seed=1)["FT4 (pmol/L)"] / 10)
    alone = report.intervals_table(analyse(frame))
    with on_every_core():
        pd.testing.assert_frame_equal(report.intervals_table(analyse(frame)), alone)


def test_a_method_may_be_named_in_any_letter_case():
    assert Settings(method="refineR").method == "refiner"
