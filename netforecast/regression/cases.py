"""The rows of a regression: which periods it explains, and all or a sample of their pairs."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import contains, union, unpack
from netforecast.data.risk import RiskSet
from netforecast.data.series import GraphSeries
from netforecast.errors import LimitError
from netforecast.limits import MAX_REGRESSION_CASES
from netforecast.pairs.history import ends, node_sums
from netforecast.pairs.sampling import all_pairs
from netforecast.pairs.sparse import adjacency, row_dots
from netforecast.regression.snapshots import tie_behind

_SAMPLED_SHARE = 0.25  # Of `max_cases`: more non-ties hardly narrow clustered errors.
_PATHS_SHARE, _MOST_DRAWS_A_PATH = 1 / 3, 4.0


@dataclass(frozen=True, eq=False)
class Cases:
    """Pairs, sorted by the transition to which they belong.

    Attributes
    ----------
    transitions : a row for each: the snapshot explained, then those read, the latest first.
    steps : each case's row in `transitions`.
    weights : how many cases each stands for.
    """

    transitions: Ints
    steps: Ints
    pairs: Pairs
    weights: Floats

    def select(self, rows: Mask | Ints) -> "Cases":
        """Keep some cases, in their order."""
        own = {name: getattr(self, name)[rows] for name in ("steps", "pairs", "weights")}
        return replace(self, **own)

    def by_snapshot(self, back: int) -> Iterator[tuple[int, slice]]:
        """Yield each transition's snapshot so far back from its outcome, and its cases' rows."""
        bounds = np.searchsorted(self.steps, np.arange(len(self.transitions) + 1)).tolist()
        for step, t in enumerate(self.transitions[:, back].tolist()):
            yield t, slice(bounds[step], bounds[step + 1])


def consecutive_transitions(series: GraphSeries, depth: int) -> Ints:
    """List each recorded snapshot with those recorded before it, however long the gaps."""
    recorded = np.flatnonzero(~series.missing)
    return recorded[np.arange(depth, len(recorded))[:, None] - np.arange(depth + 1)]


def regular_transitions(series: GraphSeries, depth: int, lead: int) -> Ints:
    """List the snapshots that follow `lead` periods after `depth` equally spaced ones."""
    back = np.r_[0, lead + usual_gap(series) * np.arange(depth)]
    transitions = np.arange(back[-1], len(series))[:, None] - back
    return transitions[~series.missing[transitions].any(axis=1)]


def usual_gap(series: GraphSeries) -> int:
    """Return the commonest number of periods from one recorded snapshot to the next."""
    return int(np.bincount(np.diff(np.flatnonzero(~series.missing))).argmax())


def choose_cases(
    series: GraphSeries, transitions: Ints, most: int | None, listed: Pairs, seed: int
) -> Cases:
    """Take the pairs at risk in each transition: all of them, or a sample if there are too many.

    Both nodes must be present at its start and at its end. In a cumulative series, only pairs not
    yet linked are at risk. `listed` are pairs that a covariate singles out.
    """
    sizes = [series.count_pairs(series.known_at(t)) for t in transitions[:, 1]]
    ties = np.bincount(series.records.snapshot, minlength=len(series))[transitions[:, 0]] + 1
    draws = np.full(len(sizes), np.inf)
    if most is not None and sum(sizes) > most:
        draws = ties * max(_SAMPLED_SHARE * most / ties.sum(), 1)
    if (count := np.minimum(sizes, draws).sum()) > MAX_REGRESSION_CASES:
        raise LimitError(
            f"The regression would have {count:,.0f} cases, past the limit of "
            f"{MAX_REGRESSION_CASES:,}. Give a lower max_cases=, or fewer snapshots."
        )
    random, parts = np.random.default_rng(seed), []
    for step, (target, *earlier) in enumerate(transitions.tolist()):
        n = series.known_at(earlier[0])
        if sizes[step] <= 2 * draws[step]:
            pairs = union(listed[:0], *all_pairs(series, n))
            weights = np.ones(len(pairs))
        else:
            pairs, weights = _sample(series, target, earlier, listed, draws[step], random)
        present = RiskSet(series, earlier[0], n).nodes[np.array(unpack(pairs))].all(axis=0)
        at_risk = present & RiskSet(series, target, n).contains(pairs)
        if series.cumulative:
            at_risk &= ~contains(series.edges_at(earlier[0]).pairs, pairs)
        parts.append((np.full(at_risk.sum(), step), pairs[at_risk], weights[at_risk]))
    return Cases(transitions, *map(np.concatenate, zip(*parts, strict=True)))


def _sample(
    series: GraphSeries,
    target: int,
    earlier: list[int],
    listed: Pairs,
    draws: float,
    random: np.random.Generator,
) -> tuple[Pairs, Floats]:
    """Keep every tie, and draw other pairs independently, each with a known chance.

    Past ties, listed pairs, the ends of two-step paths and pairs of busy nodes are favoured, since
    they say the most. The numbers of draws are Poisson, so a pair that expects m of them is missed
    with chance exp(-m). Its weight is one over its chance (Horvitz and Thompson 1952).
    """
    n = series.known_at(earlier[0])
    graphs = [series.edges_at(t).pairs for t in earlier]
    past = union(*graphs)
    backward = np.sort(tie_behind("reciprocity", past)) if series.directed else past[:0]
    ties = series.records.pairs[series.records.rows(earlier[0] + 1, target + 1)]
    if not series.cumulative:
        ties = series.edges_at(target).pairs
    lists = [(each, min(2 * draws / max(len(each), 1), 1)) for each in (past, backward, listed)]
    drawn = [ties, *(each[random.random(len(each)) < chance] for each, chance in lists)]

    activity = node_sums(past, n) ** 0.75
    chances = np.tile(activity + activity.mean() + 1e-9, (2, 1))
    if series.sides is not None:
        chances *= series.sides[:n] == [[0], [1]]
    chances /= chances.sum(axis=1, keepdims=True)
    count = random.poisson(by_activity := (1 - _PATHS_SHARE) * draws)
    drawn.append(series.pair(*(random.choice(n, count, p=each) for each in chances)))

    # Two steps lead to no possible partner in a bipartite series.
    last = past[:0] if series.bipartite else graphs[0]
    graph = adjacency(last, np.ones(len(last)), n).sign()
    degrees = np.diff(graph.indptr).astype(np.int64)
    paths = int(degrees @ degrees)
    a_path = min(_PATHS_SHARE * draws / max(paths, 1), _MOST_DRAWS_A_PATH)
    middle = np.repeat(np.arange(n), random.poisson(a_path * degrees**2))
    outer = graph.indptr[middle] + random.integers(degrees[middle], size=(2, len(middle)))
    drawn.append(series.pair(*graph.indices[outer]))

    pairs = union(*drawn)
    first, second = unpack(pairs)
    pairs = pairs[(first != second) & (np.maximum(first, second) < n)]
    source, sink = ends(series, pairs)
    expected = by_activity * chances[0, source] * chances[1, sink]
    expected += a_path * row_dots(graph, graph, pairs)
    missed = np.exp(-expected * (1 if series.directed or series.bipartite else 2))
    for each, chance in [(union(ties), 1.0), *lists]:
        missed[contains(each, pairs)] *= 1 - chance
    return pairs, 1 / (1 - missed)
