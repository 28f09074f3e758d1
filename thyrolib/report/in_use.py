"""The intervals that the laboratory uses now, as the user writes them."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from thyrolib.errors import InputError
from thyrolib.intervals.verification import Pair, checked_interval
from thyrolib.reading import Analyte, Export, conversion_factor
from thyrolib.sex import SEX_NAMES, SEXES
from thyrolib.spelling import examples

NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+)"
_INTERVAL = re.compile(
    rf"(?:{NUMBER}\s*(?:-|–|to)\s*{NUMBER}|([<≤>≥]=?)\s*{NUMBER})(\s+\S.*|[^\d\s.,-].*|)"
)
_SEX_SUFFIX = re.compile(r"(.+?)\s*:\s*(?:(f|female)|(m|male))", re.IGNORECASE)
_OPTION = "in_use (--in-use)"


class InUse(NamedTuple):
    """An interval in use: its limits in the test's unit, and the whole and each limit as typed."""

    limits: Pair
    text: str
    limit_texts: tuple[str, str]


def intervals_in_use(
    export: Export, given: Mapping[str, Any], level_names: list[str]
) -> dict[str, dict[str | None, InUse]]:
    """The intervals by test and then by sex or level of ``by`` (None for everyone)."""
    levels = {level.casefold(): level for level in level_names if level}
    found: dict[str, dict[str | None, InUse]] = {}
    for typed, interval in given.items():
        name, sex, level = typed, None, None
        start, _, end = (part.strip() for part in typed.partition(":"))
        if end.casefold() in levels:
            name, level = start, levels[end.casefold()]
        elif by_sex := _SEX_SUFFIX.fullmatch(typed):
            name, sex = by_sex[1], "female" if by_sex[2] else "male"
        try:
            analyte = named_test(export, name, _OPTION)
        except InputError as error:
            groups = examples([*SEX_NAMES, *levels.values()])
            advice = f" After a colon may come {groups}." * bool(end and name == typed)
            raise InputError(f"{error}{advice}") from None
        if (level or sex) in found.setdefault(analyte.name, {}):
            raise InputError(f"{_OPTION} gives {typed!r} twice, under two names. Keep one.")
        if sex and not _has_sex(export, analyte, sex):
            raise InputError(
                f"{_OPTION} names {typed!r}, but no {analyte.name} result is known to be of that "
                "sex. Name the column of sex with columns (--column), or leave the interval out."
            )
        found[analyte.name][level or sex] = _read(analyte, interval)
    return found


def named_test(export: Export, name: str, option: str) -> Analyte:
    """The test that an option names."""
    try:
        return export[name]
    except InputError as error:
        raise InputError(f"In {option}, {error}") from None


def to_unit_of(analyte: Analyte, unit: str, option: str, typed: str) -> float:
    """What to multiply a limit by, which was ``typed`` in ``unit`` or, if that is "", in none."""
    if analyte.problem:
        return 1.0
    if not unit and analyte.converted:
        raise InputError(
            f"{option} needs its unit, since the file has more than one. Write it like "
            f"'{typed} {analyte.unit}'."
        )
    factor = conversion_factor(analyte.test, unit, analyte.unit) if unit else 1.0
    if factor is None:
        raise InputError(
            f"{option} is in {unit}, but the results are in {analyte.unit or 'no stated unit'}. "
            "Give it in the results' unit, or state theirs with units (--unit)."
        )
    return factor


def _has_sex(export: Export, analyte: Analyte, sex: str) -> bool:
    if "sex" not in export.people:
        return False
    return bool((export.people["sex"].array[analyte.rows] == SEXES[SEX_NAMES.index(sex)]).any())


def _read(analyte: Analyte, interval: Any) -> InUse:
    option, unit, sign = f"{_OPTION} for {analyte.name}", "", ""
    texts: list[Any] = []
    if isinstance(interval, str):
        parts = _INTERVAL.fullmatch(interval.strip())
        if not parts or re.search(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)", interval):
            raise InputError(
                f"{option} must look like 0.4-4.0, <34 or 0.9-1.7 ng/dL, with no thousands "
                f"separator, got {interval!r}."
            )
        texts, sign, unit = [*parts.group(1, 2)], parts[3], parts[5].strip()
        if sign:
            texts = [None, parts[4]] if sign[0] in "<≤" else [parts[4], None]
        interval = tuple(text and float(text.replace(",", ".")) for text in texts)
    limits = checked_interval(interval, name=option)
    texts = texts or [None if math.isnan(limit) else f"{limit:g}" for limit in limits]
    whole = "–".join(filter(None, texts))
    if not all(texts):
        whole = (sign or ("≥" if texts[0] else "≤")) + whole
    factor = to_unit_of(analyte, unit, option, whole.replace("–", "-"))
    suffix = f" {unit}" if factor != 1 else ""
    lower, upper = (float(f"{limit * factor:.12g}") for limit in limits)
    first, second = (text + suffix if text else "none" for text in texts)
    return InUse((lower, upper), whole + suffix, (first, second))
