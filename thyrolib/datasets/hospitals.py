"""Simulated medical records of the four hospitals in Hu 2022.

The paper gives the hospitals' roles, their thyroid limits, the years, the age range and the total
number of patients. Every other number here is an assumption, so agreement with its results is no
evidence for them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.seeds import generator


class _Site(NamedTuple):
    patients: int
    mean_age: float
    female: float
    visits: float  # mean per patient
    overt: float  # share of patients with each of the two diseases
    severity: float  # mean, where 1 gives the effects in _ANALYTES
    other_illness: float  # share of patients
    thyroid_tested: float  # share of the patients without thyroid disease
    cases_tested: float  # share of the patients with it
    missing: float  # chance that an optional test is not ordered
    ft4: float  # median of the healthy, ng/dL


_SITES = {
    "Wakayama": _Site(30_000, 60, 0.52, 1.8, 0.011, 1.0, 0.40, 0.08, 0.55, 0.15, 1.27),
    "Gunma": _Site(40_000, 56, 0.55, 1.8, 0.008, 1.0, 0.40, 0.06, 0.55, 0.20, 1.03),
    "Hidaka": _Site(104_727, 50, 0.42, 1.2, 0.002, 0.7, 0.04, 0.06, 0.06, 0.02, 1.30),
    "Kuma": _Site(2_000, 45, 0.80, 1.8, 0.120, 1.2, 0.06, 1.00, 1.00, 0.05, 1.27),
}


class _Analyte(NamedTuple):
    """A log-normal test. The fields from ``male`` to ``ill`` multiply the median."""

    median: float  # of healthy women aged 50
    spread: float  # SD of the logarithm
    male: float
    decade: float
    hyper: float
    hypo: float
    ill: float
    assay: float  # SD of the logarithm of a site's bias
    decimals: int
    metabolic: float = 0.0  # correlations with three traits that the tests share
    liver: float = 0.0
    kidney: float = 0.0


_ANALYTES = {
    "ast": _Analyte(20, 0.27, 1.12, 1.03, 1.22, 1.15, 1.12, 0.04, 0, 0.2, 0.8),
    "alt": _Analyte(16, 0.45, 1.40, 1.00, 1.60, 1.10, 1.10, 0.05, 0, 0.4, 0.75),
    "ggt": _Analyte(19, 0.60, 1.75, 1.05, 1.35, 1.05, 1.25, 0.05, 0, 0.4, 0.45),
    "creatinine": _Analyte(0.64, 0.16, 1.35, 1.02, 0.78, 1.18, 1.08, 0.03, 2, kidney=0.75),
    "alp": _Analyte(200, 0.28, 1.04, 1.04, 1.40, 0.98, 1.12, 0.05, 0, 0.2, 0.2),
    "uric_acid": _Analyte(4.4, 0.22, 1.35, 1.02, 1.04, 1.12, 1.02, 0.02, 1, 0.35, kidney=0.4),
    "ldh": _Analyte(175, 0.16, 1.00, 1.03, 0.98, 1.15, 1.08, 0.04, 0, liver=0.3),
    "bun": _Analyte(13, 0.24, 1.08, 1.06, 1.04, 1.03, 1.08, 0.02, 1, kidney=0.6),
    "albumin": _Analyte(4.35, 0.055, 1.02, 0.99, 0.95, 1.00, 0.92, 0.02, 1),
    "globulin": _Analyte(2.85, 0.12, 0.98, 1.01, 0.98, 1.05, 1.05, 0.02, 1),
    "cholesterol": _Analyte(205, 0.16, 0.97, 1.02, 0.78, 1.12, 0.94, 0.02, 0, 0.3),
    "bilirubin": _Analyte(0.7, 0.36, 1.18, 1.00, 1.12, 0.98, 0.97, 0.06, 1),
    "crp": _Analyte(0.05, 1.10, 1.20, 1.10, 1.05, 1.10, 2.80, 0.08, 2, 0.4),
    "wbc": _Analyte(5.2, 0.25, 1.10, 0.99, 0.95, 0.98, 1.08, 0.02, 1, 0.3),
    "hemoglobin": _Analyte(13.1, 0.075, 1.15, 0.995, 0.963, 0.96, 0.93, 0.01, 1, 0.25),
    "platelets": _Analyte(240, 0.22, 0.95, 0.97, 0.98, 0.98, 0.98, 0.03, 0, 0.15),
    "mcv": _Analyte(91, 0.045, 1.01, 1.006, 0.935, 1.015, 1.00, 0.01, 1, liver=0.1),
    "mchc": _Analyte(33.1, 0.025, 1.02, 0.998, 1.00, 0.99, 0.995, 0.008, 1),
}
_BLOOD_COUNT = ["wbc", "rbc", "hemoglobin", "hematocrit", "mcv", "mch", "mchc", "platelets"]
_USUALLY_ORDERED = [_BLOOD_COUNT, ["ast", "alt"], ["creatinine", "bun"]]
_OPTIONAL = "ggt alp uric_acid ldh total_protein albumin cholesterol bilirubin crp".split()  # noqa: SIM905
_WITHIN_PATIENT_CORRELATION = 0.7
_STATES = ["euthyroid", "hyperthyroid", "hypothyroid"]


@dataclass(frozen=True, eq=False)
class HospitalRecords:
    """Raw records, as an electronic medical record would give them.

    Attributes
    ----------
    results : pandas.DataFrame
        One row per visit: ``patient``, ``site``, ``date``, ``age``, ``female``, ``symptoms`` (of
        thyroid disease), ``tsh`` (mIU/L), ``ft4`` (ng/dL) and the routine tests, in the units of
        ``thyrolib.screening.UNITS``. A test that was not ordered is NaN.
    prescriptions : pandas.DataFrame
        ``patient``, ``date`` and ``drug``.
    diagnoses : pandas.DataFrame
        ``patient`` and ``diagnosis``.
    truth : pandas.DataFrame
        What no record shows, by patient: the thyroid ``state`` and its ``severity`` at the first
        visit.
    """

    results: pd.DataFrame
    prescriptions: pd.DataFrame
    diagnoses: pd.DataFrame
    truth: pd.DataFrame


def simulate_hospitals(
    *, scale: float = 1.0, site_differences: float = 1.0, seed: int = 0
) -> HospitalRecords:
    """Simulate the records of Wakayama, Gunma, Hidaka and Kuma hospitals.

    Parameters
    ----------
    scale : float
        Multiplies the number of patients, which is the paper's 176,727 at 1.
    site_differences : float
        From 0 to 1: how far the hospitals differ in their routine assays, in other illnesses and
        in the tests left unordered. At 0, euthyroid people of one age and sex look alike at all.
    seed : int
        The same seed gives the same records.

    Examples
    --------
    >>> records = simulate_hospitals(scale=0.1)
    >>> records.results["site"].nunique()
    4
    """
    if not (0.001 <= scale < np.inf and 0 <= site_differences <= 1):
        raise InputError(
            "scale must be at least 0.001 and site_differences between 0 and 1, but they are "
            f"{scale} and {site_differences}. Leave both at 1 for the paper's design."
        )
    rng = generator(seed)
    sites = pd.DataFrame(_SITES.values(), index=list(_SITES))
    for column in ("other_illness", "missing"):
        sites[column] += (1 - site_differences) * (sites.loc["Hidaka", column] - sites[column])
    patients = _patients(sites, scale, rng)
    visits = _visits(patients, rng)
    results = pd.concat(
        [
            visits[["patient", "site", "date", "age", "female", "symptoms"]],
            _thyroid_tests(visits, rng),
            _leave_unordered(_routine_tests(visits, site_differences, rng), visits, rng),
        ],
        axis=1,
    )
    return HospitalRecords(
        results,
        _prescriptions(patients, rng),
        _diagnoses(patients, rng),
        patients.set_index("patient")[["state", "severity"]],
    )


def _patients(sites: pd.DataFrame, scale: float, rng: np.random.Generator) -> pd.DataFrame:
    site = np.repeat(np.arange(len(sites)), np.rint(sites["patients"] * scale).astype(int))
    at = sites.iloc[site].reset_index(drop=True)
    name, n = pd.Categorical.from_codes(site, sites.index), len(site)

    def chance(probability: object) -> np.ndarray:
        return rng.random(n) < np.asarray(probability)

    female = chance(at["female"])
    mean = (at["mean_age"] - 13) / 75
    age = 13 + 75 * rng.beta(5 * mean, 5 * (1 - mean))
    risk = at["overt"] * np.where(female, 3, 1) / (1 + 2 * at["female"])
    older = np.exp((age - at["mean_age"]) / 60)
    draw = rng.random(n)
    state = np.select([draw < risk / older, draw > 1 - risk * older], [1, 2], 0)
    diseased = state > 0
    referred_on_treatment = diseased & chance(0.15)
    severity = diseased * at["severity"] * rng.gamma(4, 1 / 4, n)
    severity *= np.where(referred_on_treatment, 0.15, 1)
    treated = referred_on_treatment | (diseased & (name != "Hidaka") & chance(0.85))
    delay = np.where(referred_on_treatment | chance(0.7), 0, rng.integers(7, 120, n))
    return at[["visits", "missing", "ft4"]].assign(
        patient=[f"P{number:06d}" for number in range(n)],
        site=name,
        first_visit=np.datetime64("2004-01-01") + rng.integers(0, 12 * 365, n),
        age=age,
        female=female.astype(int),
        state=pd.Categorical.from_codes(state, _STATES),
        severity=severity,
        response=rng.lognormal(-0.08, 0.4, n),
        illness=chance(at["other_illness"]) * rng.exponential(1, n).clip(max=2.5),
        nodule=chance(np.where(name == "Kuma", 0.3, 0.02)),
        tested=chance(np.where(diseased, at["cases_tested"], at["thyroid_tested"])),
        treatment_day=np.where(treated, delay, np.inf),
    )


def _visits(patients: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    followed_up = np.isfinite(patients["treatment_day"])
    count = 1 + rng.poisson(patients["visits"] - 1 + followed_up).clip(max=3)
    visits = patients.loc[patients.index.repeat(count)].reset_index(names="person")
    gap = np.where(visits["site"] == "Hidaka", 365, rng.integers(10, 90, len(visits)))
    gap *= visits["person"].duplicated()
    day = pd.Series(gap).groupby(visits["person"]).cumsum()
    days_treated = (day - visits["treatment_day"]).clip(lower=0)
    hormones = visits["severity"] * np.exp(-days_treated / 30)
    return visits.assign(
        date=visits["first_visit"] + pd.to_timedelta(day, unit="D"),
        age=(visits["age"] + day / 365).clip(upper=88).astype(int),
        hormones=hormones,
        # The routine tests recover more slowly than the hormones do.
        tissues=visits["severity"] * visits["response"] * np.exp(-days_treated / 60),
        symptoms=rng.random(len(visits)) < 0.03 + 0.5 * hormones,
    )


def _noise(visits: pd.DataFrame, rng: np.random.Generator) -> np.ndarray:
    """Standard normal values that are correlated between one patient's visits."""
    person = visits["person"].to_numpy()
    lasting, passing = rng.standard_normal(person[-1] + 1)[person], rng.standard_normal(person.size)
    share = _WITHIN_PATIENT_CORRELATION
    return np.sqrt(share) * lasting + np.sqrt(1 - share) * passing


