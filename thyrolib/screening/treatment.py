"""Who takes a thyroid drug, from a column of answers or of drugs' names."""

import numpy as np
import pandas as pd

from thyrolib.drugs import treated_for
from thyrolib.errors import InputError
from thyrolib.reading import Export, Table
from thyrolib.screening.learning.rows import Flags


def says_treated(table: Table, heading: str) -> Flags | None:
    """Whether each row says yes; None if the column holds more than answers."""
    try:
        return table.flags(heading) == 1
    except InputError:
        return None


def names_a_drug(texts: pd.Series) -> pd.Series:
    """Whether each cell of a column of drugs shows treatment, if only by a bare "yes"."""
    return treated_for(texts).notna() | texts.isin(["yes", "Yes", "YES", "y", "Y"])


def treated_by_then(export: Export, treated: Flags) -> Flags:
    """For each visit, whether a row of it or of the patient's earlier visits is ``treated``."""
    patient = export.people.get("patient", -1)
    visits = export.by_visit(export.people[[]].assign(patient=patient, treated=treated))
    if "date" not in export.people:
        return visits["treated"].to_numpy()
    # A prescription is often recorded only on the day that it is written.
    so_far = visits.groupby("patient")["treated"].cummax()
    return np.where(visits["patient"] >= 0, so_far, visits["treated"])
