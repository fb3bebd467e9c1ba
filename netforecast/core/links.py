"""The link protocol, by which any model reaches the programme and the evaluator."""

from abc import ABC, abstractmethod

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calibration import Calibration, background_rate, calibrate
from netforecast.core.forecast import LinkForecast
from netforecast.core.model import Model, check_horizon
from netforecast.data.description import collapse_warning
from netforecast.data.keys import contains, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.presentation import Presentable, Summary


class LinkFit(Presentable, ABC):
    """A fitted link model. Subclasses give `candidates` and `score`; the rest follows."""

    scores_any_pair = False
    """Whether a pair outside the candidates gets its own probability, not the background."""

    def __init__(self, model: Model, series: GraphSeries) -> None:
        self.model = model
        self.series = series

    @abstractmethod
    def candidates(self, h: int) -> Pairs:
        """Return the sorted pairs of known nodes worth listing for h periods ahead."""

    @abstractmethod
    def score(self, pairs: Pairs, h: int) -> Floats:
        """Return a non-negative score for each pair, higher where a link is likelier."""

    def calibration(self, h: int) -> Calibration:
        """Learn what the scores mean by forecasting the last snapshot from h periods before.

        A series too short for that is forecast from as far back as the model can be fitted.
        """
        series = self.series
        last = series.last_recorded
        earlier, lead = self._held_back(last, h)
        pairs = earlier.candidates(lead)
        edges = series.edges_at(last).pairs
        known = earlier.series.n_nodes
        linked = contains(edges, pairs)
        unlisted_links = int((np.maximum(*unpack(edges)) < known).sum() - linked.sum())
        background = background_rate(unlisted_links, series.count_pairs(known) - len(pairs))
        return calibrate(earlier.score(pairs, lead), linked, background)

    def _held_back(self, last: int, h: int) -> tuple["LinkFit", int]:
        for lead in range(min(h, last), 0, -1):
            try:
                return self.model.fit(self.series[: last + 1 - lead]), lead
            except DataError:
                continue
        return self, h

    def forecast(self, h: int = 1) -> LinkForecast:
        """Forecast the links among known nodes, h periods after the last snapshot."""
        check_horizon(h)
        return LinkForecast(self, h)

    def summary(self) -> Summary:
        """Name the model and the data that it was fitted to."""
        series = self.series
        return Summary(
            repr(self.model),
            [
                f"Fitted to {len(series):,} snapshots of {series.n_nodes:,} nodes, "
                f"from {series.times[0]} through {series.times[-1]}.",
                *collapse_warning(series),
            ],
        )
