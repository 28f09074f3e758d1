"""Which groups get an interval: split what it does not fit, then merge alike neighbours."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import Literal, NamedTuple

import numpy as np

from thyrolib import intervals
from thyrolib.errors import InputError
from thyrolib.exclusions import ADULT
from thyrolib.intervals import IntervalFit
from thyrolib.report.coverage import FEWEST_TO_CHECK, Misfit, confirmed, shares_beyond
from thyrolib.report.groups import Block, Blocks, Group

_MOST_CONFIRMATIONS = 4
# Neighbours are not worth fitting together if one's limits leave this much of the other beyond.
_FAR_APART = 0.15


@dataclass(frozen=True, eq=False)
class Partition:
    """Whether sex, or age, calls for separate intervals.

    Attributes
    ----------
    factor
        "Sex" or "Age".
    decision, reason
        It is "partition" if one interval would leave far from 2.5% of some group's healthy beyond
        a limit, if the groups were asked for, or between children and adults.
    groups
        The two sexes, or the groups that age was split into.
    """

    factor: str
    decision: Literal["partition", "combine", "not assessed"]
    reason: str
    groups: tuple[Group, ...] = ()

    @property
    def sd_ratio(self) -> float:
        """The SD ratio between the fitted ``groups``, or NaN. It does not decide."""
        return self._other_criteria[0]

    @property
    def harris_boyd(self) -> str:
        """What Harris and Boyd's test says of two fitted ``groups``, or ""."""
        return self._other_criteria[1]

    @property
    def lahti(self) -> str:
        """What Lahti's criterion says of the fitted ``groups``, or ""."""
        return self._other_criteria[2]

    @cached_property
    def _other_criteria(self) -> tuple[float, str, str]:
        # Ages are compared within a sex. The groups are the inner level of the nested analysis.
        families: dict[str, dict[str, IntervalFit]] = {}
        for group in self.groups:
            if group.fit:
                family = f"{group.level} {group.sex if self.factor == 'Age' else ''}"
                families.setdefault(family, {})[group.name] = group.fit
        families = {family: fits for family, fits in families.items() if len(fits) > 1}
        fits = {(key, name): fit for key, each in families.items() for name, fit in each.items()}
        if not fits:
            return np.nan, "", ""
        try:
            cells = intervals.fitted_summaries(fits)
            verdicts = {intervals.lahti(each).verdict for each in families.values()}
        except InputError:  # too many results are zero or censored
            return np.nan, "", ""
        harris_boyd = ""
        if len(cells) == 2:
            harris_boyd = "partition" if intervals.harris_boyd(cells).partition else "combine"
        lahti = next(word for word in ("partition", "marginal", "combine") if word in verdicts)
        return intervals.variance_components(cells).sdr_age, harris_boyd, lahti


class _Split(NamedTuple):
    factor: str
    halves: tuple[Block, Block]
    reason: str


