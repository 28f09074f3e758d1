"""From a file of any supported format to named columns."""

import codecs
import zlib
from pathlib import Path

import pyarrow as pa

from thyrolib.errors import InputError
from thyrolib.reading.files import limits
from thyrolib.reading.files.contents import Contents, damaged
from thyrolib.reading.files.delimited import read_delimited
from thyrolib.reading.files.header import Chooser
from thyrolib.reading.files.parquet import PARQUET, read_parquet
from thyrolib.reading.files.parser import OpenQuote
from thyrolib.reading.files.statistics import STATISTICS_READERS, read_statistics
from thyrolib.reading.files.workbook import WORKBOOKS, read_workbook


def is_text(path: Path) -> bool:
    """Whether the extension is that of no binary format."""
    return path.suffix.lower() not in (*WORKBOOKS, *PARQUET, *STATISTICS_READERS)


def read_file(path: Path, *, sheet: str | None, encoding: str | None, choose: Chooser) -> Contents:
    """Load the columns that ``choose`` asks for. The extension says what the format is."""
    suffix = path.suffix.lower()
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {problem}. Give the path of the export.")
    if (size := path.stat().st_size) == 0:
        raise InputError(f"{path.name} is empty. Export it again.")
    limits.require_within(path.name, size, limits.MOST_BYTES, "bytes")
    if sheet is not None and suffix not in WORKBOOKS:
        raise InputError(f"sheet is {sheet!r}, but {path.name} is not a workbook. Leave it out.")
    if encoding is not None:
        _check_encoding(encoding, path)
    try:
        if suffix in WORKBOOKS:
            return read_workbook(path, sheet, choose)
        if suffix in STATISTICS_READERS:
            return read_statistics(path, encoding, choose)
        if suffix in PARQUET:
            return read_parquet(path, choose)
        return read_delimited(path, encoding, choose)
    except UnicodeError:
        raise InputError(
            f"{path.name} is truncated, or its text is not in {encoding or 'the encoding tried'}. "
            "Name its code page with encoding (--encoding), such as gbk, cp932, cp1251 or cp1252, "
            "or export it again in UTF-8."
        ) from None
    except MemoryError:  # Arrow's is also an ArrowException
        raise
    except OpenQuote as error:
        raise damaged(path, str(error)) from None
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise damaged(path, getattr(error, "strerror", None) or "") from None


def _check_encoding(encoding: str, path: Path) -> None:
    if path.suffix.lower() in (*WORKBOOKS, *PARQUET, ".por"):
        raise InputError(f"encoding is {encoding!r}, but {path.name} states its own. Leave it out.")
    try:
        "".encode(codecs.lookup(encoding).name)
    except LookupError:
        raise InputError(
            f"encoding (--encoding) must name a code page, such as gbk, cp932, cp1251 or utf-8, "
            f"got {encoding!r}."
        ) from None
