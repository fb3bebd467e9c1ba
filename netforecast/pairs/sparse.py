"""Sparse matrices with short rows, so that no hub makes a product quadratic."""

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import pack, unpack
from netforecast.kernels import LEAN, kernel
from netforecast.threads import run_chunks

_ROWS_A_CHUNK = 20_000


def adjacency(pairs: Pairs, weights: Floats, n: int) -> csr_array:
    """Return the symmetric n x n matrix of weighted pairs; (a, b) and (b, a) add up."""
    source, target = (end.astype(np.int32) for end in unpack(pairs))
    ends = np.concatenate([target, source]), np.concatenate([source, target])
    return csr_array((np.concatenate([weights, weights], dtype=np.float64), ends), shape=(n, n))


def out_and_in(pairs: Pairs, weights: Floats, n: int, directed: bool) -> tuple[csr_array, ...]:
    """Return the matrices whose rows hold each node's ties out, and its ties in."""
    if not directed:
        return (adjacency(pairs, weights, n),) * 2
    matrix = csr_array((weights, unpack(pairs)), shape=(n, n))
    return matrix, matrix.T.tocsr()


def entries(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    """Return the row, column and value of every stored entry."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    return rows, matrix.indices, matrix.data


def pruned_product(
    left: csr_array, right: csr_array, keep: int, without: csr_array | None = None
) -> csr_array:
    """Return the `keep` largest entries in each row of left @ right, both non-negative.

    Entries stored in `without` are left out. The cost is that of the whole product, so prune
    `right` first; the memory is that of the result. Ties go to the entry that is reached first,
    and a row's entries are in no particular order.
    """
    n, width = left.shape[0], right.shape[1]
    starts = skipped = np.zeros(n + 1, np.int32)
    if without is not None:
        starts, skipped, _ = _arrays(without)
    reach = np.r_[0, np.cumsum(np.diff(right.indptr)[left.indices])][left.indptr]
    indptr = np.zeros(n + 1, np.int32)
    np.minimum(np.diff(reach), min(keep, width)).cumsum(out=indptr[1:])
    data, indices = np.zeros(indptr[-1]), np.zeros(indptr[-1], np.int32)
    given = *_arrays(left), *_arrays(right), starts, skipped, keep

    def multiply(rows: slice) -> None:
        work = np.zeros(width), np.empty(width + 1, np.int32)
        _product(rows.start, rows.stop, *given, *work, indptr, indices, data)

    run_chunks(multiply, n, max(_ROWS_A_CHUNK, width // 16), "Following paths")
    product = csr_array((data, indices, indptr), shape=(n, width))
    product.eliminate_zeros()
    return product


def strongest(matrix: csr_array, keep: int) -> csr_array:
    """Keep the largest entries of each row of a non-negative matrix."""
    if np.diff(matrix.indptr).max(initial=0) <= keep:
        return matrix
    rows = np.arange(matrix.shape[0] + 1, dtype=np.int32)
    identity = csr_array((np.ones(matrix.shape[0]), rows[:-1], rows), shape=(matrix.shape[0],) * 2)
    return pruned_product(identity, matrix, keep)


def row_dots(left: csr_array, right: csr_array, pairs: Pairs) -> Floats:
    """Return left[u] . right[v] for each pair (u, v); fastest when the pairs are sorted."""
    result = np.empty(len(pairs))
    _row_dots(*_arrays(left), *_arrays(right), pairs, np.zeros(left.shape[1]), result)
    return result


def common_neighbours(matrix: csr_array, through: Floats, pairs: Pairs) -> Floats:
    """Sum matrix[u, z] * through[z] * matrix[v, z] over all z, exactly, for each pair (u, v)."""
    source, target = unpack(pairs)
    degree = np.diff(matrix.indptr)
    # The longer row is spread out once for all its pairs, and only the shorter is walked.
    by_hub = np.where(degree[source] >= degree[target], pairs, pack(target, source))
    order = np.argsort(by_hub)
    result = np.empty(len(pairs))
    result[order] = row_dots(scale_columns(matrix, through), matrix, by_hub[order])
    return result


def scale_columns(matrix: csr_array, factors: Floats) -> csr_array:
    """Multiply each column by its factor."""
    data = matrix.data * factors[matrix.indices]
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _arrays(matrix: csr_array) -> tuple[Ints, Ints, Floats]:
    # One set of types, so that each kernel is compiled once.
    return (
        matrix.indptr.astype(np.int32, copy=False),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(np.float64, copy=False),
    )


@kernel(**LEAN)
def _product(
    first_row: int,
    stop: int,
    left_start: Ints,
    left_column: Ints,
    left_value: Floats,
    right_start: Ints,
    right_column: Ints,
    right_value: Floats,
    skip_start: Ints,
    skip_column: Ints,
    keep: int,
    sums: Floats,
    touched: Ints,
    start: Ints,
    column: Ints,
    value: Floats,
) -> None:
    for row in range(first_row, stop):
        reached = 0
        for i in range(left_start[row], left_start[row + 1]):
            middle, factor = left_column[i], left_value[i]
            for j in range(right_start[middle], right_start[middle + 1]):
                end, term = right_column[j], factor * right_value[j]
                touched[reached] = end
                reached += (sums[end] == 0.0) & (term > 0.0)
                sums[end] += term
        for i in range(skip_start[row], skip_start[row + 1]):
            sums[skip_column[i]] = 0.0

        # The row's best entries so far are kept in falling order, if any must be dropped.
        first, kept = start[row], 0
        for i in range(reached):
            end = touched[i]
            total, sums[end] = sums[end], 0.0
            if total == 0.0 or (kept == keep and total <= value[first + kept - 1]):
                continue
            kept += kept < keep
            slot = first + kept - 1
            while reached > keep and slot > first and value[slot - 1] < total:
                column[slot], value[slot] = column[slot - 1], value[slot - 1]
                slot -= 1
            column[slot], value[slot] = end, total


@kernel(**LEAN)
def _row_dots(
    left_start: Ints,
    left_column: Ints,
    left_value: Floats,
    right_start: Ints,
    right_column: Ints,
    right_value: Floats,
    pairs: Pairs,
    spread: Floats,
    result: Floats,
) -> None:
    current = 0
    for k in range(len(pairs)):
        row, other = pairs[k] >> 32, pairs[k] & 0xFFFFFFFF
        if k == 0 or row != current:
            for i in range(left_start[current], left_start[current + 1]):
                spread[left_column[i]] = 0.0
            for i in range(left_start[row], left_start[row + 1]):
                spread[left_column[i]] = left_value[i]
            current = row
        total = 0.0
        for j in range(right_start[other], right_start[other + 1]):
            total += spread[right_column[j]] * right_value[j]
        result[k] = total
