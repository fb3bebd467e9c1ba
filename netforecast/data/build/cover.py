"""How much of each period a table's events cover."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.periods import DAY, Clock, NumberClock
from netforecast.data.records import Rows

SILENCE = 0.1
"""The share of a period that may pass without events before it can count as partial."""
NEGLIGIBLE = 0.05
"""The share of a period's events whose loss leaves it as good as whole."""
RECENT = 30
"""How many non-empty periods tell what is usual."""
DEVIATIONS = 6
"""How many median absolute deviations above the median make a silence an outlier."""
NO_ACCIDENT = 5
"""So many expected events fail to come, by chance, less than once in a hundred times."""
REPEATS = 8
"""How often a cycle in plain numbers, which no calendar explains, must have come round."""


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
        silence = (self.edges[1:] - until) / self.lengths
        if silence[-1] <= SILENCE:
            return False
        late = self._events_after_the_last()
        peers = filter(len, self._peers(silence))
        return all(self._is_unusual(silence, late, each) for each in peers)

    def first_is_partial(self, opening: Any) -> bool:
        """Tell whether the tick `opening`, or else a long silence, cuts the first period."""
        if opening is not None:
            return bool(opening > self.edges[0] and (self.timed[0] or not self.occupied[0]))
        # Later periods are not consulted, since they may lie after a forecast's origin.
        silence = ((self.earliest - self.edges[:-1]) / self.lengths)[:3][self.occupied[:3]]
        usual = silence[1:].max(initial=0)
        return bool(self.timed[:3].any() and silence[0] > usual + SILENCE)

    def _events_after_the_last(self) -> Ints:
        """Count the events that come later in their period than the very last does in its own."""
        left = (self.edges[1:][self.snapshot] - self.ticks) / self.lengths[self.snapshot]
        later = left < left[-self.events[-1] :].min()
        return np.bincount(self.snapshot[later], minlength=len(self.events))

    def _peers(self, silence: Floats) -> Iterator[Ints]:
        """Yield the recent periods, then those of each cycle in which most resemble the last."""
        last = len(self.events) - 1
        yield np.flatnonzero(self.occupied[:last])[-RECENT:]
        for lag in self._cycles():
            same = np.arange(last % lag, last, lag)[-RECENT:]
            as_busy = 2 * self.events[same] >= self.events[last]
            if 2 * np.sum(as_busy & (silence[same] > silence[last] - SILENCE)) > len(same):
                yield same[self.occupied[same]]

    def _cycles(self) -> set[int]:
        """Return the lengths, in periods, of the cycles that the events may follow."""
        if isinstance(self.clock, NumberClock):
            return set(range(2, min(len(self.events) // REPEATS, RECENT) + 1))
        length = round(self.lengths.mean())
        short = {cycle // math.gcd(cycle, length) for cycle in (DAY, 7 * DAY) if length < cycle}
        return {*short, round(365.25 * DAY / length)} - {0, 1}

    def _is_unusual(self, silence: Floats, late: Ints, peers: Ints) -> bool:
        """Compare the last silence with its peers' by medians, which no quiet spell moves."""
        usual = np.median(silence[peers])
        excess = silence[-1] - usual
        is_outlier = excess > DEVIATIONS * np.median(np.abs(silence[peers] - usual))
        matters = np.median(late[peers] / self.events[peers]) > NEGLIGIBLE
        is_unheard_of = late[peers].all() and excess > SILENCE
        return bool(
            is_outlier and matters and (np.median(late[peers]) >= NO_ACCIDENT or is_unheard_of)
        )
