"""A Bayesian cutoff for a marker, after Rahmati 2023, and the evidence that one exists."""

from thyrolib.cutoff.bayes.adjusted import AdjustedPosterior, adjusted_posterior
from thyrolib.cutoff.bayes.evidence import Evidence
from thyrolib.cutoff.bayes.exact import ExactPosterior, exact_posterior
from thyrolib.cutoff.bayes.histogram import Histogram
from thyrolib.cutoff.bayes.mcmc import (
    SampledPosterior,
    plot_diagnostics,
    sample_model,
    sample_posterior,
    step_model,
)
from thyrolib.cutoff.bayes.predictive import predictive_check
from thyrolib.cutoff.bayes.priors import DefaultPrior, MixturePrior, UniformPrior, WeightedSumPrior
from thyrolib.cutoff.classical import (
    BootstrapIntervals,
    ClassicalCutoff,
    psi_cutoff,
    targeted_cutoff,
    youden_cutoff,
)
from thyrolib.cutoff.cohort import Cohort, prepare_cohort
from thyrolib.cutoff.curve import DoseResponse, dose_response
from thyrolib.cutoff.files import FileCohort, read_cohort
from thyrolib.cutoff.limits import place_censored
from thyrolib.cutoff.plots import (
    plot_dose_response,
    plot_posterior,
    plot_predictive_check,
    plot_priors,
    plot_risk,
    plot_roc,
    plot_simulation,
    plot_validation,
)
from thyrolib.cutoff.repeated import RepeatedValidation, repeated_validation
from thyrolib.cutoff.risks import RiskTable, risk_table
from thyrolib.cutoff.simulation import (
    prior_coverage,
    simulate_confounding,
    simulate_scenario,
    simulation_study,
)
from thyrolib.cutoff.tables import compare, describe, with_intervals
from thyrolib.cutoff.validation import Validation, validate

__all__ = [
    "AdjustedPosterior",
    "BootstrapIntervals",
    "ClassicalCutoff",
    "Cohort",
    "DefaultPrior",
    "DoseResponse",
    "Evidence",
    "ExactPosterior",
    "FileCohort",
    "Histogram",
    "MixturePrior",
    "RepeatedValidation",
    "RiskTable",
    "SampledPosterior",
    "UniformPrior",
    "Validation",
    "WeightedSumPrior",
    "adjusted_posterior",
    "compare",
    "describe",
    "dose_response",
    "exact_posterior",
    "place_censored",
    "plot_diagnostics",
    "plot_dose_response",
    "plot_posterior",
    "plot_predictive_check",
    "plot_priors",
    "plot_risk",
    "plot_roc",
    "plot_simulation",
    "plot_validation",
    "predictive_check",
    "prepare_cohort",
    "prior_coverage",
    "psi_cutoff",
    "read_cohort",
    "repeated_validation",
    "risk_table",
    "sample_model",
    "sample_posterior",
    "simulate_confounding",
    "simulate_scenario",
    "simulation_study",
    "step_model",
    "targeted_cutoff",
    "validate",
    "with_intervals",
    "youden_cutoff",
]
