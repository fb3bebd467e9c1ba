from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netforecast as nf
from netforecast.core.forecast import Forecast
from netforecast.core.model import Model
from netforecast.errors import DataError, OptionError


def noisy(seed, n=60, edges=300, snapshots=30):
    """One graph, of which each snapshot shows nine edges in ten."""
    rng, base = np.random.default_rng(seed), nx.gnm_random_graph(n, edges, seed=seed)
    return [nx.Graph([e for e in base.edges if rng.random() < 0.9]) for _ in range(snapshots)]


def scan(graphs, **options):
    return nf.anomalies(nf.DecayedCounts(), nf.GraphSeries.from_graphs(graphs), **options)


def flagged(found):
    return sorted(found.snapshots.query("anomalous")["time"])


def test_an_ordinary_series_has_no_anomaly():
    found = scan(noisy(0))
    assert sorted(found.snapshots["time"]) == list(range(5, 30))
    assert flagged(found) == []


@pytest.mark.parametrize("outages", [[5], [6, 20], [12, 13, 14], [12, 14], [29]])
def test_the_return_from_an_outage_is_no_surprise(outages):
    graphs = [nx.Graph() if t in outages else graph for t, graph in enumerate(noisy(0))]
    assert flagged(scan(graphs)) == outages


def test_flux_balance_forecasts_round_an_outage(events, kind):
    series = nf.GraphSeries.from_events(events[events["time"] != 13], period=1, **kind)
    snapshots = nf.anomalies(nf.FluxBalance(), series, warmup=10).snapshots
    assert snapshots.query("anomalous")["time"].tolist() == [13]
    assert len(snapshots) == 6


def test_without_patience_the_return_is_a_surprise():
    graphs = noisy(0)
    graphs[12] = noisy(1, edges=900)[0]
    assert flagged(scan(graphs, patience=0))[:2] == [12, 13]


def test_a_lasting_change_is_accepted():
    found = scan(noisy(0)[:15] + noisy(1, edges=900, snapshots=15))
    assert found.snapshots["time"][0] == 15
    assert max(flagged(found)) <= 16


def test_rewiring_is_seen_although_the_size_holds():
    graphs = noisy(0)
    graphs[20] = noisy(1)[0]
    assert flagged(scan(graphs)) == [20]


def test_odd_nodes_and_edges_come_first():
    graphs = noisy(0)
    for graph in graphs:
        graph.add_edges_from([("a", "b"), ("c", "d")])
    graphs[25].add_edges_from(("a", other) for other in range(20))
    graphs[25].add_edge("b", "c")
    graphs[25].remove_edge("c", "d")
    found = scan(graphs, warmup=25, k=30)
    assert found.nodes.loc[0, ["time", "node", "degree"]].tolist() == [25, "a", 21]
    edges = found.edges.query("time == 25").set_index(["source", "target"])
    assert edges.index[0] == ("b", "c")
    assert not edges.at[("c", "d"), "present"]
    assert edges["present"].sum() == 30
    assert "outside the anomalous snapshots" in repr(found)


def test_the_tables_follow_from_the_probabilities(series):
    found = nf.anomalies(nf.DecayedCounts(), series, warmup=15, k=1000)
    forecast, last, actual = nf.DecayedCounts().fit(series[:15]).forecast(), series[14], series[15]
    pairs = [(u, v) for u in last for v in last if series.directed or u < v]
    p, y = forecast.probability(pairs), np.array([actual.has_edge(*pair) for pair in pairs])
    held = series.cumulative * last.size()
    row = found.snapshots.iloc[0]
    assert row["log_loss"] == pytest.approx(-np.log(np.where(y, p, 1 - p)).sum())
    assert (row["edges"], row["expected_edges"]) == pytest.approx(
        (actual.size() - held, p.sum() - held)
    )

    edges = found.edges
    assert edges["probability"].to_numpy() == pytest.approx(forecast.probability(edges))
    ends = zip(edges["source"], edges["target"], strict=True)
    assert edges["present"].tolist() == [actual.has_edge(*pair) for pair in ends]
    node = found.nodes["node"][0]
    own, before = np.array([node in pair for pair in pairs]), series.cumulative * last.degree[node]
    assert found.nodes["degree"][0] == y[own].sum() - before
    assert found.nodes["expected_degree"][0] == pytest.approx(p[own].sum() - before)


def test_a_cumulative_series_is_judged_by_its_gains():
    rng = np.random.default_rng(0)
    time = np.repeat([t for t in range(25) if t != 15], 200)
    source, target = rng.integers(0, 300, (2, len(time)))
    events = pd.DataFrame({"source": source, "target": target, "time": time})
    series = nf.GraphSeries.from_events(events, period=1, cumulative=True)
    assert flagged(nf.anomalies(nf.LastSnapshot(), series, window=6)) == [15]


def test_a_slip_of_the_unit_is_seen_and_missing_snapshots_are_not_ranked(events):
    events = events.assign(amount=events["amount"] * np.where(events["time"] == 12, 1000, 1))
    series = nf.GraphSeries.from_events(events, period=1, weight="amount", missing=9)
    found = nf.anomalies(nf.LastSnapshot(), series)
    assert flagged(found) == [12]
    assert 9 not in found.snapshots["time"].tolist()


@dataclass(frozen=True, kw_only=True)
class GraphOnly(Model):
    def fit(self, series):
        return type("Fit", (), {"forecast": lambda _, h: Forecast(self, series, h)})()


def test_refusals(plain, events):
    with pytest.raises(OptionError, match="no probabilities"):
        nf.anomalies(GraphOnly(), plain)
    with pytest.raises(DataError, match="lower warmup"):
        nf.anomalies(nf.Union(), plain[:5])
    with pytest.raises(DataError, match="cannot take a directed"):
        nf.anomalies(nf.AdamicAdar(), nf.GraphSeries.from_events(events, period=1, directed=True))
