"""Read igraph graphs that R has saved."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.garbage import collection_paused
from netforecast.r.bridge import TIME_LIMIT, call

if TYPE_CHECKING:
    import networkx as nx


def read_rds(
    path: str | PathLike[str], *, time_limit: float = TIME_LIMIT, **options: Any
) -> nx.Graph | GraphSeries:
    """Read a file written by R's `saveRDS`. This needs R, its igraph package and rpy2.

    One igraph graph gives a NetworkX graph, and so does the result of netseer's `predict_graph`.
    A list of graphs gives a series. Named vertices match by name; unnamed ones become 1..n.

    Parameters
    ----------
    time_limit : the seconds that R may take.
    options : for a list of graphs, those of `GraphSeries.from_graphs`.

    Examples
    --------
    >>> import netforecast as nf
    >>> series = nf.r.read_rds("graphs.rds", times=range(2001, 2021))  # doctest: +SKIP
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise DataError(f"There is no file {str(path)!r}. Check the path.")
    reply = call("read_graphs", ["igraph"], time_limit, path=str(file.resolve()))
    if reply.failure:
        raise DataError(
            f"Cannot read {file.name}, which should hold what saveRDS(graphs) writes. "
            + reply.failure
        )
    if "graph" in reply.values:
        return to_networkx(reply.values["graph"])
    return GraphSeries.from_graphs(map(to_networkx, reply.values["graphs"]), **options)


@collection_paused()
def to_networkx(description: Mapping[str, Any]) -> nx.Graph:
    """Build the graph that `describe_graph` in R/graphs.R has described."""
    import networkx as nx

    size, directed = (_listed(description[name])[0] for name in ("size", "directed"))
    nodes = _rows(description["node_data"], size)
    named = "name" in description["node_data"]
    labels = [row.pop("name", None) for row in nodes] if named else list(range(1, size + 1))
    if len(set(labels)) < size or None in labels:
        raise DataError("The vertices of an igraph graph share or lack names. Give each its own.")
    source, target = (
        [labels[position - 1] for position in _listed(description[end])]
        for end in ("source", "target")
    )
    pairs = set(map(tuple if directed else frozenset, zip(source, target, strict=True)))
    simple, multiple = (nx.DiGraph, nx.MultiDiGraph) if directed else (nx.Graph, nx.MultiGraph)
    graph = simple() if len(pairs) == len(source) else multiple()
    graph.graph["unnamed"] = not named
    graph.add_nodes_from(zip(labels, nodes, strict=True))
    edge_data = _rows(description["edge_data"], len(source))
    graph.add_edges_from(zip(source, target, edge_data, strict=True))
    return graph


def _listed(vector: Any) -> list[Any]:
    # reticulate turns a vector of length one into a scalar.
    return np.atleast_1d(np.array(vector, object)).tolist()


def _rows(columns: Any, count: int) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in dict(columns).items():
        for row, value in zip(rows, _listed(column), strict=True):
            if value is not None:
                row[name] = value
    return rows
