"""Constraints that keep the best graph within the margins' intervals."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from netforecast.arrays import Floats, Mask, Pairs
from netforecast.data.keys import contains, union, unpack
from netforecast.fluxbalance.ends import AMONG_KNOWN, AMONG_NEW, FROM_NEW, TO_NEW, by_end
from netforecast.fluxbalance.margins.model import Margins
from netforecast.fluxbalance.margins.totals import summarise_count
from netforecast.fluxbalance.optimise.anchors import anchored
from netforecast.fluxbalance.optimise.constraints import Constraints
from netforecast.fluxbalance.optimise.newcomers import Newcomers, newcomer_probabilities
from netforecast.fluxbalance.sampling import Product, race
from netforecast.pairs.history import node_sums
from netforecast.pairs.ranking import largest

_CHOICE = 2


def constrain(
    margins: Margins,
    pairs: Pairs,
    scores: Floats,
    rescore: Callable[[Pairs, Floats], Floats],
    level: float,
    edge_bound: bool,
) -> Constraints:
    """Choose the nodes, complete the candidates, and bound the degrees and the edges of each kind.

    Parameters
    ----------
    pairs, scores : the sorted candidates among the known nodes.
    rescore : scores other pairs, given their probabilities if they have a newcomer and else NaN.
    level : that of the intervals to keep within.
    """
    series, totals = margins.calendar.source, margins.totals
    outcomes, newcomers = totals.outcomes(), Newcomers.expected(margins)
    staying = round(outcomes["nodes"].mean()) - len(newcomers.sides)
    nodes = largest(margins.present + 1e-6 * margins.active, max(staying, 0))
    *_, fewest, most = summarise_count(outcomes["active_nodes"], level)
    eligible = np.zeros(series.n_nodes, bool)
    room = int(most) - len(newcomers.active)
    worth = _worth(margins, pairs, scores, level)[nodes]
    eligible[nodes[largest(worth, max(room, 0)) if edge_bound else ...]] = True
    for end in unpack(margins.certain):
        eligible[end] = True
    if not eligible.all():
        rows = np.logical_and(*(eligible[end] for end in unpack(pairs)))
        pairs, scores = pairs[rows], scores[rows]

    theirs = newcomers.edges[[FROM_NEW, TO_NEW]].sum(), newcomers.edges[AMONG_NEW]
    ours = max(round(outcomes["edges"].mean()) - sum(theirs), totals.certain)
    unlisted = _more_pairs(margins, eligible, pairs, ours - totals.certain)
    offered = union(newcomers.candidates(eligible), unlisted)
    chance = newcomer_probabilities(margins, offered, newcomers.sides)
    chance[contains(unlisted, offered)] = np.nan
    places = np.searchsorted(pairs, offered)
    pairs = np.insert(pairs, places, offered)
    scores = np.insert(scores, places, rescore(offered, chance))

    lower = margins.degrees.interval(level)[0].reshape(-1, series.n_nodes)
    upper = (
        margins.degrees.given(np.where(eligible, margins.present, 1))
        .interval(level)[1]
        .reshape(lower.shape)
    )
    constraints = Constraints(
        series,
        pairs,
        scores,
        contains(margins.certain, pairs),
        nodes,
        newcomers.sides,
        np.hstack([upper, newcomers.degree_bounds]),
        np.array([ours, *theirs]),
    )
    sure = np.pad(margins.active > (1 + level) / 2, (0, len(newcomers.sides)))
    sure[newcomers.active] = True
    constraints = anchored(constraints, lower * eligible, sure, int(fewest))
    return constraints if edge_bound else replace(constraints, edge_bounds=np.zeros(0))


def _worth(margins: Margins, pairs: Pairs, scores: Floats, level: float) -> Floats:
    """Sum, at each node, what its candidates score above the last that the edges have room for."""
    best = largest(scores, round(margins.totals.edges[AMONG_KNOWN].mean()) + len(margins.certain))
    gains = node_sums(pairs[best], len(margins.active), scores[best] - scores[best].min(initial=1))
    return np.where(
        margins.active > (1 + level) / 2, np.inf, gains + 1e-3 * margins.active + 1e-300
    )


def _more_pairs(margins: Margins, eligible: Mask, pairs: Pairs, edges: float) -> Pairs:
    """Sample unlisted pairs by their nodes' degrees, where the candidates leave little choice."""
    series, degrees = margins.calendar.source, margins.degrees
    turning_over = edges - margins.totals.kept.mean()
    short = int(edges + _CHOICE * turning_over) + len(margins.certain) - len(pairs)
    if short <= 0:
        return pairs[:0]
    sources, targets = by_end(series, degrees.mean - degrees.certain + 1e-3) * eligible
    others = Product(series, sources, targets, pairs)
    return np.sort(race(pairs[:0], np.zeros(0), others, short, np.random.default_rng(0))[0])
