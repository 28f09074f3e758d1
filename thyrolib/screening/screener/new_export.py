"""Reading new patients' export as a screener's training file was read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.reading import Analyte, Export, Table, read_export, read_table, split_unit
from thyrolib.reading.export.identity import Identity
from thyrolib.reading.export.layout import assign_roles, is_long
from thyrolib.reading.names import unnumbered
from thyrolib.screening.features import is_age, is_female, readable
from thyrolib.screening.learning.rows import Floats
from thyrolib.screening.own_data import require_usable
from thyrolib.screening.screener.fitted import MOST_ROWS_WITHOUT_A_TEST, Screener
from thyrolib.sounds import by_sound
from thyrolib.spelling import examples
from thyrolib.tables import numbers_in
from thyrolib.units import conversion_factor

# These describe one file, and could misread the next, so they only settle what is in doubt.
_OF_THE_FILE = ("sheet", "decimal", "date_order", "encoding")
# A routine test with no stated specimen was in blood.
_NOT_BLOOD = re.compile(
    by_sound(
        r"urin|orin|harn|\bur?\b|моч|尿|csf|liquor|spinal|fluid|pleur|ascit|dialys|saliv|stool|fa?ec",
        pattern=True,
    )
)


@dataclass(frozen=True, eq=False)
class NewVisits:
    """An export, its ``people`` and ``features`` by visit, and ``remarks`` on their units."""

    export: Export
    headings: dict[str, str]
    people: pd.DataFrame
    features: pd.DataFrame
    remarks: list[str]


def read_visits(
    screener: Screener, path: str | PathLike[str], options: Mapping[str, Any]
) -> NewVisits:
    """Read the screener's features. ``options`` of `read_export` go before those of training."""
    if options.get("tests"):
        raise InputError("tests (--test) has no use here: the screener names them. Leave it out.")
    trained = screener.reading.get("options", {})
    lasting = {name: value for name, value in trained.items() if name not in _OF_THE_FILE}
    try:
        return _read(screener, path, lasting, dict(options))
    except InputError as error:
        if lasting == trained:
            raise
        try:
            return _read(screener, path, trained, dict(options))
        except InputError:
            raise error from None


def _heading_in(table: Table, name: str) -> str | None:
    """The heading that ``name`` stands for, if the table has it."""
    try:
        return table.column(name)
    except InputError:
        return None


def _read(
    screener: Screener, path: str | PathLike[str], trained: dict[str, Any], stated: dict[str, Any]
) -> NewVisits:
    options = {"usual_means" if n == "means" else n: v for n, v in trained.items()} | stated
    of_the_file = {name: options[name] for name in _OF_THE_FILE if name in options}
    outline = read_table(path, choose=lambda cells: list(cells)[:1], **of_the_file)
    columns = {
        role: heading
        for role, heading in trained.get("columns", {}).items()
        if not heading or _heading_in(outline, heading)
    } | dict(stated.get("columns") or {})
    roles = assign_roles(outline.columns, columns)
    own = {}
    if not is_long(roles):
        own = {name: _headings(screener, name, outline) for name in screener.features}
        measured = [h for name in own if not _is_coded(screener, name) for h in own[name]]
        options["tests"] = [*measured, *(stated.get("rename") or {}).values()]
        # What is not needed is only copied to the output, so it cannot be in doubt.
        columns |= {role: None for role, heading in roles.items() if heading in measured}
        if "age" in roles or "birth_date" not in roles:
            columns.setdefault("date", None)
    if not any(map(is_female, screener.features)):
        columns["sex"] = None
    for role in ("sex", "pregnant"):
        if not columns.get(role, roles.get(role)):
            options.pop(f"{role}_codes", None)
    options["columns"] = columns
    export = read_export(path, **options)
    people = export.by_visit(export.people)
    remarks: list[str] = []
    features = {
        name: _person(screener, name, export, people, own.get(name, []))
        if _is_coded(screener, name)
        else _results(screener, name, export, remarks)
        for name in screener.features
    }
    if treated := screener.reading.get("treated"):
        if heading := _heading_in(export.table, treated):
            roles["treated"] = heading
        else:
            remarks.append(
                f"The file has no column {treated!r}, so patients on a thyroid drug were scored "
                "too, though training left them out. If it has another heading, change that."
            )
    return NewVisits(export, roles, people, pd.DataFrame(features, copy=False), remarks)


