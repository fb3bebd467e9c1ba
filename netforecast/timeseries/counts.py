"""The predictive distribution of a count: a combination of smoothers, and its own past errors."""

from functools import cached_property

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.timeseries.outcomes import OUTCOMES, STANDARD, with_mean
from netforecast.timeseries.seasons import estimate_season
from netforecast.timeseries.smoothers import Holt, PhaseMeans, decayed_sums

_WINDOW, _WINDOW_CYCLES = 80, 5
_LOSS_MEMORY, _ERROR_MEMORY = 0.8, 0.9
_SHARPNESS = 8
_LONGEST_CHECK = 24
_ANSCOMBE = 3 / 8
_POISSON_SD = 0.5
_SPREADING, _WIDEST = 0.35, 0.45


class CountModel:
    """The model of one series of counts, with NaN where a period was not observed.

    The mean combines smoothers, with and without each cycle, weighted by the inverse eighth power
    of their recent errors. Around it the count's square root has Student's t distribution, scaled
    by the combination's own recent errors on forecasts of a like size. A constant or exactly
    linear series simply continues.

    Examples
    --------
    >>> model = CountModel(np.array([40, 44, np.nan, 39, 47, 42, 45]))
    >>> np.quantile(model.forecast(np.array([7])), [0.05, 0.5, 0.95]).round()
    array([35., 44., 53.])
    """

    def __init__(self, counts: Floats, cycles: tuple[int, ...] = ()) -> None:
        observed = np.flatnonzero(np.isfinite(counts))
        observed = observed[-max(_WINDOW, _WINDOW_CYCLES * max(cycles, default=1)) :]
        self._first, self._last = map(int, observed[[0, -1]] if len(observed) else (0, 0))
        self._counts = counts[self._first : self._last + 1] if len(observed) else np.zeros(1)
        self._cycles = tuple(cycle for cycle in cycles if cycle < len(self._counts))
        self._warm_up = min(self._cycles, default=1)
        self._slope = _exact_slope(self._counts)

    def forecast(self, positions: Ints) -> Floats:
        """Return the rising outcomes of the summed counts at some consecutive, later positions."""
        leads = positions - self._last
        if self._slope is not None:
            return np.full(OUTCOMES, np.maximum(self._counts[-1] + self._slope * leads, 0).sum())
        checked = self._checked(leads)
        weights, means, errors = self._combine(checked)
        origin = np.array([len(self._counts) - 1])
        mean = float(weights[:, -1] @ self._predict(origin, leads)[:, 0])
        spread = self._spread(means, errors, mean * len(checked) / len(leads), checked[-1])
        spread *= weights[:, -1] @ self._optimism
        spread *= (leads[-1] / checked[-1]) ** _SPREADING * np.sqrt(len(leads) / len(checked))
        # Any wider, and most outcomes would be 0 so that a few huge ones could make the mean.
        spread = min(spread, _POISSON_SD + _WIDEST * float(_root(mean)))
        roots = np.maximum(_root(mean) + spread * STANDARD, 0)
        return with_mean(np.maximum(roots**2 - _ANSCOMBE, 0), mean)

    def errors(self, positions: Ints) -> Floats:
        """Return the error, on the square-root scale, of a like forecast from each past origin."""
        return self._combine(self._checked(positions - self._last))[2]

    def residuals(self, length: int) -> Floats:
        """Return each of the first counts less its one-step forecast; NaN where there is none."""
        residuals = np.full(length, np.nan)
        means = self._combine(np.ones(1, int))[1]
        misses = (self._counts[1:] - means[:-1]) * (self._slope is None)
        residuals[self._first + 1 : self._last + 1] = misses
        return residuals

    @cached_property
    def _rules(self) -> list[Holt | PhaseMeans]:
        counts, cycles = self._counts, self._cycles
        seasons = (estimate_season(counts, cycles[:k]) for k in range(len(cycles) + 1))
        holts = [Holt.fit(counts, season) for season in seasons]
        return [*holts, *(PhaseMeans.fit(counts, cycle) for cycle in cycles)]

    @cached_property
    def _optimism(self) -> Floats:
        """By how much each rule's past errors understate its next, as its index has seen them."""
        none, periods = np.zeros(0, int), len(self._counts)
        factors = [
            1 + 2 * r.estimated / max(periods - r.estimated, 0.3 * r.estimated) for r in self._rules
        ]
        return np.repeat(factors, [len(rule.predict(none, none)) for rule in self._rules])

    def _checked(self, leads: Ints) -> Ints:
        """Far horizons are checked on nearer ones, which the history holds enough of."""
        reach = max(min(len(self._counts) // 2, _LONGEST_CHECK), 1)
        return leads[:reach] - max(leads[:reach][-1] - reach, 0)

    def _predict(self, origins: Ints, leads: Ints) -> Floats:
        return np.vstack([rule.predict(origins, leads) for rule in self._rules])

    @cached_property
    def _one_step(self) -> tuple[Floats, Floats, Floats]:
        return self._backtest(np.ones(1, int))

    def _backtest(self, leads: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the rules' forecasts from each origin, what came, and their losses until then."""
        origins, delay = np.arange(len(self._counts)), leads[-1]
        forecasts = self._predict(origins, leads)
        actual = np.r_[self._counts, np.full(delay, np.nan)][origins[:, None] + leads].sum(axis=1)
        misses = np.nan_to_num(np.abs(_root(forecasts) - _root(actual))) / np.sqrt(len(leads))
        misses[:, : self._warm_up - 1] *= 1e-3
        # A forecast is judged only once its target has passed.
        judged = np.roll(misses, delay, axis=1)
        return forecasts, actual, decayed_sums(judged, self._decay(_LOSS_MEMORY))

    def _combine(self, leads: Ints) -> tuple[Floats, Floats, Floats]:
        """Return the rules' weights at each origin, the combined forecast, and its error."""
        forecasts, actual, losses = self._one_step if leads[-1] == 1 else self._backtest(leads)
        losses = (losses + self._one_step[2]) * self._optimism[:, None] + 1e-9
        weights = (losses.min(axis=0) / losses) ** _SHARPNESS
        weights /= weights.sum(axis=0)
        means = (weights * forecasts).sum(axis=0)
        return weights, means, _root(actual) - _root(means)

    def _spread(self, means: Floats, errors: Floats, mean: float, lead: int) -> float:
        origins = np.flatnonzero(np.isfinite(errors))
        if np.count_nonzero(origins >= self._warm_up - 1) > 1:
            origins = origins[origins >= self._warm_up - 1]
        if len(origins) == 0:
            return _POISSON_SD
        ratios = (means[origins] + 1) / (mean + 1)
        weights = self._decay(_ERROR_MEMORY) ** (origins[-1] - origins)
        weights *= np.minimum(ratios, 1 / ratios)
        weights /= weights.sum()
        # Errors over one horizon overlap, and a few of them may be small by luck.
        caution = 1 + 0.5 * min(lead * (weights @ weights), 1)
        return float(1.2 * caution * weights @ np.abs(errors[origins]))

    def _decay(self, memory: float) -> float:
        """A season needs a longer memory, to hold errors of every phase."""
        return float(memory ** (1 / np.sqrt(self._warm_up)))


def _root(counts: Floats | float) -> Floats:
    return np.sqrt(counts + _ANSCOMBE)


def _exact_slope(counts: Floats) -> float | None:
    """Return the slope of a constant or exactly linear series, and otherwise None."""
    times = np.flatnonzero(np.isfinite(counts))
    slopes = np.diff(counts[times]) / np.diff(times)
    if len(times) < 3:
        return None if slopes.any() or (len(times) == 1 and counts[0] > 0) else 0.0
    return float(slopes[-1]) if np.ptp(slopes) <= 1e-9 * np.nanmax(counts) else None
