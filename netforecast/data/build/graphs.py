"""From a list of NetworkX or igraph graphs to a series."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.build.attributes import attribute_table
from netforecast.data.build.snapshots import Snapshot, series_from_snapshots
from netforecast.data.build.waves import evenly_spaced
from netforecast.data.io.columns import parse_numbers
from netforecast.data.labels import SIDES, is_sided
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, check_choice
from netforecast.garbage import collection_paused
from netforecast.progress import track


@collection_paused()
def series_from_graphs(
    graphs: Iterable[Any],
    *,
    times: Iterable[Any] | None,
    cumulative: bool,
    directed: bool | None,
    bipartite: bool,
    closed: bool,
    weight: str | None,
) -> GraphSeries:
    """Code the nodes and edges of each graph; None stands for a snapshot that was not recorded."""
    check_choice("value of bipartite", bipartite, (False, True))
    listed, times = evenly_spaced(_as_networkx(graphs), times)
    filled = [nx.Graph() if graph is None else graph for graph in listed]
    has_directions = _has_directions(filled, directed) and not bipartite
    directed = has_directions and (directed is None or bool(directed))
    if bipartite:
        filled = [nx.relabel_nodes(graph, _sided_labels(graph)) for graph in filled]
    snapshots = [
        None if listed[t] is None else _snapshot(t, graph, weight)
        for t, graph in enumerate(track(filled, "Reading graphs"))
    ]
    series, members = series_from_snapshots(
        snapshots,
        times=times,
        cumulative=cumulative,
        directed=directed,
        bipartite=bipartite,
        closed=closed,
    )
    return replace(
        series,
        attributes=_attributes(filled, members, skip="bipartite" if bipartite else None),
        notes=(*_set_aside(filled, has_directions and not directed, weight), *series.notes),
    )


def _has_directions(graphs: list[nx.Graph], directed: bool | None) -> bool:
    check_choice("value of directed", directed, (None, False, True))
    kinds = {graph.is_directed() for graph in graphs if not nx.is_empty(graph)}
    if directed is None and len(kinds) > 1:
        raise DataError("Some graphs are directed and some not; directed=False reads all alike.")
    if directed and False in kinds:
        raise DataError("directed=True needs directed graphs, and some of these are undirected.")
    return True in kinds


def _snapshot(t: int, graph: nx.Graph, weight: str | None) -> Snapshot:
    position = {node: i for i, node in enumerate(graph)}
    ends = np.fromiter(map(position.get, chain.from_iterable(graph.edges())), np.int64)
    weights = None if weight is None else _weights(t, graph, weight)
    return Snapshot(list(graph), ends.reshape(-1, 2), weights)


def _as_networkx(graphs: Iterable[Any]) -> list[nx.Graph | None]:
    if isinstance(graphs, nx.Graph | str | pd.DataFrame) or not isinstance(graphs, Iterable):
        raise DataError("Give a list of NetworkX or igraph graphs, oldest first.")
    listed = [_from_igraph(graph) if hasattr(graph, "get_edgelist") else graph for graph in graphs]
    for position, graph in enumerate(listed):
        if graph is not None and not isinstance(graph, nx.Graph):
            raise DataError(
                f"Item {position} is a {type(graph).__name__}, not a NetworkX or igraph graph."
            )
    if all(graph is None for graph in listed):
        raise DataError("There are no graphs. Give one for each snapshot, oldest first.")
    return listed


def _from_igraph(graph: Any) -> nx.Graph:
    key = next((key for key in ("_nx_name", "name") if key in graph.vs.attributes()), None)
    names = list(range(graph.vcount())) if key is None else graph.vs[key]
    if len(set(names)) < len(names) or None in names:
        raise DataError("The vertices of an igraph graph share or lack names. Give each its own.")
    result = nx.MultiDiGraph() if graph.is_directed() else nx.MultiGraph()
    for name, vertex in zip(names, graph.vs, strict=True):
        result.add_nodes_from([(name, {k: v for k, v in vertex.attributes().items() if k != key})])
    result.add_edges_from((names[e.source], names[e.target], e.attributes()) for e in graph.es)
    return result


def _weights(t: int, graph: nx.Graph, weight: str) -> Floats:
    edges = list(graph.edges(data=weight))
    if weight == "count":
        return np.ones(len(edges))
    for source, target, value in edges:
        if value is None:
            raise DataError(
                f"The edge {(source, target)!r} of graph {t} has no attribute {weight!r}. "
                "Give every edge one, or leave weight= out."
            )
    return parse_numbers(pd.Series([edge[2] for edge in edges], name=weight)).astype(np.float64)


def _sided_labels(graph: nx.Graph) -> dict[Hashable, Hashable]:
    labels: dict[Hashable, Hashable] = {}
    for node, data in graph.nodes(data=True):
        side = data.get("bipartite", data.get("type"))
        if is_sided(node):
            labels[node] = node
        elif side in (0, 1):
            labels[node] = (SIDES[int(side)], node)
        else:
            raise DataError(
                f"The node {node!r} has no side. Give it the attribute bipartite=0 or 1 "
                '("type" in igraph), or a label such as ("source", id) or ("target", id).'
            )
    for source, target in graph.edges():
        if labels[source][0] == labels[target][0]:  # type: ignore[index]
            raise DataError(
                f"The edge {(source, target)!r} lies within a side of a bipartite graph."
            )
    return labels


def _attributes(
    graphs: list[nx.Graph], members: list[Ints], skip: str | None
) -> pd.DataFrame | None:
    """Keep a row wherever a node's attributes change."""
    latest: dict[int, dict[str, Any]] = {}
    since, codes, rows = [], [], []
    for t, (graph, present) in enumerate(zip(graphs, members, strict=True)):
        for code, data in zip(present.tolist(), graph.nodes.values(), strict=True):
            row = data and {k: v for k, v in data.items() if np.isscalar(v) and k != skip}
            if row and row != latest.get(code):
                latest[code] = row
                since.append(t)
                codes.append(code)
                rows.append(row)
    if not rows:
        return None
    return attribute_table(np.array(since), np.array(codes), pd.DataFrame(rows)).sort_index()


def _set_aside(graphs: list[nx.Graph], directions: bool, weight: str | None) -> tuple[str, ...]:
    notes = ["Directions were set aside; directed=True keeps them."] * directions
    names = {
        name for graph in graphs for *_, data in islice(graph.edges(data=True), 1) for name in data
    }
    if unused := sorted(repr(name) for name in names - {weight}):
        notes.append(
            f"Edge attributes not used: {', '.join(unused)}; weight= reads one as amounts."
        )
    return tuple(notes)
