import numpy as np
import pandas as pd
import pyreadstat
import pytest

from thyrolib import InputError, cutoff, datasets
from thyrolib.notebook.mistakes import in_settings_terms

OWN_DATA = "notebooks/cutoff/07_own_data.ipynb"


def test_own_data_on_the_example(run_chapter):
    found = run_chapter(OWN_DATA)
    _, low, high = found["fit"].summary().loc["cutoff"]
    read, *left_out, analysed = found["cohort"].exclusions
    assert low < 3.5 < high
    assert read == 1260 == sum(left_out) + analysed
    assert found["cohort"].censoring.any()
    assert found["cohort"].marker.min() > 0


def test_own_data_on_a_long_file_with_other_names_and_units(run_chapter, tmp_path):
    rng = np.random.default_rng(0)
    ft4 = rng.normal(14, 3, 600).round(1)
    outcome = rng.random(600) < np.where(ft4 < 11, 0.6, 0.05)
    in_ng_dl = np.arange(600) % 4 == 0
    texts = np.where(in_ng_dl, (ft4 / 12.872).astype(str), np.where(ft4 < 8, "<8", ft4.astype(str)))
    rows = pd.DataFrame(
        {
            "Study no": [f"P{number}" for number in range(600)],
            "Test": "Free T4",
            "Result": texts,
            "Unit": np.where(in_ng_dl, "ng/dL", "pmol/L"),
            "Delivery": np.where(outcome, "early", "term"),
        }
    )
    path = tmp_path / "cohort.xlsx"
    pd.concat([rows.assign(Test="TSH", Result="2.1", Unit="mU/L"), rows]).to_excel(
        path, index=False
    )
    found = run_chapter(
        OWN_DATA,
        f"PATH = {str(path)!r}; MARKER = 'FT4'; OUTCOME = 'Delivery'; EVENT = 'early'\n"
        "DIRECTION = 'low'; COLUMNS = {'patient': 'Study no'}; PRIOR = cutoff.UniformPrior(9, 20)",
    )
    clean = cutoff.exact_posterior(ft4, outcome, direction="low", prior=cutoff.UniformPrior(9, 20))
    assert found["LABEL"] == "FT4 (pmol/L)"
    assert found["cohort"].marker.size == 600
    assert found["cohort"].censoring.any()
    assert found["fit"].cutoff == pytest.approx(clean.cutoff, abs=1e-6)


def test_the_study_reads_an_spss_file(run_chapter, tmp_path):
    women = datasets.simulate_pregnancies(seed=1).drop(columns="induced").astype(float)
    path = tmp_path / "S1.sav"
    saved = women.assign(preterm=2 - women.preterm).rename(
        columns={"tsh": "TSH1", "preterm": "PTB"}
    )
    pyreadstat.write_sav(saved, str(path))
    found = run_chapter(
        "notebooks/cutoff/03_study.ipynb",
        f"PATH = {str(path)!r}; MEASUREMENTS['tsh'] = 'TSH1'\n"
        "ANSWERS['preterm'] = ('PTB', 1); del ANSWERS['induced']",
    )
    assert found["births_by_tsh"]([3.97, 3.92, 4]).loc["Preterm"].tolist() == [20, 106, 4, 28, 0, 4]
    assert "simulated" not in found.shown.lower()


