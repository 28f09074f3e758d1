"""Sex, from the words and codes that laboratories use."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.spelling import code_key, examples

SEXES = ("F", "M")
SEX_NAMES = ("female", "male")

_WORDS = {
    "F": "f female woman women w weiblich femme feminin femenino mujer",
    "M": "m male man men mannlich homme masculin masculino hombre",
    "": "u unk unknown x o other d diverse divers i indeterminate intersex nonbinary notstated ns",
}
_SEX_OF = {word: sex for sex, words in _WORDS.items() for word in words.split()}
_MOST_UNREAD = 0.02


def as_sex(column: ArrayLike, name: str, codes: Mapping[str, str] | None = None) -> pd.Categorical:
    """Each row's sex, "F" or "M". Numbers are never guessed at: 1 is male in some systems only."""
    meanings = dict(_SEX_OF)
    for code, sex in (codes or {}).items():
        if code_key(sex) not in _SEX_OF:
            raise InputError(f"sex_codes (--sex-codes) must map to 'F' or 'M', got {sex!r}.")
        meanings[code_key(code)] = _SEX_OF[code_key(sex)]
    texts = pd.Categorical(column)  # type: ignore[arg-type]
    counts = texts.value_counts().drop("", errors="ignore")
    unread = counts[[n > 0 and code_key(text) not in meanings for text, n in counts.items()]]
    if unread.sum() > _MOST_UNREAD * counts.sum():
        raise InputError(
            f"Column {name!r} gives sex as {examples(sorted(map(str, unread.index)))}, which is "
            "ambiguous. Write it as F and M, or say what each means when the file is read, with "
            "sex_codes={'1': 'M', '2': 'F'} (--sex-codes 1=M,2=F)."
        )
    found = [meanings.get(code_key(text), "") for text in texts.categories]
    # The code -1 of a missing entry picks the appended one.
    positions = np.array([SEXES.index(sex) if sex else -1 for sex in [*found, ""]], np.int8)
    return pd.Categorical.from_codes(positions[texts.codes], pd.Index(SEXES))
