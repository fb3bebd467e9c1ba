import itertools

import networkx as nx
import numpy as np
import pytest

import netforecast as nf
from netforecast.errors import DataError, OptionError

MEMORIES = [nf.LastSnapshot(), nf.Union(), nf.DecayedCounts()]


def series_of(*snapshots, kind=nx.Graph, **options):
    graphs = [None if edges is None else kind(edges) for edges in snapshots]
    return nf.GraphSeries.from_graphs(graphs, **options)


def by_edge(forecast, column="score"):
    edges = forecast.edges
    return dict(zip(edges["source"] + edges["target"], edges[column], strict=True))


def test_graphs_on_paper():
    series = series_of(["ab", "bc"], ["ab", "bc"], ["cd", "ad"], ["ab", "bd"])
    last, union, decayed = (model.fit(series).forecast() for model in MEMORIES)
    assert set(by_edge(last)) == {"ab", "bd"}
    assert set(by_edge(union)) == {"ab", "bc", "cd", "ad", "bd"}
    assert sorted(decayed.scores) == pytest.approx([0.8, 0.8, 1, 1.152, 2.152])


@pytest.mark.parametrize(
    "model", [nf.DecayedCounts(), nf.AdamicAdar(), nf.RuleOfThumb(), nf.SOTS()], ids=repr
)
def test_the_graph_holds_the_likeliest_pairs_as_many_as_expected(model):
    series = nf.simulate_linear(snapshots=8, seed=0)
    forecast = model.fit(series).forecast()
    everything = forecast.probability(itertools.combinations(series.labels, 2))
    assert len(forecast.edges) == pytest.approx(everything.sum(), rel=0.05)
    likeliest = forecast.links["probability"][: len(forecast.edges)]
    assert forecast.edges["probability"].tolist() == likeliest.tolist()
    assert f"sum to {len(forecast.edges)} links" in str(forecast.summary())


def test_the_rule_of_thumb_on_paper():
    fit = nf.RuleOfThumb().fit(series_of(["ab", "cb"], ["ba", "cd"], kind=nx.DiGraph))
    pairs = fit.series.pair(fit.series.codes("abaa"), fit.series.codes("bacd"))
    tie, popularity = 1.5 + 1e-5 * 3**0.5, 1e-5 * 1.5**0.5
    assert fit.score(pairs, 1) == pytest.approx([tie, tie, 0.75e-3 + 1.5e-5, popularity])


def test_calibration_is_learnt_in_the_targets_phase_across_a_weekend():
    weekdays = nx.gnm_random_graph(40, 100, seed=0)
    graphs = [weekdays if t % 7 < 5 else nx.empty_graph(40) for t in range(28)]
    fit = nf.DecayedCounts().fit(nf.GraphSeries.from_graphs(graphs))
    assert fit.forecast(1).probability(weekdays.edges).min() > 0.95
    assert fit.forecast(6).probability(weekdays.edges).max() < 0.05


def test_the_last_snapshot_is_the_last_recorded():
    forecast = nf.LastSnapshot().fit(series_of(["ab"], ["bc"], None)).forecast()
    assert set(by_edge(forecast)) == {"bc"}
    assert forecast.time == 3


def test_probabilities_are_the_last_transitions_rates():
    base = list(nx.gnm_random_graph(100, 1200, seed=0).edges)
    graphs = [nx.compose(nx.empty_graph(100), nx.Graph(e)) for e in (base[:1000], base[700:])]
    forecast = nf.LastSnapshot().fit(nf.GraphSeries.from_graphs(graphs)).forecast()
    assert forecast.probability([base[-1], base[0]]) == pytest.approx([0.3, 200 / 3950], rel=0.01)


@pytest.mark.parametrize("model", MEMORIES)
def test_directions_and_sides_are_kept(model):
    directed = model.fit(series_of(["ba"], ["ba"], kind=nx.DiGraph)).forecast()
    assert list(directed.graph.edges) == [("b", "a")]
    edge = (("source", 2), ("target", 1))
    bipartite = model.fit(series_of([edge], [edge], bipartite=True)).forecast()
    assert tuple(bipartite.edges.loc[0, ["source", "target"]]) == edge


def test_each_pair_keeps_its_latest_weight():
    def amounts(**weights):
        return [(*edge, {"weight": weight}) for edge, weight in weights.items()]

    series = series_of(amounts(ab=100, bc=5), amounts(ab=7, cd=2), weight="weight")
    assert by_edge(nf.LastSnapshot().fit(series).forecast(), "weight") == {"ab": 7, "cd": 2}
    forecast = nf.Union().fit(series).forecast()
    assert forecast.graph.edges["b", "c"]["weight"] == 5
    assert forecast.weight_by_code(series.pair(series.codes("a"), series.codes("c"))) == [2]

    growing = series_of(amounts(ab=1), amounts(ab=3, bc=4), weight="weight", cumulative=True)
    assert by_edge(nf.LastSnapshot().fit(growing).forecast(), "weight") == {"ab": 3, "bc": 4}


@pytest.mark.parametrize("model", [*MEMORIES, nf.AdamicAdar(), nf.RuleOfThumb()])
def test_in_a_cumulative_series_past_edges_are_certain_and_come_first(model):
    edges = np.random.default_rng(0).permutation(nx.karate_club_graph().edges).tolist()
    series = series_of(edges[:40], edges[:60], edges[:78], cumulative=True)
    forecast = model.fit(series).forecast()
    links = forecast.links
    assert links["probability"][:78].eq(1).all()
    assert not links["new"][:78].any()
    assert links["probability"][78:].lt(0.5).all()
    assert all(forecast.graph.has_edge(*edge) for edge in series[-1].edges)
    assert forecast.graph.size() == (78 if model in MEMORIES else round(forecast.expected_links))


def test_adamic_adar_matches_networkx_with_bounded_candidates():
    graph = nx.barabasi_albert_graph(400, 3, seed=0)
    edges = list(graph.edges)
    series = series_of(edges[::2], edges[1::2], *[edges[:5]] * 3)
    forecast = nf.AdamicAdar().fit(series).forecast()
    ends = (series.labels[end] for end in divmod(forecast.pairs, 1 << 32))
    expected = [index for *_, index in nx.adamic_adar_index(graph, list(zip(*ends, strict=True)))]
    assert forecast.scores == pytest.approx(expected)
    assert len(edges) < len(forecast.pairs) <= len(edges) + 500


def test_refusals():
    with pytest.raises(DataError, match="directed"):
        nf.AdamicAdar().fit(series_of(["ab"], kind=nx.DiGraph))
    with pytest.raises(DataError, match="weighted"):
        nf.AdamicAdar().fit(series_of(["ab"], weight="count"))
    with pytest.raises(DataError, match="bipartite"):
        nf.AdamicAdar().fit(series_of([(("source", 1), ("target", 1))], bipartite=True))
    with pytest.raises(OptionError, match="decay"):
        nf.DecayedCounts(decay=1.5)
    with pytest.raises(OptionError, match="h must"):
        nf.Union().fit(series_of(["ab"])).forecast(0)
