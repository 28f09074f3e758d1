"""Sex, from the words and codes that laboratories use."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.spelling import code_key
from thyrolib.vocabulary import VOCABULARY, meanings

SEXES = ("F", "M")
SEX_NAMES = ("female", "male")

_SEX_OF = meanings(VOCABULARY["sex"])
_MOST_UNREAD = 0.02


def as_sex(
    column: ArrayLike,
    name: str,
    codes: Mapping[str, str] | None = None,
    *,
    patients: NDArray[np.integer] | None = None,
) -> pd.Categorical:
    """Each row's sex, "F" or "M". Numbers are never guessed at: 1 is male in some systems only.

    Beside ``codes`` no letter is guessed at either: where H is hombre, M is mujer.
    """
    known = {
        word: sex for word, sex in _SEX_OF.items() if not codes or len(word) > 1 or sex not in SEXES
    }
    for code, sex in (codes or {}).items():
        if code_key(sex) not in _SEX_OF:
            raise InputError(f"sex_codes (--sex-codes) must map to 'F' or 'M', got {sex!r}.")
        known[code_key(code)] = _SEX_OF[code_key(sex)]
    texts = pd.Categorical(column)  # type: ignore[arg-type]
    counts = texts.value_counts().drop("", errors="ignore")
    unread = counts[[n > 0 and code_key(text) not in known for text, n in counts.items()]]
    if unread.sum() > _MOST_UNREAD * counts.sum():
        shown = privacy.shown(texts, patients)
        found = privacy.quoted(sorted(map(str, unread.index)), shown)
        # Any example of what the codes mean would be pasted, right or wrong.
        listed = sorted(text for text in shown if _SEX_OF.get(code_key(text), "F") in SEXES)
        blanks = dict.fromkeys(listed[:4] or ["CODE"], "?")
        raise InputError(
            f"Column {name!r} gives sex as {found}, which is ambiguous. Write it as F and M, or "
            f"say what every code means when the file is read: put F or M for each ? in "
            f"sex_codes={blanks} (--sex-codes {','.join(f'{code}=?' for code in blanks)})."
        )
    sexes = [known.get(code_key(text)) for text in texts.categories]
    # The code -1 of a missing entry picks the appended one.
    positions = np.array([SEXES.index(s) if s in SEXES else -1 for s in [*sexes, None]], np.int8)
    return pd.Categorical.from_codes(positions[texts.codes], pd.Index(SEXES))
