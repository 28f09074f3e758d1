"""Simulated pregnancies, built to the published tables of Rahmati 2023."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from thyrolib.errors import InputError
from thyrolib.seeds import generator

Quantiles = dict[float, float]

_INDUCED = 17


@dataclass(frozen=True)
class _Group:
    """One column of Table 1, with its share of Table 3."""

    below: tuple[int, int]  # women at or below the cutoff, and their preterm births
    above: tuple[int, int]
    gap: tuple[float, float]  # the highest TSH allowed below the cutoff, and the lowest above
    primiparous: int
    age: tuple[float, float]  # mean and SD
    bmi: tuple[float, float]
    gestation: tuple[float, float]
    tsh: Quantiles
    tpoab: Quantiles
    uic: Quantiles


def _quartiles(*values: float) -> Quantiles:
    """From the lowest value, the three quartiles and the highest value."""
    return dict(zip((0, 0.25, 0.5, 0.75, 1), values, strict=True))


_NEGATIVE_SUFFICIENT = _Group(
    below=(440, 4),
    above=(39, 28),
    gap=(3.92, 3.98),
    primiparous=178,
    age=(27.1, 5.2),
    bmi=(24.9, 4.2),
    gestation=(11.6, 5.1),
    tsh={0: 0.03, 0.25: 0.8, 0.5: 1.6, 0.75: 2.1},
    tpoab=_quartiles(0.3, 2, 4, 8, 49),
    uic=_quartiles(150, 185.5, 234.2, 279.9, 600),
)
# Table 1's median TSH of 4.3 cannot hold with only 6 of these 41 women above 4.0 in Table 3.
_POSITIVE_INSUFFICIENT = _Group(
    below=(35, 0),
    above=(6, 4),
    gap=(3.97, 4.01),
    primiparous=16,
    age=(25.9, 3.9),
    bmi=(23.9, 3.6),
    gestation=(11.6, 4.8),
    tsh={0: 0.3, 0.25: 2.4},
    tpoab=_quartiles(50, 70, 127, 210, 900),
    uic=_quartiles(20, 75.9, 103.2, 123.0, 149),
)
# Table 1's "euthyroid" column is everyone else. The totals leave it 38 TPOAb-positive women, 12
# with sufficient iodine and 453 with none measured.
_OTHERS = _Group(
    below=(932, 16),
    above=(86, 74),
    gap=(3.97, 3.98),
    primiparous=377,
    age=(27.5, 5.2),
    bmi=(25.3, 4.5),
    gestation=(11.8, 5.2),
    tsh={0: 0.03, 0.25: 0.9, 0.5: 1.6, 0.75: 2.2},
    tpoab=_quartiles(0.3, 3, 5, 10, 900) | {980 / 1018: 49.95},
    uic=_quartiles(10, 68.5, 94.3, 120.2, 400) | {504 / 565: 137.7, 553 / 565: 149.95},
)
_OTHERS_WITHOUT_UIC = 453


def simulate_pregnancies(
    *, association: Literal["table3", "none"] = "table3", seed: int = 0
) -> pd.DataFrame:
    """A simulated cohort of 1,538 women with the counts and summaries of Rahmati 2023.

    It is built to match the paper, so agreement with the paper is never a finding. It has every
    count of Table 1 and, closely, the means, SDs and quartiles of its three groups. The exception
    is the median and upper quartile of TSH in the 41 TPOAb-positive women with insufficient iodine,
    which contradict Table 3.

    Parameters
    ----------
    association
        ``"table3"`` gives every count of Table 3. ``"none"`` gives the same women with the outcomes
        shuffled within each column of Table 1, so that TSH says nothing about them.
    seed
        Changes the individual values, but none of the counts.

    Returns
    -------
    pandas.DataFrame
        ``age`` (years), ``bmi`` (kg/m²), ``primiparous``, ``gestation`` (weeks at the first visit),
        ``tsh`` (mIU/L), ``tpoab`` (IU/mL; positive from 50), ``uic`` (urinary iodine, µg/L;
        sufficient from 150; NaN if not measured), ``preterm`` and ``induced`` (a preterm birth that
        was induced).
    """
    if association not in ("table3", "none"):
        raise InputError(f'association must be "table3" or "none", not {association!r}. Give one.')
    rng = generator(seed)
    groups = [_women(g, rng) for g in (_NEGATIVE_SUFFICIENT, _POSITIVE_INSUFFICIENT, _OTHERS)]
    order = rng.permutation(sum(map(len, groups)))
    if association == "none":
        groups = [women.assign(preterm=rng.permutation(women["preterm"])) for women in groups]
    cohort = pd.concat(groups).iloc[order].reset_index(drop=True)
    induced = rng.choice(cohort.index[cohort["preterm"]], _INDUCED, replace=False)
    return cohort.assign(induced=cohort.index.isin(induced))


def _women(group: _Group, rng: np.random.Generator) -> pd.DataFrame:
    size, below = group.below[0] + group.above[0], group.below[0]
    # The study took TSH up to 10, and its PSI cutoff shows that some women were above 9.
    upper = {below / size: group.gap[0], 1 - 1.5 / size: 9, 1: 10}
    tsh = _spread(group.tsh | upper, size, rng).round(2)
    tsh[below:] = tsh[below:].clip(group.gap[1])
    preterm = [rng.permutation(n) < events for n, events in (group.below, group.above)]
    tpoab = rng.permutation(_spread(group.tpoab, size, rng)).round(1)
    return pd.DataFrame(
        {
            "age": _bell(*group.age, size, rng, lowest=15),
            "bmi": _bell(*group.bmi, size, rng, lowest=15),
            "primiparous": rng.permutation(size) < group.primiparous,
            "gestation": _bell(*group.gestation, size, rng, lowest=4),
            "tsh": tsh,
            "tpoab": tpoab,
            "uic": _iodine(group, tpoab >= 50, rng).round(1),
            "preterm": np.concatenate(preterm),
        }
    )


def _iodine(
    group: _Group, antibodies: NDArray[np.bool_], rng: np.random.Generator
) -> NDArray[np.float64]:
    if group is not _OTHERS:
        return rng.permutation(_spread(group.uic, antibodies.size, rng))
    # To stay out of both subgroups, a woman here has sufficient iodine only with antibodies.
    measured = _spread(group.uic, antibodies.size - _OTHERS_WITHOUT_UIC, rng)
    uic = np.full(antibodies.size, np.nan)
    for positive in (True, False):
        values = measured[(measured.round(1) >= 150) == positive]
        uic[rng.choice(np.flatnonzero(antibodies == positive), values.size, replace=False)] = values
    return uic


def _even_shares(size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """One rising random number from each of ``size`` equal parts of (0, 1)."""
    return (np.arange(size) + rng.uniform(0.05, 0.95, size)) / size


def _spread(quantiles: Quantiles, size: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Rising values with these quantiles, log-normal in between."""
    shares, values = np.transpose(sorted(quantiles.items()))
    scores = ndtri(shares.clip(0.05 / size, 1 - 0.05 / size))
    return np.exp(np.interp(ndtri(_even_shares(size, rng)), scores, np.log(values)))


def _bell(
    mean: float, sd: float, size: int, rng: np.random.Generator, *, lowest: float
) -> NDArray[np.float64]:
    """Values with this mean and SD, normal but for a floor at ``lowest``."""
    values = ndtri(_even_shares(size, rng))
    for _ in range(20):
        values = (mean + sd * (values - values.mean()) / values.std(ddof=1)).clip(lowest)
    return rng.permutation(values).round(1)
