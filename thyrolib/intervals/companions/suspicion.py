"""Ranking patients by how strongly their other tests point to disease."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from thyrolib.cautions import Caution
from thyrolib.censoring import Results
from thyrolib.columns import require_aligned
from thyrolib.errors import InputError
from thyrolib.intervals.companions.hidden_scale import is_lopsided, is_piled
from thyrolib.intervals.companions.links import (
    BEYOND_CHANCE,
    TREND_BEYOND_CHANCE,
    USUAL_WITHIN,
    find_link,
    follows_from,
    hidden_scale,
    oddness,
)
from thyrolib.intervals.companions.reflex import Trigger, reflex_cautions
from thyrolib.intervals.companions.scale import evenly_chosen, robust_scores
from thyrolib.intervals.core.frequency import Counts, Floats

# A companion's z-scores at some rows; NaN where it was not measured.
Lookup = Callable[[Counts], Floats]

_MOST_ROWS_TO_LEARN_FROM = 20_000
_ROWS_TO_SEE_A_SHAPE = 2000
_MOST_CORRELATION = 0.75  # a closer companion measures the same thing again
_TESTS_FOR_HALF_THE_REACH = 2
# The shares of patients, the most suspect first, that may be set aside.
_SET_ASIDE = np.array([0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.06, 0.03, 0.01])
_NEGLIGIBLE_ODDNESS = 0.003  # per patient
_FEWEST_KEPT = 200
_MOST_NAMED = 4
_TAIL_FROM, _SURE_SLOPE = 0.7, 2  # a normal score, and standard errors
_FOLLOWED = 0.5, 0.9  # the tail's slope over the others', from not at all to fully followed


@dataclass(frozen=True)
class CompanionEffect:
    """What the same patients' other tests did for a fit.

    Attributes
    ----------
    helped
        The tests that pointed to sick patients, each with its share of the evidence, largest first.
    related
        All tests that have to do with this one. The more there are, the less likely it is that a
        long tail which shows in none of them is disease.
    too_close
        The tests that were left unused, since they follow this one too closely in health.
    set_aside
        The share of patients whose results were kept from shaping the healthy part.
    without, limits_without
        The limits without companions: as `IntervalFit.limit_texts` gives them, and as numbers.
    """

    helped: dict[str, float]
    related: tuple[str, ...]
    too_close: tuple[str, ...]
    set_aside: float
    without: tuple[str, str]
    limits_without: tuple[float, float]

    def __str__(self) -> str:
        alone = f"Without them the limits would be {self.without[0]} and {self.without[1]}."
        if self.helped:
            named = [f"{name} ({share:.0%})" for name, share in self.helped.items()]
            more = f" and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
            return (
                f"Other tests set aside {self.set_aside:.0%} of the patients, on evidence from "
                f"{', '.join(named[:_MOST_NAMED])}{more}. {alone}"
            )
        if self.related:
            return f"Other tests set no patient aside ({len(self.related)} related). {alone}"
        return "The other tests said nothing about who is sick."


@dataclass(frozen=True, eq=False)
class Suspicion:
    """How strongly each row's other tests point to disease, as a level from 0.

    ``reach``, from 0 to 1, grows with the number of related tests that patients have.
    ``followed``, from 0 to 1, is how far the companions keep following the result into its low and
    its high tail, as they do into a healthy one.
    """

    levels: Counts
    reach: float
    helped: dict[str, float]
    related: tuple[str, ...]
    too_close: tuple[str, ...]
    followed: tuple[float, float] = (0.0, 0.0)
    cautions: tuple[Caution, ...] = ()

    def flagged(self, z_scores: Floats, counts: Counts) -> np.ndarray:
        """Which rows to set aside: level after level, until odd results no longer rise with it."""
        odd, size = oddness(np.abs(np.nan_to_num(z_scores))), len(_SET_ASIDE) + 1
        counts = counts * ~np.isnan(z_scores)
        n, total, squares = (np.bincount(self.levels, counts * odd**k, size) for k in range(3))
        top = size
        while top > 1 and n[: top - 1].sum() >= max(_FEWEST_KEPT, n.sum() / 4):
            left = n[:top].sum()
            # The more suspect a level, the more it is expected to hold, as with any tail.
            rarity = -np.log(1 - (np.cumsum(n[:top]) - n[:top] / 2) / (left + 1))
            rarity -= n[:top] @ rarity / left
            variance = squares[:top].sum() / left - (total[:top].sum() / left) ** 2
            trend, spread = total[:top] @ rarity, n[:top] @ rarity**2
            beyond_chance = trend > TREND_BEYOND_CHANCE * np.sqrt(max(variance, 0) * spread)
            if not beyond_chance or trend < _NEGLIGIBLE_ODDNESS * left:
                break
            top -= 1
        return self.levels >= top

    def effect(
        self, set_aside: float, without: tuple[str, str], limits: tuple[float, float]
    ) -> CompanionEffect:
        """What to tell the user."""
        helped = self.helped if set_aside else {}
        return CompanionEffect(helped, self.related, self.too_close, set_aside, without, limits)


def suspicion_from_table(values: Any, numbers: Floats, companions: Any) -> Suspicion:
    """`suspicion` for a user's table, whose rows go with ``values`` (read as ``numbers``)."""
    try:
        table = pd.DataFrame(companions)
    except (TypeError, ValueError):
        table = pd.DataFrame()
    if len(table) != len(numbers) or table.columns.has_duplicates:
        raise InputError(
            f"companions must be a table with one row per value ({len(numbers)}) and one column "
            f"per test, but it has {len(table)} rows and the columns {list(table.columns)[:10]}."
        )
    if isinstance(companions, pd.DataFrame | pd.Series):
        require_aligned(values=values, companions=companions.index)
    scores = {
        str(name): robust_scores(Results.of(column, f"Column {name!r} of companions").values)
        for name, column in table.items()
    }
    ordered = ~np.isnan(numbers)
    triggers = [] if ordered.all() else [Trigger(name, z, ordered) for name, z in scores.items()]
    return replace(
        suspicion(robust_scores(numbers), {name: z.take for name, z in scores.items()}),
        cautions=reflex_cautions("This test", int(ordered.sum()), triggers),
    )


