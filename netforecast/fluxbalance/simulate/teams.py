"""A start for the swaps in which newcomers arrive in teams, as the authors of a paper do.

Single swaps break a clique far more easily than they build one. Newcomers are exchangeable, so
regrouping their edges changes no probability.
"""

import numpy as np

from netforecast.arrays import Ints, Pairs
from netforecast.data.keys import contains, pack, union, unpack
from netforecast.pairs.history import count_newcomers


def in_teams(edges: Pairs, known: int, newcomers: Ints, random: np.random.Generator) -> Pairs:
    """Regroup the undirected edges of the latest newcomers, keeping the number of each kind.

    A team is a clique of 1 + Poisson newcomers, who share a Poisson number of the known partners.
    """
    kinds, count = count_newcomers(edges, known), len(newcomers)
    kinds[count_newcomers(edges, newcomers.min(initial=2**31)) != kinds] = 0
    attached, among = edges[kinds == 1], edges[kinds == 2]
    if count < 2 or len(among) == 0:
        return edges
    # This mean of the Poisson gives a newcomer its mean number of new partners.
    half = len(among) / count
    sizes = 1 + random.poisson(half - 1 + np.hypot(half, 1), count)
    team, members = np.repeat(np.arange(count), sizes)[:count], random.permutation(newcomers)
    sizes = np.bincount(team)
    first = sizes.cumsum() - sizes

    one, other = _each_with_its_team(team, first, sizes)
    cliques = pack(members[one], members[other])[members[one] < members[other]]
    joined = np.repeat(np.arange(len(sizes)), random.poisson(len(attached) / count, len(sizes)))
    partners = np.resize(random.permutation(unpack(attached)[0]), len(joined))
    one, other = _each_with_its_team(joined, first, sizes)
    shared = pack(partners[one], members[other])
    regrouped = (_as_many(new, old, random) for new, old in ((shared, attached), (cliques, among)))
    return np.concatenate([edges[kinds == 0], *regrouped])


def _each_with_its_team(teams: Ints, first: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Pair each position in `teams` with the position of every member of that team."""
    counts = sizes[teams]
    one = np.repeat(np.arange(len(teams)), counts)
    return one, np.arange(len(one)) - (counts.cumsum() - counts - first[teams])[one]


def _as_many(new: Pairs, old: Pairs, random: np.random.Generator) -> Pairs:
    """Take as many edges as the old ones, from the new first."""
    new = union(new)
    return np.concatenate([random.permutation(new), old[~contains(new, old)]])[: len(old)]
