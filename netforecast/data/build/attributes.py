"""Node attributes, fixed or by time, from a table."""

from collections.abc import Hashable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from netforecast.arrays import Ints
from netforecast.data.build.options import EventOptions
from netforecast.data.io.columns import (
    find_column,
    id_column,
    match_ids,
    matching_columns,
    plain_name,
    refuse_rows,
)
from netforecast.data.io.files import File, locate, reading
from netforecast.data.io.roles import as_nodes
from netforecast.data.io.tables import Table, read_table
from netforecast.data.io.times import DATES
from netforecast.data.labels import label_index
from netforecast.data.periods import period_edges
from netforecast.data.series import GraphSeries
from netforecast.data.slicing import without_unused_categories
from netforecast.data.zones import are_instants
from netforecast.errors import DataError, warn

PLAIN = EventOptions()


def read_attribute_file(
    option: str, path: Any, keys: tuple[str, ...], options: Mapping[str, Any]
) -> Table:
    """Read the file that `nodes=` or `pairs=` names, in the spelling of the events."""
    if not isinstance(path, str | PathLike):
        raise DataError(f"{option}= takes a table or its path, not a {type(path).__name__}.")
    spelling = {name: options[name] for name in ("encoding", "decimal") if name in options}
    return read_table(path, keys, header=True, **spelling)


@dataclass(frozen=True)
class NodeTable:
    """A table of attributes, with the name of its column of ids and its file if it had one."""

    frame: pd.DataFrame
    key: Hashable | None = None
    file: File | None = None

    @classmethod
    def of(cls, nodes: Any, options: Mapping[str, Any]) -> "NodeTable | None":
        """Take what `nodes=` was given, reading a file in the spelling that the options give."""
        if nodes is None or isinstance(nodes, cls):
            return nodes
        if isinstance(nodes, pd.DataFrame):
            return cls(nodes)
        table = read_attribute_file("nodes", nodes, ("node",), options)
        with reading(locate(nodes)):
            return cls(*as_nodes(table, {"time_format": options.get("time_format")}), locate(nodes))

    def named(self) -> AbstractContextManager[None]:
        """Name the table in what goes wrong with it."""
        return reading(self.file or "nodes")

    def ids_and_times(self) -> tuple[pd.Series, pd.Series | None]:
        """Return the column of ids and, if the attributes change, that of times."""
        if self.frame.empty:
            raise DataError("The node table is empty. It needs a row of attributes for each node.")
        ids = node_column(self.frame, self.key)
        return ids, find_column(self.frame, "time") if _is_dated(self.frame, ids) else None

    def plain(self, options: EventOptions) -> pd.DataFrame:
        """Return the table with its keys called "node" and "time", so that others can join it."""
        ids, times = self.ids_and_times()
        keys = (
            {"node": ids} if times is None else {"node": ids, "time": plain_times(times, options)}
        )
        own = [column.name for column in (ids, times) if column is not None]
        values = self.frame.drop(columns=own, errors="ignore").reset_index(drop=True)
        return values.assign(**{name: key.reset_index(drop=True) for name, key in keys.items()})


def plain_times(times: pd.Series, options: EventOptions) -> pd.Series:
    """Parse a table's times into a column that means the same under any spelling."""
    parsed = pd.Series(options.parse_times(times))
    in_utc = parsed.dtype.kind == "M" and are_instants(times, options.unit, options.time_format)
    return parsed.dt.tz_localize("UTC") if in_utc else parsed


def with_node_table(series: GraphSeries, nodes: Any, options: EventOptions = PLAIN) -> GraphSeries:
    """Give a series the attributes in a table with a row for each node, or each node and time."""
    if (table := NodeTable.of(nodes, vars(options))) is None:
        return series
    with table.named():
        return _with_attributes(series, table, options)


def _with_attributes(series: GraphSeries, nodes: NodeTable, options: EventOptions) -> GraphSeries:
    table, (ids, times) = nodes.frame, nodes.ids_and_times()
    side = next((table[c] for c in table if plain_name(c) == "side" and series.bipartite), None)
    codes = node_codes(series, ids, side)
    if (codes < 0).all():
        raise DataError(
            f"No id of the node table, such as {ids.tolist()[:3]}, is among the series' nodes, "
            f"such as {series.labels[:3].tolist()}. Call its column of ids 'node'."
        )
    if (
        not matching_columns([ids.name], "node")
        and nodes.key is not None
        and match_ids(pd.Series([ids.name]), series.labels)[0] >= 0
    ):
        raise DataError("The node table has no header. Add one, such as: node,title")
    keys = [column.name for column in (ids, times, side) if column is not None]
    values = pd.DataFrame(
        {name: blank_as_missing(table[name]) for name in table if name not in keys},
        index=table.index,
    ).reset_index(drop=True)
    attributes, notes = rows_by_time(series, "node", codes, ids, times, values, options)
    described = attributes.index.unique("code")
    if series.attributes is not None:
        attributes = _joined(
            series.attributes.drop(columns=values.columns, errors="ignore"), attributes
        )
    if unknown := ids[codes < 0].nunique():
        notes.append(f"{unknown:,} nodes of the node table are in no snapshot, and were left out.")
        warn(notes[-1])
    if bare := series.n_nodes - len(described):
        notes.append(f"{bare:,} nodes have no row in the node table.")
    return replace(series, attributes=attributes, notes=(*series.notes, *notes))


