"""The routine tests that Hu 2022 used, with the units of the simulated hospitals."""

from thyrolib.reading.names import role_of

_TESTS = {
    "female": ("Female sex", "0/1"),
    "ast": ("AST", "U/L"),
    "alt": ("ALT", "U/L"),
    "ggt": ("GGT", "U/L"),
    "rbc": ("Red cells", "×10¹²/L"),
    "creatinine": ("Creatinine", "mg/dL"),
    "alp": ("ALP", "U/L"),
    "uric_acid": ("Uric acid", "mg/dL"),
    "ldh": ("LDH", "U/L"),
    "total_protein": ("Total protein", "g/dL"),
    "bun": ("Urea nitrogen", "mg/dL"),
    "albumin": ("Albumin", "g/dL"),
    "ag_ratio": ("A/G", "ratio"),
    "cholesterol": ("Cholesterol", "mg/dL"),
    "bilirubin": ("Bilirubin", "mg/dL"),
    "crp": ("CRP", "mg/dL"),
    "wbc": ("White cells", "×10⁹/L"),
    "hemoglobin": ("Haemoglobin", "g/dL"),
    "platelets": ("Platelets", "×10⁹/L"),
    "hematocrit": ("Haematocrit", "%"),
    "mcv": ("MCV", "fL"),
    "mch": ("MCH", "pg"),
    "mchc": ("MCHC", "g/dL"),
}

FEATURE_SET_1 = list(_TESTS)
FEATURE_SET_2 = ["female", "ast", "alt", "ggt", "cholesterol"]
UNITS = {column: unit for column, (_, unit) in _TESTS.items()}


def is_age(column: object) -> bool:
    """Whether a feature is the age in years."""
    return role_of(str(column)) == ("age", 0)


def is_female(column: object) -> bool:
    """Whether a feature is 1 for a woman."""
    return str(column).casefold() == "female"


def is_test(column: object) -> bool:
    """Whether a feature says more of a patient than sex and age do."""
    return not (is_age(column) or is_female(column))


def readable(column: str) -> str:
    """The name of a test as figures show it. A user's own column keeps its name."""
    return _TESTS[column][0] if column in _TESTS else {"age": "Age"}.get(column, column)
