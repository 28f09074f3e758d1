"""Keeping a user's text from running as a formula when a CSV file is opened."""

import pandas as pd
import pyarrow as pa
from pyarrow import compute

# A spreadsheet that expects semicolons or tabs starts a new cell after each.
_FORMULA = r"(^|[;\t\r\n])([\s\"]*[=+@-])"


def inert(texts: pd.Series) -> pd.Series:
    """The texts, with an apostrophe before anything that a spreadsheet would execute."""
    # pandas would make this replacement in Python, a cell at a time.
    cells = pa.array(texts.astype("string[pyarrow]"))
    safe = compute.replace_substring_regex(cells, _FORMULA, r"\1'\2")
    return pd.Series(pd.array(safe, "string[pyarrow]"), texts.index, name=texts.name)
