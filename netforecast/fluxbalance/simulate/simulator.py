"""Draws from the predictive distribution: totals, then nodes, then edges, shape and amounts."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.logistic import logit
from netforecast.data.keys import locate, unpack
from netforecast.fluxbalance.distribution import Distribution, expected_degrees
from netforecast.fluxbalance.ends import AMONG_KNOWN, AMONG_NEW, FROM_NEW, TO_NEW, by_end, orders
from netforecast.fluxbalance.simulate.graph import ACTIVE, ACTIVE_NEW, Graph
from netforecast.fluxbalance.simulate.shape import Shape
from netforecast.fluxbalance.simulate.steering import KEPT, Urn, steer
from netforecast.fluxbalance.weights import Weights
from netforecast.pairs.history import slots
from netforecast.pairs.ranking import smallest
from netforecast.timeseries.outcomes import OUTCOMES, whole

_BANDS = np.arange(-12.0, 7.0)
_PILOT_ROUNDS, _PILOT_EDGES, _PILOT_DRAWS = 4, 10_000, (2, 10)
_PILOT_PRIOR = 5.0
_SPARE_NODES = 1.1


@dataclass(frozen=True, eq=False)
class Draw:
    """One future graph, in codes."""

    new_sides: Ints
    nodes: Ints
    edges: Pairs
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Sizes:
    """One outcome of the totals, in whole numbers; `edges` has an entry for each stratum."""

    outcome: int
    staying: int
    new: int
    active: Ints
    edges: Ints


class Simulator:
    """Draws whole graphs whose edges come as often as their probabilities say.

    Totals that vary, nodes that have good and bad periods, and steering all bend those
    frequencies. A few pilot draws measure by how much, and the rates are corrected in advance.
    """

    def __init__(self, distribution: Distribution, weights: Weights | None, seed: int) -> None:
        self.distribution, self.weights, self._seed = distribution, weights, seed
        margins, links, totals = (
            distribution.margins,
            distribution.links,
            distribution.margins.totals,
        )
        self.series = links.series
        self.shape = Shape.fit(margins.calendar, margins.h)
        self._strata = np.where(links.in_last, KEPT, AMONG_KNOWN)
        self._ends = slots(self.series, links.pairs, self.series.n_nodes)
        self._awake, self._shocks = _node_shocks(distribution)
        there = np.resize(np.maximum(margins.present * self._awake, 1e-12), len(self._shocks))
        chance = links.probabilities / there[self._ends[0]] / there[self._ends[1]]
        self._rates = -np.log1p(-np.minimum(chance, 1 - 1e-5)) * (links.probabilities < 1)
        self._propensity = links.propensity * np.sqrt(links.rate / orders(self.series)) / there
        self._there = there

        edges = np.vstack([totals.edges[1:], totals.edges[:1] - totals.kept, totals.kept])
        self._edges = np.diff(whole(edges.cumsum(axis=0)), axis=0, prepend=0)[[3, 0, 1, 2, 4]]
        self._nodes = whole(np.array([totals.population.new, totals.outcomes()["nodes"]]))
        self._active = whole(np.array([totals.active[1], totals.active.sum(axis=0)]))
        self.shape = self.shape.at_least(*self._independent_shape())
        self._calibrate()

    def draw(self, number: int) -> Draw:
        """Draw the graph of this number, which no other draw affects."""
        random = np.random.default_rng([self._seed, number])
        sizes = self.sizes(int(random.integers(OUTCOMES)))
        present = self.present(sizes, random)
        urn = self.urn(sizes, present, random)
        return self.finished(urn, sizes, present, self.edges(urn, sizes, random), random)

    def sizes(self, outcome: int) -> Sizes:
        """Return one outcome of the totals."""
        (new, nodes), (active_new, active) = self._nodes[:, outcome], self._active[:, outcome]
        edges = np.maximum(self._edges[:, outcome], 0).astype(np.int64)
        return Sizes(
            outcome,
            int(nodes - new),
            int(new),
            np.array([active - active_new, active_new], int),
            edges,
        )

    def present(self, sizes: Sizes, random: np.random.Generator) -> Mask:
        """Draw so many known nodes by Pareto sampling, which keeps to their probabilities."""
        chance = self.distribution.margins.present
        rank = random.logistic(size=len(chance)) - logit(chance)
        present = chance == 1
        present[smallest(rank, sizes.staying)] = True
        return present & (chance > 0)

    def urn(
        self, sizes: Sizes, present: Mask, random: np.random.Generator, shocks: float = 1
    ) -> Urn:
        """Draw how busy each node is, and scale the rates of its pairs by that."""
        series, margins, n = self.series, self.distribution.margins, self.series.n_nodes
        population, slots_ = margins.totals.population, len(self._shocks)
        # A node that sleeps is drawn on only where the others cannot hold the edges.
        rank = np.where(present, random.logistic(size=n) - logit(self._awake), np.inf)
        rank[smallest(rank, int(_SPARE_NODES * sizes.active[0]))] = -1
        awake = present * np.where(rank < 0, 1, 1e-6)
        spread = shocks * self._shocks
        busy = np.exp(spread * (np.resize(random.normal(size=n), slots_) - spread / 2))
        busy *= np.resize(awake, slots_)
        new_sides = population.sides_of(sizes.new)
        newcomers = np.zeros((2, sizes.new))
        newcomers[:, random.permutation(sizes.new)[: max(sizes.active[1], 1)]] = 1
        if series.bipartite:
            newcomers *= new_sides == np.arange(2)[:, None]
        attachment = margins.attachment * by_end(series, busy / self._there)
        factors = np.zeros((4, 2, n + sizes.new))
        factors[AMONG_KNOWN, :, :n] = by_end(series, self._propensity * busy)
        factors[TO_NEW, 0, :n], factors[FROM_NEW, 1, :n] = attachment
        factors[[FROM_NEW, AMONG_NEW], 0, n:], factors[[TO_NEW, AMONG_NEW], 1, n:] = newcomers
        rates = self._rates * busy[self._ends[0]] * busy[self._ends[1]]
        pairs, apart = self.distribution.links.pairs, np.zeros(len(rates), bool)
        return Urn(
            series,
            new_sides,
            margins.certain,
            pairs,
            rates,
            self._strata,
            factors,
            sizes.edges,
            apart,
        )

    def edges(self, urn: Urn, sizes: Sizes, random: np.random.Generator) -> Pairs:
        """Draw the uncertain edges, and steer them to the active nodes and to a drawn shape."""
        edges, scales = urn.draw(random)
        if len(edges) < 2:
            return edges
        targets = np.full(len(self.shape.base), np.nan)
        if self.shape.scaling is not None:
            targets = self.shape.draw(sizes.edges.sum(), sizes.active.sum(), random)
        targets[[ACTIVE, ACTIVE_NEW]] = sizes.active
        return steer(urn, edges, scales, targets, self.shape.groups, random)

    def finished(
        self, urn: Urn, sizes: Sizes, present: Mask, edges: Pairs, random: np.random.Generator
    ) -> Draw:
        """Add the certain edges and any amounts, scaled to the total of the same outcome."""
        edges = np.sort(np.concatenate([urn.certain, edges]))
        nodes = np.flatnonzero(np.r_[present, np.ones(sizes.new, bool)])
        if self.weights is None:
            return Draw(urn.new_sides, nodes, edges, None)
        amounts, total = self.weights.amounts, self.weights.total[sizes.outcome]
        held = amounts.held(edges)
        added = amounts.quantiles(edges, [random.random(len(edges))])[0] - held
        added *= max(total - held.sum(), 0) / (added.sum() or 1)
        return Draw(urn.new_sides, nodes, edges, held + added)

    def _independent_shape(self) -> tuple[Floats, float]:
        """Measure a graph of the mean size whose nodes have no shocks, and count its edges."""
        size, random = self._edges.sum(axis=0), np.random.default_rng(0)
        sizes = self.sizes(int(np.abs(size - size.mean()).argmin()))
        urn = self.urn(sizes, self.present(sizes, random), random, shocks=0)
        edges = np.concatenate([urn.certain, urn.draw(random)[0]])
        n = self.series.n_nodes + sizes.new
        return Graph.empty(n, n, self.shape.groups, len(edges)).add(edges), sizes.edges.sum()

    def _calibrate(self) -> None:
        """Correct the rates, in bands of the probability, by Robbins and Monro's method."""
        links, totals = self.distribution.links, self.distribution.margins.totals
        chance = np.where(links.probabilities < 1, links.probabilities, 0)
        band = logit(chance).clip(_BANDS[0], _BANDS[-1] - 1e-9) - _BANDS[0]
        cell, part = np.divmod(band + len(_BANDS) * links.in_last, 1)
        cell, cells = cell.astype(int), 2 * len(_BANDS)

        def by_cell(rows: Ints | slice, values: Floats | float) -> Floats:
            below = np.bincount(cell[rows], values * (1 - part[rows]), cells)
            return below + np.bincount(cell[rows] + 1, values * part[rows], cells)

        expected, pairs = by_cell(slice(None), chance), by_cell(slice(None), chance > 0)
        size = totals.edges.sum(axis=0)
        draws = int(np.clip(_PILOT_EDGES / max(size.mean(), 1), *_PILOT_DRAWS))
        ranked = np.argsort(size, kind="stable")[
            ((np.arange(draws) + 0.5) * OUTCOMES / draws).astype(int)
        ]
        for round_ in range(_PILOT_ROUNDS if chance.any() else 0):
            seen, unlisted = np.zeros(cells), 0
            for outcome in ranked.tolist():
                random, sizes = np.random.default_rng([round_, outcome]), self.sizes(outcome)
                edges = self.edges(
                    self.urn(sizes, self.present(sizes, random), random), sizes, random
                )
                rows, listed = locate(
                    edges[np.maximum(*unpack(edges)) < self.series.n_nodes], links.pairs
                )
                seen, unlisted = seen + by_cell(rows[listed], 1.0), unlisted + (~listed).sum()
            # The pilots' totals are a small sample; only how they are shared out is judged.
            got = np.array([seen[: cells // 2].sum() + unlisted, seen[cells // 2 :].sum()])
            due = np.array(
                [expected[: cells // 2].sum() + links.unlisted, expected[cells // 2 :].sum()]
            )
            share = np.repeat(got / np.maximum(due * draws, 1e-9), cells // 2)
            rate = _mean_rate(seen, pairs * draws)
            wanted = _mean_rate(np.minimum(expected * share, pairs) * draws, pairs * draws)
            step = np.log(wanted / rate).clip(-1, 1) * 2 / (round_ + 2)
            self._rates = self._rates * np.exp(step[cell] * (1 - part) + step[cell + 1] * part)
            ratio = (links.unlisted * draws * share[0] + _PILOT_PRIOR) / (unlisted + _PILOT_PRIOR)
            self._propensity = self._propensity * np.clip(ratio, 0.3, 3) ** (1 / (round_ + 2))


def _mean_rate(edges: Floats, pairs: Floats) -> Floats:
    """Return the rate that gives so many edges on so many pairs, shrunk where they are few."""
    return -np.log1p(-(edges + _PILOT_PRIOR) / (pairs + 2 * _PILOT_PRIOR))


def _node_shocks(distribution: Distribution) -> tuple[Floats, Floats]:
    """Return each node's chance of being awake, and the spread of each slot's log rate.

    Sleep gives a node its chance of no edge at all, as far as its likeliest edge allows. The
    log-normal shock gives its degree the rest of its variance, beyond what the totals give.
    """
    margins, links, n = distribution.margins, distribution.links, distribution.links.series.n_nodes
    mean, variance = expected_degrees(margins, links)
    present = np.maximum(margins.present, 1e-12)
    active, rate = margins.active / present, mean.reshape(-1, n).sum(axis=0) / present
    likeliest, awake = links.sums[3].reshape(-1, n).max(axis=0) / present, np.ones(n)
    for _ in range(10):
        awake = np.minimum(active / np.maximum(-np.expm1(-rate / awake), 1e-12), 1)
        awake = np.maximum(awake, np.sqrt(likeliest).clip(0.1, 1))
    edges = margins.totals.edges.sum(axis=0)
    shared = edges.var() / max(variance.sum() / 2, 1e-9) ** 2
    own = (1 + distribution.dispersion) / (1 + shared) * np.resize(awake * present, len(mean))
    return awake, np.sqrt(np.log(np.maximum(own, 1)))
