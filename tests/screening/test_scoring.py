import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, reading, screening
from thyrolib.cli import main
from thyrolib.units import conversion_factor

FORMAT_1 = Path(__file__).parent / "data" / "format1_logistic.json"
HEADINGS = "Nr,Kjønn,Age,Drugs,Krea (mg/dL),Albumin (g/dL),CRP (mg/L)"


def patients(n, seed):
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < 0.3
    return pd.DataFrame(
        {
            "Creatinine": (0.8 * np.exp(0.2 * rng.normal(-1.5 * ill))).round(2),
            "Albumin": rng.normal(4.3 - 0.2 * ill, 0.3).round(1),
            "CRP": rng.lognormal(0, 1, n).round(2).clip(min=0.3),
            "female": rng.integers(2, size=n),
            "age": rng.integers(18, 85, n),
        }
    ).mask(rng.random((n, 5)) < [0, 0.1, 0, 0, 0]), ill


def person(clean):
    ids = [f"{row:05d}" for row in clean.index]
    return pd.DataFrame({"Nr": ids, "Kjønn": clean["female"] + 1, "Age": clean["age"]})


def censored(results, limit):
    return results.astype(object).mask(results <= limit, f"<{limit}")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder, (clean, ill) = tmp_path_factory.mktemp("training"), patients(500, 0)
    table = person(clean).assign(
        **{
            "Drugs": np.where(clean.index < 10, "Eutirox 50", "aspirin"),
            "TSH": np.where(ill, "<0.01", "2.1"),
            "fT4-S": np.where(ill, 3.1, 1.2),
            "Krea (mg/dL)": clean["Creatinine"],
            "Albumin (g/dL)": clean["Albumin"],
            "CRP (mg/L)": censored(clean["CRP"], 0.3),
        }
    )
    table.to_csv(folder / "training.csv", index=False)
    tests = ["Creatinine", "Albumin", "CRP"]
    export = reading.read_export(
        folder / "training.csv",
        tests=["TSH", "FT4", *tests],
        columns={"patient": "Nr", "sex": "Kjønn"},
        rename={"fT4-S": "FT4", "Krea": "Creatinine"},
        sex_codes={"1": "M", "2": "F"},
    )
    limits = screening.PAPER_LIMITS["Wakayama"]
    cohort = screening.cohort_from_export(export, tests=tests, limits=limits, treated="Drugs")
    screener = screening.fit_screener(
        cohort.features,
        cohort.state == "hyperthyroid",
        units=cohort.units,
        prevalence=0.01,
        model="logistic",
    )
    return screening.save_screener(screener, folder / "screener.json")


@pytest.fixture
def screener(saved):
    return screening.load_screener(saved)


def test_the_card_knows_the_disease_from_the_cohort(screener):
    card = screener.card
    assert (card.disease, card.rows) == ("hyperthyroid", 490)
    assert card.definition == "TSH below 0.5 with FT4 above 1.7"
    assert "not on a thyroid drug" in card.population


def test_a_new_process_scores_other_units_and_columns_as_the_clean_table(saved, screener, tmp_path):
    clean = patients(200, 1)[0]
    table = person(clean).assign(
        **{
            "Krea (µmol/L)": clean["Creatinine"] * 88.4,
            "Albumin (g/L)": clean["Albumin"] * 10,
            "CRP (mg/dL)": censored((clean["CRP"] / 10).round(3), 0.03),
        }
    )
    table.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False, sep=";")
    command = ["screen", tmp_path / "new.csv", "--model", saved, "--out", tmp_path / "out"]
    subprocess.run([sys.executable, "-m", "thyrolib", *command], check=True, capture_output=True)
    written = pd.read_csv(tmp_path / "out" / "patient_risks.csv", dtype={"patient": str})
    expected = screener.predict(clean)
    assert written["risk"].tolist() == pytest.approx(expected["risk"].tolist(), rel=1e-9)
    assert written["flagged"].tolist() == expected["flagged"].tolist()
    assert written["patient"].tolist() == table["Nr"].tolist()


