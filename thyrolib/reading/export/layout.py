"""Which column of an export is which."""

import re
from collections.abc import Callable, Mapping

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.cells import tally
from thyrolib.reading.export.meanings import sign_of
from thyrolib.reading.headings import find_role, resolve, undecided_role
from thyrolib.reading.table import Table
from thyrolib.spelling import examples
from thyrolib.units import is_unit, split_unit

MOST_CODES = 200  # a column with more distinct texts holds no signs, units or statuses

_BESIDE_THE_VALUE = ("second_value", "comment", "qualifier", "unit")
_SPECIMEN = (
    r"(?i)((venous|arterial|capillary|cord|whole|edta|heparin|random|spot|24 ?h\w*) )?"
    rf"({'|'.join(names.SPECIMENS)}|\w+ fluid)([,/( ]+\w+\)?)?"
)
_HOLDS: dict[str, Callable[[str], object]] = {
    # Not a reference range or a result with its unit.
    "unit": lambda text: re.fullmatch(r"([^\W\d]|\[|10[\^*e])\S*/\S+", text) and is_unit(text),
    "specimen": re.compile(_SPECIMEN).fullmatch,
    "qualifier": lambda text: sign_of(text) is not None,
}


def assign_roles(headings: list[str], stated: Mapping[str, str | None]) -> dict[str, str]:
    """Each role's heading: the one stated, none if that is empty, or else the one recognised."""
    if unknown := set(stated) - set(names.ROLES):
        raise InputError(
            f"columns (--column) takes the roles {', '.join(names.ROLES)}, got {examples(unknown)}."
        )
    roles = {role: resolve(heading, headings) for role, heading in stated.items() if heading}
    if len(set(roles.values())) < len(roles) or {"age", "birth_date"} <= set(roles):
        raise InputError(
            "columns (--column) names a column that would have no effect: give each column one "
            "role, and name either the age or the birth_date."
        )
    free = [heading for heading in headings if heading not in roles.values()]
    stated = {"age": None, **stated} if "birth_date" in roles else stated

    def recognise(*wanted: str) -> None:
        for role in wanted:
            if role not in stated and (heading := find_role(role, free)):
                roles[role] = heading

    recognise("patient", "sex", "age", "age_unit", "birth_date", "date", "pregnant", "specimen")
    recognise("value", "second_value")
    if "value" in roles:
        recognise("test", "code", "qualifier", "unit")
        comments = [heading for heading in free if names.has_role(heading, "comment")]
        if comments and "comment" not in stated:
            roles["comment"] = comments[0]
        others = [h for h in free if h != roles["value"] and names.has_role(h, "value")]
        if others and "second_value" not in stated:
            roles.setdefault("second_value", min(others, key=lambda h: names.role_of(h) or ()))
    return roles


def is_long(roles: Mapping[str, str]) -> bool:
    """Whether the export has a row for each result, rather than a column for each test."""
    return "value" in roles and ("test" in roles or "code" in roles)


def roles_in_use(table: Table, stated: Mapping[str, str | None]) -> dict[str, str]:
    """The roles by heading or else by content. Empty columns and serial numbers have none."""
    # A standard layout has all its columns, however few of them are filled.
    empty = [h for h in table.columns if names.role_of(h) and table.is_empty(h)]
    for role, name in stated.items():
        if name and table.is_empty(name):
            raise InputError(
                f"columns (--column) names {name!r} as the {role}, but it is empty. Name another."
            )
    results = [heading for heading in table.columns if names.has_role(heading, "value")]
    spared = results[:1] if set(results) <= set(empty) else []
    roles = assign_roles([h for h in table.columns if h in spared or h not in empty], stated)
    sample = table.head()
    for role, heading in list(roles.items()):
        vague = role not in stated and names.is_vague(heading)
        labels = tally(sample.categories(heading)) if vague else {}
        most = 10 if role == "specimen" else 50 + len(sample) / 10
        if sum(any(map(str.isdigit, label)) for label in labels) > most:
            del roles[role]
    by_year = "year" in names.words(roles.get("birth_date", "")) and "birth_date" not in stated
    if "age" in roles or (by_year and "date" not in roles):
        roles.pop("birth_date", None)
    if "qualifier" in roles and "qualifier" not in stated:
        # "Operator" or "Flag" need not hold signs.
        texts = table.few_texts(roles["qualifier"], MOST_CODES)
        if not any(map(_HOLDS["qualifier"], texts)):
            del roles["qualifier"]
    for role in _HOLDS if "value" in roles else ["specimen"]:
        if role not in stated and (found := _by_content(sample, role, roles)):
            roles[role] = found
    return roles


