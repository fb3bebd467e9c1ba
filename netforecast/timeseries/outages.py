"""Periods whose counts are so low that the rest of the series makes them incredible."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from netforecast.arrays import Floats, Ints, Mask
from netforecast.timeseries.seasons import Season

_COLLAPSED = 2 / 3
_DEVIATIONS = 8
_RECENT, _MEMORY = 5, 15
_LEAST_BEFORE = 3
_QUIET = 0.02  # A phase with a lower factor is expected to be empty.
_LONGEST_TRICKLE = 3
_POISSON_SD = 0.5  # of a count's square root


def find_outages(counts: Floats, season: Season, kinds: Ints) -> Mask:
    """Mark the runs of collapsed periods, a run at the very end included.

    A run starts with a count under two thirds of its expectation, which is the lesser of the last
    count and the median of the last five, seasonally adjusted. Its square root must lie eight
    robust standard deviations below that, and it must be lower than any of the last fifteen. The
    run lasts while the counts stay under two thirds. With events in more than three periods it is
    a real change.

    Parameters
    ----------
    counts : NaN where a period was not observed.
    kinds : a run is judged only if a period of its first one's kind, such as a Sunday, came before.

    Examples
    --------
    >>> counts = np.array([400, 410, 395, 405, 0, 398, 402, 30.0])
    >>> np.flatnonzero(find_outages(counts, Season(), np.zeros(8, int)))
    array([4, 7])
    """
    outages, factors = np.zeros(len(counts), bool), season.at(np.arange(len(counts)))
    times = np.flatnonzero(np.isfinite(counts) & (factors > _QUIET))
    if len(times) <= _LEAST_BEFORE:
        return outages
    values, adjusted = counts[times], counts[times] / factors[times]
    padded = np.r_[np.full(_RECENT, adjusted[0]), adjusted[:-1]]
    highest = sliding_window_view(padded, _RECENT).max(axis=1) * factors[times]
    suspects = (values < _COLLAPSED * highest) & (_gap(highest, values) > _DEVIATIONS * _POISSON_SD)
    sound = np.ones(len(times), bool)
    for start in np.flatnonzero(suspects):
        before = np.flatnonzero(sound[:start])[-_MEMORY:]
        if not sound[start] or len(before) < _LEAST_BEFORE:
            continue
        if adjusted[start] >= adjusted[before].min():
            continue
        level = min(np.median(adjusted[before[-_RECENT:]]), adjusted[before[-1]])
        changes = np.diff(np.sqrt(adjusted[before])) * np.sqrt(factors[times[before[1:]]])
        # The median change of a normal series is about its standard deviation.
        spread = max(np.median(np.abs(changes)), _POISSON_SD)
        # Few changes, or an index fitted to few cycles, understate it.
        spread *= 1 + 3 / len(changes) + 2 * (season.length - 1) / times[start]
        low = np.r_[adjusted[start:] < _COLLAPSED * level, False]
        run = slice(start, start + int(low.argmin()))
        sound[run] = not (
            _gap(level * factors[times[start]], values[start]) > _DEVIATIONS * spread
            and np.count_nonzero(values[run]) <= _LONGEST_TRICKLE
            and kinds[times[start]] in kinds[times[:start]]
        )
    outages[times[~sound]] = True
    return outages


def _gap(expected: Floats, actual: Floats) -> Floats:
    return np.sqrt(expected) - np.sqrt(actual)
