"""kosmic: the truncated Box-Cox normal that lies closest to the results' distribution."""

import math
from dataclasses import dataclass

import numpy as np

from thyrolib.cautions import Caution
from thyrolib.compiling import compiled
from thyrolib.errors import InputError
from thyrolib.intervals.core.binning import at_shares, nearest
from thyrolib.intervals.core.cautions import fit_cautions
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable
from thyrolib.intervals.core.kernels import normal_cdf
from thyrolib.intervals.core.model import BoxCoxModel, BoxCoxNormal
from thyrolib.intervals.core.transformed import (
    LEAST_SDS_TO_ZERO,
    gaussian_on,
    quartile_scale,
    score_of_zero,
)

_TAIL = np.array([0.001, 0.003, 0.006])
_COMPARED_SHARES = np.concatenate([_TAIL, np.linspace(0.0125, 0.9875, 79), 1 - _TAIL[::-1]])
_LOWER_TRUNCATIONS = np.linspace(0.05, 0.30, 11)
_UPPER_TRUNCATIONS = np.linspace(0.70, 0.95, 11)
# With fewer steps between the truncation points, many models would fit them exactly.
_FEWEST_STEPS = 5
_TOLERATED_COST = 0.01  # beyond sampling noise
_MOST_ITERATIONS = 200
_CONVERGED = 1e-3  # size of the simplex, in SDs


@dataclass(frozen=True, eq=False, kw_only=True)
class KosmicModel(BoxCoxModel):
    """kosmic's healthy distribution.

    Attributes
    ----------
    truncation
        The range of results, T1 to T2, that was taken to be free of disease.
    cost
        The Kolmogorov-Smirnov distance there, with its penalties.
    """

    truncation: tuple[float, float]
    cost: float


def fit(table: FrequencyTable) -> KosmicModel:
    """Search the power, mean, SD and truncation points with the least Kolmogorov-Smirnov cost.

    The method is that of Zierk 2020 (doi 10.1038/s41598-020-58749-2), with four differences.
    Distributions are compared at the upper edge of each rounded value, not at the value, which
    would lower both limits by half a step. They are compared at no more than 85 percentiles, and
    truncated at every 2.5th, so finely rounded results take no longer. Coarse results widen the
    truncation range and are not refused. A model that puts over 0.01% of the healthy below zero is
    ruled out.
    """
    chosen = at_shares(table, _COMPARED_SHARES)
    results = table.edges[chosen]
    # The two infinite ends compare the model's whole tails with the results, censored or not.
    observed = np.concatenate([[0], table.cumulative[chosen], [1]])
    pairs = _truncation_pairs(observed)

    def search(hundredths: int) -> tuple[float, int, float, float, BoxCoxNormal]:
        scale = quartile_scale(table, hundredths / 100)
        # The cost has plateaus, where unrounded noise, and so the unit, would steer the search.
        z = np.concatenate([[-np.inf], scale.z_score(results).round(6), [np.inf]])
        return (*_nelder_mead(z, observed, pairs, round(score_of_zero(scale), 6)), scale)

    found = {hundredths: search(hundredths) for hundredths in range(0, 101, 10)}
    best = min(found, key=lambda hundredths: found[hundredths][0])
    for hundredths in range(max(best - 9, 0), min(best + 10, 101)):
        if hundredths != best:
            found[hundredths] = search(hundredths)
    cost, pair, mean, sd, scale = min(found.values(), key=lambda candidate: candidate[0])

    healthy = gaussian_on(scale, mean, sd)
    truncation = results[pairs[pair] - 1]
    inside = np.ptp(observed[pairs[pair]])
    share = float(inside / max(np.ptp(healthy.cdf(truncation)), inside))
    cautions = fit_cautions(table, healthy, share)
    if cost > _TOLERATED_COST + 1 / np.sqrt(table.n):
        cautions += (
            Caution(
                "poor fit",
                "No truncation interval fits the model well. Too many results may be from the "
                "sick, or the healthy ones have another shape.",
            ),
        )
    return KosmicModel(
        healthy=healthy,
        healthy_share=share,
        cautions=cautions,
        truncation=(float(truncation[0]), float(truncation[1])),
        cost=cost,
    )


