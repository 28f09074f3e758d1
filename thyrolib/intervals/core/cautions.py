"""Signs, common to the indirect methods, that a fitted healthy distribution is wrong."""

from collections.abc import Iterator

import numpy as np

from thyrolib.cautions import Caution
from thyrolib.intervals.core.binning import at_shares
from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.core.model import BoxCoxNormal

_LEAST_HEALTHY_SHARE = 0.7
_MOST_OVERLAP = 0.1
_MOST_CENSORED_SHARE = 0.25
_TOLERATED_SHORTFALL = 0.02
_COMPARED_SHARES = np.linspace(0, 1, 201)


def fit_cautions(table: FrequencyTable, healthy: BoxCoxNormal, share: float) -> tuple[Caution, ...]:
    """Reasons to doubt that ``share`` of the results follow ``healthy``."""
    return tuple(_doubts(table, healthy, share))


def _doubts(table: FrequencyTable, healthy: BoxCoxNormal, share: float) -> Iterator[Caution]:
    chosen = at_shares(table, _COMPARED_SHARES)
    edges, observed = table.edges[chosen], table.cumulative[chosen]
    # The running share of results that are left for the sick; a true model never makes it fall.
    unexplained = observed - share * healthy.cdf(edges)
    within_limits = np.diff(np.interp(healthy.quantile([0.025, 0.975]), edges, unexplained))[0]
    overlap = within_limits / (max(within_limits, 0) + 0.95 * share)
    if share < _LEAST_HEALTHY_SHARE:
        yield Caution(
            "many sick",
            f"Only {share:.0%} of the results fit the healthy distribution. Below "
            f"{_LEAST_HEALTHY_SHARE:.0%} the limits are unreliable; leave out inpatients and "
            "repeated tests, or partition the results.",
        )
    elif overlap > _MOST_OVERLAP:
        yield Caution(
            "groups overlap",
            f"The model calls {overlap:.0%} of the results inside its central 95% not healthy. "
            "Groups that overlap so much are hard to separate; compare with another method.",
        )

    running = np.concatenate([[0], unexplained, [1 - share]])
    shortfall = (np.maximum.accumulate(running) - running).max()
    if shortfall > _TOLERATED_SHORTFALL + 1.5 / np.sqrt(table.n):
        yield Caution(
            "poor fit",
            f"The model predicts healthy results that are not there ({shortfall:.0%} of all "
            "results), so it does not describe them well. Look at plot_fit, or use another method.",
        )
    censored = (table.n_below + table.n_above) / table.n
    if censored > _MOST_CENSORED_SHARE:
        yield Caution(
            "many censored",
            f"{censored:.0%} of the results are censored, which hides part of the peak.",
        )