def test_a_long_export_gives_a_risk_for_each_patients_day(screener, tmp_path):
    clean = patients(40, 2)[0]
    units = {"Creatinine": "mg/dL", "Albumin": "g/dL", "CRP": "mg/L"}
    days = pd.date_range(end="2024-06-01", periods=40)[::-1]
    table = person(clean).assign(date=days).join(clean[list(units)])
    rows = table.melt(["Nr", "Kjønn", "Age", "date"], var_name="test").dropna()
    rows.assign(unit=rows["test"].map(units)).to_csv(tmp_path / "long.csv", index=False)
    scored = screening.score_export(screener, tmp_path / "long.csv").patients
    assert scored["risk"].tolist() == pytest.approx(screener.predict(clean)["risk"].tolist())
    assert pd.to_datetime(scored["date"]).tolist() == days.tolist()


def test_rows_that_cannot_be_scored_are_kept_with_the_reason(screener, save):
    rows = {
        "a,2,40,,0.7,4.2,1": "",
        "b,2,9,,0.7,4.2,1": "age is outside",
        "c,2,999,,0.7,4.2,1": "impossible",
        "d,2,40,L-Thyroxin,0.7,4.2,1": "thyroid drug",
        "e,2,40,,70,4.2,1": "Creatinine is outside",
        "f,2,40,,haemolysed,,": "every test is missing",
    }
    scored = screening.score_export(screener, save("\n".join([HEADINGS, *rows]))).patients
    assert scored["risk"].notna().tolist() == [True] + 5 * [False]
    assert scored["flagged"][1:].isna().all() and scored["row"].tolist() == [1, 2, 3, 4, 5, 6]
    assert all(reason in note for reason, note in zip(rows.values(), scored["note"], strict=True))


def test_ids_stay_text_and_out_of_the_summary(saved, save, tmp_path, capsys):
    path = save(f"{HEADINGS}\n=SUM(1),2,40,,0.7,4.2,1\nOkafor;@x,1,50,,0.9,4.4,<0.3\n")
    command = ["screen", str(path), "--model", str(saved), "--out", str(tmp_path / "out")]
    assert main(command) == 0
    written = pd.read_csv(tmp_path / "out" / "patient_risks.csv")
    assert written["patient"].tolist() == ["'=SUM(1)", "Okafor;'@x"]
    shareable = (tmp_path / "out" / "summary.txt").read_text("utf-8") + capsys.readouterr().out
    assert "hyperthyroid" in shareable and "Okafor" not in shareable and "SUM" not in shareable
    assert main(command) == 2 and main([*command, "--overwrite"]) == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Albumin (g/dL)", "Alb (g/dL)", "needs 'Albumin'.*rename"),
        ("CRP (mg/L)", "CRP (nmol/L)", "no conversion"),
        ("Age", "Other", "needs 'age'"),
    ],
)
def test_a_missing_column_or_an_unknown_unit_is_named(screener, save, old, new, message):
    with pytest.raises(InputError, match=message):
        screening.score_export(screener, save(f"{HEADINGS.replace(old, new)}\na,2,40,,0.7,4.2,1\n"))


def test_options_go_before_those_of_training(screener, save):
    path = save("id,sex,age,Krea,Alb (g/L),CRP\na,1,40,61.88,42,1\n")
    options = {"rename": {"Alb": "Albumin"}, "units": {"Krea": "µmol/L"}, "sex_codes": {"1": "F"}}
    scored = screening.score_export(screener, path, **options)
    clean = pd.DataFrame([[0.7, 4.2, 1, 1, 40]], columns=screener.features)
    assert scored.patients["risk"][0] == pytest.approx(screener.predict(clean)["risk"][0])
    assert "CRP has no unit in the file" in scored.summary


def test_a_format_1_screener_scores_an_export(save):
    screener = screening.load_screener(FORMAT_1)
    text = "Sex,Age,Pregnant,ALT,MCV,Creatinine (µmol/L)\nF,40,no,20,90,61.88\n"
    path = save(text + "F,30,yes,20,90,60\nM,7,,20,90,60\n")
    scored = screening.score_export(screener, path)
    clean = pd.DataFrame({"female": [1], "creatinine": 0.7, "mcv": 90, "alt": 20})
    assert scored.patients["risk"][0] == pytest.approx(screener.predict(clean)["risk"][0])
    assert scored.patients["note"][1] == "pregnant" and "child" in scored.patients["note"][2]
    assert "no model card" in scored.summary


