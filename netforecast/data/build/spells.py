"""From spells, with a start and an end, to an event in each period that they overlap."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints
from netforecast.data.build.options import EventOptions
from netforecast.data.build.placement import check_length, spread
from netforecast.data.io.columns import NO_NUMBER, refuse_rows
from netforecast.data.periods import DAY, Clock, NumberClock, are_whole, bins_before, last_moment
from netforecast.errors import DataError


def events_of_spells(
    columns: dict[str, pd.Series],
    onsets: np.ndarray,
    clock: Clock,
    options: EventOptions,
    notes: list[str],
) -> tuple[dict[str, pd.Series], np.ndarray, EventOptions]:
    """Return the events' columns, their ticks, and options that say where the series ends."""
    ended, ends = _ends(columns["until"], onsets, clock, options)
    first = clock.bins(onsets)
    last = np.maximum(first, bins_before(clock, ends))
    if options.end is None:
        final, inside = last.max(), np.ones(len(onsets), bool)
    else:
        closing = clock.span(options.end, "end")[1]
        final, inside = bins_before(clock, np.array([closing]))[0], onsets < closing
    last = np.where(ended, np.minimum(last, final), final)
    if options.start is not None:
        opening = clock.span(options.start, "start")[0]
        inside &= ~ended | (ends > opening) | (onsets >= opening)
        onsets = np.maximum(onsets, opening)
        first = clock.bins(onsets)
    if not inside.any():
        raise DataError(f"No spell lies between start={options.start!r} and end={options.end!r}.")
    check_length(int(final - first[inside].min()) + 1)
    rows, offsets = spread(np.where(inside, last - first + 1, 0).clip(0))
    ticks = np.maximum(onsets[rows], clock.starts(first[rows] + offsets))
    notes.append(f"{inside.sum():,} spells give an event in each period that they overlap.")
    if not inside.all():
        notes.append(f"{(~inside).sum():,} spells before start= or after end= were left out.")
    if options.end is None:  # Spells leave no closing silence by which to judge the last period.
        options = replace(options, end=_last_moment(clock, final, ticks))
    return {role: column.iloc[rows] for role, column in columns.items()}, ticks, options


def _ends(until: pd.Series, onsets: np.ndarray, clock: Clock, options: EventOptions) -> Any:
    """Tell which spells have ended, and before which tick; for the others, give their onset."""
    text = until.astype("string").fillna("").str.strip()
    ended = ~text.str.fullmatch(f"inf|{NO_NUMBER}", case=False).to_numpy(bool)
    if not ended.any():
        return ended, onsets
    times = options.parse_times(until[ended])
    if (dated := times.dtype.kind == "M") == isinstance(clock, NumberClock):
        raise DataError("The starts and the ends of spells must both be dates, or both numbers.")
    known = times.view(np.int64) if dated else times
    ends = onsets.astype(np.result_type(onsets, known))
    ends[ended] = known
    are_dates = dated and options.unit is None and not (known % DAY).any()
    if (early := ends + (DAY - 1) * are_dates < onsets).any():
        refuse_rows(until, early, "an end before its start", "Correct it.", unusable=True)
    ends[ended] += DAY * are_dates  # A date covers its day.
    return ended, ends


def _last_moment(clock: Clock, period: Ints, ticks: np.ndarray) -> Any:
    moment = last_moment(clock.times(np.array([period]))[0], clock.step, are_whole(ticks))
    return moment if isinstance(clock, NumberClock) else str(moment)
