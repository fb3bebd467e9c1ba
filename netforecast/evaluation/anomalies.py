"""Rank snapshots, nodes and edges by how little their one-step forecasts expected them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Mask
from netforecast.core.forecast import LinkForecast
from netforecast.core.model import Model
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries, check_is_series
from netforecast.errors import DataError, OptionError, check_whole, warn
from netforecast.evaluation.checks import check_model, collect_warnings, digest
from netforecast.evaluation.scores import Outcome
from netforecast.evaluation.snapshots import Snapshot
from netforecast.evaluation.surprise import Columns, Surprise, measure_surprise
from netforecast.pairs.history import ends
from netforecast.presentation import Presentable, Summary
from netforecast.progress import track

THRESHOLD = 5.0
"""The surprise, in robust standard deviations, above which a snapshot is anomalous."""
_LEAST_SCALE = 0.01
_PRIOR_RESIDUALS = (-0.25, 0.25)
_MAD_TO_SD = 1.4826


@dataclass(frozen=True, eq=False, repr=False)
class Anomalies(Presentable):
    """Three tables, each with the most surprising row first.

    Attributes
    ----------
    snapshots : every snapshot that was forecast, with its totals and their expectations.
    nodes : each snapshot's nodes whose degrees lay furthest from the expected.
    edges : each snapshot's least likely edges, and its likeliest absent ones.
    """

    model: Model
    series: GraphSeries
    snapshots: pd.DataFrame
    nodes: pd.DataFrame
    edges: pd.DataFrame

    def summary(self) -> Summary:
        """List the most surprising snapshots, and the nodes and edges of the ordinary ones."""
        snapshots = self.snapshots
        odd = snapshots.loc[snapshots["anomalous"], "time"]
        tables = {
            "Snapshots": snapshots[["time", "surprise", "anomalous", "edges", "expected_edges"]],
            "Nodes, outside the anomalous snapshots": self.nodes[~self.nodes["time"].isin(odd)],
            "Edges, outside the anomalous snapshots": self.edges[~self.edges["time"].isin(odd)],
        }
        return Summary(
            f"Anomalies under {type(self.model).__name__}",
            [
                f"{len(snapshots):,} snapshots, from {snapshots['time'].min()} through "
                f"{snapshots['time'].max()}, were each forecast from those before. {len(odd):,} "
                f"lay more than {THRESHOLD:g} robust standard deviations from their forecasts."
            ],
            {caption: _ranked(table.head(10)) for caption, table in tables.items() if len(table)},
        )


def anomalies(
    model: Model,
    series: GraphSeries,
    *,
    warmup: int = 5,
    window: int | None = None,
    patience: int = 3,
    k: int = 100,
) -> Anomalies:
    """Rank the snapshots, nodes and edges that their one-step forecasts least expected.

    A snapshot's surprise says how far its edge count, log loss or total weight lay from the
    expected, in robust standard deviations. One found anomalous is hidden from later forecasts,
    so that the return to normal is no surprise. docs/anomalies.md has the formulas.

    Parameters
    ----------
    model : any model that gives probabilities to links.
    series : the snapshots.
    warmup : how many snapshots come before the first that is forecast.
    window : the most snapshots that a forecast is made from; by default, all before it.
    patience : the longest run of anomalies that is hidden. A longer one is a lasting change.
    k : the nodes, the edges and the absent edges to keep of each snapshot.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> graphs = [nx.cycle_graph(20)] * 12
    >>> graphs[8] = nx.empty_graph(20)
    >>> found = nf.anomalies(nf.DecayedCounts(), nf.GraphSeries.from_graphs(graphs))
    >>> found.snapshots.query("anomalous")["time"].tolist()
    [8]
    """
    check_model(model)
    check_is_series(series, "anomalies")
    check_whole("warmup", warmup)
    check_whole("patience", patience, least=0)
    check_whole("k", k)
    if window is not None:
        check_whole("window", window)
    with collect_warnings() as messages:
        found = _Scan(model, series, window, k).run(warmup, patience)
    if messages:
        warn(digest(messages))
    return Anomalies(model, series, *_tables(found, series))


class _Scan:
    """A walk through a series that hides each anomaly from the forecasts after it."""

    def __init__(self, model: Model, series: GraphSeries, window: int | None, k: int) -> None:
        self._model, self._series, self._window, self._k = model, series, window, k
        self._hidden = np.zeros(len(series), bool)
        self._found: dict[int, Surprise] = {}
        self._residuals: dict[int, list[float]] = {}

    def run(self, warmup: int, patience: int) -> dict[int, Surprise]:
        """Return the surprise of each snapshot that the model can forecast."""
        refusal = DataError(
            f"The series has no recorded snapshot after its first {warmup}. Use a shorter period, "
            "more data or a lower warmup=."
        )
        streak: list[int] = []
        for t in track(warmup + np.flatnonzero(~self._series.missing[warmup:]), "Scanning"):
            waiting = [int(t)]
            while waiting:
                current = waiting.pop(0)
                try:
                    self._hidden[current] = self._judge(current)
                except DataError as error:
                    refusal = error
                    if self._found:  # Before the first forecast, the history is just too short.
                        warn(f"{self._series.times[current]} could not be forecast. {error}")
                    continue
                streak = [*streak, current] if self._hidden[current] else []
                if len(streak) > patience:
                    # The change has lasted: accept its first snapshot and judge the rest anew.
                    self._hidden[streak] = False
                    waiting, streak = streak[1:] + waiting, []
        if not self._found:
            raise refusal
        return self._found

    def _judge(self, t: int) -> bool:
        series = _hide(self._series[: t + 1], self._hidden[: t + 1])
        last = int(np.flatnonzero(~series.missing[:t]).max(initial=0))
        past = series[max(last + 1 - (self._window or t), 0) : last + 1]
        # Hiding a period also takes its gains out of every later cumulative snapshot.
        skipped = int(self._hidden[last:t].sum()) if series.cumulative else 0
        forecast = self._model.fit(past).forecast(t - last - skipped)
        if not isinstance(forecast, LinkForecast):
            raise OptionError(
                f"This {type(self._model).__name__} gives links no probabilities, which anomalies "
                "are judged by. Use a link model, such as nf.FluxBalance()."
            )
        actual, before = Snapshot.observed(series, t), Snapshot.observed(series, last)
        outcome = Outcome(actual, before, past.n_nodes, RiskSet(series, t, past.n_nodes))
        self._found[t] = measure_surprise(forecast, outcome, self._k)
        self._residuals[t] = _residuals(self._found[t])
        earlier = [value for position, value in self._residuals.items() if position < t]
        return bool(_standardise([self._found[t]], earlier)[0] > THRESHOLD)


def _hide(series: GraphSeries, hidden: Mask) -> GraphSeries:
    if not hidden.any():
        return series
    records = series.records.select(~hidden[series.records.snapshot])
    return replace(series, records=records, missing=series.missing | hidden)


def _residuals(result: Surprise) -> list[float]:
    return [total.residual for total in result.totals.values()]


def _standardise(results: list[Surprise], usual: list[list[float]]) -> Floats:
    names = list(results[0].totals)
    # Two wide residuals stand in for experience at first, and soon count for nothing.
    known = np.array([[prior] * len(names) for prior in _PRIOR_RESIDUALS] + usual)
    centre = np.median(known, axis=0)
    spread = np.maximum(_MAD_TO_SD * np.median(np.abs(known - centre), axis=0), _LEAST_SCALE)
    noise = [[total.noise for total in result.totals.values()] for result in results]
    z = (np.array(list(map(_residuals, results))) - centre) / np.maximum(spread, noise)
    # A low log loss is a good forecast, not an anomaly.
    return np.where(np.array(names) == "log_loss", z, np.abs(z)).max(axis=1)


def _tables(
    found: dict[int, Surprise], series: GraphSeries
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    times, results = series.times[list(found)], list(found.values())
    surprise = _standardise(results, list(map(_residuals, results)))
    snapshots = {"time": times, "surprise": surprise, "anomalous": surprise > THRESHOLD}
    for name in results[0].totals:
        snapshots[name] = np.array([result.totals[name].actual for result in results])
        snapshots[f"expected_{name}"] = np.array([r.totals[name].expected for r in results])

    def stack(parts: list[Columns]) -> Columns:
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return {"time": times.repeat([len(part["surprise"]) for part in parts]), **columns}

    nodes, edges = stack([r.nodes for r in results]), stack([r.edges for r in results])
    nodes = {"time": nodes["time"], "node": series.labels[nodes.pop("code")], **nodes}
    source, target = (series.labels[end] for end in ends(series, edges.pop("pair")))
    edges = {"time": edges["time"], "source": source, "target": target, **edges}
    return _most_surprising_first(snapshots), *map(_most_surprising_first, (nodes, edges))


def _most_surprising_first(columns: Columns) -> pd.DataFrame:
    table = pd.DataFrame(columns)
    return table.sort_values("surprise", ascending=False, kind="stable", ignore_index=True)


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(range(1, len(table) + 1))
