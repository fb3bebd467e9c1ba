import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import nnls
from statsmodels.tsa.api import VAR, SimpleExpSmoothing

import netforecast as nf
from netforecast.errors import DataError, LimitError, OptionError
from netforecast.sots import tracks
from netforecast.sots.dynamics import Blend
from netforecast.timeseries.var import Panel

N = 60


def draw_events(periods=16, seed=0):
    """Poisson counts on each pair, at fixed rates that are higher within six teams."""
    rng = np.random.default_rng(seed)
    source, target = np.triu_indices(N, 1)
    rates = rng.gamma(0.5, np.where(source % 6 == target % 6, 0.8, 0.02))
    time, pair = np.nonzero(counts := rng.poisson(rates, (periods, len(rates))))
    table = pd.DataFrame({"source": source[pair], "target": target[pair], "time": time})
    return table.loc[table.index.repeat(counts[time, pair])].reset_index(drop=True), rates


EVENTS, RATES = draw_events()
TEAMS = pd.DataFrame({"node": range(N), "team": [f"team {i % 6}" for i in range(N)]})


def read(events=EVENTS, **options):
    return nf.GraphSeries.from_events(events, period=1, **options)


def links(series, h=1, **options):
    return nf.SOTS(**options).fit(series).forecast(h).links


@pytest.fixture(scope="module")
def fit():
    return nf.SOTS().fit(read(nodes=TEAMS))


@pytest.mark.parametrize("dynamics", ["bivariate", "univariate", "occurrence"])
@pytest.mark.parametrize("h", [1, 3])
def test_probabilities_and_counts_are_near_the_true_ones(dynamics, h):
    forecast = nf.SOTS(dynamics=dynamics).fit(read(nodes=TEAMS)).forecast(h)
    truth = 1 - np.exp(-RATES)
    probability = forecast.probability(zip(*np.triu_indices(N, 1), strict=True))
    assert np.corrcoef(probability, truth)[0, 1] > 0.93
    assert probability.sum() == pytest.approx(truth.sum(), rel=0.1)
    table = forecast.links
    assert table["expected_count"].sum() == pytest.approx(RATES.sum(), rel=0.1)
    assert (table["expected_count"] >= table["probability"]).all()


def test_links_are_sorted_and_marked_new_unless_in_the_last_snapshot(fit):
    table, last = fit.forecast().links, fit.series[-1]
    assert table["probability"].is_monotonic_decreasing
    assert table["new"].tolist() == [not last.has_edge(*pair) for pair in table.iloc[:, :2].values]
    assert all(partner % 6 == 0 for partner in fit.forecast().partners(0, k=3)["partner"])


def test_a_pair_without_shrinkage_equals_statsmodels(fit):
    pair = nf.SOTS(shrinkage=0, lags=2).fit(fit.series).pair(*fit.forecast().links.iloc[5, :2])
    values = pair.table[["similarity", "occurrence"]].reset_index(drop=True)
    oracle = VAR(values).fit(2)
    pd.testing.assert_frame_equal(pair.params, oracle.params, atol=1e-8)
    np.testing.assert_allclose(pair.forecast(3).iloc[:, :2], oracle.forecast(values.values, 3))


def test_a_pair_shows_its_counts_and_the_forecasts_probability(fit):
    source, target, probability = fit.forecast(2).links.iloc[0, :3]
    pair = fit.pair(target, source)
    own = EVENTS[EVENTS["source"].isin([source, target]) & EVENTS["target"].isin([source, target])]
    assert pair.table["count"].tolist() == np.bincount(own["time"], minlength=16).tolist()
    assert pair.forecast(2).loc[17, "probability"] == pytest.approx(probability, rel=1e-12)
    assert "at 16, from data through 15" in repr(pair).replace("\n", " ")
    with pytest.raises(DataError, match="cannot be linked"):
        fit.pair(3, 3)
    with pytest.raises(DataError, match="Unknown node"):
        fit.pair(3, "x")


def test_a_pair_never_linked_nor_similar_has_zeros_and_the_pooled_coefficients():
    fit = nf.SOTS().fit(nf.GraphSeries.from_graphs([nx.Graph(["ab", "cd"])] * 5))
    pair = fit.pair("a", "c")
    assert pair.table.shape == (5, 3)
    assert not pair.table.values.any()
    pooled = nf.SOTS(cov_type="nonrobust").fit(fit.series).pooled
    pd.testing.assert_frame_equal(pair.params, pooled.params)
    assert 0 < pair.forecast()["probability"].item() < 0.1
    assert fit.forecast().probability([("a", "b")]) > 0.9
    assert "too regular, for tests" in repr(fit)


