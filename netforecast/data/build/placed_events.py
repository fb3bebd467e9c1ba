"""From events that have their periods and their nodes' codes to a series' records."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask
from netforecast.data.build.placement import Placement
from netforecast.data.keys import order_of_arrival, pack, pack_edges
from netforecast.data.records import Records, Rows, period_blocks
from netforecast.threads import threaded_map

MIXER = 0x1E3779B97F4A7C15


def repeated_rows(table: pd.DataFrame) -> Mask:
    """Mark the rows that repeat an earlier one in every column."""
    try:
        return table.duplicated().to_numpy()
    except TypeError:  # Cells such as lists cannot be hashed.
        return table.astype(str).duplicated().to_numpy()


@dataclass
class PlacedEvents:
    """The placement's rows, with their nodes' codes and whether they count.

    They are worked on in blocks, since fresh memory for whole columns costs more than the work.
    """

    placement: Placement
    source: Ints
    target: Ints
    kept: Mask

    def count_repeats(self, table: pd.DataFrame) -> int:
        """Count the events that repeat an earlier one in every column of the table."""
        suspects = np.concatenate([*threaded_map(self._suspects, self._blocks())])
        chosen = np.zeros(len(table), bool)
        chosen[pd.RangeIndex(len(table))[self.placement.rows][suspects]] = True
        # To take rows by position, Arrow would first join all the blocks of a column of text.
        rows = pd.DataFrame(dict(enumerate(c.array[chosen] for _, c in table.items())))
        return int(repeated_rows(rows).sum())

    def arrivals(self, n: int) -> tuple[Ints, Ints, Ints]:
        """Return the `order_of_arrival` of the n nodes."""
        appearances = (
            (self.placement.cover.snapshot[rows], nodes[rows])
            for rows in self._blocks()
            for nodes in (self.source, self.target)
        )
        return order_of_arrival(n, appearances)

    def records(self, code: Ints, directed: bool, weights: Floats | None) -> Records:
        """Merge the events of each period and pair, with the nodes given their final codes."""
        cover = self.placement.cover

        def merge(rows: Rows) -> Records:
            pairs = pack_edges(code[self.source[rows]], code[self.target[rows]], directed)
            counts, amounts = np.ones(len(pairs)), None if weights is None else weights[rows]
            events = Records(cover.snapshot[rows], pairs, counts, cover.lateness(rows), amounts)
            return events.merged()

        return Records.concatenate(threaded_map(merge, self._blocks()), len(self.kept))

    def _blocks(self) -> Iterator[Rows]:
        """Yield the positions of the events that count, a few whole periods at a time."""
        for block in period_blocks(self.placement.cover.snapshot):
            kept = self.kept[block]
            yield block if kept.all() else block.start + np.flatnonzero(kept)

    def _suspects(self, rows: Rows) -> Ints:
        """Return the few events whose cheap hash of the nodes and the time may not be their own."""
        hashes = pack(self.source[rows], self.target[rows])
        hashes *= MIXER
        hashes += self.placement.cover.ticks[rows].view(np.int64)
        hashes *= MIXER
        hashes = (hashes >> 32).astype(np.uint32)
        ordered = np.sort(hashes)
        collisions = ordered[1:][ordered[1:] == ordered[:-1]]
        if len(collisions) == 0:
            return np.zeros(0, np.int64)
        shift = max(32 - len(hashes).bit_length(), 8)
        collides = np.zeros(1 << (32 - shift), bool)
        collides[collisions >> shift] = True
        found = np.flatnonzero(collides.take(hashes >> shift))
        return rows.start + found if isinstance(rows, slice) else rows[found]
