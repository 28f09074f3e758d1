import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, reading, screening
from thyrolib.notebook.mistakes import in_settings_terms

CHAPTER = "notebooks/screening/08_own_data.ipynb"
LIMITS = screening.PAPER_LIMITS["Wakayama"]


def cohort_of(tmp_path, text, tests=("ALT",), **options):
    (tmp_path / "export.csv").write_text(text, encoding="utf-8")
    export = reading.read_export(tmp_path / "export.csv", tests=["TSH", "FT4", *tests])
    return screening.cohort_from_export(export, tests=tests, limits=LIMITS, **options)


def test_each_exclusion_is_counted_and_the_first_visit_is_kept(tmp_path):
    text = """patient,date,age,pregnant,TSH,FT4,ALT
a,2020-05-01,40,no,2,1.2,11
a,2020-01-01,40,no,0.1,3,12
b,2020-01-01,40,no,2,,13
c,2020-01-01,40,no,2,1.2,14
d,2020-01-01,999,no,2,1.2,15
e,2020-01-01,9,no,2,1.2,16
f,2020-01-01,30,yes,2,1.2,17
g,2020-01-01,30,no,2,1.2,haemolysed
,2020-01-01,30,no,2,1.2,18
"""
    cohort = cohort_of(tmp_path, text, treated=np.arange(9) == 3)
    assert cohort.exclusions.tolist() == [9, 1, 1, 1, 0] + 6 * [1]
    assert cohort.features.to_numpy().tolist() == [[12, 40]]
    assert cohort.state.tolist() == ["hyperthyroid"]


def test_a_censored_result_gives_a_label_only_if_it_settles_it(tmp_path):
    text = "TSH,FT4,ALT\n<0.5,>7,20\n>100,<0.4,21\n<1,3,22\n>5,0.5,<5\n"
    cohort = cohort_of(tmp_path, text)
    assert cohort.state.tolist() == ["hyperthyroid", "hypothyroid", "hypothyroid"]
    assert cohort.features["ALT"].tolist() == [20, 21, 5]


def test_a_thyroid_test_is_refused_as_a_feature(tmp_path):
    with pytest.raises(InputError, match="give the answer away"):
        cohort_of(tmp_path, "TSH,FT4,Free T3\n1,1.2,3\n", tests=["Free T3"])


def test_a_long_export_needs_patient_and_date(tmp_path):
    with pytest.raises(InputError, match="patient and a date"):
        cohort_of(tmp_path, "test,result\nTSH,1\nFT4,1.2\nALT,20\n")


def test_the_chapter_runs_on_a_long_export_with_other_names_and_units(
    labelled, run_chapter, tmp_path
):
    visits = labelled.query("site == 'Kuma'").dropna(subset=["creatinine", "cholesterol"])
    names = {"tsh": "Thyrotropin", "ft4": "fT4-S", "creatinine": "Krea", "cholesterol": "Kol"}
    rows = visits.melt(["patient", "date", "female"], list(names), "test").assign(
        unit=lambda t: t["test"].map({"tsh": "µIU/mL", "ft4": "ng/dL"}).fillna("mg/dL"),
        test=lambda t: t["test"].map(names),
        female=lambda t: t["female"] + 1,
    )
    path, saved = tmp_path / "lab.tsv", tmp_path / "screener.json"
    rows.rename(columns={"patient": "Nr", "female": "Kjønn"}).to_csv(path, sep="\t", index=False)
    found = run_chapter(
        CHAPTER,
        f"""
PATH, SAVE_AS = {str(path)!r}, {str(saved)!r}
TESTS, SITE, TREATED, DISEASE, FOLDS = ["Krea", "Kol"], None, None, "hypothyroid", 3
COLUMNS, RENAME = {{"patient": "Nr", "sex": "Kjønn"}}, {{"fT4-S": "FT4"}}
SEX_CODES = {{"1": "M", "2": "F"}}
LIMITS = screening.ThyroidLimits(tsh=(0.5, 5.0), ft4=(11.6, 21.9))
UNITS, PREVALENCE = {{"FT4": "pmol/L"}}, 0.002
""",
    )
    # The limits are in pmol/L, so this holds only if FT4 was converted.
    first = visits.drop_duplicates("patient")
    assert found["ill"].sum() == pytest.approx((first["by_tests"] == "hypothyroid").sum(), abs=1)
    for name, source in (("Krea", "creatinine"), ("female", "female")):
        assert sorted(found["features"][name]) == sorted(first[source])
    assert found["area"].low > 0.6 and found["DATA"] == "Your data: lab.tsv"
    assert screening.load_screener(saved).units == {
        "Krea": "mg/dL",
        "Kol": "mg/dL",
        "female": "0/1",
    }


