"""The pieces of the embedding models, each against an independent calculation."""

import os
import subprocess
import sys

import jax
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.linalg import expm
from scipy.sparse import csr_array, random_array
from scipy.sparse.linalg import matrix_power

import netforecast as nf
from netforecast.embeddings import similar
from netforecast.embeddings.attributes import attribute_vectors
from netforecast.embeddings.autoencoder import shares
from netforecast.embeddings.diffusion import diffuse
from netforecast.embeddings.movement import movement
from netforecast.embeddings.numerics import by_blocks, unit_rows
from netforecast.embeddings.past import Past
from netforecast.embeddings.positions import normalised, whitened
from netforecast.embeddings.similar import SimilarTexts
from netforecast.embeddings.sparse_operator import Operator, padded
from netforecast.embeddings.tfidf import count_common_words, word_counter
from netforecast.embeddings.training import train
from netforecast.embeddings.ttgwnn import degree_bands, heat, merge_orders
from netforecast.embeddings.walks import Walker, mean_visited
from netforecast.errors import SolverError


def weighted_graph(seed, n=12):
    """A random graph whose last node is isolated."""
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < 0.4), 1)
    upper[:, -1] = 0
    return upper + upper.T


def transitions(graph):
    waiting = graph + np.diag(graph.sum(axis=1) == 0)
    return waiting / waiting.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("scale", [0.0, 0.5, 1.0, -1.0, 2.0])
def test_wavelets_match_the_matrix_exponential(scale):
    looped = weighted_graph(0) + np.eye(12)
    root = looped.sum(axis=1) ** -0.5
    laplacian = np.eye(12) - root[:, None] * looped * root
    found = heat(normalised(csr_array(weighted_graph(0))), np.eye(12), scale)
    # The series drops its terms below 1e-5.
    np.testing.assert_allclose(found, expm(-scale * laplacian), atol=2e-5)


@pytest.mark.parametrize("weights", [[2], [0, 1], [0.5, 0, -2], [1, 2, 3, 4]])
def test_diffusion_matches_powers_of_a_graph_with_several_chunks(weights):
    rng = np.random.default_rng(0)
    graph = random_array((20_000, 20_000), density=1e-4, format="csr", dtype=np.float32, rng=rng)
    values = rng.random((20_000, 3), np.float32)
    expected = sum(w * matrix_power(graph, j) @ values for j, w in enumerate(weights))
    out = np.full_like(values, np.nan)
    assert diffuse(graph, weights, values, out) is out
    np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-5)


def test_blocks_cover_every_row_and_may_be_written_in_place():
    values = np.random.default_rng(0).normal(size=(1300, 3))
    expected = values / np.linalg.norm(values, axis=1, keepdims=True)
    np.testing.assert_allclose(by_blocks(unit_rows, values, values), expected)


def test_the_degree_bands_make_up_each_node():
    bands = degree_bands(np.array([0, 1, 3, 8, 1000]))
    np.testing.assert_allclose(bands.sum(axis=0), 1)
    assert bands.argmax(axis=0).tolist() == [0, 0, 0, 1, 2]


def test_second_order_weights_match_dense_algebra():
    graph = weighted_graph(1)
    paths = graph @ np.linalg.pinv(np.diag(graph.sum(axis=1))) @ graph
    np.fill_diagonal(paths, 0)
    np.testing.assert_allclose(merge_orders(csr_array(graph), 0.5).toarray(), graph + 0.5 * paths)


def test_a_hub_does_not_make_second_order_weights_quadratic():
    star = csr_array(nx.to_scipy_sparse_array(nx.star_graph(3000), dtype=float))
    assert merge_orders(star, 0.5).nnz < 50 * 3000


