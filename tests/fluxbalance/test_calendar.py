"""Nights, weekends, gaps, outages and jumps, whatever the origin and the horizon."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf


def random_events(times, each, nodes=200, seed=0):
    rng = np.random.default_rng(seed)
    times = times.repeat(each)
    source, target = rng.integers(0, nodes, (2, len(times)))
    return pd.DataFrame({"source": source, "target": target, "time": times})


def from_pairs(snapshots, **options):
    rows = [(u, v, t) for t, pairs in enumerate(snapshots) for u, v in pairs]
    events = pd.DataFrame(rows, columns=["source", "target", "time"])
    return nf.GraphSeries.from_events(events, period=1, end=len(snapshots) - 1, **options)


def edges(series, h=1, **options):
    return nf.FluxBalance(**options).fit(series).forecast(h).intervals().loc["edges"]


def said(result):
    return " ".join(result.summary().sentences)


@pytest.fixture(scope="module")
def weekdays():
    events = random_events(pd.bdate_range("2024-01-01", periods=45), 400)
    return nf.GraphSeries.from_events(events, period="D")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("origin", range(50, 57))
def test_empty_weekends_are_forecast_from_any_day_at_any_horizon(weekdays, origin):
    fit = nf.FluxBalance().fit(weekdays[:origin])
    for h in (*range(1, 8), 100):
        forecast = fit.forecast(h)
        _, _, lower, upper = forecast.intervals().loc["edges"]
        if forecast.time.day_of_week >= 5:
            assert upper == len(forecast.edges) == 0
        else:
            reach = 15 if h < 8 else 30
            assert 394 - reach <= lower <= len(forecast.edges) <= upper <= 394 + reach


@pytest.mark.parametrize("hour", [3, 12, 23])
def test_empty_nights_are_forecast_after_three_days(hour):
    hours = pd.date_range("2024-01-01", periods=96, freq="h")
    sizes = np.where((hours.hour >= 8) & (hours.hour < 17), 100 + 200 * (hours.hour == 10), 0)
    series = nf.GraphSeries.from_events(
        random_events(hours, sizes), period="1h", start=hours[0], end=hours[-1]
    )
    assert edges(series[: 48 + hour + 1], 34 - hour)["mean"] == pytest.approx(300, rel=0.1)
    assert edges(series[: 48 + hour + 1], 28 - hour)["upper"] <= 1


@pytest.mark.parametrize("season", [None, (4, 28)])
def test_a_daily_and_a_weekly_cycle_hold_together(season):
    times = pd.date_range("2024-01-01", periods=4 * 28, freq="6h")
    rates = np.tile([0, 300, 200, 40], 28) * np.where(times.day_of_week < 5, 1, 0.2)
    events = random_events(times, np.random.default_rng(0).poisson(rates), nodes=400)
    series = nf.GraphSeries.from_events(events, period="6h", start=times[0])
    fit = nf.FluxBalance(season=season).fit(series)
    means = fit.path(28).query("total == 'edges'")["mean"]
    assert means.to_numpy() == pytest.approx(rates[:28], rel=0.2, abs=6)
    assert "cycle of 4 and one of 28" in said(fit)


def test_a_saturday_from_five_weekdays_says_so(weekdays):
    fit = nf.FluxBalance().fit(weekdays[:5])
    with pytest.warns(nf.NetforecastWarning, match="No period like 2024-01-06"):
        assert "No period like" in said(fit.forecast(1))
    assert "No period like" not in said(fit.forecast(3))


def steady(sizes):
    """Graphs that each hold the first so many of one list of pairs, give or take a few."""
    rng = np.random.default_rng(0)
    pairs = rng.permutation(nx.gnm_random_graph(300, 1200, seed=0).edges)
    return [pairs[:size][rng.random(size) < 0.98] for size in sizes]


@pytest.mark.parametrize("left", [0, 20, 600])
@pytest.mark.parametrize("when", [[8], [18], [16, 17]])
def test_an_outage_is_forecast_as_if_it_were_missing(when, left):
    snapshots = steady([left if t in when else 1000 for t in range(20)])
    found, declared = (
        nf.FluxBalance().fit(from_pairs(snapshots, missing=missing)).forecast()
        for missing in (None, when)
    )
    pd.testing.assert_frame_equal(found.intervals().iloc[2:3], declared.intervals().iloc[2:3])
    assert found.intervals().loc["edges"].between(955, 1005).all()
    assert f"outages, being incredibly low: {', '.join(map(str, when))}." in said(found)


def test_an_option_takes_an_outage_literally():
    series = from_pairs(steady([1000] * 18 + [0, 1000]))
    forecast = nf.FluxBalance(detect_outages=False).fit(series).forecast()
    assert forecast.intervals().loc["edges", "lower"] < 800
    assert "outage" not in said(forecast)


@pytest.mark.parametrize(("periods", "median"), [(1, 980), (3, 98)])
def test_a_collapse_at_the_end_widens_the_interval_and_warns(periods, median):
    fit = nf.FluxBalance().fit(from_pairs(steady([1000] * 18 + [100] * periods)))
    with pytest.warns(nf.NetforecastWarning, match="collapses at the very end"):
        forecast = fit.forecast()
    total = forecast.intervals().loc["edges"]
    assert total["lower"] < 110 and total["upper"] > 960
    assert total["median"] == pytest.approx(median, rel=0.1)
    assert np.isfinite(forecast.nodes.select_dtypes("number")).all(axis=None)


@pytest.mark.parametrize("model", [nf.FluxBalance(), nf.FluxBalance(weights="last")])
def test_a_missing_period_keeps_its_place_in_a_trend(model):
    graphs = [nx.gnm_random_graph(150, 400 + 100 * t, seed=t) for t in range(9)]
    graphs[4] = graphs[5] = graphs[8] = None
    assert len(model.fit(nf.GraphSeries.from_graphs(graphs)).forecast(2).edges) == 1400


@pytest.mark.parametrize("missing", [None, 36, 40])
def test_a_missing_day_keeps_every_phase(missing):
    weekday = [(i, i + 1) for i in range(0, 100, 2)]
    weekend = [(i, i + 1) for i in range(100, 140, 2)]
    snapshots = [weekday if t % 7 < 5 else weekend for t in range(42)]
    fit = nf.FluxBalance().fit(from_pairs(snapshots, missing=missing))
    assert fit.forecast(1).probability(weekday).mean() > 0.9
    assert fit.forecast(6).probability(weekend).mean() > 0.7


@pytest.mark.parametrize("h", [6, 7, 9, 50])
def test_the_phase_holds_beyond_the_length_of_the_history(h):
    graphs = [list(nx.gnm_random_graph(30, 60, seed).edges) for seed in (1, 2)]
    fit = nf.FluxBalance().fit(from_pairs([graphs[t % 2] for t in range(8)]))
    assert fit.forecast(h).probability(graphs[(7 + h) % 2]).mean() > 0.85


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("h", [1, 50])
def test_one_jump_is_no_trend(nested, h):
    pairs = np.random.default_rng(0).permutation(nx.gnm_random_graph(60, 1500, 4).edges)
    series = from_pairs([pairs[:50]] * 23 + [pairs[0 if nested else 10 : 500]])
    forecast = nf.FluxBalance().fit(series).forecast(h)
    assert len(forecast.edges) == round(forecast.intervals().loc["edges", "mean"]) < 1000


def test_a_collapse_of_a_list_of_graphs_reaches_the_node_count():
    graphs = [nx.Graph(pairs.tolist()) for pairs in steady([1000] * 12 + [4] * 3)]
    for graph in graphs[:12]:
        graph.add_nodes_from(range(300))
    nodes = (
        nf.FluxBalance().fit(nf.GraphSeries.from_graphs(graphs)).forecast().intervals().loc["nodes"]
    )
    assert nodes["lower"] < 20 and nodes["upper"] >= 299
