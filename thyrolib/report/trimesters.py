"""Each row's trimester, from a column of trimesters or of gestational ages."""

import re

import numpy as np
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.reading import Table
from thyrolib.spelling import examples

FIRST_WEEKS = (14, 28)  # of the second and the third trimester
_LAST_WEEK = 45
_MOST_UNREAD = 0.05

_HEADINGS = r"trim(?:est|enon)", r"gest\w*[\W_]*(?:age|w|d|alter)|gestation|(?<![a-z])(?:ga|ssw)\b"
_WORDS = ("i", "first"), ("ii", "second"), ("iii", "third")
_TRIMESTER = re.compile(
    r"(?:t|trim[a-z]*)?\W*(?:([123])(?:\.0|st|nd|rd)?|([a-z]+?))\W*(?:trim\w*)?"
)
# 12, 12.4, 12+3, 12w3d, 12 weeks 3 days, 12 3/7, 12/40 or 87 days
_GESTATION = re.compile(
    r"(?:w(?:ee)?k?\s*)?(\d+(?:[.,]\d+)?)(?:e0)?\s*(?:(d[a-z]*)|w[a-z]*|/4[02])?"
    r"(?:[\s+,]*(?<![\d.])[0-6]\s*(?:d[a-z]*|/7)?)?"
)
_NOT_PREGNANT = re.compile(r"0([.,]0+)?|no|n|none|no[nt][\W_]*(pregnant|applicable)|unknown|")


def gestation_heading(table: Table) -> str:
    """The column of trimesters or, failing that, of gestational ages."""
    for pattern in _HEADINGS:
        found = [h for h in table.columns if re.search(pattern, h.casefold().replace("_", " "))]
        if len(found) == 1:
            return found[0]
        if found:
            break
    doubt = f"it may be any of {examples(found)}" if found else "none was found"
    raise InputError(
        f"by (--by) needs a column of trimesters or gestational ages, but {doubt}. Name it, as in "
        "trimester=HEADING."
    )


def trimesters(table: Table, heading: str) -> NDArray[np.int8]:
    """1, 2 or 3 for each row, and 0 where there is none."""
    cells = table.categories(heading)
    texts = [text.casefold() for text in cells.categories]
    stated = np.array([not _NOT_PREGNANT.fullmatch(text) for text in texts])
    counts = np.bincount(cells.codes, minlength=len(texts)) * stated
    found = np.array([_named(text) for text in texts])
    if counts[found > 0].sum() <= counts.sum() / 2:
        found = _from_gestation(texts, counts, heading)
    unread = (found == 0) & (counts > 0)
    if not counts.any() or counts[unread].sum() > _MOST_UNREAD * counts.sum():
        listed = privacy.quoted(cells.categories[unread], table.quotable(heading)) or "none"
        raise InputError(
            f"by (--by) needs trimesters (1, 2, 3) or gestational ages (12+3, 12w3d, 87d) in "
            f"{heading!r}, but it holds {listed}. Correct them, or name another column, as in "
            "trimester=HEADING."
        )
    return (found * stated).astype(np.int8)[cells.codes]


def completed_weeks(table: Table, heading: str) -> NDArray[np.float64]:
    """The weeks of each cell that is a gestational age such as 12+3 or 12w3d; NaN for any other."""
    cells = table.categories(heading)
    parts = [_GESTATION.fullmatch(text.casefold()) for text in cells.categories]
    weeks = [float(p[1].replace(",", ".")) if p and not p[2] else np.nan for p in parts]
    return np.array([*weeks, np.nan])[cells.codes]


def _named(text: str) -> int:
    if not (parts := _TRIMESTER.fullmatch(text)):
        return 0
    in_words = (at for at, words in enumerate(_WORDS, 1) if {parts[2], text.split()[0]} & {*words})
    return int(parts[1]) if parts[1] else next(in_words, 0)


def _from_gestation(texts: list[str], counts: NDArray[np.int64], heading: str) -> NDArray[np.intp]:
    parts = [_GESTATION.fullmatch(text) for text in texts]
    numbers = np.array([float(part[1].replace(",", ".")) if part else np.nan for part in parts])
    if "month" in heading.casefold():
        return np.zeros(len(texts), np.intp)  # months do not say where a trimester ends
    all_in_days = counts[numbers > _LAST_WEEK].sum() > counts[numbers <= _LAST_WEEK].sum()
    in_days = np.array([bool(part and part[2]) for part in parts]) | all_in_days
    weeks = numbers / np.where(in_days, 7, 1)
    return np.where(weeks <= _LAST_WEEK, np.searchsorted(FIRST_WEEKS, weeks, "right") + 1, 0)
