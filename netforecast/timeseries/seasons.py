"""One seasonal index, found in a series of counts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import fdtrc

from netforecast.arrays import Floats, Ints

_LEAST_CYCLES = 2
_FALSE_ALARMS = 0.02


@dataclass(frozen=True, eq=False)
class Season:
    """A factor for each phase of a cycle; their geometric mean is 1."""

    index: Floats = field(default_factory=lambda: np.ones(1))

    @property
    def length(self) -> int:
        """The number of periods in a cycle; 1 where there is no season."""
        return len(self.index)

    def at(self, positions: Ints) -> Floats:
        """Return the factor of each period, counted from the series' first."""
        return self.index[positions % self.length]


def find_season(counts: Floats, positions: Ints, lengths: Sequence[int]) -> Season:
    """Choose among cycle lengths by BIC, keeping one only if it passes an F test.

    The test is on the changes in log counts, so a trend is not taken for a season.
    """
    changes, phases = _changes(counts, positions)
    lengths = [s for s in lengths if len(changes) >= _LEAST_CYCLES * s > _LEAST_CYCLES]
    if not lengths or np.ptp(changes) < 1e-9:
        return Season()
    n = len(changes)
    left = np.array([_unexplained(changes, phases % s) for s in lengths])
    best = int(np.argmin(n * np.log(left) + np.log(n) * np.array(lengths)))
    s = lengths[best]
    ratio = (1 - left[best]) / (s - 1) / (left[best] / (n - s))
    if fdtrc(s - 1, n - s, ratio) * len(lengths) > _FALSE_ALARMS:
        return Season()
    return estimate_season(counts, positions, s)


def estimate_season(counts: Floats, positions: Ints, length: int) -> Season:
    """Average each phase's log ratio to the mean of the cycle around it."""
    if length == 1 or len(counts) < length:
        return Season()
    logs = _logs(counts)
    level = np.convolve(logs, np.ones(length) / length, "valid")
    centres = np.clip(np.arange(len(logs)) - length // 2, 0, len(level) - 1)
    ratios, phases = logs - level[centres], positions % length
    effects = np.array([_trimmed_mean(ratios[phases == phase]) for phase in range(length)])
    return Season(np.exp(effects - effects.mean()))


def _trimmed_mean(values: Floats) -> float:
    """Leave out a quarter at each end, where holidays and outages lie."""
    cut = len(values) // 4
    return float(np.sort(values)[cut : len(values) - cut].mean()) if len(values) else 0.0


def _logs(counts: Floats) -> Floats:
    return np.log(counts + 0.02 * counts.mean() + 0.5)


def _changes(counts: Floats, positions: Ints) -> tuple[Floats, Ints]:
    adjacent = np.diff(positions) == 1
    return np.diff(_logs(counts))[adjacent], positions[1:][adjacent]


def _unexplained(changes: Floats, phases: Ints) -> float:
    """Return the share of the variance that the phases' means leave."""
    means = np.bincount(phases, changes) / np.maximum(np.bincount(phases), 1)
    return max(float(np.var(changes - means[phases]) / np.var(changes)), 1e-12)
