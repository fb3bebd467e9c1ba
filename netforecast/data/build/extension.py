"""Adding later events to a series. They join its log, which is then cut anew."""

from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from netforecast.data.build.attributes import NodeTable
from netforecast.data.build.covariates import PairTable
from netforecast.data.build.events import clock_of_log, cut, local_ticks, with_tables
from netforecast.data.build.joining import joined, lack_amounts
from netforecast.data.build.options import EVENT_OPTIONS, EventOptions, listed_missing
from netforecast.data.build.parsing import Parsed, Retyping, with_parsed
from netforecast.data.build.placed_events import repeated_rows
from netforecast.data.build.recovery import recovered_log
from netforecast.data.description import listed_times
from netforecast.data.event_log import EventLog
from netforecast.data.io.columns import find_column
from netforecast.data.io.files import locate, reading
from netforecast.data.io.reading import read_event_table
from netforecast.data.io.tables import TABLE_OPTIONS
from netforecast.data.io.times import DATES
from netforecast.data.periods import make_clock, period_edges, period_of
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice, warn

FIXED = ("period", "cumulative", "directed", "bipartite", "closed", "zone")
"""The options that say what a series is. They may be repeated, but not changed."""
ONCE = ("start", "end", "missing", "nodes", "pairs")
"""The options that are not simply carried from one table to the next."""


def extended(series: GraphSeries, events: Any, overlap: str, given: dict[str, Any]) -> GraphSeries:
    """Do what `GraphSeries.extend` documents."""
    check_choice("value of overlap", overlap, ("refuse", "replace", "add"))
    for name in given:
        check_choice("option", name, EVENT_OPTIONS + TABLE_OPTIONS)
    held = series.log if series.log is not None else recovered_log(series)
    _check_fixed(series, held, given)
    lasting = {name: value for name, value in given.items() if name not in (*ONCE, *FIXED)}
    held = _usable(series, replace(held, options=held.options | lasting))
    options = {name: value for name, value in held.options.items() if name not in ONCE}
    options |= {name: given[name] for name in ("start", "end") if name in given}

    def add(table: Any, spelling: EventOptions, retyped: Retyping) -> GraphSeries:
        cut_anew = partial(_cut_anew, series, held, overlap, given)
        if not table.empty:
            return with_parsed(table, spelling, retyped, cut_anew)
        if not {"end", "missing", "nodes", "pairs"} & given.keys():
            warn("The table has no rows. If a period passed without events, say so with end=.")
        return cut_anew(None)

    if isinstance(events, str | PathLike):
        table, spelling, retyped = read_event_table(locate(events), options)
        with reading(locate(events)):
            if table.frame.empty:  # A failed export is no quiet week.
                role = "source" if spelling.members is None else "members"
                find_column(table.frame, role, getattr(spelling, role))
            longer = add(table.frame, replace(spelling, decimal=table.decimal), retyped)
    elif not isinstance(events, pd.DataFrame):
        raise DataError(
            f"extend takes a table of events or its path, not a {type(events).__name__}."
        )
    else:
        longer = add(events, EventOptions.among(options), lambda rows: rows)
    _warn_of_a_gap(series, longer)
    if held.whole_until is not None:  # Made-up rows cannot tell this.
        longer = replace(longer, partial_first=series.partial_first)
    return replace(with_tables(longer, _tables(held, options, given)), known=series.known)


def _check_fixed(series: GraphSeries, held: EventLog, given: dict[str, Any]) -> None:
    own, asked = EventOptions.among(held.options), EventOptions.among(given)
    if asked.period is not None:
        clock = make_clock(asked.period, held.dated, asked.unit or own.unit)
        asked = replace(asked, period=period_of(clock))
    for name in FIXED:
        ignored = name == "directed" and series.bipartite
        if name in given and getattr(asked, name) != getattr(own, name) and not ignored:
            raise OptionError(
                f"The series was read with {name}={getattr(own, name)!r}, which later events "
                "cannot change. Leave the option out, or read all the events again."
            )


