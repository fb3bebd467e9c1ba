"""Reading a folder with a file for each snapshot."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import networkx as nx
import pyarrow as pa

from netforecast.data.build.attributes import NodeTable
from netforecast.data.build.covariates import PairTable
from netforecast.data.build.waves import evenly_spaced
from netforecast.data.description import doubtful_ids
from netforecast.data.io.cells import TEXT, as_integers
from netforecast.data.io.columns import (
    encode_ids,
    find_column,
    matching_columns,
    parse_numbers,
    unused_columns,
)
from netforecast.data.io.files import File, data_files, kind_of, reading
from netforecast.data.io.graph_files import NAMED_BY, read_graph_file
from netforecast.data.io.matrices import are_matrices, as_matrix
from netforecast.data.io.roles import as_edges
from netforecast.data.io.tables import (
    BARE_LISTS,
    GRAPH_FILES,
    PARQUET,
    TABLE_OPTIONS,
    WORKBOOKS,
    Table,
    read_table,
)
from netforecast.data.labels import SIDES, is_sided
from netforecast.data.periods import regular_times
from netforecast.data.series import GRAPH_OPTIONS, GraphSeries
from netforecast.errors import DataError, OptionError, check_choice, warn
from netforecast.garbage import collection_paused
from netforecast.progress import track

EDGE_LISTS = (*BARE_LISTS, ".csv", ".tsv", *WORKBOOKS, *PARQUET)
FOLDER_OPTIONS = (*GRAPH_OPTIONS, *TABLE_OPTIONS, *SIDES, "decimal", "matrix", "impossible")
YEAR = r"(?:1[89]|20)\d\d"
MONTH = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")


@collection_paused()
def read_folder(
    folder: File, options: dict[str, Any], nodes: NodeTable | None, pairs: PairTable | None
) -> GraphSeries:
    """Read a folder's files, but for its covariates, in natural order: g1, g2, ..., g10."""
    if "period" in options:
        raise OptionError(
            f"{folder} holds a file for each snapshot, so leave out period=. "
            "For a table of events, give that file itself, unzipped."
        )
    for name in options:
        check_choice("option for a folder of graphs", name, FOLDER_OPTIONS)
    with reading(folder):
        files, others = _list_files(folder, [table.file for table in (nodes, pairs) if table])
    chosen = {"times": _times_in_names(files), "nodes": nodes, "pairs": pairs}
    chosen |= {name: options[name] for name in GRAPH_OPTIONS if name in options}
    notes = [f"The snapshots are the files {_listed(files)}, in that order."]
    notes += [f"Files not read: {_listed(others)}."] if others else []
    if kind_of(files[0]) in GRAPH_FILES:
        graphs = [read_graph(file, options) for file in track(files, "Reading")]
        _refuse_mixed_naming(files, graphs)
        series = _from_graphs(graphs, chosen)
    else:
        series = _from_tables(files, options, chosen)
    return replace(series, notes=(*series.notes, *doubtful_ids(series.labels), *notes))


def read_graph(path: File, options: dict[str, Any]) -> nx.Graph:
    """Read one graph file or edge list, by its suffix."""
    if kind_of(path) in EDGE_LISTS:
        return _from_edge_list(path, read_table(path, **options), options)[0]
    return read_graph_file(path, options.get("encoding", "utf-8"), options.get("directed"))


def _from_tables(files: list[File], options: dict[str, Any], chosen: dict[str, Any]) -> GraphSeries:
    tables = {file: read_table(file, **options) for file in track(files, "Reading")}
    with reading(files[0]):
        matrices = are_matrices(list(tables.values()), options)
    if matrices:
        waves = [as_matrix(file, table, options) for file, table in tables.items()]
        return GraphSeries.from_matrices(waves, impossible=options.get("impossible"), **chosen)
    graphs, notes = zip(*(_from_edge_list(*each, options) for each in tables.items()), strict=True)
    # Edge lists do not say whether they are directed.
    series = _from_graphs(list(graphs), chosen | {"directed": bool(chosen.get("directed"))})
    return replace(series, notes=(*series.notes, *dict.fromkeys(sum(notes, ()))))


def _from_graphs(graphs: list[nx.Graph], chosen: dict[str, Any]) -> GraphSeries:
    typed = _with_typed_labels(graphs, bool(chosen.get("bipartite")))
    return GraphSeries.from_graphs(typed, **chosen)


def natural_order(name: str) -> list[Any]:
    """Give a sort key that compares the numbers in a name by their value."""
    parts = re.split(r"(\d+)", name.casefold())
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], name]


def _listed(files: list[File]) -> str:
    names = [file.name for file in files]
    return ", ".join(names if len(names) < 6 else [*names[:3], "...", names[-1]])


