"""Copies of a row: a model that meets one in training recognises the other in the test."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Self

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
# Rows that agree in only some blocks of columns have many more ways to do so by chance.
_BLOCKS, _MOST_PARTIAL_TWINS_BY_CHANCE, _MOST_PARTIAL_COPIES = 4, 1e-3, 10


def patients_and_families(ids: Numbers, values: NDArray[np.float64]) -> tuple[Numbers, Numbers]:
    """Number each row's patient, and the family with which it must share a fold.

    Identical rows that are too alike for chance are one patient's, whatever their ids. A family
    also takes in those that may or may not be copies, and those that agree too well in part, as
    when two extracts hold one sample with different gaps.
    """
    # Single precision, so that a copy stays one through another file format or unit.
    with np.errstate(over="ignore"):
        columns = values.T.astype(np.float32) + np.float32(0)
    blocks = [_Block.of(part) for part in np.array_split(columns, min(_BLOCKS, len(columns)))]
    kind, alike, by_chance = _twins(blocks)
    patient = _joined(ids, kind, (alike > 1) & (by_chance < _MOST_TWINS_BY_CHANCE))
    largest = max(_LARGEST_FAMILY * len(values), 2 * np.bincount(patient).max(), 4)
    links = [(kind, (alike > 1) & (alike <= largest))]
    for size in range(len(blocks) - 1, 0, -1):
        for kind, alike, by_chance in map(_twins, combinations(blocks, size)):
            few = (alike > 1) & (alike <= _MOST_PARTIAL_COPIES)
            if (linking := few & (by_chance < _MOST_PARTIAL_TWINS_BY_CHANCE)).any():
                links.append((kind, linking))
    family = patient
    for kind, linking in links:
        # Repeat visits can chain patients who are alike by chance into one great family.
        if np.bincount(wider := _joined(family, kind, linking)).max() <= 2 * largest:
            family = wider
    return patient, family


class _Block(NamedTuple):
    """Some columns: a hash of each row's values, and the chance that another row has them."""

    hashes: NDArray[np.uint64]
    chance: NDArray[np.float64]

    @classmethod
    def of(cls, columns: NDArray[np.float32]) -> Self:
        chance = np.ones(columns.shape[1])
        for column in columns:
            same = pd.factorize(column)[0] + 1
            chance *= np.where(same > 0, np.bincount(same)[same] / same.size, 1)
        hashes = pd.util.hash_pandas_object(pd.DataFrame(columns.T), index=False)
        return cls(hashes.to_numpy(), chance)


def _twins(blocks: Sequence[_Block]) -> tuple[Numbers, Numbers, NDArray[np.float64]]:
    """Each row's kind in these blocks, how many rows are of it, and how many chance would give."""
    kind = pd.factorize(sum(block.hashes * (2 * at + 1) for at, block in enumerate(blocks)))[0]
    return kind, np.bincount(kind)[kind], kind.size * np.prod([b.chance for b in blocks], axis=0)


def _joined(groups: Numbers, kind: Numbers, linking: NDArray[np.bool_]) -> Numbers:
    """Renumber the groups, so that those with ``linking`` rows of one kind become one."""
    if not linking.any():
        return groups
    size = 2 * groups.size
    ends = groups[linking], groups.size + kind[linking]
    links = coo_array((np.ones(linking.sum()), ends), (size, size))
    return pd.factorize(connected_components(links, directed=False)[1][groups])[0]
