import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import roc_auc_score

import netforecast as nf
from netforecast.embeddings.past import Past
from netforecast.embeddings.temporal_training import split_targets
from netforecast.errors import DataError, LimitError, OptionError

MODELS = [nf.TTGWNN(epochs=2), nf.STHN(epochs=2), nf.TAOA(epochs=2)]
N, INSIDE, BETWEEN = 120, 0.08, 0.002


def block_events(snapshots=8):
    """Four communities, whose links are drawn afresh each month."""
    rows = [
        (u, v, pd.Timestamp(2020, month, 1))
        for month in range(1, snapshots + 1)
        for u, v in nx.planted_partition_graph(4, N // 4, INSIDE, BETWEEN, seed=month).edges
    ]
    return pd.DataFrame(rows, columns=["source", "target", "time"])


EVENTS = block_events()
SERIES = nf.GraphSeries.from_events(EVENTS, period="M")
PAIRS = np.array(list(itertools.combinations(range(N), 2)))
SAME_BLOCK = PAIRS[:, 0] // 30 == PAIRS[:, 1] // 30


@pytest.fixture(scope="module", params=MODELS, ids=lambda model: type(model).__name__)
def fit(request):
    return request.param.fit(SERIES)


@pytest.mark.parametrize("h", [1, 3])
def test_probabilities_recover_the_block_model(fit, h):
    probability = fit.forecast(h).probability(PAIRS)
    assert roc_auc_score(SAME_BLOCK, probability) > 0.97
    assert probability[SAME_BLOCK].mean() == pytest.approx(INSIDE, rel=0.25)
    assert probability[~SAME_BLOCK].mean() < 3 * BETWEEN


def test_vectors_are_labelled_by_time_and_node(fit):
    assert fit.embeddings.index.levels[0].equals(SERIES.times)
    assert_frame_equal(fit.embeddings.loc[SERIES.times[2]], fit.at("2020-03"))
    assert_frame_equal(fit.embeddings.loc[SERIES.times[-1]], fit.at())
    assert set(fit.at("2020-01").index) == set(SERIES[0])
    assert (fit.nearest(45, k=5, time="2020-06")["node"] // 30 == 1).all()
    with pytest.raises(OptionError, match="covers 8 snapshots"):
        fit.at("2020")


def test_later_snapshots_do_not_move_earlier_vectors(fit):
    assert_frame_equal(fit.update(SERIES[:4]).at(), fit.at("2020-04"), check_exact=True)


def test_later_weights_do_not_move_earlier_vectors(fit):
    rising = EVENTS.assign(amount=3.0 ** EVENTS["time"].dt.month)
    series = nf.GraphSeries.from_events(rising, period="M", weight="amount")
    early, late = fit.update(series[:4]), fit.update(series)
    assert_frame_equal(early.at(), late.at("2020-04"), check_exact=True)


def test_the_order_of_rows_changes_nothing(fit):
    shuffled = nf.GraphSeries.from_events(EVENTS.sample(frac=1, random_state=0), period="M")
    assert_frame_equal(fit.model.fit(shuffled).forecast().links, fit.forecast().links)


def test_a_saved_fit_loads_unchanged(fit, tmp_path):
    loaded = nf.load(fit.save(tmp_path / "fit.nf"))
    assert str(loaded) == str(fit)
    assert_frame_equal(loaded.forecast(2).links, fit.forecast(2).links, check_exact=True)


def test_numpy_labels_keep_their_vectors_through_a_file(tmp_path):
    graph = nx.path_graph([np.int64(1), np.str_("a"), ("b", np.int32(2)), np.float64(0.5)])
    fit = MODELS[0].fit(nf.GraphSeries.from_graphs([graph] * 3))
    np.testing.assert_array_equal(nf.load(fit.save(tmp_path / "fit.nf")).at(), fit.at())


def test_a_table_of_all_snapshots_past_the_limit_is_refused():
    events = pd.DataFrame({"source": range(3000), "target": -1, "time": 0})
    long = nf.GraphSeries.from_events(pd.concat([events, events.assign(time=3000)]), period=1)
    with pytest.raises(LimitError, match="one snapshot at a time"):
        _ = MODELS[0].fit(SERIES[:3]).update(long).embeddings


def test_a_table_of_all_outlier_scores_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("netforecast.embeddings.temporal_fit.MAX_EMBEDDED_VALUES", 1000)
    with pytest.raises(LimitError, match="with outliers_at"):
        _ = MODELS[2].fit(SERIES[:3]).outliers


@pytest.mark.parametrize("model", MODELS)
def test_empty_and_missing_snapshots_and_isolated_nodes_give_finite_vectors(model):
    path = nx.path_graph(["a", "b", ("c", 1)])
    graphs = [nx.Graph(), path, path, None, nx.empty_graph(["a", "alone"]), path, nx.Graph(), None]
    fit = model.fit(nf.GraphSeries.from_graphs(graphs))
    assert np.isfinite(fit.embeddings).all(axis=None)
    assert fit.embeddings.loc[4].index.tolist() == ["a", "alone"]
    assert fit.forecast(9).links["probability"].between(0, 1).all()
    assert "Training kept" in str(fit)


def test_the_validation_snapshots_follow_those_trained_on():
    training, validation = split_targets(Past(SERIES, 0.8))
    assert (training, validation) == ([5, 4, 3, 2, 1], [7, 6])


def test_edges_of_a_cumulative_series_are_certain():
    series = nf.GraphSeries.from_events(EVENTS, period="M", cumulative=True)
    links = MODELS[0].fit(series).forecast().links
    assert (links["probability"] == 1).equals(~links["new"])


def test_weights_steer_the_vectors():
    events = pd.DataFrame(
        [(*pair, t) for t in range(4) for pair in itertools.combinations(range(8), 2)],
        columns=["source", "target", "time"],
    )
    events["amount"] = np.where(events["source"] % 2 == events["target"] % 2, 1e9, 0)
    series = nf.GraphSeries.from_events(events, period=1, weight="amount")
    assert set(MODELS[1].fit(series).nearest(0, k=3)["node"]) == {2, 4, 6}
    with pytest.raises(DataError, match="negative weights"):
        MODELS[1].fit(nf.GraphSeries.from_events(events.assign(w=-1), period=1, weight="w"))


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (MODELS[0], {"walks": 0}),
        (MODELS[0], {"second_order": 0}),
        (MODELS[0], {"scale": 0}),
        (MODELS[1], {"walks": 0}),
        (MODELS[1], {"seed": 1}),
        (MODELS[2], {"hops": 0}),
        (MODELS[2], {"outlier_weights": False}),
    ],
)
def test_each_part_reaches_the_vectors(model, change):
    before, after = (m.fit(SERIES[:3]).at() for m in (model, replace(model, **change)))
    assert not before.equals(after)


