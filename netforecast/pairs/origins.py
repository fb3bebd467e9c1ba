"""A history as it stood at each origin, found in one pass and shared by the fits that need it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, pack, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.kernels import LEAN, kernel
from netforecast.pairs.history import History, slots
from netforecast.pairs.proximity import Proximity

_MOST_PAIRS_SHARED = 1_000_000  # A kept origin holds about 200 bytes a pair.
_BLOCK = 1 << 15
_WEIGHT_RANGE = 1e14  # Around the first weight, so that ratios of sums fit in single precision.

# What a period with events can add to a pair's sums.
_LINK, _FIRST_LINK, _EVENTS, _LOG_EVENTS, _LATE_EVENTS, _WEIGHT = range(6)
_LATE_DECAY = 0.5**4

SUMS = {
    "linked": (_LINK, 0.0),
    "occurrence, decay 0.5": (_LINK, 0.5),
    "occurrence, decay 0.8": (_LINK, 0.8),
    "occurrence, decay 0.97": (_LINK, 0.97),
    "first links, decay 0.6": (_FIRST_LINK, 0.6),
    "first links, decay 0.9": (_FIRST_LINK, 0.9),
    "events": (_EVENTS, 0.0),
    "events, decay 0.5": (_EVENTS, 0.5),
    "events, decay 0.9": (_EVENTS, 0.9),
    "log events, decay 0.7": (_LOG_EVENTS, 0.7),
    "latest events": (_LATE_EVENTS, _LATE_DECAY),
    "weight": (_WEIGHT, 0.0),
    "weight, decay 0.7": (_WEIGHT, 0.7),
}
"""The sums kept for each pair: what is added, and what it keeps from one period to the next."""
_ADDED, _DECAYS = map(np.array, zip(*SUMS.values(), strict=True))


@dataclass(frozen=True, eq=False)
class Origin:
    """A series as it stood after snapshot t. It tells nothing of later snapshots.

    Attributes
    ----------
    pairs : the sorted pairs linked by then.
    sums : each of `SUMS` for each of them, as a mean over the periods that had events.
    first_linked, last_event : when each was first linked, and the time of its last event.
    slot_sums, slot_last_event : the same for the pairs of each node, in the order of `slots`.
    """

    series: GraphSeries
    t: int
    pairs: Pairs
    sums: dict[str, Floats]
    first_linked: Ints
    last_event: Floats
    slot_sums: dict[str, Floats]
    slot_last_event: Floats

    @property
    def n(self) -> int:
        """The number of nodes then known."""
        return len(self.slot_last_event) // (1 + self.series.directed)

    def with_nodes_of(self, series: GraphSeries) -> "Origin":
        """Add the nodes that a series first sees after this snapshot, with no past."""
        later = series.n_nodes - self.n
        if later == 0:
            return self
        places = np.repeat(np.arange(self.n, len(self.slot_last_event) + 1, self.n), later)
        sums = {name: np.insert(values, places, 0) for name, values in self.slot_sums.items()}
        last_event = np.insert(self.slot_last_event, places, self.t + 1)
        return replace(self, series=series, slot_sums=sums, slot_last_event=last_event)

    @cached_property
    def unreturned(self) -> Pairs:
        """The sorted pairs of a directed series that had been linked the other way only."""
        if not self.series.directed:
            return self.pairs[:0]
        backward = np.sort(pack(*unpack(self.pairs)[::-1]))
        return backward[~contains(self.pairs, backward)]

    @cached_property
    def acquainted(self) -> Pairs:
        """The sorted pairs that had been linked, either way."""
        return union(self.pairs, self.unreturned) if len(self.unreturned) else self.pairs

    @cached_property
    def proximity(self) -> Proximity:
        """The graph of all ties so far, weighted by their recent and their lasting strength."""
        recent = self.sums["occurrence, decay 0.5"] + self.sums["log events, decay 0.7"]
        lasting = self.sums["occurrence, decay 0.97"] + recent / 4
        return Proximity(
            self.pairs, np.sqrt(np.array([recent, lasting]) + np.float32(1e-9)), self.n
        )

    @cached_property
    def openness(self) -> Floats:
        """A crude rate at which each slot gains partners, which guides the search for them."""
        sums = self.slot_sums
        return (sums["first links, decay 0.6"] + sums["occurrence, decay 0.8"] / 5).astype(float)

    @cached_property
    def typical_weight(self) -> float:
        """The median of the pairs' recent weights, by which features are freed of their unit."""
        if not self.series.weighted:
            return 1.0
        weights = self.sums["weight, decay 0.7"][self.sums["weight"] > 0]
        return float(np.median(weights)) if len(weights) else 1.0


# The slice being fitted, the origins that the fits before it used, and those used since.
_served = ContextVar[tuple[GraphSeries | None, dict[int, Origin], dict[int, Origin]]]("served")


def origins(history: History, times: Iterable[int]) -> Iterator[Origin]:
    """Yield the state of a history after each of some rising snapshots, reading it once."""
    walk = _Walk(history)
    series, earlier, used = _served.get((None, {}, {}))
    if series is not history.series or len(history.pairs) > _MOST_PAIRS_SHARED:
        yield from map(walk.to, times)
        return
    for t in times:
        used[t] = used.get(t) or earlier.get(t) or walk.to(t)
        yield used[t]


