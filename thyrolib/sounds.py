"""One spelling for a medical word in many languages: thyroxine, tiroksin, тироксин."""

import re
import unicodedata

_LATIN = str.maketrans(
    "абвгдезиіклмнопрстуфхцыэяαβγδεζηθικλμνξοπρσςτυφωıłykzwj",
    "abvgdesiiclmnoprstufhcieaabgdesiticlmnxoprsstifoilicsvi",
    "ьъ",
)
# In a pattern, an escape such as \w must be left as it is.
_ESCAPE = re.compile(r"(\\.)")


def by_sound(text: str, *, pattern: bool = False) -> str:
    """Lower case, without accents, doubled letters or punctuation, and with alike sounds merged.

    With ``pattern``, the text is a regular expression, whose syntax is kept.
    """
    if pattern:
        parts = _ESCAPE.split(text)
        return "".join(part if at % 2 else _merged(part) for at, part in enumerate(parts))
    return " ".join(re.findall(r"[^\W_]+", _merged(text)))


def _merged(text: str) -> str:
    # Composing again keeps a Korean syllable one character, which a pattern's class needs.
    decomposed = unicodedata.normalize("NFKD", text).casefold()
    bare = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    latin = unicodedata.normalize("NFC", bare).translate(_LATIN)
    latin = latin.replace("ts", "s").replace("th", "t").replace("ph", "f").replace("cs", "x")
    return re.sub(r"([a-z])\1+", r"\1", latin)
