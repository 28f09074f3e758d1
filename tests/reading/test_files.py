"""A file as people save it reads as the clean one does; a damaged one is refused."""

import gzip
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from thyrolib import InputError
from thyrolib.reading import read_table
from thyrolib.reading.files import limits, parser
from thyrolib.reading.files import text as text_file

CLEAN = """id,name,sex,date,TSH (µIU/mL),ward
007,Müller,F,2024-01-31,0.435,A
008,José,M,2024-02-01,<0.01,
009,Smith,F,2024-02-13,1.435,B
010,Øre,M,2024-03-02,haemolysed,
011,Lee,F,2024-03-03,0,C
"""
HEADER, *ROWS = CLEAN.splitlines()
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def assert_clean(table):
    tsh = table.numbers("tsh")
    np.testing.assert_array_equal(tsh.values, [0.435, 0.01, 1.435, np.nan, 0])
    assert tsh.censoring.tolist() == [0, -1, 0, 0, 0]
    assert (tsh.unit, tsh.texts) == ("µIU/mL", {"haemolysed": 1})
    assert table.text("id").tolist() == ["007", "008", "009", "010", "011"]
    assert table.text("name").tolist() == ["Müller", "José", "Smith", "Øre", "Lee"]
    assert "".join(table.sex("sex")) == "FMFMF"
    assert str(table.dates("date")[1]) == "2024-02-01T00:00:00"


def lines(*rows):
    return "\n".join(rows) + "\n"


SAVED = {
    "clean": CLEAN,
    "european": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final line break": CLEAN.rstrip(),
    "title": "Results, as of today\nPrinted by:,Smith\n\n" + CLEAN,
    "padded title": "Laboratory;;;;;\n;;;;;\n" + EUROPEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "empty rows": lines(HEADER, "", *ROWS[:2], ",,,,,", "  ", *ROWS[2:], ""),
    "spaces": CLEAN.replace(",", " , "),
    "quotes after spaces": lines(
        *(", ".join(f'"{c}"' for c in r.split(",")) for r in [HEADER, *ROWS])
    ),
    "repeated header": lines(HEADER, *ROWS[:2], "Page 2 of 2", "\ufeff" + HEADER, *ROWS[2:]),
    "totals": CLEAN + "Total,,,,1.87,\n(5 rows affected)",
    "rule": lines(HEADER, "--,----,---,----,---,----", *ROWS),
    "trailing delimiters": lines(HEADER, *(row + "," for row in ROWS)),
    "empty ends left off": CLEAN.replace(",\n", "\n"),
    "row of units": lines("id,name,sex,date,TSH,ward", ",,-,,µIU/mL,", *ROWS),
    "inches": CLEAN.replace(",A", ',5" A'),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(save, form):
    assert_clean(read_table(save(SAVED[form])))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("form", ["crlf", "padded title", "empty ends left off"])
def test_encodings(save, encoding, form):
    content = SAVED[form].encode(encoding)
    assert_clean(read_table(save(content)))
    assert_clean(read_table(save(gzip.compress(content), "export.tsv.gz")))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_what_comes_late_in_a_long_file_still_counts(save, monkeypatch, encoding):
    monkeypatch.setattr(text_file, "_BLOCK_BYTES", 1024)
    text = "date;result;unit\n" + "01/02/2024;1,435;mIU/L\n" * 4000 + "13/02/2024;0,5;µIU/mL\n"
    table = read_table(save(text.encode(encoding)))
    assert table.text("unit").iloc[-1] == "µIU/mL"
    assert table.numbers("result").values[0] == 1.435
    assert str(table.dates("date")[0]).startswith("2024-02-01")


@pytest.mark.parametrize("heading", ["TSH", "TSH, mIU/L"])
def test_one_column_with_decimal_commas(save, heading):
    table = read_table(save(f"{heading}\n1,25\n2\n0,5\n"))
    assert table.numbers("TSH").values.tolist() == [1.25, 2, 0.5]


def test_repeated_headings_are_never_confused(save):
    table = read_table(save("id,TSH,TSH\n1,2.5,3.5\n"))
    assert table.numbers("TSH #2").values.tolist() == [3.5]
    with pytest.raises(InputError, match="may be any of 'TSH #1', 'TSH #2'"):
        table.numbers("TSH")


@pytest.fixture
def typed():
    frame = pd.read_csv(io.StringIO(CLEAN), dtype=str).astype({"date": "datetime64[s]"})
    frame["TSH (µIU/mL)"] = [0.435, "<0.01", 1.435, "haemolysed", 0]
    return frame


def test_workbook_with_a_cover_a_title_and_mixed_cells(tmp_path, typed):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"About": ["An export"]}).to_excel(book, sheet_name="Cover", index=False)
        typed.to_excel(book, sheet_name="Data", index=False, startrow=2)
        book.sheets["Data"]["A1"] = "Thyroid results"
    assert_clean(read_table(tmp_path / "a.xlsx"))


