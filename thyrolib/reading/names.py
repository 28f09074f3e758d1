"""The column and test names that are recognised. Letter case and punctuation never matter."""

import re
import unicodedata

from thyrolib.spelling import key

# Where a file has several candidates for a role, those before a "|" win over those after it.
ROLES = {
    "patient": "patient id, pat id, pid, subject id, person id, participant id, patient number, "
    "patient no, patient nr, pat no, pat nr, patient code, patient key, patient ref, "
    "patient identifier, patienten id, patientennummer, seqn, usubjid | "
    "mrn, patient mrn, patient mrn id, medical record number, hospital number | "
    "nhs number | patient, subject, person, participant | id",
    "sex": "sex, patient sex, geschlecht, sexe, sexo | gender, patient gender, legal sex, riagendr",
    "age": "age, patient age, age at collection, age at test, age at draw, alter, edad, ridageyr",
    "age_unit": "age unit, age units",
    "birth_date": "birth date, date of birth, dob, patient dob, birthday, born, geburtsdatum",
    "date": "collection date, collected, collected at, collected on, collection datetime, "
    "date collected, date of collection, sample date, sampling date, sampled, specimen date, "
    "draw date, lbdtc | date, datetime, timestamp, charttime, test date, visit date, datum, "
    "fecha | received, received date, request date, order date | "
    "result date, result datetime, report date, reported | "
    "collection time, sample time, result time",
    "pregnant": "pregnant, pregnancy, is pregnant, pregnancy status, pregnancy flag, schwanger, "
    "preg, ridexprg | trimester | gestational age, gestational week, gestational weeks, gestation",
    "test": "analyte name, analyte, analyt, result name, lbtest | test name, component name | "
    "test, parameter, component, test description, investigation | "
    "test type, assay, analysis, analyse, label, item, lab test",
    "code": "test code, test id, analyte code, itemid, item code, assay code, lbtestcd | "
    "loinc, loinc code | code",
    "specimen": "specimen type, sample type, fluid, material, matrix, sample material, lbspec | "
    "specimen source | specimen | sample",
    "value": "result, value, result value, test result, results, ergebnis, wert, messwert, "
    "resultat, resultado, lborres, ord value | result text, value text | "
    "numeric result, numeric value, valuenum | measurement, concentration",
    "second_value": "second value",
    "qualifier": "qualifier, result qualifier | comparator | prefix, sign | operator | flag",
    "unit": "result unit, result units, uom, valueuom, unit of measure, lborresu | units | "
    "unit, einheit, unite, unidad",
}

TESTS = {
    "TSH": "thyrotropin, thyrotrophin, thyroid stimulating hormone, lbxtsh1",
    "FT4": "free t4, t4 free, free thyroxine, thyroxine free, thyroxine t4 free, freies t4, lbxt4f",
    "FT3": "free t3, t3 free, free triiodothyronine, triiodothyronine free, "
    "triiodothyronine t3 free, freies t3, lbxt3f",
    "TT4": "t4, total t4, t4 total, thyroxine, total thyroxine, thyroxine total, thyroxine t4, "
    "lbxtt4",
    "TT3": "t3, total t3, t3 total, triiodothyronine, total triiodothyronine, "
    "triiodothyronine total, triiodothyronine t3, lbxtt3",
    "TPOAb": "anti tpo, tpo, tpo antibodies, thyroid peroxidase antibodies, lbxtpo",
    "TgAb": "anti tg, thyroglobulin antibodies, anti thyroglobulin antibodies, lbxatg",
}

_IN_FULL = {
    short: word
    for word, shorts in {
        "patient": "pt pat",
        "number": "no nr num nbr",
        "code": "cd",
        "collection": "coll collect",
        "specimen": "spec",
        "date": "dt dttm datetime",
        "description": "desc",
        "hospital": "hosp",
        "unit": "units",
    }.items()
    for short in shorts.split()
}
_SPECIMEN_IN_NAME = re.compile(
    r"^(s|p|serum|plasma)[\s_,-]+|[\s_,(-]+(serum|plasma)\)?$", re.IGNORECASE
)

