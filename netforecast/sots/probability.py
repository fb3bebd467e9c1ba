"""From time-series forecasts to probabilities and counts, learnt at earlier origins."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calibration import background_rate
from netforecast.core.logistic import Logistic, fit_logistic
from netforecast.data.keys import contains, locate, lookup, union, unpack
from netforecast.data.series import GraphSeries
from netforecast.pairs.attributes import Likeness
from netforecast.pairs.features import EVENTS, LAST_EVENTS, LATEST, Origin
from netforecast.pairs.history import node_sums
from netforecast.sots.dynamics import Autoregression, Blend
from netforecast.sots.tracks import Tracks

_FADE = 0.8
_RIDGE = 20.0
_MOST_LINKED = 8_000
_MOST_UNLINKED = 8_000
_FLOOR = 0.02
_GROWN_UP = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """What was known at one origin.

    Attributes
    ----------
    likeness, columns : the nodes' attributes, and those in use.
    context : whether a pair is described by more than its time-series forecasts.
    """

    origin: Origin
    tracks: Tracks
    dynamics: Autoregression | Blend
    likeness: Likeness
    columns: list[Hashable]
    context: bool

    def candidates(self, h: int) -> tuple[Pairs, Pairs]:
        """Return the pairs that have been linked, and the others worth listing."""
        seen = self.origin.pairs
        similar = self.tracks.pairs[self.tracks.listed_by(self.origin.t)]
        return seen, union(similar[~contains(seen, similar)], self.origin.unseen_candidates(h))

    def forecasts(self, pairs: Pairs, h: int) -> Floats:
        """Forecast each pair's series; those of a pair never linked nor similar stay at 0."""
        rows, found = self.tracks.find(pairs, self.origin.t)
        result = np.zeros((len(pairs), len(self.dynamics.names)))
        result[found] = self.dynamics.forecast(rows, h)
        return result

    def features(self, pairs: Pairs, h: int, seen: bool) -> Floats:
        """Describe pairs that have all been linked, or never: (features, pairs)."""
        forecasts = np.clip(self.forecasts(pairs, h).T, 0, self.tracks.largest)
        features = [*forecasts, *np.log(forecasts + _FLOOR)]
        if self.context:
            alike = self.likeness(pairs)
            features += [alike.get(name, np.zeros(len(pairs))) for name in self.columns]
            features += self.origin.context_features(pairs).values()
            ends = [self._node_activity[:, end] for end in unpack(pairs)]
            features += [*np.minimum(*ends), *np.maximum(*ends)]
            if seen:
                ids = locate(pairs, self.origin.pairs)[0]
                features += self.origin.own_features(ids).values()
        return np.array(features)

    @cached_property
    def _node_activity(self) -> Floats:
        """Log each node's events of late, in the last period and near its end, and its youth."""
        origin, state = self.origin, self.origin.state
        closing = np.exp(-3 * (origin.t + 1 - state[LATEST]))
        sums = [
            node_sums(origin.pairs, origin.n, values) + floor
            for values, floor in [(state[EVENTS], 0.1), (state[LAST_EVENTS], 0.3), (closing, 0.05)]
        ]
        return np.log([*sums, np.minimum(origin.ages, _GROWN_UP)])


@dataclass(frozen=True, eq=False)
class Hurdle:
    """The chance of any event on a pair, and the mean number of events if there is one."""

    link: Logistic
    log_count: Floats
    most: float

    @classmethod
    def fit(cls, features: Floats, counts: Floats, weights: Floats) -> "Hurdle":
        """Fit a logistic regression, and a ridge regression of the linked pairs' log counts."""
        linked = counts > 0
        link = fit_logistic(features, linked, weights, _RIDGE)
        if not linked.any():
            return cls(link, np.zeros(len(features) + 1), 1.0)
        features, counts, weights = features[:, linked], counts[linked], weights[linked]
        centred = features - (features @ weights / weights.sum())[:, None]
        squares = (centred * weights) @ centred.T + _RIDGE * np.eye(len(features))
        slopes = np.linalg.solve(squares, centred @ (weights * np.log(counts)))
        # This intercept makes the fitted counts, not their logarithms, add up.
        intercept = np.log(weights @ counts / (weights @ np.exp(slopes @ features)))
        return cls(link, np.r_[intercept, slopes], counts.max())

    def predict(self, features: Floats) -> tuple[Floats, Floats]:
        """Return the probability of an event, and the expected number of events."""
        probability = self.link.predict(features)
        log_count = self.log_count[0] + np.einsum("f,fc->c", self.log_count[1:], features)
        return probability, probability * np.exp(np.clip(log_count, 0, np.log(self.most)))


def learn(
    series: GraphSeries, past: Iterable[Evidence], ages: Ints, h: int
) -> tuple[Hurdle, Hurdle, float]:
    """Learn from what followed earlier origins by h periods; an older origin counts less.

    Return the models of the pairs that have been linked and of the other candidates, and the
    probability of an unlisted pair.
    """
    cases: list[list[tuple[Floats, Floats, Floats]]] = [[], []]
    unlisted_links = unlisted_pairs = 0.0
    for evidence, age in zip(past, ages, strict=True):
        origin, worth = evidence.origin, _FADE**age
        edges, events = _outcome(series, origin, h)
        unlisted_links += worth * len(edges)
        unlisted_pairs += worth * origin.n_pairs
        for group, pairs, seen in zip(cases, evidence.candidates(h), (True, False), strict=True):
            counts = lookup(pairs, edges, events)
            kept, weights = _thin(counts)
            group.append((evidence.features(pairs[kept], h, seen), counts[kept], worth * weights))
            unlisted_links -= worth * np.count_nonzero(counts)
            unlisted_pairs -= worth * len(pairs)
    of_seen, of_unseen = (Hurdle.fit(*map(np.hstack, zip(*g, strict=True))) for g in cases)
    return of_seen, of_unseen, background_rate(unlisted_links, unlisted_pairs)


def _outcome(series: GraphSeries, origin: Origin, h: int) -> tuple[Pairs, Floats]:
    """Count known pairs' events h periods on; in a cumulative series, all added by then."""
    first = origin.t + (1 if series.cumulative else h)
    added = series.records.between(first, origin.t + h + 1)
    added = added.merged_through(origin.t + h - first)
    known = np.maximum(*unpack(added.pairs)) < origin.n
    return added.pairs[known], added.counts[known]


def _thin(counts: Floats) -> tuple[Ints, Floats]:
    """Sample the linked and the unlinked evenly, and say how many pairs each case stands for."""
    weights = np.zeros(len(counts))
    for outcome, most in [(counts > 0, _MOST_LINKED), (counts == 0, _MOST_UNLINKED)]:
        rows = np.flatnonzero(outcome)
        kept = rows[:: 1 + len(rows) // most]
        weights[kept] = len(rows) / max(len(kept), 1)
    return np.flatnonzero(weights), weights[weights > 0]
