"""Which column of an export is which, and which columns of a wide one are tests."""

import re
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.cells import is_numeric, tally
from thyrolib.reading.export.analyte import Identity
from thyrolib.reading.table import Table, find_role, resolve, undecided_role
from thyrolib.spelling import examples, key
from thyrolib.units import is_unit, split_unit, unit_key

_ABOUT_THE_PERSON = {"weight", "height", "bmi", "waist", "systolic", "diastolic", "name", "surname"}
_ABOUT_THE_RANGE = {"ref", "reference", "limit", "range"}
_BOOKKEEPING = (
    "id no nr num number key code zip postcode postal phone barcode accession row index column "
    "unnamed year month day week weeks hour time date ward bed room site clinic department "
    "doctor physician visit batch lot run rack order request sample encounter admission episode "
    "ref reference range low high lower upper limit flag status price cost comment unit units"
)
_FEWEST_DISTINCT_RESULTS = 6
_VAGUE = ("code", "specimen", "sample", "label", "item", "assay", "analysis", "analyse")
_SPECIMEN = (
    r"(?i)((venous|arterial|capillary|cord|whole|edta|heparin|random|spot|24 ?h\w*) )?"
    r"(serum|ser|plasma|plas|urine?|blood|csf|saliva|\w+ fluid)([,/( ]+\w+\)?)?"
)
_HOLDS: dict[str, Callable[[str], object]] = {
    # Not a reference range or a result with its unit.
    "unit": lambda text: is_unit(text) and re.fullmatch(r"([^\W\d]|10[\^*e])\S*/\S+", text),
    "specimen": re.compile(_SPECIMEN).fullmatch,
    "qualifier": re.compile(r"[<>]=?|[≤≥=]|LT|GT").fullmatch,
}


def assign_roles(headings: list[str], stated: Mapping[str, str | None]) -> dict[str, str]:
    """Each role's heading: the one stated, none if that is empty, or else the one recognised."""
    if unknown := set(stated) - set(names.ROLES):
        raise InputError(
            f"columns (--column) takes the roles {', '.join(names.ROLES)}, got {examples(unknown)}."
        )
    roles = {role: resolve(heading, headings) for role, heading in stated.items() if heading}
    free = [heading for heading in headings if heading not in roles.values()]

    def recognise(*wanted: str) -> None:
        for role in wanted:
            if role not in stated and (heading := find_role(role, free)):
                roles[role] = heading

    recognise("patient", "sex", "age", "age_unit", "birth_date", "date", "pregnant", "specimen")
    recognise("value", "second_value")
    if "value" in roles:
        recognise("test", "code", "qualifier", "unit")
        others = [h for h in free if h != roles["value"] and _has_role(h, "value")]
        if others and "second_value" not in stated:
            roles.setdefault("second_value", min(others, key=lambda h: names.role_of(h) or ()))
    return roles


def is_long(roles: Mapping[str, str]) -> bool:
    """Whether the export has a row for each result, rather than a column for each test."""
    return "value" in roles and ("test" in roles or "code" in roles)


def roles_in_use(table: Table, stated: Mapping[str, str | None]) -> dict[str, str]:
    """The roles by heading or else by content, less columns that are empty or serial numbers."""
    roles, sample = assign_roles(table.columns, stated), table.head()
    for role, heading in list(roles.items()):
        vague = role not in stated and key(heading) in _VAGUE
        labels = tally(sample.categories(heading)) if vague else {}
        most = 10 if role == "specimen" else 50 + len(sample) / 10
        serial = sum(any(map(str.isdigit, label)) for label in labels) > most
        if serial or (role not in ("value", "test", "code") and table.is_empty(heading)):
            del roles[role]
    if "age" in roles:
        roles.pop("birth_date", None)
    for role in _HOLDS if "value" in roles else ["specimen"]:
        if role not in stated and (found := _by_content(sample, role, roles)):
            roles[role] = found
    return roles


