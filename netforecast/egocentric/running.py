"""Risk-set sums as running totals, for models in which a paper's rate ignores who is citing.

With w = exp(x'b), the totals of w, wx and wxx' change only where a paper's statistics do. An
event then costs what its references touch, and not a pass over all papers.
"""

import numpy as np
from numba import njit

from netforecast.arrays import Floats, Ints
from netforecast.egocentric.counts import LINK_STATISTICS, LinkCounts, move
from netforecast.egocentric.sums import Sums, moments
from netforecast.egocentric.terms import Terms
from netforecast.kernels import kernel
from netforecast.progress import track

# Each chunk starts from fresh totals. Their number is bounded, which keeps the cost linear.
_CHUNK_EVENTS, _MOST_CHUNKS = 5_000, 20
# The totals are also rebuilt once they have grown or shrunk enough for rounding to matter.
_MOST_CHANGE = 1e4
_SWAPS = 120


class RunningSums:
    """The likelihood of a model of link statistics and covariates."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.counts = LinkCounts.before(terms.history)
        self.covariates = np.array(terms.covariates, np.float64, order="C")
        available = [*LINK_STATISTICS, *terms.covariates]
        self.columns = np.array([available.index(name) for name in terms.names])

    def sums(self, params: Floats, events: Ints) -> Sums:
        """Return the log-likelihood of some events, with its derivatives."""
        history = self.terms.history
        citers = history.citers[events]
        arrived, expired = self.terms.position(history.clock[citers])
        if 2 * arrived[0] < self.counts.position[0]:
            self.counts = LinkCounts.before(history)  # Nearer than the way back.
        result = Sums.empty(len(params), len(events))
        size = max(_CHUNK_EVENTS, len(events) // _MOST_CHUNKS)
        for start in track(range(0, len(events), size), "Summing risk sets"):
            part = slice(start, start + size)
            _accumulate(
                (self.counts, self.covariates, self.columns),
                params,
                (citers[part], arrived[part], expired[part]),
                (result.score, result.information, result.log_totals[part], result.logliks[part]),
            )
        return result


@kernel()
def _accumulate(source: tuple, params: Floats, events: tuple, result: tuple) -> None:
    counts, covariates, columns = source
    citers, arrived, expired = events
    score, information, log_totals, logliks = result
    k = len(params)
    held = np.zeros((arrived[-1], k + 1))  # Each paper's terms and weight, as in the totals.
    x, origin, first, second = np.zeros(k), np.zeros(k), np.zeros(k), np.zeros((k, k))
    shift = total = fresh = peak = 0.0
    for event in range(len(citers)):
        changed = move(counts, arrived[event], expired[event])
        if event > 0:
            total += _replace(source, params, changed, shift, origin, held, first, second)
            peak = max(peak, total)
        if event == 0 or not peak / _MOST_CHANGE < total < fresh * _MOST_CHANGE:
            everyone = np.arange(arrived[event])
            shift = _heaviest(source, params, arrived[event], origin)
            held[: arrived[event]].fill(0.0)
            first.fill(0.0)
            second.fill(0.0)
            total = _replace(source, params, everyone, shift, origin, held, first, second)
            fresh = peak = total

        log_totals[event] = np.log(total) + shift
        cited = counts.cited[counts.starts[citers[event]] : counts.starts[citers[event] + 1]]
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
def _replace(
    source: tuple,
    params: Floats,
    papers: Ints,
    shift: float,
    origin: Floats,
    held: Floats,
    first: Floats,
    second: Floats,
) -> float:
    """Swap some papers' old terms for their new in the moments; return the change in weight."""
    counts, covariates, columns = source
    k, change = len(params), 0.0
    rows, x = np.arange(k), np.empty(k)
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
    return change


@kernel()
def _heaviest(source: tuple, params: Floats, size: int, x: Floats) -> float:
    """Put the terms of the paper with the highest rate into `x`, and return its x'b."""
    counts, covariates, columns = source
    heaviest, highest = 0, -np.inf
    for paper in range(size):
        linear = _read(counts.values, covariates, columns, params, paper, x)
        if linear > highest:
            heaviest, highest = paper, linear
    return _read(counts.values, covariates, columns, params, heaviest, x)


@njit(inline="always")
def _read(
    links: Floats, covariates: Floats, columns: Ints, params: Floats, paper: int, x: Floats
) -> float:
    """Put a paper's terms into `x`, and return x'b."""
    linear = 0.0
    for a in range(len(columns)):
        beyond = columns[a] - len(LINK_STATISTICS)
        x[a] = links[paper, columns[a]] if beyond < 0 else covariates[paper, beyond]
        linear += params[a] * x[a]
    return linear
