"""What a series has done so far, and the other horizons of a result, for plots to draw."""

from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.forecast import Forecast
from netforecast.core.saved import SavedForecast
from netforecast.data.keys import pack, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.evaluation.abilities import HasIntervals
from netforecast.pairs.history import History

TOTALS = {
    "edges": "Edges",
    "nodes": "Nodes",
    "active_nodes": "Nodes with an edge",
    "total_weight": "Total weight",
}


def main_totals(series: GraphSeries) -> list[str]:
    """Name the totals that say most about this kind of series."""
    nodes = "nodes" if series.cumulative else "active_nodes"
    return ["edges", nodes, *["total_weight"] * series.weighted]


def observed_total(series: GraphSeries, name: str) -> Floats:
    """Return one of `TOTALS` for each snapshot, and NaN where it was not recorded."""
    if name == "nodes":
        absent = np.zeros(0, np.int64) if series.absences is None else series.absences >> 32
        known = np.cumsum(np.bincount(series.first_seen, minlength=len(series)))
        return np.where(series.missing, np.nan, known - np.bincount(absent, minlength=len(series)))
    if name == "total_weight":
        return _by_snapshot(series, series.records.snapshot, series.records.weights)
    snapshot, pairs = _counted(series)
    if name == "active_nodes":
        nodes, snapshot = unpack(union(*(pack(end, snapshot) for end in unpack(pairs))))
        if series.cumulative:
            snapshot = snapshot[np.diff(nodes, prepend=-1) > 0]
    return _by_snapshot(series, snapshot)


def observed_degree(series: GraphSeries, code: int) -> Floats:
    """Return a node's degree, in and out together, in each snapshot since it arrived."""
    snapshot, pairs = _counted(series)
    source, target = unpack(pairs)
    degrees = _by_snapshot(series, snapshot[(source == code) | (target == code)])
    degrees[: series.first_seen[code]] = np.nan
    return degrees


def forecast_at(result: Any, h: int) -> Forecast:
    """Forecast h periods ahead from a fit, or as a forecast was made, under its scenario."""
    if not isinstance(result, Forecast):
        return result.forecast(h)
    if h == result.h:
        return result
    if isinstance(result, SavedForecast):
        result = result.remake()
    fit = getattr(result, "fit", None) or getattr(result, "link_fit", None)
    fit = fit or result.model.fit(result.series)
    scenario = getattr(result, "scenario", None)
    return fit.forecast(h) if scenario is None else fit.forecast(h, scenario)


def has_distribution(forecast: Forecast) -> bool:
    """Tell whether no scenario has cut a forecast off from its probabilities."""
    return getattr(forecast, "has_distribution", True)


def intervals(forecast: Forecast, level: float) -> pd.DataFrame:
    """Return a forecast's intervals or, if it has none, the totals of its one graph."""
    if isinstance(forecast, HasIntervals) and has_distribution(forecast):
        return forecast.intervals(level)
    counts = {
        "edges": len(forecast.chosen),
        "nodes": len(forecast.present),
        "active_nodes": len(union(*unpack(forecast.chosen))),
    }
    return pd.DataFrame({"mean": counts, "lower": np.nan, "upper": np.nan}, dtype=float)


def level_of(forecast: Forecast) -> float:
    """Return the level of the intervals that a forecast's model was asked for."""
    return getattr(forecast.model, "level", 0.9)


def _counted(series: GraphSeries) -> tuple[Ints, Pairs]:
    """Return when each edge counts: a cumulative series' at its first event only."""
    if not series.cumulative:
        return series.records.snapshot, series.records.pairs
    history = History(series)
    return history.first_linked, history.pairs


def _by_snapshot(series: GraphSeries, snapshot: Ints, weights: Floats | None = None) -> Floats:
    sums = np.bincount(snapshot, weights, len(series))
    return np.where(series.missing, np.nan, np.cumsum(sums) if series.cumulative else sums)
