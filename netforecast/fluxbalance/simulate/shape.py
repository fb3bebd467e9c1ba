"""The forecast of a graph's shape: statistics that scale with its edges, and their joint errors."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints
from netforecast.core.calendar import Calendar
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.simulate.graph import ACTIVE, CUBES, PRODUCTS, SQUARES, WITHIN, Graph
from netforecast.timeseries.scaling import Scaling

_TRANSITIONS = 13
_MOST_GROUPINGS = 3
# How each statistic's log usually grows with the log of the edges, in the order of `graph`.
_SLOPES = (0.6, 0.6, 0.3, 1.5, 2.0, 2.0, 1.5, 1.0, 1.1)
_FREEDOM = 6
_MOMENTS, _SLACK = [SQUARES, CUBES, PRODUCTS], 0.95


@dataclass(frozen=True, eq=False)
class Shape:
    """Each statistic's inverse hyperbolic sine is a slope on the log edges plus a smoothed level.

    Where edges last, it is what the added edges add to the statistic that is modelled.

    Attributes
    ----------
    base : the statistics of the lasting edges.
    scaling : None if the series has no snapshot to learn from.
    """

    groups: Ints
    base: Floats
    scaling: Scaling | None

    @classmethod
    def fit(cls, calendar: Calendar, h: int) -> "Shape":
        """Measure the latest snapshots."""
        groups, lead = groupings(calendar.source), calendar.lead(h)
        base, slopes = np.zeros(WITHIN + groups.shape[1]), np.r_[_SLOPES, np.ones(groups.shape[1])]
        if calendar.history.growing:
            origins = calendar.origins(h, _TRANSITIONS)
            times = np.unique(np.r_[origins, origins + lead, calendar.last])
            measured = _growth(calendar, times, groups)
            rows = np.searchsorted(times, [origins, origins + lead])
            base, past, slopes = measured[-1, :-1], np.diff(measured[rows], axis=0)[0], slopes**0
        else:
            times = np.flatnonzero(calendar.counts(calendar.activity) > 0)[-_TRANSITIONS:]
            past = np.reshape([_measured(calendar, t, groups) for t in times], (-1, len(base) + 1))
        past = past[past[:, -1] > 0]
        if len(past) == 0:
            return cls(groups, base, None)
        scaling = Scaling.fit(np.arcsinh(past[:, :-1].T), np.log(past[:, -1]), slopes, lead)
        return cls(groups, base, scaling)

    def at_least(self, statistics: Floats, edges: float) -> "Shape":
        """Keep the degrees about as unequal as in a graph of so many independent edges, or more.

        Their probabilities make them that unequal, and steering must not undo those.
        """
        if self.scaling is None or edges == 0:
            return self
        least = np.arcsinh(_SLACK * (statistics - self.base)) - self.scaling.slope * np.log(edges)
        level = self.scaling.level.copy()
        level[_MOMENTS] = np.maximum(level, least)[_MOMENTS]
        return replace(self, scaling=replace(self.scaling, level=level))

    def draw(self, edges: float, active: float, random: np.random.Generator) -> Floats:
        """Draw the statistics of a graph with so many uncertain edges and so many active nodes.

        Their errors are a random combination of the past ones, conditioned on the active nodes'.
        """
        assert self.scaling is not None
        scaling, cases = self.scaling, self.scaling.errors.shape[1]
        centre = scaling.level + scaling.slope * np.log(edges)
        size = np.sqrt(np.maximum((scaling.errors**2).sum(axis=1), 1e-300))
        errors = scaling.errors * (scaling.spread / size)[:, None]
        mixture = random.normal(size=cases) * np.sqrt(_FREEDOM / random.chisquare(_FREEDOM))
        miss = np.arcsinh(active - self.base[ACTIVE]) - centre[ACTIVE] - errors[ACTIVE] @ mixture
        mixture += errors[ACTIVE] * miss / (errors[ACTIVE] @ errors[ACTIVE] + 0.1 * miss**2 + 1e-9)
        return self.base + np.sinh(np.minimum(centre + errors @ mixture, 50))


def groupings(series: GraphSeries) -> Ints:
    """Return a column of each node's group, or -1, for the first few attributes that group."""
    columns = []
    for _, values in series.attributes_at(len(series) - 1).items():
        codes, names = pd.factorize(values.astype("string"), sort=True)
        if values.dtype.kind not in "fmM" and 1 < len(names) <= (codes >= 0).sum() / 4:
            columns.append(codes)
    return np.reshape(columns[:_MOST_GROUPINGS], (-1, series.n_nodes)).T.astype(np.int64)


def _measured(calendar: Calendar, t: int, groups: Ints) -> Floats:
    """Return a snapshot's statistics, and last its edges. All its nodes count as known."""
    edges, n = calendar.edges(t), calendar.series.n_nodes
    return np.r_[Graph.empty(n, n, groups, len(edges)).add(edges), len(edges)]


def _growth(calendar: Calendar, times: Ints, groups: Ints) -> Floats:
    """Measure a growing graph likewise at some rising times, adding each edge once."""
    history, n = calendar.history, calendar.series.n_nodes
    graph, stage = (
        Graph.empty(n, n, groups, len(history.pairs)),
        times.searchsorted(history.first_linked),
    )
    rows = [graph.add(history.pairs[stage == k]) for k in range(len(times))]
    return np.column_stack([rows, np.bincount(stage, minlength=len(times))[: len(times)].cumsum()])
