"""Keeping a graph to the node count, where a list of graphs loses nodes."""

from dataclasses import replace

import numpy as np

from netforecast.data.keys import unpack
from netforecast.fluxbalance.plan import Plan
from netforecast.fluxbalance.solver import solve
from netforecast.pairs.history import node_sums
from netforecast.pairs.ranking import largest

_LEAST_EDGES_KEPT = 0.9


def among_staying(plan: Plan, count: int) -> Plan:
    """Narrow the candidates to the `count` known nodes whose edges score most, and the newcomers.

    The plan stands if it has required edges, if its graph touches no more nodes than that, or if
    so few cannot hold its edges.
    """
    if plan.required.any():
        return plan
    known, n = plan.series.n_nodes, plan.degree_bounds.shape[1]
    chosen = solve(plan.programme()).chosen
    worth = node_sums(plan.pairs[chosen], n, plan.scores[chosen])[:known]
    if np.count_nonzero(worth) <= count:
        return plan
    stays = np.arange(n) >= known
    stays[largest(worth, count)] = True
    source, target = unpack(plan.pairs)
    rows = stays[source] & stays[target]
    narrow = replace(
        plan, pairs=plan.pairs[rows], scores=plan.scores[rows], required=plan.required[rows]
    )
    kept = solve(narrow.programme()).chosen.sum() if rows.any() else 0
    return narrow if kept >= _LEAST_EDGES_KEPT * chosen.sum() else plan
