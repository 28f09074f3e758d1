"""Chapters 1 to 6 on a laboratory's file: TSH and FT4 only, in other units than the book's."""

import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError

TSH, FT4 = "TSH (mIU/L)", "FT4 (ng/dL)"
TRUE_TSH = np.exp(0.2 + np.array([-1.96, 1.96]) * 0.4)
QUICK = "RESAMPLES = dict.fromkeys(intervals.PAPER_METHODS, 20)"


def laboratory(rng, n, sick):
    male, ill = rng.random(n) < 0.5, rng.random(n) < sick
    return pd.DataFrame(
        {
            "Patient ID": np.arange(n),
            "Sex": np.where(male, "M", "F"),
            "Age": rng.integers(18, 60, n),
            TSH: rng.lognormal(0.2 + 2.2 * ill, 0.4).round(2),
            FT4: rng.normal(1.2 + 0.15 * male, 0.12).round(2),
            "Donor": np.where(~ill & (np.arange(n) < 1000), "yes", "no"),
        }
    )


@pytest.fixture
def people():
    return laboratory(np.random.default_rng(0), 5000, 0.04)


@pytest.fixture
def run(run_chapter, tmp_path):
    def on_file(name, people, settings=""):
        people.to_csv(path := tmp_path / "lab.csv", index=False)
        found = run_chapter(f"notebooks/intervals/{name}.ipynb", f"PATH = r'{path}'\n{settings}")
        assert "Your data: lab.csv" in found.shown
        assert "simulat" not in found.shown.lower()
        assert "nan" not in found.shown.lower().replace("pregnan", "")
        return found

    return on_file


def test_the_sets_come_from_the_file(run, people):
    found = run("01_data", people, "REFERENCE = 'Donor'")
    assert len(found["study"].reference_set) == (people["Donor"] == "yes").sum()
    assert (found["study"].test_set["TSH"] > 6).sum() < (people[TSH] > 6).sum() / 4
    assert FT4 in found.shown and "pmol" not in found.shown


def test_partitioning_finds_the_file_s_sex_difference(run, people):
    found = run("02_partitioning", people, "REFERENCE = ('Donor', 'yes')")
    assert found["verdicts"]["SDR"].to_dict() == {TSH: "combine", FT4: "partition"}
    assert found["evidence"].loc[FT4, "sdr_sex"] == pytest.approx(1.25 / 2**0.5, abs=0.1)


def test_the_direct_standard_of_a_bare_column_of_healthy_results(run, people):
    found = run("03_direct_standard", people.query("Donor == 'yes'")[[TSH]], "REFERENCE = True")
    assert [found["fit"].lower, found["fit"].upper] == pytest.approx(TRUE_TSH, rel=0.06)
    assert "No age was found" in found.shown


def test_the_graphical_methods_fit_the_chosen_test(run, people):
    found = run("04_indirect_methods", people.query("Sex == 'F'"), "TEST = 'Free T4'")
    limits = found["table"].loc[FT4, ["lower", "upper"]].to_numpy()
    assert limits == pytest.approx(np.tile([0.965, 1.435], (2, 1)), abs=0.03)


def test_the_model_based_methods_fit_the_first_test(run, people):
    limits = run("05_model_based_methods", people)["table"].loc[TSH, ["lower", "upper"]]
    assert limits.loc["em"].to_numpy() == pytest.approx(TRUE_TSH, rel=0.06)
    assert limits["lower"].to_numpy() == pytest.approx(TRUE_TSH[0], rel=0.1)


def test_the_br_matrix_is_against_the_user_s_own_reference_file(run, people, tmp_path):
    donors = laboratory(np.random.default_rng(1), 1000, 0)[[TSH]]
    (1.5 * donors).round(2).to_csv(path := tmp_path / "donors.csv", index=False)
    found = run("06_comparison", people, f"REFERENCE = r'{path}'\n{QUICK}")
    expected = 0.5 * TRUE_TSH / (1.5 * np.ptp(TRUE_TSH) / 3.92)
    assert found["matrix"].index.tolist() == [TSH]
    assert found["matrix"].loc[TSH, "mixture"].to_numpy() == pytest.approx(expected, abs=0.25)
    assert "under 20 results of FT4" in found.shown
    assert "EM matches the standard for TSH" in found.shown and "TT3's" not in found.shown


def test_the_comparison_says_why_it_has_no_ratio(run, people):
    with pytest.raises(InputError, match="No bias ratio .* at least 200"):
        run("06_comparison", people.head(150), "REFERENCE = 'Donor'")
