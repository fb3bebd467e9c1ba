"""Reading a series from a file or a folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from netforecast.data.build.attributes import NodeTable
from netforecast.data.build.covariates import PairTable
from netforecast.data.build.events import series_from_events, with_tables
from netforecast.data.build.options import EVENT_OPTIONS, EventOptions
from netforecast.data.build.parsing import Retyping
from netforecast.data.io.archive import load
from netforecast.data.io.files import File, FilePath, as_path, kind_of, locate, reading
from netforecast.data.io.gexf import read_gexf
from netforecast.data.io.roles import as_events
from netforecast.data.io.tables import GRAPH_FILES, TABLE_OPTIONS, Table, read_table
from netforecast.data.labels import SIDES
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice


def read_series(path: FilePath, **options: Any) -> GraphSeries:
    """Read a table of events, a folder with a file for each snapshot, or a saved series.

    A table is delimited text (also compressed or zipped), an Excel workbook, Parquet or dynamic
    GEXF. A folder, or a zip file of one, holds GML, GraphML, Pajek, edge lists or adjacency
    matrices, which are read in natural order: g1, g2, ..., g10.

    Parameters
    ----------
    path : the file or the folder.
    encoding : the encoding of text files; UTF-8 by default.
    sep, header, skip, sheet : a table's separator, whether it has a header, the number of lines
        to pass over first, and a workbook's sheet, where the file leaves them in doubt.
    matrix : whether a folder holds adjacency matrices, where its files leave that in doubt.
    members, member_sep : a column of lists and their separator, as in `GraphSeries.from_groups`.
    **options : those of `GraphSeries.from_events` or, for a folder, `GraphSeries.from_graphs`
        and `GraphSeries.from_matrices`.

    Examples
    --------
    >>> from netforecast.data.examples import FOLDER
    >>> read_series(FOLDER / "college.csv.gz", period="M", end="2004-09").times[-1]
    Period('2004-09', 'M')
    """
    if kind_of(as_path(path)) == ".nf":
        return _read_saved(as_path(path), options)
    file = locate(path)
    nodes = NodeTable.of(options.pop("nodes", None), options)
    pairs = PairTable.of(options.pop("pairs", None), options)
    if not file.is_dir():
        return _read_events(file, options | {"nodes": nodes, "pairs": pairs})
    from netforecast.data.io.folders import read_folder  # This loads NetworkX.

    return read_folder(file, options, nodes, pairs)


def _read_saved(path: Path, options: dict[str, Any]) -> GraphSeries:
    if options:
        raise OptionError(f"{path} is already cut into snapshots; leave out {', '.join(options)}.")
    series = load(path)
    if not isinstance(series, GraphSeries):
        raise DataError(f"{path} holds a {type(series).__name__}, not a series of graphs.")
    return series


def _read_events(path: File, options: dict[str, Any]) -> GraphSeries:
    table, spelling, retyped = read_event_table(path, options)
    with reading(path):
        series = series_from_events(table.frame, replace(spelling, decimal=table.decimal), retyped)
    assert series.log is not None
    # The decimal mark that this file showed need not be the next one's.
    kept = {name: value for name, value in series.log.options.items() if name != "decimal"}
    kept |= {name: options[name] for name in (*TABLE_OPTIONS, "decimal") if name in options}
    series = replace(
        series, notes=(*table.notes, *series.notes), log=replace(series.log, options=kept)
    )
    return with_tables(series, spelling)


def read_event_table(path: File, options: dict[str, Any]) -> tuple[Table, EventOptions, Retyping]:
    """Return a file's events, the options with any that it implies, and what types its rows."""
    for name in options:
        check_choice("option", name, EVENT_OPTIONS + TABLE_OPTIONS)
    spelling = EventOptions.among(options)
    if kind_of(path) in GRAPH_FILES:
        from netforecast.data.io.graph_files import read_graph_file

        read_graph_file(path, options.get("encoding", "utf-8"))  # It may name a better cause.
        raise DataError(f"{path} is one graph. Give the folder that holds one for each snapshot.")
    if kind_of(path) == ".gexf":
        with reading(path):
            table, implied = read_gexf(path)
        spelling = replace(spelling, **{k: v for k, v in implied.items() if k not in options})
    else:
        table = read_table(path, SIDES if spelling.members is None else ("members",), **options)
    with reading(path):
        table = as_events(table, options)

    def retyped(rows: pd.DataFrame) -> pd.DataFrame:
        return as_events(replace(table, frame=rows, has_header=True), options).frame

    return table, spelling, retyped
