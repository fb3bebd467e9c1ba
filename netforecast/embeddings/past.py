"""A series as the temporal models see it from one snapshot: damped graphs and nodes' activity."""

import json
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.data.series import GraphSeries
from netforecast.embeddings.diffusion import diffuse
from netforecast.embeddings.numerics import by_blocks, unit_rows
from netforecast.errors import DataError
from netforecast.pairs.history import node_sums
from netforecast.pairs.sparse import adjacency

OLDEST = 128
"""Graphs look back over so many periods, so that a long series costs no more."""
ACTIVITIES = 7
# Unlike repr, this spells a NumPy scalar as the Python value that a saved file gives back.
_SPELLING = json.JSONEncoder(default=lambda scalar: scalar.item())
_LONG_RUN_DECAY = 0.97
_SMOOTHING = ((2, 0.5), (8, 1.0))
"""Further steps of smoothing, and the weight in a node's position of what they leave."""
_DEGREE_DECAYS = (0.0, 0.6, 0.9)


class Past:
    """What had happened by each snapshot. Ages count periods, missing or not."""

    def __init__(self, series: GraphSeries, decay: float) -> None:
        self.calendar, self.decay = Calendar.of(series), decay
        self.series, self.history = self.calendar.series, self.calendar.history
        self._typical_weights: dict[int, float] = {}
        self._signatures: dict[tuple[int, int], Floats] = {}
        _check_weights(series.records.weights)

    def graph(self, t: int, youngest: int = 0, oldest: int = OLDEST, decay: float = 0) -> csr_array:
        """Sum the snapshots with ages in this range at t, damping each step past the youngest."""
        rows, ages = self._records(t, youngest, oldest)
        damping = np.maximum((decay or self.decay) ** (ages - youngest), 1e-12)
        weights = self._strengths(rows, t) * damping
        return adjacency(self.series.records.pairs[rows], weights, self.series.known_at(t))

    def lags(self, t: int, window: int) -> list[csr_array]:
        """Return the latest snapshots, newest first. The last also holds all earlier ones."""
        return [*(self.graph(t, k, k) for k in range(window - 1)), self.graph(t, window - 1)]

    def seen(self, t: int) -> Pairs:
        """Return the sorted pairs that had been linked by t."""
        return self.history.pairs[self.history.first_linked <= t]

    def activity(self, t: int) -> Floats:
        """Describe each node by centred logs of its degrees, recent new partners and age."""
        n = self.series.known_at(t)
        rows, ages = self._records(t, 0, OLDEST)
        pairs, records = self.series.records.pairs[rows], self.series.records
        first = self.history.first_linked[self.history.ids[rows]] == records.snapshot[rows]
        columns = [
            *(node_sums(pairs, n, decay**ages) for decay in _DEGREE_DECAYS),
            *(node_sums(pairs, n, first * decay**ages) for decay in (0.7, 1.0)),
            node_sums(pairs, n, self._strengths(rows, t) * records.lateness[rows] * 0.3**ages),
            t - self.series.first_seen[:n],
        ]
        logs = np.log1p(np.column_stack(columns))
        return (logs - logs.mean(axis=0)).astype(np.float32)

    def positions(self, t: int, width: int, seed: int) -> Floats:
        """Return R: a fixed random vector for each node, smoothed over the long-run graph.

        Unsmoothed, the faint likeness of distant members of a community would drown in noise.
        """
        graph = normalised(self.graph(t, decay=_LONG_RUN_DECAY))
        if (width, seed) not in self._signatures:
            self._signatures[width, seed] = signatures(self.series.labels.tolist(), width, seed)
        values = self._signatures[width, seed][: graph.shape[0]]
        total, directions = np.zeros_like(values), np.empty_like(values)
        for steps, weight in _SMOOTHING:
            values = diffuse(graph, [0] * steps + [1], values)
            by_blocks(unit_rows, values, directions)
            directions -= directions.mean(axis=0)
            by_blocks(unit_rows, directions, directions)
            directions *= weight
            total += directions
        return by_blocks(unit_rows, total, total)

    def _strengths(self, rows: slice, t: int) -> Floats:
        """Return log(1 + events), or log(1 + weight / the median weight up to t)."""
        records = self.series.records
        if records.weights is None:
            return np.log1p(records.counts[rows], dtype=np.float64)
        if t not in self._typical_weights:
            known = records.weights[records.rows(0, t + 1)]
            self._typical_weights[t] = float(np.median(known[known > 0])) if known.any() else 0.0
        weights, typical = records.weights[rows], self._typical_weights[t]
        return np.log1p(weights / typical if typical else np.ones(len(weights)))

    def _records(self, t: int, youngest: int, oldest: int) -> tuple[slice, Ints]:
        # A missing snapshot is seen as the last one recorded before it.
        recorded = self.calendar.recorded
        now = int(recorded[max(int(np.searchsorted(recorded, t, "right")) - 1, 0)])
        rows = self.series.records.rows(now - oldest, min(now - youngest, t) + 1)
        return rows, now - self.series.records.snapshot[rows].astype(np.int64)


def signatures(names: Iterable[object], width: int, seed: int) -> Floats:
    """Hash each name to a unit vector of random signs, the same in every series."""
    keys = np.fromiter(map(_SPELLING.encode, names), object)
    words = [
        pd.util.hash_array(keys, hash_key=f"{seed:08x}{word:08x}", categorize=False)
        for word in range(-(-width // 64))
    ]
    bits = np.unpackbits(np.column_stack(words).astype("<u8").view(np.uint8), axis=1, count=width)
    signs = 2 * bits.view(np.int8) - 1
    return signs / np.float32(np.sqrt(width))


def normalised(graph: csr_array) -> csr_array:
    """Return D^-1/2 (A + I) D^-1/2, where D holds the row sums of A + I."""
    looped = graph + eye_array(graph.shape[0], format="csr")
    scale = diags_array(looped.sum(axis=1) ** -0.5)
    return csr_array(scale @ looped @ scale, dtype=np.float32)


def _check_weights(weights: Floats | None) -> None:
    if weights is not None and (weights < 0).any():
        raise DataError(
            f"The embedding models cannot take negative weights, and {(weights < 0).sum():,} edges "
            "have one. Read the data without weight=, or with amounts that are not signed."
        )
