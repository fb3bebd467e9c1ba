"""The three ways to cut time into periods: by the calendar, by a duration, by a plain number.

A clock counts in ticks: microseconds since 1970 for dates, and the user's own unit for numbers.
"""

import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.data.io.times import DATES, MICROSECONDS, ZONE, date_span, parse_times
from netforecast.data.zones import DAY, Zone
from netforecast.errors import DataError, OptionError, check_choice

SHORTEST = {"D": 1, "M": 28, "Q": 89, "Y": 365}
CALENDAR = re.compile(r"([1-9]\d*)? ?([DdWwMQqYy])(?:S|E?(-[A-Za-z]{3})?)")
PERIODS = 'a calendar period ("D", "W", "M", "Q", "Y"), a duration ("4h") or a positive number'


@dataclass(frozen=True)
class NumberClock:
    """Period k holds the numbers from k * step up to (k + 1) * step."""

    step: Any
    zone = None

    def bins(self, ticks: np.ndarray) -> Ints:
        """Return the period of each tick."""
        if ticks.dtype.kind == "i" and isinstance(self.step, int):
            return ticks // self.step
        if np.abs(ticks).max() >= 2.0**53 * self.step:
            raise DataError(
                f"A time of {np.abs(ticks).max():g} is too large for period={self.step}."
            )
        # The slack puts 0.3 in the period that 0.3 opens, although 0.3 / 0.1 < 3.
        periods = ticks / self.step
        slack = np.clip(np.abs(periods) * 2 * np.finfo(float).eps, 5e-10, 0.01)
        return np.floor(periods + slack).astype(np.int64)

    def starts(self, bins: Ints) -> np.ndarray:
        """Return the tick that opens each period, with no more decimals than the step has."""
        if isinstance(self.step, int):
            return bins * self.step
        decimals = len(np.format_float_positional(self.step).partition(".")[2])
        return np.round(bins * self.step, min(decimals, 11 - math.floor(math.log10(self.step))))

    def times(self, bins: Ints) -> pd.Index:
        """Return what users see as the time of each period."""
        return pd.Index(self.starts(bins))

    def span(self, value: Any, option: str) -> tuple[Any, Any]:
        """Return the ticks that a user's time covers, from and before."""
        number = as_number(value)
        if number is None:
            raise DataError(f"The times are plain numbers, so {option}={value!r} must be one too.")
        return number, np.nextafter(number, np.inf)

    def covered_until(self, ticks: np.ndarray, tick: Any) -> Any:
        """Return where a tick's cover ends in data of this grain: a whole 1999 lasts until 2000."""
        return np.floor(tick) + 1 if are_whole(ticks) else tick


