"""Reference limits as a smooth function of age."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from thyrolib.cautions import Caution
from thyrolib.censoring import MEASURED
from thyrolib.columns import OLDEST_AGE, as_floats, require_aligned
from thyrolib.errors import InputError
from thyrolib.intervals import mixture
from thyrolib.intervals.checks import (
    ADVISED_INDIRECT_RESULTS,
    check_for_indirect_method,
    peak_cautions,
)
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable
from thyrolib.intervals.core.tabulation import Rows, tabulate
from thyrolib.intervals.estimation import checked_percentiles
from thyrolib.intervals.mixture.age_model import AgeGroups, AgeModel, fit_age_model
from thyrolib.intervals.mixture.bins import make_bins
from thyrolib.intervals.mixture.families import ALONE
from thyrolib.intervals.mixture.model import through_limits, uncertainty_cautions
from thyrolib.intervals.result import Percentiles
from thyrolib.metrics import tails
from thyrolib.seeds import generator

_FEWEST_GROUPS, _MOST_GROUPS, _RESULTS_PER_GROUP = 5, 80, 100
# An age has limits if results lie close on both sides of it, and enough of them nearby.
_WIDEST_GAP, _WIDEST_GAP_PER_YEAR = 1.01, 0.1
_WIDEST_GAP_AT_BIRTH = 0.1
_FEWEST_NEARBY = 10
_MOST_EFFECTIVE_PER_GROUP = 5000


@dataclass(frozen=True, eq=False, repr=False)
class AgeCurve:
    """Reference limits by age, as returned by `estimate_by_age`.

    Attributes
    ----------
    age_range
        The youngest and oldest age that have limits. Nothing is extrapolated beyond them.
    spans
        The ranges of age that have limits: several, if the results leave gaps.
    n, n_missing
        Results fitted, and rows dropped for a missing result or age.
    cautions
        Reasons, in plain words, not to trust the curves.
    """

    age_range: tuple[float, float]
    percentiles: Percentiles
    n: int
    n_missing: int
    cautions: tuple[Caution, ...]
    model: AgeModel
    assay_range: tuple[float, float]
    spans: tuple[tuple[float, float], ...]

    def limits(self, ages: ArrayLike, *, level: float = 0.90) -> pd.DataFrame:
        """The limits and the healthy median at each age, with their confidence intervals.

        The columns are lower, median and upper, each also with ``_low`` and ``_high``. A value is
        NaN at ages without results, beyond the assay's range, or if it was not asked for.
        """
        tails(level)  # refuses a bad level even if no age is in range
        asked = np.atleast_1d(np.asarray(ages, dtype=float))
        distinct, rows = np.unique(asked, return_inverse=True)
        percentiles = np.array([self.percentiles[0], 50, self.percentiles[1]], dtype=float)
        wanted = ~np.isnan(percentiles)
        z_scores = special.ndtri(percentiles[wanted] / 100)
        found = np.full((len(distinct), 3, 3), np.nan)
        for row, age in zip(found, distinct, strict=True):
            if any(youngest <= age <= oldest for youngest, oldest in self.spans):
                posterior = self.model.posterior_at(age)
                row[wanted, 0] = posterior.healthy_values(z_scores)
                row[wanted, 1:] = posterior.credible_values(z_scores, level)
        found[(found < self.assay_range[0]) | (found > self.assay_range[1])] = np.nan
        names = [a + b for a in ("lower", "median", "upper") for b in ("", "_low", "_high")]
        return pd.DataFrame(found[rows].reshape(-1, 9), pd.Index(asked, name="age"), names)

    def __repr__(self) -> str:
        youngest, oldest = self.age_range
        head = f"Reference limits for ages {youngest:g} to {oldest:g} (mixture, n = {self.n:,})"
        return "\nCaution: ".join([head, *self.cautions])


def estimate_by_age(
    values: ArrayLike,
    ages: ArrayLike,
    *,
    percentiles: Percentiles = (2.5, 97.5),
    censoring: ArrayLike | None = None,
    detection_limit: float | None = None,
    steps: ArrayLike | None = None,
) -> AgeCurve:
    """Estimate reference limits that change smoothly with age, by the mixture method.

    The healthy part and the shares of the sick follow splines, whose smoothness the data chooses
    age by age. ``ages`` are in years, with fractions for young children; the other arguments are
    those of `estimate`. It needs at least 1,000 results. The curves cannot follow changes within
    the first weeks of life unless only infants are fitted.
    """
    percentiles = checked_percentiles(percentiles)
    require_aligned(values=values, ages=ages, censoring=censoring)
    given = Rows.of(values, censoring=censoring, detection_limit=detection_limit, steps=steps)
    numbers, sides = given.numbers, given.sides
    years = _checked_ages(ages, len(numbers))
    complete = ~np.isnan(numbers + years)
    numbers, sides, years = numbers[complete], sides[complete], years[complete]
    if len(numbers) < ADVISED_INDIRECT_RESULTS:
        raise InputError(
            f"Too few results: limits by age need at least {ADVISED_INDIRECT_RESULTS:,} with an "
            f"age, got {len(numbers)}. Use estimate for all ages together."
        )
    table = given.only(complete).unrounded_table()
    spans = _spans(years)
    cautions = tuple(check_for_indirect_method(table))

    # Hand the table's cells back to the rows by rank. Ties are shuffled from a fixed order, so that
    # neither age nor row order decides them.
    rng = generator(0)
    rows = rng.permutation(np.lexsort((years, numbers, sides)))
    years = years[rows[np.lexsort((sides[rows], numbers[rows]))]]
    cells = np.repeat(np.arange(len(table.values) + 2), _cell_counts(table))
    members = _age_groups(years)
    groups = _histograms(table, cells, years, members)
    adjusted, trends = _without_trends(table, cells, members, groups, rng)
    pooled = mixture.fit(adjusted)
    sizes = np.minimum(ALONE.worth * groups.sizes, _MOST_EFFECTIVE_PER_GROUP)
    model = fit_age_model(replace(groups, sizes=sizes), pooled.posterior, trends)

    cautions += (*pooled.cautions, *peak_cautions(adjusted, pooled))
    cautions += _uncertain_ages(model, percentiles, spans)
    n_missing, assay_range = int((~complete).sum()), (table.below_limit, table.above_limit)
    age_range = spans[0][0], spans[-1][1]
    return AgeCurve(age_range, percentiles, table.n, n_missing, cautions, model, assay_range, spans)


def _uncertain_ages(
    model: AgeModel, percentiles: Percentiles, spans: tuple[tuple[float, float], ...]
) -> tuple[Caution, ...]:
    shares = np.array([p / 100 for p in percentiles if p is not None])
    uncertain = []
    for age in model.groups.ages:
        if any(youngest <= age <= oldest for youngest, oldest in spans):
            posterior = model.posterior_at(age)
            if uncertainty_cautions(posterior, through_limits(posterior), shares):
                uncertain.append(age)
    if not uncertain:
        return ()
    first, last = round(uncertain[0]), round(uncertain[-1])
    ages = f"age {first}" if first == last else f"some ages from {first} to {last}"
    sentence = (
        f"At {ages}, these results cannot tell the healthy from the sick. Read the limits with "
        "their confidence intervals."
    )
    return (Caution("uncertain limit", sentence),)


def _spans(years: Floats) -> tuple[tuple[float, float], ...]:
    """The ranges of age that the results cover."""
    ages, counts = np.unique(years, return_counts=True)
    reach = np.maximum(_WIDEST_GAP, _WIDEST_GAP_PER_YEAR * ages)
    first, last = (np.searchsorted(ages, ages + side * reach) for side in (-1, 1))
    running = np.append(0, np.cumsum(counts))
    covered = running[last] - running[first] >= _FEWEST_NEARBY
    ages, reach = ages[covered], reach[covered]
    # An infant changes within weeks. A bare 0, though, may stand for the whole first year.
    widest = np.minimum(
        reach[1:], np.where(ages[:-1] > 0, ages[:-1] + _WIDEST_GAP_AT_BIRTH, np.inf)
    )
    runs = np.split(ages, np.flatnonzero(np.diff(ages) > widest) + 1)
    return tuple((float(run[0]), float(run[-1])) for run in runs)


def _checked_ages(ages: ArrayLike, length: int) -> Floats:
    if np.shape(ages) != (length,):
        raise InputError(f"ages must have one entry per value ({length}), got {np.shape(ages)}.")
    years = as_floats(ages, "ages must be numbers of years", "Convert them first.")
    if (impossible := years[(years < 0) | (years > OLDEST_AGE)]).size:
        raise InputError(
            f"ages must lie between 0 and {OLDEST_AGE} years, got {impossible[0]:g}. Set codes "
            "for an unknown age to NaN."
        )
    return years


def _cell_counts(table: FrequencyTable) -> Counts:
    return np.concatenate([[table.n_below], table.counts, [table.n_above]])


def _age_groups(years: Floats) -> Counts:
    """Number each row's age group; groups are narrow in age where results allow."""
    distinct, rows, counts = np.unique(years, return_inverse=True, return_counts=True)
    if len(distinct) >= _FEWEST_GROUPS:
        root = np.sqrt(distinct)
        position = 0.5 * (np.cumsum(counts) - counts / 2) / len(years)
        position += 0.5 * (root - root[0]) / np.ptp(root)
        wanted = min(len(years) // _RESULTS_PER_GROUP, _MOST_GROUPS)
        members = np.unique((position * wanted).astype(int), return_inverse=True)[1][rows]
        if members.max() + 1 >= _FEWEST_GROUPS:
            return members
    raise InputError(
        "The results cover too few ages for a curve. Use estimate on each age band instead."
    )


def _histograms(table: FrequencyTable, cells: Counts, years: Floats, members: Counts) -> AgeGroups:
    bins = []
    for group in range(members.max() + 1):
        counts = np.bincount(cells[members == group], minlength=len(table.values) + 2)
        own = replace(table, n_below=counts[0], counts=counts[1:-1], n_above=counts[-1])
        bins.append(make_bins(own, most=32))
    sizes = np.bincount(members).astype(float)
    return AgeGroups(np.bincount(members, years) / sizes, sizes, bins)


def _without_trends(
    table: FrequencyTable,
    cells: Counts,
    members: Counts,
    groups: AgeGroups,
    rng: np.random.Generator,
) -> tuple[FrequencyTable, Floats]:
    """All results with their rough age trends divided out, and those trends."""
    edges = np.concatenate([table.edges[:1], table.edges, table.edges[-1:]])
    unrounded = edges[cells] + np.diff(edges)[cells] * rng.uniform(0.01, 0.99, len(cells))
    logs = np.log(unrounded)
    quartiles = pd.Series(logs).groupby(members).quantile(np.array([0.25, 0.5, 0.75])).unstack()
    first, median, third = quartiles.to_numpy().T
    # A small group's own spread is mostly noise, so its neighbours' count as well.
    spread = np.log(np.maximum(third - first, np.median(third - first) / 3))
    position = np.cumsum(groups.sizes) - groups.sizes / 2
    near = np.exp(-np.abs(position[:, None] - position) / (3 * _RESULTS_PER_GROUP)) * groups.sizes
    rough = np.array([median, near @ spread / near.sum(axis=1)])
    centre = np.average(rough, axis=1, weights=groups.sizes)
    trends = rough - centre[:, None]
    shift, stretch = trends[:, members]
    adjusted = np.exp(centre[0] + (logs - centre[0] - shift) / np.exp(stretch))
    sides = np.select([cells == 0, cells == len(edges) - 2], [-1, 1], MEASURED)
    return tabulate(adjusted, censoring=sides)[0], trends
