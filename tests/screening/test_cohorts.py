import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from thyrolib import InputError, datasets, screening


def test_labels_recover_the_simulated_truth():
    records = datasets.simulate_hospitals(scale=0.1, seed=5)
    visits = screening.label_records(records).join(records.truth, on="patient")
    for criterion in ("by_tests", "by_prescription"):
        cases = visits.dropna(subset=criterion)
        assert len(cases) > 80 and (cases[criterion] == cases["state"].astype(str)).mean() > 0.97
    assert (visits["state"][visits["control"]] == "euthyroid").mean() > 0.995
    either = visits["by_tests"].notna() | visits["by_prescription"].notna()
    assert visits["by_both"].notna().equals(either)


def test_a_cohort_is_matched_but_keeps_every_control(labelled):
    cohort = screening.build_cohort(labelled)
    is_control = cohort["state"] == "control"
    assert is_control.sum() == len(labelled.query("control and site == 'Hidaka'"))
    assert set(cohort["site"][~is_control]) == {"Wakayama", "Gunma"}
    matched = cohort[cohort["matched"]]
    counts = pd.crosstab([matched["age"] // 5, matched["female"]], matched["state"] == "control")
    assert counts[True].tolist() == counts[False].tolist()
    assert cohort["matched"][~is_control].mean() > 0.95


def test_a_case_without_a_control_of_its_kind_is_not_matched():
    table = pd.DataFrame({"age": [31, 32, 70, 33, None], "female": [1, 1, 1, 0, 1]}, list("aabcd"))
    assert screening.match_controls(table, [1, 0, 1, 0, 0]).tolist() == [1, 1, 0, 0, 0]


def test_a_misspelt_site_is_refused(labelled):
    with pytest.raises(InputError, match="Gumna"):
        screening.build_cohort(labelled, case_sites=["Wakayama", "Gumna"])


def test_the_summary_counts_every_visit(labelled):
    summary = screening.summarise_hospitals(labelled).sum(axis=1)
    assert summary["Visits"] == len(labelled)
    assert summary["Hypothyroid visits, by either"] == (labelled["by_both"] == "hypothyroid").sum()


def test_no_external_patient_was_trained_on(labelled):
    cohort = screening.external_cohort(labelled)
    training, test = cohort[~cohort["external"]], cohort[cohort["external"]]
    assert not set(training["patient"]) & set(test["patient"])
    assert set(test["site"]) == {"Kuma", "Hidaka"} and "Kuma" not in set(training["site"])


def test_every_experiment_runs_its_own_design(labelled):
    table = screening.run_experiments(labelled, model=LinearDiscriminantAnalysis(), folds=2)
    assert table.loc["hypothyroid"].index.tolist() == screening.paper_designs().index.tolist()
    assert table["design"].iloc[0] == "LinearDiscriminantAnalysis, 23 features"
    hyper = table.loc["hyperthyroid"]
    assert hyper["auroc"].between(0.65, 1).all()
    assert hyper.loc["III", "cases"] + hyper.loc["IV", "cases"] == hyper.loc["I", "cases"]
    assert hyper.loc["Both", "cases"] > hyper.loc[["I", "II"], "cases"].max()
    assert hyper.loc["VIII", "auroc"] < hyper.loc["I", "auroc"]
    assert hyper.loc["A-1", "sensitivity"] == hyper.loc["A-2", "sensitivity"]
    assert hyper.loc["A-1", "auroc"] != hyper.loc["A-2", "auroc"]
    assert hyper.loc["I", "ppv"] < 0.6  # on the matched rows alone it would be far higher
    assert len(screening.plot_experiments(hyper).get_yticklabels()) == 12


def test_the_designs_can_be_edited_and_given_other_sites(labelled):
    sites = {"Wakayama": "North", "Gunma": "South", "Hidaka": "Check-up", "Kuma": "Clinic"}
    designs = screening.paper_designs(
        case_sites=["North", "South"],
        control_sites="Check-up",
        external_sites="Clinic",
        model="logistic",
    ).loc[["I", "IV", "IX"]]
    designs.loc["mine"] = designs.loc["I"]
    designs.loc["mine", "case_sites"] = "South"
    renamed = labelled.assign(site=labelled["site"].astype(str).map(sites))
    table = screening.run_experiments(renamed, designs=designs, folds=2).loc["hyperthyroid"]
    assert table.loc["IX", "design"] == "External: Clinic"
    assert table.loc["mine", "auroc"] == table.loc["IV", "auroc"] != table.loc["I", "auroc"]
    assert "IX" not in screening.paper_designs(external_sites=[]).index


def test_the_quoted_importances_are_the_papers(shared):
    published = pd.read_csv(shared("papers/hu2022_fig1_feature_importance.csv"))
    for number, features in ((1, screening.FEATURE_SET_1), (2, screening.FEATURE_SET_2)):
        quoted = screening.paper_importances(feature_set=number)
        assert set(quoted.index) == set(features)
        expected = published.filter(like=f"set{number}").dropna().to_numpy()
        assert quoted.to_numpy() == pytest.approx(expected, abs=0.0005)
    leading = screening.paper_importances()["hypothyroid"].nlargest(5).index
    assert leading.tolist() == ["creatinine", "ldh", "cholesterol", "mchc", "total_protein"]
