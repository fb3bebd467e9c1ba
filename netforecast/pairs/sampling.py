"""Weighted samples of pairs, whose sums estimate sums over all pairs without visiting them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.data.keys import contains, run_starts
from netforecast.data.series import GraphSeries
from netforecast.pairs.history import ends
from netforecast.pairs.origins import Origin
from netforecast.pairs.proximity import evenly

BLOCK = 1 << 15
"""So many pairs are scored at a time."""
_WALKS = 0.35
_EVEN_SHARE = 0.15


class Sample(NamedTuple):
    """Some pairs, and how many pairs each stands for."""

    pairs: Pairs
    weights: Floats

    def select(self, rows: Mask | Ints) -> "Sample":
        """Keep some of the pairs."""
        return Sample(self.pairs[rows], self.weights[rows])


def thin(
    pairs: Pairs, most: int, random: np.random.Generator, importance: Floats | None = None
) -> Sample:
    """Keep about so many pairs at most, by systematic sampling in proportion to their importance.

    >>> thin(np.arange(6), 2, np.random.default_rng(0))
    Sample(pairs=array([1, 4]), weights=array([3., 3.]))
    """
    if len(pairs) <= most:
        return Sample(pairs, np.ones(len(pairs)))
    importance = np.ones(len(pairs)) if importance is None else importance.astype(float)
    chance = np.minimum(importance * (most / importance.sum()), 1)
    passed = (np.cumsum(chance) + 1 - random.random()).astype(np.int64)
    kept = passed > np.append(0, passed[:-1])
    return Sample(pairs[kept], 1 / chance[kept])


def sample_strangers(origin: Origin, draws: int, random: np.random.Generator) -> Sample:
    """Sample the pairs that had never been linked either way, favouring those likely to link.

    Ends are drawn by their openness, or joined by a two-step walk. A pair's weight is the times
    that it was drawn over the times expected (Hansen and Hurwitz 1943), so sums are unbiased.
    """
    series, proximity = origin.series, origin.proximity
    if series.count_pairs(origin.n) <= len(origin.acquainted) + draws:
        pairs = np.sort(np.concatenate([origin.pairs[:0], *all_pairs(series, origin.n)]))
        return thin(pairs[~contains(origin.acquainted, pairs)], draws, random)
    walks = 0 if series.bipartite or len(origin.pairs) == 0 else int(_WALKS * draws)
    sending, receiving = _end_chances(origin)
    source, target = (
        np.searchsorted(cumulative, cumulative[-1] * evenly(draws - walks, random), "right")
        for cumulative in map(np.cumsum, (sending, receiving))
    )
    start, finish = proximity.two_step_walks(walks, random)
    source, target = np.append(source, start), np.append(random.permutation(target), finish)
    drawn = np.sort(series.pair(source, target)[source != target])
    drawn = drawn[~contains(origin.acquainted, drawn)]
    starts = np.flatnonzero(run_starts(drawn))
    pairs, times = drawn[starts], np.diff(starts, append=len(drawn))

    source, target = ends(series, pairs)
    expected = (draws - walks) * sending[source] * receiving[target]
    if walks:
        allocation = proximity.paths(pairs, strongest=0).allocation[1]
        expected += walks * allocation / proximity.strength[1].sum(dtype=float)
    either_order = 1 if series.directed or series.bipartite else 2
    return Sample(pairs, times / (either_order * expected))


def _end_chances(origin: Origin) -> Floats:
    """Return each node's chance to be drawn as a source, and as a target."""
    chances = np.broadcast_to(origin.openness.reshape(-1, origin.n) ** 0.8, (2, origin.n))
    chances = chances + _EVEN_SHARE * chances.mean() + 1e-12
    if origin.series.sides is not None:
        chances *= origin.series.sides[: origin.n] == [[0], [1]]
    return chances / chances.sum(axis=1, keepdims=True)


def all_pairs(series: GraphSeries, n: int) -> Iterator[Pairs]:
    """Yield every pair that the first n nodes could form, in blocks of bounded size."""
    rows = columns = np.arange(n)
    if series.sides is not None:
        rows, columns = (np.flatnonzero(series.sides[:n] == side) for side in (0, 1))
    step = max(BLOCK // max(len(columns), 1), 1)
    for start in range(0, len(rows), step):
        source, target = np.broadcast_arrays(rows[start : start + step, None], columns)
        possible = source != target if series.directed or series.bipartite else source < target
        yield series.pair(source[possible], target[possible])
