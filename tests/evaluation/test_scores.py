"""Each score against NetworkX, SciPy or scikit-learn, on all pairs listed one by one."""

import itertools
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp, rankdata
from sklearn.metrics import (
    average_precision_score,
    brier_score_loss,
    f1_score,
    log_loss,
    roc_auc_score,
)

import netforecast as nf
from netforecast.core.links import LinkFit, ScoredForecast
from netforecast.core.model import Model
from netforecast.data.keys import pack, union, unpack
from netforecast.errors import DataError, OptionError
from netforecast.evaluation import links
from netforecast.evaluation.snapshots import count_triangles
from netforecast.pairs.history import node_sums


class OldestFirstFit(LinkFit):
    scores_any_pair = True

    def candidates(self, h):
        return union(self.series.records.pairs)[::2]

    def score(self, pairs, h):
        return 1 / (1 + sum(unpack(pairs)))


@dataclass(frozen=True, kw_only=True)
class OldestFirst(Model):
    """Scores any pair, as an embedding does."""

    def fit(self, series):
        return OldestFirstFit(self, series)


def every_pair(series):
    nodes = list(series[-1])
    if series.bipartite:
        return [(u, v) for u in nodes for v in nodes if (u[0], v[0]) == ("source", "target")]
    return list((itertools.permutations if series.directed else itertools.combinations)(nodes, 2))


def linked(graph, pairs):
    return np.array([graph.has_edge(*pair) for pair in pairs])


def ranks(forecast, actual, pairs):
    """Rank each true edge among its source's unlinked pairs, one by one."""
    series = forecast.series
    if not (series.directed or series.bipartite):
        pairs = pairs + [pair[::-1] for pair in pairs]
    p, y = forecast.probability(pairs), linked(actual, pairs)
    source = series.codes(pair[0] for pair in pairs)
    rivals = ((p[row], p[~y & (source == source[row])]) for row in np.flatnonzero(y))
    return np.array([rankdata(-np.r_[own, others])[0] for own, others in rivals])


@pytest.mark.parametrize("model", [nf.DecayedCounts(), nf.LastSnapshot(), OldestFirst()])
def test_probabilities_are_scored_on_every_pair(series, model):
    forecast = model.fit(series[:10]).forecast(2)
    scores = nf.compare(forecast, series[11])
    pairs = every_pair(series[:10])
    p, y, old = forecast.probability(pairs), linked(series[11], pairs), linked(series[9], pairs)
    first = ~np.any([linked(graph, pairs) for graph in series[:10]], axis=0)
    for prefix, rows in {"": old | ~old, "new_": ~old, "recurring_": old, "first_": first}.items():
        expected_auc = np.nan if y[rows].all() else roc_auc_score(y[rows], p[rows])
        assert scores[f"{prefix}auc"] == pytest.approx(expected_auc, nan_ok=True)
        assert scores[f"{prefix}brier"] == pytest.approx(brier_score_loss(y[rows], p[rows]))
        assert scores[f"{prefix}log_loss"] == pytest.approx(
            log_loss(y[rows], p[rows], labels=[0, 1])
        )
        assert scores[f"{prefix}average_precision"] == pytest.approx(
            average_precision_score(y[rows], p[rows])
        )
        if prefix != "recurring_":
            rank = ranks(forecast, series[11], list(itertools.compress(pairs, rows)))
            assert scores[f"{prefix}mrr"] == pytest.approx(np.mean(1 / rank))
            assert scores[f"{prefix}hits_at_1"] == pytest.approx(np.mean(rank <= 1))
            assert scores[f"{prefix}hits_at_10"] == pytest.approx(np.mean(rank <= 10))
    listed = nx.from_pandas_edgelist(forecast.links, create_using=type(series[0]))
    assert scores["candidate_recall"] == pytest.approx(linked(listed, pairs)[y].mean())


@pytest.mark.parametrize("model", [nf.FluxBalance(), nf.DecayedCounts()], ids=repr)
def test_beyond_the_limit_samples_give_nearly_the_same_scores(model, monkeypatch):
    series = nf.example("college", period="W", cumulative=False)
    forecast = model.fit(series[:8]).forecast()
    sampled = nf.compare(forecast, series[8])
    monkeypatch.setattr(links, "MOST_PAIRS_SCORED", 10**7)
    exact = nf.compare(forecast, series[8])
    assert (sampled["scored_pairs"] < exact["scored_pairs"]) == forecast.scores_any_pair
    names = ["average_precision", "first_average_precision", "auc", "log_loss", "brier"]
    assert sampled[names].tolist() == pytest.approx(exact[names].tolist(), rel=0.02)
    names = ["mrr", "hits_at_10", "first_mrr"]
    assert sampled[names].tolist() == pytest.approx(exact[names].tolist(), abs=0.03)


