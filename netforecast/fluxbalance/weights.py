"""The amounts of a weighted forecast: each edge's own, and their sums at nodes and in all."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaincinv

from netforecast.arrays import Floats, Pairs
from netforecast.data.keys import lookup, unpack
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
    added : the outcomes of the sum of all weights not yet held, in step with the other totals'.
    """

    amounts: Amounts
    distribution: Distribution
    scale: float
    added: Floats
    factors: Factors | None = None

    @classmethod
    def of(
        cls, models: MarginModels, distribution: Distribution, usual: Distribution | None = None
    ) -> "Weights | None":
        """Forecast the amounts, if there are any; `usual` is the distribution with no scenario."""
        calendar, h, totals = models.calendar, distribution.margins.h, distribution.margins.totals
        series, records = calendar.source, calendar.source.records
        if not series.weighted:
            return None
        sums = np.bincount(records.snapshot, records.weights, len(series))
        # Weights come in any unit, and the model is meant for counts.
        unit = np.median(sums[sums > 0]) / _COUNTS_A_PERIOD if sums.any() else 1.0
        added = unit * Total(calendar, sums / unit, series.cumulative).forecast(h, models.edges, 4)
        amounts, scale = models.amounts(h), 1.0
        summed = cls(amounts, usual or distribution, 1, added)._mean_added
        if series.cumulative:
            # Additions are small beside what is held, and their total is known better than each.
            scale = added.mean() / (summed or 1)
        elif summed and added.any():
            # The total's own model gives the spread, and its dissent from the sum adds to that.
            dissent = min(abs(np.log(added.mean() / summed)), _MOST_DISSENT)
            added = added * np.exp(dissent * INDEPENDENT[5])
        # However low the total falls, an outcome's edges weigh something.
        edges = totals.edges.sum(axis=0)
        added = np.maximum(added, _LEAST_SHARE * with_mean(edges, added.mean()) * edges.any())
        added = added * np.minimum(totals.certain + totals.edges.sum(axis=0), 1)
        return cls(amounts, distribution, scale, added)

    def times(self, factors: Factors) -> "Weights":
        """Multiply each pair's amount by a factor."""
        return replace(self, amounts=self.amounts.times(factors), factors=factors)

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
