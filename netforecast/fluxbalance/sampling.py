"""Sampling with unequal chances: nodes with replacement, and a fixed number of pairs without."""

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import unpack
from netforecast.pairs.ranking import largest, smallest

SPARE = 3
OUTSIDE = 1e6


class Lottery:
    """Draws nodes with replacement, each in proportion to its share."""

    def __init__(self, nodes: Ints, shares: Floats) -> None:
        self._nodes, self._shares, self._sums = nodes, shares, shares.cumsum()
        self.is_empty = len(nodes) == 0 or self._sums[-1] == 0

    def among(self, allowed: Mask) -> "Lottery":
        """Keep the nodes that a mask, by code, allows."""
        rows = allowed[self._nodes]
        return Lottery(self._nodes[rows], self._shares[rows])

    def thinned(self, count: int, random: np.random.Generator) -> "Lottery":
        """Keep so many nodes, drawn without replacement."""
        rows = largest(self._shares / random.exponential(size=len(self._shares)), count)
        return Lottery(self._nodes[rows], np.ones(len(rows)))

    def draw(self, count: int, random: np.random.Generator) -> Ints:
        """Return so many nodes."""
        return self._nodes[self._sums.searchsorted(random.random(count) * self._sums[-1], "right")]


def race(
    pairs: Pairs, odds_against: Floats, count: int, random: np.random.Generator
) -> tuple[Pairs, Floats]:
    """Return the winners and the runners-up, with ranks scaled so that the last winner has 1.

    This is Pareto sampling: the pairs with the smallest random odds, over their own, win.
    """
    luck = random.random(len(pairs))
    rank = odds_against * luck / (1 - luck)
    near = smallest(rank, SPARE * count)
    rank = rank[near]
    return pairs[near], rank / rank[smallest(rank, count)].max(initial=1e-300)


def on_active_nodes(
    pairs: Pairs, rank: Floats, settled: Pairs, active: int, n: int
) -> tuple[Mask, Floats]:
    """Pick the best ranked of n nodes, and re-rank pairs so that the winners cover just those."""
    source, target = unpack(pairs)
    best = np.full(n, np.inf)
    for codes in (source, target):
        np.minimum.at(best, codes, rank)
    for codes in unpack(settled):
        best[codes] = -1.0
    inside = best < 0
    inside[smallest(best, active)] = True
    inside &= best < np.inf
    needed = (rank == best[source]) | (rank == best[target])
    within = np.where(needed, -1 / (1 + rank), rank)
    return inside, np.where(inside[source] & inside[target], within, OUTSIDE + rank)
