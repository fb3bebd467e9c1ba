"""The default weights: the link learner, which is also told each node's ARIMA forecast."""

from dataclasses import replace

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.learner import LinkLearner
from netforecast.core.model import Model
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.pairs.features import Features, by_end
from netforecast.pairs.history import History, slots
from netforecast.pairs.origins import Origin

_SCALE = 0.25  # Learnt at one origin only, its slope is shrunk more than the others.


class FittedLinks(LinkLearner):
    """Adds the log ratio of each node's ARIMA forecast to its smoothed degree.

    Models fitted to the whole series have seen what is to be learnt, and would be overrated. So
    they are fitted anew at the latest training origin, and at the others the feature is 0.
    """

    def __init__(self, model: Model, degrees: DegreeModels) -> None:
        super().__init__(model, degrees.calendar)
        self._degrees = degrees
        self._latest: dict[tuple[int, int], Floats] = {}

    def features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        if (origin.t, lead) not in self._latest:
            self._latest = {(origin.t, lead): self._log_ratios(origin, lead)}
        ratios = self._latest[origin.t, lead][np.array(slots(origin.series, pairs, origin.n))]
        return super().features(origin, pairs, lead) | by_end(origin, "ARIMA forecast", *ratios)

    def _log_ratios(self, origin: Origin, lead: int) -> Floats:
        growing = self.calendar.history.growing
        summed = "first links, decay 0.6" if growing else "occurrence, decay 0.5"
        smoothed, models = origin.slot_sums[summed].astype(float), self._models_at(origin.t, lead)
        if models is None or models.calendar.history.growing != growing or not smoothed.any():
            return np.zeros(len(smoothed))
        h = origin.t + lead - models.calendar.target(0)
        forecast = models.forecast(h, np.full(2, smoothed.sum() / 2))
        ratios = np.log((forecast.mean - forecast.certain + 0.5) / (smoothed + 0.5))
        # Centred, it cannot stand in for what was peculiar to its one origin.
        return _SCALE * (ratios - np.average(ratios, weights=smoothed))

    def _models_at(self, t: int, lead: int) -> DegreeModels | None:
        if t == self.eventful.last:
            return self._degrees
        if t == self.examples(lead)[-1].origin:
            return DegreeModels(_through(self.calendar, t), "numba")
        return None


def _through(calendar: Calendar, t: int) -> Calendar:
    source, series = calendar.source[: t + 1], calendar.series[: t + 1]
    outages = calendar.outages[: t + 1]
    return replace(calendar, source=source, series=series, history=History(series), outages=outages)
