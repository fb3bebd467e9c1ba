"""What every embedding of a series offers: vectors by snapshot, who moved, and link forecasts."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calibration import Calibration
from netforecast.core.links import LinkFit
from netforecast.data.series import GraphSeries
from netforecast.embeddings.continuation import check_continues
from netforecast.embeddings.head import Head
from netforecast.embeddings.movement import movement
from netforecast.embeddings.past import Past
from netforecast.embeddings.result import Embedding, vector_table
from netforecast.embeddings.temporal_links import EmbeddingLearner
from netforecast.errors import DataError, LimitError, OptionError, check_whole
from netforecast.limits import MAX_EMBEDDED_VALUES
from netforecast.pairs.sparse import entries, strongest
from netforecast.presentation import Summary
from netforecast.progress import track
from netforecast.threads import one_blas_thread


class SeriesEmbedding(Embedding, LinkFit):
    """The vectors of a series' nodes in each snapshot, which also forecast its links."""

    model: Any
    scores_any_pair = True

    def __init__(self, model: Any, series: GraphSeries) -> None:
        super().__init__(model, series)
        self._past = Past(series, model.decay)
        self._learner = EmbeddingLearner(model, self._past, self._heads_at)

    @abstractmethod
    def _encode(self, t: int) -> Floats:
        """Return the unit vector of each of the past's rows in snapshot t."""

    def saved_arguments(self) -> dict[str, Any]:
        return {"model": self.model, "series": self.series}

    def update(self, series: GraphSeries) -> Self:
        """Embed later snapshots with no retraining, and return the new fit.

        Parameters
        ----------
        series : the whole series so far: the snapshots that were fitted, unchanged, and later
            ones. Anything else is refused.
        """
        check_continues(self.series, series)
        return type(self)(**self.saved_arguments() | {"series": series})

    def at(self, time: Any = None) -> pd.DataFrame:
        """Return the vectors of the nodes present at a time, by default the last recorded.

        In a directed series, the columns out0, out1, ... place a node as a sender, and in0, in1,
        ... as a receiver.
        """
        return self._vectors_at(self._position(time))

    @cached_property
    def embeddings(self) -> pd.DataFrame:
        """The vectors of every recorded snapshot, indexed by time and node. See also `at`."""
        return self._by_snapshot(self._vectors_at, self._past.roles * self.model.dimensions, "at()")

    def moved(self, start: Any = None, end: Any = None, k: int = 10) -> pd.DataFrame:
        """List the k nodes whose place in the network changed most between two times.

        `distance` is 1 minus the correlation of a node's cosines with all nodes at the two times:
        0 if it is near the same nodes, and about 1 if near unrelated ones. Only nodes present at
        both times, and linked by the first, are compared. `partner_before` and `partner_after`
        are a node's strongest recent ties.

        Parameters
        ----------
        start : by default the recorded snapshot before `end`.
        end : by default the last recorded snapshot.

        Examples
        --------
        >>> import networkx as nx
        >>> import netforecast as nf
        >>> cliques = nx.caveman_graph(3, 5)
        >>> later = nx.relabel_nodes(cliques, {0: 14, 14: 0})
        >>> fit = nf.Spectral().fit(nf.GraphSeries.from_graphs([cliques, later, later]))
        >>> sorted(fit.moved(0, 2, k=2)["node"])
        [0, 14]
        """
        check_whole("k", k)
        series, (first, last) = self.series, self._span(start, end)
        partners = [self._strongest_partners(t) for t in (first, last)]
        nodes = np.intersect1d(series.present_at(first), series.present_at(last))
        nodes = nodes[(partners[0][nodes] >= 0) & (partners[1][nodes] >= 0)]
        before, after = (self._node_vectors(t)[nodes] for t in (first, last))
        with one_blas_thread():
            distance = movement(before, after)
        order = np.argsort(-distance, kind="stable")[:k]
        return pd.DataFrame(
            {
                "node": series.labels[nodes[order]],
                "distance": distance[order],
                "partner_before": series.labels[partners[0][nodes[order]]],
                "partner_after": series.labels[partners[1][nodes[order]]],
            }
        )

    def candidates(self, h: int) -> Pairs:
        return self._learner.candidates(h)

    def score(self, pairs: Pairs, h: int) -> Floats:
        """Return each pair's probability, from its nodes' vectors and the learner's features."""
        return self._learner.score(pairs, h)

    def calibration(self, h: int) -> Calibration:
        """Say that the scores are probabilities already."""
        return self._learner.calibration(h)

    def summary(self) -> Summary:
        """Say what was embedded."""
        fitted = LinkFit.summary(self)
        size = f"Each node has a vector of {self.model.dimensions} dimensions in each snapshot"
        size += ", as a sender and as a receiver." if self.series.directed else "."
        return Summary(fitted.title, [*fitted.sentences, size])

    def _position(self, time: Any) -> int:
        if time is None:
            return self.series.last_recorded
        times = self.series.loc[time:time].times
        if len(times) > 1:
            raise OptionError(f"{time!r} covers {len(times)} snapshots. Name one, as {times[0]}.")
        return self.series.times.get_loc(times[0])

    def _span(self, start: Any, end: Any) -> tuple[int, int]:
        last, times = self._position(end), self.series.times
        earlier = np.flatnonzero(~self.series.missing[:last])
        first = int(earlier.max(initial=0)) if start is None else self._position(start)
        if start is None and not earlier.size:
            raise DataError(f"Moving takes two snapshots, and none is before {times[last]}.")
        if first >= last:
            raise OptionError(
                f"The start, {times[first]}, must come before the end, {times[last]}."
            )
        return first, last

    def _strongest_partners(self, t: int) -> Ints:
        """Return the code of each node's strongest recent partner, or -1 if it has none."""
        rows, columns, weights = entries(strongest(self._past.graph(t), 1))
        order, roles = np.argsort(weights, kind="stable"), self._past.roles
        partners = np.full(self.series.n_nodes, -1)
        partners[rows[order] // roles] = columns[order] // roles
        return partners

    def _by_snapshot(
        self, table_at: Callable[[int], pd.DataFrame], columns: int, remedy: str
    ) -> pd.DataFrame:
        series = self.series
        rows = int((len(series) - series.first_seen).sum())
        if rows * columns > MAX_EMBEDDED_VALUES:
            raise LimitError(
                f"A table of all snapshots would have {rows:,} rows, past the limit of "
                f"{MAX_EMBEDDED_VALUES:,} numbers. Ask for one snapshot at a time, with {remedy}."
            )
        recorded = np.flatnonzero(
            ~series.missing & (np.arange(len(series)) >= series.first_seen[0])
        )
        tables = [table_at(int(t)) for t in track(recorded, "Embedding snapshots")]
        times = series.times[recorded].repeat([len(table) for table in tables])
        joined = pd.concat(tables)
        return joined.set_axis(
            pd.MultiIndex.from_arrays([times, joined.index], names=["time", "node"])
        )

    def _vectors_at(self, t: int) -> pd.DataFrame:
        present = self.series.present_at(t)
        parts = ("out", "in") if self.series.directed else ("z",)
        return vector_table(self._node_vectors(t)[present], self.series.labels[present], parts)

    def _heads(self, t: int, vectors: Floats) -> dict[str, Head]:
        """Name the scores of a pair that the link learner gets from the vectors of snapshot t."""
        return {"cosine of the vectors": Head(vectors, vectors)}

    def _heads_at(self, t: int) -> dict[str, Head]:
        with one_blas_thread():
            return self._heads(t, self._vectors(t))

    def _node_vectors(self, t: int) -> Floats:
        return self._vectors(t).reshape(-1, self._past.roles * self.model.dimensions)

    def _vectors(self, t: int) -> Floats:
        return self._last_vectors if t == len(self.series) - 1 else self._embed(t)

    @cached_property
    def _last_vectors(self) -> Floats:
        return self._embed(len(self.series) - 1)

    def _embed(self, t: int) -> Floats:
        if self._past.size(t) == 0:
            return np.zeros((0, self.model.dimensions), np.float32)
        with one_blas_thread():
            return self._encode(t)
