"""Whom an interval is proposed for, when it drifts, and the user's choice of rows and groups."""

import re

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, report
from thyrolib.reading import read_export
from thyrolib.report import Settings
from thyrolib.report.page import report_html

TEST = "FT4 (pmol/L)"


def patients(n, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "patient id": np.arange(1, n + 1),
            "sex": rng.choice(["F", "M"], n),
            "age": rng.integers(18, 90, n),
            "date": pd.Timestamp("2023") + pd.to_timedelta(rng.integers(0, 730, n), "D"),
        }
    )


def with_results(frame, shift=0.0, spread=1.0, sick=0.05):
    """Log-normal about 15, moved by ``shift`` SDs; the sick lie 4 SDs higher."""
    rng = np.random.default_rng(1)
    scores = shift + spread * rng.normal(size=len(frame)) + 4 * (rng.random(len(frame)) < sick)
    return frame.assign(**{TEST: (15 * np.exp(0.15 * scores)).round(1)})


def limits(shift=0.0, spread=1.0):
    return pytest.approx(15 * np.exp(0.15 * (shift + spread * np.array([-1.96, 1.96]))), rel=0.06)


@pytest.fixture
def analyse(tmp_path):
    def run(frame, tests=(), **settings):
        frame.to_csv(tmp_path / "a.csv", index=False)
        return report.analyse(read_export(tmp_path / "a.csv", tests=tests), Settings(**settings))

    return run


def proposals(findings):
    return report.intervals_table(findings).query("proposed != 'no'").set_index("group")


def bounds(table, group):
    return table.loc[group, ["lower", "upper"]].to_numpy(float)


def exclusions(findings, test="FT4"):
    return report.exclusion_table(findings.analytes[test])[test].to_dict()


def test_one_odd_band_is_split_off_and_the_alike_ones_stay_together(analyse):
    frame = patients(6000)
    table = proposals(analyse(with_results(frame, shift=0.8 * (frame["age"] >= 70))))
    assert list(table.index) == ["age 18-69", "age 70+"]
    assert bounds(table, "age 70+") == limits(0.8)
    assert table[["age_from", "age_to"]].fillna(0).to_numpy().tolist() == [[18, 70], [70, 0]]


def test_a_difference_in_spread_alone_is_split(analyse):
    frame = patients(4000)
    table = proposals(analyse(with_results(frame, spread=np.where(frame["sex"] == "M", 2, 1))))
    assert table["sex"].to_dict() == {"female": "F", "male": "M"}
    assert bounds(table, "male") == limits(spread=2)


def test_an_odd_band_of_one_sex_splits_no_more_than_it_must(analyse):
    frame = patients(9000)
    odd = (frame["sex"] == "F") & frame["age"].between(40, 59)
    table = proposals(analyse(with_results(frame, shift=1.5 * odd)))
    assert len(table) == 4 and bounds(table, "female, age 40-59") == limits(1.5)
    assert table["n"].sum() == 9000


@pytest.mark.parametrize("women", [0, 8, 120])
def test_a_sex_too_small_to_fit_is_not_given_the_other_s_interval(analyse, women):
    frame = patients(2000).assign(sex=lambda f: np.where(f.index < women, "F", "M"))
    findings = analyse(with_results(frame, shift=-6 * (frame["sex"] == "F")))
    assert proposals(findings)["proposed"].to_dict() == {"male": "yes"}
    said = report.cautions_of(findings.analytes["FT4"])
    assert [line.split(",")[0] for line in said] == [f"Female: Too few results: {women}"][:women]


def test_a_small_sex_that_the_interval_fits_is_covered(analyse):
    frame = patients(2000).assign(sex=lambda f: np.where(f.index < 120, "F", "M"))
    assert list(proposals(analyse(with_results(frame))).index) == ["all"]