@pytest.mark.parametrize(
    ("test", "source", "target", "factor"),
    [
        ("S-Kreatinin", "mmol/L", "mg/dL", 1000 / 88.4),
        ("Colesterol total", "mmol/L", "g/L", 0.3867),
        ("ALT", "µkat/L", "IU/L", 60),
        ("Haematocrit", "L/L", "%", 100),
        ("Platelets", "×10⁹/L", "10^3/µL", 1),
        ("Creatine", "mg/dL", "µmol/L", None),
        ("Urea", "mg/dL", "mmol/L", None),
    ],
)
def test_routine_tests_convert_between_conventional_and_si_units(test, source, target, factor):
    assert conversion_factor(test, source, target) == pytest.approx(factor)


def test_the_meanings_of_texts_in_training_apply_where_the_texts_occur(screener, save):
    options = screener.reading["options"] | {"means": {"ei mitattavissa": "<0.3"}}
    taught = replace(screener, reading={**screener.reading, "options": options})
    in_words, as_sign = (
        screening.score_export(taught, save(f"{HEADINGS}\na,2,40,,0.7,4.2,{crp}\n")).patients
        for crp in ("ei mitattavissa", "<0.3")
    )
    assert in_words.equals(as_sign) and in_words["imputed"][0] == 0


@pytest.mark.parametrize("kind", ["long.csv", "wide.parquet"])
def test_a_date_gains_no_time_of_day(screener, tmp_path, kind):
    dates = ["2024-06-01", "2024-06-02 08:30:00"]
    table = pd.DataFrame({"Nr": ["a", "b"], "Kjønn": 2, "Age": 40, "date": dates})
    tests = {"Creatinine": 0.7, "Albumin": 4.2, "CRP": 1}
    table = table.assign(**tests, date=pd.to_datetime(dates, format="mixed"))
    if kind == "long.csv":
        table.melt(["Nr", "Kjønn", "Age", "date"], var_name="test").to_csv(tmp_path / kind)
    else:
        table.to_parquet(tmp_path / kind)
    risks, _ = screening.score_export(screener, tmp_path / kind).write(tmp_path)
    assert pd.read_csv(risks)["date"].tolist() == dates


def test_a_wide_exports_later_visits_are_treated_too_as_in_training(screener, save):
    rows = ["a,2024-09-01,", "a,2024-06-01,Eutirox", "a,2024-01-01,", "b,2024-01-01,Ja", "c,,"]
    text = "Nr,Date,Drugs,Kjønn,Age,Krea,Albumin,CRP\n"
    path = save(text + "".join(f"{row},2,40,0.7,4.2,1\n" for row in rows))
    scored = screening.score_export(screener, path).patients
    assert scored["risk"].notna().tolist() == [False, False, True, False, True]


def test_what_the_file_lacks_is_said(screener, save):
    text = "Nr,Kjønn,Age,date,test,result\n"
    rows = [f"{{0}},2,40,2024-06-01,{test}\n" for test in ("Kreatinin,0.7", "Albumin,4.2", "CRP,1")]
    visits = ["".join(rows).format(patient) for patient in range(30)]
    summary = screening.score_export(screener, save(text + visits[0])).summary
    assert "Creatinine is not in the file" in summary and "no column 'Drugs'" in summary
    with pytest.raises(InputError, match="needs 'Creatinine'.*Kreatinin.*rename"):
        screening.score_export(screener, save(text + "".join(visits)))


@pytest.mark.parametrize("in_serum", [True, False])
def test_a_test_in_urine_is_not_taken_for_that_in_blood(screener, save, in_serum):
    rows = ["Creatinine,Urine,1.1", "Albumin,Serum,4.2", "CRP,Serum,1"]
    rows += ["Creatinine,Serum,0.7"] * in_serum
    text = "Nr,Kjønn,Age,date,test,specimen,result\n"
    path = save(text + "".join(f"a,2,40,2024-06-01,{row}\n" for row in rows))
    clean = pd.DataFrame([[0.7 if in_serum else np.nan, 4.2, 1, 1, 40]], columns=screener.features)
    risk = screening.score_export(screener, path).patients["risk"][0]
    assert risk == pytest.approx(screener.predict(clean)["risk"][0])


def test_a_child_in_a_table_is_noted_by_a_screener_without_age():
    clean, ill = patients(200, 3)
    tests = clean.drop(columns="age")
    options = {"prevalence": 0.01, "model": "logistic", "validation": None}
    screener = screening.fit_screener(tests, ill, units=dict.fromkeys(tests, ""), **options)
    notes = screener.predict(clean.head(3).assign(age=[5, 40, np.nan]))["note"]
    assert notes.str.contains("a child").tolist() == [True, False, False]
