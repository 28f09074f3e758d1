"""Columns that bear on the results are never missed for their headings."""

import gzip

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from thyrolib import InputError
from thyrolib.reading import names, read_export, read_table


def summary(export):
    return {a.name: a.values.round(2).tolist() for a in export.analytes}


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv.gz": lambda frame, path: path.write_bytes(
        gzip.compress(frame.to_csv(index=False, sep="\t").encode())
    ),
    "xlsm": lambda frame, path: frame.to_excel(path, index=False, engine="openpyxl"),
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "por": pyreadstat.write_por,
    "parquet": pd.DataFrame.to_parquet,
}


@pytest.mark.filterwarnings("error::DeprecationWarning:thyrolib")
@pytest.mark.parametrize("suffix", WRITERS)
def test_units_specimens_and_signs_are_known_by_their_content(tmp_path, suffix):
    frame = pd.DataFrame(
        {
            "TEST": "FT4",
            "STATE": "FL",
            "NORMAL": "12-22pmol/L",
            "REF_OP": ">",
            "OPERATOR": "JS",
            "MOD": ["", "<", "", ""],
            "RESULT": [15, 0.5, 16, 3],
            "UNIT": "ICU",
            "ENHET": ["pmol/L", "ng/dL", "pmol/L", "pmol/L"],
            "SOURCE": ["Serum", "Serum", "Serum", "Urine"],
        }
    )
    WRITERS[suffix](frame, path := tmp_path / f"a.{suffix}")
    export = read_export(path)
    assert summary(export) == {"FT4 [Serum]": [15, 6.44, 16], "FT4 [Urine]": [3]}
    assert export.analytes[0].censoring.tolist() == [0, -1, 0]


def test_two_unnamed_columns_of_units_are_not_guessed_between(save):
    path = save("test,result,a,b\nFT4,1.1,pmol/L,ng/dL\n")
    with pytest.raises(InputError, match="unit column may be any of 'a', 'b'"):
        read_export(path)
    assert read_export(path, columns={"unit": "b"})["FT4"].unit == "ng/dL"


@pytest.mark.parametrize("headings", ["Value,Result Text", "Numeric Result,Text Result"])
@pytest.mark.parametrize("number", ["", "0", "0.01", "9999999"])
def test_results_split_between_a_number_and_a_text_stay_censored(save, headings, number):
    rows = f"TSH,1.5,\nTSH,{number},<0.01\nTSH,,clotted\nTSH,2.5,2.5\n"
    tsh = read_export(save(f"test,{headings}\n{rows}"))["TSH"]
    np.testing.assert_array_equal(tsh.values, [1.5, 0.01, np.nan, 2.5])
    assert (tsh.censoring.tolist(), tsh.lost[2]) == ([0, -1, 0, 0], "clotted")


def test_a_second_column_of_another_quantity_fills_no_gaps(save):
    ft4 = read_export(save("test,result,concentration\nFT4,15,1.2\nFT4,,1.3\n"))["FT4"]
    np.testing.assert_array_equal(ft4.values, [15, np.nan])


@pytest.mark.parametrize(
    "text",
    [
        "FT4 Result,FT4 Units\n15,pmol/L\n1,ng/dL\n",
        "Unit,FT4\npmol/L,15\nng/dL,1\n",
        "FT4,sex,Enhet\n15,F,pmol/L\n1,M,ng/dL\n",
        "FT4,sex,Unit FT4\n15,F,pmol/L\n1,M,ng/dL\n",
    ],
)
def test_a_wide_exports_units_are_found_wherever_they_stand(save, text):
    assert summary(read_export(save(text), units={"FT4": "pmol/L"})) == {"FT4": [15, 12.87]}


def test_units_that_may_belong_to_either_test_stop_the_run(save):
    path = save("Unit,TSH,Unit,FT4\nmIU/L,1.5,pmol/L,15\n")
    with pytest.raises(InputError, match="'Unit #1' holds units, but of which test"):
        read_export(path)


def test_a_panel_is_not_taken_for_a_test_but_a_reflex_order_is_no_panel(save):
    path = save("test,what,result\n" + "TFT,TSH,1.5\nTFT,FT4,15\n" * 20)
    with pytest.raises(InputError, match="panels, whose tests are in 'what'"):
        read_export(path)
    assert list(summary(read_export(path, columns={"test": "what"}))) == ["TSH", "FT4"]
    reflex = save("test,ordered,result\n" + "FT4,TSH,14\nFT4,FT4,15\n" * 20)
    assert list(summary(read_export(reflex))) == ["FT4"]


