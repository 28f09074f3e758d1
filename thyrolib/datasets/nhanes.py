"""The thyroid profile of NHANES 2007-2012, one row per person."""

import pandas as pd

from thyrolib.datasets.nhanes_files import CYCLES, Cycle, read_file
from thyrolib.drugs import EITHER, HYPER, HYPO, treated_for

_MEASUREMENTS = {
    "THYROD": {
        "LBXTSH1": "tsh",
        "LBXT3F": "ft3",
        "LBXT4F": "ft4",
        "LBXTT3": "tt3",
        "LBXTT4": "tt4",
        "LBXTPO": "tpoab",
        "LBXATG": "tgab",
    },
    "UIO": {"URXUIO": "urine_iodine"},
    "BMX": {"BMXBMI": "bmi"},
    "BIOPRO": {
        "LBXSASSI": "ast",
        "LBXSATSI": "alt",
        "LBXSGTSI": "ggt",
        "LBXSAPSI": "alp",
        "LBXSLDSI": "ldh",
        "LBXSCR": "creatinine",
        "LBXSBU": "bun",
        "LBXSUA": "uric_acid",
        "LBXSCH": "cholesterol",
        "LBXSTB": "bilirubin",
        "LBXSTP": "total_protein",
        "LBXSAL": "albumin",
        "LBXSGB": "globulin",
    },
    "CBC": {
        "LBXWBCSI": "wbc",
        "LBXRBCSI": "rbc",
        "LBXHGB": "hemoglobin",
        "LBXHCT": "hematocrit",
        "LBXMCVSI": "mcv",
        "LBXMCHSI": "mch",
        "LBXMC": "mchc",
        "LBXPLTSI": "platelets",
    },
    "CRP": {"LBXCRP": "crp"},
}
_NOT_MEASURED = {("CRP", 2011)}
_THYROID_PROBLEM = "MCQ160M"
_SERIOUS_DISEASE = {
    # Heart failure, coronary disease, angina, heart attack, stroke, emphysema, chronic
    # bronchitis, liver disease and cancer.
    "MCQ": [*(f"MCQ160{letter}" for letter in "BCDEFGKL"), "MCQ220"],
    "DIQ": ["DIQ010"],
    "KIQ_U": ["KIQ022"],
}
_YES = 1


def load_nhanes() -> pd.DataFrame:
    """The 10,600 people aged 12 and over whose TSH was measured in NHANES 2007-2012.

    The CDC's public-use files are read from the folder named in the environment variable
    ``THYROLIB_DATA``. Without it they are downloaded once (77 MB) into the user's cache. The assay
    is Beckman Access. NHANES is a weighted survey: unweighted results describe the sample, not the
    United States.

    Returns
    -------
    pandas.DataFrame
        One row per person. A missing measurement is NaN. A flag is true only for a recorded "yes";
        most diseases were asked about from the age of 20, and pregnancy is given for ages 20-44.

        - ``person`` (the survey's SEQN), ``cycle`` (such as "2007-2008"), ``age`` (years, capped
          at 80), ``sex`` ("Female" or "Male"), ``pregnant``, and ``survey_weight`` (of the thyroid
          sample, for the six years together).
        - ``tsh`` (mIU/L), ``ft3`` (pg/mL), ``ft4`` (ng/dL; one decimal at first, later two),
          ``tt3`` (ng/dL), ``tt4`` (µg/dL), ``tpoab`` and ``tgab`` (IU/mL), ``urine_iodine`` (µg/L).
        - ``bmi`` (kg/m²), ``systolic`` and ``diastolic`` (mmHg, the mean of the readings).
        - ``ast``, ``alt``, ``ggt``, ``alp`` and ``ldh`` (U/L); ``creatinine``, ``bun``,
          ``uric_acid``, ``cholesterol``, ``bilirubin`` and ``crp`` (mg/dL; no CRP in 2011-2012);
          ``total_protein``, ``albumin`` and ``globulin`` (g/dL); ``ag_ratio``.
        - ``wbc`` and ``platelets`` (10³/µL), ``rbc`` (10⁶/µL), ``hemoglobin`` and ``mchc`` (g/dL),
          ``hematocrit`` (%), ``mcv`` (fL), ``mch`` (pg).
        - ``on_thyroid_hormone`` and ``on_antithyroid_drug`` (prescribed, in the past month; an
          unspecified thyroid drug counts as a hormone);
          ``thyroid_disease`` (ever told of a thyroid problem); ``serious_disease`` (ever told of
          heart disease, stroke, emphysema, chronic bronchitis, liver or kidney disease, diabetes
          or cancer).
    """
    people = pd.concat(_load_cycle(cycle) for cycle in CYCLES)
    return people[people["tsh"].notna()].reset_index(names="person")


def _load_cycle(cycle: Cycle) -> pd.DataFrame:
    people = _demographics(cycle)
    for topic, names in _MEASUREMENTS.items():
        if (topic, cycle.first_year) not in _NOT_MEASURED:
            people = people.join(read_file(topic, cycle, list(names)).rename(columns=names))
    people["ag_ratio"] = people["albumin"] / people["globulin"]
    for name, prefix in (("systolic", "BPXSY"), ("diastolic", "BPXDI")):
        readings = read_file("BPX", cycle, [f"{prefix}{number}" for number in range(1, 5)])
        # A diastolic pressure of 0 means that the sounds never ceased; it is not a pressure.
        people[name] = readings.where(readings > 0).mean(axis=1)
    for name, yes in _flags(cycle).items():
        people[name] = people.index.isin(yes.index[yes])
    return people


def _demographics(cycle: Cycle) -> pd.DataFrame:
    rows = read_file("DEMO", cycle, ["RIDAGEYR", "RIAGENDR", "RIDEXPRG", "WTMEC2YR"])
    # Everyone examined was tested in the first cycle, and a one-third subsample afterwards.
    weight = (
        rows["WTMEC2YR"]
        if cycle == CYCLES[0]
        else read_file("THYROD", cycle, ["WTSA2YR"])["WTSA2YR"]
    )
    return pd.DataFrame(
        {
            "cycle": f"{cycle.first_year}-{cycle.first_year + 1}",
            "age": rows["RIDAGEYR"].astype(int),
            "sex": rows["RIAGENDR"].map({1: "Male", 2: "Female"}),
            "pregnant": rows["RIDEXPRG"] == _YES,
            "survey_weight": weight / len(CYCLES),
        }
    )


def _flags(cycle: Cycle) -> dict[str, pd.Series]:
    treats = treated_for(read_file("RXQ_RX", cycle, ["RXDDRUG"])["RXDDRUG"])
    diseases = [read_file(topic, cycle, asked) for topic, asked in _SERIOUS_DISEASE.items()]
    return {
        # Of the thyroid drugs that the survey does name, 98% are hormones.
        "on_thyroid_hormone": treats.isin([HYPO, EITHER]),
        "on_antithyroid_drug": treats == HYPER,
        "thyroid_disease": read_file("MCQ", cycle, [_THYROID_PROBLEM])[_THYROID_PROBLEM] == _YES,
        "serious_disease": (pd.concat(diseases, axis=1) == _YES).any(axis=1),
    }
