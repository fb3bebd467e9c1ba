import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf


def totals_of(graph, last):
    return {
        "nodes": len(graph),
        "active_nodes": len(graph) - nx.number_of_isolates(graph),
        "edges": graph.number_of_edges(),
        "new_nodes": sum(new for _, new in graph.nodes(data="new")),
        "new_edges": sum(not last.has_edge(*edge) for edge in graph.edges),
        "total_weight": graph.size("weight"),
    }


@pytest.mark.parametrize(
    "options", [{}, {"cumulative": True, "period": "D"}, {"directed": True, "weight": "count"}]
)
def test_simulated_totals_vary_as_the_intervals_say(options):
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
