"""From codes and arrays back to NetworkX."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Pairs
from netforecast.data.keys import unpack
from netforecast.garbage import collection_paused

if TYPE_CHECKING:
    import networkx as nx


class GraphMaker:
    """Builds graphs whose nodes have the attributes in a table, which has a row for each code."""

    def __init__(self, attributes: pd.DataFrame, directed: bool) -> None:
        self._directed, self._described = directed, len(attributes)
        self._columns = {
            name: (column.to_numpy(object), column.notna().to_numpy())
            for name, column in attributes.items()
        }

    @collection_paused()
    def build(
        self, labels: pd.Index, codes: Ints, edges: Pairs, edge_data: Mapping[str, np.ndarray]
    ) -> nx.Graph:
        """Build the graph on some rising codes. Those past the table's end get no attributes."""
        import networkx as nx

        names = labels.to_numpy(object)
        graph = nx.DiGraph() if self._directed else nx.Graph()
        graph.add_nodes_from(names[codes].tolist())
        described = codes[codes < self._described]
        for name, (values, known) in self._columns.items():
            nodes = zip(graph.nodes(data=True), values[described], strict=False)
            for (_, attributes), value in compress(nodes, known[described]):
                attributes[name] = value
        ends = [names[end].tolist() for end in unpack(edges)]
        rows = zip(*(column.tolist() for column in edge_data.values()), strict=True)
        data = [(dict(zip(edge_data, row, strict=True)) for row in rows)] if edge_data else []
        graph.add_edges_from(zip(*ends, *data, strict=True))
        return graph