def test_the_blend_equals_nonnegative_regression_and_exponential_smoothing():
    rng = np.random.default_rng(0)
    for effect in (0.4, -0.4):
        values = rng.random((200, 12, 2))
        for t in range(1, 12):
            values[:, t, 1] += values[:, t - 1] @ [effect, 0.5]
        blend = Blend(Panel(values, np.ones(200, int)))
        design, targets = values[:, :-1].reshape(-1, 2), values[:, 1:, 1].ravel()
        oracle = nnls(design - design.mean(axis=0), targets - targets.mean())[0]
        np.testing.assert_allclose(blend.slopes, oracle, atol=1e-9)
        assert blend.smoothing >= 0.8  # Only the last period matters.
        y = values[3] @ oracle
        smoother = SimpleExpSmoothing(y, initialization_method="known", initial_level=y[0])
        expected = smoother.fit(blend.smoothing, optimized=False).forecast(1)
        np.testing.assert_allclose(blend.forecast(np.array([3]), 1)[0], expected)


def test_the_summary_reports_the_inference(fit):
    text = repr(fit)
    for words in ("similarity -> occurrence", "occurrence s.e.", "correlation", "in use: team"):
        assert words in text
    assert fit.pooled.granger["p"].min() > 0.01  # The snapshots are independent.
    assert "smoothed" in repr(nf.SOTS(dynamics="univariate").fit(fit.series))


def test_the_first_response_is_the_coefficient_with_its_interval(fit):
    pooled = fit.pooled
    row = pooled.impulse_responses(3).loc["similarity", "occurrence", 1]
    slope = fit.tidy().loc["occurrence"].loc["L1.similarity"][["estimate", "lower", "upper"]]
    np.testing.assert_allclose(row, slope, rtol=1e-4)


def test_attributes_steer_the_walk_unless_the_tendency_is_zero():
    graph = nx.Graph(["az", "bz", "cz"])
    nx.set_node_attributes(graph, dict(zip("abcz", "xxyx", strict=True)), "team")
    series = nf.GraphSeries.from_graphs([graph] * 3)
    for tendency, ratio in [(1, 2 / (1 + 1 / np.e)), (0, 1)]:
        fit = nf.SOTS(tendency=tendency).fit(series)
        near, far = (np.expm1(fit.pair("a", end).table["similarity"].iloc[-1]) for end in "bc")
        assert near / far == pytest.approx(ratio, rel=1e-5)
    pd.testing.assert_frame_equal(links(read(nodes=TEAMS), tendency=0), links(read()))


def test_each_period_is_walked_with_the_attributes_of_its_time():
    dated = pd.concat(
        [TEAMS.assign(time=0), TEAMS.assign(time=10, team=TEAMS["team"].sort_values().values)]
    )
    pd.testing.assert_frame_equal(links(read(nodes=dated)[:10]), links(read(nodes=TEAMS)[:10]))
    changing, fixed = (nf.SOTS().fit(read(nodes=t)).pair(0, 6).table for t in (dated, TEAMS))
    ratio = np.expm1(changing["similarity"]) / np.expm1(fixed["similarity"])
    assert ratio.loc[:9].std() < 1e-5 < ratio.loc[10:].std()


def test_attributes_of_unknown_nodes_are_counted_in_one_warning():
    strangers = pd.DataFrame({"node": [100, 101, 102], "team": "team 0"})
    with pytest.warns(nf.NetforecastWarning, match="3 ") as caught:
        links(read(nodes=pd.concat([TEAMS, strangers])))
    assert len(caught) == 1


def test_neither_later_events_nor_row_order_move_a_forecast():
    altered = pd.concat([EVENTS.query("time < 10"), draw_events(seed=1)[0].query("time >= 10")])
    shuffled = altered.sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(links(read(shuffled)[:10]), links(read()[:10]), check_exact=True)


