"""A series seen pair by pair and node by node."""

from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import run_starts, stable_order, unpack
from netforecast.data.series import GraphSeries

_NEWNESS_DECAY = 0.6


class History:
    """The pairs that were ever linked, and the periods in which each had events.

    Attributes
    ----------
    pairs : every pair with a record, sorted.
    first_linked : the snapshot of each one's first record.
    ids : for each of the series' records, the position of its pair in `pairs`.
    """

    def __init__(self, series: GraphSeries) -> None:
        self.series = series
        self.records = series.records
        # On a large network, sorting is several times faster than a hash table.
        keys = self.records.pairs >> 32
        keys *= series.n_nodes - (1 << 32)
        keys += self.records.pairs  # source * n + target, with no second array of that size
        order = stable_order(keys)
        starts = np.flatnonzero(
            run_starts(np.take(self.records.pairs, order, out=keys, mode="clip"))
        )
        del keys
        self.pairs = self.records.pairs[order[starts]]
        self.first_linked = self.records.snapshot[order[starts]].astype(np.int64)
        self.ids = np.empty(len(order), np.int32)
        codes = np.arange(len(starts), dtype=np.int32)
        self.ids[order] = np.repeat(codes, np.diff(starts, append=len(order)))

    @cached_property
    def first_links(self) -> Ints:
        """The number of pairs linked for the first time in each snapshot."""
        return np.bincount(self.first_linked, minlength=len(self.series))

    @cached_property
    def growing(self) -> bool:
        """Whether no edge has ever gone, be the series declared cumulative or not."""
        if self.series.cumulative:
            return True
        recorded_since = np.cumsum(~self.series.missing[::-1])[::-1]
        return bool(self.first_links @ recorded_since == len(self.ids))

    def total(self, by_snapshot: Floats, by_record: Floats | None = None) -> Floats:
        """Sum a value of each snapshot, times a value of each record, over each pair's records."""
        values = by_snapshot[self.records.snapshot]
        if by_record is not None:
            values = values * by_record
        return np.bincount(self.ids, values, len(self.pairs))

    def decayed(self, decay: float, by_record: Floats | None = None) -> Floats:
        """Sum decay^age, times a value of each record, over each pair's records."""
        return self.total(decay ** np.arange(len(self.series))[::-1], by_record)


def node_sums(pairs: Pairs, n: int, values: Floats | None = None) -> Floats:
    """Sum the values of the pairs at each of n nodes; without values, count degrees."""
    source, target = unpack(pairs)
    return np.bincount(source, values, n) + np.bincount(target, values, n)


def newness(first_linked: Ints, t: int) -> Floats:
    """Return 1 for a pair first linked in snapshot t, and ever less for older pairs."""
    return (_NEWNESS_DECAY ** np.arange(t + 1)[::-1])[first_linked]


def count_newcomers(pairs: Pairs, known: int) -> Ints:
    """Count the ends of each pair that are not among the first `known` nodes."""
    source, target = unpack(pairs)
    return (source >= known).astype(np.int64) + (target >= known)


def ends(series: GraphSeries, pairs: Pairs, new_sides: Ints | None = None) -> tuple[Ints, Ints]:
    """Return each pair's source and target; in a bipartite series, each from its own side."""
    source, target = unpack(pairs)
    if series.sides is None:
        return source, target
    sides = series.sides if new_sides is None else np.r_[series.sides, new_sides]
    swap = sides[source] == 1
    return np.where(swap, target, source), np.where(swap, source, target)


def slots(
    series: GraphSeries, pairs: Pairs, n: int, new_sides: Ints | None = None
) -> tuple[Ints, Ints]:
    """Return the degrees that each pair's source and target count towards, among n nodes.

    A node has one slot, its code. In a directed series, n + code is a second, for its in-degree.
    """
    source, target = ends(series, pairs, new_sides)
    return source, target + n if series.directed else target


def slot_sums(
    series: GraphSeries, pairs: Pairs, values: Floats | None = None, n: int | None = None
) -> Floats:
    """Sum the pairs' values in the slots of the first n nodes, or all; without, count degrees."""
    n = series.n_nodes if n is None else n
    source, target = slots(series, pairs, n)
    size = n * (1 + series.directed)
    return np.bincount(source, values, size) + np.bincount(target, values, size)
