"""The newcomers of the best graph: their candidate edges, and the bounds on those."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import union
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.ends import AMONG_NEW, FROM_NEW, TO_NEW, possible_edges
from netforecast.fluxbalance.margins.model import Margins
from netforecast.fluxbalance.margins.totals import count_ends
from netforecast.pairs.history import ends

_CHOICE = 3


@dataclass(frozen=True, eq=False)
class Newcomers:
    """The expected number of newcomers, of whom the expected number is active.

    Attributes
    ----------
    sources, targets : the codes of the active ones that can be each end of an edge.
    edges : the whole number of edges of each of `edge_kinds` that they have.
    """

    margins: Margins
    sides: Ints
    sources: Ints
    targets: Ints
    edges: Floats

    @classmethod
    def expected(cls, margins: Margins) -> "Newcomers":
        """Round the margins' means. Edges for which that leaves no pair go to known pairs."""
        series, totals = margins.calendar.series, margins.totals
        sides = totals.population.sides_of(round(totals.population.new.mean()))
        edges = totals.edges.mean(axis=1) * [0, 1, 1, 1]
        count = max(round(totals.active[1].mean()), 1)
        codes = series.n_nodes + np.arange(len(sides))
        if series.bipartite:
            chosen = np.bincount(totals.population.sides_of(count), minlength=2)
            sources, targets = (codes[sides == side][: chosen[side]] for side in (0, 1))
        else:
            sources = targets = codes[:count]
        among = len(sources) * len(targets)
        if not series.bipartite:
            among = (among - len(sources)) // (2 - series.directed)
        edges[TO_NEW] += max(edges[AMONG_NEW] - among, 0)
        edges = np.minimum(
            edges, [0, np.inf if len(sources) else 0, np.inf if len(targets) else 0, among]
        )
        return cls(margins, sides, sources, targets, np.diff(np.round(edges.cumsum()), prepend=0))

    @property
    def active(self) -> Ints:
        """The codes of those that have edges."""
        return union(self.sources, self.targets) if self.edges.any() else self.sources[:0]

    @property
    def degree_bounds(self) -> Floats:
        """A little over the active ones' mean degree; if directed, a row for out and one for in."""
        series = self.margins.calendar.series
        each = count_ends(self.edges)[1] / np.maximum([len(self.sources), len(self.targets)], 1)
        degrees = _by_newcomer(series, each, self.sides)
        degrees = np.maximum(degrees, newcomer_margins(self.margins, self.sides)[0])
        return np.ceil(degrees + np.sqrt(degrees) / 2 - 1e-6) + 0.0

    def candidates(self, eligible: Mask) -> Pairs:
        """Offer each a few times as many edges as it will have, with the eligible known nodes."""
        series, attachment = self.margins.calendar.series, self.margins.attachment * eligible
        offers = [_among_themselves(series, self.sources, self.targets, self.edges[AMONG_NEW])]
        if self.edges[FROM_NEW]:
            offers.append(series.pair(*_spread(self.sources, attachment[1], self.edges[FROM_NEW])))
        if self.edges[TO_NEW]:
            offers.append(
                series.pair(*_spread(self.targets, attachment[0], self.edges[TO_NEW])[::-1])
            )
        return np.concatenate(offers)


def newcomer_margins(margins: Margins, new_sides: Ints) -> tuple[Floats, float]:
    """Return each newcomer's expected degrees (out and in, if directed), and its chance of any."""
    series, totals, population = margins.calendar.series, margins.totals, margins.totals.population
    count = max(population.new.mean(), 1e-9)
    each = totals.ends[1].mean(axis=1) / count
    if series.bipartite:
        shares = np.array([1 - population.new_targets, population.new_targets])
        each /= np.maximum(shares, 1e-9)
    return _by_newcomer(series, each, new_sides), min(float(totals.active[1].mean() / count), 1.0)


def newcomer_probabilities(margins: Margins, pairs: Pairs, new_sides: Ints) -> Floats:
    """Return the chance of pairs with a newcomer, any one newcomer being like any other."""
    series, population, n = margins.calendar.series, margins.totals.population, len(margins.present)
    count, share = population.new.mean(), population.new_targets
    sides = np.maximum(
        count * (np.array([1 - share, share]) if series.bipartite else np.ones(2)), 1
    )
    possible = possible_edges(series, population.new, population.new, np.full(2, share))[AMONG_NEW]
    chance = np.full(len(pairs), margins.totals.edges[AMONG_NEW].mean() / max(possible.mean(), 1))
    for row, end in enumerate(ends(series, pairs, new_sides)):
        chance[end < n] = margins.attachment[row, end[end < n]] / sides[1 - row]
    return np.minimum(chance, 1)


def _by_newcomer(series: GraphSeries, each: Floats, sides: Ints) -> Floats:
    """Lay out a newcomer's edges as a source and as a target like the degrees' bounds."""
    if series.bipartite:
        return each[sides][None]
    return np.outer(each if series.directed else each.sum(), np.ones(len(sides)))


def _spread(newcomers: Ints, rates: Floats, edges: float) -> tuple[Ints, Ints]:
    """Deal out offers to the newcomers in turn, each known node's in proportion to its rate."""
    ranked = np.argsort(-rates, kind="stable")[: np.count_nonzero(rates)]
    wanted = len(newcomers) * (np.ceil(_CHOICE * edges / len(newcomers)) + 1)
    offers = np.diff(np.ceil(rates[ranked].cumsum() * wanted / (rates.sum() or 1)), prepend=0)
    partners = np.repeat(ranked, np.minimum(offers, len(newcomers)).astype(int))
    return np.resize(newcomers, len(partners)), partners


def _among_themselves(series: GraphSeries, sources: Ints, targets: Ints, edges: float) -> Pairs:
    """Offer rounds of pairs, the first of which holds a matching."""
    widest = max(len(sources), len(targets))
    if edges == 0:
        return np.zeros(0, np.int64)
    turn, place = np.divmod(np.arange(widest * int(np.ceil(2 * edges / widest) + 1)), widest)
    source, target = sources[place % len(sources)], targets[(place + turn + 1) % len(targets)]
    return series.pair(source, target)[source != target]
