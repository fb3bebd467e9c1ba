"""The lower ends of the margins' intervals, met by requiring the best edges that reach them.

Left to itself, the programme spends every edge on the core. Rows that bound from below would take
it out of the class that prices solve, so each is met beforehand, greedily.
"""

from dataclasses import replace

import numpy as np

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.keys import unpack
from netforecast.fluxbalance.optimise.constraints import Constraints
from netforecast.kernels import LEAN, kernel
from netforecast.pairs.history import slots
from netforecast.pairs.ranking import largest, rising_order

_CHOICE = 2


def anchored(constraints: Constraints, degrees: Floats, sure: Mask, active: int) -> Constraints:
    """Require edges for the known nodes' least degrees, the `sure` nodes and so many in all."""
    c, n = constraints, constraints.degree_bounds.shape[1]
    required, nodes = c.required.copy(), np.array(unpack(c.pairs), np.int32)
    rows = np.array([*slots(c.series, c.pairs, n, c.new_sides), c.kinds], np.int32)
    rows[2] += c.degree_bounds.size
    bounds = np.r_[c.degree_bounds.ravel(), c.edge_bounds]
    used = np.bincount(rows[:, required].ravel(), minlength=len(bounds))
    room = (bounds - used).astype(np.int64)
    short = np.pad(degrees, ((0, 0), (0, len(c.new_sides)))).ravel() - used[: c.degree_bounds.size]

    def take(order: Ints, ends: Ints, need: Floats, wanted: float, edges: float) -> None:
        needy = need > 0
        # Most columns meet no need, and finding that in the order of their scores is slow.
        order = order[(needy[ends[0]] | needy[ends[1]])[order >> 1]]
        _take(order, ends, need.astype(np.int64), int(wanted), int(edges), rows, room, required)

    def isolated() -> Mask:
        return ~(room < bounds)[: c.degree_bounds.size].reshape(-1, n).any(axis=0)

    best = _worth_trying(c, nodes, rows, short)
    is_new, cheapest = np.arange(n) >= c.series.n_nodes, _by_cost_a_node(c, best)
    theirs = np.r_[best[c.kinds[best] == 2], best[c.kinds[best] == 1]]
    take(2 * theirs, nodes, sure & is_new, (sure & is_new).sum(), c.edge_bounds[1:].sum())
    take(cheapest, nodes, sure & isolated(), n, n)
    take(cheapest, nodes, isolated(), active - (~isolated()).sum(), room[-3:].sum())
    short -= (bounds - used - room)[: len(short)]
    take(2 * best, rows[:2], short, 2 * len(best), 2 * len(best))
    # Newcomers are exchangeable, so their other edges are one vast tie, not worth a solver's time.
    take(2 * theirs, nodes, is_new * len(best), 2 * len(best), 2 * len(best))
    return replace(c, required=required)


def _worth_trying(c: Constraints, nodes: Ints, rows: Ints, short: Floats) -> Ints:
    """Rank the best candidates, each node's own best, and all those of nodes that these fail."""
    scores = np.where(c.required, 0, c.scores)
    worth = c.kinds > 0
    worth[largest(scores, int(_CHOICE * (c.edge_bounds[0] - c.required.sum())))] = True
    best = np.zeros(c.degree_bounds.shape[1])
    for end in nodes:
        np.maximum.at(best, end, scores)
    worth |= (scores >= best[nodes[0]]) | (scores >= best[nodes[1]])
    failed = short > np.bincount(rows[:2, worth].ravel(), minlength=len(short))
    chosen = np.flatnonzero((worth | failed[rows[0]] | failed[rows[1]]) & (scores > 0))
    return chosen[rising_order(-scores[chosen])]


def _by_cost_a_node(c: Constraints, best: Ints) -> Ints:
    """Rank candidates by the score that they give up for each node reached, as `_take` reads them.

    One that would be left out displaces the last that would be chosen.
    """
    known, edges = best[c.kinds[best] == 0], int(c.edge_bounds[0] - c.required.sum())
    cost = c.scores[known[min(edges, len(known) - 1)]] - c.scores[known] if len(known) else known
    order = rising_order(np.r_[cost, cost / 2])
    return np.r_[2 * known, 2 * known + 1][order]


@kernel(**LEAN)
def _take(
    order: Ints,
    ends: Ints,
    need: Ints,
    wanted: int,
    edges: int,
    rows: Ints,
    room: Ints,
    taken: Mask,
) -> None:
    """Take columns that fit and meet a need, two at once while there are too few edges for less.

    An entry of `order` is twice a column, plus 1 if it must meet a need at both its ends.
    """
    sparing = False
    for last_resort in range(2):
        if last_resort and not sparing:
            break
        for entry in order:
            column, both = entry // 2, entry % 2 or (wanted > edges and not last_resort)
            sparing |= wanted > edges
            source, target = ends[0, column], ends[1, column]
            gain = int(need[source] > 0) + int(need[target] > 0)
            if wanted <= 0 or taken[column] or gain < 1 + both:
                continue
            if min(room[rows[0, column]], room[rows[1, column]], room[rows[2, column]]) > 0:
                taken[column] = True
                need[source] -= 1
                need[target] -= 1
                wanted, edges = wanted - gain, edges - 1
                for row in range(3):
                    room[rows[row, column]] -= 1