def _list_files(folder: File, ignore: list[File | None]) -> tuple[list[File], list[File]]:
    entries = sorted(data_files(folder), key=lambda path: natural_order(path.name))
    for path in (path for path in ignore if isinstance(path, Path)):
        entries = [e for e in entries if not (isinstance(e, Path) and e.samefile(path))]
    files = [e for e in entries if kind_of(e) in GRAPH_FILES + EDGE_LISTS and not e.is_dir()]
    files = [file for file in files if kind_of(file) != ".dat"] or files  # It may be anything.
    others = [entry for entry in entries if entry not in files]
    if not files:
        raise DataError(
            f"No graph files are here. Their names end in {', '.join(GRAPH_FILES + EDGE_LISTS)}"
            + (f", unlike {_listed(others)}." if others else ".")
        )
    if len(kinds := {kind_of(file): file for file in files}) > 1:
        raise DataError(
            f"The folder mixes formats, as in {_listed(list(kinds.values()))}. "
            "Keep only the snapshots in it, in one format."
        )
    months = {match[1].lower() for file in files if (match := MONTH.search(file.name))}
    day_first = any(re.search(r"(?<!\d)\d\d?[-._]\d\d?[-._]\d{4}", f.name) for f in files)
    years = [re.findall(rf"(?<!\d){YEAR}(?!\d)", file.name)[:1] for file in files]
    if len(months) > 1 or day_first or (all(years) and years != sorted(years)):
        raise DataError(
            f"The names {_listed(files)} do not sort by time. Number the files, "
            "or write their dates with the year first, as in 2020-01-31."
        )
    return files, others


def _times_in_names(files: list[File]) -> list[int | str] | None:
    """Return the years or ISO dates in the files' names, if they have a common step."""
    found = [re.findall(rf"(?<!\d){YEAR}(?:-\d\d){{0,2}}(?!\d)", file.name) for file in files]
    if any(len(dates) != 1 for dates in found):
        return None
    times: list[int | str] = [int(d) if d.isdigit() else d for (d,) in found]
    try:
        waves, spaced = evenly_spaced([*files], times)
        regular_times(spaced, len(waves))
    except DataError:
        warn(f"The dates of {_listed(files)} are not equally spaced; they count as steps 0, 1, ...")
        return None
    return times


def _from_edge_list(
    path: File, table: Table, options: dict[str, Any]
) -> tuple[nx.Graph, tuple[str, ...]]:
    """Return the graph, and notes on the lines and columns that it leaves out."""
    graph = nx.MultiDiGraph()
    if table.frame.empty:
        return graph, ()
    with reading(path):
        table = as_edges(table, options)
        frame = table.frame
        for name in matching_columns(frame.columns, "time"):
            if frame[name].nunique() > 1:
                raise DataError(
                    f"Column {name!r} holds several times, but each file of a folder is one "
                    "snapshot. Join the files into one table of events, and read that with period=."
                )
        columns = [find_column(frame, role, options.get(role)) for role in SIDES]
        codes, labels = encode_ids(*columns)
        ends = [labels[end].tolist() for end in codes]
        if options.get("bipartite"):
            ends = [[(side, name) for name in end] for side, end in zip(SIDES, ends, strict=True)]
        if (weight := options.get("weight")) in (None, "count"):
            graph.add_edges_from(zip(*ends, strict=True))
        else:
            columns.append(find_column(frame, "weight", weight))
            amounts = parse_numbers(columns[-1], table.decimal).tolist()
            graph.add_weighted_edges_from(zip(*ends, amounts, strict=True), weight)
    return graph, (*table.notes, *unused_columns(frame, columns))


def _refuse_mixed_naming(files: list[File], graphs: list[nx.Graph]) -> None:
    """Refuse files of which only some name their nodes, so that none could be matched."""
    ways = {g.graph.get(NAMED_BY): file for file, g in zip(files, graphs, strict=True) if len(g)}
    if None in ways and (attribute := next(filter(None, ways), None)):
        unnamed = graphs[files.index(ways[None])]
        if nx.get_node_attributes(unnamed, attribute):
            raise DataError(
                f"Nodes are matched by their {attribute!r} in {ways[attribute].name}, but in "
                f"{ways[None].name} some share or lack one. Give each node its own."
            )


def _with_typed_labels(graphs: list[nx.Graph], bipartite: bool) -> list[nx.Graph]:
    """Make the ids integers if all the files' are plain integers, and text otherwise."""
    ids: dict[str | None, dict[Any, str]] = {side: {} for side in (None, *SIDES)}
    for node in set().union(*graphs):
        side, name = node if is_sided(node) else (None, node)
        if bipartite and side is None and str(node).startswith(("source:", "target:")):
            side, name = node.split(":", 1)  # As `write_graph` spells a bipartite label.
        ids[side][node] = str(name)
    labels: dict[Any, Any] = {}
    for side, names in ids.items():
        typed = as_integers(pa.array(names.values(), TEXT)).to_pylist()
        labels |= {n: (side, name) if side else name for n, name in zip(names, typed, strict=True)}
    if all(node == label for node, label in labels.items()):
        return graphs
    return [nx.relabel_nodes(graph, labels) for graph in graphs]
