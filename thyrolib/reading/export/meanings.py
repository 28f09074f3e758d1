"""What the user says that a text, a code or a placeholder means."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.censoring import ABOVE, BELOW, MEASURED
from thyrolib.errors import InputError
from thyrolib.reading.export.identity import Identity
from thyrolib.reading.values.numbers import Cells, parse_texts
from thyrolib.spelling import code_key, examples, plain_digits
from thyrolib.vocabulary import VOCABULARY, meanings

EMPTY = "(empty)"

_SIDES = {"<": BELOW, "<=": BELOW, "≤": BELOW, ">": ABOVE, ">=": ABOVE, "≥": ABOVE, "=": MEASURED}
_SIGN_OF = meanings(VOCABULARY["qualifiers"], code_key)


def sign_of(text: str) -> int | None:
    """The side that a cell in a column of signs stands for; None if it is no known sign."""
    return _SIDES.get(_SIGN_OF.get(code_key(text), plain_digits(text)))


class Meanings:
    """The ``means`` option of `read_export`. It notes which entries have had an effect."""

    def __init__(self, given: Mapping[str, str], usual: Mapping[str, str]) -> None:
        both = {**given, **usual, **given}
        self._given = {str(text): str(meaning).strip() for text, meaning in both.items()}
        self._used = {str(text) for text in usual if text not in given}
        for text, meaning in self._given.items():
            read = parse_texts([meaning])
            if meaning not in ("", *_SIDES) and (np.isnan(read.values[0]) or read.texts[0]):
                raise InputError(
                    f"means (--means) gives {text!r} the meaning {meaning!r}. Give a result "
                    "without its unit, such as <9, a sign such as <, or nothing for no result."
                )

    def sign_of(self, text: str) -> int | None:
        """As the function `sign_of`, unless the user has said otherwise."""
        for given, meaning in self._given.items():
            if meaning in _SIDES and text and code_key(given) == code_key(text):
                self._used.add(given)
                return _SIDES[meaning]
        return sign_of(text)

    def apply(self, test: Identity, cells: Cells) -> NDArray[np.bool_]:
        """Rewrite one test's cells. Return the rows that are said to have no result."""
        dismissed = np.zeros(len(cells.values), bool)
        for given, meaning in self._given.items():
            name, _, rest = given.partition(":")
            for rows, written in _matches(cells, rest if test.is_called(name) else given, meaning):
                if rows.any():
                    self._used.add(given)
                    read = parse_texts([written])
                    cells.values[rows], cells.censoring[rows] = read.values[0], read.censoring[0]
                    cells.decimals[rows] = read.decimals[0]
                    dismissed |= rows & (not meaning)
        return dismissed

    def require_used(self) -> None:
        if idle := [text for text in self._given if text not in self._used]:
            raise InputError(
                f"means (--means) names {examples(idle)}, which is in no result and in no column "
                "of signs. Correct it, or name that column with columns (--column qualifier=NAME)."
            )


def _matches(cells: Cells, text: str, meaning: str) -> Iterator[tuple[NDArray[np.bool_], str]]:
    """The rows that hold the text, each time with the result that they stand for."""
    unread, wanted = np.isnan(cells.values), "" if text == EMPTY else _loosely(text)
    if meaning not in _SIDES:
        number = parse_texts([text])
        yield (cells.values == number.values[0]) & (cells.censoring == number.censoring[0]), meaning
    for code in pd.unique(cells.texts.codes[unread]):
        held = _loosely(cells.texts.categories[code])
        if meaning not in _SIDES:
            if held == wanted:
                yield unread & (cells.texts.codes == code), meaning
        elif wanted in held:  # a word for the sign, beside the limit
            written = meaning + held.replace(wanted, "", 1)
            if np.isfinite(parse_texts([written]).values[0]):
                yield unread & (cells.texts.codes == code), written


def _loosely(text: str) -> str:
    return " ".join(plain_digits(text).casefold().split())
