"""Reading a folder with a graph file for each snapshot."""

import io
import re
import shlex
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd
import pyarrow as pa

from netforecast.data.garbage import collection_paused
from netforecast.data.io.cells import TEXT, as_integers
from netforecast.data.io.columns import encode_ids, find_column, matching_columns, parse_numbers
from netforecast.data.io.tables import (
    GRAPH_FILES,
    PARQUET,
    TABLE_OPTIONS,
    WORKBOOKS,
    kind_of,
    read_table,
    read_text,
    reading,
)
from netforecast.data.labels import SIDES, is_sided
from netforecast.data.periods import regular_times
from netforecast.data.series import GRAPH_OPTIONS, GraphSeries
from netforecast.errors import DataError, check_choice, warn
from netforecast.progress import track

BARE_LISTS = (".ncol", ".edges", ".edgelist", ".el", ".txt")
"""Edge lists whose first row is an edge, unless it holds the usual names of columns."""
EDGE_LISTS = (*BARE_LISTS, ".csv", ".tsv", *WORKBOOKS, *PARQUET)
FOLDER_OPTIONS = (*GRAPH_OPTIONS, *TABLE_OPTIONS, "source", "target", "decimal", "nodes")
NAMED_BY = "netforecast: named by"
YEAR = r"(?:1[89]|20)\d\d"
MONTH = re.compile(r"(?i)(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")


@collection_paused()
def read_folder(folder: Path, options: dict[str, Any], ignore: Path | None = None) -> GraphSeries:
    """Read a folder's graph files, but for `ignore`, in natural order: g1, g2, ..., g10."""
    for name in options:
        check_choice("option for a folder of graphs", name, FOLDER_OPTIONS)
    with reading(folder):
        files, others = _list_files(folder, ignore)
    graphs = [read_graph(file, options) for file in track(files, "Reading")]
    _refuse_mixed_naming(files, graphs)
    graphs = _with_typed_labels(graphs, bool(options.get("bipartite")))
    chosen: dict[str, Any] = {"times": _times_in_names(files)} | {
        k: options[k] for k in GRAPH_OPTIONS if k in options
    }
    if kind_of(files[0]) in EDGE_LISTS:  # These do not say whether they are directed.
        chosen["directed"] = bool(chosen.get("directed"))
    series = GraphSeries.from_graphs(graphs, **chosen)
    notes = [f"The snapshots are the files {_listed(files)}, in that order."]
    notes += [f"Files not read: {_listed(others)}."] if others else []
    return replace(series, notes=(*series.notes, *notes))


def natural_order(name: str) -> list[Any]:
    """Give a sort key that compares the numbers in a name by their value."""
    parts = re.split(r"(\d+)", name.casefold())
    return [[int(part) if i % 2 else part for i, part in enumerate(parts)], name]


def _listed(files: list[Path]) -> str:
    names = [file.name for file in files]
    return ", ".join(names if len(names) < 6 else [*names[:3], "...", names[-1]])


