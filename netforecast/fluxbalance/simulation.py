"""Whole future graphs, drawn so that their totals vary as the intervals say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, overload

import numpy as np
from scipy.special import ndtr

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.labels import FutureGraphs, can_link
from netforecast.core.logistic import logit
from netforecast.data.keys import contains, union
from netforecast.fluxbalance.newcomers import end_slots, roles
from netforecast.fluxbalance.prospect import Prospect
from netforecast.fluxbalance.sampling import OUTSIDE, SPARE, Lottery, on_active_nodes, race
from netforecast.pairs.ranking import smallest
from netforecast.timeseries.counts import Count

if TYPE_CHECKING:
    import networkx as nx

_SHARED_ERRORS = 30
_TRIES = 10


@dataclass(frozen=True, eq=False)
class Draw:
    """One future graph, in codes."""

    new_sides: Ints
    nodes: Ints
    edges: Pairs
    weights: Floats | None


class Simulator:
    """Draws the totals, correlated as their past errors were, and then edges to match them."""

    def __init__(self, prospect: Prospect, seed: int) -> None:
        self._prospect, self._seed = prospect, seed
        self._outlook = outlook = prospect.outlook
        self._series = outlook.timeline.source
        self._mixing = _mixing(list(prospect.counts.values()))
        chance = outlook.probabilities
        self._certain, self._barred = outlook.pairs[chance == 1], outlook.pairs[chance == 0]
        self._certain_kept = int(outlook.in_last[chance == 1].sum())
        free = (chance > 0) & (chance < 1)
        self._kept, self._others = (
            (outlook.pairs[rows], np.exp(-logit(chance[rows])))
            for rows in (free & outlook.in_last, free & ~outlook.in_last)
        )
        series, sizes = self._series, outlook.sizes
        self._ends = [
            Lottery(slots % series.n_nodes, outlook.propensity[slots])
            for slots in end_slots(series)
        ]
        self._partners = [
            Lottery(role.partners, outlook.attraction[role.partners])
            for role in roles(series, sizes.new_sides)
        ]
        brought = np.append(sizes.attaching, sizes.among_new)
        self._edges_a_newcomer = brought / max(sizes.new_nodes.mean, 1e-9)
        self._graphs = FutureGraphs(series)

    def draw(self, number: int) -> Draw:
        """Draw the graph of this number, which no other draw affects."""
        random = np.random.default_rng([self._seed, number])
        counts = self._prospect.counts
        levels = dict(
            zip(counts, ndtr(self._mixing @ random.normal(size=len(counts))), strict=True)
        )
        if self._outlook.timeline.history.growing:
            levels["new_edges"] = levels["edges"]
        totals = {name: count.quantile(levels[name]) for name, count in counts.items()}
        size, new = round(totals["edges"]), round(totals["new_edges"])

        new_sides = self._outlook.sizes.sides_of(round(totals["new_nodes"]))
        kept = min(max(size - new - self._certain_kept, 0), len(self._kept[0]))
        room = max(size - len(self._certain) - kept, 0)
        count = round(totals["nodes"])
        arriving = self._newcomers_edges(new_sides, room, count - len(new_sides), random)
        settled = np.concatenate([self._certain, arriving])
        others, n = max(room - len(arriving), 0), self._series.n_nodes + len(new_sides)
        active = min(round(totals["active_nodes"]), count)
        edges = union(settled, *self._known_edges(kept, others, active, settled, n, random))

        nodes = self._prospect.present(edges, len(new_sides), count)
        if self._outlook.timeline.drops_nodes and len(edges) < size and len(nodes):
            edges = self._topped_up(edges, size, nodes, new_sides, random)
        if not self._series.weighted:
            return Draw(new_sides, nodes, edges, None)
        return Draw(new_sides, nodes, edges, self._weights(edges, totals["total_weight"], random))

    def graph(self, draw: Draw) -> nx.Graph:
        """Give a draw the user's labels."""
        data = {} if draw.weights is None else {"weight": draw.weights}
        return self._graphs.build(draw.new_sides, draw.nodes, draw.edges, data)

    def _topped_up(
        self, edges: Pairs, size: int, nodes: Ints, new_sides: Ints, random: np.random.Generator
    ) -> Pairs:
        """Make up the edges with random pairs of the nodes present."""
        series, short = self._series, size - len(edges)
        pairs = union(series.pair(*random.choice(nodes, (2, _TRIES * short))))
        pairs = pairs[can_link(series, pairs, new_sides)]
        pairs = pairs[~contains(edges, pairs) & ~contains(self._barred, pairs)]
        return union(edges, random.permutation(pairs)[:short])

    def _weights(self, edges: Pairs, total: float, random: np.random.Generator) -> Floats:
        """Draw each edge's weight, and scale what is not yet held to the total."""
        amounts = self._prospect.amounts
        held = amounts.held(edges)
        added = amounts.quantiles(edges, [random.random(len(edges))])[0] - held
        return held + added * max(total - held.sum(), 0) / (added.sum() or 1)

    def _newcomers_edges(
        self, new_sides: Ints, room: int, staying: int, random: np.random.Generator
    ) -> Pairs:
        """Give newcomers their usual edges, each at least one if that allows, within the room."""
        series, parts = self._series, roles(self._series, new_sides)
        wanted = self._edges_a_newcomer * len(new_sides)
        wanted *= min(room / max(wanted.sum(), 1e-9), 1)
        running = [0, *(wanted.cumsum() + random.random()).astype(int).tolist()]
        *attaching, among_new = (after - before for before, after in pairwise(running))
        # Newcomers take turns, and any further edges go to them at random.
        queues = [random.permutation(role.newcomers) for role in parts][: 1 + series.bipartite]
        taken = [0] * len(queues)

        def take(role: int, count: int) -> Ints:
            side = role % len(queues)
            first = queues[side][taken[side] : taken[side] + count]
            taken[side] += count
            if len(first) == count:
                return first
            return np.concatenate([first, random.choice(queues[side], count - len(first))])

        edges = [np.zeros(0, np.int64)]
        for number, (role, lottery) in enumerate(zip(parts, self._partners, strict=True)):
            if len(role.newcomers) and not lottery.is_empty:
                if self._outlook.timeline.drops_nodes and sum(attaching) > staying:
                    lottery = lottery.thinned(max(staying // len(parts), 1), random)
                partners = lottery.draw(attaching[number], random)
                edges.append(role.pairs(series, take(number, len(partners)), partners))
        if all(len(role.newcomers) for role in parts):
            source, target = take(0, among_new), take(1, among_new)
            edges.append(series.pair(source, target)[source != target])
        return union(*edges)

    def _known_edges(
        self,
        kept: int,
        others: int,
        active: int,
        settled: Pairs,
        n: int,
        random: np.random.Generator,
    ) -> list[Pairs]:
        """Draw so many edges of the last snapshot and so many others, on so many of n nodes."""
        listed, odds = self._others
        expected, shortage = self._outlook.unlisted_edges, max(others - len(listed), 0)
        unlisted = self._unlisted(self._ends, int(SPARE * (expected + shortage)) + 10, random)
        chance = min(max(expected / max(len(unlisted), 1), 1e-15), 0.9)
        odds = np.concatenate([odds, np.full(len(unlisted), (1 - chance) / chance)])
        old, old_rank = race(*self._kept, kept, random)
        new, new_rank = race(np.concatenate([listed, unlisted]), odds, others, random)
        if not self._outlook.timeline.history.growing:
            rank = np.concatenate([old_rank, new_rank])
            inside, ranks = on_active_nodes(np.concatenate([old, new]), rank, settled, active, n)
            # Unlisted pairs within the active nodes replace the winners that fell outside.
            lost = int(np.count_nonzero((rank <= 1) & (ranks > OUTSIDE)))
            spare = self._unlisted([end.among(inside) for end in self._ends], 2 * lost, random)
            spare = random.permutation(spare[~contains(unlisted, spare)])[:lost]
            old_rank, new = ranks[: len(old)], np.concatenate([new, spare])
            new_rank = np.concatenate([ranks[len(old) :], np.ones(len(spare))])
            if self._outlook.timeline.drops_nodes:
                # The others have left the graph, so new edges stand in for the old ones lost.
                total, kept = kept + others, min(kept, int((old_rank < OUTSIDE).sum()))
                others = min(total - kept, int((new_rank < OUTSIDE).sum()))
        return [old[smallest(old_rank, kept)], new[smallest(new_rank, others)]]

    def _unlisted(self, ends: list[Lottery], count: int, random: np.random.Generator) -> Pairs:
        """Sample up to so many pairs that are not candidates, favouring the busier nodes."""
        if any(end.is_empty for end in ends):
            return np.zeros(0, np.int64)
        pairs = union(self._series.pair(*(end.draw(count, random) for end in ends)))
        return pairs[can_link(self._series, pairs) & ~contains(self._outlook.pairs, pairs)]


class Simulations(Sequence["nx.Graph"]):
    """Plausible future graphs. Each is built when asked for, and is the same every time."""

    def __init__(self, simulator: Simulator, draws: Sequence[int] | Sequence[Draw]) -> None:
        self._simulator, self._draws = simulator, draws

    def __len__(self) -> int:
        return len(self._draws)

    @overload
    def __getitem__(self, position: int) -> nx.Graph: ...
    @overload
    def __getitem__(self, position: slice) -> Simulations: ...
    def __getitem__(self, position: int | slice) -> nx.Graph | Simulations:
        if isinstance(position, slice):
            return Simulations(self._simulator, self._draws[position])
        draw = self._draws[position]
        return self._simulator.graph(draw if isinstance(draw, Draw) else self._simulator.draw(draw))

    def __repr__(self) -> str:
        return f"<{len(self):,} simulated graphs>"


def _mixing(counts: list[Count]) -> Floats:
    """Return a matrix that turns independent normal draws into ones correlated as past errors."""
    errors = np.zeros((len(counts), _SHARED_ERRORS))
    for row, count in zip(errors, counts, strict=True):
        recent = count.errors[-_SHARED_ERRORS:]
        row[len(row) - len(recent) :] = recent
    covariance = errors @ errors.T
    covariance += np.diag(0.02 * np.diag(covariance) + 1e-12)
    scale = np.sqrt(np.diag(covariance))
    return np.linalg.cholesky(covariance / np.outer(scale, scale))
