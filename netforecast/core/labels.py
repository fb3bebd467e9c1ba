"""Between users' labels and a forecast's codes, newcomers included."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask, Pairs
from netforecast.data.graph_maker import GraphMaker
from netforecast.data.keys import contains, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError

if TYPE_CHECKING:
    import networkx as nx

LabelledPairs: TypeAlias = Iterable[tuple[Hashable, Hashable]] | pd.DataFrame


def pair_ends(pairs: LabelledPairs) -> tuple[list[Hashable], list[Hashable]]:
    """Split (source, target) labels, or a table with such columns, into sources and targets."""
    if isinstance(pairs, pd.DataFrame) and {"source", "target"} <= set(pairs):
        pairs = zip(pairs["source"], pairs["target"], strict=True)
    listed = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2 for pair in listed):
        raise DataError("Give a list of (source, target) pairs, such as [('a', 'b')].")
    return [pair[0] for pair in listed], [pair[1] for pair in listed]


def pairs_by_label(series: GraphSeries, pairs: LabelledPairs) -> Pairs:
    """Pack pairs of known nodes, in the order given."""
    return series.pair(*map(series.codes, pair_ends(pairs)))


def can_link(series: GraphSeries, pairs: Pairs, new_sides: Ints | None = None) -> Mask:
    """Tell which pairs are neither loops, nor within one side, nor marked as impossible."""
    (source, target), possible = unpack(pairs), ~contains(series.impossible, pairs)
    if series.sides is None:
        return possible & (source != target)
    sides = series.sides if new_sides is None else np.r_[series.sides, new_sides]
    return possible & (sides[source] != sides[target])


def labels_with_newcomers(series: GraphSeries, new_sides: Ints) -> pd.Index:
    """Append new-1, new-2, ... to the series' labels, skipping names that are taken."""
    if len(new_sides) == 0:
        return series.labels
    known = series.labels.tolist()
    taken = {label[1] for label in known} if series.bipartite else set(known)
    free = (name for i in itertools.count(1) if (name := f"new-{i}") not in taken)
    names: list[Hashable] = list(itertools.islice(free, len(new_sides)))
    if series.sides is not None:
        side_names = [known[int(np.argmax(series.sides == side))][0] for side in (0, 1)]
        names = [(side_names[side], name) for side, name in zip(new_sides, names, strict=True)]
    return pd.Index(known + names, dtype=object, tupleize_cols=False)


class FutureGraphs:
    """Builds a series' future graphs in NetworkX, with the known nodes' last attributes."""

    def __init__(self, series: GraphSeries) -> None:
        self._series = series
        attributes, name = series.attributes_at(len(series) - 1), "new"
        while name in attributes:  # The mark of the newcomers must not overwrite a user's column.
            name += "_"
        self._maker = GraphMaker(attributes.rename(columns={"new": name}), series.directed)

    def build(
        self, new_sides: Ints, codes: Ints, edges: Pairs, edge_data: dict[str, np.ndarray]
    ) -> nx.Graph:
        """Build the graph on some rising codes, and mark which of its nodes are new."""
        labels = labels_with_newcomers(self._series, new_sides)
        graph = self._maker.build(labels, codes, edges, edge_data)
        marks = (codes >= self._series.n_nodes).tolist()
        for (_, attributes), new in zip(graph.nodes(data=True), marks, strict=True):
            attributes["new"] = new
        return graph
