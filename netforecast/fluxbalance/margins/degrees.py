"""ARIMA forecasts of every known node's degree, and the distribution of a degree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from netforecast.arrays import Floats, Ints
from netforecast.core.calendar import Calendar
from netforecast.data.records import BLOCK
from netforecast.pairs.history import slots
from netforecast.timeseries.arima import auto_arima

WINDOW = 30
"""The most periods that the models read, and so the furthest of which they say anything new."""
_WIDEST = 4
_QUIET = 0.25


@dataclass(frozen=True, eq=False)
class Degrees:
    """The mean and variance of each slot's degree, and the part of it that is certain.

    The rest has a gamma distribution, rounded.
    """

    mean: Floats
    variance: Floats
    certain: Floats

    def given(self, present: Floats) -> "Degrees":
        """Condition on each node's being there, which it is with these probabilities."""
        chance = np.resize(present, len(self.mean)).clip(0.05)
        return Degrees(self.mean / chance, self.variance / chance, self.certain)

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Return the whole degrees at the ends of a central interval."""
        free = np.maximum(self.mean - self.certain, 0)
        # Wilson and Hilferty: the cube root of a gamma variable is nearly normal.
        spread = np.minimum(np.sqrt(self.variance) / np.maximum(3 * free, 1e-9), 1)
        centre, half = 1 - spread**2, ndtri((1 + level) / 2) * spread
        lower = np.minimum(
            np.round(free * np.maximum(centre - half, 0) ** 3), np.floor(free + 1e-6)
        )
        upper = np.maximum(np.round(free * (centre + half) ** 3), np.ceil(free - 1e-6))
        return self.certain + lower, self.certain + upper


class DegreeModels:
    """The recent degrees of each slot, as `pairs.history.slots` numbers them, and their models.

    The models keep a business calendar: phases with under a quarter of the usual activity, such as
    nights, are not on it. A missing period is on it, with its degrees interpolated.

    Attributes
    ----------
    first : the snapshot at which `values` starts; it ends at the last recorded.
    times : the positions of the periods that the models are fitted to.
    """

    def __init__(self, calendar: Calendar, engine: str, whole: bool = False) -> None:
        self.calendar = calendar
        self._accumulates = calendar.history.growing
        observed = np.isfinite(calendar.counts(calendar.activity))[: calendar.last + 1]
        window = len(observed) if whole else WINDOW
        if self._accumulates or whole:
            observed = ~calendar.series.missing[: calendar.last + 1]
        times = self._working(
            np.arange(max(calendar.last - _WIDEST * window, -1), calendar.last) + 1
        )
        known = np.flatnonzero(observed[times])
        known = known[known > known.max(initial=0) - window]
        times = times[known[0] : known[-1] + 1] if len(known) else np.array([calendar.last])
        self.times, self.first = times, int(times[0])
        self.values = self._count()
        self.factors = np.ones(len(times)) if self._accumulates else self._factors(times)
        self.adjusted = self.values[:, times - self.first] / self.factors
        self._share_known = max(len(known), 1) / len(times)
        if self._share_known < 1:
            self.adjusted = _interpolated(self.adjusted, known - known[0])
        starts = np.searchsorted(times, calendar.series.first_seen).clip(max=len(times) - 1)
        self._starts = np.resize(starts, len(self.values))
        self.arima = auto_arima(self.adjusted, self._starts, engine)
        self._projected: dict[int, tuple[Floats, Floats]] = {}

    def forecast(self, h: int, ends: Floats) -> Degrees:
        """Forecast each degree by its own model, and scale them all to the edges forecast.

        `ends` is the sum of the degrees, beyond the certain, of the sources and of the targets.
        """
        series = self.calendar.series
        steps = self._steps(self.times[-1], self.calendar.target(h))
        mean, variance = self._project(min(steps, WINDOW))
        certain = self.values[:, -1] * self._accumulates
        end = np.repeat([0, 1], series.n_nodes) if series.directed else series.sides
        if end is None:
            scale = ends.sum() / mean.sum()
        else:
            scale = (ends / np.maximum(np.bincount(end, mean, 2), 1e-300))[end]
        # Where the models expect no edge at all, their errors cannot be scaled up with the total.
        usual = 1 if self._accumulates else self._factors(np.array([self.calendar.target(h)]))
        variance = variance * np.minimum(scale, 3 * usual * max(steps / WINDOW, 1)) ** 2
        return Degrees(certain + mean * scale, variance, certain)

    def expected(self, origin: int, target: int, rows: Ints) -> Floats:
        """Forecast some slots' uncertain degrees, unscaled, by models that end at an origin."""
        length = int(np.searchsorted(self.times, origin, "right"))
        if length == 0:
            return np.zeros(len(rows))
        steps = min(self._steps(self.times[length - 1], target), WINDOW)
        if length == len(self.times):
            return self._project(steps)[0][rows]
        values = self.adjusted[rows, :length]
        arima = auto_arima(values, self._starts[rows].clip(max=length - 1))
        return self._uncertain(arima.forecast(steps)[0][:, -1], values)

    @cached_property
    def by_node(self) -> Floats:
        """Each node's degrees, in and out together."""
        return self.values.reshape(-1, self.calendar.series.n_nodes, self.values.shape[1]).sum(0)

    def _project(self, steps: int) -> tuple[Floats, Floats]:
        if steps not in self._projected:
            mean, sd = (values[:, -1] for values in self.arima.forecast(steps))
            # One or two degrees say nothing of their spread, so they get a Poisson count's.
            young = len(self.times) - self._starts < 3
            poisson = np.maximum(self.adjusted[:, -1], 1) * steps
            variance = np.where(young, poisson, sd**2 / self._share_known)
            self._projected = {steps: (self._uncertain(mean, self.adjusted), variance)}
        return self._projected[steps]

    def _uncertain(self, mean: Floats, past: Floats) -> Floats:
        return np.maximum(mean - past[:, -1] * self._accumulates, 0) + 1e-9

    def _steps(self, origin: int, target: int) -> int:
        return max(len(self._working(np.arange(origin, target) + 1)), 1)

    def _factors(self, times: Ints) -> Floats:
        return np.maximum(self.calendar.season.at(times), _QUIET)

    def _working(self, times: Ints) -> Ints:
        return times[self.calendar.season.at(times) >= _QUIET]

    def _count(self) -> Floats:
        series, history = self.calendar.series, self.calendar.history
        if self._accumulates:
            pairs, snapshot = history.pairs, np.maximum(history.first_linked, self.first)
        else:
            rows = series.records.rows(self.first, len(series))
            pairs, snapshot = series.records.pairs[rows], series.records.snapshot[rows]
        width = self.calendar.last + 1 - self.first
        counts = np.zeros(series.n_nodes * (1 + series.directed) * width)
        for start in range(0, len(pairs), BLOCK):
            block = slice(start, start + BLOCK)
            for end in slots(series, pairs[block], series.n_nodes):
                np.add.at(counts, end * width + (snapshot[block] - self.first), 1.0)
        table = counts.reshape(-1, width)
        return np.cumsum(table, axis=1) if self._accumulates else table


def _interpolated(values: Floats, known: Ints) -> Floats:
    """Fill the other columns on straight lines between the known ones."""
    place = np.interp(np.arange(values.shape[1]), known, np.arange(len(known)))
    before, after = known[np.floor(place).astype(int)], known[np.ceil(place).astype(int)]
    return values[:, before] + (values[:, after] - values[:, before]) * (place % 1)
