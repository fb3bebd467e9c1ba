"""Between users' labels and a forecast's codes, newcomers included."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask, Pairs
from netforecast.data.keys import unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError

if TYPE_CHECKING:
    import networkx as nx


def pairs_by_label(
    series: GraphSeries, pairs: Iterable[tuple[Hashable, Hashable]] | pd.DataFrame
) -> Pairs:
    """Pack (source, target) labels, or a table with such columns, in the order given."""
    if isinstance(pairs, pd.DataFrame) and {"source", "target"} <= set(pairs):
        pairs = zip(pairs["source"], pairs["target"], strict=True)
    listed = list(pairs) if isinstance(pairs, Iterable) else [pairs]
    if not all(isinstance(pair, tuple | list | np.ndarray) and len(pair) == 2 for pair in listed):
        raise DataError("Give a list of (source, target) pairs, such as [('a', 'b')].")
    return series.pair(*(series.codes(pair[end] for pair in listed) for end in (0, 1)))


def can_link(series: GraphSeries, pairs: Pairs) -> Mask:
    """Tell which pairs of known nodes are neither loops nor within one side."""
    source, target = unpack(pairs)
    if series.sides is None:
        return source != target
    return series.sides[source] != series.sides[target]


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


def forecast_graph(
    series: GraphSeries, labels: pd.Index, codes: Ints, edges: Pairs, data: dict[str, np.ndarray]
) -> nx.Graph:
    """Build a future graph in NetworkX, with the known nodes' last attributes."""
    node_data = pd.DataFrame({"new": codes >= series.n_nodes}, index=codes)
    if series.attributes is not None:
        known = series.attributes_at(len(series) - 1).astype(object)
        node_data = known.reindex(codes).assign(new=node_data["new"])
    return series.to_graph(labels, codes, node_data, edges, data)
