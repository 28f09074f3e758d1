import json
import os
import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from thyrolib import InputError, screening

DATA = Path(__file__).parent / "data"


def fit(features, ill, **options):
    options = {
        "units": screening.UNITS,
        "prevalence": 0.02,
        "model": "logistic",
        "validation": 2,
    } | options
    return screening.fit_screener(features, ill, **options)


@pytest.fixture(scope="module")
def screeners(binormal):
    return {model: fit(*binormal(1500, 0.5), model=model) for model in ("catboost", "logistic")}


@pytest.fixture(params=["catboost", "logistic"])
def screener(screeners, request):
    return screeners[request.param]


@pytest.fixture
def patients(binormal):
    return binormal(50, seed=9)[0]


def test_risks_hold_at_the_stated_prevalence_not_that_of_training(screener, binormal):
    features, ill = binormal(20_000, share=0.02, seed=1)
    predicted = screener.predict(features, unusable="skip").assign(ill=ill).dropna()
    assert len(predicted) > 19_980
    assert predicted["risk"].mean() == pytest.approx(0.02, rel=0.2)
    assert (predicted["flagged"] == (predicted["risk"] > screener.threshold)).all()
    flagged = predicted.groupby("ill")["flagged"].mean()
    assert flagged[True] - flagged[False] > 0.45


def test_another_prevalence_changes_risks_but_not_flags(screener, patients):
    before, after = screener.predict(patients), replace(screener, prevalence=0.2).predict(patients)
    assert (after["risk"] > before["risk"]).all() and after["flagged"].equals(before["flagged"])


def test_columns_are_matched_by_name_and_rows_are_independent(screener, patients):
    expected = screener.predict(patients)
    pd.testing.assert_frame_equal(screener.predict(patients.iloc[:, ::-1].assign(x="a")), expected)
    gap = patients["cholesterol"].isna()
    pd.testing.assert_frame_equal(screener.predict(patients[gap][:1]), expected[gap][:1])
    assert screener.predict(patients[:0]).empty
    with pytest.raises(InputError, match="'crp'.*missing"):
        screener.predict(patients.drop(columns="crp"))


@pytest.mark.parametrize(
    ("name", "factor", "rows"),
    [
        ("creatinine", 88.4, 1),
        ("creatinine", 88.4, 50),
        ("cholesterol", 1 / 38.67, 1),
        ("crp", 10, 50),
    ],
)
def test_another_unit_is_an_error(screeners, patients, name, factor, rows):
    other = patients.dropna().assign(**{name: factor * patients[name]})[:rows]
    for method in (screeners["catboost"].predict, screeners["catboost"].explain):
        with pytest.raises(InputError, match=f"'{name}' looks like another unit.*mg/dL"):
            method(other)


def test_another_unit_is_caught_even_if_training_had_patients_on_dialysis(binormal, patients):
    features, ill = binormal(500)
    features.loc[:2, "creatinine"] = [9, 12, 17]
    screener = fit(features, ill)
    assert screener.predict(features)["risk"].notna().all()
    with pytest.raises(InputError, match="another unit"):
        screener.predict(patients[:1].assign(creatinine=40))


def test_stated_units_and_codes_are_checked(screeners, patients):
    screener = screeners["logistic"]
    assert len(screener.predict(patients, units={"crp": "mg/dl"})) == 50
    with pytest.raises(InputError, match="'crp' is given in 'mg/L'"):
        screener.predict(patients[:1], units={"crp": "mg/L"})
    with pytest.raises(InputError, match="'female'"):
        screener.predict(patients.assign(female=patients["female"] + 1))


def test_unusable_rows_are_an_error_or_get_no_risk(screeners, patients):
    screener = screeners["logistic"]
    patients.iloc[0, :3] = np.nan
    with pytest.raises(InputError, match="at least half"):
        screener.predict(patients)
    patients.loc[1, "creatinine"] = 70
    predicted = screener.predict(patients, unusable="skip")
    assert predicted["risk"].isna().tolist() == [True, True] + 48 * [False]
    assert predicted["flagged"][:2].isna().all()
    assert "missing" in predicted["note"][0] and "creatinine" in predicted["note"][1]


