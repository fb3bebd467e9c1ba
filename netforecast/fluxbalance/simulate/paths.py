"""Joint futures: each step is a draw at its own horizon, coupled to the steps before it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri

from netforecast.arrays import Floats, Mask, Pairs
from netforecast.core.logistic import expit, logit
from netforecast.data.keys import contains, locate, lookup, union, unpack
from netforecast.fluxbalance.ends import edge_kinds
from netforecast.fluxbalance.margins.model import MarginModels
from netforecast.fluxbalance.margins.persistence import overlap_factor
from netforecast.fluxbalance.raking import shift_to_total
from netforecast.fluxbalance.simulate.rates import Nodes
from netforecast.fluxbalance.simulate.simulator import Draw, Simulator
from netforecast.fluxbalance.simulate.urn import STRATA, Urn
from netforecast.pairs.ranking import smallest
from netforecast.timeseries.outcomes import INDEPENDENT, OUTCOMES

_LUCK_KEPT = 0.6
_LAPSE = 0.5
_LEAST_SHARE = 0.05
_NORMAL = ndtri((np.arange(OUTCOMES) + 0.5) / OUTCOMES)


@dataclass(frozen=True, eq=False)
class _Past:
    """A path so far.

    Attributes
    ----------
    linked, idle : the sorted pairs that it has linked, and the steps since each last was.
    first : those that its latest step linked for the first time ever.
    levels : the quantile of its weight that each of that step's edges got.
    """

    draw: Draw
    nodes: Nodes
    linked: Pairs
    idle: Floats
    first: Pairs
    levels: Floats


class PathSimulator:
    """Draws sequences of graphs whose edges last, and whose totals wander, as in the past."""

    def __init__(self, models: MarginModels, steps: list[Simulator], seed: int) -> None:
        self.series, self._steps, self._seed = steps[0].series, steps, seed
        self._persistence, self._history = models.persistence, models.calendar.history
        self._kept, self._recurring = models.persistence.one_step_shares()
        self._survival = models.survival
        totals = models.edges, models.presence.arrivals
        self._carry = [[total.carry(h) for total in totals] for h in range(1, len(steps) + 1)]
        # Each outcome's normal scores: of its edges, and of what else moves its arrivals.
        self._scores = [
            _NORMAL[
                np.argsort(np.argsort([step.counts.sum(axis=1), INDEPENDENT[0]], kind="stable"))
            ]
            for step in steps
        ]

    def draw(self, number: int) -> list[Draw]:
        """Draw the path of this number, which no other draw affects."""
        random, n = np.random.default_rng([self._seed, number]), self.series.n_nodes
        none, nobody = np.zeros(0, np.int64), np.zeros(0, bool)
        nodes = Nodes(
            np.ones(n, bool), none, nobody, random.logistic(size=n), random.normal(size=n)
        )
        past = _Past(Draw(none, none, none, None), nodes, none, np.zeros(0), none, np.zeros(0))
        staying, scores, path = random.logistic(size=n), np.zeros(2), []
        for h, (step, carry) in enumerate(zip(self._steps, np.array(self._carry), strict=True)):
            scores = carry * scores + np.sqrt(1 - carry**2) * random.normal(size=2)
            outcome = int(((self._scores[h] - scores[:, None]) ** 2).sum(axis=0).argmin())
            nodes = self._nodes(step, outcome, step.present(outcome, staying), past.nodes, random)
            urn = step.rates.urn(nodes, step.counts[outcome], step.active[outcome, 0])
            if h > 0:
                urn = self._coupled(urn, nodes, past, self._steps[h - 1], step, random)
            past = self._extended(
                past, step, outcome, nodes, step.edges(urn, outcome, random), random
            )
            path.append(past.draw)
        return path

    def _nodes(
        self, step: Simulator, outcome: int, known: Mask, before: Nodes, random: np.random.Generator
    ) -> Nodes:
        """Keep the earlier newcomers that stay, add fresh ones, and renew some nodes' luck."""
        n, wanted = len(known), step.new[outcome]
        stay = before.present[n:] & (random.random(len(before.new_sides)) < self._survival)
        present = np.r_[stay, np.ones(max(wanted - stay.sum(), 0), bool)]
        # The fresh come first among the active, and then those that were active before.
        rank = (
            random.random(len(present))
            + np.r_[2 - before.active_new, np.zeros(len(present) - len(stay))]
        )
        active = np.zeros(len(present), bool)
        active[smallest(rank + 9 * ~present, max(step.active[outcome, 1], 1))] = True
        if self._persistence.lasts:
            active[: len(stay)] |= before.active_new
        sides = step.distribution.margins.totals.population.sides_of(len(present))
        kept = random.random(n) < _LUCK_KEPT
        sleep = np.where(kept, before.sleep, random.logistic(size=n))
        shock = np.where(kept, before.shock, random.normal(size=n))
        return Nodes(np.r_[known, present], sides, active & present, sleep, shock)

    def _coupled(
        self,
        urn: Urn,
        nodes: Nodes,
        past: _Past,
        before: Simulator,
        step: Simulator,
        random: np.random.Generator,
    ) -> Urn:
        """Set the edges carried over apart, and take their chance out of the other pairs'."""
        pairs = union(urn.pairs, past.linked)
        rows, listed = locate(pairs, urn.pairs)
        kinds = edge_kinds(self.series, pairs, self.series.n_nodes, urn.new_sides)
        strata, rates = np.where(listed, urn.strata[rows], kinds), urn.rates[rows] * listed
        then, now = (
            lookup(pairs, each.distribution.links.pairs, each.distribution.links.probabilities)
            for each in (before, step)
        )
        there = np.logical_and(*(nodes.present[end] for end in unpack(pairs))) & (now < 1)
        previous, first = contains(past.draw.edges, pairs) & there, contains(past.first, pairs)
        again = self._chance_again(now, previous, first, urn.counts.sum())
        # Frechet's bounds: the two steps' own probabilities may leave less freedom than that.
        least, most = (np.maximum(now + then - 1, 0), now) / np.maximum(then, 1e-300)
        again = np.where(
            (then > 0) & (now > 0) & (again < 1), again.clip(least, most.clip(max=1)), again
        )
        # A pair's chance at this horizon is that of being carried over, plus that of forming.
        forming = (now - then * again) / np.maximum((1 - then) * now, 1e-300)
        rates *= forming.clip(_LEAST_SHARE, 1 / _LEAST_SHARE)
        lapsed = _LAPSE ** lookup(pairs, past.linked, past.idle, np.inf)
        rates = np.maximum(rates, self._recurring * lapsed * there)

        carried = previous & (random.random(len(pairs)) < again)
        own = np.bincount(strata[carried], minlength=STRATA)
        counts = np.maximum(urn.counts - own, 0)
        if self._persistence.lasts:
            certain = union(urn.certain, pairs[carried])
            return replace(
                urn,
                certain=certain,
                pairs=pairs,
                rates=rates * ~carried,
                strata=strata,
                counts=counts,
            )
        fitting = np.minimum(urn.counts / np.maximum(own, 1), 1)
        carried &= random.random(len(pairs)) < fitting[strata]
        counts = np.maximum(urn.counts - np.bincount(strata[carried], minlength=STRATA), 0)
        strata += STRATA * previous * (1 + first)
        counts = np.r_[counts, np.bincount(strata[carried], minlength=3 * STRATA)[STRATA:]]
        rates = np.where(previous, -np.log1p(-again.clip(max=1 - 1e-5)), rates)
        return replace(urn, pairs=pairs, rates=rates, strata=strata, counts=counts)

    def _chance_again(self, now: Floats, previous: Mask, first: Mask, edges: int) -> Floats:
        """Return each pair's chance of an edge, if it had one at the step before."""
        if self._persistence.lasts:
            return np.ones(len(now))
        factor = overlap_factor(previous.sum(), edges)
        # Having just been linked tells more of a pair, the less likely that was.
        log_odds = logit(now + (1 - now) * self._recurring / 2)
        recurring = self._recurring * factor * (previous & first).sum()
        kept = self._kept * factor * previous.sum() - recurring
        shifts = [
            shift_to_total(log_odds[rows], total, np.ones(rows.sum()))
            for rows, total in ((previous & ~first, kept), (previous & first, recurring))
        ]
        return expit(log_odds + np.where(first, shifts[1], shifts[0]))

    def _extended(
        self,
        past: _Past,
        step: Simulator,
        outcome: int,
        nodes: Nodes,
        edges: Pairs,
        random: np.random.Generator,
    ) -> _Past:
        levels = lookup(edges, past.draw.edges, past.levels, np.nan)
        renewed = np.isnan(levels) | (random.random(len(edges)) > _LUCK_KEPT)
        levels[renewed] = random.random(renewed.sum())
        weights = step.amounts(outcome, edges, levels, random)
        if self.series.cumulative and weights is not None and past.draw.weights is not None:
            weights = np.maximum(weights, lookup(edges, past.draw.edges, past.draw.weights))
        linked = union(past.linked, edges)
        idle = (lookup(linked, past.linked, past.idle) + 1) * ~contains(edges, linked)
        first = edges[~contains(past.linked, edges) & ~contains(self._history.pairs, edges)]
        draw = Draw(nodes.new_sides, np.flatnonzero(nodes.present), edges, weights)
        return _Past(draw, nodes, linked, idle, first, levels)
