import numpy as np
import pandas as pd
import pytest

from netforecast.data.keys import pack, unpack
from netforecast.pairs.attributes import Likeness
from netforecast.pairs.walks import tendency_similarity


def test_unpruned_walks_equal_the_dense_formula():
    rng = np.random.default_rng(0)
    source, target = np.nonzero(np.triu(rng.random((30, 30)) < 0.1, 1))
    counts, pull = rng.integers(1, 9, len(source)), rng.random(len(source))
    q = np.zeros((30, 30))
    q[source, target] = q[target, source] = np.log1p(counts) * np.exp(pull)
    step = q / np.maximum(q.sum(axis=1, keepdims=True), 1e-300)
    walks = step @ step + step @ step @ step / 2
    expected = np.triu(walks + walks.T, 1) / 2

    pairs, similarity = tendency_similarity(pack(7 * source, 7 * target), counts, pull, keep=30)
    np.testing.assert_array_equal(pairs, pack(*(7 * ends for ends in np.nonzero(expected))))
    np.testing.assert_allclose(similarity, expected[expected > 0])


def test_a_hub_costs_its_edges():
    leaves = np.arange(1, 20_001)
    ones = np.ones(len(leaves))
    pairs, similarity = tendency_similarity(pack(0 * leaves, leaves), ones, 0 * ones, keep=8)
    assert len(pairs) <= 9 * len(leaves)
    assert similarity[unpack(pairs)[0] > 0].max() == pytest.approx(1 / len(leaves))


def test_a_period_without_edges_has_no_similarity():
    pairs, similarity = tendency_similarity(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
    assert len(pairs) == len(similarity) == 0


PAIRS = pack([0, 0, 1, 2], [1, 2, 2, 3])


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["x", "x ", None, None], [1, 0, 0, 0]),
        (["x", "x", "", ""], [1, 0, 0, 0]),
        ([True, False, True, True], [0, 1, 0, 1]),
        (pd.Categorical([1, 2, 2, 3]), [0, 0, 1, 0]),
        ([10, 10, 1e9, np.nan], [1, np.exp(-2.5), np.exp(-2.5), 0]),
        (["one two three four", "four three two one", "five six seven ten", None], [1, 0, 0, 0]),
    ],
)
def test_likeness_of_each_kind_of_column(column, expected):
    np.testing.assert_allclose(Likeness(pd.DataFrame({"a": column})).mean(PAIRS), expected)


@pytest.mark.parametrize(
    "column",
    [
        ["Ann Lee", "Bo Lee", "Cy Roy", None],
        [3, 3, 3, 3],
        ["x"] * 4,
        [None] * 4,
        ["? ? ? ?", "! ! ! !", None, None],
    ],
)
def test_a_column_that_sets_no_pair_apart_is_left_out(column):
    likeness = Likeness(pd.DataFrame({"a": column}))
    assert likeness.names == []
    assert not likeness.mean(PAIRS).any()
