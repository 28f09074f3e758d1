"""The Reference set and the Test set of Zhong 2023, from check-up records."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from thyrolib.errors import InputError
from thyrolib.intervals.study.people import (
    AGE_BANDS,
    SEXES,
    age_bands,
    numeric,
    require_columns,
    sexes,
)


@dataclass(frozen=True, eq=False)
class Selection:
    """The records that remain, with their ``age_band``, and how they were reached.

    ``flow`` has a row for each step, with the records "Removed" by it and those "Remaining". A
    record is counted at the first rule that it breaks.
    """

    people: pd.DataFrame
    flow: pd.DataFrame


def select_reference_set(
    records: pd.DataFrame,
    *,
    exclude: Iterable[str] = ("serious_disease", "abnormal_ultrasound"),
    tpoab_limit: float = 34,
    tgab_limit: float = 115,
    period: tuple[str, str] | None = None,
    balance: bool = True,
    size: int | None = None,
    seed: int = 0,
) -> Selection:
    """Select healthy people by the rules of Zhong 2023.

    Each person's last record counts. It must show an age of 18-59, a BMI from 18.5 to under 24, a
    blood pressure under 140/90, no condition in ``exclude`` and neither antibody above its limit.
    A record that lacks any of these is left out too.

    Parameters
    ----------
    records
        The columns ``person``, ``age``, ``sex`` ("Female" or "Male"), ``bmi``, ``systolic``,
        ``diastolic``, ``tpoab``, ``tgab`` and those in ``exclude``; also ``date`` if a person
        has several records or ``period`` is given.
    exclude
        Columns that are true (or 1) for a condition that excludes.
    tpoab_limit, tgab_limit
        The highest negative antibody results. The defaults are those of the paper's assay.
    period
        The first and last day to include, such as ``("2014-01-01", "2018-12-31")``.
    balance, size, seed
        Whether to sample equally from each sex and age band, and how many in all (by default, as
        many as the smallest subgroup allows).
    """
    flow = _adults(records, period, last_only=True)
    measured = ("bmi", "systolic", "diastolic", "tpoab", "tgab")
    flags = {name: _flag(flow.people, name) for name in exclude}
    known = pd.DataFrame({name: numeric(flow.people, name) for name in measured} | flags)
    flow.remove("A measurement or an answer is missing", known.isna().any(axis=1))
    flow.remove("BMI under 18.5, or 24 and over", ~known["bmi"].between(18.5, 24, inclusive="left"))
    flow.remove(
        "Blood pressure 140/90 or over", (known["systolic"] >= 140) | (known["diastolic"] >= 90)
    )
    for name, flag in flags.items():
        flow.remove(name.replace("_", " ").capitalize(), flag == 1)
    flow.remove(
        f"TPOAb over {tpoab_limit:g} or TgAb over {tgab_limit:g}",
        (known["tpoab"] > tpoab_limit) | (known["tgab"] > tgab_limit),
    )
    return _sampled(flow, balance, size, seed)


def select_test_set(
    records: pd.DataFrame,
    *,
    period: tuple[str, str] | None = None,
    balance: bool = True,
    size: int | None = None,
    seed: int = 0,
) -> Selection:
    """Sample records of ages 18-59 equally from each sex and age band, the sick included.

    This is the first of the two steps in Zhong 2023; `remove_outliers` is the second. Only ``age``
    and ``sex`` are needed, and a person's repeat visits all count. The options are those of
    `select_reference_set`.
    """
    return _sampled(_adults(records, period, last_only=False), balance, size, seed)


class _Flow:
    """Records under selection, and the count of those removed at each step."""

    def __init__(self, records: pd.DataFrame) -> None:
        self.people = records.reset_index(drop=True)
        self.steps = [("All records", 0, len(records))]

    def remove(self, reason: str, unwanted: pd.Series) -> None:
        before = len(self.people)
        self.people = self.people[~unwanted.loc[self.people.index]]
        if self.people.empty:
            raise InputError(
                f"No record is left after the step '{reason}', which removed {before}. Check that "
                "column's unit and coding."
            )
        self.steps.append((reason, before - len(self.people), len(self.people)))


def _adults(records: pd.DataFrame, period: tuple[str, str] | None, *, last_only: bool) -> _Flow:
    flow = _Flow(records)
    if period is not None:
        days = _dates(flow.people).dt.normalize()
        flow.remove(f"Not from {period[0]} to {period[1]}", ~days.between(*period))
    if last_only:
        require_columns(records, ["person"])
        if unnamed := flow.people["person"].isna().sum():
            raise InputError(
                f"The column 'person' is empty in {unnamed} records. Drop or fill them."
            )
        if flow.people["person"].duplicated().any():
            in_order = _dates(flow.people).sort_values(kind="stable", na_position="first").index
            earlier = flow.people["person"].loc[in_order].duplicated(keep="last")
            flow.remove("Not the person's last record", earlier)
    flow.people = flow.people.assign(age_band=age_bands(flow.people))
    unplaced = flow.people["age_band"].isna() | sexes(flow.people).isna()
    flow.remove("Not aged 18-59, or sex unknown", unplaced)
    return flow


def _sampled(flow: _Flow, balance: bool, size: int | None, seed: int) -> Selection:
    if balance:
        flow.remove("Not drawn when balancing sex and age", _not_drawn(flow.people, size, seed))
    elif size is not None:
        raise InputError(f"size={size} is the size of a balanced sample, so it needs balance=True.")
    steps = pd.DataFrame(flow.steps, columns=["Step", "Removed", "Remaining"]).set_index("Step")
    return Selection(flow.people.reset_index(drop=True), steps)


def _not_drawn(people: pd.DataFrame, size: int | None, seed: int) -> pd.Series:
    subgroups = pd.MultiIndex.from_product([SEXES, AGE_BANDS])
    sizes = people.value_counts(["sex", "age_band"]).reindex(subgroups, fill_value=0)
    each, odd = (sizes.min(), 0) if size is None else divmod(size, len(subgroups))
    if odd or not 0 < each <= sizes.min():
        raise InputError(
            f"A balanced sample takes equally many from {len(subgroups)} subgroups, and the "
            f"smallest ({', '.join(sizes.idxmin())}) has {sizes.min()}; got size={size}. Ask for a "
            f"multiple of {len(subgroups)} that it allows, or set balance=False."
        )
    shuffled = people.iloc[np.random.default_rng(seed).permutation(len(people))]
    return shuffled.groupby(["sex", "age_band"], observed=True).cumcount() >= each


def _dates(people: pd.DataFrame) -> pd.Series:
    require_columns(people, ["date"])
    if not pd.api.types.is_datetime64_any_dtype(people["date"]):
        raise InputError(
            f"The column 'date' must hold dates, but its type is {people['date'].dtype}. Convert "
            "it with pandas.to_datetime."
        )
    return people["date"]


def _flag(people: pd.DataFrame, column: str) -> pd.Series:
    flag = numeric(people, column)
    if len(other := flag[flag.notna() & ~flag.isin([0, 1])]):
        raise InputError(
            f"The column {column!r} must be true or false (1 or 0), but it has {other.iloc[0]:g}. "
            "Recode it."
        )
    return flag
