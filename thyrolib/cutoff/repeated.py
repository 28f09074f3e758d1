"""How a way of choosing a cutoff performs in other people, over many splits of the data."""

from dataclasses import astuple, dataclass
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import metrics
from thyrolib.cutoff.bayes.exact import ExactPosterior, posterior_of
from thyrolib.cutoff.classical import ClassicalCutoff, choose
from thyrolib.cutoff.risks import measures
from thyrolib.cutoff.sample import Sample
from thyrolib.errors import InputError
from thyrolib.options import require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import generator, seed_sequence

_ROWS_IN_ALL = 4_000_000  # over all the repeats, by default


@dataclass(frozen=True, eq=False, repr=False)
class RepeatedValidation:
    """What `repeated_validation` returns.

    Attributes
    ----------
    sample
        All the rows used.
    cutoffs
        The cutoff chosen in each training set.
    tables
        Each one's 2 × 2 table among the people held out.
    """

    sample: Sample
    cutoffs: NDArray[np.float64]
    tables: tuple[metrics.Confusion, ...]

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """The cutoffs' median, then the rows of `RiskTable.summary` for all held-out results.

        ``low`` and ``high`` span the central share of the splits, so they include the doubt about
        the cutoff. They are never narrower than the interval that a cohort of this size allows.
        The first row is not an interval for the true cutoff: training sets overlap, and so agree
        more than new cohorts would.
        """
        cells = np.array([astuple(table) for table in self.tables])
        table = measures(
            metrics.Confusion(*cells.sum(0) * self.sample.marker.size / cells.sum()), level
        )
        hits, alarms, misses, rejections = cells.T
        with np.errstate(divide="ignore", invalid="ignore"):
            ppv, missed = hits / (hits + alarms), misses / (misses + rejections)
            each = [
                ppv,
                missed,
                ppv / missed,
                hits / (hits + misses),
                rejections / (rejections + alarms),
            ]
        spread, tails = pd.DataFrame(each, table.index), metrics.tails(level)
        table["low"] = np.fmin(table["low"], spread.quantile(tails[0], 1, interpolation="lower"))
        table["high"] = np.fmax(table["high"], spread.quantile(tails[1], 1, interpolation="higher"))
        cutoffs = [np.quantile(self.cutoffs, [0.5, *tails])]
        return pd.concat(
            [pd.DataFrame(cutoffs, ["Cutoff (spread of the splits)"], table.columns), table]
        )

    def __repr__(self) -> str:
        return f"{self.sample}\nOver {self.cutoffs.size} splits:\n{self.summary()}"


def repeated_validation(
    fit: ExactPosterior | ClassicalCutoff,
    *,
    training_share: float = 0.7,
    repeats: int | None = None,
    seed: int = 0,
) -> RepeatedValidation:
    """Choose the cutoff again in many random training sets, and test each in the other people.

    Parameters
    ----------
    fit
        A Bayesian, Youden, PSI or targeted cutoff. Its data, and its prior or target, are used.
        Each row must be a different person.
    training_share
        The share of each outcome's rows that chooses the cutoff.
    repeats
        The number of splits: by default 400, falling to 10 for the largest cohorts.
    seed
        For the splits.
    """
    if not isinstance(fit, ExactPosterior | ClassicalCutoff):
        raise InputError(
            f"fit must be an unadjusted cutoff, but it is a {type(fit).__name__}. Give the result "
            "of exact_posterior, youden_cutoff, psi_cutoff or targeted_cutoff."
        )
    if repeats is None:
        repeats = int(np.clip(_ROWS_IN_ALL // fit.sample.marker.size, 10, 400))
    require_count(repeats, 2, "repeats")
    seeds = seed_sequence(seed).spawn(repeats)
    results = run_tasks(partial(_one_split, fit, training_share), seeds, label="Splits")
    if not (usable := [result for result in results if result]):
        raise InputError(
            "Validation needs a marker that varies in the training sets, but it does in none. Use "
            "more data or a higher training_share."
        )
    cutoffs, tables = zip(*usable, strict=True)
    return RepeatedValidation(fit.sample, np.array(cutoffs), tables)


def hold_out(
    outcome: NDArray[np.bool_], training_share: float, rng: np.random.Generator
) -> list[NDArray[np.intp]]:
    """The rows left out of a random training set: the events, then the non-events."""
    if not 0 < training_share < 1:
        raise InputError(
            f"training_share must lie between 0 and 1, but it is {training_share}. "
            "For 70%, give 0.7."
        )
    classes = [rng.permutation(np.flatnonzero(side)) for side in (outcome, ~outcome)]
    held_out = [rows[max(round(training_share * rows.size), 1) :] for rows in classes]
    if (smaller := min(rows.size for rows in held_out)) < 2:
        raise InputError(
            "Validation needs at least 2 held-out people with each outcome, but "
            f"{classes[0].size} events and {classes[1].size} non-events leave {smaller}. "
            "Use more data or a lower training_share."
        )
    return held_out


def _one_split(
    fit: ExactPosterior | ClassicalCutoff, training_share: float, seed: np.random.SeedSequence
) -> tuple[float, metrics.Confusion] | None:
    sample = fit.sample
    held_out = np.concatenate(hold_out(sample.outcome, training_share, generator(seed)))
    marker, outcome = np.delete(sample.marker, held_out), np.delete(sample.outcome, held_out)
    if not np.ptp(marker):
        return None
    training = Sample.of(marker, outcome, sample.direction)
    if isinstance(fit, ClassicalCutoff):
        cutoff = choose(training, fit.criterion, fit.target).cutoff
    else:
        cutoff = posterior_of(training, fit.prior).cutoff
    score, threshold = sample.sign * sample.marker[held_out], sample.sign * cutoff
    return cutoff, metrics.confusion(score, sample.outcome[held_out], threshold=threshold)
