import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, screening

LIMITS = screening.PAPER_LIMITS
DAY_0 = pd.Timestamp("2010-01-01")


@pytest.mark.parametrize(
    ("site", "tsh", "ft4", "expected"),
    [
        ("Wakayama", 0.49, 1.71, "hyperthyroid"),
        ("Wakayama", 0.5, 1.71, "other"),
        ("Wakayama", 0.49, 1.7, "other"),
        ("Wakayama", 5.01, 0.89, "hypothyroid"),
        ("Wakayama", 5.0, 0.9, "euthyroid"),
        ("Gunma", 0.34, 1.49, "hyperthyroid"),
        ("Gunma", 0.49, 1.71, "other"),
        ("Gunma", 4.95, 0.69, "hypothyroid"),
        ("Gunma", 5.01, 0.89, "other"),
        ("Hidaka", 0.34, 1.74, "euthyroid"),
        ("Hidaka", 3.88, 0.95, "euthyroid"),
        ("Hidaka", 3.89, 1.2, "other"),
        ("Hidaka", 2.0, np.nan, "missing"),
    ],
)
def test_function_tests_use_each_sites_limits(site, tsh, ft4, expected):
    row = pd.DataFrame({"site": [site], "tsh": tsh, "ft4": ft4})
    assert screening.label_by_function_tests(row, limits=LIMITS).fillna("missing")[0] == expected


def test_an_unknown_site_or_another_unit_is_refused():
    rows = pd.DataFrame({"site": "Osaka", "tsh": np.ones(10), "ft4": 16.0})
    with pytest.raises(InputError, match="Osaka"):
        screening.label_by_function_tests(rows, limits=LIMITS)
    with pytest.raises(InputError, match="unit"):
        screening.label_by_function_tests(rows, limits=LIMITS["Gunma"])
    with pytest.raises(InputError, match="low then high"):
        screening.ThyroidLimits(tsh=(5, 0.5), ft4=(0.9, 1.7))


def test_a_control_has_never_had_symptoms_an_abnormal_test_or_a_thyroid_drug():
    results = pd.DataFrame(
        [
            ("well", 2, 0),
            ("well", np.nan, 0),
            ("symptoms", 2, 0),
            ("symptoms", 2, 1),
            ("abnormal", 2, 0),
            ("abnormal", 9, 0),
            ("treated", 2, 0),
        ],
        columns=["patient", "tsh", "symptoms"],
    ).assign(ft4=1.2)
    drugs = pd.DataFrame({"patient": ["treated", "well"], "drug": ["Levothyroxine", "aspirin"]})
    found = screening.find_controls(results, drugs, limits=LIMITS["Hidaka"])
    assert found.tolist() == [True] + 6 * [False]


def by_prescription(visits, drugs, diagnosis="asthma", missing=0):
    results = pd.DataFrame({"patient": "x", "date": DAY_0 + pd.to_timedelta(visits, unit="D")})
    results[list("abcd")] = [np.nan] * missing + [1.0] * (4 - missing)
    prescriptions = pd.DataFrame(
        [("x", DAY_0 + pd.Timedelta(days=day), drug) for day, drug in drugs],
        columns=["patient", "date", "drug"],
    )
    diagnoses = pd.DataFrame({"patient": ["x"], "diagnosis": diagnosis})
    labels = screening.label_by_prescription(results, prescriptions, diagnoses, features="abcd")
    return labels.fillna("").tolist()


@pytest.mark.parametrize(
    ("drug", "expected"),
    [
        ("Thiamazole 5 mg", "hyperthyroid"),
        ("propylthiouracil", "hyperthyroid"),
        ("potassium iodide", "hyperthyroid"),
        ("LEVOTHYROXINE SODIUM", "hypothyroid"),
        ("thyronamine", "hypothyroid"),
        ("aspirin", ""),
    ],
)
def test_each_drug_gives_its_label_for_four_weeks(drug, expected):
    assert by_prescription([0, 28, 29], [(0, drug), (20, drug)]) == [expected, expected, ""]


def test_the_other_conditions_of_the_prescription_criterion():
    drug = [(0, "thiamazole")]
    assert by_prescription([0, 10], [(10, "thiamazole")]) == ["", ""]
    assert by_prescription([5], drug) == ["hyperthyroid"]
    assert by_prescription([0], drug, diagnosis="Nodule of thyroid") == [""]
    assert by_prescription([0], drug, diagnosis="lung nodule") == ["hyperthyroid"]
    assert by_prescription([0], drug, missing=2) == ["hyperthyroid"]
    assert by_prescription([0], drug, missing=3) == [""]
    assert by_prescription([0], [*drug, (0, "levothyroxine")]) == [""]


def test_a_code_for_no_result_is_not_a_low_result():
    results = pd.DataFrame({"tsh": [8], "ft4": [-999]})
    with pytest.raises(InputError, match="negative"):
        screening.label_by_function_tests(results, limits=screening.PAPER_LIMITS["Gunma"])


def test_one_small_site_in_another_unit_is_refused():
    results = pd.DataFrame(
        {"tsh": 2, "ft4": 30 * [1.2] + 12 * [15], "site": 30 * ["Gunma"] + 12 * ["Kuma"]}
    )
    with pytest.raises(InputError, match="FT4 at 'Kuma'"):
        screening.label_by_function_tests(results, limits=screening.PAPER_LIMITS)


def test_treated_patients_never_pass_as_controls():
    results = pd.DataFrame({"patient": [1, 2, 3], "tsh": 2, "ft4": 1.2, "symptoms": 0})
    drugs = pd.DataFrame({"patient": [1, 2], "drug": ["Carbimazole 5 mg", "Liothyronine"]})
    limits = screening.PAPER_LIMITS["Gunma"]
    assert screening.find_controls(results, drugs, limits=limits).tolist() == [False, False, True]
    with pytest.raises(InputError, match="all numbers or all text"):
        screening.find_controls(results, drugs.astype(str), limits=limits)


@pytest.mark.parametrize(
    ("diagnosis", "is_nodule"),
    [
        ("multinodular goiter", True),
        ("Struma nodosa", True),
        ("Schilddrüsenknoten", True),
        ("nódulo tiroideo", True),
        ("Узловой зоб", True),
        ("甲状腺結節", True),
        ("E04.2", True),
        ("Toxic MNG", True),
        ("wole guzkowe", True),
        ("갑상선 결절", True),
        ("hypothyroidism; pulmonary nodule", False),
        ("Struma ohne Knoten", False),
        ("diffuse goitre", False),
        ("goitre without nodules", False),
        ("parathyroid nodule", False),
    ],
)
def test_a_nodule_is_recognised_under_any_name(diagnosis, is_nodule):
    assert (by_prescription([0], [(0, "Tiamazol")], diagnosis) == [""]) == is_nodule


def test_an_unspecified_thyroid_drug_makes_neither_a_case_nor_a_control():
    assert by_prescription([0], [(0, "THYROID DRUGS - UNSPECIFIED")]) == [""]
    results = pd.DataFrame({"patient": [1, 2], "tsh": 2, "ft4": 1.2, "symptoms": 0})
    drugs = pd.DataFrame({"patient": [1], "drug": "THYROID DRUGS - UNSPECIFIED"})
    assert screening.find_controls(results, drugs, limits=LIMITS["Gunma"]).tolist() == [False, True]
