"""From cells to numbers, with their censoring, whichever way the decimals are marked."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.censoring import split_sign
from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, Numbering, categorical, is_numeric, matches, spellings
from thyrolib.spelling import plain_digits
from thyrolib.units import is_unit
from thyrolib.vocabulary import VOCABULARY, meanings

UNROUNDED = 9  # this many decimals, or more

_PLAIN = r"-?\d+([.,]\d+)?(e[-+]?\d{1,2})?"
_COULD_BE_THOUSANDS = r"-?[1-9]\d{0,2}[.,]\d{3}"
_FLAG = r"\*+|!+|[↑↓]+|\(?(?:HH?|LL?|(?i:high|low))\)?"
_DECORATED = re.compile(
    rf"(?:(?:{_FLAG})\s*)?[=+]?\s*(-?[.,]?\d(?:[\d.,]|[\s'’](?=\d{{3}}))*(?:[eE][-+]?\d{{1,2}})?)"
    rf"\s*(.*?)\s*(?:(?<![^\W\d])(?<!/)(?:{_FLAG}))?",
    re.ASCII,
)
_SIGNS_BEFORE, _SIGNS_AFTER = (meanings(VOCABULARY[place], str) for place in ("before", "after"))
_SIGN_BEFORE = re.compile(rf"({'|'.join(_SIGNS_BEFORE)})\s*([\d.,=].*)", re.IGNORECASE)
_SIGN_AFTER = re.compile(rf"(\d.*?)\s*({'|'.join(_SIGNS_AFTER)})")
# What a number says about the decimal mark: nothing, that it is this, or that it may be this.
_SILENT, _SURE, _UNSURE = 0, {".": 1, ",": 2}, {".": 3, ",": 4}
_OTHER_MARK = {".": ",", ",": "."}


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's number (NaN if none), censoring, text (its unit, or all of it) and decimals."""

    values: NDArray[np.float64]
    censoring: NDArray[np.int8]
    texts: pd.Categorical
    decimals: NDArray[np.int8]

    def take(self, rows: NDArray[np.integer] | slice) -> "Cells":
        return Cells(self.values[rows], self.censoring[rows], self.texts[rows], self.decimals[rows])


def parse_numbers(
    column: Column,
    name: str,
    *,
    decimal: str | None,
    marks_elsewhere: Callable[[], set[str]],
    is_suffix: Callable[[str], object] = is_unit,
) -> Cells:
    """Read a column, settling ``1,435`` by the numbers around it, or else refusing to."""
    if is_numeric(column):
        return _stored_numbers(column)
    numbering, values = Numbering(), np.empty(len(column))
    censoring, kinds, decimals = (np.empty(len(column), np.int8) for _ in range(3))
    samples: dict[int, str] = {}
    stop = 0
    for texts, codes in spellings(column):
        rows, at = slice(stop, stop := stop + len(codes)), codes.astype(np.intp)
        number, side, kind, rest, places = _parse(texts, is_suffix)
        values[rows], censoring[rows], kinds[rows] = number[at], side[at], kind[at]
        decimals[rows] = places[at]
        numbering.add(rest, codes)
        for found in set(np.flatnonzero(np.bincount(kind)).tolist()) - set(samples):
            if (holds := kinds[rows] == found).any():
                samples[found] = f"row {rows.start + holds.argmax() + 1:,} of the data"
    has_hundreds = bool(((values >= 100) & (kinds == _SILENT)).any())
    mark = _decimal_mark(name, samples, decimal, has_hundreds, marks_elsewhere)
    thousands = kinds == _UNSURE[_OTHER_MARK[mark]]
    values[thousands] = np.rint(values[thousands] * 1000)
    decimals[thousands] = 0
    return Cells(values, censoring, categorical(*numbering.finish()), decimals)


def _stored_numbers(column: Column) -> Cells:
    values = column.to_numpy().astype(float)
    values[infinite := np.isinf(values)] = np.nan
    texts = categorical(infinite.astype(np.int8), pa.array(["", "inf"]))
    return Cells(values, np.zeros(len(values), np.int8), texts, _stored_decimals(values))


