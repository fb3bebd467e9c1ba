"""From a list of NetworkX or igraph graphs to a series."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.data.build.attributes import attribute_table
from netforecast.data.build.placement import check_length
from netforecast.data.garbage import collection_paused
from netforecast.data.io.columns import parse_numbers
from netforecast.data.keys import locate, order_of_arrival, pack, pack_edges
from netforecast.data.labels import SIDES, is_sided, label_index, label_order
from netforecast.data.periods import regular_times
from netforecast.data.records import Records
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, LimitError, check_choice
from netforecast.limits import MAX_ABSENCES
from netforecast.progress import track


@collection_paused()
def series_from_graphs(
    graphs: Iterable[Any],
    *,
    times: Iterable[Any] | None,
    cumulative: bool,
    directed: bool | None,
    bipartite: bool,
    weight: str | None,
) -> GraphSeries:
    """Code the nodes and edges of each graph; None stands for a snapshot that was not recorded."""
    check_choice("value of cumulative", cumulative, (False, True))
    check_choice("value of bipartite", bipartite, (False, True))
    listed = _as_networkx(graphs)
    snapshots = [nx.Graph() if graph is None else graph for graph in listed]
    has_directions = _has_directions(snapshots, directed) and not bipartite
    directed = has_directions and (directed is None or bool(directed))
    if bipartite:
        snapshots = [nx.relabel_nodes(graph, _sided_labels(graph)) for graph in snapshots]
    labels, first_seen, members, ends = _encode(snapshots)
    snapshot, (source, target) = _positions(ends), np.concatenate(ends).T
    kept = source != target
    pairs, counts = pack_edges(source, target, directed)[kept], np.ones(kept.sum())
    weights = None if weight is None else _weights(snapshots, weight)[kept]
    index, step = regular_times(times, len(snapshots))
    missing = np.array([graph is None for graph in listed])
    series = GraphSeries(
        times=index,
        step=step,
        labels=labels,
        first_seen=first_seen,
        records=Records.gather(snapshot[kept], pairs, counts, counts / 2, weights),
        missing=missing,
        cumulative=bool(cumulative),
        directed=directed,
        sides=np.array([SIDES.index(side) for side, _ in labels], int) if bipartite else None,
        absences=None if cumulative else _absences(members, first_seen, missing),
        attributes=_attributes(snapshots, members, skip="bipartite" if bipartite else None),
        notes=_set_aside(snapshots, has_directions and not directed, weight, (~kept).sum()),
    )
    return _as_increments(series) if cumulative else series


def _has_directions(graphs: list[nx.Graph], directed: bool | None) -> bool:
    check_choice("value of directed", directed, (None, False, True))
    kinds = {graph.is_directed() for graph in graphs if not nx.is_empty(graph)}
    if directed is None and len(kinds) > 1:
        raise DataError("Some graphs are directed and some not; directed=False reads all alike.")
    if directed and False in kinds:
        raise DataError("directed=True needs directed graphs, and some of these are undirected.")
    return True in kinds


def _encode(graphs: list[nx.Graph]) -> tuple[pd.Index, Ints, list[Ints], list[Ints]]:
    """Return the labels, their first snapshots, and the codes of each graph's nodes and edges."""
    labels = label_index(sorted(set(chain.from_iterable(graphs)), key=label_order))
    rank = {label: position for position, label in enumerate(labels)}

    def ranks(nodes: Iterable[Hashable]) -> Ints:
        return np.fromiter(map(rank.get, nodes), np.int64)

    members = [ranks(graph) for graph in graphs]
    ends = [ranks(chain.from_iterable(graph.edges())) for graph in track(graphs, "Reading graphs")]
    order, code, first_seen = order_of_arrival(len(labels), enumerate(members))
    return (
        labels[order],
        first_seen,
        [code[m] for m in members],
        [code[e].reshape(-1, 2) for e in ends],
    )


def _as_networkx(graphs: Iterable[Any]) -> list[nx.Graph | None]:
    if isinstance(graphs, nx.Graph | str | pd.DataFrame) or not isinstance(graphs, Iterable):
        raise DataError("Give a list of NetworkX or igraph graphs, oldest first.")
    listed = [_from_igraph(graph) if hasattr(graph, "get_edgelist") else graph for graph in graphs]
    check_length(len(listed))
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


def _positions(groups: list[Ints]) -> Ints:
    return np.repeat(np.arange(len(groups)), [len(group) for group in groups])


def _weights(graphs: list[nx.Graph], weight: str) -> Floats:
    edges = [(t, *edge) for t, graph in enumerate(graphs) for edge in graph.edges(data=weight)]
    if weight == "count":
        return np.ones(len(edges))
    for t, source, target, value in edges:
        if value is None:
            raise DataError(
                f"The edge {(source, target)!r} of graph {t} has no attribute {weight!r}. "
                "Give every edge one, or leave weight= out."
            )
    return parse_numbers(pd.Series([edge[3] for edge in edges], name=weight)).astype(np.float64)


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


def _absences(members: list[Ints], first_seen: Ints, missing: np.ndarray) -> Ints | None:
    recorded = np.flatnonzero(~missing)
    known = np.searchsorted(first_seen, recorded, "right")
    total = known.sum() - sum(map(len, members))
    if total > MAX_ABSENCES:
        raise LimitError(
            f"The graphs leave out earlier nodes {total:,} times, past the limit of "
            f"{MAX_ABSENCES:,}. Give the edges as one table of events, in which nodes stay."
        )
    absent = [
        pack(t, np.delete(np.arange(n), members[t]))
        for t, n in zip(recorded.tolist(), known, strict=True)
    ]
    return np.concatenate(absent) if total else None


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


def _as_increments(series: GraphSeries) -> GraphSeries:
    """Keep of each growing graph only what it adds to the one before."""
    records = series.records
    recorded = np.flatnonzero(~series.missing).tolist()
    added = np.ones(len(records.pairs), bool)
    weights = None if records.weights is None else records.weights.copy()
    for before, t in pairwise(recorded):
        old, new = records.rows(before, before + 1), records.rows(t, t + 1)
        position, found = locate(records.pairs[old], records.pairs[new])
        if not found.all():
            raise DataError(
                f"With cumulative=True each graph must hold the edges of the one before, and that "
                f"of {series.times[t]} lacks {(~found).sum():,}. Leave the option out."
            )
        rows = new.start + position
        added[rows] = False
        if weights is not None and records.weights is not None:
            weights[rows] -= records.weights[old]
            added[rows] = weights[rows] != 0
    return replace(series, records=replace(records, weights=weights).select(added))


def _set_aside(
    graphs: list[nx.Graph], directions: bool, weight: str | None, loops: int
) -> tuple[str, ...]:
    notes = ["Directions were set aside; directed=True keeps them."] * directions
    names = {
        name for graph in graphs for *_, data in islice(graph.edges(data=True), 1) for name in data
    }
    if unused := sorted(repr(name) for name in names - {weight}):
        notes.append(
            f"Edge attributes not used: {', '.join(unused)}; weight= reads one as amounts."
        )
    if loops:
        notes.append(f"{loops:,} loops, edges from a node to itself, were dropped.")
    return tuple(notes)
