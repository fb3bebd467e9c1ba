"""What was known of any pair at an origin: its own past, its two nodes' and their neighbours'."""

from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.data.keys import contains, lookup, pack, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.pairs.candidates import room_for_unseen, unseen_pairs
from netforecast.pairs.history import newness, slot_sums, slots
from netforecast.pairs.neighbours import Neighbourhoods

Features = dict[str, Floats]

# The rows of a pair's state. The first five are sums that decay at these rates each period.
SHORT, MEDIUM, LONG, EVENTS, LAST_EVENTS, LATEST = range(6)
DECAYS = np.array([0.5, 0.8, 0.95, 0.7, 0.0])


class Origin:
    """A series as it stood after snapshot t. It tells nothing of later snapshots.

    Attributes
    ----------
    n, n_pairs : the number of nodes then known, and of the pairs that they could form.
    ages : the periods for which each of them had been known.
    pairs : the sorted pairs linked by then.
    state : the running sums of each, and the time of its last event.
    """

    def __init__(
        self, series: GraphSeries, t: int, pairs: Pairs, first_linked: Ints, state: Floats
    ) -> None:
        self.t, self.pairs, self.state = t, pairs, state
        self.n = series.known_at(t)
        self.n_pairs = series.count_pairs(self.n)
        self.ages = t + 1 - series.first_seen[: self.n]
        self._series, self._first_linked = series, first_linked
        self._unseen: dict[int, Pairs] = {}

    def unseen_candidates(self, h: int) -> Pairs:
        """Return the sorted, never-linked pairs that are likeliest to link in h periods."""
        if h not in self._unseen:
            forming = self._slot_sums(self._newness + 0.1 * self.state[SHORT])
            activity = forming.reshape(1 + self._series.directed, self.n).sum(axis=0)
            count = room_for_unseen(np.bincount(self._first_linked, minlength=self.t + 1), h)
            proposed = union(unseen_pairs(self._series, self._neighbourhoods, activity, count))
            self._unseen[h] = proposed[~contains(self.pairs, proposed)]
        return self._unseen[h]

    def own_features(self, rows: Ints) -> Features:
        """Describe the past of pairs that have been linked, given their positions in `pairs`."""
        state = self.state[:, rows]
        return {
            "occurrence, decay 0.5": state[SHORT],
            "occurrence, decay 0.95": state[LONG],
            "log events, decay 0.7": np.log(state[EVENTS] + 0.05),
            "log events in the last period": state[LAST_EVENTS],
            "log time since the last event": np.log(self.t + 1.05 - state[LATEST]),
            "first linked lately": 0.5 ** (self.t - self._first_linked[rows]),
        }

    def context_features(self, pairs: Pairs) -> Features:
        """Describe any pairs of known nodes by their two ends and their shared neighbours."""
        series = self._series
        features = {"log shared neighbours": np.log(self._neighbourhoods.similarity(pairs) + 0.01)}
        first, second = slots(series, pairs, self.n)
        for name, values in self._node_features.items():
            a, b = values[first], values[second]
            if series.directed or series.bipartite:
                features[f"{name} of the source"], features[f"{name} of the target"] = a, b
            else:
                features[f"{name}, smaller"] = np.minimum(a, b)
                features[f"{name}, larger"] = np.maximum(a, b)
        if series.directed:
            back = pack(*unpack(pairs)[::-1])
            features["reciprocity, recent"] = lookup(back, self.pairs, self.state[SHORT])
            features["reciprocity, ever"] = np.log(lookup(back, self.pairs, self.state[LONG]) + 0.1)
        return features

    @cached_property
    def _node_features(self) -> Features:
        """Describe each node; in a directed series, all as sources and then all as targets."""
        latest = np.full(self.n * (1 + self._series.directed), -1.0)
        for end in slots(self._series, self.pairs, self.n):
            np.maximum.at(latest, end, self.state[LATEST])
        return {
            "log recent degree": np.log(self._slot_sums(self.state[SHORT]) + 0.1),
            "log lasting degree": np.log(self._slot_sums(self.state[LONG]) + 0.1),
            "log rate of new partners": np.log(self._slot_sums(self._newness) + 0.1),
            "log time idle": np.log(self.t + 1.05 - latest),
        }

    @cached_property
    def _neighbourhoods(self) -> Neighbourhoods:
        strength = np.sqrt(self.state[MEDIUM] + self.state[EVENTS])
        return Neighbourhoods(self._series, self.pairs, strength, self.n)

    @cached_property
    def _newness(self) -> Floats:
        return newness(self._first_linked, self.t)

    def _slot_sums(self, values: Floats) -> Floats:
        return slot_sums(self._series, self.pairs, values, self.n)