def test_a_second_sheet_of_results_is_never_passed_over(tmp_path, typed):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.concat([typed] * 30).to_excel(book, sheet_name="2023", index=False)
        typed.to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(InputError, match="'2023', '2024'.*--sheet"):
        read_table(tmp_path / "a.xlsx")
    assert_clean(read_table(tmp_path / "a.xlsx", sheet="2024"))
    with pytest.raises(InputError, match="no sheet '2025'"):
        read_table(tmp_path / "a.xlsx", sheet="2025")


BINARY_WRITERS = {
    "sav": pyreadstat.write_sav,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "parquet": pd.DataFrame.to_parquet,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


@pytest.mark.parametrize("suffix", BINARY_WRITERS)
def test_stored_numbers_and_dates_are_exact_and_truncation_is_caught(tmp_path, save, suffix):
    frame = pd.DataFrame(
        {
            "id": [12345678901.0, 2, 3, 4],
            "tsh": [0, 1.435, 250, np.nan],
            "date": pd.to_datetime(["2024-02-01 08:30"] * 3 + [None]),
        }
    )
    BINARY_WRITERS[suffix](
        pd.concat([frame] * 20, ignore_index=True), path := tmp_path / f"a.{suffix}"
    )
    table = read_table(path)
    np.testing.assert_array_equal(table.numbers("tsh").values[:4], frame["tsh"])
    np.testing.assert_array_equal(table.dates("date")[:4], frame["date"])
    assert table.text("id")[0] == "12345678901"
    with pytest.raises(InputError, match="truncated"):
        read_table(save(path.read_bytes()[:-333], f"cut.{suffix}"))
    with pytest.raises(InputError, match="cannot be read"):
        read_table(save(bytes(range(240)), f"noise.{suffix}"))


def test_value_labels_say_what_codes_mean(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"sex": [2.0, 1.0, 2.0], "v1": [1.5, 999.0, 0.005]}),
        tmp_path / "a.sav",
        column_labels={"v1": "Thyrotropin (mIU/L)"},
        variable_value_labels={
            "sex": {1: "Female", 2: "Male"},
            "v1": {999: "lost", 0.005: "<0.01"},
        },
    )
    table = read_table(tmp_path / "a.sav")
    found = table.numbers("v1")
    assert "".join(table.sex("sex")) == "MFM"
    np.testing.assert_array_equal(found.values, [1.5, np.nan, 0.01])
    assert (found.unit, found.texts, found.censoring[2]) == ("mIU/L", {"lost": 1}, -1)


