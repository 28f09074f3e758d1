"""Reference intervals, after Zhong 2023."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from thyrolib.intervals.bias import BR_THRESHOLD, bias_ratio
from thyrolib.intervals.by_age import AgeCurve, estimate_by_age
from thyrolib.intervals.companions.suspicion import CompanionEffect
from thyrolib.intervals.estimation import DIRECT_METHODS, INDIRECT_METHODS, estimate
from thyrolib.intervals.labels import METHOD_NAMES
from thyrolib.intervals.partitioning import (
    SDR_THRESHOLD,
    HarrisBoyd,
    Lahti,
    VarianceComponents,
    cell_summaries,
    fitted_summaries,
    harris_boyd,
    lahti,
    variance_components,
)
from thyrolib.intervals.result import ConfidenceInterval, IntervalFit
from thyrolib.intervals.study.comparison import (
    bias_matrix,
    estimate_groups,
    format_intervals,
    study_groups,
    summarise_bias,
)
from thyrolib.intervals.study.conclusions import PAPER_METHODS, check_conclusions
from thyrolib.intervals.study.description import characteristics, partition_table
from thyrolib.intervals.study.outliers import remove_outliers, tukey_fences
from thyrolib.intervals.study.selection import Selection, select_reference_set, select_test_set
from thyrolib.intervals.verification import (
    CRITERIA,
    LimitCheck,
    SampleCheck,
    Verification,
    check_twenty,
    equivalence_limits,
    uncertainty_margins,
    verify,
)

if TYPE_CHECKING:
    from thyrolib.intervals.plots.age import plot_age_curve
    from thyrolib.intervals.plots.fit import plot_fit
    from thyrolib.intervals.study.plots import (
        plot_bias_matrix,
        plot_comparison,
        plot_distributions,
        plot_intervals,
    )

__all__ = [
    "BR_THRESHOLD",
    "CRITERIA",
    "DIRECT_METHODS",
    "INDIRECT_METHODS",
    "METHOD_NAMES",
    "PAPER_METHODS",
    "SDR_THRESHOLD",
    "AgeCurve",
    "CompanionEffect",
    "ConfidenceInterval",
    "HarrisBoyd",
    "IntervalFit",
    "Lahti",
    "LimitCheck",
    "SampleCheck",
    "Selection",
    "VarianceComponents",
    "Verification",
    "bias_matrix",
    "bias_ratio",
    "cell_summaries",
    "characteristics",
    "check_conclusions",
    "check_twenty",
    "equivalence_limits",
    "estimate",
    "estimate_by_age",
    "estimate_groups",
    "fitted_summaries",
    "format_intervals",
    "harris_boyd",
    "lahti",
    "partition_table",
    "plot_age_curve",
    "plot_bias_matrix",
    "plot_comparison",
    "plot_distributions",
    "plot_fit",
    "plot_intervals",
    "remove_outliers",
    "select_reference_set",
    "select_test_set",
    "study_groups",
    "summarise_bias",
    "tukey_fences",
    "uncertainty_margins",
    "variance_components",
    "verify",
]


def __getattr__(name: str) -> Any:
    """The plotting functions, which load Matplotlib only when one is first used."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"plot_age_curve": "plots.age", "plot_fit": "plots.fit"}.get(name, "study.plots")
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
