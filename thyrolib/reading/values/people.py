"""Ids, sex and yes-or-no columns, from the words and codes that laboratories use."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, examples, matches, spellings, tally
from thyrolib.reading.names import key

SEXES = ("F", "M")
_SEX_WORDS = {
    "F": "f female woman women w weiblich femme feminin femenino mujer",
    "M": "m male man men mannlich homme masculin masculino hombre",
    "": "u unk unknown x o other d diverse divers i indeterminate intersex nonbinary notstated ns",
}
_SEX_OF = {word: sex for sex, words in _SEX_WORDS.items() for word in words.split()}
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


def parse_sex(texts: pd.Categorical, name: str, codes: Mapping[str, str] | None) -> pd.Categorical:
    """Each row's sex. Numbers are never guessed at, since 1 is male in some systems only."""
    meanings = dict(_SEX_OF)
    for code, sex in (codes or {}).items():
        if key(sex) not in _SEX_OF:
            raise InputError(f"sex_codes (--sex-codes) must map to 'F' or 'M', got {sex!r}.")
        meanings[_code(code)] = _SEX_OF[key(sex)]
    counts = tally(texts)
    unread = [text for text in counts if _code(text) not in meanings]
    if sum(counts[text] for text in unread) > _MOST_UNREAD * sum(counts.values()):
        raise InputError(
            f"Column {name!r} gives sex as {examples(sorted(unread))}, which is ambiguous. Say "
            "what each means with sex_codes={'1': 'M', '2': 'F'} (--sex-codes 1=M,2=F)."
        )
    found = [meanings.get(_code(text), "") for text in texts.categories]
    positions = np.array([SEXES.index(sex) if sex else -1 for sex in found], np.int8)
    return pd.Categorical.from_codes(positions[texts.codes], pd.Index(SEXES))


def parse_flags(
    texts: pd.Categorical, name: str, yes: Collection[object] | None, option: str
) -> NDArray[np.float32]:
    """1 for yes, 0 for no and NaN where there is no answer."""
    counts = tally(texts)
    meanings = _ANSWER_OF | {"+": 1.0}
    if yes is not None:
        wanted = {_code(answer) for answer in yes}
        if counts and not wanted & {_code(text) for text in counts}:
            raise InputError(
                f"{option} is {examples(yes)}, but column {name!r} holds only {examples(counts)}. "
                "Name one of those."
            )
        unknown = {word for word, answer in _ANSWER_OF.items() if np.isnan(answer)} - {"none"}
        meanings = {code: np.nan if code in unknown else 0.0 for code in map(_code, counts)}
        meanings |= dict.fromkeys(wanted, 1.0)
    if any(_code(text) not in meanings for text in counts):
        raise InputError(
            f"Column {name!r} must say yes or no, but holds {examples(counts, 6)}. Name the "
            f"values that mean yes with {option}."
        )
    answers = [meanings.get(_code(text), np.nan) for text in texts.categories]
    return np.array(answers, np.float32)[texts.codes]


def _code(text: object) -> str:
    """The same for 1, "1" and "1.0", and for "Not pregnant" and "not_pregnant"."""
    try:
        return f"{float(str(text).replace(',', '.')):g}"
    except ValueError:
        return key(text) or str(text)
