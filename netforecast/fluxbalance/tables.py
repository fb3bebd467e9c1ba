"""The labelled tables of a forecast: totals, nodes, binding bounds and flows between groups."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, lookup, pack_edges, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, check_choice, check_share
from netforecast.fluxbalance.distribution import Distribution
from netforecast.fluxbalance.margins.totals import summarise, summarise_count
from netforecast.fluxbalance.optimise.constraints import EDGE_KINDS
from netforecast.fluxbalance.optimise.newcomers import newcomer_margins
from netforecast.fluxbalance.weights import Weights
from netforecast.pairs.history import ends
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.fluxbalance.forecast import FluxForecast

_DRAWS = 200


def intervals(distribution: Distribution, weights: Weights | None, level: float) -> pd.DataFrame:
    """Tabulate the mean, the median and the central interval of each total."""
    outcomes = distribution.margins.totals.outcomes()
    rows = {name: summarise_count(values, level) for name, values in outcomes.items()}
    if weights is not None:
        rows["total_weight"] = summarise(weights.total, level)
    return pd.DataFrame.from_dict(rows, "index", float, ["mean", "median", "lower", "upper"])


def node_table(forecast: FluxForecast) -> pd.DataFrame:
    """Tabulate known nodes and then newcomers."""
    fit, series, links = forecast.fit, forecast.series, forecast.distribution.links
    margins, n, count = forecast.distribution.margins, series.n_nodes, len(forecast.new_sides)
    arriving, arriving_active = newcomer_margins(margins, forecast.new_sides)
    mean = np.hstack([margins.degrees.mean.reshape(-1, n), arriving])
    lower, reach = (end.reshape(-1, n) for end in margins.degrees.interval(fit.level))
    lower = np.hstack([lower, np.minimum(arriving // 1, arriving_active > (1 + fit.level) / 2)])
    reach = np.hstack([reach, np.ceil(arriving - 1e-6)]) * forecast.has_distribution
    lower, upper = (
        lower * forecast.has_distribution,
        np.maximum(forecast.constraints.degree_bounds, reach),
    )
    unknown = 1.0 if forecast.has_distribution else np.nan

    values = {"degree": mean * unknown, "lower": lower.astype(int), "upper": upper.astype(int)}
    columns = {name: rows.sum(axis=0) for name, rows in values.items()}
    if series.directed:
        for row, way in enumerate(("out", "in")):
            columns |= {f"{way}_{name}": rows[row] for name, rows in values.items()}
    columns["present"] = np.r_[margins.present, np.ones(count)] * unknown
    columns["active"] = np.r_[margins.active, np.full(count, arriving_active)] * unknown
    if (weights := forecast.weights) is not None:
        others = (margins.degrees.mean - links.sums[0]).reshape(-1, n).sum(axis=0)
        strengths = weights.strengths(np.r_[others, arriving.sum(axis=0)], fit.level)
        names = "strength", "strength_lower", "strength_upper"
        columns |= {name: row * unknown for name, row in zip(names, strengths, strict=True)}
    columns["new"] = np.arange(n + count) >= n
    models = fit.node_models["model"].to_numpy(object).reshape(-1, n)
    known = models[0] if len(models) == 1 else "out: " + models[0] + "; in: " + models[1]
    columns["model"] = np.r_[known, np.full(count, "arrival degree", object)]
    return pd.DataFrame(columns, index=forecast.labels.rename("node"))


def binding_bounds(forecast: FluxForecast) -> pd.DataFrame:
    """List the rows that are full while some candidate of theirs is left out, dearest first."""
    constraints, solution = forecast.constraints, forecast.solution
    ways = ["out-degree", "in-degree"] if forecast.series.directed else ["degree"]
    labels = forecast.labels.to_numpy(object)
    kinds = np.array(EDGE_KINDS if len(constraints.edge_bounds) > 1 else ["all"], object)
    names = {
        "degree": (np.repeat(ways, len(labels)), np.tile(labels, len(ways))),
        "edges": (np.full(len(kinds), "edges"), kinds),
    }
    parts = []
    for name, block in constraints.blocks.items():
        full = block.usage(solution.chosen) >= np.floor(block.bounds)
        rows = full & (block.usage(~solution.chosen) > 0)
        columns = (*names[name], block.bounds.astype(int), solution.prices[name])
        titles = "bound", "on", "value", "shadow_price"
        parts.append(pd.DataFrame({t: c[rows] for t, c in zip(titles, columns, strict=True)}))
    table = pd.concat(parts).sort_values("shadow_price", ascending=False, kind="stable")
    return table.reset_index(drop=True)


def flows(forecast: FluxForecast, by: Hashable, level: float, seed: int) -> pd.DataFrame:
    """Sum simulated edges and weights within each pair of groups."""
    series = forecast.series
    check_share("level", level)
    names, groups = _groups(series, by)

    def between(pairs: Pairs, new_sides: Ints | None = None) -> Pairs:
        nodes = ends(series, pairs, new_sides)
        source, target = (groups[np.minimum(end, series.n_nodes)] for end in nodes)
        return pack_edges(source, target, series.directed or series.bipartite)

    simulator, sums, measures = forecast.simulator(seed), [], 1 + series.weighted
    for number in track(range(_DRAWS), "Simulating flows"):
        draw = simulator.draw(number)
        cells, cell = np.unique(between(draw.edges, draw.new_sides), return_inverse=True)
        cell += len(cells) * ~contains(forecast.pairs, draw.edges)
        summed = (None, draw.weights)[:measures]
        sums.append((cells, [np.bincount(cell, each, 2 * len(cells)) for each in summed]))

    listed = between(forecast.pairs)
    cells = union(listed, *(cells for cells, _ in sums))
    draws = np.zeros((_DRAWS, measures, 2, len(cells)))  # Of listed pairs, and of all others.
    for row, (found, values) in zip(draws, sums, strict=True):
        row[..., np.searchsorted(cells, found)] = np.reshape(values, (measures, 2, -1))
    totals, columns = forecast.intervals()["mean"], dict[str, Floats]()
    parts = [("", forecast.probabilities, totals["edges"])]
    if forecast.weights is not None:
        parts.append(("weight_", forecast.weights.expected, totals["total_weight"]))
    for k, (prefix, expected, total) in enumerate(parts):
        # The means are exact, so that they add up. Draws only share out what is not listed.
        others = draws[:, k, 1].sum(axis=0)
        mean = np.bincount(np.searchsorted(cells, listed), expected, len(cells))
        mean += max(total - expected.sum(), 0) * others / (others.sum() or 1)
        tails = [(1 - level) / 2, (1 + level) / 2]
        lower, upper = np.quantile(draws[:, k].sum(axis=1), tails, axis=0, method="weibull")
        columns |= {f"{prefix}mean": mean, f"{prefix}lower": lower, f"{prefix}upper": upper}
    index = _between(names, cells)
    table = pd.DataFrame(columns, index).query("mean > 0")
    return table.sort_values("mean", ascending=False, kind="stable")


def expected_amounts(forecast: FluxForecast, pairs: Pairs) -> Floats:
    """Return each pair's expected weight or, in a series without weights, its probability."""
    chance = forecast.probability_by_code(pairs)
    return chance if forecast.weights is None else chance * forecast.weights.mean(pairs)