def _cut_anew(
    series: GraphSeries, held: EventLog, overlap: str, given: dict[str, Any], new: Parsed | None
) -> GraphSeries:
    missing = listed_missing(held.options.get("missing"))
    missing += [each for each in listed_missing(given.get("missing")) if each not in missing]
    log, notes, end = held, [], given.get("end")
    if new is not None:
        added, notes = new.log, list(map(_of_the_last, new.notes))
        end = added.options.get("end")  # A table with a column for each period implies its end.
        if (start := given.get("start")) is not None:
            clock = clock_of_log(added)
            late = local_ticks(added.ticks, added.in_utc, clock) >= clock.span(start, "start")[0]
            new = new.select(late)
        log = joined(series, held, new, overlap) if len(new.log) else held
    log = replace(log, options=log.options | {"end": _end(log, held, end), "missing": missing})
    longer = cut(_as_parsed(log, len(new.log) if new else 0, notes))
    if series.zone is not None and longer.zone is None:
        raise DataError(
            "The series follows the clock of its times, and the new events have other offsets "
            'from UTC. Read all the events again with zone=, such as zone="Europe/Paris".'
        )
    return longer


def _of_the_last(note: str) -> str:
    return f"Of the rows added last, {note}" if note[:1].isdigit() else note


def _end(log: EventLog, held: EventLog, end: Any) -> Any:
    """Return the new end or, without one, the old one for as long as no event has passed it."""
    clock, before = clock_of_log(log), held.options.get("end")
    latest, latest_held = (
        local_ticks(each.ticks, each.in_utc, clock).max() for each in (log, held)
    )
    if end is None:
        return before if before is not None and latest < clock.span(before, "end")[1] else None
    if clock.span(end, "end")[1] <= latest_held:
        raise DataError(
            f"end={end!r} would drop events that the series holds. Give a later end, or slice it."
        )
    return end


def _as_parsed(log: EventLog, added: int, notes: list[str]) -> Parsed:
    """Give the log a column of times by which errors can name the new rows, which come last."""
    index = pd.RangeIndex(1 + added - len(log), 1 + added, name="new event")
    times = pd.Series(log.ticks.view(DATES) if log.dated else log.ticks, index, name="time")
    return Parsed(log, {"time": times}, None, 0, notes)


def _usable(series: GraphSeries, log: EventLog) -> EventLog:
    """Deal with unreadable amounts among the rows set aside, which needed none so far."""
    if log.weights is None:
        return log
    closing = period_edges(series.times, series.step)[-1]
    waiting = local_ticks(log.ticks, log.in_utc, clock_of_log(log)) >= closing
    if not (bad := waiting & lack_amounts(log)).any():
        return log
    said = f"{bad.sum():,} rows that were set aside in the partial last period have no amount"
    if log.options.get("unusable") != "drop":
        raise DataError(f'{said}. Give unusable="drop" to leave them out.')
    warn(f"{said}, and were left out.")
    return log.select(~bad)


def _warn_of_a_gap(series: GraphSeries, longer: GraphSeries) -> None:
    """Point out empty periods before the new events, as a file that was forgotten would leave."""
    empty = (np.bincount(longer.records.snapshot, minlength=len(longer)) == 0) & ~longer.missing
    gap = np.flatnonzero(empty[: longer.records.snapshot[-1]])
    if len(gap) and gap[0] >= len(series):
        warn(
            f"There are no events in {listed_times(longer.times[gap])}. If their table was "
            'forgotten, add it with overlap="add"; if they were not recorded, give missing=.'
        )


def _tables(held: EventLog, options: dict[str, Any], given: dict[str, Any]) -> EventOptions:
    """Join any new tables of covariates to those held."""
    frames = {"nodes": held.nodes, "pairs": held.pairs}
    for name, reader in ("nodes", NodeTable.of), ("pairs", PairTable.of):
        if (table := reader(given.get(name), options)) is None:
            continue
        with reading(table.file or name):
            old, new = frames[name], table.plain(EventOptions.among(options))
            if old is not None and set(old) != set(new):
                raise DataError(
                    f"The series' table has the columns {', '.join(map(str, old))}, and this one "
                    f"{', '.join(map(str, new))}. Give it the same."
                )
        both = pd.concat([old, new], ignore_index=True)
        frames[name] = both[~repeated_rows(both)]
    return EventOptions(nodes=frames["nodes"], pairs=frames["pairs"])
