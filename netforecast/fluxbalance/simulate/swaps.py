"""Metropolis swaps of one edge for another, which steer a graph towards its shape's targets.

The chain's target is an exponential random graph model with the pairs' odds as offsets:

    P(graph) ~ product of its edges' odds x exp(-sum of stiffness (statistic - aim)^2).

A swap stays within a stratum, so the totals that were drawn do not change.
"""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.fluxbalance.simulate.graph import (
    DEGREE,
    IS_NEW,
    START,
    Graph,
    has_edge,
    measure,
    toggle,
)
from netforecast.kernels import LEAN, kernel

UNIFORMS = 7


class Proposals(NamedTuple):
    """Each pair's rate r, which gives it the chance 1 - exp(-r), and its stratum.

    Attributes
    ----------
    starts, pairs, rates, strata : the listed pairs, sorted, and where each node's run starts.
    members, bounds, sums : their rows by stratum, the strata's limits, and the running sum of the
        members' chances.
    factors, running : by `edge_kinds` and by end, each node's factor in an unlisted pair's rate,
        and its running sum. Such a pair's stratum is its kind.
    sides : each node's; all 0 unless the series is bipartite.
    """

    starts: Ints
    pairs: Pairs
    rates: Floats
    strata: Ints
    members: Ints
    bounds: Ints
    sums: Floats
    factors: Floats
    running: Floats
    sides: Ints
    directed: bool


class Edges(NamedTuple):
    """Those that stay and then, between its `limits`, each stratum's; with rates and weights."""

    pairs: Pairs
    rates: Floats
    weights: Floats
    limits: Ints


@kernel(**LEAN)
def sweep(
    graph: Graph,
    proposals: Proposals,
    current: Edges,
    closing: float,
    aims: Floats,
    stiffness: Floats,
    uniforms: Floats,
    change: Floats,
) -> None:
    """Propose a swap for each row of uniforms.

    A pair is proposed in proportion to its weight, which is about its chance. The share
    `closing` of the proposals instead close a two-step path or return an edge. The acceptance is
    delayed: the chances alone refuse most swaps, cheaply.
    """
    nodes, neighbours, table, statistics = graph
    starts, pairs, rates, strata, members, bounds, sums, factors, running, sides = proposals[:10]
    directed = proposals.directed
    edges, edge_rates, edge_weights, limits = current
    total, free = len(edges), len(edges) - limits[0]
    returning = closing / 3 if directed else 0.0
    for draw in uniforms:
        if neighbours[0] + 4 * len(nodes) + 8 > len(neighbours):
            return
        stratum = -1
        if draw[0] < closing:
            edge = edges[int(draw[1] * total)]
            u, v = edge & 0xFFFFFFFF, edge >> 32
            if draw[0] >= returning:
                u, middle = (u, v) if draw[2] < 0.5 else (v, u)
                v = np.int64(
                    neighbours[nodes[middle, START] + int(draw[3] * nodes[middle, DEGREE])]
                )
        else:
            stratum = _bisect(limits, 0, len(limits), limits[0] + int(draw[1] * free)) - 1
            first, stop = bounds[stratum], bounds[stratum + 1]
            mark = draw[2] * _mass(sums, bounds, running, stratum)
            if mark < sums[stop] - sums[first]:
                pair = pairs[members[min(_bisect(sums, first, stop, sums[first] + mark), stop) - 1]]
                u, v, stratum = pair >> 32, pair & 0xFFFFFFFF, -1
            elif stratum < 4:
                n = len(nodes)
                u = _bisect(running[stratum, 0], 0, n - 1, draw[3] * running[stratum, 0, n - 1])
                v = _bisect(running[stratum, 1], 0, n - 1, draw[4] * running[stratum, 1, n - 1])
            else:
                continue
        if not directed and u > v:
            u, v = v, u
        if u == v or has_edge(table, u, v):
            continue

        pair = u << 32 | v
        row = _bisect(pairs, starts[u], starts[u + 1], pair) - 1
        if row >= starts[u] and pairs[row] == pair:
            if stratum >= 0:
                continue
            stratum, rate = strata[row], rates[row]
            weight = -np.expm1(-rate)
        else:
            source, target = (v, u) if sides[u] > sides[v] else (u, v)
            stratum = nodes[source, IS_NEW] + 2 * nodes[target, IS_NEW]
            weight = rate = factors[stratum, 0, source] * factors[stratum, 1, target]
            if not directed:
                weight = rate = rate + factors[stratum, 0, target] * factors[stratum, 1, source]
        count = limits[stratum + 1] - limits[stratum]
        if count == 0 or rate <= 0:
            continue

        place = limits[stratum] + int(draw[5] * count)
        a, b = edges[place] >> 32, edges[place] & 0xFFFFFFFF
        ratio = np.expm1(rate) / weight * edge_weights[place] / np.expm1(edge_rates[place])
        if draw[6] >= ratio or (a == u) | (a == v) | (b == u) | (b == v):
            continue
        for statistic in range(len(change)):
            change[statistic] = 0.0
        by_chance = (1 - closing) * count / free / _mass(sums, bounds, running, stratum)
        hastings = 1.0
        for x, y, sign, chance in (u, v, 1, weight), (a, b, -1, edge_weights[place]):
            allocation = measure(nodes, neighbours, table, x, y, sign, change, np.bool_(False))
            by_shape = (closing - returning) * allocation / (1 + directed)
            by_shape += returning * has_edge(table, y, x)
            density = by_chance + by_shape / total / chance
            hastings *= 1 / density if sign > 0 else density
        penalty = 0.0
        for statistic in range(len(change)):
            miss = statistics[statistic] - aims[statistic]
            penalty += stiffness[statistic] * change[statistic] * (2 * miss + change[statistic])
        if draw[6] / min(ratio, 1.0) < hastings * np.exp(-penalty):
            toggle(nodes, neighbours, table, statistics, a, b, np.int64(-1))
            toggle(nodes, neighbours, table, statistics, u, v, np.int64(1))
            edges[place], edge_rates[place], edge_weights[place] = pair, rate, weight


@kernel(**LEAN)
def _mass(sums: Floats, bounds: Ints, running: Floats, stratum: int) -> float:
    """Sum the weights with which a stratum's pairs are proposed."""
    listed = sums[bounds[stratum + 1]] - sums[bounds[stratum]]
    return listed + (running[stratum, 0, -1] * running[stratum, 1, -1] if stratum < 4 else 0.0)


@kernel(**LEAN)
def _bisect(values: np.ndarray, low: int, high: int, value: float) -> int:
    """Return the first position from low up to high whose value is greater, or else high."""
    while low < high:
        middle = (low + high) >> 1
        if values[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low
