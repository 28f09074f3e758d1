"""How a finished screener does on new patients whose state is known."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from thyrolib.screening.evaluation import usefulness
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.learning.training import risk


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ScreenerValidation(Validation):
    """The result of `Screener.validate`: a `Validation` of the screener's own risks.

    Attributes
    ----------
    unscored : pandas.Series
        How many rows got no risk, by reason. They are in none of the figures.
    strata : pandas.DataFrame
        Each row's sex and age band, as far as the table gives them.
    """

    unscored: pd.Series
    strata: pd.DataFrame
    screeners_prevalence: float
    case_weight: float

    def __repr__(self) -> str:
        area = self.auroc()
        return (
            f"ScreenerValidation({len(self.predictions):,} rows scored, {self.unscored.sum():,} "
            f"not; AUROC {area.value:.3f}, 95% CI {area.low:.3f} to {area.high:.3f})"
        )

    @property
    def prevalence(self) -> float:
        """That of the population which these patients stand for."""
        return self._prevalence(self.predictions)

    def calibration(self) -> usefulness.Calibration:
        """As `calibration`, for the risks that the screener gives."""
        return usefulness.calibration(self._as_given(), prevalence=self.prevalence)

    def net_benefit(self, thresholds: ArrayLike | None = None) -> pd.DataFrame:
        """As `net_benefit`, for the risks that the screener gives."""
        run = self._as_given()
        return usefulness.net_benefit(run, prevalence=self.prevalence, thresholds=thresholds)

    def table(self) -> pd.DataFrame:
        """Discrimination, calibration and net benefit: overall, by sex and by age.

        Returns
        -------
        pandas.DataFrame
            The columns of `Validation.by`; the rows left ``unscored``; the mean ``predicted`` risk,
            the ``observed`` share and the calibration ``slope``; and at the screener's threshold,
            the net benefit per person of testing by the ``model`` and of testing ``everyone``.
        """
        strata = pd.DataFrame({"all": "All"}, self.strata.index).join(self.strata)
        scored = self.strata.index.isin(self.predictions["row"])
        parts = []
        for _, stratum in strata.items():
            groups = self.predictions.groupby(stratum.to_numpy()[self.predictions["row"]])
            worth = pd.DataFrame({name: self._worth(rows) for name, rows in groups}).T
            unscored = stratum[~scored].value_counts().reindex(worth.index, fill_value=0)
            parts.append(self.by(stratum.to_numpy()).assign(unscored=unscored).join(worth))
        return pd.concat(parts)

    def _prevalence(self, rows: pd.DataFrame) -> float:
        cases = self.case_weight * rows["case"].sum()
        return float(cases / (cases + (~rows["case"]).sum()))

    def _as_given(self) -> Validation:
        """Scores that, at these patients' prevalence, turn into the screener's own risks."""
        shift = logit(self.screeners_prevalence) - logit(self.prevalence)
        shifted = self.predictions.assign(score=self.predictions["score"] + shift)
        return Validation(shifted, self.index)

    def _worth(self, rows: pd.DataFrame) -> dict[str, float]:
        risks = risk(rows["score"].to_numpy(), self.screeners_prevalence)
        worth = {
            "predicted": np.average(risks, weights=np.where(rows["case"], self.case_weight, 1)),
            "observed": self._prevalence(rows),
            **dict.fromkeys(["slope", "model", "everyone"], np.nan),
        }
        if rows["case"].nunique() == 2:
            group = replace(self, predictions=rows)
            threshold = risk(rows["threshold"].iloc[0], self.screeners_prevalence)
            worth |= {"slope": group.calibration().slope, **group.net_benefit(threshold).iloc[0]}
        return worth
