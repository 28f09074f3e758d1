"""How the methods behave in repeated samples whose truth is known."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import entr, expit

from thyrolib.cutoff.bayes.exact import PARAMETERS, exact_posterior
from thyrolib.cutoff.bayes.priors import Prior
from thyrolib.cutoff.classical import psi_cutoff, youden_cutoff
from thyrolib.errors import InputError
from thyrolib.options import require_choice, require_count
from thyrolib.parallel import run_tasks
from thyrolib.seeds import generator, seed_sequence

# The population: log-normal TSH with a median of 1.6 mIU/L, to two decimals, up to 10.
_TSH = np.arange(1, 1001) / 100
_DENSITY = np.exp(-((np.log(_TSH / 1.6) / 0.7) ** 2) / 2) / _TSH
_SHARE = _DENSITY / _DENSITY.sum()
_RISKS = {
    "Step": np.where(_TSH > 3.5, 0.30, 0.05),
    "Smooth": expit(-2.7 + 1.2 * np.log(_TSH / 1.6)),
    "No association": np.full(_TSH.size, 0.082),
}


def simulate_scenario(scenario: str, *, size: int = 1538, seed: int = 0) -> pd.DataFrame:
    """One cohort of `simulation_study`, with columns ``tsh`` (mIU/L) and ``preterm``.

    About 8% have the event. In the ``"Step"`` scenario the risk jumps from 5% to 30% above
    3.5 mIU/L; in ``"Smooth"`` the log odds rise by 1.2 for each unit of log TSH; in
    ``"No association"`` the risk is constant.
    """
    require_choice(scenario, _RISKS, "scenario")
    rng = generator(seed)
    rows = rng.choice(_TSH.size, size, p=_SHARE)
    return pd.DataFrame({"tsh": _TSH[rows], "preterm": rng.random(size) < _RISKS[scenario][rows]})


def simulate_confounding(
    *, size: int = 1500, odds_ratio: float = 1.0, seed: int = 0
) -> pd.DataFrame:
    """A cohort in which a referral rule makes a step in risk that TSH does not cause.

    Nine in ten women with a ``tsh`` above 3.5 mIU/L, and one in twenty of the others, come from a
    ``clinic`` for high-risk pregnancies, where the odds of a ``preterm`` birth are nine times as
    high. They also rise with ``age`` (years), ``bmi`` (kg/m²) and being a ``smoker``, and fall with
    ``parity``. ``odds_ratio`` is the true effect of a TSH above 3.5: by default there is none.
    """
    require_count(size, 2, "size")
    if not odds_ratio > 0:
        raise InputError(f"odds_ratio must be positive, but it is {odds_ratio}. For none, give 1.")
    rng = generator(seed)
    tsh = rng.choice(_TSH, size, p=_SHARE)
    referred = rng.random(size) < np.where(tsh > 3.5, 0.9, 0.05)
    age, bmi = rng.normal([[29], [25]], [[5], [4]], (2, size)).round(1)
    smoker, parity = rng.random(size) < 0.15, rng.poisson(1, size)
    log_odds = -3 + np.log(9) * referred + np.log(odds_ratio) * (tsh > 3.5)
    log_odds += 0.04 * (age - 29) + 0.05 * (bmi - 25) + 0.6 * smoker - 0.2 * (parity - 1)
    return pd.DataFrame(
        {
            "tsh": tsh,
            "preterm": rng.random(size) < expit(log_odds),
            "clinic": np.where(referred, "High-risk", "Routine"),
            "age": age,
            "bmi": bmi,
            "smoker": smoker,
            "parity": parity,
        }
    )


def simulation_study(
    *,
    prior: Prior | None = None,
    sizes: Sequence[int] = (41, 479, 1538),
    repeats: int = 100,
    resamples: int = 200,
    seed: int = 0,
) -> pd.DataFrame:
    """Bias and 95% interval coverage of the Bayesian, Youden and PSI cutoffs.

    Each scenario of `simulate_scenario` is drawn ``repeats`` times at each size, and each Youden
    and PSI interval has ``resamples`` resamples.

    Returns
    -------
    pandas.DataFrame
        Indexed by scenario, size and method. ``target`` is the cutoff that the method would find in
        the whole population: the true one for a step, and NaN with no association. ``mean``,
        ``bias``, ``coverage`` and ``width`` describe the cutoff and its interval. ``ppv_bias`` and
        ``ppv_coverage`` compare the reported PPV with the true risk above the reported cutoff.
        ``step_found`` is the share of cohorts whose `Evidence` supports a cutoff, and ``cohorts``
        the number that had an event and so could be analysed.
    """
    require_count(repeats, 1, "repeats")
    cells = list(product(_RISKS, sizes, range(repeats)))
    seeds = seed_sequence(seed).generate_state(len(cells)).tolist()
    analyse = partial(_analyse_cohort, prior, resamples)
    results = run_tasks(analyse, zip(cells, seeds, strict=True), label="Cohorts")
    rows = pd.DataFrame([row for result in results for row in result])
    groups = rows.groupby(["scenario", "size", "method"], sort=False)
    return groups.mean().assign(cohorts=groups.size())


def _analyse_cohort(
    prior: Prior | None, resamples: int, task: tuple[tuple[str, int, int], int]
) -> list[dict[str, object]]:
    (scenario, size, _), seed = task
    cohort = simulate_scenario(scenario, size=size, seed=seed)
    if cohort["preterm"].nunique() < 2:
        return []
    fit = exact_posterior(cohort["tsh"], cohort["preterm"], prior=prior)
    estimates = {"Bayesian": fit.summary().loc[["cutoff", "p2"]]}
    for choose in (youden_cutoff, psi_cutoff):
        chosen = choose(cohort["tsh"], cohort["preterm"])
        intervals = chosen.confidence_interval(resamples=resamples, seed=seed)
        estimates[chosen.criterion] = intervals.table.loc[["cutoff", "ppv"]]
    rows: list[dict[str, object]] = []
    for method, table in estimates.items():
        (cutoff, low, high), (ppv, ppv_low, ppv_high) = table.to_numpy()
        target = _population_cutoff(_RISKS[scenario], method)
        positive = min(cutoff, _TSH[-2]) < _TSH
        true_ppv = np.average(_RISKS[scenario][positive], weights=_SHARE[positive])
        rows.append(
            {
                "scenario": scenario,
                "size": size,
                "method": method,
                "target": target,
                "mean": cutoff,
                "bias": cutoff - target,
                "coverage": np.nan if np.isnan(target) else float(low <= target <= high),
                "width": high - low,
                "ppv_bias": ppv - true_ppv,
                "ppv_coverage": ppv_low <= true_ppv <= ppv_high,
                "step_found": fit.evidence.supports_cutoff,
            }
        )
    return rows


def _population_cutoff(risk: NDArray[np.float64], method: str) -> float:
    if np.ptp(risk) == 0:
        return np.nan
    below, events_below = _SHARE.cumsum()[:-1], (_SHARE * risk).cumsum()[:-1]
    p1, p2 = events_below / below, (_SHARE @ risk - events_below) / (1 - below)
    criteria = {
        "Bayesian": -below * (entr(p1) + entr(1 - p1)) - (1 - below) * (entr(p2) + entr(1 - p2)),
        "Youden": below * (1 - below) * (p2 - p1),
        "PSI": p2 - p1,
    }
    best = criteria[method].argmax()
    return float(_TSH[best : best + 2].mean())


def prior_coverage(
    prior: Prior, *, size: int = 1538, repeats: int = 1000, seed: int = 0
) -> pd.Series:
    """How often 95% intervals hold a true cutoff, p1 and p2 that were drawn from the prior.

    A correct posterior gives 95%, within sampling error. Markers are those of `simulate_scenario`.
    """
    require_count(repeats, 1, "repeats")
    require_count(size, 2, "size")
    seeds = seed_sequence(seed).spawn(repeats)
    covered = run_tasks(partial(_covers_truth, prior, size), seeds, label="Cohorts")
    return pd.Series(np.mean(covered, axis=0), PARAMETERS)


def _covers_truth(prior: Prior, size: int, seed: np.random.SeedSequence) -> NDArray[np.bool_]:
    rng = generator(seed)
    marker = rng.choice(_TSH, size, p=_SHARE)
    outcome = np.zeros(size, dtype=bool)
    # Selecting on the data alone, as this does, leaves a posterior's coverage unchanged.
    while outcome.all() or not outcome.any():
        cutoff, p2 = prior.distribution.quantile(rng.random()), rng.random()
        p1 = rng.uniform(0, p2)
        outcome = rng.random(size) < np.where(marker > cutoff, p2, p1)
    _, low, high = exact_posterior(marker, outcome, prior=prior).summary().to_numpy().T
    truth = np.array([cutoff, p1, p2])
    return (low <= truth) & (truth <= high)
