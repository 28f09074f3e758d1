"""Fitting any part of a test's rows, with their rounding and the same patients' other tests."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thyrolib import intervals
from thyrolib.cautions import Caution
from thyrolib.intervals import IntervalFit
from thyrolib.reading import Analyte, Export


@dataclass(frozen=True, eq=False)
class RowFitter:
    """Fits any of one test's kept rows. It holds rows, so it must stay out of a `Report`."""

    analyte: Analyte
    method: str
    detection_limit: float | None
    cautions: tuple[Caution, ...] = ()

    def fit(self, rows: NDArray[np.intp], method: str | None = None) -> IntervalFit:
        """Fit the results at these positions in the analyte's arrays."""
        return intervals.estimate(
            self.analyte.values[rows],
            censoring=self.analyte.censoring[rows],
            detection_limit=self.detection_limit,
            method=method or self.method,
        )


class Panel:
    """An export's tests, ready to serve as each other's companions."""

    def __init__(self, export: Export) -> None:
        self.export = export

    def fitter(
        self,
        analyte: Analyte,
        kept: NDArray[np.bool_],
        *,
        method: str,
        detection_limit: float | None = None,
    ) -> RowFitter:
        """The fitter of a test's ``kept`` rows."""
        return RowFitter(analyte, method, detection_limit)


def companion_note(fit: IntervalFit) -> str:
    """Which other tests helped this fit, and by how much; empty if none did."""
    return ""
