"""Each format is read as its library documents, within limits on its unpacked size."""

import gzip
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from thyrolib import InputError
from thyrolib.reading import read_export, read_table
from thyrolib.reading.files import limits
from thyrolib.reading.values.numbers import parse_texts

BORN = (date(2012, 5, 1) - date(1960, 1, 1)).days


@pytest.mark.parametrize(
    ("suffix", "shown_as", "number"),
    [
        ("dta", "%tdDD/NN/CCYY", BORN),
        ("dta", "%9.0g", BORN),
        ("dta", "%tcDDmonCCYY_HH:MM", BORN * 86_400_000),
        ("dta", "%tm", 52 * 12 + 4),
        ("xpt", "DDMMYYP10.", BORN),
        ("xpt", "WEEKU5.", BORN),
        ("xpt", "E8601DT19.", BORN * 86_400),
        ("sav", "EDATE10", (date(2012, 5, 1) - date(1582, 10, 14)).days * 86_400),
    ],
)
def test_dates_in_any_display_format(tmp_path, suffix, shown_as, number):
    write = getattr(pyreadstat, f"write_{suffix.replace('xpt', 'xport')}")
    frame = pd.DataFrame({"dob": [float(number)], "date": ["2024-06-01"], "TSH": [1.5]})
    write(frame, path := tmp_path / f"a.{suffix}", variable_format={"dob": shown_as})
    assert read_table(path).dates("dob")[0] == np.datetime64("2012-05-01")
    assert read_export(path).people["age"].tolist() == [12]


def test_missing_codes_keep_their_labels_and_are_otherwise_empty(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"TSH": [1.5, 997, 998]}),
        tmp_path / "a.sav",
        missing_ranges={"TSH": [{"lo": 997, "hi": 999}]},
        variable_value_labels={"TSH": {997: "<0.1"}},
    )
    pyreadstat.write_dta(
        pd.DataFrame({"TSH": [1.5, "a", "b"]}),
        tmp_path / "a.dta",
        missing_user_values={"TSH": ["a", "b"]},
        variable_value_labels={"TSH": {"a": "<0.1"}},
    )
    for name in ("a.sav", "a.dta"):
        found = read_table(tmp_path / name).numbers("TSH")
        np.testing.assert_array_equal(found.values, [1.5, 0.1, np.nan])
        assert (found.censoring.tolist(), found.texts) == ([0, -1, 0], {})


def workbook(path, rows, merged=(), left=0):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([None] * left + list(row))
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_merged_cells_fill_their_range_but_a_title_is_no_header(tmp_path):
    rows = [[], ["Thyroid results"], ["id", "pregnant", "TSH", "FT4"]]
    rows += [[7, "yes", 1.5, 15], [None, None, 2.5, 16], [8, "no", "clotted"]]
    merged = ["B2:E2", "B4:B5", "C4:C5", "D6:E6"]
    table = read_table(workbook(tmp_path / "a.xlsx", rows, merged, left=1))
    assert table.text("id").tolist() == ["7", "7", "8"]
    assert table.flags("pregnant").tolist() == [1, 1, 0]
    assert table.numbers("FT4").texts == {"clotted": 1}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("血钠", "gbk"),
        ("男", "gbk"),
        ("ナトリウム", "cp932"),
        ("ﾅﾄﾘｳﾑ", "cp932"),
        ("Натрий", "cp1251"),
    ],
)
def test_another_script_is_never_read_as_western(save, name, encoding):
    path = save(("test,result\n" + f"{name},140\n" * 50).encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert read_table(path, encoding=encoding).text("test")[0] == name


@pytest.mark.parametrize("text", ["Größe", "Määritys", "Concentração", "10³/µL", "37 °C", "à jeun"])
def test_western_text_needs_no_option(save, text):
    assert read_table(save(f"note,result\n{text},1\n".encode("cp1252"))).text("note")[0] == text


def test_an_unknown_encoding_is_named(save):
    with pytest.raises(InputError, match="must name a code page"):
        read_table(save("TSH\n1\n"), encoding="klingon")


@pytest.mark.parametrize("cell", ["CL1048576", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_is_refused(tmp_path, cell):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", [["id", "TSH"], [1, 1.5]]))
    book.active[cell] = "x"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="limit of 30,000,000 cells.*stray cell"):
        read_table(tmp_path / "a.xlsx")


def test_limits_hold_for_what_a_small_file_unpacks_to(tmp_path, save, monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 1000)
    monkeypatch.setattr(limits, "MOST_BYTES", 100_000)
    frame = pd.DataFrame({"TSH": np.ones(1001)})
    frame.to_parquet(tmp_path / "rows.parquet")
    pyreadstat.write_sav(frame, tmp_path / "rows.zsav", compress=True)
    frame[:500].assign(note="x" * 1000).to_parquet(tmp_path / "bytes.parquet")
    save(gzip.compress(frame.to_csv().encode()), "rows.csv.gz")
    save(gzip.compress(b"a," * 30_000), "columns.csv.gz")
    for path in tmp_path.iterdir():
        with pytest.raises(
            InputError, match=f"more than the limit of .* {path.name.split('.')[0]}"
        ):
            read_table(path)


def test_a_central_european_code_page_changes_no_number():
    signs = [
        bytes([code]) for code in range(128, 256) if code not in b"\x81\x83\x88\x8d\x8f\x90\x98\x9d"
    ]
    cells = [form % sign for sign in signs for form in (b"%b5", b"5%b", b"1%b234", b"<5 %bg/L")]
    right, taken = (
        parse_texts(cell.decode(encoding) for cell in cells) for encoding in ("cp1250", "cp1252")
    )
    assert np.isfinite(right.values).sum() > 100
    np.testing.assert_array_equal(taken.values, right.values)
    np.testing.assert_array_equal(taken.censoring, right.censoring)
