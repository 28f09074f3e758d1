"""What is said of the columns that nothing used."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from thyrolib.cautions import Caution
from thyrolib.intervals import IntervalFit
from thyrolib.reading import Analyte, Export, names
from thyrolib.report.audit.comparison import Comparison, Finding
from thyrolib.report.audit.levels import (
    Positions,
)

_MOST_NAMED = 6


def unused_columns(
    export: Export,
    analyte: Analyte,
    groups: Sequence[tuple[Positions, IntervalFit]],
    eligible: NDArray[np.bool_],
    columns: Sequence[str],
    fit: Callable[[Positions], IntervalFit],
) -> tuple[list[Caution], str]:
    """One caution, on the weightiest column and the next; and a note on those taken for disease."""
    found: dict[str, Finding] = {}
    for positions, fitted in groups if columns else ():
        comparison = Comparison(export, analyte, positions, eligible, fitted, fit)
        for heading in columns:
            for finding in comparison.differences(heading, len(columns) * len(groups)):
                found[heading] = max(finding, found.get(heading, finding))
    ranked = sorted(found, key=found.__getitem__, reverse=True)
    # Nothing may be taken for disease in a column that is headed as an analyser.
    doubted = [h for h in ranked if found[h].of_the_healthy or names.speaks_of(h, "equipment")]
    passed = [heading for heading in columns if heading in found and heading not in doubted]
    return [_caution(doubted, found[doubted[0]])] if doubted else [], _note(passed)


def _caution(headings: list[str], finding: Finding) -> Caution:
    first, *others = headings
    differ = "healthy results differ" if finding.of_the_healthy else "results differ"
    also = f" They also differ by {_listed(others)}." if others else ""
    return Caution(
        "unused column",
        f"The {differ} by the column “{first}”: {finding.phrase}.{also} Fit its groups apart with "
        f'by (--by "{first}"), leave some out with exclude or only (--exclude, --only) or, if it '
        f'gives the age, sex, test or unit, name it with columns (--column "age={first}").',
    )


def _note(headings: list[str]) -> str:
    if not headings:
        return ""
    return (
        f"The share beyond a limit differs by {_listed(headings)}. That was taken for disease, "
        "which the results cannot tell from an assay that differs at one end only. If it is an "
        f'analyser or a site with its own, compare its groups with by (--by "{headings[0]}").'
    )


def _listed(headings: list[str]) -> str:
    return ", ".join(f"“{heading}”" for heading in headings[:_MOST_NAMED])
