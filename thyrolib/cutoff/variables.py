"""The other columns of a cohort, each of which holds numbers or categories."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.linalg import helmert

from thyrolib.censoring import Results, split_qualifier
from thyrolib.errors import InputError
from thyrolib.spelling import examples

_MOST_CATEGORIES = 100
MOST_CODES = 10
_NUMBER = r"[-+]?\d*\.?\d+([eE][-+]?\d+)?"
_FAR = 3  # times the width of the central 80%, from the median
_EVENTS_A_TERM = 5


def as_variable(column: pd.Series, name: str) -> pd.Series:
    """The column as floats, or as a categorical if it is one or holds words. Blanks are missing.

    Words that differ only in letter case or in the spaces around them are one category. A few
    bands, such as "<25" and "≥25", are words too.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column
    if column.dtype.kind in "mM":
        raise InputError(
            f"{name} must hold numbers or categories, but it holds dates or times. Turn them into "
            "years or days."
        )
    if column.dtype.kind not in "biuf":
        texts = column.astype(object).map(lambda cell: str(cell).strip(), na_action="ignore")
        texts = texts.mask(texts == "").astype(object)
        spellings = pd.Series(texts.dropna().unique(), dtype=object)
        is_result = split_qualifier(spellings)[1].str.replace(",", ".").str.fullmatch(_NUMBER)
        if not spellings.str.fullmatch(_NUMBER).all() and is_result.sum() <= MOST_CODES:
            folded = spellings.str.casefold()
            first = spellings.groupby(folded).transform("first")
            return texts.map(dict(zip(spellings, first, strict=True))).astype("category")
    return pd.Series(Results.of(column, name).values, column.index)


def as_covariates(covariates: pd.DataFrame | pd.Series | None, rows: int) -> pd.DataFrame:
    """The checked covariates, each by `as_variable`."""
    if covariates is None:
        return pd.DataFrame(index=pd.RangeIndex(rows))
    if not isinstance(covariates, pd.DataFrame | pd.Series):
        raise InputError(
            f"covariates must be a pandas DataFrame, but it is a {type(covariates).__name__}. Give "
            'a table with a row for each person, such as cohort[["age", "smoker"]].'
        )
    frame = pd.DataFrame(covariates).reset_index(drop=True)
    if len(frame) != rows:
        raise InputError(
            f"covariates must have a row for each of the {rows} people, but it has {len(frame)}. "
            "Take it from the same table as the marker."
        )
    if frame.columns.has_duplicates:
        repeated = examples(frame.columns[frame.columns.duplicated()])
        raise InputError(
            f"covariates must name each column once, but repeats {repeated}. Drop one."
        )
    columns = {name: as_variable(column, f"Covariate {name!r}") for name, column in frame.items()}
    return pd.DataFrame(columns, index=frame.index)


def covariate_terms(
    covariates: pd.DataFrame, **analysed: NDArray[np.float64]
) -> NDArray[np.float64]:
    """A centred row for each number, in standard deviations, and rows that contrast categories.

    The contrasts are orthonormal, so the order of the categories changes nothing. A covariate that
    does not vary has no row. None may be a copy of the ``analysed`` columns.
    """
    terms = []
    for name, column in covariates.items():
        if (distinct := column.nunique()) < 2:
            continue
        if isinstance(column.dtype, pd.CategoricalDtype):
            if distinct > min(_MOST_CATEGORIES, len(column) / 2):
                raise InputError(
                    f"Covariate {name!r} has {distinct} categories among {len(column)} people. "
                    "Group them, or write numbers with a decimal point and no unit."
                )
            rows = list(helmert(distinct)[:, column.cat.remove_unused_categories().cat.codes])
        else:
            rows = [column.to_numpy() / column.std(ddof=0)]
        for role, values in analysed.items():
            if (
                len(rows) == 1
                and np.ptp(values)
                and abs(np.corrcoef(rows[0], values)[0, 1]) > 1 - 1e-9
            ):
                raise InputError(
                    f"Covariate {name!r} is the {role} itself. Leave it out of the covariates."
                )
        terms += [row - row.mean() for row in rows]
    return np.reshape(terms, (len(terms), len(covariates)))


def covariate_cautions(
    covariates: pd.DataFrame, terms: int, events: NDArray[np.bool_]
) -> tuple[str, ...]:
    """Sentences on whatever would defeat an adjustment for these complete rows."""
    cautions = []
    for name, column in covariates.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            decides = not set(column[events]) & set(column[~events])
        else:
            ill, well = column[events], column[~events]
            decides = ill.max() < well.min() or well.max() < ill.min()
            low, median, high = column.quantile([0.1, 0.5, 0.9])
            far = (column - median).abs() > _FAR * (high - low)
            if column.std() > 1.5 * column[~far].std() > 0:
                cautions.append(
                    f"Covariate {name!r} is far from the rest in {far.sum()} of the rows, which "
                    "may undo its adjustment. If those are errors or codes such as 999, make them "
                    "missing; if not, use its logarithm or bands."
                )
        if decides:
            cautions.append(
                f"Covariate {name!r} tells every outcome by itself, which leaves the marker "
                "nothing to explain. If it is the outcome in another form, leave it out."
            )
    if (rarer := min(events.sum(), (~events).sum())) < _EVENTS_A_TERM * terms:
        cautions.append(
            f"The covariates need {terms} coefficients, but only {rarer} people have the rarer "
            "outcome, so odds ratios may be exaggerated. Use fewer covariates or categories."
        )
    return tuple(cautions)
