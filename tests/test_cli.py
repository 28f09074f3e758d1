"""The command, from a file to a report."""

import csv
import hashlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

from thyrolib.cli import build_parser, main
from thyrolib.compiling import announcing
from thyrolib.datasets import simulate_checkups
from thyrolib.report import spreadsheet

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "data" / "intervals_export.csv"
VALUES = np.random.default_rng(0).lognormal(0.4, 0.5, 400).round(2)
SMALL = "TSH\n" + "".join(f"{value}\n" for value in VALUES)


def run(path, out, *options):
    return main(["intervals", str(path), "--out", str(out), *options])


def test_the_untidy_example_needs_no_option_and_recovers_the_truth(tmp_path, capsys):
    assert run(EXAMPLE, tmp_path / "new" / "folder") == 0
    table = pd.read_csv(tmp_path / "new/folder/intervals.csv", index_col=["analyte", "group"])
    truth = simulate_checkups(people=1).true_limits
    for row, name, tolerance in [
        (("TSH", "all"), "TSH (mIU/L)", 0.15),
        (("FT4", "all"), "FT4 (pmol/L)", 0.04),
        (("FT3", "male"), "FT3 (pmol/L), male", 0.04),
    ]:
        found = table.loc[row, ["lower", "upper"]].tolist()
        assert found == pytest.approx(truth.loc[name].tolist(), rel=tolerance)
    assert table.loc[("TT3", "all"), "status"] == "not fitted"
    page = (tmp_path / "new/folder/report.html").read_text("utf-8")
    assert hashlib.sha256(EXAMPLE.read_bytes()).hexdigest() in page
    assert "haemolysed" in page and "One result per patient" in page
    assert "Not fitted, TT3" in capsys.readouterr().out


def test_the_outputs_hold_no_ids_markup_formulas_or_addresses(tmp_path):
    name, unit = "=cmd|<script>alert(1)</script> $x^$", "@<b>g</b>/L;=1"
    frame = pd.DataFrame({"test": name, "unit": unit, "result": VALUES.astype(str)})
    frame["patient id"] = [f"ZQ{i:05}" for i in range(len(frame))]
    frame.loc[:1, "result"] = ["<i>lost</i>", "ZQ00001"]
    frame.to_csv(tmp_path / "a&b.csv", index=False)
    assert run(tmp_path / "a&b.csv", tmp_path) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert not re.search(r"<script|<i>|<b>g|ZQ0|https?:|url\(|href=.[^#]", page)
    assert "&lt;script&gt;" in page and str(tmp_path) not in page
    (row,) = csv.DictReader(io.StringIO((tmp_path / "intervals.csv").read_text("utf-8-sig")))
    assert (row["analyte"], row["unit"]) == (f"'{name}", "'@<b>g</b>/L;'=1")


def test_a_report_repeats_exactly_and_is_replaced_only_when_asked(save, tmp_path, capsys):
    path, page = save(SMALL), tmp_path / "report.html"
    assert run(path, tmp_path, "--in-use", "tsh=<4", "--criterion", "margins") == 0
    first = page.read_bytes()
    assert b"uncertainty margins (decides)" in first
    page.write_text("signed")
    assert run(path, tmp_path) == 2
    assert "--overwrite" in capsys.readouterr().err and page.read_text() == "signed"
    assert run(path, tmp_path, "--in-use", "tsh=<4", "--criterion", "margins", "--overwrite") == 0
    assert page.read_bytes() == first


def test_the_input_is_never_replaced(save, tmp_path):
    path = save(SMALL, "intervals.csv")
    assert run(path, tmp_path, "--overwrite") == 2
    assert path.read_text() == SMALL


def test_a_failed_write_leaves_the_old_report(save, tmp_path, monkeypatch, capsys):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path, old = save("TSH\n1.5\n"), save("signed", "report.html")
    monkeypatch.setattr(os, "fsync", full_disk)
    assert run(path, tmp_path, "--overwrite") == 2
    assert "No space left" in capsys.readouterr().err
    assert old.read_text() == "signed" and set(tmp_path.iterdir()) == {path, old}


def test_with_nothing_to_fit_the_report_says_why_and_the_status_is_1(save, tmp_path):
    assert run(save("TSH\n1.5\n"), tmp_path) == 1
    assert "Too few results" in (tmp_path / "report.html").read_text("utf-8")


def test_options_reach_the_reader_and_the_fit(save, tmp_path):
    rows = "".join(f"{i % 2 + 1};{i % 3 + 1};X1;{v:.2f}\n" for i, v in enumerate(VALUES))
    options = "--column sex=Kjønn --sex-codes 1=M,2=F --pregnant-codes 1 --rename X1=TSH "
    options += "--unit TSH=mIU/L --detection-limit TSH=0.7"
    assert run(save(f"Kjønn;Pregnant;Code;Result\n{rows}"), tmp_path, *options.split()) == 0
    row = pd.read_csv(tmp_path / "intervals.csv").iloc[0]
    assert (row["analyte"], row["unit"], row["n"], row["interval"][:4]) == (
        "TSH",
        "mIU/L",
        266,
        "<0.7",
    )


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (None, []),
        (b"", []),
        (bytes(range(256)) * 9, []),
        (b"id,sex,TSH\n1,F,1.5\n2,", []),
        (b"Dear colleague,\nthe file follows.\n", []),
        (b"TSH\n1.5\n", ["--column", "sex"]),
        (b"TSH\n1.5\n", ["--min-age", "x"]),
        (b"TSH\n1.5\n", ["--since", "2024-01-01"]),
    ],
    ids=["missing", "empty", "binary", "truncated", "prose", "pair", "number", "no dates"],
)
def test_bad_input_gets_one_line_and_writes_nothing(save, tmp_path, capsys, content, options):
    path = tmp_path / "absent.csv" if content is None else save(content)
    assert run(path, tmp_path / "out", *options) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("thyrolib: error: ") and not (tmp_path / "out").exists()


