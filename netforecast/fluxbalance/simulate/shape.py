"""The forecast of a graph's shape: statistics that scale with its edges, and their joint errors."""

from dataclasses import dataclass, replace

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.data.keys import span
from netforecast.fluxbalance.margins.model import Margins
from netforecast.fluxbalance.simulate.graph import (
    ACTIVE,
    CLUSTERING,
    CUBES,
    LEAVES,
    PRODUCTS,
    SQUARES,
    Graph,
)
from netforecast.pairs.groups import groupings
from netforecast.timeseries.scaling import Scaling

_TRANSITIONS = 13
# How each statistic's log usually grows with the log of the edges, in the order of `graph`.
_SLOPES = (0.6, 0.6, 0.3, 1.5, 2.0, 2.0, 1.5, 1.0, 1.1)
_FREEDOM, _MEMORY, _WIDTH = 10, 0.9, 1.0
_MOMENTS, _SLACK = [SQUARES, CUBES, PRODUCTS], 0.2


@dataclass(frozen=True, eq=False)
class Shape:
    """Each statistic's inverse hyperbolic sine is a slope on the log edges plus a smoothed level.

    Where edges last, it is what the added edges add to the statistic that is modelled.

    Attributes
    ----------
    base : the statistics of the certain edges.
    scaling : None if the series has no snapshot to learn from.
    """

    groups: Ints
    base: Floats
    scaling: Scaling | None

    @classmethod
    def fit(cls, margins: Margins) -> "Shape":
        """Measure the latest snapshots."""
        calendar, groups = margins.calendar, groupings(margins.calendar.source)
        base, lead = _measured(margins.certain, groups)[:-1], calendar.lead(margins.h)
        slopes = np.r_[_SLOPES, np.ones(groups.shape[1])]
        if calendar.history.growing:
            origins = calendar.origins(margins.h, _TRANSITIONS)
            times = np.union1d(origins, origins + lead)
            before, after = _growth(calendar, times, groups)[
                times.searchsorted([origins, origins + lead])
            ]
            past, slopes = after - before, np.ones(len(slopes))
        else:
            times = np.flatnonzero(calendar.counts(calendar.activity) > 0)[-_TRANSITIONS:]
            past = np.reshape(
                [_measured(calendar.edges(t), groups) for t in times], (-1, len(base) + 1)
            )
        past = past[past[:, -1] > 0]
        if len(past) == 0:
            return cls(groups, base, None)
        scaling = Scaling.fit(np.arcsinh(past[:, :-1].T), np.log(past[:, -1]), slopes, lead)
        return cls(groups, base, scaling)

    def at_least(self, independent: Pairs, edges: int) -> "Shape":
        """Keep the degrees nearly as unequal as in a graph of so many independent edges, or more.

        Their probabilities make them that unequal, and steering must not undo those.
        """
        if self.scaling is None or edges == 0:
            return self
        statistics = _measured(independent, self.groups)[:-1]
        level = self.scaling.level.copy()
        gap = np.arcsinh(statistics - self.base) - self.scaling.slope * np.log(edges) - level
        # Chance alone adds the edges' ends to the squares, and a graph may well lack that part.
        slack = _SLACK - np.log(
            max(1 - 2 * edges / max((statistics - self.base)[SQUARES], 1), 0.01)
        )
        if gap[SQUARES] > slack:
            level[_MOMENTS] += gap[_MOMENTS] * (1 - slack / gap[SQUARES])
        return replace(self, scaling=replace(self.scaling, level=level))

    def draw(self, edges: float, active: float, random: np.random.Generator) -> Floats:
        """Draw the statistics of a graph with so many uncertain edges and so many active nodes.

        Their errors are a random combination of the past ones, conditioned on the active nodes'.
        """
        if self.scaling is None or edges == 0:
            return np.full(len(self.base), np.nan)
        scaling, cases = self.scaling, self.scaling.errors.shape[1]
        centre = scaling.level + scaling.slope * np.log(edges)
        weights = _MEMORY ** np.arange(cases)[::-1]
        errors = scaling.errors * np.sqrt(weights / (weights.sum() or 1)) * _WIDTH
        mixture = random.normal(size=cases) * np.sqrt(_FREEDOM / random.chisquare(_FREEDOM))
        miss = np.arcsinh(active - self.base[ACTIVE]) - centre[ACTIVE] - errors[ACTIVE] @ mixture
        mixture += errors[ACTIVE] * miss / (errors[ACTIVE] @ errors[ACTIVE] + 0.1 * miss**2 + 1e-9)
        added = np.sinh(np.minimum(centre + errors @ mixture, 50))
        # Sums over the active nodes follow their number, whatever of its miss is left.
        added[[LEAVES, CLUSTERING]] *= np.clip(
            (active - self.base[ACTIVE] + 1) / (abs(added[ACTIVE]) + 1), 0.5, 2
        )
        return self.base + added


def _measured(edges: Pairs, groups: Ints) -> Floats:
    """Return a graph's statistics, and last its edges. All its nodes count as known."""
    n = span(edges)
    return np.r_[Graph.empty(n, n, groups, len(edges)).add(edges), len(edges)]


def _growth(calendar: Calendar, times: Ints, groups: Ints) -> Floats:
    """Measure a growing graph likewise at some rising times, adding each edge once."""
    history, n = calendar.history, calendar.series.n_nodes
    graph, stage = (
        Graph.empty(n, n, groups, len(history.pairs)),
        times.searchsorted(history.first_linked),
    )
    rows = np.empty((len(times), len(graph.statistics)))
    for k in range(len(times)):
        rows[k] = graph.add(history.pairs[stage == k])
    return np.column_stack([rows, np.bincount(stage, minlength=len(times))[: len(times)].cumsum()])
