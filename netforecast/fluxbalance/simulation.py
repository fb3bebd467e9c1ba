"""Whole future graphs, drawn so that their totals vary as the intervals say."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

import numpy as np
import pandas as pd
from scipy.special import ndtr

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.labels import can_link, forecast_graph, labels_with_newcomers
from netforecast.core.logistic import logit
from netforecast.data.keys import contains, union, unpack
from netforecast.fluxbalance.newcomers import end_slots, roles
from netforecast.fluxbalance.prospect import Prospect
from netforecast.timeseries.counts import Count

if TYPE_CHECKING:
    import networkx as nx

_SHARED_ERRORS = 30
_SPARE = 3
_OUTSIDE = 1e6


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
        self._certain = outlook.pairs[chance == 1]
        self._certain_kept = int(outlook.in_last[chance == 1].sum())
        free = (chance > 0) & (chance < 1)
        self._kept, self._others = (
            (outlook.pairs[rows], np.exp(-logit(chance[rows])))
            for rows in (free & outlook.in_last, free & ~outlook.in_last)
        )
        self._labels: dict[bytes, pd.Index] = {}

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
        kept = int(np.clip(size - new - self._certain_kept, 0, len(self._kept[0])))
        room = max(size - len(self._certain) - kept, 0)
        arriving = self._newcomers_edges(new_sides, room, random)
        settled = np.concatenate([self._certain, arriving])
        active = round(totals["active_nodes"])
        edges = union(
            settled, self._known_edges(kept, max(room - len(arriving), 0), active, settled, random)
        )

        newcomers = self._series.n_nodes + np.arange(len(new_sides))
        needed = np.concatenate([newcomers, *unpack(edges)])
        nodes = self._prospect.present(needed, round(totals["nodes"]))
        weights = None
        if self._series.weighted:
            (weights,) = self._prospect.amounts.quantiles(edges, [random.random(len(edges))])
            held = self._prospect.amounts.held(edges)
            added = weights - held
            weights = held + added * max(totals["total_weight"] - held.sum(), 0) / (
                added.sum() or 1
            )
        return Draw(new_sides, nodes, edges, weights)

    def graph(self, draw: Draw) -> nx.Graph:
        """Give a draw the user's labels."""
        key = np.bincount(draw.new_sides).tobytes()
        if key not in self._labels:
            self._labels = {key: labels_with_newcomers(self._series, draw.new_sides)}
        data = {} if draw.weights is None else {"weight": draw.weights}
        return forecast_graph(self._series, self._labels[key], draw.nodes, draw.edges, data)

    def _newcomers_edges(self, new_sides: Ints, room: int, random: np.random.Generator) -> Pairs:
        """Give newcomers their usual number of edges, and each at least one if that allows."""
        series, sizes = self._series, self._outlook.sizes
        parts = roles(series, new_sides)
        usual = np.r_[sizes.attaching, sizes.among_new]
        wanted = usual * len(new_sides) / max(sizes.new_nodes.mean, 1e-9)
        wanted *= min(room / max(wanted.sum(), 1e-9), 1)
        *attaching, among_new = np.diff(np.floor(np.cumsum(wanted) + random.random()), prepend=0)
        # Newcomers take turns, and any further edges go to them at random.
        waiting = [random.permutation(role.newcomers) for role in parts]
        if not series.bipartite:
            waiting = [waiting[0]]
        taken = [0] * len(waiting)

        def take(role: int, count: int) -> Ints:
            queue = role % len(waiting)
            first = waiting[queue][taken[queue] : taken[queue] + count]
            taken[queue] += count
            return np.r_[first, random.choice(waiting[queue], count - len(first))]

        edges = [np.zeros(0, np.int64)]
        for number, (role, count) in enumerate(zip(parts, attaching, strict=True)):
            appeal = np.cumsum(self._outlook.attraction[role.partners])
            if len(role.newcomers) and appeal[-1] > 0:
                marks = random.random(int(count)) * appeal[-1]
                partners = role.partners[np.searchsorted(appeal, marks, side="right")]
                edges.append(role.pairs(series, take(number, int(count)), partners))
        if all(len(role.newcomers) for role in parts):
            source, target = take(0, int(among_new)), take(1, int(among_new))
            edges.append(series.pair(source, target)[source != target])
        return union(*edges)

    def _known_edges(
        self, kept: int, others: int, active: int, settled: Pairs, random: np.random.Generator
    ) -> Pairs:
        """Draw so many edges of the last snapshot and so many others, on so many active nodes.

        This is Pareto sampling: the pairs with the smallest random odds, over their own, win.
        """
        expected, shortage = self._outlook.unlisted_edges, max(others - len(self._others[0]), 0)
        unlisted = self._unlisted(int(_SPARE * (expected + shortage)) + 10, random)
        odds = np.full(len(unlisted), np.exp(-logit(min(expected / max(len(unlisted), 1), 0.9))))
        rest = np.r_[self._others[0], unlisted], np.r_[self._others[1], odds]
        pools = [_race(*self._kept, kept, random), _race(*rest, others, random)]
        if not self._outlook.timeline.history.growing:
            pairs, rank = (np.concatenate(part) for part in zip(*pools, strict=True))
            inside, ranks = _on_active_nodes(pairs, rank, settled, active)
            # Unlisted pairs within the active nodes replace the winners that fell outside.
            lost = int(((rank <= 1) & (ranks > _OUTSIDE)).sum())
            spare = self._unlisted(2 * lost, random, inside)
            spare = random.permutation(spare[~contains(unlisted, spare)])[:lost]
            split = len(pools[0][0])
            pools[0] = pairs[:split], ranks[:split]
            pools[1] = np.r_[pairs[split:], spare], np.r_[ranks[split:], np.ones(len(spare))]
        counts = zip(pools, (kept, others), strict=True)
        return np.concatenate([pairs[_smallest(rank, count)] for (pairs, rank), count in counts])

    def _unlisted(
        self, count: int, random: np.random.Generator, nodes: Ints | None = None
    ) -> Pairs:
        """Sample up to so many pairs that are not candidates, favouring the busier nodes."""
        series, ends = self._series, []
        for role in end_slots(series):
            if nodes is not None:
                role = role[np.isin(role % series.n_nodes, nodes)]
            shares = np.cumsum(self._outlook.propensity[role])
            if len(role) == 0 or shares[-1] == 0:
                return np.zeros(0, np.int64)
            ends.append(role[np.searchsorted(shares, random.random(count) * shares[-1], "right")])
        pairs = union(series.pair(*(end % series.n_nodes for end in ends)))
        return pairs[can_link(series, pairs) & ~contains(self._outlook.pairs, pairs)]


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


