import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError
from thyrolib.notebook.mistakes import in_settings_terms

CHAPTER = "notebooks/intervals/11_own_data.ipynb"


def test_the_chapter_runs_on_a_wide_workbook_with_other_names_and_units(run_chapter, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Nummer": np.arange(1500),
            "Kjønn": rng.integers(1, 3, 1500),
            "Fritt T4 (ng/dL)": rng.lognormal(np.log(1.2), 0.12, 1500).round(2),
        }
    )
    frame.to_excel(tmp_path / "svar.xlsx", index=False)
    variables = run_chapter(
        CHAPTER,
        f"""
PATH = {str(tmp_path / "svar.xlsx")!r}
OUT = {str(tmp_path / "out")!r}
COLUMNS = {{"patient": "Nummer", "sex": "Kjønn"}}
READING = {{"sex_codes": {{"1": "M", "2": "F"}}, "rename": {{"Fritt T4": "FT4"}}}}
READING["units"] = {{"FT4": "pmol/L"}}
IN_USE = {{}}
""",
    )
    assert list(variables["findings"].analytes) == ["FT4"]
    row = pd.read_csv(tmp_path / "out" / "intervals.csv").iloc[0]
    assert (row["n"], row["unit"]) == (1500, "pmol/L")
    assert [row["lower"], row["upper"]] == pytest.approx([12.21, 19.54], rel=0.03)


def sodium(path, mean):
    values = np.random.default_rng(0).normal(mean, 2, 400).round()
    pd.DataFrame({"Sodium (mmol/L)": values}).to_csv(path, index=False)


def test_only_the_path_is_needed_and_a_second_run_updates_the_files(
    run_chapter, tmp_path, monkeypatch
):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    for mean in (140, 150):
        sodium(tmp_path / "intervals_export.csv", mean)
        variables = run_chapter(CHAPTER, 'PATH, OUT = "~/intervals_export.csv", "~/out"')
        assert not variables["findings"].settings.in_use and not variables["DATA"].simulated
        upper = pd.read_csv(tmp_path / "out" / "intervals.csv")["upper"].item()
        assert upper == pytest.approx(mean + 3.9, abs=1)
    assert "out" in variables["places"] and "~" not in variables["places"]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("READING", {"shet": 1}),
        ("SETTINGS", {"since": "2024-01-01"}),
        ("IN_USE", {"TSH": "0.4-4"}),
        ("EXCLUDE", ["ward=ICU"]),
        ("ONLY", "ward"),
        ("BY", ["trimester"]),
    ],
)
def test_a_mistake_names_its_setting(run_chapter, tmp_path, name, value):
    sodium(tmp_path / "a.csv", 140)
    with pytest.raises((InputError, TypeError)) as stop:
        run_chapter(CHAPTER, f"PATH, {name} = {str(tmp_path / 'a.csv')!r}, {value!r}")
    assert name in in_settings_terms(str(stop.value), {name: value})


def test_the_pregnancy_chapter_runs_on_a_user_s_file(run_chapter, tmp_path):
    rng = np.random.default_rng(0)
    stage = rng.integers(1, 4, 1500)
    tsh, ft4 = rng.lognormal([0.3 * stage, 2.8 + 0 * stage], [[0.4], [0.1]]).round(2)
    frame = pd.DataFrame({"Trimester": stage, "TSH": tsh, "Free T4": ft4})
    frame.to_csv(tmp_path / "clinic.csv", index=False)
    chapter = "notebooks/intervals/12_pregnancy.ipynb"
    findings = run_chapter(chapter, f"PATH = {str(tmp_path / 'clinic.csv')!r}")["findings"]
    uppers = [result.group.fit.upper for result in findings.analytes["TSH"].decided]
    assert uppers == pytest.approx(np.exp(0.3 * np.arange(1, 4) + 1.96 * 0.4), rel=0.12)
    assert not findings.settings.only


def test_a_doubtful_fit_that_is_only_for_comparison_shows_its_cautions(run_chapter, tmp_path):
    rng = np.random.default_rng(0)
    male = np.arange(4000) % 2 == 0
    values = np.where(male, rng.normal(95, 11, 4000), rng.normal(62, 8, 4000)).round()
    frame = pd.DataFrame({"Sex": np.where(male, "M", "F"), "Creatinine": values})
    frame.to_csv(tmp_path / "a.csv", index=False)
    summary = run_chapter(CHAPTER, f"PATH = {str(tmp_path / 'a.csv')!r}")["summary"]
    assert summary.set_index("Group").loc["(all)", "Cautions"]
