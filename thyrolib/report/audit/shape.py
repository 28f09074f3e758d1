"""Whether results stop at an edge, where a laboratory's would thin out."""

import numpy as np
from numpy.typing import NDArray

from thyrolib.censoring import ABOVE

# A normal tail gives 0.57, and one that has lost its outer 5% gives 0.22.
_CLIFF = 0.28


def ends_abruptly(scores: NDArray[np.float64], side: int, *, strictly: bool = False) -> bool:
    """Whether the outermost twentieth is crowded together, compared with the rest of its half."""
    inward = -scores if side == ABOVE else scores
    edge, near, middle = np.quantile(inward, [0.005, 0.05, 0.5])
    return bool(near - edge < _CLIFF * (0.7 if strictly else 1) * (middle - near))


def unrounded(values: NDArray[np.float64], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """The values spread evenly over their rounding width, so that ties make no edge."""
    known = steps[np.isfinite(steps)]
    step = np.median(known) if len(known) else 0.0
    return np.abs(values + step * (np.arange(len(values)) * (np.sqrt(2) - 1) % 1 - 0.5))
