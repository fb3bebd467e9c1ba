from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.fluxbalance.simulate import graph as kernels
from netforecast.fluxbalance.simulate import steering
from netforecast.fluxbalance.simulate.swaps import UNIFORMS, sweep
from netforecast.fluxbalance.simulate.urn import Urn


@pytest.mark.parametrize(
    "options", [{}, {"cumulative": True, "period": "D"}, {"directed": True, "weight": "count"}]
)
def test_simulated_totals_vary_as_the_intervals_say(options, totals_of):
    series = nf.example("college", **{"period": "W", "cumulative": False, **options})[:22]
    forecast, last = nf.FluxBalance().fit(series).forecast(), series[-1]
    drawn = pd.DataFrame([totals_of(graph, last) for graph in forecast.simulate(100)])
    for name, (_, _, lower, upper) in forecast.intervals(0.8).iterrows():
        assert 0.68 <= drawn[name].between(lower, upper).mean() <= 0.94, name


def test_edges_are_drawn_as_often_as_their_probabilities_say(fit):
    forecast = fit.forecast()
    simulator = forecast.simulator(seed=1)
    drawn = np.concatenate([simulator.draw(i).edges for i in range(300)])
    pairs, counts = np.unique(drawn, return_counts=True)
    listed = np.isin(pairs, forecast.pairs)
    assert np.abs(counts[listed] / 300 - forecast.probability_by_code(pairs[listed])).mean() < 0.02
    assert (~listed & (pairs & 0xFFFFFFFF < fit.series.n_nodes)).any()


def test_graphs_are_lazy_and_repeatable(fit):
    forecast = fit.forecast()
    many = forecast.simulate(1_000_000, seed=3)
    assert len(many[10:20]) == 10
    assert nx.utils.graphs_equal(many[2], forecast.simulate(3, seed=3, n_jobs=None)[-1])
    assert not nx.utils.graphs_equal(many[2], forecast.simulate(3, seed=4)[2])


def teams(periods=12, seed=0):
    """Papers by teams of two to five, of whom about half write for the first time."""
    rng, rows, authors = np.random.default_rng(seed), [], 30
    for t in range(periods):
        known = authors
        for size in rng.integers(2, 6, 30):
            fresh = rng.binomial(size, 0.5)
            team = [
                *rng.choice(known, size - fresh, replace=False),
                *range(authors, authors + fresh),
            ]
            rows += [(u, v, t) for u, v in combinations(team, 2)]
            authors += fresh
    return nf.GraphSeries.from_events(
        pd.DataFrame(rows, columns=["source", "target", "time"]), period=1
    )


def without_isolates(graph):
    return nx.Graph(graph.edges)


@pytest.mark.parametrize("directed", [False, True])
def test_running_statistics_equal_networkx_after_any_changes(directed):
    rng, groups = np.random.default_rng(0), np.arange(25)[:, None] % 3
    ours, theirs = (
        kernels.Graph.empty(25, 25, groups, 600),
        nx.DiGraph() if directed else nx.Graph(),
    )
    for _ in range(3000):
        u, v = rng.choice(25, 2, replace=False).tolist()
        u, v = (u, v) if directed else sorted((u, v))
        if theirs.has_edge(u, v) or rng.random() < 0.3:
            sign = -1 if theirs.has_edge(u, v) else 1
            (theirs.add_edge if sign > 0 else theirs.remove_edge)(u, v)
            kernels.toggle(*ours, u, v, sign)
    plain = without_isolates(theirs)
    degree, degrees = plain.degree, np.array([d for _, d in plain.degree])
    assert ours.add(np.zeros(0, np.int64)) == pytest.approx(
        [
            len(plain),
            0,
            (degrees == 1).sum(),
            (degrees**2).sum(),
            (degrees**3).sum(),
            sum(degree[u] * degree[v] for u, v in plain.edges),
            sum(nx.triangles(plain).values()) / 3,
            sum(nx.clustering(plain).values()),
            theirs.size() - plain.size(),
            sum(u % 3 == v % 3 for u, v in theirs.edges),
        ]
    )


