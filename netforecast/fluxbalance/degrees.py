"""ARIMA forecasts of every known node's degree, and its chance of having any edge."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from netforecast.arrays import Floats, Mask
from netforecast.core.logistic import fit_logistic
from netforecast.fluxbalance.timeline import Timeline
from netforecast.pairs.history import slots
from netforecast.timeseries.arima import auto_arima

_WINDOW = 30
_MOST_CASES = 50_000
_USUAL_OVER = 15
_OUTAGE_SPREADS = 8


@dataclass(frozen=True, eq=False)
class DegreeForecast:
    """The mean and variance of each slot's degree, and the part of it that is certain."""

    mean: Floats
    variance: Floats
    certain: Floats

    def interval(self, level: float) -> tuple[Floats, Floats]:
        """Return the whole degrees at the ends of a normal interval."""
        half = ndtri((1 + level) / 2) * np.sqrt(self.variance)
        lower = np.minimum(np.round(self.mean - half), np.floor(self.mean + 1e-6))
        upper = np.maximum(np.round(self.mean + half), np.ceil(self.mean - 1e-6))
        return np.maximum(lower, self.certain), upper


class Degrees:
    """The recent degrees of each slot, as `pairs.history.slots` numbers them, and their models.

    Attributes
    ----------
    first : the snapshot at which `values` starts.
    starts : the column of `values` at which each slot's series starts.
    """

    def __init__(self, timeline: Timeline, engine: str, whole: bool = False) -> None:
        self.timeline = timeline
        series, growing = timeline.series, timeline.history.growing
        recent = max(timeline.last + 1 - _WINDOW, 0 if growing else timeline.first)
        self.first = 0 if whole else recent
        self.values = self._count()
        self.starts = np.resize(np.maximum(series.first_seen - self.first, 0), len(self.values))
        self.factors = timeline.season.at(timeline.positions[self.first :])
        if growing:
            added = np.diff(self.values, prepend=0.0)
            self._adjusted = np.cumsum(added / self.factors, axis=1)
        else:
            self._adjusted = self.values / self.factors
        self.arima = auto_arima(self._adjusted, self.starts, engine)

    def forecast(self, h: int) -> DegreeForecast:
        """Forecast each degree by its own ARIMA model, with the season put back."""
        timeline, steps = self.timeline, self.timeline.steps(h)
        mean, sd = (values[:, -1] for values in self.arima.forecast(steps))
        factors = timeline.season.at(timeline.positions[-1] + 1 + np.arange(steps))
        if timeline.history.growing:
            certain, factor = self.values[:, -1], factors.mean()
            mean = mean - self._adjusted[:, -1]
        else:
            certain, factor = np.zeros(len(mean)), factors[-1]
        expected = np.maximum(mean, 0) * factor
        # One or two degrees say nothing of their spread, so they get a Poisson count's.
        young = self.values.shape[1] - self.starts < 3
        variance = np.where(young, np.maximum(self.values[:, -1], 1) * steps, sd**2) * factor**2
        return DegreeForecast(certain + expected, variance, certain)

    @cached_property
    def by_node(self) -> Floats:
        """Each node's degrees, in and out together."""
        return self.values.reshape(-1, self.timeline.series.n_nodes, self.values.shape[1]).sum(0)

    def chance_active(self, h: int) -> Floats:
        """Regress having an edge on a node's own past, and return each node's probability."""
        timeline, degrees = self.timeline, self.by_node
        lead, last = timeline.lead(h), degrees.shape[1] - 1
        times = [t - self.first for t in timeline.origins(h) if t >= self.first]
        times = [t for t in times if self._ordinary[t + lead]] or times
        features, outcomes = [self._activity_features(last, h)[:, :0]], [np.zeros(0, bool)]
        for t in times:
            known = timeline.series.known_at(t + self.first)
            stride = known * len(times) // _MOST_CASES + 1
            features.append(self._activity_features(t, h, slice(0, known, stride)))
            outcomes.append(degrees[:known:stride, t + lead] > 0)
        model = fit_logistic(np.hstack(features), np.concatenate(outcomes))
        chance = model.predict(self._activity_features(last, h))
        return np.where(degrees[:, -1] > 0, 1.0, chance) if timeline.history.growing else chance

    @cached_property
    def _ordinary(self) -> Mask:
        """The snapshots that are no outage, which would pass for every node's departure."""
        active = (self.by_node > 0).sum(axis=0) / self.factors
        usual = np.median(active[-_USUAL_OVER:])
        spread = np.median(np.abs(active[-_USUAL_OVER:] - usual))
        ordinary = active >= min(usual - _OUTAGE_SPREADS * spread, 0.95 * usual)
        return ordinary | self.timeline.history.growing

    def _activity_features(self, t: int, h: int, nodes: slice = slice(None)) -> Floats:
        times = np.flatnonzero(self._ordinary[: t + 1])
        degrees = self.by_node[nodes][:, times if len(times) else [t]]
        active = (degrees > 0).astype(float)
        ages = np.arange(degrees.shape[1])[::-1]
        short, long = (decay**ages / (decay**ages).sum() for decay in (0.6, 0.9))
        in_phase = self.by_node[nodes, max(t - self.timeline.cycle_back(h), 0)] > 0
        return np.array(
            [
                active[:, -1],
                in_phase * (self.timeline.season.length > 1),
                np.log1p(degrees[:, -1]),
                np.log(degrees @ long + 0.05),
                active @ short,
                np.log(1.02 - active @ long),
            ]
        )

    def _count(self) -> Floats:
        series, history = self.timeline.series, self.timeline.history
        if history.growing:
            pairs, snapshot = history.pairs, np.maximum(history.first_linked, self.first)
        else:
            rows = series.records.rows(self.first, len(series))
            pairs, snapshot = series.records.pairs[rows], series.records.snapshot[rows]
        shape = series.n_nodes * (1 + series.directed), len(series) - self.first
        cells = [
            end * shape[1] + snapshot - self.first for end in slots(series, pairs, series.n_nodes)
        ]
        counts = np.bincount(np.concatenate(cells), minlength=shape[0] * shape[1]).reshape(shape)
        return (np.cumsum(counts, axis=1) if history.growing else counts).astype(float)
