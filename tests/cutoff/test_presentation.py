import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from thyrolib import cutoff


def test_normality_decides_how_a_variable_is_described():
    scores = ndtri((np.arange(201) + 0.5) / 201)
    rows = pd.DataFrame({"a": 30 + 5 * scores, "b": np.exp(scores), "c": scores > 0})
    table = cutoff.describe({"All": rows, "Nobody": rows[:0]})
    assert table["All (n = 201)"].to_dict() == {
        "a, mean ± SD": "30.0 ± 5.0",
        "b, median (quartiles)": "1.00 (0.511 to 1.96)",
        "c, n (%)": "100 (49.8)",
    }


def test_compare_turns_npv_into_a_risk(step):
    fit = cutoff.youden_cutoff(*step)
    estimate, low, high = (
        1 - fit.confidence_interval().table.loc["npv", ["estimate", "high", "low"]]
    )
    text = cutoff.compare({"Youden": fit}).loc["Youden", "1 − NPV"]
    assert text == f"{estimate:.3f} ({low:.3f} to {high:.3f})"


@pytest.mark.parametrize(("direction", "sign"), [("high", 1), ("low", -1)])
def test_the_step_is_drawn_on_the_side_of_the_risk(step, direction, sign):
    ax = cutoff.plot_risk(cutoff.exact_posterior(sign * step[0], step[1], direction=direction))
    (stairs,) = [patch for patch in ax.patches if patch.get_label() == "Step"]
    plt.close(ax.figure)
    assert stairs.get_data().values[::sign] == pytest.approx([0.05, 0.3], abs=0.05)


@pytest.mark.parametrize("parameter", ["cutoff", "p1", "p2"])
def test_the_posterior_is_drawn_as_a_density(step, parameter):
    ax = cutoff.plot_posterior(cutoff.exact_posterior(*step), parameter=parameter)
    density, edges, _ = ax.patches[0].get_data()
    plt.close(ax.figure)
    assert density @ np.diff(edges) == pytest.approx(1, abs=0.002)


def test_text_and_codes_are_described_as_categories():
    rows = pd.DataFrame(
        {"ward": ["A", "b ", "B", None] * 5, "code": [1, 2, 9, 2] * 5, "visits": [0, 1, 2, 3] * 5}
    )
    table = cutoff.describe({"All": rows, "Some": rows[:1]}, categories=["code"])
    assert table.iloc[:6, :2].T.to_dict("list") == {
        "ward: A, n (%)": ["5 (33.3)", "1 (100.0)"],
        "ward: b, n (%)": ["10 (66.7)", "0 (0.0)"],
        "ward, missing": ["5", "0"],
        "code: 1, n (%)": ["5 (25.0)", "1 (100.0)"],
        "code: 2, n (%)": ["10 (50.0)", "0 (0.0)"],
        "code: 9, n (%)": ["5 (25.0)", "0 (0.0)"],
    }
    assert len(table) == 7
    assert "code: 9, n (%)" in cutoff.describe({"All": rows}).index


def test_only_a_skewed_marker_gets_a_log_axis(step):
    marker, outcome = step
    for values, scale in [
        (marker, "log"),
        (marker.where(marker > 0.4, 0), "symlog"),
        (9 + np.log(marker), "linear"),
    ]:
        for ax in (
            cutoff.plot_risk(cutoff.exact_posterior(values, outcome)),
            cutoff.plot_dose_response(cutoff.dose_response(values, outcome)),
        ):
            plt.close(ax.figure)
            assert ax.get_xscale() == scale


def test_bands_and_categorical_answers_are_counted():
    people = pd.DataFrame(
        {"parity": ["0", "1", ">1", ">1"], "smoker": pd.Categorical([True, False, False, False])}
    )
    table = cutoff.describe({"All": people}).iloc[:, 0]
    assert table["parity: >1, n (%)"] == "2 (50.0)"
    assert table["smoker, n (%)"] == "1 (25.0)"


def test_one_cohort_has_one_verdict_in_a_table():
    women = cutoff.simulate_scenario("Step")
    columns = women.tsh, women.preterm
    fits = {
        "Youden": cutoff.youden_cutoff(*columns),
        "Bayesian": cutoff.exact_posterior(*columns, prior=cutoff.UniformPrior(0.2, 1)),
    }
    assert fits["Youden"].evidence.finding != fits["Bayesian"].evidence.finding
    assert cutoff.compare(fits)["The data show"].nunique() == 1
