"""Identical rows: a model that meets one in training recognises the other in the test."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

Numbers = NDArray[np.intp]

# With only sex and age, many patients are alike by chance. They are not copies.
_MOST_TWINS_BY_CHANCE = 0.2
# Larger sets of such patients would unbalance the folds, and are too many to learn by heart.
_LARGEST_FAMILY = 0.02


def patients_and_families(ids: Numbers, values: NDArray[np.float64]) -> tuple[Numbers, Numbers]:
    """Number each row's patient, and the family with which it must share a fold.

    Rows that are too alike for chance are one patient's, whatever their ids. A family also takes in
    identical rows that may or may not be copies.
    """
    kind = pd.factorize(pd.util.hash_pandas_object(pd.DataFrame(values + 0.0), index=False))[0]
    alike = np.bincount(kind)[kind]
    if alike.max() == 1:
        return ids, ids
    by_chance = np.full(len(values), float(len(values)))
    for column in values.T:
        same = pd.factorize(column)[0] + 1
        by_chance *= np.where(same > 0, np.bincount(same)[same] / same.size, 1)
    patient = _joined(ids, kind, by_chance < _MOST_TWINS_BY_CHANCE)
    largest = max(_LARGEST_FAMILY * len(values), 2 * np.bincount(patient).max(), 4)
    family = _joined(patient, kind, alike <= largest)
    # Repeat visits can chain patients who are alike by chance into one great family.
    return patient, family if np.bincount(family).max() <= 2 * largest else patient


def _joined(groups: Numbers, kind: Numbers, linking: NDArray[np.bool_]) -> Numbers:
    """Renumber the groups, so that those with ``linking`` rows of one kind become one."""
    size = 2 * groups.size
    ends = groups[linking], groups.size + kind[linking]
    links = coo_array((np.ones(linking.sum()), ends), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][groups])[0]
