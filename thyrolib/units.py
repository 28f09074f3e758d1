"""Spellings of one unit, and the conversions between units that are known."""

import re
import unicodedata

_PREFIXES = {"k": 3, "": 0, "d": -1, "c": -2, "m": -3, "u": -6, "mc": -6, "n": -9, "p": -12}
_CONCENTRATION = r"(k|mc?|u|n|p|)(g|mol|iu|ui|ie|u|eq|kat)/(d|m|u|)l"
_COUNT = r"(?:[x×*]?10(?:\^|\*+|e|)(\d\d?)|k|thou)/(u|)l"
_OTHER_UNITS = r"%|fl|pg|s|mmhg|kpa|ratio|[^/]*/(?:[dmu]?l|mm3|mol|mmol|g|kg|m2|h|hr|min.*)"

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
    plain = unicodedata.normalize("NFKC", unit).casefold().replace("μ", "u").replace("micro", "u")
    plain = re.sub(r"[\s.\[\]]", "", plain.replace("/mm3", "/ul"))
    if count := re.fullmatch(_COUNT, plain):
        return f"1e{int(count[1] or 3) - _PREFIXES[count[2]]} /l"
    if not (parts := re.fullmatch(_CONCENTRATION, plain)):
        return re.sub(r"^sec(ond)?s?$", "s", plain)
    amount = "u" if parts[2] in ("iu", "ui", "ie") else parts[2]
    return f"1e{_PREFIXES[parts[1]] - _PREFIXES[parts[3]]} {amount}/l"


def is_unit(text: str) -> bool:
    """Whether the text looks like a laboratory unit."""
    return bool(re.fullmatch(_OTHER_UNITS, unit_key(text)))


def split_unit(name: str) -> tuple[str, str]:
    """Split a heading such as ``TSH (mIU/L)`` or ``tsh_miu_l`` into a name and a unit, or ""."""
    for pattern in (
        r"(.+?)[\s,_]*[(\[（]([^(\[（]+)[)\]）]",
        r"(.+?)(?:\s+in)?[\s,_]+([^\s_]*[/%]\S*)",
    ):
        if (parts := re.fullmatch(pattern, name)) and is_unit(parts[2]):
            return parts[1], parts[2].strip()
    parts = re.fullmatch(r"(.+?)[ _.]([^\W_]+)[_.](?:per_)?([^\W_]+)", name)
    if parts and unit_key(unit := f"{parts[2]}/{parts[3]}").startswith("1e"):
        return parts[1], unit
    return name, ""


def conversion_factor(test: str, source: str, target: str) -> float | None:
    """What to multiply results of ``test`` by to go from one unit to another; None if unknown.

    Examples
    --------
    >>> conversion_factor("FT4", "ng/dL", "pmol/L"), conversion_factor("TSH", "uIU/mL", "mIU/L")
    (12.872, 1.0)
    """
    start, end = unit_key(source), unit_key(target)
    if start == end:
        return 1.0
    factors = {unit_key(unit): factor for unit, factor in CONVERSIONS.get(test, {}).items()}
    return factors[start] / factors[end] if start in factors and end in factors else None


def usual_spelling(test: str, unit: str) -> str:
    """The usual way to write a thyroid test's unit, or else the unit as it is."""
    return next((u for u in CONVERSIONS.get(test, {}) if unit_key(u) == unit_key(unit)), unit)