def _is_coded(screener: Screener, feature: str) -> bool:
    return is_age(feature) or is_female(feature) or screener.units[feature] == "0/1"


def _in_training(screener: Screener, feature: str) -> dict[str, Any]:
    unrecorded = {"names": [feature, readable(feature)], "code": "", "specimen": ""}
    return screener.reading.get("tests", {}).get(feature, unrecorded)


def _is_feature(screener: Screener, feature: str, test: Identity) -> bool:
    return any(map(test.is_called, _in_training(screener, feature)["names"]))


def _headings(screener: Screener, feature: str, table: Table) -> list[str]:
    return [
        heading
        for heading in table.columns
        if _is_feature(
            screener, feature, Identity(split_unit(unnumbered(heading))[0], heading=heading)
        )
    ]


def _person(
    screener: Screener, feature: str, export: Export, people: pd.DataFrame, headings: list[str]
) -> Floats:
    """Age, sex, or a feature that says yes or no."""
    role = "age" if is_age(feature) else "sex" if is_female(feature) else ""
    if role in people:
        return numbers_in(people, ["age" if role == "age" else "female"], "people")[:, 0]
    if heading := next(iter(headings), None) or _heading_in(export.table, feature):
        answers = pd.DataFrame(
            {feature: export.table.flags(heading, option="yes and no in the file")}
        )
        return export.by_visit(answers)[feature].to_numpy(float)
    remedy = f"Name it with columns (--column {role}=HEADING)." if role else "Add it."
    raise InputError(
        f"The screener needs {role or feature!r}, but {export.path.name} has no such column among "
        f"{examples(export.table.columns, 20)}. {remedy}"
    )


def _results(screener: Screener, feature: str, export: Export, remarks: list[str]) -> Floats:
    """One test in the screener's unit, with a censored result at its limit."""
    found, wanted = _analytes(screener, feature, export), screener.units[feature]
    results = np.full(export.visits.max() + 1, np.nan)
    if not found:
        remarks.append(_absence(feature, export))
    for analyte in found:
        require_usable(analyte)
        factor: float | None = 1.0
        if analyte.unit and wanted:
            factor = conversion_factor(analyte.test, analyte.unit, wanted)
        elif wanted:
            remarks.append(f"{feature} has no unit in the file, and was taken to be in {wanted}.")
        elif analyte.unit:
            remarks.append(f"{feature} had no unit in training, so check that it was this file's.")
        if factor is None:
            raise InputError(
                f"{feature!r} is in {analyte.unit}, and no conversion is known to {wanted}, in "
                "which the screener was trained. Convert it in the file."
            )
        if factor != 1:
            remarks.append(f"{feature} was multiplied by {factor:.5g}, to be in {wanted}.")
        np.copyto(
            results, factor * export.results_by_visit(analyte).values, where=np.isnan(results)
        )
    return results


def _analytes(screener: Screener, feature: str, export: Export) -> list[Analyte]:
    """The feature's test, or several if training joined them under one name."""
    trained = _in_training(screener, feature)
    found = [test for test in export.analytes if _is_feature(screener, feature, test)]
    for field in ("code", "specimen"):
        if expected := trained[field].casefold():
            same = [test for test in found if getattr(test, field).casefold() == expected]
            found = same or [test for test in found if not getattr(test, field)]
    if not trained["specimen"]:
        found = [test for test in found if not _NOT_BLOOD.search(by_sound(test.specimen))]
    if len({test.test for test in found}) < len(found):
        raise InputError(
            f"The screener's {feature!r} may be any of {len(found)} tests of that name, which "
            "differ in code, specimen or heading. Export only the one that it was trained on."
        )
    return found


def _absence(feature: str, export: Export) -> str:
    """Refuse a file without this test, unless it is a long one of a few patients."""
    remedy = f'If it has another name, give that with rename (--rename "OLD={feature}").'
    if not is_long(export.columns):
        lacking = f"column among {examples(export.table.columns, 20)}"
    elif export.visits.max() >= MOST_ROWS_WITHOUT_A_TEST:
        lacking = f"test in blood among {examples([test.name for test in export.reported], 20)}"
    else:
        return f"{feature} is not in the file, and was imputed for everyone. {remedy}"
    raise InputError(
        f"The screener needs {feature!r}, but {export.path.name} has no such {lacking}. {remedy}"
    )
