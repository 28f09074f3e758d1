"""Write the simulated, deliberately untidy exports on which the own-data chapters run.

python data/make_examples.py
"""

from pathlib import Path

import numpy as np
import pandas as pd

from thyrolib.datasets import simulate_checkups, simulate_hospitals
from thyrolib.reading import conversion_factor
from thyrolib.seeds import generator

_TESTS = {
    "tsh": (["TSH", "TSH", "tsh "], ["mIU/L", "µIU/mL"], 1.0),
    "ft4": (["Free T4", "FT4"], ["pmol/L"], 0.6),
    "ft3": (["FT3"], ["pmol/L"], 0.4),
    "tt3": (["Total T3"], ["nmol/L"], 0.03),
}


def intervals_export(*, people: int = 3600, seed: int = 0) -> bytes:
    """Simulated check-ups as a European laboratory's system might export them.

    The file has a title, semicolons, decimal commas, Windows encoding, several spellings of names,
    units and sex, some FT4 in ng/dL, censored results, text for results, children, pregnancies,
    impossible ages and a footer.
    """
    rng = generator(seed)
    visits = simulate_checkups(people=people, seed=seed).records
    female = visits["sex"] == "Female"
    pregnant = female & visits["age"].between(20, 40) & (rng.random(len(visits)) < 0.08)
    common = pd.DataFrame(
        {
            "Patient ID": visits["person"].map("{:06d}".format),
            "Gender": visits["sex"].where(rng.random(len(visits)) < 0.1, visits["sex"].str[0]),
            "Age": visits["age"].where(rng.random(len(visits)) > 0.002, 999),
            "Pregnant": np.where(pregnant, "yes", ""),
            "Collected": visits["date"].dt.strftime("%d.%m.%Y"),
        }
    )
    parts = []
    for hormone, (names, units, share) in _TESTS.items():
        rows = common[rng.random(len(common)) < share]
        values, unit = visits.loc[rows.index, hormone], rng.choice(units, len(rows))
        if hormone == "ft4":
            conventional = rng.random(len(rows)) < 0.1
            unit[conventional] = "ng/dL"
            factor = conversion_factor("FT4", "pmol/L", "ng/dL")
            values = values.mask(conventional, (values * factor).round(2))
        texts = values.map("{:g}".format).mask(values < 0.02, "<0.02").mask(values > 100, "> 100")
        failed = rng.choice(["haemolysed", "insufficient", ""], len(rows))
        texts = texts.str.replace(".", ",").mask(rng.random(len(rows)) < 0.01, failed)
        parts.append(rows.assign(Test=rng.choice(names, len(rows)), Result=texts, Unit=unit))
    table = pd.concat(parts).sort_index(kind="stable")
    body = table.to_csv(sep=";", index=False, lineterminator="\n")
    text = f"Thyroid results 2014-2018 (simulated data)\n\n{body}\n{len(table)} rows exported\n"
    return text.encode("cp1252")


# Each column's heading, the factor from the simulator's unit, and the decimals reported.
_COLUMNS = {
    "tsh": ("TSH (mIU/L)", 1, 2),
    "ft4": ("Free T4 (pmol/L)", 12.872, 1),
    "creatinine": ("Creatinine (µmol/L)", 88.4, 0),
    "cholesterol": ("Cholesterol (mmol/L)", 1 / 38.67, 1),
    "alt": ("ALT (U/L)", 1, 0),
    "alp": ("ALP (U/L)", 1, 0),
    "ldh": ("LDH (U/L)", 1, 0),
    "albumin": ("Albumin (g/L)", 10, 0),
    "crp": ("CRP (mg/L)", 10, 1),
    "mcv": ("MCV (fL)", 1, 1),
}


