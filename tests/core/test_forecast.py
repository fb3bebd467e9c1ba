import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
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
    return nf.DecayedCounts().fit(series_of(*snapshots, times=[1990, 1995, 2000, 2005])).forecast(2)


def test_tables_list_the_likeliest_first(forecast):
    links = forecast.links
    assert (links["source"] + links["target"]).tolist() == ["ab", "ac", "ad", "ce", "de"]
    assert links["new"].tolist() == [False, True, False, True, True]
    pd.testing.assert_frame_equal(forecast.edges.drop(columns="score"), links[:2])
    assert forecast.graph.edges["a", "c"]["probability"] == links["probability"][1]


def test_the_summary_says_for_when_and_from_when(forecast):
    assert forecast.summary().title == "Forecast for 2015, from data through 2005"
    assert "1 of the last snapshot's 2, and 1 more" in forecast.summary().sentences[0]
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
