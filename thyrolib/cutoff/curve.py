"""The risk along the whole range of a marker, with no cutoff."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from thyrolib.columns import as_floats
from thyrolib.cutoff.bayes.evidence import STRONG, bayes_factor_text
from thyrolib.cutoff.limits import sides_of
from thyrolib.cutoff.regression.laplace import Floats
from thyrolib.cutoff.regression.odds_ratios import group_odds_ratios, odds_ratios
from thyrolib.cutoff.regression.shape import Shape, name_shape
from thyrolib.cutoff.regression.spline import SmoothRisk, fit_smooth_risk
from thyrolib.cutoff.risks import wilson
from thyrolib.cutoff.sample import Sample
from thyrolib.cutoff.scales import across, logarithm_of
from thyrolib.errors import InputError
from thyrolib.metrics import tails
from thyrolib.options import require_count

_DOUBLING = "odds_ratio_per_doubling"


@dataclass(frozen=True, eq=False, repr=False)
class DoseResponse:
    """What `dose_response` returns. Printing it gives the shape, the summary and the table.

    Attributes
    ----------
    sample
        The rows used. ``sample.dropped`` counts those with a missing value, and ``sample.missing``
        those without each covariate.
    """

    sample: Sample
    _curve: SmoothRisk

    @property
    def log10_against_none(self) -> float:
        """The base-10 logarithm of the Bayes factor for the curve, against no association."""
        return float((self._curve.log_smooth - self._curve.log_none) / np.log(10))

    @cached_property
    def shape(self) -> Shape:
        """The curve in the words of `Evidence`: ``"flat"`` unless it beats a constant tenfold."""
        if self.log10_against_none < STRONG:
            return "flat"
        return name_shape(self._curve, self.sample)[0]

    @property
    def verdict(self) -> str:
        """The shape in a sentence, with the evidence for any association."""
        finding = f"The risk is {self.shape}"
        if self.shape == "flat":
            finding = "There is no clear evidence of any association"
        factor = bayes_factor_text(self.log10_against_none)
        return f"{finding}. The Bayes factor for a curve is {factor} against no association."

    @property
    def cautions(self) -> tuple[str, ...]:
        """Sentences on whatever makes the curve or an odds ratio missing or misleading."""
        marker, cautions = self.sample.marker, [*self.sample.cautions]
        if self.shape not in ("flat", "rising", "falling"):
            cautions.append(
                f"The risk is {self.shape}, so one odds ratio for the whole range misleads. Report "
                "the curve and the table."
            )
        if self._is_separated:
            cautions.append("The marker separates the outcomes, so it has no finite odds ratio.")
        if marker.min() < 0:
            cautions.append("Some results are negative, so there is no odds ratio per doubling.")
        elif zeros := np.count_nonzero(marker == 0):
            cautions.append(
                f"{zeros} results of zero stand at half the lowest positive result, and the odds "
                "ratio per doubling depends on that choice."
            )
        if censored := np.count_nonzero(sides_of(marker)):
            cautions.append(
                f"{censored} censored results stand at their limit, so the curve there gives the "
                "risk of all who lie beyond it."
            )
        low, high = self._usual
        if wild := np.count_nonzero((marker < low) | (marker > high)):
            cautions.append(
                f"The curve covers {low:g} to {high:g}, and leaves out {wild} far beyond. They do "
                "count in the odds ratios per doubling and per SD: check that they are not errors."
            )
        return tuple(cautions)

    def curve(self, at: ArrayLike | None = None, *, level: float = 0.95) -> pd.DataFrame:
        """The ``risk`` (posterior median) and its pointwise band, ``low`` to ``high``.

        It is indexed by the marker values ``at``, by default 200 across the data, and is NaN beyond
        them. With covariates it is the risk of a person whose covariates are average.
        """
        return self._along(at, level, None).apply(expit).set_axis(["risk", "low", "high"], axis=1)

    def odds_ratios(
        self, at: ArrayLike | None = None, *, reference: float | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """As `curve`, but the ``odds_ratio`` to the marker's median, or to ``reference``."""
        against = np.median(self.sample.marker) if reference is None else reference
        if np.isnan(within := self._within(against, "reference")[0]):
            raise InputError(
                f"reference must lie on the curve, which runs from {self._usual[0]:g} to "
                f"{self._usual[1]:g}, but it is {against}. Give it in the marker's units."
            )
        ratios = self._along(at, level, within).apply(np.exp)
        return ratios.set_axis(["odds_ratio", "low", "high"], axis=1)

    def summary(self, *, level: float = 0.95) -> pd.DataFrame:
        """Rows odds_ratio_per_doubling and odds_ratio_per_sd: ``estimate``, ``low`` and ``high``.

        Each is from a logistic regression that is straight in log2 of the marker, or in the marker,
        with Wald's interval. See `cautions` before quoting either.
        """
        sample, marker = self.sample, self.sample.marker
        terms = {"odds_ratio_per_sd": (sample.values - marker.mean()) / marker.std(ddof=1)}
        unit = 1.0
        if logarithm := logarithm_of(sample):
            logs = logarithm(marker)
            # Fitted per SD, where the prior is vague however narrow the marker's range.
            terms[_DOUBLING] = (logarithm(sample.values) - logs.mean()) / (unit := logs.std())
        rows = {
            name: odds_ratios(sample, term[None], level).iloc[0] for name, term in terms.items()
        }
        table = pd.DataFrame(rows).T.reindex([_DOUBLING, "odds_ratio_per_sd"])
        table.loc[_DOUBLING] **= 1 / unit
        return table * np.nan if self._is_separated else table

    def table(self, *, groups: int = 4, level: float = 0.95) -> pd.DataFrame:
        """The marker in quantile groups, numbered from 1. Ties stay together, so groups may merge.

        Each has its ``lowest`` and ``highest`` result, ``people``, ``events``, the observed
        ``risk`` with Wilson's interval (``risk_low``, ``risk_high``), and the adjusted
        ``odds_ratio`` to the first group (``low``, ``high``). That is NaN if either group has only
        one outcome.
        """
        require_count(groups, 2, "groups")
        sample = self.sample
        before = sample.people.cumsum() - sample.people
        quantile = before * groups // sample.marker.size
        if not quantile.any():  # nearly everyone shares the highest value
            quantile[-1] = 1
        group = np.unique(quantile, return_inverse=True)[1]
        rows = pd.DataFrame({"x": sample.values, "people": sample.people, "events": sample.events})
        table = rows.groupby(group).agg(
            lowest=("x", "min"),
            highest=("x", "max"),
            people=("people", "sum"),
            events=("events", "sum"),
        )
        table[["risk", "risk_low", "risk_high"]] = [
            wilson(row.events, row.people - row.events, level) for row in table.itertuples()
        ]
        table[["odds_ratio", "low", "high"]] = group_odds_ratios(sample, group, level).to_numpy()
        return table.set_axis(pd.Index(table.index.to_numpy() + 1, name="group"))

    @cached_property
    def _is_separated(self) -> bool:
        marker, outcome = self.sample.marker, self.sample.outcome
        ill, well = marker[outcome], marker[~outcome]
        return bool(ill.max() <= well.min() or well.max() <= ill.min())

    @cached_property
    def _usual(self) -> Floats:
        return across(self.sample)[[0, -1]]

    def _within(self, values: ArrayLike, name: str) -> Floats:
        rule = f"{name} must hold numbers"
        given = as_floats(np.ravel(values), rule, "Give them in the marker's units.")
        return np.where((self._usual[0] <= given) & (given <= self._usual[1]), given, np.nan)

    def _along(self, at: ArrayLike | None, level: float, reference: float | None) -> pd.DataFrame:
        at = across(self.sample) if at is None else at
        log_odds = self._curve.log_odds(
            self._within(at, "at"), [0.5, *tails(level)], reference=reference
        )
        return pd.DataFrame(log_odds, pd.Index(np.ravel(at), name="marker"))

    def __repr__(self) -> str:
        parts = [self.sample.description, self.verdict, self.summary(), self.table().to_string()]
        return "\n".join(map(str, [*parts, *self.cautions]))


def dose_response(
    marker: ArrayLike, outcome: ArrayLike, covariates: pd.DataFrame | None = None
) -> DoseResponse:
    """The risk curve with its band, the odds ratio per doubling, and a table by quantile.

    The log odds are a penalised cubic spline in the marker. Its stiffness and its scale (the
    marker, its logarithm or its normal score) are not chosen but averaged over, each by its
    marginal likelihood, so the band includes the doubt about them. It has no direction. `Evidence`
    weighs a step against these curves, and against others that are flat in part.

    Parameters
    ----------
    marker, outcome, covariates
        As for `adjusted_posterior`.

    Examples
    --------
    >>> from thyrolib.cutoff import simulate_scenario
    >>> women = simulate_scenario("Smooth", size=5000)
    >>> fit = dose_response(women.tsh, women.preterm)
    >>> fit.shape, fit.curve([1, 4]).columns.tolist()
    ('rising', ['risk', 'low', 'high'])
    """
    sample = Sample.of(marker, outcome, "high", covariates)
    return DoseResponse(sample, fit_smooth_risk(sample))
