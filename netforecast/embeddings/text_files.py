"""A network with texts, from a table of edges and a table of nodes."""

from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from netforecast.data.build.attributes import node_column
from netforecast.data.description import doubtful_ids
from netforecast.data.io.columns import encode_ids, find_column, parse_numbers, refuse_rows
from netforecast.data.io.files import reading
from netforecast.data.io.roles import as_edges, as_nodes
from netforecast.data.io.tables import read_table
from netforecast.errors import DataError, warn


def read_text_network(
    edge_file: Path,
    node_file: Path,
    *,
    text: str | None = None,
    source: str | None = None,
    target: str | None = None,
    weight: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
    **layout: Any,
) -> tuple[nx.Graph, pd.Series]:
    """Return the undirected graph and each node's text. The options are those of `read_series`."""
    options = {"source": source, "target": target, "decimal": decimal, **layout}
    table = read_table(edge_file, encoding=encoding, **options)
    with reading(edge_file):
        edges = as_edges(table, options).frame
        if edges.empty:
            raise DataError("There are no edges. Give a row for each, with its source and target.")
        ends = find_column(edges, "source", source), find_column(edges, "target", target)
        encode_ids(*ends)  # So that a blank id is blamed on this file.
        used = [column.name for column in ends]
        weights = None
        if weight == "count":
            weights = [1.0] * len(edges)
        elif weight is not None:
            column = find_column(edges, "weight", weight)
            weights = parse_numbers(column, table.decimal).tolist()
            used.append(column.name)
    if unused := [repr(name) for name in edges.columns if name not in used]:
        warn(f"Columns of the edges not used: {', '.join(unused)}; weight= reads one as amounts.")

    table = read_table(node_file, ("node",), encoding=encoding, header=True, decimal=decimal)
    with reading(node_file):
        nodes, key = as_nodes(table, {"text": text}, papers=True)
        ids, texts = (
            node_column(nodes, key),
            find_column(nodes, "text", text).astype("string").fillna(""),
        )
        (sources, targets, codes), labels = encode_ids(*ends, ids)
        rows = pd.DataFrame({"code": codes, "text": texts.to_numpy()})
        if (clashes := rows["code"].duplicated() & ~rows.duplicated()).any():
            refuse_rows(ids, clashes.to_numpy(), "a node with two texts", "Keep one row a node.")
    doubtful_ids(labels)
    rows = rows.drop_duplicates()
    graph = nx.MultiGraph()
    data = [{}] * len(edges) if weights is None else [{"weight": amount} for amount in weights]
    graph.add_edges_from(zip(labels[sources].tolist(), labels[targets].tolist(), data, strict=True))
    return graph, rows["text"].set_axis(labels[rows["code"]])
