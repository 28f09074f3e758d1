"""A text file, plain or gzipped, as blocks of whole lines."""

import gzip
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from thyrolib.errors import InputError
from thyrolib.parallel import progress
from thyrolib.reading.files import limits

# Exports hold too few words for chardet to tell other code pages apart.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_BLOCK_BYTES = 2 << 20
_LONGEST_LINE = 1_000_001
_SAMPLE_BYTES = 1 << 16
_BEYOND_ASCII = re.compile(r"[A-Za-z]?[^\x00-\x7f]+[A-Za-z]?")
# Western text has an accent or two beside a plain letter, and signs such as µ. Read as Western,
# other scripts give runs such as ÑªÄÆ.
_ACCENTS, _SIGNS = "[À-ÖØ-öø-ÿŠšŒœŽž]{1,2}", "[µ²³¹°ºª±×–—‘’“”„«»…´·•€£§®©™¼½‰\xa0\xad]"
_WESTERN = re.compile(
    rf"[A-Za-z]{_ACCENTS}{_SIGNS}?[A-Za-z]?|{_SIGNS}?{_ACCENTS}[A-Za-z]|[àÀèéÉØøÅå]"
    rf"|[A-Za-z]?\xa0?{_SIGNS}\xa0?[A-Za-z]?"
)


class TextFile:
    """Surveys the file first, so that its size and encoding are known before any row is kept.

    Attributes
    ----------
    start
        The first block of lines.
    n_lines, n_quotes
        How many line breaks and quotation marks there are.
    """

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.n_lines = self.n_quotes = 0
        self._path, self._size, counts = path, 0, np.zeros(3, int)
        first, unusual = b"", b""
        with self._open() as stream:
            while block := stream.read(_BLOCK_BYTES):
                self._size += len(block)
                codes = np.frombuffer(block, np.uint8)
                counts += [sign in block and np.count_nonzero(codes == sign) for sign in b'\n\r"']
                self.n_lines, self.n_quotes = int(counts[:2].max()), int(counts[2])
                limits.require_within(path.name, self._size, limits.MOST_BYTES, "bytes")
                limits.require_within(path.name, self.n_lines, limits.MOST_ROWS, "rows")
                first = first or block[:_SAMPLE_BYTES]
                if not unusual and not block.isascii():  # a file's first µ may come late
                    unusual = block + stream.peek(_SAMPLE_BYTES)
        sample = first if b"\0" in first else unusual or first
        self._encoding = encoding or _encoding(sample, path.name)
        self.start = next(self.blocks(), "").removeprefix("\ufeff")

    def blocks(self) -> Iterator[str]:
        """The text, with a progress bar if it takes long."""
        with (
            io.TextIOWrapper(self._open(), self._encoding) as text,
            progress(total=self._size, desc="Reading", unit="B", unit_scale=True) as bar,
        ):
            while block := text.read(_BLOCK_BYTES):
                ending = text.readline(_LONGEST_LINE)
                limits.require_within(
                    self._path.name, len(ending), _LONGEST_LINE - 1, "characters in a line"
                )
                bar.update(len(block) + len(ending))
                yield block + ending

    def _open(self) -> Any:
        return (
            gzip.open(self._path) if self._path.suffix.lower() == ".gz" else self._path.open("rb")
        )


def _encoding(sample: bytes, source: str) -> str:
    import chardet

    found = chardet.detect(sample, max_bytes=len(sample), include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise InputError(
            f"{source} is a binary file, not a table of text. Save it as CSV, or give it its "
            "proper extension (.xlsx, .parquet, .sav, .dta, .xpt, .sas7bdat or .gz)."
        )
    if found == "Windows-1252":
        words = set(_BEYOND_ASCII.findall(sample.decode(found)))
        if sum(not _WESTERN.fullmatch(word) for word in words) > len(words) / 3:
            raise UnicodeError
    return found
