"""A fitted SOTS model, which learns what each horizon needs when it is first asked for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from netforecast.arrays import Floats, Ints, Pairs
from netforecast.core.calibration import Calibration
from netforecast.core.links import LinkFit
from netforecast.core.model import check_horizon
from netforecast.data.description import collapse_warning
from netforecast.data.keys import lookup
from netforecast.data.series import GraphSeries
from netforecast.pairs.features import Origin
from netforecast.pairs.history import History
from netforecast.pairs.origins import origins
from netforecast.presentation import Summary
from netforecast.progress import track
from netforecast.sots.dynamics import Autoregression, Blend
from netforecast.sots.inference import PooledVar
from netforecast.sots.probability import Evidence, learn
from netforecast.sots.results import PairFit, SOTSForecast
from netforecast.sots.tracks import Attributes, Tracks, build_tracks

if TYPE_CHECKING:
    from netforecast.sots.model import SOTS

_ORIGINS = 8
_CHUNK = 65_536


@dataclass(frozen=True, eq=False)
class Prediction:
    """The sorted candidates at one horizon, and the horizon at which their model was learnt."""

    pairs: Pairs
    probabilities: Floats
    counts: Floats
    background: float
    learnt_at: int


class SOTSFit(LinkFit):
    """The pairs' two series and their fitted dynamics. `pooled` holds the inference."""

    model: SOTS

    def __init__(self, model: SOTS, series: GraphSeries) -> None:
        super().__init__(model, series)
        self._history = History(series)
        self._attributes = Attributes(
            series if model.tendency else replace(series, attributes=None)
        )
        recorded = np.flatnonzero(~series.missing)
        self._recorded = recorded[recorded >= series.records.snapshot[0]]
        last = int(self._recorded[-1])
        self._columns = self._attributes.at(last).names
        latest = next(origins(self._history, [last]))
        self._now = self._evidence(latest, self._tracks_through(last), model.lags)
        self._unrecorded = len(series) - 1 - last
        self._predictions: dict[int, Prediction] = {}

    @cached_property
    def pooled(self) -> PooledVar:
        """The VAR of both series over all pairs: coefficients, tests and impulse responses."""
        tracks = self._now.tracks
        return PooledVar(tracks, Autoregression(tracks.panel, self.model.lags, 0, False).var)

    def candidates(self, h: int) -> Pairs:
        return self._predict(h).pairs

    def score(self, pairs: Pairs, h: int) -> Floats:
        predicted = self._predict(h)
        return lookup(pairs, predicted.pairs, predicted.probabilities, predicted.background)

    def calibration(self, h: int) -> Calibration:
        return Calibration(self._predict(h).background)

    def forecast(self, h: int = 1) -> SOTSForecast:
        """Forecast the links among known nodes, h periods after the last snapshot."""
        check_horizon(h)
        predicted = self._predict(h)
        return SOTSForecast(self, h, predicted.counts, predicted.learnt_at - self._unrecorded)

    def pair(self, source: Hashable, target: Hashable) -> PairFit:
        """Return one pair's two series, its coefficients and its forecasts.

        Examples
        --------
        >>> import netforecast as nf
        >>> pair = nf.SOTS().fit(nf.simulate_linear(seed=0)).pair(0, 1)
        >>> pair.forecast(h=2).columns.tolist()
        ['similarity', 'occurrence', 'probability']
        """
        return PairFit(self, self._now, source, target)

    def summary(self) -> Summary:
        """Give the pooled coefficients, their standard errors and the Granger tests."""
        series, tracks = self.series, self._now.tracks
        sentences = [
            *super().summary().sentences,
            *collapse_warning(series),
            f"{len(tracks.pairs):,} pairs were linked or similar in the last "
            f"{len(tracks.periods):,} snapshots. {self._now.dynamics}",
        ]
        if self._columns:
            sentences.append(f"Attributes in use: {', '.join(map(str, self._columns))}.")
        if series.directed:
            sentences.append("Occurrence has a direction; the walk follows an edge either way.")
        if series.cumulative:
            sentences.append("The series is cumulative, so each period's additions are modelled.")
        findings, tables = self.pooled.describe()
        return Summary("SOTS: similarity and occurrence time series", sentences + findings, tables)

    def _tracks_through(self, t: int) -> Tracks:
        periods = self._recorded[self._recorded <= t][-self.model.window :]
        return build_tracks(self.series, periods, self._attributes, self.model.tendency)

    def _evidence(self, origin: Origin, tracks: Tracks, lags: int | None) -> Evidence:
        model, panel = self.model, tracks.through(origin.t)
        dynamics = (
            Blend(panel)
            if model.dynamics == "univariate"
            else Autoregression(panel, lags, model.shrinkage, model.dynamics == "occurrence")
        )
        likeness = self._attributes.at(origin.t)
        return Evidence(origin, tracks, dynamics, likeness, self._columns, model.context)

    def _predict(self, h: int) -> Prediction:
        if h not in self._predictions:
            self._predictions[h] = self._learn_and_predict(h + self._unrecorded)
        return self._predictions[h]

    def _learn_and_predict(self, h: int) -> Prediction:
        lead, times = _earlier_origins(self._recorded, h)
        tracks = self._now.tracks
        if times[-1] < tracks.periods[len(tracks.periods) // 2]:
            tracks = self._tracks_through(times[-1])
        # The series of an origin near the start of the window are too short to learn from.
        times = times[times >= tracks.periods[len(tracks.periods) // 4]]
        past = (
            self._evidence(origin, tracks, self._now.dynamics.lags)
            for origin in track(origins(self._history, times), "Learning", len(times))
        )
        *hurdles, background = learn(self.series, past, np.arange(len(times))[::-1], lead)
        parts = []
        groups = self._now.candidates(lead)
        for pairs, hurdle, seen in zip(groups, hurdles, (True, False), strict=True):
            for start in track(range(0, len(pairs), _CHUNK), "Scoring"):
                chunk = pairs[start : start + _CHUNK]
                probabilities, counts = hurdle.predict(self._now.features(chunk, lead, seen))
                if seen and self.series.cumulative:
                    probabilities[:] = 1
                parts.append((chunk, probabilities, counts))
        pairs, probabilities, counts = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(pairs, kind="stable")
        return Prediction(pairs[order], probabilities[order], counts[order], background, lead)


def _earlier_origins(recorded: Ints, h: int) -> tuple[int, Ints]:
    """Return the horizon nearest to h that the past has examples of, and their origins."""
    longest = max((recorded[-1] - recorded[0]) // 2, 1)
    for lead in range(min(h, longest), 0, -1):
        times = recorded[np.isin(recorded + lead, recorded)]
        if len(times):
            return lead, times[-_ORIGINS:]
    return int(recorded[-1] - recorded[-2]), recorded[-2:-1]
