"""Reading a column of times as plain numbers or as dates in UTC."""

import re
import warnings
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype
from pandas.tseries.api import guess_datetime_format

from netforecast.data.io.columns import as_text, parse_numbers, refuse_rows
from netforecast.errors import DataError, OptionError, check_choice
from netforecast.threads import threaded_map

BLOCK = 1 << 16
MICROSECONDS = {"s": 10**6, "ms": 10**3, "us": 1}
DATES = "datetime64[us]"
YEAR_10000 = 253_402_300_800 * 10**6
NUMBER = re.compile(r"\s*[+-]?\d+([., ]\d{3})*([.,]\d+)?([eE][+-]?\d+)?\s*")
GAP = r"(?:[./-] ?| )"
NUMERIC_DATE = r"^(\d\d?)/(\d\d?)/(\d{4}|\d{2})\b"
RESPELLINGS = (
    (r"(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +", ""),
    (r"(?i)^(\d\d?:\d\d(?::\d\d)?(?: ?[AP]M)?),? +(\d.*)$", r"\2 \1"),
    (rf"^(\d\d?){GAP}(\d\d?){GAP}(\d{{4}}|\d\d)(?:[T ,]+|$)", r"\1/\2/\3 "),
)
"""Drop a weekday, put the time of day last, and give a date in numbers its slashes."""
MIDNIGHT = r"^(.*)[T ]00:00(?::00(?:\.0+)?)? ?(?:Z|[+-]\d\d(?::?\d\d)?)$"
ZONE = r"\d:\d\d(?:[.,]\d+)?\s*(?:[AaPp][Mm])?\s*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
MISREAD = "|".join(
    [
        r"^(?:[\d.,]*\d{5}[\d.,]*|\d+)$",  # A plain number.
        r"^\d{4}[./-](?:1[3-9]|[2-9]\d)\b",  # A thirteenth month, which would become a day.
        rf"\b\d\d?{GAP}\d\d?{GAP}\d{{4}}",  # A day and a month, in an order not settled.
        r":\d\d.*\b(?:[A-Z]{1,3}[A-LN-Z]T|(?:UTC|GMT) ?[+-]\d+)\b",  # EST, GMT+2 and the like.
    ]
)
"""What pandas would read as some date, but perhaps the wrong one, or one that depends on TZ."""
FORMAT_REMEDY = 'Correct it, or give the spelling, such as time_format="%d/%m/%Y %H:%M".'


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
        refuse_rows(column, np.isnat(dates), "no readable time", FORMAT_REMEDY)
    return dates


