"""Weighted random walks, through one graph or through several in turn."""

import threading
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints
from netforecast.embeddings.diffusion import add_product
from netforecast.kernels import kernel
from netforecast.threads import run_chunks

_WALKERS = 65_536


class Walker:
    """Steps from i to j with a chance proportional to graph[i, j]; waits where there is no edge."""

    def __init__(self, graph: csr_array) -> None:
        starts, ends = graph.indptr.astype(np.int64), graph.indices.astype(np.int32)
        cumulative, guide = graph.data.astype(np.float64), np.empty(graph.nnz, np.int64)
        _accumulate(starts, cumulative, guide)
        self._tables = starts, ends, cumulative, guide

    def walk(self, nodes: Ints, steps: int, rng: np.random.Generator) -> Ints:
        """Return the nodes reached, with a row for each step and a column for each walker."""
        reached = np.empty((steps + 1, len(nodes)), np.int32)
        reached[0] = nodes
        _walk(*self._tables, rng.random((steps, len(nodes))), reached)
        return reached[1:]


def mean_visited(
    legs: Sequence[tuple[csr_array, int]],
    values: Floats,
    walks: int,
    seed: int,
    out: Floats | None = None,
) -> Floats:
    """Average the `values` of the nodes visited, for each leg and each start node.

    A leg is a graph and a number of steps in it, and starts where the leg before it ended. The
    node that it starts from counts as visited. The means are written to `out`, if it is given.
    """
    n = len(values)
    walkers = [(Walker(graph), steps) for graph, steps in legs]
    means = np.empty((len(legs), *values.shape), np.float32) if out is None else out
    scratch = threading.local()  # A fresh tally of all nodes for each chunk would cost n squared.

    def work(part: slice) -> None:
        if not hasattr(scratch, "tally"):
            scratch.tally = np.zeros(n, np.int32)
        rng = np.random.default_rng([seed, part.start])
        nodes = np.repeat(np.arange(part.start, part.stop, dtype=np.int32), walks)
        for mean, (walker, steps) in zip(means, walkers, strict=True):
            visited = np.vstack([nodes, walker.walk(nodes, steps, rng)])
            mean[part] = 0
            add_product(*_count_visits(visited, walks, scratch.tally), values, mean[part])
            mean[part] /= walks * len(visited)
            nodes = visited[-1]

    run_chunks(work, n, max(_WALKERS // walks, 1), "Walking")
    return means


@kernel()
def _accumulate(starts: Ints, weights: Floats, guide: Ints) -> None:
    """Make each row's weights cumulative, and note where each of its equal slices begins."""
    # Row by row, since one running sum would swallow the tiny weights of old edges.
    for row in range(len(starts) - 1):
        first, stop = starts[row], starts[row + 1]
        for i in range(first + 1, stop):
            weights[i] += weights[i - 1]
        edge = first
        for k in range(stop - first):
            while weights[edge] * (stop - first) < k * weights[stop - 1]:
                edge += 1
            guide[first + k] = edge


@kernel()
def _walk(
    starts: Ints, ends: Ints, cumulative: Floats, guide: Ints, draws: Floats, reached: Ints
) -> None:
    # All walkers take a step before any takes the next, so their reads of memory overlap.
    for step in range(draws.shape[0]):
        for walker in range(draws.shape[1]):
            node, draw = reached[step, walker], draws[step, walker]
            first, last = starts[node], starts[node + 1] - 1
            if first <= last and cumulative[last] > 0:
                point = draw * cumulative[last]
                edge = guide[first + int(draw * (last + 1 - first))]
                # The edge is nearly always within two of the guide, and these need no branch.
                edge += (cumulative[edge] <= point) & (edge < last)
                edge += (cumulative[edge] <= point) & (edge < last)
                while cumulative[edge] <= point and edge < last:
                    edge += 1
                node = ends[edge]
            reached[step + 1, walker] = node


@kernel()
def _count_visits(visited: Ints, walks: int, tally: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the CSR arrays of how often each start node's walks visit each node.

    `tally` has a zero for each node, and is left so.
    """
    starts = np.zeros(visited.shape[1] // walks + 1, np.int32)
    ends, counts, found = np.empty(visited.size, np.int32), np.empty(visited.size, np.float32), 0
    for row in range(len(starts) - 1):
        for step in range(len(visited)):
            for node in visited[step, row * walks : (row + 1) * walks]:
                ends[found] = node
                found += tally[node] == 0
                tally[node] += 1
        for i in range(starts[row], found):
            counts[i], tally[ends[i]] = tally[ends[i]], 0
        starts[row + 1] = found
    return starts, ends[:found], counts[:found]
