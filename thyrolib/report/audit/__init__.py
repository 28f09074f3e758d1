"""What the reader did not understand, judged by whether it bears on a test's limits."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thyrolib.cautions import Caution
from thyrolib.intervals import IntervalFit
from thyrolib.reading import Analyte, Export
from thyrolib.reading.export.layout import columns_beside, is_long
from thyrolib.report.audit.covariates import covariates
from thyrolib.report.audit.levels import Positions
from thyrolib.report.audit.lost import lost_results, lost_signs
from thyrolib.report.audit.unused import unused_columns


class Audit(NamedTuple):
    """The cautions, and a note on the columns whose differences were taken for disease, or ""."""

    cautions: list[Caution]
    note: str = ""


def audit(
    export: Export,
    analyte: Analyte,
    groups: Sequence[tuple[Positions, IntervalFit]],
    *,
    eligible: NDArray[np.bool_] | None = None,
    settled: Collection[str] = (),
    fit: Callable[[Positions], IntervalFit],
) -> Audit:
    """Check a test's unused columns and lost results.

    Parameters
    ----------
    groups
        The proposed groups: their positions among the test's results, and their fits.
    eligible
        Which of the test's rows are of the people wanted, with or without a result.
    settled
        The columns by which the groups were made.
    fit
        Fits the results at some positions. It is called only to confirm a suspicion.
    """
    if not groups:
        return Audit([])
    eligible = np.ones(len(analyte.values), bool) if eligible is None else eligible
    skipped = set(map(export.table.column, settled))
    columns = [
        heading
        for heading, test in export.unused.items()
        if test in ("", analyte.heading) and heading not in skipped
    ]
    signs = lost_signs(export, analyte, groups, columns)
    columns = [heading for heading in columns if heading not in signs]
    lost = lost_results(export, analyte, [found for _, found in groups], eligible, columns)
    doubtful = [*covariates(export, analyte), *_converted_units(export, analyte)]
    columns += [heading for heading in doubtful if heading not in skipped]
    unused, note = unused_columns(export, analyte, groups, eligible, columns, fit)
    return Audit([*lost, *signs.values(), *unused], note)


def _converted_units(export: Export, analyte: Analyte) -> list[str]:
    """Another unit may mean another analyser, or another test under the same name."""
    if not analyte.converted:
        return []
    heading = export.columns["value"] if is_long(export.columns) else analyte.heading
    beside = columns_beside(export.table, heading, export.columns)
    return [beside["unit"]] if "unit" in beside else []
