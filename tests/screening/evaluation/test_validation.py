import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from thyrolib import InputError, metrics, screening

TRUE_AUROC = norm.cdf(1.5 / np.sqrt(2))


def quick(features, labels, **options):
    return screening.cross_validate(features, labels, **{"model": "logistic", "folds": 3} | options)


@pytest.mark.parametrize("model", ["catboost", "svm", "logistic", "ann"])
def test_each_model_recovers_a_known_auroc_and_youden_index(binormal, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    means = quick(*binormal(1200), model=model, folds=2).summary()["mean"]
    assert TRUE_AUROC - 0.06 < means["auroc"] < TRUE_AUROC + 0.025
    youden = means["sensitivity"] + means["specificity"] - 1
    assert youden == pytest.approx(2 * norm.cdf(0.75) - 1, abs=0.1)
    assert not list(tmp_path.iterdir())


def test_shuffled_labels_give_chance(binormal):
    features, ill = binormal(1500)
    run = screening.cross_validate(features, np.random.default_rng(0).permutation(ill), folds=2)
    assert run.summary().loc["auroc", "mean"] == pytest.approx(0.5, abs=0.05)
    # A threshold from the trees' in-sample scores would flag few; their risks would be extreme.
    assert run.predictions["score"].std() < 0.3


@pytest.mark.parametrize("ids", [None, np.arange(900), np.repeat(np.arange(300), 3)])
def test_duplicated_rows_with_random_labels_give_chance_whatever_their_ids(binormal, ids):
    patient = np.repeat(np.arange(300), 3)
    features = binormal(300)[0].round(2).iloc[patient]
    coin = (np.random.default_rng(1).random(300) < 0.5)[patient]
    run = quick(features, coin, groups=ids, model=KNeighborsClassifier(1))
    assert run.auroc().low < 0.5 < run.auroc().high
    assert run.predictions.groupby(patient[run.predictions["row"]])["fold"].nunique().max() == 1


def test_repeat_visits_give_chance_only_if_grouped(binormal):
    rng, patient = np.random.default_rng(1), np.repeat(np.arange(300), 3)
    features = binormal(300)[0].iloc[patient] * rng.normal(1, 0.001, (900, 4))
    coin, model = (rng.random(300) < 0.5)[patient], KNeighborsClassifier(1)
    assert quick(features, coin, model=model).auroc().value > 0.8
    assert quick(features, coin, model=model, groups=patient).auroc().value < 0.58


def test_patients_who_are_alike_by_chance_are_not_taken_for_copies():
    rng = np.random.default_rng(0)
    coarse = pd.DataFrame({"age": rng.integers(20, 80, 600), "female": rng.integers(2, size=600)})
    censored = pd.DataFrame({"crp": rng.lognormal(size=600).clip(min=1)})
    for features in (coarse, censored):
        assert quick(features, rng.random(600) < 0.3).predictions["patient"].nunique() == 600


def test_an_external_row_is_not_learnt_from_its_copy(binormal):
    features, coin = binormal(400)[0], np.random.default_rng(2).random(400) < 0.5
    rows = np.r_[:400, 200:400]
    run = screening.validate_externally(
        features.iloc[rows],
        coin[rows],
        external=np.arange(600) >= 400,
        model=KNeighborsClassifier(1),
    )
    assert run.auroc().value < 0.6


@pytest.mark.parametrize(("shift", "features"), [(0, 6), (1.5, 2)])
def test_the_interval_covers_where_delongs_would_not(shift, features):
    rng, ill, covered = np.random.default_rng(0), np.arange(150) < 50, []
    for _ in range(60):
        table = pd.DataFrame(rng.normal(size=(150, features)))
        table[0] += shift * ill
        run, truth = quick(table, ill), norm.cdf(shift / np.sqrt(2))
        delong = metrics.auc(run.predictions["outranks"], run.predictions["case"])
        covered.append([area.low < truth < area.high for area in (run.auroc(), delong)])
        assert run.auroc().high - run.auroc().low < 1.6 * (delong.high - delong.low)
    ours, delongs = np.mean(covered, axis=0)
    assert ours >= 0.9 and (shift or delongs < 0.9)


def test_a_few_cases_that_all_rank_first_do_not_look_certain():
    features = pd.DataFrame({"alt": np.linspace(9, 1, 60)})
    area = quick(features, np.arange(60) < 6).auroc()
    assert area.value == 1 and 0.6 < area.low < 0.9


def test_folds_keep_patients_whole_and_each_has_both_classes(binormal):
    features, _ = binormal(200)
    ill, patient = np.isin(np.arange(200), [0, 1, 2, 10, 20, 21, 30, 40]), np.arange(200) // 2
    rows = quick(features, ill, groups=patient, folds=6, repeats=2).predictions
    assert rows.groupby(["repeat", "patient"])["fold"].nunique().eq(1).all()
    assert rows.groupby(["repeat", "fold"])["case"].nunique().tolist() == [2] * 12
    folds = rows.pivot(index="row", columns="repeat", values="fold")
    assert folds.shape == (200, 2) and not folds[0].equals(folds[1])


@pytest.mark.parametrize("imputation", ["knn", "regression"])
def test_nothing_is_learnt_from_the_held_out_fold(binormal, imputation):
    features, ill = binormal(300)
    before = quick(features, ill, imputation=imputation).predictions.query("fold == 0")
    features.iloc[before["row"][::2], :3] *= 7
    after = quick(features, ill, imputation=imputation).predictions.query("fold == 0")
    columns = ["score", "threshold"]
    pd.testing.assert_frame_equal(before[columns][1::2], after[columns][1::2], check_exact=True)


def test_undersampled_rows_are_predicted_but_never_learnt_from(binormal):
    features, ill = binormal(600, share=0.1)
    kept = ill | (np.arange(600) < 70)
    before = quick(features, ill, train_on=kept)
    assert sorted(before.predictions["row"]) == list(range(600))
    assert before.summary().loc["ppv", "mean"] < before.subset(kept).summary().loc["ppv", "mean"]
    features.loc[~kept, "creatinine"] *= 5
    after = quick(features, ill, train_on=kept)
    assert after.subset(kept).predictions["score"].equals(before.subset(kept).predictions["score"])


def test_summaries_agree_with_scikit_learn(binormal):
    run = quick(*binormal(300), repeats=2)
    folds = run.predictions.groupby(["repeat", "fold"])
    areas = np.array([roc_auc_score(fold["case"], fold["score"]) for _, fold in folds])
    assert run.summary().loc["auroc"].tolist() == pytest.approx([areas.mean(), areas.std(ddof=1)])
    between = areas.reshape(2, 3).mean(axis=1).std(ddof=1)
    assert run.summary(over="repeats").loc["auroc", "sd"] == pytest.approx(between)
    assert run.auroc().value == pytest.approx(areas.mean(), abs=0.003)
    assert f"{areas.mean():.3f}" in screening.plot_roc(run).get_legend().texts[0].get_text()


def test_the_interval_is_delongs_with_each_patient_once(binormal):
    features, ill = binormal(400)
    patient = np.repeat(np.arange(400), 2)
    run = screening.validate_externally(
        features.iloc[patient],
        ill[patient],
        groups=patient,
        external=patient >= 200,
        model="logistic",
    )
    once = run.predictions[::2]
    assert run.auroc() == metrics.auc(once["score"], once["case"])


def test_an_external_test_refuses_a_shared_patient(binormal):
    row = np.arange(100)
    with pytest.raises(InputError, match="1 patients have rows on both sides"):
        screening.validate_externally(*binormal(100), groups=row // 2, external=row > 50)


def test_results_by_group_include_a_group_of_one_class(binormal):
    features, ill = binormal(400)
    site = np.where(~ill & (np.arange(400) < 100), "clinic", "hospital")
    table = quick(features, ill).by(site)
    assert table["cases"].tolist() == [0, ill.sum()]
    assert table["auroc"].isna().tolist() == [True, False]
    assert table["specificity"].between(0.5, 1).all()


def test_workers_do_not_change_the_result(binormal):
    alone = screening.cross_validate(*binormal(60), folds=2)
    with joblib.parallel_config("threading", n_jobs=2):
        together = screening.cross_validate(*binormal(60), folds=2)
    assert alone.predictions.equals(together.predictions)


@pytest.mark.parametrize(("bias", "expected"), [(0, 0.5), (1, norm.cdf(1 / np.sqrt(2)))])
def test_the_negative_control_measures_the_site_and_not_the_disease(binormal, bias, expected):
    features, ill = binormal(2000)
    hospital = ill | (np.arange(2000) % 2 == 0)
    features["cholesterol"] = features["cholesterol"].fillna(200) + 30 * bias * hospital
    run = screening.negative_control(features, ill, sites=hospital, model="logistic", folds=3)
    assert len(run.predictions) == (~ill).sum()
    assert run.auroc().value == pytest.approx(expected, abs=0.05)


def test_the_negative_control_needs_well_people_at_the_case_sites(binormal):
    features, ill = binormal(100)
    with pytest.raises(InputError, match="hospital.*without the disease"):
        screening.negative_control(features, ill, sites=np.where(ill, "hospital", "clinic"))


ROW = np.arange(100)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"labels": np.zeros(100)}, "only one class"),
        ({"labels": ROW < 4}, "fewer cases than folds: 4"),
        ({"labels": ROW < 20, "groups": ROW // 10}, "fewer cases than folds: 2"),
        ({"labels": ROW % 2 + 1}, "0 or 1.*2"),
        ({"labels": np.where(ROW < 50, "ill", "well")}, "0 or 1.*'ill'"),
        ({"labels": np.where(ROW < 3, np.nan, ROW % 2)}, "3 values are missing"),
        ({"labels": ROW[:99] % 2}, "each of the 100 rows"),
        ({"labels": pd.Series(ROW % 2)[::-1]}, "order"),
        ({"groups": [None, *ROW[1:]]}, "groups must be complete"),
        ({"features": pd.DataFrame({"alt": ["haemolysed", *ROW[1:]]})}, "'alt'.*'haemolysed'"),
        ({"features": pd.DataFrame({"alt": [np.inf, *ROW[1:]]})}, "'alt'.*inf"),
        ({"features": pd.DataFrame({"day": pd.to_datetime(ROW)})}, "'day'"),
        ({"features": pd.DataFrame({"alt": ROW, "crp": np.nan})}, "'crp' is empty"),
        ({"features": pd.DataFrame({"alt": np.ones(100)})}, "must vary"),
        ({"features": np.ones((100, 2))}, "DataFrame"),
        ({"model": "forest"}, "model.*'forest'"),
        ({"folds": 1}, "folds.*at least 2"),
        ({"train_on": ROW % 2 == 0}, "fewer cases"),
    ],
)
def test_bad_input_is_named(change, message):
    arguments = {"features": pd.DataFrame({"alt": ROW}), "labels": ROW % 2} | change
    with pytest.raises(InputError, match=message):
        screening.cross_validate(**arguments)


def test_external_rows_in_another_unit_are_refused(binormal):
    features, ill = binormal(300)
    external = features.index >= 200
    features.loc[external, "creatinine"] *= 88.4
    with pytest.raises(InputError, match="'creatinine' of the external rows.*another unit"):
        screening.validate_externally(features, ill, external=external)


def test_the_smallest_usable_cohort_is_not_too_small_for_catboost():
    features = pd.DataFrame({"a": np.arange(8.0)})
    assert len(screening.cross_validate(features, np.arange(8) % 2, folds=4).predictions) == 8
