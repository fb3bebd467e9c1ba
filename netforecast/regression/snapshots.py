"""The statistics of earlier snapshots, with the ties that were not observed drawn at random."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.logistic import fit_logistic
from netforecast.data.keys import contains, lookup, pack, union, unpack
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries
from netforecast.pairs.attributes import Attributes
from netforecast.pairs.history import ends
from netforecast.pairs.sparse import row_dots
from netforecast.regression.vocabulary import OF_PATHS

_DRAWS = 20
_NON_TIES_A_TIE, _FEWEST_NON_TIES = 5, 10_000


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
    def _matrices(self) -> tuple[csr_array, csr_array]:
        n = self.series.n_nodes
        matrix = csr_array((np.ones(len(self.edges)), unpack(self.edges)), shape=(n, n))
        return (matrix, matrix.T.tocsr()) if self.series.directed else (matrix + matrix.T,) * 2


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
        unobserved = series.unobserved
        self.draws = 1 if unobserved is None or unobserved.impossible.all() else _DRAWS
        self._drawn: dict[int, tuple[Pairs, np.ndarray]] = {}

    def at(self, t: int, draw: int) -> Snapshot:
        """Return one completion of snapshot t."""
        seen = self._seen(t)
        if self.draws == 1:
            return seen
        if t not in self._drawn:
            self._drawn[t] = self._complete(t)
        hidden, linked = self._drawn[t]
        edges = union(seen.edges, hidden[linked[:, draw]])
        usual = float(np.median(seen.amounts)) if len(seen.edges) else 1.0
        return Snapshot(self.series, edges, lookup(edges, seen.edges, seen.amounts, usual))

    def _seen(self, t: int) -> Snapshot:
        edges = self.series.edges_at(t)
        return Snapshot(self.series, edges.pairs, edges.weights)

    def _complete(self, t: int) -> tuple[Pairs, np.ndarray]:
        """Draw the hidden ties, by a regression of the observed ones on what surrounds them."""
        series, random = self.series, np.random.default_rng(t)
        assert series.unobserved is not None
        unobserved = series.unobserved.between(t, t + 1)
        hidden, edges = unobserved.pairs[~unobserved.impossible], self._seen(t).edges
        if len(hidden) == 0 or len(edges) == 0:
            return hidden, np.zeros((len(hidden), self.draws), bool)
        risk, count = RiskSet(series, t, series.n_nodes), _NON_TIES_A_TIE * len(edges)
        drawn = random.integers(series.n_nodes, size=(2, max(count, _FEWEST_NON_TIES)))
        apart = drawn[0] != drawn[1] if series.sides is None else np.ptp(series.sides[drawn], 0) > 0
        others = union(series.pair(*drawn[:, apart]))
        others = others[risk.contains(others) & ~contains(edges, others)]
        stands_for = (risk.size - len(edges)) / max(len(others), 1)
        features = self._surroundings(t, np.concatenate([edges, others, hidden]))
        linked = np.arange(len(edges) + len(others)) < len(edges)
        model = fit_logistic(features[:, : len(linked)], linked, np.where(linked, 1, stands_for))
        # Each tie is drawn once from each stratum, so that its mean is close to its chance.
        strata = random.permuted(np.tile(np.arange(self.draws), (len(hidden), 1)), axis=1)
        uniform = (strata + random.random((len(hidden), 1))) / self.draws
        return hidden, uniform < model.predict(features[:, len(linked) :])[:, None]

    def _surroundings(self, t: int, pairs: Pairs) -> Floats:
        series, seen = self.series, self._seen(t)
        unseen = Snapshot(series, series.unobserved_at(t))
        features = [*self._attributes.features(t, pairs, 0).values()]
        for u in np.flatnonzero(~series.missing[:t])[-2:].tolist():
            unknown = contains(series.unobserved_at(u), pairs)
            features += [self._seen(u).of_pairs("lag", pairs), unknown.astype(float)]
        if series.directed:
            features += [each.of_pairs("reciprocity", pairs) for each in (seen, unseen)]
        for name in OF_PATHS[: 4 if series.directed else 1]:
            features.append(np.log1p(seen.of_pairs(name, pairs)))
        roles = ("outdegree", "indegree") if series.directed else ("degree", "degree")
        density = len(seen.edges) / RiskSet(series, t, series.n_nodes).size
        own_tie, own_unseen = (each.of_pairs("lag", pairs) for each in (seen, unseen))
        for role, nodes in zip(roles, ends(series, pairs), strict=True):
            # The share of a node's other observed pairs that are tied, drawn towards the density.
            ties = seen.of_nodes(role, nodes) - own_tie
            observed = series.n_nodes - 2 - (unseen.of_nodes(role, nodes) - own_unseen)
            features.append(np.log((ties + 2) / (observed + 2 / density)))
        return np.array(features)

    @cached_property
    def _attributes(self) -> Attributes:
        return Attributes(self.series)