@pytest.mark.parametrize("model", [nf.DecayedCounts(), OldestFirst()], ids=repr)
def test_pairs_of_an_absent_node_are_not_scored(model):
    graphs = [nx.gnp_random_graph(20, 0.3, seed=t) for t in range(5)]
    graphs[1].remove_node(3)
    graphs[4].remove_nodes_from(range(5))
    series = nf.GraphSeries.from_graphs(graphs)
    forecast, pairs = model.fit(series[:4]).forecast(), every_pair(series[4:])
    both_stay = [forecast.chance_present[series.codes(pair)].prod() for pair in pairs]
    p, y = forecast.probability(pairs) / both_stay, linked(graphs[4], pairs)
    for scores in (
        nf.compare(forecast, graphs[4]),
        nf.backtest(model, series, origins=1).table.loc[0],
    ):
        assert scores["log_loss"] == pytest.approx(log_loss(y, p))
        assert scores["mrr"] == pytest.approx(np.mean(1 / ranks(forecast, graphs[4], pairs)))
        assert scores["edge_f1"] == pytest.approx(f1_score(y, linked(forecast.graph, pairs)))


def test_a_forecast_with_newcomers_intervals_and_weights(series):
    forecast, true = nf.FluxBalance().fit(series[:10]).forecast(), series[10]
    scores, intervals = nf.compare(forecast, true, level=0.8), forecast.intervals(0.8)
    assert scores["node_error"] == pytest.approx(abs(len(forecast.graph) / len(true) - 1))
    assert scores["edge_error"] == pytest.approx(abs(forecast.graph.size() / true.size() - 1))
    lower, upper = intervals.loc["edges", ["lower", "upper"]]
    assert scores["edges_coverage"] == (lower <= true.size() <= upper)
    assert len(scores.filter(like="_interval_score")) == len(intervals)

    nodes = forecast.nodes[~forecast.nodes["new"]]
    views = (
        {"out_": true.out_degree, "in_": true.in_degree} if series.directed else {"": true.degree}
    )
    inside = [
        row[f"{prefix}lower"] <= degree[node] <= row[f"{prefix}upper"]
        for prefix, degree in views.items()
        for node, row in nodes.iterrows()
    ]
    assert scores["degree_coverage"] == pytest.approx(np.mean(inside))
    if series.weighted:
        total = intervals.at["total_weight", "mean"] / true.size("weight")
        assert scores["total_weight_error"] == pytest.approx(abs(total - 1))


def test_graph_scores_match_networkx(series):
    forecast = nf.DecayedCounts().fit(series[:10]).forecast()
    ours, true = forecast.graph, series[10]
    scores = nf.compare(forecast, true)
    pairs = every_pair(series[:10])
    said, y, old = (linked(graph, pairs) for graph in (ours, true, series[9]))
    degrees = [[degree for _, degree in graph.degree] for graph in (ours, true)]
    expected = {
        "node_error": abs(len(ours) / len(true) - 1),
        "edge_error": abs(ours.size() / true.size() - 1),
        "edge_f1": f1_score(y, said),
        "new_edge_f1": f1_score(y[~old], said[~old]),
        "edge_precision": y[said].mean(),
        "edge_recall": said[y].mean(),
        "old_old_error": abs(said.sum() / y.sum() - 1),
        "degree_distance": ks_2samp(*degrees, method="asymp").statistic,
    }
    if series.bipartite:
        densities = [
            nx.bipartite.density(g, [n for n in g if n[0] == "source"]) for g in (ours, true)
        ]
        assert "triangle_error" not in scores
    else:
        densities = nx.density(ours), nx.density(true)
        a, b = nx.Graph(ours), nx.Graph(true)
        triangles = [sum(nx.triangles(graph).values()) for graph in (a, b)]
        expected["triangle_error"] = abs(triangles[0] / triangles[1] - 1)
        expected["clustering_error"] = abs(nx.transitivity(a) - nx.transitivity(b))
    expected["density_error"] = abs(densities[0] / densities[1] - 1)
    assert scores[list(expected)].to_dict() == pytest.approx(expected)


def test_compare_and_backtest_agree(series):
    scores = nf.compare(nf.Union().fit(series[:10]).forecast(3), series[12])
    row = nf.backtest(nf.Union(), series, h=3, origins=[10]).table.iloc[0]
    assert row[scores.index].to_dict() == pytest.approx(scores.to_dict(), nan_ok=True)


def test_newcomers_are_counted_and_never_matched():
    last = nx.Graph(["ab", "bc"])
    forecast = nx.Graph(["ab", "ac", "ax", "xy"])
    actual = nx.Graph(["ac", "bc", "ax", "bx", "xz", "zw", "xw", "aa"])
    scores = nf.compare(forecast, actual, last=last)
    assert scores[["edge_f1", "new_edge_f1"]].tolist() == [0.5, 1.0]
    by_kind = scores[["old_old_error", "old_new_error", "new_new_error"]]
    assert by_kind.tolist() == pytest.approx([0, 1 / 2, 2 / 3])

    nx.set_node_attributes(forecast, {"x": True, "y": True}, "new")
    without_last = nf.compare(forecast, actual)
    assert without_last["edge_f1"] == 0.5
    assert "new_edge_f1" not in without_last


