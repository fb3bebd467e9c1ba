"""From spells, with a start and an end, to an event in each period that they overlap."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Ints, Mask
from netforecast.data.build.options import EventOptions
from netforecast.data.build.placement import check_length, spread
from netforecast.data.io.columns import NO_NUMBER, refuse_rows
from netforecast.data.periods import DAY, Clock, NumberClock, are_whole, bins_before, last_moment
from netforecast.data.zones import are_instants
from netforecast.errors import DataError


def events_of_spells(
    onsets: np.ndarray,
    ended: Mask,
    ends: np.ndarray,
    clock: Clock,
    options: EventOptions,
    notes: list[str],
) -> tuple[Ints, np.ndarray, EventOptions]:
    """Return each event's spell and tick, and options that say where the series ends."""
    covers_its_day = not isinstance(clock, NumberClock) and _are_days(ends[ended], options)
    ends = np.where(ended, ends + DAY * covers_its_day, onsets)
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
    return rows, ticks, options


def parse_ends(
    until: pd.Series, onsets: np.ndarray, dated: bool, options: EventOptions
) -> dict[str, Any]:
    """Return the fields of an `EventLog` that tell which spells have ended, and when."""
    text = until.astype("string").fillna("").str.strip()
    ended = ~text.str.fullmatch(f"inf|{NO_NUMBER}", case=False).to_numpy(bool)
    if not ended.any():
        return {"ended": ended, "ends": onsets}
    times = options.parse_times(until[ended])
    if (times.dtype.kind == "M") != dated:
        raise DataError("The starts and the ends of spells must both be dates, or both numbers.")
    known = times.view(np.int64) if dated else times
    ends = onsets.astype(np.result_type(onsets, known))
    ends[ended] = known
    if (early := ends + (DAY - 1) * (dated and _are_days(known, options)) < onsets).any():
        refuse_rows(until, early, "an end before its start", "Correct it.", unusable=True)
    in_utc = dated and are_instants(until[ended], options.unit, options.time_format)
    return {"ended": ended, "ends": ends, "ends_in_utc": in_utc}


def _are_days(ends: np.ndarray, options: EventOptions) -> bool:
    return options.unit is None and not (ends % DAY).any()


def _last_moment(clock: Clock, period: Ints, ticks: np.ndarray) -> Any:
    moment = last_moment(clock.times(np.array([period]))[0], clock.step, are_whole(ticks))
    return moment if isinstance(clock, NumberClock) else str(moment)
