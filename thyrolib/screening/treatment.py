"""Who takes a thyroid drug, from a column of answers or of drugs' names."""

import pandas as pd

from thyrolib.drugs import treated_for
from thyrolib.errors import InputError
from thyrolib.reading import Export, Table
from thyrolib.screening.learning.rows import Flags

_BARE_YES = {"y", "yes", "true", "1", "x", "+", "✓", "ja", "oui", "si", "sí"}


def says_treated(table: Table, heading: str) -> Flags | None:
    """Whether each row says yes; None if the column holds more than answers."""
    try:
        return table.flags(heading) == 1
    except InputError:
        return None


def names_a_drug(texts: pd.Series) -> pd.Series:
    """Whether each cell of a column of drugs shows treatment, if only by a bare "yes"."""
    bare = [text for text in texts.dropna().unique() if str(text).strip().casefold() in _BARE_YES]
    return treated_for(texts).notna() | texts.isin(bare)


def treated_by_then(export: Export, treated: Flags, date_heading: str | None = None) -> Flags:
    """For each visit, whether a row of it or of the patient's earlier visits is ``treated``.

    A prescription is often recorded only on the day that it is written. ``date_heading`` names
    dates that the export was read without. They may be in doubt, so are read only if they matter.
    """
    patient = export.people.get("patient", -1)
    rows = export.people[[]].assign(patient=patient, treated=treated)
    visits = export.by_visit(rows)
    if "date" not in export.people:
        patients, on_drug = visits["patient"], visits["treated"]
        if not (
            date_heading and patients[~on_drug & (patients >= 0)].isin(patients[on_drug]).any()
        ):
            return on_drug.to_numpy()
        dates = export.by_visit(rows.assign(date=export.table.dates(date_heading)))["date"]
        visits = visits.loc[dates.dt.normalize().sort_values(kind="stable").index]
    so_far = visits.groupby("patient")["treated"].cummax()
    return so_far.where(visits["patient"] >= 0, visits["treated"]).sort_index().to_numpy()
