"""The sparse kernels against dense products."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from netforecast.data.keys import pack
from netforecast.pairs import sparse


def random_matrix(seed, shape, density=0.3):
    rng = np.random.default_rng(seed)
    dense = rng.random(shape) * (rng.random(shape) < density)
    dense[seed] = 0
    return dense


def keep_largest(dense, keep):
    return np.where((-dense).argsort(axis=1).argsort(axis=1) < keep, dense, 0)


def test_adjacency_is_symmetric_and_adds_both_directions():
    matrix = sparse.adjacency(pack([0, 1, 1], [1, 0, 2]), np.array([1, 2, 5]), 4)
    entries = zip(*sparse.entries(matrix), strict=True)
    assert list(entries) == [(0, 1, 3), (1, 0, 3), (1, 2, 5), (2, 1, 5)]


@pytest.mark.parametrize("keep", [1, 4, 100])
@pytest.mark.parametrize("density", [0, 0.3, 1])
def test_pruned_product_keeps_each_rows_largest(keep, density):
    left, right = random_matrix(0, (20, 15), density), random_matrix(1, (15, 25), density)
    without = random_matrix(2, (20, 25))
    for skipped, dense in [
        (None, left @ right),
        (csr_array(without), left @ right * (without == 0)),
    ]:
        product = sparse.pruned_product(csr_array(left), csr_array(right), keep, skipped)
        np.testing.assert_allclose(product.toarray(), keep_largest(dense, keep))
    strongest = sparse.strongest(csr_array(right), keep)
    np.testing.assert_array_equal(strongest.toarray(), keep_largest(right, keep))


def test_ties_go_to_the_first_entries():
    assert sparse.strongest(csr_array(np.ones((1, 5))), 2).toarray().tolist() == [[1, 1, 0, 0, 0]]


def test_dots_of_pairs_in_any_order():
    left, right = random_matrix(0, (20, 20)), random_matrix(1, (20, 20))
    rng = np.random.default_rng(0)
    (u, v), through = rng.integers(0, 20, (2, 300)), rng.random(20)
    dots = sparse.row_dots(csr_array(left), csr_array(right), pack(u, v))
    np.testing.assert_allclose(dots, (left @ right.T)[u, v])
    common = sparse.common_neighbours(csr_array(left), through, pack(u, v))
    np.testing.assert_allclose(common, (left * through @ left.T)[u, v])
