"""Reflex testing: a test that is ordered mostly after another test's abnormal result."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thyrolib.cautions import Caution
from thyrolib.intervals.core.frequency import Floats

# An odd result of another test makes this one so many times likelier, and such orders make up this
# share of its results.
_ODD_Z = 2.0
_REFLEX_RATIO, _REFLEX_SHARE = 3, 0.2
_FEWEST_REFLEX_ORDERS = 30


class Trigger(NamedTuple):
    """Another test's z-scores, whether this test went with each, and how many each stands for."""

    name: str
    z_scores: Floats
    ordered: NDArray[np.bool_]
    stride: float = 1.0


def reflex_cautions(name: str, n: int, triggers: Iterable[Trigger]) -> tuple[Caution, ...]:
    """A caution about the test whose odd results led to most of these ``n``, if to many."""
    found = []
    for trigger, z, ordered, stride in triggers:
        usual = np.abs(z) < _ODD_Z / 2
        base = ordered[usual].sum() / max(usual.sum(), 1)
        sides = [side for side in (z < -_ODD_Z, z > _ODD_Z) if side.any()]
        sides = [side for side in sides if ordered[side].mean() > _REFLEX_RATIO * base]
        extra = sum(ordered[side].sum() - base * side.sum() for side in sides)
        if extra >= _FEWEST_REFLEX_ORDERS and stride * extra > _REFLEX_SHARE * n:
            found.append((extra * stride, trigger, ordered[np.any(sides, axis=0)].mean(), base))
    if not found:
        return ()
    _, trigger, rate, base = max(found)
    sentence = (
        f"{name} was measured with {rate:.0%} of the abnormal {trigger} results, but with "
        f"{base:.0%} of the normal ones. Such reflex testing selects the sick, so the interval "
        f"may not be that of the healthy. Use results ordered whatever {trigger} was."
    )
    return (Caution("reflex testing", sentence),)
