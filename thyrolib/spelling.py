"""Comparing users' texts however they are spelled, and quoting them in a message."""

import unicodedata
from collections.abc import Iterable

_PLAIN_SIGNS = str.maketrans("−－．٫，٬＜＞＝≦≧：／", "--..,,<>=≤≥:/", "\u200e\u200f")


def key(name: object) -> str:
    """A name's letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(name)).casefold()))


def code_key(text: object) -> str:
    """The same for 1, "1" and "1.0", and for "Not pregnant" and "not_pregnant"."""
    try:
        return f"{float(str(text).replace(',', '.')):.15g}"
    except ValueError:
        return key(text) or str(text)


def plain_digits(text: str) -> str:
    """The text with the digits, separators and signs of any script written as in ASCII."""
    if text.isascii():
        return text
    return "".join(str(unicodedata.decimal(sign, sign)) for sign in text.translate(_PLAIN_SIGNS))


def examples(texts: Iterable[object], most: int = 4) -> str:
    """The first few texts, quoted for a message."""
    texts = list(texts)
    shown = ", ".join(repr(str(text)[:40]) for text in texts[:most])
    return shown + (", ..." if len(texts) > most else "")
