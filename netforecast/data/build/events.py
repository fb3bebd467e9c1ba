"""From a table with a row for each event to a series of graphs."""

import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa

from netforecast.arrays import Ints
from netforecast.data.build.groups import events_of_groups
from netforecast.data.build.options import EventOptions
from netforecast.data.build.placed_events import PlacedEvents, repeated_rows
from netforecast.data.build.placement import place_events
from netforecast.data.build.spells import events_of_spells
from netforecast.data.build.waves import from_the_start
from netforecast.data.build.wide import events_of_periods, period_columns
from netforecast.data.description import doubtful_ids
from netforecast.data.io.columns import (
    UnusableRows,
    convention_of,
    encode_ids,
    find_column,
    matching_columns,
    unused_columns,
)
from netforecast.data.io.times import ZONE, refuse_packed_dates
from netforecast.data.labels import SIDES, label_index
from netforecast.data.periods import Clock, make_clock
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, warn


def series_from_events(
    table: pd.DataFrame,
    options: EventOptions,
    retyped: Callable[[pd.DataFrame], pd.DataFrame] = lambda rows: rows,
) -> GraphSeries:
    """Cut a table of events, spells or groups, or one with a column a period, into snapshots.

    `retyped` types a file's rows anew once some are left out, such as a "Total" among integer ids.
    """
    if not isinstance(table, pd.DataFrame):
        raise DataError(
            f"Events come as a pandas DataFrame, not a {type(table).__name__}. "
            "For a file use read_series, and for graphs GraphSeries.from_graphs."
        )
    if options.unusable == "drop" and not table.index.is_unique:
        table = table.reset_index(drop=True)
    notes: list[str] = []
    while True:
        try:
            return _cut(table, options, notes)
        except UnusableRows as error:
            usable = ~table.index.isin(error.rows)
            if not usable.any():
                raise
            if options.unusable != "drop":
                raise DataError(f'{error} Give unusable="drop" to leave such rows out.') from error
            notes.append(f"{(~usable).sum():,} unusable rows were left out: {error.cause}.")
            warn(notes[-1])
            table = retyped(table[usable])


def _cut(table: pd.DataFrame, options: EventOptions, dropped: list[str]) -> GraphSeries:
    if table.empty:
        raise DataError("The table has no rows. It needs one for each event.")
    periods = period_columns(table, options)
    columns = _find_columns(table, options, bool(periods))
    table = _without_row_names(table, columns)
    notes = [*dropped, *unused_columns(table, [*columns.values(), *periods])]
    # The events of one row are alike, so rows that give several are compared beforehand.
    repeats = 0
    if is_spread := bool(periods or {"members", "until"} & columns.keys()):
        repeated = repeated_rows(table)
        repeats = int(repeated.sum())
        if repeats and options.duplicates == "drop":
            columns = {role: column[~repeated] for role, column in columns.items()}
            periods = [column[~repeated] for column in periods]
    if periods:
        columns, options = events_of_periods(columns, periods, options, notes)
    if "members" in columns:
        columns = events_of_groups(columns, options, notes)
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow has freed.
    ticks, clock = _read_times(columns["time"], options)
    if "until" in columns:
        columns, ticks, options = events_of_spells(columns, ticks, clock, options, notes)
    source, target, ids, sources = _encode_nodes(columns, options.bipartite)
    pa.default_memory_pool().release_unused()
    placement = place_events(
        columns["time"], ticks, clock, options.start, options.end, options.missing
    )
    source, target = source[placement.rows], target[placement.rows]
    events = PlacedEvents(table, placement, source, target, placement.kept & (source != target))
    if not events.kept.any():
        ends = "members=, member_sep=" if "members" in columns else "source=, target="
        raise DataError(f"No event joins two different nodes. Check {ends} and the times.")
    loops = int(np.count_nonzero(placement.kept & ~events.kept))
    weights = events.weights(columns.get("weight"), options)
    arrivals = events.arrivals(len(ids))
    order, code, first_seen = from_the_start(*arrivals) if options.closed else arrivals
    directed = bool(options.directed and not options.bipartite)
    records = events.records(code, directed, weights)
    # Only events that share a record can repeat each other.
    if not is_spread and len(records.pairs) < np.count_nonzero(events.kept):
        repeats = len(rows := events.repeats())
        if repeats and options.duplicates == "drop":
            events.kept[rows] = False
            records = events.records(code, directed, weights)

    sides = (order >= sources).astype(np.int64) if options.bipartite else None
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
            *_set_aside(columns, options, loops, repeats),
            *notes,
            *doubtful_ids(ids[:sources]),
            *doubtful_ids(ids[sources:]),
            *placement.notes,
        ),
    )


def _find_columns(table: pd.DataFrame, options: EventOptions, wide: bool) -> dict[str, pd.Series]:
    roles = list(SIDES)
    if options.members is not None:
        roles = ["source"] * (options.source is not None) + ["members"]
    if not wide:
        roles += ["time"] + ["weight"] * (options.weight not in (None, "count"))
    if options.until is not None or "until" in convention_of(table.columns):
        roles.append("until")
    columns = {role: find_column(table, role, getattr(options, role)) for role in roles}
    if options.weight == "count" and (counts := matching_columns(table.columns, "count")):
        raise DataError(
            f'weight="count" could count the rows or sum the column {counts[0]!r}. To sum it, give '
            f'its number, weight="{list(table).index(counts[0]) + 1}"; to count rows, rename it.'
        )
    if len({column.name for column in columns.values()}) < len(columns):
        used = ", ".join(f"{role}={column.name!r}" for role, column in columns.items())
        raise OptionError(f"One column cannot play two roles: {used}.")
    return columns


def _without_row_names(table: pd.DataFrame, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Drop the nameless first column that R and pandas write, which would hide repeated rows."""
    name = table.columns[0]
    nameless = name == "Unnamed: 0" or (name == "1" and "2" not in table)
    unused = all(column.name != name for column in columns.values())
    return table.iloc[:, 1:] if nameless and unused else table


def _read_times(column: pd.Series, options: EventOptions) -> tuple[np.ndarray, Clock]:
    times = options.parse_times(column)
    dated = times.dtype.kind == "M"
    clock = make_clock(options.period, dated, options.unit)
    if not dated:
        refuse_packed_dates(column, times, clock.step)
    return times.view(np.int64) if dated else times, clock


def _encode_nodes(
    columns: Mapping[str, pd.Series], bipartite: bool
) -> tuple[Ints, Ints, pd.Index, int]:
    """Return the two ends' codes, each code's id, and how many codes a source could have."""
    if not bipartite:
        (source, target), ids = encode_ids(columns["source"], columns["target"])
        return source, target, ids, len(ids)
    ((source,), sources), ((target,), targets) = (encode_ids(columns[side]) for side in SIDES)
    both = np.concatenate([sources.to_numpy(object), targets.to_numpy(object)])
    return source, target + len(sources), pd.Index(both, dtype=object), len(sources)


def _sided(ids: pd.Index, sides: Ints) -> pd.Index:
    return label_index(zip((SIDES[side] for side in sides), ids, strict=True))


def _set_aside(
    columns: Mapping[str, pd.Series],
    options: EventOptions,
    loops: int,
    repeats: int,
) -> list[str]:
    notes = []
    has_directions = "members" not in columns or options.source is not None
    if has_directions and not options.directed and not options.bipartite:
        notes.append("Directions were set aside; directed=True keeps them.")
    if loops and "members" in columns and options.source is None:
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
    if re.search(ZONE, str(columns["time"].iloc[0])):
        notes.append("Times with a zone were cut into periods in UTC, unless all are midnights.")
    return notes
