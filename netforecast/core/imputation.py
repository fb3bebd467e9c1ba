"""States for the ties that were not observed. They may describe a pair, and never teach a model."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.logistic import fit_logistic
from netforecast.data.keys import contains, locate, pack, union, unpack
from netforecast.data.records import Records
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries
from netforecast.pairs.history import slot_sums, slots
from netforecast.pairs.sparse import out_and_in, row_dots

_WAVES, _DECAY = 8, 0.7
_CELLS_DRAWN = 20_000


def as_observed(series: GraphSeries) -> GraphSeries:
    """Take out any ties that were imputed."""
    if series.is_complete:
        return series
    waves = [series.edges_at(t).pairs for t in range(len(series))]
    hidden = [contains(series.unobserved_at(t), pairs) for t, pairs in enumerate(waves)]
    return replace(series, records=series.records.select(~np.concatenate(hidden)))


def carried_forward(series: GraphSeries) -> GraphSeries:
    """Give each tie that was not observed its last observed state, as RSiena does.

    >>> waves = [np.array([[0, 1], [0, 0]]), np.array([[0, np.nan], [1, 0]])]
    >>> list(carried_forward(GraphSeries.from_matrices(waves))[1].edges)
    [(0, 1), (1, 0)]
    """
    if series.is_complete:
        return series
    waves = [series.records.between(0, 0)]
    for t in np.flatnonzero(~series.missing).tolist():
        kept = waves[-1].select(contains(series.unanswered_at(t), waves[-1].pairs))
        own = series.records.select(series.records.rows(t, t + 1))
        waves.append(_joined([own, replace(kept, snapshot=np.full(len(kept.pairs), t))]))
    return replace(series, records=_joined(waves))


def completed(series: GraphSeries) -> tuple[GraphSeries, list[Floats]]:
    """Draw each tie that was not observed, and return the chances of each wave's `unanswered_at`.

    The chances come from a logistic regression within the wave, which reads no later one. Ties are
    drawn systematically, so a wave gains as many as its chances add up to.
    """
    if series.is_complete:
        return series, []
    series = as_observed(series)
    parts, chances = [series.records], []
    for t in range(len(series)):
        hidden, random = series.unanswered_at(t), np.random.default_rng(0)
        if len(hidden) == 0:
            chances.append(np.zeros(0))
            continue
        wave = _Wave(series, t)
        chances.append(wave.chances(hidden, random))
        order = np.argsort(-chances[-1], kind="stable")
        pairs = hidden[order[np.diff(np.round(chances[-1][order].cumsum()), prepend=0) > 0]]
        ones, weights = np.ones(len(pairs)), wave.weights(pairs, random)
        parts.append(Records(np.full(len(pairs), t), pairs, ones, ones / 2, weights))
    return replace(series, records=_joined(parts)), chances


def chances_by_paths(series: GraphSeries, t: int) -> Floats:
    """Return the chances of a wave's `unanswered_at` for a model that counts shared partners.

    These then inform the chances too, or imputed ties would close too few triangles.
    """
    hidden = series.unanswered_at(t)
    if len(hidden) == 0:
        return np.zeros(0)
    return _Wave(series, t).chances(hidden, np.random.default_rng(0), paths=True)


def smoothed_by_chance(probabilities: Floats, chances: Floats) -> Floats:
    """Replace forecasts that rest on a draw by their rising regression on the draw's chance."""
    from scipy.optimize import isotonic_regression

    _, level, sizes = np.unique(chances, return_inverse=True, return_counts=True)
    return isotonic_regression(np.bincount(level, probabilities) / sizes, weights=sizes).x[level]