def suspicion(own: Floats, companions: Mapping[str, Lookup]) -> Suspicion:
    """Learn which companions are odd when this test is, and rank the rows by them."""
    rows = np.flatnonzero(~np.isnan(own))
    sample = evenly_chosen(rows, _MOST_ROWS_TO_LEARN_FROM)
    sampled, tests_had, predicted = own[sample], np.zeros(len(sample)), np.zeros(len(sample))
    score, evidence = np.zeros(len(rows)), {}
    related, too_close = [], []
    usual = np.abs(sampled) < USUAL_WITHIN
    glance = evenly_chosen(np.flatnonzero(usual), _ROWS_TO_SEE_A_SHAPE)
    for name, lookup in companions.items():
        other = lookup(sample)
        seen = other[glance]
        seen = np.sort(seen[~np.isnan(seen)])
        if len(seen) < len(glance) / 4:  # a rare test
            seen = np.sort(other[usual & ~np.isnan(other)])
        piled = is_piled(seen)
        if piled and follows_from(sampled, other):
            too_close.append(name)
            continue
        hidden = hidden_scale(sampled, other) if piled or is_lopsided(seen) else None
        other = hidden.scores(other, sampled) if hidden else other
        link, correlation, strength = find_link(sampled, other)
        # A hidden scale may take disease for health, so its silence does not count against disease.
        vouches = strength > BEYOND_CHANCE and not hidden
        if abs(correlation) > _MOST_CORRELATION:
            too_close.append(name)
        elif link and (link.weights.any() or vouches):
            related.append(name)
            tests_had += ~np.isnan(other)
            if vouches:
                predicted += link.prediction(other)
            if link.weights.any():
                evidence[name] = float(link.weights @ link.weights)
                if sample is not rows:
                    other = hidden.scores(lookup(rows), own[rows]) if hidden else lookup(rows)
                score += link.weights @ link.signs(other, own[rows])
    levels = np.zeros(len(own), np.int64)
    if evidence:
        cuts = np.quantile(evenly_chosen(score, _MOST_ROWS_TO_LEARN_FROM), 1 - _SET_ASIDE)
        levels[rows] = np.searchsorted(np.maximum(cuts, 0), score)
    reach = float(np.sum(tests_had / (tests_had + _TESTS_FOR_HALF_THE_REACH)) / max(len(sample), 1))
    ranked = sorted(evidence, key=evidence.__getitem__, reverse=True)
    helped = {name: evidence[name] / sum(evidence.values()) for name in ranked}
    found = Suspicion(levels[sample], reach, helped, tuple(related), tuple(too_close))
    kept = ~found.flagged(sampled, np.ones(len(sample), np.int64))
    return replace(found, levels=levels, followed=_followed(sampled[kept], predicted[kept]))


def _followed(own: Floats, predicted: Floats) -> tuple[float, float]:
    """Compare how ``predicted`` rises with the result's rank in each tail, and outside it."""
    if not predicted.any():
        return 0.0, 0.0
    _, members, counts = np.unique(own, return_inverse=True, return_counts=True)
    scores = special.ndtri((np.cumsum(counts) - counts / 2) / len(own))[members]

    def slope(rows: np.ndarray) -> tuple[float, float]:
        """With its standard error."""
        x = scores[rows] - scores[rows].sum() / max(rows.sum(), 1)
        return x @ predicted[rows] / (x @ x + 1e-9), predicted.std() / np.sqrt(x @ x + 1e-9)

    def share(tail: np.ndarray) -> float:
        (outer, error), (inner, _) = slope(tail), slope(~tail)
        ratio = outer / max(inner, 1e-9) * (outer > _SURE_SLOPE * error)
        return float(np.interp(ratio, _FOLLOWED, (0, 1)))

    return share(scores < -_TAIL_FROM), share(scores > _TAIL_FROM)