def _thyroid_tests(visits: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    excess, lack = (visits["hormones"] * (visits["state"] == state) for state in _STATES[1:])
    tsh = 1.5 * np.exp(0.55 * _noise(visits, rng) - 5 * np.sqrt(excess) + 3.2 * np.sqrt(lack))
    ft4 = visits["ft4"] * np.exp(0.12 * _noise(visits, rng) - 0.8 * lack) * (1 + 1.5 * excess)
    tests = pd.DataFrame({"tsh": tsh.clip(lower=0.005).round(3), "ft4": ft4.round(2)})
    return tests.where(visits["tested"], axis=0)


def _routine_tests(
    visits: pd.DataFrame, site_differences: float, rng: np.random.Generator
) -> pd.DataFrame:
    exposures = np.column_stack(
        [
            1 - visits["female"],
            (visits["age"] - 50) / 10,
            *(visits["tissues"].clip(upper=2.5) * (visits["state"] == s) for s in _STATES[1:]),
            visits["illness"],
        ]
    )
    traits = np.column_stack([_noise(visits, rng) for _ in range(3)])
    site = visits["site"].cat.codes.to_numpy()
    # The laboratories' biases belong to the hospitals, so they are the same for every seed.
    biases = site_differences * generator(0).normal(size=(len(_ANALYTES), len(_SITES)))
    widening = 1 + 0.2 * visits["illness"].to_numpy()
    tests = {}
    for (name, test), bias in zip(_ANALYTES.items(), biases, strict=True):
        loadings = np.array([test.metabolic, test.liver, test.kidney])
        deviation = traits @ loadings + np.sqrt(1 - loadings @ loadings) * _noise(visits, rng)
        shift = exposures @ np.log([test.male, test.decade, test.hyper, test.hypo, test.ill])
        shift += test.assay * bias[site] + test.spread * widening * deviation
        value = test.median * np.exp(shift.clip(max=6))  # only CRP gets that far
        tests[name] = value.round(test.decimals).clip(0.1**test.decimals)
    return _with_identities(pd.DataFrame(tests))


def _with_identities(tests: pd.DataFrame) -> pd.DataFrame:
    """Derive what analysers derive, from the rounded values that they report."""
    hemoglobin, albumin, globulin = tests["hemoglobin"], tests["albumin"], tests.pop("globulin")
    hematocrit = (100 * hemoglobin / tests["mchc"]).round(1)
    rbc = (10 * hematocrit / tests["mcv"]).round(2)
    return tests.assign(
        hematocrit=hematocrit,
        rbc=rbc,
        mcv=(10 * hematocrit / rbc).round(1),
        mch=(10 * hemoglobin / rbc).round(1),
        mchc=(100 * hemoglobin / hematocrit).round(1),
        total_protein=(albumin + globulin).round(1),
        ag_ratio=(albumin / globulin).round(2),
    ).round(2)


def _leave_unordered(
    tests: pd.DataFrame, visits: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    chance = visits["missing"].to_numpy()
    brief_visit = rng.random(len(tests)) < chance / 4
    for panel in _USUALLY_ORDERED:
        tests.loc[rng.random(len(tests)) < np.where(brief_visit, 0.5, chance / 8), panel] = np.nan
    for name in _OPTIONAL:
        tests.loc[brief_visit | (rng.random(len(tests)) < chance), name] = np.nan
    tests.loc[tests["albumin"].isna() | tests["total_protein"].isna(), "ag_ratio"] = np.nan
    return tests


def _prescriptions(patients: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    n = len(patients)
    treated = np.isfinite(patients["treatment_day"])
    antithyroid = ["thiamazole", "propylthiouracil", "potassium iodide"]
    drug = np.select(
        [
            treated & (patients["state"] == "hyperthyroid"),
            treated,
            # Given to shrink a nodule, not for hypothyroidism.
            patients["nodule"] & (patients["site"] != "Hidaka") & (rng.random(n) < 0.15),
            patients["illness"] > 1,
        ],
        [
            rng.choice(antithyroid, n, p=[0.8, 0.1, 0.1]),
            rng.choice(["levothyroxine", "thyronamine"], n, p=[0.97, 0.03]),
            "levothyroxine",
            rng.choice(["amlodipine", "metformin", "omeprazole"], n),
        ],
        "",
    )
    day = pd.to_timedelta(patients["treatment_day"].where(treated, 0), unit="D")
    first = patients[["patient"]].assign(date=patients["first_visit"] + day, drug=drug)[drug != ""]
    refill = first.assign(date=first["date"] + pd.Timedelta(days=56))
    return pd.concat([first, refill]).sort_values(["patient", "date"], ignore_index=True)


def _diagnoses(patients: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    coded = np.isfinite(patients["treatment_day"]) & (rng.random(len(patients)) < 0.9)
    who = {
        "Graves' disease": coded & (patients["state"] == "hyperthyroid"),
        "Hashimoto's thyroiditis": coded & (patients["state"] == "hypothyroid"),
        "thyroid nodule": patients["nodule"],
        "other illness": patients["illness"] > 0.5,
    }
    tables = [patients.loc[rows, ["patient"]].assign(diagnosis=name) for name, rows in who.items()]
    return pd.concat(tables).sort_values("patient", kind="stable", ignore_index=True)