class _Wave:
    """One snapshot and the latest before it, as far as they were observed."""

    def __init__(self, series: GraphSeries, t: int) -> None:
        times = np.flatnonzero(~series.missing[: t + 1])[::-1][:_WAVES].tolist()
        self._series, self._edges = series, [series.edges_at(u) for u in times]
        self._risks = [RiskSet(series, u, series.known_at(t)) for u in times]
        self._fading = _DECAY ** np.arange(len(times))

    def chances(self, hidden: Pairs, random: np.random.Generator, paths: bool = False) -> Floats:
        """Fit the wave's observed pairs: all that were lately tied, and a sample of the others."""
        series, risk = self._series, self._risks[0]
        met = union(*(edges.pairs for edges in self._edges))
        met, n = union(met, series.pair(*unpack(met)[::-1])), risk.known
        source, target = np.divmod(random.choice(n * n, min(n * n, _CELLS_DRAWN), False), n)
        sides = np.arange(n) if series.sides is None else series.sides
        valid = (sides[source] != sides[target]) & (series.directed | (source < target))
        others = np.setdiff1d(pack(source, target)[valid], met)
        weights = np.r_[np.ones(len(met)), np.full(len(others), n * n / len(source))]
        pairs = np.r_[met, others]
        pairs, weights = pairs[risk.contains(pairs)], weights[risk.contains(pairs)]
        linked = contains(self._edges[0].pairs, pairs)
        known, unknown = self._features(pairs), self._features(hidden)
        chances = fit_logistic(known, linked, weights).predict(unknown)
        if not paths or series.bipartite:
            return chances
        # The first chances stand in for hidden steps, or a silent respondent would have no paths.
        edges = self._edges[0].pairs
        ties = np.r_[edges, hidden], np.r_[np.ones(len(edges)), chances]
        steps = out_and_in(*ties, series.n_nodes, series.directed)[: 1 + series.directed]
        known, unknown = (
            np.vstack([own, *(np.log1p(row_dots(a, b, each)) for a in steps for b in steps)])
            for own, each in ((known, pairs), (unknown, hidden))
        )
        return fit_logistic(known, linked, weights).predict(unknown)

    def weights(self, pairs: Pairs, random: np.random.Generator) -> Floats | None:
        """Give each tie its latest amount, or else that of one of the wave's new ties."""
        if not self._series.weighted:
            return None
        now, *earlier = self._edges
        is_new = ~contains(union(now.pairs[:0], *(edges.pairs for edges in earlier)), now.pairs)
        donors = np.asarray(now.weights)[is_new | ~is_new.any()]
        weights = random.choice(donors if len(donors) else [0.0], len(pairs))
        for edges in earlier[::-1]:
            rows, found = locate(pairs, edges.pairs)
            weights[found] = np.asarray(edges.weights)[rows[found]]
        return weights

    def _features(self, pairs: Pairs) -> Floats:
        tied, seen = self._states(pairs)
        past, known = self._fading[1:] @ tied[1:], self._fading[1:] @ seen[1:]
        columns = [*tied[1:2], *seen[1:2], past / (known + 0.1), past > 0, known > 0]
        for slot in slots(self._series, pairs, self._series.n_nodes):
            # A node's share of ties leaves out the one that it is to explain.
            ties, pairs_seen = self._by_slot[:, slot] - [tied[0], seen[0]]
            columns.append(np.log((ties + 0.5) / (pairs_seen - ties + 0.5)))
        if self._series.directed:
            tied, seen = self._states(pack(*unpack(pairs)[::-1]))
            columns += [tied[0], seen[0], self._fading @ tied / (self._fading @ seen + 0.1)]
        return np.array(columns, float)

    def _states(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Tell whether each pair was tied, and whether it was observed; a row a wave."""
        tied = [contains(edges.pairs, pairs) for edges in self._edges]
        return np.array(tied, float), np.array([r.contains(pairs) for r in self._risks], float)

    @cached_property
    def _by_slot(self) -> Floats:
        """Each slot's faded sums of ties and of observed pairs."""
        sums = [
            [slot_sums(self._series, edges.pairs), _observed_pairs(risk)]
            for edges, risk in zip(self._edges, self._risks, strict=True)
        ]
        return np.tensordot(self._fading, sums, 1)


def _observed_pairs(risk: RiskSet) -> Floats:
    series = risk.series
    present = np.zeros(series.n_nodes)
    present[: risk.known] = risk.nodes
    partners = present.sum() - 1
    if series.sides is not None:
        partners = np.bincount(series.sides, present, 2)[1 - series.sides]
    pairs = np.tile(present * partners, 1 + series.directed)
    return pairs - slot_sums(series, series.unobserved_at(risk.t))


def _joined(parts: list[Records]) -> Records:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Records.gather(*(None if own[0] is None else np.concatenate(own) for own in columns))  # type: ignore[arg-type]
