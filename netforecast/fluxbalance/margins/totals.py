"""The joint distribution of a graph's totals, as equally likely outcomes that each could occur."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats
from netforecast.errors import check_share
from netforecast.fluxbalance.ends import AMONG_KNOWN, AMONG_NEW, FROM_NEW, TO_NEW
from netforecast.fluxbalance.margins.presence import Population
from netforecast.timeseries.outcomes import whole


@dataclass(frozen=True, eq=False)
class Totals:
    """Each array has a column for each outcome, and in each no part exceeds its whole.

    Attributes
    ----------
    certain, certain_kept : the edges that are sure to be there, and those of them that the last
        snapshot has.
    edges : all others, with a row for each of `edge_kinds`.
    kept : those of them that the last snapshot has.
    active : the nodes that have an edge; a row for known nodes and one for newcomers.
    """

    population: Population
    certain: int
    certain_kept: int
    edges: Floats
    kept: Floats
    active: Floats

    @property
    def ends(self) -> Floats:
        """The ends of the uncertain edges, by whether they are new and whether they are targets."""
        return count_ends(self.edges)

    def outcomes(self) -> dict[str, Floats]:
        """Return each total that users see, before rounding."""
        population, edges = self.population, self.certain + self.edges.sum(axis=0)
        return {
            "nodes": population.staying + population.new,
            "active_nodes": self.active.sum(axis=0),
            "edges": edges,
            "new_nodes": population.new,
            "new_edges": np.maximum(edges - self.certain_kept - self.kept, 0),
        }


def count_ends(edges: Floats) -> Floats:
    """Turn edges by kind into their ends: [[known sources, known targets], [new, new]]."""
    kinds = [
        [AMONG_KNOWN, TO_NEW],
        [AMONG_KNOWN, FROM_NEW],
        [FROM_NEW, AMONG_NEW],
        [TO_NEW, AMONG_NEW],
    ]
    return edges[kinds].sum(axis=1).reshape(2, 2, *edges.shape[1:])


def summarise(outcomes: Floats, level: float) -> list[float]:
    """Return the mean, the median and a central interval, stretched to hold the mean if need be."""
    check_share("level", level)
    mean, ranks = outcomes.mean(), np.array([1, 1 - level, 1 + level]) / 2 * len(outcomes)
    median, lower, upper = np.sort(outcomes)[ranks.astype(int).clip(max=len(outcomes) - 1)]
    return [mean, median, min(lower, mean), max(upper, mean)]


def summarise_count(outcomes: Floats, level: float) -> list[float]:
    """Summarise likewise, with whole numbers for all but the mean."""
    mean, (_, median, lower, upper) = outcomes.mean().round(9), summarise(whole(outcomes), level)
    return [mean, median, np.floor(min(lower, mean + 1e-6)), np.ceil(max(upper, mean - 1e-6))]
