"""SPSS, Stata and SAS files, with their labels, missing-value codes and dates."""

import re
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from thyrolib.reading.cells import ROWS_SAMPLED, Column, cell_text, in_chunks
from thyrolib.reading.files import limits
from thyrolib.reading.files.contents import Contents, damaged, joined
from thyrolib.reading.files.header import Chooser

STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".xpt": "read_xport",
    ".sas7bdat": "read_sas7bdat",
}

_SPSS, _WITH_MISSING_CODES = ("read_sav", "read_por"), ("read_sav", "read_dta", "read_sas7bdat")
_SAS_AND_STATA_DAY_ZERO = date(1960, 1, 1)
# A display format's family says what its numbers count: so many of this unit since this day.
_SPSS_CLOCKS = {r"[AEJS]?DATE|YMDHMS|MOYR|QYR|WKYR": ("1582-10-14", "s", 1.0)}
_CLOCKS = {
    r"%-?t[cC]": ("1960", "s", 0.001),
    r"%-?t?d": ("1960", "D", 1),
    r"%-?tw": ("1960", "D", 365.25 / 52),
    r"%-?tm": ("1960", "M", 1),
    r"%-?tq": ("1960", "M", 3),
    r"%-?th": ("1960", "M", 6),
    r"DATETIME|DATEAMPM|MDYAMPM|DT|NLDATM|EURDFDT|(B|E|IS)8601(D[NTXZ]|LX)": ("1960", "s", 1),
    r"(NL)?DATE|DDMMYY|MMDDYY|MMYY|YY|MONYY|WORDDAT|WEEKDAT|EURDF|(B|E|IS)8601DA": ("1960", "D", 1),
}


def read_statistics(path: Path, encoding: str | None, choose: Chooser) -> Contents:
    """Load columns as text, with value labels in place of their codes."""
    import pyreadstat

    reader = STATISTICS_READERS[path.suffix.lower()]
    # A SAS transport file states no row count, but is made of 80-byte records.
    if reader == "read_xport" and path.stat().st_size % 80:
        raise damaged(path, "it ends in the middle of a record")
    # pyreadstat knows only some date formats, each at some widths.
    options: dict[str, Any] = {"disable_datetime_conversion": True}
    options |= {"encoding": encoding} if encoding else {}
    options |= {"user_missing": True} if reader in _WITH_MISSING_CODES else {}
    clocks = _SPSS_CLOCKS if reader in _SPSS else _CLOCKS

    def read(**part: Any) -> dict[str, Column]:
        frame = getattr(pyreadstat, reader)(path, **options, **part)[0]
        limits.require_shape(path.name, len(frame), frame.shape[1], limits.MOST_STATISTICS_CELLS)
        columns = {name: _column(frame[name], about, clocks) for name in frame}
        return joined(pa.table(columns).to_batches(), path)

    try:
        about = getattr(pyreadstat, reader)(path, metadataonly=True, **options)[1]
        names = about.column_names
        limits.require_shape(
            path.name, about.number_rows or 0, len(names), limits.MOST_STATISTICS_CELLS
        )
        chosen = list(choose(read(row_limit=ROWS_SAMPLED))) or names[:1]
        unstated = {"row_limit": limits.MOST_STATISTICS_CELLS // len(names) + 1}
        columns = read(usecols=chosen, **({} if about.number_rows else unstated))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        if "encoding" in str(error):
            raise UnicodeError from None
        raise damaged(path) from None
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    return Contents(names, columns, labels, None if reader in _SPSS else _SAS_AND_STATA_DAY_ZERO)


def _column(values: pd.Series, about: Any, clocks: dict[str, Any]) -> Column:
    name = values.name
    labels = about.variable_value_labels.get(name, {})
    ranges, stored_as = about.missing_ranges.get(name, ()), about.readstat_variable_types[name]
    shown_as = about.original_variable_types.get(name) or ""
    clock = next((clock for family, clock in clocks.items() if re.match(family, shown_as)), None)

    def text(cell: Any) -> str:
        if cell in labels:
            return str(labels[cell])
        if pd.isna(cell) or any(r["lo"] <= cell <= r["hi"] for r in ranges):
            return ""
        if isinstance(cell, str):
            return cell if stored_as == "string" else ""  # a missing-value code such as .a
        if clock and abs(cell) < 1e15:
            start, unit, size = clock
            time = np.datetime64(start, unit) + np.timedelta64(int(cell * size // 1), unit)
            return str(time.astype("datetime64[s]")).removesuffix("T00:00:00").replace("T", " ")
        if stored_as == "float":
            return cell_text(float(str(np.float32(cell))))  # 1.1, not 1.10000002
        return cell_text(cell)

    codes, distinct = values.factorize(use_na_sentinel=False)
    return in_chunks(pa.array(map(text, distinct.tolist()), pa.string()).take(codes))
