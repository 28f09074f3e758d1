"""The one rule for showing a cell's text: enough different patients must share it.

A name, an address or a record number may be typed into any cell, and no list of words tells them
from remarks. What many patients share is about none of them.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.spelling import examples

FEWEST_PATIENTS = 20
_ROWS_A_PATIENT = 10  # for rows without an id, of which one patient may have scores
_FIRST_LOOK = 50_000


def is_shared(patients: NDArray[np.integer]) -> bool:
    """Whether rows with these patient numbers (-1 for no id) are enough to show their text."""
    # Most texts are settled by their first rows, which spares counting millions.
    return any(
        _enough(len(pd.unique(some[some >= 0])), np.count_nonzero(some < 0))
        for some in (patients[:100], patients[:10_000], patients)
    )


def shown(texts: ArrayLike, patients: NDArray[np.integer] | None = None) -> dict[str, int]:
    """The texts that may be shown, with their numbers of rows, the commonest first.

    ``patients`` has each row's patient number, or -1. A lone character, such as the code 1, names
    nobody and may always be shown.
    """
    column = pd.Categorical(texts)  # type: ignore[arg-type]
    codes, size = column.codes, len(column.categories)
    patients = np.full(len(codes), -1, np.int8) if patients is None else patients
    counts = np.bincount(codes[codes >= 0], minlength=size)
    allowed = np.zeros(size + 1, bool)
    for stop in (_FIRST_LOOK, len(codes)):
        undecided = np.append(counts >= FEWEST_PATIENTS, False) & ~allowed
        rows = np.flatnonzero(undecided[codes[:stop]])
        text, who = codes[rows].astype(np.int64), patients[rows]
        known = np.bincount(pd.unique((text << 32 | who)[who >= 0]) >> 32, minlength=size)
        allowed[:-1] |= _enough(known, np.bincount(text[who < 0], minlength=size))
    names = column.categories.astype(str)
    lengths = names.str.len().to_numpy(int)
    found = np.flatnonzero((allowed[:-1] | (lengths == 1)) & (lengths > 0) & (counts > 0))
    listed = zip(names[found], counts[found].tolist(), strict=True)
    return dict(sorted(listed, key=lambda item: (-item[1], item[0])))


def quoted(texts: Iterable[object], allowed: Iterable[str], most: int = 4) -> str:
    """For a message: those of the texts that are ``allowed``, and a count of the others."""
    given, safe = [str(text) for text in texts], set(allowed)
    listed = [text for text in given if text in safe]
    rare = len(given) - len(listed)
    others = f"{rare:,} {'text' if rare == 1 else 'texts'} too rare to show" if rare else ""
    return " and ".join(filter(None, [examples(listed, most), others]))


def _enough(known: ArrayLike, anonymous: ArrayLike) -> NDArray[np.bool_]:
    return np.add(known, np.divide(anonymous, _ROWS_A_PATIENT)) >= FEWEST_PATIENTS
