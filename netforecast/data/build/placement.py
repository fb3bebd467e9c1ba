"""Which periods a table of events covers, and where in them each event falls."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask
from netforecast.data.build.cover import Cover
from netforecast.data.build.options import listed_missing
from netforecast.data.io.columns import row_name
from netforecast.data.periods import Clock, are_whole, bins_before, last_moment
from netforecast.data.records import Rows, period_order
from netforecast.errors import DataError, LimitError, OptionError, warn
from netforecast.limits import MAX_SNAPSHOTS, MAX_SPREAD_EVENTS

STRAY_RULES = ((4, 5.0), (20, 1.0), (1000, 0.25))
"""One row in so many is stray when it lies this many times the other rows' span away from them."""
STRAY_GAP = 10
"""The fewest empty periods that can set stray rows apart."""


@dataclass(frozen=True)
class Placement:
    """The snapshots' times, and where the table's events fall among them.

    Attributes
    ----------
    rows : the table's rows from `start` through `end`, in the order of their periods.
    kept : which of these rows count: those whose period is neither missing nor left out.
    """

    times: pd.Index
    rows: Rows
    kept: Mask
    cover: Cover
    missing: Mask
    partial_first: bool
    notes: list[str]


def place_events(
    column: pd.Series, ticks: np.ndarray, clock: Clock, start: Any, end: Any, missing: Any
) -> Placement:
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
    order = period_order(bins)
    ordered = bins[order]
    for option, edge in _strays(ordered):
        if {"start": start, "end": end}[option] is None:
            raise _stray_error(column, ticks, clock, option, edge)
    first = int(ordered[0]) if opening is None else _bin_at(clock, opening)
    last = int(ordered[-1]) if closing is None else _bin_before(clock, closing)
    check_length(last - first + 1)

    ordered -= first
    cover = Cover(clock, ticks[order], ordered, clock.starts(np.arange(first, last + 2)))
    times = clock.times(np.arange(first, last + 1))
    kept = np.ones(len(times), bool)
    if len(times) > 1 and cover.last_is_partial(closing):
        notes.append(
            f"The last period, {times[-1]}, is covered only in part, and was left out with its "
            f"{cover.events[-1]:,} rows. "
            f'If it is whole, give end="{last_moment(times[-1], clock.step, are_whole(ticks))}".'
        )
        warn(notes[-1])
        times, kept[-1] = times[:-1], False
    unrecorded = mark_missing(missing, clock, first, len(times))
    kept[: len(times)] &= ~unrecorded
    if ignored := cover.events[: len(times)][unrecorded].sum():
        notes.append(f"{ignored:,} rows in the periods named by missing= were left out.")
    if clock.zone is not None:
        skipped = ((clock.zone.lengths(cover.edges) == 0) & ~cover.occupied)[: len(times)]
        unrecorded |= skipped
        notes += ["The hour that the clock skips in spring counts as not recorded."] * bool(
            skipped.any()
        )
    rows = order if inside.all() else np.flatnonzero(inside)[order]
    partial_first = cover.first_is_partial(opening)
    return Placement(
        times, rows, kept.repeat(cover.events), cover, unrecorded, partial_first, notes
    )


def check_length(snapshots: int) -> None:
    """Refuse more snapshots than the limit, before any is made."""
    if snapshots > MAX_SNAPSHOTS:
        raise LimitError(
            f"That period gives {snapshots:,} snapshots, past the limit of {MAX_SNAPSHOTS:,}. "
            "Use a longer period, or narrow start= and end=."
        )


def spread(counts: Ints) -> tuple[Ints, Ints]:
    """Return, where each row gives so many events, each event's row and its number in that row."""
    if (total := int(counts.sum())) > MAX_SPREAD_EVENTS:
        raise LimitError(
            f"The rows would give {total:,} events, past the limit of {MAX_SPREAD_EVENTS:,}. "
            "For spells use a longer period, and for groups a smaller max_size=."
        )
    rows = np.repeat(np.arange(len(counts)), counts)
    return rows, np.arange(total) - (counts.cumsum() - counts)[rows]


def mark_missing(missing: Any, clock: Clock, first: int, length: int) -> Mask:
    """Mark the periods that overlap a time, a (from, through) pair, or any in a list of them."""
    marked = np.zeros(length, bool)
    for item in listed_missing(missing):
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


def _bin_at(clock: Clock, tick: Any) -> int:
    return int(clock.bins(np.array([tick]))[0])


def _bin_before(clock: Clock, tick: Any) -> int:
    return int(bins_before(clock, np.array([tick]))[0])


def _strays(bins: Ints) -> Iterator[tuple[str, int]]:
    """Yield "start" or "end", and the period beyond which some of these sorted rows are stray."""
    ends = np.flatnonzero(bins[1:] != bins[:-1])
    gaps = ends[bins[ends + 1] - bins[ends] > STRAY_GAP]
    for one_in, spans in STRAY_RULES:
        few = max(len(bins) // one_in, 1 if spans >= 1 and len(bins) > 4 else 0)
        long = gaps[bins[gaps + 1] - bins[gaps] > spans * (bins[-1 - few] - bins[few])]
        before, after = long[long < few], long[long >= len(bins) - 1 - few]
        if len(before):
            yield "start", bins[before[-1] + 1]
        if len(after):
            yield "end", bins[after[0]]


def _stray_error(
    column: pd.Series, ticks: np.ndarray, clock: Clock, option: str, edge: int
) -> DataError:
    bins = clock.bins(ticks)
    rows = np.flatnonzero(bins < edge if option == "start" else bins > edge)
    shown = ", ".join(f"{row_name(column, row)} ({column.iloc[row]})" for row in rows[:3])
    time = clock.times(np.array([edge]))[0]
    if option == "end":
        time = last_moment(time, clock.step, are_whole(ticks))
    elif isinstance(time, pd.Period):
        time = time.start_time.date()
    return DataError(
        f"{len(rows):,} of {len(bins):,} rows lie far {'before' if option == 'start' else 'after'} "
        f"the others, beyond {np.abs(bins[rows] - edge).min() - 1:,} empty periods: {shown}. "
        f'Correct them, or say what the data cover: {option}="{time}" leaves them out.'
    )
