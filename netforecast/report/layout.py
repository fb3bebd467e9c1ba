"""Which nodes of a large graph to draw, and where to put them."""

from collections import deque

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import shortest_path

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import unpack

_BRANCHES = 2
_MOST_TIES = 2
_ROUNDS = 200


def excerpt(pairs: Pairs, changed: Mask, n: int, size: int, around: int | None) -> Ints:
    """Choose up to `size` nodes, breadth first from `around` or from where most edges change.

    Each node brings a few neighbours by changed edges and a few by others. A node with many ties
    to those already chosen is passed over, so all the edges among the chosen can be drawn.
    """
    changes, others = (_adjacency(pairs[rows], n) for rows in (changed, ~changed))
    every = changes + others
    degrees = np.diff(every.indptr)
    seeds = np.lexsort((-degrees, -np.diff(changes.indptr)))[: min(size, np.count_nonzero(degrees))]
    starts = deque(seeds.tolist() if around is None else [around])
    ties, taken = np.zeros(n, np.int64), np.zeros(n, bool)
    nodes: list[int] = []

    def take(node: int) -> None:
        taken[node] = True
        ties[_neighbours(every, node)] += 1
        nodes.append(node)

    visited = 0
    while len(nodes) < size and (starts or visited < len(nodes)):
        if visited == len(nodes):
            if not taken[start := starts.popleft()] and ties[start] <= _MOST_TIES:
                take(start)
            continue
        branches = _BRANCHES * (3 if visited == 0 else 1)
        for graph in (changes, others):
            near = _neighbours(graph, nodes[visited])
            for turn in range(branches):
                near = near[~taken[near] & (ties[near] <= _MOST_TIES)]
                if len(near):
                    # Newcomers have the highest codes; the best-tied nodes show the structure.
                    take(near.max() if graph is changes and turn % 2 else near[ties[near].argmax()])
        visited += 1
    return np.array(nodes[:size], np.int64)


def stress_layout(pairs: Pairs, n: int) -> Floats:
    """Place a few nodes in the unit square, so that their distances follow the graph's.

    This is stress majorisation with weights 1 / distance², started from classical scaling.
    """
    if n < 2:
        return np.full((n, 2), 0.5)
    distances = shortest_path(_adjacency(pairs, n), unweighted=True)
    apart = np.isinf(distances)
    distances[apart] = max(0.6 * distances[~apart].max(), np.sqrt(n) / 2) + 1
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    points = vectors[:, [-1, -2]] * np.sqrt(np.maximum(values[[-1, -2]], 0))
    points += np.random.default_rng(0).normal(0, 0.1, (n, 2))  # Twins would never part.
    weights = 1 / np.where(distances > 0, distances, np.inf) ** 2
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights, rcond=1e-10, hermitian=True)
    for _ in range(_ROUNDS):
        gaps = np.hypot(*(axis[:, None] - axis for axis in points.T))
        pull = weights * distances / np.maximum(gaps, 1e-9)
        points = inverse @ (pull.sum(axis=1)[:, None] * points - pull @ points)
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    # Ranks open up a crowded centre, which one long tail would otherwise squeeze.
    return (scaled + points.argsort(axis=0).argsort(axis=0) / (n - 1)) / 2


def _adjacency(pairs: Pairs, n: int) -> sparse.csr_array:
    source, target = unpack(pairs)
    ends = np.r_[source, target], np.r_[target, source]
    return sparse.csr_array((np.ones(2 * len(pairs), bool), ends), shape=(n, n))


def _neighbours(graph: sparse.csr_array, node: int) -> Ints:
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
