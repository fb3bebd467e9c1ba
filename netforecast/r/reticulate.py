"""The Python half of R/predict_graph.R."""

from collections.abc import Mapping, Sequence
from typing import Any

from netforecast.core.forecast import Forecast
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.netseer.model import NetseerPreset
from netforecast.r.netseer import describe
from netforecast.r.rds import to_networkx


def predict_graph(graphs: Sequence[Mapping[str, Any]], h: Any, **options: Any) -> dict[str, Any]:
    """Forecast the graphs that R has described, and describe the results in netseer's shape."""
    snapshots = [to_networkx(graph) for graph in graphs]
    model = NetseerPreset(**{name: _whole(value) for name, value in options.items()})
    forecast: Any = model.fit(GraphSeries.from_graphs(snapshots)).forecast(_whole(h))
    named = not snapshots[-1].graph["unnamed"]
    ends = {"graph_mean": forecast, "graph_lower": forecast.lower, "graph_upper": forecast.upper}
    return {name: end and _describe(end, named) for name, end in ends.items()}


def _describe(forecast: Forecast, named: bool) -> dict[str, Any]:
    description = describe(forecast.chosen, len(forecast.labels))
    if named:
        description["names"] = list(map(str, forecast.labels))
    return description


def _whole(value: Any) -> Any:
    # R users write h = 1, which is a double.
    return int(value) if isinstance(value, float) and value.is_integer() else value
