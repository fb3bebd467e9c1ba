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
    start = random.random()
    if importance is None:
        step = len(pairs) / max(most, 1)
        kept = ((np.arange(most) + start) * step).astype(np.int64)
        return Sample(pairs[kept], np.full(most, step))
    chance = np.minimum(importance * (most / importance.sum(dtype=float)), 1)
    passed = chance.cumsum()
    kept = passed.searchsorted(np.arange(start, passed[-1]), "right")
    kept = kept[run_starts(kept) & (kept < len(pairs))]  # Against rounding.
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
    source, target = (evenly(end.cumsum(), draws - walks, random) for end in (sending, receiving))
    random.shuffle(target)
    source, target = np.concatenate([[source, target], proximity.two_step_walks(walks, random)], 1)
    drawn = np.sort(series.pair(source, target)[source != target])
    drawn = drawn[~contains(origin.acquainted, drawn)]
    is_first = run_starts(drawn)
    pairs, times = drawn[is_first], np.bincount(is_first.cumsum())[1:]

    source, target = ends(series, pairs)
    expected = (draws - walks) * sending[source] * receiving[target]
    if walks:
        allocation = proximity.paths(pairs, strongest=0).allocation[1]
        expected += walks * allocation / proximity.strength[1].sum(dtype=float)
    either_order = 1 if series.directed or series.bipartite else 2
    return Sample(pairs, times / (either_order * expected))


def _end_chances(origin: Origin) -> tuple[Floats, Floats]:
    """Return each node's chance to be drawn as a source, and as a target."""
    root = np.sqrt(origin.openness.reshape(-1, origin.n))
    chances = root * np.sqrt(root)
    chances += _EVEN_SHARE * chances.sum() / chances.size + 1e-12
    if origin.series.sides is not None:
        chances = chances * (origin.series.sides[: origin.n] == [[0], [1]])
    chances /= chances.sum(axis=1, keepdims=True)
    return chances[0], chances[-1]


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
