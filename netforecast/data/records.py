"""What happened on each pair in each period, as flat arrays."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import stable_order, unpack


@dataclass(frozen=True, eq=False)
class Records:
    """One row for each period and pair with an event, sorted by period and then by pair.

    Attributes
    ----------
    snapshot : the position of the period.
    pairs : the two nodes, as `GraphSeries.pair` orders them.
    counts : the number of events.
    lateness : how far through the period the last event fell, from 0 to 1; 0.5 if unknown.
    weights : the summed amounts, in a weighted series.
    """

    snapshot: Ints
    pairs: Pairs
    counts: Floats
    lateness: Floats
    weights: Floats | None = None

    @classmethod
    def gather(
        cls, snapshot: Ints, pairs: Pairs, counts: Floats, lateness: Floats, weights: Floats | None
    ) -> "Records":
        """Merge rows, given in any order, that share their period and pair."""
        order, starts = _group(snapshot, pairs, weights)
        first = order[starts]
        return cls(
            snapshot[first],
            pairs[first],
            np.add.reduceat(counts[order], starts),
            np.maximum.reduceat(lateness[order], starts),
            None if weights is None else np.add.reduceat(weights[order], starts),
        )

    def rows(self, start: int, stop: int) -> slice:
        """Return the rows of the periods from `start` up to, but not including, `stop`."""
        return slice(*np.searchsorted(self.snapshot, [start, stop]))

    def between(self, start: int, stop: int) -> "Records":
        """Keep the periods from `start` up to `stop`, numbered from 0."""
        rows = self.rows(start, stop)
        return Records(
            self.snapshot[rows] - start,
            self.pairs[rows],
            self.counts[rows],
            self.lateness[rows],
            None if self.weights is None else self.weights[rows],
        )

    def merged_through(self, period: int) -> "Records":
        """Fold all earlier periods into this one, which becomes period 0."""
        lateness = np.where(self.snapshot < period, 0.0, self.lateness)
        snapshot = np.maximum(self.snapshot - period, 0)
        return Records.gather(snapshot, self.pairs, self.counts, lateness, self.weights)


def _group(snapshot: Ints, pairs: Pairs, weights: Floats | None) -> tuple[Ints, Ints]:
    """Return the order of the rows by period and pair, and where each run of equals starts."""
    source, target = unpack(pairs)
    n = int(max(source.max(initial=0), target.max(initial=0))) + 1
    keys = [source * n + target, snapshot]
    if (int(snapshot.max(initial=0)) + 1) * n * n * len(pairs) < 2**61:
        keys = [snapshot * (n * n) + keys[0]]
    # Weights are added in sorted order, so that the order of the rows cannot move a sum.
    order: Any = None if weights is None else np.argsort(weights)
    for key in keys:
        step = stable_order(key if order is None else key[order])
        order = step if order is None else order[step]
    new = np.zeros(len(pairs), bool)
    new[:1] = True
    for key in keys:
        ordered = key[order]
        new[1:] |= ordered[1:] != ordered[:-1]
    return order, np.flatnonzero(new)
