"""Successive sampling: each pair has an exponential clock, and the first so many to ring win."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, run_starts
from netforecast.data.series import GraphSeries
from netforecast.pairs.ranking import smallest

_DENSE = 4
_MOST_DRAWS_A_PAIR = 60


@dataclass(frozen=True, eq=False)
class Product:
    """The pairs outside the sorted `listed`, each at the product of a rate of each of its ends.

    Where both ends come from one set of nodes and there is no direction, the two orders add up.
    """

    series: GraphSeries
    sources: Floats
    targets: Floats
    listed: Pairs

    @property
    def total(self) -> float:
        """The sum of the rates, the listed pairs' and the loops' included."""
        return float(self.sources.sum() * self.targets.sum())

    @property
    def size(self) -> int:
        """The number of terms in that sum."""
        return int(np.count_nonzero(self.sources)) * int(np.count_nonzero(self.targets))

    def every_clock(self, random: np.random.Generator) -> tuple[Pairs, Floats]:
        """Return all the pairs, and when each rings."""
        ends = np.meshgrid(np.flatnonzero(self.sources), np.flatnonzero(self.targets))
        source, target = (end.ravel() for end in ends)
        rates = np.maximum(self.sources[source] * self.targets[target], 1e-200)
        return self._unlisted(source, target, random.exponential(size=len(rates)) / rates)

    def rings(self, start: float, stop: float, random: np.random.Generator) -> tuple[Pairs, Floats]:
        """Return the pairs that ring within a span of time, some repeatedly, and when."""
        count = random.poisson(self.total * (stop - start))
        source, target = (_choose(rates, count, random) for rates in (self.sources, self.targets))
        return self._unlisted(source, target, random.uniform(start, stop, count))

    def _unlisted(self, source: Ints, target: Ints, times: Floats) -> tuple[Pairs, Floats]:
        pairs = self.series.pair(source, target)
        order = np.flatnonzero(source != target)
        order = order[np.argsort(pairs[order])]  # Sorted pairs are looked up within the cache.
        order = order[~contains(self.listed, pairs[order])]
        return pairs[order], times[order]


def race(
    pairs: Pairs, rates: Floats, others: Product | None, count: int, random: np.random.Generator
) -> tuple[Pairs, float]:
    """Return the first `count` to ring of some pairs and the others, and when the last did.

    The cost grows with the pairs given and the count, however many others there are.
    """
    if count == 0:
        return pairs[:0], 1.0
    pairs, rates = pairs[rates > 0], rates[rates > 0]
    times = random.exponential(size=len(pairs)) / np.maximum(rates, 1e-200)
    best = smallest(times, count)
    pairs, times = pairs[best], times[best]
    if others is not None and others.total > 0:
        if others.size <= _DENSE * (count + len(rates)):
            pairs, times = _earliest(pairs, times, *others.every_clock(random))
        else:
            longest = _MOST_DRAWS_A_PAIR * (count + len(rates) + 100) / others.total
            start, stop = 0.0, 1.3 * (count + 3) / (others.total + np.minimum(rates, 1).sum())
            while np.count_nonzero(times <= start) < count and start < longest:
                pairs, times = _earliest(pairs, times, *others.rings(start, stop, random))
                start, stop = stop, 2 * stop
    best = smallest(times, count)
    return pairs[best], float(times[best].max(initial=1e-300))


def _earliest(pairs: Pairs, times: Floats, more: Pairs, then: Floats) -> tuple[Pairs, Floats]:
    pairs, times = np.concatenate([pairs, more]), np.concatenate([times, then])
    order = np.argsort(pairs)
    starts = np.flatnonzero(run_starts(pairs[order]))
    return pairs[order[starts]], np.minimum.reduceat(times[order], starts)


def _choose(rates: Floats, count: int, random: np.random.Generator) -> Ints:
    nodes = np.flatnonzero(rates)
    return random.permutation(nodes.repeat(random.multinomial(count, rates[nodes] / rates.sum())))
