"""The statistics of earlier snapshots, with the ties that were not observed drawn at random."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.imputation import chances_by_paths
from netforecast.data.keys import contains, lookup, pack, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.pairs.sparse import out_and_in, row_dots
from netforecast.regression.vocabulary import OF_PATHS

_DRAWS = 20


class Snapshot:
    """One graph, as sorted edges and their amounts."""

    def __init__(self, series: GraphSeries, edges: Pairs, amounts: Floats | None = None) -> None:
        self.series, self.edges = series, edges
        self.amounts = np.ones(len(edges)) if amounts is None else amounts

    def of_pairs(self, name: str, pairs: Pairs) -> Floats:
        """Return a statistic of ties or of two-step paths for each pair."""
        if name == "amount":
            return lookup(pairs, self.edges, self.amounts)
        if name not in OF_PATHS:
            return contains(self.edges, tie_behind(name, pairs)).astype(float)
        # Whether the source's step to the partner, and the target's, goes out or comes in.
        first, second = dict(zip(OF_PATHS, [(0, 1), (1, 0), (0, 0), (1, 1)], strict=True))[name]
        return row_dots(self._matrices[first], self._matrices[second], pairs)

    def of_nodes(self, name: str, nodes: Ints) -> Floats:
        """Return each node's degree, outdegree or indegree."""
        sent, received = self._degrees[:, nodes]
        return sent + received if name == "degree" else sent if name == "outdegree" else received

    @cached_property
    def _degrees(self) -> Floats:
        n = self.series.n_nodes
        return np.array([np.bincount(end, minlength=n) for end in unpack(self.edges)], float)

    @cached_property
    def _matrices(self) -> tuple[csr_array, ...]:
        series = self.series
        return out_and_in(self.edges, np.ones(len(self.edges)), series.n_nodes, series.directed)


def tie_behind(name: str, pairs: Pairs) -> Pairs:
    """Return the pairs whose tie a statistic of ties reads."""
    return pack(*unpack(pairs)[::-1]) if name == "reciprocity" else pairs


class Snapshots:
    """A series' snapshots, in several completions if some ties were not observed.

    A degree that took those ties for zeros would be too small. The mean of a term over the
    completions is its expectation given what was seen, which leaves slopes nearly unbiased
    (regression calibration).
    """

    def __init__(self, series: GraphSeries) -> None:
        self.series = series
        self._linked = [_drawn(chances_by_paths(series, t)) for t in range(len(series))]
        self.draws = _DRAWS if any(map(len, self._linked)) else 1
        self._kept: dict[tuple[int, int], Snapshot] = {}

    def kept(self, t: int, draw: int) -> Snapshot:
        """Return a completion that is read again and again, as by each block of a forecast."""
        if (t, draw) not in self._kept:
            self._kept[t, draw] = self.at(t, draw)
        return self._kept[t, draw]

    def at(self, t: int, draw: int) -> Snapshot:
        """Return one completion of snapshot t. A tie that is drawn has the median amount."""
        edges = self.series.edges_at(t)
        seen = Snapshot(self.series, edges.pairs, edges.weights)
        if self.draws == 1:
            return seen
        pairs = union(seen.edges, self.series.unanswered_at(t)[self._linked[t][:, draw]])
        usual = float(np.median(seen.amounts)) if len(seen.edges) else 1.0
        return Snapshot(self.series, pairs, lookup(pairs, seen.edges, seen.amounts, usual))


def _drawn(chances: Floats) -> Mask:
    """Draw each tie once from each stratum, so that its mean is close to its chance."""
    random = np.random.default_rng(len(chances))
    strata = random.permuted(np.tile(np.arange(_DRAWS), (len(chances), 1)), axis=1)
    return (strata + random.random((len(chances), 1))) / _DRAWS < chances[:, None]