def largest_flows(forecast: FluxForecast, count: int) -> pd.DataFrame:
    """Tabulate the pairs of the largest expected weights, with quantiles if they are edges."""
    series, weights, tail = forecast.series, forecast.weights, (1 - forecast.fit.level) / 2
    assert weights is not None
    rows = np.argsort(-weights.expected, kind="stable")[:count]
    rows = rows[forecast.probabilities[rows] > 0]
    pairs, last = forecast.pairs[rows], series.edges_at(series.last_recorded)
    quantiles = weights.amounts.quantiles(pairs, [0.5, tail, 1 - tail])
    columns = {
        "last": lookup(pairs, last.pairs, np.asarray(last.weights)),
        **dict(zip(("median", "lower", "upper"), quantiles, strict=True)),
        "probability": forecast.probabilities[rows],
    }
    labels = [series.labels[end] for end in ends(series, pairs)]
    return pd.DataFrame(columns, pd.MultiIndex.from_arrays(labels, names=["source", "target"]))


def sum_by_group(series: GraphSeries, by: Hashable, pairs: Pairs, values: Floats) -> pd.Series:
    """Sum values of pairs of known nodes between groups; with no attribute, each node is one."""
    names, groups = (
        (series.labels, np.arange(series.n_nodes)) if by is None else _groups(series, by)
    )
    source, target = (groups[end] for end in ends(series, pairs))
    between = pack_edges(source, target, series.directed or series.bipartite)
    cells, cell = np.unique(between, return_inverse=True)
    return pd.Series(np.bincount(cell, values, len(cells)), _between(names, cells))


def _between(names: pd.Index, cells: Pairs) -> pd.MultiIndex:
    labels = [names[end] for end in unpack(cells)]
    return pd.MultiIndex.from_arrays(labels, names=["source", "target"])


def _groups(series: GraphSeries, by: Hashable) -> tuple[pd.Index, Ints]:
    """Return the groups' names, and the group of each known node and then of any newcomer."""
    if series.attributes is None:
        raise DataError("The series has no node attributes to group by; read it with nodes=.")
    check_choice("attribute", by, series.attributes.columns)
    codes, names = pd.factorize(series.attributes_at(len(series) - 1)[by], sort=True)
    names = pd.Index([*names, "(unknown)", "(new)"], dtype=object, tupleize_cols=False)
    return names, np.r_[np.where(codes < 0, len(names) - 2, codes), len(names) - 1]
