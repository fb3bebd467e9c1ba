"""The forecast of one total through the calendar: with its season, its gaps and any collapse."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from netforecast.arrays import Floats
from netforecast.core.calendar import Calendar
from netforecast.timeseries.counts import CountModel
from netforecast.timeseries.outcomes import INDEPENDENT, OUTCOMES, correlated

_SHARED_ERRORS, _RECENT = 30, 14
# The outcomes in which a collapse at the end is real, as a share rising from 0 to 1.
_DOUBT = INDEPENDENT[-1].argsort().argsort() / OUTCOMES


@dataclass(frozen=True, eq=False)
class Total:
    """A count of each snapshot or, if it `accumulates`, what each adds to a running sum."""

    calendar: Calendar
    values: Floats
    accumulates: bool

    @cached_property
    def model(self) -> CountModel:
        """The model of the periods that were observed whole."""
        counts = self.calendar.counts(self.values, self.accumulates)
        counts = _without_jumps(counts) if self.accumulates else counts
        return CountModel(counts, self.calendar.season.cycles)

    @cached_property
    def residuals(self) -> Floats:
        """Each count less its one-step forecast."""
        return self.model.residuals(len(self.values))

    def forecast(self, h: int, beside: "Total | None" = None, stream: int = 0) -> Floats:
        """Return the outcomes at the horizon, or of the sum of the additions until then.

        They rise, or go with the rising outcomes of another total as their past errors did.
        """
        calendar, target = self.calendar, self.calendar.target(h)
        first = calendar.last + 1 if self.accumulates else target
        outcomes = self.model.forecast(np.arange(first, target + 1))
        if beside is not None and outcomes[0] < outcomes[-1]:
            outcomes = correlated(outcomes, _correlation(self.residuals, beside.residuals), stream)
        if len(collapse := calendar.collapse):
            expected = self.model.forecast(collapse[-1:]).mean()
            left = min(self.values[collapse[-1]] / expected, 1) if expected else 1
            outcomes = np.where(chance_collapse_is_real(calendar) > _DOUBT, left, 1) * outcomes
        return outcomes

    def carry(self, h: int) -> float:
        """Return the correlation of the errors at horizons h - 1 and h; 0 at the first."""
        if h == 1:
            return 0.0
        first, target = self.calendar.last + 1, self.calendar.target(h)
        spans = (np.arange(first if self.accumulates else t, t + 1) for t in (target - 1, target))
        before, after = map(self.model.errors, spans)
        # Without errors to go by, those of a random walk.
        return _correlation(before, after, prior=np.sqrt(1 - 1 / h))


def chance_collapse_is_real(calendar: Calendar) -> float:
    """Give one collapsed period at the end a tenth, two about a half, and three three quarters."""
    periods = len(calendar.collapse)
    return periods**3 / (periods**3 + 9)


def _without_jumps(additions: Floats) -> Floats:
    """Cap an addition that dwarfs those before it, which a forecast would repeat every period."""
    before = sliding_window_view(np.r_[np.full(_RECENT, np.nan), additions[:-1]], _RECENT)
    cap = (2 * np.sqrt(np.fmax.reduce(before, axis=1)) + 4) ** 2
    return np.where(
        (np.isfinite(before).sum(axis=1) > _RECENT / 2) & (additions > cap), cap, additions
    )


def _correlation(first: Floats, second: Floats, prior: float = 0.5) -> float:
    """Correlate recent errors, shrinking towards a prior where they are few."""
    both = np.flatnonzero(np.isfinite(first + second))[-_SHARED_ERRORS:]
    first, second = first[both], second[both]
    scale = np.sqrt((first @ first) * (second @ second))
    observed = first @ second / scale if scale else prior
    return float((len(both) * observed + 2 * prior) / (len(both) + 2))
