"""Simulated thyroid tests through pregnancy, with known limits in each trimester."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import optimize, special

from thyrolib.options import require_count
from thyrolib.seeds import generator

Floats = NDArray[np.float64]

_TRIMESTERS = {1: (6, 14), 2: (14, 28), 3: (28, 40)}  # weeks
_ATTENDANCE = {1: 0.9, 2: 0.45, 3: 0.35}
_RISK_CUTOFF, _RISKS = 5.0, (0.05, 0.25)


@dataclass(frozen=True, eq=False)
class AntenatalCohort:
    """The result of `simulate_antenatal`.

    Attributes
    ----------
    visits
        One row a visit: ``patient``, ``age`` (years), ``gestation`` (weeks), ``trimester``, ``tsh``
        (mIU/L), ``ft4`` (pmol/L), ``tpoab`` (IU/mL), ``healthy`` and ``preterm``.
    true_limits
        The healthy women's ``lower`` and ``upper`` limits, by test and trimester.
    true_cutoff
        The first-trimester TSH above which the risk of a preterm birth steps from 5% to 25%.
    """

    visits: pd.DataFrame
    true_limits: pd.DataFrame
    true_cutoff: float


def simulate_antenatal(*, women: int = 8000, seed: int = 0) -> AntenatalCohort:
    """An antenatal clinic's TSH, FT4 and TPOAb, at up to one visit in each trimester.

    Around the tenth week healthy TSH dips and spreads, and FT4 peaks; after that FT4 falls. One
    woman in eight has thyroid antibodies and a somewhat higher TSH, and 3% have a thyroid disease
    that moves both hormones far. The numbers are invented: they follow no study and no assay.
    """
    require_count(women, 1, "women")
    rng = generator(seed)
    antibodies = rng.random(women) < 0.125
    disease = rng.choice([0, 1, -1], women, p=[0.97, 0.02, 0.01]) * rng.uniform(3, 5, women)
    own, age = rng.normal(size=(2, women)), rng.normal(30, 5, women).clip(18, 45).astype(int)
    tpoab = np.where(antibodies, 34 + rng.lognormal(4.5, 1, women), rng.lognormal(2.3, 0.4, women))
    parts = []
    for trimester, (first, last) in _TRIMESTERS.items():
        weeks = rng.integers(7 * first, 7 * last, women) / 7
        scores = 0.6 * own + 0.8 * rng.normal(size=(2, women))
        scores += np.outer([1, -0.6], disease) + np.outer([1.1, -0.2], antibodies)
        visits = pd.DataFrame({"patient": np.arange(1, women + 1), "age": age, "gestation": weeks})
        visits["trimester"] = trimester
        for test, score, decimals in zip(("tsh", "ft4"), scores, (2, 1), strict=True):
            centre, spread = _healthy_logs(test, weeks)
            visits[test] = np.exp(centre + spread * score).round(decimals)
        parts.append(visits.assign(tpoab=tpoab.round(), healthy=~antibodies & (disease == 0)))
    preterm = rng.random(women) < np.where(parts[0]["tsh"] > _RISK_CUTOFF, *_RISKS[::-1])
    attended = [
        visits.assign(preterm=preterm)[rng.random(women) < share]
        for visits, share in zip(parts, _ATTENDANCE.values(), strict=True)
    ]
    limits = {
        (test.upper(), trimester): [_healthy_quantile(test, weeks, p) for p in (0.025, 0.975)]
        for test in ("tsh", "ft4")
        for trimester, weeks in _TRIMESTERS.items()
    }
    truth = pd.DataFrame(limits, ["lower", "upper"]).T.rename_axis(["test", "trimester"])
    ordered = pd.concat(attended).sort_values(["patient", "gestation"], ignore_index=True)
    return AntenatalCohort(ordered, truth, _RISK_CUTOFF)


def _healthy_logs(test: str, weeks: Floats) -> tuple[Floats, Floats]:
    """The mean and SD of the healthy results' logarithms."""
    hcg = np.exp(-(((weeks - 10) / 4.5) ** 2) / 2)
    if test == "tsh":
        return np.log(1.75) - 0.5 * hcg, 0.45 + 0.16 * hcg
    return np.log(14.6) + 0.08 * hcg - 0.007 * (weeks - 10), 0.12 + 0.01 * hcg


def _healthy_quantile(test: str, weeks: tuple[int, int], share: float) -> float:
    centre, spread = _healthy_logs(test, np.arange(7 * weeks[0], 7 * weeks[1]) / 7)
    log = optimize.brentq(lambda x: special.ndtr((x - centre) / spread).mean() - share, -9, 9)
    return float(np.exp(log))