def test_a_cumulative_series_keeps_its_edges_and_gains_more_with_time():
    fit = nf.SOTS().fit(read(cumulative=True))
    pd.testing.assert_frame_equal(fit.pooled.params, nf.SOTS().fit(read()).pooled.params)
    near, far = (fit.forecast(h).links for h in (1, 4))
    assert (near["probability"] == 1).tolist() == (~near["new"]).tolist()
    assert far["probability"][far["new"]].sum() > 2.5 * near["probability"][near["new"]].sum()
    assert far["expected_count"].sum() == pytest.approx(4 * RATES.sum(), rel=0.15)
    assert "additions" in repr(fit)


def test_directions_and_sides_are_kept():
    fit = nf.SOTS().fit(read(directed=True))
    source, target = fit.forecast().links.iloc[0, :2]
    forward, backward = fit.forecast().probability([(source, target), (target, source)])
    assert forward > 0.8 > 0.2 > backward
    assert "either way" in repr(fit)
    table = links(read(bipartite=True))
    assert {(u[0], v[0]) for u, v in table.iloc[:, :2].values} == {("source", "target")}


def test_missing_snapshots_are_not_zeros():
    series = read(EVENTS.query("time not in [11, 12, 15]"), missing=[11, 12, 15], end=15)
    assert links(series)["expected_count"].sum() == pytest.approx(RATES.sum(), rel=0.15)
    pd.testing.assert_frame_equal(links(series, h=1), links(series[:15], h=2))


def test_a_horizon_without_examples_is_declared(fit):
    assert "not calibrated" in repr(fit.forecast(100)).replace("\n", " ")
    assert "calibrated" not in repr(fit.forecast(7))


def test_a_horizon_longer_than_the_window_is_learnt_from_an_earlier_window():
    far = links(read(draw_events(60)[0]), h=20, window=8)
    assert far["expected_count"].sum() == pytest.approx(RATES.sum(), rel=0.15)


TRIANGLE, EMPTY = nx.cycle_graph(3), nx.empty_graph(3)


@pytest.mark.parametrize("dynamics", ["bivariate", "univariate"])
@pytest.mark.parametrize(
    "graphs",
    [
        [TRIANGLE] * 20,
        [nx.path_graph(2)] * 2,
        [TRIANGLE, EMPTY],
        [EMPTY, TRIANGLE, EMPTY, EMPTY],
        [TRIANGLE, None, nx.path_graph(5)],
        [nx.Graph(["ab"]), nx.Graph(["cd"]), nx.Graph(["ef"])],
    ],
)
def test_degenerate_series_get_probabilities(graphs, dynamics):
    fit = nf.SOTS(dynamics=dynamics, shrinkage=0).fit(nf.GraphSeries.from_graphs(graphs))
    table = fit.forecast(2).links
    assert len(table)
    assert table["probability"].between(0, 1).all()
    assert np.isfinite(table["expected_count"]).all()
    assert "Pooled VAR" in repr(fit)


def test_sots_supplies_the_programmes_weights(fit):
    distances = []
    for weights in (nf.SOTS(), nf.DecayedCounts()):
        edges = nf.FluxBalance(weights=weights).fit(fit.series).forecast().edges
        known = edges[edges["source"].isin(range(N)) & edges["target"].isin(range(N))]
        distances.append((known["score"] - fit.forecast().probability(known)).abs().mean())
    # FluxBalance adjusts the probabilities a little, to agree with its totals and degrees.
    assert distances[0] < 0.02 < distances[1]


@pytest.mark.parametrize(
    "options",
    [{"dynamics": "var"}, {"lags": 0}, {"shrinkage": -1}, {"tendency": np.nan}, {"window": 1}],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(OptionError, match=next(iter(options))):
        nf.SOTS(**options)


def test_what_cannot_be_fitted_is_refused(monkeypatch):
    with pytest.raises(DataError, match="weighted"):
        links(read(weight="count"))
    with pytest.raises(DataError, match="at least 4 snapshots"):
        links(read()[:3], lags=3)
    with pytest.raises(DataError, match="from the first edge on"):
        links(nf.GraphSeries.from_graphs([EMPTY, EMPTY, TRIANGLE]))
    monkeypatch.setattr(tracks, "MAX_SOTS_VALUES", 1000)
    with pytest.raises(LimitError, match="smaller window"):
        links(read())


def test_the_summary_warns_of_a_collapse_once():
    graphs = [nx.gnm_random_graph(40, 200 if t < 8 else 5, t) for t in range(9)]
    sentences = nf.SOTS().fit(nf.GraphSeries.from_graphs(graphs)).summary().sentences
    assert sum("collapses" in sentence for sentence in sentences) == 1
