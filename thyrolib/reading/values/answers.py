"""Yes-or-no columns, from the words, codes and comparisons that people use."""

import operator
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib import privacy
from thyrolib.errors import InputError
from thyrolib.reading.values.numbers import Cells
from thyrolib.spelling import examples, key

_YES, _NO, _UNKNOWN = 1, 0, -1

_TICKS = {"x", "✓", "✔", "√"}
_USUAL = {
    word: answer
    for answer, words in {
        _YES: "1 y yes t true pos positive + +ve ja j oui si pregnant 是 有 はい あり "
        + " ".join(_TICKS),
        _NO: "0 n no f false neg negative -ve nein non notpregnant nonpregnant ✗ ✘ "
        "否 无 無 いいえ なし",
        _UNKNOWN: "u unk unknown notknown notapplicable notrecorded na <na> nan nat null ? .",
    }.items()
    for word in words.split()
} | dict.fromkeys(["", r"\n"], _UNKNOWN)
# A lone other value is taken as the opposite of yes, unless it reads like one of these.
_NO_ANSWER = re.compile(
    r"lost|^ltf|^lfu|follow|missing|withdr|pending|await|refus|declin|transfer|moved|dropout|censor"
    r"|unclear|uncertain|unsure|undeterm|indeterm|equivocal|not(?:done|tested|avail|stated)|nodata"
    r"|^-?99+$"
)
# Numbers that stand for "not known" in a column of measurements, if they lie far from the rest.
_MISSING_CODE = re.compile(r"0|-\d|-?(77+|88+|99+[78]?)(\.9+)?")
_FEWEST_MEASUREMENTS = 5
_SIGNS = str.maketrans({"−": "-", "–": "-", "≤": "<=", "≦": "<=", "≥": ">=", "≧": ">="})
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_WEEKS_AND_DAYS = re.compile(r"(\d\d) ?w? ?\+ ?([0-6]) ?d?")


def parse_flags(
    texts: pd.Categorical,
    name: str,
    stated: tuple[object, object, object],
    options: tuple[str, str, str],
    *,
    numbers: Callable[[], Cells],
    shown: Callable[[], Iterable[str]],
) -> NDArray[np.float32]:
    """1 for yes, 0 for no and NaN where there is no answer, as `Table.flags` describes.

    ``stated`` is what the user gave for yes, no and unknown, and ``options`` what each is called.
    """
    used, first_rows = np.unique(texts.codes, return_index=True)
    codes = {str(text): _signed_key(text) for text in texts.categories[used]}

    @cache
    def results() -> dict[str, tuple[float, int]]:
        cells = numbers()
        found = zip(codes, cells.values[first_rows], cells.censoring[first_rows], strict=True)
        return {text: (_weeks(text) or value, side) for text, value, side in found}

    def quoted(chosen: Iterable[str]) -> str:
        return privacy.quoted([text for text in chosen if text], shown(), 6)

    yes, no, _ = given = [_as_list(values) for values in stated]
    answers = _stated_answers(codes, given, options, results)
    if stated[1] is not ... and (strays := _missing_codes(codes, given, answers, options, results)):
        raise InputError(
            f"Column {name!r} holds {examples(strays)}, far from its other numbers, which may be a "
            f"code for no answer. List each under {options[2]}, or under {options[0]} or "
            f"{options[1]} if it is a measurement."
        )
    filled = [text for text, code in codes.items() if _USUAL.get(code) != _UNKNOWN]
    if yes and filled and _YES not in answers.values():
        raise InputError(
            f"{options[0]} is {examples(yes)}, but column {name!r} holds only {quoted(codes)}. "
            "Name one of those."
        )
    usual = _usual_answers(codes, answers, bool(yes))
    answers = {text: usual[code] for text, code in codes.items() if code in usual} | answers
    if rest := [text for text in codes if text not in answers]:
        known = {codes[text] for text, answer in answers.items() if answer == _YES}
        # Beside numbers that meet a comparison, a word is not their opposite.
        is_measured = bool(known - set(map(_signed_key, yes)) - set(usual))
        lone = {codes[text] for text in rest}
        # Nor is a value rarer than both yes and the blanks, which may be the ones that mean no.
        meant = [text for text, answer in answers.items() if answer == _YES]
        other, *rivals = (texts.isin(chosen).sum() for chosen in (rest, meant, [""]))
        is_rare = other < min(rivals) and "" not in given[2]
        has_opposite = no or is_measured or _NO in answers.values()
        is_opposite = len(lone) == 1 and not (has_opposite or is_rare)
        if stated[1] is not ... and not (yes and is_opposite and not _NO_ANSWER.search(min(lone))):
            if not yes:
                raise InputError(
                    f"Column {name!r} must say yes or no, but holds {quoted(codes)}. Name the "
                    f"values that mean yes with {options[0]}."
                )
            # A rare text is not quoted, so the user needs a way to find it.
            rows = np.sort(first_rows[np.isin(list(codes), rest)])[:6] + 1
            raise InputError(
                f"Column {name!r} holds {quoted(rest)}, which may or may not mean no (see data row "
                f"{', '.join(map(str, rows))}). List each under {options[0]}, {options[1]} or "
                f"{options[2]}."
            )
    flags = np.zeros(len(texts.categories), np.float32)
    flags[used] = [answers.get(text, _NO) for text in codes]
    return np.where(flags == _UNKNOWN, np.float32("nan"), flags)[texts.codes]


