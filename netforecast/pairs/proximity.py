"""How near two nodes are in a weighted graph, by their paths of two and three steps."""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import stable_order, unpack
from netforecast.kernels import LEAN, kernel
from netforecast.pairs.history import node_sums
from netforecast.pairs.ranking import rising_order

STRONGEST = 10
"""Three-step paths follow only so many of a node's ties, so that no hub makes them quadratic."""


class Paths(NamedTuple):
    """Sums over the paths between pairs (u, v), where w is a tie's weight and s a node's total.

    Attributes
    ----------
    common : of w(u, z) w(z, v), a row for the recent weights and a row for the lasting ones.
    allocation : of w(u, z) w(z, v) / s(z), likewise; Zhou, Lü and Zhang's resource allocation.
    three_steps : of the products of w / sqrt(s s') along u-z-y-v, by the lasting weights.
        It is 0 for a pair with a tie of its own, which says more, and most pairs scored have one.
    """

    common: Floats
    allocation: Floats
    three_steps: Floats


class Proximity:
    """A graph on n nodes whose ties have two weights, recent and lasting. Directions are ignored.

    Attributes
    ----------
    strength : each node's total of either weight, shaped (2, n).

    Examples
    --------
    >>> from netforecast.data.keys import pack
    >>> square = Proximity(pack([0, 0, 1, 2], [1, 3, 2, 3]), np.ones((2, 4)), 4)
    >>> square.paths(pack([0, 0], [1, 2])).common[0]
    array([0., 2.], dtype=float32)
    """

    def __init__(self, pairs: Pairs, weights: Floats, n: int) -> None:
        weights = np.ascontiguousarray(weights, np.float32)
        order = rising_order(-np.add(*weights))
        self._degree = node_sums(pairs, n)
        self._start = np.zeros(n + 1, np.int64)
        self._degree.cumsum(out=self._start[1:])
        self._neighbour = np.empty(2 * len(pairs), np.int32)
        self._weight = np.empty((2 * len(pairs), 2), np.float32)
        totals = np.zeros((n, 2), np.float32)
        free = self._start[:-1].copy()
        _fill_rows(pairs, weights, order, free, self._neighbour, self._weight, totals)
        self.strength = totals.T
        self._inverse = 1 / np.maximum(totals, np.float32(1e-20))
        self._root = 1 / np.sqrt(1 + totals[:, 1])

    def paths(self, pairs: Pairs, strongest: int = STRONGEST) -> Paths:
        """Sum the paths of each pair, in a time that grows with its smaller degree."""
        source, target = unpack(pairs)
        busier = self._degree[source] >= self._degree[target]
        hub, other = np.where(busier, source, target), np.where(busier, target, source)
        sums = np.empty((5, len(pairs)), np.float32)
        graph = self._start, self._neighbour, self._weight, self._inverse, self._root
        spread = np.zeros_like(self._inverse), np.zeros_like(self._root)
        _sum_paths(*graph, hub, other, stable_order(hub), strongest, *spread, sums)
        return Paths(sums[:2], sums[2:4], sums[4])

    def two_step_walks(self, count: int, random: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw the ends of walks along the lasting weights.

        The chance of (u, v) is its lasting resource allocation over the sum of all strengths.
        """
        if count == 0:
            return self._neighbour[:0], self._neighbour[:0]
        edges = np.zeros(len(self._weight) + 1)
        edges[1:] = self._weight[:, 1]
        first = evenly(edges.cumsum(out=edges), count, random) - 1
        middle = self._start.searchsorted(first, "right")
        low, high = edges[self._start[middle - 1]], edges[self._start[middle]]
        second = edges.searchsorted(low + (high - low) * random.random(count), "right") - 1
        return self._neighbour[first], self._neighbour[np.minimum(second, len(edges) - 2)]


def evenly(cumulative: Floats, count: int, random: np.random.Generator) -> Ints:
    """Draw rising positions by their cumulative weights, one in each of so many equal strata."""
    points = (np.arange(count) + random.random(count)) * (cumulative[-1] / max(count, 1))
    return cumulative[:-1].searchsorted(points, "right")


@kernel(**LEAN)
def _fill_rows(
    pairs: Pairs,
    weights: Floats,
    order: Ints,
    free: Ints,
    neighbour: Ints,
    weight: Floats,
    totals: Floats,
) -> None:
    for tie in order:
        node, other = pairs[tie] >> 32, pairs[tie] & 0xFFFFFFFF
        for _ in range(2):
            neighbour[free[node]] = other
            for memory in range(2):
                weight[free[node], memory] = weights[memory, tie]
                totals[node, memory] += weights[memory, tie]
            free[node] += 1
            node, other = other, node


@kernel(**LEAN)
def _sum_paths(
    start: Ints,
    neighbour: Ints,
    weight: Floats,
    inverse: Floats,
    root: Floats,
    hubs: Ints,
    others: Ints,
    order: Ints,
    strongest: int,
    near: Floats,
    last_step: Floats,
    sums: Floats,
) -> None:
    # The busier end's ties are spread out once for all its pairs, and only the other's are walked.
    hub = -1
    for pair in order:
        if hubs[pair] != hub:
            if hub >= 0:
                for i in range(start[hub], start[hub + 1]):
                    near[neighbour[i], 0] = near[neighbour[i], 1] = last_step[neighbour[i]] = 0
            hub = hubs[pair]
            for i in range(start[hub], start[hub + 1]):
                z = neighbour[i]
                near[z, 0] += weight[i, 0]
                near[z, 1] += weight[i, 1]
                last_step[z] += weight[i, 1] * root[z] * root[z]
        other = others[pair]
        recent = lasting = recent_share = lasting_share = far = np.float32(0)
        for i in range(start[other], start[other + 1]):
            z = np.uint32(neighbour[i])
            if last_step[z] == 0:
                continue
            by_recent, by_lasting = weight[i, 0] * near[z, 0], weight[i, 1] * near[z, 1]
            recent += by_recent
            lasting += by_lasting
            recent_share += by_recent * inverse[z, 0]
            lasting_share += by_lasting * inverse[z, 1]
        steps = strongest * (last_step[other] == 0)
        for i in range(start[other], min(start[other + 1], start[other] + steps)):
            z, onward = neighbour[i], np.float32(0)
            for j in range(start[z], min(start[z + 1], start[z] + strongest)):
                onward += weight[np.uint64(j), 1] * last_step[np.uint32(neighbour[np.uint64(j)])]
            if onward:
                far += weight[i, 1] * root[z] * root[z] * onward
        sums[0, pair], sums[1, pair] = recent, lasting
        sums[2, pair], sums[3, pair] = recent_share, lasting_share
        sums[4, pair] = far * root[other] * root[hub]
