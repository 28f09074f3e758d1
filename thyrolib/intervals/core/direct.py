"""What the direct methods share: the checks on a sample of healthy people, and its ranks."""

import numpy as np
from numpy.typing import ArrayLike

from thyrolib.cautions import Caution
from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Floats, FrequencyTable

ADVISED_RESULTS = 120
WIDEST_CI = 0.2
_FEWEST_RESULTS = 20
_FEWEST_DISTINCT_VALUES = 4


def check_sample(table: FrequencyTable) -> tuple[Caution, ...]:
    """Refuse a sample that no direct method can use, and return cautions about a weak one."""
    if table.n < _FEWEST_RESULTS:
        raise InputError(
            f"Too few results: a direct method needs at least {_FEWEST_RESULTS}, got {table.n}. "
            f"CLSI EP28 asks for {ADVISED_RESULTS} healthy people."
        )
    if (distinct := np.count_nonzero(table.counts)) < _FEWEST_DISTINCT_VALUES:
        raise InputError(
            f"The results are too coarse: they take only {distinct} distinct values. Export them "
            "with more decimals."
        )
    if table.n < ADVISED_RESULTS:
        return (
            Caution(
                "few results",
                f"There are only {table.n} results; CLSI EP28 asks for {ADVISED_RESULTS}.",
            ),
        )
    return ()


def ranked(table: FrequencyTable, ranks: ArrayLike) -> Floats:
    """The results at these ranks, counted from 1. A censored one is minus or plus infinity."""
    totals = np.cumsum(np.concatenate([[table.n_below], table.counts, [table.n_above]]))
    return np.concatenate([[-np.inf], table.values, [np.inf]])[np.searchsorted(totals, ranks)]


def relative_ci_widths(limits: ArrayLike, confidence_limits: ArrayLike) -> Floats:
    """Each limit's (low, high) confidence interval as a share of the interval's width."""
    return np.diff(confidence_limits)[..., 0] / np.diff(limits)
