"""The five methods that came before SOTS, as models to compare it with."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack

from netforecast.arrays import Floats, Pairs
from netforecast.core.links import LinkFit
from netforecast.core.model import Model
from netforecast.data.keys import lookup, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.errors import check_choice, check_share, check_whole
from netforecast.pairs.candidates import candidate_pairs, room_for_unseen
from netforecast.pairs.history import History, node_sums
from netforecast.pairs.neighbours import Neighbourhoods
from netforecast.pairs.sparse import adjacency, common_neighbours
from netforecast.sots.tracks import check_values
from netforecast.timeseries.arima import auto_arima

METHODS = ("static", "counts", "similarity", "product", "sum")


@dataclass(frozen=True, kw_only=True)
class EarlierMethod(Model):
    """Score pairs by a static similarity, by one time series, or by a hybrid of the two.

    A pair's occurrence is w = log(1 + count). Its similarity is the sum, over its common
    neighbours z, of w(u, z) w(z, v) / f(strength of z). Directed, bipartite, weighted and
    cumulative series are refused, as are ties that were not observed.

    Parameters
    ----------
    method : "static", the similarity in the graph of all events; "counts", a forecast of the
        occurrence; "similarity", a forecast of each period's similarity; "product", the static
        score times the forecast occurrence; or "sum", a forecast of similarity plus occurrence,
        each divided by its mean positive value.
    index : "resource-allocation", where f(x) = x, or "adamic-adar", where f(x) = log(1 + x).
    forecaster : "smoothing", a mean weighted by ``decay ** age``, or "arima".
    decay : what a period keeps of its weight from one period to the next.
    share : the similarity's share in the sum.
    window : how many of the latest periods the series cover.

    Examples
    --------
    >>> import networkx as nx
    >>> import netforecast as nf
    >>> series = nf.GraphSeries.from_graphs([nx.path_graph("abc")])
    >>> nf.EarlierMethod(method="static").fit(series).forecast().scores.round(3)  # a-b, a-c, b-c
    array([0.   , 0.347, 0.   ])
    """

    method: str = "sum"
    index: str = "resource-allocation"
    forecaster: str = "smoothing"
    decay: float = 0.7
    share: float = 0.2
    window: int = 50

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("index", self.index, ("resource-allocation", "adamic-adar"))
        check_choice("forecaster", self.forecaster, ("smoothing", "arima"))
        check_share("decay", self.decay)
        check_share("share", self.share)
        check_whole("window", self.window)

    def fit(self, series: GraphSeries) -> LinkFit:
        """List the candidate pairs, whose series are forecast when a horizon is asked for."""
        self.check_series(
            series, 1, refuse=("directed", "bipartite", "weighted", "cumulative", "unobserved")
        )
        return EarlierFit(self, series)


class EarlierFit(LinkFit):
    """The candidates of an earlier method. Any other pair scores 0."""

    model: EarlierMethod

    def __init__(self, model: EarlierMethod, series: GraphSeries) -> None:
        super().__init__(model, series)
        history = History(series)
        self._past = history.pairs
        self._totals = np.log1p(history.total(np.ones(len(series)), series.records.counts))
        self._periods = np.flatnonzero(~series.missing)[-model.window :]
        self._pairs = history.pairs
        if model.method != "counts":
            near = Neighbourhoods(series, self._past, self._totals, series.n_nodes)
            closest = near.closest(room_for_unseen(history.first_links))
            self._pairs = union(candidate_pairs(history), closest)

    def candidates(self, h: int) -> Pairs:
        return self._pairs

    def score(self, pairs: Pairs, h: int) -> Floats:
        return lookup(pairs, self._pairs, self._scores(h))

    def _scores(self, h: int) -> Floats:
        match self.model.method:
            case "static":
                return self._similarity(self._past, self._totals)
            case "counts":
                return self._forecast(self._by_period(self._occurrence), h)
            case "similarity":
                return self._forecast(self._by_period(self._similarity), h)
            case "product":
                static = self._similarity(self._past, self._totals)
                counts = self._forecast(self._by_period(self._occurrence), h)
                return _lifted(static) * _lifted(counts)
        similar, linked = map(self._by_period, (self._similarity, self._occurrence))
        for part, share in [(similar, self.model.share), (linked, 1 - self.model.share)]:
            part.data = share * _scaled(part.data)
        return self._forecast(similar + linked, h)

    def _forecast(self, values: csr_array, h: int) -> Floats:
        """Forecast series shaped (periods, pairs)."""
        ages = len(self.series) - 1 - self._periods
        if self.model.forecaster == "arima":
            check_values(len(self._pairs), len(self._periods))
            fitted = auto_arima(values.toarray().T)
            return np.maximum(fitted.forecast(h + int(ages[-1]))[0][:, -1], 0)
        weights = self.model.decay ** (ages - ages[-1])
        return (weights / weights.sum()) @ values

    def _by_period(self, measure: Callable[[Pairs, Floats], Floats]) -> csr_array:
        """Measure the candidates in each period's weighted graph, where most of them give 0."""
        periods = (self.series.edges_at(t) for t in self._periods)
        rows = (measure(period.pairs, np.log1p(period.counts)) for period in periods)
        return vstack([csr_array(row[None]) for row in rows], "csr")

    def _occurrence(self, edges: Pairs, weights: Floats) -> Floats:
        values = np.zeros(len(self._pairs))
        values[np.searchsorted(self._pairs, edges)] = weights
        return values

    def _similarity(self, edges: Pairs, weights: Floats) -> Floats:
        """Return each candidate's similarity in one weighted graph."""
        n = self.series.n_nodes
        strength = node_sums(edges, n, weights)
        discount = np.log1p(strength) if self.model.index == "adamic-adar" else strength
        through = np.divide(1, discount, out=np.zeros(n), where=strength > 0)
        source, target = unpack(self._pairs)
        active = (strength > 0)[source] & (strength > 0)[target]
        index = np.zeros(len(self._pairs))
        index[active] = common_neighbours(
            adjacency(edges, weights, n), through, self._pairs[active]
        )
        return index


def _scaled(values: Floats) -> Floats:
    return values * (np.count_nonzero(values) / values.sum()) if values.any() else values


def _lifted(scores: Floats) -> Floats:
    """Scale scores and add half the least positive one, so that a 0 does not erase the other."""
    scores = _scaled(scores)
    return scores + scores[scores > 0].min(initial=1.0) / 2
