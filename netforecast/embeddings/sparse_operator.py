"""A sparse matrix that JAX can multiply and differentiate at the speed of SciPy.

XLA's scatter is slow on a CPU, so each row is cut into runs of eight entries, which are summed
before they are scattered. Sizes are rounded up, so that similar networks share compiled code.
"""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from netforecast.embeddings.numerics import Array, require_jax

jax = require_jax()
_RUN = 8

Runs = tuple[Array, Array, Array]
"""The row of each run, and the columns and values in it."""


def rounded_up(size: int) -> int:
    """Round a size up by at most a quarter, and to no less than 256."""
    unit = max(256, 1 << max(size.bit_length() - 3, 0))
    return max(-(-size // unit), 1) * unit


def padded(array: Array, rows: int) -> Array:
    """Append rows of zeros."""
    return np.pad(array, [(0, rows - len(array))] + [(0, 0)] * (array.ndim - 1))


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Operator:
    """A sparse matrix and its transpose, with empty rows and columns added."""

    runs: Runs
    transposed: Runs
    shape: tuple[int, int] = field(metadata={"static": True})

    @classmethod
    def of(cls, matrix: csr_array, like: "Operator | None" = None) -> "Operator":
        """Pack a matrix, into the same sizes as `like` if it holds some of that one's entries."""
        rooms = (0, 0) if like is None else (len(like.runs[0]), len(like.transposed[0]))
        shape = rounded_up(matrix.shape[0]), rounded_up(matrix.shape[1])
        return cls(_pack(matrix, rooms[0]), _pack(csr_array(matrix.T), rooms[1]), shape)

    def __matmul__(self, dense: Array) -> Array:
        return _product(self.shape, self.runs, self.transposed, dense)


def _pack(matrix: csr_array, room: int) -> Runs:
    lengths = np.diff(matrix.indptr)
    counts = -(-lengths // _RUN)
    used = int(counts.sum())
    room = room or max(rounded_up(used), 1024)
    rows = np.full(room, len(lengths) - 1, np.int32)
    rows[:used] = np.repeat(np.arange(len(lengths)), counts)
    shifts = _RUN * (np.cumsum(counts) - counts) - matrix.indptr[:-1]
    slots = np.arange(matrix.nnz) + np.repeat(shifts, lengths)
    columns, values = np.zeros((room, _RUN), np.int32), np.zeros((room, _RUN), np.float32)
    columns.ravel()[slots], values.ravel()[slots] = matrix.indices, matrix.data
    return rows, columns, values


def _multiply(runs: Runs, dense: Array, n_rows: int) -> Array:
    rows, columns, values = runs
    sums = sum(
        values[:, k, None] * dense.at[columns[:, k]].get(mode="promise_in_bounds")
        for k in range(_RUN)
    )
    return jax.ops.segment_sum(sums, rows, n_rows, indices_are_sorted=True)


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def _product(shape: tuple[int, int], runs: Runs, transposed: Runs, dense: Array) -> Array:
    return _multiply(runs, dense, shape[0])


_product.defvjp(
    lambda shape, runs, transposed, dense: (_multiply(runs, dense, shape[0]), transposed),
    lambda shape, transposed, gradient: (None, None, _multiply(transposed, gradient, shape[1])),
)
