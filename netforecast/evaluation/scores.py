"""Every score of one forecast against one true graph. docs/backtest.md defines them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Mask, Pairs
from netforecast.core.forecast import Forecast, LinkForecast
from netforecast.core.metrics import Tally, interval_score, mean, ratio, relative_error
from netforecast.data.keys import contains, lookup, unpack
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_share
from netforecast.evaluation.abilities import HasIntervals, HasNodes, HasWeights
from netforecast.evaluation.graphs import check_graph, has_weights, position_forecast, snapshot_of
from netforecast.evaluation.links import link_scores
from netforecast.evaluation.snapshots import Snapshot
from netforecast.evaluation.truth import truth_of_graph, truth_of_series
from netforecast.pairs.history import count_newcomers

if TYPE_CHECKING:
    import networkx as nx

Scores = dict[str, float]
_NONE = np.zeros(0, np.int64)
_OF_NODES = "nodes", "new_nodes"


@dataclass(frozen=True, eq=False)
class Outcome:
    """What happened, seen from an origin that knew so many nodes and its last snapshot."""

    actual: Snapshot
    last: Snapshot
    known: int
    risk: RiskSet | None = None
    """The pairs that count; by default, all those of known nodes."""

    @cached_property
    def unobserved(self) -> Pairs:
        """The pairs whose tie was not observed, or was impossible."""
        return _NONE if self.risk is None else self.risk.unobserved

    @cached_property
    def unanswered(self) -> Pairs:
        """The pairs whose tie is unknown, which leave the true totals unknown too."""
        risk = self.risk
        return _NONE if risk is None else risk.series.unanswered_at(risk.t)

    @cached_property
    def is_old(self) -> Mask:
        """Which true edges join known nodes."""
        return self.actual.later_end < self.known

    @cached_property
    def edges(self) -> Pairs:
        """The true edges among known nodes."""
        return self.actual.pairs[self.is_old]

    @cached_property
    def recurred(self) -> Mask:
        """Which of `edges` were in the last snapshot."""
        return contains(self.last.pairs, self.edges)

    @cached_property
    def totals(self) -> Scores:
        """The true values of what a forecast's `intervals` cover."""
        actual = self.actual
        totals: Scores = {
            "nodes": len(actual.present),
            "active_nodes": int(np.count_nonzero(actual.degrees)),
            "edges": len(actual.pairs),
            "new_nodes": int((actual.present >= self.known).sum()),
            "new_edges": len(actual.pairs) - int(self.recurred.sum()),
        }
        if actual.weights is not None:
            totals["total_weight"] = float(actual.weights.sum())
        return totals


def compare(
    forecast: Forecast | nx.Graph,
    actual: nx.Graph | GraphSeries,
    *,
    last: nx.Graph | None = None,
    level: float = 0.9,
) -> pd.Series:
    """Score one forecast against the graph that came true, as `backtest` does.

    Known nodes are matched by label. Newcomers are only counted, since no forecast names them.

    Parameters
    ----------
    forecast : a model's forecast, or a NetworkX graph whose newcomers have ``new=True``.
    actual : the true graph or, for a model's forecast, a series that reaches the period forecast.
    last : if the forecast is a graph, the last snapshot before it, which says what is new.
    level : the level of the intervals that are scored.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> scores = nf.compare(nx.path_graph(4), nx.cycle_graph(4))
    >>> scores[["edge_error", "edge_precision", "edge_recall"]].tolist()
    [0.25, 1.0, 0.75]
    """
    check_share("level", level)
    if not isinstance(forecast, Forecast):
        return pd.Series(_compare_graphs(forecast, actual, last), dtype=float)
    if last is not None:
        raise OptionError("A model's forecast knows its last snapshot: leave out last=.")
    scores, _ = score_forecast(forecast, _outcome(forecast, actual), level)
    return pd.Series(scores, dtype=float)


