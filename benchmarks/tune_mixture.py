"""Chooses the mixture's priors and its doubt about shapes, and prints them.

    python -m benchmarks.tune_mixture FOLDER [--stages alone screened doubt]

FOLDER is as for benchmarks.ribench and benchmarks.realmix. Each stage starts from the constants in
thyrolib.intervals.mixture, and scales one at a time for as long as that gains over 1%.
benchmarks.held_out is never used here.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from benchmarks import realmix, ribench, textbook_shapes
from thyrolib import datasets
from thyrolib.intervals.companions.scale import robust_scores
from thyrolib.intervals.companions.suspicion import suspicion_from_table
from thyrolib.intervals.core.frequency import FrequencyTable
from thyrolib.intervals.core.tabulation import Rows
from thyrolib.intervals.mixture.families import ALONE, SCREENED, Priors
from thyrolib.intervals.mixture.fitting import earned_reach, fit, posterior_under
from thyrolib.intervals.mixture.posterior import Posterior
from thyrolib.seeds import generator

Z = special.ndtri([0.025, 0.975])
SETS = 300
LEAST_GAIN = 0.01  # smaller gains did not carry over to other sets
LARGEST_ERROR = 1.0  # so that a few hopeless sets do not decide
MILD_SHARE = 0.3
WANTED_COVERAGE = {
    "real": 0.82,
    "real, screened": 0.84,
    "mixtures": 0.9,
    "bent": 0.88,
    "textbook": 0.86,
}


class Case(NamedTuple):
    """A table, the true normal score of a value, and what the companions did."""

    table: FrequencyTable
    z_score: Callable
    sick: float = 0.0
    everyone: FrequencyTable | None = None
    reach: float = 0.0

    def posterior(self, alone: Priors, screened: Priors) -> Posterior:
        return posterior_under(alone.towards(screened, self.reach), self.table)[0]


def ribench_cases(folder: Path) -> Iterator[Case]:
    sets = ribench.load_sets(folder).query("analyte != 'CRP'").sample(SETS, random_state=0)
    for number, (values, counts) in ribench.load_histograms(folder, sets.index).items():

        def z_score(x: np.ndarray, s: pd.Series = sets.loc[number]) -> np.ndarray:
            return (special.boxcox(np.maximum(x - s["shift"], 1e-20), s["lambda"]) - s.mu) / s.sigma

        table = Rows.of(values, counts=counts).unrounded_table()
        yield Case(table, z_score, sets.at[number, "pathological_fraction"])


def mixture_cases() -> Iterator[Case]:
    for data in map(datasets.simulate_mixture, range(SETS)):
        yield Case(Rows.of(data.values).unrounded_table(), data.z_score, data.pathological_share)


def bent_sample(seed: int, most: int = 50_000) -> tuple[np.ndarray, Callable, float, np.ndarray]:
    """Sinh-arcsinh healthy results of any skew and tail, and up to three shifted groups of sick."""
    rng, grid = generator(seed), np.linspace(-7, 7, 281)
    shape = np.sinh((np.arcsinh(grid) + rng.normal(0, 0.1)) * np.exp(rng.normal(0.03, 0.1)))
    shape = (shape - shape[140]) / (shape[160] - shape[120]) * 2
    spread = np.exp(rng.uniform(np.log(0.04), np.log(0.7)))
    power = rng.uniform(0, min(1, 0.1 / spread))
    z = rng.standard_normal(round(np.exp(rng.uniform(np.log(1000), np.log(most)))))
    y, share = np.interp(z, grid, shape), rng.choice([0, 0.05, 0.1, 0.2, 0.3, 0.4])
    group = rng.choice(4, len(z), p=[1 - share, *share * rng.dirichlet([1, 1, 0.7])])
    for kind, side in enumerate([1, -1, rng.choice([1, 1, -1])], 1):
        size, mean = (group == kind).sum(), rng.uniform(2.2, 5)
        shifts = rng.uniform(0.4, 1.6, size), rng.lognormal(0, 0.5, size), np.ones(size)
        y[group == kind] *= rng.uniform(0.6, 1.6)
        y[group == kind] += side * mean * shifts[rng.integers(3)]
    truth, values = (np.nan_to_num(special.inv_boxcox(spread * v, power)) for v in (shape, y))
    step = np.ptp(np.interp(Z, grid, truth)) / np.exp(rng.uniform(np.log(10), np.log(200)))
    return np.rint(values / step) * step, lambda x: np.interp(x, truth, grid), share, group > 0


def bent_cases() -> Iterator[Case]:
    for values, z_score, share, _ in map(bent_sample, range(SETS)):
        yield Case(Rows.of(values).unrounded_table(), z_score, share)


def textbook_cases() -> Iterator[Case]:
    for values, truth, share in map(textbook_shapes.simulate, range(SETS)):
        yield Case(Rows.of(values).unrounded_table(), truth.z_score, share)


def screened_case(values: ArrayLike, companions: ArrayLike, z_score: Callable) -> Case:
    rows = Rows.of(values)
    suspicion = suspicion_from_table(values, rows.numbers, companions)
    kept = rows.only(~suspicion.flagged(robust_scores(rows.numbers), rows.counts))
    table, everyone = kept.unrounded_table(), rows.unrounded_table()
    reach = earned_reach(suspicion, fit(everyone), everyone.n, table)
    return Case(table, z_score, 0, everyone, reach)


def with_silent_disease(data: realmix.RealSet, seed: int) -> pd.Series:
    """Real healthy results, of which 5% to 25% are moved, with no sign in any other test."""
    rng = generator(seed)
    lower, upper = data.limits
    shift = rng.choice([1, 1, -1]) * rng.uniform(2.5, 5) * rng.gamma(6, 1 / 6, len(data.values))
    sick = rng.random(len(shift)) < rng.uniform(0.05, 0.25)
    moved = data.values * (upper / lower) ** (sick * shift / 3.92)
    step = np.diff(np.unique(data.values.dropna())).min()
    return (moved / step).round() * step


def panel_cases() -> Iterator[Case]:
    """Simulated panels of 1 to 15 correlated tests, which show none to all of the disease."""
    for seed in range(SETS, SETS + SETS // 2):
        values, z_score, _, sick = bent_sample(seed, most=8000)
        rng = generator(seed)
        shape = len(values), rng.choice([1, 2, 4, 8, 15])
        own = np.where(sick, rng.standard_normal(len(values)), z_score(values))[:, None]
        correlations = rng.normal(0, 0.25, shape[1]).clip(-0.8, 0.8)
        others = correlations * own + np.sqrt(1 - correlations**2) * rng.standard_normal(shape)
        shown = sick * (rng.random(len(values)) < rng.choice([0, 0.5, 0.8, 1]))
        others += shown[:, None] * rng.normal(0, 2, shape[1]) * rng.exponential(size=shape)
        yield screened_case(values, others, z_score)


def mild_cases(*, companions: bool) -> Iterator[Case]:
    """Log-normal results with disease near a limit, which shows in no companion."""
    for rng in map(generator, range(SETS // 3)):
        n, spread = rng.choice([2000, 8000, 20_000]), rng.uniform(0.1, 0.6)
        z = rng.standard_normal(n)
        others = 0.2 * z[:, None] + rng.standard_normal((n, 10))
        sick = rng.random(n) < rng.choice([0.05, 0.1, 0.2, 0.3])
        z += sick * rng.choice([1, 1, -1]) * rng.normal(rng.uniform(2, 3.5), 1, n)
        values = np.exp(3 + spread * z).round(1)

        def z_score(x: np.ndarray, spread: float = spread) -> np.ndarray:
            return (np.log(x) - 3) / spread

        table = Rows.of(values).unrounded_table()
        yield screened_case(values, others, z_score) if companions else Case(table, z_score)


def graded_cases() -> Iterator[Case]:
    """Results like TSH's, whose disease begins inside the healthy range and then thins out."""
    for rng in map(generator, range(SETS // 2)):
        z = rng.standard_normal(n := rng.choice([3000, 20_000, 100_000]))
        for side, share in ((1, rng.uniform(0.05, 0.25)), (-1, rng.choice([0, 0.04]))):
            sick = rng.random(n) < share
            z[sick] = side * (rng.uniform(0.8, 2) + rng.gamma(2, rng.uniform(0.8, 1.6), sick.sum()))
        yield Case(Rows.of(np.exp(z / 2).round(2)).unrounded_table(), lambda x: 2 * np.log(x))


def errors(cases: dict[str, list[Case]], alone: Priors, screened: Priors) -> pd.Series:
    def error(case: Case) -> float:
        limits = case.posterior(alone, screened).healthy_values(Z)
        return min(np.abs(case.z_score(limits) - Z).mean(), LARGEST_ERROR)

    return pd.Series({name: np.mean([*map(error, group)]) for name, group in cases.items()})


def descend(priors: Priors, scores: Callable[[Priors], pd.Series], weights: dict) -> Priors:
    """Minimise the weighted mean of the logarithms of the scores."""

    def cost(trial: Priors) -> tuple[float, dict]:
        found = scores(trial)
        return np.average(np.log(found[[*weights]]), weights=[*weights.values()]), found.round(4)

    best, found = cost(priors)
    print(found.to_dict(), flush=True)
    for name in asdict(priors):
        factor = {"distance": 1.15, "width": 1.2, "skew_sd": 1.4, "worth": 1.4}.get(
            name, 1.3 if name.endswith("_sd") else 2.5
        )
        for change in (factor, 1 / factor):
            before = priors
            while True:
                trial = replace(priors, **{name: float(f"{getattr(priors, name) * change:.2g}")})
                tried, found = cost(trial)
                if tried > best - LEAST_GAIN:
                    break
                priors, best = trial, tried
                print(priors, found.to_dict(), flush=True)
            if priors != before:
                break
    return priors


def choose_doubt(cases: dict[str, list[Case]], alone: Priors, screened: Priors) -> None:
    """Print the narrowest doubt that gives the wanted coverage of 90% CIs."""
    fitted = {
        name: [(c, c.posterior(alone, screened)) for c in cases[name] if c.sick <= MILD_SHARE]
        for name in WANTED_COVERAGE
    }
    rows = {}
    for doubt in [(a, b) for a in (0.06, 0.08, 0.1) for b in (0.1, 0.2, 0.3, 0.4)]:
        ends = {
            name: np.array(
                [c.z_score(replace(p, doubt=doubt).credible_values(Z, 0.9)) for c, p in pairs]
            )
            for name, pairs in fitted.items()
        }
        rows[doubt] = {n: np.mean((e[..., 0] <= Z) & (e[..., 1] >= Z)) for n, e in ends.items()}
        rows[doubt]["width"] = np.mean([np.median(np.diff(e)) for e in ends.values()])
    table = pd.DataFrame(rows).T
    enough = table[(table[[*WANTED_COVERAGE]] >= pd.Series(WANTED_COVERAGE)).all(axis=1)]
    print(table.round(3), "\nSHAPE_DOUBT =", enough["width"].idxmin() if len(enough) else "more")


def main() -> None:
    parser = ribench.argument_parser(__doc__)
    stages = "alone", "screened", "doubt"
    parser.add_argument("--stages", nargs="+", choices=stages, default=stages)
    arguments = parser.parse_args()
    real = list(realmix.real_sets(arguments.folder))
    healthy = [data for data in real if data.standard.setting == "healthy"] * 3
    single = {
        "RIbench": list(ribench_cases(arguments.folder)),
        "mixtures": list(mixture_cases()),
        "bent": list(bent_cases()),
        "textbook": list(textbook_cases()),
        "mild": list(mild_cases(companions=False)),
        "graded": list(graded_cases()),
        "real": [Case(Rows.of(data.values).unrounded_table(), data.z_score) for data in real],
    }
    panels = {
        "real, screened": [screened_case(d.values, d.companions, d.z_score) for d in real],
        "panels": list(panel_cases()),
        "mild, screened": list(mild_cases(companions=True)),
        "silent": [
            screened_case(with_silent_disease(d, i), d.companions, d.z_score)
            for i, d in enumerate(healthy)
        ],
    }
    alone, screened = ALONE, SCREENED
    if "alone" in arguments.stages:
        weights = dict.fromkeys(single, 1) | {"real": 3, "textbook": 2}
        alone = descend(alone, lambda p: errors(single, p, p), weights)
        print("ALONE =", alone)
    if "screened" in arguments.stages:
        bare = {n: [Case(c.everyone, c.z_score) for c in group] for n, group in panels.items()}
        print("Without companions:", errors(bare, alone, alone).round(4).to_dict())
        weights = {"real, screened": 6, "silent": 1, "panels": 1, "mild, screened": 1}
        screened = descend(screened, lambda p: errors(panels, alone, p), weights)
        print("SCREENED =", screened)
    if "doubt" in arguments.stages:
        choose_doubt(single | panels, alone, screened)


if __name__ == "__main__":
    main()
