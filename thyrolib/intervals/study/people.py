"""The table of people that a study works from, and its sexes and age bands."""

from collections.abc import Iterable

import pandas as pd

from thyrolib.errors import InputError

SEXES = ("Female", "Male")
AGE_BANDS = ("18-29", "30-39", "40-49", "50-59")
_BAND_EDGES = (18, 30, 40, 50, 60)


def require_columns(people: pd.DataFrame, columns: Iterable[str]) -> None:
    """Raise unless ``people`` has all these columns."""
    if missing := [column for column in columns if column not in people]:
        raise InputError(
            f"The table has no column {missing[0]!r}; it has {list(people)}. Rename or add it."
        )


def numeric(people: pd.DataFrame, column: str) -> pd.Series:
    """One column as floats, with NaN where it is missing."""
    require_columns(people, [column])
    numbers = pd.to_numeric(people[column], errors="coerce").astype(float)
    if len(text := people[column][numbers.isna() & people[column].notna()]):
        raise InputError(
            f"The column {column!r} must hold numbers, but it has {text.iloc[0]!r}. Correct it, or "
            "set it to NaN."
        )
    return numbers


def sexes(people: pd.DataFrame) -> pd.Series:
    """The column ``sex``, checked to hold only "Female", "Male" or nothing."""
    require_columns(people, ["sex"])
    if other := [sex for sex in people["sex"].dropna().unique() if sex not in SEXES]:
        raise InputError(
            f"The column 'sex' must hold 'Female', 'Male' or NaN, but it has {other[0]!r}. "
            "Recode it."
        )
    return people["sex"]


def age_bands(people: pd.DataFrame) -> pd.Series:
    """Each person's age band in Zhong 2023, or NaN outside 18-59."""
    return pd.cut(numeric(people, "age"), _BAND_EDGES, right=False, labels=AGE_BANDS)
