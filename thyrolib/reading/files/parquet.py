"""Parquet files."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from thyrolib.parallel import progress
from thyrolib.reading.cells import CHUNK_ROWS, ROWS_SAMPLED, from_cells, packed
from thyrolib.reading.files import limits
from thyrolib.reading.files.contents import Contents, joined
from thyrolib.reading.files.header import Chooser, distinct_names

PARQUET = (".parquet", ".pq")


def read_parquet(path: Path, choose: Chooser) -> Contents:
    """Load the columns that are not nested."""
    import pyarrow.parquet

    about = pyarrow.parquet.read_metadata(path)
    flat = [f.name for f in about.schema.to_arrow_schema() if not pa.types.is_nested(f.type)]
    stored = dict(zip(distinct_names(flat), flat, strict=True))
    groups = list(map(about.row_group, range(about.num_row_groups)))
    rows = sum(group.num_rows for group in groups)
    limits.require_shape(path.name, rows, len(flat))
    unpacked = sum(group.total_byte_size for group in groups)
    limits.require_within(path.name, unpacked, limits.MOST_BYTES, "bytes")

    def batches(chosen: list[str], length: int) -> Iterator[pa.RecordBatch]:
        size = 0
        with progress(total=rows, desc="Reading", unit=" rows", unit_scale=True) as bar:
            for batch in file.iter_batches(length, columns=[stored[name] for name in chosen]):
                size += sum(map(_unpacked_size, batch.columns))
                limits.require_within(path.name, size, limits.MOST_BYTES, "bytes")
                bar.update(len(batch))
                yield pa.record_batch({name: _held(batch[stored[name]]) for name in chosen})

    # As a dictionary, a long text in a million rows can be measured before it is spelled out.
    with pyarrow.parquet.ParquetFile(path, read_dictionary=flat) as file:
        names = list(stored)
        chosen = choose(joined(islice(batches(names, ROWS_SAMPLED), 1), path))
        return Contents(names, joined(batches(list(chosen) or names[:1], CHUNK_ROWS), path))


def _unpacked_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return int(chunk.nbytes)
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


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
