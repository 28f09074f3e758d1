"""Long and wide exports become tests that are never pooled and are each in one unit."""

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError
from thyrolib.reading import read_export


def names(export):
    return [analyte.name for analyte in export.analytes]


def test_long_and_wide_agree(save):
    long = read_export(
        save(
            "MRN,GENDER,Test Name,Value,UOM\n1,F,tsh,<0.01,uIU/mL\n1,F,Free T4,15,pmol/l\n"
            "2,male,Thyrotropin,2.5,mIU/L\n2,male,FT4,16,pmol/L\n"
        )
    )
    wide = read_export(
        save("id,sex,FT4,FT4 unit,TSH (mU/L)\n1,F,15,pmol/L,<0.01\n2,M,16,pmol/L,2.5\n")
    )
    for export in (long, wide):
        assert [(a.name, a.unit) for a in export.analytes] == [("TSH", "mIU/L"), ("FT4", "pmol/L")]
        tsh = export["thyroid stimulating hormone"]
        assert (tsh.values.tolist(), tsh.censoring.tolist()) == ([0.01, 2.5], [-1, 0])
        assert export.people["sex"].iloc[tsh.rows].tolist() == ["F", "M"]


def test_codes_specimens_and_signs_keep_tests_apart(save):
    rows = ["Glucose,1,Blood", "glucose,1,BLOOD", "Glucose,2,Blood", "Glucose,2,Urine"]
    rows += ["NEUT%,,", "NEUT#,,", "Na,,", ",,"]
    export = read_export(
        save("test,test code,specimen,result\n" + "".join(f"{r},5\n" for r in rows))
    )
    sizes = {a.name.lower(): len(a.values) for a in export.analytes if not a.problem}
    assert sizes == {
        "glucose [1, blood]": 2,
        "glucose [2, blood]": 1,
        "glucose [2, urine]": 1,
        "na": 1,
        "neut#": 1,
        "neut%": 1,
    }
    with pytest.raises(InputError, match="names 3 of the tests"):
        export["Glucose"]


def test_a_column_called_sample_may_hold_types_or_serial_numbers(save):
    types = "".join(f"{kind},Glucose,5\n" for kind in ["Serum", "Urine"] * 20)
    serials = "".join(f"S{number // 2},Glucose,5\n" for number in range(40))
    found = [names(read_export(save(f"sample,test,result\n{rows}"))) for rows in (types, serials)]
    assert found == [["Glucose [Serum]", "Glucose [Urine]"], ["Glucose"]]


def test_known_units_are_converted_and_other_mixes_refused(save):
    path = save(
        "test,result,unit\nFT4,15,pmol/L\nFT4,16,pmol/L\nFT4,<0.5,ng/dL\nFT4,1.1,\n"
        "CRP,1,mg/L\nCRP,1,nmol/L\n"
    )
    export = read_export(path)
    np.testing.assert_allclose(export["FT4"].values, [15, 16, 6.436, np.nan])
    assert export["FT4"].unusable["No unit, and none can be assumed"] == 1
    assert "mg/L (1)" in export["CRP"].problem
    assert read_export(path, units={"free t4": "ng/dL"})["FT4"].values[2] == 0.5


def test_a_missing_unit_is_assumed_only_where_the_results_look_alike(save):
    stated = "test,result,unit\n" + "".join(f"FT4,{value},pmol/L\n" for value in range(10, 22))
    alike = read_export(save(stated + "FT4,15,\n" * 20 + "FT4,<1,\n"))["FT4"]
    unlike = read_export(save(stated + "FT4,1.2,\n" * 20))["FT4"]
    assert (np.isnan(alike.values).sum(), np.isnan(unlike.values).sum()) == (0, 20)


def test_units_in_test_names_and_signs_in_their_own_column(save):
    export = read_export(save("test,comparator,result\nFT4 (ng/dL),<,0.4\nFT4 (pmol/L),=,15\n"))
    assert [(a.unit, a.censoring[0]) for a in export.analytes] == [("ng/dL", -1), ("pmol/L", 0)]