def _by_content(sample: Table, role: str, roles: dict[str, str]) -> str | None:
    """A column that, if missed for its heading, would let unlike results be pooled unseen."""
    if role in roles:
        # "Unit" may be the ward.
        texts = list(tally(sample.categories(roles[role])))[:MOST_CODES]
        if role != "unit" or not texts or any(map(is_unit, texts)):
            return None
    free = [heading for heading in sample.contents.columns if heading not in roles.values()]
    if role == "qualifier":
        free = [heading for heading in free if not names.speaks_of(heading, "range")]
    found = [heading for heading in free if holds(sample, heading, role)]
    if len(found) > 1 and role != "specimen":
        raise undecided_role(role, found)
    return found[0] if found else None


def holds(sample: Table, heading: str, role: str) -> bool:
    """Whether most of a column's filled cells are units, specimen types or signs."""
    suiting = list(filter(_HOLDS[role], sample.few_texts(heading, MOST_CODES)))
    if not suiting:
        return False
    counts = tally(sample.categories(heading))
    return sum(counts.get(text, 0) for text in suiting) > sum(counts.values()) / 2


def columns_beside(table: Table, heading: str, roles: dict[str, str]) -> dict[str, str]:
    """The columns that say more about the results under a heading, by role."""
    if heading == roles.get("value"):
        return {role: roles[role] for role in _BESIDE_THE_VALUE if role in roles}
    shared = {} if "value" in roles else roles
    found = {r: companion(table, heading, r) or shared.get(r) for r in ("unit", "qualifier")}
    return {role: other for role, other in found.items() if other}


def unused_columns(table: Table, roles: dict[str, str], results: list[str]) -> dict[str, str]:
    """Each column that nothing accounts for, and the one test it is about, as ``FT4 status`` is."""
    # A status may have codes that are not known, and of a comment only the limits are read.
    taken = {*results, *(heading for role, heading in roles.items() if role != "status")}
    taken.update(*(columns_beside(table, heading, roles).values() for heading in results))
    taken.discard(roles.get("comment", ""))
    tests = [] if "value" in roles else results
    named = {t: set(names.words(names.without_result(split_unit(t)[0]))) for t in tests}
    longest_first = sorted(tests, key=lambda test: -len(named[test]))
    return {
        heading: next((t for t in longest_first if named[t] <= set(names.words(heading))), "")
        for heading in table.columns
        if heading not in taken
    }


def companion(table: Table, heading: str, role: str) -> str | None:
    """A wide export's column of units or qualifiers for one test, such as ``TSH unit``."""
    test = names.analyte_key(names.without_result(names.bare(heading)))
    for other in table.columns:
        last = re.fullmatch(r"(?P<test>.+)[ _.]+(?P<role>[^ _.]+)", other)
        first = re.fullmatch(r"(?P<role>[^ _.]+)[ _.]+(?P<test>.+)", other)
        for parts in filter(None, (last, first)):
            named = names.analyte_key(names.without_result(parts["test"]))
            if names.has_role(parts["role"], role) and named == test:
                return other
    following = table.columns[table.columns.index(heading) + 1 :][:1]
    if role == "unit" and following and names.has_role(following[0], role):
        # "Unit" may also be the ward.
        return following[0] if any(map(is_unit, tally(table.categories(following[0])))) else None
    return None
