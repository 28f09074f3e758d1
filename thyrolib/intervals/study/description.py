"""Tables that describe a study's people, and how their results depend on sex and age."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.formatting import with_interval
from thyrolib.intervals.core.boxcox import gaussian_scores
from thyrolib.intervals.partitioning import (
    cell_summaries,
    harris_boyd,
    lahti,
    variance_components,
)
from thyrolib.intervals.study.people import SEXES, age_bands, numeric, sexes
from thyrolib.tables import with_columns


def characteristics(sets: Mapping[str, pd.DataFrame], labels: Mapping[str, str]) -> pd.DataFrame:
    """A column for each set: its size, its share of women, and each "median (quartiles)".

    ``labels`` maps the columns to describe to their printed names.
    """

    def describe(people: pd.DataFrame) -> dict[str, str]:
        women = sexes(people).dropna() == "Female"
        rows = {
            "Records": f"{len(people):,}",
            "Women": f"{women.mean():.0%}" if len(women) else "–",
        }
        for column, label in labels.items():
            quartiles = numeric(people, column).dropna().quantile([0.5, 0.25, 0.75])
            rows[label] = with_interval(*quartiles)
        return rows

    return pd.DataFrame({name: describe(people) for name, people in sets.items()})


def partition_table(people: pd.DataFrame, labels: Mapping[str, str]) -> pd.DataFrame:
    """The evidence for partitioning each analyte, from healthy people aged 18-59.

    ``labels`` maps the analytes' columns to their printed names, which index the result.

    Returns
    -------
    pandas.DataFrame
        ``p_sex`` (Mann-Whitney test); ``beta_male`` and ``beta_age`` (standardised coefficients of
        one linear regression); ``sd_sex``, ``sd_age`` and ``sd_residual`` (variance components, as
        SDs of the Box-Cox z-score); ``sdr_sex`` and ``sdr_age``; and for the sexes, Harris and
        Boyd's ``z``, ``critical_z``, ``ratio_of_sds`` and verdict ``harris_boyd``, and the verdict
        ``lahti`` with the ``smallest_share`` and ``largest_share`` beyond a common limit.
    """
    people = people.assign(age_band=age_bands(people), sex=sexes(people))
    if unplaced := (people["age_band"].isna() | people["sex"].isna()).sum():
        raise InputError(
            f"people must all be aged 18-59 and have a sex, but {unplaced} do not. Drop them, or "
            "give your own age bands to cell_summaries and variance_components."
        )
    people = with_columns(people, labels, "people")
    rows = {
        label: _evidence(people[numeric(people, column).notna()], column)
        for column, label in labels.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _evidence(people: pd.DataFrame, analyte: str) -> dict[str, float | str]:
    from scipy import stats
    from statsmodels.regression.linear_model import OLS

    results, age = numeric(people, analyte), numeric(people, "age")
    by_sex = {sex: results[people["sex"] == sex] for sex in SEXES}
    if people["sex"].nunique() < 2 or age.nunique() < 2:
        raise InputError(f"{analyte} needs results from both sexes and several ages to compare.")
    predictors = np.column_stack([people["sex"] == "Male", age])
    betas = (
        OLS(stats.zscore(gaussian_scores(people[analyte])), stats.zscore(predictors)).fit().params
    )
    components = variance_components(cell_summaries(people, analyte, by=["sex", "age_band"]))
    means, shares = harris_boyd(cell_summaries(people, analyte, by="sex")), lahti(by_sex)
    residual = components.residual**0.5
    return {
        "p_sex": stats.mannwhitneyu(*by_sex.values()).pvalue,
        "beta_male": betas[0],
        "beta_age": betas[1],
        "sd_sex": components.sdr_sex * residual,
        "sd_age": components.sdr_age * residual,
        "sd_residual": residual,
        "sdr_sex": components.sdr_sex,
        "sdr_age": components.sdr_age,
        "z": means.z,
        "critical_z": means.critical_z,
        "ratio_of_sds": means.ratio_of_sds,
        "harris_boyd": "partition" if means.partition else "combine",
        "smallest_share": shares.shares.min(axis=None),
        "largest_share": shares.shares.max(axis=None),
        "lahti": shares.verdict,
    }
