"""The table of people that a study works from, and its sexes and age bands."""

import numpy as np
import pandas as pd

from thyrolib.sex import SEX_NAMES, as_sex
from thyrolib.tables import results_in, with_columns

SEXES = tuple(name.capitalize() for name in SEX_NAMES)
AGE_BANDS = ("18-29", "30-39", "40-49", "50-59")
_BAND_EDGES = (18, 30, 40, 50, 60)


def numeric(people: pd.DataFrame, column: str) -> pd.Series:
    """One column as floats: NaN where missing, and a censored result just beyond its limit."""
    return pd.Series(results_in(people, column, "people").placed(), people.index, name=column)


def sexes(people: pd.DataFrame) -> pd.Series:
    """The column ``sex`` as "Female", "Male" or missing."""
    sex = as_sex(with_columns(people, ["sex"], "people")["sex"], "sex")
    return pd.Series(np.array([*SEXES, None])[sex.codes], people.index, name="sex")


def age_bands(people: pd.DataFrame) -> pd.Series:
    """Each person's age band in Zhong 2023, or NaN outside 18-59."""
    return pd.cut(numeric(people, "age"), _BAND_EDGES, right=False, labels=AGE_BANDS)
