"""Each node's likeliest partners, found without scoring all pairs of a large network."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.labels import can_link
from netforecast.data.keys import contains, pack, union, unpack
from netforecast.progress import track

if TYPE_CHECKING:
    from netforecast.core.forecast import LinkForecast
    from netforecast.pairs.neighbours import Neighbourhoods

MOST_PAIRS = 4_000_000
"""Up to so many pairs, a search scores them all."""
_BLOCK = 1 << 18
_NEAR, _POPULAR = 90, 10
_PROBES = 16


class Rivals(NamedTuple):
    """Possible partners of some nodes, sorted by node and then by partner."""

    node: Ints
    partner: Ints
    probability: Floats


class PartnerSearch:
    """Scores, for some nodes, every partner that could be among the k likeliest.

    If the nodes have more than `most` pairs, each gets a shortlist that grows with its degree: its
    listed pairs, the nodes a few steps away, and those that are the likeliest partners of others.
    """

    def __init__(self, forecast: LinkForecast, nodes: Ints, k: int, most: int) -> None:
        self._forecast, self._series, self._nodes, self._k = forecast, forecast.series, nodes, k
        n = forecast.series.n_nodes
        self.exhaustive = len(nodes) * n <= most or n <= _NEAR + _POPULAR + 10 * k

    def __iter__(self) -> Iterator[Rivals]:
        series, nodes = self._series, self._nodes
        sizes = np.full(len(nodes), series.n_nodes) if self.exhaustive else 2 * self._wanted[nodes]
        cuts = np.flatnonzero(np.diff(np.cumsum(sizes) // _BLOCK)) + 1
        for block in track(np.split(nodes, cuts), "Ranking partners"):
            if self.exhaustive:
                pairs = pack(block[:, None], np.arange(series.n_nodes)).ravel()
            elif len(block):
                pairs = self._shortlist(block)
            else:
                continue
            node, partner = unpack(pairs[can_link(series, pairs)])
            probability = self._forecast.probability_by_code(series.pair(node, partner))
            yield Rivals(node, partner, probability)

    def _shortlist(self, nodes: Ints) -> Pairs:
        first, stop = np.searchsorted(self._listed, [nodes << 32, (nodes + 1) << 32])
        parts = [self._listed[_ranges(first, stop)]]
        parts.append(self._neighbourhoods.around(nodes, _NEAR + 3 * self._k))
        sides = np.zeros_like(nodes) if self._series.sides is None else self._series.sides[nodes]
        for side, popular in enumerate(self._popular):
            own = nodes[sides == side]
            counts = np.minimum(self._wanted[own], len(popular))
            parts.append(pack(own.repeat(counts), popular[_ranges(0 * counts, counts)]))
        return union(*parts)

    @cached_property
    def _listed(self) -> Pairs:
        """The candidates as (node, partner), from both ends unless the series is directed."""
        pairs = self._forecast.pairs
        return pairs if self._series.directed else union(pairs, pack(*unpack(pairs)[::-1]))

    @cached_property
    def _wanted(self) -> Ints:
        listed = np.bincount(unpack(self._listed)[0], minlength=self._series.n_nodes)
        return _POPULAR + 3 * self._k + 2 * listed

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        from netforecast.pairs.history import History
        from netforecast.pairs.neighbours import Neighbourhoods

        history = History(self._series)
        strength = np.sqrt(history.decayed(0.6) + history.decayed(0.97) / 30) + 1e-9
        return Neighbourhoods(self._series, history.pairs, strength, self._series.n_nodes)

    @cached_property
    def _popular(self) -> list[Ints]:
        """For each side, all nodes by their usual chance with a spread of that side's nodes."""
        series, everyone = self._series, np.arange(self._series.n_nodes)
        sides = 0 * everyone if series.sides is None else series.sides
        orders = []
        for side in range(1 + series.bipartite):
            own = everyone[sides == side]
            probes = own[np.linspace(0, len(own) - 1, _PROBES).astype(int)]
            chances = [self._forecast.probability_by_code(series.pair(p, everyone)) for p in probes]
            orders.append(np.argsort(-np.log(np.add(chances, 1e-300)).mean(axis=0), kind="stable"))
        return orders


def top_partners(forecast: LinkForecast, k: int, barred: Pairs) -> tuple[Ints, Ints, Ints, Floats]:
    """Return node, partner, rank and probability for each node's k likeliest unbarred pairs."""
    series, parts = forecast.series, []
    for node, partner, probability in PartnerSearch(
        forecast, np.arange(series.n_nodes), k, MOST_PAIRS
    ):
        rows = np.flatnonzero((probability > 0) & ~contains(barred, series.pair(node, partner)))
        rows = rows[np.lexsort((-probability[rows], node[rows]))]
        rank = np.arange(len(rows)) - np.searchsorted(node[rows], node[rows]) + 1
        rows = rows[rank <= k]
        parts.append((node[rows], partner[rows], rank[rank <= k], probability[rows]))
    node, partner, rank, probability = map(np.concatenate, zip(*parts, strict=True))
    return node, partner, rank, probability


def _ranges(first: Ints, stop: Ints) -> Ints:
    """Concatenate the ranges from each `first` up to its `stop`."""
    lengths = stop - first
    return np.arange(lengths.sum()) + np.repeat(stop - np.cumsum(lengths), lengths)