def test_steps_follow_the_exact_transition_probabilities():
    # Node 3's edges are old, and so tiny beside the others'.
    graph, walks = weighted_graph(2) * np.where(np.arange(12) == 3, 1e-20, 1)[:, None], 20_000
    starts = np.repeat(np.arange(12), walks)
    reached = Walker(csr_array(graph)).walk(starts, 3, np.random.default_rng(0))
    for steps, ends in enumerate(reached, 1):
        exact = np.linalg.matrix_power(transitions(graph), steps)
        seen = np.bincount(12 * starts + ends, minlength=144).reshape(12, 12) / walks
        assert (np.abs(seen - exact) <= 4.5 * np.sqrt(exact * (1 - exact) / walks) + 1e-12).all()


def test_a_walk_back_in_time_carries_on_from_the_node_reached():
    now, before = weighted_graph(3), weighted_graph(4)
    legs = [(csr_array(now), 2), (csr_array(before), 1)]
    found = mean_visited(legs, np.eye(12, dtype=np.float32), 10_000, seed=0)
    p, q = transitions(now), transitions(before)
    np.testing.assert_allclose(found[0], (np.eye(12) + p + p @ p) / 3, atol=0.015)
    np.testing.assert_allclose(found[1], (p @ p + p @ p @ q) / 2, atol=0.015)


def test_damping_counts_a_missing_snapshot_as_a_period():
    graphs = [nx.Graph([(0, 1), (1, 2)]), nx.Graph([(0, 2)]), None, nx.Graph([(0, 1)])]
    past = Past(nf.GraphSeries.from_graphs(graphs), decay=0.5)

    def upper(graph):
        return (graph.toarray() / np.log(2))[np.triu_indices(3, 1)].tolist()

    assert upper(past.graph(3)) == pytest.approx([1.125, 0.25, 0.125])
    assert upper(past.graph(1)) == pytest.approx([0.5, 1, 0.5])
    np.testing.assert_allclose([upper(g) for g in past.lags(3, 2)], [[1, 0, 0], [0.25, 0.5, 0.25]])