def test_children_never_share_an_interval_and_ages_reach_only_as_far_as_results(analyse):
    frame = patients(2500).assign(age=lambda f: f["age"] // 2 + 3)  # 12 to 47
    table = proposals(analyse(with_results(frame), min_age=0))
    assert list(table.index) == ["age 12-17", "age 18-47"]


@pytest.mark.parametrize("sicker", ["sex == 'F'", "age >= 60", "date >= '2024'"])
def test_four_times_the_disease_is_neither_a_split_nor_drift(analyse, sicker):
    frame = patients(20_000)
    findings = analyse(with_results(frame, sick=np.where(frame.eval(sicker), 0.2, 0.05)))
    assert list(proposals(findings).index) == ["all"]
    assert findings.analytes["FT4"].drift.caution is None


def test_drift_is_judged_within_each_group(analyse):
    frame = patients(6000)
    later = frame["date"] >= "2024-03"
    frame.loc[later & (frame.index % 2 == 0), "sex"] = "M"  # the mix changes, the assay does not
    apart = 8.0 * (frame["sex"] == "M")
    assert not analyse(with_results(frame, shift=apart)).analytes["FT4"].cautions
    (caution,) = analyse(with_results(frame, shift=apart + 0.4 * later)).analytes["FT4"].cautions
    assert caution.cause == "drift" and "from 2024-03 on are about 6% higher" in caution


def test_a_few_odd_months_and_a_change_of_spread_are_drift(analyse):
    frame = patients(6000)
    lot = frame["date"].between("2023-05", "2023-07-31")
    (caution,) = analyse(with_results(frame, shift=-0.6 * lot)).analytes["FT4"].cautions
    assert "in 2023-05 to 2023-07" in caution and "lower" in caution
    wider = np.where(frame["date"] >= "2024-07", 1.6, 1)
    (caution,) = analyse(with_results(frame, spread=wider)).analytes["FT4"].cautions
    assert "from 2024-07 on" in caution


def test_thin_months_are_named_and_stray_dates_are_no_part_of_the_period(analyse):
    frame = with_results(patients(2000))
    frame = frame[~frame["date"].between("2023-06", "2023-08-31") | (frame.index % 20 == 0)]
    frame.iloc[:2, 3] = pd.to_datetime(["1900-01-01", "2204-05-06"])
    findings = analyse(frame)
    assert findings.analytes["FT4"].drift.note.endswith("in 2023-06 to 2023-08.")
    assert findings.population[-1].startswith("Samples from 2023-01 to 2024-12.")
    assert findings.analytes["FT4"].population.n == len(frame)


def test_wards_are_left_out_and_counted_before_a_patient_s_first_result_is_taken(analyse):
    frame = with_results(patients(900)).assign(ward=["ICU", "endocrine ", "GP, north"] * 300)
    frame.loc[0, ["patient id", "date"]] = 3, pd.Timestamp("2022-12-01")
    assert exclusions(analyse(frame, exclude="Ward=icu, Endocrine")) == {
        "Rows read": 900,
        "Excluded: ward = ICU, endocrine": 600,
        "Results left to fit": 300,
    }
    for only in ("ward=GP, north", '"GP, north"'.join(["ward=", ""]), "ward!=ICU,endocrine"):
        assert analyse(frame.head(150), only=only).analytes["FT4"].population.n == 50


@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize("tests", [(), ["FT4"]])
def test_rows_are_chosen_by_another_test_of_the_same_sample(analyse, layout, tests):
    frame = with_results(patients(180)).assign(TPOAb=["<9", "33", "34", ">600", "<50", ""] * 30)
    if layout == "long":
        frame = frame.melt(frame.columns[:4], var_name="test", value_name="result")
    findings = analyse(frame, tests, only="TPOAb<34")
    assert list(exclusions(findings).values()) == [180, 60, 60, 60]
    assert tests or findings.analytes["TPOAb"].population.n == 150  # its own tail is not cut off
    assert analyse(frame, tests, exclude="TPOAb>=34").analytes["FT4"].population.n == 120


def test_a_rare_value_is_applied_but_never_shown(analyse):
    frame = with_results(patients(300)).assign(doctor="Clinic")
    frame.loc[:2, "doctor"], frame.loc[3:4, "doctor"] = "Rarename", "Othername"
    findings = analyse(frame, exclude="doctor=Rarename", by="doctor")
    assert findings.analytes["FT4"].population.n == 295
    shown = report_html(findings) + report.intervals_table(findings).to_csv()
    assert "doctor Clinic" in shown and "Rarename" not in shown and "Othername" not in shown


def test_asked_for_groups_are_given_though_alike(analyse):
    frame = with_results(patients(1500))
    table = proposals(analyse(frame, by=["sex", "age"], age_bands=[50]))
    assert list(table.index) == [
        f"{sex}, age {ages}" for sex in ("female", "male") for ages in ("18-49", "50+")
    ]


@pytest.mark.parametrize(
    ("by", "second"), [("analyser", "analyser 2"), ("2024-01", "from 2024-01")]
)
@pytest.mark.parametrize(("shift", "verdict"), [(0, "agrees"), (1.5, "differs")])
def test_two_analysers_or_periods_get_a_difference_and_a_verdict(
    analyse, by, second, shift, verdict
):
    frame = patients(4000).drop(columns=["sex", "age"])
    later = frame["date"] >= "2024"
    findings = analyse(with_results(frame, shift=shift * later).assign(analyser=later + 1), by=by)
    row = proposals(findings).query("analyte == 'FT4'").loc[second]
    truth = 15 * np.exp(0.15 * 1.96) * np.expm1(0.15 * shift)
    assert row["difference_upper_ci_low"] < truth < row["difference_upper_ci_high"]
    assert row["difference_upper"] == pytest.approx(truth, abs=0.7)
    assert (row["difference_verdict_upper"], row["proposed"]) == (verdict, "yes")


@pytest.mark.parametrize(
    ("heading", "stages"),
    [
        ("Trimester", ["1", "2", "3", ""]),
        ("trimester", ["I", "second", "3rd trimester", "not pregnant"]),
        ("Trimester", ["T1", "Trimester II", "III", "0"]),
        ("Gestational age", ["13+6", "14w0d", "28", ""]),
        ("gestational_weeks", ["13.9", "27 6/7", "40 weeks 2 days", "0"]),
        ("GA (days)", ["97", "98", "196", ""]),
    ],
)
def test_trimesters_keep_the_pregnant_and_each_woman_once_in_each(analyse, heading, stages):
    frame = with_results(patients(840)).drop(columns=["sex", "age", "date"])
    frame["patient id"] = frame.index // 4 + 1
    frame[heading] = stages * 210
    frame[TEST] *= [1, 2, 3, 4] * 210
    table = proposals(analyse(frame, by="trimester", method="hoffmann"))
    assert table["n"].to_dict() == {f"trimester {stage}": 210 for stage in (1, 2, 3)}
    assert (table["upper"] / [1, 2, 3]).to_numpy() == pytest.approx(20.5, rel=0.2)


def test_infants_get_bands_of_days_and_months_and_a_curve(analyse):
    days = np.resize([0, 3, 6, 7, 20, 30, 31, 200, 364, 366, 500, 700], 2400)
    frame = with_results(
        pd.DataFrame({"Age (days)": days}), shift=3.0 * (days < 7) + 2 * (days < 31)
    )
    findings = analyse(frame, min_age=0, age_bands="7d,1m,1y", age_curve=True)
    table = proposals(findings)
    assert table["n"].to_dict() == {
        "age 0 to <7d": 600,
        "age 7d to <1m": 600,
        "age 1m to <2y": 1200,
    }
    assert table["age_to_days"].tolist() == [7, 31, 731]
    assert bounds(table, "age 0 to <7d") == limits(5)


def test_the_age_curve_follows_the_truth_in_a_table_and_a_figure(analyse):
    frame = patients(4000).drop(columns=["sex", "date"])
    findings = analyse(with_results(frame, shift=(frame["age"] - 50) / 40), age_curve=True)
    curve = report.age_curve_table(findings.analytes["FT4"]).set_index("Age (years)")
    medians = curve.loc[["20", "80"], "Median"].astype(float)
    assert medians.to_numpy() == pytest.approx(15 * np.exp([-0.1125, 0.1125]), rel=0.02)
    assert "FT4, all, by age" in report_html(findings)


def test_limits_are_also_given_with_the_decimals_of_the_results_near_them(analyse):
    values = np.random.default_rng(0).lognormal(0.4, 0.55, 3000)
    frame = pd.DataFrame({"TSH": [f"{v:.2f}" if v < 1 else f"{v:.1f}" for v in values]})
    table = proposals(analyse(frame.assign(**{"ALP (U/L)": (40 * values).round()})))
    assert table["upper_reported"].iloc[1] == f"{table['upper'].iloc[1]:.0f}"
    row = table.iloc[0]
    reported = row["lower_reported"], row["upper_reported"]
    assert reported == (f"{row['lower']:.2f}", f"{row['upper']:.1f}")


def test_a_converted_limit_flags_the_same_results_and_is_shown_as_typed(analyse):
    values = np.random.default_rng(0).normal(1.3, 0.3, 1200).clip(0.1).round(1)
    frame = pd.DataFrame({"FT4 (ng/dL)": values})
    findings = analyse(frame, in_use={"FT4": "7-18.0 ng/L"})
    flagged = proposals(findings)["flagged_in_use"].item()
    assert flagged == pytest.approx(np.mean((values < 0.7) | (values > 1.8)))
    assert report.summary_table(findings)["In use"].item() == "7–18.0 ng/L"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"in_use": {"FT4": "12-22", "Free T4": "10-20"}}, "twice"),
        ({"in_use": {"FT4:male": "12-22"}}, "no FT4 result is known to be of that sex"),
        ({"in_use": {"FT3": "4-6"}}, "in_use"),
        ({"detection_limits": {"FT4": 1, "ft4": 2}}, "twice"),
        ({"exclude": "ward=IUC"}, "no cell of 'ward' says that. It holds 'ICU'"),
        ({"exclude": "clinic=ICU"}, "no column 'clinic'"),
        ({"only": "ward"}, "must look like"),
        ({"only": "ward<3"}, "holds none"),
        ({"only": "date<2024-01-01"}, "since and until"),
        ({"by": "trimester"}, "none was found"),
        ({"by": "trimester=ward"}, "holds 'ICU'"),
        ({"by": "patient id"}, "fewer values|at most"),
        ({"by": "2031-01"}, "one side"),
        ({"by": "date"}, "Give year"),
        ({"age_bands": "7d,1y"}, "min_age must be 0"),
        ({"age_bands": "7d,1y", "min_age": 0}, "whole years"),
    ],
)
def test_a_setting_that_cannot_be_applied_stops(analyse, settings, message):
    frame = with_results(patients(60)).assign(sex="F", ward="ICU", age=np.arange(60))
    with pytest.raises(InputError, match=message):
        analyse(frame, **settings)


