"""A marker and an outcome, checked and counted once for every method."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import Results
from thyrolib.columns import as_outcomes, require_aligned
from thyrolib.cutoff.limits import placed
from thyrolib.cutoff.variables import as_covariates, covariate_cautions, covariate_terms
from thyrolib.errors import InputError
from thyrolib.metrics import Tally

Direction = Literal["high", "low"]


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """The complete rows of a marker and an outcome.

    ``tally`` counts the score, which is the marker negated if low values are the risk. Everything
    downstream can then take high scores as the risk. ``covariates`` has a row for each term of the
    adjustment, and ``missing`` counts the people without a value for each covariate. ``cautions``
    are about the covariates.
    """

    marker: NDArray[np.float64]
    outcome: NDArray[np.bool_]
    direction: Direction
    dropped: int
    tally: Tally
    covariates: NDArray[np.float64]
    missing: dict[str, int]
    cautions: tuple[str, ...]

    @classmethod
    def of(
        cls,
        marker: ArrayLike,
        outcome: ArrayLike,
        direction: Direction,
        covariates: pd.DataFrame | None = None,
    ) -> Self:
        if direction not in ("high", "low"):
            raise InputError(
                f'direction must be "high" or "low", but it is {direction!r}. '
                "Name the end of the marker at which the risk is expected."
            )
        markers = placed(Results.of(marker, "marker"))
        outcomes = as_outcomes(outcome)
        if len(markers) != len(outcomes):
            raise InputError(
                f"marker and outcome must have equal lengths, but they have {len(markers)} and "
                f"{len(outcomes)} rows. Give one of each per person."
            )
        others = as_covariates(covariates, len(markers))
        require_aligned(
            marker=marker, outcome=outcome, covariates=getattr(covariates, "index", None)
        )
        complete, missing = ~(np.isnan(markers) | np.isnan(outcomes)), {}
        for name, column in others.items():
            missing[str(name)] = int(column.isna().sum())
            complete &= column.notna().to_numpy()
        values, events = markers[complete], outcomes[complete]
        if not values.size:
            raise InputError(
                f"marker and outcome must both be known in some rows, but none of {complete.size} "
                f"is complete{_lacking(missing)}. Check that the right columns were given."
            )
        tally = Tally.of(values if direction == "high" else -values, events)
        if tally.values.size == 1:
            raise InputError(
                f"marker must vary, but it is constant at {values[0]:g}. "
                "Check that the right column was given."
            )
        terms, dropped = np.empty((0, values.size)), int((~complete).sum())
        cautions: tuple[str, ...] = ()
        if missing:
            terms = covariate_terms(others[complete], marker=values, outcome=events)
            cautions = covariate_cautions(others[complete], len(terms), events == 1)
        return cls(values, events == 1, direction, dropped, tally, terms, missing, cautions)

    @property
    def sign(self) -> int:
        """What turns the marker into the score, and back."""
        return 1 if self.direction == "high" else -1

    @property
    def values(self) -> NDArray[np.float64]:
        """The marker's distinct values, rising."""
        return self.sign * self.tally.values[:: self.sign]

    @property
    def people(self) -> NDArray[np.int64]:
        """How many have each of `values`."""
        return (self.tally.events + self.tally.non_events)[:: self.sign]

    @property
    def events(self) -> NDArray[np.int64]:
        """How many of those have the event."""
        return self.tally.events[:: self.sign]

    def rows(self) -> tuple[NDArray[np.float64], ...]:
        """The marker, covariates, events and people for a regression, by rising marker."""
        if not len(self.covariates):
            events, people = np.array([self.events, self.people], dtype=float)
            return self.values, self.covariates[:, : people.size], events, people
        order = np.argsort(self.marker)
        events = self.outcome[order].astype(float)
        return self.marker[order], self.covariates.take(order, axis=1), events, np.ones(order.size)

    def splits(self) -> NDArray[np.int64]:
        """The 2 × 2 table for a cutoff in each gap of `values`, the two outer ones included.

        The rows are events and non-events among negatives, then among positives.
        """
        events, non_events = self.tally.above()
        tables = np.stack([events[0] - events, non_events[0] - non_events, events, non_events])
        return np.ascontiguousarray(tables[:, :: self.sign])

    @property
    def description(self) -> str:
        """The rows used and dropped, and what they are adjusted for."""
        adjusted = f", adjusted for {', '.join(self.missing)}" if self.missing else ""
        return (
            f"{self.marker.size} rows with {self.outcome.sum()} events "
            f"({self.dropped} incomplete rows dropped{_lacking(self.missing)}){adjusted}"
        )

    def __repr__(self) -> str:
        side = "above" if self.direction == "high" else "below"
        return f"{self.description}; positive {side} the cutoff"


def _lacking(missing: dict[str, int]) -> str:
    return "".join(f"; {count} without {name}" for name, count in missing.items() if count)
