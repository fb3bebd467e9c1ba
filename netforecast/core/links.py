"""The link protocol, by which any model reaches the programme and the evaluator."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calibration import Calibration, background_rate, calibrate
from netforecast.core.forecast import LinkForecast
from netforecast.core.labels import can_link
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

    def forecast(self, h: int = 1) -> "ScoredForecast":
        """Forecast the links among known nodes, h periods after the last snapshot."""
        check_horizon(h)
        return ScoredForecast(self, h)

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


class ScoredForecast(LinkForecast):
    """A link model's forecast: its scores, calibrated, and the graph of the best scored."""

    def __init__(self, link_fit: LinkFit, h: int) -> None:
        super().__init__(link_fit.model, link_fit.series, h)
        self.link_fit, self.scores_any_pair = link_fit, link_fit.scores_any_pair
        self._pairs = link_fit.candidates(h)

    @property
    def pairs(self) -> Pairs:
        return self._pairs

    @cached_property
    def scores(self) -> Floats:
        """The model's score of each candidate."""
        return self.link_fit.score(self.pairs, self.h)

    @cached_property
    def probabilities(self) -> Floats:
        return self._calibration(self.scores)

    @property
    def background(self) -> float:
        return self._calibration.background

    @cached_property
    def chosen(self) -> Pairs:  # type: ignore[override]
        """The best-scored candidates, as many as the last snapshot has edges."""
        best = np.argsort(-self.scores, kind="stable")[: len(self.last_edges)]
        return self.pairs[np.sort(best)]

    def probability_by_code(self, pairs: Pairs) -> Floats:
        result = super().probability_by_code(pairs)
        if self.scores_any_pair:
            unlisted = ~contains(self.pairs, pairs) & can_link(self.series, pairs)
            result[unlisted] = self._calibration(self.link_fit.score(pairs[unlisted], self.h))
        return result

    def summary(self) -> Summary:
        """Say what was forecast, and list the likeliest links that would be new."""
        graph = super().summary()
        listed = (
            f"{len(self.pairs):,} candidate pairs of known nodes have their own probability, "
            f"and are expected to hold {self.probabilities.sum():,.0f} links."
        )
        return Summary(
            graph.title,
            [*graph.sentences, listed, *collapse_warning(self.series)],
            self.likeliest_new_links(),
        )

    @cached_property
    def _calibration(self) -> Calibration:
        return self.link_fit.calibration(self.h)

    def _edge_columns(self) -> dict[str, np.ndarray]:
        rows = np.searchsorted(self.pairs, self.chosen)
        columns = {"score": self.scores, **self._link_columns()}
        return {name: column[rows] for name, column in columns.items()}
