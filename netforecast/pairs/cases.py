"""Training cases: a weighted sample of the pairs at risk at an origin, and what became of them."""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import contains, locate, unpack
from netforecast.data.risk import RiskSet
from netforecast.pairs.origins import Origin
from netforecast.pairs.sampling import sample_strangers, thin

KINDS = ("in the last snapshot", "seen earlier", "never seen")
"""A pair linked the other way only counts as seen earlier."""
KEPT, LAPSED, STRANGERS = range(3)

_LINKED, _UNLINKED, _STRANGERS_DRAWN = 3_000, 4_000, 10_000


class Cases(NamedTuple):
    """Pairs, whether each was then linked, and how many pairs each stands for."""

    pairs: Pairs
    linked: Mask
    weights: Floats


def kinds_of(origin: Origin, pairs: Pairs, growing: bool) -> Ints:
    """Tell the kind of each pair. Where no edge ever goes, every edge so far is kept."""
    rows, linked = locate(pairs, origin.pairs)
    kinds = np.where(linked | contains(origin.unreturned, pairs), LAPSED, STRANGERS)
    kinds[linked & (growing | (origin.sums["linked"][rows] > 0))] = KEPT
    return kinds


def sample_cases(
    origin: Origin,
    edges: Pairs,
    risk: RiskSet,
    growing: bool,
    size: float,
    random: np.random.Generator,
) -> list[Cases]:
    """Sample each kind of pair at risk, by case and control, given the sorted edges that followed.

    A `size` of 1 draws some thousands of each outcome. Edges that cannot go give no cases.
    """
    edges = edges[np.maximum(*unpack(edges)) < origin.n]
    rows, known = locate(edges, origin.pairs)
    returned = contains(origin.unreturned, edges)
    in_last, unlinked = origin.sums["linked"] > 0, np.full(len(origin.pairs), not growing)
    unlinked[rows[known]] = False
    kept = known & (growing | in_last[rows])
    links = (
        edges[kept & (not growing)],
        edges[(known & ~kept) | returned],
        edges[~known & ~returned],
    )

    dormant, most = (unlinked & ~in_last).nonzero()[0], int(size * _UNLINKED)
    unreturned = origin.unreturned[~contains(edges, origin.unreturned)]
    # Most lapsed pairs are long dead; the few that might return say the most about the likeliest.
    recency = np.full(len(dormant) + len(unreturned), 0.01)
    recency[: len(dormant)] += origin.sums["occurrence, decay 0.8"][dormant]
    strangers = sample_strangers(origin, int(size * _STRANGERS_DRAWN), random)
    controls = (
        thin(origin.pairs[unlinked & in_last], most, random),
        thin(np.concatenate([origin.pairs[dormant], unreturned]), most, random, recency),
        strangers.select(~contains(links[STRANGERS], strangers.pairs)),
    )
    cases = []
    for every_link, control in zip(links, controls, strict=True):
        linked = thin(every_link, int(size * _LINKED), random)
        pairs, weights = map(np.concatenate, zip(linked, control, strict=True))
        at_risk = risk.contains(pairs).nonzero()[0]
        cases.append(Cases(pairs[at_risk], at_risk < len(linked.pairs), weights[at_risk]))
    return cases
