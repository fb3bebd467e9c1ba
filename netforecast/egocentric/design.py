"""The terms of every paper at risk, one event at a time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.egocentric.bylines import Byline
from netforecast.egocentric.counts import CITATIONS, LINK_STATISTICS, LinkCounts, move
from netforecast.egocentric.rich import Neighbourhood, Profiles, quick_log
from netforecast.egocentric.running import RunningSums
from netforecast.egocentric.sums import Sums, combine, moments, softmax
from netforecast.egocentric.terms import (
    BY_AGE,
    BY_AUTHORS,
    BY_OUTSIDE,
    BY_TEXT,
    BY_TOPICS,
    BY_VENUE,
    LOGGED,
    RICH,
    Terms,
)
from netforecast.kernels import kernel
from netforecast.progress import track

_MOMENTS_FOR_LIMITS = 10


class Citer(NamedTuple):
    """All that a model may know of a citing paper.

    `own` is its place in the risk set, where a known paper stands in for a future one.
    """

    time: float
    topics: Floats
    words: Any = None
    byline: Byline = Byline()
    own: slice = slice(0)


class Design:
    """A table with a row for each term and a column for each paper, moved from event to event.

    A topic's row holds the papers' perceived proportions, and its term is that row times the
    citing paper's proportion. So only the topics that the citing paper has are ever read.
    """

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self._row = {name: row for row, name in enumerate(terms.names[: terms.topic_rows.start])}
        copies = [
            (row, LINK_STATISTICS.index(LOGGED.get(name, name)), name in LOGGED)
            for name, row in self._row.items()
            if name in LINK_STATISTICS or name in LOGGED
        ]
        self._copies = np.array(copies, np.int64).reshape(-1, 3)
        self._raw = np.array([row for name, row in self._row.items() if name not in RICH], np.int64)
        self._counts = LinkCounts.before(terms.history)
        by_topics = terms.uses(BY_TOPICS)
        self._profiles = Profiles(terms.history, terms.proportions) if by_topics else None
        self.table = np.zeros((len(terms.names), terms.history.n_papers))
        self.table[[self._row[name] for name in terms.covariates]] = terms.covariates.T
        self.perceived = self.table[terms.topic_rows]
        self.forget_drift()

    def forget_drift(self) -> None:
        """Set every paper's perceived topics back to its own."""
        self.perceived[:] = self.terms.proportions.T[: len(self.perceived)]

    def citer(self, paper: int) -> Citer:
        """Describe a paper of the history, at its own time."""
        terms = self.terms
        words = None if terms.words is None else terms.words.of_paper(paper)
        byline = Byline() if terms.bylines is None else terms.bylines.of_paper(paper)
        return Citer(terms.history.clock[paper], terms.proportions[paper], words, byline)

    def linear(self, params: Floats, citer: Citer, limits: Floats | None = None) -> Floats:
        """Return x'b for every paper earlier than the citer, with its raw part within `limits`."""
        rows, factors, size = self._prepare(citer)
        weights = params[rows] * factors
        raw = np.isin(rows, self._raw)
        linear = combine(self.table, rows[~raw], weights[~raw], size)
        held = combine(self.table, self._raw, params[self._raw], size)
        linear += held if limits is None else held.clip(*limits)
        linear[citer.own] = -np.inf
        return linear

    def values(self, citer: Citer) -> tuple[Ints, Floats]:
        """Return the terms that are not 0 for a citer, and their values for each paper at risk."""
        rows, factors, size = self._prepare(citer)
        return rows, self.table[rows, :size] * factors[:, None]

    def limits(self, params: Floats, events: range) -> Floats:
        """Return the range, in some events, of the part of x'b that raw counts and covariates make.

        The rate is exponential in these, so it would run away beyond that range.
        """
        history, ends = self.terms.history, []
        # Counts move slowly, so a few moments show the range.
        for event in np.unique(np.linspace(events[0], events[-1], _MOMENTS_FOR_LIMITS, dtype=int)):
            size = self._move(float(history.clock[history.citers[event]]))
            part = combine(self.table, self._raw, params[self._raw], size)
            ends += [part.min(), part.max()]
        return np.array([min(ends), max(ends)])

    def sums(self, params: Floats, events: Ints, derivatives: bool = True) -> Sums:
        """Return the log-likelihood of some events and, unless told not to, its derivatives."""
        if self.terms.links_alone:
            return self._running.sums(params, events, derivatives)
        history, result = self.terms.history, Sums.empty(len(params), len(events))
        for event, paper in enumerate(track(history.citers[events], "Summing risk sets")):
            rows, factors, size = self._prepare(self.citer(paper))
            linear = combine(self.table, rows, params[rows] * factors, size)
            shares, result.log_totals[event] = softmax(linear)
            cited = history.references(paper)
            result.logliks[event] = (linear[cited] - result.log_totals[event]).sum()
            if not derivatives:
                continue
            # About the heaviest paper little cancels, and a constant term has no variance at all.
            origin = self.table[rows, linear.argmax()]
            mean, second = moments(self.table, rows, shares, origin)
            observed = self.table[rows[:, None], cited].T - origin
            result.score[rows] += factors * (observed - mean).sum(axis=0)
            covariance = (second - mean[:, None] * mean) * (factors[:, None] * factors)
            result.information[rows[:, None], rows] += len(cited) * covariance
        return result

    @cached_property
    def _running(self) -> RunningSums:
        return RunningSums(self.terms)

    def _move(self, time: float) -> int:
        """Bring the counts to a time, and return the number of papers at risk."""
        size, expired = map(int, self.terms.position(time))
        changed = move(self._counts, size, expired)
        _copy_counts(self._counts.values, changed, self._copies, self.table)
        return size

    def _prepare(self, citer: Citer) -> tuple[Ints, Floats, int]:
        """Fill the table for a citer; return the rows in use, their factors and the papers."""
        size = self._move(citer.time)
        for name, values in self._comparisons(citer, size):
            if name in self._row:
                self.table[self._row[name], :size] = values
        factors = np.concatenate([np.ones(len(self._row)), citer.topics[: len(self.perceived)]])
        (rows,) = factors.nonzero()
        return rows, factors[rows], size

    def _comparisons(self, citer: Citer, size: int) -> Iterator[tuple[str, Floats]]:
        """Yield the statistics that change for every paper at every event."""
        terms = self.terms
        citations = self._counts.values[:size, CITATIONS]
        if terms.uses(BY_OUTSIDE):
            outside = terms.history.outside[:size]
            yield from zip(BY_OUTSIDE, (outside, outside * quick_log(1 + citations)), strict=True)
        if not terms.uses(BY_AGE + BY_TOPICS + BY_TEXT + BY_AUTHORS + BY_VENUE):
            return
        ages = (citer.time - terms.history.clock[:size]) / terms.recent
        yield "log_age", quick_log(ages + 0.1)
        around = Neighbourhood(terms.history, ages)
        if "fractional_citations" in self._row:
            yield "fractional_citations", around.fractional_citations()
        if self._profiles is not None:
            self._profiles.move(size)
            values = self._profiles.statistics(citer.topics, around, citer.own)
            yield from zip(BY_TOPICS, values, strict=True)
        if terms.words is not None:
            cosines = terms.words.cosines(citer.words, size)
            cosines[citer.own] = 0
            values = around.text_statistics(cosines, citations)
            yield from zip(BY_TEXT, values, strict=True)
        if terms.bylines is not None:
            values = terms.bylines.statistics(citer.byline, around, citer.own)
            yield from zip(BY_AUTHORS + BY_VENUE, values, strict=True)


@kernel()
def _copy_counts(counts: Ints, papers: Ints, copies: Ints, table: Floats) -> None:
    """Copy some papers' link statistics to the table; a copy is (row, statistic, logged)."""
    for paper in papers:
        for copy in range(len(copies)):
            count = counts[paper, copies[copy, 1]]
            table[copies[copy, 0], paper] = np.log1p(count) if copies[copy, 2] else count
