"""Recognising a thyroid nodule in the text of a diagnosis."""

import re

from thyrolib.drugs import THYROID
from thyrolib.sounds import by_sound

_NODULE, _IN_THE_THYROID, _DENIED = (
    re.compile(by_sound(stems, pattern=True))
    for stems in (
        r"nod[uo]l|nod[ou]s|knot|knol|guzk|guzek|adenomato|узл|узел|結節|结节|腺腫様|결절",
        rf"{THYROID}|goit|strum|bocio|gozzo|зоб|щитовид|\btoxic|"
        r"schildkl|skoldk|tarcz|\bwol[ea]\b|갑상[선샘]",
        rf"\b(?:no|non|without|kein\w*|ohne|sin|sans|sem|senza) ?(?:{THYROID}\w* )?(?:nod|knot)\w*",
    )
)
_CODES = re.compile(r"(?i)\bE0[45]\.?[12]|\b[NT]?MNG\b")


def is_thyroid_nodule(diagnosis: str) -> bool:
    """Whether the text names a nodule of the thyroid or a nodular goitre, or gives its code."""
    listed = [_DENIED.sub("", by_sound(each)) for each in re.split(r"[;|\n]", diagnosis)]
    in_words = any(_NODULE.search(words) and _IN_THE_THYROID.search(words) for words in listed)
    return in_words or bool(_CODES.search(diagnosis))
