"""What "smooth" means: priors for the slope of a risk curve along the marker.

Slopes are in log odds per standard deviation. Each prior is normal, and allows any curve; they
differ in which curves they expect. Their limited steepness is all that separates them from a step.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from thyrolib.cutoff.regression.laplace import Floats

_OUTSIDE = 0.05  # of the slope, where a prior expects none
_EDGE = 0.2  # SDs over which a slope fades


class SlopePrior(NamedTuple):
    """A slope of SD ``steepness`` between ``start`` and ``stop``, and little elsewhere.

    The correlation of two slopes falls by a factor of e in each ``memory`` SDs of the marker, so a
    long memory gives a straight line and a short one any bend. ``weight`` is its share,
    relative to the others, in the rival of a step.
    """

    steepness: float
    memory: float
    start: float = -np.inf
    stop: float = np.inf
    weight: float = 1

    @property
    def is_local(self) -> bool:
        """Whether it expects a flat stretch. It then makes a hard rival, but too narrow a band."""
        return bool(np.isfinite([self.start, self.stop]).any())

    def covariance(self, z: Floats) -> Floats:
        """Of the slopes at these standardised values of the marker."""
        within = expit((z - self.start) / _EDGE) * expit((self.stop - z) / _EDGE)
        spread = self.steepness * (_OUTSIDE + within)
        return np.outer(spread, spread) * np.exp(-np.abs(z - z[:, None]) / self.memory)


# Neighbours in each list are alike, so that each fit starts near its answer. The curves that are
# most easily mistaken for a step weigh most: those that bend often, or rise in a short stretch.
STIFF = [SlopePrior(0.5, 1000), SlopePrior(2, 1000), SlopePrior(1, 4)]
FLEXIBLE = [
    *STIFF,
    SlopePrior(1, 1, weight=3),
    SlopePrior(2, 1),
    SlopePrior(2.5, 30, start=1.25, weight=4),
    SlopePrior(2.5, 30, start=0.5),
    *(SlopePrior(1.5, 30, middle - 0.75, middle + 0.75, weight=2) for middle in (0.75, 0, -0.75)),
    SlopePrior(2.5, 30, stop=-0.5),
    SlopePrior(2.5, 30, stop=-1.25, weight=4),
]
