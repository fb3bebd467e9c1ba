"""What happened on each pair in each period, as flat arrays."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs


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
        # Weights are added in sorted order, so that the order of the rows cannot move a sum.
        order = np.lexsort((pairs, snapshot) if weights is None else (weights, pairs, snapshot))
        snapshot, pairs = snapshot[order], pairs[order]
        starts = np.flatnonzero(np.diff(snapshot, prepend=-1) | np.diff(pairs, prepend=-1))
        return cls(
            snapshot[starts],
            pairs[starts],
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
