"""Which periods a table of events covers, and where in them each event falls."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.columns import row_name
from netforecast.data.periods import Clock, last_moment
from netforecast.errors import DataError, LimitError, OptionError, warn
from netforecast.limits import MAX_SNAPSHOTS

SILENCE = 0.1
"""The share of a period that may pass without events before it can count as partial."""
STRAY_RULES = ((4, 5.0), (20, 1.0), (1000, 0.25))
"""One row in so many is stray when it lies this many times the other rows' span away from them."""
STRAY_GAP = 10
"""The fewest empty periods that can set stray rows apart."""


@dataclass(frozen=True)
class Timeline:
    """The snapshots' times, and for each row of the table its snapshot, or -1 if it has none."""

    times: pd.Index
    snapshot: Ints
    lateness: Floats
    missing: Mask
    partial_first: bool
    notes: list[str]


def place_events(
    column: pd.Series, ticks: np.ndarray, clock: Clock, start: Any, end: Any, missing: Any
) -> Timeline:
    """Cut the time from `start` through `end` into periods, leaving out a partial last one."""
    opening = None if start is None else clock.span(start, "start")[0]
    closing = None if end is None else clock.span(end, "end")[1]
    inside = np.ones(len(ticks), bool) if opening is None else ticks >= opening
    if closing is not None:
        inside &= ticks < closing
    if not inside.any():
        raise DataError(
            f"No event lies between start={start!r} and end={end!r}: the times run from "
            f"{column.iloc[ticks.argmin()]} to {column.iloc[ticks.argmax()]}."
        )
    notes = []
    if not inside.all():
        notes.append(f"{(~inside).sum():,} rows before start= or after end= were left out.")
        column, ticks = column[inside], ticks[inside]
    bins = clock.bins(ticks)
    _refuse_strays(column, bins, clock, early=start is None, late=end is None)
    first = int(bins.min()) if opening is None else _bin_at(clock, opening)
    last = int(bins.max()) if closing is None else _bin_before(clock, closing)
    check_length(last - first + 1)

    cover = _Cover(clock, ticks, bins - first, clock.starts(np.arange(first, last + 2)))
    times = clock.times(np.arange(first, last + 1))
    kept = np.ones(len(times), bool)
    if len(times) > 1 and cover.last_is_partial(closing):
        notes.append(
            f"The last period, {times[-1]}, is covered only in part, and was left out with its "
            f"{cover.events[-1]:,} rows. "
            f'If it is whole, give end="{last_moment(times[-1], clock.step)}".'
        )
        warn(notes[-1])
        times, kept[-1] = times[:-1], False
    unrecorded = mark_missing(missing, clock, first, len(times))
    kept[: len(times)] &= ~unrecorded
    if ignored := cover.events[: len(times)][unrecorded].sum():
        notes.append(f"{ignored:,} rows in the periods named by missing= were left out.")
    snapshot, lateness = cover.snapshot, cover.lateness()
    if not kept.all():
        snapshot = np.where(kept[snapshot], snapshot, -1)
    if not inside.all():
        snapshot, lateness = _scatter(snapshot, inside), _scatter(lateness, inside)
    return Timeline(times, snapshot, lateness, unrecorded, cover.first_is_partial(opening), notes)


def check_length(snapshots: int) -> None:
    """Refuse more snapshots than the limit, before any is made."""
    if snapshots > MAX_SNAPSHOTS:
        raise LimitError(
            f"That period gives {snapshots:,} snapshots, past the limit of {MAX_SNAPSHOTS:,}. "
            "Use a longer period, or narrow start= and end=."
        )


def mark_missing(missing: Any, clock: Clock, first: int, length: int) -> Mask:
    """Mark the periods that overlap a time, a (from, through) pair, or any in a list of them."""
    marked = np.zeros(length, bool)
    if missing is None:
        return marked
    is_pair = isinstance(missing, tuple) and len(missing) == 2 and np.ndim(missing[0]) == 0
    several = isinstance(missing, Iterable) and not isinstance(missing, str) and not is_pair
    for item in missing if several else [missing]:
        ends = item if isinstance(item, tuple | list) else (item, item)
        if len(ends) != 2:
            raise OptionError(f"missing= takes times and (from, through) pairs; got {item!r}.")
        start = _bin_at(clock, clock.span(ends[0], "missing")[0]) - first
        stop = _bin_before(clock, clock.span(ends[1], "missing")[1]) - first + 1
        if start >= stop:
            raise OptionError(f"missing={item!r} ends before it starts.")
        if stop <= 0 or start >= length:
            warn(f"missing={item!r} lies outside the series, and marks nothing.")
        marked[max(start, 0) : max(stop, 0)] = True
    if marked.all():
        raise DataError("missing= covers every snapshot. Name only the periods not recorded.")
    return marked


