"""Whether an interval fits the ages inside its bands, such as newborns among the under-ones."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from thyrolib.cautions import Caution
from thyrolib.report.ages import band_of, span_name, written
from thyrolib.report.coverage import Misfit, confirmed
from thyrolib.report.groups import Block, Blocks
from thyrolib.sex import SEX_NAMES

# Wider than the rule for whole bands, since any gradual trend is worst at a band's very end.
_MOST_BEYOND, _LEAST_BEYOND = 0.1, 0.004
# Too few beyond a limit is the only sign of two large parts that lie apart.
_LARGE = 0.25
_MOST_CONFIRMATIONS = 2


class AgeMisfit(NamedTuple):
    """Some ages that an interval does not fit, and the starts of bands that would part them."""

    starts: tuple[float, ...]
    caution: Caution


def age_misfits(blocks: Blocks, leaves: list[Block]) -> dict[Block, AgeMisfit]:
    """The surest misfit of each fitted block that has one."""
    fitted = [leaf for leaf in leaves if blocks.sample.ages is not None and blocks.fit(leaf)]
    return {leaf: found for leaf in fitted if (found := _misfit(blocks, leaf, len(fitted)))}


def _misfit(blocks: Blocks, block: Block, comparisons: int) -> AgeMisfit | None:
    sample, members, fit = blocks.sample, blocks.members(block), blocks.fit(block)
    assert sample.ages is not None and fit is not None
    edges = np.array(blocks.fine_starts)
    fine = band_of(sample.ages[members], blocks.fine_starts)
    sexes = sample.cells[members] // sample.shape[2] % 3
    ruler = blocks.ruler(block)
    cells = ruler.histograms(sexes * len(edges) + fine, 3 * len(edges)).reshape(3, len(edges), -1)
    held = np.flatnonzero(cells.any(axis=(0, 2))).tolist()
    bands = band_of(edges, sample.population.band_starts)
    inside = [at for before, at in pairwise(held) if bands[before] == bands[at]]
    if not inside:
        return None
    ends = [*held, held[-1] + 1]
    spans = [span for at in inside for span in ((ends[0], at), (at, ends[-1]))]
    spans += [span for span in pairwise(ends) if {*span} & {*inside}]
    parts = [
        (sex, *span)
        for sex in ((None, 0, 1) if block.sex is None else (None,))
        for span in dict.fromkeys(spans)
    ]
    by_sex = {None: cells.sum(axis=0), 0: cells[0], 1: cells[1]}
    found = ruler.compare(np.array([by_sex[sex][a:b].sum(axis=0) for sex, a, b in parts]))
    least = np.where(found.n >= _LARGE * len(members), _LEAST_BEYOND, 0)
    unlikely = np.flatnonzero(found.misfits(comparisons)).tolist()
    suspects = [at for at in unlikely if _is_gross(found.misfit(at), least[at])]
    for at in sorted(suspects, key=lambda at: -found.evidence[at])[:_MOST_CONFIRMATIONS]:
        sex, start, stop = parts[at]
        among = (start <= fine) & (fine < stop) & (sex is None or sexes == sex)
        own = blocks.fit_of(members[among])
        if (misfit := confirmed(fit, own, found.misfit(at))) and _is_gross(misfit, least[at]):
            starts = tuple(blocks.fine_starts[end] for end in (start, stop) if end in inside)
            ages = span_name(edges[start], edges[stop] if stop < len(edges) else np.inf)
            whose = ages if sex is None else f"{SEX_NAMES[sex]}, {ages}"
            text = (
                f"The interval leaves {misfit} in “{whose}”. Add "
                f"{' and '.join(map(written, starts))} to age_bands (--age-bands)."
            )
            return AgeMisfit(starts, Caution("varies within an age band", text))
    return None


def _is_gross(misfit: Misfit, least: float) -> bool:
    return any(share > _MOST_BEYOND or share < least for share in misfit)
