"""The usual statistics of a graph, and their intervals over simulations."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from netforecast.arrays import Pairs
from netforecast.data.keys import span
from netforecast.data.series import GraphSeries
from netforecast.errors import OptionError, check_share
from netforecast.fluxbalance.simulate import graph
from netforecast.fluxbalance.simulate.sequences import Simulations
from netforecast.pairs.sparse import adjacency
from netforecast.progress import track

Statistics = Mapping[str, Callable[[Any], float]] | Callable[[Any], float]


def shape_table(draws: Simulations, level: float, own: Statistics | None) -> pd.DataFrame:
    """Summarise each statistic over the draws, beside its value in the last snapshot."""
    check_share("level", level)
    series, last = draws.series, draws.series.last_recorded
    if own is None:
        rows = [
            usual_statistics(series, draws.draw(k).edges)
            for k in track(draws.numbers, "Simulating")
        ]
        observed = usual_statistics(series, series.edges_at(last).pairs)
    else:
        functions = {getattr(own, "__name__", "statistic"): own} if callable(own) else own
        if not isinstance(functions, Mapping) or not all(map(callable, functions.values())):
            raise OptionError(
                f"statistics= takes a function of a graph, or a dict of them, not {own!r}."
            )
        observed = _evaluated(functions, series[last])
        rows = [_evaluated(functions, each) for each in track(draws, "Simulating")]
    values = pd.DataFrame(rows)
    median, lower, upper = values.quantile([0.5, (1 - level) / 2, (1 + level) / 2]).to_numpy()
    columns = {"mean": values.mean(), "median": median, "lower": lower, "upper": upper}
    return pd.DataFrame(columns | {"last": pd.Series(observed)})


def usual_statistics(series: GraphSeries, edges: Pairs) -> dict[str, float]:
    """Measure the undirected graph on the nodes that have an edge; NaN where that is undefined."""
    n = span(edges)
    measured = graph.Graph.empty(n, n, np.zeros((n, 0), np.int64), len(edges))
    sums, degrees = measured.add(edges), measured.nodes[:, graph.DEGREE]
    sizes = np.bincount(connected_components(adjacency(edges, np.ones(len(edges)), n))[1])
    active, ends = sums[graph.ACTIVE], degrees.sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        centre = (sums[graph.SQUARES] / ends) ** 2
        statistics = {
            "max_degree": degrees.max(),
            "degree_variation": np.sqrt(max(sums[graph.SQUARES] * active / ends**2 - 1, 0)),
            "assortativity": (2 * sums[graph.PRODUCTS] / ends - centre)
            / (sums[graph.CUBES] / ends - centre),
            "components": np.count_nonzero(sizes > 1),
            "giant_component": sizes[sizes > 1].max(initial=0) / active,
        }
        if not series.bipartite:
            statistics["transitivity"] = 6 * sums[graph.TRIANGLES] / (sums[graph.SQUARES] - ends)
            statistics["clustering"] = sums[graph.CLUSTERING] / active
        if series.directed:
            statistics["reciprocity"] = 2 * sums[graph.MUTUAL] / len(edges)
    return {name: float(value) for name, value in statistics.items()}


def _evaluated(functions: Mapping[str, Callable[[Any], float]], each: Any) -> dict[str, float]:
    values = {name: function(each) for name, function in functions.items()}
    for name, value in values.items():
        if not isinstance(value, int | float | np.number | np.bool_):
            raise OptionError(
                f"The statistic {name!r} must return one number, not a {type(value).__name__}."
            )
    return {name: float(value) for name, value in values.items()}
