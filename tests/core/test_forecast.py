import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.core import partners
from netforecast.core.forecast import Forecast
from netforecast.errors import DataError, LimitError, OptionError


def series_of(*snapshots, kind=nx.Graph, **options):
    graphs = [None if edges is None else kind(edges) for edges in snapshots]
    return nf.GraphSeries.from_graphs(graphs, **options)


def with_newcomers(series, sides, *edges):
    forecast = Forecast(nf.LastSnapshot(), series, 1)
    forecast.new_sides = np.array(sides)
    forecast.chosen = np.sort(series.pair(*np.array(edges).T))
    return forecast


@pytest.fixture(scope="module")
def forecast():
    snapshots = [["ab", "ac", "de"], ["ab", "ac", "ad"], ["ab", "ac", "ce"], ["ab", "ad"]]
    graphs = [nx.compose(nx.empty_graph("abcde"), nx.Graph(edges)) for edges in snapshots]
    series = nf.GraphSeries.from_graphs(graphs, times=[1990, 1995, 2000, 2005])
    return nf.DecayedCounts().fit(series).forecast(2)


def test_tables_list_the_likeliest_first(forecast):
    links = forecast.links
    assert (links["source"] + links["target"]).tolist() == ["ab", "ac", "ad", "ce", "de"]
    assert links["new"].tolist() == [False, True, False, True, True]
    pd.testing.assert_frame_equal(forecast.edges.drop(columns="score"), links[:3])
    assert forecast.graph.edges["a", "c"]["probability"] == links["probability"][1]


def test_the_summary_says_for_when_and_from_when(forecast):
    assert forecast.summary().title == "Forecast for 2015, from data through 2005"
    assert "2 of the last snapshot's 2, and 1 more" in forecast.summary().sentences[0]
    assert "from 1990 through 2005" in forecast.link_fit.summary().sentences[0]


def test_any_pair_has_a_probability(forecast):
    first = forecast.links["probability"][0]
    given = forecast.probability([("b", "e"), ("b", "a"), ("a", "b"), ("c", "c")])
    assert given.tolist() == [forecast.background, first, first, 0]
    assert forecast.probability(forecast.links).tolist() == forecast.links["probability"].tolist()
    assert forecast.probability([]).size == 0
    with pytest.raises(DataError, match="Unknown node 'z'"):
        forecast.probability([("a", "z")])
    with pytest.raises(DataError, match="list of"):
        forecast.probability(("a", "b"))


def test_partners_are_the_likeliest_pairs_of_a_node(forecast):
    partners = forecast.partners("a")
    expected = pd.Series(forecast.probability([("a", other) for other in "bcde"]), list("bcde"))
    assert partners["probability"].is_monotonic_decreasing
    assert partners.set_index("partner")["probability"].to_dict() == expected.to_dict()
    assert set(partners.query("new")["partner"]) == {"c", "e"}
    pd.testing.assert_frame_equal(forecast.partners("a", k=2), partners[:2])


def test_partners_respect_directions_and_sides():
    directed = nf.Union().fit(series_of(*[["ab", "ca"]] * 3, kind=nx.DiGraph)).forecast()
    assert directed.partners("a", k=1)["partner"].tolist() == ["b"]
    assert np.diff(directed.probability([("b", "a"), ("a", "b")])) > 0
    first, second = [(("source", i), ("target", 0)) for i in (0, 1)]
    bipartite = nf.Union().fit(series_of([first], [first, second], bipartite=True)).forecast()
    assert bipartite.partners(("source", 0))["partner"].tolist() == [("target", 0)]
    assert bipartite.links["target"].tolist() == [("target", 0)] * 2


