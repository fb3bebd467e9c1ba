"""The amount on an edge if it is present: a common index, times a regression on the pair's past."""

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.core.examples import eventful
from netforecast.data.keys import contains, locate, lookup, pack, unpack
from netforecast.fluxbalance.margins.amount_features import Dynamics, dynamics
from netforecast.fluxbalance.margins.amount_index import forecast_index, log_index
from netforecast.fluxbalance.margins.amount_regression import AmountRegression
from netforecast.pairs.attributes import Attributes
from netforecast.pairs.features import Features, by_end, path_features
from netforecast.pairs.history import slot_sums, slots
from netforecast.pairs.origins import Origin, origins
from netforecast.pairs.sampling import BLOCK
from netforecast.threads import one_blas_thread
from netforecast.timeseries.outcomes import OUTCOMES

REGULAR, OCCASIONAL, WITHOUT_A_PAST = KINDS = range(3)

_ORIGINS, _CASES, _FADING = 16, 16_000, 0.9
_MOST_CASES_AN_ORIGIN, _FEWEST_CASES = 6_000, 30
_WINDOW, _CYCLES, _LONGEST_CYCLE, _RECIPROCAL_WINDOW = 28, 3, 60, 4
_REGULARITY, _REGULAR_SIGHTINGS = 0.7, 4