@pytest.fixture
def births(tmp_path, monkeypatch):
    """A confounded cohort in the user's home folder, with the outcome in weeks."""
    women = cutoff.simulate_confounding(size=1500)
    rows = pd.DataFrame(
        {
            "TSH": women.tsh,
            "Weeks": np.where(women.preterm, 35, 37 + women.parity % 4).astype(object),
            "Clinic": women.clinic.mask(women.index == 9, "Dr Jane Roe's list"),
            "Age": women.age.astype(object).mask(women.index % 300 == 7, "not asked"),
            "Ward": women.parity.clip(0, 2),
        }
    )
    rows.loc[:29, "Weeks"] = rows.loc[:29, "Weeks"].mask(rows.index[:30] != 9, "Lost to follow-up")
    rows.to_csv(tmp_path / "births.csv", index=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    return women[(women.index > 29) | (women.index == 9)]


BIRTHS = "PATH = '~/births.csv'; OUTCOME = 'Weeks'; EVENT = '<37'; UNKNOWN = 'lost to follow up'\n"


def test_own_data_with_a_comparison_covariates_and_a_target(run_chapter, births):
    found = run_chapter(
        OWN_DATA,
        BIRTHS + "COVARIATES = ['clinic', 'Age']; CATEGORIES = ['Ward']; SPECIFICITY = 0.9",
    )
    assert found["cohort"].outcome.sum() == births.preterm.sum()
    assert found["adjusted"].sample.missing == {"Clinic": 0, "Age": 4, "Ward": 0}
    assert len(found["adjusted"].sample.covariates) == 2 + 1 + 2
    assert found["fit"].evidence.log10_against_none > 5
    assert found["adjusted"].evidence.finding == "none"
    assert found["targeted"]["Specificity 0.9"].specificity >= 0.9
    assert "Roe" not in found.shown
    assert "Your data: births.csv" in found.shown
    assert "simulated" not in found.shown.lower()


@pytest.mark.parametrize(
    ("mistake", "setting"),
    [
        ("UNKNOWN = None", "UNKNOWN"),
        ("EVENT = 'early'", "EVENT"),
        ("OUTCOME = 'Birth'", "OUTCOME"),
        ("MARKER = 'FT4'", "MARKER"),
        ("PATH = '~/other.csv'", "PATH"),
        ("COVARIATES = 'Age'", "COVARIATES"),
        ("COVARIATES = ['Height']", "COVARIATES"),
        ("COVARIATES = ['TSH']", "COVARIATES"),
        ("CATEGORIES = ['Height']", "CATEGORIES"),
        ("DIRECTION = 'up'", "DIRECTION"),
        ("PRIOR = (2, 10)", "PRIOR"),
        ("SENSITIVITY = 90", "SENSITIVITY"),
        ("FILE_OPTIONS = {'shet': 'A'}", "FILE_OPTIONS"),
        ("COLUMNS = {'patient': 'No'}", "COLUMNS"),
    ],
)
def test_a_mistake_in_the_settings_names_its_setting(run_chapter, births, mistake, setting):
    with pytest.raises(InputError) as caught:
        run_chapter(OWN_DATA, BIRTHS + mistake)
    variables = next(e.frame.f_globals for e in caught.traceback if "MARKER" in e.frame.f_globals)
    assert setting in in_settings_terms(str(caught.value), variables)


@pytest.fixture
def losses(tmp_path):
    """Low FT4 is the risk, and ward B adds to it."""
    rng = np.random.default_rng(1)
    ft4, ward = rng.normal(15, 3, 300).round(1), rng.choice(["A", "B"], 300).astype(object)
    loss = rng.random(300) < np.where(ft4 < 12, 0.8, 0.03) + 0.1 * (ward == "B")
    ward[0] = "Dr Jane Roe's list"
    columns = {"FT4 (pmol/L)": ft4, "Loss": np.where(loss, "yes", "no"), "Ward": ward}
    pd.DataFrame(columns).to_csv(path := tmp_path / "cohort.csv", index=False)
    return f"PATH = {str(path)!r}; MARKER = 'FT4'; OUTCOME = 'Loss'; DIRECTION = 'low'\n"


def assert_only_the_file_is_shown(chapter, *others):
    assert "Your data: cohort.csv" in chapter.shown
    assert not [word for word in ("simulated", "roe", *others) if word in chapter.shown.lower()]


def test_the_step_model_runs_on_a_file(run_chapter, losses):
    found = run_chapter("notebooks/cutoff/01_step_model.ipynb", losses)
    assert found["fit"].cutoff == pytest.approx(12, abs=0.4)
    assert found["risks"].confusion.ppv > 0.7
    assert not found["empty"].evidence.supports_cutoff
    assert_only_the_file_is_shown(found, "3.97", "truly")


def test_the_threshold_is_questioned_in_a_file(run_chapter, losses):
    found = run_chapter("notebooks/cutoff/04_threshold.ipynb", losses)
    assert found["fits"]["Your cohort"].cutoff == pytest.approx(12, abs=0.4)
    assert "falling" in found["curves"]["Your cohort"].shape
    assert_only_the_file_is_shown(found, "miu/l", "tsh")


def test_a_file_is_adjusted(run_chapter, losses, monkeypatch):
    sample = cutoff.sample_model
    monkeypatch.setattr(  # for speed
        cutoff, "sample_model", lambda *given, **options: sample(*given, **options | {"draws": 100})
    )
    chapter = "notebooks/cutoff/08_adjusted.ipynb"
    with pytest.raises(InputError, match="COVARIATES"):
        run_chapter(chapter, losses)
    found = run_chapter(chapter, losses + "COVARIATES = ['Ward']; CUTOFF = 12")
    assert found["adjusted"].cutoff == pytest.approx(12, abs=0.4)
    ratio = np.log(found["fit"].summary().loc["odds_ratio", "mean"])
    assert found["run"].draws("log_odds_ratio").mean() == pytest.approx(ratio, abs=0.4)
    assert_only_the_file_is_shown(found, "miu/l", "tsh", "has gone")


def test_mcmc_runs_on_a_file(run_chapter, losses):
    found = run_chapter("notebooks/cutoff/02_mcmc.ipynb", losses)
    assert found["fit"].cutoff == pytest.approx(12, abs=0.4)
    assert_only_the_file_is_shown(found, "miu/l", "tsh")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ("del MEASUREMENTS['tpoab']", "MEASUREMENTS needs a line for tpoab"),
        ("MEASUREMENTS['uic'] = 'molar'", "must be in µg/L"),
        ("FILE_OPTIONS = {'shet': 'B'}", "FILE_OPTIONS"),
    ],
)
def test_the_study_names_a_mistake(run_chapter, tmp_path, mistake, message):
    women = datasets.simulate_pregnancies()
    women.assign(molar=women.uic / 126.9).to_csv(path := tmp_path / "women.csv", index=False)
    with pytest.raises(InputError, match=message):
        run_chapter("notebooks/cutoff/03_study.ipynb", f"PATH = {str(path)!r}; {mistake}")


def test_the_study_goes_on_without_a_subgroup(run_chapter, tmp_path):
    women = datasets.simulate_pregnancies().query("tpoab < 50")[:400]
    with pd.ExcelWriter(path := tmp_path / "women.xlsx") as book:
        women[:50].to_excel(book, sheet_name="A", index=False)
        women.to_excel(book, sheet_name="B", index=False)
    found = run_chapter(
        "notebooks/cutoff/03_study.ipynb",
        f"PATH = {str(path)!r}; FILE_OPTIONS = {{'sheet': 'B'}}\n"
        "ANSWERS = {'preterm': 'preterm'}",
    )
    assert len(found["groups"]["All"]) == 400
    assert "insufficient iodine** is left out" in found.shown and "is skipped" in found.shown
