import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf


@pytest.fixture(scope="module")
def graphs():
    graphs = [nx.planted_partition_graph(3, 20, 0.2, 0.01, seed=t) for t in range(10)]
    for graph in graphs:
        nx.set_node_attributes(graph, {node: "abc"[node // 20] for node in graph}, "block")
    return graphs


@pytest.fixture(scope="module")
def checked(graphs):
    return nf.goodness_of_fit(nf.FluxBalance(), nf.GraphSeries.from_graphs(graphs), origins=3, n=30)


def test_the_observed_shares_equal_networkx(checked, graphs):
    observed = checked.table.query("time == 9").set_index("statistic")
    graph = nx.Graph(graphs[9].edges)
    distances = [d for _, row in nx.shortest_path_length(graph) for d in row.values()]
    expected = {
        ("degree", "5-6"): np.mean([d in (5, 6) for _, d in graph.degree]),
        ("shared partners", "1"): np.mean(
            [len(nx.common_neighbors(graph, *e)) == 1 for e in graph.edges]
        ),
        ("distance", "3"): distances.count(3) / len(graph) / (len(graph) - 1),
        ("mixing", ("a", "b")): np.mean([{u // 20, v // 20} == {0, 1} for u, v in graph.edges]),
    }
    for (statistic, value), share in expected.items():
        rows = observed.loc[statistic]
        assert dict(zip(rows["value"], rows["observed"], strict=True))[value] == pytest.approx(
            share
        )


def test_a_right_model_fits_and_a_changed_network_does_not(checked, graphs):
    assert (checked.summary().tables["By statistic"]["inside the band"] > 0.7).all()
    changed = nf.GraphSeries.from_graphs([*graphs, nx.caveman_graph(12, 5)])
    summary = nf.goodness_of_fit(nf.FluxBalance(), changed, origins=1, n=20).summary()
    assert summary.tables["By statistic"].loc["shared partners", "share misplaced"] > 0.8


def test_the_target_does_not_reach_the_simulations(checked, graphs):
    altered = nf.GraphSeries.from_graphs([*graphs[:9], graphs[0]])
    tables = (
        fit.table.query("time == 9 and value == '3'")
        for fit in (checked, nf.goodness_of_fit(nf.FluxBalance(), altered, origins=1, n=30))
    )
    pd.testing.assert_series_equal(*(table["mean"].reset_index(drop=True) for table in tables))


def test_a_link_model_is_checked_plotted_and_reported(graphs, tmp_path):
    fit = nf.goodness_of_fit(nf.DecayedCounts(), nf.GraphSeries.from_graphs(graphs), origins=1, n=5)
    assert fit.report(tmp_path / "fit.html").read_text("utf-8").count("<img") == 4
    with pytest.raises(nf.NetforecastError, match="Did you mean 'degree'"):
        fit.plot(statistics="degrees")


def test_empty_targets_are_refused(graphs):
    series = nf.GraphSeries.from_graphs([*graphs, nx.empty_graph(60)])
    with pytest.raises(nf.NetforecastError, match="has an edge to compare"):
        nf.goodness_of_fit(nf.FluxBalance(), series, origins=1)