def test_help_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "thyrolib", "intervals", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--in-use" in done.stdout and "numpy" not in done.stderr


def test_the_reference_page_lists_every_option_name_and_column(capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args(["intervals", "--help"])
    page = "".join(
        (ROOT / "book" / f"{name}.md").read_text("utf-8") for name in ("command", "report")
    )
    options = set(re.findall(r"--[a-z][a-z-]+", capsys.readouterr().out))
    assert [word for word in [*options, *spreadsheet.COLUMNS.split()] if word not in page] == []


def test_a_doubtful_fit_is_marked_on_its_own_row_in_every_output(tmp_path, capsys):
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"FT4": rng.normal(15, 2, 3000), "Flat (U/L)": rng.uniform(1, 50, 3000)})
    frame.round(1).to_csv(tmp_path / "a.csv", index=False)
    assert run(tmp_path / "a.csv", tmp_path) == 0
    table = pd.read_csv(tmp_path / "intervals.csv", index_col="analyte")
    assert table.loc["FT4", ["status", "proposed"]].tolist() == ["fitted", "yes"]
    assert table.loc["Flat", ["status", "proposed"]].tolist() == [
        "fitted with caution",
        "with caution",
    ]
    printed = [line for line in capsys.readouterr().out.splitlines() if "CAUTION" in line]
    assert [line.split()[0] for line in printed] == ["Flat"]
    marked = re.findall(
        r'class="doubtful"><th><a [^>]*>(\w+)', (tmp_path / "report.html").read_text("utf-8")
    )
    assert marked == ["Flat"]


def test_options_are_kept_in_a_file_and_the_command_line_wins(save, tmp_path, capsys):
    wards = ["ICU", "GP north", "GP north", "GP north"] * 100
    path = save(pd.DataFrame({"ward": wards, "TSH (µIU/mL)": VALUES}).to_csv(index=False))
    kept = tmp_path / "kept.txt"
    options = ["--only", "ward=GP north", "--in-use", "TSH=0.4-4.0 µIU/mL", "--keep-repeats"]
    options += ["--method", "Hoffmann", "--save-options", str(kept)]
    assert run(path, tmp_path / "first", *options) == 0
    assert run(path, tmp_path / "second", "--options", str(kept)) == 0
    first, second = ((tmp_path / d / "report.html").read_bytes() for d in ("first", "second"))
    assert first == second and b"our implementation of the Hoffmann" in first
    assert run(path, tmp_path / "third", "--options", str(kept), "--in-use", "TSH=<5") == 0
    row = pd.read_csv(tmp_path / "third/intervals.csv").iloc[0]
    assert (row["n"], row["in_use_upper"]) == (300, 5)
    assert run(path, tmp_path / "fourth", "--save-options", str(kept)) == 2
    for line in ("--overwrite", "--out elsewhere", "by sex", "--bye sex"):
        capsys.readouterr()
        assert run(path, tmp_path / "fourth", "--options", str(save(line, "bad.txt"))) == 2
        assert "bad.txt" in capsys.readouterr().err


def test_the_table_opens_in_excel_with_its_code_and_micro_sign(save, tmp_path):
    frame = pd.DataFrame({"test": "Ferritin", "test code": "007", "unit": "µg/L", "result": VALUES})
    assert run(save(frame.to_csv(index=False)), tmp_path) == 0
    written = (tmp_path / "intervals.csv").read_bytes()
    assert written.startswith(b"\xef\xbb\xbf")
    (row,) = csv.DictReader(io.StringIO(written.decode("utf-8-sig")))
    assert (row["code"], row["unit"], row["sex"], row["age_from"]) == ("007", "µg/L", "", "")


def test_the_summary_links_to_each_test_and_no_name_passes_for_a_verdict(save, tmp_path):
    frame = pd.DataFrame({"differs (U/L)": VALUES, "CAUTION (U/L)": VALUES[::-1], "sex": "F"})
    assert run(save(frame.to_csv(index=False)), tmp_path) == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    links = re.findall(r'href="#(test-\d)">(\w+)', page)
    assert links == re.findall(r'id="(test-\d)">\s*<div class="running"><div><b>(\w+)', page)
    assert len(links) == 2 and ">few results<" in page
    assert 'class="differs"' not in page.partition('id="closing"')[0]


def test_compiling_is_announced_once_and_only_when_it_happens():
    told = []
    first, second = numba.njit(lambda: 1), numba.njit(lambda: 2)
    for _ in range(2):
        with announcing(lambda: told.append(True)):
            assert first() + second() == 3
    assert told == [True]
