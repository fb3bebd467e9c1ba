"""The amounts of a weighted forecast: each edge's own, and their sums at nodes and in all."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaincinv, ndtr, ndtri

from netforecast.arrays import Floats, Pairs
from netforecast.data.keys import lookup, span, unpack
from netforecast.fluxbalance.distribution import Distribution
from netforecast.fluxbalance.margins.amounts import Amounts
from netforecast.fluxbalance.margins.model import MarginModels
from netforecast.fluxbalance.margins.total import Total
from netforecast.pairs.history import node_sums
from netforecast.timeseries.outcomes import INDEPENDENT, with_mean

_LEAST_SHARE = 0.5
_COUNTS_A_PERIOD = 1e4
_NODE_CORRELATION, _MOST_DISSENT = 0.15, 0.2


@dataclass(frozen=True, eq=False)
class Factors:
    """What multiplies the amounts of some sorted pairs, and of each node; newcomers' comes last."""

    pairs: Pairs
    by_pair: Floats
    by_node: Floats

    def __call__(self, pairs: Pairs) -> Floats:
        source, target = (self.by_node.take(end, mode="clip") for end in unpack(pairs))
        return lookup(pairs, self.pairs, self.by_pair, 1) * source * target


@dataclass(frozen=True, eq=False)
class Weights:
    """The distribution of the amounts. The mean of their total is the sum of their means.

    Attributes
    ----------
    scale : in a cumulative series, what makes the pairs' additions add up to the total's; else 1.
    usual_added : with no scenario, the outcomes of the sum of all weights not yet held.
    """

    amounts: Amounts
    distribution: Distribution
    scale: float
    usual_added: Floats
    factors: Factors | None = None

    @classmethod
    def of(cls, models: MarginModels, usual: Distribution) -> "Weights":
        """Forecast the amounts of a weighted series, given the distribution with no scenario."""
        calendar, h = models.calendar, usual.margins.h
        series, both = calendar.source, (calendar.source.records, calendar.series.records)
        # The one has a collapse's amounts, and the other those that were imputed.
        sums = np.max([np.bincount(r.snapshot, r.weights, len(series)) for r in both], axis=0)
        # Weights come in any unit, and the model is meant for counts.
        unit = np.median(sums[sums > 0]) / _COUNTS_A_PERIOD if sums.any() else 1.0
        added = unit * Total(calendar, sums / unit, series.cumulative).forecast(h, models.edges, 4)
        amounts, scale = models.amounts(h), 1.0
        summed = cls(amounts, usual, 1, added)._mean_added
        if series.cumulative:
            # Additions are small beside what is held, and their total is known better than each.
            scale = added.mean() / (summed or 1)
        elif summed and added.any():
            # The total's own model gives the spread, and its dissent from the sum adds to that.
            dissent = min(abs(np.log(added.mean() / summed)), _MOST_DISSENT)
            added = added * np.exp(dissent * INDEPENDENT[5])
        return cls(amounts, usual, scale, added)

    def times(self, factors: Factors) -> "Weights":
        """Multiply each pair's amount by a factor."""
        return replace(self, amounts=self.amounts.times(factors), factors=factors)

    @cached_property
    def added(self) -> Floats:
        """The outcomes of the sum of all weights not yet held, in step with the other totals'."""
        totals, added = self.distribution.margins.totals, self.usual_added
        # However low the total falls, an outcome's edges weigh something.
        edges = totals.edges.sum(axis=0)
        added = np.maximum(added, _LEAST_SHARE * with_mean(edges, added.mean()) * edges.any())
        return added * np.minimum(totals.certain + edges, 1)

    @cached_property
    def total(self) -> Floats:
        """The outcomes of the sum of all weights."""
        links = self.distribution.links
        held = links.probabilities @ self.amounts.held(links.pairs)
        return with_mean(self.added, self._mean_added) + held

    def mean(self, pairs: Pairs) -> Floats:
        """Return each pair's mean weight, if it is an edge."""
        held = self.amounts.held(pairs)
        return held + (self.amounts.moments(pairs)[0] - held) * self.scale

    def draw(
        self, outcome: int, edges: Pairs, levels: Floats, random: np.random.Generator
    ) -> Floats:
        """Give each edge a quantile of its weight, scaled to the total of the same outcome.

        `levels` are the edges' own luck. A Gaussian copula adds the luck of each of their nodes.
        """
        luck, (source, target) = random.normal(size=(2, span(edges))), unpack(edges)
        shared = luck[0, source] + luck[int(self.distribution.links.series.directed), target]
        own = np.sqrt(1 - 2 * _NODE_CORRELATION) * ndtri(levels)
        levels, held = ndtr(own + np.sqrt(_NODE_CORRELATION) * shared), self.amounts.held(edges)
        added = self.amounts.quantiles(edges, [levels], given_index=True)[0] - held
        return held + added * max(self.total[outcome] - held.sum(), 0) / (added.sum() or 1)

    def strengths(self, other_edges: Floats, level: float) -> Floats:
        """Return each node's expected total and its interval, given its edges off the candidates.

        A total is taken to be gamma. Its flows are a little correlated, and move with the sum.
        """
        links, n, amounts = self.distribution.links, len(other_edges), self.amounts
        pairs, chance = np.r_[links.pairs, amounts.pair_without_a_past], links.probabilities
        (means, variances), held = amounts.moments(pairs), amounts.held(pairs)
        variances *= ((means - held) * self.scale / np.maximum(means, 1e-300)) ** 2
        means = (means - held) * self.scale
        own = chance * variances[:-1] + chance * (1 - chance) * means[:-1] ** 2
        mean, variance, spread, sure = (
            node_sums(links.pairs, n, values)
            for values in (chance * means[:-1], own, np.sqrt(own * chance), chance * held[:-1])
        )
        factor = self._node_factors(n)
        mean = mean + other_edges * factor * means[-1]
        variance = variance + other_edges * factor**2 * (variances[-1] + means[-1] ** 2)
        shared = self.added.var() / max(self.added.mean() ** 2, 1e-300)
        variance += _NODE_CORRELATION * spread**2 + shared * mean**2
        shape = np.clip(mean**2 / np.maximum(variance, 1e-300), 1e-6, 1e12)
        ends = gammaincinv(shape, [[(1 - level) / 2], [(1 + level) / 2]]) / shape * mean
        return sure + np.vstack([mean, np.rint(ends) if amounts.are_whole else ends])

    @cached_property
    def expected(self) -> Floats:
        """The expected weight of each candidate, zeros included."""
        links = self.distribution.links
        return links.probabilities * self.mean(links.pairs)

    @cached_property
    def additions(self) -> Floats:
        """The same, less what a cumulative series already holds."""
        links = self.distribution.links
        return np.maximum(self.expected - links.probabilities * self.amounts.held(links.pairs), 0)

    @cached_property
    def _mean_added(self) -> float:
        links, margins = self.distribution.links, self.distribution.margins
        others = margins.totals.outcomes()["edges"].mean() - links.probabilities.sum()
        at_nodes = (margins.degrees.mean - links.sums[0]).reshape(-1, links.series.n_nodes).sum(0)
        others += at_nodes @ (self._node_factors(len(at_nodes)) - 1)
        each = self.mean(self.amounts.pair_without_a_past)[0]
        return float(self.additions.sum() + max(others, 0) * each)

    def _node_factors(self, n: int) -> Floats:
        if self.factors is None:
            return np.ones(n)
        return self.factors.by_node.take(np.arange(n), mode="clip")
