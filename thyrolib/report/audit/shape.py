"""Whether results stop at an edge, where a laboratory's would thin out."""

import numpy as np
from numpy.typing import NDArray

from thyrolib.censoring import ABOVE

# The outer twentieth's width against the rest of its half: for a normal tail, with its standard
# error in one result, and for tails that have lost a few per cent and a good part.
_NORMAL, _ERROR = 0.57, 2.9
CLIPPED, CUT = 0.28, 0.15


def crowding(scores: NDArray[np.float64], side: int) -> float:
    """The width of the outermost twentieth, as a share of the rest of its half."""
    edge, near, middle = np.quantile(-scores if side == ABOVE else scores, [0.005, 0.05, 0.5])
    return float((near - edge) / (middle - near)) if middle > near else np.inf


def beyond_chance(n: int, errors: float = 3.5) -> float:
    """The `crowding` under which so many results surely stop at an edge."""
    return float(np.clip(_NORMAL - errors * _ERROR / np.sqrt(n), CUT, CLIPPED))


def unrounded(values: NDArray[np.float64], steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """The values spread evenly over their rounding width, so that ties make no edge."""
    known = steps[np.isfinite(steps)]
    step = np.median(known) if len(known) else 0.0
    return np.abs(values + step * (np.arange(len(values)) * (np.sqrt(2) - 1) % 1 - 0.5))
