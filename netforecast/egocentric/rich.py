"""Statistics that compare the citing paper with a candidate and with the papers around it.

They use the citing paper's topics and words, and earlier papers' reference lists.
"""

from collections.abc import Iterator

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.data.citations.history import CitationHistory
from netforecast.egocentric.sums import combine
from netforecast.kernels import kernel

_OWN_SHARE = 0.3
_TOPIC_SHARPNESS, _TEXT_SHARPNESS = 12, 2
_OWN_VOTES = 5
_HALF_LIFE = 2  # In spans for which a citation is recent.


def quick_log(values: Floats) -> Floats:
    """Take logarithms in single precision, which NumPy does several times faster."""
    return np.log(values, dtype=np.float32)


class Neighbourhood:
    """The citations among the papers at risk, and how fresh each paper is."""

    def __init__(self, history: CitationHistory, ages: Floats) -> None:
        self.size = len(ages)
        count = history.starts[self.size]
        self._citing, self._cited = history.citing[:count], history.cited[:count]
        self._references = np.diff(history.starts[: self.size + 1])
        self._freshness = np.exp((ages[-1] - ages) * (np.log(2) / _HALF_LIFE), dtype=np.float32)
        self._freshness[history.outside[: self.size]] = 0  # Their references are unknown.

    def over_citers(self, values: Floats) -> Floats:
        """Sum, for each paper, the values of those that cite it."""
        return _push(values, self._citing, self._cited)

    def over_references(self, values: Floats) -> Floats:
        """Sum, for each paper, the values of those that it cites."""
        return _push(values, self._cited, self._citing)

    def fractional_citations(self) -> Floats:
        """Count fresh citations, each as a share of its list of references."""
        return quick_log(self.over_citers(self._freshness / (self._references + 1.0)) + 0.02)

    def votes(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """Let papers vote for their references and themselves, then echo the vote.

        In the echo the voters are the papers whose references did well in the first round. Return
        the two statistics, and the votes for references alone.
        """
        votes = self.over_citers(weights)
        agreement = self.over_references(votes) / (self._references + 1)
        echo = self.over_citers(self.weigh(agreement, 2))
        return self._log(votes + _OWN_VOTES * weights), self._log(echo), votes

    def text_statistics(self, cosines: Floats, citations: Ints) -> Iterator[Floats]:
        """Yield the text statistics, in the order of `BY_TEXT`."""
        at_birth = (2 * cosines + self.over_references(cosines)) / (2 + self._references)
        context = (3 * at_birth + self.over_citers(at_birth)) / (3 + citations)
        yield cosines
        yield quick_log(context + cosines.mean() / 10 + 1e-9)
        *rounds, votes = self.votes(self.weigh(cosines * context, _TEXT_SHARPNESS))
        yield from rounds
        yield self._log(votes)
        yield self._niche(votes)

    def _niche(self, votes: Floats) -> Floats:
        """Echo the votes, with each counted against what its paper gets from all voters alike."""
        usual = self.over_citers(self.weigh(np.ones(self.size), 0)) + 3 / self.size
        weights = self.weigh(self.over_references(votes / usual) / (self._references + 2), 2)
        return self._log(self.over_citers(weights) + _OWN_VOTES * weights)

    def _log(self, votes: Floats) -> Floats:
        return quick_log(votes + 1 / self.size)

    def weigh(self, closeness: Floats, sharpness: int) -> Floats:
        """Share one vote among the papers, favouring the close and the fresh."""
        return _normalised_powers(closeness, sharpness, self._freshness)


class Profiles:
    """Each paper's topics, blended with those of the papers that it cites or is cited by."""

    def __init__(self, history: CitationHistory, topics: Floats) -> None:
        self._history = history
        # On this grid sums are exact, so a citation that is taken back leaves no trace.
        self._topics = np.round(topics * 2.0**30) / 2.0**30
        self._sums, self._members = self._topics.copy(), np.ones(len(topics))
        self._roots, self._logs = np.zeros((2, *topics.T.shape))
        self._size = 0

    def move(self, size: int) -> None:
        """Bring the profiles to the moment when `size` papers have arrived."""
        history, (first, last) = self._history, sorted((self._size, size))
        links = slice(history.starts[first], history.starts[last])
        citing, cited = history.citing[links], history.cited[links]
        sign = 1.0 if size > self._size else -1.0
        _exchange(self._topics, citing, cited, sign, self._sums, self._members)
        changed = np.union1d(np.arange(first, last), cited)
        around = self._sums[changed] / self._members[changed, None]
        profiles = (_OWN_SHARE * self._topics[changed] + (1 - _OWN_SHARE) * around).T
        self._roots[:, changed] = np.sqrt(profiles)
        self._logs[:, changed] = quick_log(profiles + 0.1 / len(profiles))
        self._size = size

    def statistics(self, topics: Floats, around: Neighbourhood, own: slice) -> Iterator[Floats]:
        """Yield the topic statistics for a citer's topics, in the order of `BY_TOPICS`."""
        held = np.flatnonzero(topics)
        similarity = combine(self._roots, held, np.sqrt(topics[held]), around.size)
        similarity[own] = 0
        yield similarity
        yield combine(self._logs, held, topics[held], around.size)
        yield from around.votes(around.weigh(similarity, _TOPIC_SHARPNESS))[:2]


@kernel()
def _push(values: Floats, senders: Ints, receivers: Ints) -> Floats:
    result = np.zeros(len(values))
    for link in range(len(senders)):
        result[receivers[link]] += values[senders[link]]
    return result


@kernel(fastmath={"reassoc"})
def _normalised_powers(values: Floats, power: int, factors: Floats) -> Floats:
    """Return factors x values ** power, scaled to add up to 1 unless all are 0."""
    result, total = factors.astype(np.float64), 1e-300
    for _ in range(power):
        for paper in range(len(values)):
            result[paper] *= values[paper]
    for paper in range(len(values)):
        total += result[paper]
    for paper in range(len(values)):
        result[paper] /= total
    return result


@kernel()
def _exchange(
    topics: Floats, citing: Ints, cited: Ints, sign: float, sums: Floats, members: Floats
) -> None:
    for link in range(len(citing)):
        for one, other in ((citing[link], cited[link]), (cited[link], citing[link])):
            members[one] += sign
            for topic in range(topics.shape[1]):
                sums[one, topic] += sign * topics[other, topic]
