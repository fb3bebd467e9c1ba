"""A graph that gains and loses edges one at a time, and keeps its shape statistics up to date.

Directions count only towards `MUTUAL`; the other statistics are those of the undirected graph.
A change costs the smaller of its two degrees, so hubs are cheap.
"""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.kernels import LEAN, kernel

# The statistics. SQUARES and CUBES sum powers of the degrees, and PRODUCTS, over the edges, the
# product of the two. CLUSTERING sums the local coefficients. WITHIN is first of one for each
# grouping, which counts the edges within its groups.
ACTIVE, ACTIVE_NEW, LEAVES, SQUARES, CUBES, PRODUCTS, TRIANGLES, CLUSTERING, MUTUAL, WITHIN = range(
    10
)

# The columns of the table of nodes. The groupings follow these.
START, DEGREE, CAPACITY, CORNERS, AROUND, IS_NEW, GROUP = range(7)

_EMPTY = -1
_MIXER = 0x1E3779B97F4A7C15


class Graph(NamedTuple):
    """The arrays that the kernels work on.

    Attributes
    ----------
    nodes : a row a node. CORNERS counts its triangles, and AROUND sums its neighbours' degrees as
        of the last `refresh`.
    neighbours : each node's run of neighbours. The first entry says where the free space starts.
    table : a hash table from (u, v) to twice v's place among u's neighbours, plus 1 if u -> v.
    """

    nodes: Ints
    neighbours: Ints
    table: Ints
    statistics: Floats

    @classmethod
    def empty(cls, n: int, known: int, groups: Ints, edges: int) -> "Graph":
        """Make room for so many edges among n nodes; `groups` has a row for each known node."""
        nodes = np.zeros((n, GROUP + groups.shape[1]), np.int64)
        nodes[known:, IS_NEW], nodes[:, GROUP:] = 1, -1
        nodes[: len(groups), GROUP:] = groups[:n]
        neighbours = np.empty(16 * edges + 8 * n + 64, np.int32)
        neighbours[0] = 1
        table = np.full((1 << (5 * edges + 8).bit_length(), 2), _EMPTY)
        return cls(nodes, neighbours, table, np.zeros(WITHIN + groups.shape[1]))

    def add(self, edges: Pairs) -> Floats:
        """Add edges that the graph lacks, and return a copy of its statistics."""
        _add_all(*self, edges)
        refresh(self.nodes, self.neighbours, self.statistics)
        return self.statistics.copy()


@kernel(**LEAN)
def find(table: Ints, u: int, v: int) -> int:
    """Return the row of the table that holds (u, v), or else the empty one where it would go."""
    key, mask = u << 32 | v, len(table) - 1
    row = (key * _MIXER >> 32) & mask
    while table[row, 0] != key and table[row, 0] != _EMPTY:
        row = (row + 1) & mask
    return row


@kernel(**LEAN)
def has_edge(table: Ints, u: int, v: int) -> bool:
    """Tell whether the edge u -> v was added."""
    row = find(table, u, v)
    return table[row, 0] != _EMPTY and table[row, 1] & 1 == 1


