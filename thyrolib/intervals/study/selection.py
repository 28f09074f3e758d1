"""The Reference set and the Test set of Zhong 2023, from check-up records."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from thyrolib.columns import require_one_kind_of_id
from thyrolib.errors import InputError
from thyrolib.exclusions import Exclusions
from thyrolib.intervals.estimation import ADVISED_INDIRECT_RESULTS
from thyrolib.intervals.study.people import AGE_BANDS, SEXES, age_bands, numeric, sexes
from thyrolib.seeds import generator
from thyrolib.tables import with_columns

MEASUREMENTS = ("bmi", "systolic", "diastolic", "tpoab", "tgab")
CONDITIONS = ("serious_disease", "abnormal_ultrasound")


@dataclass(frozen=True, eq=False)
class Selection:
    """The records that remain, with their ``age_band``, and how they were reached.

    ``flow`` has a row for each step, with the records "Removed" by it and those "Remaining". A
    record is counted at the first rule that it breaks. ``notes`` are the departures from the paper
    that the records forced.
    """

    people: pd.DataFrame
    flow: pd.DataFrame
    notes: tuple[str, ...] = ()


def select_reference_set(
    records: pd.DataFrame,
    *,
    exclude: Iterable[str] = CONDITIONS,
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
        The columns ``person``, ``age``, ``sex`` (such as "F" or "Male"), ``bmi``, ``systolic``,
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
    flags = {name: _flag(flow.people, name) for name in exclude}
    known = pd.DataFrame({name: numeric(flow.people, name) for name in MEASUREMENTS} | flags)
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


def select_routine(records: pd.DataFrame) -> Selection:
    """The Test set of a user's records, whose ``age`` or ``sex`` may be wholly missing."""
    flow, notes = _comparable(records, "Test set")
    balance = can_balance(flow.people[flow.kept], ADVISED_INDIRECT_RESULTS)
    if not balance:
        notes.append("The Test set is not balanced by sex and age, which would leave too few.")
    return replace(_sampled(flow, balance, None, 0), notes=tuple(notes))


def select_marked(records: pd.DataFrame, marked: ArrayLike, tests: list[str]) -> Selection:
    """The Reference set of a user's own healthy people, each with their last result of a test."""
    flow, notes = _comparable(records, "Reference set")
    flow.remove("Not in the reference group", ~np.asarray(marked, bool))
    people = flow.people
    # One person's tests may stand on separate rows.
    people[tests] = people[flow.kept].groupby("patient")[tests].ffill()
    from_last = -np.arange(len(people))
    flow.remove_repeats("Not the person's last record", people["patient"].to_numpy(), from_last)
    return replace(_sampled(flow, False, None, 0), notes=tuple(notes))


def can_balance(people: pd.DataFrame, fewest: int) -> bool:
    """Whether equal numbers from each sex and age band would come to ``fewest``."""
    sizes = _subgroup_sizes(people)
    return bool(sizes.min() * len(sizes) >= fewest)


class _Flow(Exclusions):
    """Records under selection, of which some must remain after every step."""

    def __init__(self, records: pd.DataFrame) -> None:
        people = with_columns(records, ["age", "sex"], "records").reset_index(drop=True)
        self.people = people.assign(sex=sexes(people), age_band=age_bands(people))
        super().__init__(len(people))

    def remove(self, reason: str, unwanted: ArrayLike) -> None:
        super().remove(reason, unwanted)
        if not self.kept.any():
            raise InputError(
                f"No record is left after the step '{reason}', which removed "
                f"{self.counts[reason]}. Check that column's unit and coding."
            )


def _adults(records: pd.DataFrame, period: tuple[str, str] | None, *, last_only: bool) -> _Flow:
    flow = _Flow(records)
    people = flow.people
    if period is not None:
        days = _dates(people).dt.normalize()
        flow.remove(f"Not from {period[0]} to {period[1]}", ~days.between(*period))
    if last_only:
        ids = with_columns(people, ["person"], "records")["person"]
        require_one_kind_of_id(ids, "The column 'person'")
        if unnamed := ids[flow.kept].isna().sum():
            raise InputError(
                f"The column 'person' is empty in {unnamed} records. Drop or fill them."
            )
        if ids[flow.kept].duplicated().any():
            from_last = -_dates(people).rank(method="first", na_option="top").to_numpy()
            flow.remove_repeats("Not the person's last record", pd.factorize(ids)[0], from_last)
    flow.remove("Not aged 18-59, or sex unknown", people[["age_band", "sex"]].isna().any(axis=1))
    return flow


def _comparable(records: pd.DataFrame, name: str) -> tuple[_Flow, list[str]]:
    flow, notes = _Flow(records), []
    for column, reason in (("age_band", "Not aged 18-59"), ("sex", "Sex unknown")):
        source = column.removesuffix("_band")
        if flow.people[source].notna().any():
            flow.remove(reason, flow.people[column].isna())
        else:
            notes.append(f"No {source} was found for the {name}, so people of any {source} count.")
    if "pregnant" in records:
        flow.remove("Pregnant", flow.people["pregnant"])
    return flow, notes


def _sampled(flow: _Flow, balance: bool, size: int | None, seed: int) -> Selection:
    rng = generator(seed)
    if balance:
        drawn = _drawn(flow.people[flow.kept], size, rng)
        flow.remove("Not drawn when balancing sex and age", ~flow.people.index.isin(drawn))
    elif size is not None:
        raise InputError(f"size={size} is the size of a balanced sample, so it needs balance=True.")
    removed = pd.Series({"All records": 0} | flow.counts).rename_axis("Step")
    steps = pd.DataFrame({"Removed": removed, "Remaining": len(flow.people) - removed.cumsum()})
    return Selection(flow.people[flow.kept].reset_index(drop=True), steps)


def _subgroup_sizes(people: pd.DataFrame) -> pd.Series:
    subgroups = pd.MultiIndex.from_product([SEXES, AGE_BANDS])
    return people.value_counts(["sex", "age_band"]).reindex(subgroups, fill_value=0)


def _drawn(people: pd.DataFrame, size: int | None, rng: np.random.Generator) -> pd.Index:
    sizes = _subgroup_sizes(people)
    each, odd = (sizes.min(), 0) if size is None else divmod(size, len(sizes))
    if odd or not 0 < each <= sizes.min():
        raise InputError(
            f"A balanced sample takes equally many from {len(sizes)} subgroups, and the "
            f"smallest ({', '.join(sizes.idxmin())}) has {sizes.min()}; got size={size}. Ask for a "
            f"multiple of {len(sizes)} that it allows, or set balance=False."
        )
    shuffled = people.iloc[rng.permutation(len(people))]
    return shuffled.groupby(["sex", "age_band"], observed=True).head(each).index


def _dates(people: pd.DataFrame) -> pd.Series:
    people = with_columns(people, ["date"], "records")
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
