"""From a distribution's probabilities to the rates of one period, with each node's own luck."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Mask
from netforecast.core.logistic import logit
from netforecast.fluxbalance.distribution import Distribution, expected_degrees
from netforecast.fluxbalance.ends import AMONG_KNOWN, AMONG_NEW, FROM_NEW, TO_NEW, by_end, orders
from netforecast.fluxbalance.simulate.urn import KEPT, Urn
from netforecast.pairs.history import slots
from netforecast.pairs.ranking import smallest

_SPARE_NODES = 1.1
_ASLEEP = 1e-6  # A node that sleeps is drawn on only where the others cannot hold the edges.


@dataclass(frozen=True, eq=False)
class Nodes:
    """The nodes of one simulated period.

    Attributes
    ----------
    present : of the known nodes, and then of every newcomer so far.
    active_new : the newcomers that are to have an edge.
    sleep, shock : a logistic and a normal variate for each known node.
    """

    present: Mask
    new_sides: Ints
    active_new: Mask
    sleep: Floats
    shock: Floats


@dataclass(frozen=True, eq=False)
class Rates:
    """The rates of pairs whose nodes are both present and awake.

    Sleep gives a node its chance of no edge at all, as far as its likeliest edge allows. A
    log-normal shock gives its degree the rest of its variance, beyond what the totals give.

    Attributes
    ----------
    listed, ends : each candidate's rate, and its two slots.
    propensity : by slot; an unlisted pair's rate is the product at its ends.
    awake, spread : each node's chance of being awake, and the spread of each slot's log shock.
    """

    distribution: Distribution
    listed: Floats
    ends: tuple[Ints, Ints]
    propensity: Floats
    awake: Floats
    spread: Floats

    @classmethod
    def of(cls, distribution: Distribution) -> "Rates":
        """Divide each probability by the chance that its nodes are there to be linked."""
        margins, links, series = distribution.margins, distribution.links, distribution.links.series
        mean, variance = expected_degrees(margins, links)
        present, n = np.maximum(margins.present, 1e-12), series.n_nodes
        active, rate = margins.active / present, mean.reshape(-1, n).sum(axis=0) / present
        least, awake = np.sqrt(links.sums[3].reshape(-1, n).max(axis=0) / present), np.ones(n)
        for _ in range(10):
            awake = active / np.maximum(-np.expm1(-rate / awake), 1e-12)
            awake = np.maximum(awake, least).clip(0.1, 1)
        there = np.resize(present * awake, len(mean))
        shared = margins.totals.edges.sum(axis=0).var() / max(variance.sum() / 2, 1e-9) ** 2
        spread = np.sqrt(
            np.log(np.maximum((1 + distribution.dispersion) / (1 + shared) * there, 1))
        )
        source, target = slots(series, links.pairs, n)
        chance = np.minimum(links.probabilities / there[source] / there[target], 1 - 1e-5)
        listed = -np.log1p(-chance) * (links.probabilities < 1)
        propensity = links.propensity * np.sqrt(links.rate / orders(series)) / there
        return cls(distribution, listed, (source, target), propensity, awake, spread)

    def urn(self, nodes: Nodes, counts: Ints, active_known: int) -> Urn:
        """Scale the rates by the nodes' luck, with enough awake for so many to be active."""
        margins, links = self.distribution.margins, self.distribution.links
        series, n, size = links.series, links.series.n_nodes, len(self.spread)
        rank = np.where(nodes.present[:n], nodes.sleep - logit(self.awake), np.inf)
        rank[smallest(rank, int(_SPARE_NODES * active_known))] = -1
        busy = np.exp(self.spread * (np.resize(nodes.shock, size) - self.spread / 2))
        busy *= np.resize(nodes.present[:n] * np.where(rank < 0, 1, _ASLEEP), size)
        newcomers = nodes.active_new * np.ones((2, 1))
        if series.bipartite:
            newcomers *= nodes.new_sides == np.arange(2)[:, None]
        attachment = margins.attachment / np.maximum(margins.present * self.awake, 1e-12)
        factors = np.zeros((4, 2, len(nodes.present)))
        factors[AMONG_KNOWN, :, :n] = by_end(series, self.propensity * busy)
        factors[TO_NEW, 0, :n], factors[FROM_NEW, 1, :n] = attachment * by_end(series, busy)
        factors[[FROM_NEW, AMONG_NEW], 0, n:], factors[[TO_NEW, AMONG_NEW], 1, n:] = newcomers
        rates, strata = self.listed * busy[self.ends[0]] * busy[self.ends[1]], KEPT * links.in_last
        return Urn(
            series, nodes.new_sides, margins.certain, links.pairs, rates, strata, factors, counts
        )