def test_the_models_sit_in_a_backtest_and_weight_the_programme():
    result = nf.backtest({"sthn": MODELS[1], "counts": nf.DecayedCounts()}, SERIES, origins=1)
    auc = result.table.set_index("model")["new_auc"]
    assert auc["sthn"] > auc["counts"] + 0.1
    edges = nf.FluxBalance(weights=MODELS[1]).fit(SERIES).forecast().edges
    known = edges[edges["source"].isin(range(N)) & edges["target"].isin(range(N))]
    assert (known["source"] // 30 == known["target"] // 30).mean() > 0.9


def test_taoa_finds_rewired_nodes_and_nodes_with_another_group_s_attribute():
    rewired, swapped = [3, 40, 77], [10, 70, 100]
    last = EVENTS["time"] == EVENTS["time"].max()
    kept = ~(last & EVENTS[["source", "target"]].isin(rewired).any(axis=1))
    strays = [(u, (u + step) % N, EVENTS["time"].max()) for u in rewired for step in (32, 61, 88)]
    events = pd.concat([EVENTS[kept], pd.DataFrame(strays, columns=EVENTS.columns)])
    nodes = pd.DataFrame({"node": range(N)})
    nodes["team"] = [f"team {(i // 30 + (i in swapped)) % 4}" for i in range(N)]
    fit = MODELS[2].fit(nf.GraphSeries.from_events(events, period="M", nodes=nodes))
    table = fit.outliers_at()
    assert roc_auc_score(table.index.isin(rewired + swapped), table["score"]) > 0.95
    assert set(table["attributes"].nlargest(3).index) == set(swapped)
    np.testing.assert_allclose(fit.outliers["score"].groupby("time").mean(), 1)


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (SERIES[:2], "at least 3 snapshots"),
        (replace(SERIES, directed=True), "directed"),
        (nf.GraphSeries.from_events(EVENTS, period="M", bipartite=True), "bipartite"),
        (nf.GraphSeries.from_graphs([nx.Graph([(t, -t)]) for t in (1, 2, 3)]), "nodes seen before"),
    ],
)
def test_series_that_cannot_be_embedded_are_refused(series, message):
    with pytest.raises(DataError, match=message):
        MODELS[0].fit(series)


@pytest.mark.parametrize("options", [{"scale": -1}, {"decay": 1}, {"dimensions": 1}, {"seed": -1}])
def test_bad_options_are_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        nf.TTGWNN(**options)
