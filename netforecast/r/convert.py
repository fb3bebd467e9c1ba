"""The plain lists of R/convert.R to series and pandas objects, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from netforecast.core.labels import labels_with_newcomers
from netforecast.data.io.reading import read_series
from netforecast.data.keys import unpack
from netforecast.data.labels import SIDES, label_index
from netforecast.data.series import GraphSeries
from netforecast.garbage import collection_paused
from netforecast.r.rds import to_networkx

Described = Mapping[str, Any]


@collection_paused()
def build_series(data: Described, options: dict[str, Any]) -> GraphSeries:
    """Read R's data, with the defaults that R's own conventions imply."""
    value = data["value"]
    if data["kind"] == "file":
        return read_series(value, **options)
    if data["kind"] == "events":
        zones = [column["zone"] for column in value["columns"] if "zone" in column]
        implied = {"zone": zones[0]} if zones else {}
        return GraphSeries.from_events(build_table(value), **implied | options)
    if data["kind"] == "matrices":
        numbered = "nodes" not in options or bool(options.get("bipartite"))
        waves = [each and _matrix(each, numbered) for each in value]
        if isinstance(options.get("weight"), bool):
            options["weight"] = "weight" if options["weight"] else None
        return GraphSeries.from_matrices(waves, **options)
    given = [each for each in value if each]
    weighted = any("weight" in each["edge_data"]["names"] for each in given)
    sided = all(_has_sides(each["node_data"]) for each in given)
    options = {"weight": weighted and "weight", "bipartite": sided} | options
    options["weight"] = "weight" if options["weight"] is True else options["weight"] or None
    return GraphSeries.from_graphs([each and _graph(each) for each in value], **options)


def build_options(options: Any) -> dict[str, Any]:
    """Turn R's options into Python's, in which a vector of one value is that value."""
    built: dict[str, Any] = {}
    for name, described in dict(options).items():
        if described["kind"] == "table":
            built[name] = build_table(described)
            continue
        column = build_column(described)
        # A Date covers its day, as its text does.
        values = (column.astype(str) if described["kind"] == "date" else column).tolist()
        values = [tuple(each) if isinstance(each, list) else whole(each) for each in values]
        values = [v[0] if isinstance(v, tuple) and len(v) == 1 else v for v in values]
        built[name] = values[0] if len(values) == 1 and name != "times" else values
    return built


def whole(value: Any) -> Any:
    """Take a double such as the 1 of R's h = 1 for an integer."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def build_table(table: Described) -> pd.DataFrame:
    """Build a data frame, with its rows counted from 1 as error messages should name them."""
    frame = pd.DataFrame(dict(enumerate(map(build_column, table["columns"]))))
    return frame.set_axis(list(table["names"]), axis=1).set_axis(frame.index + 1)


def build_column(column: Described) -> pd.Series:
    """Build one vector, with NA as missing."""
    values = pd.Series(np.array(column["values"], float))
    match column["kind"]:
        case "text":
            levels = np.array([None, *column["levels"]], object)
            return pd.Series(levels[values.fillna(0).to_numpy(int)], dtype=object)
        case "logical":
            return values.astype(bool) if values.notna().all() else values.map({0: False, 1: True})
        case "date":
            return pd.to_datetime(values // 1, unit="D")
        case "time":
            instants = pd.to_datetime((values * 1e6).round(), unit="us", utc=True)
            return instants.dt.tz_convert(column["zone"])
        case "lists":
            cells, stops = build_column(column["cells"]).tolist(), values.cumsum().astype(int)
            rows = [
                cells[stop - int(size) : stop] for stop, size in zip(stops, values, strict=True)
            ]
            return pd.Series(rows, dtype=object)
    is_whole = ((values % 1 == 0) & (values.abs() <= 2**53)).all()
    return values.astype(np.int64) if is_whole else values


def _has_sides(vertices: Described) -> bool:
    columns = dict(zip(vertices["names"], vertices["columns"], strict=True))
    return "type" in columns and columns["type"]["kind"] == "logical"


def _graph(description: Described) -> Any:
    def lists(table: Described) -> dict[str, list[Any]]:
        frame = build_table(table).astype(object)
        return frame.where(frame.notna(), None).to_dict("list")

    return to_networkx(
        {**description, **{k: lists(description[k]) for k in ("node_data", "edge_data")}}
    )


def _matrix(description: Described, numbered: bool) -> Any:
    """Build a sparse matrix with `axes`, like a DataFrame's, from R's dimnames or positions."""
    rows, columns, values = (np.array(description["cells"][part]) for part in "ijx")
    shape = tuple(description["shape"])
    matrix = sparse.coo_array((values, (rows.astype(int) - 1, columns.astype(int) - 1)), shape)
    names = description["rows"], description["columns"]
    if any(names) or numbered:
        is_square = shape[0] == shape[1]
        matrix.axes = [
            label_index(own or (is_square and other) or range(1, size + 1))
            for own, other, size in zip(names, names[::-1], shape, strict=True)
        ]
    return matrix


def describe_table(table: pd.DataFrame) -> dict[str, Any]:
    """Describe a table, without its index, to `build_table` in R."""
    columns = [describe_column(column) for _, column in table.items()]
    return {"names": list(map(str, table.columns)), "columns": columns}


def describe_column(column: pd.Series) -> dict[str, Any]:
    """Describe a column as doubles, which R takes whole, and what they stand for."""
    if isinstance(column.dtype, pd.PeriodDtype):
        days = column.dt.start_time.to_numpy("datetime64[D]")
        return {"kind": "date", "values": days.astype(float)}
    if column.dtype.kind == "M":
        since = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
        return {"kind": "time", "values": since.dt.total_seconds().to_numpy()}
    content = infer_dtype(column)
    if content in ("boolean", "integer", "floating", "mixed-integer-float"):
        kind = "logical" if content == "boolean" else "number"
        return {"kind": kind, "values": column.to_numpy(float, na_value=np.nan)}
    codes, levels = pd.factorize(column)
    values = np.where(codes < 0, np.nan, codes + 1.0)
    return {"kind": "text", "values": values, "levels": list(map(str, levels))}


def names_of(labels: Sequence[Any], series: GraphSeries) -> pd.DataFrame:
    """Name nodes as igraph does: by text and, in a bipartite graph, a `type` true for targets."""
    if not series.bipartite:
        return pd.DataFrame({"name": [str(label) for label in labels]}, dtype=object)
    names = pd.Series([str(label[1]) for label in labels], dtype=object)
    types = np.array([label[0] == SIDES[1] for label in labels], bool)
    return pd.DataFrame({"name": names, "type": types})


def describe_graph(
    series: GraphSeries, new_sides: Any, nodes: Any, edges: Any, columns: Mapping[str, Any]
) -> dict[str, Any]:
    """Describe a future graph, given in codes, to `build_igraph` in R."""
    newcomers = labels_with_newcomers(series, new_sides)[series.n_nodes :]
    ends = np.searchsorted(nodes, np.column_stack(unpack(edges)).ravel())
    return {
        "directed": series.directed,
        "nodes": nodes + 1.0,
        "ends": ends + 1.0,
        "newcomers": describe_table(names_of(newcomers.tolist(), series)),
        "edge_data": describe_table(pd.DataFrame(columns)),
    }