def test_weights_on_paper():
    def graph(**weights):
        return nx.Graph([(*edge, {"weight": weight}) for edge, weight in weights.items()])

    graphs = [graph(ab=1, bc=8, cd=0), graph(ab=2, ac=3), graph(ab=4, bc=1, bd=9, cd=-1, ax=7)]
    series = nf.GraphSeries.from_graphs(graphs, weight="weight")
    scores = nf.compare(nf.LastSnapshot().fit(series[:2]).forecast(), series[2])
    assert scores["weight_error"] == pytest.approx(np.log([4 / 2, 8 / 1, 9 / 3]).mean())
    assert scores["recurring_weight_error"] == pytest.approx(np.log(2))
    assert scores["total_weight_error"] == pytest.approx(1 - 5 / 20)
    assert nf.compare(graphs[1], graphs[2])["weight_error"] == pytest.approx(np.log(2))
    with pytest.raises(DataError, match="needs a number"):
        nf.compare(nf.LastSnapshot().fit(series).forecast(), nx.Graph(["ab"]))


class StatedForecast(ScoredForecast):
    nodes = pd.DataFrame(
        {"lower": [0, 2, 0, 0], "upper": [0, 3, 1, 9], "active": [0.2, 0.1, 0.9, 1.0]},
        index=["c", "b", "a", "new-1"],
    )

    def intervals(self, level=0.9):
        bounds = {"nodes": (3, 5), "active_nodes": (0, 1), "new_nodes": (1, 1), "new_edges": (2, 4)}
        return pd.DataFrame(bounds, index=["lower", "upper"]).T


def test_intervals_and_nodes_on_paper():
    fit = nf.LastSnapshot().fit(nf.GraphSeries.from_graphs([nx.Graph(["ab", "bc"])]))
    actual = nx.Graph(["ab", "ax"])
    actual.add_node("c")
    scores = nf.compare(StatedForecast(fit, 1), actual, level=0.8)
    totals = ["nodes", "active_nodes", "new_nodes", "new_edges"]
    assert [scores[f"{total}_coverage"] for total in totals] == [1, 0, 1, 0]
    assert [scores[f"{total}_interval_score"] for total in totals] == pytest.approx([2, 21, 0, 12])
    assert scores["degree_coverage"] == pytest.approx(1 / 3)
    assert scores["departure_auc"] == 0.5


def test_empty_graphs_leave_ratios_out():
    scores = nf.compare(nx.path_graph(3), nx.empty_graph(3))
    assert np.isnan(scores["edge_error"])
    assert scores[["node_error", "edge_f1", "degree_distance"]].tolist() == [0, 0, 1]
    assert nf.compare(nx.Graph(), nx.Graph())[["node_error", "edge_f1"]].isna().all()


@pytest.mark.parametrize("hub", [0, 150_000, 300_000])
def test_triangles_round_a_hub_too_large_for_its_square(hub):
    rim = np.delete(np.arange(300_001), hub)
    pairs = union(pack(np.minimum(rim, hub), np.maximum(rim, hub)), pack(rim[:-1], rim[1:]))
    assert count_triangles(pairs, node_sums(pairs, 300_001)) == 299_999


def test_unlike_graphs_are_refused(plain):
    path = nx.path_graph(3)
    with pytest.raises(DataError, match="undirected and actual is not"):
        nf.compare(path, nx.DiGraph(path))
    with pytest.raises(DataError, match="share no node"):
        nf.compare(path, nx.relabel_nodes(path, str))
    with pytest.raises(DataError, match="got a GraphSeries"):
        nf.compare(path, plain)
    with pytest.raises(OptionError, match="leave out last"):
        nf.compare(nf.Union().fit(plain).forecast(), path, last=path)


@pytest.mark.parametrize("model", [nf.FluxBalance(), nf.NetworkRegression("1"), nf.DecayedCounts()])
def test_probabilities_are_scored_given_that_their_nodes_stayed(model, tmp_path):
    """A quarter of the nodes leave each period, and those present link with probability 0.2."""
    graphs = [nx.gnp_random_graph(60, 0.2, seed=t) for t in range(8)]
    turned = [nx.relabel_nodes(g, {i: i + 15 * t for i in g}) for t, g in enumerate(graphs)]
    series = nf.GraphSeries.from_graphs(turned)
    forecast = model.fit(series[:-1]).forecast()
    density = nx.density(graphs[-1].subgraph(range(45)))
    truth = -density * np.log(0.2) - (1 - density) * np.log(0.8)
    loss = nf.compare(forecast, series)["log_loss"]
    assert loss == pytest.approx(truth, abs=0.02)
    assert nf.compare(nf.load(forecast.save(tmp_path / "next.nf")), series)["log_loss"] == loss
