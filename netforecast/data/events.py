"""From a table with a row for each event to a series of graphs."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask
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
from netforecast.data.keys import pack
from netforecast.data.periods import make_clock
from netforecast.data.records import Records
from netforecast.data.series import GraphSeries
from netforecast.data.timeline import place_events
from netforecast.data.times import ZONE, parse_times, refuse_packed_dates
from netforecast.errors import DataError, OptionError, check_choice

MIXER = 0x1E3779B97F4A7C15


@dataclass(frozen=True, kw_only=True)
class EventOptions:
    """The options that `GraphSeries.from_events` documents."""

    source: Hashable | None = None
    target: Hashable | None = None
    time: Hashable | None = None
    period: Any = None
    cumulative: bool = False
    directed: bool = False
    bipartite: bool = False
    weight: Hashable | None = None
    start: Any = None
    end: Any = None
    missing: Any = None
    duplicates: str = "keep"
    nodes: pd.DataFrame | None = None
    unit: str | None = None
    dayfirst: bool | None = None
    time_format: str | None = None
    decimal: str | None = None

    @classmethod
    def checked(cls, options: Mapping[str, Any]) -> Self:
        """Refuse unknown options, and values that would be taken for others."""
        for name in options:
            check_choice("option", name, EVENT_OPTIONS)
        self = cls(**options)
        for name in ("cumulative", "directed", "bipartite"):
            check_choice(f"value of {name}", getattr(self, name), (False, True))
        check_choice("value of dayfirst", self.dayfirst, (None, False, True))
        check_choice("value of duplicates", self.duplicates, ("keep", "drop"))
        check_choice("decimal mark", self.decimal, (None, ".", ","))
        return self

    def parse_times(self, column: pd.Series) -> np.ndarray:
        """Read a column of times as these options spell them."""
        return parse_times(
            column,
            unit=self.unit,
            dayfirst=self.dayfirst,
            time_format=self.time_format,
            decimal=self.decimal,
        )


EVENT_OPTIONS = tuple(field.name for field in fields(EventOptions))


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
    source, target, labels, sides = _encode_nodes(columns, options.bipartite)
    timeline = place_events(
        columns["time"], ticks, clock, options.start, options.end, options.missing
    )

    kept = timeline.snapshot >= 0
    loops = kept & (source == target)
    repeats = kept & ~loops & _repeated_rows(table, source, target, ticks)
    kept &= ~loops & ~repeats if options.duplicates == "drop" else ~loops
    if not kept.any():
        raise DataError("No event joins two different nodes. Check source=, target= and the times.")
    rows = slice(None) if kept.all() else np.flatnonzero(kept)
    source, target, snapshot = source[rows], target[rows], timeline.snapshot[rows]
    counts = np.ones(len(source))
    weights = counts if options.weight is not None else None
    if "weight" in columns:
        weights = parse_numbers(columns["weight"].iloc[rows], options.decimal).astype(np.float64)

    order, code, first_seen = order_of_arrival(len(labels), snapshot, source, target)
    source, target = code[source], code[target]
    directed = bool(options.directed and not options.bipartite)
    if not directed:
        source, target = np.minimum(source, target), np.maximum(source, target)
    series = GraphSeries(
        times=timeline.times,
        step=clock.step,
        labels=labels[order],
        first_seen=first_seen,
        records=Records.gather(
            snapshot, pack(source, target), counts, timeline.lateness[rows], weights
        ),
        missing=timeline.missing,
        cumulative=bool(options.cumulative),
        directed=directed,
        sides=None if sides is None else sides[order],
        partial_first=timeline.partial_first,
        notes=(
            *_set_aside(table, columns, options, loops.sum(), repeats.sum()),
            *doubtful_ids(labels),
            *timeline.notes,
        ),
    )
    if options.nodes is None:
        return series
    return with_node_table(series, options.nodes, options.parse_times, options.decimal)


def order_of_arrival(n: int, snapshot: Ints, *appearances: Ints) -> tuple[Ints, Ints, Ints]:
    """Sort the nodes that appear by their first snapshot.

    Returns the old codes in their new order, each old code's new one, and the first snapshots.
    """
    never = np.iinfo(np.int64).max
    first = np.full(n, never)
    for nodes in appearances:
        np.minimum.at(first, nodes, snapshot)
    order = np.argsort(first, kind="stable")[: (first < never).sum()]
    code = np.full(n, -1)
    code[order] = np.arange(len(order))
    return order, code, first[order]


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
) -> tuple[Ints, Ints, pd.Index, Ints | None]:
    if not bipartite:
        (source, target), labels = encode_ids(columns["source"], columns["target"])
        return source, target, labels, None
    ((source,), sources), ((target,), targets) = (encode_ids(columns[side]) for side in SIDES)
    labels = label_index(
        (side, name) for side, ids in zip(SIDES, (sources, targets), strict=True) for name in ids
    )
    return source, target + len(sources), labels, np.repeat([0, 1], [len(sources), len(targets)])


def _repeated_rows(table: pd.DataFrame, source: Ints, target: Ints, ticks: np.ndarray) -> Mask:
    """Mark the rows that repeat an earlier one in every column."""
    # Whole rows are compared only where a cheap hash of the nodes and the time collides.
    hashes = pack(source, target)
    hashes *= MIXER
    hashes += ticks.view(np.int64)
    hashes *= MIXER
    hashes = (hashes >> 32).astype(np.uint32)
    ordered = np.sort(hashes)
    collisions = ordered[1:][ordered[1:] == ordered[:-1]]
    repeated = np.zeros(len(table), bool)
    if len(collisions):
        shift = max(32 - len(table).bit_length(), 8)
        collides = np.zeros(1 << (32 - shift), bool)
        collides[collisions >> shift] = True
        suspects = np.flatnonzero(collides.take(hashes >> shift))
        rows = table.iloc[suspects]
        try:
            repeated[suspects] = rows.duplicated()
        except TypeError:  # Cells such as lists cannot be hashed.
            repeated[suspects] = rows.astype(str).duplicated()
    return repeated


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