def test_only_results_are_tests_in_a_wide_export(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Lfd": np.arange(300),
            "Fall": rng.integers(1e6, 1e6 + 150, 300),
            "zip code": rng.integers(1000, 1100, 300),
            "Weight (kg)": rng.normal(70, 9, 300),
            "smoker": rng.integers(0, 2, 300),
            "remark": "fasting",
            "Uric acid": rng.normal(300, 50, 300).round(),
            "Ferritin": rng.lognormal(4, 1, 300),
        }
    )
    frame.to_csv(tmp_path / "a.csv")
    assert names(read_export(tmp_path / "a.csv")) == ["Ferritin", "Uric acid"]
    assert names(read_export(tmp_path / "a.csv", tests=["weight (kg)"])) == ["Weight (kg)"]


@pytest.mark.parametrize("header", ["Prøve,Svar", "Prøve,Result", "Test,Svar"])
def test_an_unrecognised_long_export_is_not_pooled(save, header):
    rows = "".join(f"Natrium,{135 + i / 4}\nKalium,{3 + i / 20}\n" for i in range(40))
    path = save(f"{header}\n{rows}")
    with pytest.raises(InputError, match="several tests"):
        read_export(path)
    columns = dict(zip(("test", "value"), header.split(","), strict=True))
    assert names(read_export(path, columns=columns, rename={"kalium": "K"})) == ["K", "Natrium"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"sexx": "sex"}}, "takes the roles"),
        ({"columns": {"sex": "kjønn"}}, "no column 'kjønn'"),
        ({"tests": ["FT4"]}, "the tests are 'TSH'"),
        ({"rename": {"FT4": "x"}}, "no such test"),
        ({"units": {"FT4": "pmol/L"}}, "the tests are"),
        ({"decimal": ";"}, "decimal must be"),
    ],
)
def test_a_mistyped_option_is_never_ignored(save, options, message):
    with pytest.raises(InputError, match=message):
        read_export(save("sex,test,result\nF,TSH,1.5\n"), **options)


def test_two_columns_for_one_role_stop(save):
    with pytest.raises(InputError, match="value column may be any of 'Result #1', 'Result #2'"):
        read_export(save("Test,Result,Result\nTSH,1,2\n"))


def test_what_a_spreadsheet_has_mangled_is_not_fitted(tmp_path):
    dated = [pd.Timestamp("2024-05-12")] * 10 + [14.0] * 20  # 12.5, typed in a German Excel
    frame = pd.DataFrame({"FT4": dated, "HbA1c (%)": np.linspace(0.04, 0.09, 30)})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    export = read_export(tmp_path / "a.xlsx")
    assert "turned into dates" in export["FT4"].problem
    assert "fractions" in export["HbA1c"].problem


def test_mimic(shared):
    path = shared("exports/mimic3_demo_labevents.csv.gz")
    export = read_export(path, catalogue=shared("exports/mimic3_demo_d_labitems.csv.gz"))
    raw = pd.read_csv(path)
    assert {int(a.code): len(a.values) for a in export.analytes} == dict(
        raw["itemid"].value_counts()
    )
    tsh = export["TSH"]
    assert (tsh.code, tsh.unit, len(tsh.values), tsh.problem) == ("50993", "mIU/L", 73, "")
    assert tsh.values[tsh.censoring == -1].tolist() == [0.02] * 5
    assert sum(analyte.test == "Glucose" for analyte in export.analytes) == 3
    assert export.people["patient"].nunique() == 100
    for analyte in export.analytes:
        expected = raw["valuenum"].to_numpy()[analyte.rows]
        known = np.isfinite(expected) & np.isfinite(analyte.values) & (not analyte.converted)
        np.testing.assert_allclose(analyte.values[known], expected[known], rtol=1e-6)


def test_nhanes(shared):
    export = read_export(shared("nhanes/THYROD_E.xpt"))
    assert (export["TSH"].unit, np.isfinite(export["TSH"].values).sum()) == ("mIU/L", 6265)
    assert (export["FT4"].unit, export.columns) == ("ng/dL", {"patient": "SEQN"})
    with pytest.raises(InputError, match="'RIAGENDR' gives sex as '1', '2'"):
        read_export(shared("nhanes/DEMO_G.xpt"))
