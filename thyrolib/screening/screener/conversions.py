"""Bringing a routine test to the unit that a screener was trained in."""

import re

from thyrolib.sounds import by_sound
from thyrolib.units import conversion_factor

# By the stems of a test's names: two units, and how many of the second make one of the first.
_BRIDGES = {
    r"creatinin|^(?:s |p )?(?:s?cr|crea?t?)$": ("mg/dL", "µmol/L", 88.4),
    r"c?h?olesterol|\b(?:t?chol|hdl|ldl)\b|^(?:tc|kol)$": ("mg/dL", "mmol/L", 1 / 38.67),
    r"uric|\burat|harnsaure|^ua$": ("mg/dL", "µmol/L", 59.48),
    r"bilirubin|^t? ?bili?$": ("mg/dL", "µmol/L", 17.1),
    r"\bbun\b|urea nitrogen": ("mg/dL", "mmol/L", 0.357),
    r"glucos": ("mg/dL", "mmol/L", 1 / 18.016),
    r"triglycerid": ("mg/dL", "mmol/L", 1 / 88.57),
    r"calcium": ("mg/dL", "mmol/L", 0.2495),
    r"h(?:a|ae|e)moglobin|^(?:hg?b|mchc)$": ("g/dL", "mmol/L", 0.6206),
    r"h(?:a|ae|e)matocrit|^hct$": ("%", "L/L", 0.01),
    r"": ("U/L", "µkat/L", 1 / 60),  # any enzyme
}


def routine_factor(test: str, source: str, target: str) -> float | None:
    """As `conversion_factor`, knowing also the common tests' conventional and SI units."""
    if factor := conversion_factor(test, source, target):
        return factor
    for stems, (first, second, ratio) in _BRIDGES.items():
        if re.search(by_sound(stems, pattern=True), by_sound(test)):
            for start, end, across in ((first, second, ratio), (second, first, 1 / ratio)):
                before = conversion_factor(test, source, start)
                after = conversion_factor(test, end, target)
                if before and after:
                    return before * across * after
    return None
