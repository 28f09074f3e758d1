import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

from thyrolib import InputError, datasets, intervals

HORMONES = datasets.CHECKUP_HORMONES


@pytest.fixture(scope="module")
def people():
    return intervals.select_reference_set(datasets.simulate_checkups().records, size=1272).people


@pytest.fixture(scope="module")
def groups(people):
    trimmed = intervals.remove_outliers(people, HORMONES, by=["sex"])
    return intervals.study_groups(trimmed, HORMONES, by_sex=["ft3", "ft4"])


@pytest.fixture(scope="module")
def standard(groups):
    return intervals.estimate_groups(groups, methods=["parametric"])


def shifted(standard, shifts):
    """A table in which each method's limits lie so many SDs from the standard's."""
    limits = standard.droplevel("method")[["lower", "upper"]]
    sd = (limits["upper"] - limits["lower"]) / 3.92
    tables = {method: limits + np.outer(sd, shift) for method, shift in shifts.items()}
    return pd.concat(tables, names=["method"]).swaplevel()


def test_bias_ratio():
    assert intervals.bias_ratio((0.1, 4.0), (0.4, 4.0)) == pytest.approx((0.3267, 0), abs=1e-4)
    assert intervals.bias_ratio((0.4, 4.0), (0.4, 4.9))[1] == pytest.approx(0.784)
    assert np.isnan(intervals.bias_ratio((1, 2), (np.nan, 3))).all()
    with pytest.raises(InputError, match="standard must"):
        intervals.bias_ratio((1, 2), (3, 1))


def test_the_standard_recovers_the_simulated_truth(standard):
    matrix = intervals.bias_matrix(standard, datasets.simulate_checkups(people=1).true_limits)
    assert matrix.shape == (9, 2)
    assert matrix.max(axis=None) < 0.25
    assert (standard["widest_ci"] < 0.2).all()


def test_rows_equal_single_fits_for_any_number_of_workers(groups):
    two = dict(list(groups.items())[:2])
    options = {"methods": ["robust", "nonparametric"], "resamples": 30, "seed": 4}
    table = intervals.estimate_groups(two, **options)
    with parallel_config("threading", n_jobs=3):
        assert table.equals(intervals.estimate_groups(two, **options))
    name = list(two)[1]
    fit = intervals.estimate(two[name], method="robust")
    row = table.loc[(name, "robust")]
    assert (row["n"], row["lower"], row["upper"]) == (fit.n, fit.lower, fit.upper)
    ci = fit.confidence_interval(resamples=30, seed=4)
    assert (row["upper_low"], row["upper_high"]) == ci.upper


def test_a_group_without_an_answer_keeps_its_reason_and_never_passes():
    groups = {"tiny": [1, 2, 3], "no CI": np.arange(1, 61), "fine": np.arange(1, 201)}
    table = intervals.estimate_groups(groups, methods=["nonparametric"])
    assert table["lower"].isna().tolist() == [True, False, False]
    assert table["lower_low"].isna().tolist() == [True, True, False]
    printed = intervals.format_intervals(table)
    assert printed["Upper limit (90% CI)"].tolist() == ["–", "59.5", "196 (191–199)"]
    assert "Too few" in printed["Cautions"].iloc[0]
    summary = intervals.summarise_bias(intervals.bias_matrix(table, table))
    assert summary["Limits within 0.375"].item() == 4
    assert np.isnan(summary["Mean BR"].item())


def test_mistakes_in_the_call_are_errors(groups, standard):
    with pytest.raises(InputError, match="kosmik"):
        intervals.estimate_groups(groups, methods=["kosmik"])
    with pytest.raises(InputError, match="resamples"):
        intervals.estimate_groups(groups, methods=["robust"], resamples=5)
    with pytest.raises(InputError, match="has 0 for"):
        intervals.bias_matrix(standard, standard.iloc[1:])


def test_the_matrix_and_its_figures_show_the_right_numbers(standard):
    table = shifted(standard, {"kosmic": (0.1, -0.5), "em": (2, 0)})
    matrix = intervals.bias_matrix(table, standard.iloc[::-1])
    assert matrix.to_numpy() == pytest.approx(np.tile([0.1, 0.5, 2, 0], (9, 1)))
    cells = [(t.get_text(), t.get_weight()) for t in intervals.plot_bias_matrix(matrix).texts[:3]]
    assert cells == [("0.10", "normal"), ("0.50", "bold"), ("2.00", "bold")]
    panels = intervals.plot_comparison(table, standard).axes
    assert [ax.get_xlabel() for ax in panels] == list(matrix.index)
    drawn = [line.get_xdata() for line in panels[0].lines if line.get_marker() == "|"]
    assert np.array(drawn[1:]) == pytest.approx(table.loc[matrix.index[0]].to_numpy())
    plt.close("all")


def test_conclusions_follow_the_results(people, standard):
    evidence = intervals.partition_table(people, HORMONES)

    def verdict(shifts, start):
        table = shifted(standard, dict.fromkeys(intervals.PAPER_METHODS, (0, 0.2)) | shifts)
        rows = intervals.check_conclusions(evidence, table, standard, HORMONES).to_numpy()
        return next(tuple(row[1:]) for row in rows if row[0].startswith(start))

    assert verdict({"em": (0.1, -0.1)}, "EM's intervals") == ("9 of 9 groups", "Holds")
    assert verdict({"em": (-0.1, 0.1)}, "EM's intervals") == ("0 of 9 groups", "Does not hold")
    assert verdict({"refiner": (0.5, 0)}, "Hoffmann") == ("8 of 12 intervals", "Partly")
    assert verdict({"em": (0.18, 0.18)}, "For TSH, EM") == ("0 of 4 methods", "Does not hold")
    assert verdict({"kosmic": (0, -1)}, "kosmic sets")[1] == "Holds"
    assert verdict({"kosmic": (0, 1)}, "kosmic sets")[1] == "Does not hold"
    with pytest.raises(InputError, match="The study lacks"):
        intervals.check_conclusions(evidence, standard, standard, HORMONES)


def test_characteristics_and_distributions():
    people = pd.DataFrame({"sex": ["Female"] * 3 + ["Male"] * 2, "x": [1, 2, 3, 4, 5]})
    table = intervals.characteristics({"Set": people}, {"x": "X (mg/L)"})
    assert table["Set"].tolist() == ["5", "60%", "3.00 (2.00–4.00)"]
    (ax,) = intervals.plot_distributions(people, {"x": "X (mg/L)"}).axes
    heights = [violin.get_paths()[0].vertices[:, 1] for violin in ax.collections]
    assert [(y.min(), y.max()) for y in heights] == [(1, 3), (4, 5)]
    plt.close("all")


def test_conclusions_leave_out_what_the_study_lacks(standard):
    table = shifted(standard, dict.fromkeys(intervals.PAPER_METHODS, (0, 0.2)))
    table.loc[(HORMONES["tt3"], "kosmic"), "upper"] = np.nan
    labels = {"TT3": HORMONES["tt3"], "TT4": HORMONES["tt4"]}
    found = intervals.check_conclusions(pd.DataFrame(), table, standard, labels)
    counts = dict(zip(found.iloc[:, 0].str[:11], found["True here for"], strict=True))
    assert counts["Hoffmann, B"] == "3 of 3 intervals"
    assert not {"kosmic sets", "For TSH, EM", "FT3 needs s"} & set(counts)