def _scatter(values: np.ndarray, where: Mask) -> np.ndarray:
    result = np.full(len(where), -1, values.dtype)
    result[where] = values
    return result


def _bin_at(clock: Clock, tick: Any) -> int:
    return int(clock.bins(np.array([tick]))[0])


def _bin_before(clock: Clock, tick: Any) -> int:
    following = _bin_at(clock, tick)
    return following - int(clock.starts(np.array([following]))[0] >= tick)


class _Cover:
    """How far into each period the first and the last event fall."""

    def __init__(self, clock: Clock, ticks: np.ndarray, snapshot: Ints, edges: np.ndarray) -> None:
        self.clock, self.ticks, self.snapshot, self.edges = clock, ticks, snapshot, edges
        self.lengths = np.diff(edges)
        self.earliest = np.full(len(self.lengths), ticks.max())
        self.latest = np.full(len(self.lengths), ticks.min())
        np.minimum.at(self.earliest, snapshot, ticks)
        np.maximum.at(self.latest, snapshot, ticks)
        self.events = np.bincount(snapshot, minlength=len(self.lengths))
        self.occupied = self.events > 0
        # Where a period's events share one time, such as the first of a month, it is only a name.
        self.timed = self.earliest < self.latest

    def lateness(self) -> Floats:
        if not self.timed.any():
            return np.full(len(self.ticks), 0.5)
        share = (self.ticks - self.edges[self.snapshot]) / self.lengths[self.snapshot]
        share[~self.timed[self.snapshot]] = 0.5
        return share.clip(0, 1, out=share)

    def last_is_partial(self, closing: Any) -> bool:
        if self.occupied[-1] and not self.timed.any():
            return False
        if closing is not None:
            last_tick = closing - 1 if isinstance(closing, int) else np.nextafter(closing, -np.inf)
            return bool(
                max(closing, self.clock.covered_until(self.ticks, last_tick)) < self.edges[-1]
            )
        until = self.clock.covered_until(self.ticks, self.latest)
        silence = ((self.edges[1:] - until) / self.lengths)[self.occupied]
        return bool(silence[-1] > silence[:-1].max(initial=SILENCE))

    def first_is_partial(self, opening: Any) -> bool:
        if opening is not None:
            return bool(opening > self.edges[0] and (self.timed[0] or not self.occupied[0]))
        # Later periods are not consulted, since they may lie after a forecast's origin.
        silence = ((self.earliest - self.edges[:-1]) / self.lengths)[:3][self.occupied[:3]]
        usual = silence[1:].max(initial=0)
        return bool(self.timed[:3].any() and silence[0] > usual + SILENCE)


def _refuse_strays(column: pd.Series, bins: Ints, clock: Clock, early: bool, late: bool) -> None:
    ordered = bins if (bins[1:] >= bins[:-1]).all() else np.sort(bins)
    gaps = np.flatnonzero(np.diff(ordered) > STRAY_GAP)
    for one_in, spans in STRAY_RULES:
        few = max(len(bins) // one_in, 1 if spans >= 1 and len(bins) > 4 else 0)
        long = gaps[ordered[gaps + 1] - ordered[gaps] > spans * (ordered[-1 - few] - ordered[few])]
        before, after = long[long < few], long[long >= len(bins) - 1 - few]
        if early and len(before):
            raise _stray_error(column, bins, clock, "start", ordered[before[-1] + 1])
        if late and len(after):
            raise _stray_error(column, bins, clock, "end", ordered[after[0]])


def _stray_error(column: pd.Series, bins: Ints, clock: Clock, option: str, edge: int) -> DataError:
    rows = np.flatnonzero(bins < edge if option == "start" else bins > edge)
    shown = ", ".join(f"{row_name(column, row)} ({column.iloc[row]})" for row in rows[:3])
    time = clock.times(np.array([edge]))[0]
    if option == "end":
        time = last_moment(time, clock.step)
    elif isinstance(time, pd.Period):
        time = time.start_time.date()
    return DataError(
        f"{len(rows):,} of {len(bins):,} rows lie far {'before' if option == 'start' else 'after'} "
        f"the others, beyond {np.abs(bins[rows] - edge).min() - 1:,} empty periods: {shown}. "
        f'Correct them, or say what the data cover: {option}="{time}" leaves them out.'
    )
