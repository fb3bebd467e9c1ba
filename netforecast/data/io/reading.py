"""Reading a series from a file or a folder."""

from pathlib import Path
from typing import Any

import pandas as pd

from netforecast.data.build.attributes import with_node_table
from netforecast.data.build.events import series_from_events
from netforecast.data.build.options import EVENT_OPTIONS, EventOptions
from netforecast.data.io.archive import load
from netforecast.data.io.tables import (
    GRAPH_FILES,
    TABLE_OPTIONS,
    FilePath,
    as_path,
    kind_of,
    read_table,
    reading,
)
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice


def read_series(path: FilePath, **options: Any) -> GraphSeries:
    """Read a table of events, a folder with a graph file for each snapshot, or a saved series.

    A table is delimited text (also compressed), an Excel workbook or Parquet. A folder holds GML,
    GraphML, Pajek, ncol or edge-list files, which are read in natural order: g1, g2, ..., g10.

    Parameters
    ----------
    path : the file or the folder.
    encoding : the encoding of text files; UTF-8 by default.
    sep, header, sheet : a table's separator, whether it has a header, and a workbook's sheet,
        where the file leaves them in doubt.
    nodes : a table of node attributes, or its path.
    **options : those of `GraphSeries.from_events` or, for a folder, `GraphSeries.from_graphs`.

    Examples
    --------
    >>> from netforecast.data.examples import FOLDER
    >>> read_series(FOLDER / "college.csv.gz", period="M", end="2004-09").times[-1]
    Period('2004-09', 'M')
    """
    path = as_path(path)
    if kind_of(path) == ".nf":
        return _read_saved(path, options)
    nodes = options.pop("nodes", None)
    node_file = None if nodes is None or isinstance(nodes, pd.DataFrame) else as_path(nodes)
    if node_file is not None:
        nodes = read_table(node_file, encoding=options.get("encoding", "utf-8"), header=True)
    if path.is_dir():
        from netforecast.data.io.folders import read_folder  # This loads NetworkX.

        series = read_folder(path, options, node_file)
        spelling = EventOptions(decimal=options.get("decimal"))
    else:
        for name in options:
            check_choice("option", name, EVENT_OPTIONS + TABLE_OPTIONS)
        layout = {name: options.pop(name) for name in TABLE_OPTIONS if name in options}
        spelling = EventOptions.checked(options)
        series = _read_events(path, layout, spelling)
    if nodes is None:
        return series
    with reading(node_file or Path("nodes")):
        return with_node_table(series, nodes, spelling)


def _read_saved(path: Path, options: dict[str, Any]) -> GraphSeries:
    if options:
        raise OptionError(f"{path} is already cut into snapshots; leave out {', '.join(options)}.")
    series = load(path)
    if not isinstance(series, GraphSeries):
        raise DataError(f"{path} holds a {type(series).__name__}, not a series of graphs.")
    return series


def _read_events(path: Path, layout: dict[str, Any], options: EventOptions) -> GraphSeries:
    if kind_of(path) in GRAPH_FILES:
        raise DataError(f"{path} is one graph. Give the folder that holds one for each snapshot.")
    table = read_table(path, names=("source", "target"), **layout)
    with reading(path):
        if table.attrs.get("header") is False and options.time is None:
            table = _with_third_as_time(table)
        return series_from_events(table, options)


def _with_third_as_time(table: pd.DataFrame) -> pd.DataFrame:
    """Take a file without a header as source, target and time, unless its ids say otherwise."""
    remedy = 'Give the columns by number, such as source="1", target="2", time="4".'
    if table.shape[1] != 3:
        raise DataError(
            f"There are {table.shape[1]} columns, and no header to name the time. {remedy}"
        )
    first, second, third = (column.iloc[:10_000] for _, column in table.items())
    if not first.isin(second).any() and third.isin(second).mean() > 0.5:
        raise DataError(f"There is no header, and the time may be the first column. {remedy}")
    return table.set_axis(["source", "target", "time"], axis=1)