class Splitter:
    """Finds the fewest blocks of a sample whose intervals fit every sex and age band in them.

    ``forced`` holds "sex" or "age" if they are to be split whether or not they differ.
    """

    def __init__(self, blocks: Blocks, forced: set[str]) -> None:
        self.blocks, self.forced = blocks, forced
        self._splits: dict[Block, _Split | None] = {}
        self._reasons: dict[str, str] = {}

    @cached_property
    def leaves(self) -> list[Block]:
        """The groups that get an interval or, if they cannot be fitted, are left out by name."""
        found = [leaf for root in self._roots() for leaf in self._merged(self._split(root))]
        found = [leaf for leaf in found if self.blocks.size(leaf)] or found

        def place(leaf: Block) -> tuple[int, int, int]:
            """Shared ages come before the two sexes' own or, if they are older, after them."""
            apart = (b for b in found if b.level == leaf.level and b.sex is not None)
            shared = 2 if any(b.bands.start < leaf.bands.start for b in apart) else -1
            return leaf.level or 0, shared if leaf.sex is None else leaf.sex, leaf.bands.start

        return sorted(found, key=place)

    def partitions(self) -> tuple[Partition, Partition]:
        """The decisions on sex and on age, with the first reason found for each."""
        blocks, everyone = self.blocks, self.blocks.everyone
        by_sex = [leaf for leaf in self.leaves if leaf.sex is not None]
        by_age = [leaf for leaf in self.leaves if leaf.bands != everyone.bands]
        sexes = tuple(everyone._replace(sex=sex) for sex in (0, 1))
        return (
            self._partition("Sex", by_sex, sexes, blocks.sizes[:, :2].sum(axis=(0, 2))),
            self._partition("Age", by_age, tuple(by_age), blocks.sizes.sum(axis=(0, 1))),
        )

    def _partition(
        self, factor: str, split: list[Block], shown: tuple[Block, ...], sizes: np.ndarray
    ) -> Partition:
        word, kind = factor.lower(), "sex" if factor == "Sex" else "age band"
        if not split and np.count_nonzero(sizes >= FEWEST_TO_CHECK) < 2:
            reason = f"There is at most one {kind} with {FEWEST_TO_CHECK} results."
            return Partition(factor, "not assessed", reason)
        groups = tuple(map(self.blocks.group, shown))
        if not split:
            reason = f"No {kind} is shown to need an interval of its own."
            return Partition(factor, "combine", reason, groups)
        reason = self._reasons.get(factor, "Children and adults never share an interval.")
        reason = f"Groups by {word} were asked for." if word in self.forced else reason
        return Partition(factor, "partition", reason, groups)

    def _roots(self) -> list[Block]:
        """The blocks that are never merged."""
        sample = self.blocks.sample
        starts = sample.population.band_starts
        cuts = [
            at for at, age in enumerate(starts) if not at or age == ADULT or "age" in self.forced
        ]
        return [
            Block(level, sex, range(*bands))
            for level in (range(sample.shape[0]) if self.blocks.level_names[0] else [None])
            for sex in ((0, 1) if "sex" in self.forced else [None])
            for bands in pairwise([*cuts, len(starts)])
        ]

    def _split(self, block: Block) -> list[Block]:
        if not (split := self._split_of(block)):
            return [block]
        self._reasons.setdefault(split.factor, split.reason)
        return [leaf for half in split.halves for leaf in self._split(half)]

    def _split_of(self, block: Block) -> _Split | None:
        if block not in self._splits:
            self._splits[block] = self._lone_sex(block) or self._by_misfit(block)
        return self._splits[block]

    def _lone_sex(self, block: Block) -> _Split | None:
        """A split that keeps an interval from a sex that it cannot be checked against."""
        if block.sex is not None:
            return None
        sexes = _sexes(block)
        fewer, more = sorted(map(self.blocks.size, sexes))
        if fewer < FEWEST_TO_CHECK and more > self.blocks.size(block) / 2:
            reason = (
                f"One sex has under {FEWEST_TO_CHECK} results, too few to check an interval on."
            )
        elif not self.blocks.fit(block):
            reason = "The sexes cannot be fitted together."
        else:
            return None
        return _Split("Sex", sexes, reason) if any(map(self.blocks.fit, sexes)) else None

    def _by_misfit(self, block: Block) -> _Split | None:
        blocks = self.blocks
        parts = self._parts(block)
        if not parts or not (fit := blocks.fit(block)):
            return None
        ruler, shape = blocks.ruler(block), blocks.sample.shape
        cells = ruler.histograms(blocks.sample.cells[blocks.members(block)], blocks.sizes.size)
        cells = cells.reshape(*shape, -1)
        found = ruler.compare(np.array([cells[part.cells].sum(axis=(0, 1, 2)) for part in parts]))
        evidence = dict(zip(parts, found.evidence, strict=True))
        # A whole sex comes first, since laboratories list ages within a sex.
        suspects = sorted(
            np.flatnonzero(found.misfits()).tolist(),
            key=lambda at: (parts[at].bands != block.bands, -found.evidence[at]),
        )
        for at in suspects[:_MOST_CONFIRMATIONS]:
            part = parts[at]
            if misfit := confirmed(fit, blocks.fit(part), found.misfit(at)):
                factor, halves = max(
                    _splits_around(part, block),
                    key=lambda split: max(evidence.get(half, 0) for half in split[1]),
                )
                return _Split(factor, halves, self._reason(block, part, misfit))
        return None

    def _parts(self, block: Block) -> list[Block]:
        """Each sex, each band, and all the ages under and over each band's start."""
        start, stop = block.bands.start, block.bands.stop
        spans = [block.bands, *(range(at, at + 1) for at in block.bands)]
        spans += [span for at in block.bands[1:] for span in (range(start, at), range(at, stop))]
        sexes = (None, 0, 1) if block.sex is None else (block.sex,)
        parts = dict.fromkeys(Block(block.level, sex, span) for sex in sexes for span in spans)
        whole = self.blocks.size(block)
        return [part for part in parts if FEWEST_TO_CHECK <= self.blocks.size(part) < whole]

    def _reason(self, block: Block, part: Block, misfit: Misfit) -> str:
        name = self.blocks.name
        whom = "everyone" if block == self.blocks.everyone else f"“{name(block)}”"
        return f"The limits fitted to {whom} would leave {misfit} in “{name(part)}”."

    def _merged(self, leaves: list[Block]) -> list[Block]:
        for first, second in combinations(leaves, 2):
            union = _union(first, second)
            if not union or not self._are_near(first, second) or self._split_of(union):
                continue
            if self.blocks.fit(union) or not any(map(self.blocks.fit, (first, second))):
                return self._merged([union, *(b for b in leaves if b not in (first, second))])
        return leaves

    def _are_near(self, first: Block, second: Block) -> bool:
        one, other = self.blocks.fit(first), self.blocks.fit(second)
        if not (one and other):
            return True
        shares = [*shares_beyond(one, other), *shares_beyond(other, one)]
        return not any(share > _FAR_APART for share in shares)


def _sexes(block: Block) -> tuple[Block, Block]:
    return block._replace(sex=0), block._replace(sex=1)


def _splits_around(part: Block, block: Block) -> list[tuple[str, tuple[Block, Block]]]:
    """The ways to halve a block along an edge of one of its parts."""
    start, stop = block.bands.start, block.bands.stop
    return [("Sex", _sexes(block))] * (part.sex != block.sex) + [
        ("Age", (block._replace(bands=range(start, at)), block._replace(bands=range(at, stop))))
        for at in (part.bands.start, part.bands.stop)
        if start < at < stop
    ]


def _union(first: Block, second: Block) -> Block | None:
    """The block that two neighbours make, if they make one."""
    if first.bands == second.bands:
        return first._replace(sex=None)
    low, high = sorted((first.bands, second.bands), key=lambda bands: bands.start)
    if first.sex == second.sex and low.stop == high.start:
        return first._replace(bands=range(low.start, high.stop))
    return None
