"""A user's graph and texts, as arrays in the order of the sorted labels."""

import numbers
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.citations.history import CitationHistory
from netforecast.data.io.archive import saveable
from netforecast.data.keys import pack_edges
from netforecast.data.labels import label_index, label_order
from netforecast.errors import DataError

Texts: TypeAlias = dict[Hashable, str] | pd.DataFrame
"""Each node's document, or a table of ready-made vectors indexed by node."""


@saveable
@dataclass(frozen=True, eq=False)
class WeightedEdges:
    """An undirected graph without loops: its nodes, and its sorted pairs with their weights.

    `text_only` lists the nodes that the user's graph lacked.
    """

    labels: pd.Index
    pairs: Pairs
    weights: Floats
    text_only: tuple[Hashable, ...] = ()


def check_graph(graph: Any) -> None:
    """Refuse anything but an undirected NetworkX graph."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise DataError(
            f"DetGP takes a CitationHistory or a NetworkX graph, not a {type(graph).__name__}. "
            "Give a snapshot such as series[-1], or networkx.from_pandas_edgelist(table)."
        )
    if graph.is_directed():
        raise DataError("DetGP cannot use directions. Give it graph.to_undirected().")


def citation_network(history: CitationHistory, text: Any, known: int = 0) -> tuple[Any, Any]:
    """Return the graph of a history's own papers, and `text` or else the words past `known` codes.

    Outside works are left out: they have no text, and would outnumber the papers many times.
    """
    import networkx as nx

    papers, among = np.flatnonzero(~history.outside), ~history.outside[history.cited]
    graph = nx.empty_graph(history.labels[papers].tolist())
    ends = (history.labels[codes[among]].tolist() for codes in (history.citing, history.cited))
    graph.add_edges_from(zip(*ends, strict=True))
    if text is None and not history.has_text:
        raise DataError(
            "DetGP needs texts, and the papers of this history have none. Give them a column "
            '"title" or "text", or pass texts or vectors by paper as text=.'
        )
    own = {node: history.text[i] for node, i in zip(graph, papers, strict=True) if i >= known}
    return graph, own if text is None else text


def read_graph(graph: Any, with_text: Iterable[Hashable]) -> WeightedEdges:
    """Code a NetworkX graph, and add the nodes that have only a text.

    Repeated edges count once, unless they have weights, which add up.
    """
    text_only = tuple(sorted(set(with_text).difference(graph), key=label_order))
    labels = sorted([*graph, *text_only], key=label_order)
    if not labels:
        raise DataError("The graph has no nodes, and there are no texts.")
    code = {label: position for position, label in enumerate(labels)}
    listed = [(code[u], code[v], w) for u, v, w in graph.edges(data="weight") if u != v]
    source, target = (np.array([edge[end] for edge in listed], np.int64) for end in (0, 1))
    keys = pack_edges(source, target, directed=False)
    pairs, which = np.unique(keys, return_inverse=True)
    weighted = any(edge[2] is not None for edge in listed)
    weights = _summed_weights(listed, which, labels) if weighted else np.ones(len(pairs))
    return WeightedEdges(label_index(labels), pairs, weights, text_only)


def _summed_weights(listed: list[tuple[int, int, Any]], which: Ints, labels: list[Any]) -> Floats:
    for u, v, weight in listed:
        if not isinstance(weight, numbers.Real) or not 0 < float(weight) < np.inf:
            raise DataError(
                f"The edge {(labels[u], labels[v])!r} has the weight {weight!r}. "
                "Give every edge a positive weight, or none of them one."
            )
    amounts = np.array([edge[2] for edge in listed], np.float64)
    order = np.argsort(amounts)  # So that the order of repeated edges cannot move their sum.
    return np.bincount(which[order], amounts[order])


def read_texts(text: Any) -> Texts:
    """Tell documents from ready-made vectors, and refuse what is neither."""
    if isinstance(text, pd.Series | pd.DataFrame) and text.index.has_duplicates:
        repeated = text.index[text.index.duplicated()].tolist()[0]
        raise DataError(f"The node {repeated!r} has two texts. Keep one, or join them.")
    if isinstance(text, pd.DataFrame):
        return _vectors(text.to_numpy(), label_index(text.index), text.columns)
    if not isinstance(text, Mapping | pd.Series):
        raise DataError(
            f"The texts must map each node to its document, as a dict or a Series does; "
            f"got a {type(text).__name__}."
        )
    texts = dict(text.items())
    if any(isinstance(value, np.ndarray | list | tuple) for value in texts.values()):
        return _vectors(list(texts.values()), label_index(texts), None)
    for node, value in texts.items():
        if not isinstance(value, str):
            if pd.isna(value) is not True:
                raise DataError(f"The text of node {node!r} is {value!r}, which is not a string.")
            texts[node] = ""
    return texts


def nodes_of(texts: Texts) -> list[Hashable]:
    """List the nodes that have a text."""
    return texts.index.tolist() if isinstance(texts, pd.DataFrame) else list(texts)


def _vectors(rows: Any, nodes: pd.Index, columns: pd.Index | None) -> pd.DataFrame:
    try:
        table = pd.DataFrame(np.array(rows, np.float32), nodes, columns)
    except (TypeError, ValueError) as error:
        raise DataError(
            "Ready-made text vectors must be numbers, equally many for each node. For documents, "
            'give one string a node, such as table["text"].'
        ) from error
    if not (finite := np.isfinite(table.to_numpy()).all(axis=1)).all():
        raise DataError(
            f"The vector of node {nodes[~finite].tolist()[0]!r} has a missing or infinite entry. "
            "Fill it in, or leave the node's vector out."
        )
    return table.rename(columns=str)
