"""Simple forecasts that any model should beat."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.imputation import carried_forward
from netforecast.core.links import LinkFit, ScoredForecast
from netforecast.core.model import Model, check_horizon
from netforecast.data.keys import contains, lookup, pack, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import check_share
from netforecast.pairs.candidates import candidate_pairs, room_for_unseen
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.neighbours import Neighbourhoods
from netforecast.pairs.sparse import adjacency, common_neighbours


@dataclass(frozen=True, kw_only=True)
class LastSnapshot(Model):
    """The last recorded snapshot, repeated with its directions and weights.

    In this and every other baseline, a tie that was not observed keeps its last observed state.

    Examples
    --------
    >>> import netforecast as nf
    >>> series = nf.simulate_linear(seed=0)
    >>> nf.LastSnapshot().fit(series).forecast().graph.size() == series[-1].size()
    True
    """

    def fit(self, series: GraphSeries) -> LinkFit:
        """Remember the last snapshot that is not missing."""
        self.check_series(series, 1)
        pairs = carried_forward(series).edges_at(series.last_recorded).pairs
        return MemoryFit(self, series, pairs)


@dataclass(frozen=True, kw_only=True)
class Union(Model):
    """Every edge ever seen, each with its latest weight if the series is weighted.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> series = nf.GraphSeries.from_graphs([nx.Graph([(1, 2)]), nx.Graph([(2, 3)])])
    >>> list(nf.Union().fit(series).forecast().graph.edges)
    [(1, 2), (2, 3)]
    """

    def fit(self, series: GraphSeries) -> LinkFit:
        """Remember every pair that was linked."""
        self.check_series(series, 1)
        return MemoryFit(self, series, union(series.records.pairs))


@dataclass(frozen=True, kw_only=True)
class DecayedCounts(Model):
    """Score a pair by the sum of ``decay ** age`` over the snapshots in which it was linked.

    The graph holds the best scored, as many as the probabilities expect. In a cumulative series
    every past edge is certain, so the forecast is the last snapshot.

    Parameters
    ----------
    decay : what an occurrence keeps of its worth from one period to the next.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> graphs = [nx.Graph([(1, 2)]), nx.Graph([(1, 2), (2, 3)])]
    >>> fit = nf.DecayedCounts(decay=0.5).fit(nf.GraphSeries.from_graphs(graphs))
    >>> fit.forecast().scores.tolist()
    [1.5, 1.0]
    """

    decay: float = 0.8

    def __post_init__(self) -> None:
        check_share("decay", self.decay)

    def fit(self, series: GraphSeries) -> LinkFit:
        """Sum each pair's decayed occurrences."""
        self.check_series(series, 1)
        history = History(carried_forward(series))
        counts = None if series.cumulative else history.decayed(self.decay)
        return MemoryFit(self, series, history.pairs, counts)


@dataclass(frozen=True, kw_only=True)
class AdamicAdar(Model):
    """Score a pair by the sum of ``1 / log(degree)`` over its common neighbours.

    Neighbours and degrees are those of the graph of every edge seen (Adamic and Adar 2003). The
    candidates are the past edges and the closest other pairs. In a cumulative series, past edges
    are certain and outscore all others. Directed, bipartite and weighted series are refused.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> series = nf.GraphSeries.from_graphs([nx.path_graph("abc")])
    >>> nf.AdamicAdar().fit(series).forecast().scores.round(3)  # a-b, a-c, b-c
    array([0.   , 1.443, 0.   ])
    """

    def fit(self, series: GraphSeries) -> LinkFit:
        """Build the graph of every edge seen."""
        self.check_series(series, 1, refuse=("directed", "bipartite", "weighted"))
        return AdamicAdarFit(self, series)


@dataclass(frozen=True, kw_only=True)
class RuleOfThumb(Model):
    """Score a pair by its past links, then by two-step paths, then by popularity.

    Let m(u, v) sum the links between u and v, either way, halved at each snapshot, and d(u) sum
    m at u. The score is ``m(u, v) + sum(m(u, z) m(z, v)) / 1e3 + sqrt(d(u) d(v)) / 1e5``. Untuned,
    it beats most published neural models on their own benchmarks.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> series = nf.GraphSeries.from_graphs([nx.Graph(["ab"]), nx.Graph(["bc"])])
    >>> nf.RuleOfThumb().fit(series).forecast().scores.round(4).tolist()  # a-b, a-c, b-c
    [0.5, 0.0005, 1.0]
    """

    def fit(self, series: GraphSeries) -> LinkFit:
        """Sum each pair's past links."""
        self.check_series(series, 1)
        return RuleOfThumbFit(self, series)


