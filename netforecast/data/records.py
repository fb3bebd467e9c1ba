"""What happened on each pair in each period, as flat arrays."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import stable_order, unpack

BLOCK = 1 << 15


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
        columns = [snapshot, pairs, counts, lateness, *([] if weights is None else [weights])]
        if (snapshot[1:] < snapshot[:-1]).any():
            order = stable_order(snapshot)
            columns = [column[order] for column in columns]
        # Whole periods are merged a block at a time, which keeps the work in the cache.
        cuts = np.unique(np.searchsorted(columns[0], columns[0][::BLOCK]))[1:]
        blocks = map(_merge, *(np.split(column, cuts) for column in columns))
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))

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


def _merge(
    snapshot: Ints, pairs: Pairs, counts: Floats, lateness: Floats, weights: Floats | None = None
) -> list[np.ndarray]:
    """Sort rows that are in the order of their periods by pair too, and merge the equal ones."""
    source, target = unpack(pairs)
    n = int(max(source.max(initial=0), target.max(initial=0))) + 1
    period = snapshot - snapshot[:1]
    if (int(period.max(initial=0)) + 1) * n * n < 2**63:
        key = (period * n + source) * n + target
    else:
        key = period * len(pairs) + np.unique(pairs, return_inverse=True)[1]
    if weights is None:
        order = stable_order(key)
    else:  # Weights are added in sorted order, so that the order of the rows cannot move a sum.
        order = np.argsort(weights)
        order = order[stable_order(key[order])]
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))

    def merged(values: Floats, how: np.ufunc) -> Floats:
        return values[order] if len(starts) == len(order) else how.reduceat(values[order], starts)

    rows = [
        snapshot[starts],
        pairs[order[starts]],
        merged(counts, np.add),
        merged(lateness, np.maximum),
    ]
    return rows if weights is None else [*rows, merged(weights, np.add)]
