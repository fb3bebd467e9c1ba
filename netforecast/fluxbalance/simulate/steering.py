"""Steer a graph of independent edges to a given shape, by sweeps of swaps."""

from dataclasses import replace

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import locate, pack, unpack
from netforecast.fluxbalance.ends import AMONG_NEW, edge_kinds
from netforecast.fluxbalance.simulate.graph import (
    ACTIVE,
    ACTIVE_NEW,
    CLUSTERING,
    MUTUAL,
    TRIANGLES,
    Graph,
    refresh,
)
from netforecast.fluxbalance.simulate.swaps import UNIFORMS, Edges, Proposals, sweep
from netforecast.fluxbalance.simulate.teams import in_teams
from netforecast.fluxbalance.simulate.urn import KEPT, Urn
from netforecast.pairs.history import ends

_MOST_SWEEPS, _MOST_SWEEPS_IN_VAIN = 150, 25
_TOLERANCE = 0.01
_FEWEST_PROPOSALS = 400
_STIFFNESS = (4.0, 20.0)
_GAIN, _FARTHEST_AIM = 0.2, 0.1
_CLOSING, _TEAMS_FROM = 0.8, 0.5
_SURE = 12.0


def steered(urn: Urn, targets: Floats, groups: Ints, random: np.random.Generator) -> Pairs:
    """Draw a graph's edges, and swap them until its statistics are near the targets.

    A target of NaN leaves its statistic free. The sweeps also stop once they come no nearer.
    """
    drawn, scales = urn.draw(random)
    if len(drawn) < 2:
        return np.sort(np.concatenate([urn.certain, drawn]))
    series, clustered = (
        urn.series,
        targets[CLUSTERING] > _TEAMS_FROM * targets[: ACTIVE_NEW + 1].sum(),
    )
    if clustered and not series.directed:
        # Along a path, earlier newcomers have pairs with a past, which are not exchangeable.
        fresh = np.flatnonzero(urn.factors[AMONG_NEW, 0])
        fresh = fresh[fresh > unpack(urn.pairs)[1].max(initial=0)]
        drawn = in_teams(drawn, series.n_nodes, fresh, random)
    rates = np.minimum(urn.rates * scales[urn.strata], _SURE)
    urn = replace(urn, rates=rates, factors=urn.factors * np.sqrt(scales[:KEPT, None, None]))
    proposals, edges = _proposals(urn), _edges(urn, drawn)
    graph = Graph.empty(urn.factors.shape[2], urn.series.n_nodes, groups, len(edges.pairs))
    base, start = graph.add(urn.certain), graph.add(drawn)

    aimed, targets = np.isfinite(targets), np.nan_to_num(targets)
    aimed[[TRIANGLES, CLUSTERING]] &= not series.bipartite
    aimed[MUTUAL] &= series.directed
    # A statistic's miss is measured against what the uncertain edges are to add to it.
    sizes = np.maximum(np.abs(targets - base), np.abs(start - base) / 2).clip(2 * len(drawn) ** 0.5)
    sizes[[ACTIVE, ACTIVE_NEW, CLUSTERING]] /= [4, 4, 2]
    aims, misses, count = targets, [], max(len(drawn), _FEWEST_PROPOSALS)
    for stiffness in np.linspace(*_STIFFNESS, _MOST_SWEEPS):
        short = aimed * (targets - graph.statistics)
        beyond_tolerance = np.maximum((np.abs(short) - 0.5) / sizes - _TOLERANCE, 0)
        misses.append(beyond_tolerance.sum())
        if misses[-1] == 0 or np.argmin(misses) < len(misses) - _MOST_SWEEPS_IN_VAIN:
            break
        # A quadratic penalty alone would leave the statistics short of their targets.
        aims = targets + (aims - targets + _GAIN * short).clip(
            -_FARTHEST_AIM * sizes, _FARTHEST_AIM * sizes
        )
        weights = aimed * stiffness * len(drawn) / sizes**2
        closing = _CLOSING * beyond_tolerance[[TRIANGLES, CLUSTERING, MUTUAL]].any()
        uniforms = random.random((count, UNIFORMS))
        sweep(graph, proposals, edges, closing, aims, weights, uniforms, np.empty(len(aims)))
        refresh(graph.nodes, graph.neighbours, graph.statistics)
    return np.sort(edges.pairs)


def _proposals(urn: Urn) -> Proposals:
    series, n = urn.series, urn.factors.shape[2]
    members = np.argsort(urn.strata.astype(np.int8), kind="stable")
    return Proposals(
        np.searchsorted(urn.pairs, pack(np.arange(n + 1), np.array(0))),
        urn.pairs,
        urn.rates,
        urn.strata,
        members,
        np.r_[0, np.bincount(urn.strata, minlength=len(urn.counts)).cumsum()],
        np.r_[0, -np.expm1(-urn.rates[members]).cumsum()],
        urn.factors,
        urn.factors.cumsum(axis=2),
        np.zeros(n, np.int64) if series.sides is None else np.r_[series.sides, urn.new_sides],
        series.directed,
    )


def _edges(urn: Urn, drawn: Pairs) -> Edges:
    strata = edge_kinds(urn.series, drawn, urn.series.n_nodes, urn.new_sides)
    rates = urn.unlisted_rates(strata, *ends(urn.series, drawn, urn.new_sides))
    rows, listed = locate(drawn, urn.pairs)
    strata[listed], rates[listed] = urn.strata[rows[listed]], urn.rates[rows[listed]]
    rates, order = rates.clip(1e-200, _SURE), np.argsort(strata, kind="stable")
    weights, staying = np.where(listed, -np.expm1(-rates), rates), (len(urn.certain), 0)
    return Edges(
        np.concatenate([urn.certain, drawn[order]]),
        np.pad(rates[order], staying),
        np.pad(weights[order], staying),
        len(urn.certain) + np.searchsorted(strata[order], np.arange(len(urn.counts) + 1)),
    )
