import numpy as np
import pandas as pd
import pytest

from thyrolib import InputError, cutoff, reading, screening

LIMITS = screening.ThyroidLimits(tsh=(0.4, 4), ft4=(10, 22))
IDS = {
    "text": lambda person: np.char.add("P", person.astype(str)),
    "serial": lambda person: 1 + person,
    "long": lambda person: 10**7 + person * 7919 % 10**6,
}


def visits(person, seed=0):
    """People keep their sex, age and outcome, and their results are correlated."""
    rng, size = np.random.default_rng(seed), person.max() + 1
    ill, days = (rng.random(size) < 0.3)[person], rng.normal(275, 14, person.size).round()
    level = rng.normal(size=size)[person] + 0.5 * rng.normal(size=person.size)
    return pd.DataFrame(
        {
            "Sex": rng.choice(["F", "M"], size)[person],
            "Age": rng.integers(20, 80, size)[person],
            "TSH": np.where(ill, 0.01, 2),
            "FT4": np.where(ill, 40, 15),
            "Ferritin": (200 + 40 * level).round().astype(int),
            "Ferritin twice": 2 * (200 + 40 * level).round().astype(int),
            "Ill": ill * 1,
            "Days": days.astype(int),
            "Early": (days < 259) * 1,
            "Doctor": np.char.add("Dr ", rng.integers(100, size=person.size).astype(str)),
        }
    )


def readers(path, **options):
    def export():
        return reading.read_export(path, **options)

    return [
        lambda: len(cutoff.read_cohort(path, "Ferritin", "Ill", **options).marker),
        lambda: len(screening.cohort_from_export(export(), limits=LIMITS).state),
        lambda: screening.records_from_export(export())[0].results["patient"].nunique(),
    ]


@pytest.mark.parametrize("ids", IDS)
@pytest.mark.parametrize("repeated", [60, 800])
def test_an_id_under_an_unknown_heading_is_asked_about(tmp_path, ids, repeated):
    person = np.r_[:400, np.arange(repeated) % 400]
    visits(person).assign(IPP=IDS[ids](person)).to_csv(path := tmp_path / "lab.csv", index=False)
    for read in readers(path):
        with pytest.raises(InputError, match="'patient': 'IPP'"):
            read()
    assert [read() for read in readers(path, columns={"patient": "IPP"})] == [400] * 3
    assert [read() for read in readers(path, columns={"patient": None})] == [person.size] * 3


@pytest.mark.parametrize("order", ["Age", "Ill", "Ferritin", "Doctor"])
def test_measurements_and_doctors_are_no_ids(tmp_path, order):
    visits(np.arange(900)).sort_values(order).to_csv(path := tmp_path / "lab.csv", index=False)
    assert [read() for read in readers(path)] == [900] * 3
    assert "no patient id" in cutoff.read_cohort(path, "Ferritin", "Early").exclusions.index[-1]
    found = screening.cohort_from_export(reading.read_export(path), limits=LIMITS)
    assert "No patient id" in " ".join(found.remarks)
