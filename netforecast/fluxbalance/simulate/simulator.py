"""Draws from the predictive distribution: totals, then nodes, then edges, shape and amounts."""

from dataclasses import dataclass, replace

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.logistic import logit
from netforecast.fluxbalance.distribution import Distribution
from netforecast.fluxbalance.simulate.graph import ACTIVE, ACTIVE_NEW
from netforecast.fluxbalance.simulate.pilot import corrected
from netforecast.fluxbalance.simulate.rates import Nodes, Rates
from netforecast.fluxbalance.simulate.shape import Shape
from netforecast.fluxbalance.simulate.steering import steered
from netforecast.fluxbalance.simulate.urn import Urn
from netforecast.fluxbalance.weights import Weights
from netforecast.pairs.ranking import smallest
from netforecast.timeseries.outcomes import OUTCOMES, whole


@dataclass(frozen=True, eq=False)
class Draw:
    """One future graph, in codes."""

    new_sides: Ints
    nodes: Ints
    edges: Pairs
    weights: Floats | None


class Simulator:
    """Draws whole graphs. Each starts from one outcome of the totals, numbered as in `Totals`.

    Attributes
    ----------
    counts : the edges of each of an urn's strata, a row an outcome.
    staying, new, active : likewise the known nodes, the newcomers, and the active of each.
    """

    def __init__(self, distribution: Distribution, weights: Weights | None, seed: int) -> None:
        self.distribution, self.weights, self._seed = distribution, weights, seed
        self.series, totals = distribution.links.series, distribution.margins.totals
        formed = np.maximum(totals.edges[0] - totals.kept, 0)
        self.counts = _whole_parts([*totals.edges[1:], formed, totals.kept])[:, [3, 0, 1, 2, 4]]
        self.new, self.staying = _whole_parts([totals.population.new, totals.population.staying]).T
        self.active = _whole_parts(list(totals.active[::-1]))[:, ::-1]
        rates = Rates.of(distribution)
        self.shape = Shape.fit(distribution.margins).at_least(*self._without_luck(rates))
        self.rates = corrected(rates, lambda *arguments: self._graph(*arguments)[1])

    def draw(self, number: int) -> Draw:
        """Draw the graph of this number, which no other draw affects."""
        random = np.random.default_rng([self._seed, number])
        outcome = int(random.integers(OUTCOMES))
        nodes, edges = self._graph(self.rates, outcome, random)
        weights = self.amounts(outcome, edges, random.random(len(edges)), random)
        return Draw(nodes.new_sides, np.flatnonzero(nodes.present), edges, weights)

    def present(self, outcome: int, luck: Floats) -> Mask:
        """Choose the known nodes by Pareto sampling, given a logistic variate for each."""
        chance = self.distribution.margins.present
        present = chance == 1
        present[smallest(luck - logit(chance), self.staying[outcome])] = True
        return present & (chance > 0)

    def edges(self, urn: Urn, outcome: int, random: np.random.Generator) -> Pairs:
        """Draw the edges, and steer them to the active nodes and to a drawn shape."""
        targets = self.shape.draw(self.counts[outcome].sum(), self.active[outcome].sum(), random)
        targets[[ACTIVE, ACTIVE_NEW]] = self.active[outcome]
        return steered(urn, targets, self.shape.groups, random)

    def amounts(
        self, outcome: int, edges: Pairs, levels: Floats, random: np.random.Generator
    ) -> Floats | None:
        """Draw the edges' weights, if they have any, given each one's own luck."""
        return None if self.weights is None else self.weights.draw(outcome, edges, levels, random)

    def _nodes(self, outcome: int, random: np.random.Generator) -> Nodes:
        n, new = self.series.n_nodes, self.new[outcome]
        present = np.r_[self.present(outcome, random.logistic(size=n)), np.ones(new, bool)]
        active_new = random.permutation(new) < max(self.active[outcome, 1], 1)
        new_sides = self.distribution.margins.totals.population.sides_of(new)
        return Nodes(present, new_sides, active_new, random.logistic(size=n), random.normal(size=n))

    def _graph(
        self, rates: Rates, outcome: int, random: np.random.Generator
    ) -> tuple[Nodes, Pairs]:
        nodes = self._nodes(outcome, random)
        urn = rates.urn(nodes, self.counts[outcome], self.active[outcome, 0])
        return nodes, self.edges(urn, outcome, random)

    def _without_luck(self, rates: Rates) -> tuple[Pairs, int]:
        """Draw and count the uncertain edges of a graph of the mean size, without shocks."""
        sizes, random = self.counts.sum(axis=1), np.random.default_rng(0)
        outcome, rates = (
            int(np.abs(sizes - sizes.mean()).argmin()),
            replace(rates, spread=0 * rates.spread),
        )
        urn = rates.urn(self._nodes(outcome, random), self.counts[outcome], self.active[outcome, 0])
        return np.concatenate([urn.certain, urn.draw(random)[0]]), sizes[outcome]


def _whole_parts(parts: list[Floats]) -> Ints:
    """Round the parts of a total so that they add up to its own rounding; a row an outcome."""
    return np.diff(whole(np.cumsum(parts, axis=0)), axis=0, prepend=0).astype(np.int64).T
