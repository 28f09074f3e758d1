"""Yes-or-no columns, from the words and codes that laboratories use."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import tally
from thyrolib.spelling import code_key, examples

_ANSWER_WORDS = {
    1.0: "1 y yes t true x pos positive ja j oui si pregnant",
    0.0: "0 n no f false neg negative nein non notpregnant nonpregnant",
    np.nan: "u unk unknown notknown notapplicable notrecorded none",
}
_ANSWER_OF = {word: answer for answer, words in _ANSWER_WORDS.items() for word in words.split()}


def parse_flags(
    texts: pd.Categorical, name: str, yes: Collection[object] | None, option: str
) -> NDArray[np.float32]:
    """1 for yes, 0 for no and NaN where there is no answer."""
    counts = tally(texts)
    meanings = _ANSWER_OF | {"+": 1.0}
    if yes is not None:
        wanted = {code_key(answer) for answer in yes}
        if counts and not wanted & {code_key(text) for text in counts}:
            raise InputError(
                f"{option} is {examples(yes)}, but column {name!r} holds only {examples(counts)}. "
                "Name one of those."
            )
        unknown = {word for word, answer in _ANSWER_OF.items() if np.isnan(answer)} - {"none"}
        meanings = {code: np.nan if code in unknown else 0.0 for code in map(code_key, counts)}
        meanings |= dict.fromkeys(wanted, 1.0)
    if any(code_key(text) not in meanings for text in counts):
        raise InputError(
            f"Column {name!r} must say yes or no, but holds {examples(counts, 6)}. Name the "
            f"values that mean yes with {option}."
        )
    answers = [meanings.get(code_key(text), np.nan) for text in texts.categories]
    return np.array(answers, np.float32)[texts.codes]
