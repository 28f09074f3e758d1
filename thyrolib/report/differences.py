"""How the limits differ between the levels of ``by``, such as two analysers or two periods."""

from dataclasses import dataclass

import numpy as np

from thyrolib import intervals
from thyrolib.intervals import ConfidenceInterval
from thyrolib.intervals.verification import Pair, Verdict
from thyrolib.report.groups import Block, Blocks, Group


@dataclass(frozen=True, eq=False)
class Difference:
    """One group's limits less those of the same sex and ages in another level.

    Attributes
    ----------
    amounts, ci
        The difference at the lower and the upper limit, and their 90% CIs.
    verdicts
        What the criterion says of each, with the ``reference`` as the interval in use.
    """

    group: Group
    reference: Group
    amounts: Pair
    ci: ConfidenceInterval
    verdicts: tuple[Verdict, Verdict]


def differences(blocks: Blocks, leaves: list[Block], levels: int) -> tuple[Difference, ...]:
    """Compare each block with its like in the first fitted of the last factor's ``levels``."""
    found = []
    for leaf in leaves:
        if leaf.level is not None and blocks.fit(leaf):
            earlier = range(leaf.level - leaf.level % levels, leaf.level)
            if like := next(filter(blocks.fit, (leaf._replace(level=at) for at in earlier)), None):
                pair = blocks.group(leaf), blocks.group(like)
                found.append(_difference(*pair, blocks.settings.criterion))
    return tuple(filter(None, found))


def _difference(group: Group, reference: Group, criterion: str) -> Difference | None:
    if not (group.fit and group.ci and reference.fit and reference.ci):
        return None
    new, old = (np.array([fit.lower, fit.upper]) for fit in (group.fit, reference.fit))
    if not ((old > 0) & np.isfinite(old)).any():
        return None
    new_ends, old_ends = (np.array([ci.lower, ci.upper]) for ci in (group.ci, reference.ci))
    # The fits are independent, so the distances to their CIs' ends add in squares.
    reach = np.hypot(new_ends - new[:, None], old_ends[:, ::-1] - old[:, None]) * [-1, 1]

    def around(centres: np.ndarray, level: float = group.ci.level) -> ConfidenceInterval:
        lower, upper = (centres[:, None] + reach).tolist()
        return ConfidenceInterval(tuple(lower), tuple(upper), level)

    lower, upper = np.maximum(old, 0).tolist()
    checked = intervals.verify(group.fit, (lower, upper), criterion=criterion, ci=around(new))
    amounts = tuple((new - old).tolist())
    return Difference(group, reference, amounts, around(new - old), checked.verdicts)
