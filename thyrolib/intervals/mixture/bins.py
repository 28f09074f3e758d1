"""The histogram that the mixture is fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from thyrolib.intervals.core.frequency import Floats, FrequencyTable
from thyrolib.intervals.core.rounding import spike_excess
from thyrolib.intervals.mixture.kernel import Histogram

_OUTER_SHARE = 0.003
_FEWEST_EDGES = 8
FAR = 30.0  # the log distance that stands for zero and for infinity


@dataclass(frozen=True, eq=False)
class Bins:
    """Shares of results between edges, given as ``log(value / unit)``."""

    log_edges: Floats
    shares: Floats
    unit: float

    def histogram(self, n: float) -> Histogram:
        """The bins for the kernel, counting as ``n`` results."""
        return Histogram(self.log_edges, np.exp(self.log_edges), self.shares, float(n))

    @property
    def spread(self) -> float:
        """Roughly the results' SD on the log scale."""
        below, edges = np.cumsum(self.shares)[:-1], self.log_edges[1:-1]
        first, third = np.interp([0.25, 0.75], below, edges)
        return float(max(third - first, np.diff(edges).min()) / 1.349)

    def within(self, lowest: float, highest: float) -> "Bins":
        """The same histogram, with everything beyond two log edges lumped into the outer bins."""
        inner = self.log_edges[1:-1]
        kept = np.flatnonzero((lowest <= inner) & (inner <= highest))
        if len(kept) < _FEWEST_EDGES:
            return self
        log_edges = np.concatenate([self.log_edges[:1], inner[kept], self.log_edges[-1:]])
        return Bins(log_edges, np.add.reduceat(self.shares, np.append(0, kept + 1)), self.unit)


def make_bins(table: FrequencyTable, *, most: int = 44) -> Bins:
    """Bin on the rounding steps, finely both where results are dense and in the valleys.

    Lone spikes are levelled, since no group of patients shares one exact value.
    """
    most = min(most, max(round(3.5 * table.n**0.27), _FEWEST_EDGES))
    if (spikes := spike_excess(table)).any():
        table = replace(table, counts=table.counts - spikes)
    # Censored results share the outer bins with the nearest measured value, so it does not matter
    # whether the analyser compared a result with its limit before or after rounding.
    edges, below = table.edges[1:-1], table.cumulative[1:-1]
    outer = max(_OUTER_SHARE, 2.5 / table.n)
    first = min(int(np.searchsorted(below, outer)), len(edges) - 2)
    last = max(int(np.searchsorted(below, 1 - outer, side="right")), first + 2)
    edges, below = edges[first:last], below[first:last]
    unit = float(np.interp(0.5, below, edges))
    position = 0.7 * _unit_range(np.arcsin(np.sqrt(below))) + 0.3 * _unit_range(
        np.log(edges / unit + 0.3)
    )
    chosen = np.unique(np.searchsorted(position, np.linspace(0, position[-1], most - 1) - 1e-9))
    # The histogram ends where the results do. That costs about one result's worth of information,
    # and keeps tails that were trimmed off from passing for narrow pathological groups.
    start = 0.0 if table.n_below else table.edges[0]
    end = np.inf if table.n_above else table.edges[-1]
    relative = np.concatenate([[start], edges[chosen], [end]]) / unit
    log_edges = np.log(np.clip(relative, np.exp(-FAR), np.exp(FAR)))
    return Bins(log_edges, np.diff(below[chosen], prepend=0, append=1), unit)


def _unit_range(rising: Floats) -> Floats:
    return (rising - rising[0]) / max(rising[-1] - rising[0], 1e-12)
