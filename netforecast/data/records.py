"""What happened on each pair in each period, as flat arrays."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.io.archive import saveable
from netforecast.data.keys import run_starts, stable_order, unpack

BLOCK = 1 << 15

Rows: TypeAlias = slice | Ints


@saveable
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
        order = period_order(snapshot)
        given = cls(snapshot, pairs, counts, lateness, weights).select(order)
        blocks = (given.select(rows).merged() for rows in period_blocks(given.snapshot))
        return cls.concatenate(blocks, len(snapshot))

    @classmethod
    def concatenate(cls, blocks: Iterable["Records"], capacity: int) -> "Records":
        """Join blocks with at most so many rows in all, holding only one of them at a time."""
        columns: list[np.ndarray] = []
        filled = 0
        for block in blocks:
            parts = [part for part in vars(block).values() if part is not None]
            columns = columns or [np.empty(capacity, part.dtype) for part in parts]
            for column, part in zip(columns, parts, strict=True):
                column[filled : filled + len(part)] = part
            filled += len(block.pairs)
        for column in columns:
            column.resize(filled, refcheck=False)
        return cls(*columns)

    def merged(self) -> "Records":
        """Sort rows that are in the order of their periods by pair too, and merge equal ones."""
        key = _sort_key(self.snapshot, self.pairs)
        if self.weights is None:
            order = stable_order(key)
        else:  # Weights are added in sorted order, so that the order of the rows cannot move a sum.
            order = np.argsort(self.weights)
            order = order[stable_order(key[order])]
        is_first = run_starts(key[order])
        starts, later = np.flatnonzero(is_first), np.flatnonzero(~is_first)
        first_rows, later_rows = order[starts], order[later]
        merged_into = later - np.arange(1, len(later) + 1)
        counts, lateness = self.counts[first_rows], self.lateness[first_rows]
        np.add.at(counts, merged_into, self.counts[later_rows])
        np.maximum.at(lateness, merged_into, self.lateness[later_rows])
        weights = None if self.weights is None else np.add.reduceat(self.weights[order], starts)
        return Records(self.snapshot[starts], self.pairs[first_rows], counts, lateness, weights)

    def select(self, rows: Rows | Mask) -> "Records":
        """Keep some rows."""
        return Records(
            self.snapshot[rows],
            self.pairs[rows],
            self.counts[rows],
            self.lateness[rows],
            None if self.weights is None else self.weights[rows],
        )

    def rows(self, start: int, stop: int) -> slice:
        """Return the rows of the periods from `start` up to, but not including, `stop`."""
        return slice(*np.searchsorted(self.snapshot, [start, stop]))

    def between(self, start: int, stop: int) -> "Records":
        """Keep the periods from `start` up to `stop`, numbered from 0."""
        kept = self.select(self.rows(start, stop))
        return replace(kept, snapshot=kept.snapshot - start) if start else kept

    def merged_through(self, period: int) -> "Records":
        """Fold all earlier periods into this one, which becomes period 0."""
        lateness = np.where(self.snapshot < period, 0.0, self.lateness)
        snapshot = np.maximum(self.snapshot - period, 0)
        return Records.gather(snapshot, self.pairs, self.counts, lateness, self.weights)


def period_order(periods: Ints) -> Rows:
    """Return what sorts rows stably by period, at no cost if they are in order already."""
    if (periods[1:] >= periods[:-1]).all():
        return slice(None)
    return stable_order(periods - periods.min())


def period_blocks(snapshot: Ints) -> list[slice]:
    """Cut sorted rows into runs of whole periods, short enough to be worked on in the cache."""
    cuts = np.unique(np.searchsorted(snapshot, snapshot[::BLOCK]))[1:]
    return [slice(*ends) for ends in pairwise([0, *cuts, len(snapshot)])]


def _sort_key(snapshot: Ints, pairs: Pairs) -> Ints:
    """Return small integers that sort as the rows do, by period and then by pair."""
    source, target = unpack(pairs)
    n = int(max(source.max(initial=0), target.max(initial=0))) + 1
    period = snapshot - snapshot[:1]
    if (int(period.max(initial=0)) + 1) * n * n < 2**63:
        return (period * n + source) * n + target
    return period * len(pairs) + np.unique(pairs, return_inverse=True)[1]
