"""What the same patients' other tests say about who is sick.

The idea is that of latent abnormal values exclusion. Here the data chooses the tests and how many
patients to set aside, and a companion counts only for what the result itself does not predict of
it. So among the healthy, being set aside has nothing to do with the result: all share one shape.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from thyrolib.cautions import Caution
from thyrolib.censoring import Results
from thyrolib.columns import require_aligned
from thyrolib.compiling import compiled
from thyrolib.errors import InputError
from thyrolib.intervals.core.frequency import Counts, Floats
from thyrolib.intervals.hidden_scale import GOLDEN_RATIO, HiddenScale, is_lopsided, is_piled
from thyrolib.intervals.reflex import Trigger, reflex_cautions

# A companion's z-scores at some rows; NaN where it was not measured.
Lookup = Callable[[Counts], Floats]

_MOST_ROWS_TO_LEARN_FROM = 20_000
_ROWS_TO_SEE_A_SHAPE = 2000
_BANDS_PER_SD, _MOST_EXPLAINED = 5, 0.6
_FEWEST_PAIRS = 50
_USUAL_WITHIN, _FEW_SICK_WITHIN = 2, 1.5  # SDs
_BEYOND_CHANCE = 3.2  # standard errors; a panel tries some forty signs
_MOST_CORRELATION = 0.75  # a closer companion measures the same thing again
_HARMLESS_SLOPE, _HARMLESS_BEND = 0.23, 0.1  # selecting on such a companion hardly moves a limit
_ODD_FROM, _ODD_RANGE = 1.25, 2.0  # SDs over which a result goes from usual to wholly odd
_TRIMMED_AT, _TRIMMED_SD = 2.3, 0.93  # the second is the SD of a standard normal trimmed so
_LEAST_SCATTER = 0.3  # where nearly all of a companion's results are one value
_TESTS_FOR_HALF_THE_REACH = 2
# The shares of patients, the most suspect first, that may be set aside.
_SET_ASIDE = np.array([0.5, 0.45, 0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.06, 0.03, 0.01])
_TREND_BEYOND_CHANCE = 1.5
_NEGLIGIBLE_ODDNESS = 0.003  # per patient
_FEWEST_KEPT = 200
_MOST_NAMED = 4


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
    without
        The limits without companions, as `IntervalFit.limit_texts` gives them.
    """

    helped: dict[str, float]
    related: tuple[str, ...]
    too_close: tuple[str, ...]
    set_aside: float
    without: tuple[str, str]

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
    """

    levels: Counts
    reach: float
    helped: dict[str, float]
    related: tuple[str, ...]
    too_close: tuple[str, ...]
    cautions: tuple[Caution, ...] = ()

    def flagged(self, z_scores: Floats, counts: Counts) -> np.ndarray:
        """Which rows to set aside: level after level, until odd results no longer rise with it."""
        odd, size = _oddness(np.abs(np.nan_to_num(z_scores))), len(_SET_ASIDE) + 1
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
            beyond_chance = trend > _TREND_BEYOND_CHANCE * np.sqrt(max(variance, 0) * spread)
            if not beyond_chance or trend < _NEGLIGIBLE_ODDNESS * left:
                break
            top -= 1
        return self.levels >= top

    def effect(self, set_aside: float, without: tuple[str, str]) -> CompanionEffect:
        """What to tell the user."""
        helped = self.helped if set_aside else {}
        return CompanionEffect(helped, self.related, self.too_close, set_aside, without)


class _Link(NamedTuple):
    """How a companion follows the result in health, and what its odd values say."""

    slope: float
    bend: float
    centre: float
    scatter: float
    usual: Floats
    weights: Floats

    def signs(self, companion: Floats, own: Floats) -> Floats:
        """How much odder than usual the companion is, below and above; 0 where it is missing."""
        return _signs(
            companion - self.bend * np.minimum(own**2, 9),
            own,
            self.slope,
            self.centre,
            self.scatter,
            self.usual,
        )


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
    sampled, tests_had = own[sample], np.zeros(len(sample))
    score, evidence = np.zeros(len(rows)), {}
    related, too_close = [], []
    usual = np.abs(sampled) < _USUAL_WITHIN
    glance = evenly_chosen(np.flatnonzero(usual), _ROWS_TO_SEE_A_SHAPE)
    for name, lookup in companions.items():
        other = lookup(sample)
        seen = other[glance]
        seen = np.sort(seen[~np.isnan(seen)])
        if len(seen) < len(glance) / 4:  # a rare test
            seen = np.sort(other[usual & ~np.isnan(other)])
        piled = is_piled(seen)
        if piled and _follows_from(sampled, other):
            too_close.append(name)
            continue
        hidden = _hidden_scale(sampled, other) if piled or is_lopsided(seen) else None
        other = hidden.scores(other, sampled) if hidden else other
        link, correlation, strength = _link(sampled, other)
        if abs(correlation) > _MOST_CORRELATION:
            too_close.append(name)
        # A hidden scale may take disease for health, so its silence does not count against disease.
        elif link and (link.weights.any() or (strength > _BEYOND_CHANCE and not hidden)):
            related.append(name)
            tests_had += ~np.isnan(other)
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
    return Suspicion(levels, reach, helped, tuple(related), tuple(too_close))


class Scale(NamedTuple):
    """A centre and an SD from the quartiles, on the log scale if that is the more symmetric."""

    logged: Any
    centre: Any
    sd: Any

    @classmethod
    def of(cls, values: Floats, counts: Counts | None = None) -> Self:
        """The scale of these results. If they do not vary, all its scores are NaN."""
        if counts is None:
            distinct, totals = np.unique(values[~np.isnan(values)], return_counts=True)
        else:
            rows = np.flatnonzero(~np.isnan(values) & (counts > 0))
            distinct, members = np.unique(values[rows], return_inverse=True)
            totals = np.bincount(members, counts[rows])
        if len(distinct) < 2:
            return cls(False, np.nan, np.nan)
        middles = (np.cumsum(totals) - totals / 2) / totals.sum()
        first, median, third = np.interp([0.25, 0.5, 0.75], middles, distinct)
        # Where both scales are about as symmetric, the logarithm suits more tests.
        lean = (third - first) / 50
        logged = first > 0 and median < (np.sqrt(first * third) + (first + third) / 2) / 2 + lean
        if logged:
            first, median, third = np.log([first, median, third])
        return cls(logged, median, (third - first) / 1.349)

    def scores(self, values: Floats) -> Floats:
        """Rough z-scores, within ±8. The fields may be arrays, row for row with ``values``."""
        scaled = np.where(self.logged, np.log(np.maximum(values, 1e-300)), values)
        return np.clip((scaled - self.centre) / self.sd, -8, 8)


def robust_scores(values: Floats, counts: Counts | None = None) -> Floats:
    """The values' z-scores on their own `Scale`."""
    return Scale.of(values, counts).scores(values)


