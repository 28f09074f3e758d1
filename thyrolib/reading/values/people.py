"""Patients, numbered by their ids."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, matches, spellings

_NO_ID = pa.array(["", "0", "UNKNOWN", "NONE", "ANONYMOUS"])


def serial_numbers(column: Column, name: str) -> NDArray[np.int32]:
    """Number the ids by way of 64-bit hashes, which take far less memory than millions of texts."""

    def hashed(texts: pa.Array) -> NDArray[np.uint64]:
        if (shortened := matches(texts[:1000], r"\d[.,]\d{1,5}e\+\d+")).any():
            raise InputError(
                f"Column {name!r} holds ids that a spreadsheet has shortened, such as "
                f"{texts[shortened.argmax()].as_py()!r}, so patients cannot be told apart. Export "
                "them as text, or do without (--column patient=)."
            )
        upper = pc.utf8_upper(texts)
        hashes = pd.util.hash_array(upper.to_numpy(zero_copy_only=False), categorize=False)
        return np.where(pc.is_in(upper, _NO_ID), np.uint64(0), hashes)

    hashes = np.concatenate([hashed(texts)[codes] for texts, codes in spellings(column)])
    order = np.argsort(hashes)
    hashes.sort()
    numbers = np.empty(len(hashes), np.int32)
    numbers[order] = np.cumsum(np.append(hashes[0] != 0, hashes[1:] != hashes[:-1]), dtype=np.int32)
    return numbers - 1
