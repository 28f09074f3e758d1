"""Priors for the cutoff."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.errors import InputError

_CELLS_BETWEEN_BOUNDS = 256


class Prior(ABC):
    """What the priors have in common."""

    @cached_property
    def distribution(self) -> Histogram:
        """The prior as a `Histogram`."""
        return self._tabulate()

    @abstractmethod
    def _tabulate(self) -> Histogram: ...


@dataclass(frozen=True)
class UniformPrior(Prior):
    """Every cutoff from ``low`` to ``high``, in the marker's units, is equally likely."""

    low: float
    high: float

    def __post_init__(self) -> None:
        _check_range("UniformPrior's range", (self.low, self.high))

    def _tabulate(self) -> Histogram:
        return Histogram.of(np.array([self.low, self.high], dtype=float), np.ones(1))


@dataclass(frozen=True, repr=False)
class DefaultPrior(Prior):
    """The prior used when none is given. It is made from the marker alone, never the outcome.

    It is flat in the marker's normal scores: flat over the results if they are bell-shaped, and
    flat over their logarithms if they are log-normal. It runs from ``low`` to ``high``, the lowest
    and highest results that are not wild. Up to ten at each end can be wild, by lying further
    beyond all the others than those reach from the median.
    """

    values: tuple[float, ...]
    scores: tuple[float, ...]

    @property
    def low(self) -> float:
        """The lowest cutoff allowed."""
        return self.values[0]

    @property
    def high(self) -> float:
        """The highest cutoff allowed."""
        return self.values[-1]

    def _tabulate(self) -> Histogram:
        return Histogram.of(np.array(self.values), np.diff(self.scores))

    def __repr__(self) -> str:
        return f"DefaultPrior from {self.low:g} to {self.high:g}"


@dataclass(frozen=True, kw_only=True)
class _TwoPartPrior(Prior):
    vague: tuple[float, float]
    informative: tuple[float, float]

    def __post_init__(self) -> None:
        _check_range("vague", self.vague)
        _check_range("informative", self.informative)

    def _bounds(self) -> NDArray[np.float64]:
        return np.unique(np.array([self.vague, self.informative], dtype=float))


class MixturePrior(_TwoPartPrior):
    """The cutoff comes from one of two uniform distributions, with equal chances.

    This is the prior that the text of Rahmati 2023 describes. A mixing weight that is itself
    uniform on (0, 1) gives the same prior.

    Parameters
    ----------
    vague, informative
        Each a (low, high) pair in the marker's units. The paper has (0, 10) and (2, 4) mIU/L.
    """

    def _tabulate(self) -> Histogram:
        edges = self._bounds()
        shares = [np.interp(edges, part, (0, 1)) for part in (self.vague, self.informative)]
        return Histogram.of(edges, np.diff(np.mean(shares, axis=0)))


class WeightedSumPrior(_TwoPartPrior):
    """The cutoff is ``w * cp1 + (1 - w) * cp2``, with all three uniform and ``w`` on (0, 1).

    This is the formula of Rahmati 2023. Its tails are much thinner than those of `MixturePrior`.

    Parameters
    ----------
    vague, informative
        The (low, high) ranges of ``cp1`` and ``cp2`` in the marker's units. The paper has (0, 10)
        and (2, 4) mIU/L.
    """

    def _tabulate(self) -> Histogram:
        bounds = self._bounds()
        # The density bends most at the bounds, so the cells are narrowest there.
        steps = np.sin(np.linspace(0, np.pi / 2, _CELLS_BETWEEN_BOUNDS, endpoint=False)) ** 2
        edges = np.unique(np.append(bounds[:-1, None] + np.diff(bounds)[:, None] * steps, bounds))
        x = (edges[:-1] + edges[1:]) / 2
        density = _between(x, self.vague, self.informative)
        density += _between(x, self.informative, self.vague)
        return Histogram.of(edges, density.clip(0) * np.diff(edges))


def _between(
    x: NDArray[np.float64], left: tuple[float, float], right: tuple[float, float]
) -> NDArray[np.float64]:
    """Integrate 1 / (v - u) over u < x in ``left`` and v > x in ``right``.

    Given its two terms, the weighted sum is uniform between them, with that density.
    """
    total = np.zeros_like(x)
    for u, u_sign in zip(left, (1, -1), strict=True):
        for v, v_sign in zip(right, (-1, 1), strict=True):
            s, t = (x - u).clip(0), (v - x).clip(0)
            total += u_sign * v_sign * (xlogy(s + t, s + t) - xlogy(s, s) - xlogy(t, t))
    return total


def _check_range(name: str, bounds: tuple[float, float]) -> None:
    pair = np.asarray(bounds)
    is_pair = pair.shape == (2,) and pair.dtype.kind in "iuf"
    if not (is_pair and np.isfinite(pair).all() and pair[0] < pair[1]):
        raise InputError(
            f"{name} must be two finite numbers, the lower first, but it is {bounds!r}. "
            "Give a range such as (2, 4), in the marker's units."
        )
