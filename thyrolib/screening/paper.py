"""Figures published in Hu 2022 (doi 10.1038/s43856-022-00071-1), quoted for comparison."""

import pandas as pd

from thyrolib.bundled import bundled
from thyrolib.errors import InputError


def paper_results() -> pd.DataFrame:
    """The results given in the paper's text, by disease and experiment."""
    return pd.read_csv(bundled("hu2022_results.csv"), index_col=["disease", "experiment"])


def paper_importances(*, feature_set: int = 1) -> pd.DataFrame:
    """The importances in Fig. 1 of Hu 2022, one column per disease, with the largest as 1.

    Parameters
    ----------
    feature_set : {1, 2}
        The 23 features of panel a, or the 5 of panel b.
    """
    if feature_set not in (1, 2):
        raise InputError(f"feature_set must be 1 or 2, but it is {feature_set!r}.")
    figure = pd.read_csv(bundled("hu2022_importances.csv"), index_col=["feature_set", "feature"])
    return figure.loc[feature_set].rename_axis(None)
