import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError
from thyrolib.datasets import simulate_hospitals


@pytest.fixture(scope="module")
def records():
    return simulate_hospitals(scale=0.25, seed=1)


def test_the_seed_decides_every_table():
    first, again, other = (simulate_hospitals(scale=0.01, seed=seed) for seed in (3, 3, 4))
    for name, table in vars(first).items():
        pd.testing.assert_frame_equal(table, getattr(again, name))
    assert not first.results["alt"].head(50).equals(other.results["alt"].head(50))


def test_the_design_is_the_papers(records):
    results = records.results
    assert results["patient"].nunique() == pytest.approx(176_727 / 4, abs=2)
    assert results["age"].between(13, 88).all()
    assert results["date"].dt.year.between(2004, 2019).all()
    assert results["patient"].duplicated().any()
    assert results.groupby("patient")["site"].nunique().max() == 1


def test_derived_results_obey_their_identities(records):
    r = records.results
    for derived, formula, half_digit in [
        ("mcv", 10 * r["hematocrit"] / r["rbc"], 0.05),
        ("mch", 10 * r["hemoglobin"] / r["rbc"], 0.05),
        ("mchc", 100 * r["hemoglobin"] / r["hematocrit"], 0.05),
        ("ag_ratio", r["albumin"] / (r["total_protein"] - r["albumin"]), 0.005),
    ]:
        assert r[derived].isna().equals(formula.isna())
        assert (r[derived] - formula).abs().max() < half_digit + 1e-9


def test_related_tests_are_correlated(records):
    assert records.results["ast"].corr(records.results["alt"], method="spearman") > 0.5


def test_disease_moves_tests_as_published(records):
    first = records.results.drop_duplicates("patient").join(records.truth, on="patient")
    women = first.query("female == 1 and site == 'Kuma' and (severity == 0 or severity > 0.5)")
    medians = women.groupby("state", observed=True).median(numeric_only=True)
    hyper, hypo = (medians.loc[s] / medians.loc["euthyroid"] for s in medians.index[1:])
    assert 0.6 < hyper["creatinine"] < 0.9 and 1.1 < hypo["creatinine"] < 1.4
    assert 0.6 < hyper["cholesterol"] < 0.9 and 1.05 < hypo["cholesterol"] < 1.3
    assert hyper["mcv"] < 0.96 and hyper["alp"] > 1.2 and hyper["alt"] > 1.3
    assert hyper["tsh"] < 0.1 and hypo["tsh"] > 5


def test_site_differences_can_be_turned_off(records):
    def gap(results):
        alike = results.query("female == 1 and 45 <= age < 55 and site in ['Gunma', 'Hidaka']")
        return np.ptp(alike.groupby("site", observed=True)["albumin"].mean())

    assert gap(simulate_hospitals(scale=0.25, site_differences=0).results) < 0.03
    assert gap(records.results) > 0.06


@pytest.mark.parametrize("options", [{"scale": 0}, {"site_differences": 2}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        simulate_hospitals(**options)
