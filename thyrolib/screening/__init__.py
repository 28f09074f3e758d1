"""Screening for thyroid dysfunction from routine laboratory tests, after Hu 2022.

``FEATURE_SET_1`` and ``FEATURE_SET_2`` list the paper's 23 and 5 features, ``UNITS`` gives their
units in the simulated hospitals, and ``PAPER_LIMITS`` each hospital's limits of TSH and FT4.
"""

from typing import TYPE_CHECKING, Any

from thyrolib.drugs import match_drugs
from thyrolib.screening.cohorts import (
    Records,
    age_bands,
    build_cohort,
    label_records,
    match_controls,
    sex_and_age_bands,
    summarise_hospitals,
)
from thyrolib.screening.evaluation.confounding import negative_control
from thyrolib.screening.evaluation.designs import paper_designs
from thyrolib.screening.evaluation.experiments import external_cohort, run_experiments
from thyrolib.screening.evaluation.in_use import ScreenerValidation
from thyrolib.screening.evaluation.plots import (
    plot_calibration,
    plot_experiments,
    plot_importances,
    plot_net_benefit,
    plot_roc,
)
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.evaluation.usefulness import (
    Calibration,
    calibration,
    net_benefit,
    predictive_values,
)
from thyrolib.screening.evaluation.validation import cross_validate, validate_externally
from thyrolib.screening.features import FEATURE_SET_1, FEATURE_SET_2, UNITS
from thyrolib.screening.labels import (
    DISEASES,
    PAPER_LIMITS,
    ThyroidLimits,
    find_controls,
    label_by_function_tests,
    label_by_prescription,
)
from thyrolib.screening.own_data import ExportCohort, cohort_from_export, records_from_export
from thyrolib.screening.paper import paper_importances, paper_results
from thyrolib.screening.screener.card import ModelCard
from thyrolib.screening.screener.explanation import Explanation
from thyrolib.screening.screener.fitted import Screener
from thyrolib.screening.screener.fitting import fit_screener
from thyrolib.screening.screener.plots import (
    plot_shap_bar,
    plot_shap_beeswarm,
    plot_shap_dependence,
    plot_shap_waterfall,
)
from thyrolib.screening.screener.scoring import ScoredExport, score_export
from thyrolib.screening.screener.storage import load_screener, save_screener

if TYPE_CHECKING:
    from thyrolib.screening.learning.estimator import ScreeningClassifier

__all__ = [
    "Calibration",
    "DISEASES",
    "Explanation",
    "ExportCohort",
    "FEATURE_SET_1",
    "FEATURE_SET_2",
    "ModelCard",
    "PAPER_LIMITS",
    "Records",
    "ScoredExport",
    "Screener",
    "ScreenerValidation",
    "ScreeningClassifier",
    "ThyroidLimits",
    "UNITS",
    "Validation",
    "age_bands",
    "build_cohort",
    "calibration",
    "cohort_from_export",
    "cross_validate",
    "external_cohort",
    "find_controls",
    "fit_screener",
    "label_by_function_tests",
    "label_by_prescription",
    "label_records",
    "load_screener",
    "match_controls",
    "match_drugs",
    "negative_control",
    "net_benefit",
    "paper_designs",
    "paper_importances",
    "paper_results",
    "plot_calibration",
    "plot_experiments",
    "plot_importances",
    "plot_net_benefit",
    "plot_roc",
    "plot_shap_bar",
    "plot_shap_beeswarm",
    "plot_shap_dependence",
    "plot_shap_waterfall",
    "predictive_values",
    "records_from_export",
    "run_experiments",
    "save_screener",
    "score_export",
    "sex_and_age_bands",
    "summarise_hospitals",
    "validate_externally",
]


def __getattr__(name: str) -> Any:
    # Importing scikit-learn would double the time that scoring a small file takes.
    if name == "ScreeningClassifier":
        from thyrolib.screening.learning.estimator import ScreeningClassifier

        return ScreeningClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
