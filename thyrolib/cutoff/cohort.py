"""From the columns of a user's file to one marker and one outcome for each person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import MEASURED, Results
from thyrolib.columns import as_outcomes, require_aligned, require_one_kind_of_id
from thyrolib.cutoff.bayes.exact import ExactPosterior
from thyrolib.cutoff.limits import censoring_cautions, placed
from thyrolib.errors import InputError
from thyrolib.exclusions import Exclusions


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """What `prepare_cohort` returns.

    Attributes
    ----------
    marker, outcome, censoring
        One entry for each person analysed. Censored results are placed by `place_censored`.
    rows
        Each person's position in the columns given, by which to pick their covariates.
    exclusions
        The rows read, those left out for each reason, and those analysed.
    """

    marker: NDArray[np.float64]
    outcome: NDArray[np.floating]
    censoring: NDArray[np.int8]
    rows: NDArray[np.intp]
    exclusions: pd.Series

    def cautions(self, fit: ExactPosterior) -> tuple[str, ...]:
        """The one of ``fit.cautions``, if any, on a censoring limit next to the cutoff."""
        return censoring_cautions(self.marker, *fit.summary().loc["cutoff", ["low", "high"]])


def prepare_cohort(
    values: ArrayLike,
    outcome: ArrayLike,
    *,
    censoring: ArrayLike = MEASURED,
    patient_ids: ArrayLike | None = None,
    dates: ArrayLike | None = None,
) -> Cohort:
    """Keep each person's first complete row, and count the rows left out.

    Parameters
    ----------
    values, censoring
        The marker, as in `thyrolib.reading.Numbers`.
    outcome
        1, 0 or NaN, as from `thyrolib.reading.Table.flags`.
    patient_ids
        Without them, or where one is missing, each row is taken to be a different person.
    dates
        They say which row is first. Without them it is the first in the file.
    """
    columns = {"outcome": as_outcomes(outcome), "id": patient_ids, "date": dates}
    given = {name: np.asarray(column) for name, column in columns.items() if column is not None}
    results = Results.of(values, "values", censoring=censoring)
    marker = placed(results)
    if any(column.shape != marker.shape for column in given.values()):
        lengths = {"values": marker.size} | {name: column.size for name, column in given.items()}
        raise InputError(f"Columns must have equal lengths, not {lengths}. Take all from one file.")
    require_aligned(
        values=values, outcome=outcome, censoring=censoring, patient_ids=patient_ids, dates=dates
    )
    rows = pd.DataFrame({"marker": marker, "censoring": results.censoring, **given})
    exclusions = Exclusions(len(rows))
    exclusions.remove("No numeric result", rows["marker"].isna())
    exclusions.remove("Outcome not known", rows["outcome"].isna())
    patients = np.full(len(rows), -1)
    if patient_ids is not None:
        require_one_kind_of_id(patient_ids, "patient_ids")
        patients = pd.factorize(rows["id"])[0]
    order = None if dates is None else _date_order(rows["date"])
    exclusions.remove_repeats("Later rows of the same patient", patients, order)
    # In a fixed order, so that a seeded split does not depend on how the file was sorted.
    kept = rows[exclusions.kept].sort_values(["marker", "outcome"])
    return Cohort(
        marker=kept["marker"].to_numpy(),
        outcome=kept["outcome"].to_numpy(),
        censoring=kept["censoring"].to_numpy(np.int8),
        rows=kept.index.to_numpy(),
        exclusions=exclusions.table(first="Rows read", last="People analysed", name="Rows"),
    )


def _date_order(dates: pd.Series) -> NDArray[np.float64]:
    if texts := [date for date in dates.unique() if isinstance(date, str)]:
        raise InputError(
            f"dates must be dates or numbers, but it holds the text {texts[0]!r}, which would "
            "be sorted by its letters. Convert it with pandas.to_datetime."
        )
    return dates.rank().to_numpy(float)
