"""Walk through a history from origin to origin, sharing those that several fits need."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.series import GraphSeries
from netforecast.kernels import kernel
from netforecast.pairs.features import DECAYS, EVENTS, LATEST, Origin
from netforecast.pairs.history import History

_MOST_PAIRS_SHARED = 1_000_000  # A kept origin holds about 200 bytes a pair.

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
        self._sums = np.zeros((len(history.pairs), LATEST + 1))
        self._latest = np.zeros(len(history.pairs), np.int64)
        self._worth = DECAYS ** np.arange(len(history.series))[:, None]

    def to(self, t: int) -> Origin:
        history, records = self._history, self._history.records
        rows, self._done = records.rows(self._done, t + 1), t + 1
        events = np.log1p(records.counts[rows], dtype=np.float64)
        snapshot, lateness = records.snapshot[rows].astype(np.int64), records.lateness[rows]
        _add_records(
            history.ids[rows],
            snapshot,
            events,
            lateness.astype(np.float64),
            self._worth,
            self._sums,
            self._latest,
        )
        # Sums grow with the history; scaled as if it had no start and no gaps, origins compare.
        ages = t - np.flatnonzero(~history.series.missing[: t + 1])
        filled = np.maximum((1 - DECAYS) * self._worth[ages].sum(axis=0), 1e-9)
        seen = np.flatnonzero(history.first_linked <= t)
        state = np.empty((LATEST + 1, len(seen)))
        _read_state(seen, t, self._worth / filled, self._sums, self._latest, state)
        return Origin(history.series, t, history.pairs[seen], history.first_linked[seen], state)


@kernel()
def _add_records(
    ids: Ints,
    snapshot: Ints,
    events: Floats,
    lateness: Floats,
    worth: Floats,
    sums: Floats,
    latest: Ints,
) -> None:
    for record in range(len(ids)):
        pair = ids[record]
        gap, latest[pair] = snapshot[record] - latest[pair], snapshot[record]
        for row in range(LATEST):
            amount = events[record] if row >= EVENTS else 1.0
            sums[pair, row] = sums[pair, row] * worth[gap, row] + amount
        sums[pair, LATEST] = snapshot[record] + lateness[record]


@kernel()
def _read_state(
    seen: Ints, t: int, worth: Floats, sums: Floats, latest: Ints, state: Floats
) -> None:
    for column in range(len(seen)):
        pair = seen[column]
        for row in range(LATEST):
            state[row, column] = sums[pair, row] * worth[t - latest[pair], row]
        state[LATEST, column] = sums[pair, LATEST]
