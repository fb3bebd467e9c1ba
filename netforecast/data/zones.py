"""The local clock, by which people keep their hours, and its changes for summer time.

Periods cut in UTC would move a daily cycle by an hour at each change. Ticks are in microseconds.
"""

import re
from dataclasses import dataclass
from typing import Any, Self
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from netforecast.arrays import Ints, Mask
from netforecast.data.io.archive import saveable
from netforecast.data.io.columns import NUMBER, as_text
from netforecast.data.io.times import DATES, OFFSET, ZONE
from netforecast.errors import OptionError

MINUTE = 60 * 10**6
HOUR = 60 * MINUTE
DAY = 24 * HOUR
SHORTEST_SEASON = 21 * DAY
"""Offsets that come and go faster belong to several places, not to one place's summer time."""
_MIDNIGHT = r"(?i)(^|[T ])(0?0:00(:00([.,]0+)?)?|12:00(:00)? ?AM) ?" + OFFSET


@saveable
@dataclass(frozen=True, eq=False)
class Zone:
    """What a clock adds to UTC: `offsets[k]` after the first k of the instants `changes`."""

    changes: Ints
    offsets: Ints

    @classmethod
    def named(cls, name: str, ticks: Ints) -> Self:
        """Look up a zone such as "Europe/Paris", from a year before the ticks to a year after."""

        def offsets_at(instants: Ints) -> Ints:
            return _offsets(
                pd.Series(instants.view(DATES)).dt.tz_localize("UTC").dt.tz_convert(name)
            )

        days = np.arange(ticks.min() // DAY - 366, ticks.max() // DAY + 367) * DAY
        daily = offsets_at(days)
        eves = np.flatnonzero(np.diff(daily))
        minutes = days[eves, None] + np.arange(0, DAY + 1, MINUTE)
        waited = (offsets_at(minutes.ravel()).reshape(minutes.shape) == daily[eves, None]).sum(1)
        return cls(days[eves] + waited * MINUTE, daily[np.r_[0, eves + 1]])

    @classmethod
    def observed(cls, ticks: Ints, offsets: Ints) -> Self | None:
        """Find the one clock that wrote these offsets at these instants; None if no one did."""
        if (offsets == offsets[0]).all():
            return cls(np.zeros(0, np.int64), offsets[:1].copy())
        order = np.argsort(ticks)
        ticks, offsets = ticks[order], offsets[order]
        last = np.flatnonzero(np.diff(offsets))
        before, after = ticks[last], ticks[last + 1]
        if np.ptp(offsets) > HOUR or (after[1:] - before[:-1] < SHORTEST_SEASON).any():
            return None
        # Where no event comes near a change, it is put at the usual two in the morning.
        two = after - (after + offsets[last] - 2 * HOUR) % DAY
        next_hour = before + HOUR - (before + offsets[last]) % HOUR
        return cls(np.minimum(np.maximum(two, next_hour), after), offsets[np.r_[0, last + 1]])

    def local(self, instants: Any) -> Any:
        """Return what the clock showed at these instants."""
        return instants + self.offsets[np.searchsorted(self.changes, instants, "right")]

    def lengths(self, edges: Ints) -> Ints:
        """Return how long the periods between these local times really lasted."""
        shown = edges.copy()
        for change, old, new in zip(self.changes, self.offsets, self.offsets[1:], strict=False):
            shown += np.sign(old - new) * (edges - change - min(old, new)).clip(0, abs(old - new))
        return np.diff(shown)

    def uneven(self, edges: Ints) -> Mask:
        """Mark the periods that a change of the clock makes longer or shorter by over a tenth."""
        return np.abs(self.lengths(edges) / np.diff(edges) - 1) > 0.1


def check_zone(name: Any) -> None:
    """Refuse anything but the name of a time zone."""
    try:
        ZoneInfo(name)
    except (LookupError, ValueError, TypeError, OSError) as error:
        raise OptionError(f'Unknown zone {name!r}: give a name such as "Europe/Paris".') from error


def name_of_zone(column: pd.Series) -> str | None:
    """Return the name of a column's zone, if its type has one."""
    zone = _zone_of(column)
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def has_zone(column: pd.Series) -> bool:
    """Tell whether some times say how they stand to UTC."""
    if column.dtype.kind == "M":
        return _zone_of(column) is not None
    return bool(re.search(ZONE, str(column.iloc[0])))


def are_instants(column: pd.Series, unit: str | None, time_format: str | None) -> bool:
    """Tell whether `parse_times` gives these times in UTC, and not as they stand."""
    if not has_zone(column):
        return unit is not None and time_format is None and _are_numbers(column)
    if column.dtype.kind == "M":
        local = column.dt.tz_localize(None)
        return not (local == local.dt.normalize()).all()
    return time_format is not None or not all(
        pc.all(pc.match_substring_regex(as_text(rows), _MIDNIGHT)).as_py()
        for rows in (column.iloc[:100], column)
    )


def offsets_of(column: pd.Series) -> Ints:
    """Return what each time of a column, as it is written, adds to UTC."""
    if not has_zone(column):
        return np.zeros(len(column), np.int64)
    if column.dtype.kind == "M":
        return _offsets(column)
    text = as_text(column)
    if pc.all(pc.ends_with(text, "Z")).as_py():
        return np.zeros(len(column), np.int64)
    found = pc.extract_regex(text, ZONE.replace(OFFSET, f"(?P<offset>{OFFSET})"))
    codes, spellings = pd.factorize(pc.struct_field(found, 0).to_pandas())
    digits = [re.sub(r"\D", "", each).ljust(4, "0") for each in spellings]
    signs = [-1 if each.startswith("-") else 1 for each in spellings]
    sizes = [int(each[:2]) * HOUR + int(each[2:]) * MINUTE for each in digits]
    return np.append(np.multiply(signs, sizes), 0).astype(np.int64)[codes]


def _zone_of(column: pd.Series) -> Any:
    return getattr(column.iloc[0], "tzinfo", None) if column.dtype.kind == "M" else None


def _are_numbers(column: pd.Series) -> bool:
    return column.dtype.kind != "M" and bool(NUMBER.fullmatch(str(column.iloc[0])))


def _offsets(times: pd.Series) -> Ints:
    local, utc = times.dt.tz_localize(None), times.dt.tz_convert(None)
    return (local.to_numpy(DATES) - utc.to_numpy(DATES)).view(np.int64)
