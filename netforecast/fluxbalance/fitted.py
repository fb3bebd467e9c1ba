"""Weights learnt from the series' own past: a logistic regression for each kind of pair."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Mask, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.calibration import Calibration, background_rate
from netforecast.core.links import LinkFit
from netforecast.core.logistic import Logistic, fit_logistic
from netforecast.core.model import Model
from netforecast.data.keys import contains, locate, lookup, union, unpack
from netforecast.pairs.attributes import Likeness
from netforecast.pairs.features import LAST_EVENTS, Features, Origin
from netforecast.pairs.origins import origins

KINDS = ("in the last snapshot", "seen earlier", "never seen")
KEPT, LAPSED, UNSEEN = range(3)

_CASES = 1_000
_ENOUGH_EDGES = 40_000
_CHUNK = 500_000
_PERIOD_EFFECT = "log size of the period forecast"


@dataclass(frozen=True, eq=False)
class _Cases:
    """A sample of one kind of pair at one origin, with what became of them."""

    features: Floats
    linked: Mask
    weights: Floats


@dataclass(frozen=True, eq=False)
class _Horizon:
    """What is estimated for one horizon."""

    candidates: Pairs
    regressions: dict[int, Logistic]
    background: float


class FittedLinks(LinkFit):
    """Each candidate's probability, from forecasts of the same horizon at the latest origins."""

    def __init__(self, model: Model, calendar: Calendar) -> None:
        super().__init__(model, calendar.source)
        self._calendar, self._history = calendar, calendar.history
        self._kinds = (UNSEEN,) if calendar.history.growing else (KEPT, LAPSED, UNSEEN)
        self._horizons: dict[tuple[int, int], _Horizon] = {}
        self._likenesses: dict[int, Likeness] = {}

    def candidates(self, h: int) -> Pairs:
        return self._horizon(h).candidates

    def score(self, pairs: Pairs, h: int) -> Floats:
        ids, seen = locate(pairs, self._now.pairs)
        kinds = np.where(seen, self._now.state[LAST_EVENTS, ids] == 0, UNSEEN)
        probabilities = np.ones(len(pairs))
        for kind, regression in self._horizon(h).regressions.items():
            rows = np.flatnonzero(kinds == kind)
            for start in range(0, len(rows), _CHUNK):
                part = rows[start : start + _CHUNK]
                features = self._features(self._now, kind, pairs[part], ids[part], h)
                probabilities[part] = regression.predict(np.array(list(features.values())))
        return probabilities

    def calibration(self, h: int) -> Calibration:
        return Calibration(self._horizon(h).background)

    def effects(self, h: int) -> pd.DataFrame:
        """Tabulate each regression's coefficients and standard errors, on the log-odds scale."""
        none = np.zeros(0, np.int64)
        tables = {
            KINDS[kind]: pd.DataFrame(
                {"estimate": regression.params, "std_err": regression.bse},
                index=["intercept", *self._features(self._now, kind, none, none, h)],
            )
            for kind, regression in self._horizon(h).regressions.items()
        }
        # A feature that never varied has no estimate.
        return pd.concat(tables, names=["pairs", "effect"]).query("std_err > 0")

    @cached_property
    def _now(self) -> Origin:
        return next(origins(self._history, [self._calendar.last]))

    def _horizon(self, h: int) -> _Horizon:
        key = self._calendar.lead(h), h % self._calendar.season.length
        if key not in self._horizons:
            self._horizons[key] = self._learn(h)
        return self._horizons[key]

    def _learn(self, h: int) -> _Horizon:
        calendar, lead = self._calendar, self._calendar.lead(h)
        # A large network has enough to learn from in a few transitions.
        most = np.clip(_ENOUGH_EDGES // max(len(calendar.last_edges), 1), 3, 8)
        times = calendar.origins(h, max(most, min(calendar.season.length + 1, 8)))
        cases: dict[int, list[_Cases]] = {kind: [] for kind in self._kinds}
        random = np.random.default_rng(0)
        unlisted_links = unlisted_pairs = 0
        for origin in origins(self._history, times.tolist()):
            outcome = calendar.edges(origin.t + lead)
            unseen = origin.unseen_candidates(lead)
            for kind in self._kinds:
                cases[kind].append(self._sample(origin, kind, unseen, outcome, h, random))
            outcome = outcome[np.maximum(*unpack(outcome)) < origin.n]
            listed = contains(unseen, outcome) | contains(origin.pairs, outcome)
            unlisted_links += int((~listed).sum())
            unlisted_pairs += origin.n_pairs - len(unseen) - len(origin.pairs)
        candidates = union(self._history.pairs, self._now.unseen_candidates(lead))
        regressions = {kind: _regress(cases[kind]) for kind in self._kinds}
        return _Horizon(candidates, regressions, background_rate(unlisted_links, unlisted_pairs))

    def _sample(
        self,
        origin: Origin,
        kind: int,
        unseen: Pairs,
        outcome: Pairs,
        h: int,
        random: np.random.Generator,
    ) -> _Cases:
        """Draw about as many pairs that linked as did not, each weighted by its rate."""
        if kind == UNSEEN:
            pairs, ids = unseen, unseen
        else:
            ids = np.flatnonzero((origin.state[LAST_EVENTS] == 0) == kind)
            pairs = origin.pairs[ids]
        linked = contains(outcome, pairs)
        wanted = max(_CASES, len(pairs) // 100)
        rates = np.minimum(
            [2 * wanted, wanted] / np.maximum(np.bincount(linked, minlength=2), 1), 1
        )
        rate = rates[linked.view(np.int8)]
        rows = np.flatnonzero(random.random(len(pairs)) < rate)
        features = self._features(origin, kind, pairs[rows], ids[rows], h)
        return _Cases(np.array(list(features.values())), linked[rows], 1 / rate[rows])

    def _features(self, origin: Origin, kind: int, pairs: Pairs, ids: Ints, h: int) -> Features:
        calendar = self._calendar
        features = {} if kind == UNSEEN else origin.own_features(ids)
        features |= origin.context_features(pairs)
        if kind != UNSEEN and calendar.season.length > 1:
            earlier = calendar.edges(np.r_[calendar.in_phase(origin.t, calendar.steps(h)), 0][0])
            features["linked a cycle before"] = contains(earlier, pairs).astype(float)
        if kind == KEPT and self.series.weighted:
            last = calendar.series.edges_at(origin.t)
            weights = np.asarray(last.weights)
            relative = weights * len(weights) / (weights.sum() or 1)
            features["log last weight"] = np.log(lookup(pairs, last.pairs, relative) + 1e-4)
        if self.series.attributes is not None:
            likeness = self._likeness(origin.t)(pairs)
            for name in self._likeness(calendar.last).names:
                features[f"alike in {name}"] = likeness.get(name, np.zeros(len(pairs)))
        # Busy and quiet periods move all pairs together. The size to come is forecast apart.
        target = min(origin.t + calendar.lead(h), calendar.last)
        size = np.log1p(calendar.activity[[target, calendar.last]])
        features[_PERIOD_EFFECT] = np.full(len(pairs), size[0] - size[1])
        return features

    def _likeness(self, t: int) -> Likeness:
        """Compare the attributes known at snapshot t; fixed ones are prepared once."""
        assert self.series.attributes is not None
        since = self.series.attributes.index.get_level_values(0)
        position = min(t, int(since.to_numpy().max(initial=0)))
        if position not in self._likenesses:
            self._likenesses[position] = Likeness(self.series.attributes_at(position))
        return self._likenesses[position]


def _regress(cases: list[_Cases]) -> Logistic:
    linked = np.concatenate([sample.linked for sample in cases])
    weights = np.concatenate([sample.weights for sample in cases])
    # The features overlap and the periods differ, so shrinking pays; but a few cases must count.
    ridge = np.clip(min(weights[linked].sum(), weights[~linked].sum()) / 15, 1, 100)
    features = np.hstack([sample.features for sample in cases])
    return fit_logistic(features, linked, weights, ridge, least_spread=0.25)
