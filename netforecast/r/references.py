"""The graphs that users hand to the cross-check: the true one, and a forecast saved earlier."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from netforecast.arrays import Pairs
from netforecast.core.forecast import Forecast
from netforecast.core.labels import labels_with_newcomers
from netforecast.data.keys import pack, union
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.evaluation.graphs import check_graph
from netforecast.r.rds import read_rds

if TYPE_CHECKING:
    import networkx as nx

GraphSource: TypeAlias = "nx.Graph | Forecast | str | PathLike[str]"


def labelled(name: str, source: GraphSource, series: GraphSeries, time_limit: float) -> nx.Graph:
    """Return the graph under the series' own labels, which a file may have turned into text."""
    import networkx as nx

    from netforecast.data.io.folders import read_graph

    graph: Any = source.graph if isinstance(source, Forecast) else source
    from_file = isinstance(graph, str | PathLike)
    if from_file and Path(graph).suffix.lower() == ".rds":
        graph = read_rds(graph, time_limit=time_limit)
    elif from_file:
        graph = read_graph(Path(graph), {}).to_undirected()
    check_graph(name, graph, directed=False)
    by_text = {str(label): label for label in series.labels.tolist()}
    names = list(map(str, graph))
    if graph.graph.get("unnamed"):
        by_position = names == [str(i + 1) for i in range(len(names))]
    else:  # in a file, igraph calls unnamed vertices 0, 1, ... or n0, n1, ...
        numbered = all(text in (f"{i}", f"n{i}") for i, text in enumerate(names))
        by_position = from_file and numbered and by_text.keys().isdisjoint(names[:1])
    if by_position:
        newcomers = np.zeros(max(len(graph) - series.n_nodes, 0), np.int64)
        labels = dict(zip(graph, labels_with_newcomers(series, newcomers).tolist(), strict=False))
    else:
        labels = {node: by_text.get(str(node), node) for node in graph}
    return nx.relabel_nodes(graph, labels)


def coded(graph: nx.Graph, series: GraphSeries) -> Pairs:
    """Return a forecast graph's edges in the series' codes, with its newcomers after them."""
    known = series.labels.tolist()
    if absent := [label for label in known if label not in graph]:
        raise DataError(
            f"The reference lacks {len(absent):,} of the series' nodes, such as {absent[0]!r}. "
            "Give a forecast of this series, in a format that keeps nodes without edges."
        )
    code = {label: position for position, label in enumerate(dict.fromkeys([*known, *graph]))}
    ends = np.array([sorted((code[u], code[v])) for u, v in graph.edges()], np.int64)
    return union(pack(*ends.reshape(-1, 2).T))
