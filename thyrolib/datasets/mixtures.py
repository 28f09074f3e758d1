"""Simulated routine results with known limits, in shapes that RIbench lacks."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special, stats

from thyrolib.seeds import generator

HEALTHY_SHAPES = ("gamma", "heavy-tailed", "two groups", "Box-Cox", "log-normal")
DISEASE_SHAPES = ("log-normal", "heavy-tailed", "onset", "graded")

_Z = np.linspace(-6, 6, 241)


@dataclass(frozen=True, eq=False)
class SimulatedMixture:
    """Rounded results from healthy and sick people, with the truth behind them.

    Attributes
    ----------
    values
        The results, in no particular unit.
    lower, upper
        The true central 95% of the healthy results, before rounding.
    healthy_shape, disease_shape, pathological_share, one_sided, step
        How the set was made; ``step`` is the rounding step.
    """

    values: NDArray[np.float64]
    lower: float
    upper: float
    healthy_shape: str
    disease_shape: str
    pathological_share: float
    one_sided: bool
    step: float
    _healthy_quantiles: NDArray[np.float64]

    def error(self, lower: float, upper: float) -> float:
        """RIbench's error of two limits: their mean distance from the truth, in healthy SDs."""
        return float(np.abs(self.z_score([lower, upper]) - special.ndtri([0.025, 0.975])).mean())

    def z_score(self, values: ArrayLike) -> NDArray[np.float64]:
        """The normal score of each value among the healthy, held within ±6."""
        return np.interp(np.asarray(values, dtype=float), self._healthy_quantiles, _Z)


def simulate_mixture(seed: int, *, n: int | None = None) -> SimulatedMixture:
    """Draw one laboratory's results; the seed also picks their shape, size and rounding.

    The healthy part is gamma, heavy-tailed (Student's t on the log scale), two pooled groups,
    Box-Cox normal or log-normal, with a coefficient of variation of about 5% to 70%. Up to 40% of
    results are pathological, on one side or both: a log-normal bell, a heavy-tailed bell, a gamma
    tail from an onset inside the healthy range, or healthy values moved by a graded severity.
    There are 500 to 100,000 results, with 8 to 300 rounding steps across the interval.
    """
    rng = generator(seed)
    healthy_shape, disease_shape = str(rng.choice(HEALTHY_SHAPES)), str(rng.choice(DISEASE_SHAPES))
    size = round(_log_uniform(rng, 500, 100_000))
    size = size if n is None else n
    quantiles = _healthy_quantiles(rng, healthy_shape) * _log_uniform(rng, 1, 100)
    lower, median, upper = np.interp(special.ndtri([0.025, 0.5, 0.975]), _Z, quantiles)
    share = float(rng.choice([0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4]))
    high_fraction = rng.choice([1.0, 0.0, rng.uniform(0.3, 0.9)], p=[0.3, 0.1, 0.6])
    step = (upper - lower) / _log_uniform(rng, 8, 300)
    values = np.interp(rng.standard_normal(size), _Z, quantiles)
    group = rng.choice(3, size, p=[1 - share, share * (1 - high_fraction), share * high_fraction])
    for side, limit in ((1, lower), (2, upper)):
        # Disease acts by a factor or, at times on the high side, by an amount.
        power = float(side == 2 and disease_shape != "log-normal" and rng.random() < 0.4)
        sd = special.boxcox(limit / median, power) / 1.96  # negative on the low side
        healthy_z = special.boxcox(values[group == side] / median, power) / sd
        outward = sd * _disease_z(rng, disease_shape, healthy_z)
        moved = np.abs(1 + outward) if power else np.exp(np.clip(outward, -12, 12))
        values[group == side] = median * moved
    rounded = np.rint(values / step) * step
    one_sided = high_fraction in (0, 1)
    return SimulatedMixture(
        rounded, lower, upper, healthy_shape, disease_shape, share, one_sided, step, quantiles
    )


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _healthy_quantiles(rng: np.random.Generator, shape: str) -> NDArray[np.float64]:
    spread = _log_uniform(rng, 0.05, 0.7)
    if shape == "gamma":
        return stats.gamma.ppf(special.ndtr(_Z), spread**-2, scale=spread**2)
    if shape == "heavy-tailed":
        return np.exp(0.85 * spread * stats.t.ppf(special.ndtr(_Z), rng.uniform(5, 12)))
    if shape == "two groups":  # such as men and women, pooled
        gap, first = rng.uniform(0.5, 1.5), rng.uniform(0.3, 0.7)
        grid = np.linspace(-8, 8, 641)
        cdf = first * special.ndtr(grid + gap / 2) + (1 - first) * special.ndtr(grid - gap / 2)
        return np.exp(0.85 * spread * np.interp(special.ndtr(_Z), cdf, grid))
    power = rng.uniform(0, min(1, 0.25 / spread)) if shape == "Box-Cox" else 0.0
    return np.nan_to_num(special.inv_boxcox(spread * _Z, power)) + 1e-9 * (_Z + 7)


def _disease_z(
    rng: np.random.Generator, shape: str, healthy_z: NDArray[np.float64]
) -> NDArray[np.float64]:
    """How many healthy SDs outward the sick lie."""
    size = len(healthy_z)
    if shape == "log-normal":
        centre = rng.uniform(2.5, 6)
        return centre * (1 + rng.uniform(0.2, 0.5) * rng.standard_normal(size))
    if shape == "heavy-tailed":
        centre = rng.uniform(2.5, 6)
        return centre * (1 + rng.uniform(0.15, 0.4) * rng.standard_t(rng.uniform(2.5, 5), size))
    order = rng.uniform(1, 3)
    severity = rng.gamma(order, 1 / order, size)
    if shape == "onset":
        return rng.uniform(0.3, 2) + rng.uniform(1.5, 4) * severity
    return healthy_z + rng.uniform(2, 5) * severity
