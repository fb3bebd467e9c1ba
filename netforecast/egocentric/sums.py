"""Sums over one risk set, for models in which every rate depends on the citing paper.

A table has a row for each term and a column for each paper. Papers are in order of time, so a
risk set is the first `size` columns.
"""

from typing import NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.kernels import kernel

_BLOCK = 256  # Papers handled at a time, so that their terms stay in the nearest cache.


class Sums(NamedTuple):
    """The score and information of some events, and each one's log Σ exp(x'b) and likelihood."""

    score: Floats
    information: Floats
    log_totals: Floats
    logliks: Floats

    @classmethod
    def empty(cls, terms: int, events: int) -> "Sums":
        """Return zeros to add to."""
        return cls(np.zeros(terms), np.zeros((terms, terms)), np.zeros(events), np.zeros(events))

    @property
    def llf(self) -> float:
        """The log partial likelihood."""
        return float(self.logliks.sum())


@kernel()
def combine(table: Floats, rows: Ints, weights: Floats, size: int) -> Floats:
    """Return a weighted sum of some rows, in which equal columns give exactly equal values."""
    result = np.zeros(size)
    for a in range(len(rows)):
        row, weight = table[rows[a]], weights[a]
        for paper in range(size):
            result[paper] += weight * row[paper]
    return result


@kernel()
def softmax(linear: Floats) -> tuple[Floats, float]:
    """Return exp(linear) scaled to add up to 1, and the log of the total."""
    top = -np.inf
    for value in linear:
        top = max(top, value)
    shares, total = np.empty(len(linear)), 0.0
    for paper in range(len(linear)):
        shares[paper] = np.exp(linear[paper] - top)
        total += shares[paper]
    for paper in range(len(linear)):
        shares[paper] /= total
    return shares, np.log(total) + top


@kernel(fastmath={"reassoc", "contract"})
def moments(table: Floats, rows: Ints, shares: Floats, origin: Floats) -> tuple[Floats, Floats]:
    """Return the first and second moments of some rows about an origin, given papers' shares."""
    k = len(rows)
    first, second = np.zeros(k), np.zeros((k, k))
    centred, weighted = np.empty((k, _BLOCK)), np.empty(_BLOCK)
    for start in range(0, len(shares), _BLOCK):
        weights = shares[start : start + _BLOCK]
        for a in range(k):
            values, own = table[rows[a]][start : start + _BLOCK], centred[a]
            centre, total = origin[a], 0.0
            for paper in range(len(weights)):
                own[paper] = values[paper] - centre
                weighted[paper] = weights[paper] * own[paper]
                total += weighted[paper]
            first[a] += total
            for b in range(a + 1):
                total = 0.0
                for paper in range(len(weights)):
                    total += weighted[paper] * centred[b, paper]
                second[a, b] += total
                second[b, a] = second[a, b]
    return first, second


@kernel()
def standings(linear: Floats, papers: Ints) -> tuple[Floats, Floats]:
    """Count the scores above each paper's, and those equal to it, its own included."""
    above, level = np.empty(len(papers)), np.empty(len(papers))
    for i in range(len(papers)):
        own, higher, equal = linear[papers[i]], 0, 0
        for other in range(len(linear)):
            higher += linear[other] > own
            equal += linear[other] == own
        above[i], level[i] = higher, equal
    return above, level