def children(newborns, n=6000):
    """Under-sixes with birth dates, whose first week lies 4 SDs higher."""
    frame, rng = patients(n).drop(columns="age"), np.random.default_rng(2)
    days = np.where(np.arange(n) < newborns, rng.integers(0, 7, n), rng.integers(7, 6 * 365, n))
    frame["birth date"] = frame["date"] - pd.to_timedelta(days, "D")
    return with_results(frame, shift=4 * (days < 7))


@pytest.mark.parametrize("newborns", [5, 80, 600])
def test_newborns_are_not_given_the_infants_interval_by_default(analyse, newborns):
    table = proposals(analyse(children(newborns), min_age=0))
    own = table.query("age_from_days < 7")
    assert list(own.index) == ["age 0 to <7d"] * (newborns >= 200)
    assert bounds(table, table.index[-1]) == limits()
    assert len(table) == len(own) + 1


def test_a_change_inside_a_band_gets_a_new_band_or_if_the_user_chose_them_a_caution(analyse):
    frame = patients(6000)
    frame = with_results(frame, shift=2 * (frame["age"] >= 65))
    table = proposals(analyse(frame))
    assert list(table.index) == ["age 18-64", "age 65+"]
    assert bounds(table, "age 65+") == limits(2)
    table = proposals(analyse(frame, age_bands=(50,)))
    assert table["proposed"].tolist() == ["yes", "with caution"]
    assert "Add 65y to age_bands" in table.loc["age 50+", "cautions"]


