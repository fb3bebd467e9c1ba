"""From a table with a row for each event to a series of graphs."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.attributes import with_node_table
from netforecast.data.columns import (
    SIDES,
    encode_ids,
    find_column,
    label_index,
    matching_columns,
    parse_numbers,
)
from netforecast.data.description import doubtful_ids
from netforecast.data.event_options import EventOptions
from netforecast.data.keys import order_of_arrival, pack, pack_edges
from netforecast.data.periods import make_clock
from netforecast.data.records import Records, Rows
from netforecast.data.series import GraphSeries
from netforecast.data.timeline import Timeline, place_events
from netforecast.data.times import ZONE, refuse_packed_dates
from netforecast.errors import DataError, OptionError

MIXER = 0x1E3779B97F4A7C15


def series_from_events(table: pd.DataFrame, options: EventOptions) -> GraphSeries:
    """Cut a table of events into snapshots."""
    columns = _find_columns(table, options)
    table = _without_row_names(table, columns)
    times = options.parse_times(columns["time"])
    dated = times.dtype.kind == "M"
    ticks = times.view(np.int64) if dated else times
    clock = make_clock(options.period, dated, options.unit)
    if not dated:
        refuse_packed_dates(columns["time"], times, clock.step)
    source, target, ids, sources = _encode_nodes(columns, options.bipartite)
    timeline = place_events(
        columns["time"], ticks, clock, options.start, options.end, options.missing
    )
    source, target = source[timeline.rows], target[timeline.rows]
    events = _Events(table, timeline, source, target, timeline.kept & (source != target))
    if not events.kept.any():
        raise DataError("No event joins two different nodes. Check source=, target= and the times.")
    loops = int(np.count_nonzero(timeline.kept & ~events.kept))
    repeats = events.repeats()
    if options.duplicates == "drop":
        events.kept[repeats] = False
    weights = events.weights(columns.get("weight"), options)

    order, code, first_seen = events.arrivals(len(ids))
    sides = (order >= sources).astype(np.int64) if options.bipartite else None
    labels = ids[order] if sides is None else _sided(ids[order], sides)
    directed = bool(options.directed and not options.bipartite)
    series = GraphSeries(
        times=timeline.times,
        step=clock.step,
        labels=labels,
        first_seen=first_seen,
        records=events.records(code, directed, weights),
        missing=timeline.missing,
        cumulative=bool(options.cumulative),
        directed=directed,
        sides=sides,
        partial_first=timeline.partial_first,
        notes=(
            *_set_aside(table, columns, options, loops, len(repeats)),
            *([] if options.bipartite else doubtful_ids(ids)),
            *timeline.notes,
        ),
    )
    if options.nodes is None:
        return series
    return with_node_table(series, options.nodes, options.parse_times, options.decimal)


@dataclass(frozen=True)
class _Events:
    """The timeline's rows, with their nodes' codes and whether they count.

    They are worked on in blocks, since fresh memory for whole columns costs more than the work.
    """

    table: pd.DataFrame
    timeline: Timeline
    source: Ints
    target: Ints
    kept: Mask

    def repeats(self) -> Ints:
        """Return the events that repeat an earlier one in every column of the table."""
        suspects = np.concatenate([*map(self._suspects, self.timeline.blocks(self.kept))])
        positions = pd.RangeIndex(len(self.table))[self.timeline.rows][suspects]
        chosen = np.zeros(len(self.table), bool)
        chosen[positions] = True
        # To take rows by position, Arrow would first join all the blocks of a column of text.
        rows = pd.DataFrame(dict(enumerate(c.array[chosen] for _, c in self.table.items())))
        suspects = suspects[positions.argsort()]
        try:
            return suspects[rows.duplicated()]
        except TypeError:  # Cells such as lists cannot be hashed.
            return suspects[rows.astype(str).duplicated()]

    def weights(self, column: pd.Series | None, options: EventOptions) -> Floats | None:
        """Return each event's amount; those that do not count need none."""
        if column is None:
            return None if options.weight is None else np.ones(len(self.kept))
        counted, weights = np.zeros(len(column), bool), np.zeros(len(column))
        counted[self.timeline.rows] = self.kept
        weights[counted] = parse_numbers(column[counted], options.decimal)
        return weights[self.timeline.rows]

    def arrivals(self, n: int) -> tuple[Ints, Ints, Ints]:
        """Return the `order_of_arrival` of the n nodes."""
        appearances = (
            (self.timeline.cover.snapshot[rows], nodes[rows])
            for rows in self.timeline.blocks(self.kept)
            for nodes in (self.source, self.target)
        )
        return order_of_arrival(n, appearances)

    def records(self, code: Ints, directed: bool, weights: Floats | None) -> Records:
        """Merge the events of each period and pair, with the nodes given their final codes."""
        cover = self.timeline.cover

        def unmerged(rows: Rows) -> Records:
            pairs = pack_edges(code[self.source[rows]], code[self.target[rows]], directed)
            amounts = None if weights is None else weights[rows]
            counts = np.ones(len(pairs))
            return Records(cover.snapshot[rows], pairs, counts, cover.lateness(rows), amounts)

        blocks = map(unmerged, self.timeline.blocks(self.kept))
        return Records.merge(blocks, len(self.kept))

    def _suspects(self, rows: Rows) -> Ints:
        """Return the few events whose cheap hash of the nodes and the time may not be their own."""
        hashes = pack(self.source[rows], self.target[rows])
        hashes *= MIXER
        hashes += self.timeline.cover.ticks[rows].view(np.int64)
        hashes *= MIXER
        hashes = (hashes >> 32).astype(np.uint32)
        ordered = np.sort(hashes)
        collisions = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(collisions) == 0:
            return np.zeros(0, np.int64)
        shift = max(32 - len(hashes).bit_length(), 8)
        collides = np.zeros(1 << (32 - shift), bool)
        collides[collisions >> shift] = True
        found = np.flatnonzero(collides.take(hashes >> shift))
        return rows.start + found if isinstance(rows, slice) else rows[found]


def _find_columns(table: pd.DataFrame, options: EventOptions) -> dict[str, pd.Series]:
    if not isinstance(table, pd.DataFrame):
        raise DataError(
            f"Events come as a pandas DataFrame, not a {type(table).__name__}. "
            "For a file use read_series, and for graphs GraphSeries.from_graphs."
        )
    if table.empty:
        raise DataError("The table has no rows. It needs one for each event.")
    roles = [*SIDES, "time"] + ["weight"] * (options.weight not in (None, "count"))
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
    nameless = name == "Unnamed: 0" or (name == "1" and table.attrs.get("header"))
    unused = all(column.name != name for column in columns.values())
    return table.iloc[:, 1:] if nameless and unused else table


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
    table: pd.DataFrame,
    columns: Mapping[str, pd.Series],
    options: EventOptions,
    loops: int,
    repeats: int,
) -> list[str]:
    notes = []
    if not options.directed and not options.bipartite:
        notes.append("Directions were set aside; directed=True keeps them.")
    used = [column.name for column in columns.values()]
    if unused := [repr(name) for name in table.columns if name not in used]:
        notes.append(
            f"Columns not used: {', '.join(unused)}; weight= sums one as the edges' amounts."
        )
    if loops:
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
