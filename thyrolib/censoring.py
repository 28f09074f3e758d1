"""Results, of which an assay reports some only as below or above a value, such as ``<0.01``."""

import re
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from thyrolib.columns import as_column, as_floats, require_aligned
from thyrolib.errors import InputError

BELOW, MEASURED, ABOVE = -1, 0, 1

_BELOW_WORDS = r"<=?|≤|less\s+than|below|under"
_ABOVE_WORDS = r">=?|≥|(?:greater|more)\s+than|above|over"
_QUALIFIER = re.compile(rf"(?:(?P<below>{_BELOW_WORDS})|{_ABOVE_WORDS})\s*", re.IGNORECASE)


class Results(NamedTuple):
    """Each result's number (NaN if missing), and whether it lies below, at or above that."""

    values: NDArray[np.float64]
    censoring: NDArray[np.int8]

    @classmethod
    def of(cls, column: ArrayLike, name: str, *, censoring: ArrayLike | None = None) -> Self:
        """Read numbers and texts such as ``"<0.01"``. ``name`` is what a message calls them."""
        rule = f"{name} must hold numbers"
        remedy = "Give numbers, censored results such as '<0.01', and NaN where there is none."
        given = as_column(column, rule)
        if given.dtype.kind in "biuf":
            values, sides = as_floats(given, rule, remedy), np.zeros(len(given), np.int8)
        else:
            # Parse each spelling once; the code -1 of a missing result picks the appended entry.
            codes, spellings = pd.factorize(given)
            sides, rest = split_qualifier(pd.Series(list(map(str, spellings)), dtype=object))
            bare = pd.Series(spellings, dtype=object).where(
                sides == MEASURED, rest.mask(rest == "")
            )
            if (unfinished := bare.isna().to_numpy()).any():
                raise InputError(f"{rule}, but it holds {spellings[unfinished][0]!r}. {remedy}")
            values = np.append(as_floats(bare, rule, remedy), np.nan)[codes]
            sides = np.append(sides, np.int8(MEASURED))[codes]
        if infinite := np.isinf(values).sum():
            raise InputError(
                f"{name} must be finite, but {infinite} results are infinite. Correct them, or "
                "write results beyond the assay's range as text such as '>100'."
            )
        if censoring is not None:
            require_aligned(**{name: column, "censoring": censoring})
            sides = np.where(sides == MEASURED, _stated_sides(censoring, values), sides)
        return cls(values, sides)

    def placed(self) -> NDArray[np.float64]:
        """The values, with each censored one a hair beyond its limit, so that it ranks rightly."""
        beyond = np.nextafter(self.values, np.copysign(np.inf, self.censoring))
        return np.where(self.censoring == MEASURED, self.values, beyond)

    def as_written(self) -> NDArray[np.generic]:
        """The numbers, with censored results as text: what `of` reads back as these results."""
        censored = np.flatnonzero((self.censoring != MEASURED) & ~np.isnan(self.values))
        if not censored.size:
            return self.values
        written = self.values.astype(object)
        written[censored] = [
            f"{'<' if side == BELOW else '>'}{value:.15g}"
            for value, side in zip(self.values[censored], self.censoring[censored], strict=True)
        ]
        return written


def split_qualifier(texts: pd.Series) -> tuple[NDArray[np.int8], pd.Series]:
    """`split_sign` for each text."""
    split = list(map(split_sign, texts))
    sides = np.array([side for side, _ in split], np.int8)
    return sides, pd.Series([rest for _, rest in split], texts.index, dtype=object)


def split_sign(text: str) -> tuple[int, str]:
    """Split a text into its censoring (`BELOW`, `MEASURED` or `ABOVE`) and the rest."""
    text = text.strip()
    if not (sign := _QUALIFIER.match(text)):
        return MEASURED, text
    return BELOW if sign["below"] else ABOVE, text[sign.end() :]


def _stated_sides(censoring: ArrayLike, values: NDArray[np.float64]) -> NDArray[np.int8]:
    sides = np.asarray(censoring)
    if sides.dtype.kind in "iuf" and sides.shape in ((), values.shape):
        stated = np.where(np.isnan(values), MEASURED, sides)
        if np.isin(stated, (BELOW, MEASURED, ABOVE)).all():
            return stated.astype(np.int8)
    raise InputError(
        f"censoring must give a side for each of the {values.size} values, but it has "
        f"{sides.size}, such as {pd.unique(sides.ravel())[:4].tolist()}. Code a result below its "
        "limit as -1, a measured one as 0 and one above its limit as 1."
    )
