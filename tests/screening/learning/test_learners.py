import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from thyrolib import InputError, screening
from thyrolib.screening.learning import models


@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(20, min_samples_leaf=10),
        KNeighborsClassifier(25),
        LinearSVC(),
        make_pipeline(FunctionTransformer(np.log1p), StandardScaler(), LogisticRegression()),
        make_pipeline(make_column_transformer((StandardScaler(), ["creatinine"])), LinearSVC()),
        GridSearchCV(LogisticRegression(), {"fit_intercept": [True, False]}, cv=2),
        screening.ScreeningClassifier("logistic"),
    ],
    ids=lambda model: type(model).__name__,
)
@pytest.mark.filterwarnings("error")
def test_any_classifier_recovers_the_known_auroc_repeatably(binormal, model):
    first, second = (screening.cross_validate(*binormal(800), model=model, folds=2) for _ in "ab")
    assert first.auroc().value == pytest.approx(0.85, abs=0.045)
    assert first.predictions.equals(second.predictions) and not hasattr(model, "classes_")


def test_a_pipeline_with_an_imputer_sees_the_gaps(binormal):
    features, ill = binormal(400)
    features = features[["crp"]].mask(pd.Series(ill), axis=0)
    model = make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression())
    assert screening.cross_validate(features, ill, model=model, folds=2).auroc().value == 1


@pytest.mark.parametrize("model", [LinearRegression(), LogisticRegression, None])
def test_what_is_no_classifier_is_refused(binormal, model):
    with pytest.raises(InputError, match="scikit-learn classifier"):
        screening.cross_validate(*binormal(100), model=model)


@pytest.mark.parametrize(("shift", "c"), [(1, 0.01), (1, 1), (30, 1)])
def test_our_logistic_regression_is_scikit_learns(shift, c):
    rng = np.random.default_rng(0)
    ill = rng.random(300) < 0.1
    values = rng.normal(size=(300, 4)) + shift * ill[:, None]
    theirs = LogisticRegression(tol=1e-12, solver="newton-cholesky")
    theirs.fit(values, ill, sample_weight=np.full(300, c))
    ours = models._fit_logistic(values, ill, 0, c=c)
    assert ours.score(values) == pytest.approx(theirs.decision_function(values), abs=1e-5)


def test_our_estimator_can_be_cloned_piped_and_tuned(binormal):
    features, ill = binormal(600)
    steps = make_pipeline(StandardScaler(), screening.ScreeningClassifier())
    grid = {"screeningclassifier__model": ["logistic", "svm"]}
    search = GridSearchCV(clone(steps), grid, scoring="roc_auc", cv=2)
    search.fit(features, np.where(ill, "sick", "fine"))
    assert search.best_score_ == pytest.approx(0.85, abs=0.04)
    assert search.predict_proba(features)[:, 1].mean() == pytest.approx(ill.mean(), abs=0.03)
    assert set(search.predict(features)) == {"sick", "fine"}


def test_our_estimator_is_the_screeners_model(binormal):
    features, ill = binormal(300)
    options = {"model": "logistic", "prevalence": 0.01}
    estimator = screening.ScreeningClassifier(**options).fit(features, ill)
    screener = screening.fit_screener(features, ill, units=screening.UNITS, **options)
    risks = screener.predict(features)["risk"].to_numpy()
    assert estimator.predict_proba(features)[:, 1] == pytest.approx(risks)
    assert estimator.threshold_ == pytest.approx(screener.threshold)


@pytest.mark.filterwarnings("ignore")
def test_our_estimator_passes_scikit_learns_checks():
    results = check_estimator(screening.ScreeningClassifier("logistic"), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_a_prevalence_is_not_applied_to_whichever_text_sorts_last(binormal):
    features, ill = binormal(200)[:2]
    classifier = screening.ScreeningClassifier("logistic", prevalence=0.01)
    with pytest.raises(InputError, match="which class is the disease"):
        classifier.fit(features, np.where(ill, "case", "control"))