def _stated_answers(
    codes: dict[str, str],
    given: list[list[object]],
    options: tuple[str, str, str],
    results: Callable[[], dict[str, tuple[float, int]]],
) -> dict[str, int]:
    """The answer for each text that the user has named, or that a comparison decides."""
    named: dict[str, int] = {}
    compared: dict[str, int] = {}
    refuted: list[set[str]] = []
    for answer, values, option in zip((_YES, _NO, _UNKNOWN), given, options, strict=True):
        for value in values:
            wanted = _signed_key(value)
            found = [(named, text) for text, code in codes.items() if code == wanted]
            if holds := _comparison(value, option):
                decided = {text: holds(*result) for text, result in results().items()}
                found += [(compared, text) for text, is_so in decided.items() if is_so]
                if answer == _YES:
                    refuted.append({text for text, is_so in decided.items() if is_so is False})
            for answers, text in found:
                # An unknown range, such as ">45" weeks, is cut out of the other two.
                if answers is compared and answer == _UNKNOWN:
                    answers[text] = answer
                elif answers.setdefault(text, answer) != answer:
                    raise InputError(
                        f"{option} has {examples([value])}, but so has another of "
                        f"{', '.join(options)}, in whole or in part. Give each value one meaning."
                    )
    opposite = set.intersection(*refuted) if refuted and not given[1] else set()
    # What is named outranks what is compared, so that a code such as 99 can be kept out.
    return dict.fromkeys(opposite, _NO) | compared | named


def _missing_codes(
    codes: dict[str, str],
    given: list[list[object]],
    answers: dict[str, int],
    options: tuple[str, str, str],
    results: Callable[[], dict[str, tuple[float, int]]],
) -> list[str]:
    """Numbers such as 99 weeks, which a comparison has decided but which are hardly measured."""
    if not any(_comparison(value, options[0]) for value in given[0]):
        return []
    named = {_signed_key(value) for values in given for value in values}
    numbers = {
        codes[text]: number
        for text, (number, _) in results().items()
        if answers.get(text, _UNKNOWN) != _UNKNOWN and codes[text] not in named
    }
    suspects = list(filter(_MISSING_CODE.fullmatch, numbers))
    others = [number for code, number in numbers.items() if code not in suspects]
    if len(others) < _FEWEST_MEASUREMENTS:
        return []
    low, high = min(others), max(others)
    return [code for code in suspects if abs(numbers[code] - (low + high) / 2) > high - low]


def _usual_answers(codes: dict[str, str], stated: dict[str, int], has_yes: bool) -> dict[str, int]:
    """What the usual words mean in this column, given what the user has said of any of them."""
    present = set(codes.values())
    usual = _USUAL | {"none": _NO if has_yes else _UNKNOWN}
    # A dash is a blank, except as the opposite of a plus or a tick. So is a blank beside ticks.
    marks = {code for code in present if usual.get(code) != _UNKNOWN}
    usual["-"] = _NO if present & {"+", "+ve", *_TICKS} else _UNKNOWN
    if "x" in present and present & {"+", *_TICKS} - {"x"}:  # a cross, then, or a second tick?
        del usual["x"]
    elif marks and marks <= _TICKS:
        usual[""] = _NO
    if not has_yes:
        return usual
    # The event may be "No", or the code 1 of 0, 1 and 2: the words follow what the user said.
    sense = {_UNKNOWN: _UNKNOWN}
    for text, answer in stated.items():
        if _UNKNOWN not in (answer, word := usual.get(codes[text], _UNKNOWN)):
            sense[word] = answer
    for word in (_YES, _NO):
        if sense.get(word) == _YES:
            sense.setdefault(1 - word, _NO)
    if _YES not in sense and not any(map(str.isdigit, marks - {"0"})):
        sense.setdefault(_NO, _NO)
    return {code: sense[word] for code, word in usual.items() if word in sense}


def _as_list(values: object) -> list[object]:
    if values is None or values is ...:
        return []
    return (
        list(values) if isinstance(values, Collection) and not isinstance(values, str) else [values]
    )


def _plain(text: object) -> str:
    return unicodedata.normalize("NFKC", str(text)).translate(_SIGNS).strip()


def _signed_key(text: object) -> str:
    """The same for any spelling of a value, but "+ve" is not "-ve", and "<37" is not "37"."""
    plain = _plain(text)
    if re.fullmatch(r"[-+]?\d+([.,]\d+)?", plain):
        return f"{float(plain.replace(',', '.')):.15g}"
    # A hyphen or a point is kept unless it merely joins or ends words.
    parts = re.split(
        r"(?i)([<>=+]|^\\|(?<!\w)-(?! \w)|-(?!\s*\w)|-(?=ve\b)|(?<=\d)[-.,](?=\d))", plain
    )
    signed = "".join(part if at % 2 else key(part) for at, part in enumerate(parts))
    return signed.replace(",", ".") or plain


def _comparison(value: object, option: str) -> Callable[[float, int], bool | None] | None:
    """For a value such as "<37": whether a result meets it, or None if the result cannot say."""
    if not (found := re.fullmatch(r"([<>]=?)\s*(-?\d*[.,]?\d+)\s*[^\d<>]*", _plain(value))):
        return None
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", found[2]):
        raise InputError(
            f"{option} is {value!r}, whose comma may mark decimals or thousands. Write the number "
            "with a decimal point or with no mark."
        )
    compare, limit = _COMPARISONS[found[1]], float(found[2].replace(",", "."))

    def holds(number: float, side: int) -> bool | None:
        ends = [np.nextafter(number, side * np.inf), side * np.inf] if side else [number]
        verdicts = {bool(compare(end, limit)) for end in ends}
        return None if np.isnan(number) or len(verdicts) > 1 else verdicts.pop()

    return holds


def _weeks(text: str) -> float | None:
    found = _WEEKS_AND_DAYS.fullmatch(text)
    return int(found[1]) + int(found[2]) / 7 if found else None
