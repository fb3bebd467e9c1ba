"""Weighted random walks, through one graph or through several in turn."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints
from netforecast.threads import run_chunks

MOST_WALKS = 10_000
_WALKERS = 65_536


class Walker:
    """Steps from i to j with a chance proportional to graph[i, j]; waits where there is no edge."""

    def __init__(self, graph: csr_array) -> None:
        self._starts = graph.indptr.astype(np.int64)
        self._ends = graph.indices.astype(np.int32)
        self._cumulative = graph.data.astype(np.float64)
        _accumulate(self._starts, self._cumulative)

    def walk(self, nodes: Ints, steps: int, rng: np.random.Generator) -> Ints:
        """Return the nodes reached, with a row for each step and a column for each walker."""
        reached = np.empty((steps + 1, len(nodes)), np.int32)
        reached[0] = nodes
        _walk(self._starts, self._ends, self._cumulative, rng.random((steps, len(nodes))), reached)
        return reached[1:]


def mean_visited(
    legs: Sequence[tuple[csr_array, int]], values: Floats, walks: int, seed: int
) -> Floats:
    """Average the `values` of the nodes visited, for each start node and each leg of its walks.

    A leg is a graph and a number of steps in it, and starts where the leg before it ended. The
    node that it starts from counts as visited.
    """
    n = len(values)
    walkers = [(Walker(graph), steps) for graph, steps in legs]
    means = np.zeros((len(legs), *values.shape), np.float32)

    def work(part: slice) -> None:
        rng = np.random.default_rng([seed, part.start])
        nodes = np.repeat(np.arange(part.start, part.stop, dtype=np.int32), walks)
        for mean, (walker, steps) in zip(means, walkers, strict=True):
            visited = np.vstack([nodes, walker.walk(nodes, steps, rng)])
            _add_visited(visited, values, walks, mean[part])
            mean[part] /= walks * len(visited)
            nodes = visited[-1]

    run_chunks(work, n, max(_WALKERS // walks, 1), "Walking")
    return means.transpose(1, 0, 2)


@njit(cache=True, nogil=True)
def _accumulate(starts: Ints, weights: Floats) -> None:
    # Row by row, since one running sum would swallow the tiny weights of old edges.
    for row in range(len(starts) - 1):
        for i in range(starts[row] + 1, starts[row + 1]):
            weights[i] += weights[i - 1]


@njit(cache=True, nogil=True)
def _walk(starts: Ints, ends: Ints, cumulative: Floats, draws: Floats, reached: Ints) -> None:
    # All walkers take a step before any takes the next, so their memory reads overlap.
    for step in range(draws.shape[0]):
        for walker in range(draws.shape[1]):
            node = reached[step, walker]
            first, size = starts[node], starts[node + 1] - starts[node]
            if size > 0 and cumulative[first + size - 1] > 0:
                point = draws[step, walker] * cumulative[first + size - 1]
                while size > 1:
                    half = size >> 1
                    first += half * (cumulative[first + half - 1] <= point)
                    size -= half
                node = ends[first]
            reached[step + 1, walker] = node


@njit(cache=True, nogil=True)
def _add_visited(visited: Ints, values: Floats, walks: int, sums: Floats) -> None:
    for row in range(len(sums)):
        total = sums[row]
        for step in range(len(visited)):
            for walker in range(row * walks, (row + 1) * walks):
                value = values[visited[step, walker]]
                for column in range(len(total)):
                    total[column] += value[column]
