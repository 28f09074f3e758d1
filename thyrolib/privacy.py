"""The one rule for showing a cell's text: enough different patients must share it.

A name, an address or a record number may be typed into any cell, and no list of words tells them
from remarks. What many patients share is about none of them. Rows without an id may all be one
patient's, so they count only for a text of known words, or for the name of a group.
"""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.spelling import examples, key
from thyrolib.vocabulary import VOCABULARY, entries

FEWEST_PATIENTS = 20
FEWEST_AGES = 6  # one patient's rows seldom span so many

Codes = NDArray[np.integer]

_ROWS_A_PATIENT = 10
_FIRST_LOOK = 50_000
_SHORT_NUMBER = re.compile(r"\d{1,3}(\.\d{1,4}(e0)?)?|9+")
_KNOWN_WORDS = {
    key(word)
    for section in ("cells", "statuses", "qualifiers", "before", "after")
    for listed in VOCABULARY[section].values()
    for entry in entries(listed)
    for word in entry.split()
}


def is_shared(patients: Codes, *, anonymous: bool = False) -> bool:
    """Whether these patient numbers are enough. Those that are -1 count only if ``anonymous``."""
    # Most texts are settled by their first rows, which spares counting millions.
    return any(
        _enough(len(pd.unique(some[some >= 0])), anonymous * np.count_nonzero(some < 0))
        for some in (patients[:100], patients[:10_000], patients)
    )


def may_show(text: str, patients: Codes) -> bool:
    """Whether a text may be shown, which the rows of these patients hold."""
    return is_shared(patients, anonymous=_names_nobody(text))


def is_group(rows: Codes | slice, patients: Codes, ages: Codes | None) -> bool:
    """Whether the rows of a test, or of a group that the user asked for, may be named.

    Without ids they must be many and, if the file has ``ages``, of too many ages for one patient.
    """
    varied = ages is None or len(pd.unique(ages[rows])) >= FEWEST_AGES
    return is_shared(patients[rows], anonymous=varied)


def shown(texts: ArrayLike, patients: Codes | None = None) -> dict[str, int]:
    """The texts that may be shown, with their numbers of rows, the commonest first.

    ``patients`` has each row's patient number, or -1. A lone character, such as the code 1, names
    nobody and may always be shown.
    """
    column = pd.Categorical(texts)  # type: ignore[arg-type]
    codes, names = column.codes, column.categories.astype(str)
    patients = np.full(len(codes), -1, np.int8) if patients is None else patients
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    common = counts >= FEWEST_PATIENTS
    allowed, harmless = names.str.len().to_numpy(int) == 1, common.copy()
    harmless[common] = (patients < 0).any() and list(map(_names_nobody, names[common]))
    for stop in (_FIRST_LOOK, len(codes)):
        rows = np.flatnonzero(np.append(common & ~allowed, False)[codes[:stop]])
        text, who = codes[rows].astype(np.int64), patients[rows]
        known = np.bincount(pd.unique((text << 32 | who)[who >= 0]) >> 32, minlength=len(names))
        allowed |= _enough(known, harmless * np.bincount(text[who < 0], minlength=len(names)))
    found = np.flatnonzero(allowed & (names != "") & (counts > 0))
    return _commonest_first(zip(names[found], counts[found].tolist(), strict=True))


def groups(texts: pd.Categorical, patients: Codes, ages: Codes | None = None) -> dict[str, int]:
    """As `shown`, for a column whose texts name groups, and so may pass `is_group` instead."""
    found = shown(texts, patients)
    if (patients < 0).any():
        rows_of = pd.Series(texts).groupby(texts, observed=True).indices
        large = {
            str(text): len(rows)
            for text, rows in rows_of.items()
            if text and len(rows) >= FEWEST_PATIENTS and is_group(rows, patients, ages)
        }
        if are_groups(sum((found | large).values()), len(texts)):
            found |= large
    return _commonest_first(found.items())


def are_groups(rows_in_groups: int, rows: int) -> bool:
    """Whether a column names groups. One of names or remarks is mostly rare texts or blanks."""
    return rows_in_groups > rows / 2


def quoted(texts: Iterable[object], allowed: Iterable[str], most: int = 4) -> str:
    """For a message: those of the texts that are ``allowed``, and a count of the others."""
    given, safe = [str(text) for text in texts], set(allowed)
    listed = [text for text in given if text in safe]
    rest = len(given) - len(listed)
    others = f"{rest:,} {'text' if rest == 1 else 'texts'} withheld for privacy" if rest else ""
    return " and ".join(filter(None, [examples(listed, most), others]))


def _enough(known: ArrayLike, anonymous: ArrayLike) -> NDArray[np.bool_]:
    return np.add(known, np.divide(anonymous, _ROWS_A_PATIENT)) >= FEWEST_PATIENTS


def _names_nobody(text: str) -> bool:
    """Whether it is known words and a letter or short number, as "Not detected" and "<9" are."""
    words = re.findall(r"\d+\.\d+(?:e0)?|\d+|[^\W\d_]+", text)
    rest = [word for word in words if key(word) not in _KNOWN_WORDS or len(word) == 1]
    # Several numbers or letters may be a date, a record number or initials.
    return len(rest) <= 1 and all(len(w) == 1 or _SHORT_NUMBER.fullmatch(w) for w in rest)


def _commonest_first(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    return dict(sorted(counts, key=lambda item: (-item[1], item[0])))
