"""The exact and adjusted posteriors against PyMC's samplers, and each method's cost by size.

Run as ``python -m benchmarks.cutoff_speed``. It takes about four minutes.
"""

import logging
import resource
import time
import timeit
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from thyrolib import cutoff
from thyrolib.datasets import simulate_pregnancies

RESULTS = Path(__file__).parent / "results" / "cutoff_speed.md"
DRAWS = 5_000
ADJUSTED_DRAWS = {
    "Slice": 1000,
    "NUTS with Slice": 1500,
    "Metropolis": 3000,
    "DEMetropolisZ": 20_000,
    "SMC": 4000,
}
SAMPLERS = ["Slice", "Metropolis", "DEMetropolisZ", "SMC"]
PRIOR = cutoff.WeightedSumPrior(vague=(0, 10), informative=(2, 4))


def cpu_seconds(function, repeats):
    return np.median(timeit.repeat(function, timer=time.process_time, number=1, repeat=repeats))


def exact_summary(marker, outcome):
    return cutoff.exact_posterior(marker, outcome, prior=PRIOR).summary()


def exact_evidence(marker, outcome):
    fit = cutoff.exact_posterior(marker, outcome, prior=PRIOR)
    return fit.summary(), fit.evidence


def curve_and_table(marker, outcome):
    fit = cutoff.dose_response(marker, outcome)
    return fit.curve(), fit.summary(), fit.table()


def youden_interval(marker, outcome):
    return cutoff.youden_cutoff(marker, outcome).confidence_interval()


def by_size():
    exact_evidence([1, 2], [0, 1])  # loads the compiled code
    jobs = [exact_summary, exact_evidence, curve_and_table, cutoff.validate, youden_interval]
    lines = [
        "| Rows | Risk | Exact posterior, s | With the evidence, s | Curve, s | Validation, s "
        "| Youden with 2,000 resamples, s |",
        "|--:|---|--:|--:|--:|--:|--:|",
    ]
    rng = np.random.default_rng(1)
    for rows in (1_000, 10_000, 100_000, 1_000_000):
        marker = rng.lognormal(0.5, 0.7, rows)
        for name, risk in {"Step": np.where(marker > 3, 0.3, 0.05), "Constant": 0.5}.items():
            outcome = rng.random(rows) < risk
            repeats = 5 if rows < 100_000 else 1
            times = [cpu_seconds(partial(job, marker, outcome), repeats) for job in jobs]
            lines.append(f"| {rows:,} | {name} | " + " | ".join(f"{t:.2g}" for t in times) + " |")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    note = "Every marker value is distinct."
    return [*lines, "", f"Simulated data, CPU time. {note} Peak memory: {peak:.0f} MB."]