def _by_content(sample: Table, role: str, roles: dict[str, str]) -> str | None:
    """A column that, if missed for its heading, would let unlike results be pooled unseen."""
    if role in roles:
        # "Unit" may be the ward, and "Operator" or "Flag" need not hold signs.
        texts = tally(sample.categories(roles[role]))
        suits = is_unit if role == "unit" else _HOLDS[role]
        if role == "specimen" or any(map(suits, texts)) or (role == "unit" and not texts):
            return None
    free = [heading for heading in sample.contents.columns if heading not in roles.values()]
    if role == "qualifier":
        free = [heading for heading in free if not _ABOUT_THE_RANGE & set(names.words(heading))]
    found = [heading for heading in free if _holds(sample, heading, role)]
    if len(found) > 1 and role != "specimen":
        raise undecided_role(role, found)
    return found[0] if found else None


def _holds(sample: Table, heading: str, role: str) -> bool:
    """Whether most of a column's filled cells are units, specimen types or signs."""
    if is_numeric(sample.contents.columns[heading]):
        return False
    counts = tally(sample.categories(heading))
    common = list(counts)[:200]
    return sum(counts[text] for text in common if _HOLDS[role](text)) > sum(counts.values()) / 2


def refuse_panels(sample: Table, roles: dict[str, str], stated: Mapping[str, str | None]) -> None:
    """Stop if what was taken for a test is a panel, whose tests another column names."""
    if "test" not in roles or "test" in stated or "code" in roles:
        return
    labels = sample.categories(roles["test"], literal=True)
    unknown = np.array([not names.known_test(label) for label in labels.categories])[labels.codes]
    for other in sample.columns:
        texts = sample.categories(other)
        if len(texts.categories) > len(sample) / 5:
            continue
        known = np.array([names.known_test(text) for text in texts.categories], object)
        tests = pd.Series(known[texts.codes[unknown]])
        # A test that was ordered along with several others is named beside them on few rows.
        groups = tests.groupby(labels.codes[unknown])
        if ((groups.nunique() > 1) & (groups.count() > groups.size() / 2)).any():
            raise InputError(
                f"Column {roles['test']!r} seems to name panels, whose tests are in {other!r}. "
                f'Name the column of tests with columns (--column "test={other}").'
            )


def wide_headings(
    table: Table, roles: dict[str, str], stated: Mapping[str, str | None], named: list[str]
) -> tuple[list[str], dict[str, str]]:
    """The columns that hold tests, and the reason for leaving each other one alone."""
    taken = [heading for role, heading in roles.items() if role != "value"]
    free = [heading for heading in table.columns if heading not in taken]
    sample = table.head()
    headings, ignored = _test_columns(sample, free)
    if stated.get("value"):
        headings = [roles["value"]]
    asked = [
        h for h in free if any(Identity(split_unit(h)[0], heading=h).is_called(n) for n in named)
    ]
    for heading in headings:
        unnamed = not names.known_test(split_unit(names.unnumbered(heading))[0])
        if (
            unnamed
            and heading not in asked
            and (len(headings) < 4 or heading == roles.get("value"))
        ):
            others = [*ignored, *filter(None, [roles.get("unit")])]
            _refuse_hidden_tests(sample, heading, [h for h in others if h != heading])
    headings = [heading for heading in free if heading in headings or heading in asked]
    if not headings:
        raise InputError(
            f"{table.source} has no column of results among {examples(table.columns, 20)}. Name "
            "one with tests (--test), or with columns (--column value=NAME --column test=NAME)."
        )
    _place_units(sample, headings, roles, stated)
    used = [*headings, *roles.values()]
    return headings, {h: reason for h, reason in ignored.items() if h not in used}


def _place_units(
    sample: Table, headings: list[str], roles: dict[str, str], stated: Mapping[str, str | None]
) -> None:
    """Give a lone test the column of units. Stop if one may belong to any of several."""
    if "unit" in stated:
        return
    free = [h for h in sample.columns if h not in roles.values() and h not in headings]
    if not (units := [heading for heading in free if _holds(sample, heading, "unit")]):
        return
    results = [*headings, *(h for h in free if _why_not_a_test(sample, h) in ("text", "empty"))]
    placed = {companion(sample, heading, "unit") for heading in results}
    bare = [h for h in headings if not (sample.heading_unit(h) or companion(sample, h, "unit"))]
    for other in units:
        # A column of units ahead of every test suggests that each comes before its own.
        ahead = sample.columns.index(other) < sample.columns.index(headings[0])
        if other in placed or not (bare or ahead):
            continue
        if len(headings) > 1:
            raise InputError(
                f"Column {other!r} holds units, but of which test is not clear. Head it like "
                f"'{headings[0]} unit', or say that it is to be left out (--column unit=)."
            )
        roles.setdefault("unit", other)