def _outcome(forecast: Forecast, actual: nx.Graph | GraphSeries) -> Outcome:
    series = forecast.series
    before = Snapshot.observed(series, series.last_recorded)
    if not isinstance(actual, GraphSeries):
        truth, risk = truth_of_graph(series, actual)
        return Outcome(truth, before, series.n_nodes, risk)
    truth, risk = truth_of_series(series, actual, position_forecast(forecast, actual))
    if series.cumulative and risk.contains(np.setdiff1d(before.pairs, truth.pairs, True)).any():
        raise DataError(
            "The forecast is cumulative, and the series of what happened lacks edges that came "
            "before it. Score against all the events so far."
        )
    return Outcome(truth, before, series.n_nodes, risk)


def _compare_graphs(forecast: nx.Graph, actual: nx.Graph, last: nx.Graph | None) -> Scores:
    check_graph("forecast", forecast)
    check_graph("actual", actual, forecast.is_directed())
    if last is None:
        known = [node for node, new in forecast.nodes(data="new") if not new]
    else:
        check_graph("last", last, forecast.is_directed())
        returning = [node for node, new in forecast.nodes(data="new") if new is False]
        known = list(dict.fromkeys([*last, *returning]))
    weighted = all(map(has_weights, (forecast, actual)))
    predicted, truth = (snapshot_of(g, known, weighted=weighted) for g in (forecast, actual))
    before = predicted if last is None else snapshot_of(last, known)
    outcome = Outcome(truth, before, len(known))
    scores = _graph_scores(predicted, outcome)
    if predicted.weights is not None:
        weights = lookup(outcome.edges, predicted.pairs, predicted.weights, np.nan)
        scores |= _weight_scores(weights, predicted.weights.sum(), outcome)
    if last is None:
        return {k: v for k, v in scores.items() if not k.startswith(("new_edge", "recurring"))}
    return scores


def score_forecast(
    forecast: Forecast, outcome: Outcome, level: float
) -> tuple[Scores, Floats | None]:
    """Return every score that the forecast's abilities allow, and its calibration bins if any."""
    predicted = Snapshot.predicted(forecast).without(outcome.unobserved)
    series = forecast.series
    scores = _graph_scores(predicted, outcome, series.unanswered_at(series.last_recorded))
    bins = None
    if isinstance(forecast, LinkForecast):
        assert outcome.risk is not None
        links, tallies = link_scores(forecast, outcome.edges, outcome.last.pairs, outcome.risk)
        scores, bins = scores | links, tallies[""].bins
    intervals = forecast.intervals(level) if isinstance(forecast, HasIntervals) else None
    if intervals is not None:
        scores |= _interval_scores(intervals, outcome, level)
    if isinstance(forecast, HasNodes):
        scores |= _node_scores(forecast.nodes, forecast.series.labels, outcome)
    if isinstance(forecast, HasWeights) and forecast.series.weighted:
        total = expected_weight(forecast, outcome, intervals)
        scores |= _weight_scores(forecast.weight_by_code(outcome.edges), total, outcome)
    return scores, bins


def expected_weight(forecast: Any, outcome: Outcome, intervals: pd.DataFrame | None) -> float:
    """Return the weight that a forecast states for the pairs observed, or else its graph's."""
    hidden = outcome.unobserved
    if intervals is None:
        return float(forecast.weight_by_code(np.setdiff1d(forecast.chosen, hidden, True)).sum())
    total = float(intervals.at["total_weight", "mean"])
    return total - forecast.expected_weights(hidden).sum() if len(hidden) else total


def _graph_scores(predicted: Snapshot, outcome: Outcome, unknown: Pairs = _NONE) -> Scores:
    """Score a graph. Pairs whose last state is `unknown` are neither new nor recurring."""
    actual = outcome.actual
    old = predicted.pairs[predicted.later_end < outcome.known]
    old = old if outcome.risk is None else old[outcome.risk.contains(old)]
    hit, new = contains(outcome.edges, old), ~contains(outcome.last.pairs, old)
    new &= ~contains(unknown, old)
    hits, new_hits = hit.sum(), (hit & new).sum()
    true_new = len(outcome.edges) - (outcome.recurred | contains(unknown, outcome.edges)).sum()
    densities = (ratio(len(graph.pairs), graph.possible_edges) for graph in (predicted, actual))
    kinds = (
        np.bincount(count_newcomers(graph.pairs, outcome.known), minlength=3)
        for graph in (predicted, actual)
    )
    kind_names = ("old_old_error", "old_new_error", "new_new_error")
    return {
        "node_error": relative_error(len(predicted.present), len(actual.present)),
        "edge_error": relative_error(len(predicted.pairs), len(actual.pairs)),
        "edge_f1": ratio(2 * hits, len(old) + len(outcome.edges)),
        "new_edge_f1": ratio(2 * new_hits, new.sum() + true_new),
        "edge_precision": ratio(hits, len(old)),
        "edge_recall": ratio(hits, len(outcome.edges)),
        "new_edge_precision": ratio(new_hits, new.sum()),
        "new_edge_recall": ratio(new_hits, true_new),
        "forecast_nodes": len(predicted.present),
        "true_nodes": len(actual.present),
        "forecast_edges": len(predicted.pairs),
        "true_edges": len(actual.pairs),
        "density_error": relative_error(*densities),
        **dict(zip(kind_names, map(relative_error, *kinds), strict=True)),
        **_shape_scores(predicted, actual),
    }


