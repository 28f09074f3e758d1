import numpy as np
import pytest

from thyrolib import InputError, reading, screening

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
        "notebooks/screening/08_own_data.ipynb",
        f"""
PATH, SAVE_AS = {str(path)!r}, {str(saved)!r}
TESTS, SITE, TREATED, DISEASE, FOLDS = ["Krea", "Kol"], None, None, "hypothyroid", 3
COLUMNS, RENAME = {{"patient": "Nr", "sex": "Kjønn"}}, {{"fT4-S": "FT4"}}
SEX_CODES = {{"1": "M", "2": "F"}}
""",
    )
    # The chapter's limits are in pmol/L, so this holds only if FT4 was converted.
    first = visits.drop_duplicates("patient")
    assert found["ill"].sum() == pytest.approx((first["by_tests"] == "hypothyroid").sum(), abs=1)
    for name, source in (("Krea", "creatinine"), ("female", "female")):
        assert sorted(found["features"][name]) == sorted(first[source])
    assert found["area"].low > 0.6 and found["DATA"] == "Your data"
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