@pytest.mark.parametrize("kind", [{}, {"directed": True}, {"bipartite": True}], ids=str)
@pytest.mark.parametrize("among", ["all", "new", "first"])
@pytest.mark.parametrize("most", [10**9, 0], ids=["exhaustive", "shortlists"])
def test_top_is_what_brute_force_finds(kind, among, most, monkeypatch):
    monkeypatch.setattr(partners, "MOST_PAIRS", most)
    rng = np.random.default_rng(0)
    source = (400 * rng.random(3_000) ** 2).astype(int)
    target = np.where(rng.random(3_000) < 0.6, source + rng.integers(1, 9, 3_000), source[::-1])
    events = pd.DataFrame({"source": source, "target": target, "time": rng.integers(8, size=3_000)})
    series = nf.GraphSeries.from_events(events, period=1, **kind)
    forecast = nf.FluxBalance().fit(series).forecast()
    barred = {"all": [], "new": [series[-1]], "first": list(series)}[among]
    top, labels, found = forecast.top(5, among), series.labels.tolist(), []
    for node, rows in list(top.groupby("node", sort=False))[::10]:
        allowed = [(node, v) for v in labels if not any(g.has_edge(node, v) for g in barred)]
        pairs = [(node, partner) for partner in rows["partner"]]
        assert set(pairs) <= set(allowed)
        assert rows["rank"].tolist() == [1, 2, 3, 4, 5]
        assert rows["probability"].is_monotonic_decreasing
        assert rows["probability"].tolist() == pytest.approx(forecast.probability(pairs))
        found += list(rows["probability"] >= np.sort(forecast.probability(allowed))[-5] - 1e-12)
    assert top["node"].nunique() == series.n_nodes
    assert np.mean(found) >= (1 if most else 0.95)


def test_top_refuses_bad_options(forecast):
    with pytest.raises(OptionError, match="Did you mean 'first'"):
        forecast.top(among="frist")
    with pytest.raises(OptionError, match="k must"):
        forecast.top(0)


def test_first_marks_the_pairs_never_linked():
    links = nf.RuleOfThumb().fit(series_of(["ab", "bc"], ["ab"])).forecast().links
    marks = links.set_index(links["source"] + links["target"])[["new", "first"]]
    assert marks.T.to_dict("list") == {"ab": [0, 0], "bc": [1, 0], "ac": [1, 1]}


def test_newcomers_skip_labels_that_are_taken():
    forecast = with_newcomers(series_of([(7, "new-2")]), [0, 0], (0, 2), (2, 3))
    new = {7: False, "new-2": False, "new-1": True, "new-3": True}
    assert dict(forecast.graph.nodes(data="new")) == new
    assert list(forecast.graph.edges) == [(7, "new-1"), ("new-1", "new-3")]


def test_bipartite_newcomers_have_a_side():
    series = series_of([(("source", "a"), ("target", "new-1"))], bipartite=True)
    edges = with_newcomers(series, [1, 0], (2, 3)).edges
    assert edges.loc[0].tolist() == [("source", "new-3"), ("target", "new-2"), True]


def test_the_graph_has_the_nodes_last_present_with_their_attributes():
    before, last = nx.Graph(["ab", "cd"]), nx.Graph(["ab"])
    before.nodes["a"]["title"], last.nodes["a"]["title"] = "clerk", "head"
    graph = with_newcomers(nf.GraphSeries.from_graphs([before, last]), [0], (0, 2)).graph
    assert dict(graph.nodes(data="title")) == {"a": "head", "b": None, "c": None, "new-1": None}


def test_a_missing_snapshot_brings_no_node_back():
    forecast = nf.LastSnapshot().fit(series_of(["ab", "cd"], ["ab"], None)).forecast()
    assert list(forecast.graph) == ["a", "b"]


def test_probabilities_are_learnt_for_the_horizon_asked():
    even, odd = (list(nx.gnm_random_graph(60, 100, seed=seed).edges) for seed in (0, 1))
    fit = nf.LastSnapshot().fit(series_of(even, odd, even, odd))
    assert fit.forecast(1).probabilities.max() < 0.15
    assert fit.forecast(2).probabilities.min() > 0.95


def test_models_refuse_what_they_cannot_use():
    with pytest.raises(OptionError, match="Did you mean 'decay'"):
        nf.DecayedCounts(decai=0.5)
    with pytest.raises(OptionError, match="by name"):
        nf.DecayedCounts(0.5)
    with pytest.raises(DataError, match="not a list"):
        nf.Union().fit([nx.Graph()])
    with pytest.raises(DataError, match="needs some edges"):
        nf.Union().fit(series_of([], ["ab"])[:1])
    with pytest.raises(LimitError):
        nf.Union().fit(series_of(["ab"])).forecast(10**6)
