"""Forecasts of a few counts: ARIMA combined with smoothers, and intervals from past errors."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import stdtrit

from netforecast.arrays import Floats, Ints
from netforecast.timeseries.arima import auto_arima
from netforecast.timeseries.seasons import Season

_WINDOW = 80
_SMOOTHING = (1.0, 0.7, 0.4)
_TRENDS = ((1.0, 0.1), (0.2, 0.03))
_MEDIAN_OF = 5
_MEMORY = 0.9
_SHARPNESS = 4
_ARIMA_SHARE = 0.15
_FARTHEST = 10


@dataclass(frozen=True, eq=False)
class Count:
    """A forecast count: certain + (expected + offset) exp(spread T) - offset, with T Student's t.

    Attributes
    ----------
    errors : recent errors on that log scale, the latest last.
    most : the largest value that the uncertain part may take.
    """

    expected: float
    certain: float = 0.0
    offset: float = 0.0
    spread: float = 0.0
    freedom: float = 1.0
    most: float = np.inf
    errors: Floats = field(default_factory=lambda: np.zeros(0))

    @property
    def mean(self) -> float:
        """The centre of the forecast."""
        return self.certain + self.expected

    def quantile(self, probability: float) -> float:
        """Return the value that the count stays under with this probability."""
        factor = np.exp(min(self.spread * stdtrit(self.freedom, probability), 50))
        value = (self.expected + self.offset) * factor - self.offset
        return self.certain + min(max(value, 0.0), max(self.most, self.expected))

    def moved_to(self, mean: float) -> "Count":
        """Return the forecast with another centre and the same relative spread."""
        return replace(
            self, expected=max(mean - self.certain, 0.0), certain=min(self.certain, mean)
        )

    def capped(self, ceiling: float) -> "Count":
        """Keep the forecast, and all its quantiles, from passing a ceiling."""
        room = max(ceiling - self.certain, 0.0)
        return replace(self, expected=min(self.expected, room), most=min(self.most, room))

    def changed(self, share: float, added: float = 0.0) -> "Count":
        """Keep a share of the uncertain part, and add to the certain part."""
        return replace(
            self,
            expected=self.expected * share,
            offset=self.offset * share,
            certain=self.certain + added,
        )


class CountModel:
    """The model of one series of counts, observed at `positions`.

    The seasonally adjusted series is forecast by smoothers with and without a trend, weighted by
    their recent one-step errors, and by automatic ARIMA, held within the smoothers' range.
    """

    def __init__(self, counts: Floats, positions: Ints, season: Season, engine: str) -> None:
        self.positions, self.season = positions[-_WINDOW:], season
        self.values = counts[-_WINDOW:] / season.at(self.positions)
        self.arima = auto_arima(self.values[None], engine=engine)
        self._offset = 0.02 * self.values.mean() + 0.5
        levels, slopes = _smoothers(self.values)
        misses = np.abs(self._log_ratio(self.values[1:], (levels + slopes)[:, :-1]))
        losses = misses @ _recency(misses.shape[1]) + 1e-9
        weights = (losses.min() / losses) ** _SHARPNESS
        weights /= weights.sum()
        self._last = levels[:, -1:], slopes[:, -1:]
        self._level, self._slope = weights @ levels, weights @ slopes

    def level(self, h: int, target: int) -> Count:
        """Forecast the count h steps on, in the period at position `target`."""
        factor = float(self.season.at(np.array(target)))
        lead = self._lead(h)
        errors = self._log_ratio(self.values[lead:], (self._level + lead * self._slope)[:-lead])
        return self._count(self._path(h)[-1] * factor, factor, errors, h)

    def total(self, h: int, target: int) -> Count:
        """Forecast the sum of the next h counts, which end at position `target`."""
        factors = self.season.at(np.arange(target - h, target) + 1)
        lead = self._lead(h)
        means = np.convolve(self.values, np.ones(lead) / lead, "valid")[1:]
        errors = self._log_ratio(means, (self._level + (lead + 1) / 2 * self._slope)[:-lead])
        return self._count(float(self._path(h) @ factors), factors.sum(), errors, h)

    def residuals(self) -> Floats:
        """Return each count after the first, less the smoothers' one-step forecast."""
        misses = self.values[1:] - np.maximum(self._level + self._slope, 0)[:-1]
        misses *= not self._exact
        return misses * self.season.at(self.positions[1:])

    @property
    def _exact(self) -> bool:
        """Whether the series is constant or a straight line, which simply continues."""
        scale = 1e-9 * self._offset
        return len(self.values) > 2 and bool((np.abs(np.diff(self.values, 2)) < scale).all())

    def _path(self, h: int) -> Floats:
        steps = np.arange(1, h + 1)
        arima = self.arima.forecast(h)[0][0]
        if self._exact:
            return np.maximum(arima, 0)
        members = self._last[0] + steps * self._last[1]
        held = np.clip(arima, members.min(axis=0), members.max(axis=0))
        smoothed = self._level[-1] + steps * self._slope[-1]
        path, level = smoothed + _ARIMA_SHARE * (held - smoothed), max(self._level[-1], 1e-9)
        # A count falls in proportion to itself, so a decline slows and never reaches zero.
        return np.where(path < level, level * np.exp(np.minimum(path / level - 1, 0)), path)

    def _lead(self, h: int) -> int:
        return max(min(h, len(self.values) // 2), 1)

    def _count(self, expected: float, factor: float, errors: Floats, h: int) -> Count:
        if self._exact:
            return Count(float(expected))
        lead, weights = self._lead(h), _recency(len(errors))
        # Half way between the root mean square and its robust estimate from absolute errors.
        spread = (np.sqrt(weights @ errors**2) + 1.25 * weights @ np.abs(errors)) / 2
        cases = 1 / (weights @ weights) if len(errors) else 1.0
        return Count(
            float(expected),
            offset=self._offset * factor,
            spread=float(spread * np.sqrt(h / lead)),
            freedom=max(cases / lead, 2.0),
            most=_FARTHEST * max(expected, self.values.max() * factor),
            errors=errors,
        )

    def _log_ratio(self, actual: Floats, forecast: Floats) -> Floats:
        return np.log((actual + self._offset) / (np.maximum(forecast, 0) + self._offset))


def _recency(count: int) -> Floats:
    weights = _MEMORY ** np.arange(count)[::-1]
    return weights / weights.sum() if count else weights


def _smoothers(values: Floats) -> tuple[Floats, Floats]:
    """Return each smoother's level and slope after every value."""
    age = np.subtract.outer(*[np.arange(len(values))] * 2)

    def smooth(series: Floats, rate: float) -> Floats:
        worth = np.tril(((1 - rate) ** np.arange(len(values)))[age])
        return worth @ series / worth.sum(axis=1)

    padded = np.r_[np.full(_MEDIAN_OF - 1, values[0]), values]
    levels = [np.sort(sliding_window_view(padded, _MEDIAN_OF))[:, _MEDIAN_OF // 2]]
    levels += [smooth(values, rate) for rate in _SMOOTHING]
    slopes = [np.zeros(len(values))] * len(levels)
    for rate, slope_rate in _TRENDS:
        slopes.append(smooth(np.diff(values, prepend=values[0]), slope_rate))
        # A smoothed level lags a trend by (1 - rate) / rate periods.
        levels.append(smooth(values, rate) + slopes[-1] * (1 / rate - 1))
    return np.array(levels), np.array(slopes)
