"""The experiments of Hu 2022, as a table that a reader can edit."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from thyrolib.screening.features import FEATURE_SET_1, FEATURE_SET_2


def paper_designs(
    *,
    case_sites: Sequence[str] = ("Wakayama", "Gunma"),
    control_sites: Sequence[str] = ("Hidaka",),
    external_sites: Sequence[str] = ("Kuma",),
    features: Sequence[str] = FEATURE_SET_1,
    few_features: Sequence[str] = FEATURE_SET_2,
    model: Any = "catboost",
) -> pd.DataFrame:
    """The designs of experiments I to IX, the combined-label model, A-1 and A-2.

    The arguments put your own sites, tests or model in the place of the paper's. III and IV take
    the first two ``case_sites`` singly, and are left out if there is one; VIII is left out without
    ``few_features``, and IX without ``external_sites``.

    Returns
    -------
    pandas.DataFrame
        A row for each experiment, to edit, drop or add before `run_experiments`:

        - ``design``: its description.
        - ``criterion``, ``case_sites`` and ``control_sites``: as for `build_cohort`.
        - ``external_sites``: those whose cases test the model; if none, it is cross-validated.
        - ``features`` and ``model``: as for `cross_validate`.
        - ``crosstalk``: whether patients with the opposite disease are negatives "always", "never"
          or only "in test".

        A cell of sites or features holds a list, or names separated by commas.
    """
    cases, external = names_in(case_sites), names_in(external_sites)
    features, few = names_in(features), names_in(few_features)
    base = {
        "design": f"{model_name(model)}, {len(features)} features",
        "criterion": "tests",
        "case_sites": cases,
        "control_sites": names_in(control_sites),
        "external_sites": [],
        "features": features,
        "model": model,
        "crosstalk": "always",
    }
    changes: dict[str, Any] = {
        "I": {},
        "II": {"design": "Prescription labels", "criterion": "prescription"},
        **{
            number: {"design": f"{site}'s cases only", "case_sites": [site]}
            for number, site in zip(("III", "IV"), cases, strict=False)
            if len(cases) > 1
        },
        "V": {"design": "SVM", "model": "svm"},
        "VI": {"design": "Logistic regression", "model": "logistic"},
        "VII": {"design": "Neural network", "model": "ann"},
        "VIII": {"design": f"{len(few)} features", "features": few},
        "IX": {"design": f"External: {', '.join(external)}", "external_sites": external},
        "Both": {"design": "Combined labels", "criterion": "both"},
        "A-1": {"design": "Other disease left out", "crosstalk": "never"},
        "A-2": {"design": "Other disease in test only", "crosstalk": "in test"},
    }
    table = pd.DataFrame(
        [base | change for change in changes.values()], list(changes), dtype=object
    )
    lacking = [number for number, needed in (("VIII", few), ("IX", external)) if not needed]
    return table.drop(lacking).rename_axis("experiment")


def model_name(model: Any) -> str:
    """What a design's description calls a model."""
    return model.replace("catboost", "CatBoost") if isinstance(model, str) else type(model).__name__


def names_in(cell: Any) -> list[str]:
    """The sites or features in one cell of the table."""
    if pd.api.types.is_list_like(cell):
        return list(cell)
    return [] if pd.isna(cell) else [name.strip() for name in cell.split(",") if name.strip()]
