"""Spellings of one unit, and the conversions between units that are known."""

import re
import unicodedata
from functools import lru_cache

from thyrolib.sounds import by_sound
from thyrolib.vocabulary import VOCABULARY, entries

_PREFIXES = {"k": 3, "": 0, "d": -1, "c": -2, "m": -3, "u": -6, "n": -9, "p": -12, "f": -15}
_AMOUNTS = dict.fromkeys(["iu", "ui", "ie", "unit", "units"], "u") | {"gm": "g"}
_CONCENTRATION = r"([kmunpf]?)(gm?|mol|iu|ui|ie|u|units?|eq|kat)/([kdcmu]?)(l|g|mol|24h|h|d)"
_MULTIPLES = {"": 0, "cells": 0, "1000": 3, "k": 3, "th": 3, "thou": 3, "thous": 3, "tsd": 3}
_MULTIPLES |= {"万": 4, "m": 6, "mil": 6, "mill": 6, "mio": 6, "giga": 9, "gpt": 9, "tpt": 12}
_POWER = r"(?:10(?:\^|\*+|e|~|)|e)\(?([2-9]|1[02])\)?(?:cells)?"
_COUNT = rf"[x×*]?(?:{_POWER}|({'|'.join(_MULTIPLES)}))/([munp]?)l"
# Capitals tell these from grams only where the test's other unit is a count.
_CAPITAL_COUNTS = {"G/L": "10^9/L", "G/l": "10^9/L", "T/L": "10^12/L", "T/l": "10^12/L"}
_SIMPLE_UNITS = r"%|fl|pg|s|mmhg|kpa|ratio"
_OTHER_UNITS = r"[^/]*/(?:[dmu]?l|mm3|mol|mmol|g|kg|m2|h|hr|min.*)"

THYROID_UNITS: dict[str, dict[str, float]] = VOCABULARY["thyroid_units"]

_IN_ANY_TEST = {"U/L": 1.0, "µkat/L": 60.0}, {"%": 1.0, "L/L": 100.0}
_BESIDE_A_NAME = {
    word for kind in ("beside_a_test", "specimens") for word in entries(VOCABULARY["cells"][kind])
}


def unit_key(unit: str) -> str:
    """The same text for every spelling of one unit, such as µIU/mL, uIU/mL and mIU/L."""
    power, base = _metric(unit)
    return base if power is None else f"1e{power} {base}"


@lru_cache(4096)
def _metric(unit: str) -> tuple[int | None, str]:
    """A concentration as a power of ten and a base such as "g/l"; otherwise None and the text."""
    plain = unicodedata.normalize("NFKC", unit).casefold()
    plain = re.sub(r"μ|micro|mc(?=[glu]|mol|iu)", "u", re.sub(r"[\s.\[\]]", "", plain))
    plain = re.sub(r"/(mm\^?3|cumm|cmm)$", "/ul", plain)
    if count := re.fullmatch(_COUNT, plain):
        return int(count[1] or _MULTIPLES[count[2]]) - _PREFIXES[count[3]], "/l"
    if parts := re.fullmatch(_CONCENTRATION, plain):
        amount = _AMOUNTS.get(parts[2], parts[2])
        return _PREFIXES[parts[1]] - _PREFIXES[parts[3]], f"{amount}/{parts[4]}"
    return None, re.sub(r"^sec(ond)?s?$", "s", plain)


def is_standard_unit(text: str) -> bool:
    """Whether all of the text is understood as a unit, so that it can say nothing of a patient."""
    power, base = _metric(text)
    return power is not None or bool(re.fullmatch(_SIMPLE_UNITS, base))


def is_unit(text: str) -> bool:
    """Whether the text looks like a laboratory unit."""
    return is_standard_unit(text) or bool(re.fullmatch(_OTHER_UNITS, unit_key(text)))


def split_unit(name: str) -> tuple[str, str]:
    """Split a heading such as ``TSH (mIU/L)`` or ``tsh_miu_l`` into a name and a unit, or ""."""
    for pattern in (
        r"(.+?)[\s,_]*[(\[（]([^(\[（]+)[)\]）]",
        r"(.+?)(?:\s+in)?[\s,_]+([^\s_]*[/%]\S*)",
    ):
        if (parts := re.fullmatch(pattern, name)) and is_unit(parts[2]):
            return parts[1], parts[2].strip()
    parts = re.fullmatch(r"(.+?)[ _.]([^\W_]+)[_.](?:per_)?([^\W_]+)", name)
    if parts and is_standard_unit(unit := f"{parts[2]}/{parts[3]}"):
        return parts[1], unit
    return name, ""


def conversion_factor(test: str, source: str, target: str) -> float | None:
    """What to multiply results of ``test`` by to go from one unit to another; None if unknown.

    Examples
    --------
    >>> conversion_factor("FT4", "ng/dL", "pmol/L"), conversion_factor("TSH", "uIU/mL", "mIU/L")
    (12.872, 1.0)
    """
    if unit_key(source) == unit_key(target):
        return 1.0
    if "/l" in (_metric(source)[1], _metric(target)[1]):
        source, target = (_CAPITAL_COUNTS.get(unit, unit) for unit in (source, target))
    (start, start_base), (end, end_base) = _metric(source), _metric(target)
    # A unit that no table links to another converts only between its own prefixes.
    for units in ({source: 1.0}, THYROID_UNITS.get(test) or routine_units(test), *_IN_ANY_TEST):
        sizes = {_metric(unit)[1]: n / 10.0 ** (_metric(unit)[0] or 0) for unit, n in units.items()}
        if start_base in sizes and end_base in sizes:
            power = (start or 0) - (end or 0)
            return float(f"{10.0**power * sizes[start_base] / sizes[end_base]:.12g}")
    return None


def usual_spelling(test: str, unit: str) -> str:
    """The usual way to write a thyroid test's unit, or else the unit as it is."""
    return next((u for u in THYROID_UNITS.get(test, {}) if unit_key(u) == unit_key(unit)), unit)


def routine_units(test: str) -> dict[str, float]:
    """The size of each unit of a routine test; empty if its name is not known."""
    return _ROUTINE.get(_gist(test), {})


def _gist(name: str) -> str:
    """The same for ``Creatinine``, ``P-Kreatinin`` and ``creatinine, serum``."""
    words = [word for word in re.findall(r"[^\W_]+", name) if word.casefold() not in _BESIDE_A_NAME]
    # Abbreviations that sound alike, such as K and C, are different tests.
    return " ".join(by_sound(w).rstrip("aeio") if len(w) > 4 else w.casefold() for w in words)


_ROUTINE: dict[str, dict[str, float]] = {
    _gist(name): test["units"]
    for test in VOCABULARY["routine_tests"]
    for name in entries(test["names"])
}
