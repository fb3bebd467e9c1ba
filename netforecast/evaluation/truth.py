"""What came true and the pairs then at risk, in the codes of the series that was forecast."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from netforecast.data.keys import pack, unpack
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries
from netforecast.data.unobserved import UnobservedTies
from netforecast.evaluation.graphs import check_graph, snapshot_of
from netforecast.evaluation.snapshots import Snapshot

if TYPE_CHECKING:
    import networkx as nx


def truth_of_graph(series: GraphSeries, graph: nx.Graph) -> tuple[Snapshot, RiskSet]:
    """Put a graph in the codes of a series."""
    check_graph("actual", graph, series.directed)
    truth = snapshot_of(graph, series.labels.tolist(), series.sides, series.weighted)
    return truth, _risk_set(series, truth)


def truth_of_series(series: GraphSeries, actual: GraphSeries, t: int) -> tuple[Snapshot, RiskSet]:
    """Put a snapshot of another series, and its unobserved ties, in this one's codes."""
    n, known = series.n_nodes, series.labels.tolist()
    if actual.known_at(t) >= n and actual.labels[:n].tolist() == known:
        return Snapshot.observed(actual, t), RiskSet(actual, t, n)
    graph = actual[t]
    truth, risk = truth_of_graph(series, graph)
    if actual.log is not None:  # A table of the latest events does not name the quiet nodes.
        truth = replace(truth, present=np.union1d(truth.present, np.arange(n)))
    if actual.unobserved is None:
        return truth, risk
    code = {label: i for i, label in enumerate(dict.fromkeys([*known, *graph, *actual.labels]))}
    codes = np.array([code[label] for label in actual.labels])
    ties = actual.unobserved.between(t, t + 1)
    pairs = series.pair(*(codes[end] for end in unpack(ties.pairs)))
    order = np.argsort(pairs)
    ties = UnobservedTies(ties.snapshot + risk.t, pairs[order], ties.impossible[order])
    return truth, replace(risk, series=replace(risk.series, unobserved=ties))


def _risk_set(series: GraphSeries, truth: Snapshot) -> RiskSet:
    """Take a node that the true graph lacks to be absent, if the series has ever dropped one."""
    t, n = series.last_recorded, series.n_nodes
    series = replace(series, unobserved=None)
    if series.absences is not None and len(series.absences):
        series = replace(series, absences=pack(t, np.setdiff1d(np.arange(n), truth.present)))
    return RiskSet(series, t, n)
