"""How one companion follows the result in health, and what its departures from that say."""

from typing import NamedTuple

import numpy as np

from thyrolib.compiling import compiled
from thyrolib.intervals.companions.hidden_scale import HiddenScale
from thyrolib.intervals.core.frequency import Floats

USUAL_WITHIN, _FEW_SICK_WITHIN = 2, 1.5  # SDs
BEYOND_CHANCE = 3.2  # standard errors; a panel tries some forty signs
TREND_BEYOND_CHANCE = 1.5
_BANDS_PER_SD, _MOST_EXPLAINED = 5, 0.6
_FEWEST_PAIRS = 50
_HARMLESS_SLOPE, _HARMLESS_BEND = 0.23, 0.1  # selecting on such a companion hardly moves a limit
_ODD_FROM, _ODD_RANGE = 1.25, 2.0  # SDs over which a result goes from usual to wholly odd
_TRIMMED_AT, _TRIMMED_SD = 2.3, 0.93  # the second is the SD of a standard normal trimmed so
_EVEN_SCATTER = 1.15  # in health, a companion's SD is alike at low and high results
_HALVES_ERROR = 4  # of the difference between two halves' slopes, in SDs over the root of n
_LEAST_SCATTER = 0.3  # where nearly all of a companion's results are one value


class Link(NamedTuple):
    """How a companion follows the result in health, and what its odd values say."""

    slope: float
    bend: float
    centre: float
    scatter: float
    usual: Floats
    weights: Floats

    def prediction(self, companion: Floats) -> Floats:
        """This companion's term in a sum that rises with the result in health; 0 if missing."""
        return np.nan_to_num(np.clip(companion - self.centre, -3, 3)) * self.slope / self.scatter**2

    def signs(self, companion: Floats, own: Floats) -> Floats:
        """How much odder than usual the companion is, below and above; 0 where it is missing."""
        if self.bend:
            companion = companion - self.bend * np.minimum(own**2, 9)
        return _signs(companion, own, self.slope, self.centre, self.scatter, self.usual)


def hidden_scale(own: Floats, other: Floats) -> HiddenScale | None:
    """The scale for a companion that is far from a bell, and follows the result in health.

    Any other keeps its own scores, since ranks would only blunt a marker such as an antibody.
    """
    usual = (np.abs(own) < USUAL_WITHIN) & ~np.isnan(other)
    own, other = own[usual], other[usual]
    if len(own) < _FEWEST_PAIRS:
        return None
    scale = HiddenScale(other, own)
    # Disease only moves a companion out along its long side. So health is what ties the two in the
    # half of the results where the companion draws back from that side.
    median, direction = np.median(other), np.sign(scale.slope)
    half = own * direction * np.sign(other.mean() - median) < 0
    varies = np.count_nonzero(other[half] != median) >= _FEWEST_PAIRS
    slope = HiddenScale(other[half], own[half]).slope if varies else scale.slope
    return scale if min(direction * slope, 2 * abs(scale.slope)) > _HARMLESS_SLOPE else None


def follows_from(own: Floats, other: Floats) -> bool:
    """Whether the result all but settles the companion, along any curve, as it does its flag."""
    rows = (np.abs(own) < _TRIMMED_AT) & ~np.isnan(other)
    bands = ((own[rows] + _TRIMMED_AT) * _BANDS_PER_SD).astype(int)
    centred = other[rows] - other[rows].mean()
    explained = np.sum(np.bincount(bands, centred) ** 2 / np.maximum(np.bincount(bands), 1))
    return bool(explained > _MOST_EXPLAINED * (centred @ centred))


def find_link(own: Floats, other: Floats) -> tuple[Link | None, float, float]:
    """A companion's link, with its correlation among usual results and that in standard errors."""
    paired = ~np.isnan(other)
    own, other = own[paired], other[paired]
    central = np.abs(own) < USUAL_WITHIN
    if central.sum() < _FEWEST_PAIRS:
        return None, 0.0, 0.0
    x, bend = own[central], _bend_in_health(own, other)
    slope, centre, scatter, strength = _cleanest_line(x, other[central] - bend * x**2)
    link = Link(slope, bend, centre, scatter, np.zeros(2), np.zeros(2))
    signs, odd = link.signs(other, own), oddness(np.abs(own))
    weights = _strengths(signs, odd)
    weights *= weights > BEYOND_CHANCE
    if weights.any():
        # Disease in this test alone also takes a patient off the line, though the companion stays
        # ordinary. Setting such patients aside would leave just the sick who look most healthy.
        plain = link._replace(slope=0.0, bend=0.0, scatter=np.hypot(slope, scatter))
        least = np.minimum(signs, plain.signs(other, own))
        if bend:
            least = np.minimum(least, link._replace(bend=0.0).signs(other, own))
        weights *= _strengths(np.where(odd > 0, least, signs), odd) > TREND_BEYOND_CHANCE
    link = link._replace(usual=signs @ central / central.sum(), weights=weights)
    return link, slope / np.hypot(slope, scatter), strength


