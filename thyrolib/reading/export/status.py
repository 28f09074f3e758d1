"""Results that the laboratory has cancelled, withdrawn or corrected."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export.layout import MOST_CODES
from thyrolib.reading.table import Table
from thyrolib.reading.values.dates import Times
from thyrolib.spelling import key
from thyrolib.vocabulary import VOCABULARY, meanings

_KIND_OF = meanings(VOCABULARY["statuses"])


class Statuses(NamedTuple):
    """Which rows are void, and which correct another."""

    void: NDArray[np.bool_]
    correcting: NDArray[np.bool_]


def read_statuses(
    table: Table, roles: dict[str, str], stated: Mapping[str, str | None], free: list[str]
) -> dict[str, Statuses]:
    """By column, the statuses that matter: in the one named, or else in any of ``free``."""
    found = {}
    if "status" in stated:
        free = [roles["status"]] if "status" in roles else []
    for heading in free:
        headed = "status" in stated or names.has_role(heading, "status")
        kinds = {text: _KIND_OF.get(key(text), "") for text in table.few_texts(heading, MOST_CODES)}
        # W and D are also marital statuses, but then there is no F for final.
        if lettered := headed and all(kinds.values()) and "f" in map(key, kinds):
            kinds = {text: kind.removesuffix("_letters") for text, kind in kinds.items()}
        texts = [[t for t in kinds if kinds[t] == kind] for kind in ("void", "correction")]
        if any(texts):
            cells = table.categories(heading)
            found[heading] = Statuses(*(np.asarray(cells.isin(some)) for some in texts))
        elif "status" in stated and not (lettered or "valid" in kinds.values()):
            raise InputError(
                f"columns (--column) names {heading!r} as the status, but it holds no known one. "
                f'Leave out the void results with exclude (--exclude "{heading}=VALUE").'
            )
    return found


def combined(columns: list[Statuses], n_rows: int) -> Statuses:
    """The rows that any of these columns marks."""
    void, correcting = np.zeros((2, n_rows), bool)
    for marked in columns:
        void |= marked.void
        correcting |= marked.correcting
    return Statuses(void, correcting)


def superseded(
    correcting: NDArray[np.bool_], patients: NDArray[np.int32], times: Times
) -> NDArray[np.bool_]:
    """Which of a test's rows have a correction, of the same patient and time, in another."""
    found = np.zeros(len(patients), bool)
    rows = np.flatnonzero(np.isin(patients, patients[correcting]) & (patients >= 0))
    rows = rows[~np.isnat(times[rows])]
    samples = pd.Series(correcting[rows]).groupby([patients[rows], times[rows]])
    found[rows] = samples.transform("any").to_numpy(bool) & ~correcting[rows]
    return found