def test_shap_values_add_up_to_the_log_odds(screener, patients):
    explanation = screener.explain(patients)
    total = explanation.baseline + explanation.contributions.sum(axis=1)
    assert total.tolist() == pytest.approx(logit(screener.predict(patients)["risk"]), abs=1e-9)
    assert explanation.contributions.abs().mean().idxmax() == "creatinine"
    assert screener.importances()["creatinine"] == 1
    reason = explanation.reasons(top=1).loc[patients["creatinine"].idxmin(), "Reason 1"]
    assert re.fullmatch(r"Creatinine 0\.\d+ mg/dL \(\+\d\.\d\d\)", reason)


def test_a_misnamed_unit_or_an_empty_column_is_not_passed_over(screeners, patients):
    screener = screeners["logistic"]
    assert len(screener.predict(patients, units=screening.UNITS)) == 50
    with pytest.raises(InputError, match="names 'CRP'"):
        screener.predict(patients[:1], units={"CRP": "mg/L"})
    with pytest.raises(InputError, match="'creatinine' must hold results"):
        screener.predict(patients.assign(creatinine=np.nan))


def test_the_beeswarm_shows_the_values_repeatably_and_spares_the_users_generator(
    screener, patients
):
    explanation = screener.explain(patients[:20].assign(crp=np.nan).dropna(subset="cholesterol"))
    drawn = []
    for seed in (1, 2):
        np.random.seed(seed)  # noqa: NPY002
        with warnings.catch_warnings(action="error"):
            ax = screening.plot_shap_beeswarm(explanation)
        assert np.random.random() == np.random.RandomState(seed).random()  # noqa: NPY002
        drawn.append(np.concatenate([dots.get_offsets().data for dots in ax.collections]))
    assert np.array_equal(*drawn)
    assert np.sort(drawn[0][:, 0]) == pytest.approx(np.sort(explanation.contributions, axis=None))
    with pytest.raises(InputError, match="'crp' has none"):
        screening.plot_shap_dependence(explanation, feature="crp")


def test_figures_draw_the_explanation(screeners, patients):
    screener = screeners["logistic"]
    everyone, one = screener.explain(patients), screener.explain(patients[:1])
    last = screening.plot_shap_waterfall(one).patches[-1]
    assert last.get_x() + last.get_width() == pytest.approx(one.log_odds.iloc[0])
    for ax in (
        screening.plot_shap_bar(everyone),
        screening.plot_shap_beeswarm(everyone),
        screening.plot_importances(screener.importances()),
    ):
        assert ax.get_yticklabels()[-1].get_text() == "Creatinine"
    assert screening.plot_shap_dependence(everyone, feature="crp").get_xlabel() == "CRP (mg/dL)"
    with pytest.raises(InputError, match="one patient"):
        screening.plot_shap_waterfall(everyone)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "svm"}, "keeps patients"), ({"units": {}}, "units"), ({"prevalence": 1}, "prev")],
)
def test_bad_options_are_refused(binormal, options, message):
    with pytest.raises(InputError, match=message):
        fit(*binormal(100), **options)


@pytest.fixture(scope="module")
def adults():
    rng = np.random.default_rng(0)
    ill, red_cells = rng.random(800) < 0.3, rng.normal(size=800)
    features = pd.DataFrame(
        {
            "mcv": rng.normal(90 - 3 * ill, 4.5).clip(73, 104),
            "hemoglobin": 13.5 + red_cells,
            "hematocrit": 41 + 3 * red_cells + rng.normal(0, 0.5, 800),
            "age": rng.integers(18, 81, 800),
            "female": 1,
        }
    )
    units = screening.UNITS | {"age": "years"}
    return fit(features, ill, units=units, disease="anaemia", population="Women"), features


@pytest.mark.parametrize(
    "change", [{"mcv": 30}, {"mcv": 60}, {"mcv": 130}, {"age": 17}, {"age": 100}, {"female": 0}]
)
def test_a_patient_unlike_the_training_rows_gets_no_risk(adults, change):
    screener, features = adults
    with pytest.raises(InputError, match="unlike the training rows"):
        screener.predict(features[:1].assign(**change))
    skipped = screener.predict(features[:1].assign(**change), unusable="skip")
    assert skipped["risk"].isna().all() and next(iter(change)) in skipped["note"][0]