def _truncation_pairs(observed: Floats) -> Counts:
    """The indices of every T1 and T2 to try, the widest pair first."""
    inner = observed[1:-1]
    if len(inner) < 4 or np.ptp(inner) == 0:
        raise InputError(
            "The results are too coarse for kosmic, which needs four distinct values near the "
            "peak. Export them with more decimals."
        )
    steps = min(_FEWEST_STEPS, len(inner) - 1)
    lower, upper = nearest(inner, _LOWER_TRUNCATIONS), nearest(inner, _UPPER_TRUNCATIONS)
    pairs = [(i, j) for i in lower for j in upper[::-1] if j - i >= steps and inner[j] > inner[i]]
    if not pairs:
        start = int(np.argmax(inner[steps:] - inner[:-steps]))
        pairs = [(start, start + steps)]
    return np.array(pairs, dtype=np.int64) + 1


@compiled(nogil=True, error_model="numpy")
def _cost(
    z: Floats, observed: Floats, pairs: Counts, mean: float, log_sd: float, witnesses: Counts
) -> tuple[float, int]:
    """The least cost over all truncation pairs, and its pair.

    ``witnesses`` remembers the three points that last set each pair's cost, and in its last row
    the last best pair. Those points alone show most pairs to be worse than the best so far.
    """
    model = np.empty(len(z))
    precision = math.exp(-log_sd)
    for k in range(len(z)):
        model[k] = normal_cdf((z[k] - mean) * precision)
    best, best_pair = np.inf, witnesses[-1, 0]
    for turn in range(-1, len(pairs)):
        pair = best_pair if turn < 0 else turn
        low, high = pairs[pair, 0], pairs[pair, 1]
        inside = observed[high] - observed[low]
        stretch = inside / max(model[high] - model[low], 1e-9)
        offset = observed[low] - stretch * model[low]
        total = 0.0
        for side in range(3):
            k = witnesses[pair, side]
            total += _penalty(offset + stretch * model[k] - observed[k], side)
        if total * total >= best * best * inside:
            continue
        total = 0.0
        bounds = (0, low, high, len(z))
        for side in range(3):
            largest = 0.0
            for k in range(bounds[side], bounds[side + 1]):
                penalty = _penalty(offset + stretch * model[k] - observed[k], side)
                if penalty > largest:
                    largest, witnesses[pair, side] = penalty, k
            total += largest
        if total * total < best * best * inside:
            best, best_pair = total / math.sqrt(inside), pair
    witnesses[-1, 0] = best_pair
    return best, best_pair


@compiled(nogil=True)
def _penalty(excess: float, side: int) -> float:
    """Outside the truncation points, only a model that predicts too many results is penalised."""
    return abs(excess) if side == 1 else max(-excess if side == 0 else excess, 0.0)


@compiled(nogil=True, error_model="numpy")
def _nelder_mead(
    z: Floats, observed: Floats, pairs: Counts, zero: float
) -> tuple[float, int, float, float]:
    """The least cost over the mean and SD, with its pair, mean and SD.

    SciPy's version cannot be called from compiled code, and its own steps would take the time.
    """
    witnesses = np.zeros((len(pairs) + 1, 3), np.int64)
    for pair in range(len(pairs)):
        witnesses[pair, :] = pairs[pair, 0]

    # A point of the simplex is the complex number mean + i ln(SD).
    def cost(point: complex) -> float:
        below_zero = max(zero - point.real + LEAST_SDS_TO_ZERO * math.exp(point.imag), 0.0)
        return _cost(z, observed, pairs, point.real, point.imag, witnesses)[0] + below_zero

    a, b, c = 0j, 0.2 - 0.1j, -0.1 - 0.3j
    cost_a, cost_b, cost_c = cost(a), cost(b), cost(c)
    for _ in range(_MOST_ITERATIONS):
        if cost_b < cost_a:
            a, b, cost_a, cost_b = b, a, cost_b, cost_a
        if cost_c < cost_b:
            b, c, cost_b, cost_c = c, b, cost_c, cost_b
        if cost_b < cost_a:
            a, b, cost_a, cost_b = b, a, cost_b, cost_a
        if abs(b - a) + abs(c - a) < _CONVERGED:
            break
        centre = (a + b) / 2
        away = centre - c
        reflected = cost(centre + away)
        if reflected < cost_b:
            expanded = cost(centre + 2 * away) if reflected < cost_a else np.inf
            c, cost_c = centre + (2 if expanded < reflected else 1) * away, min(expanded, reflected)
            continue
        nearer = centre + (0.5 if reflected < cost_c else -0.5) * away
        contracted = cost(nearer)
        if contracted < min(reflected, cost_c):
            c, cost_c = nearer, contracted
        else:
            b, c = (a + b) / 2, (a + c) / 2
            cost_b, cost_c = cost(b), cost(c)
    _, pair = _cost(z, observed, pairs, a.real, a.imag, witnesses)
    return cost(a), pair, a.real, math.exp(a.imag)
