"""SHAP values: why a screener gave each patient their risk."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thyrolib.formatting import number
from thyrolib.options import require_count
from thyrolib.screening.features import readable


@dataclass(frozen=True, eq=False)
class Explanation:
    """Each patient's log-odds of disease, split among the features.

    Attributes
    ----------
    contributions : pandas.DataFrame
        The SHAP value of each patient and feature, in log-odds.
    baseline : float
        The mean log-odds of the training rows, at the screener's prevalence.
    results : pandas.DataFrame
        The patients' results. Where one is NaN, its contribution is that of the imputed value.
    units : dict
        The unit of each feature.
    """

    contributions: pd.DataFrame
    baseline: float
    results: pd.DataFrame
    units: Mapping[str, str]

    @property
    def log_odds(self) -> pd.Series:
        """The baseline plus the contributions, which is the logit of each patient's risk."""
        return self.baseline + self.contributions.sum(axis=1)

    def reasons(self, *, top: int = 3) -> pd.DataFrame:
        """The ``top`` largest contributions of each patient in words, the largest first."""
        require_count(top, 1, "top")
        parts, results = self.contributions.to_numpy(), self.results.to_numpy()
        names = list(self.contributions)
        largest = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, :top]
        words = [
            [f"{self.describe(names[i], results[row, i])} ({parts[row, i]:+.2f})" for i in order]
            for row, order in enumerate(largest)
        ]
        columns = [f"Reason {rank + 1}" for rank in range(largest.shape[1])]
        return pd.DataFrame(words, index=self.results.index, columns=columns)

    def describe(self, feature: str, value: float) -> str:
        """A result in words, such as "Creatinine 0.41 mg/dL"."""
        if np.isnan(value):
            return f"{readable(feature)} imputed"
        if self.units[feature] == "0/1":
            return f"{readable(feature)}: {'yes' if value else 'no'}"
        return f"{readable(feature)} {float(number(value)):g} {self.units[feature]}".strip()
