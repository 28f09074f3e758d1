"""Patients, numbered by their ids."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, matches, spellings

_NO_ID = ["", "0", "UNKNOWN", "NONE", "ANONYMOUS"]
_MOST_BYTES_HASHED = 256
_MIXERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def serial_numbers(column: Column, name: str) -> NDArray[np.int32]:
    """Number the ids by way of 64-bit hashes, which take far less memory than millions of texts."""
    hashes, stop = np.empty(len(column), np.uint64), 0
    no_id = _hashed(pa.array(_NO_ID))
    for texts, codes in spellings(column):
        if not stop and matches(texts[:1000], r"\d[.,]\d{1,5}e\+\d+").any():
            raise InputError(
                f"Column {name!r} holds ids that a spreadsheet has shortened, like 1.23E+11, so "
                "patients cannot be told apart. Export them as text, or do without "
                "(--column patient=)."
            )
        found = _hashed(texts)
        found[np.isin(found, no_id)] = 0
        hashes[stop : (stop := stop + len(codes))] = found[codes]
    order = np.argsort(hashes)
    hashes.sort()
    numbers = np.empty(len(hashes), np.int32)
    numbers[order] = np.cumsum(np.append(hashes[0] != 0, hashes[1:] != hashes[:-1]), dtype=np.int32)
    return numbers - 1


def _hashed(texts: pa.Array) -> NDArray[np.uint64]:
    """Mix each text in eight bytes at a time, in any letter case."""
    is_ascii = pc.all(pc.string_is_ascii(texts)).as_py()
    texts = pc.ascii_upper(texts) if is_ascii else pc.utf8_upper(texts)
    longest = pc.max(pc.binary_length(texts)).as_py()
    width = min(longest // 8 * 8 + 8, _MOST_BYTES_HASHED)
    # Zeros at the start leave the hash at zero, so it does not depend on the width.
    padded = pc.ascii_lpad(texts, width, "\0").cast(pa.binary(), safe=False)
    if longest > width:
        padded = pc.binary_slice(padded, 0, width)
    words = np.frombuffer(padded.buffers()[2], np.uint64, len(texts) * width // 8)
    hashes = np.zeros(len(texts), np.uint64)
    for word in words.reshape(len(texts), -1).T:
        hashes ^= word
        for mixer in _MIXERS:
            hashes ^= hashes >> np.uint64(31)
            hashes *= mixer
    return hashes
