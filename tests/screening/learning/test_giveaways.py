import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, screening

RNG = np.random.default_rng(0)
ILL = np.arange(200) < 60
NOISE = pd.DataFrame({"alt": RNG.lognormal(3, 0.4, 200)})
GIVEAWAYS = {
    "Patient ID": RNG.integers(10**6, 10**7, 200),
    "Unnamed: 0": RNG.random(200),
    "Free T4 (pmol/L)": RNG.normal(15, 2, 200),
    "log_tsh": RNG.normal(size=200),
    "shuffled serial": RNG.permutation(200),
    "sparse serial": np.sort(RNG.integers(10**6, 10**7, 200)),
    "flag": np.where(RNG.random(200) < 0.1, np.nan, ~ILL),
    "tick or blank": np.where(ILL, 1, np.nan),
    "label with slips": ILL ^ (np.arange(200) % 50 == 0),
    "TSH3": np.random.default_rng(1).random(200),
    "three codes": np.where(ILL, 1, RNG.choice([0, 2], 200)),
    "renamed hormone": np.where(ILL, 0.01, 2) * RNG.lognormal(0, 0.5, 200),
}
WAYS = [
    lambda table, **options: screening.cross_validate(table, ILL, folds=2, **options),
    lambda table, **options: screening.validate_externally(
        table, ILL, external=np.arange(200) % 2, **options
    ),
    lambda table, **options: screening.fit_screener(
        table, ILL, units=dict.fromkeys(table, ""), prevalence=0.1, validation=2, **options
    ),
    lambda table, **options: screening.ScreeningClassifier(**options).fit(table, ILL),
]


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_a_giveaway_is_refused_by_name_unless_the_user_insists(name):
    table = NOISE.assign(**{name: GIVEAWAYS[name]})
    for way in WAYS:
        with pytest.raises(InputError, match="give the answer away") as refusal:
            way(table, model="logistic")
        assert repr(name) in str(refusal.value)
        way(table, model="logistic", allow=[name])


def test_honest_tests_are_not_mistaken_for_giveaways():
    table = pd.DataFrame(
        {
            "platelets": RNG.normal(250_000, 50_000, 200).round(),
            "uric acid": RNG.normal(300, 60, 200).round(),
            "lipid": RNG.normal(2.5 * ILL),
            "age": np.arange(200) % 50 + 20,
            "creatinine_t3": RNG.random(200),
            "smoker": RNG.random(200) < 0.1 + 0.6 * ILL,
        }
    )
    assert screening.cross_validate(table, ILL, model="logistic").auroc().value > 0.9
