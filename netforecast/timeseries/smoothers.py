"""Simple forecasting rules for a series of counts, each run from every origin at once."""

from dataclasses import dataclass

import numpy as np

from netforecast.arrays import Floats, Ints
from netforecast.kernels import LEAN, kernel
from netforecast.timeseries.seasons import Season

# The rates at which the level and the slope learn.
_RATES = ((1.0, 0.0), (0.7, 0.0), (0.4, 0.0), (1.0, 0.1), (0.3, 0.03))
_PHASE_DECAYS = (1e-6, 0.5, 0.9)
_DAMPING = 0.98
_LEVEL_CLIP, _SLOPE_CLIP = 1.5, 3.0
_MEMORY = 0.9


@dataclass(frozen=True, eq=False)
class Holt:
    """Damped Holt smoothers of the seasonally adjusted counts: a row a rule, a column an origin."""

    factors: Floats
    levels: Floats
    slopes: Floats

    @classmethod
    def fit(cls, counts: Floats, season: Season) -> "Holt":
        """Smooth the counts at several rates; under a season, also at half a level a cycle."""
        slow = [(1 - 0.5 ** (1 / season.length), 0.0)] * (season.length > 1)
        rates = np.array([*_RATES, *slow])
        levels, slopes = np.empty((2, len(rates), len(counts)))
        _smooth(counts, season.at(np.arange(len(counts))), rates, levels, slopes)
        return cls(season.index, levels, slopes)

    def predict(self, origins: Ints, leads: Ints) -> Floats:
        """Return each rule's forecasts from the origins, summed over the leads."""
        levels = self.levels[:, origins, None]
        change = self.slopes[:, origins, None] * (1 - _DAMPING**leads) / (1 - _DAMPING)
        # A count falls in proportion to itself, so a decline slows and never reaches zero.
        fall = np.exp(np.minimum(change, 0) / np.maximum(levels, 1e-9))
        factors = self.factors[(origins[:, None] + leads) % len(self.factors)]
        return ((levels * fall + np.maximum(change, 0)) * factors).sum(axis=2)

    @property
    def estimated(self) -> int:
        """The number of factors that were fitted to the very counts that they are tested on."""
        return len(self.factors) * (len(self.factors) > 1)


@dataclass(frozen=True, eq=False)
class PhaseMeans:
    """Exponential means of the counts in the same phase of a cycle, the last cycle among them."""

    length: int
    means: Floats
    estimated: int = 0

    @classmethod
    def fit(cls, counts: Floats, length: int) -> "PhaseMeans":
        """Average each phase; one that was not yet observed gets the mean of all counts so far."""
        seen = np.isfinite(counts)
        both = np.array([np.nan_to_num(counts), seen])
        overall = np.divide(*both.cumsum(axis=1))
        sums = (decayed_sums(both, decay, length) for decay in _PHASE_DECAYS)
        means = [np.divide(total, n, out=overall.copy(), where=n > 0) for total, n in sums]
        return cls(length, np.array(means))

    def predict(self, origins: Ints, leads: Ints) -> Floats:
        """Return each rule's forecasts from the origins, summed over the leads."""
        return self.means[:, np.maximum(origins[:, None] - -leads % self.length, 0)].sum(axis=2)


def decayed_sums(values: Floats, decay: float, lag: int = 1) -> Floats:
    """Along each row, add to each value `decay` times the sum `lag` places before.

    >>> decayed_sums(np.ones((1, 3)), 0.5)
    array([[1.  , 1.5 , 1.75]])
    """
    sums = np.array(values, np.float64, order="C")
    _accumulate(sums, decay, lag)
    return sums


@kernel(**LEAN)
def _accumulate(sums: Floats, decay: float, lag: int) -> None:
    for row in range(sums.shape[0]):
        for t in range(lag, sums.shape[1]):
            sums[row, t] += decay * sums[row, t - lag]


@kernel(**LEAN)
def _smooth(counts: Floats, factors: Floats, rates: Floats, levels: Floats, slopes: Floats) -> None:
    for rule in range(len(rates)):
        rate, slope_rate = rates[rule, 0], rates[rule, 1]
        level = slope = information = misses = cases = 0.0
        for t in range(len(counts)):
            level, slope = max(level + slope, level / 2), slope * _DAMPING
            if counts[t] >= 0 and factors[t] > 0:
                # A quiet phase says little about the level, and ages it as little.
                weight = min(factors[t], 1.0)
                information = 1.0 if rate == 1 else information * (1 - rate) ** weight + weight
                miss = counts[t] / factors[t] - level
                if cases == 0:
                    level += miss
                else:
                    # Huber's clipping: one jump is neither a level nor a trend.
                    usual = misses / cases + 1e-9 if cases >= 3 else np.inf
                    most = np.inf if rate == 1 else _LEVEL_CLIP * usual
                    level += weight / information * max(min(miss, most), -most)
                    most = _SLOPE_CLIP * usual
                    slope += weight * slope_rate * max(min(miss, most), -most)
                    misses = _MEMORY * misses + weight * abs(miss)
                cases = _MEMORY * cases + weight
            levels[rule, t], slopes[rule, t] = level, slope
