"""What was known of any pair at an origin: its own past, its two nodes' and their neighbours'."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, lookup, pack, union, unpack
from netforecast.kernels import kernel
from netforecast.pairs.candidates import room_for_unseen, unseen_pairs
from netforecast.pairs.history import History, slots
from netforecast.pairs.neighbours import Neighbourhoods

Features = dict[str, Floats]

# The rows of a pair's state. The first five are sums that decay at these rates each period.
SHORT, MEDIUM, LONG, EVENTS, LAST_EVENTS, LATEST = range(6)
_DECAYS = np.array([0.5, 0.8, 0.95, 0.7, 0.0])
_FORMING_DECAY = 0.6


def origins(history: History, times: Iterable[int]) -> Iterator["Origin"]:
    """Yield the state of a history after each of some rising snapshots, reading it once."""
    records = history.records
    state, done = np.zeros((LATEST + 1, len(history.pairs))), -1
    for t in times:
        state = state * np.r_[_DECAYS ** (t - done), 1][:, None]
        rows = records.rows(done + 1, t + 1)
        worth = _DECAYS ** np.arange(t - done)[:, None]
        snapshot, events = records.snapshot[rows], np.log1p(records.counts[rows], dtype=np.float64)
        when = snapshot + records.lateness[rows].astype(np.float64)
        _add_records(history.ids[rows], t - snapshot.astype(np.int64), events, when, worth, state)
        done = t
        # Sums grow with the history; scaled as if it had no start and no gaps, origins compare.
        ages = t - np.flatnonzero(~history.series.missing[: t + 1])
        filled = (1 - _DECAYS) * (_DECAYS[:, None] ** ages).sum(axis=1)
        yield Origin(history, t, state / np.r_[np.maximum(filled, 1e-9), 1][:, None])


@kernel()
def _add_records(
    ids: Ints, age: Ints, events: Floats, when: Floats, worth: Floats, state: Floats
) -> None:
    for record in range(len(ids)):
        for row in range(LATEST):
            amount = events[record] if row >= EVENTS else 1.0
            state[row, ids[record]] += amount * worth[age[record], row]
        state[LATEST, ids[record]] = when[record]


class Origin:
    """A history as it stood after snapshot t.

    Attributes
    ----------
    n : the number of nodes then known.
    seen : the positions, among the history's pairs, of those linked by then.
    state : the running sums of each of the history's pairs.
    """

    def __init__(self, history: History, t: int, state: Floats) -> None:
        self.history, self.series, self.t, self.state = history, history.series, t, state
        self.n = self.series.known_at(t)
        self.seen = np.flatnonzero(history.first_linked <= t)
        self.seen_pairs = history.pairs[self.seen]

    def unseen_candidates(self, h: int) -> Pairs:
        """Return the sorted, never-linked pairs that are likeliest to link in h periods."""
        forming = self._slot_sums(self._forming + 0.1 * self.state[SHORT, self.seen])
        activity = forming.reshape(1 + self.series.directed, self.n).sum(axis=0)
        count = room_for_unseen(self.history, self.t, h)
        proposed = union(unseen_pairs(self.series, self._neighbourhoods, activity, count))
        return proposed[~contains(self.seen_pairs, proposed)]

    def own_features(self, ids: Ints) -> Features:
        """Describe the past of pairs that have been linked, given their positions."""
        state = self.state[:, ids]
        return {
            "occurrence, decay 0.5": state[SHORT],
            "occurrence, decay 0.95": state[LONG],
            "log events, decay 0.7": np.log(state[EVENTS] + 0.05),
            "log events in the last period": state[LAST_EVENTS],
            "log time since the last event": np.log(self.t + 1.05 - state[LATEST]),
            "first linked lately": 0.5 ** (self.t - self.history.first_linked[ids]),
        }

    def context_features(self, pairs: Pairs) -> Features:
        """Describe any pairs of known nodes by their two ends and their shared neighbours."""
        features = {"log shared neighbours": np.log(self._neighbourhoods.similarity(pairs) + 0.01)}
        first, second = slots(self.series, pairs, self.n)
        ordered = self.series.directed or self.series.bipartite
        for name, values in self.node_features.items():
            a, b = values[first], values[second]
            if ordered:
                features[f"{name} of the source"], features[f"{name} of the target"] = a, b
            else:
                features[f"{name}, smaller"] = np.minimum(a, b)
                features[f"{name}, larger"] = np.maximum(a, b)
        if self.series.directed:
            back = pack(*unpack(pairs)[::-1])
            reverse = lookup(back, self.history.pairs, self.state[SHORT])
            features["reciprocity, recent"] = reverse
            reverse = lookup(back, self.history.pairs, self.state[LONG])
            features["reciprocity, ever"] = np.log(reverse + 0.1)
        return features

    @cached_property
    def node_features(self) -> Features:
        """Describe each node; in a directed series, all as sources and then all as targets."""
        state = self.state[:, self.seen]
        latest = np.full(self._n_slots, -1.0)
        for ends in self._seen_slots:
            np.maximum.at(latest, ends, state[LATEST])
        return {
            "log recent degree": np.log(self._slot_sums(state[SHORT]) + 0.1),
            "log lasting degree": np.log(self._slot_sums(state[LONG]) + 0.1),
            "log rate of new partners": np.log(self._slot_sums(self._forming) + 0.1),
            "log time idle": np.log(self.t + 1.05 - latest),
        }

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        strength = np.sqrt(self.state[MEDIUM, self.seen] + self.state[EVENTS, self.seen])
        return Neighbourhoods(self.series, self.seen_pairs, strength, self.n)

    @cached_property
    def _forming(self) -> Floats:
        worth = _FORMING_DECAY ** np.arange(self.t + 1)[::-1]
        return worth[self.history.first_linked[self.seen]]

    @property
    def _n_slots(self) -> int:
        return self.n * (1 + self.series.directed)

    @cached_property
    def _seen_slots(self) -> tuple[Ints, Ints]:
        return slots(self.series, self.seen_pairs, self.n)

    def _slot_sums(self, values: Floats) -> Floats:
        first, second = (np.bincount(ends, values, self._n_slots) for ends in self._seen_slots)
        return first + second
