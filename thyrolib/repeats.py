"""A column of patient ids under a heading that was not recognised.

Each visit would then count as a person, which narrows every interval and flatters every model.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.errors import InputError
from thyrolib.seeds import generator

# A column of diagnoses or wards has most of its rows in a few large groups.
_FEWEST_PATIENTS, _MOST_VISITS_EACH, _MOST_IN_CROWDS = 20, 30, 0.25
_MUCH_ALIKE, _CLEAR = 0.7, 5.0  # a ratio of distances, and standard errors


def refuse_unnamed_ids(export: Any, outcome: ArrayLike | None = None) -> None:
    """Stop if a `thyrolib.reading.Export` has no patients, but a column behaves like their ids.

    Rows that share an id are alike in sex, age, outcome or a result, and rows with neighbouring ids
    are not. That tells an id from a measurement, whose neighbouring values are alike too.
    """
    if "patient" in export.columns or "patient" in export.options.get("columns", {}):
        return
    table, people = export.table, export.people
    traits = pd.DataFrame(index=people.index)
    for number, test in enumerate(export.analytes):
        traits[number] = pd.Series(test.values, people.index[test.rows])
    rows = np.flatnonzero(traits.notna().any(axis=1))
    traits["age"] = people.get("age", np.nan)
    traits["outcome"] = np.nan if outcome is None else np.asarray(outcome, float)
    if "sex" in people:
        traits["sex"] = people["sex"] == "F"
    likeness, ranks = {}, None
    for heading in table.columns:
        if heading in export.columns.values() or table.heading_unit(heading):
            continue
        if (ids := _in_order(table.text(heading).iloc[rows])) is not None:
            if ranks is None:
                ranks = traits.iloc[rows].rank(pct=True).to_numpy(float).T
            likeness[heading] = min(_distance_within(ids, trait) for trait in ranks)
    if likeness and likeness[heading := min(likeness, key=likeness.__getitem__)] < _MUCH_ALIKE:
        raise InputError(
            f"Rows that share a value of {heading!r} seem to be one patient's, and would each "
            f"count as a person. If it is the patient's id, give columns={{'patient': {heading!r}}}"
            ". If every row is a different person, give columns={'patient': None}."
        )


def _in_order(texts: pd.Series) -> pd.Series | None:
    """Each row's rank among the distinct values, sorted by that; None if they cannot be ids."""
    codes, distinct = pd.factorize(texts)
    counts = np.bincount(codes[codes >= 0])
    filled, in_crowds = counts.sum(), counts[counts > _MOST_VISITS_EACH].sum()
    if not _FEWEST_PATIENTS <= distinct.size < filled or in_crowds > _MOST_IN_CROWDS * filled:
        return None
    if distinct[:200].str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5:
        return None
    by_value = np.lexsort((distinct.argsort().argsort(), distinct.str.len()))  # "9" before "10"
    places = pd.Series(by_value.argsort()[codes])[codes >= 0]
    # Shuffled, since the file may be sorted by a trait.
    return places.iloc[generator(0).permutation(filled)].sort_values(kind="stable")


def _distance_within(ids: pd.Series, ranks: NDArray[np.float64]) -> float:
    """A trait's distance within an id, over that between neighbouring ids; 1 if unclear."""
    ranks = ranks[ids.index]
    known = ~np.isnan(ranks)
    ranks, is_same = ranks[known], np.diff(ids.to_numpy()[known]) == 0
    steps = np.abs(np.diff(ranks))
    within, between = steps[is_same], steps[~is_same]
    if not within.size or between.size < _FEWEST_PATIENTS - 1:
        return 1.0
    error = between.std() * np.sqrt(1 / within.size + 1 / between.size)
    at_random = np.abs(ranks - generator(0).permutation(ranks)).mean()
    if between.mean() <= max(_MUCH_ALIKE * at_random, within.mean() + _CLEAR * error):
        return 1.0
    return float(within.mean() / between.mean())
