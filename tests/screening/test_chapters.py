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
    pd.DataFrame(table).to_csv(tmp_path / "lab.csv", index=False)
    return f"PATH, FOLDS, PREVALENCE = {str(tmp_path / 'lab.csv')!r}, 2, 0.01\n"


@pytest.fixture
def run(run_chapter, settings):
    def on_the_file(name):
        chapter = run_chapter(f"notebooks/screening/{name}.ipynb", settings + LIMITS)
        assert "lab.csv" in chapter.shown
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


def test_a_file_without_its_limits_is_not_given_the_simulators(run_chapter, settings):
    with pytest.raises(InputError, match="limits must be given"):
        run_chapter("notebooks/screening/02_validation.ipynb", settings)