def _test_columns(sample: Table, others: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Those of ``others`` that hold a test's results, and why each of the rest does not."""
    reasons = {heading: _why_not_a_test(sample, heading) for heading in others}
    tests = [heading for heading, reason in reasons.items() if not reason]
    return tests, {heading: reason for heading, reason in reasons.items() if reason}


def companion(table: Table, heading: str, role: str) -> str | None:
    """A wide export's column of units or qualifiers for one test, such as ``TSH unit``."""
    test = names.analyte_key(names.without_result(split_unit(names.unnumbered(heading))[0]))
    for other in table.columns:
        last = re.fullmatch(r"(?P<test>.+)[ _.]+(?P<role>[^ _.]+)", other)
        first = re.fullmatch(r"(?P<role>[^ _.]+)[ _.]+(?P<test>.+)", other)
        for parts in filter(None, (last, first)):
            named = names.analyte_key(names.without_result(parts["test"]))
            if _has_role(parts["role"], role) and named == test:
                return other
    following = table.columns[table.columns.index(heading) + 1 :][:1]
    if role == "unit" and following and _has_role(following[0], role):
        # "Unit" may also be the ward.
        return following[0] if any(map(is_unit, tally(table.categories(following[0])))) else None
    return None


def _refuse_hidden_tests(sample: Table, heading: str, others: Sequence[str]) -> None:
    """Stop if one column holds the results of several tests, named in a column that was missed."""
    values = pd.Series(sample.parsed(heading).values)
    for other in others:
        labels = sample.categories(other)
        texts = list(tally(labels))
        if not 1 < len(texts) <= len(sample) / 5 or np.isfinite(sample.parsed(other).values).all():
            continue
        groups = values.groupby(labels, observed=True)
        common = groups.count() >= 10
        apart = groups.quantile(0.2)[common].max() > groups.quantile(0.8)[common].min()
        units = {unit_key(text) for text in texts if is_unit(text)}
        if apart or len(units) > 1 or any(map(names.known_test, texts)):
            raise InputError(
                f"Column {heading!r} seems to hold several tests, told apart by {other!r}. Name "
                f"both with columns={{'value': ..., 'test': ...}} (--column \"value={heading}\" "
                f'--column test=NAME), or, if it is one test, with tests (--test "{heading}").'
            )


def _has_role(heading: str, role: str) -> bool:
    return (names.role_of(heading) or ("",))[0] == role


def _why_not_a_test(sample: Table, heading: str) -> str:
    words = set(names.words(heading))
    if names.known_test(split_unit(names.unnumbered(heading))[0]) or _has_role(heading, "value"):
        return ""
    if words & _ABOUT_THE_PERSON or names.role_of(heading):
        return "not a laboratory result"
    if sample.heading_unit(heading) and not words & _ABOUT_THE_RANGE:
        return ""
    if words & set(_BOOKKEEPING.split()):
        return "not a laboratory result"
    cells = sample.parsed(heading)
    numbers = cells.values[np.isfinite(cells.values)]
    if len(numbers) <= np.count_nonzero(np.isnan(cells.values) & (cells.texts.codes != 0)):
        return "text" if cells.texts.codes.any() else "empty"
    distinct = len(np.unique(numbers))
    if (numbers % 1 == 0).all():
        if distinct < min(_FEWEST_DISTINCT_RESULTS, len(numbers) / 5):
            return "a few codes"
        # Results have a peak. Ids are all different, or long, or spread evenly.
        low, lower, middle, upper, high = np.quantile(numbers, [0, 0.25, 0.5, 0.75, 1])
        varied = distinct > len(numbers) * (0.1 if middle >= 10_000 else 0.98)
        if distinct > 100 and (varied or upper - lower > 0.42 * (high - low)):
            return "serial numbers"
    return ""
