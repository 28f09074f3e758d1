"""How often the intervals of a targeted cutoff hold the truth.

Run as ``python -m benchmarks.cutoff_targets``. It takes under a minute.
"""

from pathlib import Path

import numpy as np
from scipy.special import expit, ndtri

from thyrolib import InputError, cutoff

RESULTS = Path(__file__).parent / "results" / "cutoff_targets.md"
COHORTS, RESAMPLES, SIZES = 200, 200, (200, 1500)
TARGETS = [("sensitivity", 0.8), ("sensitivity", 0.95), ("specificity", 0.9), ("cost_ratio", 5)]

# The population: equally common results of a log-normal marker. About 10% have the event.
SCORES = ndtri((np.arange(400) + 0.5) / 400)
MARKER, RISK = 1.6 * np.exp(0.7 * SCORES), expit(-2.7 + 1.2 * SCORES)
SENSITIVITY = 1 - RISK.cumsum() / RISK.sum()
SPECIFICITY = (1 - RISK).cumsum() / (1 - RISK).sum()


def true_cutoff(name, target):
    if name == "sensitivity":
        return MARKER[target <= SENSITIVITY][-1]
    if name == "specificity":
        return MARKER[target <= SPECIFICITY][0]
    return MARKER[1 / (1 + target) > RISK][-1]


def covered(name, target, size, rng):
    """For each cohort that is not refused: the three intervals' hits, and whether one is open."""
    for seed in range(COHORTS):
        rows = rng.integers(MARKER.size, size=size)
        try:
            fit = cutoff.targeted_cutoff(
                MARKER[rows], rng.random(size) < RISK[rows], **{name: target}
            )
        except InputError:
            continue
        _, low, high = fit.confidence_interval(resamples=RESAMPLES, seed=seed).table[:3].values.T
        at = MARKER.searchsorted(fit.cutoff)
        truth = np.array([true_cutoff(name, target), SENSITIVITY[at], SPECIFICITY[at]])
        yield [*((low <= truth) & (truth <= high)), np.isinf(high[0] - low[0])]


def table():
    yield "| Target | People | Cutoff | Sensitivity | Specificity | Open-ended | Cohorts |"
    yield "|---|" + "--:|" * 6
    rng = np.random.default_rng(0)
    for name, target in TARGETS:
        for size in SIZES:
            rows = list(covered(name, target, size, rng))
            shares = " | ".join(map("{:.0%}".format, np.mean(rows, axis=0)))
            label = name.replace("_", " ").capitalize()
            yield f"| {label} {target} | {size:,} | {shares} | {len(rows)} |"
    yield (
        "\nSimulated data: a smooth risk, with events in about 10%. Coverage of the 95% intervals "
        f"({RESAMPLES} resamples) for the population's cutoff, and for the true sensitivity and "
        "specificity of the cutoff found. The share of cutoff intervals with an infinite end "
        f"follows. Of {COHORTS} cohorts a row, those whose target was refused are left out.\n"
    )


if __name__ == "__main__":
    RESULTS.write_text("\n".join(table()), encoding="utf-8")