@dataclass(frozen=True)
class DurationClock:
    """Periods of one length, counted from the Unix epoch; with a zone, on its clock."""

    step: Any
    unit: str | None = None
    zone: Zone | None = field(default=None, kw_only=True)

    def bins(self, ticks: Ints) -> Ints:
        return ticks // (self.step // pd.Timedelta(1, "us"))

    def starts(self, bins: Ints) -> Ints:
        return bins * (self.step // pd.Timedelta(1, "us"))

    def times(self, bins: Ints) -> pd.Index:
        return pd.DatetimeIndex(self.starts(bins).view(DATES))

    def span(self, value: Any, option: str) -> tuple[Any, Any]:
        number = as_number(value)
        is_year = number is not None and re.fullmatch(r"[12]\d{3}", str(value))
        if (
            number is not None
            and self.unit is not None
            and not (is_year and isinstance(value, str))
        ):
            tick = round(number * MICROSECONDS[self.unit])
            start, stop, in_utc = tick, tick + MICROSECONDS[self.unit], True
        else:
            start, stop = date_span(value if number is None else str(value), option)
            in_utc = bool(re.search(ZONE, str(value)))
        offset = int(self.zone.local(start)) - start if in_utc and self.zone else 0
        return start + offset, stop + offset

    def covered_until(self, ticks: Ints, tick: Any) -> Any:
        if (ticks[:100] % DAY).any() or (ticks % DAY).any():
            return tick
        days = pd.unique(ticks).view(DATES)
        grain = next(g for g in "YMD" if (days.astype(f"datetime64[{g}]") == days).all())
        own = np.asarray(tick, np.int64).view(DATES).astype(f"datetime64[{grain}]")
        following = own + np.ones((), f"timedelta64[{grain}]")
        return following.astype(DATES).view(np.int64)


@dataclass(frozen=True)
class CalendarClock(DurationClock):
    """Days, weeks, months, quarters or years, or runs of `length` of them."""

    alias: str = "D"
    length: int = 1

    def bins(self, ticks: Ints) -> Ints:
        days = np.floor_divide(ticks, DAY, np.empty(len(ticks), np.int32), casting="unsafe")
        first = days.min()
        every_day = np.arange(first, days.max() + 1).view("datetime64[D]")
        ordinals = pd.DatetimeIndex(every_day).to_period(self.alias).asi8
        days -= first
        return (ordinals // self.length)[days]

    def starts(self, bins: Ints) -> Ints:
        periods = pd.PeriodIndex.from_ordinals(bins * self.length, freq=self.alias)
        return periods.asfreq("D", "start").asi8 * DAY

    def times(self, bins: Ints) -> pd.Index:
        return pd.PeriodIndex.from_ordinals(bins * self.length, freq=f"{self.length}{self.alias}")


Clock = NumberClock | DurationClock


def are_whole(ticks: np.ndarray) -> bool:
    """Tell whether no tick has a fraction."""
    return ticks.dtype.kind == "i" or bool((ticks % 1 == 0).all())


def bins_before(clock: Clock, ticks: np.ndarray) -> Ints:
    """Return the period of the last moment before each tick."""
    bins = clock.bins(ticks)
    return bins - (clock.starts(bins) >= ticks)


def as_number(value: Any) -> int | float | None:
    """Return a number that fits an int64, typed as text or not, and None for anything else."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real | str):
        return None
    try:
        number = float(value)
        if isinstance(value, np.floating) and not number.is_integer():
            number = float(str(value))  # A float32 of 0.1 means 0.1.
    except ValueError:
        return None
    if not abs(number) < 2**62:
        return None
    if isinstance(value, numbers.Integral):
        return int(value)
    return int(number) if number.is_integer() else number


def make_clock(period: Any, dated: bool, unit: str | None = None) -> Clock:
    """Choose the clock for a period, and refuse one that does not suit the times."""
    if period is None:
        raise OptionError(f"Say how long a snapshot lasts: period= takes {PERIODS}.")
    if unit is not None:
        check_choice("unit", unit, MICROSECONDS)
    number = as_number(period)
    if number is not None and number > 0:
        if not dated:
            return NumberClock(number)
        if unit is None:
            raise DataError(
                f"The times are dates, and period={period!r} has no unit. "
                'Give a calendar period such as "D" or "M", or a duration such as "4h".'
            )
        period = f"{number}{unit}"
    clock = _date_clock(period, unit)
    if not dated:
        raise DataError(
            f"The times are plain numbers, and period={period!r} needs dates. For Unix times give "
            'unit="s" or unit="ms"; for years or steps, period=1; for dates such as 20200131, '
            'time_format="%Y%m%d". Day numbers from a spreadsheet must be saved as dates.'
        )
    return clock


def _date_clock(period: Any, unit: str | None) -> DurationClock:
    try:
        if match := CALENDAR.fullmatch(str(period)):
            alias = (match[2] + (match[3] or "")).upper()
            pd.PeriodDtype(alias)
            return CalendarClock(1, unit, alias, int(match[1] or 1))
        if isinstance(period, str) and not re.fullmatch(r"[\d. ]*m|[\d.-]*", period):
            period = pd.Timedelta(period.lower() if period[0].isdigit() else f"1{period.lower()}")
        if isinstance(period, timedelta | np.timedelta64) and period >= pd.Timedelta(1, "us"):
            return DurationClock(pd.Timedelta(period), unit)
    except (ValueError, TypeError):
        pass
    raise OptionError(f"Unknown period {period!r}: give {PERIODS}.")


def period_of(clock: Clock) -> Any:
    """Return the `period` that makes this clock."""
    if not isinstance(clock, CalendarClock):
        return clock.step
    alias = clock.alias.removesuffix("-SUN").removesuffix("-DEC")  # These are the defaults.
    return alias if clock.length == 1 else f"{clock.length}{alias}"


def is_within_days(clock: Clock) -> bool:
    """Tell whether periods are shorter than a day, and so tell the time of day."""
    return isinstance(clock.step, pd.Timedelta) and clock.step < pd.Timedelta(days=1)


def clock_of(times: pd.Index, step: Any, zone: Zone | None = None) -> Clock:
    """Return a clock that reads users' times in the way that a series' own are meant."""
    dated = isinstance(times, pd.PeriodIndex | pd.DatetimeIndex)
    return DurationClock(step, zone=zone) if dated else NumberClock(step)


def period_edges(times: pd.Index, step: Any) -> np.ndarray:
    """Return the tick that opens each of a series' periods, and the one that closes the last."""
    times = times.append(times[-1:] + step)
    if isinstance(times, pd.PeriodIndex):
        times = times.start_time
    dated = isinstance(times, pd.DatetimeIndex)
    return times.to_numpy(DATES).view(np.int64) if dated else times.to_numpy()


def last_moment(time: Any, step: Any, whole: bool = False) -> Any:
    """Return the `end` that keeps all of the period at this time, among `whole` numbers or any."""
    if isinstance(time, pd.Period):
        return time if time.freqstr[0] in "DMY" else time.end_time.date()
    if isinstance(time, pd.Timestamp):
        return time + step - pd.Timedelta(1, "us" if step % pd.Timedelta(1, "s") else "s")
    clock = NumberClock(step)
    following = clock.starts(clock.bins(np.array([time])) + 1)[0]
    return following - 1 if whole and isinstance(step, int) else np.nextafter(following, -np.inf)


def positions_between(
    times: pd.Index, step: Any, first: Any, last: Any, zone: Zone | None = None
) -> slice:
    """Return the positions of the periods that overlap the times from `first` through `last`."""
    clock, edges = clock_of(times, step, zone), period_edges(times, step)
    start = 0 if first is None else np.searchsorted(edges[1:], clock.span(first, "loc")[0], "right")
    stop = len(times) if last is None else np.searchsorted(edges[:-1], clock.span(last, "loc")[1])
    return slice(int(start), int(stop))


def position_of(time: Any, times: pd.Index, step: Any) -> int | None:
    """Find a period among a series' own, whatever the rounding of a step such as 0.1."""
    if times.dtype.kind == "f":
        found = np.flatnonzero(np.abs(times - time) < 1e-6 * step)
    else:
        found = np.flatnonzero(times == time)
    return int(found[0]) if len(found) else None


def parsed_times(times: Iterable[Any] | None, length: int) -> pd.Index:
    """Read the times that a user gives to so many graphs."""
    if times is not None and (isinstance(times, str) or not isinstance(times, Iterable)):
        raise DataError(f"times= takes a list with a time for each graph; got {times!r}.")
    index = pd.Index(np.arange(length) if times is None else list(times))
    if len(index) != length:
        raise DataError(f"There are {length:,} graphs and {len(index):,} times; give one for each.")
    if index.inferred_type in ("string", "date", "datetime", "datetime64"):
        parsed = parse_times(pd.Series(index, name="times"))
        index = pd.Index(parsed if parsed.dtype.kind == "M" else list(map(as_number, parsed)))
    elif index.dtype.kind == "f":
        index = pd.Index(parse_times(pd.Series(index, name="times")))
    return index


def regular_times(times: Iterable[Any] | None, length: int) -> tuple[pd.Index, Any]:
    """Check that the times of graphs are equally spaced, and return them with their step."""
    index = parsed_times(times, length)
    if isinstance(index, pd.DatetimeIndex):
        for alias, days in SHORTEST.items() if index.is_normalized and length > 1 else ():
            apart = (index[1:] - index[:-1]).days.min() >= days
            if apart and (np.diff(index.to_period(alias).asi8) == 1).all():
                return index.to_period(alias), 1
    if isinstance(index, pd.PeriodIndex):
        if (index[1:] == index[:-1] + 1).all():
            return index, 1
    elif isinstance(index, pd.DatetimeIndex):
        step = index[1] - index[0] if length > 1 else pd.Timedelta(days=1)
        if step > pd.Timedelta(0) and (index[1:] == index[:-1] + step).all():
            return index, step
    elif index.dtype.kind in "iuf":
        step = as_number(index[1] - index[0]) if length > 1 else 1
        if step and step > 0 and np.allclose(np.diff(index), step):
            return index, step
    raise DataError(
        "The waves' times must be equally spaced numbers, dates or periods, oldest first, of which "
        "a few may be skipped. Round them to a common step or, to take each wave as one step, "
        "number the waves 0, 1, 2, ... in times= and in any table of covariates."
    )