def test_a_combination_never_seen_gets_a_risk_and_a_note(adults):
    screener, features = adults
    assert (screener.predict(features)["note"] == "").all()
    odd = screener.predict(features[:1].assign(hemoglobin=11, hematocrit=48)).iloc[0]
    assert odd["risk"] > 0 and "combination" in odd["note"]


def test_a_format_1_screener_notes_what_it_must_still_score():
    screener = screening.load_screener(DATA / "format1_logistic.json")
    patient = pd.DataFrame({"female": 1, "creatinine": 0.7, "mcv": [90, 35], "alt": 20})
    predicted = screener.predict(patient)
    assert predicted["risk"].notna().all() and screener.card is None
    assert predicted["note"][0] == "" and "mcv is extreme" in predicted["note"][1]


def test_the_card_describes_the_training_and_survives_saving(adults, tmp_path, monkeypatch):
    screener, _ = adults
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    assert screening.save_screener(screener, "~/a.json") == tmp_path / "a.json"
    card = screening.load_screener("~/a.json").card
    assert card == screener.card and card.cases + card.controls == card.rows == 800
    assert (card.disease, card.population, card.women) == ("anaemia", "Women", 1)
    assert card.performance.low < 0.68 < card.performance.high  # a shift of 3 in an SD of 4.5
    assert card.versions["numpy"] == np.__version__ and "Disease: anaemia" in str(card)


def test_the_card_takes_only_a_run_of_the_same_model_and_rows(binormal):
    features, ill = binormal(200)
    run = screening.cross_validate(features, ill, model="logistic", imputation="regression")
    assert fit(features, ill, validation=run).card.performance.auroc == run.auroc().value
    for other in ((features, ~ill), (features.iloc[:, :2], ill), (features[1:], ill[1:])):
        with pytest.raises(InputError, match="validation must be"):
            fit(*other, validation=run)


def test_validation_measures_the_screeners_own_risks(screeners, binormal):
    screener, (features, ill) = screeners["logistic"], binormal(20_000, share=0.06, seed=3)
    features["age"] = np.arange(20_000) % 60 + 20
    features.loc[:4, "creatinine"] = 70
    result = screener.validate(features, ill)
    risks = screener.predict(features, unusable="skip")["risk"].dropna()
    ill, men = ill[risks.index], features["female"][risks.index] == 0
    assert result.auroc().value == pytest.approx(roc_auc_score(ill, risks))
    assert result.calibration().brier == pytest.approx(np.mean((risks - ill) ** 2))
    table = result.table()
    assert table.index.tolist() == ["All", "Men", "Women", "Age 0-39", "Age 40-59", "Age 60+"]
    overall, t = table.loc["All"], screener.threshold
    assert 5 <= overall["unscored"] == 20_000 - len(risks)
    assert overall["slope"] == pytest.approx(1, abs=0.15)
    # The screener assumes 2%, so among these patients its risks are too low.
    assert overall[["predicted", "observed"]].tolist() == pytest.approx([risks.mean(), ill.mean()])
    gain = np.where(ill, 1, -t / (1 - t)) * (risks > t)
    assert overall["model"] == pytest.approx(gain.mean())
    assert table.loc["Men", "model"] == pytest.approx(gain[men].mean())


def test_cases_gathered_apart_are_weighted_to_their_prevalence(screeners, binormal):
    result = screeners["logistic"].validate(*binormal(4000, 0.5, seed=4), prevalence=0.02)
    overall = result.table().loc["All"]
    assert overall["observed"] == pytest.approx(0.02)
    assert overall["predicted"] == pytest.approx(0.02, rel=0.3)


