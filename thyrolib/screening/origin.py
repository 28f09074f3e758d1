"""Where a cohort came from. It travels in ``features.attrs``, so that a screener keeps it."""

from typing import Any

import numpy as np
import pandas as pd

from thyrolib.reading import Analyte, Export
from thyrolib.screening.learning.rows import Flags

_KEY = "origin"
# The others name particular tests, which `_names` records, or a file on this computer.
_NOT_KEPT = ("tests", "rename", "units", "catalogue")


def record_origin(
    features: pd.DataFrame,
    state: pd.Series,
    *,
    export: Export,
    tests: list[Analyte],
    treated: str | None,
    definitions: dict[str, str],
    population: str,
) -> None:
    """Attach it as plain JSON, which is all that pandas can save with a table."""
    reading = {
        "options": {k: _plain(v) for k, v in export.options.items() if k not in _NOT_KEPT},
        "tests": {
            test.name: {"names": _names(test, export), "code": test.code, "specimen": test.specimen}
            for test in tests
        },
        "treated": treated,
    }
    diseases = {
        disease: {"definition": text, "cases": _fingerprint(state.index[state == disease])}
        for disease, text in definitions.items()
    }
    features.attrs[_KEY] = {"reading": reading, "diseases": diseases, "population": population}


def reading_of(features: pd.DataFrame) -> dict[str, Any]:
    """How the features were read from an export; empty if they were not."""
    return features.attrs.get(_KEY, {}).get("reading", {})


def description_of(features: pd.DataFrame, is_case: Flags) -> dict[str, str]:
    """The population, and the disease and its definition if these are exactly its cases."""
    origin = features.attrs.get(_KEY, {})
    found = {"disease": "", "definition": "", "population": origin.get("population", "")}
    for disease, known in origin.get("diseases", {}).items():
        if known["cases"] == _fingerprint(features.index[is_case]):
            found |= {"disease": disease, "definition": known["definition"]}
    return found


def _fingerprint(rows: pd.Index) -> int:
    return int(np.bitwise_xor.reduce(pd.util.hash_pandas_object(rows).to_numpy()))


def _names(test: Analyte, export: Export) -> list[str]:
    earlier = [old for old, new in export.options.get("rename", {}).items() if test.is_called(new)]
    return list(dict.fromkeys(filter(None, [test.test, test.code, test.heading, *earlier])))


def _plain(option: Any) -> Any:
    if hasattr(option, "items"):
        return {str(name): _plain(value) for name, value in option.items()}
    if pd.api.types.is_list_like(option):
        return [str(value) for value in option]
    return option if option is None else str(option)
