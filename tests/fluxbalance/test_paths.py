from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.cli import main

KINDS = [{}, {"directed": True, "weight": "amount"}, {"bipartite": True}, {"cumulative": True}]


def share_kept(graphs):
    return np.mean([b.has_edge(*edge) for a, b in pairwise(graphs) for edge in a.edges])


@pytest.mark.parametrize("options", KINDS)
def test_each_step_agrees_with_its_own_forecast(mail, options):
    fit = nf.FluxBalance().fit(mail(**options))
    paths = list(fit.simulate(3, 100))
    for h in (2, 3):
        forecast, graphs = fit.forecast(h), [path[h - 1] for path in paths]
        totals, links = forecast.intervals(), forecast.links
        for name, sizes in ("edges", [g.size() for g in graphs]), ("nodes", [*map(len, graphs)]):
            assert np.mean(sizes) == pytest.approx(totals.loc[name, "mean"], rel=0.04)
        pairs = list(zip(links["source"], links["target"], strict=True))
        links["seen"] = np.mean([[g.has_edge(*pair) for pair in pairs] for g in graphs], axis=0)
        bands = links.groupby(np.digitize(links["probability"], [0.1, 0.3, 0.5]))
        assert bands["seen"].mean().tolist() == pytest.approx(
            bands["probability"].mean().tolist(), abs=0.06
        )


@pytest.mark.parametrize("kept", [0.3, 0.8])
def test_random_edges_last_as_long_as_they_did(kept):
    """No pair is likelier than another, so only a path's own memory can make its edges last."""
    rng, graphs = np.random.default_rng(0), [nx.gnm_random_graph(150, 300, seed=0)]
    for t in range(15):
        graph = nx.gnm_random_graph(150, round(300 * (1 - kept)), seed=t + 1)
        graph.add_edges_from(edge for edge in graphs[-1].edges if rng.random() < kept)
        graphs.append(graph)
    paths = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).simulate(4, 10)
    assert np.mean([share_kept(path) for path in paths]) == pytest.approx(kept, rel=0.1)
    seen = nx.compose_all(graphs)
    recur = [b.has_edge(*e) for a, b, *_ in paths for e in a.edges if not seen.has_edge(*e)]
    assert np.mean(recur) == pytest.approx(kept, rel=0.2)


@pytest.mark.parametrize("bipartite", [False, True])
def test_a_growing_network_only_grows_and_newcomers_stay_themselves(mail, bipartite):
    series = mail(cumulative=True, weight="amount", bipartite=bipartite)
    for path in nf.FluxBalance().fit(series).simulate(4, 10):
        for before, after in pairwise([series[-1], *path]):
            assert set(before) <= set(after)
            assert all(after[u][v]["weight"] >= w for u, v, w in before.edges(data="weight"))
        assert any(new and path[0].degree[node] for node, new in path[0].nodes(data="new"))


def test_nodes_that_leave_along_a_path_take_their_edges():
    graphs = [nx.cycle_graph(range(4 * t, 4 * t + 30)) for t in range(12)]
    for path in nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).simulate(4, 5):
        assert [len(graph) for graph in path] == pytest.approx([30] * 4, abs=2)
        assert not (set(path[0]) - set(path[1])) & set(path[3])


@pytest.mark.parametrize("wander", [0.0, 0.1])
def test_totals_wander_if_they_did(wander):
    rng = np.random.default_rng(1)
    sizes = 400 * np.exp(rng.normal(0, wander, 40).cumsum() + rng.normal(0, 0.1 - wander, 40))
    graphs = [nx.gnm_random_graph(100, round(size), seed=t) for t, size in enumerate(sizes)]
    paths = nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).simulate(4, 60)
    correlation = np.corrcoef([[g.size() for g in path[2:]] for path in paths], rowvar=False)[0, 1]
    assert correlation > 0.65 if wander else correlation < 0.6


def test_paths_are_lazy_and_the_same_for_any_workers(fit):
    many, few = fit.simulate(2, 1_000_000, seed=3), fit.simulate(2, 3, seed=3, n_jobs=2)
    pd.testing.assert_frame_equal(many[:3].to_frame(), few.to_frame())
    assert not nx.utils.graphs_equal(many[0][1], many[1][1])
    assert few[:0].to_frame().columns.tolist() == few.to_frame().columns.tolist()


def test_the_command_writes_the_paths_as_events(tmp_path):
    series, output = nf.simulate_linear(seed=0), tmp_path / "paths.csv"
    series.save(tmp_path / "series.nf")
    arguments = [
        "simulate",
        tmp_path / "series.nf",
        "--horizon",
        2,
        "--paths",
        3,
        "--output",
        output,
    ]
    assert main([*map(str, arguments)]) == 0
    sizes = pd.read_csv(output).groupby(["path", "time"]).size()
    assert sizes.tolist() == [
        g.size() for path in nf.FluxBalance().fit(series).simulate(2, 3) for g in path
    ]


def test_a_path_keeps_to_a_season_of_who_is_linked():
    usual, other = (nx.gnm_random_graph(30, 60, seed) for seed in (1, 2))
    fit = nf.FluxBalance().fit(nf.GraphSeries.from_graphs([usual, usual, other] * 5))
    seen = np.mean(
        [path[1].has_edge(*edge) for path in fit.simulate(2, 20) for edge in usual.edges]
    )
    assert seen == pytest.approx(fit.forecast(2).probability(usual.edges).mean(), abs=0.12)
