"""Is there a threshold at all? The step model against no association and a smooth risk."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from thyrolib.cutoff.regression.shape import Shape, name_shape
from thyrolib.cutoff.regression.spline import SmoothRisk, fit_smooth_risk
from thyrolib.cutoff.sample import Sample
from thyrolib.formatting import number

Finding = Literal["step", "smooth", "unclear", "opposite", "none"]

STRONG = 1.0  # log10 of the Bayes factor that counts as evidence

_DENIED = "The data do not support a cutoff: "
_VERDICTS: dict[Finding, str] = {
    "step": "The data support a cutoff: a step fits better than no association or a smooth risk.",
    "smooth": _DENIED + "the risk is {shape}, which {reason}.",
    "unclear": _DENIED + "the risk is {shape}, but a step cannot be told from a smooth curve.",
    "opposite": (
        _DENIED + "the risk is {shape}, against the stated direction. Check `direction` and how "
        "the outcome is coded."
    ),
    "none": _DENIED + "there is no clear evidence of any association.",
}


@dataclass(frozen=True)
class Evidence:
    """Bayes factors for a step, as base-10 logarithms: 1 is tenfold support, -1 tenfold against.

    Under no association the marker has no effect. The smooth risk is the penalised spline of
    `dose_response`, which can rise, fall and bend in any way. Only its steepness is limited, so a
    rise too steep for the data to resolve counts as a step. Any covariates are in all three models.

    Attributes
    ----------
    log10_against_none, log10_against_smooth
        The support for a step over each rival.
    finding
        ``"step"`` if both are at least 1 and the risk does not turn, or if the first is and the
        step gets every outcome right. Otherwise ``"smooth"`` (the curve wins tenfold, or turns),
        ``"unclear"`` (an association of either kind), ``"opposite"`` (an association in the other
        direction) or ``"none"``.
    shape
        The risk in words, from low results to high: ``"a step"``, ``"flat"``, ``"rising"``,
        ``"flat then rising"``, ``"rising then flat"``, the same three with ``falling``,
        ``"raised at both ends"``, ``"highest in the middle"`` or
        ``"rising and falling by turns"``. A bend or a turn is named only if it is clear.
    """

    log10_against_none: float
    log10_against_smooth: float
    finding: Finding
    shape: Shape
    _separated: bool = field(repr=False)
    _curve: SmoothRisk = field(repr=False, compare=False)

    @property
    def supports_cutoff(self) -> bool:
        """Whether the finding is a step."""
        return self.finding == "step"

    @property
    def verdict(self) -> str:
        """The finding and the shape in words, with the Bayes factors that decide them."""
        factors = f"{bayes_factor_text(self.log10_against_none)} against no association"
        if self.supports_cutoff and self._separated:
            return (
                "The data support a cutoff: a step separates the two outcomes completely, which no "
                f"smooth risk can. The Bayes factor for a step is {factors}."
            )
        if self.finding not in ("none", "opposite"):
            factors += f" and {bayes_factor_text(self.log10_against_smooth)} against a smooth risk"
        curve_wins = self.log10_against_smooth <= -STRONG
        reason = "a curve describes better than one step" if curve_wins else "one step cannot show"
        finding = _VERDICTS[self.finding].format(shape=self.shape, reason=reason)
        return f"{finding} The Bayes factor for a step is {factors}."

    def smooth_risk(self, marker: ArrayLike) -> NDArray[np.float64]:
        """The smooth model's posterior mean risk at each value. `dose_response` adds its band."""
        return self._curve.risk(marker)


def bayes_factor_text(log10_factor: float) -> str:
    if abs(log10_factor) < 4:
        return number(10**log10_factor, 2)
    return "10" + str(round(log10_factor)).translate(str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹"))


def weigh_evidence(sample: Sample, log_step: float, *, separated: bool) -> Evidence:
    """Compare the step model's log marginal likelihood with its rivals'.

    ``separated`` says that the likeliest split gets every outcome right.
    """
    curve = fit_smooth_risk(sample)
    over_none, over_smooth = (log_step - np.array([curve.log_none, curve.log_smooth])) / np.log(10)
    shape, trend = name_shape(curve, sample)
    finding: Finding
    if max(over_none, over_none - over_smooth) < STRONG:
        finding, shape = "none", "flat"
    elif over_none >= STRONG and (separated or (trend and over_smooth >= STRONG)):
        finding, shape = "step", "a step"
    elif trend == -sample.sign and over_none < STRONG:
        finding = "opposite"
    else:
        finding = "smooth" if over_smooth <= -STRONG or not trend else "unclear"
    return Evidence(float(over_none), float(over_smooth), finding, shape, separated, curve)
