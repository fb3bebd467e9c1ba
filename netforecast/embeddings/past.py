"""A series as the temporal models see it from one snapshot: damped graphs and nodes' activity."""

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.data.keys import pack, unpack
from netforecast.data.series import GraphSeries
from netforecast.embeddings.positions import signatures
from netforecast.errors import DataError
from netforecast.pairs.history import ends, node_sums
from netforecast.pairs.sparse import adjacency

OLDEST = 128
"""Graphs look back over so many periods, so that a long series costs no more."""
ACTIVITIES = 7
LONG_RUN_DECAY = 0.97
_DEGREE_DECAYS = (0.0, 0.6, 0.9)
_TIE_BETWEEN_ROLES = 0.1


class Past:
    """What had happened by each snapshot. Ages count periods, missing or not.

    Graphs are symmetric, with a *row* for each node. In a directed series node i has two rows,
    2i as a sender and 2i + 1 as a receiver, and an edge joins a sender's row to a receiver's.
    """

    def __init__(self, series: GraphSeries, decay: float) -> None:
        self.calendar, self.decay = Calendar.of(series), decay
        self.series, self.history = self.calendar.series, self.calendar.history
        self.roles = 1 + series.directed
        self._typical_weights: dict[int, float] = {}
        self._signatures: dict[tuple[int, int], Floats] = {}
        _check_weights(series.records.weights)

    def size(self, t: int) -> int:
        """Count the rows of the nodes known at t."""
        return self.roles * self.series.known_at(t)

    def rows(self, source: Ints, target: Ints) -> tuple[Ints, Ints]:
        """Return the rows of some nodes as sources, and of others as targets."""
        return self.roles * source, self.roles * target + self.series.directed

    def ends(self, pairs: Pairs) -> tuple[Ints, Ints]:
        """Return the rows that each pair joins, its source's first."""
        return self.rows(*ends(self.series, pairs))

    def graph(self, t: int, youngest: int = 0, oldest: int = OLDEST, decay: float = 0) -> csr_array:
        """Sum the snapshots with ages in this range at t, damping each step past the youngest."""
        records, ages = self._records(t, youngest, oldest)
        damping = np.maximum((decay or self.decay) ** (ages - youngest), 1e-12)
        return adjacency(self._edges(records), self._strengths(records, t) * damping, self.size(t))

    def long_run(self, t: int, decay: float = LONG_RUN_DECAY) -> csr_array:
        """Return the roots of the slowly damped sums: having met says more than how often.

        A node's two rows are joined weakly, so that one without edges lies with the other.
        """
        graph = self.graph(t, decay=decay).sqrt()
        if not self.series.directed:
            return graph
        nodes, strengths = np.arange(self.series.known_at(t)), graph.sum(axis=1).reshape(-1, 2)
        ties = _TIE_BETWEEN_ROLES * strengths.mean(axis=1)
        return graph + adjacency(pack(*self.rows(nodes, nodes)), ties, self.size(t))

    def lags(self, t: int, window: int) -> list[csr_array]:
        """Return the latest snapshots, newest first. The last also holds all earlier ones."""
        return [*(self.graph(t, k, k) for k in range(window - 1)), self.graph(t, window - 1)]

    def seen(self, t: int) -> Pairs:
        """Return the sorted pairs that had been linked by t."""
        return self.history.pairs[self.history.first_linked <= t]

    def activity(self, t: int) -> Floats:
        """Describe each row by centred logs of its degrees, recent new partners and age."""
        n, all_records = self.size(t), self.series.records
        records, ages = self._records(t, 0, OLDEST)
        edges = self._edges(records)
        first = (
            self.history.first_linked[self.history.ids[records]] == all_records.snapshot[records]
        )
        latest = self._strengths(records, t) * all_records.lateness[records] * 0.3**ages
        columns = [
            *(node_sums(edges, n, decay**ages) for decay in _DEGREE_DECAYS),
            *(node_sums(edges, n, first * decay**ages) for decay in (0.7, 1.0)),
            node_sums(edges, n, latest),
            t - self.series.first_seen[np.arange(n) // self.roles],
        ]
        logs = np.log1p(np.column_stack(columns))
        return (logs - logs.mean(axis=0)).astype(np.float32)

    def signatures(self, t: int, width: int, seed: int) -> Floats:
        """Return a random vector for each row, which depends only on its node's label."""
        if (width, seed) not in self._signatures:
            hashed = signatures(self.series.labels.tolist(), width, seed)
            self._signatures[width, seed] = hashed.repeat(self.roles, axis=0)
        return self._signatures[width, seed][: self.size(t)]

    def _edges(self, records: slice) -> Pairs:
        pairs = self.series.records.pairs[records]
        return pack(*self.rows(*unpack(pairs))) if self.series.directed else pairs

    def _strengths(self, chosen: slice, t: int) -> Floats:
        """Return log(1 + events), or log(1 + weight / the median weight up to t)."""
        records = self.series.records
        if records.weights is None:
            return np.log1p(records.counts[chosen], dtype=np.float64)
        if t not in self._typical_weights:
            known = records.weights[records.rows(0, t + 1)]
            self._typical_weights[t] = float(np.median(known[known > 0])) if known.any() else 0.0
        weights, typical = records.weights[chosen], self._typical_weights[t]
        return np.log1p(weights / typical if typical else np.ones(len(weights)))

    def _records(self, t: int, youngest: int, oldest: int) -> tuple[slice, Ints]:
        # A missing snapshot is seen as the last one recorded before it.
        recorded = self.calendar.recorded
        now = int(recorded[max(int(np.searchsorted(recorded, t, "right")) - 1, 0)])
        chosen = self.series.records.rows(now - oldest, min(now - youngest, t) + 1)
        return chosen, now - self.series.records.snapshot[chosen].astype(np.int64)


def _check_weights(weights: Floats | None) -> None:
    if weights is not None and (weights < 0).any():
        raise DataError(
            f"The embedding models cannot take negative weights, and {(weights < 0).sum():,} edges "
            "have one. Read the data without weight=, or with amounts that are not signed."
        )
