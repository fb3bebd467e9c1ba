"""The weight of an edge if it is present: a median regression of log weights on their past."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calendar import Calendar
from netforecast.data.keys import locate, lookup, unpack
from netforecast.pairs.history import slot_sums, slots
from netforecast.timeseries.seasons import estimate_season

_WARM_UP = 10
_MOST_CASES = 3_000
_SMOOTHING = 0.4
_BANDS = 4
_LEVELS = np.linspace(0.005, 0.995, 199)


@dataclass(frozen=True, eq=False)
class _Past:
    """Each pair's last and smoothed log weight after snapshot t; NaN if it has had none."""

    t: int
    last: Floats
    smoothed: Floats
    seen_at: Ints


@dataclass(frozen=True, eq=False)
class _Regression:
    """Coefficients, and the residuals' quantiles in bands of the prediction."""

    params: Floats
    cuts: Floats
    quantiles: Floats


class Amounts:
    """One regression each for pairs in the last snapshot, pairs seen earlier, and all others."""

    def __init__(self, calendar: Calendar, h: int) -> None:
        self._calendar = calendar
        weights = np.asarray(calendar.series.records.weights)
        self._least = float(weights.min())
        self._offset = 0.0 if self._least > 0 else float(weights[weights > 0].min(initial=1)) / 2
        self._typical = float(np.median(self._log(weights[-100_000:])))
        self._effects, self._target_effect = _seasonal_effects(calendar, h)
        times, lead = calendar.origins(h), calendar.lead(h)
        cases = [(np.zeros(0, int), np.zeros(0), np.zeros((0, 4)), np.zeros(0))]
        for past in self._pasts(times.min(initial=calendar.last) - _WARM_UP):
            if past.t in times:
                edges = calendar.series.edges_at(past.t + lead)
                rows = slice(None, None, len(edges.pairs) // _MOST_CASES + 1)
                kinds, start, features = self._design(past, edges.pairs[rows])
                logs = self._log(np.asarray(edges.weights)[rows]) - self._effects[past.t + lead]
                cases.append((kinds, start, features, logs))
        self._now, self._last = past, calendar.series.edges_at(calendar.last)
        kinds, start, features, logs = (np.concatenate(part) for part in zip(*cases, strict=True))
        self._regressions = [
            _fit(features[kinds == kind], start[kinds == kind], logs[kinds == kind])
            for kind in range(3)
        ]

    def quantiles(self, pairs: Pairs, levels: list[float | Floats]) -> list[Floats]:
        """Return quantiles of each pair's weight if present; a level may vary by pair."""
        centre, bands, table = self._predict(pairs)
        columns = (np.rint(np.interp(level, _LEVELS, np.arange(len(_LEVELS)))) for level in levels)
        return [self._weight(pairs, centre + table[bands, c.astype(int)]) for c in columns]

    def mean(self, pairs: Pairs) -> Floats:
        """Return each pair's mean weight if present, by Duan's smearing."""
        centre, bands, table = self._predict(pairs)
        return self._weight(pairs, centre + np.log(np.exp(table).mean(axis=1))[bands])

    def held(self, pairs: Pairs) -> Floats:
        """Return the weight that each pair is sure to have: in a cumulative series, its last."""
        if not self._calendar.series.cumulative:
            return np.zeros(len(pairs))
        return lookup(pairs, self._last.pairs, np.asarray(self._last.weights))

    @property
    def pair_without_a_past(self) -> Pairs:
        """A pair that stands for newcomers' edges and for those of unlisted pairs."""
        beyond = np.array([self._calendar.series.n_nodes])
        return self._calendar.series.pair(beyond, beyond + 1)

    def _predict(self, pairs: Pairs) -> tuple[Floats, Ints, Floats]:
        kinds, centre, features = self._design(self._now, pairs)
        bands = np.zeros(len(pairs), np.int64)
        for kind, regression in enumerate(self._regressions):
            rows = kinds == kind
            centre[rows] += features[rows] @ regression.params
            bands[rows] = kind * _BANDS + np.searchsorted(regression.cuts, centre[rows])
        return centre, bands, np.vstack([regression.quantiles for regression in self._regressions])

    def _weight(self, pairs: Pairs, logs: Floats) -> Floats:
        weights = np.exp(logs + self._target_effect) - self._offset
        return np.maximum(np.maximum(weights, self._least), self.held(pairs))

    def _log(self, weights: Floats) -> Floats:
        return np.log(weights + self._offset)

    def _pasts(self, start: int) -> Iterator[_Past]:
        calendar, pairs = self._calendar, self._calendar.history.pairs
        last, smoothed = np.full((2, len(pairs)), np.nan)
        seen_at = np.full(len(pairs), -1)
        for t in calendar.recorded[calendar.recorded >= start].tolist():
            edges = calendar.series.edges_at(t)
            ids = np.searchsorted(pairs, edges.pairs)
            last[ids], seen_at[ids] = self._log(np.asarray(edges.weights)) - self._effects[t], t
            lag = np.nan_to_num(smoothed[ids] - last[ids])
            smoothed[ids] = last[ids] + (1 - _SMOOTHING) * lag
            yield _Past(t, last, smoothed, seen_at)

    def _design(self, past: _Past, pairs: Pairs) -> tuple[Ints, Floats, Floats]:
        """Return each pair's kind, the log weight to start from, and what may move it."""
        series, known = self._calendar.series, self._calendar.history.pairs
        ids, found = locate(pairs, known)
        weighed = past.seen_at >= 0
        found &= weighed[ids]
        start = np.where(found, past.last[ids], self._typical)
        excess = slot_sums(series, known[weighed], past.smoothed[weighed] - self._typical)
        usual = excess / (slot_sums(series, known[weighed]) + 1)
        old = np.maximum(*unpack(pairs)) < series.n_nodes
        ends = np.zeros(len(pairs))
        ends[old] = sum(usual[end] for end in slots(series, pairs[old], series.n_nodes))
        features = [np.ones(len(pairs)), np.where(found, past.smoothed[ids] - start, 0)]
        kinds = np.where(found, past.seen_at[ids] < past.t, 2)
        return kinds, start, np.column_stack([*features, start - self._typical, ends])


def _seasonal_effects(calendar: Calendar, h: int) -> tuple[Floats, float]:
    """Return what the season adds to a log weight in each snapshot, and in the one forecast."""
    series, records = calendar.series, calendar.series.records
    edges, sums = (np.bincount(records.snapshot, w, len(series)) for w in (None, records.weights))
    usual = np.where(edges > 0, sums / np.maximum(edges, 1), np.nan)
    season = estimate_season(usual, () if series.cumulative else calendar.season.cycles)
    effects = np.log(np.maximum(season.at(np.r_[: len(series), calendar.target(h)]), 0.01))
    return effects[:-1], float(effects[-1])


def _fit(features: Floats, start: Floats, logs: Floats) -> _Regression:
    """Minimise absolute errors by reweighted least squares, shrinking towards no change."""
    params = np.zeros(features.shape[1])
    if len(logs) == 0:
        return _Regression(params, np.zeros(0), np.zeros((_BANDS, len(_LEVELS))))
    for _ in range(15):
        weighted = features.T / np.maximum(np.abs(logs - start - features @ params), 0.02)
        information = weighted @ features + np.eye(len(params))
        params = np.linalg.solve(information, weighted @ (logs - start))
    centre = start + features @ params
    cuts = np.quantile(centre, np.arange(1, _BANDS) / _BANDS)
    bands, residuals = np.searchsorted(cuts, centre), logs - centre
    # A band with few cases borrows all the residuals.
    samples = [
        residuals[bands == b] if (bands == b).sum() >= 50 else residuals for b in range(_BANDS)
    ]
    return _Regression(params, cuts, np.array([np.quantile(r, _LEVELS) for r in samples]))