def test_unsteered_swaps_leave_the_conditional_bernoulli_law_alone():
    """Brute force over the 455 graphs with 3 of 15 pairs, each as likely as its odds' product."""
    series = nf.GraphSeries.from_graphs([nx.complete_graph(6)])
    pairs, rng = series.records.pairs, np.random.default_rng(0)
    rates = rng.uniform(0.05, 1.5, 15)
    subsets = np.array(list(combinations(range(15), 3)))
    weights = np.expm1(rates)[subsets].prod(axis=1)
    exact = np.bincount(subsets.ravel(), weights.repeat(3)) / weights.sum()

    none = np.zeros(0, np.int64)
    urn = Urn(
        series,
        none,
        none,
        pairs,
        rates,
        np.zeros(15, int),
        np.zeros((4, 2, 6)),
        np.r_[3, 0, 0, 0, 0],
    )
    proposals, edges, seen = steering._proposals(urn), steering._edges(urn, pairs[:3]), []
    graph, nothing = kernels.Graph.empty(6, 6, np.zeros((6, 0), int), 15), np.zeros(9)
    graph.add(pairs[:3])
    for _ in range(6000):
        sweep(
            graph, proposals, edges, 0.8, nothing, nothing, rng.random((60, UNIFORMS)), np.empty(9)
        )
        seen.append(np.isin(pairs, edges.pairs))
    assert np.mean(seen, axis=0) == pytest.approx(exact, abs=0.025)


def test_teams_are_simulated_with_their_clustering():
    series = teams()
    shape = nf.FluxBalance().fit(series[:-1]).forecast().shape(n=60)
    true = without_isolates(series[-1])
    assert shape.loc["clustering", "lower"] > 0.6
    assert shape.loc["clustering", "mean"] == pytest.approx(nx.average_clustering(true), abs=0.1)
    assert shape.loc["transitivity", "mean"] == pytest.approx(nx.transitivity(true), abs=0.1)


def test_reciprocity_and_mixing_are_those_of_the_past(mail):
    nodes = pd.DataFrame({"node": range(64), "team": np.arange(64) % 2})
    series = mail(directed=True, nodes=nodes)
    statistics = {
        "reciprocity": nx.reciprocity,
        "within": lambda g: (
            sum(g.nodes[u].get("team", -1) == g.nodes[v].get("team") for u, v in g.edges) / g.size()
        ),
    }
    shape = nf.FluxBalance().fit(series).forecast().shape(statistics=statistics, n=40)
    for name, function in statistics.items():
        assert shape.loc[name, "mean"] == pytest.approx(
            np.mean([*map(function, series[-4:])]), abs=0.04
        )


def test_the_usual_statistics_equal_networkx(mail):
    forecast = nf.FluxBalance().fit(mail(directed=True)).forecast()

    def degrees(graph):
        return np.array([d for _, d in without_isolates(graph).degree])

    def components(graph):
        return np.array([*map(len, nx.connected_components(without_isolates(graph)))])

    oracles = {
        "max_degree": lambda g: degrees(g).max(),
        "degree_variation": lambda g: degrees(g).std() / degrees(g).mean(),
        "assortativity": lambda g: nx.degree_assortativity_coefficient(without_isolates(g)),
        "components": lambda g: len(components(g)),
        "giant_component": lambda g: components(g).max() / components(g).sum(),
        "transitivity": lambda g: nx.transitivity(without_isolates(g)),
        "clustering": lambda g: nx.average_clustering(without_isolates(g)),
        "reciprocity": nx.reciprocity,
    }
    pd.testing.assert_frame_equal(forecast.shape(n=5), forecast.shape(statistics=oracles, n=5))


@pytest.mark.parametrize(("statistics", "message"), [(3, "function"), (nx.degree, "one number")])
def test_a_bad_statistic_is_named(fit, statistics, message):
    with pytest.raises(nf.NetforecastError, match=message):
        fit.forecast().shape(statistics=statistics, n=2)


def test_edges_weigh_something_however_uncertain_the_total():
    sizes = [80, 5, 120, 10, 3, 100, 60]
    graphs = [nx.gnm_random_graph(30, size, seed=size) for size in sizes]
    forecast = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs, weight="count")).forecast(4)
    assert all(graph.size("weight") >= 0.2 * graph.size() for graph in forecast.simulate(60))


def test_a_growing_network_whose_new_edges_only_return_old_ones_is_simulated():
    edges = list(nx.complete_graph(8).edges)
    graphs = [nx.DiGraph([*edges, *((v, u) for u, v in edges[: 2 * t])]) for t in range(8)]
    draws = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).forecast().simulate(3)
    assert {graph.size() for graph in draws} == {28 + 16}
