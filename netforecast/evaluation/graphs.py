"""Users' NetworkX graphs, turned into snapshots that share their known nodes' codes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.core.forecast import Forecast
from netforecast.data.keys import pack
from netforecast.data.periods import period_edges, position_of
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.evaluation.snapshots import Snapshot

if TYPE_CHECKING:
    import networkx as nx


def check_graph(name: str, graph: Any, directed: bool | None = None) -> None:
    """Refuse anything but a NetworkX graph with directions as the forecast has them."""
    import networkx as nx

    if not isinstance(graph, nx.Graph):
        raise DataError(
            f"{name} must be a NetworkX graph, such as series[-1]; got a {type(graph).__name__}."
        )
    if directed is not None and graph.is_directed() != directed:
        raise DataError(
            f"The forecast is {'' if directed else 'un'}directed and {name} is not. "
            "Read both in the same way."
        )


def position_forecast(forecast: Forecast, actual: GraphSeries) -> int:
    """Find the period forecast in a series, which must have been read as the forecast's was."""
    series, time = forecast.series, forecast.time
    for kind in ("directed", "bipartite", "weighted", "cumulative"):
        if (ours := getattr(series, kind)) != getattr(actual, kind):
            raise DataError(
                f"The forecast is {'' if ours else 'not '}{kind}, unlike the series of what "
                "happened. Read both in the same way."
            )
    if _period(actual) != _period(series):
        raise DataError(
            f"The forecast has periods such as {time}, and the series of what happened such as "
            f"{actual.times[-1]}. Read both with the same period=."
        )
    if series.zone is not None or actual.zone is not None:
        origin = period_edges(series.times, series.step)[-1]
        if len({each.zone.local(origin) if each.zone else origin for each in (series, actual)}) > 1:
            raise DataError(
                "The forecast's periods follow another clock than those of what happened. Read "
                "both with the same zone=."
            )
    t = position_of(time, actual.times, actual.step)
    if t is None:
        raise DataError(
            f"The forecast is for {time}, and the series runs from {actual.times[0]} through "
            f"{actual.times[-1]}. Score it once all of that period has been added."
        )
    if actual.missing[t]:
        raise DataError(f"The period forecast, {time}, was not recorded.")
    if t == 0 and actual.partial_first:
        raise DataError(
            f"The series of what happened starts within the period forecast, {time}. Score "
            "against all the events so far or, if that period is whole, say so with start=."
        )
    return t


def _period(series: GraphSeries) -> tuple[str, Any]:
    is_calendar = isinstance(series.times, pd.PeriodIndex)
    return str(series.times.dtype) if is_calendar else "", series.step


def has_weights(graph: nx.Graph) -> bool:
    """Tell whether any edge has a weight."""
    return any(weight is not None for *_, weight in graph.edges(data="weight"))


def snapshot_of(
    graph: nx.Graph, known: Sequence[Any], sides: Ints | None = None, weighted: bool = False
) -> Snapshot:
    """Code the known labels in their order and all others after them. Loops are left out.

    Given the known nodes' `sides`, a newcomer's is read from its (side, id) label.
    """
    labels = list(dict.fromkeys([*known, *graph]))
    code: dict[Hashable, int] = {label: i for i, label in enumerate(labels)}
    present = np.sort(np.array([code[node] for node in graph], np.int64))
    if len(known) and len(present) and present[0] >= len(known):
        raise DataError(
            f"The graphs share no node: one has labels such as {known[0]!r}, the other such as "
            f"{labels[present[0]]!r}. Give both the same labels, of the same type."
        )
    edges = [edge for edge in graph.edges(data="weight") if edge[0] != edge[1]]
    ends = np.array([(code[u], code[v]) for u, v, _ in edges], np.int64).reshape(-1, 2)
    if not graph.is_directed():
        ends.sort(axis=1)
    pairs, rows = np.unique(pack(*ends.T), return_inverse=True)
    weights = np.bincount(rows, _amounts(edges), len(pairs)) if weighted else None
    if sides is not None:
        targets = known[int(np.argmax(sides))][0]
        sides = np.array([isinstance(x, tuple) and x[0] == targets for x in labels], np.int64)
    return Snapshot(pairs, present, graph.is_directed(), sides, weights)


def _amounts(edges: list[tuple[Hashable, Hashable, Any]]) -> list[float]:
    try:
        return [float(weight) for *_, weight in edges]
    except (TypeError, ValueError) as error:
        raise DataError(
            "The forecast is weighted, so every edge needs a number as its 'weight' attribute."
        ) from error
