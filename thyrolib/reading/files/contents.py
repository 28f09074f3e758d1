"""What every format's reader returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import pyarrow as pa

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column


@dataclass(frozen=True)
class Contents:
    """Every column's name, those that were loaded, and a statistics file's labels and first day."""

    names: list[str]
    columns: dict[str, Column]
    labels: dict[str, str] = field(default_factory=dict)
    day_zero: date | None = None


def joined(batches: Iterable[pa.RecordBatch], path: Path) -> dict[str, Column]:
    """The columns of some batches of rows."""
    filled = [batch for batch in batches if len(batch)]
    if not filled:
        raise InputError(f"{path.name} has column names but no rows. Export it again.")
    table = pa.Table.from_batches(filled)
    return dict(zip(table.column_names, table.columns, strict=True))


def damaged(path: Path, cause: str = "") -> InputError:
    """A library's own message is never the ``cause``, since it may quote a row."""
    return InputError(
        f"{path.name} cannot be read{f' ({cause})' if cause else ''}. It may be truncated, "
        "damaged, locked or not what its extension says. Export it again."
    )
