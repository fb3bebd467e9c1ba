"""How much of each period a table's events cover."""

from typing import Any

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.periods import Clock
from netforecast.data.records import Rows

SILENCE = 0.1
"""The share of a period that may pass without events before it can count as partial."""


class Cover:
    """Each event's tick and snapshot, sorted by snapshot, and the ticks between the snapshots."""

    def __init__(self, clock: Clock, ticks: np.ndarray, snapshot: Ints, edges: np.ndarray) -> None:
        self.clock, self.ticks, self.snapshot, self.edges = clock, ticks, snapshot, edges
        self.lengths = np.diff(edges)
        self.events = np.diff(np.searchsorted(snapshot, np.arange(len(edges))))
        self.occupied = self.events > 0
        starts = (self.events.cumsum() - self.events)[self.occupied]
        self.earliest, self.latest = np.full((2, len(self.lengths)), ticks[0])
        self.earliest[self.occupied] = np.minimum.reduceat(ticks, starts)
        self.latest[self.occupied] = np.maximum.reduceat(ticks, starts)
        # Where a period's events share one time, such as the first of a month, it is only a name.
        self.timed = self.earliest < self.latest

    def lateness(self, rows: Rows) -> Floats:
        """Return how far through their periods some events fall, from 0 to 1; 0.5 if unknown."""
        snapshot = self.snapshot[rows]
        if not self.timed.any():
            return np.full(len(snapshot), 0.5)
        share = (self.ticks[rows] - self.edges[snapshot]) / self.lengths[snapshot]
        share[~self.timed[snapshot]] = 0.5
        return share.clip(0, 1, out=share)

    def last_is_partial(self, closing: Any) -> bool:
        """Tell whether the tick `closing`, or else a long silence, cuts the last period."""
        if self.occupied[-1] and not self.timed.any():
            return False
        if closing is not None:
            last_tick = closing - 1 if isinstance(closing, int) else np.nextafter(closing, -np.inf)
            return bool(
                max(closing, self.clock.covered_until(self.ticks, last_tick)) < self.edges[-1]
            )
        until = self.clock.covered_until(self.ticks, self.latest)
        silence = ((self.edges[1:] - until) / self.lengths)[self.occupied]
        return bool(silence[-1] > silence[:-1].max(initial=SILENCE))

    def first_is_partial(self, opening: Any) -> bool:
        """Tell whether the tick `opening`, or else a long silence, cuts the first period."""
        if opening is not None:
            return bool(opening > self.edges[0] and (self.timed[0] or not self.occupied[0]))
        # Later periods are not consulted, since they may lie after a forecast's origin.
        silence = ((self.earliest - self.edges[:-1]) / self.lengths)[:3][self.occupied[:3]]
        usual = silence[1:].max(initial=0)
        return bool(self.timed[:3].any() and silence[0] > usual + SILENCE)
