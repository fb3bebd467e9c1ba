"""The eight link statistics of every paper, kept up to date as the history is replayed.

What a paper adds to the statistics depends on reference lists alone, and these never change. So
it can be taken away again, and the replay runs backwards as exactly as it runs forwards.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from netforecast.arrays import Ints, Mask
from netforecast.data.citations.history import CitationHistory
from netforecast.kernels import kernel

LINK_STATISTICS = (
    "citations",
    "citers_citations",
    "recent_citations",
    "seller",
    "broker",
    "buyer",
    "references",
    "references_references",
)
CITATIONS, CITERS_CITATIONS, RECENT, SELLER, BROKER, BUYER, REFERENCES, SECOND_REFERENCES = range(8)


class LinkCounts(NamedTuple):
    """The statistics at one moment, in a form that kernels can take.

    Attributes
    ----------
    starts, cited : the history's reference lists.
    values : a row for each paper and a column for each statistic. None exceeds the number of
        citations, and in 32 bits twice as many papers stay in the processor's cache.
    position : how many papers have arrived, and how many of them are no longer recent.
    cited_by : for each paper, one that cites it, which makes a membership test of a list.
    changed, is_changed : the papers that the last move touched, as a list and as a mask.
    """

    starts: Ints
    cited: Ints
    values: Ints
    position: Ints
    cited_by: Ints
    changed: Ints
    is_changed: Mask

    @classmethod
    def before(cls, history: CitationHistory) -> "LinkCounts":
        """Return the statistics before the first paper."""
        n = history.n_papers
        return cls(
            history.starts,
            history.cited,
            np.zeros((n, len(LINK_STATISTICS)), np.int32),
            np.zeros(2, np.int64),
            np.full(n, -1, np.int32),
            np.empty(n, np.int64),
            np.zeros(n, bool),
        )


@kernel()
def move(counts: LinkCounts, arrived: int, expired: int) -> Ints:
    """Bring the statistics to a new position, and return the papers that this touched."""
    was_arrived, was_expired = counts.position[0], counts.position[1]
    size: Any = np.int64(0)  # A literal would be compiled for separately.
    for paper in range(min(arrived, was_arrived), max(arrived, was_arrived)):
        size = _add_paper(counts, paper, 1 if arrived > was_arrived else -1, size)
    first, last = min(expired, was_expired), max(expired, was_expired)
    for paper in counts.cited[counts.starts[first] : counts.starts[last]]:
        counts.values[paper, RECENT] -= 1 if expired > was_expired else -1
        size = _touch(counts.changed, counts.is_changed, paper, size)
    counts.position[0], counts.position[1] = arrived, expired
    for paper in counts.changed[:size]:
        counts.is_changed[paper] = False
    return counts.changed[:size]


@kernel()
def _add_paper(counts: LinkCounts, paper: int, sign: int, size: int) -> int:
    starts, cited, values, _, cited_by, changed, is_changed = counts
    references = cited[starts[paper] : starts[paper + 1]]
    for reference in references:
        cited_by[reference] = paper
    values[paper, REFERENCES] += sign * len(references)
    size = _touch(changed, is_changed, paper, size)
    for reference in references:
        values[reference, CITATIONS] += sign
        values[reference, RECENT] += sign
        values[paper, SECOND_REFERENCES] += sign * (starts[reference + 1] - starts[reference])
        size = _touch(changed, is_changed, reference, size)
        for position in range(starts[reference], starts[reference + 1]):
            source = cited[position]
            values[source, CITERS_CITATIONS] += sign
            size = _touch(changed, is_changed, source, size)
            if cited_by[source] == paper:
                values[source, SELLER] += sign
                values[reference, BROKER] += sign
                values[paper, BUYER] += sign
    return size


@njit(inline="always")
def _touch(changed: Ints, is_changed: Mask, paper: int, size: int) -> int:
    if is_changed[paper]:
        return size
    is_changed[paper] = True
    changed[size] = paper
    return size + 1
