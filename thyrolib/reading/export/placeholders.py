"""Numbers that stand where a result is missing, such as 9999999 or -1."""

import re

import numpy as np
import pandas as pd

from thyrolib.censoring import MEASURED, Results

_SAMPLED = 100_000
_FEWEST_DISTINCT = 10
_FEWEST_IN_A_PILE = 5
_FAR = 10


def placeholders(results: Results) -> list[float]:
    """The values on which results pile up, far from the rest or as a run of nines."""
    every = slice(None, None, len(results.values) // _SAMPLED + 1)
    values = results.values[every]
    counted = pd.Series(values[results.censoring[every] == MEASURED]).value_counts().sort_index()
    distinct, counts = counted.index.to_numpy(), counted.to_numpy()
    if len(distinct) < _FEWEST_DISTINCT:
        return []
    piled = counts >= _FEWEST_IN_A_PILE
    # There may be a few such codes, and a slip of the pen, above the largest true result.
    found = piled & (distinct > _FAR * distinct[-4]) & (distinct[-4] > 0)
    if distinct[2] >= 0 and 0 not in distinct:
        found |= piled & (distinct <= -1)
    for at in np.flatnonzero((distinct >= 99) & (piled | (distinct >= 999_999))):
        if re.fullmatch(r"9+(\.9+)?", f"{distinct[at]:.15g}"):
            around = np.append(counts[max(at - 5, 0) : at], counts[at + 1 : at + 6])
            alone = distinct[at] > 1.5 * distinct[at - 1] and at >= len(distinct) - 3
            found[at] |= alone or counts[at] > _FAR * around.max()
    return distinct[found].tolist()
