"""A true or forecast graph as sorted arrays, with the statistics that scores compare."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.forecast import Forecast
from netforecast.data.keys import contains, pack, pack_edges, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.pairs.history import node_sums
from netforecast.pairs.sparse import row_dots


@dataclass(frozen=True, eq=False)
class Snapshot:
    """One graph. Each statistic is found once, however many forecasts it is compared with.

    Attributes
    ----------
    pairs, weights : the sorted edges, and their amounts if they have any.
    present : the rising codes of the nodes.
    sides : in a bipartite graph, the side of each code.
    """

    pairs: Pairs
    present: Ints
    directed: bool
    sides: Ints | None = None
    weights: Floats | None = None

    @classmethod
    def observed(cls, series: GraphSeries, t: int) -> Snapshot:
        """Take snapshot t of a series."""
        edges = series.edges_at(t)
        return cls(edges.pairs, series.present_at(t), series.directed, series.sides, edges.weights)

    @classmethod
    def predicted(cls, forecast: Forecast) -> Snapshot:
        """Take a forecast's one best graph."""
        series = forecast.series
        sides = None if series.sides is None else np.r_[series.sides, forecast.new_sides]
        return cls(forecast.chosen, forecast.present, series.directed, sides)

    def without(self, pairs: Pairs) -> Snapshot:
        """Leave out any edges among some sorted pairs."""
        if len(pairs) == 0:
            return self
        return replace(self, pairs=self.pairs[~contains(pairs, self.pairs)], weights=None)

    @cached_property
    def later_end(self) -> Ints:
        """The larger code of each edge; an edge joins known nodes if that one is known."""
        return np.maximum(*unpack(self.pairs))

    @cached_property
    def degrees(self) -> Ints:
        """The edges at each code, in and out together."""
        return node_sums(self.pairs, self.present.max(initial=-1) + 1).astype(np.int64)

    @property
    def possible_edges(self) -> int:
        """The number of pairs of present nodes that could be edges."""
        n = len(self.present)
        if self.sides is not None:
            targets = int(self.sides[self.present].sum())
            return targets * (n - targets)
        return n * (n - 1) // (1 if self.directed else 2)

    @cached_property
    def triads(self) -> tuple[float, float]:
        """The number of triangles and of two-edge paths, with directions ignored."""
        pairs, degrees = self.pairs, self.degrees
        if self.directed:
            pairs = union(pack_edges(*unpack(pairs), directed=False))
            degrees = node_sums(pairs, len(degrees))
        return count_triangles(pairs, degrees), float((degrees * (degrees - 1.0)).sum() / 2)


def count_triangles(pairs: Pairs, degrees: Ints) -> float:
    """Count the triangles of an undirected graph of m edges, in at most about m^1.5 steps."""
    if len(pairs) == 0:
        return 0.0
    # Each edge points to its busier end, which leaves a hub hardly any edges to walk.
    source, target = unpack(pairs)
    upward = np.sort(np.where(degrees[source] <= degrees[target], pairs, pack(target, source)))
    source, target = unpack(upward)
    n = len(degrees)
    starts = np.r_[0, np.cumsum(np.bincount(source, minlength=n))]
    matrix = csr_array((np.ones(len(upward)), target, starts), shape=(n, n))
    return float(row_dots(matrix, matrix, upward).sum())
