"""The link learner on series whose true probabilities are known."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.core.calendar import Calendar
from netforecast.core.examples import choose_examples
from netforecast.core.learner import LinkLearner
from netforecast.data.keys import contains
from netforecast.pairs.history import node_sums
from netforecast.pairs.sampling import all_pairs

LEARNT = pytest.mark.parametrize("model", [nf.FluxBalance(), nf.SOTS()], ids=["flux", "SOTS"])
WEEKDAY = [(i, i + 1) for i in range(0, 100, 2)]
WEEKEND = [(i, i + 1) for i in range(100, 140, 2)]


def from_pairs(snapshots, **options):
    rows = [(u, v, t) for t, pairs in enumerate(snapshots) for u, v in pairs]
    events = pd.DataFrame(rows, columns=["source", "target", "time"])
    return nf.GraphSeries.from_events(events, period=1, end=len(snapshots) - 1, **options)


def learner(series):
    return LinkLearner(nf.FluxBalance(), Calendar.of(series))


def drawn(chances, periods, **options):
    random = np.random.default_rng(0)
    snapshots = [np.argwhere(random.random(chances.shape) < chances) for _ in range(periods)]
    return from_pairs(snapshots, **options)


@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"bipartite": True}], ids=str)
def test_unlisted_pairs_get_their_true_probabilities_and_their_sum(kind):
    activity = np.random.default_rng(1).lognormal(-3, 0.7, 300)
    truth = np.outer(activity, activity)
    series = drawn(truth if kind else np.triu(truth), 15, **kind)
    forecast = learner(series).forecast()
    pairs = np.concatenate(list(all_pairs(series, series.n_nodes)))
    pairs = pairs[~contains(forecast.pairs, pairs)]
    ids = np.array([label[1] if series.bipartite else label for label in series.labels])
    true, found = (
        truth[ids[pairs >> 32], ids[pairs & 0xFFFFFFFF]],
        forecast.probability_by_code(pairs),
    )
    assert np.corrcoef(np.log(true), np.log(found))[0, 1] > 0.8
    assert found.sum() == pytest.approx(true.sum(), rel=0.15)
    assert forecast.background == pytest.approx(found.mean(), rel=0.05)


@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"bipartite": True}], ids=str)
def test_a_nodes_probabilities_sum_to_about_its_expected_degree(kind):
    activity = np.random.default_rng(1).lognormal(-3, 0.7, 300)
    series = drawn(np.outer(activity, activity[::-1]), 10, **kind)
    forecast = nf.FluxBalance().fit(series).forecast()
    pairs = np.concatenate(list(all_pairs(series, series.n_nodes)))
    sums = node_sums(pairs, series.n_nodes, forecast.probability_by_code(pairs))
    degrees = forecast.nodes["degree"].to_numpy()[: series.n_nodes]
    assert np.abs(sums - degrees).sum() < 0.08 * degrees.sum()


def test_a_markov_chain_gives_its_transition_probabilities_at_each_horizon():
    random, pairs = np.random.default_rng(0), np.array(list(itertools.combinations(range(90), 2)))
    states = [random.random(len(pairs)) < 0.0625]
    for _ in range(14):
        states.append(random.random(len(pairs)) < np.where(states[-1], 0.7, 0.02))
    fit = learner(from_pairs([pairs[state] for state in states]))
    for h in (1, 3):
        chain = np.linalg.matrix_power([[0.98, 0.02], [0.3, 0.7]], h)
        found = fit.forecast(h).probability(pairs)
        assert [found[states[-1] == was].mean() for was in (0, 1)] == pytest.approx(
            chain[:, 1].tolist(), rel=0.15
        )


@LEARNT
def test_a_missing_day_keeps_its_place_in_the_week(model):
    fit = model.fit(from_pairs([WEEKDAY if t % 7 < 5 else WEEKEND for t in range(42)], missing=40))
    for h, linked, unlinked in [
        (1, WEEKDAY, WEEKEND),
        (6, WEEKEND, WEEKDAY),
        (99, WEEKDAY, WEEKEND),
    ]:
        assert fit.forecast(h).probability(linked).min() > 0.95
        assert fit.forecast(h).probability(unlinked).max() < 0.05


@LEARNT
@pytest.mark.parametrize("h", [1, 2, 6, 7, 8, 9, 50, 51])
def test_alternating_graphs_are_told_apart_at_any_horizon(model, h):
    graphs = [list(nx.gnm_random_graph(30, 60, seed).edges) for seed in (1, 2)]
    forecast = model.fit(from_pairs([graphs[t % 2] for t in range(8)])).forecast(h)
    right = graphs[(7 + h) % 2]
    assert forecast.probability(right).mean() > 0.93
    assert forecast.probability(set(graphs[h % 2]) - set(right)).mean() < 0.05


@LEARNT
def test_an_empty_weekend_is_no_end_of_the_links(model):
    fit = model.fit(from_pairs([WEEKDAY if t % 7 < 5 else [] for t in range(28)]))
    assert fit.forecast(1).probability(WEEKDAY).min() > 0.95
    assert fit.forecast(6).probability(WEEKDAY).max() < 0.05


@LEARNT
def test_an_outage_is_learnt_from_no_more_than_a_missing_period(model):
    snapshots = [list(nx.gnm_random_graph(40, 200, t % 3 and t).edges) for t in range(12)]
    declared = from_pairs(snapshots, missing=9)
    found = from_pairs([*snapshots[:9], snapshots[9][:3], *snapshots[10:]])
    pd.testing.assert_frame_equal(*(model.fit(s).forecast().links for s in (declared, found)))


def test_the_pairs_of_absent_nodes_are_not_zeros_but_nodes_may_be_absent_again():
    graph, random = nx.gnm_random_graph(60, 300, seed=0), np.random.default_rng(0)
    graphs = [graph.subgraph(random.permutation(60)[:45].tolist()) for _ in range(12)]
    fit = learner(nf.GraphSeries.from_graphs(graphs))
    assert fit.score(fit.calendar.history.pairs, 1).mean() > 0.95
    assert fit.forecast().probability(graph.edges).mean() == pytest.approx(0.75**2, abs=0.05)


def test_nodes_that_came_after_the_last_events_have_probabilities():
    graphs = [nx.gnp_random_graph(8, 0.2, t, directed=True) for t in range(5)]
    forecast = learner(
        nf.GraphSeries.from_graphs([*graphs, nx.empty_graph(10, nx.DiGraph)])
    ).forecast()
    found = forecast.probability([(8, 9), (0, 9), (9, 0)])
    assert ((found > 0) & (found < 0.5)).all()


def test_links_that_last_keep_forming_beyond_the_history():
    fit = learner(drawn(np.triu(np.full((80, 80), 0.01)), 8, cumulative=True))
    for h in (1, 5, 40):
        first = fit.forecast(h).links.query("first")["probability"]
        assert first.mean() == pytest.approx(1 - 0.99**h, rel=0.25)


def test_the_unit_of_the_weights_does_not_matter():
    random = np.random.default_rng(0)
    events = pd.DataFrame(
        random.integers(0, [20, 20, 8], (500, 3)), None, ["source", "target", "time"]
    )
    amounts = random.lognormal(size=500)
    plain, huge = (
        learner(nf.GraphSeries.from_events(events.assign(w=amounts * unit), period=1, weight="w"))
        for unit in (1, 2.0**600)
    )
    np.testing.assert_allclose(plain.forecast().probabilities, huge.forecast().probabilities, 1e-3)


def test_a_models_own_feature_is_used_and_named():
    class Informed(LinkLearner):
        def features(self, origin, pairs, lead):
            return {"foreknown": contains(series.edges_at(origin.t + lead).pairs, pairs)}

    series = drawn(np.triu(np.full((60, 60), 0.03)), 9)
    fit = Informed(nf.FluxBalance(), Calendar.of(series[:8]))
    assert fit.forecast().probability(series[8].edges).mean() > 0.9
    assert fit.effects(1)["estimate"]["never seen"].idxmax() == "foreknown"


def test_few_events_look_further_back_and_few_examples_pool_horizons():
    busy, quiet = (drawn(np.triu(np.full((200, 200), p)), 40) for p in (0.01, 0.0005))
    assert len(choose_examples(Calendar.of(busy), 1)) < len(choose_examples(Calendar.of(quiet), 1))
    pooled = choose_examples(Calendar.of(busy[:8]), 6)
    assert [example[:2] for example in pooled] == [(0, 5), (0, 6), (1, 5), (1, 6), (2, 5)]


@pytest.mark.parametrize("model", [nf.FluxBalance(), nf.SOTS(), nf.Spectral(dimensions=4)])
def test_blocks_scored_side_by_side_give_the_probabilities_of_one(model, monkeypatch):
    series = drawn(np.full((30, 30), 0.03), 8, directed=True)
    pairs = np.concatenate([*all_pairs(series, series.n_nodes)])
    expected = model.fit(series).forecast(2).probability_by_code(pairs)
    monkeypatch.setattr("netforecast.core.learner.BLOCK", 25)
    monkeypatch.setattr("pyarrow.cpu_count", lambda: 4)
    found = model.fit(series).forecast(2).probability_by_code(pairs)
    np.testing.assert_allclose(found, expected, rtol=1e-4)
