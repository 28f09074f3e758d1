"""Spellings of one unit, and the conversions between units that are known."""

import re
import unicodedata
from functools import lru_cache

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

# How many of the SI unit make one of the conventional unit, from the molar masses of thyroxine
# (776.87 g/mol) and triiodothyronine (650.97 g/mol).
CONVERSIONS = {
    "TSH": {"mIU/L": 1.0},
    "FT4": {"pmol/L": 1.0, "ng/dL": 12.872, "ng/L": 1.2872},
    "FT3": {"pmol/L": 1.0, "pg/mL": 1.5362, "ng/dL": 15.362, "pg/dL": 0.015362},
    "TT4": {"nmol/L": 1.0, "µg/dL": 12.872, "µg/L": 1.2872},
    "TT3": {"nmol/L": 1.0, "ng/dL": 0.015362, "ng/mL": 1.5362},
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
    if start is None or end is None:
        return None
    # The size of each base unit. One that stands alone converts only between its own prefixes.
    sizes = {start_base: 1.0} if start_base == end_base else {}
    for unit, factor in () if sizes else CONVERSIONS.get(test, {}).items():
        power, base = _metric(unit)
        sizes[base] = factor / 10.0 ** (power or 0)
    if not {start_base, end_base} <= set(sizes):
        return None
    return float(f"{10.0 ** (start - end) * sizes[start_base] / sizes[end_base]:.12g}")


def usual_spelling(test: str, unit: str) -> str:
    """The usual way to write a thyroid test's unit, or else the unit as it is."""
    return next((u for u in CONVERSIONS.get(test, {}) if unit_key(u) == unit_key(unit)), unit)