def _list_files(folder: Path, ignore: Path | None) -> tuple[list[Path], list[Path]]:
    files: list[Path] = []
    others: list[Path] = []
    for path in sorted(folder.iterdir(), key=lambda path: natural_order(path.name)):
        if path.name[0] in ".~" or (ignore is not None and path.samefile(ignore)):
            continue
        is_graph = kind_of(path) in GRAPH_FILES + EDGE_LISTS and not path.is_dir()
        is_note = path.name.lower().startswith(("readme", "license", "licence"))
        (files if is_graph and not is_note else others).append(path)
    if not files:
        raise DataError(
            f"No graph files are here. Their names end in {', '.join(GRAPH_FILES + EDGE_LISTS)}."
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


def _times_in_names(files: list[Path]) -> pd.Index | None:
    """Return the years or ISO dates in the files' names, if they are equally spaced."""
    found = [re.findall(rf"(?<!\d){YEAR}(?:-\d\d){{0,2}}(?!\d)", file.name) for file in files]
    if any(len(dates) != 1 for dates in found):
        return None
    try:
        return regular_times([int(d) if d.isdigit() else d for (d,) in found], len(files))[0]
    except DataError:
        warn(f"The dates of {_listed(files)} are not equally spaced; they count as steps 0, 1, ...")
        return None


def read_graph(path: Path, options: dict[str, Any]) -> nx.Graph:
    """Read one graph file, by its suffix."""
    if kind_of(path) in EDGE_LISTS:
        given = {name: options[name] for name in TABLE_OPTIONS if name in options}
        read = partial(read_table, path, names=(*SIDES, "weight"))
        table = read(**given)
        named = "source" in options or all(matching_columns(table.columns, side) for side in SIDES)
        if not named and kind_of(path) in BARE_LISTS:
            table = read(**{"header": False, **given})
        with reading(path):
            return _from_edge_list(table, options)
    # NetworkX's parsers let many kinds of error through on a broken file.
    with reading(
        path, nx.NetworkXError, SyntaxError, ValueError, LookupError, AttributeError, TypeError
    ):
        text = read_text(path, options.get("encoding", "utf-8"))
        return {".gml": _from_gml, ".graphml": _from_graphml}.get(kind_of(path), _from_pajek)(text)


def _from_edge_list(table: pd.DataFrame, options: dict[str, Any]) -> nx.Graph:
    graph = nx.MultiDiGraph()
    if table.empty:
        return graph
    columns = [find_column(table, role, options.get(role)) for role in SIDES]
    for name in matching_columns(table.columns, "time"):
        if table[name].nunique() > 1:
            raise DataError(
                f"Column {name!r} holds several times, but each file of a folder is one snapshot. "
                "Join the files into one table of events, and read that with period=."
            )
    codes, labels = encode_ids(*columns)
    ends = [labels[end].tolist() for end in codes]
    if options.get("bipartite"):
        ends = [[(side, name) for name in end] for side, end in zip(SIDES, ends, strict=True)]
    if (weight := options.get("weight")) in (None, "count"):
        graph.add_edges_from(zip(*ends, strict=True))
    else:
        amounts = parse_numbers(find_column(table, "weight", weight), options.get("decimal"))
        graph.add_weighted_edges_from(zip(*ends, amounts.tolist(), strict=True), weight)
    return graph


def _from_gml(text: str) -> nx.Graph:
    # NetworkX refuses parallel edges unless the file declares them, which igraph's never do.
    if not re.search(r"\bmultigraph\s+1", text):
        text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _named_by(nx.parse_gml(text, label=None), ("label", "name"))


def _from_graphml(text: str) -> nx.Graph:
    graph = nx.read_graphml(io.StringIO(text.lstrip()))
    # igraph numbers the nodes n0, n1, ... anew in each file, and keeps their names apart.
    numbered = all(re.fullmatch(r"n\d+", node) for node in graph)
    return _named_by(graph, ("name", "label", "id")) if numbered else graph


def _named_by(graph: nx.Graph, attributes: tuple[str, ...]) -> nx.Graph:
    for attribute in attributes:
        names = nx.get_node_attributes(graph, attribute)
        if names and len(set(names.values())) == len(graph):
            for data in graph.nodes.values():
                del data[attribute]
            graph.graph[NAMED_BY] = attribute
            return nx.relabel_nodes(graph, names)
    return graph


def _refuse_mixed_naming(files: list[Path], graphs: list[nx.Graph]) -> None:
    """Refuse files of which only some name their nodes, so that none could be matched."""
    ways = {g.graph.get(NAMED_BY): file for file, g in zip(files, graphs, strict=True) if len(g)}
    if None in ways and (attribute := next(filter(None, ways), None)):
        unnamed = graphs[files.index(ways[None])]
        if nx.get_node_attributes(unnamed, attribute):
            raise DataError(
                f"Nodes are matched by their {attribute!r} in {ways[attribute].name}, but in "
                f"{ways[None].name} some share or lack one. Give each node its own."
            )


def _from_pajek(text: str) -> nx.Graph:
    """Read Pajek's sections; NetworkX's parser needs every vertex listed, and reads only one."""
    names: dict[str, str] = {}
    links: dict[str, list[tuple[str, str, dict[str, float]]]] = {"*arcs": [], "*edges": []}
    section = ""
    for number, line in enumerate(text.split("\n"), 1):
        fields = [] if line.startswith("%") else shlex.split(line) if '"' in line else line.split()
        if fields and fields[0].startswith("*"):
            section = fields[0].lower()
            if section == "*vertices":
                names = {str(i): str(i) for i in range(1, int(fields[1]) + 1)}
        elif fields and section == "*vertices" and fields[0] in names:
            names[fields[0]] = fields[min(1, len(fields) - 1)]
        elif len(fields) > 1 and section in links and fields[0] in names and fields[1] in names:
            weight = float(fields[2]) if fields[2:] and not fields[2].isalpha() else 1.0
            links[section].append((names[fields[0]], names[fields[1]], {"weight": weight}))
        elif fields:
            raise DataError(
                f"Line {number} is no vertex, arc or edge of a Pajek file: {line[:80]!r}."
            )
    if len(set(names.values())) < len(names) or not section:
        raise DataError("A Pajek file needs a section *Vertices, with a different name for each.")
    graph = nx.MultiDiGraph() if links["*arcs"] else nx.MultiGraph()
    graph.add_nodes_from(names.values())
    graph.add_edges_from(links["*arcs"] + links["*edges"])
    if links["*arcs"]:
        graph.add_edges_from((b, a, data) for a, b, data in links["*edges"])
    return graph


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
