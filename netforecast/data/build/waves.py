"""The waves of a panel: their place in time, and a cohort that is closed."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.data.periods import SHORTEST, parsed_times

Wave = TypeVar("Wave")

_MOST_PERIODS_A_WAVE = 3


def evenly_spaced(
    waves: list[Wave | None], times: Iterable[Any] | None
) -> tuple[list[Wave | None], pd.Index]:
    """Put None at each time that the waves skip, if all gaps are multiples of the shortest.

    >>> evenly_spaced(list("abc"), [1990, 1995, 2005])[0]
    ['a', 'b', None, 'c']
    """
    index = parsed_times(times, len(waves))
    for spelling in _spellings(index) if len(index) > 2 else ():
        ticks = spelling.to_numpy(float) if spelling.dtype.kind in "iuf" else spelling.asi8
        if (shortest := np.diff(ticks).min()) <= 0:
            continue
        steps = (ticks - ticks[0]) / shortest
        places = np.rint(steps).astype(np.int64)
        if not np.allclose(steps, places) or places[-1] >= _MOST_PERIODS_A_WAVE * len(waves):
            continue
        if places[-1] < len(waves):
            break
        nearest = int(np.diff(ticks).argmin())
        is_period = isinstance(spelling, pd.PeriodIndex)
        step = int(shortest) if is_period else spelling[nearest + 1] - spelling[nearest]
        placed, length = dict(zip(places.tolist(), waves, strict=True)), range(places[-1] + 1)
        return [placed.get(t) for t in length], pd.Index([spelling[0] + t * step for t in length])
    return waves, index


def from_the_start(order: Ints, code: Ints, first_seen: Ints) -> tuple[Ints, Ints, Ints]:
    """Turn an `order_of_arrival` into that of a closed cohort, which has all its nodes at once."""
    order, code = np.sort(order), code.copy()
    code[order] = np.arange(len(order))
    return order, code, np.zeros_like(first_seen)


def _spellings(index: pd.Index) -> list[pd.Index]:
    """List the units in which times may be evenly spaced: for dates, years first."""
    if not isinstance(index, pd.DatetimeIndex):
        return [index] if isinstance(index, pd.PeriodIndex) or index.dtype.kind in "iuf" else []
    apart = (index[1:] - index[:-1]).days.min() if index.is_normalized else 0
    periods = [index.to_period(alias) for alias, days in SHORTEST.items() if apart >= days]
    return [*(each for each in periods[::-1] if np.diff(each.asi8).min() == 1), index]
