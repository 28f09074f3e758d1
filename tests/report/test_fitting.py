import re

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, intervals
from thyrolib.cli import main
from thyrolib.reading import read_export
from thyrolib.reading.export import assembly
from thyrolib.report.fitting import Panel, companion_note

N = 6000


def fitter_of(table, path, test="FT4"):
    table.to_csv(path / "export.csv", index=False)
    export = read_export(path / "export.csv")
    kept = np.isfinite(export[test].values)
    return Panel(export).fitter(export[test], kept, method="mixture"), np.flatnonzero(kept)


@pytest.fixture
def thyroid():
    rng = np.random.default_rng(0)
    failure = (rng.random(N) < 0.2) * rng.gamma(3, 0.5, N)
    tsh = np.exp(0.4 + 0.5 * rng.standard_normal(N) + 1.5 * failure).round(2)
    ft4 = (16 + 2 * rng.standard_normal(N)) * np.exp(-0.15 * failure)
    return pd.DataFrame({"patient id": range(N), "TSH": tsh, "FT4": ft4.round(1)})


@pytest.mark.parametrize("long", [False, True])
def test_uses_the_other_tests_of_the_same_visit(thyroid, tmp_path, long):
    expected = intervals.estimate(thyroid["FT4"], companions=thyroid[["TSH"]])
    if long:
        thyroid = thyroid.melt("patient id", var_name="test", value_name="result")
        thyroid = thyroid.assign(date="2024-03-01").sample(frac=1, random_state=0)
    fitter, rows = fitter_of(thyroid, tmp_path)
    fit = fitter.fit(rows)
    assert [fit.lower, fit.upper] == pytest.approx([12.08, 19.92], abs=0.25)
    assert fit.lower == pytest.approx(expected.lower, rel=1e-3)
    assert "TSH" in companion_note(fit)
    assert not fitter.cautions
    assert fitter.fit(rows[::2], "kosmic").n == N // 2


def test_results_of_unknown_days_are_not_companions(thyroid, tmp_path):
    long = thyroid.melt("patient id", var_name="test", value_name="result")
    fitter, rows = fitter_of(long, tmp_path)
    assert companion_note(fitter.fit(rows)) == ""


@pytest.mark.parametrize("also_ordered", [0, 0.15])
def test_reflex_testing_has_a_caution(thyroid, tmp_path, also_ordered):
    ordered = (thyroid["TSH"] > 4) | (np.random.default_rng(1).random(N) < also_ordered)
    reflex = thyroid.assign(FT4=thyroid["FT4"].where(ordered))
    (caution,) = fitter_of(reflex, tmp_path)[0].cautions
    assert caution.cause == "reflex testing"
    assert "abnormal TSH" in caution
    assert not fitter_of(reflex, tmp_path, "TSH")[0].cautions


def test_a_test_that_is_merely_rare_has_no_caution(thyroid, tmp_path):
    assert not fitter_of(thyroid.assign(FT4=thyroid["FT4"][::5]), tmp_path)[0].cautions


def test_a_capped_egfr_does_not_narrow_creatinine(tmp_path):
    rng = np.random.default_rng(0)
    z, age = rng.standard_normal(N), rng.integers(18, 90, N)
    egfr = 95 * np.exp(-0.2 * z - 0.003 * (age - 50) + 0.15 * rng.standard_normal(N))
    table = pd.DataFrame({"patient id": range(N), "age": age})
    table["Creatinine"] = np.exp(4.3 + 0.17 * z).round()
    table["eGFR"] = [">90" if value > 90 else f"{value:.0f}" for value in egfr]
    fitter, rows = fitter_of(table, tmp_path, "Creatinine")
    fit = fitter.fit(rows)
    assert [fit.lower, fit.upper] == pytest.approx([52.8, 102.8], rel=0.02)


def command(table, path, *options):
    table.to_csv(path / "export.csv", index=False)
    given = [str(path / "export.csv"), "--out", str(path / "out"), "--overwrite", *options]
    assert main(["intervals", *given]) == 0
    return pd.read_csv(path / "out" / "intervals.csv", index_col="analyte", dtype=str)


@pytest.mark.parametrize("layout", ["wide", "long", "undated"])
def test_choosing_tests_changes_no_number_or_caution(thyroid, tmp_path, layout):
    ordered = (thyroid["TSH"] > 4) | (np.random.default_rng(1).random(N) < 0.15)
    table = thyroid.assign(FT4=thyroid["FT4"].where(ordered))
    if layout != "wide":
        table = table.melt("patient id", var_name="test", value_name="result").dropna()
    if layout == "long":
        table["date"] = "2024-03-01"
    whole, chosen = command(table, tmp_path), command(table, tmp_path, "--test", "FT4")
    pd.testing.assert_frame_equal(chosen, whole.loc[["FT4"]])
    assert ("abnormal TSH" in str(chosen.at["FT4", "cautions"])) == (layout != "undated")


@pytest.mark.parametrize("step", ["read_results", "make_analyte"])
def test_an_unreadable_test_stops_only_a_run_that_asks_for_it(thyroid, tmp_path, monkeypatch, step):
    def failing(*arguments, original=getattr(assembly, step)):  # noqa: B008
        if "FT3" in (arguments[1], getattr(arguments[0], "test", "")):
            raise InputError("unreadable")
        return original(*arguments)

    monkeypatch.setattr(assembly, step, failing)
    thyroid.assign(FT3=thyroid["FT4"]).to_csv(tmp_path / "export.csv", index=False)
    export = read_export(tmp_path / "export.csv", tests=["FT4"])
    assert [test.name for test in export.analytes] == ["FT4"]
    assert [test.name for test in export.all_tests] == ["TSH", "FT4"]
    with pytest.raises(InputError, match="unreadable"):
        read_export(tmp_path / "export.csv", tests=["FT3"])


def test_a_damaged_test_that_was_not_chosen_goes_unmentioned(thyroid, tmp_path, capsys):
    command(thyroid.assign(FT3=["4.1", "3-5"] * (N // 2)), tmp_path, "--test", "FT4")
    assert "FT3" not in "".join(capsys.readouterr())


def test_the_terminal_says_when_other_tests_moved_a_limit(tmp_path, capsys):
    rng = np.random.default_rng(0)
    sick, z = rng.random(N) < 0.15, rng.standard_normal((5, N))
    table = pd.DataFrame({"TSH": np.exp(0.4 + 0.5 * (z[0] + 1.5 * sick)).round(2)})
    for name, noise in zip(["TPOAb", "TgAb", "TRAb"], z[2:], strict=True):
        table[name] = np.exp(2 + 0.4 * (noise + 4 * sick)).round(1)
    command(table.assign(FT4=(16 + 2 * z[1]).round(1)), tmp_path)
    printed = capsys.readouterr().out
    assert re.search(r"Note, TSH\. .*TPOAb.*Without them", printed)
    assert "Note, FT4" not in printed


def test_a_column_of_several_tests_stops_only_a_run_that_takes_it(thyroid, tmp_path):
    kinds = np.resize(["FT3", "TPOAb"], N)
    mixed = (thyroid["FT4"] * np.where(kinds == "FT3", 0.3, 20)).round(1)
    thyroid.assign(what=kinds, found=mixed).to_csv(tmp_path / "export.csv", index=False)
    with pytest.raises(InputError, match="several tests"):
        read_export(tmp_path / "export.csv")
    assert read_export(tmp_path / "export.csv", tests=["TSH"]).analytes[0].name == "TSH"