def test_single_precision_reads_as_it_was_typed(tmp_path):
    frame = pd.DataFrame({"tsh": np.float32([0.3, 4.2])})
    frame.to_stata(tmp_path / "a.dta", write_index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    for name in ("a.dta", "a.parquet"):
        assert read_table(tmp_path / name).numbers("tsh").values.tolist() == [0.3, 4.2]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.csv", "empty"),
        (" \n\n", "a.csv", "empty"),
        (HEADER, "a.csv", "no rows"),
        (np.random.default_rng(0).bytes(4000), "a.csv", "binary"),
        (CLEAN[:-12], "a.csv", "truncated"),
        (CLEAN + "01", "a.csv", "truncated"),
        (CLEAN + "012,Ng\n", "a.csv", "Line 7 .* 2 cells"),
        (CLEAN.replace("1.435", "1,435"), "a.csv", "Line 4 .* 7 cells"),
        (CLEAN.replace(",A", ',"A'), "a.csv", "quotation mark"),
        (CLEAN + HEADER.replace("TSH", "FT4") + "\n" + ROWS[0], "a.csv", "second header"),
        (gzip.compress(CLEAN.encode())[:-20], "a.csv.gz", "truncated"),
        (CLEAN, "a.csv.gz", "cannot be read"),
        ("1.2,F,45\n" * 30 + "1.3,M,50\n", "a.csv", "no row of column names"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_damaged_files_are_refused_with_the_cause(save, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read_table(save(content, name))


def test_size_limit_holds_after_unpacking_too(save, monkeypatch):
    monkeypatch.setattr(limits, "MOST_BYTES", 1000)
    for path in (save(CLEAN * 20), save(gzip.compress(CLEAN.encode() * 20), "a.csv.gz")):
        with pytest.raises(InputError, match="more than the limit"):
            read_table(path)


def test_nhanes_reads_as_pandas_does_but_with_true_zeros(shared):
    path = shared("nhanes/CBC_G.xpt")
    expected = pd.read_sas(path)["LBDBANO"].to_numpy()
    found = read_table(path).numbers("LBDBANO").values
    np.testing.assert_allclose(found, expected, atol=1e-70)
    assert (found == 0).sum() == (expected < 1e-70).sum() > 0


def test_rows_of_any_length_keep_their_order_across_blocks(save, monkeypatch):
    monkeypatch.setattr(parser, "_BLOCK_BYTES", 256)
    monkeypatch.setattr(text_file, "_BLOCK_BYTES", 100)
    ends = np.random.default_rng(0).choice(["", ",x", ",x,,", ',"a\nb, c"', "\n"], 3000)
    table = read_table(save("id,TSH,note\n" + "".join(f"{n},1.5{e}\n" for n, e in enumerate(ends))))
    assert table.numbers("id").values.tolist() == list(range(3000))
    assert table.text("note").notna().tolist() == ["," in end for end in ends]


def test_an_open_quote_that_a_later_one_closes_is_refused(save):
    with pytest.raises(InputError, match="quotation mark"):
        read_table(save(CLEAN.replace(",A", ',"A').replace(",C", ',"C"')))


@pytest.mark.parametrize("second", ["AST (U/L)", "AST [U/L]"])
def test_two_columns_with_units_are_not_one_with_decimal_commas(save, second):
    assert read_table(save(f"ALT (U/L),{second}\n16,19\n14,18\n")).columns == ["ALT (U/L)", second]


@pytest.mark.parametrize("strays", [{3: '"see note', 40: '"again'}, {3: '"', 4: '"'}])
def test_two_stray_quotation_marks_swallow_no_rows(save, strays):
    rows = [f"{n},F,1.{n},{strays.get(n, 'ok')}\n" for n in range(50)]
    with pytest.raises(InputError, match="quotation mark is not closed"):
        read_table(save("".join(["id,sex,TSH,note\n", *rows])), choose=lambda _: ["TSH"])


def test_a_remark_of_several_lines_is_one_cell(save):
    table = read_table(save('id,TSH,note\n1,1.5,"rang, twice\nat 9, 10, 11"\n2,2.5,ok\n'))
    assert table.numbers("TSH").values.tolist() == [1.5, 2.5]
