"""The Python half of R/predict_graph.R and R/forecast_network.R."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.core.forecast import Forecast
from netforecast.data.labels import SIDES
from netforecast.data.series import GraphSeries
from netforecast.errors import (
    DataError,
    NetforecastError,
    NetforecastWarning,
    check_choice,
    check_whole,
)
from netforecast.fluxbalance.forecast import FluxForecast
from netforecast.fluxbalance.model import FluxBalance
from netforecast.fluxbalance.netseer.model import NetseerPreset
from netforecast.limits import MAX_SIMULATIONS
from netforecast.r import convert
from netforecast.r.convert import Described, whole
from netforecast.r.netseer import describe
from netforecast.r.rds import to_networkx

IN_R = (
    (r"\b(detect_outages|season|edge_bound)=(\w+)", r"model = list(\1 = \2)"),
    (r"\b([a-z_]+)=(?=[\w\"'(\[])", r"\1 = "),
    (r"\b([a-z_]+)=(?=[\s.,;:]|$)", r"`\1`"),
    (r"\b(True|False)\b", lambda match: match[0].upper()),
    (r"\bNone\b", "NULL"),
    (r"\b(NaN|nan)\b", "NA"),
    (r"(pandas )?DataFrame", "data frame"),
    (r"(nf\.)?FluxBalance\(\)", "forecast_network()"),
    (r"FluxBalance option", "option in `model`"),
    (r"\b(FluxBalance|NetseerPreset)\b", "The model"),
    (r"\bof graph (\d+)", lambda match: f"of graph {int(match[1]) + 1}"),
)
"""Python's words in a message, and R's for them."""
USERS_TEXT = r"""((?<![\w=])'[^']*'(?!\w))"""


def answer(name: str, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Run a function of this module, and return its value, or its error, and its warnings."""
    value = error = None
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", NetforecastWarning)
        try:
            value = globals()[name](*map(whole, arguments), **options)
        except NetforecastError as refusal:
            error = in_r(str(refusal))
    said = dict.fromkeys(in_r(str(warning.message)) for warning in caught)
    return {"value": value, "error": error, "warnings": list(said)}


def in_r(message: str) -> str:
    """Spell a message's options and values as R does, leaving the user's own text as it is."""
    parts = re.split(USERS_TEXT, message)
    for python, r in IN_R:
        parts[::2] = [re.sub(python, r, part) for part in parts[::2]]  # type: ignore[call-overload]
    return "".join(parts)


def forecast(data: Described, reading: Any, model: Any, h: Any) -> FluxForecast:
    """Make the default forecast of the data that R has described."""
    options = convert.build_options(model)
    options |= {name: tuple(value) for name, value in options.items() if isinstance(value, list)}
    specification = FluxBalance(**options)
    series = convert.build_series(data, convert.build_options(reading))
    return specification.fit(series).forecast(whole(h))


def describe_forecast(forecast: FluxForecast) -> dict[str, Any]:
    """Describe a forecast's graph, tables and summary to R."""
    series, labels = forecast.series, forecast.labels
    names = convert.names_of(labels.tolist(), series)
    attributes = series.attributes_at(len(series) - 1)
    attributes = attributes.drop(columns=[*names, "new"], errors="ignore")

    def named(table: pd.DataFrame) -> pd.DataFrame:
        text = names["name"].to_numpy()
        return table.assign(**{end: text[labels.get_indexer(table[end])] for end in SIDES})

    nodes = [names.rename(columns={"name": "node"}), forecast.nodes.reset_index(drop=True)]
    tables = {
        "edges": named(forecast.edges),
        "nodes": pd.concat(nodes, axis=1),
        "links": named(forecast.links),
        "intervals": forecast.intervals(forecast.fit.level).reset_index(names="total"),
    }
    graph = forecast.new_sides, forecast.present, forecast.chosen, forecast._edge_columns()
    summary = forecast.summary()
    sentences = [in_r(sentence) for sentence in (*summary.sentences, *series.notes)]
    return {
        "time": convert.describe_column(pd.Series([forecast.time])),
        "known": convert.describe_table(pd.concat([names[: series.n_nodes], attributes], axis=1)),
        "graph": convert.describe_graph(series, *graph),
        "tables": {name: convert.describe_table(table) for name, table in tables.items()},
        "summary": repr(replace(summary, sentences=sentences)),
    }


def simulate(forecast: FluxForecast, n: int, seed: int, paths: bool) -> list[Any]:
    """Describe draws of the graph forecast or, with `paths`, of each period up to it."""
    check_whole("nsim", n, limit=MAX_SIMULATIONS)
    check_choice("value of paths", paths, (False, True))

    def graph(draw: Any) -> dict[str, Any]:
        columns = {} if draw.weights is None else {"weight": draw.weights}
        return convert.describe_graph(
            forecast.series, draw.new_sides, draw.nodes, draw.edges, columns
        )

    if paths:
        draw = forecast.fit.simulate(forecast.h, n, seed).draw
        return [list(map(graph, draw(number))) for number in range(n)]
    return list(map(graph, map(forecast.simulate(n, seed).draw, range(n))))


def probability(forecast: FluxForecast, pairs: Described) -> np.ndarray:
    """Return the probabilities of a table's pairs, whose ids may be numbers or their text."""
    series, ends = forecast.series, []
    names = convert.names_of(series.labels.tolist(), series)["name"].to_numpy()
    for side, (_, ids) in enumerate(convert.build_table(pairs).items()):
        own = (
            np.arange(len(names)) if series.sides is None else np.flatnonzero(series.sides == side)
        )
        found = pd.Index(names[own]).get_indexer([str(whole(each)) for each in ids])
        if (found < 0).any():
            raise DataError(
                f"The {SIDES[side]} {ids[found < 0].tolist()[0]!r} in newdata is no known node. "
                f"Those have names such as {', '.join(map(repr, names[own[:3]]))}."
            )
        ends.append(own[found])
    return forecast.probability_by_code(series.pair(*ends))


def predict_graph(graphs: Sequence[Mapping[str, Any]], h: Any, **options: Any) -> dict[str, Any]:
    """Forecast the graphs that R has described, and describe the results in netseer's shape."""
    snapshots = [to_networkx(graph) for graph in graphs]
    model = NetseerPreset(**{name: whole(value) for name, value in options.items()})
    forecast: Any = model.fit(GraphSeries.from_graphs(snapshots)).forecast(whole(h))
    named = not snapshots[-1].graph["unnamed"]
    ends = {"graph_mean": forecast, "graph_lower": forecast.lower, "graph_upper": forecast.upper}
    return {name: end and _describe(end, named) for name, end in ends.items()}


def _describe(forecast: Forecast, named: bool) -> dict[str, Any]:
    description = describe(forecast.chosen, len(forecast.labels))
    if named:
        description["names"] = list(map(str, forecast.labels))
    return description