def _race(
    pairs: Pairs, odds_against: Floats, count: int, random: np.random.Generator
) -> tuple[Pairs, Floats]:
    """Return the winners and the runners-up, with ranks scaled so that the last winner has 1."""
    luck = random.random(len(pairs))
    rank = odds_against * luck / (1 - luck)
    near = _smallest(rank, _SPARE * count)
    rank = rank[near]
    return pairs[near], rank / rank[_smallest(rank, count)].max(initial=1e-300)


def _on_active_nodes(
    pairs: Pairs, rank: Floats, settled: Pairs, active: int
) -> tuple[Ints, Floats]:
    """Pick the nodes with the best ranks, and re-rank pairs so that winners cover just those."""
    (source, target), sure = unpack(pairs), np.concatenate(unpack(settled))
    best = np.full(max(codes.max(initial=0) for codes in (source, target, sure)) + 1, np.inf)
    for codes in (source, target):
        np.minimum.at(best, codes, rank)
    best[sure] = -1.0
    inside: Mask = best < 0
    inside[_smallest(best, active)] = True
    inside &= best < np.inf
    needed = (rank == best[source]) | (rank == best[target])
    within = np.where(needed, -1 / (1 + rank), rank)
    return np.flatnonzero(inside), np.where(
        inside[source] & inside[target], within, _OUTSIDE + rank
    )


def _smallest(values: Floats, count: int) -> Ints:
    if count >= len(values) or count == 0:
        return np.arange(len(values))[:count]
    return np.flatnonzero(values <= np.partition(values, count - 1)[count - 1])[:count]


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
