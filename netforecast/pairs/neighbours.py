"""How close two nodes are through the neighbours that they share."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import pack
from netforecast.data.series import GraphSeries
from netforecast.pairs.ranking import largest
from netforecast.pairs.sparse import (
    adjacency,
    entries,
    pruned_product,
    scale_columns,
    strongest,
)

_NEIGHBOURS = 16
# A node with a few ties, all to hubs, has its likeliest partners far down those hubs' lists.
_WIDE, _WIDE_FROM = 120, 3
_LEAST_PER_NODE = 4
_MOST_PER_NODE = 24


class Neighbourhoods:
    """Each node's strongest neighbours in one weighted graph on the first n nodes of a series.

    Directions are ignored. In a bipartite series, two steps lead back to the same side, so the
    paths have three. A path u-z-v has the strength w(u, z) w(z, v) / sqrt(1 + strength of z).
    """

    def __init__(self, series: GraphSeries, pairs: Pairs, weights: Floats, n: int) -> None:
        self._series = series
        self._graph = adjacency(pairs, weights, n)
        self._last_step = strongest(self._graph, _NEIGHBOURS)
        # A path through a hub says little about its two ends.
        self._through = through = 1 / np.sqrt(1 + self._graph @ np.ones(n))
        self._first_steps = scale_columns(self._last_step, through)
        if series.bipartite:
            similar = pruned_product(self._first_steps, self._last_step, _NEIGHBOURS)
            self._first_steps = scale_columns(similar, through)

    def around(self, nodes: Ints, keep: int) -> Pairs:
        """Return (node, other) for the ends of each node's strongest paths, and of longer ones."""
        first = self._first_steps[nodes]
        near = pruned_product(first, self._last_step, keep // 3)
        near = near + pruned_product(strongest(first, _WIDE_FROM), self._wide_step, keep)
        if not self._series.bipartite:
            stepping = scale_columns(strongest(near, _NEIGHBOURS), self._through)
            near = near + pruned_product(stepping, self._last_step, keep // 6)
        rows, others, _ = entries(near)
        return pack(nodes[rows], others)

    @cached_property
    def _wide_step(self) -> csr_array:
        return strongest(self._graph, _WIDE)

    def closest(self, count: int) -> Pairs:
        """Return up to about `count` unlinked pairs with the strongest paths, some repeated."""
        per_node = np.clip(
            4 * count // max(self._graph.shape[0], 1), _LEAST_PER_NODE, _MOST_PER_NODE
        )
        paths = pruned_product(self._first_steps, self._last_step, int(per_node), self._graph)
        source, target, strength = entries(paths)
        best = largest(np.where(source == target, 0.0, strength), count)
        return both_ways(self._series, source[best], target[best])


def both_ways(series: GraphSeries, source: Ints, target: Ints) -> Pairs:
    """Pack pairs of nodes, in each direction if the series has directions."""
    if series.directed:
        return np.concatenate([pack(source, target), pack(target, source)])
    return series.pair(source, target)
