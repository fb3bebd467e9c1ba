"""Which nodes of a large graph to draw: those that a few random walks visit first.

Walks with restarts meet hubs and leaves, and stay within communities, so the graph among the nodes
that they visit keeps much of the whole's clustering and mixing.
"""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from netforecast.arrays import Ints, Pairs
from netforecast.data.keys import unpack

_FEWEST_WALKS = 4
_RESTART, _FOLLOW_A_CHANGE = 0.3, 0.3
_STEPS_PER_NODE = 30


def excerpt(pairs: Pairs, changed: Pairs, groups: Ints, size: int, around: int | None) -> Ints:
    """Choose up to `size` nodes, near `around` or near each group's most changed node.

    They come with `around` first, and then the most changed and the busiest.
    """
    graph, changes = (_adjacency(each, len(groups)) for each in (pairs, changed))
    degrees = np.diff(graph.indptr)
    if around is not None and not degrees[around]:
        return np.array([around])
    ranked = np.lexsort((-degrees, -np.diff(changes.indptr)))[: np.count_nonzero(degrees)]
    leaders = ranked[np.sort(np.unique(groups[ranked], return_index=True)[1])]
    starts = [around] if around is not None else [*leaders, *ranked[:size]]
    share = size if around is not None else -(-size // max(len(leaders), _FEWEST_WALKS))

    rng = np.random.default_rng(0)
    chosen: set[int] = set()
    for start in dict.fromkeys(starts):
        wanted = min(len(chosen) + share, size)
        for node in islice(_walk(graph, changes, start, rng), _STEPS_PER_NODE * share):
            if len(chosen) == wanted:
                break
            chosen.add(node)
    nodes = ranked[np.isin(ranked, list(chosen))]
    return nodes[np.argsort(nodes != around, kind="stable")]


def _walk(
    graph: sparse.csr_array, changes: sparse.csr_array, start: int, rng: np.random.Generator
) -> Iterator[int]:
    yield (node := start)
    while True:
        near = _neighbours(changes, node)
        if not len(near) or rng.random() > _FOLLOW_A_CHANGE:
            near = _neighbours(graph, node)
        yield (node := near[rng.integers(len(near))])
        if rng.random() < _RESTART:
            node = start


def _adjacency(pairs: Pairs, n: int) -> sparse.csr_array:
    source, target = unpack(pairs)
    ends = np.r_[source, target], np.r_[target, source]
    return sparse.csr_array((np.ones(2 * len(pairs), bool), ends), shape=(n, n))


def _neighbours(graph: sparse.csr_array, node: int) -> Ints:
    return graph.indices[graph.indptr[node] : graph.indptr[node + 1]]
