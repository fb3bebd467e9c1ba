"""The two ends of an edge: which nodes can be each, and whether they are known or new."""

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.series import GraphSeries
from netforecast.pairs.history import ends

AMONG_KNOWN, FROM_NEW, TO_NEW, AMONG_NEW = range(4)


def edge_kinds(
    series: GraphSeries, pairs: Pairs, known: int, new_sides: Ints | None = None
) -> Ints:
    """Number pairs by which ends are newcomers. Without a direction, the newer is the target."""
    source, target = ends(series, pairs, new_sides)
    return (source >= known) + 2 * (target >= known)


def by_end(series: GraphSeries, by_slot: Floats) -> Floats:
    """Lay out a value of each slot in two rows: of each node as a source, and as a target."""
    if series.sides is not None:
        return by_slot * (series.sides == np.arange(2)[:, None])
    return np.broadcast_to(by_slot.reshape(-1, series.n_nodes), (2, series.n_nodes))


def by_slot(series: GraphSeries, rows: Floats) -> Floats:
    """Add up amounts at each node as a source and as a target, unless directions part them."""
    return rows.ravel() if series.directed else rows.sum(axis=0)


def possible_edges(series: GraphSeries, known: Floats, new: Floats, sides: Floats) -> Floats:
    """Count the pairs of each kind among so many known nodes and newcomers.

    `sides` holds the share of the known nodes, and of the newcomers, that are targets in a
    bipartite series.
    """
    if series.bipartite:
        sources = known * (1 - sides[0]), new * (1 - sides[1])
        return np.array([s * t for t in (known * sides[0], new * sides[1]) for s in sources])
    among = [n * np.maximum(n - 1, 0) / (2 - series.directed) for n in (known, new)]
    return np.array([among[0], known * new * series.directed, known * new, among[1]])


def orders(series: GraphSeries) -> int:
    """Count the ways in which one pair can be written as a source and a target."""
    return 1 if series.directed or series.bipartite else 2


def fewest_nodes(series: GraphSeries, edges: Floats) -> Floats:
    """Return the fewest nodes that can hold so many edges."""
    if series.bipartite:
        return np.minimum(2 * np.sqrt(edges), 2 * edges)
    return np.minimum((1 + np.sqrt(1 + 4 * orders(series) * edges)) / 2, 2 * edges)
