"""The chapters that repeat the paper's steps, on a file of the reader's."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from thyrolib import InputError
from thyrolib.screening.learning import models

LIMITS = "LIMITS = screening.ThyroidLimits(tsh=(0.4, 4), ft4=(10, 22))\n"
TRUE_AUROC = norm.cdf(2 / np.sqrt(2))


@pytest.fixture
def settings(tmp_path):
    rng = np.random.default_rng(0)
    state = rng.choice([-1, 0, 1], 700, p=[0.1, 0.75, 0.15])
    table = {
        "Sex": rng.choice(["F", "M"], 700),
        "Age": rng.integers(30, 60, 700),
        "TSH": np.choose(state + 1, [30, 2, 0.01]),
        "FT4": np.choose(state + 1, [5, 15, 40]),
        "Krea (µmol/L)": rng.normal(80 - 20 * state, 10).round(1),
        "Natrium (mmol/L)": rng.normal(140, 2, 700).round(1),
    }
    table["Ward"] = np.where(rng.random(700) < np.where(state, 0.9, 0.4), "North", "South")
    table["Natrium (mmol/L)"] += 2 * (table["Ward"] == "North")
    pd.DataFrame(table).to_csv(tmp_path / "lab.csv", index=False)
    return f"PATH, FOLDS, PREVALENCE = {str(tmp_path / 'lab.csv')!r}, 2, 0.01\n"


@pytest.fixture
def run(run_chapter, settings):
    def on_the_file(name, more=""):
        chapter = run_chapter(f"notebooks/screening/{name}.ipynb", settings + LIMITS + more)
        assert "lab.csv" in chapter.shown and "No patient id" in chapter.shown
        assert not [word for word in ("simulat", "wakayama") if word in chapter.shown.lower()]
        return chapter

    return on_the_file


@pytest.fixture
def without_trees(monkeypatch):
    for fits in (models.CANDIDATES, models.DRAFTS):
        monkeypatch.setitem(fits, "catboost", fits["logistic"][1:2])  # for speed


def test_the_roc_curves_are_the_files(run, without_trees):
    assert run("02_validation")["area"].value == pytest.approx(TRUE_AUROC, abs=0.05)


def test_the_experiments_are_the_files(run, without_trees):
    aurocs = run("03_experiments")["results"].loc["hyperthyroid", "auroc"]
    assert aurocs.index.tolist() == ["I", "V", "VI", "VII", "A-1", "A-2"]
    assert aurocs["A-1"] == pytest.approx(TRUE_AUROC, abs=0.05)


def test_the_shap_values_are_the_files(run):
    assert run("04_explanation")["explanation"].contributions.abs().mean().idxmax() == "Krea"


def test_the_sites_are_the_files(run, without_trees):
    with pytest.raises(InputError, match="SITE"):
        run("05_site_confounding")
    chapter = run("05_site_confounding", "SITE = 'Ward'; DISEASE = 'hyperthyroid'")
    assert (chapter["case_sites"], chapter["control_sites"]) == (["North"], ["South"])
    assert chapter["site"].value == pytest.approx(norm.cdf(1 / np.sqrt(2)), abs=0.05)
    assert chapter["mended"].value == pytest.approx(TRUE_AUROC, abs=0.05)


def test_the_risks_are_the_files(run):
    chapter = run("06_in_practice")
    assert chapter["elsewhere"].auroc().value == pytest.approx(TRUE_AUROC, abs=0.06)
    assert chapter["loaded"].prevalence == 0.01 and "Kuma" not in chapter.shown


def test_a_file_of_results_alone_is_labelled_and_matched(run):
    chapter = run("01_records")
    cases = chapter["results"]["ft4"].ne(15).sum()
    assert chapter["cohort"]["matched"].sum() == 2 * cases
    assert "TREATED` is not set" in chapter.shown


def test_a_long_file_is_labelled_by_the_papers_rules(run_chapter, tmp_path):
    kinds = {  # TSH, FT4, drug and diagnosis
        "by tests": ("<0.01", 40, "", ""),
        "by prescription": (None, None, "Tiamazol", ""),
        "nodule": (None, None, "Tiamazol", "Struma nodosa"),
        "treated": (2, 15, "yes", ""),
        "control": (2, 15, "aspirin", ""),
    }
    rows = [
        (f"{kind} {n}", "2024-06-01", "F", 40, test, result, drug * (test == "MCV"), diagnosis)
        for kind, (tsh, ft4, drug, diagnosis) in kinds.items()
        for n in range(25)
        for test, result in {"TSH": tsh, "FT4": ft4, "ALT": 20 + n, "MCV": 80 + n}.items()
        if result
    ]
    table = pd.DataFrame(rows, columns=["id", "date", "sex", "age", "test", "result", "Drug", "Dx"])
    table.loc[table.index[-1], "Drug"] = "Eutirox, says Mrs Okafor"
    table.to_csv(path := tmp_path / "long.csv", index=False)
    settings = f"PATH, TREATED, DIAGNOSES = {str(path)!r}, 'Drug', 'Dx'\n{LIMITS}"
    chapter = run_chapter("notebooks/screening/01_records.ipynb", settings)
    counts = chapter["summary"]["All"].filter(regex="Hyperthyroid|control")
    assert counts.tolist() == [25, 25, 50, 24]
    assert "Tiamazol" in chapter.shown and "Okafor" not in chapter.shown


def test_a_file_without_its_limits_is_not_given_the_simulators(run_chapter, settings):
    with pytest.raises(InputError, match="limits must be given"):
        run_chapter("notebooks/screening/02_validation.ipynb", settings)


@pytest.mark.parametrize(
    ("name", "mistake", "message"),
    [
        ("02_validation", "DISEASE = 'hyper'", "DISEASE must be one of"),
        ("04_explanation", "DISEASE = 'hyper'", "DISEASE must be one of"),
        ("02_validation", "LIMITS = (0.4, 4)", r"screening\.ThyroidLimits\("),
        ("08_own_data", "OUT = None", "OUT"),
        ("08_own_data", "SAVE_AS = '.'", "SAVE_AS"),
    ],
)
def test_a_mistake_is_named(run, name, mistake, message):
    with pytest.raises(InputError, match=message):
        run(name, mistake)