def test_treatment_given_in_words_is_not_taken_for_no(tmp_path):
    text = "TSH,FT4,ALT\n2,1.2,20\n2,1.2,21\n"
    with pytest.raises(InputError, match="treated must be 0 or 1"):
        cohort_of(tmp_path, text, treated=["yes", "no"])
    assert cohort_of(tmp_path, text, treated=[1, np.nan]).features["ALT"].tolist() == [21]


def test_drug_names_mark_that_visit_and_later_ones_as_treated(tmp_path):
    text = """patient,date,Drugs,TSH,FT4,ALT
a,2020-01-01,"aspirin, Levotiroxina 50",2,1.2,11
a,2020-02-01,,2,1.2,12
b,2020-01-01,metformin,0.1,3,13
b,2020-02-01,Carbimazol,2,1.2,14
"""
    cohort = cohort_of(tmp_path, text, treated="Drugs")
    assert cohort.features["ALT"].tolist() == [13]
    assert cohort.drugs["drug"].dropna().tolist() == ["carbimazole", "levothyroxine"]
    with pytest.raises(InputError, match="no thyroid drug"):
        cohort_of(tmp_path, text, treated="patient")


def test_a_labelled_file_needs_no_thyroid_tests(save):
    export = reading.read_export(save("Dx,ALT\nGraves,30\nwell,20\n,21\n"), tests=["ALT"])
    options = {"tests": ["ALT"], "label": "Dx", "label_yes": "Graves", "disease": "hyperthyroid"}
    cohort = screening.cohort_from_export(export, **options)
    assert cohort.state.tolist() == ["hyperthyroid", "other"] and cohort.exclusions["No label"] == 1
    with pytest.raises(InputError, match="never give both"):
        screening.cohort_from_export(export, limits=LIMITS, **options)


@pytest.fixture
def at_home(binormal, tmp_path, monkeypatch):
    """Settings for a labelled file with drugs' names, and a second without labels, under ``~``."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    features, ill = binormal(300)
    table = features.drop(columns="female").round(3)
    table[:30].to_csv(tmp_path / "new.csv", index=False)
    drugs = np.where(table.index < 5, "L-Thyroxin 50", "aspirin")
    table.assign(Graves=ill, Drugs=drugs).to_csv(tmp_path / "lab.csv", index=False)
    return (
        "PATH, NEW_PATIENTS, OUT = '~/lab.csv', '~/new.csv', '~/out'\n"
        "LABEL, TREATED, PREVALENCE, FOLDS = 'Graves', 'Drugs', 0.01, 3\n"
    )


def test_a_second_run_on_a_labelled_file_brings_the_files_up_to_date(
    at_home, run_chapter, tmp_path
):
    folder = tmp_path / "out" / "lab_hyperthyroid"
    assert len(run_chapter(CHAPTER, at_home)["ill"]) == 295
    before = pd.read_csv(folder / "patient_risks.csv")["risk"]
    run_chapter(CHAPTER, at_home + "PREVALENCE = 0.05")
    assert (pd.read_csv(folder / "patient_risks.csv")["risk"] > before).sum() == 30
    screener = screening.load_screener(folder / "screener.json")
    assert (screener.prevalence, screener.card.disease) == (0.05, "hyperthyroid")
    assert screener.features == ["cholesterol", "creatinine", "crp"]


@pytest.mark.parametrize(
    ("mistake", "setting"),
    [
        ("LABEL = None", "LIMITS"),  # the example's must not stand in
        ("PREVALENCE = None", "PREVALENCE"),
        ("PREVALENCE = 2", "PREVALENCE"),
        ("LABEL = 'Grave'", "LABEL"),
        ("LABEL = 'Drugs'", "LABEL_YES"),
        ("TESTS = ['Krea']", "TESTS"),
        ("SITE = 'Clinic'", "SITE"),
        ("TREATED = 'crp'", "TREATED"),
        ("FOLDS = 1", "FOLDS"),
        ("LIMITS = screening.ThyroidLimits(tsh=(5, 1), ft4=(1, 2))", "LIMITS"),
        ("LABEL, LIMITS = None, screening.PAPER_LIMITS['Kuma']", "RENAME"),
    ],
)
def test_a_mistake_names_its_setting(at_home, run_chapter, mistake, setting):
    with pytest.raises(InputError) as error:
        run_chapter(CHAPTER, at_home + mistake)
    variables = next(e.frame.f_globals for e in error.traceback if "PATH" in e.frame.f_globals)
    assert setting in in_settings_terms(str(error.value), variables)
