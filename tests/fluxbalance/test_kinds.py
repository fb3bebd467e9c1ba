import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf

WEEK = [1.3, 1.3, 1.3, 1.3, 1.3, 0.2, 0.1]
TEAMS = pd.DataFrame({"node": range(64), "team": ["even", "odd"] * 30 + [None] * 4})


def test_in_and_out_degrees_are_bounded_apart(mail):
    fit = nf.FluxBalance().fit(mail(directed=True))
    forecast = fit.forecast()
    graph, nodes = forecast.graph, forecast.nodes
    assert (pd.Series(dict(graph.out_degree)) <= nodes["out_upper"]).all()
    assert (pd.Series(dict(graph.in_degree)) <= nodes["in_upper"]).all()
    assert nodes["out_degree"].sum() == pytest.approx(nodes["in_degree"].sum(), rel=0.01)
    assert (
        fit.effects().loc[("seen earlier", "reciprocity: occurrence, decay 0.97"), "estimate"] > 0
    )


def test_direction_is_kept(mail):
    downhill = mail(directed=True, events=lambda table: table.query("source > target"))
    edges = nf.FluxBalance().fit(downhill).forecast().edges
    known = edges[edges["source"].map(type).eq(int) & edges["target"].map(type).eq(int)]
    assert (known["source"] > known["target"]).mean() > 0.98


def test_no_edge_lies_within_a_side(mail):
    forecast = nf.FluxBalance().fit(mail(bipartite=True)).forecast(h=3)
    for table in (forecast.edges, forecast.links):
        assert {side for side, _ in table["source"]} == {"source"}
        assert {side for side, _ in table["target"]} == {"target"}
    assert {side for side, _ in forecast.nodes.query("new").index} == {"source", "target"}
    assert forecast.probability([(("source", 0), ("source", 2))]) == 0
    assert all(u[0] != v[0] for graph in forecast.simulate(5) for u, v in graph.edges)


def test_weights_are_forecast_and_add_up(mail):
    series = mail(directed=True, weight="amount")
    forecast = nf.FluxBalance().fit(series[:-1]).forecast()
    edges, actual = forecast.edges.query("not new"), series[-1]
    hits = edges[[actual.has_edge(*pair) for pair in zip(edges.source, edges.target, strict=True)]]
    true = np.array([actual[u][v]["weight"] for u, v in zip(hits.source, hits.target, strict=True)])
    total = forecast.intervals().loc["total_weight", "mean"]

    assert np.abs(np.log(hits["weight"] / true)).mean() < 0.22
    assert 0.8 < ((hits["weight_lower"] <= true) & (true <= hits["weight_upper"])).mean() < 0.99
    assert forecast.nodes["strength"].sum() == pytest.approx(2 * total, rel=0.01)
    # Amounts are drawn apart from rates, so the links hold the same share of both.
    share = forecast.links["probability"].sum() / len(forecast.edges)
    assert forecast.links["expected_weight"].sum() / total == pytest.approx(share, abs=0.04)
    assert total == pytest.approx(np.mean([g.size("weight") for g in series[-4:-1]]), rel=0.1)


def test_the_unit_of_the_weights_does_not_matter(mail):
    def in_millions(table):
        return table.assign(amount=table["amount"] / 1e6)

    whole, small = (
        nf.FluxBalance().fit(mail(weight="amount", events=events)).forecast().intervals()
        for events in (lambda table: table, in_millions)
    )
    assert (small.loc["total_weight"] * 1e6).tolist() == pytest.approx(
        whole.loc["total_weight"].tolist()
    )


def test_negative_weights_are_refused(mail):
    series = mail(weight="amount", events=lambda table: table.assign(amount=-table["amount"]))
    with pytest.raises(nf.NetforecastError, match="negative"):
        nf.FluxBalance().fit(series)


def test_nodes_that_fell_silent_are_unlikely_to_be_active(mail):
    def resign(table):
        return table[table[["source", "target"]].min(axis=1) > table["time"] - 16]

    active = nf.FluxBalance().fit(mail(events=resign)).forecast().nodes["active"]
    assert active.loc[[0, 1, 2, 3]].max() < 0.3 < 0.8 < active.loc[list(range(20, 40))].mean()


def test_nodes_that_leave_a_list_of_graphs_do_not_pile_up():
    graphs = [nx.path_graph(range(3 * t, 3 * t + 20)) for t in range(12)]
    forecast = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).forecast()
    assert forecast.intervals().loc["nodes", "mean"] == 20
    assert len(forecast.graph) == 20
    assert 0 not in forecast.graph


