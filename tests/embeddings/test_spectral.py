"""The baseline, and on it what all embeddings of a series share: clusters, movers and updates."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import netforecast as nf
from netforecast.errors import DataError, OptionError

rng = np.random.default_rng(0)
EVENTS = pd.DataFrame(
    {
        "source": rng.integers(20, size=300),
        "target": rng.integers(20, 40, size=300),
        "time": pd.date_range("2020-01-01", "2020-06-30", 300).normalize(),
        "amount": rng.random(300),
    }
)
TEAMS = pd.DataFrame({"node": range(40), "team": ["red", "blue", None, "red"] * 10})


def read(events=EVENTS, **options):
    return nf.GraphSeries.from_events(events, **{"period": "M", "end": "2020-06-30"} | options)


@pytest.mark.parametrize("dimensions", [4, 64], ids=["sparse", "dense"])
def test_cosines_match_the_dense_formula(dimensions):
    graphs = [nx.planted_partition_graph(4, 15, 0.5, 0.02, seed=seed) for seed in (0, 1)]
    fit = nf.Spectral(dimensions=dimensions, decay=0.5).fit(nf.GraphSeries.from_graphs(graphs))
    older, newer = (nx.to_numpy_array(graph, range(60)) for graph in graphs)
    weights = np.sqrt(0.5 * older + newer)
    scale = (weights.sum(axis=1) + weights.sum() / 60 / 4) ** -0.5
    values, vectors = np.linalg.eigh(scale[:, None] * weights * scale)
    expected = (vectors * values.clip(0))[:, -dimensions:]
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = fit.at().to_numpy()
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=2e-3)
    # The axes are alike in both snapshots, so a node's two vectors can be compared.
    assert (fit.at(0) * fit.at(1)).sum(axis=1).mean() > 0.7


def test_equal_eigenvalues_give_the_same_vectors_every_time():
    star = nf.GraphSeries.from_graphs([nx.star_graph(1500)])
    assert nf.Spectral().fit(star).at().equals(nf.Spectral().fit(star).at())


def test_the_number_of_clusters_is_found_and_the_largest_comes_first():
    graph = nx.random_partition_graph([10, 30, 20], 0.7, 0.01, seed=0)
    fit = nf.Spectral().fit(nf.GraphSeries.from_graphs([nx.Graph(graph.edges)]))
    assert fit.clusters().tolist() == [2] * 10 + [0] * 30 + [1] * 20
    with pytest.raises(nf.NetforecastError, match="n_clusters"):
        fit.clusters(61)


def test_nodes_without_edges_have_no_cluster_and_no_neighbours():
    graph = nx.caveman_graph(3, 4)
    graph.add_nodes_from(range(12, 20))
    fit = nf.Spectral().fit(nf.GraphSeries.from_graphs([graph]))
    clusters = fit.clusters(3).to_numpy().reshape(5, 4)
    assert sorted(map(set, clusters), key=min) == [{-1}, {-1}, {0}, {1}, {2}]
    with pytest.raises(DataError, match="12 has nothing to place it"):
        fit.nearest(12)


def test_nobody_moves_in_a_network_that_stays_the_same():
    fit = nf.Spectral().fit(nf.GraphSeries.from_graphs([nx.karate_club_graph()] * 3))
    assert fit.moved(0)["distance"].max() < 1e-4
    assert_frame_equal(fit.moved(), fit.moved(1, 2))
    with pytest.raises(OptionError, match="must come before"):
        fit.moved(2, 1)
    with pytest.raises(DataError, match="takes two snapshots"):
        fit.moved(end=0)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"cumulative": True},
        {"directed": True, "weight": "amount"},
        {"bipartite": True},
        {"nodes": TEAMS},
    ],
)
def test_an_update_takes_the_whole_series_even_from_before_the_fit(options):
    whole = read(**options)
    for start in (whole[:4], whole[2:4], read(EVENTS.sample(frac=1, random_state=0), **options)):
        assert_frame_equal(
            nf.Spectral().fit(start).update(whole).at(), nf.Spectral().fit(whole).at()
        )


RENAMED = EVENTS.assign(source=EVENTS["source"] + 100, target=EVENTS["target"] + 100)


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (read()[4:], "lacks some of the fitted snapshots, 2020-01 to 2020-04"),
        (read()[:3], "lacks some of the fitted snapshots"),
        (read(period="D"), "another period"),
        (read(period="4h"), "another period"),
        (read(EVENTS.assign(time=EVENTS["time"].dt.month), period=1, end=6), "another period"),
        (read(directed=True), "was not directed, and this one is"),
        (read(cumulative=True), "was not cumulative"),
        (read(RENAMED), "another network: it lacks 40 of the 40"),
        (read(EVENTS[EVENTS["source"] != 3]), "lacks the fitted node 3"),
        (read(EVENTS.assign(source=EVENTS["source"].to_numpy()[::-1])), "snapshot 2020-01 has"),
        (read(EVENTS.drop(60)), "snapshot 2020-02 has"),
        (read(pd.concat([EVENTS, EVENTS[:1]])), "other numbers of events"),
        (read(nodes=TEAMS), r"attributes are \['team'\], and were \[\]"),
        (read()[-1], "takes a GraphSeries"),
    ],
)
def test_an_update_refuses_what_does_not_go_on_from_the_fit(series, message):
    with pytest.raises(DataError, match=message):
        nf.Spectral().fit(read()[:4]).update(series)


def test_an_update_refuses_other_weights_and_attributes_in_the_past():
    options = {"weight": "amount", "nodes": TEAMS}
    fit = nf.Spectral().fit(read(**options)[:4])
    with pytest.raises(DataError, match="other weights"):
        fit.update(read(EVENTS.assign(amount=1.0), **options))
    with pytest.raises(DataError, match=r"'team' of node .* was 'blue' and is 'green'"):
        fit.update(read(weight="amount", nodes=TEAMS.replace("blue", "green")))
