"""How much of an AUROC could come from where patients were tested, not from their disease."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.errors import InputError
from thyrolib.screening.evaluation.result import Validation
from thyrolib.screening.evaluation.validation import cross_validate
from thyrolib.screening.learning.giveaways import refuse_giveaways
from thyrolib.screening.learning.rows import Rows, column


def negative_control(
    features: pd.DataFrame,
    labels: ArrayLike,
    *,
    sites: ArrayLike,
    groups: ArrayLike | None = None,
    model: Any = "catboost",
    folds: int = 10,
    allow: Collection[str] = (),
    seed: int = 0,
) -> Validation:
    """Repeat a study with nobody ill, to measure the AUROC that the sites alone can earn.

    Every patient who is ever a case is removed. Of those left, the ones from sites with more than
    the overall share of cases stand in for the cases. An AUROC near 0.5 says that the features do
    not give the site away; one near the study's own says that it may have learnt little else.

    Parameters
    ----------
    features, labels, groups, model, folds, allow, seed
        As for `cross_validate`. The sites that supply the cases must have some non-cases too.
    sites : array-like
        The hospital, ward, analyser or year of each row.

    Returns
    -------
    Validation
        Of the rows of the non-cases, in which ``case`` means "from a site rich in cases".
    """
    rows = Rows.of(features, labels, groups)
    site = column(sites, features.index, "sites")
    share = pd.Series(rows.is_case).groupby(site).transform("mean").to_numpy()
    rich_in_cases = share > rows.is_case.mean() * (1 + 1e-9)
    if not rich_in_cases.any():
        raise InputError(
            "sites must differ in their share of cases, but all have the same. Site cannot then "
            "stand in for disease, and no negative control is needed."
        )
    well = ~np.isin(rows.patient, rows.patient[rows.is_case])
    if (found := np.unique(rows.patient[well & rich_in_cases]).size) < folds:
        raise InputError(
            f"The sites that supply the cases, {pd.unique(site[rich_in_cases]).tolist()}, need at "
            f"least {folds} patients without the disease, but have {found}. Add their euthyroid "
            "patients: without them, site and disease cannot be told apart."
        )
    refuse_giveaways(features, rows, allow)
    return cross_validate(
        features[well],
        rich_in_cases[well],
        groups=rows.patient[well],
        model=model,
        folds=folds,
        allow=list(features.columns),  # a test that gives the site away is the finding
        seed=seed,
    )
