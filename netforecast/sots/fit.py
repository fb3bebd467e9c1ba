"""A fitted SOTS model, which learns what each horizon needs when it is first asked for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from netforecast.arrays import Floats, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.coefficients import Coefficients, Estimates
from netforecast.core.examples import Example, choose_examples
from netforecast.core.learner import Batch, Lesson, LinkLearner
from netforecast.core.model import check_horizon
from netforecast.data.keys import lookup, union
from netforecast.pairs.attributes import Attributes
from netforecast.pairs.cases import KEPT
from netforecast.pairs.features import Features
from netforecast.pairs.origins import Origin, origins
from netforecast.presentation import Summary
from netforecast.sots.counts import CountRegression
from netforecast.sots.dynamics import Autoregression, Blend, Evidence, choose_lags
from netforecast.sots.inference import PooledVar
from netforecast.sots.results import PairFit, SOTSForecast
from netforecast.sots.tracks import Tracks, build_tracks
from netforecast.sots.within import Cases

if TYPE_CHECKING:
    from netforecast.sots.model import SOTS

_EXAMPLES = 16
_FLOOR = 0.02
_RECENT_EVENTS = "events, decay 0.5"


@dataclass(frozen=True, eq=False)
class CountLesson(Lesson):
    """Adds, for each kind of pair, the mean number of events if there is one."""

    counts: dict[int, CountRegression]


class SOTSFit(LinkLearner, Coefficients):
    """The pairs' two series and their fitted dynamics. `pooled` and `tidy()` give the inference."""

    model: SOTS

    def __init__(self, model: SOTS, calendar: Calendar) -> None:
        super().__init__(model, calendar)
        if not model.tendency:
            self.attributes = Attributes(
                replace(calendar.series, attributes=None, pair_attributes=None)
            )
        self._first = int(calendar.series.records.snapshot[0])
        tracks = self._tracks_through(calendar.last)
        self._last = self._visited = self._evidence(calendar.last, tracks, model.lags)

    @cached_property
    def pooled(self) -> PooledVar:
        """The VAR of both series over all pairs: coefficients, tests and impulse responses."""
        tracks = self._last.tracks
        lags = self.model.lags or choose_lags(tracks.panel)
        return PooledVar(Cases(self.series, tracks, lags), self.model.cov_type)

    @property
    def _estimates(self) -> Estimates:
        return self.pooled.estimates

    def features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        evidence = self._evidence_at(origin.t)
        forecasts = np.clip(evidence.forecasts(pairs, lead).T, 0, evidence.tracks.largest)
        features = super().features(origin, pairs, lead) if self.model.context else {}
        for name, values in zip(evidence.dynamics.names, forecasts, strict=True):
            features |= {
                f"forecast {name}": values,
                f"log forecast {name}": np.log(values + _FLOOR),
            }
        return features

    def own_features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        return super().own_features(origin, pairs, lead) if self.model.context else {}

    def examples(self, lead: int) -> list[Example]:
        """Leave out the origins whose series are too short to learn from, if there are others."""
        examples = choose_examples(self.eventful, lead, _EXAMPLES)
        earliest = self._first + len(self._last.tracks.periods) // 4
        return [example for example in examples if example.origin >= earliest] or examples

    def candidates(self, h: int) -> Pairs:
        return union(super().candidates(h), self._last.tracks.pairs)

    def learn(self, lead: int, batches: dict[int, list[Batch]]) -> CountLesson:
        counts = {}
        for kind, own in batches.items():
            parts = [
                (
                    features[:, cases.linked],
                    self._events(example, cases.pairs[cases.linked]),
                    example.weight * cases.weights[cases.linked],
                )
                for example, cases, features in own
            ]
            counts[kind] = CountRegression.fit(*map(np.hstack, zip(*parts, strict=True)))
        return CountLesson(lead, super().learn(lead, batches).regressions, counts)

    def expected_counts(self, pairs: Pairs, probabilities: Floats, h: int) -> Floats:
        """Return each pair's expected events; in a cumulative series, those still to be added."""
        lesson, if_linked = self.lesson(h), np.ones(len(pairs))
        assert isinstance(lesson, CountLesson)
        for kind, rows, features in self.described(pairs, h):
            if kind in lesson.counts:
                if_linked[rows] = lesson.counts[kind].predict(features)
            elif kind == KEPT and self.calendar.history.growing:
                recent = lookup(pairs[rows], self.now.pairs, self.now.sums[_RECENT_EVENTS])
                if_linked[rows] = recent * self._repeat_rate(lesson.lead)
        return probabilities * if_linked

    def forecast(self, h: int = 1) -> SOTSForecast:
        """Forecast the links among known nodes, h periods after the last snapshot."""
        check_horizon(h)
        return SOTSForecast(self, h)

    def pair(self, source: Hashable, target: Hashable) -> PairFit:
        """Return one pair's two series, its coefficients and its forecasts.

        Examples
        --------
        >>> import netforecast as nf
        >>> pair = nf.SOTS().fit(nf.simulate_linear(seed=0)).pair(0, 1)
        >>> pair.forecast(h=2).columns.tolist()
        ['similarity', 'occurrence', 'probability']
        """
        return PairFit(self, self._last, source, target)

    def summary(self) -> Summary:
        """Give the pooled coefficients, their standard errors and the Granger tests."""
        series, tracks = self.series, self._last.tracks
        sentences = [
            *super().summary().sentences,
            f"{len(tracks.pairs):,} pairs were linked or similar in the last "
            f"{len(tracks.periods):,} snapshots. {self._last.dynamics}",
        ]
        if columns := self.attributes.at(self._last.t).names:
            sentences.append(f"Attributes in use: {', '.join(map(str, columns))}.")
        if series.directed:
            sentences.append("Occurrence has a direction; the walk follows an edge either way.")
        if series.cumulative:
            sentences.append("The series is cumulative, so each period's additions are modelled.")
        findings, tables = self.pooled.describe()
        return Summary("SOTS: similarity and occurrence time series", sentences + findings, tables)

    def _tracks_through(self, t: int) -> Tracks:
        periods = np.arange(self._first, t + 1)[-self.model.window :]
        return build_tracks(self.calendar.series, periods, self.attributes, self.model.tendency)

    def _evidence(self, t: int, tracks: Tracks, lags: int | None) -> Evidence:
        model, panel = self.model, tracks.through(t)
        if model.dynamics == "univariate":
            return Evidence(t, tracks, Blend(panel))
        alone = model.dynamics == "occurrence"
        return Evidence(t, tracks, Autoregression(panel, lags, model.shrinkage, alone))

    def _evidence_at(self, t: int) -> Evidence:
        """Fit the dynamics as of a snapshot, to series that have run for a quarter of a window."""
        last, window = self._last, self.model.window
        if t == last.t:
            return last
        if t != self._visited.t:
            stride = window - window // 4
            end = last.t - (last.t - t) // stride * stride
            end = max(end, min(self._first + window - 1, last.t))
            walked = {int(e.tracks.periods[-1]): e.tracks for e in (last, self._visited)}
            tracks = walked.get(end) or self._tracks_through(end)
            self._visited = self._evidence(t, tracks, last.dynamics.lags)
        return self._visited

    def _events(self, example: Example, pairs: Pairs) -> Floats:
        """Count the events in an example's target; in a cumulative series, all since its origin."""
        first = example.origin + 1 if self.series.cumulative else example.target
        added = self.calendar.series.records.between(first, example.target + 1)
        added = added.merged_through(example.target - first)
        return lookup(pairs, added.pairs, added.counts)

    def _repeat_rate(self, lead: int) -> float:
        """Return the events that followed on lasting edges, for each of their recent events."""
        examples = self.examples(lead)
        past = origins(self.calendar.history, [example.origin for example in examples])
        sums = np.zeros(2)
        for example, origin in zip(examples, past, strict=True):
            both = self._events(example, origin.pairs), origin.sums[_RECENT_EVENTS]
            sums += example.weight * np.sum(both, axis=1)
        return float(sums[0] / max(sums[1], 1e-9))
