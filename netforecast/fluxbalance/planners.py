"""The ways from a fit's margins to the programme: by link probabilities, or by a fixed scheme."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.links import LinkFit
from netforecast.fluxbalance.distribution import Distribution
from netforecast.fluxbalance.optimise.constraints import Constraints
from netforecast.fluxbalance.optimise.within import constrain
from netforecast.fluxbalance.schemes import SchemeLinks

if TYPE_CHECKING:
    from netforecast.fluxbalance.fit import FluxFit
    from netforecast.fluxbalance.scenario import Arrivals


class Planner(Protocol):
    """What scores the candidate edges and bounds them."""

    @property
    def link_fit(self) -> LinkFit:
        """The link model behind the forecast's probabilities."""

    def constraints(self, fit: FluxFit, h: int, arrivals: Arrivals) -> Constraints:
        """Return the programme's columns and bounds."""

    def following(self, distribution: Distribution, level: float) -> Constraints | None:
        """Return them within a scenario's own intervals; None if the planner keeps to none."""

    def describe(self) -> str:
        """Say in a sentence how the candidates are weighted."""


@dataclass(frozen=True, eq=False)
class ByProbability:
    """Maximise the expected number of true edges, within the distribution's own intervals."""

    link_fit: LinkFit
    edge_bound: bool

    def constraints(self, fit: FluxFit, h: int, arrivals: Arrivals) -> Constraints:
        return self.following(fit.distribution(h, arrivals), fit.level)

    def following(self, distribution: Distribution, level: float) -> Constraints:
        links = distribution.links

        def rescore(pairs: Pairs, chance: Floats) -> Floats:
            return np.maximum(np.nan_to_num(chance, nan=links.background), 1e-12)

        scores = np.maximum(links.probabilities, 1e-12) * (links.probabilities > 0)
        return constrain(distribution.margins, links.pairs, scores, rescore, level, self.edge_bound)

    def describe(self) -> str:
        return "Candidate edges are weighted by their probabilities."


@dataclass(frozen=True, eq=False)
class ByScheme:
    """The classical method: fixed weights, and degree bounds from ARIMA alone."""

    link_fit: SchemeLinks
    edge_bound: bool

    def constraints(self, fit: FluxFit, h: int, arrivals: Arrivals) -> Constraints:
        scheme, pairs = self.link_fit, self.link_fit.candidates(h)
        margins, scores = fit.margins(h, arrivals), scheme.score(pairs, h)
        return constrain(margins, pairs, scores, scheme.score_unseen, fit.level, self.edge_bound)

    def following(self, distribution: Distribution, level: float) -> Constraints:
        scheme, margins, links = self.link_fit, distribution.margins, distribution.links
        scores = scheme.score(links.pairs, margins.h) * (links.probabilities > 0)
        return constrain(margins, links.pairs, scores, scheme.score_unseen, level, self.edge_bound)

    def describe(self) -> str:
        return f"Candidate edges are weighted by {self.link_fit.model!r}."
