"""netseer's rules, on cases that can be worked on paper."""

import networkx as nx
import numpy as np
import pytest
import statsmodels.api as sm

import netforecast as nf
from netforecast.data.keys import unpack
from netforecast.errors import DataError, LimitError, OptionError
from netforecast.fluxbalance.netseer import candidates as netseer_candidates
from netforecast.fluxbalance.netseer.bounds import Bounds


def fit(graphs, **options):
    return nf.FluxBalance.netseer(**options).fit(nf.GraphSeries.from_graphs(graphs))


def weights_of(fitted, new_nodes=0):
    bounds = Bounds(new_nodes, np.ones(fitted.series.n_nodes, int), 1, 1)
    plan = fitted.planner.within(bounds)
    return dict(zip(zip(*unpack(plan.pairs), strict=True), plan.scores, strict=True))


@pytest.mark.parametrize(
    ("option", "early", "two_step"),
    [(1, 1, 1), (4, 1 / 3, 4 / 3), (5, 1 / 6, 7 / 6), (6, 2 / 11, 13 / 11)],
)
def test_weights_of_a_path_that_loses_an_edge(option, early, two_step):
    graphs = [nx.path_graph(3), nx.path_graph(2), nx.path_graph(2)]
    weights = weights_of(fit(graphs, weights_opt=option, weights_param=0.5))
    assert weights == pytest.approx({(0, 1): 1, (1, 2): early, (0, 2): two_step})


@pytest.mark.parametrize(("option", "hubs"), [(2, 10), (3, 2), (8, 10)])
def test_a_newcomer_may_link_to_the_hubs(option, hubs):
    weights = weights_of(fit([nx.path_graph(20)] * 3, weights_opt=option), new_nodes=1)
    assert sum(target == 20 for _, target in weights) == hubs


@pytest.mark.parametrize("option", range(1, 9))
def test_a_steady_triangle_stays(option):
    graph = fit([nx.cycle_graph("abc")] * 20, weights_opt=option).forecast(2).graph
    assert nx.utils.edges_equal(graph.edges, [("a", "b"), ("b", "c"), ("a", "c")])
    assert len(graph) == 3


@pytest.mark.parametrize("option", range(1, 9))
def test_an_empty_last_snapshot_is_forecast(option):
    graphs = [nx.path_graph(3), nx.path_graph(5), nx.empty_graph(7)]
    assert len(fit(graphs, weights_opt=option).forecast().graph) == 9


def test_a_short_series_has_any_horizon_and_the_lines_interval():
    sizes = [10, 13, 19, 21, 28, 30]
    forecast = fit(map(nx.cycle_graph, sizes), conf_level1=80).forecast(3)
    line = sm.OLS(sizes, sm.add_constant(np.arange(6))).fit().get_prediction([1, 8])
    lower, upper = line.conf_int(obs=True, alpha=0.2)[0]
    expected = [np.floor(lower), np.ceil(line.predicted_mean[0]), np.ceil(upper)]
    assert [len(f.graph) for f in (forecast.lower, forecast, forecast.upper)] == expected


def test_formulation_1_drops_the_edge_bound():
    series = nf.simulate_linear(seed=0)
    fits = [nf.FluxBalance.netseer(formulation=k).fit(series) for k in (1, 2)]
    free, bounded = (len(fitted.forecast().edges) for fitted in fits)
    assert free > bounded == fits[1].planner.bounds(1).edges


def test_a_huge_hub_is_refused():
    with pytest.raises(LimitError, match=r"4,999,950,000 candidate.*FluxBalance\(\)"):
        fit([nx.star_graph(100_000), nx.path_graph(2), nx.path_graph(2)], weights_opt=6)


def test_pairs_are_listed_and_counted_block_by_block(monkeypatch):
    graph = nx.gnm_random_graph(60, 120, seed=0)
    expected = {tuple(sorted(edge)) for edge in nx.power(graph, 2).edges}
    monkeypatch.setattr(netseer_candidates, "PATHS_A_BLOCK", 100)
    assert set(weights_of(fit([graph] * 3))) == expected
    monkeypatch.setattr(netseer_candidates, "MAX_PRESET_CANDIDATES", len(expected) - 1)
    with pytest.raises(LimitError):
        fit([graph] * 3)


@pytest.mark.parametrize(
    "options",
    [
        {"weights_opt": 9},
        {"weights_opt": True},
        {"weights_param": 2},
        {"conf_level2": 0.9},
        {"conf_level1": 100},
        {"formulation": 3},
        {"weights": "harmonic"},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        nf.FluxBalance.netseer(**options)


def test_a_missing_last_snapshot_lengthens_the_horizon():
    rings = [nx.cycle_graph(n) for n in (5, 7, 9)]
    assert len(fit([*rings, None]).forecast().graph) == 13
    with pytest.raises(DataError, match="missing snapshots"):
        nf.r.Netseer().fit(nf.GraphSeries.from_graphs([*rings, None]))


def test_a_directed_series_is_refused():
    with pytest.raises(DataError, match="directed"):
        fit([nx.path_graph(3).to_directed()] * 3)


def test_the_result_is_that_of_the_one_pipeline():
    series = nf.simulate_exponential(snapshots=15, deleted=0, seed=0)
    fitted = nf.FluxBalance.netseer(weights_opt=6, conf_level1=80).fit(series)
    forecast = fitted.forecast(scenario=nf.Scenario(remove=[0]))
    assert 0 not in forecast.graph
    assert 0 not in forecast.upper.graph
    plain = fitted.forecast()
    assert plain.nodes["upper"].tolist() == fitted.planner.bounds(1).all_degrees.tolist()
    assert plain.edges["probability"].between(0, 1).all()
    assert "ETS(" in repr(fitted)
    assert "tend to be too many" in repr(plain).replace("\n", " ")