AGE_UNITS = {
    1.0: r"y|yrs?|years?|a|j|jahre|ans?",
    1 / 12: r"m|mos?|mths?|months?",
    7 / 365.25: r"w|wks?|weeks?",
    1 / 365.25: r"d|days?",
}


def label_key(name: str) -> str:
    """Like `key`, but keeping the signs that tell tests apart, as in ``NEUT%`` and ``NEUT#``."""
    return re.sub(r"[\s_,()-]|\.(?!\d)", "", unicodedata.normalize("NFKC", name).casefold())


def unnumbered(heading: str) -> str:
    """A heading without the number that tells it from its repeats."""
    return re.sub(r" #\d+$", "", heading)


def words(name: str) -> list[str]:
    """The words of a name such as ``sampleID`` or ``age_in_months``, in lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _gist(name: str) -> frozenset[str]:
    """The same for ``Coll Date`` and ``Date/Time of collection``. PT alone is a test."""
    found = words(name)
    gist = {_IN_FULL.get(word, word) if len(found) > 1 else word for word in found} - {"of"}
    return frozenset(gist - {"time"} if "date" in gist else gist)


_ROLE_OF = {
    key(name): (role, rank)
    for role, ranks in ROLES.items()
    for rank, names in enumerate(ranks.split("|"))
    for name in names.split(",")
}
_ROLE_OF_WORDS = {
    _gist(name): _ROLE_OF[key(name)] for ranks in ROLES.values() for name in re.split("[,|]", ranks)
}
_TEST_OF = {key(name): test for test, names in TESTS.items() for name in [test, *names.split(",")]}


def role_of(column: str) -> tuple[str, int] | None:
    """The role that a column's name stands for, and its rank among the names for that role."""
    column = unnumbered(column)
    bare = re.sub(r"\s*[(\[].*[)\]]$", "", column)
    if (years := age_scale(column)) is not None:
        return "age", int(years != 1)
    return _ROLE_OF.get(key(bare)) or _ROLE_OF_WORDS.get(_gist(bare))


def is_gestation(column: str) -> bool:
    """Whether a column gives the stage of a pregnancy, rather than yes or no."""
    role, rank = role_of(column) or ("", 0)
    return role == "pregnant" and rank > 0


def known_test(name: str) -> str | None:
    """The usual abbreviation of a thyroid test, from a name such as ``Free T4 (FT4)``."""
    name = _SPECIMEN_IN_NAME.sub("", without_result(name))
    if whole := _TEST_OF.get(key(name)):
        return whole
    found = {_TEST_OF.get(key(part)) for part in re.split(r"[()]", name) if key(part)}
    return found.pop() if len(found) == 1 else None


def without_result(heading: str) -> str:
    """A test's name, from a heading such as ``TSH result``."""
    return re.sub(r"(?i)[\s_.]+(result|value)$", "", heading)


def specimen_in(name: str) -> str:
    """The specimen in a thyroid test's name, such as ``P-TSH``, which `known_test` leaves out."""
    if not (known_test(name) and (found := _SPECIMEN_IN_NAME.search(name))):
        return ""
    return "Serum" if (found[1] or found[2])[0] in "sS" else "Plasma"


def analyte_key(name: str) -> str:
    """The same text for every spelling of one test's name."""
    return label_key(known_test(name) or name)


def years_per(unit: str) -> float | None:
    """The length in years of a unit of age, such as "months"."""
    return next((n for n, names in AGE_UNITS.items() if re.fullmatch(names, key(unit))), None)


def age_scale(column: str) -> float | None:
    """The unit, in years, that a name such as ``Age (months)`` states."""
    stated = re.fullmatch(r"(?:patient)?age(?:in)?(.+)", key(column))
    return years_per(stated[1]) if stated else None
