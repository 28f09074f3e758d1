"""From an export of new patients to their risks."""

import io
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from thyrolib.exclusions import ADULT
from thyrolib.folders import write_files
from thyrolib.screening.features import is_age
from thyrolib.screening.screener.fitted import CHILD_BUT_NO_AGE, Screener
from thyrolib.screening.screener.new_export import NewVisits, read_visits
from thyrolib.screening.treatment import names_a_drug, says_treated, treated_by_then
from thyrolib.spreadsheets import inert

FILES = ("patient_risks.csv", "summary.txt")
# A date that is held as a time gains a midnight, or parts of a second, that nobody recorded.
_EMPTY_TIME = r"(?: 00:00:00(?:\.0+)?|\.0{3,})$"


@dataclass(frozen=True, eq=False, repr=False)
class ScoredExport:
    """The result of `score_export`.

    Attributes
    ----------
    patients : pandas.DataFrame
        **Patient data.** Every visit, in the file's order: the number of its first ``row`` below
        the headings, the ``patient`` id and ``date`` as the file gives them, and the columns of
        `Screener.predict`. One that could not be scored has no risk, and the reason as its note.
    remarks : list of str
        What was done about units, and counts of the visits. They name no patient.
    screener : Screener
        The one that was used.
    path : pathlib.Path
        The export.
    """

    patients: pd.DataFrame
    remarks: list[str]
    screener: Screener
    path: Path

    def __repr__(self) -> str:
        return self.summary

    @property
    def summary(self) -> str:
        """The model card and the remarks, which can be shared."""
        card = (
            self.screener.card or "This screener has no model card, so its disease is not recorded."
        )
        return "\n".join([str(card), "", *self.remarks])

    def write(self, folder: str | PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write ``patient_risks.csv`` and ``summary.txt``, and return their paths.

        The folder is made if need be. Existing files are replaced only if ``overwrite`` is true.
        """
        texts = self.patients.filter(["patient", "date", "note"]).items()
        table = self.patients.assign(**{name: inert(cells) for name, cells in texts})
        risks = io.BytesIO()
        risks.write("\N{BYTE ORDER MARK}".encode())  # by which Excel knows UTF-8
        csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), risks)
        contents = risks.getvalue(), f"{self.summary}\n".encode(errors="replace")
        return write_files(
            folder, dict(zip(FILES, contents, strict=True)), source=self.path, overwrite=overwrite
        )


def score_export(screener: Screener, path: str | PathLike[str], **options: Any) -> ScoredExport:
    """Give a risk to each visit in an export, which needs no TSH or FT4.

    Headings, codes for sex and censored results are read as in the screener's training file, and
    results are converted to its units. As in training, a visit is a row of a wide export or one
    patient's day in a long one, and those who are pregnant or on a thyroid drug are not scored.

    Parameters
    ----------
    screener : Screener
        From `fit_screener` or `load_screener`.
    path : str or path
        The export, in any format that `thyrolib.reading.read_export` reads.
    **options
        Those of `thyrolib.reading.read_export`, where this file differs from the training file.
    """
    visits = read_visits(screener, path, options)
    predicted = screener.predict(visits.features, unusable="skip")
    for reason, rows in _not_for_screening(screener, visits).items():
        predicted.loc[rows, "risk"], predicted.loc[rows, "flagged"] = np.nan, pd.NA
        predicted.loc[rows, "note"] = reason
    export = visits.export
    first_row = np.unique(export.visits, return_index=True)[1]
    who: dict[str, Any] = {
        role: export.table.text(visits.headings[role]).array[first_row]
        for role in ("patient", "date")
        if role in visits.headings
    }
    if "date" in who:
        who["date"] = pd.Series(who["date"]).str.replace(_EMPTY_TIME, "", regex=True)
    patients = pd.DataFrame({"row": first_row + 1, **who}).join(predicted)
    patients = patients.sort_values("row", ignore_index=True)
    return ScoredExport(
        patients, [*visits.remarks, *_counts(screener, patients)], screener, export.path
    )


def _not_for_screening(screener: Screener, visits: NewVisits) -> dict[str, Any]:
    """The visits that training would have left out, whatever their results."""
    people, table = visits.people, visits.export.table
    reasons: dict[str, Any] = {}
    if "age" in people:
        reasons["the age is impossible"] = people["impossible_age"]
        if not any(map(is_age, screener.features)):
            reasons[CHILD_BUT_NO_AGE] = people["age"] < ADULT
    if "pregnant" in people and "pregnant" not in screener.features:
        reasons["pregnant"] = people["pregnant"]
    if heading := visits.headings.get("treated"):
        if (rows := says_treated(table, heading)) is None:
            rows = names_a_drug(table.text(heading)).to_numpy()
        reasons["on a thyroid drug"] = treated_by_then(
            visits.export, rows, visits.headings.get("date")
        )
    return reasons


def _counts(screener: Screener, patients: pd.DataFrame) -> list[str]:
    scored = patients["risk"].notna()
    lines = [
        f"Risks assume a prevalence of {100 * screener.prevalence:.3g}%. Those above "
        f"{100 * screener.threshold:.3g}% are flagged.",
        f"Visits: {len(patients):,}. Scored: {scored.sum():,}, of which "
        f"{patients['flagged'].sum():,} flagged and "
        f"{(patients['imputed'][scored] > 0).sum():,} with a result imputed.",
    ]
    for start, rows in (
        ("Not scored", ~scored),
        ("Scored, but", scored & (patients["note"] != "")),
    ):
        counts = patients["note"][rows].value_counts()
        lines += [f"{start} ({count:,}): {note}." for note, count in counts.items()]
    return lines
