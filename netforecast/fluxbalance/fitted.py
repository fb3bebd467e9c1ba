"""The default weights: the link learner, which is also told each node's ARIMA forecast."""

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.learner import LinkLearner
from netforecast.core.model import Model
from netforecast.fluxbalance.margins.degrees import DegreeModels
from netforecast.pairs.features import Features, by_end
from netforecast.pairs.history import slots
from netforecast.pairs.origins import Origin
from netforecast.pairs.sampling import thin

_SCALE = 0.25  # Learnt at one origin only, its slope is shrunk more than the others.
_FEWEST_REFITTED, _ONE_REFITTED_IN = 50, 16


class FittedLinks(LinkLearner):
    """Adds the log ratio of each node's ARIMA forecast to its smoothed degree.

    Models fitted to the whole series have seen what is to be learnt, and would be overrated. So
    a sample of the busier nodes' is fitted anew at the latest training origin. In all other cases
    the feature is 0.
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
        growing, last = self.calendar.history.growing, self.eventful.last
        summed = "first links, decay 0.6" if growing else "occurrence, decay 0.5"
        smoothed = origin.slot_sums[summed].astype(float)
        ratios, rows = np.zeros(len(smoothed)), np.arange(len(smoothed))
        if not smoothed.any() or (origin.t < last and origin.t < self.examples(lead)[-1].origin):
            return ratios
        through = origin.t if origin.t < last else self.calendar.last
        if origin.t < last:
            most = _FEWEST_REFITTED + len(rows) // _ONE_REFITTED_IN
            rows = thin(rows, most, np.random.default_rng(0), smoothed).pairs
        smoothed = smoothed[rows]
        # Slots are numbered among the nodes then known, and the models' among all.
        among_all = rows + (rows >= origin.n) * (self.series.n_nodes - origin.n)
        forecast = self._degrees.expected(through, origin.t + lead, among_all) + 1e-9
        found = np.log((forecast * (smoothed.sum() / forecast.sum()) + 0.5) / (smoothed + 0.5))
        # Centred, it cannot stand in for what was peculiar to its one origin.
        ratios[rows] = _SCALE * (found - np.average(found, weights=smoothed))
        return ratios
