"""Risk-set sums as running totals, for models in which a paper's rate ignores who is citing.

With w = exp(x'b), the totals of w, wx and wxx' change only where a paper's statistics do. An
event then costs what its references touch, and not a pass over all papers.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from netforecast.arrays import Floats, Ints
from netforecast.egocentric.counts import LINK_STATISTICS, LinkCounts, move
from netforecast.egocentric.sums import Sums, moments
from netforecast.egocentric.terms import Terms
from netforecast.kernels import kernel
from netforecast.progress import track

_CHUNK_EVENTS = 5_000
# The totals are rebuilt once they have grown or shrunk enough for rounding to matter.
_MOST_CHANGE = 1e4
_SWAPS = 120
_SHIFT, _TOTAL, _FRESH, _PEAK = range(4)


class _Source(NamedTuple):
    """Where the terms are read: `columns` count through the link statistics, then covariates."""

    counts: LinkCounts
    covariates: Floats
    columns: Ints


class _Totals(NamedTuple):
    """The sums over one risk set.

    Attributes
    ----------
    held : each paper's terms and then its weight, as they were last added.
    first, second : the sums of wx and wxx', with x taken about `origin`. Where no derivatives are
        wanted, these and `held` have no terms.
    levels : the shift in w = exp(x'b - shift), and the sum of w now, when it was rebuilt, and at
        its peak since.
    """

    held: Floats
    origin: Floats
    first: Floats
    second: Floats
    levels: Floats

    @classmethod
    def empty(cls, papers: int, terms: int, derivatives: bool) -> "_Totals":
        k = terms if derivatives else 0
        sums = np.zeros(k), np.zeros((k, k)), np.zeros(4)
        return cls(np.zeros((papers, k + 1)), np.zeros(terms), *sums)


class RunningSums:
    """The likelihood of a model of link statistics and covariates."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        available = [*LINK_STATISTICS, *terms.covariates]
        self._source = _Source(
            LinkCounts.before(terms.history),
            np.array(terms.covariates, np.float64, order="C"),
            np.array([available.index(name) for name in terms.names]),
        )

    def sums(self, params: Floats, events: Ints, derivatives: bool) -> Sums:
        """Return the log-likelihood of some events and, if asked, its derivatives."""
        history = self.terms.history
        citers = history.citers[events]
        arrived, expired = self.terms.position(history.clock[citers])
        if 2 * arrived[0] < self._source.counts.position[0]:  # The start is nearer than the end.
            self._source = self._source._replace(counts=LinkCounts.before(history))
        totals = _Totals.empty(arrived[-1], len(params), derivatives)
        result = Sums.empty(len(params), len(events))
        described = citers, history.stops[citers], arrived, expired
        for start in track(range(0, len(events), _CHUNK_EVENTS), "Summing risk sets"):
            chunk = start, min(start + _CHUNK_EVENTS, len(events))
            _accumulate(self._source, params, totals, described, chunk, result)
        return result


@kernel()
def _accumulate(
    source: _Source, params: Floats, totals: _Totals, events: tuple, chunk: tuple, result: Sums
) -> None:
    counts, covariates, columns = source
    _, origin, first, second, levels = totals
    citers, stops, arrived, expired = events
    score, information, log_totals, logliks = result
    k, x = len(first), np.empty(len(params))
    for event in range(chunk[0], chunk[1]):
        changed = move(counts, arrived[event], expired[event])
        if event > 0:
            _swap(source, params, changed, totals)
        if not levels[_PEAK] / _MOST_CHANGE < levels[_TOTAL] < levels[_FRESH] * _MOST_CHANGE:
            _rebuild(source, params, arrived[event], totals)

        total = levels[_TOTAL]
        log_totals[event] = np.log(total) + levels[_SHIFT]
        cited = counts.cited[counts.starts[citers[event]] : stops[event]]
        for paper in cited:
            linear = _read(counts.values, covariates, columns, params, paper, x)
            logliks[event] += linear - log_totals[event]
            for a in range(k):
                score[a] += x[a] - origin[a] - first[a] / total
        for a in range(k):
            for b in range(k):
                covariance = second[a, b] / total - (first[a] / total) * (first[b] / total)
                information[a, b] += len(cited) * covariance


@kernel()
def _rebuild(source: _Source, params: Floats, size: int, totals: _Totals) -> None:
    """Sum the first `size` papers afresh, about the one with the highest rate."""
    counts, covariates, columns = source
    held, origin, first, second, levels = totals
    heaviest, highest = 0, -np.inf
    for paper in range(size):
        linear = _read(counts.values, covariates, columns, params, paper, origin)
        if linear > highest:
            heaviest, highest = paper, linear
    held[:size].fill(0.0)
    first.fill(0.0)
    second.fill(0.0)
    levels.fill(0.0)
    levels[_SHIFT] = _read(counts.values, covariates, columns, params, heaviest, origin)
    _swap(source, params, np.arange(size), totals)
    levels[_FRESH] = levels[_TOTAL]


@kernel()
def _swap(source: _Source, params: Floats, papers: Ints, totals: _Totals) -> None:
    """Take some papers' old terms out of the totals, and put their new ones in."""
    counts, covariates, columns = source
    held, origin, first, second, levels = totals
    k, shift, change = len(first), levels[_SHIFT], 0.0
    rows, x = np.arange(k), np.empty(len(params))
    table, weights = np.empty((k, 2 * _SWAPS)), np.empty(2 * _SWAPS)
    for start in range(0, len(papers), _SWAPS):
        size = 0
        for paper in papers[start : start + _SWAPS]:
            weight = np.exp(_read(counts.values, covariates, columns, params, paper, x) - shift)
            weights[size], weights[size + 1] = -held[paper, k], weight
            change += weight - held[paper, k]
            held[paper, k] = weight
            for a in range(k):
                table[a, size], table[a, size + 1] = held[paper, a], x[a]
                held[paper, a] = x[a]
            size += 2
        added_first, added_second = moments(table, rows, weights[:size], origin)
        for a in range(k):
            first[a] += added_first[a]
            for b in range(k):
                second[a, b] += added_second[a, b]
    levels[_TOTAL] += change
    levels[_PEAK] = max(levels[_PEAK], levels[_TOTAL])


@njit(inline="always")
def _read(
    links: Ints, covariates: Floats, columns: Ints, params: Floats, paper: int, x: Floats
) -> float:
    """Put a paper's terms into `x`, and return x'b."""
    linear = 0.0
    for a in range(len(columns)):
        beyond = columns[a] - len(LINK_STATISTICS)
        x[a] = links[paper, columns[a]] if beyond < 0 else covariates[paper, beyond]
        linear += params[a] * x[a]
    return linear
