"""The tendency random walk: steps that favour frequent partners with similar attributes."""

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Pairs
from netforecast.data.keys import pack, unpack
from netforecast.pairs.sparse import adjacency, entries, pruned_product, strongest

_THIRD_STEP = 0.5


def tendency_similarity(
    edges: Pairs, counts: Floats, pull: Floats, keep: int = 16
) -> tuple[Pairs, Floats]:
    """Return the sorted pairs, smaller code first, that short walks join, and how strongly.

    A step follows an edge in either direction, with a chance proportional to
    log(1 + count) exp(pull). With P the matrix of those chances and M = P^2 + P^3 / 2, the
    similarity is (M + M') / 2. Each row of P, P^2 and P^3 keeps its `keep` largest entries, so the
    cost is proportional to the number of edges, whatever the hubs.

    Examples
    --------
    >>> pairs, similarity = tendency_similarity(pack([0, 1], [1, 2]), np.ones(2), np.zeros(2))
    >>> unpack(pairs), similarity
    ((array([0, 0, 1]), array([1, 2, 2])), array([0.375, 0.5  , 0.375]))
    """
    active, ends = np.unique(np.concatenate(unpack(edges)), return_inverse=True)
    graph = adjacency(pack(*np.split(ends, 2)), np.log1p(counts) * np.exp(pull), len(active))
    step = strongest(_row_shares(graph), keep)
    two_steps = pruned_product(step, step, keep)
    walks = two_steps + _THIRD_STEP * pruned_product(two_steps, step, keep)
    both_ways = csr_array(walks + walks.T)
    both_ways.sort_indices()
    source, target, total = entries(both_ways)
    upper = source < target
    return pack(active[source[upper]], active[target[upper]]), total[upper] / 2


def _row_shares(graph: csr_array) -> csr_array:
    totals = np.repeat(graph @ np.ones(graph.shape[1]), np.diff(graph.indptr))
    return csr_array((graph.data / totals, graph.indices, graph.indptr), shape=graph.shape)