def test_a_saved_screener_gives_the_same_answers(screener, patients, tmp_path):
    screening.save_screener(screener, tmp_path / "a.json")
    loaded = screening.load_screener(tmp_path / "a.json")
    assert (loaded.units, loaded.threshold) == (screener.units, screener.threshold)
    pd.testing.assert_frame_equal(loaded.predict(patients), screener.predict(patients), rtol=1e-12)
    assert loaded.explain(patients).reasons().equals(screener.explain(patients).reasons())


def test_the_file_holds_no_patients_results(screener, binormal, tmp_path):
    screening.save_screener(screener, tmp_path / "a.json")
    stored = []
    json.loads((tmp_path / "a.json").read_text(), parse_float=lambda x: stored.append(float(x)))
    values = binormal(1500, 0.5)[0].to_numpy()
    for results in (values[:, :3], screener.scaling.apply(values)[:, :3]):
        assert np.isin(results.round(9), np.round(stored, 9)).sum() == 0


def test_a_failed_or_unasked_save_loses_nothing(screeners, tmp_path, monkeypatch):
    path = tmp_path / "a.json"
    path.write_text("precious")
    with pytest.raises(InputError, match="overwrite"):
        screening.save_screener(screeners["logistic"], path)

    def disk_full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(InputError, match="No space"):
        screening.save_screener(screeners["logistic"], path, overwrite=True)
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "not a whole screener"),
        (lambda text: b"\x80\x04\x95pickle", "not a whole screener"),
        (lambda text: b"[]", "not a whole screener"),
        (lambda text: text.replace(b'version":1', b'version":3'), "format 3.*Upgrade"),
        (lambda text: text.replace(b"mg/dL", b"mmol/L"), "checksum"),
    ],
)
def test_a_damaged_file_is_refused(damage, message, tmp_path):
    (tmp_path / "a.json").write_bytes(damage((DATA / "format1_logistic.json").read_bytes()))
    with pytest.raises(InputError, match=message):
        screening.load_screener(tmp_path / "a.json")


@pytest.mark.parametrize("model", ["catboost", "logistic"])
def test_format_1_still_opens_whole_and_gives_its_recorded_risks(model):
    """These files, of simulated patients, are a promise to users. Never regenerate them."""
    screener = screening.load_screener(DATA / f"format1_{model}.json")
    recorded = pd.read_csv(DATA / "format1_patients.csv").query("model == @model")
    assert screener.units == {"female": "0/1", "creatinine": "mg/dL", "mcv": "fL", "alt": "U/L"}
    assert screener.prevalence == 0.005
    assert screener.threshold == pytest.approx(recorded["threshold"].iloc[0], rel=1e-9)
    predicted, reasons = screener.predict(recorded), screener.explain(recorded).contributions
    assert predicted["risk"].tolist() == pytest.approx(recorded["risk"].tolist(), rel=1e-9)
    assert predicted["flagged"].tolist() == recorded["flagged"].tolist()
    assert reasons.to_numpy() == pytest.approx(recorded.filter(like="shap_").to_numpy(), abs=1e-9)
    with pytest.raises(InputError, match="another unit"):
        screener.predict(recorded.assign(creatinine=60))


@pytest.mark.parametrize("model", ["catboost", "logistic"])
def test_format_2_still_opens_whole_and_gives_its_recorded_risks(model):
    """These files are a promise too."""
    screener = screening.load_screener(DATA / f"format2_{model}.json")
    recorded = pd.read_csv(DATA / "format2_risks.csv").query("model == @model")
    card = screener.card
    assert (card.disease, card.model, card.performance.folds) == ("hyperthyroid", model, 3)
    assert screener.threshold == pytest.approx(recorded["threshold"].iloc[0], rel=1e-9)
    risks = screening.score_export(screener, DATA / "format2_export.csv").patients["risk"]
    assert risks.tolist() == pytest.approx(recorded["risk"].tolist(), rel=1e-9, nan_ok=True)


def test_a_format_1_screener_saved_again_gives_the_same_risks(tmp_path):
    old = screening.load_screener(DATA / "format1_catboost.json")
    new = screening.load_screener(screening.save_screener(old, tmp_path / "again.json"))
    patients = pd.read_csv(DATA / "format1_patients.csv")
    pd.testing.assert_frame_equal(new.predict(patients), old.predict(patients))
