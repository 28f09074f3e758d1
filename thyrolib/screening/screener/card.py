"""The model card: what a screener is for, who it learnt from and how well it did."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from thyrolib.formatting import with_interval


@dataclass(frozen=True, kw_only=True)
class Performance:
    """A cross-validation's AUROC with its 95% limits, and its results at Youden's threshold."""

    auroc: float
    low: float
    high: float
    sensitivity: float
    specificity: float
    calibration_slope: float
    folds: int
    repeats: int


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    """What someone who is handed a screener needs to know. It describes no single patient.

    Attributes
    ----------
    disease, definition, population : str
        What a case has, how that was decided, and who was studied; "" if not stated.
    model : str
        "catboost" or "logistic".
    rows, cases, controls : int
        The training rows, and the patients in each class.
    women : float or None
        Their share of the rows.
    ages : tuple or None
        The years that enclose the middle 95% of the rows.
    date : str
        The day of training, such as "2025-03-31".
    versions : dict
        Those of thyrolib and of the libraries that fitted the model.
    performance : Performance or None
        ``auroc``, ``low``, ``high``, ``sensitivity``, ``specificity``, ``calibration_slope``,
        ``folds`` and ``repeats``.
    """

    disease: str
    definition: str
    population: str
    model: str
    rows: int
    cases: int
    controls: int
    women: float | None
    ages: tuple[int, int] | None
    date: str
    versions: Mapping[str, str]
    performance: Performance | None

    def table(self) -> pd.Series:
        """The card in words."""
        people = [f"{self.cases:,} cases and {self.controls:,} controls in {self.rows:,} rows"]
        if self.women is not None:
            people.append(f"{self.women:.0%} women")
        if self.ages:
            people.append("95% aged {} to {}".format(*self.ages))
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        lines = {
            "Disease": self.disease or "not stated",
            "Definition": self.definition or "not stated",
            "Population": self.population or "not stated",
            "Trained on": "; ".join(people),
            "Model": f"{self.model}, fitted on {self.date} with {versions}",
            "Cross-validated": "not measured",
        }
        if found := self.performance:
            area = with_interval(found.auroc, found.low, found.high, 2)
            lines["Cross-validated"] = (
                f"AUROC and 95% CI {area}; sensitivity {found.sensitivity:.0%}; specificity "
                f"{found.specificity:.0%}; calibration slope {found.calibration_slope:.2f}; "
                f"{found.repeats} × {found.folds} folds"
            )
        return pd.Series(lines, name="Model card")

    def __str__(self) -> str:
        return "\n".join(f"{name}: {text}" for name, text in self.table().items())