def with_turnover(kind, leaving):
    """Graphs of 60 nodes and 150 edges, in which so many nodes are replaced each period."""
    rng, graphs = np.random.default_rng(0), []
    graph = nx.empty_graph(60, nx.DiGraph if kind == "directed" else nx.Graph)
    for t in range(1, 13):
        graph.remove_nodes_from(rng.choice(list(graph), leaving, replace=False).tolist())
        graph.add_nodes_from(range(100 * t, 100 * t + leaving))
        nx.set_node_attributes(graph, {node: node % 2 for node in graph}, "bipartite")
        while graph.size() < 150:
            a, b = rng.choice(list(graph), 2, replace=False).tolist()
            if kind != "bipartite" or (a + b) % 2:
                graph.add_edge(a, b)
        graphs.append(graph.copy())
    return nf.GraphSeries.from_graphs(graphs, bipartite=kind == "bipartite")


@pytest.mark.parametrize("kind", ["plain", "directed", "bipartite"])
@pytest.mark.parametrize(("leaving", "h"), [(20, 1), (45, 1), (20, 3), (6, 8)])
def test_under_turnover_the_graphs_keep_to_the_totals(kind, leaving, h):
    forecast = nf.FluxBalance().fit(with_turnover(kind, leaving)).forecast(h)
    still_there = 60 * (1 - (1 - leaving / 60) ** h)
    assert forecast.intervals().at["new_nodes", "mean"] == pytest.approx(still_there, rel=0.15)
    assert len(forecast.graph) == 60
    assert forecast.graph.size() == pytest.approx(150, rel=0.1)
    assert {(len(graph), graph.size()) for graph in forecast.simulate(10)} == {(60, 150)}


def test_under_turnover_a_scenario_starts_from_the_usual_graph():
    series = with_turnover("plain", 20)
    fit = nf.FluxBalance().fit(series)
    usual = fit.forecast().graph
    first, *others = usual.edges
    assert set(fit.forecast(scenario=nf.Scenario(forbid=[first])).graph.edges) == set(others)
    gone = next(iter(series[0].edges))
    assert fit.forecast(scenario=nf.Scenario(require=[gone])).graph.has_edge(*gone)


def test_a_season_is_found_and_put_back(mail):
    series = mail(periods=34, cycle=WEEK)
    fit, plain = (nf.FluxBalance(season=s).fit(series[:33]) for s in (None, 1))
    saturday = series[33].number_of_edges()
    assert "cycle of 7" in repr(fit)
    assert "linked a cycle before, cycle 7" in fit.effects().loc["seen earlier"].index
    assert len(fit.forecast().edges) == pytest.approx(saturday, rel=0.3)
    assert len(plain.forecast().edges) > 2 * saturday


def test_attributes_are_an_effect_and_travel(mail):
    fit = nf.FluxBalance().fit(mail(nodes=TEAMS))
    forecast = fit.forecast()
    estimate, error = fit.effects().loc["never seen", "alike in team"]
    assert estimate > 2 * error
    assert forecast.graph.nodes[1] == {"team": "odd", "new": False}
    assert forecast.graph.nodes["new-1"] == {"new": True}

    flows = forecast.aggregate(by="team")
    assert flows["mean"].sum() == pytest.approx(len(forecast.edges), rel=0.03)
    assert flows.loc[("even", "odd"), "upper"] < flows.loc[("even", "even"), "lower"]
    with pytest.raises(nf.NetforecastError, match="Did you mean 'team'"):
        forecast.aggregate(by="teams")


def test_steady_arrivals_do_not_take_the_edges_season(mail):
    def one_a_day(table):
        days = np.arange(28)
        joined = pd.DataFrame({"source": 100 + days, "target": 0, "time": days})
        return pd.concat([table.query("source < 40 and target < 40"), joined])

    fit = nf.FluxBalance(season=7).fit(mail(periods=28, cycle=WEEK, events=one_a_day))
    assert fit.forecast(h=7).intervals().loc["new_nodes", "mean"] == pytest.approx(7, abs=0.01)


def test_a_season_of_the_weights_alone_reaches_each_edge(mail):
    def quiet_weekends(table):
        return table.assign(amount=table["amount"] * np.where(table["time"] % 7 < 5, 1, 0.1))

    series = mail(periods=34, weight="amount", events=quiet_weekends)
    graph = nf.FluxBalance().fit(series[:33]).forecast().graph
    assert graph.size("weight") == pytest.approx(series[33].size("weight"), rel=0.35)


def test_cumulative_weights_never_fall(mail):
    series = mail(cumulative=True, weight="amount")
    fit = nf.FluxBalance().fit(series)
    for graph in (fit.forecast().graph, *fit.forecast().simulate(3)):
        assert all(graph[u][v]["weight"] >= w for u, v, w in series[-1].edges(data="weight"))
    usual, without = (
        fit.forecast(scenario=scenario).intervals().loc["total_weight"]
        for scenario in (None, nf.Scenario(remove=[0]))
    )
    width = usual["upper"] - usual["lower"]
    assert without["upper"] - without["lower"] == pytest.approx(width, rel=0.15)


