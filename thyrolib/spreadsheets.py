"""Keeping a user's text from running as a formula when a CSV file is opened."""

import pandas as pd


def inert(texts: pd.Series) -> pd.Series:
    """The texts, with an apostrophe before anything that a spreadsheet would execute."""
    # A spreadsheet that expects semicolons or tabs starts a new cell after each.
    pattern = r"(^|[;\t\r\n])([\s\"]*[=+@-])"
    return texts.astype("string[pyarrow]").str.replace(pattern, r"\1'\2", regex=True)