def sample(sampler, draws):
    import pymc as pm

    options = {"progressbar": False, "compute_convergence_checks": False, "random_seed": 0}
    if sampler == "SMC":
        return pm.sample_smc(max(draws // 4, 50), chains=2, cores=1, **options)
    if sampler == "Slice":
        return pm.sample(draws, tune=0, chains=2, cores=1, step=pm.Slice(blocked=True), **options)
    if sampler == "NUTS with Slice":  # the cutoff has no gradient, but the rest have
        step = pm.Slice([pm.modelcontext(None)["cutoff"]])
        return pm.sample(draws, tune=300, chains=2, cores=1, step=step, **options)
    return pm.sample(draws, chains=2, cores=1, step=getattr(pm, sampler)(), **options)


def run_to_ess_1000(model, fit, sampler, draws=DRAWS):
    """The seconds needed, and the run. A very short run's are subtracted, for its compilation."""
    with model:
        sample(sampler, 20)
        overhead = cpu_seconds(partial(sample, sampler, 20), 1)
        start = time.process_time()
        run = cutoff.SampledPosterior(sample(sampler, draws), fit)
        seconds = time.process_time() - start - overhead
    return seconds * 1000 / run.summary()["ess"].min(), run


def adjusted_model(fit):
    import pymc as pm

    x, terms = fit.sample.marker, fit.sample.covariates
    with pm.Model() as model:
        cp = pm.Uniform("cutoff", fit.prior.low, fit.prior.high)
        below = pm.math.logit(pm.Uniform("p1", 0, 1))
        jump = pm.HalfNormal("log_odds_ratio", 100, initval=1.0)  # flat, but SMC can draw from it
        pm.Potential("prior", -pm.math.log1pexp(below + jump))
        beta = pm.Normal("beta", 0, 5, shape=len(terms))
        log_odds = below + jump * (cp < x) + beta @ terms
        pm.Bernoulli("y", logit_p=log_odds, observed=fit.sample.outcome)
    return model


def adjusted_against_pymc():
    women = cutoff.simulate_confounding(odds_ratio=6)
    columns, prior = (women.pop("tsh"), women.pop("preterm")), cutoff.UniformPrior(1, 8)

    def analyse():
        fit = cutoff.adjusted_posterior(*columns, covariates=women, prior=prior)
        return fit, fit.summary(), fit.evidence.verdict

    def row(name, seconds, summary):
        cut, ratio = summary.iloc[:, :3].to_numpy()
        texts = cutoff.with_intervals(pd.DataFrame([cut, ratio]))
        return f"| {name} | {seconds:.2g} | {seconds / ours:.0f} | {' | '.join(texts)} |"

    (fit, summary, _), ours = analyse(), cpu_seconds(analyse, 20)
    lines = ["| Method | Seconds | Ratio | Cutoff | Odds ratio |", "|---|--:|--:|--:|--:|"]
    lines.append(row("`adjusted_posterior`", ours, summary))
    for sampler, draws in ADJUSTED_DRAWS.items():
        seconds, run = run_to_ess_1000(adjusted_model(fit), fit, sampler, draws)
        summary = run.summary().iloc[:, :3]
        summary.iloc[1] = np.exp(summary.iloc[1])
        lines.append(row(sampler, seconds, summary))
    note = (
        "Simulated data: 1,500 women with five covariates. CPU time. Ours runs from the raw "
        "columns to the summary and the verdict. PyMC's samplers run until the cutoff and the odds "
        "ratio have an ESS of 1,000, not counting compilation or tuning."
    )
    return [*lines, "", note]


def against_pymc():
    cohorts = {
        "Table 3": simulate_pregnancies(),
        "No association": simulate_pregnancies(association="none"),
        "Weaker step": cutoff.simulate_scenario("Step"),
        "Smooth risk": cutoff.simulate_scenario("Smooth"),
    }
    headings = ["Exact, ms", *(f"{sampler}, ms" for sampler in SAMPLERS), "Best sampler / exact"]
    lines = ["| Cohort of 1,538 | " + " | ".join(headings) + " |", "|---|" + "--:|" * len(headings)]
    for name, cohort in cohorts.items():
        columns = cohort["tsh"], cohort["preterm"]
        exact = cpu_seconds(partial(exact_summary, *columns), 200)
        fit = cutoff.exact_posterior(*columns, prior=PRIOR)
        model = cutoff.step_model(fit)
        times = pd.Series([run_to_ess_1000(model, fit, sampler)[0] for sampler in SAMPLERS])
        cells = [f"{1000 * exact:.1f}", *(f"{1000 * t:.0f}" for t in times)]
        lines.append(f"| {name} | " + " | ".join(cells) + f" | {times.min() / exact:.0f} |")
    note = (
        "Simulated data, CPU time. Exact runs from the raw columns to the summary. Samplers run on "
        "`step_model` until all three parameters have an ESS of 1,000, not counting compilation or "
        "tuning."
    )
    return [*lines, "", note]


def main():
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    sizes = by_size()  # first, so that its peak memory is not PyMC's
    text = "\n".join([*against_pymc(), "", *adjusted_against_pymc(), "", *sizes, ""])
    RESULTS.write_text(text, encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
