"""Censored results as plain numbers, and whether a cutoff runs up against them."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thyrolib.censoring import ABOVE, BELOW, MEASURED, Results

# A placed result ends in one of these patterns of 28 bits. Unlike a second array or an attribute,
# they stay with it through a DataFrame, a filter or a sort, so a fit can still tell what it is.
_TAGS = {BELOW: 0x9E3779B, ABOVE: 0x6A09E66}
_TAG_BITS = 2**28 - 1
_HAIR = 2.0**-23  # relative, and twice what a tag can change
_MARGIN = 5  # measured results between a limit and the cutoff


def place_censored(values: ArrayLike, censoring: ArrayLike) -> NDArray[np.float64]:
    """Put each censored result just beyond its limit: ``<0.01`` a hair below 0.01.

    A cutoff asks only which side of it a result lies on, so this is exact for any cutoff between
    the limits. Fits recognise the placed numbers as censored, unless they are rounded or rescaled
    first. The arguments are those of `thyrolib.reading.Numbers`.
    """
    return placed(Results.of(values, "values", censoring=censoring))


def placed(results: Results) -> NDArray[np.float64]:
    marker = results.values.copy()
    for side, tag in _TAGS.items():
        rows = (results.censoring == side) & ~np.isnan(marker)
        beyond = marker[rows] + side * np.maximum(_HAIR * np.abs(marker[rows]), 1e-30)
        marker[rows] = (beyond.view(np.int64) & ~_TAG_BITS | tag).view(np.float64)
    return marker


def sides_of(marker: NDArray[np.float64]) -> NDArray[np.int8]:
    """The censoring of results that `placed` has been through."""
    tags = marker.view(np.int64) & _TAG_BITS
    return np.select([tags == tag for tag in _TAGS.values()], list(_TAGS), MEASURED).astype(np.int8)


def censoring_cautions(marker: NDArray[np.float64], low: float, high: float) -> tuple[str, ...]:
    """A sentence if a censoring limit lies within, or next to, this interval for a cutoff."""
    if not (sides := sides_of(marker)).any():
        return ()
    # A step hidden among censored results piles the posterior up just beside their limit.
    measured = np.sort(marker[sides == MEASURED])
    padded = np.pad(measured, _MARGIN, constant_values=(-np.inf, np.inf))
    low = padded[np.searchsorted(measured, low)]
    high = padded[np.searchsorted(measured, high) + 2 * _MARGIN - 1]
    undecided = ((sides == BELOW) & (marker >= low)) | ((sides == ABOVE) & (marker <= high))
    if not undecided.any():
        return ()
    return (
        f"{undecided.sum()} censored results could lie on either side of the cutoff, so it may be "
        "an artefact of their limit. Measure them over a wider range.",
    )
