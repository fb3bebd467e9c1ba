"""One graph with given totals: drawn with independent edges, then steered to a given shape."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import locate, pack
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.sampling import Product, race
from netforecast.fluxbalance.simulate.graph import ACTIVE, ACTIVE_NEW, Graph, refresh
from netforecast.fluxbalance.simulate.swaps import UNIFORMS, Rates, sweep
from netforecast.pairs.history import ends

KEPT, STRATA = 4, 5
"""The strata are the four `edge_kinds` and then the last snapshot's edges."""

_SWEEPS = 24
_PROPOSALS_AN_EDGE = 3
_FEWEST_PROPOSALS = 100
_STIFFNESS = (3.0, 30.0)
_GAIN, _FARTHEST_AIM = 0.3, 0.1
_CLOSING = 0.5
_SURE = 12.0


@dataclass(frozen=True, eq=False)
class Urn:
    """What one graph is drawn from.

    Attributes
    ----------
    certain : the edges that it is sure to have.
    pairs, rates, strata : the listed pairs, sorted. A rate r is the chance 1 - exp(-r).
    factors : by `edge_kinds` and by end, each node's factor in an unlisted pair's rate.
    counts : the edges of each stratum.
    apart : the listed pairs among which swaps are to keep the number of edges too.
    """

    series: GraphSeries
    new_sides: Ints
    certain: Pairs
    pairs: Pairs
    rates: Floats
    strata: Ints
    factors: Floats
    counts: Ints
    apart: np.ndarray

    def draw(self, random: np.random.Generator) -> tuple[Pairs, Floats]:
        """Return independent edges, and the factor on each stratum's rates that gave so many.

        Edges for which a stratum has no pairs go to the next.
        """
        parts: list[Pairs] = []
        scales, owed = np.ones(STRATA), 0
        for stratum in (KEPT, 3, 2, 1, 0, KEPT):
            rows = self.strata == stratum
            others = None
            if stratum < KEPT:
                others = Product(
                    self.series, self.factors[stratum, 0], self.factors[stratum, 1], self.pairs
                )
            if stratum == KEPT and parts:
                if not owed:
                    break
                owed -= self.counts[KEPT] - len(parts.pop(0))
            wanted = self.counts[stratum] + owed
            edges, scales[stratum] = race(
                self.pairs[rows], self.rates[rows], others, wanted, random
            )
            parts.append(edges)
            owed = wanted - len(edges)
        return np.concatenate(parts), scales


def steer(
    urn: Urn,
    edges: Pairs,
    scales: Floats,
    targets: Floats,
    groups: Ints,
    random: np.random.Generator,
) -> Pairs:
    """Swap uncertain edges until the graph's statistics are near their targets; NaN sets none."""
    series, n = urn.series, urn.factors.shape[2]
    rates = _rates(urn, scales)
    rows, listed = locate(edges, urn.pairs)
    source, target = ends(series, edges, urn.new_sides)
    strata = (source >= series.n_nodes) + 2 * (target >= series.n_nodes)
    own = rates.factors[strata, 0, source] * rates.factors[strata, 1, target]
    if not series.directed:
        own += rates.factors[strata, 0, target] * rates.factors[strata, 1, source]
    strata[listed], own[listed] = rates.strata[rows[listed]], rates.rates[rows[listed]]
    own, fixed = own.clip(1e-200, _SURE), len(urn.certain)
    order = np.argsort(strata, kind="stable")
    limits = fixed + np.searchsorted(strata[order], np.arange(2 * STRATA + 1))
    edges = np.concatenate([urn.certain, edges[order]])
    state = np.pad(
        np.array([own, np.where(listed, -np.expm1(-own), own)])[:, order], ((0, 0), (fixed, 0))
    )

    graph = Graph.empty(n, series.n_nodes, groups, len(edges))
    base, free = graph.add(urn.certain), len(order)
    graph.add(edges[fixed:])
    steered = np.isfinite(targets)
    targets = np.where(steered, targets, 0)
    # A statistic's miss is measured against what the uncertain edges are to add to it.
    sizes = np.maximum(np.abs(targets - base), np.abs(graph.statistics - base) / 2)
    sizes = np.maximum(sizes, 2 * np.sqrt(free))
    sizes[[ACTIVE, ACTIVE_NEW]] /= 4
    aims, change = targets.copy(), np.empty(len(targets))
    proposals = max(_PROPOSALS_AN_EDGE * free, _FEWEST_PROPOSALS), UNIFORMS
    closing = 0.0 if series.bipartite else _CLOSING
    for stiffness in np.linspace(*_STIFFNESS, _SWEEPS):
        weights = steered * stiffness * free / sizes**2
        uniforms = random.random(proposals)
        sweep(
            *graph,
            rates,
            edges,
            *state,
            limits,
            series.directed,
            closing,
            aims,
            weights,
            uniforms,
            change,
        )
        refresh(graph.nodes, graph.neighbours, graph.statistics)
        # A quadratic penalty alone would leave the statistics short of their targets.
        shortfall = aims - targets + _GAIN * (targets - graph.statistics)
        aims = targets + shortfall.clip(-_FARTHEST_AIM * sizes, _FARTHEST_AIM * sizes)
    return edges[fixed:]


def _rates(urn: Urn, scales: Floats) -> Rates:
    series, n = urn.series, urn.factors.shape[2]
    rates = np.minimum(urn.rates * scales[urn.strata], _SURE)
    strata = urn.strata + STRATA * urn.apart
    members = np.argsort(strata.astype(np.int8), kind="stable")
    factors = urn.factors * np.sqrt(scales[:KEPT])[:, None, None]
    return Rates(
        np.searchsorted(urn.pairs, pack(np.arange(n + 1), np.array(0))),
        urn.pairs,
        rates,
        strata,
        members,
        np.r_[0, np.bincount(strata, minlength=2 * STRATA).cumsum()],
        np.r_[0, -np.expm1(-rates[members]).cumsum()],
        factors,
        factors.cumsum(axis=2),
        np.zeros(n, np.int64) if series.sides is None else np.r_[series.sides, urn.new_sides],
    )
