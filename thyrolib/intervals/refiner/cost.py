"""How well a candidate predicts the histogram in refineR, and the grid search that uses it."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from thyrolib.compiling import compiled
from thyrolib.intervals.core.frequency import Counts, Floats, FrequencyTable
from thyrolib.intervals.core.kernels import normal_cdf
from thyrolib.intervals.core.transformed import LEAST_SDS_TO_ZERO

_BINS_SIDE_BY_SIDE, _GROWTH = 14, 0.2  # at 5,000 results, and the power of n by which they grow
_BAND = 2.576  # 99% of Poisson counts lie within this many SDs of their mean
_WIDENINGS = np.array([0, 0.001, 0.003, 0.005])  # of the band, as shares of the peak count
_FEWEST_PREDICTED = 20
_LEAST_SHARE = 0.4
_MOST_SHARES_TRIED = 8
_MOST_BINS_SHORT = 0.05
# Zones of the predicted histogram, as shares of its height.
_TAIL, _PEAK, _TOP = 0.2, 0.8, 0.95
_GRID_LEVELS = 5

_kernel = compiled(nogil=True, error_model="numpy")


class Histogram(NamedTuple):
    """Overlapping bins between edges ``starts`` and ``stops``; the first and last bin are open.

    In a large sample no model lies within Poisson noise, so the counts are also tried multiplied
    by each of ``thinnings``. ``log_factorials`` has a row for each of those.
    """

    starts: Counts
    stops: Counts
    counts: Floats
    n: float
    thinnings: Floats
    log_factorials: Floats


def overlapping_bins(table: FrequencyTable, chosen: Counts) -> Histogram:
    """Centre a wide bin on each plain one between the chosen edges. Edge 0 is minus infinity."""
    plain = len(chosen) - 1
    running = np.rint(table.n * np.r_[0, table.cumulative[chosen], 1])
    width = max(round(plain / (_BINS_SIDE_BY_SIDE * (table.n / 5000) ** _GROWTH)), 1)
    # A small sample needs wider bins, or even those on the peak would be too empty to be kept.
    inner = running[1:-1]
    while width < plain / 5 and (inner[width:] - inner[:-width]).max() < 3 * _FEWEST_PREDICTED:
        width += 1
    starts = np.arange(plain) - width // 2
    starts, stops = np.clip([starts, starts + width], 0, plain) + 1
    starts, stops = np.r_[0, starts, plain + 1], np.r_[1, stops, plain + 2]
    counts = running[stops] - running[starts]
    thinnings = (1 + _WIDENINGS * np.sqrt(counts[1:-1].max()) / _BAND) ** -2.0
    thinnings = thinnings[(thinnings == 1) | (thinnings < 0.9)]
    log_factorials = special.gammaln(np.outer(thinnings, counts) + 1)
    return Histogram(starts, stops, counts, float(table.n), thinnings, log_factorials)


@_kernel
def grid_search(
    z: Floats,
    histogram: Histogram,
    means: tuple[float, float],
    sds: tuple[float, float],
    zero: float,
) -> tuple[float, float, float, float]:
    """The least cost on ever finer grids, with its healthy share, mean and SD.

    A Gaussian that comes too near to ``zero`` is void.
    """
    work = np.empty((5, len(z)))
    best = np.inf, 0.0, (means[0] + means[1]) / 2, math.sqrt(sds[0] * sds[1])
    mean_step, sd_step = (means[1] - means[0]) / 8, math.log(sds[1] / sds[0]) / 8
    for level in range(_GRID_LEVELS):
        _, _, centre_mean, centre_sd = best
        reach = 2 if level else 4
        for i in range(-reach, reach + 1):
            for j in range(-reach, reach + 1):
                mean, sd = centre_mean + i * mean_step, centre_sd * math.exp(j * sd_step)
                if mean - LEAST_SDS_TO_ZERO * sd < zero:
                    continue
                cost, share = _cost(z, histogram, mean, sd, work)
                if cost < best[0]:
                    best = cost, share, mean, sd
        mean_step, sd_step = mean_step / 2.5, sd_step / 2.5
    return best


@_kernel
def _cost(
    z: Floats, histogram: Histogram, mean: float, sd: float, work: Floats
) -> tuple[float, float]:
    """One Gaussian's least cost over the healthy shares that its peak allows, and that share."""
    counts, bins = histogram.counts, len(histogram.counts)
    # `full` holds the counts that the Gaussian would predict if everyone were healthy.
    running, full, roots, logs, keep = work[0], work[1], work[2], work[3], work[4]
    for k in range(len(z)):
        running[k] = histogram.n * normal_cdf((z[k] - mean) * (1 / sd))
    height, mode = 0.0, 1
    for k in range(bins):
        full[k] = running[histogram.stops[k]] - running[histogram.starts[k]]
        logs[k] = math.log(full[k]) if full[k] >= _FEWEST_PREDICTED else 0.0
        if full[k] > height and 0 < k < bins - 1:
            height, mode = full[k], k
    for k in range(bins):
        roots[k] = math.sqrt(full[k])

    left_tail, peak_start, top_start = _zone_ends(full, mode, 0)
    right_tail, peak_end, top_end = _zone_ends(full, mode, bins - 1)
    low, high = np.inf, 0.0
    for start, stop in (
        (peak_start + 1, top_start + 1),
        (top_start + 1, top_end),
        (top_end, peak_end),
    ):
        if stop > start:
            ratio = _observed_over_predicted(counts, full, start, stop)
            low, high = min(low, ratio - 0.01), max(high, ratio + 0.01)
    low, high = min(max(low, _LEAST_SHARE), 1.0), min(max(high, _LEAST_SHARE), 1.0)
    left = _observed_over_predicted(counts, full, 0, left_tail + 1)
    right = _observed_over_predicted(counts, full, right_tail, bins)

    best, best_share = np.inf, 0.0
    tries = min(int((high - low) / 0.004) + 1, _MOST_SHARES_TRIED)
    for row, thinning in enumerate(histogram.thinnings):
        for step in range(tries):
            share = low + (high - low) * (step + 0.5) / tries
            factor = share * thinning
            band, log_factor = _BAND * math.sqrt(factor), math.log(factor)
            kept = short = 0
            for k in range(bins):
                predicted = factor * full[k]
                excess, allowed = thinning * counts[k] - predicted, band * roots[k]
                within = (excess >= -allowed) & (excess <= share * allowed)
                is_kept = within & (predicted >= _FEWEST_PREDICTED)
                keep[k] = is_kept
                kept += is_kept
                short += excess < -allowed
            top = keep[top_start + 1 : top_end]
            if kept >= max(bins / 16, 3) and top.sum() >= 0.2 * len(top):
                total = peak_kept = peak_rejected = 0.0
                for k in range(bins):
                    # The logarithm of the Poisson likelihood times the predicted count.
                    reward = (thinning * counts[k] + 1) * (logs[k] + log_factor) - factor * full[k]
                    total += keep[k] * (reward - histogram.log_factorials[row, k])
                for k in range(peak_start + 1, peak_end):
                    peak_kept += keep[k] * thinning * counts[k]
                    peak_rejected += (1 - keep[k]) * thinning * counts[k]
                penalty = min(left / share, 1.0) * min(right / share, 1.0)
                penalty *= min(peak_kept / (peak_rejected + 1e-9), 1.0)
                cost = -(total + kept * math.log(penalty**2)) / math.sqrt(kept)
                if cost < best:
                    best, best_share = cost, share
            # Disease only adds results, so a share that predicts too many is as high as it goes.
            if short > _MOST_BINS_SHORT * bins:
                break
    return best, best_share


@_kernel
def _zone_ends(full: Floats, mode: int, last: int) -> tuple[int, int, int]:
    """Going from the mode to an open bin, the first bins under the tail, peak and top heights."""
    direction = 1 if last > mode else -1
    top = mode + direction
    while top != last and full[top] > _TOP * full[mode]:
        top += direction
    peak = top
    while peak != last and full[peak] > _PEAK * full[mode]:
        peak += direction
    tail = peak
    while tail != last and full[tail] > _TAIL * full[mode]:
        tail += direction
    return tail, peak, top


@_kernel
def _observed_over_predicted(counts: Floats, full: Floats, start: int, stop: int) -> float:
    observed = predicted = 1.0  # so that an empty tail is no reason to reject a model
    for k in range(start, stop):
        observed += counts[k]
        predicted += full[k]
    return observed / predicted
