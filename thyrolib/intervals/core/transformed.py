"""From a Gaussian found on a transformed scale to the distribution of the healthy results."""

import numpy as np
from scipy import special

from thyrolib.errors import InputError
from thyrolib.intervals.core.binning import measured_quantile
from thyrolib.intervals.core.boxcox import fit_boxcox
from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.core.model import BoxCoxNormal

# No result is negative, so a healthy Gaussian must keep zero at least this many SDs away.
LEAST_SDS_TO_ZERO = 3.72


def working_scale(table: FrequencyTable, *, boxcox: bool) -> BoxCoxNormal:
    """The scale on which a method looks for a Gaussian: the z-scores of a fit to all results."""
    if not isinstance(boxcox, bool | np.bool_):
        raise InputError(f"boxcox must be True or False, got {boxcox!r}.")
    return fit_boxcox(table, power_bounds=(0, 1) if boxcox else (1, 1))


def quartile_scale(table: FrequencyTable, power: float, shift: float = 0.0) -> BoxCoxNormal:
    """A scale of this power whose z-scores are roughly standard, whatever the tails hold."""
    quartiles = measured_quantile(table, [0.25, 0.5, 0.75]) - shift
    lower, _, upper = special.boxcox(quartiles / quartiles[1], power)
    return BoxCoxNormal(power, quartiles[1] + shift, (upper - lower) / 1.349, shift)


def score_of_zero(scale: BoxCoxNormal) -> float:
    """Where the lowest possible result lies on ``scale``; minus infinity on the log scale."""
    return float(scale.z_score(scale.shift))


def gaussian_on(scale: BoxCoxNormal, mean: float, sd: float) -> BoxCoxNormal:
    """The distribution whose z-scores on ``scale`` have this mean and SD."""
    stretch = 1 + scale.power * scale.spread * mean
    if not (stretch > 0 and 0 < sd < np.inf):
        raise InputError(
            "The results have no peak above zero that a Gaussian could describe. Look at their "
            "histogram, and state detection_limit if the lowest values mean 'not detected'."
        )
    median = (scale.median - scale.shift) * special.inv_boxcox(scale.spread * mean, scale.power)
    return BoxCoxNormal(
        scale.power, float(scale.shift + median), float(scale.spread * sd / stretch), scale.shift
    )
