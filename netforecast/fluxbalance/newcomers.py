"""The edges of nodes not seen before: whom they attach to, and their candidates."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.timeline import Timeline
from netforecast.fluxbalance.totals import Sizes
from netforecast.pairs.history import newness, slot_sums

_CHOICE = 3
_DEGREE_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Role:
    """The newcomers that can be one end of an edge, and the known slots that can be the other."""

    is_source: bool
    newcomers: Ints
    partners: Ints

    def pairs(self, series: GraphSeries, newcomers: Ints, partners: Ints) -> Pairs:
        """Join newcomers to the nodes of known slots."""
        ends = newcomers, partners % series.n_nodes
        return series.pair(*(ends if self.is_source else ends[::-1]))


def roles(series: GraphSeries, new_sides: Ints) -> list[Role]:
    """List the ways in which newcomers join known nodes, in the order of `Sizes.attaching`."""
    known = np.arange(series.n_nodes)
    new = series.n_nodes + np.arange(len(new_sides))
    if series.sides is not None:
        return [
            Role(not side, new[new_sides == side], known[series.sides != side]) for side in (0, 1)
        ]
    if series.directed:
        return [Role(True, new, known + series.n_nodes), Role(False, new, known)]
    return [Role(True, new, known)]


def end_slots(series: GraphSeries) -> tuple[Ints, Ints]:
    """Return the known slots that can be an edge's source, and those that can be its target."""
    parts = roles(series, np.zeros(0, np.int64))
    return parts[-1].partners, parts[0].partners


def attraction(timeline: Timeline, sizes: Sizes) -> Floats:
    """Share the newcomers' edges among known slots, by partners lately gained and by degree."""
    series, history = timeline.series, timeline.history
    gained = slot_sums(series, history.pairs, newness(history.first_linked, timeline.last)) + 1e-300
    degree = slot_sums(series, timeline.last_edges) + 1e-6
    appeal = (1 - _DEGREE_SHARE) * gained / gained.sum() + _DEGREE_SHARE * degree / degree.sum()
    for role, edges in zip(roles(series, sizes.new_sides), sizes.attaching, strict=True):
        appeal[role.partners] *= edges / appeal[role.partners].sum()
    return appeal


def newcomer_candidates(series: GraphSeries, sizes: Sizes, appeal: Floats) -> tuple[Pairs, Floats]:
    """Offer each newcomer a few times as many edges as it expects, with their probabilities."""
    parts = roles(series, sizes.new_sides)
    offers = [_among_themselves(series, parts, sizes.among_new)]
    for role, edges in zip(parts, sizes.attaching, strict=True):
        count = len(role.newcomers)
        if count == 0 or edges == 0:
            continue
        ranked = role.partners[np.argsort(-appeal[role.partners], kind="stable")]
        # Evenly spaced draws give each known node offers in proportion to its appeal.
        draws = count * int(np.ceil(_CHOICE * edges / count) + 1)
        marks = (np.arange(draws) + 0.5) / draws * edges
        partners = ranked[np.searchsorted(np.cumsum(appeal[ranked])[:-1], marks)]
        pairs = role.pairs(series, np.resize(role.newcomers, draws), partners)
        offers.append((pairs, -np.expm1(-appeal[partners] / count)))
    pairs, first = np.unique(np.concatenate([pairs for pairs, _ in offers]), return_index=True)
    return pairs, np.concatenate([chance for _, chance in offers])[first]


def _among_themselves(series: GraphSeries, parts: list[Role], edges: float) -> tuple[Pairs, Floats]:
    """Offer rounds of pairs, the first of which match the last newcomers, who get fewest others."""
    sources, targets = parts[0].newcomers[::-1], parts[-1].newcomers[::-1]
    widest = max(len(sources), len(targets))
    if min(len(sources), len(targets)) == 0 or edges == 0:
        return np.zeros(0, np.int64), np.zeros(0)
    turn, place = np.divmod(np.arange(widest * int(np.ceil(2 * edges / widest) + 1)), widest)
    if series.bipartite:
        possible = len(sources) * len(targets)
    else:
        possible = max(widest * (widest - 1) // (1 if series.directed else 2), 1)
        turn, place = turn + 1, np.r_[0:widest:2, 1:widest:2][place]
    source, target = sources[place % len(sources)], targets[(place + turn) % len(targets)]
    chance = -np.expm1(-edges / possible) * np.linspace(1, 0.999, len(place))
    return series.pair(source, target)[source != target], chance[source != target]


def newcomer_degrees(series: GraphSeries, sizes: Sizes) -> Floats:
    """Return the expected degree of each newcomer; if directed, a row for out and one for in."""
    sides = sizes.new_sides
    if not (series.directed or series.bipartite):
        edges = sizes.attaching[0] + 2 * sizes.among_new
        return np.full((1, len(sides)), edges / max(sizes.new_nodes.mean, 1e-9))
    edges = sizes.attaching + sizes.among_new
    if series.directed:
        return np.repeat(edges[:, None] / max(sizes.new_nodes.mean, 1e-9), len(sides), axis=1)
    return (edges / np.maximum(sizes.new_nodes.mean * sizes.side_shares, 1e-9))[sides][None]
