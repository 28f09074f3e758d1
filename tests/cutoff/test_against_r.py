"""Results of pROC 1.19.1 in R 4.5.3 on the Garvan data, so that any clone compares with R.

    curve <- roc(hypothyroid, marker, direction = "<")  # ">" where low values are the risk
    ci.auc(curve)
    k <- coords(curve, "all", ret = c("threshold", "sensitivity", "specificity", "ppv", "npv"))
    k[which.max(k$sensitivity + k$specificity), ]  # Youden
    k[which.max(k$ppv + k$npv), ]                  # PSI

pROC's threshold lies midway between the last negative and the first positive value.
"""

import pytest

from thyrolib import cutoff, datasets, metrics

DIRECTIONS = {"tsh": "high", "tt3": "low", "tt4": "low", "t4_uptake": "high"}
AREAS = {
    "tsh": [0.971166, 0.954626, 0.987706],
    "tt3": [0.774773, 0.725677, 0.823870],
    "tt4": [0.968503, 0.951103, 0.985904],
    "t4_uptake": [0.649948, 0.606383, 0.693513],
}
OPTIMA = {
    ("tsh", "youden"): [6.35, 0.978571, 0.919711, 0.406528, 0.998692],
    ("tsh", "psi"): [206.5, 0.05, 1, 1, 0.949314],
    ("tt3", "youden"): [1.25, 0.625, 0.821773, 0.164609, 0.975],
    ("tt3", "psi"): [0.025, 0.007812, 1, 1, 0.947193],
    ("tt4", "youden"): [66.5, 0.914894, 0.931238, 0.409524, 0.995259],
    ("tt4", "psi"): [3.95, 0.042553, 1, 1, 0.952465],
    ("t4_uptake", "youden"): [0.935, 0.794326, 0.449002, 0.069869, 0.976688],
    ("t4_uptake", "psi"): [1.165, 0.241135, 0.879527, 0.094444, 0.956976],
}


@pytest.fixture(scope="module")
def garvan():
    return datasets.load_garvan()


@pytest.mark.parametrize(("marker", "criterion"), OPTIMA)
def test_cutoffs_match_proc(garvan, marker, criterion):
    choose = {"youden": cutoff.youden_cutoff, "psi": cutoff.psi_cutoff}[criterion]
    fit = choose(garvan[marker], garvan["hypothyroid"], direction=DIRECTIONS[marker])
    midpoint = (fit.cutoff + fit.first_positive_value) / 2
    found = [midpoint, fit.sensitivity, fit.specificity, fit.ppv, fit.npv]
    assert found == pytest.approx(OPTIMA[marker, criterion], abs=1e-6)


@pytest.mark.parametrize("marker", AREAS)
def test_areas_and_delong_intervals_match_proc(garvan, marker):
    rows = garvan.dropna(subset=marker)
    sign = 1 if DIRECTIONS[marker] == "high" else -1
    area = metrics.auc(sign * rows[marker], rows["hypothyroid"])
    assert [area.value, area.low, area.high] == pytest.approx(AREAS[marker], abs=1e-6)
