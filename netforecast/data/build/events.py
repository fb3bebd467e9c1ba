"""From a table with a row for each event to a series of graphs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.build.attributes import NodeTable, with_node_table
from netforecast.data.build.covariates import PairTable, with_pair_table
from netforecast.data.build.options import EventOptions
from netforecast.data.build.parsing import Parsed, Retyping, with_parsed
from netforecast.data.build.placed_events import PlacedEvents
from netforecast.data.build.placement import place_events
from netforecast.data.build.spells import events_of_spells
from netforecast.data.build.waves import from_the_start
from netforecast.data.description import doubtful_ids
from netforecast.data.event_log import EventLog
from netforecast.data.io.columns import refuse_rows
from netforecast.data.labels import SIDES, label_index
from netforecast.data.periods import Clock, make_clock
from netforecast.data.records import Rows
from netforecast.data.series import GraphSeries
from netforecast.data.zones import Zone, has_zone
from netforecast.errors import DataError


def series_from_events(
    table: pd.DataFrame, options: EventOptions, retyped: Retyping = lambda rows: rows
) -> GraphSeries:
    """Cut a table of events, spells or groups, or one with a column a period, into snapshots."""
    return with_parsed(table, options, retyped, cut)


def with_tables(series: GraphSeries, options: EventOptions) -> GraphSeries:
    """Give a series of events its covariates, and keep their tables for nodes yet to come."""
    nodes = NodeTable.of(options.nodes, vars(options))
    pairs = PairTable.of(options.pairs, vars(options) | {"bipartite": series.bipartite})
    series = with_pair_table(with_node_table(series, nodes, options), pairs, options)
    assert series.log is not None
    log = replace(
        series.log, nodes=nodes and nodes.plain(options), pairs=pairs and pairs.plain(options)
    )
    return replace(series, log=log)


def clock_of_log(log: EventLog) -> Clock:
    """Return the clock that cuts a log, which is the local one where its zone is known."""
    options = EventOptions.among(log.options)
    clock: Any = make_clock(options.period, log.dated, options.unit)
    if options.zone is not None:
        return replace(clock, zone=Zone.named(options.zone, log.ticks))
    if log.offsets is not None:
        instants = log.ticks if log.in_utc else log.ticks - log.offsets
        return replace(clock, zone=Zone.observed(instants, log.offsets))
    return clock


def local_ticks(ticks: np.ndarray, in_utc: bool | None, clock: Clock) -> np.ndarray:
    """Turn instants into the times that the local clock showed."""
    return clock.zone.local(ticks) if in_utc and clock.zone is not None else ticks


def cut(parsed: Parsed) -> GraphSeries:
    """Cut a log into snapshots."""
    log, notes = parsed.log, list(parsed.notes)
    options, clock = EventOptions.among(log.options), clock_of_log(log)
    ticks, times = local_ticks(log.ticks, log.in_utc, clock), parsed.columns["time"]
    spells = None
    if log.ends is not None and log.ended is not None:
        ends = local_ticks(log.ends, log.ends_in_utc, clock)
        spells, ticks, options = events_of_spells(ticks, log.ended, ends, clock, options, notes)
        times = times.iloc[spells]
    placement = place_events(times, ticks, clock, options.start, options.end, options.missing)
    rows = placement.rows if spells is None else spells[placement.rows]

    ids, sources = log.ids[0], len(log.ids[0])
    source, target = log.source[rows], log.target[rows]
    if options.bipartite:
        ids = pd.Index(np.concatenate([each.to_numpy(object) for each in log.ids]), dtype=object)
        target = target + sources
    events = PlacedEvents(placement, source, target, placement.kept & (source != target))
    if not events.kept.any():
        roles = "source=, target=" if options.members is None else "members=, member_sep="
        raise DataError(f"No event joins two different nodes. Check {roles} and the times.")
    loops = int(np.count_nonzero(placement.kept & ~events.kept))
    arrivals = events.arrivals(len(ids))
    order, code, first_seen = from_the_start(*arrivals) if options.closed else arrivals
    directed = bool(options.directed and not options.bipartite)
    records = events.records(code, directed, _weights(parsed, rows, events.kept, options))
    repeats = parsed.repeats
    # Only events that share a record can repeat each other.
    if parsed.table is not None and len(records.pairs) < np.count_nonzero(events.kept):
        repeats = events.count_repeats(parsed.table)

    sides = (order >= sources).astype(np.int64) if options.bipartite else None
    covered = _marked(rows, len(log))
    return GraphSeries(
        times=placement.times,
        step=clock.step,
        labels=ids[order] if sides is None else _sided(ids[order], sides),
        first_seen=first_seen,
        records=records,
        missing=placement.missing,
        cumulative=bool(options.cumulative),
        directed=directed,
        sides=sides,
        partial_first=placement.partial_first,
        notes=(
            *_set_aside(options, loops, repeats),
            *_clock_notes(clock, options, has_zone(times)),
            *notes,
            *doubtful_ids(ids[:sources]),
            *doubtful_ids(ids[sources:]),
            *placement.notes,
        ),
        zone=clock.zone,
        log=log if covered.all() else log.select(covered).without_unused_ids(),
    )


def _marked(rows: Rows, length: int) -> Mask:
    mask = np.zeros(length, bool)
    mask[rows] = True
    return mask


def _weights(parsed: Parsed, rows: Rows, kept: Mask, options: EventOptions) -> Floats | None:
    """Return each event's amount; those that do not count need none."""
    log = parsed.log
    if log.weights is None:
        return None if options.weight is None else np.ones(len(kept))
    weights = log.weights[rows]
    if (unreadable := kept & ~np.isfinite(weights)).any():
        bad = _marked(np.arange(len(log))[rows][unreadable], len(log))
        remedy = "Write a plain number there, or delete the row."
        refuse_rows(parsed.columns["weight"], bad, "no readable number", remedy, unusable=True)
    return weights


def _sided(ids: pd.Index, sides: Ints) -> pd.Index:
    return label_index(zip((SIDES[side] for side in sides), ids, strict=True))


def _clock_notes(clock: Clock, options: EventOptions, zoned: bool) -> list[str]:
    if clock.zone is not None:
        return [f"Periods follow the clock of {options.zone or 'the times as they are written'}."]
    note = (
        "Times with a zone were cut into periods in UTC, unless all are midnights; zone= names "
        "another clock."
    )
    return [note] * zoned


def _set_aside(options: EventOptions, loops: int, repeats: int) -> list[str]:
    notes = []
    has_directions = options.members is None or options.source is not None
    if has_directions and not options.directed and not options.bipartite:
        notes.append("Directions were set aside; directed=True keeps them.")
    if loops and not has_directions:
        notes.append(f"{loops:,} groups have one member, and so no pair.")
    elif loops:
        notes.append(
            f"{loops:,} loops, rows from a node to itself, were dropped. If sources and targets "
            "are separate sets, bipartite=True keeps them."
        )
    if repeats and options.duplicates == "drop":
        notes.append(
            f'{repeats:,} exactly repeated rows were dropped; duplicates="keep" counts them.'
        )
    elif repeats:
        notes.append(
            f'{repeats:,} exactly repeated rows count as events; duplicates="drop" drops them.'
        )
    return notes
