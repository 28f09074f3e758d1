"""A marker and an outcome, checked and counted once for every method."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import Results
from thyrolib.columns import as_outcomes, require_aligned
from thyrolib.errors import InputError
from thyrolib.metrics import Tally

Direction = Literal["high", "low"]


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """The complete rows of a marker and an outcome.

    ``tally`` counts the score, which is the marker negated if low values are the risk. Everything
    downstream can then take high scores as the risk.
    """

    marker: NDArray[np.float64]
    outcome: NDArray[np.bool_]
    direction: Direction
    dropped: int
    tally: Tally

    @classmethod
    def of(cls, marker: ArrayLike, outcome: ArrayLike, direction: Direction) -> Self:
        if direction not in ("high", "low"):
            raise InputError(
                f'direction must be "high" or "low", but it is {direction!r}. '
                "Name the end of the marker at which the risk is expected."
            )
        markers = Results.of(marker, "marker").placed()
        outcomes = as_outcomes(outcome)
        if len(markers) != len(outcomes):
            raise InputError(
                f"marker and outcome must have equal lengths, but they have {len(markers)} and "
                f"{len(outcomes)} rows. Give one of each per person."
            )
        require_aligned(marker=marker, outcome=outcome)
        complete = ~(np.isnan(markers) | np.isnan(outcomes))
        values, events = markers[complete], outcomes[complete]
        if not values.size:
            raise InputError(
                f"marker and outcome must both be known in some rows, but none of {complete.size} "
                "is complete. Check that the right columns were given."
            )
        tally = Tally.of(values if direction == "high" else -values, events)
        if tally.values.size == 1:
            raise InputError(
                f"marker must vary, but it is constant at {values[0]:g}. "
                "Check that the right column was given."
            )
        return cls(values, events == 1, direction, int((~complete).sum()), tally)

    @property
    def sign(self) -> int:
        """What turns the marker into the score, and back."""
        return 1 if self.direction == "high" else -1

    @property
    def values(self) -> NDArray[np.float64]:
        """The marker's distinct values, rising."""
        return self.sign * self.tally.values[:: self.sign]

    def splits(self) -> NDArray[np.int64]:
        """The 2 × 2 table for a cutoff in each gap of `values`, the two outer ones included.

        The rows are events and non-events among negatives, then among positives.
        """
        events, non_events = self.tally.above()
        tables = np.stack([events[0] - events, non_events[0] - non_events, events, non_events])
        return np.ascontiguousarray(tables[:, :: self.sign])

    def __repr__(self) -> str:
        side = "above" if self.direction == "high" else "below"
        return (
            f"{self.marker.size} rows with {self.outcome.sum()} events "
            f"({self.dropped} incomplete rows dropped); positive {side} the cutoff"
        )
