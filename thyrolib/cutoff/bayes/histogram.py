"""The form that every prior and exact posterior takes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """A distribution whose density is constant between neighbouring ``edges``.

    Attributes
    ----------
    edges
        Rising values.
    mass
        The probability between each edge and the next.
    """

    edges: NDArray[np.float64]
    mass: NDArray[np.float64]

    @classmethod
    def of(cls, edges: NDArray[np.float64], weights: NDArray[np.float64]) -> Self:
        """Scale ``weights`` so that they sum to one."""
        return cls(edges, weights / weights.sum())

    @property
    def mean(self) -> float:
        """The expected value."""
        return float(self.mass @ (self.edges[:-1] + self.edges[1:]) / 2)

    def cdf(self, value: ArrayLike) -> NDArray[np.float64]:
        """The probability of ``value`` or less."""
        return np.interp(np.asarray(value), self.edges, np.append(0, self.mass.cumsum()))

    def quantile(self, probability: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `cdf`."""
        return np.interp(np.asarray(probability), np.append(0, self.mass.cumsum()), self.edges)
