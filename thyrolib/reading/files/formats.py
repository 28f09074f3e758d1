"""From a file of any supported format to named columns."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from thyrolib.errors import InputError
from thyrolib.reading.cells import (
    CHUNK_ROWS,
    ROWS_SAMPLED,
    Column,
    cell_text,
    first_rows,
    from_cells,
    packed,
)
from thyrolib.reading.files.delimited import read_delimited
from thyrolib.reading.files.header import (
    ROWS_SEARCHED,
    Chooser,
    data_rows,
    distinct_names,
    find_header,
    no_header,
)
from thyrolib.reading.files.parser import OpenQuote
from thyrolib.spelling import examples, key

SIZE_LIMIT = 2_000_000_000
WORKBOOK_SIZE_LIMIT = 200_000_000  # a workbook is compressed, and is unpacked whole
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STATISTICS_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".dta": "read_dta",
    ".xpt": "read_xport",
    ".sas7bdat": "read_sas7bdat",
}


@dataclass(frozen=True)
class Contents:
    """Every column's name, the columns that were loaded, and a statistics file's labels."""

    names: list[str]
    columns: dict[str, Column]
    labels: dict[str, str] = field(default_factory=dict)


def read_file(path: Path, *, sheet: str | None, choose: Chooser) -> Contents:
    """Load the columns that ``choose`` asks for. The extension says what the format is."""
    suffix = path.suffix.lower()
    limit = WORKBOOK_SIZE_LIMIT if suffix in WORKBOOKS else SIZE_LIMIT
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of the export.")
    if (size := path.stat().st_size) == 0:
        raise InputError(f"{path.name} is empty. Export it again.")
    if size > limit:
        raise InputError(
            f"{path.name} has {size / 1e9:.3g} GB, more than the limit of {limit / 1e9:g} GB. "
            "Export fewer columns or a shorter period, or save it as Parquet."
        )
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"sheet is {sheet!r}, but {path.name} is not a workbook. Leave it out.")
    try:
        if suffix in WORKBOOKS:
            return _workbook(path, sheet, choose)
        if suffix in _STATISTICS_READERS:
            return _statistics_file(path, choose)
        if suffix in (".parquet", ".pq"):
            return _parquet(path, choose)
        names, batches = read_delimited(path, choose, limit)
        return Contents(names, _joined(batches, path))
    except UnicodeError:
        raise InputError(
            f"{path.name} is truncated, or holds characters in an encoding that cannot be read. "
            "Export it again as CSV in UTF-8."
        ) from None
    except (OpenQuote, OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise _damaged(path, error) from None


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path.name} cannot be read ({' '.join(str(cause).split())[:120]}). It may be truncated, "
        "damaged, locked or not what its extension says. Export it again."
    )


def _joined(batches: Iterable[Any], path: Path) -> dict[str, Column]:
    filled = [batch for batch in batches if len(batch)]
    if not filled:
        raise InputError(f"{path.name} has column names but no rows. Export it again.")
    return _by_name(*filled)


def _by_name(*batches: pa.RecordBatch) -> dict[str, Column]:
    table = pa.Table.from_batches(batches)
    return dict(zip(table.column_names, table.columns, strict=True))


def _workbook(path: Path, sheet: str | None, choose: Chooser) -> Contents:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            titles = [t for t in book.sheet_names if sheet is None or key(t) == key(sheet)]
            if not titles:
                raise InputError(
                    f"{path.name} has no sheet {sheet!r}. Set sheet (--sheet) to one of "
                    f"{examples(book.sheet_names, 12)}."
                )
            sheets = {
                title: book.get_sheet_by_name(title, load_merged_cells=False).to_python()
                for title in titles
            }
    except CalamineError as error:
        raise _damaged(path, error) from None
    headers = {
        title: header
        for title, rows in sheets.items()
        if (header := find_header([list(map(cell_text, row)) for row in rows[:ROWS_SEARCHED]]))
    }
    if not headers:
        raise no_header(path.name)
    # A cover sheet or a legend is short, and is passed over. Two sheets of results are not.
    main = max(headers, key=lambda title: len(sheets[title]))
    least = min(len(sheets[main]) / 2, 50)
    tables = [
        t for t in headers if len(sheets[t]) >= least or headers[t].names == headers[main].names
    ]
    if len(tables) > 1:
        raise InputError(
            f"{path.name} has tables on several sheets: {examples(tables, 12)}. Choose one with "
            "sheet (--sheet), or put all rows on one."
        )
    header = headers[tables[0]]
    rows = sheets[tables[0]][header.start :]
    chosen = {header.names[0], *choose(first_rows(rows, header.names))}
    chunks = {
        name: from_cells([row[at] for row in rows])
        for at, name in enumerate(header.names)
        if name in chosen
    }
    return Contents(header.names, _joined([data_rows(chunks, header)], path))


def _statistics_file(path: Path, choose: Chooser) -> Contents:
    import pyreadstat

    # A SAS transport file states no row count, but is made of 80-byte records.
    if path.suffix.lower() == ".xpt" and path.stat().st_size % 80:
        raise _damaged(path, "it ends in the middle of a record")
    read = getattr(pyreadstat, _STATISTICS_READERS[path.suffix.lower()])
    try:
        start = _labelled(*read(path, row_limit=ROWS_SAMPLED))
        names, chosen = start.column_names, choose(_by_name(start))
        cells, about = read(path, usecols=list(chosen) or names[:1])
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise _damaged(path, error) from None
    labels = {name: label for name, label in about.column_names_to_labels.items() if label}
    return Contents(names, _joined([_labelled(cells, about)], path), labels)


def _labelled(cells: Any, about: Any) -> pa.RecordBatch:
    """A statistics file's columns as text, with value labels in place of their codes."""
    chunks = {}
    for name, values in cells.items():
        codes, distinct = values.factorize(use_na_sentinel=False)
        if about.readstat_variable_types[name] == "float":
            distinct = distinct.to_numpy("float32").astype(str).astype(float)  # 1.1, not 1.10000002
        meanings = about.variable_value_labels.get(name, {})
        texts = from_cells([meanings.get(value, value) for value in distinct.tolist()])
        chunks[name] = texts.take(codes)
    return pa.record_batch(chunks)


def _parquet(path: Path, choose: Chooser) -> Contents:
    import pyarrow.parquet

    def batches(chosen: list[str], rows: int) -> Iterator[Any]:
        for batch in file.iter_batches(rows, columns=[stored[name] for name in chosen]):
            yield pa.record_batch({name: _held(batch[stored[name]]) for name in chosen})

    with pyarrow.parquet.ParquetFile(path) as file:
        flat = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        stored = dict(zip(distinct_names(flat), flat, strict=True))
        names = list(stored)
        chosen = choose(_joined(islice(batches(names, ROWS_SAMPLED), 1), path))
        return Contents(names, _joined(batches(list(chosen) or names[:1], CHUNK_ROWS), path))


def _held(chunk: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(chunk.type):
        chunk = chunk.dictionary_decode()
    if isinstance(chunk, pa.ExtensionArray):
        chunk = chunk.storage
    if "binary" in str(chunk.type):  # undeclared text, or hashed ids
        cells = (cell or b"" for cell in chunk.to_pylist())
        return from_cells([cell.decode(errors="backslashreplace") for cell in cells])
    if pa.types.is_float32(chunk.type) or pa.types.is_decimal(chunk.type):
        return chunk.cast(pa.string()).cast(pa.float64())  # 1.1, not 1.10000002
    kept = pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp
    return chunk if any(test(chunk.type) for test in kept) else packed(chunk)