def _strengths(signs: Floats, odd: Floats) -> Floats:
    """How closely each sign goes with odd results, in standard errors."""
    centred, odd = signs - signs.mean(axis=1, keepdims=True), odd - odd.mean()
    return centred @ odd / np.sqrt(centred**2 @ odd**2 + 1e-9)


def _cleanest_line(x: Floats, y: Floats) -> tuple[float, float, float, float]:
    """`_line_in_health`, from one half of the results if the sick tilt and widen the other."""
    whole = _line_in_health(x, y)
    if abs(whole[0]) < _HARMLESS_SLOPE / 2:
        return whole
    halves = [_line_in_health(x[half], y[half]) for half in (x <= 0, x >= 0)]
    clean, (tilted, _, wider, _) = sorted(halves, key=lambda line: line[2])
    error = _HALVES_ERROR * wider / np.sqrt(len(x))
    is_tilted = abs(tilted - clean[0]) > BEYOND_CHANCE * error and wider > _EVEN_SCATTER * clean[2]
    return clean if is_tilted else whole


def _bend_in_health(own: Floats, other: Floats) -> float:
    """How much the companion curves with the result, if it clearly does so in health.

    Mild disease bends the link too, but by moving only some patients, which widens the scatter.
    """
    inner = np.flatnonzero(np.abs(own) < _FEW_SICK_WITHIN)
    own, other = own[inner], other[inner]
    slope, centre, _, _ = _line_in_health(own, other)
    off_line = other - centre - slope * own
    bend, level, _, strength = _line_in_health(own**2, off_line)
    if strength < BEYOND_CHANCE or abs(bend) < _HARMLESS_BEND:
        return 0.0
    off_curve = np.clip(off_line - level - bend * own**2, -4, 4)
    scatters = [third.std() for third in np.array_split(off_curve[np.lexsort((other, own))], 3)]
    return bend if max(scatters) < _EVEN_SCATTER * min(scatters) else 0.0


@compiled(nogil=True, error_model="numpy")
def _signs(
    y: Floats, x: Floats, slope: float, centre: float, scatter: float, usual: Floats
) -> Floats:
    signs = np.zeros((2, len(x)))
    for i in range(len(x)):
        residual = (y[i] - centre - slope * min(max(x[i], -3), 3)) / scatter
        if not np.isnan(residual):
            signs[0, i] = min(max(-residual - _ODD_FROM, 0), _ODD_RANGE) - usual[0]
            signs[1, i] = min(max(residual - _ODD_FROM, 0), _ODD_RANGE) - usual[1]
    return signs


@compiled(nogil=True, error_model="numpy")
def _line_in_health(x: Floats, y: Floats) -> tuple[float, float, float, float]:
    """The slope, intercept and scatter of y on x, and the slope in standard errors.

    Points far from the line are left out, or the sick would tilt it and so hide themselves.
    """
    slope, centre, scatter, strength = 0.0, 0.0, 1.0, 0.0
    for _ in range(4):
        n = sx = sy = sxx = sxy = syy = 0.0
        for i in range(len(x)):
            if abs(y[i] - centre - slope * x[i]) < _TRIMMED_AT * scatter:
                n, sx, sy = n + 1, sx + x[i], sy + y[i]
                sxx, sxy, syy = sxx + x[i] ** 2, sxy + x[i] * y[i], syy + y[i] ** 2
        if n < _FEWEST_PAIRS / 2:
            break
        sxx, sxy, syy = sxx - sx * sx / n + 1e-9, sxy - sx * sy / n, syy - sy * sy / n
        slope = sxy / sxx
        centre = (sy - slope * sx) / n
        scatter = max(np.sqrt(max(syy - slope * sxy, 0) / n) / _TRIMMED_SD, _LEAST_SCATTER)
        strength = abs(slope) * np.sqrt(sxx) / scatter * _TRIMMED_SD**2
    return slope, centre, scatter, strength


def oddness(z_scores: Floats) -> Floats:
    return np.minimum(np.maximum(z_scores - _ODD_FROM, 0), _ODD_RANGE)