class Amounts:
    """The predictive distribution of any pair's amount, given that it is an edge.

    Log amounts are split into an index that all share, which is forecast alone, and each pair's
    own part. That has a regression for regular pairs, for occasional ones, and for all others.
    """

    def __init__(self, calendar: Calendar, h: int) -> None:
        series = self._series = calendar.series
        self._calendar = calendar = eventful(calendar)
        self._attributes, self._target = Attributes(series), calendar.target(h)
        self._factor: Callable[[Pairs], Floats] | None = None
        weights = np.asarray(series.records.weights)
        self._least, self.are_whole = float(weights.min()), bool((weights % 1 == 0).all())
        self._offset = 0.0 if self._least > 0 else float(weights[weights > 0].min(initial=1)) / 2
        # Amounts are measured in a typical one, so their unit cannot matter.
        self._unit = float(np.median(weights[-100_000:] + self._offset))
        cycles = [cycle for cycle in calendar.season.cycles if cycle <= _LONGEST_CYCLE]
        self._cycle = 1 if series.cumulative else max(cycles, default=1)
        self._window = (
            _REGULAR_SIGHTINGS if series.cumulative else max(_WINDOW, _CYCLES * self._cycle)
        )

        times, lead = calendar.origins(h, _ORIGINS), calendar.lead(h)
        # The first two origins have too little past, unless there are hardly any others.
        times = times[min(np.count_nonzero(times < calendar.recorded[0] + 2), len(times) // 3) :]
        first = np.searchsorted(calendar.recorded, times.min(initial=calendar.last))
        first -= max(self._window, _CYCLES * calendar.season.length * (not series.cumulative))
        self._snapshots = {t: self._logs_at(t) for t in calendar.recorded[max(first, 0) :].tolist()}
        self._last = series.edges_at(calendar.last)
        with one_blas_thread():
            self._index = log_index(calendar, self._snapshots)
            self._common = forecast_index(calendar, self._index, h)
            self._strengths: dict[int, Floats] = {}
            self._ends: dict[int, Dynamics] = {}
            self._regressions = self._fit(times, lead)
        self._errors = np.vstack([regression.errors for regression in self._regressions])
        self._limits = np.vstack([regression.limits for regression in self._regressions])

    def quantiles(
        self, pairs: Pairs, levels: list[float | Floats], given_index: bool = False
    ) -> list[Floats]:
        """Return quantiles of each pair's weight if present; a level may vary by pair.

        With `given_index` they leave out the error that all amounts share.
        """
        centre, scale, bands = self._predict(pairs)
        if given_index:
            scale = np.sqrt(np.maximum(scale**2 - self._regressions[0].shared ** 2, 0))
        held, quantiles = self.held(pairs), []
        for level in levels:
            outcome = np.minimum(np.multiply(level, OUTCOMES).astype(int), OUTCOMES - 1)
            errors = (scale * self._errors[bands, outcome]).clip(*self._limits[bands].T)
            weights = self._weight(centre + errors)
            quantiles.append(
                self._scaled(pairs, np.rint(weights) if self.are_whole else weights, held)
            )
        return quantiles

    def moments(self, pairs: Pairs) -> tuple[Floats, Floats]:
        """Return the mean and the variance of each pair's weight if present."""
        centre, scale, bands = self._predict(pairs)
        kinds, bands = np.divmod(bands, len(self._errors) // len(KINDS))
        logs = np.empty((2, len(pairs)))
        for kind, regression in enumerate(self._regressions):
            rows = kinds == kind
            logs[:, rows] = [regression.log_moment(k, scale[rows], bands[rows]) for k in (1, 2)]
        held = self.held(pairs)
        mean = self._scaled(pairs, self._weight(centre + logs[0]), held)
        return mean, mean**2 * np.expm1(logs[1] - 2 * logs[0]).clip(0)

    def held(self, pairs: Pairs) -> Floats:
        """Return the weight that each pair is sure to have: in a cumulative series, its last."""
        if not self._series.cumulative:
            return np.zeros(len(pairs))
        return lookup(pairs, self._last.pairs, np.asarray(self._last.weights))

    def times(self, factor: Callable[[Pairs], Floats]) -> "Amounts":
        """Return the same distribution with each pair's amount multiplied by a factor."""
        scaled = copy(self)
        scaled._factor = factor
        return scaled

    @property
    def pair_without_a_past(self) -> Pairs:
        """A pair that stands for newcomers' edges and for those of unlisted pairs."""
        beyond = np.array([self._series.n_nodes])
        return self._series.pair(beyond, beyond + 1)

    def _logs_at(self, t: int) -> tuple[Pairs, Floats]:
        edges = self._series.edges_at(t)
        edges = edges.select(~contains(self._series.unanswered_at(t), edges.pairs))
        return edges.pairs, np.log((np.asarray(edges.weights) + self._offset) / self._unit)

    def _weight(self, logs: Floats) -> Floats:
        return np.maximum(
            self._unit * np.exp(logs + self._common.value) - self._offset, self._least
        )

    def _scaled(self, pairs: Pairs, weights: Floats, held: Floats) -> Floats:
        added = np.maximum(weights - held, 0)
        return held + (added if self._factor is None else added * self._factor(pairs))

    def _fit(self, times: Ints, lead: int) -> list[AmountRegression]:
        calendar, cases = self._calendar, []
        walk = origins(calendar.history, [*times.tolist(), calendar.last])
        for age, origin in zip(range(len(times))[::-1], walk, strict=False):
            pairs, logs = self._snapshots[origin.t + lead]
            room = min(_CASES // len(times), _MOST_CASES_AN_ORIGIN)
            rows, weights = _sample(lookup(pairs, *self._snapshots[origin.t]), room, age)
            design = self._design(origin, origin.t + lead, pairs[rows])
            cases.append(
                (*design, logs[rows] - self._index[origin.t + lead], weights * _FADING**age)
            )
        self._now = next(walk).with_nodes_of(self._series)
        if not sum(len(case[0]) for case in cases):
            # With nothing to learn from, every amount stays at its level.
            kinds, start, features = self._design(self._now, self._target, self.pair_without_a_past)
            cases = [(kinds, start, features, start, np.ones(1))]
        kinds, start, features, logs, weights = (
            np.hstack(part) for part in zip(*cases, strict=True)
        )
        # A kind with few cases borrows them all.
        own = ((kinds == kind) | ((kinds == kind).sum() < _FEWEST_CASES) for kind in KINDS)
        shocks = self._common.errors
        return [
            AmountRegression.fit(
                features.compress(rows, 1), start[rows], logs[rows], weights[rows], shocks
            )
            for rows in own
        ]

    def _predict(self, pairs: Pairs) -> tuple[Floats, Floats, Ints]:
        """Return each pair's centre, scale and band among those of all kinds."""
        rows, known = locate(pairs, self._calendar.history.pairs)
        predicted = self._of_known_pairs[:, rows]
        predicted[:, ~known] = self._regress(pairs[~known])
        return predicted[0], predicted[1], predicted[2].astype(int)

    @cached_property
    def _of_known_pairs(self) -> Floats:
        return self._regress(self._calendar.history.pairs)

    def _regress(self, pairs: Pairs) -> Floats:
        predicted = np.empty((3, len(pairs)))
        for first in range(0, len(pairs), BLOCK):
            with one_blas_thread():
                kinds, start, features = self._design(
                    self._now, self._target, pairs[first:][:BLOCK]
                )
            for kind, regression in enumerate(self._regressions):
                rows = np.flatnonzero(kinds == kind)
                centre, scale, bands = regression.predict(features.take(rows, 1), start[rows])
                predicted[:, first + rows] = centre, scale, bands + kind * len(regression.errors)
        return predicted

    def _design(self, origin: Origin, target: int, pairs: Pairs) -> tuple[Ints, Floats, Floats]:
        """Return each pair's kind, the log amount to start from, and what may move it."""
        times = np.array([t for t in self._snapshots if t <= origin.t][::-1][: self._window])
        logs = self._panel(pairs, times)
        own, seen = dynamics(logs, target - times, self._cycle), np.isfinite(logs)
        regular = (own.occurrence > _REGULARITY) & (seen.sum(axis=0) >= _REGULAR_SIGHTINGS)
        kinds = np.where(regular, REGULAR, np.where(seen.any(axis=0), OCCASIONAL, WITHOUT_A_PAST))
        start = np.where(kinds == WITHOUT_A_PAST, -self._index[self._calendar.last], own.level)
        size = start + self._index[self._calendar.last]
        traits = own.volatility + 1.6, size - 3, own.occurrence - 1  # Centred on a large flow.
        columns = [*traits, size**2, size * own.occurrence, size * own.volatility, seen[0]]
        columns += [np.log(own.occurrence + 0.02)]
        # How far to trust each guess depends on how steady, large and regular the pair is.
        columns += [move * trait for move in own.moves.values() for trait in (1, *traits)]
        if self._cycle > 1:
            in_phase = seen[(target - times) % self._cycle == 0]
            columns += [in_phase.sum(axis=0) / max(len(in_phase), 1) - own.occurrence]
        if self._series.directed:
            recent = times[:_RECIPROCAL_WINDOW]
            back = dynamics(self._panel(pack(*unpack(pairs)[::-1]), recent), target - recent, 1)
            returned = back.occurrence > 0
            columns += [(back.level - start) * returned, back.moves["last"], back.occurrence]

        old = np.maximum(*unpack(pairs)) < origin.n
        columns.append(~old)
        parts = (
            (old, self._context(origin, target, times, pairs[old])),
            (
                old & ~regular,
                path_features(origin, pairs[old & ~regular]),
            ),
        )
        features = np.zeros(
            (len(columns) + sum(len(part) for _, part in parts), len(pairs)), np.float32
        )
        free = iter(features)
        for values, row in zip(columns, free, strict=False):
            row[:] = values
        for rows, part in parts:
            for values, row in zip(part.values(), free, strict=False):
                row[rows] = values
        return kinds, start.astype(float), features

    def _context(self, origin: Origin, target: int, times: Ints, pairs: Pairs) -> Features:
        """Describe pairs of known nodes by the totals at their ends, and by their attributes."""
        if origin.t not in self._ends:
            totals = np.array([self._log_strengths(t) for t in times.tolist()])
            self._ends = {origin.t: dynamics(totals, target - times, self._cycle)}
        ends = self._ends[origin.t]
        both = np.array(slots(self._series, pairs, self._series.n_nodes))
        features = self._attributes.features(origin.t, pairs, target - origin.t)
        for name, values in {"strength": ends.level, **ends.moves}.items():
            features |= by_end(origin, name, *values[both])
        return features

    def _log_strengths(self, t: int) -> Floats:
        if t not in self._strengths:
            pairs, logs = self._snapshots[t]
            totals = np.log1p(slot_sums(self._series, pairs, np.exp(logs)))
            self._strengths[t] = (totals - self._index[t]).astype(np.float32)
        return self._strengths[t]

    def _panel(self, pairs: Pairs, times: Ints) -> Floats:
        """Return the pairs' log amounts less the index, a row a snapshot; NaN where unlinked."""
        panel = np.full((len(times), len(pairs)), np.nan, np.float32)
        linked = np.flatnonzero(locate(pairs, self._calendar.history.pairs)[1])
        linked = linked[np.argsort(pairs[linked])]
        for row, t in zip(panel, times.tolist(), strict=True):
            row[linked] = lookup(pairs[linked], *self._snapshots[t], np.nan) - self._index[t]
        return panel


def _sample(logs: Floats, count: int, number: int) -> tuple[Ints, Floats]:
    """Draw a systematic sample that favours large past amounts, and give each row's weight."""
    sizes = np.exp(0.6 * (logs - logs.max(initial=0)))
    chances = np.minimum(count * (2 * sizes / sizes.sum() + 1 / max(len(logs), 1)) / 3, 1)
    if len(logs) <= count:
        chances[:] = 1
    rows = np.flatnonzero(np.diff(np.floor(np.r_[0, chances.cumsum()] + 0.37 * number % 1)))
    return rows, 1 / chances[rows]
