"""From the columns of a user's file to one marker and one outcome for each person."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import ABOVE, BELOW, MEASURED
from thyrolib.columns import as_floats, as_outcomes, require_aligned, require_one_kind_of_id
from thyrolib.cutoff.bayes.exact import ExactPosterior
from thyrolib.errors import InputError

_MARGIN = 5  # measured results between a limit and the cutoff


def place_censored(values: ArrayLike, censoring: ArrayLike) -> NDArray[np.float64]:
    """Put each censored result just beyond its limit: ``<0.01`` a hair below 0.01.

    A cutoff asks only which side of it a result lies on, so this is exact for any cutoff between
    the limits. The arguments are those of `thyrolib.reading.Numbers`.
    """
    limits = as_floats(values, "values must hold numbers", "Give <0.01 as 0.01, with censoring -1.")
    side = np.asarray(censoring)
    is_coded = side.dtype.kind in "iuf" and np.isin(side, [BELOW, MEASURED, ABOVE]).all()
    if not is_coded or side.shape not in ((), limits.shape):
        raise InputError(
            f"censoring must give a side for each of the {limits.size} values, but it has "
            f"{side.size}, such as {pd.unique(side.ravel())[:4].tolist()}. Code a result below "
            "its limit as -1, a measured one as 0 and one above its limit as 1."
        )
    require_aligned(values=values, censoring=censoring)
    return np.where(side == MEASURED, limits, np.nextafter(limits, np.copysign(np.inf, side)))


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """What `prepare_cohort` returns.

    Attributes
    ----------
    marker, outcome, censoring
        One entry for each person analysed. Censored results are placed by `place_censored`.
    exclusions
        The rows read, those left out for each reason, and those analysed.
    """

    marker: NDArray[np.float64]
    outcome: NDArray[np.floating]
    censoring: NDArray[np.int8]
    exclusions: pd.Series

    def cautions(self, fit: ExactPosterior) -> tuple[str, ...]:
        """A sentence if a censoring limit lies within, or next to, the cutoff's 95% interval."""
        low, high = fit.summary().loc["cutoff", ["low", "high"]]
        # A step hidden among censored results piles the posterior up just beside their limit.
        measured = np.sort(self.marker[self.censoring == MEASURED])
        padded = np.pad(measured, _MARGIN, constant_values=(-np.inf, np.inf))
        low = padded[np.searchsorted(measured, low)]
        high = padded[np.searchsorted(measured, high) + 2 * _MARGIN - 1]
        below = (self.censoring == BELOW) & (self.marker >= low)
        above = (self.censoring == ABOVE) & (self.marker <= high)
        if not (undecided := (below | above).sum()):
            return ()
        return (
            f"{undecided} censored results could lie on either side of the cutoff, so it may be "
            "an artefact of their limit. Measure them over a wider range.",
        )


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
    marker = place_censored(values, censoring)
    if any(column.shape != marker.shape for column in given.values()):
        lengths = {"values": marker.size} | {name: column.size for name, column in given.items()}
        raise InputError(f"Columns must have equal lengths, not {lengths}. Take all from one file.")
    require_aligned(
        values=values, outcome=outcome, censoring=censoring, patient_ids=patient_ids, dates=dates
    )
    side = np.broadcast_to(np.asarray(censoring), marker.shape)
    rows = pd.DataFrame({"marker": marker, "censoring": side, **given})
    if dates is not None:
        if texts := [date for date in rows["date"].unique() if isinstance(date, str)]:
            raise InputError(
                f"dates must be dates or numbers, but it holds the text {texts[0]!r}, which would "
                "be sorted by its letters. Convert it with pandas.to_datetime."
            )
        rows = rows.sort_values("date", kind="stable")
    measured = rows.dropna(subset="marker")
    kept = complete = measured.dropna(subset="outcome")
    if patient_ids is not None:
        require_one_kind_of_id(patient_ids, "patient_ids")
        kept = complete[complete["id"].isna() | ~complete["id"].duplicated()]
    exclusions = {
        "Rows read": len(rows),
        "No numeric result": len(rows) - len(measured),
        "Outcome not known": len(measured) - len(complete),
        "Later rows of the same patient": len(complete) - len(kept),
        "People analysed": len(kept),
    }
    # In a fixed order, so that a seeded split does not depend on how the file was sorted.
    kept = kept.sort_values(["marker", "outcome"])
    return Cohort(
        marker=kept["marker"].to_numpy(),
        outcome=kept["outcome"].to_numpy(),
        censoring=kept["censoring"].to_numpy(np.int8),
        exclusions=pd.Series(exclusions, name="Rows"),
    )