def rows_by_time(
    series: GraphSeries,
    what: str,
    keys: Ints,
    ids: pd.Series,
    times: pd.Series | None,
    values: pd.DataFrame,
    options: EventOptions,
) -> tuple[pd.DataFrame, list[str]]:
    """Index the rows of nodes or pairs, -1 for neither, and tell of those that come too late."""
    parsed: Any = None if times is None else options.parse_times(times)
    if series.zone and times is not None and are_instants(times, options.unit, options.time_format):
        parsed = series.zone.local(parsed.view(np.int64)).view(DATES)
    ticks, since = _since(series, parsed, len(values))
    when = pd.DataFrame({"key": keys, "tick": ticks})
    distinct = ~pd.concat([when, values], axis=1, ignore_index=True).duplicated()
    if (conflicts := when.duplicated() & distinct & (keys >= 0)).any():
        remedy = f"Keep one row for each {what}, or for each {what} and time in a column 'time'."
        refuse_rows(ids, conflicts.to_numpy(), f"a {what} with two different rows", remedy)
    rows, notes = np.lexsort((ticks, keys, since)), []
    rows = rows[(keys[rows] >= 0) & (since[rows] < len(series))]
    if late := np.count_nonzero((keys >= 0) & (since >= len(series))):
        notes.append(
            f"{late:,} rows of the {what} table are dated after {series.times[-1]}, and were left "
            f"out. Values known in advance, up to the period forecast, go to forecast({what}s=)."
        )
        warn(notes[-1])
    return attribute_table(since[rows], keys[rows], values.iloc[rows]), notes


def attribute_table(since: Ints, codes: Ints, values: pd.DataFrame) -> pd.DataFrame:
    """Index rows as `GraphSeries.attributes` does, keeping a node's last in each snapshot."""
    table = values.set_axis(pd.MultiIndex.from_arrays([since, codes], names=["snapshot", "code"]))
    return without_unused_categories(table[~table.index.duplicated(keep="last")])


def _joined(own: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """Put two tables of attributes side by side, each row holding until its node's next."""
    index = own.index.union(added.index)

    def held(table: pd.DataFrame) -> pd.DataFrame:
        row = pd.Series(np.arange(len(table)), table.index).reindex(index).groupby("code").ffill()
        return table.reset_index(drop=True).reindex(row).set_axis(index)

    return pd.concat([held(own), held(added)], axis=1)


def node_column(table: pd.DataFrame, key: Hashable | None = None) -> pd.Series:
    """Return a table's ids: the column `key`, else one called "node" or "id", else the index."""
    if (name := id_column(table) if key is None else key) is not None:
        return find_column(table, "node", name)
    matches = matching_columns(table.columns, "node")
    if matches and isinstance(table.index, pd.RangeIndex) and table.index.name is None:
        return table[matches[0]]
    return pd.Series(label_index(table.index), table.index.to_flat_index(), name="index")


def blank_as_missing(column: pd.Series) -> pd.Series:
    """Read an attribute's blank text as missing."""
    return column.astype(object).where(column != "") if infer_dtype(column) == "string" else column


def _is_dated(table: pd.DataFrame, ids: pd.Series) -> bool:
    # A "year" beside ids that never repeat is an attribute, such as a year of birth.
    matches = [plain_name(name) for name in matching_columns(table.columns, "time")]
    return "time" in matches or (bool(matches) and bool(ids.duplicated().any()))


def _since(series: GraphSeries, times: np.ndarray | None, rows: int) -> tuple[np.ndarray, Ints]:
    if times is None:
        return np.zeros(rows), np.zeros(rows, np.int64)
    dated = times.dtype.kind == "M"
    if dated != isinstance(series.times, pd.PeriodIndex | pd.DatetimeIndex):
        raise DataError("The table's times and the series' must both be dates, or numbers.")
    ticks = times.view(np.int64) if dated else times
    return ticks, np.searchsorted(period_edges(series.times, series.step)[1:], ticks, "right")


def node_codes(series: GraphSeries, ids: pd.Series, side: pd.Series | None) -> Ints:
    """Return the code of each id, or -1; in a bipartite series, on its side if that is given."""
    if series.sides is None or all(isinstance(label, tuple) for label in ids):
        return match_ids(ids, series.labels)
    found = []
    for number, name in enumerate(("source", "target")):
        members = np.flatnonzero(series.sides == number)
        position = match_ids(ids, label_index(label[1] for label in series.labels[members]))
        here = position >= 0 if side is None else (position >= 0) & (side.map(plain_name) == name)
        found.append(np.where(here, members[position], -1))
    if (both := (found[0] >= 0) & (found[1] >= 0)).any():
        remedy = "Add a column 'side' that says source or target."
        refuse_rows(ids, both, "an id that is on both sides", remedy)
    return np.maximum(*found)
