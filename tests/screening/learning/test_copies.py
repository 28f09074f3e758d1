import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from thyrolib import screening
from thyrolib.screening.learning.copies import patients_and_families

CHANGES = {
    "single precision": lambda table, rng: table.astype("float32"),
    "another unit and back": lambda table, rng: table * 88.4 / 88.4,
    "other gaps": lambda table, rng: table.mask(rng.random(table.shape) < 0.1),
    "a year later": lambda table, rng: table.assign(a=table["a"] + 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_an_inexact_copy_does_not_flatter_noise(change):
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(50, 10, (600, 12)).round(1), columns=list("abcdefghijkl"))
    twice = pd.concat([noise, CHANGES[change](noise, rng)], ignore_index=True)
    coin = np.tile(rng.random(600) < 0.4, 2)
    options = {"model": KNeighborsClassifier(1), "folds": 3, "imputation": "regression"}
    run = screening.cross_validate(twice, coin, **options)
    assert run.auroc().value == pytest.approx(0.5, abs=0.08)


def test_patients_who_share_a_filled_in_panel_stay_apart():
    values = np.random.default_rng(0).normal(50, 10, (2000, 12)).round(1)
    values[:60, :6] = 50
    patient, family = patients_and_families(np.arange(2000), values)
    assert np.unique(patient).size == 2000 and np.unique(family).size > 1990
