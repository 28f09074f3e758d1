"""Results that the laboratory has cancelled or withdrawn."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading import names
from thyrolib.reading.export.layout import MOST_CODES
from thyrolib.reading.table import Table
from thyrolib.spelling import key
from thyrolib.vocabulary import VOCABULARY, meanings

_KIND_OF = meanings(VOCABULARY["statuses"])


def void_rows(
    table: Table, roles: dict[str, str], stated: Mapping[str, str | None], free: list[str]
) -> dict[str, NDArray[np.bool_]]:
    """By column, the rows with a void status: in the one named, or else in any of ``free``."""
    found = {}
    if "status" in stated:
        free = [roles["status"]] if "status" in roles else []
    for heading in free:
        headed = "status" in stated or names.has_role(heading, "status")
        kinds = {text: _KIND_OF.get(key(text), "") for text in table.few_texts(heading, MOST_CODES)}
        # W and D are also marital statuses, but then there is no F for final.
        lettered = headed and all(kinds.values()) and "f" in map(key, kinds)
        voiding = ("void", "void_letters") if lettered else ("void",)
        if texts := [text for text, kind in kinds.items() if kind in voiding]:
            found[heading] = np.asarray(table.categories(heading).isin(texts))
        elif "status" in stated and not (lettered or "valid" in kinds.values()):
            raise InputError(
                f"columns (--column) names {heading!r} as the status, but it holds no known one. "
                f'Leave out the void results with exclude (--exclude "{heading}=VALUE").'
            )
    return found
