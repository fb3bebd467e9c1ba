"""The pairs at risk in a period: those that models learn from and that scores count."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Mask, Pairs
from netforecast.data.keys import contains, union, unpack
from netforecast.data.series import GraphSeries


@dataclass(frozen=True, eq=False)
class RiskSet:
    """The pairs of the first `known` nodes whose tie could have been seen in snapshot t.

    Both nodes must be present, the period recorded, and their tie observed and possible. Given
    the `origin` of a forecast, so must their ties at that time, both ways.

    Examples
    --------
    >>> import networkx as nx
    >>> series = GraphSeries.from_graphs([nx.path_graph(4), None, nx.path_graph(3)])
    >>> [RiskSet(series, t, known=4).size for t in range(3)]
    [6, 0, 3]
    """

    series: GraphSeries
    t: int
    known: int
    origin: int | None = None

    @cached_property
    def nodes(self) -> Mask:
        """Which of the known nodes are at risk of a tie."""
        at_risk = np.zeros(max(self.known, self.series.known_at(self.t)), bool)
        at_risk[self.series.present_at(self.t)] = not self.series.missing[self.t]
        return at_risk[: self.known]

    @cached_property
    def unobserved(self) -> Pairs:
        """The sorted pairs of such nodes that are not at risk all the same."""
        series = self.series
        pairs = series.unobserved_at(self.t)
        if self.origin is not None:
            before = series.unobserved_at(self.origin)
            pairs = union(pairs, before, series.pair(*unpack(before)[::-1]))
        pairs = pairs[np.maximum(*unpack(pairs)) < self.known]
        source, target = unpack(pairs)
        return pairs[self.nodes[source] & self.nodes[target]]

    @property
    def size(self) -> int:
        """The number of pairs."""
        series, n, unobserved = self.series, int(self.nodes.sum()), len(self.unobserved)
        if series.sides is None:
            return series.count_pairs(n) - unobserved
        targets = int(series.sides[: self.known][self.nodes].sum())
        return targets * (n - targets) - unobserved

    def contains(self, pairs: Pairs) -> Mask:
        """Tell which of some pairs of known nodes are at risk; loops are not looked for."""
        source, target = unpack(pairs)
        return self.nodes[source] & self.nodes[target] & ~contains(self.unobserved, pairs)