def _stored_decimals(values: NDArray[np.float64]) -> NDArray[np.int8]:
    """The fewest decimals that write each number."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    decimals = np.full(len(distinct), UNROUNDED, np.int8)
    for places in reversed(range(UNROUNDED)):
        decimals[distinct.round(places) == distinct] = places
    return decimals[codes]


def parse_texts(texts: Iterable[str]) -> Cells:
    """Read a few texts one by one, each with a lone point or comma as its decimal mark."""
    values, censoring, _, rest, decimals = _parse(pa.array(list(texts), pa.string()), is_unit)
    return Cells(values, censoring, pd.Categorical(rest.to_pylist()), decimals)


def sure_marks(column: Column) -> set[str]:
    """The decimal marks that the start of a column leaves no doubt about."""
    if is_numeric(column):
        return set()
    kinds = _parse(next(spellings(column))[0][:1000], is_unit)[2]
    return {mark for mark, kind in _SURE.items() if kind in kinds}


def _decimal_mark(
    name: str,
    samples: dict[int, str],
    stated: str | None,
    has_hundreds: bool,
    marks_elsewhere: Callable[[], set[str]],
) -> str:
    sure = [mark for mark, kind in _SURE.items() if kind in samples]
    unsure = [mark for mark, kind in _UNSURE.items() if kind in samples]
    if len(sure) == 2:
        raise InputError(
            f"Column {name!r} mixes decimal points ({samples[_SURE['.']]}) with decimal commas "
            f"({samples[_SURE[',']]}), so no setting of decimal (--decimal) fits. Use one mark."
        )
    if stated and sure and sure != [stated]:
        raise InputError(
            f"decimal (--decimal) is {stated!r}, but column {name!r} has {sure[0]!r} in "
            f"{samples[_SURE[sure[0]]]}. Correct the option, or leave it out."
        )
    if stated or sure or not unsure:
        return stated or (sure[0] if sure else ".")
    if len(unsure) == 1:
        # Beside thousands such as 1,435 one expects hundreds such as 980.
        mark, elsewhere = unsure[0], marks_elsewhere()
        if elsewhere == {mark} or (mark == "." and "," not in elsewhere and not has_hundreds):
            return mark
        if elsewhere == {_OTHER_MARK[mark]} and has_hundreds:
            return _OTHER_MARK[mark]
    raise InputError(
        f"Column {name!r} is ambiguous: a number like 1{unsure[0]}435 "
        f"({samples[_UNSURE[unsure[0]]]}) may have decimals or thousands. Set decimal (--decimal) "
        "to ',' or '.', whichever marks the decimals."
    )


def _parse(
    texts: pa.Array, is_suffix: Callable[[str], object]
) -> tuple[NDArray[np.float64], NDArray[np.int8], NDArray[np.int8], pa.Array, NDArray[np.int8]]:
    """Each text's number, taking a lone mark as decimal, its censoring, its kind and its rest."""
    sides, kinds = np.zeros((2, len(texts)), np.int8)
    rest = pa.repeat("", len(texts))
    if (odd := ~matches(texts, _PLAIN)).any():
        whole = [_tidied(text) for text in texts.filter(odd).to_pylist()]
        signed = list(map(split_sign, whole))
        sides[odd] = [side for side, _ in signed]
        found = [_undecorated(text, is_suffix, censored=bool(side)) for side, text in signed]
        digits = [entry[0] if entry else "nan" for entry in found]
        others = [entry[1] if entry else text for entry, text in zip(found, whole, strict=True)]
        kinds[odd] = [entry[2] if entry else _SILENT for entry in found]
        texts = pc.replace_with_mask(texts, odd, pa.array(digits))
        rest = pc.replace_with_mask(rest, odd, pa.array(others))
    commas, points = (pc.find_substring(texts, mark).to_numpy() for mark in ",.")
    has_comma, mark_at = commas >= 0, np.maximum(commas, points)
    if has_comma.any():
        texts = pc.replace_substring(texts, ",", ".")
    numbers = texts.cast(pa.float64()).to_numpy()
    numbers = np.where(np.isinf(numbers), np.nan, numbers)
    decimals = np.where(mark_at < 0, 0, pc.binary_length(texts).to_numpy() - mark_at - 1)
    if (exponent := pc.find_substring(pc.ascii_lower(texts), "e").to_numpy() >= 0).any():
        decimals[exponent] = _stored_decimals(numbers[exponent])
    marked = (kinds == _SILENT) & ~exponent & (mark_at >= 0)
    unsure = marked & (decimals == 3)
    unsure[unsure] = matches(texts.filter(unsure), _COULD_BE_THOUSANDS)
    for mark, holds in ((".", marked & ~has_comma), (",", marked & has_comma)):
        kinds[holds] = np.where(unsure[holds], _UNSURE[mark], _SURE[mark])
    sides[np.isnan(numbers)] = 0
    return numbers, sides, kinds, rest, np.minimum(decimals, UNROUNDED).astype(np.int8)


def _tidied(text: str) -> str:
    """With plain digits, spaces and signs, and without a spreadsheet's marks for a text cell."""
    plain = " ".join(plain_digits(text).split()).strip("'")
    plain = re.sub(r'^="(.*)"$', r"\1", plain)
    if worded := _SIGN_BEFORE.fullmatch(plain):
        return _SIGNS_BEFORE[worded[1].lower()] + worded[2]
    if worded := _SIGN_AFTER.fullmatch(plain):
        return _SIGNS_AFTER[worded[2]] + worded[1]
    return re.sub(rf"^(?:{_FLAG})\s*(?=[<>≤≥])", "", plain)


def _undecorated(
    text: str, is_suffix: Callable[[str], object], *, censored: bool
) -> tuple[str, str, int] | None:
    """The bare number in a text such as ``1,435.2 ng/L H``, its unit and its kind."""
    parts = _DECORATED.fullmatch(text)
    if not parts:
        return None
    unit = parts[2] if parts[2] and is_suffix(parts[2]) else ""
    # A limit is often followed by advice, as in ">30, dilution on request".
    if parts[2] != unit and not (censored and re.fullmatch(r"\W*[^\W\d]{2}[^\d/]*", parts[2])):
        return None
    digits = re.sub(r"^(-?)(?=[.,])", r"\g<1>0", parts[1].rstrip(".,"))
    if re.fullmatch(_PLAIN, digits, re.IGNORECASE):
        return digits, unit, _SILENT
    grouped = re.fullmatch(r"-?[1-9]\d{0,2}([\s'’.,])\d{3}(?:\1\d{3})*(?:([.,])\d+)?", digits)
    if not grouped or grouped[1] == grouped[2]:
        return None
    mark = grouped[2] or _OTHER_MARK.get(grouped[1])
    return digits.replace(grouped[1], ""), unit, _SURE[mark] if mark else _SILENT
