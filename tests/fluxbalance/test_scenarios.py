import subprocess
import sys

import cvxpy as cp
import networkx as nx
import numpy as np
import pytest

import netforecast as nf


def edges_of(graph):
    return {frozenset(edge) for edge in graph.edges}


@pytest.fixture(scope="module")
def usual(fit):
    return fit.forecast()


@pytest.fixture(scope="module")
def likeliest(usual):
    return list(zip(usual.edges["source"][:5], usual.edges["target"][:5], strict=True))


def under(fit, **demands):
    return fit.forecast(scenario=nf.Scenario(**demands))


def test_an_empty_scenario_changes_nothing(fit, usual):
    forecast = under(fit)
    assert edges_of(forecast.graph) == edges_of(usual.graph)
    assert forecast.intervals().to_numpy() == pytest.approx(usual.intervals().to_numpy())


def test_forbidden_edges_are_not_spent_elsewhere(fit, usual, likeliest):
    forecast = under(fit, forbid=likeliest)
    lost = usual.probability(likeliest).sum()
    assert edges_of(forecast.graph) == edges_of(usual.graph) - set(map(frozenset, likeliest))
    assert not forecast.probability(likeliest).any()
    assert forecast.intervals().loc["edges", "mean"] == pytest.approx(
        usual.intervals().loc["edges", "mean"] - lost
    )
    assert not any(g.has_edge(*pair) for g in forecast.simulate(20) for pair in likeliest)


def test_reallocation_keeps_the_size(fit, usual, likeliest):
    forecast = under(fit, forbid=likeliest, reallocate=True)
    assert len(forecast.edges) == len(usual.edges)
    assert forecast.links["probability"].sum() == pytest.approx(usual.links["probability"].sum())


def test_a_required_edge_displaces_none(fit, usual):
    unlikely = tuple(usual.links.iloc[-1][["source", "target"]])
    forecast = under(fit, require=[unlikely])
    assert edges_of(forecast.graph) == edges_of(usual.graph) | {frozenset(unlikely)}
    assert forecast.probability([unlikely]) == 1
    assert all(graph.has_edge(*unlikely) for graph in forecast.simulate(10))


@pytest.mark.parametrize("cumulative", [False, True])
def test_a_removed_node_is_gone_everywhere(mail, cumulative):
    fit = nf.FluxBalance().fit(mail(cumulative=cumulative))
    usual, forecast = fit.forecast(), under(fit, remove=[0])
    assert nx.utils.edges_equal(
        forecast.graph.edges, nx.restricted_view(usual.graph, [0], []).edges
    )
    assert forecast.nodes.loc[0, ["degree", "upper", "active"]].tolist() == [0, 0, 0]
    assert forecast.partners(0).empty
    assert forecast.intervals().loc["nodes", "mean"] == usual.intervals().loc["nodes", "mean"] - 1
    assert all(0 not in graph for graph in [forecast.graph, *forecast.simulate(10)])


def test_arrivals_bring_their_edges(fit, usual):
    forecast = under(fit, arrivals=10)
    assert forecast.nodes["new"].sum() == 10
    assert forecast.intervals().loc["new_nodes"].tolist() == [10, 10, 10, 10]
    assert len(forecast.edges) > len(usual.edges) + 20
    assert not under(fit, arrivals=0).nodes["new"].any()


def test_a_cap_binds_at_a_price(fit, usual):
    hub = max(usual.graph, key=usual.graph.degree)
    forecast, looser = (under(fit, max_degree={hub: cap}) for cap in (2, 3))
    price = forecast.bounds.set_index("on").loc[hub, "shadow_price"]
    assert forecast.graph.degree[hub] == 2
    assert price == pytest.approx(looser.solver.objective - forecast.solver.objective)
    assert "Binding bounds" in repr(forecast)
    for refused in (forecast.intervals, forecast.simulate, lambda: forecast.links):
        with pytest.raises(nf.NetforecastError, match="cannot follow"):
            refused()


def test_constraints_may_limit_or_call_for_edges(fit, usual):
    def few_new(u, candidates):
        return [cp.sum(u[candidates["new"].to_numpy()]) <= 3]

    def many_at_0(u, candidates):
        return [(candidates["source"] == 0).to_numpy(float) @ u >= usual.graph.degree[0] + 1]

    assert under(fit, constraints=few_new).edges["new"].sum() == 3
    assert under(fit, constraints=many_at_0).graph.degree[0] == usual.graph.degree[0] + 1