class MemoryFit(LinkFit):
    """Past pairs with fixed scores. Without scores they tie, and all are in the graph."""

    def __init__(
        self, model: Model, series: GraphSeries, pairs: Pairs, scores: Floats | None = None
    ) -> None:
        super().__init__(model, series)
        self._pairs = pairs
        self._scores = np.ones(len(pairs)) if scores is None else scores
        self._keeps_all = scores is None

    def candidates(self, h: int) -> Pairs:
        return self._pairs

    def score(self, pairs: Pairs, h: int) -> Floats:
        return lookup(pairs, self._pairs, self._scores)

    def forecast(self, h: int = 1) -> ScoredForecast:
        check_horizon(h)
        forecast = (LatestWeightsForecast if self.series.weighted else ScoredForecast)(self, h)
        if self._keeps_all:
            forecast.chosen = forecast.pairs
        return forecast


class LatestWeightsForecast(ScoredForecast):
    """A forecast in which each pair keeps the weight that it last had."""

    def weight_by_code(self, pairs: Pairs) -> Floats:
        """Return each pair's latest weight or, if never linked, the median weight of a debut."""
        return lookup(pairs, *self._latest)

    @cached_property
    def _latest(self) -> tuple[Pairs, Floats, float]:
        history = History(self.series)
        weights, snapshot = history.records.weights, history.records.snapshot
        assert weights is not None
        if self.series.cumulative:
            latest = history.total(np.ones(len(self.series)), weights)
        else:
            row = np.zeros(len(history.pairs), np.int64)
            np.maximum.at(row, history.ids, np.arange(len(weights)))
            latest = weights[row]
        # The first snapshot's edges are of every age, so they are no guide to a new one.
        debuts = (snapshot == history.first_linked[history.ids]) & (snapshot > snapshot[0])
        return history.pairs, latest, float(np.median(weights[debuts] if debuts.any() else weights))

    def _edge_columns(self) -> dict[str, np.ndarray]:
        return {**super()._edge_columns(), "weight": self.weight_by_code(self.chosen)}


class AdamicAdarFit(LinkFit):
    """The graph of every edge seen, from which any pair's index is found exactly."""

    def __init__(self, model: Model, series: GraphSeries) -> None:
        super().__init__(model, series)
        self._history = History(series)
        self._past = self._history.pairs
        self._graph = adjacency(self._past, np.ones(len(self._past)), series.n_nodes)
        degree = node_sums(self._past, series.n_nodes)
        self._through = 1 / np.log(np.maximum(degree, 2))
        self._ceiling = 2.0 * degree.max()  # No index reaches it, since 1 / log(2) < 2.

    def candidates(self, h: int) -> Pairs:
        series, past = self.series, self._past
        near = Neighbourhoods(series, past, np.ones(len(past)), series.n_nodes)
        return union(past, near.closest(room_for_unseen(self._history.first_links, h)))

    def score(self, pairs: Pairs, h: int) -> Floats:
        index = common_neighbours(self._graph, self._through, pairs)
        if self.series.cumulative:
            index[contains(self._past, pairs)] = self._ceiling
        return index


class RuleOfThumbFit(LinkFit):
    """The graph of past links, halved at each snapshot, from which any pair's score is found."""

    scores_any_pair = True

    def __init__(self, model: Model, series: GraphSeries) -> None:
        super().__init__(model, series)
        self._history = history = History(carried_forward(series))
        memory = history.decayed(0.5)
        self._memory = history.pairs, memory
        self._graph = adjacency(history.pairs, memory, series.n_nodes)
        self._popularity = np.sqrt(node_sums(history.pairs, series.n_nodes, memory))

    def candidates(self, h: int) -> Pairs:
        past = self._history.pairs
        return union(candidate_pairs(self._history), self.series.pair(*unpack(past)[::-1]))

    def score(self, pairs: Pairs, h: int) -> Floats:
        source, target = unpack(pairs)
        memory = lookup(pairs, *self._memory) + lookup(pack(target, source), *self._memory)
        paths = common_neighbours(self._graph, np.ones(self.series.n_nodes), pairs)
        return memory + 1e-3 * paths + 1e-5 * self._popularity[source] * self._popularity[target]


BASELINES = LastSnapshot, Union, DecayedCounts, AdamicAdar, RuleOfThumb
