"""Step one by netseer's rules: the node count and the bounds on degrees and edges."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from netforecast.arrays import Floats, Ints
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.timeseries.arima import auto_arima
from netforecast.timeseries.classic import classic_arima
from netforecast.timeseries.ets import auto_ets

SHORTEST_FOR_ETS = 15
ROUNDING = 1e-7  # an exact forecast of 135 must not be rounded up from 135.00000000000003


@dataclass(frozen=True, eq=False)
class Bounds:
    """The number of newcomers, and the most edges for each known node, a newcomer and the graph."""

    new_nodes: int
    degrees: Ints
    new_degree: int
    edges: int

    @property
    def all_degrees(self) -> Ints:
        """The bound of every node by code, newcomers included."""
        return np.r_[self.degrees, np.full(self.new_nodes, self.new_degree)]


class NetseerModels:
    """The time-series models that netseer fits to a series."""

    def __init__(self, degrees: DegreeModels) -> None:
        self.series, recorded = degrees.calendar.series, degrees.calendar.recorded
        self.degrees, self.degree_fit = degrees.adjusted, degrees.arima
        self._first = np.maximum(self.series.first_seen - degrees.first, 0)
        counts = np.searchsorted(self.series.first_seen, recorded, "right")
        self.node_counts = np.interp(degrees.times, recorded, counts)
        self.edge_fit = classic_arima(self.degrees.sum(0) / 2)
        self.node_fit = (
            auto_ets(self.node_counts) if len(degrees.times) >= SHORTEST_FOR_ETS else None
        )

    def bounds(self, h: int, level: float) -> Bounds:
        """Return the upper ends of two-sided intervals at a level in percent, h periods ahead."""
        z = ndtri(0.5 + level / 200)
        mean, sd = (steps[:, -1] for steps in self.degree_fit.forecast(h))
        naive = self.degrees[:, -1] + z * self._naive_sd * math.sqrt(h)
        degrees = np.ceil(np.maximum(mean + z * sd, naive) - ROUNDING).astype(np.int64)
        mean, sd = (steps[0, -1] for steps in self.edge_fit.forecast(h))
        edges = max(math.floor(mean + z * sd + ROUNDING), 0)
        return Bounds(self.new_nodes(h, level)[0], degrees, self._new_degree, edges)

    def new_nodes(self, h: int, level: float) -> tuple[int, int, int]:
        """Return the expected number of newcomers, and the ends of its interval."""
        if self.node_fit is None:
            mean, sd = _line_forecast(self.node_counts, h)
            margin = sd * stdtrit(len(self.node_counts) - 2, 0.5 + level / 200)
        else:
            mean, sd = (steps[-1] for steps in self.node_fit.forecast(h))
            margin = sd * ndtri(0.5 + level / 200)
        mean -= self.series.n_nodes
        return (
            max(math.ceil(mean - ROUNDING), 0),
            max(math.floor(mean - margin + ROUNDING), 0),
            max(math.ceil(mean + margin - ROUNDING), 0),
        )

    @cached_property
    def _naive_sd(self) -> Floats:
        since_arrival = np.arange(len(self.node_counts) - 1) >= self._first[:, None]
        squares = (np.diff(self.degrees) ** 2).sum(1, where=since_arrival)
        return np.sqrt(squares / np.maximum(since_arrival.sum(1), 1))

    @cached_property
    def _new_degree(self) -> int:
        """Forecast one step of the arrivals' mean degree, over the snapshots that have arrivals."""
        first = self._first
        arrivals = np.bincount(first)[1:]
        totals = np.bincount(first, self.degrees[np.arange(len(first)), first])[1:]
        means = np.r_[0, totals[arrivals > 0] / arrivals[arrivals > 0]]
        forecast = auto_arima([means], engine="fable").forecast(1)[0].item()
        return max(math.ceil(forecast - ROUNDING), 0)


def _line_forecast(values: Floats, h: int) -> tuple[float, float]:
    """Return the least-squares line's forecast and its standard error."""
    n = len(values)
    time, centred = np.arange(n) - (n - 1) / 2, values - values.mean()
    slope, ahead = time @ centred / (time @ time), time[-1] + h
    variance = ((centred - slope * time) ** 2).sum() / (n - 2)
    leverage = 1 / n + ahead**2 / (time @ time)
    return values.mean() + slope * ahead, math.sqrt(variance * (1 + leverage))