def _shape_scores(predicted: Snapshot, actual: Snapshot) -> Scores:
    degrees = [graph.degrees[graph.present] for graph in (predicted, actual)]
    scores = {"degree_distance": np.nan}
    if all(map(len, degrees)):
        size = max(map(np.max, degrees)) + 1
        ours, true = (np.bincount(d, minlength=size).cumsum() / len(d) for d in degrees)
        scores["degree_distance"] = float(np.abs(ours - true).max())
    if actual.sides is None:
        (triangles, paths), (true_triangles, true_paths) = predicted.triads, actual.triads
        scores["triangle_error"] = relative_error(triangles, true_triangles)
        scores["clustering_error"] = 3 * abs(
            triangles / max(paths, 1) - true_triangles / max(true_paths, 1)
        )
    return scores


def _interval_scores(intervals: pd.DataFrame, outcome: Outcome, level: float) -> Scores:
    scores = {}
    bounds = zip(intervals.index, intervals["lower"], intervals["upper"], strict=True)
    for total, lower, upper in bounds:
        if total in outcome.totals and (total in _OF_NODES or len(outcome.unanswered) == 0):
            actual = outcome.totals[total]
            scores[f"{total}_coverage"] = float(lower <= actual <= upper)
            scores[f"{total}_interval_score"] = interval_score(lower, upper, actual, level)
    return scores


def _node_scores(nodes: pd.DataFrame, labels: pd.Index, outcome: Outcome) -> Scores:
    rows = nodes.index.get_indexer(labels)
    # A node with a tie that was not observed has no known degree.
    codes = np.setdiff1d(np.flatnonzero(rows >= 0), unpack(outcome.unanswered))

    def column(name: str) -> Floats:
        return nodes[name].to_numpy()[rows[codes]]

    def degrees(graph: Snapshot) -> Floats:
        ends = unpack(graph.pairs)
        return np.array([np.bincount(end, minlength=outcome.known)[codes] for end in ends])

    true = degrees(outcome.actual)
    by_prefix = {"out_": true[0], "in_": true[1]} if outcome.actual.directed else {"": true.sum(0)}
    inside = [
        (column(f"{prefix}lower") <= degree) & (degree <= column(f"{prefix}upper"))
        for prefix, degree in by_prefix.items()
        if {f"{prefix}lower", f"{prefix}upper"} <= set(nodes)
    ]
    scores = {"degree_coverage": mean(np.concatenate(inside))} if inside else {}
    if "active" in nodes:
        was_active, stayed = degrees(outcome.last).any(axis=0), true.any(axis=0)
        staying = Tally(column("active")[was_active & stayed])
        staying.add_negatives(column("active")[was_active & ~stayed])
        scores["departure_auc"] = staying.auc
    return scores


def _weight_scores(predicted: Floats, total: float, outcome: Outcome) -> Scores:
    assert outcome.actual.weights is not None
    true = outcome.actual.weights[outcome.is_old]
    usable = (predicted > 0) & (true > 0)
    errors = np.abs(np.log(predicted[usable] / true[usable]))
    return {
        "weight_error": mean(errors),
        "recurring_weight_error": mean(errors[outcome.recurred[usable]]),
        "total_weight_error": relative_error(total, outcome.totals["total_weight"]),
    }
