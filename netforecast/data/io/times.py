"""Reading a column of times as plain numbers or as dates in UTC."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from netforecast.arrays import Ints
from netforecast.data.io.columns import NUMBER, as_text, parse_numbers, refuse_rows
from netforecast.errors import DataError, OptionError, check_choice
from netforecast.threads import threaded_map

BLOCK = 1 << 16
MICROSECONDS = {"s": 10**6, "ms": 10**3, "us": 1}
DATES = "datetime64[us]"
EPOCH = np.datetime64("1970")
YEAR_10000 = 253_402_300_800 * 10**6
OFFSET = r"(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
ZONE = rf"\d:\d\d(?:[.,]\d+)?\s*(?:[AaPp][Mm])?\s*{OFFSET}"
PARTS = (
    r"(?i)^(?P<before>.*?)T?(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AP]M)?)"
    rf" ?(?P<zone>{OFFSET})?(?P<after>.*)$"
)
"""The time of day and its zone, with the day on either side."""
PLAIN_DAY = (
    (r"(?i)\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\b(?:at|of)\b", ""),
    (r"(?i)(\d)(?:st|nd|rd|th)\b", r"\1"),
    (r"(?i)([a-z]{3})[a-z]*", r" \1 "),
    (r"(?i)(\d)[ -]?W(\d\d?)$", r"\1-W\2-1"),
    *((rf"(?i)^(\d{{4}})[ -]?Q{q + 1}$", rf"\1 {3 * q + 1}") for q in range(4)),
    (r"[\s,./-]+", " "),
)
"""What turns a day into the words and numbers of one of the formats below."""
DAYS = (
    *("%Y %m %d", "%Y %m", "%m %Y", "%G W%V %u", "%Y%m%dT%H%M%S", "%Y%m%dT%H%M%SZ"),
    *("%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y", "%b %Y", "%Y %b"),
)
ORDERS = {True: ("%d %m %Y", "%d %m %y"), False: ("%m %d %Y", "%m %d %y"), None: ("%y %m %d",)}
"""The formats of days in numbers, by the value of `dayfirst` that asks for them."""
ORDER_REMEDIES = {
    True: "dayfirst=True if the day comes first",
    False: "dayfirst=False if the month comes first",
    None: 'the spelling if the year comes first, such as time_format="%y-%m-%d"',
}
CLOCKS = (
    "%H:%M:%S",
    "%H:%M",
    "%H:%M:%S.%f",
    "%H:%M:%S,%f",
    "%I:%M%p",
    "%I:%M:%S%p",
    "%I:%M:%S.%f%p",
)
PACKED = {"%Y%m": (100, "M"), "%G%V": (100, "W"), "%Y%m%d": (10_000, "D")}
"""Dates that are written as numbers, with how much a year adds to them, and their period."""
FORMAT_REMEDY = 'Correct it, or spell the times out for time_format= in codes like "%d/%m/%Y".'


def parse_times(
    column: pd.Series,
    *,
    unit: str | None = None,
    dayfirst: bool | None = None,
    time_format: str | None = None,
    decimal: str | None = None,
) -> np.ndarray:
    """Read times as an array of numbers, or of `datetime64[us]` with any zones turned into UTC.

    Numbers become dates only by `unit` or `time_format`. Times that are all midnights in their
    own zone are dates, and stay as they are: in UTC, 1 March in Paris would be in February.
    """
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(column.cat.categories.dtype if column.notna().all() else object)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.start_time
    if isinstance(column.dtype, pd.ArrowDtype) and pa.types.is_date(column.dtype.pyarrow_dtype):
        column = column.astype(DATES)
    if is_datetime64_any_dtype(column):
        local = column.dt.tz_localize(None)
        are_dates = column.dt.tz is not None and (local == local.dt.normalize()).all()
        dates = _in_utc(local if are_dates else column)
    elif time_format is None and _holds_numbers(column):
        numbers = parse_numbers(_widened(column), decimal)
        return numbers if unit is None else _since_epoch(column, numbers, unit)
    else:
        dates = _parse_dates(column, dayfirst, time_format)
    if np.isnat(dates).any():
        refuse_rows(column, np.isnat(dates), "no readable time", FORMAT_REMEDY, unusable=True)
    return dates


def refuse_packed_dates(column: pd.Series, numbers: np.ndarray, period: Any) -> None:
    """Refuse numbers such as 202012 and 202101, between which the period would find empty ones."""
    lowest, highest = numbers.min(), numbers.max()
    for spelling, (year, alias) in PACKED.items():
        jumps = any(period % unit and lowest // unit < highest // unit for unit in (100, year))
        if jumps and 1800 * year < lowest and highest < 2100 * year:
            digits = pd.Series(pd.unique(numbers)).astype(str).str.removesuffix(".0")
            if not np.isnat(_with_formats(digits, [spelling])).any():
                remedy = f'Give time_format="{spelling}" and period="{alias}", or a longer one.'
                refuse_rows(column, numbers >= lowest, "a date written as a number", remedy)


def _holds_numbers(column: pd.Series) -> bool:
    if is_numeric_dtype(column):
        return True
    head = [value for value in column.iloc[:20].dropna().tolist() if value != ""]
    return 2 * sum(bool(NUMBER.fullmatch(str(value))) for value in head) > len(head)


def _widened(column: pd.Series) -> pd.Series:
    """Read a float32 such as 0.7 as it is shown, not as 0.699999988, which is a period earlier."""
    if column.dtype.kind != "f" or column.dtype.itemsize >= 8:
        return column
    codes, distinct = pd.factorize(column.to_numpy(f"f{column.dtype.itemsize}", na_value=np.nan))
    shown = np.where(distinct % 1 == 0, distinct, distinct.astype(str).astype(np.float64))
    return pd.Series(np.append(shown, np.nan)[codes], column.index, name=column.name)


def _since_epoch(column: pd.Series, numbers: np.ndarray, unit: str) -> np.ndarray:
    check_choice("unit", unit, MICROSECONDS)
    too_far = np.abs(numbers) >= YEAR_10000 // MICROSECONDS[unit]
    if too_far.any():
        problem = f"a time thousands of years from 1970 in the unit {unit!r}"
        refuse_rows(column, too_far, problem, 'Milliseconds need unit="ms".')
    return (numbers * MICROSECONDS[unit]).round().astype(np.int64).view(DATES)


def _in_utc(dates: pd.Series) -> np.ndarray:
    return (dates if dates.dt.tz is None else dates.dt.tz_convert(None)).to_numpy(DATES)


def _parse_dates(column: pd.Series, dayfirst: bool | None, time_format: str | None) -> np.ndarray:
    text = pa.array(column.astype("string[pyarrow]"))
    if time_format is None and (iso := _as_iso(text)) is not None:
        return iso
    text = pc.fill_null(as_text(column), "")
    if time_format is not None:
        codes, spellings = _distinct(text)
        return _with_formats(spellings, [time_format])[codes]
    parts = pc.extract_regex(text, PARTS)
    before, clock, zone, after = (pc.struct_field(parts, i) for i in range(4))
    day = pc.binary_join_element_wise(before, after, pa.scalar(" ", text.type))
    days = _read_days(column, *_distinct(pc.coalesce(day, text)), dayfirst)
    codes, clocks = _distinct(pc.fill_null(pc.replace_substring(clock, " ", ""), "0:00"))
    since_midnight = (_with_formats(clocks, CLOCKS) - np.datetime64("1900"))[codes]
    codes, zones = _distinct(pc.fill_null(zone, ""))
    if (zones == "").all() or not since_midnight.any():
        return days + since_midnight
    if (bare := (zones == "").to_numpy(bool)[codes] & ~np.isnat(days)).any():
        problem = "a time without a zone, among times with one"
        refuse_rows(column, bare, problem, "Give every time a zone, or none.")
    midnights = "1970-01-01 00:00" + zones.str.upper().str.replace("UTC|GMT", "Z", regex=True)
    return days + since_midnight + (_with_formats(midnights, ["ISO8601"]) - EPOCH)[codes]


def _as_iso(text: pa.Array) -> np.ndarray | None:
    """Read ISO times, many times faster than pandas; None if any is not one, or may be a date."""
    dates = np.empty(len(text), DATES)
    zoned = pc.match_substring_regex(text[:100], ZONE)
    if pc.any(zoned).as_py() and pc.all(pc.match_substring_regex(text[:100], "[T ]00:00")).as_py():
        return None
    kind = pa.timestamp("us", "UTC" if pc.any(zoned).as_py() else None)

    def fill(start: int) -> None:
        block = text[start : start + BLOCK].cast(kind)
        dates[start : start + BLOCK] = block.to_numpy(zero_copy_only=False)

    try:
        text[:100].cast(kind)  # A failing cast of a whole block is slow.
        list(threaded_map(fill, range(0, len(text), BLOCK)))
    except pa.ArrowInvalid:
        return None
    return dates


def _distinct(text: pa.Array) -> tuple[Ints, pd.Series]:
    codes, spellings = pd.factorize(pd.Series(text, dtype="string[pyarrow]"))
    return codes, pd.Series(spellings)


def _read_days(
    column: pd.Series, codes: Ints, written: pd.Series, dayfirst: bool | None
) -> np.ndarray:
    """Read the days in each order of day, month and year, and refuse them if two orders fit."""
    plain = written.str.strip()
    for pattern, replacement in PLAIN_DAY:
        plain = plain.str.replace(pattern, replacement, regex=True).str.strip()
    orders = ORDERS if dayfirst is None else [dayfirst]
    readings = {order: _with_formats(plain, DAYS + ORDERS[order]) for order in orders}
    readable = np.any([~np.isnat(days) for days in readings.values()], axis=0)
    fitting = {
        order: days for order, days in readings.items() if not np.isnat(days[readable]).any()
    }
    if not fitting:
        usual = min(readings.values(), key=lambda days: np.isnat(days[codes]).sum())
        problem = "a date whose day and month are in another order than the others'"
        refuse_rows(column, (readable & np.isnat(usual))[codes], problem, "Correct it.")
    days, *others = fitting.values()
    if (doubtful := np.any([readable & (days != other) for other in others], axis=0)).any():
        rival = "month" if {True, False} <= {*fitting} else "year"
        problem = f"a date with day and {rival} in doubt"
        remedy = f"Give {', or '.join(ORDER_REMEDIES[order] for order in fitting)}."
        refuse_rows(column, doubtful[codes], problem, remedy)
    is_short = ~written.str.contains(r"\d{4}").to_numpy(bool)
    if (late := is_short & (days >= np.datetime64("2050"))).any():
        problem = "a year whose century is in doubt"
        refuse_rows(column, late[codes], problem, "Write it in four digits.")
    return days[codes]


def _with_formats(text: pd.Series, formats: Iterable[str]) -> np.ndarray:
    """Read each spelling by the first format that fits it, and leave NaT where none does."""
    dates = np.full(len(text), np.datetime64("NaT"), DATES)
    for spelling in formats:
        unread = np.isnat(dates) & text.str.contains(r"\d").to_numpy(bool)  # Not "today".
        left, full = text[unread], spelling
        if re.search("%[VWU]", spelling) and not re.search("%[uwaA]", spelling):
            left, full = left + " 1", f"{spelling} %u"  # A week counts only with its day.
        try:
            dates[unread] = _in_utc(pd.to_datetime(left, format=full, errors="coerce", utc=True))
        except (ValueError, TypeError, re.error) as error:
            raise OptionError(f"time_format={spelling!r} cannot be used: {error}") from error
    return dates


def date_span(value: Any, option: str) -> tuple[int, int]:
    """Return the microseconds that a date covers, from and before: "2002-02" is a whole month."""
    try:
        if not isinstance(value, pd.Period):
            if not str(value)[:4].isdigit():
                raise ValueError(value)
            if isinstance(value, datetime) or re.search(ZONE, str(value)):
                instant = _microseconds(pd.Timestamp(value))
                return instant, instant + (1 if isinstance(value, datetime) else 10**6)
            value = pd.Period(str(value))
        return _microseconds(value.start_time), _microseconds((value + 1).start_time)
    except (ValueError, TypeError) as error:
        raise DataError(
            f'{option}={value!r} is not a date. Write the year first, as in "2002-02-28".'
        ) from error


def _microseconds(stamp: pd.Timestamp) -> int:
    return int(stamp.as_unit("us").asm8.view(np.int64))
