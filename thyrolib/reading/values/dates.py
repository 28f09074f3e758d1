"""From cells to dates, however they are spelled."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser
from numpy.typing import NDArray

from thyrolib.errors import InputError
from thyrolib.reading.cells import Column, Numbering, matches, spellings
from thyrolib.spelling import plain_digits

DATE_ORDERS = ("dmy", "mdy", "ymd")
Times = NDArray[np.datetime64]

_DAY_AND_TIME = (
    r"^(?P<day>.*?)(?:[T ,:]+(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
    r"[.,\d]* ?(?P<half>[aApP]?).*)?$"
)
_THREE_NUMBERS = re.compile(r"(\d{1,4})[-./ ]+(\d\d?)[-./ ]+(\d{1,4})\.?")
_EXCEL_EPOCH = date(1899, 12, 30)
_MOST_UNREAD = 0.1


def parse_dates(column: Column, name: str, *, order: str | None, day_zero: date | None) -> Times:
    """Read local dates and times. Day or month first is settled by the whole column.

    A bare number counts days from ``day_zero`` or, if the format has none, as a spreadsheet does.
    """
    if pa.types.is_timestamp(column.type):
        local = pc.local_timestamp(column) if column.type.tz else column
        return local.to_numpy().astype("datetime64[s]")
    numbering, seconds, stop = Numbering(), np.empty(len(column), np.int32), 0
    for texts, codes in spellings(column):
        day, second = _split(texts)
        numbering.add(day, codes)
        seconds[stop : (stop := stop + len(codes))] = second.take(codes)
    day_codes, distinct = numbering.finish()
    days = distinct.to_pylist()
    counts = np.bincount(day_codes, minlength=len(days))
    written = [re.sub(r"[年月]", "-", day).removesuffix("日") for day in days]
    # A column of years would pass for days in 1965.
    if day_zero and not all(re.fullmatch(r"(19|20)\d\d|", day) for day in written):
        written = [
            str(day_zero + timedelta(int(day))) if re.fullmatch(r"-?\d{1,5}", day) else day
            for day in written
        ]
    found = _calendar(written, counts, name, order)
    unread = np.flatnonzero(np.isnat(found))[1:]
    if counts[unread].sum() > _MOST_UNREAD * counts[1:].sum():
        raise InputError(
            f"Column {name!r} holds text that is not a date, first in row "
            f"{(day_codes == unread[0]).argmax() + 1:,} of the data. Write dates like 2024-03-31, "
            "check date_order (--date-order), or name another column with columns (--column)."
        )
    times = found[day_codes]
    times += seconds
    return times


def _split(texts: pa.Array) -> tuple[pa.Array, NDArray[np.int64]]:
    """Each text's day, still as text, and its seconds since midnight."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array(map(plain_digits, texts.to_pylist()), pa.string())
    raw = texts.cast(pa.binary())
    for length in (len(" 08:30:00"), len(" 08:30")):  # ten times as fast as the pattern below
        with suppress(pa.ArrowInvalid):
            clock = pc.binary_replace_slice(pc.binary_slice(raw, -length, 99), 0, 0, "1970-01-01")
            seconds = clock.cast(pa.string()).cast(pa.timestamp("s")).cast(pa.int64())
            day = pc.binary_slice(raw, 0, -length).cast(pa.string())
            return pc.ascii_rtrim(day, " ,"), seconds.to_numpy()
    parts = pc.extract_regex(pc.replace_substring(texts, "\n", " "), _DAY_AND_TIME)
    hour, minute, second = (
        pc.ascii_lpad(parts.field(part), 1, "0").cast(pa.int64()).to_numpy()
        for part in ("hour", "minute", "second")
    )
    half = pc.index_in(pc.ascii_lower(parts.field("half")), pa.array(["a", "p", ""])).to_numpy()
    hour = np.where(half < 2, hour % 12 + 12 * half, hour)
    # A spreadsheet's day number has the time as its fraction, which would make every day distinct.
    day = parts.field("day")
    seconds = hour * 3600 + minute * 60 + second
    if (serial := matches(day, r"\d{5}[.,]\d+(e0)?")).any():
        fraction = pc.utf8_replace_slice(day.filter(serial), 0, 6, "0.").cast(pa.float64())
        seconds[serial] = np.rint(fraction.to_numpy() * 86400)
        day = pc.if_else(serial, pc.utf8_slice_codeunits(day, 0, 5), day)
    return day, seconds


def _calendar(days: list[str], counts: NDArray[np.intp], name: str, order: str | None) -> Times:
    """The date of each text, under the one order of day and month that suits them."""
    triples = [found.groups() if (found := _THREE_NUMBERS.fullmatch(day)) else None for day in days]
    plain = [
        None if triple else _spelled_out(day) for day, triple in zip(days, triples, strict=True)
    ]
    orders = [order] if order else ["dmy", "mdy"]
    short = [triple for triple in triples if triple and len(triple[0] + triple[2]) <= 4]
    # In 24-03-31 the year is the end that varies less, or that can pass 31.
    if not order and short:
        first, last = ({int(triple[end]) for triple in short} for end in (0, 2))
        if max(first) > 31 or (max(last) <= 31 and len(last) > max(len(first), 12)):
            orders.append("ymd")
    readings = [
        pd.to_datetime(
            [_ordered(t, way) if t else day for t, day in zip(triples, plain, strict=True)]
        ).to_numpy("datetime64[s]")
        for way in orders
    ]
    best = max(readings, key=lambda reading: counts[~np.isnat(reading)].sum())
    for rival in readings:
        only_best, only_rival = (
            np.isnat(b) & ~np.isnat(a) for a, b in ((best, rival), (rival, best))
        )
        differing = np.flatnonzero((best != rival) & ~np.isnat(best) & ~np.isnat(rival))
        # A stray slip of the pen neither settles the order nor upsets it.
        settled = counts[only_best].sum() > 20 * counts[only_rival].sum()
        if len(differing) and not settled:
            raise InputError(
                f"Column {name!r} is ambiguous: its dates, like 01/02/24, can be read in more than "
                "one order. Set date_order (--date-order) to dmy (day first), mdy (month first) or "
                "ymd."
            )
    return best


def _ordered(numbers: tuple[str, ...], order: str) -> date | None:
    parts = dict(zip("ymd" if len(numbers[0]) > 2 else order, map(int, numbers), strict=True))
    year = parts["y"] + (2000 if parts["y"] < 69 else 1900 if parts["y"] < 100 else 0)
    try:
        return date(year, parts["m"], parts["d"]) if 1800 < year < 2260 else None
    except ValueError:
        return None


def _spelled_out(text: str) -> date | None:
    """Read 20240331, 2024-03, a spreadsheet's day number, or a date with the month's name."""
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)(?:T?\d{4,6}Z?)?", text):
        return _ordered(compact.groups(), "ymd")
    if month := re.fullmatch(r"(\d{4})[-/](\d\d)", text):
        return _ordered((*month.groups(), "1"), "ymd")
    if re.fullmatch(r"[1-6]\d{4}", text):
        return _EXCEL_EPOCH + timedelta(int(text))
    if not re.search(r"[A-Za-z]{3}", text):
        return None
    try:
        found = parser.parse(text, default=datetime(1, 1, 1), ignoretz=True).date()
    except (ValueError, OverflowError):
        return None
    return found if 1800 < found.year < 2260 else None