def _hidden_scale(own: Floats, other: Floats) -> HiddenScale | None:
    """The scale for a companion that is far from a bell, and follows the result in health.

    Any other keeps its own scores, since ranks would only blunt a marker such as an antibody.
    """
    usual = (np.abs(own) < _USUAL_WITHIN) & ~np.isnan(other)
    own, other = own[usual], other[usual]
    if len(own) < _FEWEST_PAIRS:
        return None
    scale = HiddenScale(other, own)
    if abs(scale.slope) < _HARMLESS_SLOPE:
        return None
    # Mild disease ties a companion to the result too, but on one side only.
    varied = other != np.median(other)
    halves = [half for half in (own < 0, own > 0) if varied[half].sum() >= _FEWEST_PAIRS]
    slopes = [scale.slope, *(HiddenScale(other[half], own[half]).slope for half in halves)]
    return scale if min(slopes) > _HARMLESS_SLOPE or max(slopes) < -_HARMLESS_SLOPE else None


def _follows_from(own: Floats, other: Floats) -> bool:
    """Whether the result all but settles the companion, along any curve, as it does its flag."""
    rows = (np.abs(own) < _TRIMMED_AT) & ~np.isnan(other)
    bands = ((own[rows] + _TRIMMED_AT) * _BANDS_PER_SD).astype(int)
    centred = other[rows] - other[rows].mean()
    explained = np.sum(np.bincount(bands, centred) ** 2 / np.maximum(np.bincount(bands), 1))
    return bool(explained > _MOST_EXPLAINED * (centred @ centred))


