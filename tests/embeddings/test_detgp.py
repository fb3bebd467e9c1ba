from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import netforecast as nf
from netforecast.errors import DataError, NetforecastWarning, OptionError

MODEL = nf.DetGP(dimensions=32, inducing_points=32, epochs=3)


def topical_network(n=90):
    """Three topics, each with its own words and its own community."""
    rng = np.random.default_rng(0)
    graph = nx.Graph(nx.planted_partition_graph(3, n // 3, 0.15, 0.003, seed=0).edges)
    own = {node: [f"t{3 * node // n}w{i}" for i in rng.integers(20, size=3)] for node in range(n)}
    noise = {node: [f"w{i}" for i in rng.integers(60, size=10)] for node in range(n)}
    return graph, {node: " ".join(own[node] + noise[node]) for node in range(n)}


GRAPH, TEXT = topical_network()


@pytest.fixture(scope="module")
def fit():
    return MODEL.fit(GRAPH, TEXT)


def test_training_ranks_unseen_edges_better_than_the_start():
    def auc(epochs, fold):
        hidden, others = list(GRAPH.edges)[fold::4], list(nx.non_edges(GRAPH))
        fit = replace(MODEL, epochs=epochs).fit(nx.restricted_view(GRAPH, [], hidden), TEXT)
        truth = [1] * len(hidden) + [0] * len(others)
        return roc_auc_score(truth, fit.link_scores(hidden + others))

    # One fold of so small a graph is too noisy to show the gain.
    before, after = (np.mean([auc(epochs, fold) for fold in range(4)]) for epochs in (0, 5))
    assert after > max(before, 0.78)


@pytest.mark.parametrize("encoder", ["dwavg", "wavg"])
def test_vectors_and_variances_match_the_dense_equations(encoder):
    graph = GRAPH.copy()
    nx.set_edge_attributes(graph, {(u, v): 1 + (u + v) % 3 for u, v in graph.edges}, "weight")
    graph.add_nodes_from(TEXT)
    fit = replace(MODEL, encoder=encoder, similar_texts=0, epochs=1).fit(graph, TEXT)
    learned = fit.saved_arguments()["learned"]
    p = {name: value.astype(float) for name, value in learned.params.items()}

    def unit(x):
        return x / np.linalg.norm(x, axis=1, keepdims=True)

    counts = np.array([[TEXT[i].split().count(w) for w in learned.vocabulary] for i in TEXT])
    frequencies = np.where(counts, 1 + np.log(np.maximum(counts, 1)), 0)
    texts = unit(frequencies * np.exp(p["salience"]) @ p["words"])
    edges = nx.to_numpy_array(graph, list(TEXT))
    looped = edges / np.median(edges[edges > 0]) + np.eye(len(TEXT))
    step = looped / looped.sum(axis=1, keepdims=True)
    x = unit(texts + step @ texts) if encoder == "dwavg" else texts
    spread = sum(a * np.linalg.matrix_power(step, j) for j, a in fit.hop_weights.items())
    k_xz = x @ p["points"].T + 1
    inverse = np.linalg.inv(p["points"] @ p["points"].T + 1 + 0.01 * np.eye(32))
    mean = spread @ k_xz @ inverse @ p["values"]
    covariance = spread @ (x @ x.T + 1 - k_xz @ inverse @ k_xz.T) @ spread.T
    length = ((1 + (edges > 0).sum(axis=1, keepdims=True)) / 3) ** p["growth"]

    expected = length * np.hstack([0.6 * x, 0.8 * unit(mean)])
    np.testing.assert_allclose(fit.embeddings, expected, atol=1e-3)
    np.testing.assert_allclose(fit.variances, np.diag(covariance), rtol=1e-3)


def test_an_update_equals_a_recomputation(fit):
    graph = GRAPH.copy()
    graph.remove_node(7)
    graph.add_edges_from([("new", 1), (2, 80)])
    changes = {"new": TEXT[1], 3: "t2w1 t2w2 never-seen", 4: ""}
    text = {node: document for node, document in TEXT.items() if node != 7} | changes
    # This fit has forgotten every text and neighbour, so it has nothing to reuse.
    blank = fit.update(nx.empty_graph([0]), {0: "w1"})
    recomputed = blank.update(graph, text)
    assert_frame_equal(fit.update(graph, text).embeddings, recomputed.embeddings, check_exact=True)
    graph.add_nodes_from(text)
    assert_frame_equal(fit.update(graph, changes).at(), recomputed.at(), check_exact=True)
    assert_frame_equal(recomputed.update(GRAPH, TEXT).at(), fit.at(), check_exact=True)


def test_nodes_with_only_a_text_outlast_an_update_with_some_texts(fit, tmp_path):
    listed = nx.compose(GRAPH, nx.empty_graph(["isolated"]))
    before = fit.update(listed, {"unlinked": "t0w1", "isolated": "t1w1"})
    before = nf.load(before.save(tmp_path / "fit.nf"))
    after = before.update(GRAPH, {"new": "t2w1"}).update(GRAPH)
    expected = fit.update(GRAPH, TEXT | {"unlinked": "t0w1", "new": "t2w1"})
    assert_frame_equal(after.at(), expected.at(), check_exact=True)
    assert_frame_equal(after.update(GRAPH, TEXT).at(), fit.at(), check_exact=True)


def test_order_loops_and_repeated_edges_change_nothing(fit):
    graph = nx.MultiGraph([(v, u) for u, v in [*GRAPH.edges, *GRAPH.edges, (5, 5)]][::-1])
    again = MODEL.fit(graph, pd.Series(TEXT)[::-1])
    assert_frame_equal(again.embeddings, fit.embeddings, check_exact=True)


def test_empty_texts_unknown_words_and_isolated_nodes_give_finite_vectors(fit):
    graph = nx.Graph([*GRAPH.edges, ("bare", 0)])
    with pytest.warns(NetforecastWarning, match="1 nodes, such as 'bare', have no text"):
        updated = fit.update(graph, {"alone": "zzz", ("a", 1): None, 0: float("nan")})
    assert np.isfinite(updated.embeddings).all(axis=None)
    assert (updated.variances > 0).all()
    assert updated.nearest("bare", k=1)["node"].item() == 0
    assert "4 nodes have no text" in str(updated)


def test_ready_made_vectors_stand_in_for_texts():
    vectors = np.repeat(np.eye(3), 30, axis=0) + np.random.default_rng(0).normal(0, 0.1, (90, 3))
    table = pd.DataFrame(vectors, columns=list("abc"))
    fit = MODEL.fit(GRAPH, table)
    assert (fit.nearest(40, k=5)["node"] // 30 == 1).all()
    assert_frame_equal(MODEL.fit(GRAPH, dict(enumerate(vectors))).at(), fit.at())
    assert_frame_equal(fit.update(GRAPH, table[["c", "a", "b"]]).at(), fit.at())
    assert (fit.nearest(text=[0, 0, 1], k=5)["node"] // 30 == 2).all()
    for wrong in (TEXT, table[["a", "b"]]):
        with pytest.raises(DataError, match="vectors of 3 columns"):
            fit.update(GRAPH, wrong)


def test_the_whole_loss_learns_from_a_random_start():
    fit = replace(MODEL, loss="whole", start="random", inducing_points=20).fit(GRAPH, TEXT)
    assert fit.training["loss"].iloc[-1] < 0.9 * fit.training["loss"].iloc[1]


def test_a_text_finds_the_nodes_that_a_new_node_with_that_text_would(fit):
    text = "t1w3 t1w7 t1w12"
    expected = fit.update(GRAPH, {"query": text}).nearest("query", k=5)
    assert_frame_equal(fit.nearest(text=text, k=5), expected, check_dtype=False)
    assert (expected["node"] // 30 == 1).all()
    with pytest.raises(DataError, match="no word that the fit knows"):
        fit.nearest(text="unheard of")
    with pytest.raises(OptionError, match="not both"):
        fit.nearest(0, text=text)


def test_a_citation_history_is_its_graph_and_its_texts(fit, tmp_path):
    papers = pd.DataFrame({"node": list(TEXT), "time": range(90), "title": TEXT.values()})
    citations = pd.DataFrame([(max(e), min(e)) for e in GRAPH.edges], columns=["source", "target"])
    history = nf.CitationHistory.from_frames(citations, papers)
    whole = MODEL.fit(history)
    assert_frame_equal(whole.embeddings, fit.embeddings)
    found = whole.nearest(text="t2w1 t2w2", k=3)
    assert found["title"].tolist() == [TEXT[node] for node in found["node"]]

    early = nf.load(MODEL.fit(history.until(70)).save(tmp_path / "fit.nf"))
    assert (early.update(history).nearest(85, k=3)["node"] // 30 == 2).all()
    for before, data, message in [
        (whole, history.until(70), "lacks 19 of the papers"),
        (whole, GRAPH, "took a CitationHistory"),
        (fit, history, "took a NetworkX graph"),
        (fit, nx.path_graph("abc"), "another network"),
    ]:
        with pytest.raises(DataError, match=message):
            before.update(data)
    with pytest.raises(DataError, match="this history have none"):
        MODEL.fit(nf.CitationHistory.from_frames(citations, papers.drop(columns="title")))


def test_the_outside_works_of_an_export_get_no_vector():
    references = [
        f"Small H, 1973, SCIENCE, V1, P2; Ames J, 2000, X, DOI 10.1000/{i}" for i in range(4)
    ]
    export = {"UT": list("abcde"), "PY": range(2000, 2005), "TI": [TEXT[i] for i in range(5)]}
    export |= {"DI": [f"10.1000/{i}" for i in range(5)], "CR": ["", *references]}
    history = nf.CitationHistory.from_export(pd.DataFrame(export))
    assert history.outside.sum() == 1
    fit = replace(MODEL, epochs=0).fit(history.until(2003)).update(history)
    assert set(fit.embeddings.index) == set(history.labels[~history.outside])
    assert "5 nodes and 4 edges" in str(fit)
    assert "no text" not in str(fit)


def test_link_scores_are_symmetric_and_take_a_table(fit):
    table = pd.DataFrame({"source": [1, 50], "target": [50, 1]})
    assert fit.link_scores(table).tolist() == 2 * fit.link_scores([(1, 50)]).tolist()


@pytest.mark.parametrize(
    ("graph", "text", "message"),
    [
        (nx.DiGraph(GRAPH), TEXT, "to_undirected"),
        (list(GRAPH.edges), TEXT, "NetworkX graph, not a list"),
        (nx.Graph(), {}, "no nodes"),
        (nx.Graph([(0, 1)]), TEXT, "one to validate on"),
        (nx.Graph([(0, 1, {"weight": -1}), (1, 2, {"weight": 1})]), TEXT, "the weight -1"),
        (nx.Graph([(0, 1, {"weight": 1}), (1, 2)]), TEXT, "the weight None"),
        (GRAPH, list(TEXT.values()), "must map each node"),
        (GRAPH, {str(node): text for node, text in TEXT.items()}, "Index the texts"),
        (GRAPH, dict.fromkeys(TEXT, " ?"), "Every text is empty"),
        (GRAPH, {0: 1.5}, "not a string"),
        (GRAPH, pd.Series(["a", "b"], [0, 0]), "two texts"),
        (GRAPH, pd.DataFrame({"text": TEXT}), "one string a node"),
        (GRAPH, {0: [1, 2], 1: [3]}, "equally many"),
        (GRAPH, {0: [1, 2], 1: [3, np.nan]}, "node 1 has a missing"),
    ],
)
def test_bad_data_are_refused(graph, text, message):
    with pytest.raises(DataError, match=message):
        MODEL.fit(graph, text)


def test_bad_questions_are_refused(fit):
    with pytest.raises(DataError, match="'nobody' has no vector"):
        fit.nearest("nobody")
    for pairs in [(0, 1), pd.DataFrame({"a": [0], "b": [1]})]:
        with pytest.raises(DataError, match="list of"):
            fit.link_scores(pairs)
    with pytest.raises(OptionError, match="takes no time"):
        fit.at(3)
    with pytest.raises(OptionError, match="Did you mean 'wavg'"):
        nf.DetGP(encoder="Wavg")


def test_a_saved_fit_loads_unchanged_and_can_be_updated(fit, tmp_path):
    graph, text = nx.Graph([*GRAPH.edges, (("a", 1), "07")]), {("a", 1): "w1", "07": "w2 t0w3"}
    fit = fit.update(graph, text)
    loaded = nf.load(fit.save(tmp_path / "fit.nf"))
    assert str(loaded) == str(fit)
    assert_frame_equal(loaded.embeddings, fit.embeddings, check_exact=True)
    assert_frame_equal(loaded.update(GRAPH, TEXT).at(), fit.update(GRAPH, TEXT).at())
