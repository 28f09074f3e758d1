"""Comparing users' texts however they are spelled, and quoting them in a message."""

import unicodedata
from collections.abc import Iterable


def key(name: object) -> str:
    """A name's letters and digits, in lower case and without accents."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", str(name)).casefold()))


def code_key(text: object) -> str:
    """The same for 1, "1" and "1.0", and for "Not pregnant" and "not_pregnant"."""
    try:
        return f"{float(str(text).replace(',', '.')):g}"
    except ValueError:
        return key(text) or str(text)


def examples(texts: Iterable[object], most: int = 4) -> str:
    """The first few texts, quoted for a message."""
    texts = list(texts)
    shown = ", ".join(repr(str(text)[:40]) for text in texts[:most])
    return shown + (", ..." if len(texts) > most else "")
