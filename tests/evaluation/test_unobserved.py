"""Ties that were not observed, or were impossible, are neither zeros nor errors."""

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, f1_score

import netforecast as nf
from benchmarks.panels import hide, simulated_waves
from netforecast.core.imputation import as_observed, completed

pytestmark = pytest.mark.filterwarnings("ignore:ARIMA needs")
N = 50
WAVES = simulated_waves(N)
MODELS = [nf.FluxBalance(), nf.SOTS(), nf.LastSnapshot(), nf.DecayedCounts(), nf.RuleOfThumb()]
read = nf.GraphSeries.from_matrices


def chances(forecast):
    return forecast.probability(np.ndindex(N, N)).reshape(N, N)


def named(model):
    return type(model).__name__


@pytest.mark.parametrize("model", MODELS, ids=named)
def test_hidden_ties_do_not_thin_the_forecast(model):
    whole, *hidden = (
        chances(model.fit(read(waves)).forecast()).sum()
        for waves in (WAVES, *(hide(WAVES, seed) for seed in range(4)))
    )
    assert np.mean(hidden) == pytest.approx(whole, rel=0.06)  # Read as zeros, a fifth would go.


def test_the_chance_that_a_tie_lasts_is_learnt_from_observed_pairs():
    waves = hide(WAVES, 0)
    whole, hidden = (chances(nf.SOTS().fit(read(each)).forecast()) for each in (WAVES, waves))
    assert hidden[waves[-1] == 1].mean() == pytest.approx(whole[waves[-1] == 1].mean(), rel=0.07)
    # A pair last seen tied is likelier than one never seen tied, whichever state it was given.
    unknown, tied = np.isnan(waves[-1]), np.nan_to_num(waves[:-1])
    always, never = (hidden[unknown & rows] for rows in (tied[-2:].all(0), ~tied.any(0)))
    assert np.quantile(always, 0.1) > 2 * np.quantile(never, 0.9)


def test_imputation_reads_no_later_wave_and_keeps_what_was_observed():
    series = read(hide(WAVES, 0))
    whole, early = completed(series)[0], completed(series[:3])[0]
    assert np.array_equal(whole[:3].records.pairs, early.records.pairs)
    assert np.array_equal(as_observed(whole).records.pairs, series.records.pairs)


def test_hidden_amounts_are_not_zeros():
    amounts = WAVES * np.random.default_rng(0).integers(5, 15, (N, N))
    whole, hidden = (
        nf.FluxBalance().fit(read(each, weight="weight")).path(1).iloc[-1]["mean"]
        for each in (amounts, hide(amounts, 1))
    )
    assert hidden == pytest.approx(whole, rel=0.08)


def test_scores_count_only_the_pairs_that_were_observed():
    waves = hide(WAVES, 0)
    series, seen = read(waves), np.isfinite(waves[-1]) & ~np.eye(N, dtype=bool)
    scores = nf.backtest(nf.FluxBalance(), series, origins=1).table.iloc[0]
    forecast, true = nf.FluxBalance().fit(series[:-1]).forecast(), waves[-1][seen]
    graph = nx.to_numpy_array(forecast.graph, range(N), weight=None)
    assert scores["average_precision"] == pytest.approx(
        average_precision_score(true, chances(forecast)[seen])
    )
    assert scores["edge_f1"] == pytest.approx(f1_score(true, graph[seen]))
    assert (scores["forecast_edges"], scores["true_edges"]) == (graph[seen].sum(), true.sum())
    new = seen & (waves[-2] == 0)
    assert scores["new_edge_f1"] == pytest.approx(f1_score(waves[-1][new], graph[new]))
    assert "edges_coverage" not in scores  # The true number of edges is unknown.


def test_a_wave_with_many_answers_missing_is_no_anomaly_and_no_misfit():
    waves = simulated_waves(N, waves=8)
    waves[-1, : 3 * N // 4] = np.nan
    found = nf.anomalies(nf.FluxBalance(), read(waves), warmup=6)
    last = found.snapshots.set_index("time").loc[7]
    assert not last["anomalous"]
    assert last["expected_edges"] == pytest.approx(last["edges"], rel=0.25)
    assert found.edges.query("time == 7")["source"].min() >= 3 * N // 4
    table = nf.goodness_of_fit(nf.FluxBalance(), read(waves), origins=1, n=20).table
    degrees = table.query("statistic == 'degree'")
    assert (degrees["observed"] - degrees["mean"]).abs().sum() / 2 < 0.25


@pytest.mark.parametrize(
    "model", [*MODELS, nf.Union(), nf.FluxBalance(weights="linear")], ids=named
)
def test_an_impossible_tie_is_never_forecast(model):
    waves, leaver = WAVES.copy(), int(WAVES[-2].sum(axis=0).argmax())
    waves[-1, leaver] = waves[-1, :, leaver] = 10
    forecast = model.fit(read(waves, impossible=10)).forecast()
    probabilities = chances(forecast)
    assert probabilities[leaver].sum() + probabilities[:, leaver].sum() == 0
    drawn = forecast.simulate(3) if model == nf.FluxBalance() else []
    assert all(graph.size() and not graph.degree(leaver) for graph in (forecast.graph, *drawn))


@pytest.mark.parametrize("model", [nf.FluxBalance.netseer(), nf.EarlierMethod()], ids=named)
def test_other_models_refuse(model):
    with pytest.raises(nf.NetforecastError, match="not observed"):
        model.fit(read(hide(WAVES, 0), directed=False))


@pytest.mark.parametrize(("waves", "origins"), [(3, [2]), (4, [2, 3])])
def test_a_backtest_adapts_to_few_waves(waves, origins):
    tested = nf.backtest(MODELS[:3], read(WAVES[:waves]))
    assert tested.failures.empty
    assert tested.table["origin"].unique().tolist() == origins


def test_a_link_model_within_flux_balance_is_told_the_season():
    fit = nf.FluxBalance(weights=nf.SOTS(), season=2).fit(read(WAVES))
    assert fit.planner.link_fit.calendar.season.cycles == (2,)
