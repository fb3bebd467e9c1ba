"""The pairs worth listing: a number that grows with the edges, never with the nodes squared."""

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import union
from netforecast.data.series import GraphSeries
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.neighbours import Neighbourhoods, both_ways
from netforecast.pairs.origins import Origin
from netforecast.pairs.ranking import largest

DECAY = 0.8
_PER_NEW_PAIR = 6
_FEWEST = 500


def candidate_pairs(history: History) -> Pairs:
    """Return every past pair, the closest unlinked pairs, and pairs of the busiest nodes."""
    series = history.series
    strength = history.decayed(DECAY)
    neighbourhoods = Neighbourhoods(series, history.pairs, strength, series.n_nodes)
    activity = node_sums(history.pairs, series.n_nodes, strength)
    unseen = unseen_pairs(series, neighbourhoods, activity, room_for_unseen(history.first_links))
    return union(history.pairs, unseen)


def likely_strangers(origin: Origin, h: int) -> Pairs:
    """Propose the pairs that are likeliest to link for the first time, in no order."""
    series, sums = origin.series, origin.sums
    strength = np.sqrt(sums["occurrence, decay 0.8"] + sums["log events, decay 0.7"])
    neighbourhoods = Neighbourhoods(series, origin.pairs, strength, origin.n)
    count = room_for_unseen(np.bincount(origin.first_linked, minlength=origin.t + 1), h)
    return unseen_pairs(series, neighbourhoods, origin.openness.reshape(-1, origin.n).sum(0), count)


def room_for_unseen(first_links: Ints, h: int = 1) -> int:
    """Say how many never-linked pairs to list: a multiple of the recent snapshots' first links."""
    expected = min(first_links[-3:].mean() * h, first_links.sum())
    return max(int(_PER_NEW_PAIR * expected), _FEWEST)


def unseen_pairs(
    series: GraphSeries, neighbourhoods: Neighbourhoods, activity: Floats, count: int
) -> Pairs:
    """Propose about `count` pairs by closeness and as many by activity, in no order."""
    return np.concatenate([neighbourhoods.closest(count), busy_pairs(series, activity, count)])


def busy_pairs(series: GraphSeries, activity: Floats, count: int) -> Pairs:
    """Return about `count` pairs whose two ranks in activity have the smallest product."""
    busiest = largest(activity, count)
    busiest = busiest[np.argsort(-activity[busiest], kind="stable")]
    if series.sides is None:
        rows = columns = busiest
    else:
        rows, columns = (busiest[series.sides[busiest] == side] for side in (0, 1))
    ranks = np.arange(min(len(rows), count))
    # In one set of nodes, each takes its partners from those ranked above it.
    most = ranks if series.sides is None else np.full(len(ranks), len(columns))
    partners = np.minimum(count // (ranks + 1), most)
    if partners.sum():
        # The sum grows about in proportion to the product allowed.
        partners = np.minimum(count * count // partners.sum() // (ranks + 1), most)
    partner = np.arange(partners.sum()) - np.repeat(np.cumsum(partners) - partners, partners)
    return both_ways(series, np.repeat(rows[ranks], partners), columns[partner])