def _link(own: Floats, other: Floats) -> tuple[_Link | None, float, float]:
    """A companion's link, with its correlation among usual results and that in standard errors."""
    paired = ~np.isnan(other)
    own, other = own[paired], other[paired]
    central = np.abs(own) < _USUAL_WITHIN
    if central.sum() < _FEWEST_PAIRS:
        return None, 0.0, 0.0
    x, bend = own[central], _bend_in_health(own, other)
    slope, centre, scatter, strength = _line_in_health(x, other[central] - bend * x**2)
    link = _Link(slope, bend, centre, scatter, np.zeros(2), np.zeros(2))
    signs, odd = link.signs(other, own), _oddness(np.abs(own))
    # Disease in this test alone also takes a patient off the line, though the companion stays
    # ordinary. Setting such patients aside would leave just the sick who look most healthy.
    plain = link._replace(slope=0.0, bend=0.0, scatter=np.hypot(slope, scatter))
    least = np.minimum(signs, plain.signs(other, own))
    if bend:
        least = np.minimum(least, link._replace(bend=0.0).signs(other, own))
    odd_in_itself = _strengths(np.where(odd > 0, least, signs), odd)
    strengths = _strengths(signs, odd)
    weights = strengths * (strengths > _BEYOND_CHANCE) * (odd_in_itself > _TREND_BEYOND_CHANCE)
    link = link._replace(usual=signs @ central / central.sum(), weights=weights)
    return link, slope / np.hypot(slope, scatter), strength


def _strengths(signs: Floats, odd: Floats) -> Floats:
    """How closely each sign goes with odd results, in standard errors."""
    centred, odd = signs - signs.mean(axis=1, keepdims=True), odd - odd.mean()
    return centred @ odd / np.sqrt(centred**2 @ odd**2 + 1e-9)


def _bend_in_health(own: Floats, other: Floats) -> float:
    """How much the companion curves with the result where few are sick, if it clearly does."""
    inner = np.abs(own) < _FEW_SICK_WITHIN
    own, other = own[inner], other[inner]
    slope, centre, _, _ = _line_in_health(own, other)
    bend, _, _, strength = _line_in_health(own**2, other - centre - slope * own)
    return bend if strength > _BEYOND_CHANCE and abs(bend) > _HARMLESS_BEND else 0.0


@compiled(nogil=True, error_model="numpy")
def _signs(
    y: Floats, x: Floats, slope: float, centre: float, scatter: float, usual: Floats
) -> Floats:
    signs = np.zeros((2, len(x)))
    for i in range(len(x)):
        residual = (y[i] - centre - slope * min(max(x[i], -3), 3)) / scatter
        if not np.isnan(residual):
            signs[0, i] = min(max(-residual - _ODD_FROM, 0), _ODD_RANGE) - usual[0]
            signs[1, i] = min(max(residual - _ODD_FROM, 0), _ODD_RANGE) - usual[1]
    return signs


@compiled(nogil=True, error_model="numpy")
def _line_in_health(x: Floats, y: Floats) -> tuple[float, float, float, float]:
    """The slope, intercept and scatter of y on x, and the slope in standard errors.

    Points far from the line are left out, or the sick would tilt it and so hide themselves.
    """
    slope, centre, scatter, strength = 0.0, 0.0, 1.0, 0.0
    for _ in range(4):
        n = sx = sy = sxx = sxy = syy = 0.0
        for i in range(len(x)):
            if abs(y[i] - centre - slope * x[i]) < _TRIMMED_AT * scatter:
                n, sx, sy = n + 1, sx + x[i], sy + y[i]
                sxx, sxy, syy = sxx + x[i] ** 2, sxy + x[i] * y[i], syy + y[i] ** 2
        if n < _FEWEST_PAIRS / 2:
            break
        sxx, sxy, syy = sxx - sx * sx / n + 1e-9, sxy - sx * sy / n, syy - sy * sy / n
        slope = sxy / sxx
        centre = (sy - slope * sx) / n
        scatter = max(np.sqrt(max(syy - slope * sxy, 0) / n) / _TRIMMED_SD, _LEAST_SCATTER)
        strength = abs(slope) * np.sqrt(sxx) / scatter * _TRIMMED_SD**2
    return slope, centre, scatter, strength


def _oddness(z_scores: Floats) -> Floats:
    return np.minimum(np.maximum(z_scores - _ODD_FROM, 0), _ODD_RANGE)


def evenly_chosen(entries: np.ndarray, most: int) -> np.ndarray:
    """At most so many entries, by golden-ratio strides, which follow no cycle in the rows."""
    if len(entries) <= most:
        return entries
    return entries[np.sort((np.arange(most) * GOLDEN_RATIO % 1 * len(entries)).astype(int))]