def refuse_packed_dates(column: pd.Series, numbers: np.ndarray, period: Any) -> None:
    """Refuse numbers such as 202012 and 202101, between which the period would find empty ones."""
    lowest, highest = numbers.min(), numbers.max()
    for spelling, year in (("%Y%m", 100), ("%Y%m%d", 10_000)):
        jumps = any(period % unit and lowest // unit < highest // unit for unit in (100, year))
        if jumps and 1800 * year < lowest and highest < 2100 * year:
            digits = pd.Series(pd.unique(numbers)).astype(str).str.removesuffix(".0")
            if not np.isnat(_with_format(digits, spelling)).any():
                remedy = f'Give time_format="{spelling}" and a calendar period such as "M".'
                refuse_rows(column, numbers >= lowest, "a date written as a number", remedy)


def _holds_numbers(column: pd.Series) -> bool:
    if is_numeric_dtype(column):
        return True
    head = column.iloc[:20].tolist()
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
    text = as_text(column)
    if time_format is None:
        if all(pc.all(pc.match_substring_regex(t, MIDNIGHT)).as_py() for t in (text[:100], text)):
            text = pc.replace_substring_regex(text, MIDNIGHT, r"\1")
        for iso in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
            try:
                text[:100].cast(iso)  # A failing cast of the whole column is slow.
                return _cast(text, iso)
            except pa.ArrowInvalid:
                pass
    codes, spellings = pd.factorize(pd.Series(text, dtype="string[pyarrow]").fillna(""))
    distinct = pd.Series(spellings)
    if time_format is not None:
        return _with_format(distinct, time_format)[codes]
    zoned = distinct.str.contains(ZONE).to_numpy(bool)[codes]
    for pattern, replacement in RESPELLINGS:
        distinct = distinct.str.replace(pattern, replacement, regex=True).str.rstrip()
    dates = _with_guessed_formats(_year_first(column, distinct, codes, dayfirst))[codes]
    two_digits = ~distinct.str.contains(r"(?:^|[^+\d])\d{4}").to_numpy(bool)[codes]
    if (late := two_digits & (dates >= np.datetime64("2050"))).any():
        refuse_rows(column, late, "a year whose century is in doubt", "Write it in four digits.")
    if zoned.any() and not zoned.all() and not np.isnat(dates).any():
        problem = "a time without a zone, among times with one"
        refuse_rows(column, ~zoned, problem, "Give every time a zone, or none.")
    return dates


def _cast(text: pa.Array, iso: pa.DataType) -> np.ndarray:
    dates = np.empty(len(text), DATES)

    def fill(start: int) -> None:
        block = text[start : start + BLOCK].cast(iso)
        dates[start : start + BLOCK] = block.to_numpy(zero_copy_only=False)

    list(threaded_map(fill, range(0, len(text), BLOCK)))
    return dates


def _year_first(
    column: pd.Series, distinct: pd.Series, codes: np.ndarray, dayfirst: bool | None
) -> pd.Series:
    """Rewrite dates such as 31/01/2020 in ISO order, with one reading for the whole column."""
    numeric = distinct.str.contains(NUMERIC_DATE.replace("(", "(?:")).to_numpy(bool)
    if not numeric.any():
        return distinct
    if dayfirst is None:
        day_leads = distinct.str.match(r"(?:1[3-9]|[23]\d)/").to_numpy(bool) & numeric
        month_leads = distinct.str.match(r"\d\d?/(?:1[3-9]|[23]\d)").to_numpy(bool) & numeric
        remedy = "Give dayfirst=True if the day comes first, or dayfirst=False if the month does."
        if day_leads.any() == month_leads.any():
            shown = month_leads if month_leads.any() else numeric
            refuse_rows(column, shown[codes], "a date with day and month in doubt", remedy)
        dayfirst = bool(day_leads.any())
        if dayfirst and _may_start_with_year(distinct[numeric]):
            remedy = 'Give dayfirst=True, or time_format="%y-%m-%d" if the year comes first.'
            refuse_rows(column, numeric[codes], "a date with day and year in doubt", remedy)
    iso = distinct.str.replace(NUMERIC_DATE, r"\3-\2-\1" if dayfirst else r"\3-\1-\2", regex=True)
    # Two-digit years follow POSIX: 69 to 99 are in the 1900s.
    iso = iso.str.replace(r"^(69|[7-9]\d)-", r"19\1-", regex=True)
    return iso.str.replace(r"^(\d\d)-", r"20\1-", regex=True).where(numeric, distinct)


def _may_start_with_year(dates: pd.Series) -> bool:
    """Tell whether dates such as 20/01/13 vary more in their last number than in their first."""
    if not dates.str.match(r"\d\d/\d\d/[0-3]\d\b").all():
        return False
    first, last = (dates.str[start : start + 2].astype(int) for start in (0, 6))
    return bool(first.nunique() < last.nunique() or np.ptp(first) < np.ptp(last))


def _with_guessed_formats(text: pd.Series) -> np.ndarray:
    dates = _with_format(text.where(text.str.match(r"\d{4}\D")), "ISO8601")
    # Only whole dates are read: pandas would complete "10:30" or "3 May" with today's date.
    whole = text.str.contains(r"\d{4}|\d\d?[ -][A-Za-z]{3,9}[ -]\d\d\b").to_numpy(bool)
    whole = whole & ~text.str.contains(MISREAD).to_numpy(bool)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if (left := np.isnat(dates) & whole).any():
            guess = guess_datetime_format(text[left].iloc[0])
            dates[left] = _with_format(text[left], guess or "mixed")
        if (left := np.isnat(dates) & whole).any():
            dates[left] = _with_format(text[left], "mixed")
    return dates


def _with_format(text: pd.Series, time_format: str) -> np.ndarray:
    try:
        dates = pd.to_datetime(text, format=time_format, errors="coerce", utc=True, cache=False)
    except (ValueError, TypeError) as error:
        raise OptionError(f"time_format={time_format!r} cannot be used: {error}") from error
    return _in_utc(dates).copy()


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
