"""The log odds ratio across a split, under the step model's prior: p2 ~ U(0, 1), p1 ~ U(0, p2).

A regression gives its centre and spread, but a side with few events makes it far from normal. So it
takes the shape that it has in the split's own 2 × 2 table, where the level integrates out.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp, softmax

from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.cutoff.bayes.likelihood import representatives
from thyrolib.cutoff.regression.laplace import Floats
from thyrolib.cutoff.regression.splits import SplitFits

_REACH = 7.0  # standard errors
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)
_CELLS = 400
_SPLITS_AT_ONCE = 2000


def crude_fits(splits: NDArray[np.int64]) -> SplitFits:
    """What `fit_splits` gives without covariates, but for the evidence, which is left at zero."""
    a, b, c, d = cells = splits + 1.0
    return SplitFits(0 * a, np.log(b * c / (a * d)), (1 / cells).sum(axis=0), np.log(c / d))


def log_likelihoods(splits: NDArray[np.int64], fits: SplitFits) -> Floats:
    """Each split's log marginal likelihood, once the risks have the step model's prior."""
    factors = []
    for first in range(0, splits.shape[1], _SPLITS_AT_ONCE):
        some = slice(first, first + _SPLITS_AT_ONCE)
        _, log_density = _density(splits, fits, some, (_NODES + 1) / 2)
        factors.append(logsumexp(log_density, b=_WEIGHTS[:, None] / 2, axis=0))
    return fits.log_evidence + np.concatenate(factors)


def log_odds_ratio_posterior(
    splits: NDArray[np.int64], fits: SplitFits, split_weights: Floats
) -> Histogram:
    """The log odds ratio's posterior, given each split's posterior probability."""
    chosen, weights = representatives(split_weights)
    points, log_density = _density(splits, fits, chosen, (np.arange(_CELLS) + 0.5) / _CELLS)
    mass = softmax(log_density, axis=0) * weights
    order = points.argsort(axis=None)
    points = np.pad(points.ravel()[order], 1, "edge")
    return Histogram.of((points[:-1] + points[1:]) / 2, mass.ravel()[order])


def _density(
    splits: NDArray[np.int64], fits: SplitFits, chosen: slice | NDArray[np.intp], shares: Floats
) -> tuple[Floats, Floats]:
    """Log odds ratios at these shares of each split's range, and the log density per share."""
    _, centre, variance, positive_log_odds = (each[chosen] for each in fits)
    crude, cells = crude_fits(splits[:, chosen]), splits[:, chosen].astype(np.float64) + 1
    # A centre below zero is cut off by the prior, and the density falls the faster for it.
    start = (centre - _REACH * np.sqrt(variance)).clip(0)
    width = centre + np.sqrt(centre.clip(None, 0) ** 2 + _REACH**2 * variance) - start
    points = start + width * shares[:, None]
    stretch = np.sqrt(crude.variance / variance)
    fitted = _table_with(cells, (crude.log_odds_ratio + stretch * (points - centre)).clip(-60, 60))
    log_density = (cells[:, None] * np.log(fitted / cells[:, None])).sum(axis=0)
    curvature = (1 / (1 / fitted[::2] + 1 / fitted[1::2])).sum(axis=0)
    at_centre = (1 / (1 / cells[::2] + 1 / cells[1::2])).sum(axis=0)
    # The prior's density is 1 / p2.
    prior = 1 + fitted[3] / fitted[2] * np.exp(crude.positive_log_odds - positive_log_odds)
    scale = width * np.sqrt(at_centre / curvature / (2 * np.pi * variance))
    return points, log_density + np.log(prior * scale)


def _table_with(cells: Floats, log_odds_ratio: Floats) -> Floats:
    """The 2 × 2 tables with these margins and odds ratios. Each cell solves its own quadratic."""
    a, b, c, d = cells

    def corner(row: Floats, column: Floats, excess: Floats, ratio: Floats) -> Floats:
        # x (x + excess) = ratio (row - x) (column - x), in whichever form does not cancel.
        linear = ratio * (row + column) + excess
        product = ratio * row * column
        root = np.sqrt((linear * linear + 4 * (1 - ratio) * product).clip(0)) + np.abs(linear)
        return np.where(
            linear > 0, 2 * product / root, root / (2 - 2 * ratio.clip(None, 1 - 1e-12))
        )

    ratio = np.exp(log_odds_ratio)
    return np.array(
        [
            corner(a + b, a + c, d - a, 1 / ratio),
            corner(a + b, b + d, c - b, ratio),
            corner(c + d, a + c, b - c, ratio),
            corner(c + d, b + d, a - d, 1 / ratio),
        ]
    )