@kernel(**LEAN)
def measure(
    nodes: Ints,
    neighbours: Ints,
    table: Ints,
    u: int,
    v: int,
    sign: int,
    change: Floats,
    commit: bool,
) -> float:
    """Add to `change` what adding (sign 1) or dropping (-1) the edge u -> v does to the statistics.

    Returns the pair's resource allocation: the sum of 1 / degree over its common neighbours.
    With `commit`, the nodes' triangles are updated.
    """
    for grouping in range(nodes.shape[1] - GROUP):
        group = nodes[u, GROUP + grouping]
        change[WITHIN + grouping] += sign * (group >= 0 and group == nodes[v, GROUP + grouping])
    if has_edge(table, v, u):
        change[MUTUAL] += sign
        return 0.0
    if nodes[u, DEGREE] > nodes[v, DEGREE]:
        u, v = v, u
    shared, allocation = 0, 0.0
    for place in range(nodes[u, START], nodes[u, START] + nodes[u, DEGREE]):
        z = np.int64(neighbours[place])
        if table[find(table, v, z), 0] != _EMPTY:
            degree = nodes[z, DEGREE]
            shared, allocation = shared + 1, allocation + 1 / degree
            change[CLUSTERING] += sign * 2 / (degree * (degree - 1))
            nodes[z, CORNERS] += sign * commit
    change[TRIANGLES] += sign * shared
    for node in (u, v):
        old, corners = float(nodes[node, DEGREE]), nodes[node, CORNERS]
        new = old + sign
        change[ACTIVE + nodes[node, IS_NEW]] += int(new > 0) - int(old > 0)
        change[LEAVES] += int(new == 1) - int(old == 1)
        change[SQUARES] += new * new - old * old
        change[CUBES] += new * new * new - old * old * old
        change[CLUSTERING] += 2 * (corners + sign * shared) / max(new * (new - 1), 1.0)
        change[CLUSTERING] -= 2 * corners / max(old * (old - 1), 1.0)
        change[PRODUCTS] += sign * nodes[node, AROUND]
        nodes[node, CORNERS] += sign * shared * commit
    first, second = nodes[u, DEGREE], nodes[v, DEGREE]
    change[PRODUCTS] += (first + 1) * (second + 1) if sign > 0 else first + second - first * second
    return allocation


@kernel(**LEAN)
def toggle(
    nodes: Ints, neighbours: Ints, table: Ints, statistics: Floats, u: int, v: int, sign: int
) -> None:
    """Add (sign 1) or drop (-1) the edge u -> v."""
    measure(nodes, neighbours, table, u, v, sign, statistics, np.bool_(True))
    if has_edge(table, v, u):
        table[find(table, u, v), 1] ^= 1
        return
    for node, other in (u, v), (v, u):
        start, degree = nodes[node, START], nodes[node, DEGREE]
        nodes[node, DEGREE] += sign
        nodes[node, AROUND] += sign * nodes[other, DEGREE]
        row = find(table, node, other)
        if sign < 0:
            place, last = table[row, 1] >> 1, neighbours[start + degree - 1]
            neighbours[start + place] = last
            moved = find(table, node, np.int64(last))
            table[moved, 1] = place << 1 | table[moved, 1] & 1
            _vacate(table, row)
            continue
        if degree == nodes[node, CAPACITY]:
            free = np.int64(neighbours[0])
            for place in range(degree):
                neighbours[free + place] = neighbours[start + place]
            nodes[node, START], nodes[node, CAPACITY], start = free, 2 * degree + 2, free
            neighbours[0] += 2 * degree + 2
        neighbours[start + degree] = other
        table[row, 0], table[row, 1] = node << 32 | other, degree << 1 | (node == u)


@kernel(**LEAN)
def refresh(nodes: Ints, neighbours: Ints, statistics: Floats) -> None:
    """Make PRODUCTS exact again. Keeping it so at each change would cost the larger degree."""
    statistics[PRODUCTS] = 0.0
    for node in range(len(nodes)):
        around = 0
        for place in range(nodes[node, START], nodes[node, START] + nodes[node, DEGREE]):
            around += nodes[neighbours[place], DEGREE]
        nodes[node, AROUND] = around
        statistics[PRODUCTS] += around * nodes[node, DEGREE] / 2


@kernel(**LEAN)
def _vacate(table: Ints, row: int) -> None:
    """Empty a row of the table, and move up the later keys that had probed past it."""
    mask = len(table) - 1
    probe = (row + 1) & mask
    while table[probe, 0] != _EMPTY:
        home = (table[probe, 0] * _MIXER >> 32) & mask
        if (probe - home) & mask >= (probe - row) & mask:
            table[row, 0], table[row, 1], row = table[probe, 0], table[probe, 1], probe
        probe = (probe + 1) & mask
    table[row, 0] = _EMPTY


@kernel(**LEAN)
def _add_all(nodes: Ints, neighbours: Ints, table: Ints, statistics: Floats, edges: Pairs) -> None:
    for edge in edges:
        toggle(nodes, neighbours, table, statistics, edge >> 32, edge & 0xFFFFFFFF, np.int64(1))
