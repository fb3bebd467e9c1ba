import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.metrics import adjusted_rand_score, roc_auc_score

import netforecast as nf
from netforecast.embeddings.past import Past
from netforecast.embeddings.temporal_training import _Sample, split_targets
from netforecast.errors import DataError, LimitError, OptionError

# Fits of one size share their compiled code, which costs more than their training.
MODELS = [model(dimensions=32, epochs=2) for model in (nf.TTGWNN, nf.STHN, nf.TAOA)]
MODELS.append(nf.Spectral(dimensions=8))
N, INSIDE, BETWEEN = 120, 0.08, 0.002


def block_events(snapshots=8, inside=INSIDE):
    """Four communities, whose links are drawn afresh each month."""
    rows = [
        (u, v, pd.Timestamp(2020, month, 1))
        for month in range(1, snapshots + 1)
        for u, v in nx.planted_partition_graph(4, N // 4, inside, BETWEEN, seed=month).edges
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


def same_parameters(fit, series):
    return type(fit)(**fit.saved_arguments() | {"series": series})


def test_an_update_goes_on_and_moves_no_earlier_vector(fit):
    early = same_parameters(fit, SERIES[:4])
    assert_frame_equal(early.at(), fit.at("2020-04"), check_exact=True)
    assert_frame_equal(early.update(SERIES).at(), fit.at(), check_exact=True)


def test_later_weights_do_not_move_earlier_vectors(fit):
    rising = EVENTS.assign(amount=3.0 ** EVENTS["time"].dt.month)
    series = nf.GraphSeries.from_events(rising, period="M", weight="amount")
    early = same_parameters(fit, series[:4])
    assert_frame_equal(early.at(), early.update(series).at("2020-04"), check_exact=True)


def test_clusters_and_movers_follow_the_nodes_that_change_their_block(fit):
    swap, events = {3: 40, 40: 3, 70: 100, 100: 70}, block_events(inside=0.3)
    late = events["time"].dt.month > 3
    events.loc[late, ["source", "target"]] = events.loc[late, ["source", "target"]].replace(swap)
    fit = same_parameters(fit, nf.GraphSeries.from_events(events, period="M"))
    for time, blocks in (("2020-03", {}), ("2020-08", swap)):
        clusters = fit.clusters(time=time)
        assert adjusted_rand_score([blocks.get(i, i) // 30 for i in clusters.index], clusters) == 1
    moved = fit.moved("2020-03", k=4)
    assert set(moved["node"]) == set(swap)
    assert (moved["partner_before"] // 30).equals(moved["node"] // 30)
    assert (moved["partner_after"] // 30).equals(moved["node"].map(swap) // 30)


def flows(**kind):
    """Each of four blocks sends to the next, and to no other."""
    rng = np.random.default_rng(0)
    source = rng.integers(N, size=1600)
    target = (source // 30 + 1) % 4 * 30 + rng.integers(30, size=1600)
    events = pd.DataFrame({"source": source, "target": target, "time": np.arange(1600) // 320})
    return nf.GraphSeries.from_events(events, period=1, **kind)


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_vectors_and_probabilities_tell_who_sends_to_whom(fit, kind):
    fit = fit.model.fit(flows(**{kind: True}))
    pairs = np.r_[PAIRS, PAIRS[:, ::-1]]
    onward = (pairs[:, 0] // 30 + 1) % 4 == pairs[:, 1] // 30
    table, named = fit.at(), pairs
    if kind == "directed":
        sending, receiving = (table.filter(like=part).sort_index() for part in ("out", "in"))
    else:
        sending, receiving = table.loc[sorted(table.index)[:N]], table.loc[sorted(table.index)[N:]]
        named = [(("source", u), ("target", v)) for u, v in pairs.tolist()]
    cosines = sending.to_numpy() @ receiving.to_numpy().T
    assert roc_auc_score(onward, cosines[tuple(pairs.T)]) > 0.99
    probability = fit.forecast().probability(named)
    assert roc_auc_score(onward, probability) > 0.99
    assert probability[onward].mean() == pytest.approx(1 - np.exp(-320 / 3600), rel=0.2)
    if isinstance(fit.model, nf.TAOA):
        assert set(fit.outliers_at().index) == set(table.index)


@pytest.mark.parametrize("code", [np.nan, 10])
def test_ties_that_were_not_observed_are_not_trained_on(code):
    rng = np.random.default_rng(0)
    waves = [1.0 * (rng.random((30, 30)) < 0.2) for _ in range(3)]
    hidden = rng.random((30, 30)) < 0.5
    waves[2][hidden] = code
    past = Past(nf.GraphSeries.from_matrices(waves, impossible=10), 0.8)

    class Codes(nf.STHN):
        def inputs(self, past, t):
            return np.arange(past.size(t)) // 2

    batch = _Sample(Codes(), past, 2, rng).batch(rng)
    source, target, *others = np.split(batch.inputs, [256, 512, 640])
    assert (waves[2][source, target] == 1).all()
    np.testing.assert_array_equal(
        batch.others_at_risk, ~(hidden | np.eye(30, dtype=bool))[np.ix_(*others)]
    )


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
        _ = nf.Spectral().fit(long).embeddings


def test_a_table_of_all_outlier_scores_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("netforecast.embeddings.series_embedding.MAX_EMBEDDED_VALUES", 1000)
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
    assert "Each node has a vector" in str(fit)
    assert len(fit.moved(1, 5)) == len(fit.clusters(time=5)) == 3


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
        (MODELS[1], {"positions": "smoothed"}),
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
        (nf.GraphSeries.from_graphs([nx.Graph([(t, -t)]) for t in (1, 2, 3)]), "nodes seen before"),
    ],
)
def test_series_that_cannot_be_embedded_are_refused(series, message):
    with pytest.raises(DataError, match=message):
        MODELS[0].fit(series)


@pytest.mark.parametrize(
    "options", [{"scale": -1}, {"decay": 1}, {"dimensions": 1}, {"seed": -1}, {"positions": 1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        nf.TTGWNN(**options)
