"""Spread nodes' vectors over a graph, with few arrays the size of the vectors.

On a large network each such array falls out of the cache, and a fresh one costs page faults too.
"""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints
from netforecast.kernels import kernel
from netforecast.threads import run_chunks

_ROWS = 8192


def diffuse(
    graph: csr_array, weights: ArrayLike, values: Floats, out: Floats | None = None
) -> Floats:
    """Return the sum of weights[j] graph^j @ values, in `out`, which must not overlap `values`."""
    *lower, top = np.asarray(weights, values.dtype)
    out = np.empty_like(values) if out is None else out
    if not lower:
        return np.multiply(values, top, out=out)
    # Horner's rule, between two arrays so ordered that the last step writes to `out`.
    targets, inner = (out, np.empty_like(values)), values
    for power in reversed(range(len(lower))):
        links = top * graph.data if inner is values else graph.data
        step = partial(_step, graph, links, inner, lower[power], values, targets[power % 2])
        run_chunks(step, len(values), _ROWS, "Spreading vectors")
        inner = targets[power % 2]
    return out


def _step(
    graph: csr_array,
    links: Floats,
    inner: Floats,
    weight: float,
    values: Floats,
    out: Floats,
    part: slice,
) -> None:
    np.multiply(values[part], weight, out=out[part])
    add_product(graph.indptr[part.start : part.stop + 1], graph.indices, links, inner, out[part])


@kernel()
def add_product(starts: Ints, ends: Ints, weights: Floats, values: Floats, out: Floats) -> None:
    """Add to `out` the product of some rows of a CSR matrix with `values`."""
    width = values.shape[1]
    for row in range(len(out)):
        total = out[row]
        for edge in range(starts[row], starts[row + 1]):
            weight, value = weights[edge], values[ends[edge]]
            for column in range(width):
                total[column] += weight * value[column]
