"""On random series of every kind, the graph, the tables and the simulations tell one story."""

import os

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf

SEEDS = int(os.environ.get("NETFORECAST_EXAMPLES", 36))
DRAWS = 80


def random_series(rng):
    """Lasting pair rates, with random kind, growth, turnover, season, noise and gaps."""
    kind = rng.choice(["plain", "directed", "bipartite"])
    life = rng.choice(["events", "growing", "turnover"])
    n, periods, joining = rng.integers(20, 60), rng.integers(6, 24), rng.choice([0, 1, 4])
    size = n + joining * periods
    busy = rng.lognormal(0, rng.choice([0.2, 1]), size)
    rates = rng.gamma(rng.choice([0.1, 1]), size=(size, size)) * np.outer(busy, busy)
    rates *= rng.choice([0.5, 2]) / n / rates.mean()
    np.fill_diagonal(rates, 0)
    if kind == "bipartite":
        rates *= np.subtract.outer(np.arange(size) % 2, np.arange(size) % 2) < 0
    cycle = [1.2, 1.2, 0.4] if rng.random() < 0.3 else [1]
    noise, gone, graphs = rng.choice([0, 0.3]), np.zeros(size, bool), []
    for t in range(periods):
        present = np.flatnonzero(~gone[: n + joining * t])
        level = cycle[t % len(cycle)] * rng.lognormal(0, noise) * (1 + (kind == "bipartite"))
        counts = rng.poisson(level * rates[np.ix_(present, present)])
        graph = nx.DiGraph() if kind == "directed" else nx.Graph()
        if life == "growing" and graphs:
            graph = graphs[-1].copy()
        graph.add_nodes_from((node, {"bipartite": node % 2}) for node in present.tolist())
        for u, v in zip(*np.nonzero(counts), strict=True):
            graph.add_edge(int(present[u]), int(present[v]), amount=rng.lognormal())
        graphs.append(graph)
        if life == "turnover":
            gone[present] = rng.random(len(present)) < 0.04
    if rng.random() < 0.3:
        graphs[rng.integers(1, periods)] = None
    weight = "amount" if rng.random() < 0.3 else None
    return nf.GraphSeries.from_graphs(graphs, bipartite=kind == "bipartite", weight=weight)


def random_scenario(rng, usual):
    pairs = list(zip(usual.links["source"], usual.links["target"], strict=True))
    demands = [
        {},
        {},
        {"arrivals": int(rng.integers(12))},
        {"remove": usual.nodes.query("not new").index[:3].tolist()},
        {"forbid": pairs[:4], "require": pairs[-2:]},
    ][rng.integers(5)]
    return nf.Scenario(**demands, reallocate=bool(rng.random() < 0.3)) if demands else None


@pytest.fixture(scope="module", params=range(SEEDS))
def forecast(request):
    rng = np.random.default_rng(request.param)
    weights = rng.choice(["fitted", "fitted", "fitted", "harmonic"])
    fit, h = nf.FluxBalance(weights=weights).fit(random_series(rng)), int(rng.choice([1, 1, 3, 12]))
    return fit.forecast(h, random_scenario(rng, fit.forecast(h)))


def test_the_tables_add_up(forecast):
    means, nodes = forecast.intervals()["mean"], forecast.nodes
    known, new = nodes.query("not new"), nodes.query("new")
    # The table lists a whole number of newcomers, each with the mean's share.
    newcomers = means["new_nodes"] * new[["degree", "active"]].mean().fillna(0)
    assert known["present"].sum() + means["new_nodes"] == pytest.approx(means["nodes"], abs=0.01)
    if len(new) > 3 or means["new_nodes"] == 0:
        ends = known["degree"].sum() + newcomers["degree"]
        assert ends == pytest.approx(2 * means["edges"], rel=0.03, abs=0.5)
        active = known["active"].sum() + newcomers["active"]
        assert active == pytest.approx(means["active_nodes"], rel=0.01, abs=0.1)
    links = forecast.links
    kept = links.query("not new")["probability"].sum()
    assert kept == pytest.approx(means["edges"] - means["new_edges"], abs=0.05)
    for end in ("source", "target"):
        assert (links["probability"] <= nodes["active"][links[end]].to_numpy() + 1e-9).all()
    assert (nodes["active"] <= nodes["present"] + 1e-9).all()


def test_the_graph_lies_within_the_intervals(forecast, totals_of):
    graph, nodes, series = forecast.graph, forecast.nodes, forecast.series
    totals, intervals = totals_of(graph, series[series.last_recorded]), forecast.intervals()
    changes_pairs = forecast.scenario is not None and forecast.scenario.arrivals is None
    for name in ("nodes", "new_nodes", "edges", "active_nodes"):
        lower, upper = intervals.loc[name, ["lower", "upper"]]
        assert lower <= totals[name] <= upper, name
    degrees = pd.Series([graph.degree[v] if v in graph else 0 for v in nodes.index], nodes.index)
    assert (degrees <= nodes["upper"]).all()
    if not changes_pairs and forecast.model.weights == "fitted":
        assert (degrees[nodes["active"] > 0.99] > 0).all()
        assert (degrees >= nodes["lower"]).mean() > 0.97


def test_simulations_follow_the_tables(forecast, totals_of):
    graphs, series = list(forecast.simulate(DRAWS)), forecast.series
    drawn = pd.DataFrame([totals_of(graph, series[series.last_recorded]) for graph in graphs])
    for name, row in forecast.intervals().iterrows():
        error = 3.5 * drawn[name].std() / np.sqrt(DRAWS) + 0.02 * row["mean"] + 0.3
        assert drawn[name].mean() == pytest.approx(row["mean"], abs=error), name
        assert drawn[name].between(0.999 * row["lower"], 1.001 * row["upper"]).mean() > 0.75, name

    links = forecast.links
    pairs = list(zip(links["source"], links["target"], strict=True))
    links["seen"] = np.mean([[graph.has_edge(*pair) for pair in pairs] for graph in graphs], axis=0)
    assert (links.query("probability in (0, 1)").eval("seen == probability")).all()
    for _, band in links.groupby(np.digitize(links["probability"], [0.03, 0.1, 0.3, 0.6, 0.9])):
        noise = drawn["edges"].std() / drawn["edges"].mean() * band["probability"].mean()
        error = 0.04 + (3 * noise + 2 / np.sqrt(len(band))) / np.sqrt(DRAWS)
        assert band["seen"].mean() == pytest.approx(band["probability"].mean(), abs=error)

    nodes = forecast.nodes.query("not new")
    degrees = np.array([[g.degree[v] if v in g else 0 for v in nodes.index] for g in graphs])
    inside = (degrees >= nodes["lower"].to_numpy()) & (degrees <= nodes["upper"].to_numpy())
    assert inside.mean() > 0.85
    assert np.abs((degrees > 0).mean(axis=0) - nodes["active"]).mean() < 0.09
