"""A simulated health check-up cohort, laid out like that of Zhong 2023.

The healthy limits and the prevalence of thyroid disease are those that Zou 2021 reports for the
same hospital, and the sex differences in FT3 and FT4 give the SD ratios in Zhong 2023. Every other
number is an assumption.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, special

from thyrolib.options import require_count
from thyrolib.seeds import generator

Floats = NDArray[np.float64]

CHECKUP_HORMONES = {
    "tsh": "TSH (mIU/L)",
    "ft3": "FT3 (pmol/L)",
    "ft4": "FT4 (pmol/L)",
    "tt3": "TT3 (nmol/L)",
    "tt4": "TT4 (nmol/L)",
}


class _Hormone(NamedTuple):
    """A hormone that is normal on a Box-Cox scale. Effects are in SDs between people."""

    lower: float
    upper: float
    power: float
    decimals: int
    male: float
    decade: float
    ill: float  # a serious disease outside the thyroid
    shared: float  # correlation with a trait that all five share

    def value_at(self, score: ArrayLike) -> Floats:
        low, high = special.boxcox([self.lower, self.upper], self.power)
        sd = (high - low) / 3.92 / np.hypot(1, self.male / 2)
        return special.inv_boxcox((low + high) / 2 + sd * np.asarray(score), self.power)

    def centre(self, male: ArrayLike, age: ArrayLike) -> Floats:
        return self.male * (np.asarray(male) - 0.5) + self.decade * (np.asarray(age) - 39) / 10


_HORMONES = {
    "tsh": _Hormone(0.71, 4.92, 0.0, 2, male=-0.25, decade=0.05, ill=0.0, shared=-0.15),
    "ft3": _Hormone(3.9, 6.0, 0.5, 2, male=1.03, decade=-0.12, ill=-0.8, shared=0.6),
    "ft4": _Hormone(12.2, 20.1, 0.5, 1, male=0.71, decade=-0.10, ill=-0.1, shared=0.5),
    "tt3": _Hormone(1.2, 2.2, 0.3, 2, male=0.35, decade=-0.05, ill=-0.8, shared=0.7),
    "tt4": _Hormone(65.6, 135.1, 0.6, 1, male=0.20, decade=0.03, ill=-0.2, shared=0.6),
}


class _State(NamedTuple):
    women: float  # prevalence
    men: float
    factors: tuple[float, ...]  # on each hormone, at the typical severity
    antibodies: float  # chance of positive antibodies
    ultrasound: float  # chance of an abnormal scan


_DISEASES = {
    "subclinical hypothyroid": _State(0.061, 0.038, (3.3, 0.97, 0.92, 0.98, 0.93), 0.55, 0.75),
    "overt hypothyroid": _State(0.008, 0.005, (15, 0.72, 0.55, 0.72, 0.52), 0.85, 0.95),
    "subclinical hyperthyroid": _State(0.047, 0.033, (0.2, 1.07, 1.11, 1.06, 1.08), 0.45, 0.80),
    "overt hyperthyroid": _State(0.006, 0.002, (0.006, 2.1, 1.9, 1.9, 1.65), 0.80, 0.95),
}
_HEALTHY = _State(
    women=1 - sum(state.women for state in _DISEASES.values()),
    men=1 - sum(state.men for state in _DISEASES.values()),
    factors=(1, 1, 1, 1, 1),
    antibodies=0.07,
    ultrasound=0.30,
)
_STATES = {"healthy": _HEALTHY, **_DISEASES}
_WITHIN_PERSON_CORRELATION = 0.7
_YEARS = 5


@dataclass(frozen=True, eq=False)
class CheckupCohort:
    """Simulated check-up records, and the truth behind them.

    Attributes
    ----------
    records : pandas.DataFrame
        One row per visit in 2014-2018: ``person``, ``date``, ``age``, ``sex``, ``bmi`` (kg/m²),
        ``systolic`` and ``diastolic`` (mmHg), ``serious_disease``, ``abnormal_ultrasound``,
        ``tpoab`` and ``tgab`` (positive above 34 and 115), the hormones in `CHECKUP_HORMONES`, and
        ``thyroid_state``, the truth that no laboratory knows.
    true_limits : pandas.DataFrame
        ``lower`` and ``upper``: the central 95% of people with no disease, balanced over sex and
        the age bands from 18 to 59. The rows are named like "FT3 (pmol/L)" and
        "FT3 (pmol/L), female".
    """

    records: pd.DataFrame
    true_limits: pd.DataFrame


def simulate_checkups(*, people: int = 20_000, seed: int = 0) -> CheckupCohort:
    """Simulate five years of health check-ups, with repeat visits and undiagnosed thyroid disease.

    Healthy results are Box-Cox normal within each sex and age, and do not depend on weight or blood
    pressure. Real results are less kind to the methods.
    """
    require_count(people, 1, "people")
    rng = generator(seed)
    cohort = _people(rng, people)
    person = np.repeat(np.arange(people), np.minimum(rng.geometric(0.72, people), _YEARS))
    visits = cohort.iloc[person].reset_index(names="person")
    years = rng.uniform(0, _YEARS, len(visits))
    visits.insert(
        1, "date", pd.Timestamp("2014") + pd.to_timedelta((365.2 * years).astype(int), "D")
    )
    visits["age"] = (visits["age"] + years).astype(int)
    for name, results in _hormones(rng, visits, people).items():
        visits[name] = results
    visits.loc[rng.random(len(visits)) < 0.03, ["tpoab", "tgab"]] = np.nan
    records = visits.sort_values("date", kind="stable", ignore_index=True)
    return CheckupCohort(records, _true_limits())


def _people(rng: np.random.Generator, n: int) -> pd.DataFrame:
    male = rng.random(n) < 0.54
    age = 14 + 66 * rng.beta(2.4, 3.6, n)
    decades = (age - 40) / 10
    prevalence = np.array([(state.women, state.men) for state in _STATES.values()]).T
    state = rng.multinomial(1, prevalence[male.astype(int)]).argmax(axis=1)
    antibodies, ultrasound = np.array([(s.antibodies, s.ultrasound) for s in _STATES.values()]).T
    positive = rng.random(n) < antibodies[state]
    which = rng.random(n)  # most positive people have both antibodies
    bmi = rng.lognormal(np.log(22.2) + 0.09 * male + 0.02 * decades, 0.13)
    pressure = rng.normal(0.45 * male + 0.3 * decades + 0.08 * (bmi - 23))

    def antibody(raised: NDArray[np.bool_], limit: float) -> Floats:
        return (limit * np.where(raised, 1.01 + rng.lognormal(1, 1, n), rng.beta(2, 5, n))).round(1)

    return pd.DataFrame(
        {
            "age": age,
            "sex": np.where(male, "Male", "Female"),
            "bmi": bmi.round(1),
            "systolic": (116 + 13 * pressure).round(),
            "diastolic": rng.normal(72 + 7 * pressure, 6).round(),
            "serious_disease": rng.random(n) < special.expit(-2.2 + 0.5 * decades),
            "abnormal_ultrasound": rng.random(n) < ultrasound[state],
            "tpoab": antibody(positive & (which < 0.8), 34),
            "tgab": antibody(positive & (which > 0.25), 115),
            "thyroid_state": pd.Categorical.from_codes(state, list(_STATES)),
        }
    )


def _hormones(rng: np.random.Generator, visits: pd.DataFrame, people: int) -> dict[str, Floats]:
    person = visits["person"].to_numpy()

    def trait() -> Floats:
        lasting, passing = rng.normal(size=people)[person], rng.normal(size=len(person))
        return _blend(lasting, passing, _WITHIN_PERSON_CORRELATION**0.5)

    shared, severity = trait(), np.exp(0.25 * trait())
    factors = np.array([state.factors for state in _STATES.values()])
    effects = factors[visits["thyroid_state"].cat.codes].T ** severity
    results = {}
    for (name, hormone), effect in zip(_HORMONES.items(), effects, strict=True):
        score = hormone.centre(visits["sex"] == "Male", visits["age"])
        score += hormone.ill * visits["serious_disease"].to_numpy()
        score += _blend(shared, trait(), hormone.shared)
        results[name] = (hormone.value_at(score) * effect).round(hormone.decimals)
    return results


def _blend(first: Floats, second: Floats, correlation: float) -> Floats:
    return correlation * first + np.sqrt(1 - correlation**2) * second


def _true_limits() -> pd.DataFrame:
    ages = np.arange(18, 60)
    weights = np.where(ages < 30, 1 / 12, 1 / 10)

    def limit(hormone: _Hormone, male: list[int], share: float) -> float:
        centres = hormone.centre(np.array(male)[:, None], ages)
        score = optimize.brentq(
            lambda z: np.average(special.ndtr(z - centres).mean(0), weights=weights) - share, -9, 9
        )
        return float(hormone.value_at(score))

    limits = {
        CHECKUP_HORMONES[name] + suffix: [limit(hormone, male, share) for share in (0.025, 0.975)]
        for name, hormone in _HORMONES.items()
        for suffix, male in (("", [0, 1]), (", female", [0]), (", male", [1]))
    }
    return pd.DataFrame.from_dict(limits, orient="index", columns=["lower", "upper"])
