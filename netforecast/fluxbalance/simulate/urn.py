"""What one graph is drawn from: a rate for every pair, and a number of edges for each stratum."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.series import GraphSeries
from netforecast.fluxbalance.ends import AMONG_KNOWN, AMONG_NEW, FROM_NEW, TO_NEW
from netforecast.fluxbalance.sampling import Product, race

KEPT, STRATA = 4, 5
"""The strata are the four `edge_kinds` and then the last snapshot's edges. A path has more."""

_OVERFLOW = (KEPT, AMONG_NEW, TO_NEW, FROM_NEW, AMONG_KNOWN, KEPT)


@dataclass(frozen=True, eq=False)
class Urn:
    """A pair with the rate r has the chance 1 - exp(-r), before the counts are imposed.

    Attributes
    ----------
    certain : the edges that the graph is sure to have.
    pairs, rates, strata : the listed pairs, sorted.
    factors : by `edge_kinds` and by end, each node's factor in an unlisted pair's rate.
    counts : the edges of each stratum.
    """

    series: GraphSeries
    new_sides: Ints
    certain: Pairs
    pairs: Pairs
    rates: Floats
    strata: Ints
    factors: Floats
    counts: Ints

    def draw(self, random: np.random.Generator) -> tuple[Pairs, Floats]:
        """Return independent edges, and the factor on each stratum's rates that gave so many.

        Edges for which a stratum has no pairs go to the next.
        """
        drawn: dict[int, Pairs] = {}
        scales, owed = np.ones(len(self.counts)), 0
        for stratum in (*range(STRATA, len(self.counts)), *_OVERFLOW):
            if stratum in drawn and not owed:
                break
            rows, others = self.strata == stratum, None
            if stratum < KEPT:
                sources, targets = self.factors[stratum]
                others = Product(self.series, sources, targets, self.pairs)
            wanted = owed + (len(drawn[stratum]) if stratum in drawn else self.counts[stratum])
            pairs, rates = self.pairs[rows], self.rates[rows]
            drawn[stratum], scales[stratum] = race(pairs, rates, others, wanted, random)
            owed = wanted - len(drawn[stratum])
        return np.concatenate(list(drawn.values())), scales

    def unlisted_rates(self, kinds: Ints, source: Ints, target: Ints) -> Floats:
        """Multiply the factors at some pairs' ends, in both orders if there is no direction."""
        rates = self.factors[kinds, 0, source] * self.factors[kinds, 1, target]
        if self.series.directed:
            return rates
        return rates + self.factors[kinds, 0, target] * self.factors[kinds, 1, source]
