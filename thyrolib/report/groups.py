"""Fitting a test for everyone and by sex and age, and deciding which intervals to report."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from thyrolib import intervals
from thyrolib.errors import InputError
from thyrolib.intervals import ConfidenceInterval, IntervalFit
from thyrolib.intervals.estimation import ADVISED_INDIRECT_RESULTS, FEWEST_INDIRECT_RESULTS
from thyrolib.report.population import Population
from thyrolib.report.settings import Settings
from thyrolib.sex import SEX_NAMES

EVERYONE = "all"


@dataclass(frozen=True, eq=False)
class Group:
    """Everyone ("all"), a sex, or an age band, with its fit or the reason that it has none."""

    name: str
    sex: str | None
    counts: NDArray[np.int64]
    fit: IntervalFit | None = None
    ci: ConfidenceInterval | None = None
    problem: str = ""

    @property
    def n(self) -> int:
        """The number of results."""
        return int(self.counts.sum())


@dataclass(frozen=True, eq=False)
class Partition:
    """Whether sex, or age, calls for separate intervals.

    Attributes
    ----------
    factor
        "Sex" or "Age".
    decision, reason
        "partition" needs an SD ratio above 0.4 between the fitted healthy distributions, and a
        limit whose 90% CIs in two groups do not overlap. With only the first it is "undecided".
    groups
        The groups that were compared.
    sd_ratio, harris_boyd, lahti
        The deciding criterion, and what the other two say.
    """

    factor: str
    decision: Literal["partition", "combine", "undecided", "not assessed"]
    reason: str
    groups: tuple[Group, ...] = ()
    sd_ratio: float = np.nan
    harris_boyd: str = ""
    lahti: str = ""


@dataclass(frozen=True, eq=False)
class Fitter:
    """Fits any part of one test's population."""

    population: Population
    settings: Settings
    detection_limit: float | None

    def fit(self, counts: NDArray[np.int64], method: str) -> IntervalFit:
        return intervals.estimate(
            self.population.values,
            counts=counts,
            censoring=self.population.censoring,
            detection_limit=self.detection_limit,
            method=method,
        )

    def group(self, sex: str | None = None, bands: range | None = None) -> Group:
        counts = self.by_band(sex)[bands if bands else slice(None)].sum(axis=0)
        name = ", ".join(filter(None, [sex, self._ages(bands) if bands else None])) or EVERYONE
        if (n := counts.sum()) < FEWEST_INDIRECT_RESULTS:
            problem = f"Too few results: {n}, where at least {FEWEST_INDIRECT_RESULTS} are needed."
            return Group(name, sex, counts, problem=problem)
        try:
            fit = self.fit(counts, self.settings.method)
            return Group(name, sex, counts, fit, fit.confidence_interval(seed=self.settings.seed))
        except InputError as error:
            return Group(name, sex, counts, problem=str(error))

    def by_band(self, sex: str | None) -> NDArray[np.int64]:
        counts = self.population.counts
        return counts[SEX_NAMES.index(sex)] if sex else counts.sum(axis=0)

    def _ages(self, bands: range) -> str:
        starts, oldest = self.population.band_starts, self.settings.max_age
        last = starts[bands.stop] - 1 if bands.stop < len(starts) else oldest
        return f"age {starts[bands.start]}" + ("+" if last is None else f"-{last}")


def partition_by_sex(fitter: Fitter) -> Partition:
    """Compare women with men."""
    if not fitter.population.counts[:2].any():
        return Partition("Sex", "not assessed", "No sex is recorded.")
    return _decide("Sex", [[fitter.group(sex) for sex in SEX_NAMES]])


def partition_by_age(fitter: Fitter, *, within_sex: bool) -> Partition:
    """Compare age bands, within each sex if the sexes have their own intervals."""
    if len(fitter.population.band_starts) == 1:
        return Partition("Age", "not assessed", "There are no ages, or only one band of them.")
    families = []
    for sex in SEX_NAMES if within_sex else (None,):
        bands = _joined_bands(fitter.by_band(sex).sum(axis=1))
        families.append([fitter.group(sex, band if len(bands) > 1 else None) for band in bands])
    return _decide("Age", families)


def _joined_bands(sizes: NDArray[np.int64]) -> list[range]:
    """Join the smallest band to its smaller neighbour until each is large enough to fit."""
    least = np.clip(sizes.sum() / 4, FEWEST_INDIRECT_RESULTS, ADVISED_INDIRECT_RESULTS)
    bands = [range(i, i + 1) for i in range(len(sizes))]
    while len(bands) > 1 and min(totals := [sizes[band].sum() for band in bands]) < least:
        at = int(np.argmin(totals))
        if at == len(bands) - 1 or (at > 0 and totals[at - 1] < totals[at + 1]):
            at -= 1
        bands[at : at + 2] = [range(bands[at].start, bands[at + 1].stop)]
    return bands


def _decide(factor: str, families: list[list[Group]]) -> Partition:
    """Groups are compared only within a family, such as the age bands of women."""
    groups = tuple(group for family in families for group in family)
    fitted = [{group.name: group.fit for group in family if group.fit} for family in families]
    fitted = [fits for fits in fitted if len(fits) > 1]
    if not fitted:
        return Partition(factor, "not assessed", "Fewer than two groups could be fitted.", groups)
    try:
        cells = intervals.fitted_summaries(
            {(i, name): fit for i, fits in enumerate(fitted) for name, fit in fits.items()}
        )
        # The groups are the inner level of the nested analysis, whichever factor they stand for.
        ratio = intervals.variance_components(cells).sdr_age
        shares = {intervals.lahti(fits).verdict for fits in fitted}
    except InputError:
        return Partition(factor, "not assessed", "Too many results are zero or censored.", groups)
    lahti = next(verdict for verdict in ("partition", "marginal", "combine") if verdict in shares)
    harris_boyd = ""
    if len(cells) == 2:
        harris_boyd = "partition" if intervals.harris_boyd(cells).partition else "combine"
    evidence = groups, ratio, harris_boyd, lahti
    limit = intervals.SDR_THRESHOLD
    if ratio <= limit:
        return Partition(factor, "combine", f"The SD ratio is not above {limit}.", *evidence)
    if any(_apart(*pair) for family in families for pair in combinations(family, 2)):
        reason = f"The SD ratio is above {limit}, and the limits differ beyond their CIs."
        return Partition(factor, "partition", reason, *evidence)
    reason = f"The SD ratio is above {limit}, but the limits' CIs overlap: it may be chance."
    return Partition(factor, "undecided", reason, *evidence)


def _apart(first: Group, second: Group) -> bool:
    if not (first.ci and second.ci):
        return False
    pairs = (first.ci.lower, second.ci.lower), (first.ci.upper, second.ci.upper)
    return any(one[1] < other[0] or other[1] < one[0] for one, other in pairs)
