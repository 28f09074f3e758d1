"""What every estimator returns: a model of the healthy results."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from thyrolib.cautions import Caution
from thyrolib.intervals.core.frequency import Floats


@dataclass(frozen=True)
class BoxCoxNormal:
    """Results whose ``BoxCox((x - shift) / (median - shift), power)`` is normal about zero.

    Dividing by the median leaves ``power`` (Box and Cox's lambda) and ``spread`` (the SD on the
    transformed scale) free of the unit. A power of 0 is log-normal and 1 is Gaussian.
    """

    power: float
    median: float
    spread: float
    shift: float = 0.0

    def z_score(self, values: ArrayLike) -> Floats:
        """How many SDs each value lies from the centre, on the transformed scale."""
        relative = (np.asarray(values, dtype=float) - self.shift) / (self.median - self.shift)
        if self.power == 1:
            return (relative - 1) / self.spread
        return special.boxcox(np.maximum(relative, 0), self.power) / self.spread

    def value_at(self, z_scores: ArrayLike) -> Floats:
        """The inverse of `z_score`. Only an untransformed Gaussian can give negative values."""
        y = self.spread * np.asarray(z_scores, dtype=float)
        beyond_range = 0.0 if self.power > 0 else np.inf
        relative = np.where(self.power * y <= -1, beyond_range, special.inv_boxcox(y, self.power))
        return self.shift + (self.median - self.shift) * (1 + y if self.power == 1 else relative)

    def cdf(self, values: ArrayLike) -> Floats:
        """The share of results at or below each value."""
        return special.ndtr(self.z_score(values))

    def quantile(self, shares: ArrayLike) -> Floats:
        """The value below which each share of results lies."""
        return self.value_at(special.ndtri(shares))


@dataclass(frozen=True)
class Part:
    """One group of results in a fitted model, with its share of all results and its CDF."""

    name: str
    share: float
    cdf: Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(ABC):
    """A fitted model. Each estimator's module has a subclass and ``fit(table, **options)``.

    ``fit`` raises `InputError` when it finds no answer; a bootstrap counts those as failures.
    """

    healthy_share: float = 1.0
    cautions: tuple[Caution, ...] = ()

    @abstractmethod
    def quantile(self, shares: Floats) -> Floats:
        """The healthy results' quantiles."""

    def confidence_limits(self, shares: Floats, *, level: float, seed: int) -> Floats | None:
        """A (low, high) row for each quantile, or None to have them bootstrapped."""
        return None

    def cautions_about(self, shares: Floats) -> tuple[Caution, ...]:
        """Cautions that depend on which quantiles are reported."""
        return ()


@dataclass(frozen=True, eq=False, kw_only=True)
class BoxCoxModel(Model):
    """A model whose healthy part is Box-Cox normal."""

    healthy: BoxCoxNormal

    def quantile(self, shares: Floats) -> Floats:
        return self.healthy.quantile(shares)

    def parts(self) -> tuple[Part, ...]:
        """The groups of results that the model describes, the healthy one first."""
        return (Part("Healthy", self.healthy_share, self.healthy.cdf),)
