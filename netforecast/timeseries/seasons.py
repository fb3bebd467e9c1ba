"""The cycles in a series of counts, and their index. NaN marks a period that was not observed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import fdtrc

from netforecast.arrays import Floats, Ints

_FALSE_ALARMS = 0.02
_LEAST_FREEDOM = 4
_DAYS_A_WEEK = 7
_MOST_CYCLES = 12
_FEW_LENGTHS = 4


@dataclass(frozen=True, eq=False)
class Season:
    """Cycles, each a multiple of the one before, and a factor for each phase of the longest.

    The factors have a mean of 1, and are 0 in a phase where nothing ever happens.
    """

    cycles: tuple[int, ...] = ()
    index: Floats = field(default_factory=lambda: np.ones(1))

    @property
    def length(self) -> int:
        """The number of periods in the longest cycle; 1 where there is no season."""
        return len(self.index)

    def at(self, positions: Ints | int) -> Floats:
        """Return the factor of each period, counted from the series' first."""
        return self.index[np.asarray(positions) % self.length]


def find_cycles(counts: Floats, lengths: Sequence[int]) -> tuple[int, ...]:
    """Choose a cycle by BIC and keep it if it passes an F test; then try seven times that too.

    The tests are on the changes in the counts' square roots, so a trend is not taken for a season.

    >>> hours = np.arange(24 * 21)
    >>> rate = 100 * (hours % 24 >= 9) * (hours % 168 < 120)
    >>> find_cycles(np.random.default_rng(0).poisson(rate), [24, 168])
    (24, 168)
    """
    changes = np.diff(np.sqrt(counts))
    times = np.flatnonzero(np.isfinite(changes))[-_MOST_CYCLES * max(lengths, default=1) :]
    changes, n = changes[times], len(times)
    # Where no calendar singles out a few lengths, a cycle must have come round twice.
    blind = len(lengths) > _FEW_LENGTHS
    tried = [s for s in lengths if n >= s + max(_LEAST_FREEDOM, s * blind)]
    if not tried or np.ptp(changes) < 1e-9:
        return ()

    def left(length: int) -> float:
        phases = times % length
        means = np.bincount(phases, changes) / np.maximum(np.bincount(phases), 1)
        residuals = changes - means[phases]
        return max(float(residuals @ residuals), 1e-12 * float(changes @ changes))

    def improves(longer: int, shorter: int, tests: int = 1) -> bool:
        if n < longer + _LEAST_FREEDOM:
            return False
        ratio = (left(shorter) / left(longer) - 1) * (n - longer) / (longer - shorter)
        return bool(fdtrc(longer - shorter, n - longer, max(ratio, 0)) * tests < _FALSE_ALARMS)

    best = min(tried, key=lambda s: n * np.log(left(s)) + np.log(n) * s)
    if not improves(best, 1, len(tried)):
        return ()
    day, rest = divmod(best, _DAYS_A_WEEK)
    if day in lengths and not rest and improves(day, 1):
        return day, best
    week = _DAYS_A_WEEK * best
    return (best, week) if (blind or week in lengths) and improves(week, best) else (best,)


def estimate_season(counts: Floats, cycles: tuple[int, ...]) -> Season:
    """Average each phase's ratio to the mean of the cycle around it, leaving out the extremes.

    A phase that was never observed takes its factor from the next shorter cycle, or 1.
    """
    index = np.ones(1)
    for length in cycles:
        index = np.resize(index, length)
        times = np.arange(len(counts))[-_MOST_CYCLES * length :]
        values, seen = np.nan_to_num(counts[times]), np.isfinite(counts[times])
        window = np.ones(min(length, len(times)))
        centres = np.clip(np.arange(len(times)) - length // 2, 0, len(times) - len(window))
        # The second round allows for the phases that a gap takes out of a cycle.
        for _ in range(1 + (not seen.all())):
            total, exposure = (
                np.convolve(part, window, "valid")[centres]
                for part in (values, seen * index[times % length])
            )
            ratios = np.full(-(-len(counts) // length) * length, np.nan)
            usable = seen & (total > 0)
            ratios[times[usable]] = (values * exposure)[usable] / total[usable]
            index = _trimmed_means(ratios.reshape(-1, length)[-_MOST_CYCLES - 1 :], index)
        index = index / index.mean() if index.any() else np.ones(length)
    return Season(cycles, index)


def _trimmed_means(table: Floats, default: Floats) -> Floats:
    """Average each column without a quarter at each end, where holidays and outages lie."""
    count, rank = np.isfinite(table).sum(axis=0), np.arange(len(table))[:, None]
    cut = (count + 1) // 4
    kept = (rank >= cut) & (rank < count - cut)
    sums = np.sort(table, axis=0).sum(axis=0, where=kept)
    return np.where(count > 0, sums / np.maximum(kept.sum(axis=0), 1), default)
