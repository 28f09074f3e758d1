"""A cell's text is shown only if enough different patients share it."""

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, privacy
from thyrolib.cli import main
from thyrolib.reading import read_export

N = 1200


def export():
    values = np.random.default_rng(0).lognormal(0.3, 0.5, N).round(2)
    columns = {"patient_id": range(1, N + 1), "test": "TSH", "result": values, "unit": "mIU/L"}
    return pd.DataFrame(columns | {"specimen": "Serum", "sex": "F", "date": "2024-03-31"}).astype(
        object
    )


def test_patients_are_counted_and_not_rows():
    texts = ["one patient"] * 500 + ["twenty"] * 20 + ["nineteen"] * 38 + ["no ids"] * 5000
    texts += ["Not detected"] * 200 + ["Haemolysed"] * 199 + ["7"]
    patients = np.r_[[0] * 500, range(20), range(19), range(19), [-1] * 5400]
    assert privacy.shown(texts, patients) == {"Not detected": 200, "twenty": 20, "7": 1}
    assert privacy.is_shared(patients[500:520]) and not privacy.is_shared(patients[520:558])


def test_no_output_shows_what_was_typed_into_a_few_cells(tmp_path, capsys):
    frame = export()
    frame.loc[:59, ["patient_id", "result"]] = [1, "ring Quenby"]
    frame.loc[60:69, "result"] = "quenby@example.org"
    frame.loc[70:99, "result"] = "hemolysoitunut"
    frame.loc[100, "test"] = "TSH for Quenby"
    frame.loc[101, "test"] = "TSH (Quenby/L)"
    frame.loc[102, "unit"] = "Quenby mIU/L"
    frame.loc[103, "specimen"] = "Serum Quenby"
    frame.loc[104, ["test", "unit"]] = ["FT4", "Quenby"]
    frame.to_csv(tmp_path / "a.csv", index=False)
    assert main(["intervals", str(tmp_path / "a.csv"), "--out", str(out := tmp_path / "out")]) == 0
    said = "".join([*capsys.readouterr(), *(path.read_text("utf-8") for path in out.iterdir())])
    assert "hemolysoitunut" in said and "(rare test names)" in said
    assert "quenby" not in said.lower()


@pytest.mark.parametrize(
    ("column", "text", "options"),
    [
        ("sex", "Quenby", {}),
        ("date", "Quenby", {}),
        ("result", ">1,5 ring Quenby", {}),
        ("test", "Quenby", {"tests": ["FT3"]}),
        ("unit", "Quenby", {}),
        ("result", "4711 Quenby", {}),
    ],
)
def test_no_message_shows_it_either(tmp_path, column, text, options):
    frame = export()
    frame.loc[:299, ["patient_id", column]] = [1, text]
    frame.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(InputError) as error:
        read_export(tmp_path / "a.csv", **options).to_frame()
    assert "Quenby" not in str(error.value)


@pytest.mark.parametrize("text", ["Not detected, Quenby", "J. Q.", "4711028", "12.03.61", "王芳"])
def test_rows_without_ids_may_be_one_patients(text):
    assert privacy.shown([text] * 1000 + ["<0.5"] * 200) == {"<0.5": 200}


@pytest.mark.parametrize(
    ("column", "text", "options"),
    [
        ("result", "Quenby", []),
        ("result", "4711 Quenby", []),
        ("sex", "Quenby", []),
        ("unit", "Quenby", []),
        ("test", "Quenby", []),
        ("test", "TSH for Quenby", ["--column", "age="]),
        ("specimen", "Serum Quenby", ["--column", "age="]),
        ("note", "Quenby", []),
        ("note", "Quenby", ["--by", "note"]),
        ("note", "Quenby", ["--by", "note", "--column", "age="]),
        ("note", "Quenby", ["--by", "trimester=note"]),
        ("note", "Quenby", ["--exclude", "note=Quenby"]),
        ("note", "Quenby", ["--exclude", "note=other"]),
    ],
)
def test_one_patients_many_rows_in_a_file_without_ids(tmp_path, capsys, column, text, options):
    frame = export().drop(columns="patient_id").assign(age=np.arange(N) % 60 + 20, note="")
    frame.loc[:299, "result"] *= 2
    frame.loc[:299, ["age", column]] = [61, text]
    frame.to_csv(tmp_path / "a.csv", index=False)
    main(["intervals", str(tmp_path / "a.csv"), "--out", str(tmp_path), *options])
    written = [path.read_text("utf-8") for path in tmp_path.iterdir() if path.name != "a.csv"]
    said = "".join([*capsys.readouterr(), *written])
    assert said and "quenby" not in said.lower()


def test_tests_units_and_groups_keep_their_names_without_ids(save):
    frame = export().drop(columns="patient_id").assign(age=np.arange(N) // 6 % 60 + 20)
    frame = frame.assign(
        test=["Ferritiini", "Lasko"] * 600, unit="mm/h", site=["Oulu", "Pori", "Turku"] * 400
    )
    found = read_export(save(frame.to_csv(index=False)))
    assert [(a.name, a.unit) for a in found.reported] == [("Ferritiini", "mm/h"), ("Lasko", "mm/h")]
    assert found.shown("site") == {"Oulu": 400, "Pori": 400, "Turku": 400}


def test_a_first_row_of_data_is_not_printed_as_the_headings(save):
    rows = [f"P{n:04},Quenby{n},q{n}@example.org,{1 + n / 100:.2f}" for n in range(300)]
    with pytest.raises(InputError, match="no row of column names"):
        read_export(save("\n".join(rows)))
