"""The candidate edges and the bounds on them, as the programme's columns and rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.optimise.programme import Block, Programme
from netforecast.pairs.history import count_newcomers, slots

EDGE_KINDS = ("old-old", "old-new", "new-new")


@dataclass(frozen=True, eq=False)
class Constraints:
    """All that the optimisation needs of the forecasting step.

    Attributes
    ----------
    pairs : the sorted candidate edges. Newcomers' codes follow the known nodes'.
    required : the candidates that must be edges.
    nodes : the known nodes that the graph holds, with an edge or without.
    new_sides : the side of each newcomer; all 0 unless the series is bipartite.
    degree_bounds : a column a node, newcomers included; if directed, a row for out and one for in.
    edge_bounds : none, one on all edges, or one for each of `EDGE_KINDS`.
    """

    series: GraphSeries
    pairs: Pairs
    scores: Floats
    required: Mask
    nodes: Ints
    new_sides: Ints
    degree_bounds: Floats
    edge_bounds: Floats

    @cached_property
    def kinds(self) -> Ints:
        """How many ends of each candidate are newcomers."""
        return count_newcomers(self.pairs, self.series.n_nodes)

    @cached_property
    def blocks(self) -> dict[str, Block]:
        """The rows: S u <= degree bounds, and the bounds on the number of edges."""
        ends = slots(self.series, self.pairs, self.degree_bounds.shape[1], self.new_sides)
        blocks = {"degree": Block.of(ends, self.degree_bounds.ravel())}
        if len(self.edge_bounds):
            blocks["edges"] = Block.of([self.kinds % len(self.edge_bounds)], self.edge_bounds)
        return blocks

    def programme(self) -> Programme:
        """State the programme."""
        return Programme(self.scores, self.blocks, self.required, np.ones(len(self.pairs), bool))
