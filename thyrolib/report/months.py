"""Months as whole numbers, and the period that an export covers."""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

NO_MONTH = np.iinfo(np.int32).min

_MOST_STRAYS = 0.05  # at either end
_LONGEST_GAP = 12


def months_of(dates: NDArray[np.datetime64]) -> NDArray[np.int32]:
    """Months since 1970. Looking each day up is many times quicker than working out its month."""
    known = ~np.isnat(dates)
    if not known.any():
        return np.full(len(dates), NO_MONTH, np.int32)
    days = dates.view(np.int64) // (
        np.timedelta64(1, "D") // np.diff(np.array([0, 1], dates.dtype))
    )
    first = days.min(where=known, initial=days.max())
    table = np.arange(first, days.max() + 1).view("M8[D]").astype("M8[M]").astype(np.int32)
    days -= first
    return np.where(known, table.take(days, mode="clip"), NO_MONTH)


def period_of(months: NDArray[np.int32]) -> range:
    """The months from first to last, without strays that lie over a year from all the rest."""
    known = months[months != NO_MONTH]
    if not len(known):
        return range(0)
    counts = np.bincount(known - known.min())
    present = np.flatnonzero(counts)
    runs = np.split(present, np.flatnonzero(np.diff(present) > _LONGEST_GAP) + 1)
    running = np.cumsum([counts[run].sum() for run in runs]) / len(known)
    first, last = np.searchsorted(running, [_MOST_STRAYS, 1 - _MOST_STRAYS])
    return range(known.min() + runs[first][0], known.min() + runs[last][-1] + 1)


def month_name(month: int) -> str:
    """Such as "2024-03"."""
    return str(np.datetime64(int(month), "M"))


def month_spans(months: Iterable[int]) -> str:
    """Rising months for print, with each run as "2024-01 to 2024-03"."""
    runs = [[m for _, m in run] for _, run in groupby(enumerate(months), lambda e: e[1] - e[0])]
    ends = (dict.fromkeys([run[0], run[-1]]) for run in runs)
    return ", ".join(" to ".join(map(month_name, pair)) for pair in ends)