def test_serum_and_plasma_in_a_name_are_not_pooled(save):
    export = read_export(save('test,result\nS-TSH,1\nP-TSH,2\n"TSH, serum",3\n'))
    assert summary(export) == {"TSH [Plasma]": [2], "TSH [Serum]": [1, 3]}


def test_sample_labels_do_not_become_the_names_of_tests(save):
    rows = "".join(f"P{number:05},1.5\n" for number in range(200))
    assert list(summary(read_export(save(f"Label,Result\n{rows}")))) == ["Result"]


def test_abbreviated_and_reordered_headings():
    headings = ["Pt No", "PatientNum", "Date/Time Collected", "Spec Type", "Test Cd", "PT"]
    roles = [(names.role_of(heading) or [None])[0] for heading in headings]
    assert roles == ["patient", "patient", "date", "specimen", "code", None]


@pytest.mark.parametrize("heading", ["Trimester", "Gestational age (weeks)"])
def test_a_stage_of_pregnancy_is_a_recorded_pregnancy(save, heading):
    export = read_export(save(f"TSH,{heading}\n1,2\n1,\n1,0\n1,3\n"))
    assert export.people["pregnant"].tolist() == [True, False, False, True]
    assert list(summary(export)) == ["TSH"]


def test_more_spellings_of_ids_ages_times_and_limits(save):
    table = read_table(
        save(
            "id,age,date,TSH\n0,45y 3m,13-JAN-24 01.30.00.000000 PM,&lt;0.01\n"
            "0,6m 2d,14.01.2024 08.15,L <0.01\n7,30,15.01.2024,GT 100\n"
        )
    )
    assert table.serial_numbers("id").tolist() == [-1, -1, 0]
    assert table.ages("age").years.tolist() == [45, 0.5, 30]
    assert table.dates("date")[:2].astype(str).tolist() == [
        "2024-01-13T13:30:00",
        "2024-01-14T08:15:00",
    ]
    assert table.numbers("TSH").censoring.tolist() == [-1, -1, 1]


def test_hashed_ids_in_parquet(tmp_path):
    frame = pd.DataFrame({"patient_id": [b"\xff\x01", b"\xfe\x01", b"\xff\x01", None], "TSH": 1.5})
    frame.to_parquet(tmp_path / "a.parquet")
    first, second, third, none = read_export(tmp_path / "a.parquet").people["patient"]
    assert first == third != second and none == -1


def test_survey_weights_are_no_tests_and_a_gap_makes_no_long_export(tmp_path):
    rng = np.random.default_rng(0)
    group = rng.integers(1, 5, 600).astype(object)
    frame = pd.DataFrame(
        {
            "Marker": (rng.normal(size=600) + 5 + group).astype(float).round(2),
            "ryhmä": [None, *group[1:]],
            "WTSA2YR": rng.lognormal(0, 1, 600),
            "paino": rng.lognormal(10, 1, 600),
        }
    )
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert list(summary(read_export(tmp_path / "a.csv"))) == ["Marker"]


def test_tests_named_by_numbers_under_foreign_headings_are_not_pooled(save):
    rows = "".join(f"1,{135 + i / 4}\n2,{3 + i / 20}\n" for i in range(40))
    with pytest.raises(InputError, match="several tests, told apart by 'numero'"):
        read_export(save(f"numero,tulos\n{rows}"))


def test_overlapping_tests_under_foreign_headings_are_not_pooled(save):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"Pacjent": np.tile([f"P{n}" for n in range(6000)], 2)})
    frame["Wynik"] = rng.normal(4.3, np.repeat([0.4, 0.8], 6000)).round(1)
    named = frame.assign(Badanie=np.repeat(["Potas", "Cholesterol"], 6000))
    with pytest.raises(InputError, match="several tests, told apart by 'Badanie'"):
        read_export(save(named.to_csv(index=False)))
    wards = frame.assign(Oddział=rng.choice(["Interna", "Chirurgia"], len(frame)))
    assert list(summary(read_export(save(wards.to_csv(index=False))))) == ["Wynik"]


def test_a_test_in_the_range_of_ages_is_kept_if_the_file_has_its_ages(save):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 90, 1000), "HDL": rng.normal(55, 14, 1000)})
    assert list(summary(read_export(save(frame.round().to_csv(index=False))))) == ["HDL"]
