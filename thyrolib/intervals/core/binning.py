"""Choosing a few of a table's edges, so that a fit costs the same however fine the results are.

Only real edges are chosen. A bin that ended inside a rounding step would hold all of that step's
results or none, and the histogram would show ripples that are not in the patients.
"""

import numpy as np
from numpy.typing import ArrayLike

from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable


def nearest(ascending: Floats, targets: ArrayLike) -> Counts:
    """The distinct indices of the entries that lie nearest to the targets."""
    above = np.clip(np.searchsorted(ascending, targets), 1, len(ascending) - 1)
    low, high = ascending[above - 1], ascending[above]
    # Just off the half, so that rounding noise, and with it the unit, never settles a tie.
    return np.unique(above - (np.asarray(targets) < low + 0.5001 * (high - low)))


def at_shares(table: FrequencyTable, shares: ArrayLike) -> Counts:
    """Indices of the positive edges nearest to these cumulative shares."""
    chosen = without_limits(table, nearest(table.cumulative, shares))
    return chosen[table.edges[chosen] > 0]


def without_limits(table: FrequencyTable, chosen: Counts) -> Counts:
    """Move inward any edge that is the assay's limit.

    "<0.3" may mean under 0.30 before rounding or under 0.25, so the share below that edge is not
    known, whereas the share below 0.35 is.
    """
    first = int(table.edges[0] == table.below_limit)
    last = len(table.values) - int(table.edges[-1] == table.above_limit)
    return np.unique(np.clip(chosen, first, last))


def measured_quantile(table: FrequencyTable, shares: ArrayLike) -> Floats:
    """Quantiles of the results that are not censored."""
    low, high = table.cumulative[0], table.cumulative[-1]
    return table.quantile(low + (high - low) * np.asarray(shares))


def evenly_spaced(table: FrequencyTable, low: float, high: float, bins: int) -> Counts:
    """Indices of edges that cut a range into about ``bins`` bins of whole rounding steps."""
    width = table.step * max(round((high - low) / bins / table.step + 1e-4), 1)
    origin = table.edges[max(nearest(table.cumulative, [0.5])[0], 1)]
    first, last = np.floor((np.array([low, high]) - origin) / width + 1e-4)
    return nearest(table.edges, origin + width * np.arange(first, last + 2))
