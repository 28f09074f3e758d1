"""The column and test names that are recognised. Letter case and punctuation never matter."""

import re
import unicodedata
from functools import lru_cache

from thyrolib.spelling import key
from thyrolib.units import split_unit
from thyrolib.vocabulary import VOCABULARY, entries, meanings

ROLES: dict[str, list[str]] = VOCABULARY["roles"]
TESTS: dict[str, str] = VOCABULARY["tests"]
SPECIMENS = entries(VOCABULARY["cells"]["specimens"])
LOINC = meanings(VOCABULARY["loinc"], str)

_IN_FULL = meanings(VOCABULARY["abbreviations"])
_HEADING_WORDS = {kind: set(entries(listed)) for kind, listed in VOCABULARY["headings"].items()}
_TEST_OF = meanings(TESTS) | {key(test): test for test in TESTS}
_AGE_UNIT_OF = meanings(VOCABULARY["age_units"])
_YEARS = {"years": 1.0, "months": 1 / 12, "weeks": 7 / 365.25, "days": 1 / 365.25}
_SPECIMEN_IN_NAME = re.compile(
    r"^(s|p|serum|plasma)[\s_,-]+|[\s_,(-]+(serum|plasma)\)?$", re.IGNORECASE
)
_LOINC_NAME_ENDING = re.compile(r" \[\w+/volume\] in Serum or Plasma$", re.IGNORECASE)


@lru_cache(4096)
def label_key(name: str) -> str:
    """Like `key`, but keeping the signs that tell tests apart, as in ``NEUT%`` and ``NEUT#``."""
    return re.sub(r"[\s_,()-]|\.(?!\d)", "", unicodedata.normalize("NFKC", name).casefold())


def unnumbered(heading: str) -> str:
    """A heading without the number that tells it from its repeats."""
    return re.sub(r" #\d+$", "", heading)


def bare(heading: str) -> str:
    """A heading without its unit, and without the number that tells it from its repeats."""
    return split_unit(unnumbered(heading))[0]


def words(name: str) -> list[str]:
    """The words of a name such as ``sampleID`` or ``age_in_months``, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def speaks_of(heading: str, kind: str) -> bool:
    """Whether a heading has a word of this kind, such as "person", "range" or "equipment"."""
    return not _HEADING_WORDS[kind].isdisjoint(words(heading))


def is_vague(heading: str) -> bool:
    """Whether a heading such as ``sample`` may stand above serial numbers or free text."""
    return key(heading) in _HEADING_WORDS["vague"]


def _gist(name: str) -> frozenset[str]:
    """The same for ``Coll Date`` and ``Date/Time of collection``. PT alone is a test."""
    found = words(name)
    gist = {_IN_FULL.get(word, word) if len(found) > 1 else word for word in found} - {"of"}
    return frozenset(gist - {"time"} if "date" in gist else gist)


_RANKED = [
    (name, (role, rank))
    for role, ranks in ROLES.items()
    for rank, listed in enumerate(ranks)
    for name in entries(listed)
]
_ROLE_OF = {key(name): found for name, found in _RANKED}
_ROLE_OF_WORDS = {_gist(name): found for name, found in _RANKED}


@lru_cache(4096)
def role_of(column: str) -> tuple[str, int] | None:
    """The role that a column's name stands for, and its rank among the names for that role."""
    column = unnumbered(column)
    name = re.sub(r"\s*[(\[（].*[)\]）]$", "", column)
    if (years := age_scale(column)) is not None:
        return "age", int(years != 1)
    return _ROLE_OF.get(key(name)) or _ROLE_OF_WORDS.get(_gist(name))


def has_role(heading: str, role: str) -> bool:
    """Whether the heading is one of those for this role."""
    return (role_of(heading) or ("",))[0] == role


def is_gestation(column: str) -> bool:
    """Whether a column gives the stage of a pregnancy, rather than yes or no."""
    role, rank = role_of(column) or ("", 0)
    return role == "pregnant" and rank > 0


@lru_cache(4096)
def known_test(name: str) -> str | None:
    """A thyroid test's usual abbreviation, from its LOINC code or a name such as ``Free T4``."""
    if name in LOINC:
        return LOINC[name]
    name = _SPECIMEN_IN_NAME.sub("", _LOINC_NAME_ENDING.sub("", without_result(name)))
    if whole := _TEST_OF.get(key(name)):
        return whole
    found = {_TEST_OF.get(key(part)) for part in re.split(r"[()（）]", name) if key(part)}
    return found.pop() if len(found) == 1 else None


def coded_tests(heading: str) -> dict[str, str]:
    """The thyroid tests by the codes that may stand in a column with this heading."""
    return LOINC | meanings(VOCABULARY["codes"].get(key(heading), {}), str)


def without_result(heading: str) -> str:
    """A test's name, from a heading such as ``TSH result``."""
    return re.sub(r"(?i)[\s_.]+(result|value)$", "", heading)


def specimen_in(name: str) -> str:
    """The specimen in a thyroid test's name, such as ``P-TSH``, which `known_test` leaves out."""
    found = _SPECIMEN_IN_NAME.search(_LOINC_NAME_ENDING.sub("", name))
    if not (found and known_test(name)):
        return ""
    return "Serum" if (found[1] or found[2])[0] in "sS" else "Plasma"


def analyte_key(name: str) -> str:
    """The same text for every spelling of one test's name."""
    return label_key(known_test(name) or name)


def years_per(unit: str) -> float | None:
    """The length in years of a unit of age, such as "months"."""
    return _YEARS.get(_AGE_UNIT_OF.get(key(unit), ""))


def age_scale(column: str) -> float | None:
    """The unit, in years, that a name such as ``Age (months)`` states."""
    stated = _AGE_WITH_UNIT.fullmatch(key(column))
    return years_per(stated[1]) if stated else None


_AGE_WITH_UNIT = re.compile(f"(?:{'|'.join(map(key, entries(ROLES['age'][0])))})(?:in)?(.+)")