def test_ages_stop_where_the_results_do_even_inside_a_band(analyse):
    frame = with_results(patients(4000))
    table = proposals(analyse(frame, only=["age>=65", "age<75"]))
    assert table[["age_from", "age_to"]].to_numpy().tolist() == [[65, 75]]
    table = proposals(analyse(frame.assign(age=frame["age"].clip(20, 59) // 10 * 10)))
    assert table[["age_from", "age_to"]].to_numpy().tolist() == [[18, 60]]
    table = proposals(analyse(children(500, n=500), min_age=0))
    assert table[["age_from_days", "age_to_days"]].to_numpy().tolist() == [[0, 7]]


def test_an_interval_in_use_for_one_sex_is_judged_within_each_proposed_group(analyse):
    frame = patients(4000).assign(analyser=["A", "B"] * 2000)
    frame = with_results(frame, shift=2 * (frame["analyser"] == "B"))
    findings = analyse(frame, by=["analyser"], in_use={"FT4:female": "11.2-20.1"})
    verdicts = report.intervals_table(findings).set_index("group")["verdict_upper"].dropna()
    assert verdicts.to_dict() == {"female, analyser A": "agrees", "female, analyser B": "differs"}


@pytest.mark.parametrize("apart", [{"patient id": 0}, {"date": pd.Timestamp("2020")}])
def test_a_test_that_shares_no_sample_with_another_cannot_choose_rows(analyse, apart):
    own = with_results(patients(300)).rename(columns={TEST: "result"}).assign(test="FT4")
    frame = pd.concat([own, own.assign(test="TPOAb", result=100, **apart)])
    with pytest.raises(InputError, match="same patient and day"):
        analyse(frame, tests=["FT4"], exclude=["TPOAb>34"])


def test_conditions_read_weeks_with_days_and_a_limit_written_as_in_use(analyse):
    frame = with_results(patients(400))
    frame = frame.assign(
        GA=["12", "13+6", "14+0", "20w3d"] * 100, TPOAb=["<9", "20", "90"] * 133 + [5]
    )
    findings = analyse(frame, ["FT4"], exclude=["GA>=14"], only=["TPOAb=<34"], keep_pregnant=True)
    assert exclusions(findings)["Excluded: GA ≥ 14"] == 200
    assert exclusions(findings)["Not TPOAb < 34"] == 66


def test_a_difference_has_the_decimals_of_its_interval(analyse):
    frame = with_results(patients(1000))
    twins = pd.concat([frame.assign(analyser="A"), frame.assign(analyser="B")])
    table = report.difference_table(analyse(twins, by=["analyser"]).analytes["FT4"])
    assert (
        table["Difference (90% CI)"]
        .str.fullmatch(r"\+0\.00? \(-[\d.]{3,4} to \+[\d.]{3,4}\)")
        .all()
    )


def test_each_trimester_can_have_its_own_interval_in_use(analyse):
    frame = patients(3000).assign(sex="F", trimester=[1, 2, 3] * 1000)
    frame = with_results(frame, shift=2 * (frame["trimester"] == 1))
    in_use = {"FT4": "11.2-20.1", "FT4: Trimester 1": "15.1-27.2"}
    table = proposals(analyse(frame, by=["trimester"], in_use=in_use))
    assert table["in_use_upper"].tolist() == [27.2, 20.1, 20.1]
    assert set(table["verdict_upper"]) == {"agrees"}
    with pytest.raises(InputError, match=r"After a colon may come .*'trimester 1'"):
        analyse(frame, by=["trimester"], in_use={"FT4:T1": "15-27"})


def test_groups_are_listed_from_young_to_old_around_the_sexes(analyse):
    frame = patients(8000)
    shift = np.where(frame["age"] < 50, np.where(frame["sex"] == "M", 1.5, -1.5), 0)
    table = proposals(analyse(with_results(frame, shift=shift)))
    assert list(table.index) == ["female, age 18-49", "male, age 18-49", "age 50+"]


def test_a_step_in_one_group_alone_is_not_diluted_by_the_others(analyse):
    frame = patients(12_000)
    moved = (frame["sex"] == "F") & (frame["date"] >= "2024")
    findings = analyse(with_results(frame, shift=4 * (frame["sex"] == "M") + 0.4 * moved))
    caution = findings.analytes["FT4"].drift.caution
    assert re.match("Healthy results in “female” from 2024-01 on are about [5-7]% higher", caution)