def screening_export(*, seed: int = 0) -> bytes:
    """Two simulated hospitals' thyroid-tested visits.

    It is in SI units, with a title, semicolons, decimal commas, day-first dates, several spellings
    of sex, censored and haemolysed results, gaps, repeat visits and a few impossible ages.
    """
    rng = generator(seed)
    records = simulate_hospitals(scale=0.3, seed=seed)
    visits = records.results.query("site in ['Wakayama', 'Kuma']").dropna(subset="tsh")
    visits = visits.sort_values("date", kind="stable")
    n = len(visits)
    thyroid_drugs = records.prescriptions.query(
        "drug not in ['amlodipine', 'metformin', 'omeprazole']"
    )
    treated = visits["date"] > visits["patient"].map(thyroid_drugs.groupby("patient")["date"].min())
    spellings = np.array([["M", "male", "Male "], ["F", "female", "Female"]])
    table = pd.DataFrame(
        {
            "Patient ID": visits["patient"].str.removeprefix("P"),
            "Sample date": visits["date"].dt.strftime("%d/%m/%Y"),
            "Clinic": np.where(visits["site"] == "Kuma", "Thyroid", "General"),
            "Gender": spellings[visits["female"], rng.integers(3, size=n)],
            "Age": visits["age"].mask(rng.random(n) < 0.003, 999),
            "Thyroid drug": np.where(treated, "yes", "no"),
        }
    )
    for name, (heading, factor, decimals) in _COLUMNS.items():
        cells = (factor * visits[name]).map(f"{{:.{decimals}f}}".format, na_action="ignore")
        table[heading] = cells.str.replace(".", ",")
    table.loc[visits["tsh"] < 0.01, "TSH (mIU/L)"] = "<0,01"
    table.loc[visits["tsh"] > 100, "TSH (mIU/L)"] = "> 100"
    table.loc[visits["crp"] < 0.03, "CRP (mg/L)"] = "<0,3"
    table.loc[rng.random(n) < 0.01, "LDH (U/L)"] = "haemolysed"
    title = "Thyroid requests with routine tests (simulated data, no real patients)\n\n"
    return (title + table.to_csv(sep=";", index=False, lineterminator="\n")).encode()


def cutoff_export(*, seed: int = 0) -> bytes:
    """1,200 simulated pregnancies, saved untidily.

    TSH is log-normal with a median of 1.6 mIU/L, and the risk of preterm birth steps from 5% to 35%
    above 3.5 mIU/L. The file has a title, semicolons, decimal commas, day-first dates, censored and
    haemolysed results, several spellings of yes and no, unknown outcomes, and 60 later results.
    """
    rng, women, retested = generator(seed), 1200, 60
    tsh = rng.lognormal(np.log(1.6), 0.7, women)
    tsh[rng.choice(women, 14, replace=False)] = [0.001] * 12 + [150] * 2
    preterm = rng.random(women) < np.where(tsh > 3.5, 0.35, 0.05)
    answers = np.where(
        preterm, rng.choice(["Yes", "yes", "Y"], women), rng.choice(["No", "no ", "N"], women)
    )
    answers = np.where(rng.random(women) < 0.02, rng.choice(["", "unknown"], women), answers)
    days = rng.integers(365, size=women)

    again = rng.choice(women, retested, replace=False)
    who = np.append(np.arange(women), again)
    tsh = np.append(tsh, tsh[again] * rng.lognormal(0, 0.3, retested))
    dates = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.append(days, days[again] + 42), "D")
    results = np.select(
        [rng.random(who.size) < 0.007, tsh < 0.01, tsh > 100],
        ["haemolysed", "<0,01", "> 100"],
        [f"{value:.2f}".replace(".", ",") for value in tsh],
    )
    rows = pd.DataFrame(
        {
            "Patient ID": [f"{number + 1:05}" for number in who],
            "Sample date": dates.strftime("%d/%m/%Y"),
            "TSH (mIU/L)": results,
            "Preterm birth": answers[who],
        }
    )
    title = "Antenatal thyroid audit (simulated data, no real patients);;;\n;;;\n"
    return (title + rows.to_csv(sep=";", index=False, lineterminator="\n")).encode()


EXAMPLES = {
    f"{make.__name__}.csv": make for make in (intervals_export, screening_export, cutoff_export)
}

if __name__ == "__main__":
    for name, make in EXAMPLES.items():
        Path(__file__).with_name(name).write_bytes(make())
