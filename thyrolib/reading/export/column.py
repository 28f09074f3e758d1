"""A column of results, read with the columns that give their signs, units and statuses."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from thyrolib.censoring import MEASURED
from thyrolib.errors import InputError
from thyrolib.reading.export import layout
from thyrolib.reading.export.meanings import Meanings
from thyrolib.reading.files.workbook import WORKBOOKS
from thyrolib.reading.table import Table
from thyrolib.reading.values.numbers import Cells, parse_texts
from thyrolib.spelling import key
from thyrolib.units import is_unit


@dataclass(frozen=True, eq=False)
class ResultColumn:
    """Each row's result, unit and patient, and whether its status makes it void."""

    cells: Cells
    units: pd.Categorical
    patients: NDArray[np.int32]
    void: NDArray[np.bool_]
    from_workbook: bool


def read_results(
    table: Table,
    heading: str,
    roles: dict[str, str],
    stated: Mapping[str, str | None],
    means: Meanings,
    void: NDArray[np.bool_],
) -> ResultColumn:
    """Read the results under one heading."""
    beside = layout.columns_beside(table, heading, roles)
    cells = table.parsed(heading)
    if second := beside.get("second_value"):
        others = table.parsed(second)
        if _agree(cells, others):
            cells = _merged(cells, others)
        elif stated.get("second_value"):
            raise InputError(
                f"columns (--column) names {second!r} as second_value, but its numbers are not "
                f"those of {heading!r}. Leave it out, or name it as the comment."
            )
    if comment := beside.get("comment"):
        _take_limits(cells, table, comment)
    if qualifier := beside.get("qualifier"):
        signs = table.categories(qualifier)
        sides = [means.sign_of(text) for text in signs.categories[: layout.MOST_CODES]]
        if stated.get("qualifier") and all(side is None for side in sides):
            raise InputError(
                f"columns (--column) names {qualifier!r} as the qualifier, but it holds no known "
                'sign. Say what its codes mean, with means (--means "CODE=<").'
            )
        by_code = np.zeros(len(signs.categories), np.int8)
        by_code[: len(sides)] = [side or MEASURED for side in sides]
        np.copyto(cells.censoring, by_code[signs.codes], where=cells.censoring == MEASURED)
    units = _units(cells, table, heading, beside.get("unit"))
    return ResultColumn(
        cells, units, table.patients, void, table.source.lower().endswith(WORKBOOKS)
    )


def _agree(first: Cells, second: Cells) -> bool:
    """Whether two columns hold the same quantity."""
    both = np.isfinite(first.values + second.values) & (first.censoring | second.censoring == 0)
    same = np.isclose(first.values[both], second.values[both], rtol=0.05)
    return bool(same.sum() >= 0.9 * len(same))


def _merged(first: Cells, second: Cells) -> Cells:
    """Join a column of numbers and one of text."""
    # A mask such as ___ says nothing.
    silent = np.array([not key(text) for text in first.texts.categories])[first.texts.codes]
    worded = np.isnan(second.values) & (second.texts.codes != 0)
    taken = np.isnan(first.values) & silent & (np.isfinite(second.values) | worded)
    # Beside "<0.01" or "alle 9", a column of numbers holds nothing, 0, the limit or 9999999.
    taken |= (second.censoring != MEASURED) & (first.censoring == MEASURED)
    taken |= worded & ((first.values == 0) | (first.values >= 999_999))
    np.copyto(first.values, second.values, where=taken)
    np.copyto(first.censoring, second.censoring, where=taken)
    np.copyto(first.decimals, second.decimals, where=taken)
    texts = first.texts.add_categories(second.texts.categories.difference(first.texts.categories))
    texts[taken] = second.texts[taken].set_categories(texts.categories)
    return Cells(first.values, first.censoring, texts, first.decimals)


def _take_limits(cells: Cells, table: Table, comment: str) -> None:
    """Take a comment that is a censored result, where the result is missing or is that limit."""
    codes, texts = table.factorised(comment)
    # Remarks may be millions of different texts, whereas limits recur.
    wanted = np.bincount(codes, minlength=len(texts)) > 1
    wanted[codes[np.isnan(cells.values)]] = True
    limits, place = parse_texts(texts.filter(wanted).to_pylist()), np.cumsum(wanted) - 1
    wanted[wanted] = limits.censoring != MEASURED
    rows = np.flatnonzero(wanted[codes])
    read = limits.take(place[codes[rows]])
    taken = np.isnan(cells.values[rows]) | (cells.values[rows] == read.values)
    cells.values[rows[taken]] = read.values[taken]
    cells.censoring[rows[taken]] = read.censoring[taken]
    cells.decimals[rows[taken]] = read.decimals[taken]


def _units(cells: Cells, table: Table, heading: str, column: str | None) -> pd.Categorical:
    """Each row's unit: from its cell, or else the column of units, or else the heading."""
    units = table.categories(column) if column else None
    spellings = {"": 0}
    most = len(cells.texts.categories) + len(units.categories if units is not None else ()) + 2
    narrowest = np.min_scalar_type(-most)

    def coded(texts: pd.Index) -> NDArray[np.signedinteger]:
        found = [spellings.setdefault(text, len(spellings)) for text in texts]
        return np.array(found, narrowest)

    (default,) = coded(pd.Index([table.heading_unit(heading)]))
    if units is None:
        codes = np.full(len(table), default)
    else:
        codes = np.append(default, coded(units.categories[1:]))[units.codes]
    rows = np.flatnonzero((cells.texts.codes != 0) & np.isfinite(cells.values))
    own = cells.texts[rows].remove_unused_categories()
    # A result that came from a comment has the text that was in its place.
    is_own = np.array(list(map(is_unit, own.categories)), bool)[own.codes]
    codes[rows[is_own]] = coded(own.categories)[own.codes[is_own]]
    return pd.Categorical.from_codes(codes, pd.Index(list(spellings), dtype=object), validate=False)
