"""Recognising a thyroid nodule in the text of a diagnosis."""

import re

from thyrolib.drugs import THYROID
from thyrolib.sounds import by_sound

_NODULE, _IN_THE_THYROID, _DENIED = (
    re.compile(by_sound(stems, pattern=True))
    for stems in (
        r"nod[uo]l|nod[ou]s|knot|узл|узел|結節|结节",
        rf"{THYROID}|goit|strum|bocio|gozzo|зоб|щитовид|\btoxic",
        rf"\b(?:no|non|without|kein\w*) ?(?:{THYROID}\w* )?(?:nod|knot)\w*",
    )
)
_ICD_10 = re.compile(r"(?i)\bE0[45]\.?[12]")


def is_thyroid_nodule(diagnosis: str) -> bool:
    """Whether the text names a nodule of the thyroid or a nodular goitre, or gives its code."""
    words = _DENIED.sub("", by_sound(diagnosis))
    return bool(
        _ICD_10.search(diagnosis) or _NODULE.search(words) and _IN_THE_THYROID.search(words)
    )