class SharedOrigins:
    """Hands the origins of one fit on to the next, where both are given a start of one series."""

    def __init__(self) -> None:
        self._used: dict[int, Origin] = {}

    @contextmanager
    def serving(self, start: GraphSeries) -> Iterator[None]:
        """Serve the fits of this very slice, and then keep only the origins that they used."""
        used: dict[int, Origin] = {}
        token = _served.set((start, self._used, used))
        try:
            yield
        finally:
            _served.reset(token)
            self._used = used


class _Walk:
    """Each pair's sums as of its own latest record.

    An origin thus has the same numbers to the last bit, whichever origins came before it.
    """

    def __init__(self, history: History) -> None:
        self._history, self._done = history, 0
        series, count = history.series, len(history.pairs)
        kept = (_ADDED != _WEIGHT) | series.weighted
        self._names, self._added = [*compress(SUMS, kept)], _ADDED[kept]
        self._powers = _DECAYS[kept] ** np.arange(len(series))[:, None]
        self._sums = np.zeros((count, len(self._names)), np.float32)
        self._latest, self._last_event = np.zeros(count, np.int32), np.zeros(count)
        self._eventful = np.flatnonzero(np.bincount(history.records.snapshot))
        weights = history.records.weights
        self._unit = 1.0 if weights is None else abs(float(weights[np.argmax(weights != 0)])) or 1.0

    def to(self, t: int) -> Origin:
        history, series = self._history, self._history.series
        for start in range(*self._rows_through(t), _BLOCK):
            self._add(slice(start, min(start + _BLOCK, self._done)))
        # Scaled as if the history had no start, no gaps and no nights, origins compare.
        ages = t - self._eventful[self._eventful <= t]
        shares = self._powers / np.maximum(self._powers[ages].sum(axis=0), 1e-9)
        seen, n = np.flatnonzero(history.first_linked <= t), series.known_at(t)
        pairs = history.pairs[seen]
        sums = np.empty((len(self._names), len(seen)), np.float32)
        by_slot = np.zeros((n * (1 + series.directed), len(self._names)), np.float32)
        slot_last_event = np.full(len(by_slot), -1.0)
        state = self._sums, self._latest, self._last_event
        _read_sums(
            seen, *slots(series, pairs, n), t, shares, *state, sums, by_slot, slot_last_event
        )
        return Origin(
            series,
            t,
            pairs,
            dict(zip(self._names, sums, strict=True)),
            history.first_linked[seen],
            self._last_event[seen],
            dict(zip(self._names, by_slot.T.copy(), strict=True)),
            slot_last_event,
        )

    def _rows_through(self, t: int) -> tuple[int, int]:
        start, self._done = self._done, self._history.records.rows(0, t + 1).stop
        return start, self._done

    def _add(self, rows: slice) -> None:
        ids, records = self._history.ids[rows], self._history.records.select(rows)
        snapshot, lateness = records.snapshot.astype(np.int64), records.lateness.astype(float)
        amounts = np.ones((6, len(ids)), np.float32)
        amounts[_FIRST_LINK] = self._history.first_linked[ids] == snapshot
        amounts[_EVENTS] = records.counts
        amounts[_LOG_EVENTS] = np.log1p(amounts[_EVENTS])
        faded = np.exp(np.log(_LATE_DECAY) * (1 - lateness), dtype=np.float32)
        amounts[_LATE_EVENTS] = amounts[_LOG_EVENTS] * faded
        if records.weights is not None:
            low, high = self._unit / _WEIGHT_RANGE, self._unit * _WEIGHT_RANGE
            amounts[_WEIGHT] = np.clip(np.abs(records.weights), low, high) / self._unit
        state = self._sums, self._latest, self._last_event
        _add_records(ids, snapshot, lateness, amounts, self._added, self._powers, *state)


@kernel(**LEAN)
def _add_records(
    ids: Ints,
    snapshot: Ints,
    lateness: Floats,
    amounts: Floats,
    added: Ints,
    powers: Floats,
    sums: Floats,
    latest: Ints,
    last_event: Floats,
) -> None:
    for record in range(len(ids)):
        pair = ids[record]
        gap, latest[pair] = snapshot[record] - latest[pair], snapshot[record]
        last_event[pair] = snapshot[record] + lateness[record]
        for k in range(len(added)):
            sums[pair, k] = sums[pair, k] * powers[gap, k] + amounts[added[k], record]


@kernel(**LEAN)
def _read_sums(
    seen: Ints,
    source: Ints,
    target: Ints,
    t: int,
    shares: Floats,
    sums: Floats,
    latest: Ints,
    last_event: Floats,
    by_pair: Floats,
    by_slot: Floats,
    slot_last_event: Floats,
) -> None:
    for column in range(len(seen)):
        pair, first, second = seen[column], source[column], target[column]
        for k in range(len(by_pair)):
            value = sums[pair, k] * shares[t - latest[pair], k]
            by_pair[k, column] = value
            by_slot[first, k] += value
            by_slot[second, k] += value
        slot_last_event[first] = max(slot_last_event[first], last_event[pair])
        slot_last_event[second] = max(slot_last_event[second], last_event[pair])