@pytest.mark.parametrize(
    ("demands", "message"),
    [
        ({"remove": ["nobody"]}, "'nobody'"),
        ({"remove": "ab"}, "takes a list"),
        ({"forbid": (0, 1)}, "pairs"),
        ({"require": [(0, 1)], "forbid": [(1, 0)]}, r"\(0, 1\)"),
        ({"require": [(0, 1)], "remove": [1]}, r"\(0, 1\)"),
        ({"require": [(0, 0)]}, "loop"),
        ({"require": [(0, 1), (0, 2)], "max_degree": 1}, "2 edges at node 0"),
        ({"arrivals": -1}, "at least 0"),
        ({"constraints": lambda u, _: [cp.sum(u) >= 1e6]}, "No graph meets"),
        ({"forbidden": []}, "Did you mean 'forbid'"),
    ],
)
def test_impossible_demands_are_refused_by_name(fit, demands, message):
    with pytest.raises(nf.NetforecastError, match=message):
        under(fit, **demands)


def test_removing_every_node_leaves_no_edge(fit):
    forecast = under(fit, remove=fit.series.labels.tolist(), arrivals=0)
    assert not forecast.intervals().to_numpy().any()


def test_totals_count_required_edges_beyond_the_usual_size(fit, usual):
    clique = list(nx.complete_graph(30).edges)
    assert len(clique) > len(usual.edges)
    forecast = under(fit, require=clique, reallocate=True)
    assert forecast.intervals().loc["edges", "lower"] >= len(clique)


def test_a_single_constraint_sees_the_true_scores(fit, usual):
    def likely_only(u, candidates):
        assert candidates["score"].between(0, 1).all()
        return (candidates["score"] < 0.5).to_numpy(float) @ u == 0

    assert len(under(fit, constraints=likely_only).edges) == (usual.edges["score"] >= 0.5).sum()
    with pytest.raises(nf.NetforecastError, match="list of cvxpy constraints"):
        under(fit, constraints=lambda u, candidates: None)


def test_newcomers_to_a_closed_network_get_edges():
    fit = nf.FluxBalance().fit(nf.GraphSeries.from_graphs([nx.cycle_graph(3)] * 5))
    assert under(fit, arrivals=1).intervals().loc["edges", "mean"] == pytest.approx(5)


def test_a_constraint_may_bring_a_boolean_variable_of_its_own(fit, usual):
    def one_or_the_other(u, candidates):
        first = cp.Variable(boolean=True)
        at_0, at_1 = ((candidates["source"] == node).to_numpy(float) @ u for node in (0, 1))
        return [at_0 <= 100 * first, at_1 <= 100 * (1 - first)]

    assert {0, 1} <= set(usual.edges["source"])
    forecast = under(fit, constraints=one_or_the_other)
    assert len({0, 1} & set(forecast.edges["source"])) == 1
    assert np.isfinite(forecast.bounds["shadow_price"]).all()


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_is_heard_while_highs_works():
    """Market splitting keeps HiGHS busy until its time limit, which is past this test's."""
    script = """
import os, signal, threading, numpy as np, netforecast as nf
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.
def split(u, candidates):
    threading.Timer(2, os.kill, (os.getpid(), signal.SIGINT)).start()
    amounts = np.random.default_rng(0).integers(100, size=(7, 60))
    return [amounts @ u[:60] == amounts.sum(axis=1) // 2]
fit = nf.FluxBalance(edge_bound=False, level=0.9999).fit(nf.simulate_linear(seed=0))
try:
    fit.forecast(scenario=nf.Scenario(constraints=split))
except KeyboardInterrupt:
    print("heard")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=100
    )
    assert (done.stdout, done.returncode) == ("heard\n", 0), done.stderr


@pytest.mark.parametrize("weights", ["fitted", "harmonic"])
@pytest.mark.parametrize("demand", ["forbid", "require", "remove"])
def test_a_large_scenario_keeps_the_graph_within_its_intervals(weights, demand, totals_of):
    core = nx.gnm_random_graph(60, 200, seed=99)
    graphs = [nx.compose(core, nx.gnm_random_graph(60 + t, 60, seed=t)) for t in range(10)]
    fit, last = nf.FluxBalance(weights=weights).fit(nf.GraphSeries.from_graphs(graphs)), graphs[-1]
    changed = list(range(20)) if demand == "remove" else list(last.edges)
    forecast = under(fit, **{demand: changed}, reallocate=demand == "remove")
    graph, intervals = forecast.graph, forecast.intervals()
    for name in ("nodes", "active_nodes", "edges"):
        assert (
            intervals.at[name, "lower"]
            <= totals_of(graph, last)[name]
            <= intervals.at[name, "upper"]
        )
    held = {item in graph if demand == "remove" else graph.has_edge(*item) for item in changed}
    assert held == {demand == "require"}


def test_a_program_with_constraints_exits_quietly():
    script = """
import netforecast as nf
fit = nf.FluxBalance().fit(nf.simulate_linear(seed=0))
fit.forecast(scenario=nf.Scenario(constraints=lambda u, candidates: [u[0] == 0]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0
    assert "Traceback" not in done.stderr