def test_an_outage_is_not_taken_for_departures(mail):
    usual, broken = (
        nf.FluxBalance().fit(mail(events=events)).forecast().nodes["active"].iloc[:40]
        for events in (lambda table: table, lambda table: table.query("time != 20"))
    )
    assert broken.corr(usual, method="spearman") > 0.9


def test_dormant_nodes_expect_few_edges_and_totals_agree_far_ahead():
    series = nf.example("college", period="W", cumulative=False)
    nodes = nf.FluxBalance().fit(series[:15]).forecast().nodes
    dormant = nodes.nsmallest(300, "active")
    assert dormant["degree"].mean() < 2 * dormant["active"].mean()

    far = nf.FluxBalance().fit(series).forecast(h=12)
    totals = far.intervals()["mean"]
    assert totals["active_nodes"] < 2 * totals["edges"]
    assert far.graph.subgraph(series.labels).number_of_edges() > totals["edges"] / 3
    assert far.nodes.query("new")["active"].max() < 0.5


@pytest.mark.parametrize("directed", [False, True])
def test_a_growing_clique_stays_complete(directed):
    kind = nx.DiGraph if directed else nx.Graph
    series = nf.GraphSeries.from_graphs([nx.complete_graph(3 + t, kind) for t in range(24)])
    forecast, edges = nf.FluxBalance().fit(series).forecast(5), 465 * (1 + directed)
    assert forecast.intervals().loc["edges"].tolist() == pytest.approx([edges] * 4)
    assert {graph.size() for graph in (forecast.graph, *forecast.simulate(3))} == {edges}


@pytest.mark.parametrize("snapshots", [3, 10])
def test_a_node_that_has_left_is_not_expected_back(snapshots):
    graphs = [nx.gnm_random_graph(26, 100, seed=t, directed=True) for t in range(snapshots)]
    graphs[-1].remove_node(20)
    forecast = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).forecast()
    assert forecast.nodes.loc[20, "active"] < 0.1 < 0.8 < forecast.nodes["active"].drop(20).min()
    assert set(range(26)) - set(forecast.graph) == {20}
    assert forecast.probability([(20, node) for node in range(20)]).max() < 0.1


def test_nodes_that_take_turns_are_expected_back():
    graphs = [nx.cycle_graph(range(10 * (t % 2), 10 * (t % 2) + 20)) for t in range(12)]
    forecast = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).forecast()
    assert set(forecast.graph) == set(range(20))


def test_removing_nodes_that_left_long_ago_changes_no_total():
    series = nf.GraphSeries.from_graphs(
        [nx.path_graph(range(5 * t, 5 * t + 31)) for t in range(20)]
    )
    forecast = nf.FluxBalance().fit(series).forecast(scenario=nf.Scenario(remove=list(range(10))))
    assert forecast.intervals().loc["nodes", "mean"] == pytest.approx(31, abs=0.02)
    assert len(forecast.graph) == 31


def test_an_attribute_called_new_survives(mail):
    nodes = pd.DataFrame({"node": range(64), "new": "yes", "new_": "no"})
    forecast = nf.FluxBalance().fit(mail(nodes=nodes)).forecast()
    assert forecast.graph.nodes[0] == {"new": False, "new_": "no", "new__": "yes"}


def test_three_snapshots_give_draws_that_keep_their_share(mail):
    series = mail()[:3]
    last, draws = series[-1], nf.FluxBalance().fit(series).forecast().simulate(100)
    kept = [np.mean([last.has_edge(*edge) for edge in graph.edges]) for graph in draws]
    actual = np.mean([last.has_edge(*edge) for edge in mail()[3].edges])
    assert 0 < min(kept) < actual < max(kept) < 1


def test_a_node_certain_to_be_active_on_unlikely_pairs_is_not_isolated():
    """A page that other users edit each day has no likely edge, and yet always has one."""
    rng = np.random.default_rng(0)
    regulars = [(user, 100 + user) for user in range(60)]
    days = [
        [*regulars, *((user, 0) for user in rng.choice(range(200, 900), 12))] for _ in range(20)
    ]
    rows = [(user, page, t) for t, day in enumerate(days) for user, page in day]
    events = pd.DataFrame(rows, columns=["source", "target", "time"]).query(
        "time > 0 or target > 0"
    )
    forecast = (
        nf.FluxBalance()
        .fit(nf.GraphSeries.from_events(events, period=1, bipartite=True))
        .forecast()
    )
    page = forecast.nodes.loc[[("target", 0)]].iloc[0]
    assert page["active"] > 0.95
    assert 1 <= page["lower"] <= forecast.graph.degree["target", 0]
