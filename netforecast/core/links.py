"""The link protocol, by which any model reaches the programme and the evaluator."""

from abc import ABC, abstractmethod
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.calibration import Calibration, background_rate, calibrate
from netforecast.core.examples import chance_present, closest_examples
from netforecast.core.forecast import LinkForecast
from netforecast.core.model import Fit, Model, check_horizon
from netforecast.data.description import collapse_warning
from netforecast.data.keys import contains, union, unpack
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError
from netforecast.presentation import Summary


class LinkFit(Fit, ABC):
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

    @cached_property
    def calendar(self) -> Calendar:
        """The series' outages and cycles."""
        return Calendar.of(self.series)

    def calibration(self, h: int) -> Calibration:
        """Learn what the scores mean from one past forecast, the most like the one asked for.

        Only the pairs then at risk count; in a cumulative series, those not yet linked.
        """
        series = self.calendar.series
        earlier, lead, target = self._held_back(h)
        risk = RiskSet(series, target, earlier.series.n_nodes)
        held = union(earlier.series.records.pairs if series.cumulative else np.zeros(0, np.int64))
        pairs, edges = earlier.candidates(lead), self.calendar.edges(target)
        pairs = pairs[risk.contains(pairs) & ~contains(held, pairs)]
        linked = contains(edges, pairs)
        links = int(risk.contains(edges[np.maximum(*unpack(edges)) < risk.known]).sum()) - len(held)
        background = background_rate(links - linked.sum(), risk.size - len(held) - len(pairs))
        # Links do not multiply with the pairs that later nodes add.
        background *= series.count_pairs(risk.known) / max(series.count_pairs(series.n_nodes), 1)
        return calibrate(earlier.score(pairs, lead), linked, background)

    def _held_back(self, h: int) -> tuple["LinkFit", int, int]:
        """Return an earlier fit, a lead and its target; this fit if the series is too short."""
        for example in closest_examples(self.calendar, h):
            with suppress(DataError):
                earlier = self.model.fit(self.series[: example.origin + 1])
                return earlier, example.lead, example.target
        return self, h, self.calendar.last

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
    """A link model's forecast: its scores, calibrated, and the graph of the likeliest."""

    def __init__(self, link_fit: LinkFit, h: int) -> None:
        super().__init__(link_fit.model, link_fit.series, h)
        self.link_fit, self.scores_any_pair = link_fit, link_fit.scores_any_pair
        self._pairs = np.setdiff1d(link_fit.candidates(h), self.series.impossible, True)

    def made_by(self) -> tuple[Fit, dict[str, Any]]:
        return self.link_fit, {}

    @property
    def pairs(self) -> Pairs:
        return self._pairs

    @cached_property
    def scores(self) -> Floats:
        """The model's score of each candidate."""
        return self.link_fit.score(self.pairs, self.h)

    @cached_property
    def probabilities(self) -> Floats:
        certain = contains(self.last_edges, self.pairs) & self.series.cumulative
        return np.where(certain, 1.0, self._probabilities_of(self.pairs, self.scores))

    @cached_property
    def background(self) -> float:  # type: ignore[override]
        return self._calibration.background * float(self.chance_present.mean()) ** 2

    @property
    def expected_links(self) -> float:
        """The sum of the probabilities of all pairs of known nodes."""
        unlisted = self.series.count_pairs(self.series.n_nodes) - len(self.pairs)
        unlisted -= len(self.series.impossible)
        return float(self.probabilities.sum() + unlisted * self.background)

    @cached_property
    def chosen(self) -> Pairs:  # type: ignore[override]
        """The likeliest candidates, as many as the probabilities expect."""
        order = np.lexsort((-self.scores, -self.probabilities))
        return self.pairs[np.sort(order[: round(self.expected_links)])]

    def unlisted_probability(self, pairs: Pairs) -> Floats:
        if not self.scores_any_pair:
            return super().unlisted_probability(pairs)
        return self._probabilities_of(pairs, self.link_fit.score(pairs, self.h))

    def summary(self) -> Summary:
        """Say what was forecast, and list the likeliest links that would be new."""
        graph = super().summary()
        expected = (
            f"The probabilities of all pairs of known nodes sum to {self.expected_links:,.0f} "
            f"links, and {len(self.pairs):,} candidates are listed."
        )
        return Summary(
            graph.title,
            [*graph.sentences, expected, *collapse_warning(self.series)],
            self.likeliest_new_links(),
        )

    def _probabilities_of(self, pairs: Pairs, scores: Floats) -> Floats:
        """Calibrated scores suppose that both nodes are present, which they may not be."""
        source, target = (self.chance_present[end] for end in unpack(pairs))
        return self._calibration(scores) * source * target

    @cached_property
    def chance_present(self) -> Floats:
        return chance_present(self.link_fit.calendar, self.h)

    @cached_property
    def _calibration(self) -> Calibration:
        return self.link_fit.calibration(self.h)

    def _edge_columns(self) -> dict[str, np.ndarray]:
        rows = np.searchsorted(self.pairs, self.chosen)
        columns = {"score": self.scores, **self._link_columns()}
        return {name: column[rows] for name, column in columns.items()}
