"""Node attributes, fixed or by time, from a table."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from netforecast.arrays import Ints
from netforecast.data.build.options import EventOptions
from netforecast.data.io.columns import (
    find_column,
    match_ids,
    matching_columns,
    parse_numbers,
    plain_name,
    refuse_rows,
)
from netforecast.data.io.times import NUMBER
from netforecast.data.labels import label_index
from netforecast.data.periods import period_edges
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, warn

NO_NUMBER = r"(?:-|\.|#?n/?a|nan|null|none)?"


def with_node_table(series: GraphSeries, table: pd.DataFrame, options: EventOptions) -> GraphSeries:
    """Give a series the attributes in a table with a row for each node, or each node and time."""
    if not isinstance(table, pd.DataFrame):
        raise DataError(f"nodes= takes a table of attributes, not a {type(table).__name__}.")
    if table.empty:
        raise DataError(
            "The node table is empty. It needs ids and attributes, a row for each node."
        )
    ids = node_column(table)
    times = find_column(table, "time") if _is_dated(table, ids) else None
    side = next((table[c] for c in table if plain_name(c) == "side" and series.bipartite), None)
    codes = _node_codes(series, ids, side)
    if (codes < 0).all():
        raise DataError(
            f"No id of the node table, such as {ids.tolist()[:3]}, is among the series' nodes, "
            f"such as {series.labels[:3].tolist()}. Call its column of ids 'node'."
        )
    if (
        not matching_columns([ids.name], "node")
        and table.index.name == "line"
        and match_ids(pd.Series([ids.name]), series.labels)[0] >= 0
    ):
        raise DataError("The node table has no header. Add one, such as: node,title")
    keys = [column.name for column in (ids, times, side) if column is not None]
    values = pd.DataFrame(
        {name: typed_values(table[name], options.decimal) for name in table if name not in keys},
        index=table.index,
    ).reset_index(drop=True)
    parsed = None if times is None else options.parse_times(times)
    ticks, since = _since(series, parsed, len(table))
    when = pd.DataFrame({"code": codes, "tick": ticks})
    distinct = ~pd.concat([when, values], axis=1, ignore_index=True).duplicated()
    if (conflicts := when.duplicated() & distinct & (codes >= 0)).any():
        remedy = "Keep one row for each node, or for each node and time in a column 'time'."
        refuse_rows(ids, conflicts.to_numpy(), "a node with two different rows", remedy)

    rows = np.lexsort((ticks, codes, since))
    rows = rows[(codes[rows] >= 0) & (since[rows] < len(series))]
    attributes = attribute_table(since[rows], codes[rows], values.iloc[rows])
    notes = []
    if unknown := ids[codes < 0].nunique():
        notes.append(f"{unknown:,} nodes of the node table have no event, and were left out.")
        warn(notes[-1])
    if bare := series.n_nodes - len(np.unique(codes[rows])):
        notes.append(f"{bare:,} nodes have no row in the node table.")
    return replace(series, attributes=attributes, notes=(*series.notes, *notes))


def attribute_table(since: Ints, codes: Ints, values: pd.DataFrame) -> pd.DataFrame:
    """Index rows as `GraphSeries.attributes` does, keeping a node's last in each snapshot."""
    table = values.set_axis(pd.MultiIndex.from_arrays([since, codes], names=["snapshot", "code"]))
    return table[~table.index.duplicated(keep="last")]


def node_column(table: pd.DataFrame) -> pd.Series:
    """Return a table's ids: a column "node" or "id", else the index or a file's first column."""
    if table.columns.has_duplicates:
        raise DataError("Two columns of the node table have the same name. Rename one.")
    matches = matching_columns(table.columns, "node")
    if proper := [name for name in matches if plain_name(name) != "name"]:
        return find_column(table[proper], "node")
    if table.index.name == "line":
        return table.iloc[:, 0]
    if matches and isinstance(table.index, pd.RangeIndex) and table.index.name is None:
        return table[matches[0]]
    return pd.Series(label_index(table.index), table.index.to_flat_index(), name="index")


def typed_values(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Read blank text as missing, and a file's column of nothing but numbers as numbers."""
    if infer_dtype(column) != "string":
        return column
    if column.index.name == "line":
        given = ~column.str.fullmatch(NO_NUMBER, case=False)
        # Codes such as 007 are categories.
        numeric = column.str.fullmatch(NUMBER.pattern) & ~column.str.match(r"0\d")
        if given.any() and numeric[given].all():
            numbers = pd.Series(parse_numbers(column[given], decimal), column.index[given])
            return numbers.reindex(column.index)
        if 2 * numeric.sum() > given.sum():
            value = column[given & ~numeric].iloc[0]
            warn(f"The attribute {column.name!r} is read as categories, as {value!r} is no number.")
    return column.astype(object).where(column != "")


def _is_dated(table: pd.DataFrame, ids: pd.Series) -> bool:
    # A "year" beside ids that never repeat is an attribute, such as a year of birth.
    matches = [plain_name(name) for name in matching_columns(table.columns, "time")]
    return "time" in matches or (bool(matches) and bool(ids.duplicated().any()))


def _since(series: GraphSeries, times: np.ndarray | None, rows: int) -> tuple[np.ndarray, Ints]:
    if times is None:
        return np.zeros(rows), np.zeros(rows, np.int64)
    dated = times.dtype.kind == "M"
    if dated != isinstance(series.times, pd.PeriodIndex | pd.DatetimeIndex):
        raise DataError("The node table's times and the series' must both be dates, or numbers.")
    ticks = times.view(np.int64) if dated else times
    return ticks, np.searchsorted(period_edges(series.times, series.step)[1:], ticks, "right")


def _node_codes(series: GraphSeries, ids: pd.Series, side: pd.Series | None) -> Ints:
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
