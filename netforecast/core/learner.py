"""The one link learner: every pair's probability, learnt from the series' own past forecasts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.calibration import background_rate
from netforecast.core.coefficients import COLUMNS
from netforecast.core.covariance import COV_TYPES
from netforecast.core.effects import Effects
from netforecast.core.examples import (
    Example,
    chance_of_events,
    choose_examples,
    eventful,
    expected_log_size,
    learnable_lead,
    log_size,
)
from netforecast.core.glm import Sample
from netforecast.core.imputation import smoothed_by_chance
from netforecast.core.model import Model
from netforecast.core.probabilities import ProbabilityFit
from netforecast.core.regression import LinkRegression
from netforecast.data.keys import locate, union
from netforecast.data.risk import RiskSet
from netforecast.errors import check_choice
from netforecast.pairs import features as shared
from netforecast.pairs.attributes import Attributes
from netforecast.pairs.candidates import likely_strangers
from netforecast.pairs.cases import KEPT, KINDS, STRANGERS, Cases, kinds_of, sample_cases
from netforecast.pairs.features import Features
from netforecast.pairs.origins import Origin, origins
from netforecast.pairs.sampling import BLOCK
from netforecast.progress import track
from netforecast.threads import one_blas_thread, threaded_map

_PERIOD_FEATURES = "log size of the period forecast", "log periods ahead"
_CYCLES_BACK = 6
_PAIRS_A_SAMPLE, _SMALLEST_IN_ALL, _LARGEST_SAMPLE = 150_000, 0.5, 3.0


class Batch(NamedTuple):
    """The cases of one kind in one example, and their features shaped (features, cases)."""

    example: Example
    cases: Cases
    features: Floats


@dataclass(frozen=True, eq=False)
class Lesson:
    """What was learnt of forecasts so many periods ahead: a regression for each kind of pair."""

    lead: int
    regressions: dict[int, LinkRegression]


class LinkLearner(ProbabilityFit):
    """Learns the probability that a pair is linked, if both its nodes are present.

    It chooses past origins, samples the pairs then at risk, and fits a calibrated ridge logistic
    regression for each of `KINDS`. A model contributes by overriding `features` and `own_features`.

    Attributes
    ----------
    eventful : the calendar without its empty periods, which are neither origins nor targets.
    lessons : what has been learnt, by lead.

    Examples
    --------
    >>> import netforecast as nf
    >>> learner = LinkLearner(nf.FluxBalance(), Calendar.of(nf.simulate_linear(seed=0)))
    >>> learner.effects(h=1).index.unique("pairs").tolist()
    ['in the last snapshot', 'seen earlier', 'never seen']
    """

    def __init__(self, model: Model, calendar: Calendar) -> None:
        super().__init__(model, calendar.source)
        self.calendar, self.eventful = calendar, eventful(calendar)
        self.attributes = Attributes(calendar.series)
        self.lessons: dict[int, Lesson] = {}
        self._growing = calendar.history.growing
        self._candidates: dict[int, Pairs] = {}
        self._effects: dict[tuple[int, str], dict[str, Effects]] = {}
        self._examples: dict[int, list[Example]] = {}

    def features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        """Describe any pairs as they stood at an origin, for a forecast so many periods ahead."""
        return (
            shared.node_features(origin, pairs)
            | shared.path_features(origin, pairs)
            | self.attributes.features(origin.t, pairs, lead)
            | self._in_phase(shared.phase_degrees, origin, pairs, lead)
        )

    def own_features(self, origin: Origin, pairs: Pairs, lead: int) -> Features:
        """Add what only pairs that have been linked, one way or the other, can tell."""
        in_phase = self._in_phase(shared.phase_links, origin, pairs, lead)
        return shared.own_features(origin, pairs) | in_phase

    def examples(self, lead: int) -> list[Example]:
        """Return the past forecasts to learn from, by rising origin."""
        if lead not in self._examples:
            self._examples[lead] = choose_examples(self.eventful, lead)
        return self._examples[lead]

    @cached_property
    def now(self) -> Origin:
        """The origin of the forecast: the last snapshot with events."""
        return next(origins(self.calendar.history, [self.eventful.last])).with_nodes_of(self.series)

    def candidates(self, h: int) -> Pairs:
        periods = self.eventful.steps(h) if self._growing else 1
        if periods not in self._candidates:
            self.lesson(h)  # Its walk through the history ends at `now`, which spares a second.
            strangers = likely_strangers(self.now, periods)
            self._candidates = {periods: union(self.now.acquainted, strangers, self._imputed)}
        return self._candidates[periods]

    def score(self, pairs: Pairs, h: int) -> Floats:
        """Return each pair's probability."""
        probabilities, (rows, imputed) = self._predict(pairs, h), locate(pairs, self._imputed)
        if imputed.any():
            own, chances = self._predict(self._imputed, h), self.calendar.chances[self.now.t]
            probabilities[imputed] = smoothed_by_chance(own, chances)[rows[imputed]]
        return probabilities

    @property
    def _imputed(self) -> Pairs:
        return self.series.unanswered_at(self.eventful.last)

    def _predict(self, pairs: Pairs, h: int) -> Floats:
        lesson, probabilities = self.lesson(h), np.empty(len(pairs))

        def fill(start: int) -> None:
            for kind, rows, features in self.described(pairs[start : start + BLOCK], h):
                if kind in lesson.regressions:
                    probabilities[start + rows] = lesson.regressions[kind].predict(features)
                else:
                    probabilities[start + rows] = self._without_cases(kind)

        fill(0)  # Alone, so that it leaves what the other blocks share in the model's caches.
        list(threaded_map(fill, range(BLOCK, len(pairs), BLOCK)))
        if self._growing:
            # Links that last go on forming at the rate learnt, beyond the lead that was checked.
            return 1 - (1 - probabilities) ** (self.eventful.steps(h) / lesson.lead)
        return probabilities * chance_of_events(self.calendar, h)

    def effects(
        self, h: int, alpha: float = 0.05, *, per_sd: bool = False, cov_type: str = "cluster"
    ) -> pd.DataFrame:
        """Tabulate each feature's effect on the log odds, for each kind of pair, as `tidy` does."""
        check_choice("cov_type", cov_type, COV_TYPES)
        key = learnable_lead(self.eventful, h), cov_type
        if key not in self._effects:
            with one_blas_thread():
                self._effects[key] = dict(self._estimate_effects(*key))
        tables = {kind: own.tidy(alpha, per_sd=per_sd) for kind, own in self._effects[key].items()}
        tables = tables or {KINDS[KEPT]: pd.DataFrame(columns=COLUMNS, dtype=float)}
        return pd.concat(tables, names=["pairs", "effect"])

    def lesson(self, h: int) -> Lesson:
        """Return what serves this horizon: the lesson of the nearest lead that can be checked."""
        lead = learnable_lead(self.eventful, h)
        if lead not in self.lessons:
            with one_blas_thread():
                self.lessons[lead] = self.learn(lead, self._batches(lead))
        return self.lessons[lead]

    def learn(self, lead: int, batches: dict[int, list[Batch]]) -> Lesson:
        """Fit a regression to each kind of pair that has cases."""
        regressions = {
            kind: LinkRegression.fit(
                np.hstack([batch.features for batch in own]),
                np.concatenate([batch.cases.linked for batch in own]),
                np.concatenate([batch.cases.weights * batch.example.weight for batch in own]),
            )
            for kind, own in sorted(batches.items())
        }
        return Lesson(lead, regressions)

    def described(self, pairs: Pairs, h: int) -> Iterator[tuple[int, Ints, Floats]]:
        """Yield, block by block, a kind, the rows of the pairs of that kind and their features."""
        lead, steps = learnable_lead(self.eventful, h), self.eventful.steps(h)
        period = expected_log_size(self.eventful, h, lead), np.log(lead)
        for start in range(0, len(pairs), BLOCK):
            block = pairs[start : start + BLOCK]
            kinds = kinds_of(self.now, block, self._growing)
            rows = [np.flatnonzero(kinds == kind) for kind in range(len(KINDS))]
            if self._growing:
                yield KEPT, start + rows[KEPT], np.zeros((0, 0))
                rows[KEPT] = rows[KEPT][:0]
            for kind, features in self._design(self.now, [block[r] for r in rows], steps, period):
                yield kind, start + rows[kind], features

    def _estimate_effects(self, lead: int, cov_type: str) -> Iterator[tuple[str, Effects]]:
        batches, none = self._batches(lead), np.zeros(0, np.int64)
        own, common = (f(self.now, none, lead) for f in (self.own_features, self.features))
        for kind in sorted(batches):
            names = [*(() if kind == STRANGERS else own), *common, *_PERIOD_FEATURES]
            yield KINDS[kind], Effects(names, _joined(batches.pop(kind)), cov_type)

    def _batches(self, lead: int) -> dict[int, list[Batch]]:
        calendar, examples = self.eventful, self.examples(lead)
        random, batches = np.random.default_rng(0), dict[int, list[Batch]]()
        walk = origins(calendar.history, [*(e.origin for e in examples), calendar.last])
        for example, origin in zip(track(examples, "Learning links"), walk, strict=False):
            # The cost of an origin grows with its pairs anyway, so a large one gives more cases.
            size = min(len(origin.pairs) / _PAIRS_A_SAMPLE, _LARGEST_SAMPLE)
            size = max(size, _SMALLEST_IN_ALL / len(examples))
            edges = calendar.edges(example.target)
            risk = RiskSet(calendar.series, example.target, origin.n, example.origin)
            cases = sample_cases(origin, edges, risk, self._growing, size, random)
            # Busy and quiet periods move all pairs together. The size to come is forecast apart.
            busy = log_size(calendar, np.array(example.target), example.lead)
            pairs, period = [own.pairs for own in cases], (float(busy), np.log(example.lead))
            for kind, features in self._design(origin, pairs, example.lead, period):
                batches.setdefault(kind, []).append(Batch(example, cases[kind], features))
        if "now" not in vars(self):
            self.now = next(walk).with_nodes_of(self.series)
        return batches

    def _design(
        self, origin: Origin, by_kind: list[Pairs], lead: int, period: tuple[float, float]
    ) -> Iterator[tuple[int, Floats]]:
        """Yield each kind that has pairs, and their features. All are described in one pass."""
        pairs, stops = np.concatenate(by_kind), np.cumsum([0, *map(len, by_kind)])
        if len(pairs) == 0:
            return
        met = pairs[: stops[STRANGERS]]
        own = self.own_features(origin, met, lead) if len(met) else {}
        common: list[Floats | float] = [*self.features(origin, pairs, lead).values(), *period]
        design = np.empty((len(own) + len(common), len(pairs)), np.float32)
        for row, values in zip(design, own.values(), strict=False):
            row[: len(met)] = values
        for row, feature in zip(design[len(own) :], common, strict=True):
            row[:] = feature
        for kind in np.flatnonzero(np.diff(stops)).tolist():
            first = len(own) if kind == STRANGERS else 0
            yield kind, design[first:, stops[kind] : stops[kind + 1]]

    def _in_phase(
        self, describe: Callable[..., Features], origin: Origin, pairs: Pairs, lead: int
    ) -> Features:
        features: Features = {}
        for cycle in () if self._growing else self.calendar.season.cycles:
            times = self.eventful.in_phase(origin.t, lead, cycle)[:_CYCLES_BACK]
            found = describe(origin, pairs, [self.calendar.edges(t) for t in times])
            features |= {f"{name}, cycle {cycle}": values for name, values in found.items()}
        return features

    def _without_cases(self, kind: int) -> float:
        """Guess for a kind of pair that no example had: an even chance, or else the density."""
        if kind == KEPT:
            return 1.0 if self._growing else 0.5
        pairs = self.series.count_pairs(self.now.n)
        return min(background_rate(self.calendar.activity[self.now.t], pairs), 0.5)


def _joined(batches: list[Batch]) -> Sample:
    return Sample(
        np.hstack([batch.features for batch in batches]),
        np.concatenate([batch.cases.linked for batch in batches]).astype(float),
        np.concatenate([batch.cases.weights for batch in batches]),
        np.concatenate([batch.cases.pairs for batch in batches]),
        np.concatenate([np.full(len(b.cases.pairs), b.example.target) for b in batches]),
    )
