"""The three studies treat the same awkward input in the same way."""

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, cutoff, datasets, intervals, reading, report, screening

RNG = np.random.default_rng(0)
CLEAN = pd.Series(RNG.lognormal(0.4, 0.5, 400).round(1))
ILL = (RNG.random(400) < np.where(CLEAN > 2, 0.6, 0.1)).astype(int)
GAPS = np.arange(400) % 40 == 0
LIMITS = screening.ThyroidLimits(tsh=(0.9, 1.7), ft4=(10, 20))


def interval(results):
    fit = intervals.estimate(results, method="nonparametric")
    twenty = intervals.check_twenty(results.dropna()[~GAPS[results.notna()]][:20], (0.9, 1.7))
    return fit.n, fit.limit_texts(), twenty


def risks(results):
    return cutoff.risk_table(results, ILL, cutoff=1.7).confusion


def labels(results):
    tests = pd.DataFrame({"tsh": results, "ft4": 15})
    return screening.label_by_function_tests(tests, limits=LIMITS).fillna("").tolist()


STUDIES = pytest.mark.parametrize("study", [interval, risks, labels])
MISSING = CLEAN.mask(GAPS)
FORMS = {
    "float32": MISSING.astype("float32"),
    "nullable": MISSING.astype("Float32"),
    "float32 objects": pd.Series(list(MISSING.to_numpy("float32")), dtype=object),
    "categories": MISSING.astype("float32").astype("category"),
    "text": CLEAN.map(" {} ".format).mask(GAPS),
    "blanks": CLEAN.astype(object).mask(GAPS, " "),
    "None": CLEAN.astype(object).mask(GAPS, None),
    "Arrow": MISSING.astype("float32[pyarrow]"),
}


@STUDIES
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_same_numbers_gives_the_same_result(study, form):
    assert study(FORMS[form]) == study(MISSING)


@STUDIES
@pytest.mark.parametrize(
    ("cell", "cause"),
    [("haemolysed", "must hold numbers.*'haemolysed'"), ("<", "'<'"), (np.inf, "infinite")],
)
def test_what_is_no_result_is_refused_by_name(study, cell, cause):
    with pytest.raises(InputError, match=cause):
        study(CLEAN.astype(object).mask(GAPS, cell))


def test_a_censored_result_lies_beyond_its_limit_in_every_study():
    censored = CLEAN.astype(object).mask(CLEAN > 1.7, ">1.7")
    assert intervals.estimate(censored, method="nonparametric").limit_texts()[1] == ">1.7"
    assert risks(censored) == risks(CLEAN)
    assert labels(censored) == labels(CLEAN)


def test_single_precision_results_on_a_limit_are_inside():
    assert intervals.check_twenty(np.float32([1.2] * 15 + [0.9] * 5), (0.9, 1.7)).outside == (0,)


PEOPLE = pd.DataFrame({"age": RNG.integers(18, 60, 400), "sex": RNG.choice(["F", "M"], 400)})
SEEDED = [
    lambda seed: intervals.estimate(CLEAN).confidence_interval(seed=seed),
    lambda seed: intervals.estimate_groups({"a": CLEAN}, methods=["robust"], seed=seed),
    lambda seed: intervals.select_test_set(PEOPLE, seed=seed),
    lambda seed: screening.cross_validate(CLEAN.to_frame("x"), ILL, seed=seed),
    lambda seed: screening.match_controls(PEOPLE, ILL, seed=seed),
    lambda seed: cutoff.validate(CLEAN, ILL, seed=seed),
    lambda seed: cutoff.youden_cutoff(CLEAN, ILL).confidence_interval(seed=seed),
    lambda seed: datasets.simulate_pregnancies(seed=seed),
    lambda seed: report.Settings(seed=seed),
]


@pytest.mark.parametrize("seed", [-1, 0.5, None])
@pytest.mark.parametrize("call", SEEDED)
def test_a_bad_seed_is_refused_everywhere(call, seed):
    with pytest.raises(InputError, match="seed must be a whole number"):
        call(seed)


@pytest.mark.parametrize("words", [("Female", "Male"), ("w", "m "), ("FEMME", "homme")])
def test_sex_in_any_usual_words(words):
    other = PEOPLE.assign(sex=PEOPLE["sex"].map(dict(zip("FM", words, strict=True))))
    assert intervals.select_test_set(other).people.equals(intervals.select_test_set(PEOPLE).people)
    coded = PEOPLE.assign(female=PEOPLE["sex"] == "F")
    assert screening.match_controls(other, ILL).equals(screening.match_controls(coded, ILL))


def test_numbers_for_sex_are_never_guessed():
    numbered = PEOPLE.assign(sex=PEOPLE["sex"].map({"F": 2, "M": 1}))
    with pytest.raises(InputError, match="ambiguous"):
        intervals.select_test_set(numbered)
    with pytest.raises(InputError, match="ambiguous"):
        screening.match_controls(numbered, ILL)


@pytest.fixture(params=["wide", "long"])
def export(request, save):
    visits = PEOPLE.assign(
        id=[f"P{n}" for n in range(400)],
        date=pd.date_range("2024-01-01", periods=400),
        age=PEOPLE["age"].mask(GAPS),
        Preterm=ILL,
        Ward=np.where(ILL, "007", "12"),
        TSH=CLEAN.astype(object).mask(CLEAN < 0.7, "<0.7"),
        FT4=15.5,
        ALT=CLEAN * 20 + 0.5,
    )
    if request.param == "long":
        visits = visits.melt(visits.columns[:-3], var_name="test", value_name="result")
    return reading.read_export(save(visits.to_csv(index=False)))


def test_every_study_takes_an_export_as_a_frame(export):
    frame = export.to_frame(["Preterm", "Ward"])
    assert frame["Ward"].tolist() == np.where(ILL, "007", "12").tolist()
    assert len(intervals.select_test_set(frame, balance=False).people) == 390
    assert intervals.estimate(frame["TSH"], method="nonparametric").limit_texts()[0] == "<0.7"
    assert cutoff.risk_table(frame["TSH"], frame["Preterm"], cutoff=1.7).confusion == risks(CLEAN)
    assert screening.label_by_function_tests(frame, limits=LIMITS).tolist() == labels(CLEAN)
    assert screening.match_controls(frame, frame["Preterm"]).any()


def test_a_missing_age_is_left_out_and_counted_alike(export):
    cohort = screening.cohort_from_export(export, tests=["ALT"], limits=LIMITS)
    fitted = report.analyse(export, report.Settings(method="hoffmann")).analytes["TSH"].population
    assert cohort.exclusions["No age"] == fitted.exclusions["No age"] == 10
