"""Ids and yes-or-no columns, from the words and codes that laboratories use."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, matches, spellings, tally
from thyrolib.spelling import code_key, examples

_ANSWER_WORDS = {
    1.0: "1 y yes t true x pos positive ja j oui si pregnant",
    0.0: "0 n no f false neg negative nein non notpregnant nonpregnant",
    np.nan: "u unk unknown notknown notapplicable notrecorded none",
}
_ANSWER_OF = {word: answer for answer, words in _ANSWER_WORDS.items() for word in words.split()}
_MOST_UNREAD = 0.02
_NO_ID = pa.array(["", "0", "UNKNOWN", "NONE", "ANONYMOUS"])


def serial_numbers(column: Column, name: str) -> NDArray[np.int32]:
    """Number the ids by way of 64-bit hashes, which take far less memory than millions of texts."""

    def hashed(texts: pa.Array) -> NDArray[np.uint64]:
        if (shortened := matches(texts[:1000], r"\d[.,]\d{1,5}e\+\d+")).any():
            raise InputError(
                f"Column {name!r} holds ids that a spreadsheet has shortened, such as "
                f"{texts[shortened.argmax()].as_py()!r}, so patients cannot be told apart. Export "
                "them as text, or do without (--column patient=)."
            )
        upper = pc.utf8_upper(texts)
        hashes = pd.util.hash_array(upper.to_numpy(zero_copy_only=False), categorize=False)
        return np.where(pc.is_in(upper, _NO_ID), np.uint64(0), hashes)

    hashes = np.concatenate([hashed(texts)[codes] for texts, codes in spellings(column)])
    order = np.argsort(hashes)
    hashes.sort()
    numbers = np.empty(len(hashes), np.int32)
    numbers[order] = np.cumsum(np.append(hashes[0] != 0, hashes[1:] != hashes[:-1]), dtype=np.int32)
    return numbers - 1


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
