"""What a SOTS fit hands to its user: the forecast of all links, and the view of one pair."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from netforecast.arrays import Floats
from netforecast.core.links import LinkFit, ScoredForecast
from netforecast.core.model import check_horizon
from netforecast.errors import DataError
from netforecast.presentation import Presentable, Summary
from netforecast.sots.dynamics import Evidence
from netforecast.sots.tracks import OCCURRENCE, VARIABLES

if TYPE_CHECKING:
    from netforecast.sots.fit import SOTSFit


class SOTSForecast(ScoredForecast):
    """A link forecast whose tables also give each pair's `expected_count` of events.

    In a cumulative series, the count is of the events added after the last snapshot.
    """

    link_fit: SOTSFit

    def summary(self) -> Summary:
        """Say what was forecast, and list the likeliest links that would be new."""
        summary, fit = super().summary(), self.link_fit
        if fit.lesson(self.h).lead == fit.eventful.steps(self.h):
            return summary
        caveat = (
            f"The series has too few examples of a forecast {self.h} periods ahead, so these "
            "probabilities were learnt at another horizon and are not calibrated for this one."
        )
        return replace(summary, sentences=[*summary.sentences, caveat])

    @cached_property
    def _counts(self) -> Floats:
        return self.link_fit.expected_counts(self.pairs, self.probabilities, self.h)

    def _link_columns(self) -> dict[str, np.ndarray]:
        counts = {"probability": self.probabilities, "expected_count": self._counts}
        return counts | super()._link_columns()


class PairFit(Presentable):
    """One pair in a SOTS fit.

    Attributes
    ----------
    source, target : its nodes.
    table : by time, its similarity and occurrence as modelled, and its count of events. It starts
        at the first period that the pair's own coefficients use.
    params : its coefficients, a column for each equation.
    """

    def __init__(self, fit: LinkFit, now: Evidence, source: Hashable, target: Hashable) -> None:
        self.source, self.target = source, target
        self._fit, self._now = fit, now
        series, tracks = fit.series, now.tracks
        first, second = series.codes([source]), series.codes([target])
        sides = np.arange(series.n_nodes) if series.sides is None else series.sides
        if sides[first] == sides[second]:
            raise DataError(
                f"{source!r} and {target!r} cannot be linked. Name two different nodes and, in a "
                "bipartite series, one of each side."
            )
        self._pair = series.pair(first, second)
        rows, _ = tracks.find(self._pair, now.t)
        own = tracks.panel[rows]
        values = own.values.sum(axis=0, dtype=np.float64)  # Zeros, for a pair without a row.
        start = max(own.starts.sum() - now.dynamics.lags, 0)
        table = pd.DataFrame(values, series.times[tracks.periods], VARIABLES)
        table = table.assign(count=np.expm1(values[:, OCCURRENCE]).round())
        self.table = table[own.explained(0) & (np.arange(len(table)) >= start)]
        self.params = now.dynamics.params(rows)

    def forecast(self, h: int = 1) -> pd.DataFrame:
        """Return the forecast series, and the probability of a link, 1 to h periods ahead."""
        check_horizon(h)
        series, steps = self._fit.series, range(1, h + 1)
        unrecorded = len(series) - 1 - self._now.t
        values = [self._now.forecasts(self._pair, unrecorded + step)[0] for step in steps]
        table = pd.DataFrame(values, map(series.time_after, steps), self._now.dynamics.names)
        return table.assign(probability=[self._fit.score(self._pair, step)[0] for step in steps])

    def summary(self) -> Summary:
        """Show the two series, the coefficients and the next period's forecast."""
        forecast = self.forecast()
        return Summary(
            f"{self.source} and {self.target}",
            [
                f"The probability of a link at {forecast.index[0]}, from data through "
                f"{self._fit.series.times[-1]}, is {forecast['probability'].iloc[0]:.3g}."
            ],
            {"Series": self.table, "Coefficients": self.params, "Forecast": forecast},
        )
