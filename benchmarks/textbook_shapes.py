"""Simulated sets from textbook distributions, on which the mixture is tuned."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special, stats

from thyrolib.seeds import generator

SHARES, SIZES = (0, 0.1, 0.2, 0.3, 0.4), (1500, 6000, 30_000)


def healthy_results(rng: np.random.Generator, kind: int) -> Any:
    u = rng.uniform
    return (
        stats.weibull_min(u(2, 4), loc=u(0.3, 4)),
        stats.skewnorm(u(-2, 4), loc=u(5, 25)),
        stats.fisk(u(3.5, 15)),
        stats.invgauss(u(0.02, 0.4)),
        stats.exponnorm(u(0.3, 1.2), loc=u(5, 20)),
        stats.betaprime(u(8, 40), u(10, 60)),
    )[kind]


def sick_results(rng: np.random.Generator, size: int, median: float, limit: float) -> np.ndarray:
    """The sick lie a triangular, Laplace, Pareto or uniform number of healthy SDs out, on the log
    scale or, at times on the high side, the linear one.
    """
    centre = rng.uniform(2.8, 5)
    outward = (
        rng.triangular(rng.uniform(0, 1.5), centre * 0.8, centre * 2, size),
        rng.laplace(centre, centre * rng.uniform(0.2, 0.35), size),
        1.5 + centre * rng.pareto(3, size) + 0.7 * rng.standard_normal(size),
        rng.uniform(1, 2 * centre, size) + 0.5 * rng.standard_normal(size),
    )[rng.integers(4)].clip(-3, 25) / 1.96
    linear = limit > median and rng.random() < 0.4
    moved = median + (limit - median) * outward if linear else median * (limit / median) ** outward
    return np.abs(moved)


def simulate(seed: int) -> tuple[np.ndarray, Any, float]:
    return mixed(seed, generator(7_000_000 + seed), healthy_results, sick_results)


def mixed(
    seed: int, rng: np.random.Generator, healthy_of: Callable, sick_of: Callable
) -> tuple[np.ndarray, Any, float]:
    """Rounded results, the healthy distribution and the sick share. 90 seeds hold each cell."""
    share, n = SHARES[seed % 5], SIZES[(seed // 30 + seed // 5) % 3]
    healthy = healthy_of(rng, seed // 5 % 6)
    values = healthy.rvs(n, random_state=rng)
    lower, median, upper = healthy.ppf([0.025, 0.5, 0.975])
    high = rng.choice([1, 0.8, 0.5, 0.15])
    group = rng.choice(3, n, p=[1 - share, share * (1 - high), share * high])
    for side, limit in ((1, lower), (2, upper)):
        values[group == side] = sick_of(rng, (group == side).sum(), median, limit)
    steps = np.exp(rng.uniform(np.log(12), np.log(250))) / (upper - lower)
    return np.rint(np.abs(values) * steps), Scaled(healthy, steps), share


class Scaled:
    """A distribution in the unit that makes its rounding step 1."""

    def __init__(self, distribution: Any, factor: float) -> None:
        self.distribution, self.factor = distribution, factor

    def z_score(self, values: Any) -> np.ndarray:
        return special.ndtri(self.distribution.cdf(np.divide(values, self.factor))).clip(-6, 6)
