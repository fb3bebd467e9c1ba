"""Histories, neighbourhoods and candidates against dense arrays of every pair."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.data.keys import contains, union, unpack
from netforecast.pairs import sampling
from netforecast.pairs.candidates import busy_pairs, candidate_pairs
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.neighbours import Neighbourhoods
from netforecast.pairs.origins import origins
from netforecast.pairs.proximity import Proximity
from netforecast.pairs.ranking import largest


@pytest.fixture(scope="module", params=[{}, {"directed": True}, {"bipartite": True}], ids=str)
def series(request):
    source, target, time = np.random.default_rng(0).integers(0, [[14], [14], [6]], (3, 50))
    events = pd.DataFrame({"source": source, "target": target, "time": time})
    return nf.GraphSeries.from_events(events, period=1, **request.param)


def dense(series):
    """Each snapshot's adjacency matrix, by code."""
    stack = np.zeros((len(series), series.n_nodes, series.n_nodes))
    for t, graph in enumerate(series):
        for edge in graph.edges:
            u, v = series.codes(edge)
            stack[(t, u, v) if series.directed else (t, min(u, v), max(u, v))] = 1
    return stack


def possible(series):
    u, v = np.indices((series.n_nodes,) * 2).reshape(2, -1)
    allowed = u != v if series.sides is None else series.sides[u] != series.sides[v]
    return union(series.pair(u[allowed], v[allowed]))


def test_history_sums_over_snapshots(series):
    history, stack = History(series), dense(series)
    u, v = unpack(history.pairs)
    np.testing.assert_array_equal((u, v), stack.any(axis=0).nonzero())
    np.testing.assert_allclose(history.decayed(0.5), 0.5 ** np.arange(5, -1, -1) @ stack[:, u, v])
    np.testing.assert_array_equal(history.first_linked, stack.argmax(axis=0)[u, v])
    seen = stack.cumsum(axis=0).astype(bool).sum(axis=(1, 2))
    np.testing.assert_array_equal(history.first_links.cumsum(), seen)
    ever = stack.any(axis=0)
    np.testing.assert_array_equal(node_sums(history.pairs, len(ever)), ever.sum(0) + ever.sum(1))


def test_a_series_grows_if_no_edge_ever_goes():
    small, large = nx.path_graph(3), nx.path_graph(4)
    cases = [
        [small, small, large],
        [small, None, large],
        [small, large, small],
        [large, small, large],
    ]
    growing = [History(nf.GraphSeries.from_graphs(graphs)).growing for graphs in cases]
    assert growing == [True, True, False, False]


def test_the_closest_pairs_have_the_strongest_paths(series):
    history = History(series)
    weights = np.random.default_rng(0).random(len(history.pairs))
    near = Neighbourhoods(series, history.pairs, weights, series.n_nodes)
    graph = np.zeros((series.n_nodes,) * 2)
    graph[unpack(history.pairs)] = weights
    graph += graph.T
    step = graph / np.sqrt(1 + graph.sum(axis=0))
    paths = 2 * step @ step @ graph if series.bipartite else step @ graph
    pairs = possible(series)
    unlinked = pairs[graph[unpack(pairs)] == 0]
    closest = contains(union(near.closest(6)), unlinked)
    assert closest.sum() == len(union(near.closest(6))) >= 3
    assert paths[unpack(unlinked[closest])].min() >= paths[unpack(unlinked[~closest])].max()


def test_paths_are_the_dense_products(series):
    history, n = History(series), series.n_nodes
    weights = np.random.default_rng(0).random((2, len(history.pairs)))
    pairs = possible(series)
    u, v = unpack(pairs)
    paths = Proximity(history.pairs, weights, n).paths(pairs, strongest=2 * n)
    for memory in range(2):
        graph = np.zeros((n, n))
        graph[unpack(history.pairs)] = weights[memory]
        graph += graph.T
        strength = graph.sum(axis=0)
        np.testing.assert_allclose(paths.common[memory], (graph @ graph)[u, v], 1e-5)
        np.testing.assert_allclose(paths.allocation[memory], (graph / strength @ graph)[u, v], 1e-5)
    step = graph / np.sqrt(np.outer(1 + strength, 1 + strength))
    for a, b, found in zip(u, v, paths.three_steps, strict=True):
        between = np.setdiff1d(np.arange(n), [a, b])
        expected = step[a, between] @ step[np.ix_(between, between)] @ step[between, b]
        assert found == pytest.approx(0 if graph[a, b] else expected, rel=1e-4)


def test_all_pairs_are_the_possible_ones(series, monkeypatch):
    monkeypatch.setattr(sampling, "BLOCK", 40)
    found = np.concatenate(list(sampling.all_pairs(series, series.n_nodes)))
    np.testing.assert_array_equal(np.sort(found), possible(series))


def test_each_stranger_has_an_expected_weight_of_one(series):
    origin, pairs = next(origins(History(series), [5])), possible(series)
    weights, random = np.zeros((3_000, len(pairs))), np.random.default_rng(0)
    for row in weights:
        sample = sampling.sample_strangers(origin, 30, random)
        row[np.searchsorted(pairs, sample.pairs)] = sample.weights
    totals, errors = weights.mean(axis=0), weights.std(axis=0) / np.sqrt(len(weights))
    graph = dense(series).any(axis=0)
    met = (graph | graph.T)[unpack(pairs)]
    assert not totals[met].any()
    assert (np.abs(totals - 1) <= 4 * errors + 1e-9)[~met].all()
    assert totals[~met].mean() == pytest.approx(1, abs=0.02)


def test_thinning_is_unbiased_and_keeps_the_important():
    importance, random = np.r_[100, np.linspace(0.5, 2, 39)], np.random.default_rng(0)
    samples = [sampling.thin(np.arange(40), 10, random, importance) for _ in range(10_000)]
    assert all(sample.pairs[0] == 0 and len(sample.pairs) <= 10 for sample in samples)
    totals = sum(np.bincount(*sample, 40) for sample in samples) / 10_000
    assert totals == pytest.approx(1, abs=0.2)


def test_largest_breaks_ties_by_position_and_skips_zeros():
    values = np.array([1.0, 0, 3, 1, 1, 0])
    found = [largest(values, count).tolist() for count in (0, 1, 3, 5, 9)]
    assert found == [[], [2], [0, 2, 3], [0, 2, 3, 4], [0, 2, 3, 4]]


def test_busy_pairs_are_possible_and_join_the_busiest(series):
    activity = np.random.default_rng(0).random(series.n_nodes)
    found, pairs = busy_pairs(series, activity, 20), possible(series)
    assert contains(pairs, found).all()
    assert len(set(found)) == len(found)
    assert 10 <= len(found) / (1 + series.directed) <= 40
    assert pairs[activity[np.array(unpack(pairs))].prod(axis=0).argmax()] in found


def test_candidates_are_sorted_possible_and_hold_every_past_pair(series):
    candidates = candidate_pairs(History(series))
    assert (np.diff(candidates) > 0).all()
    assert contains(possible(series), candidates).all()
    assert contains(candidates, series.records.pairs).all()
    assert len(candidates) > len(set(series.records.pairs))


def test_a_hub_does_not_make_the_candidates_quadratic():
    leaves = np.arange(1, 20_001)
    events = pd.DataFrame({"source": 0, "target": leaves, "time": leaves % 10})
    candidates = candidate_pairs(History(nf.GraphSeries.from_events(events, period=1)))
    assert 20_000 < len(candidates) < 4 * 20_000
