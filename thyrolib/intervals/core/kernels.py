"""Compiled arithmetic that the kosmic and refineR searches repeat millions of times."""

import numpy as np
from scipy import special

from thyrolib.compiling import compiled

_REACH = 8.0
_POINTS_PER_SD = 256
_CDF = special.ndtr(np.arange(2 * _REACH * _POINTS_PER_SD + 2) / _POINTS_PER_SD - _REACH)


@compiled(nogil=True)
def normal_cdf(z: float) -> float:
    """The standard normal CDF to within 5e-7, from a table, which is much faster than erf."""
    position = (min(max(z, -_REACH), _REACH) + _REACH) * _POINTS_PER_SD
    cell = np.uint32(position)
    return _CDF[cell] + (position - cell) * (_CDF[cell + np.uint32(1)] - _CDF[cell])