def test_whitened_positions_keep_many_small_communities_apart():
    graph = nx.connected_caveman_graph(30, 6)
    start = np.random.default_rng(0).normal(size=(180, 32)).astype(np.float32)
    vectors = whitened(nx.to_scipy_sparse_array(graph, range(180), dtype=float), start)
    cosines, same = vectors @ vectors.T, np.equal.outer(*[np.arange(180) // 6] * 2)
    assert cosines[same].min() > cosines[~same].max()


def test_movement_is_one_minus_the_correlation_of_a_node_s_cosines():
    rng = np.random.default_rng(0)
    before, after = unit_rows(rng.normal(0.5, size=(2, 20, 4)))
    rows = zip(before @ before.T, after @ after.T, strict=True)
    expected = [1 - np.corrcoef(old, new)[0, 1] for old, new in rows]
    np.testing.assert_allclose(movement(before, after), expected, atol=1e-7)
    turned = before @ np.linalg.qr(rng.normal(size=(4, 4)))[0]
    np.testing.assert_allclose(movement(before, turned), 0, atol=1e-7)


def test_the_sparse_operator_and_its_gradient_match_scipy():
    rng = np.random.default_rng(0)
    matrix = random_array((30, 50), density=0.3, format="csr", rng=rng)
    dense, cotangent = rng.random((50, 4), np.float32), rng.random((30, 4), np.float32)

    @jax.jit
    def both(operator, dense, cotangent):
        product, back = jax.vjp(lambda x: operator @ x, dense)
        return product, back(cotangent)[0]

    product, gradient = both(Operator.of(matrix), padded(dense, 256), padded(cotangent, 256))
    np.testing.assert_allclose(product, padded(matrix @ dense, 256), rtol=1e-5)
    np.testing.assert_allclose(gradient, padded(matrix.T @ cotangent, 256), rtol=1e-5)


def test_similar_texts_match_brute_force():
    vectors = unit_rows(np.random.default_rng(0).normal(size=(60, 4))).astype(np.float32)
    products = np.rint(vectors * 1024) @ np.rint(vectors * 1024).T - 1e9 * np.eye(60)
    found = SimilarTexts.among(vectors, vectors[:1], 3)
    np.testing.assert_array_equal(found.nearest, np.argsort(products, axis=1)[:, -3:])


@pytest.mark.parametrize("cell", [4096, 12])
def test_similar_texts_are_kept_up_to_date_exactly(cell, monkeypatch):
    monkeypatch.setattr(similar, "_CELL", cell)
    monkeypatch.setattr(similar, "_MOST_SEARCHED", 2 * cell)
    rng = np.random.default_rng(1)
    # So few distinct texts give many ties, and some are empty.
    draw = lambda n: unit_rows(rng.integers(-1, 2, (n, 3))).astype(np.float32)  # noqa: E731
    everyone, centres, present = draw(100), draw(3), np.arange(80)
    search = SimilarTexts.among(everyone[present], centres, 4)
    for _ in range(30):
        everyone[rng.choice(100, 3)] = draw(3)
        before, present = pd.Index(present), np.setxor1d(present, rng.choice(100, 3))
        search = SimilarTexts.among(
            everyone[present], centres, 4, (search, before.get_indexer(present))
        )
        afresh = SimilarTexts.among(everyone[present], centres, 4)
        np.testing.assert_array_equal(search.nearest, afresh.nearest)
        np.testing.assert_array_equal(search.products, afresh.products)


def test_words_are_counted_whatever_their_case_or_composition():
    vocabulary = count_common_words(["Café, CAFE\u0301!", "tea"])[0]
    counts = word_counter(vocabulary).fit_transform(["café café unknown", "", "Tea"])
    assert vocabulary.tolist() == ["café", "tea"]
    np.testing.assert_allclose(counts.toarray(), [[1 + np.log(2), 0], [0, 0], [0, 1]], rtol=1e-6)


@pytest.mark.parametrize(
    "values",
    [
        ["A+", "A+", "A-", "A-", None],
        [1e300, 1e300, -1e300, -1e300, np.inf],
        [True, True, False, False, None],
        pd.to_datetime(["2020-01-01", "2020-01-01", "2001-01-01", "2001-01-01", None]),
    ],
)
def test_attributes_of_any_kind_set_groups_apart(values):
    vectors = attribute_vectors(pd.DataFrame({"x": values, "same": 1}), seed=0)
    np.testing.assert_array_equal(vectors[[0, 2]], vectors[[1, 3]])
    assert vectors[0] @ vectors[2] < -0.01
    assert not vectors[4].any()


def test_outlier_shares_minimise_the_weighted_loss():
    losses = np.array([1.0, 2.0, 7.0])
    others = np.random.default_rng(0).dirichlet(np.ones(3), 1000)
    assert -np.log(shares(losses)) @ losses < (-np.log(others) @ losses).min()


def distance(params, target):
    return (params["x"] - target) ** 2 + params["fixed"] ** 2


def descend(target, validate):
    start, batches = {"x": 0.0, "fixed": 1.0}, lambda params: [np.float32(target)] * 10
    return train(distance, start, {"x": 0.01}, batches=batches, validate=validate, epochs=100)


def test_training_keeps_the_best_epoch_and_then_stops():
    params, record = descend(100, lambda params: -abs(params["x"] - 0.6))
    assert params["x"] == pytest.approx(0.6, abs=0.05)
    assert params["fixed"] == 1
    assert record["kept"].idxmax() == record["validation"].idxmax() == len(record) - 4


def test_a_loss_that_turns_nan_is_an_error():
    with pytest.raises(SolverError, match="no longer a number"):
        descend(np.nan, lambda params: 0.0)


def test_training_does_not_depend_on_the_threads_that_jax_has():
    code = """
import numpy as np
from netforecast.embeddings.training import train
data = np.random.default_rng(0).random((2048, 256), np.float32)
loss = lambda params, batch: ((batch @ params["x"]) ** 2).mean()
options = {"batches": lambda params: [data] * 3, "validate": lambda params: 0, "epochs": 1}
print(train(loss, {"x": data[:256, :128] - 0.5}, {"x": 0.1}, **options)[0]["x"].tobytes().hex())
"""
    one, four = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PJRT_NPROC": n})
        for n in "14"
    )
    assert hash(one) == hash(four)
