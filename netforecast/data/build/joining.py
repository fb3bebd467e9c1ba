"""Joining new rows to a log, without counting any twice."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.arrays import Mask
from netforecast.data.build.parsing import Parsed
from netforecast.data.event_log import ROW_FIELDS, EventLog
from netforecast.data.io.columns import encode_ids, refuse_rows
from netforecast.data.series import GraphSeries
from netforecast.data.zones import Zone, has_zone, offsets_of
from netforecast.errors import DataError


def joined(series: GraphSeries, held: EventLog, parsed: Parsed, overlap: str) -> EventLog:
    """Return a log of the rows held, but for any that are replaced, and then the new ones."""
    new = _in_like_times(held, _with_like_amounts(series, held, parsed), parsed.columns["time"])
    if (held.ends is None) != (new.ends is None):
        raise DataError(
            "Spells can be added only to spells, and events to events. Give until= as when the "
            "series was read."
        )
    held, new = _in_common_codes(held, new)
    if overlap != "add":
        held = held.select(~_replaced(held, new, parsed.columns["time"], overlap == "replace"))
    if held.offsets is not None or new.offsets is not None:
        held, new = (_with_offsets(log) for log in (held, new))
    columns: Any = {
        name: np.concatenate([getattr(held, name), getattr(new, name)])
        for name in ROW_FIELDS
        if getattr(held, name) is not None
    }
    return replace(held, **columns, ends_in_utc=_ends_in_utc(held, new))


def lack_amounts(log: EventLog) -> Mask:
    """Mark the rows, other than loops, whose amount could not be read."""
    assert log.weights is not None
    return ~np.isfinite(log.weights) & ((log.source != log.target) | (len(log.ids) == 2))


def _with_like_amounts(series: GraphSeries, held: EventLog, parsed: Parsed) -> EventLog:
    new = parsed.log
    if new.weights is not None and (bad := lack_amounts(new)).any():
        remedy = "Write a plain number there, or delete the row."
        refuse_rows(parsed.columns["weight"], bad, "no readable number", remedy, unusable=True)
    counted = new.weights is None and new.options.get("weight") == "count"
    if counted and series.weighted and held.whole_until is not None:
        return replace(new, weights=np.ones(len(new)))
    if (held.weights is None, series.weighted) != (
        new.weights is None,
        counted or new.weights is not None,
    ):
        raise DataError(
            f"The series is {'' if series.weighted else 'not '}weighted, and the new events must "
            "be read alike. Give weight= as when the series was read."
        )
    return new


def _in_like_times(held: EventLog, new: EventLog, times: pd.Series) -> EventLog:
    if held.dated != new.dated:
        raise DataError("The new times and the series' must both be dates, or both numbers.")
    if held.in_utc and not new.in_utc and has_zone(times):
        # A few times may all be midnights by chance, and are no dates for that.
        new = replace(new, ticks=new.ticks - offsets_of(times), in_utc=True)
    if held.in_utc not in (None, new.in_utc):
        raise DataError(
            f"The series' times came {'with' if held.in_utc else 'without'} a zone, and the new "
            "ones do not. Write them alike."
        )
    if "zone" in new.options and "zone" not in held.options:
        local = Zone.named(new.options["zone"], new.ticks).local(new.ticks)
        return replace(new, offsets=local - new.ticks)
    return new


def _with_offsets(log: EventLog) -> EventLog:
    return log if log.offsets is not None else replace(log, offsets=np.zeros(len(log), np.int64))


def _ends_in_utc(*logs: EventLog) -> bool:
    kinds = {log.ends_in_utc for log in logs if log.ended is not None and log.ended.any()}
    if len(kinds) > 1:
        raise DataError("Some spells end at times with a zone and some not. Write them alike.")
    return any(kinds)


def _in_common_codes(held: EventLog, new: EventLog) -> tuple[EventLog, EventLog]:
    """Code both logs by one sorted list of ids, typed as if they had come in one table."""
    logs = held.without_unused_ids(), new.without_unused_ids()
    sides = zip(*(log.ids for log in logs), strict=True)
    codes, ids = zip(*(encode_ids(*map(pd.Series, side)) for side in sides), strict=True)
    sources, targets = ([own.astype(np.int32) for own in codes[side]] for side in (0, -1))
    held, new = (
        replace(log, ids=ids, source=source[log.source], target=target[log.target])
        for log, source, target in zip(logs, sources, targets, strict=True)
    )
    return held, new


def _replaced(held: EventLog, new: EventLog, times: pd.Series, replacing: bool) -> Mask:
    """Mark the rows held that new ones replace, and refuse those that may be held already.

    A spell that has not ended is always replaced, since that is how its end becomes known.
    """
    if held.whole_until is not None and (early := new.ticks < held.whole_until).any():
        remedy = "That part of the series kept no rows to compare with. Leave these out by start=."
        refuse_rows(times, early, "a time that the series already covers", remedy)
    recent = np.flatnonzero(held.ticks >= new.ticks.min())
    old_keys, new_keys = (
        pd.MultiIndex.from_arrays([log.source, log.target, log.ticks])
        for log in (held.select(recent), new)
    )
    replaced = np.zeros(len(held), bool)
    if len(recent) == 0:
        return replaced
    replaced[recent] = old_keys.isin(new_keys)
    if replacing:
        return replaced
    ended = np.ones(len(recent), bool) if held.ended is None else held.ended[recent]
    if (twice := new_keys.isin(old_keys[ended])).any():
        remedy = (
            'It would count twice. If the tables overlap, give overlap="replace"; if these are '
            'other events between the same nodes at the same time, overlap="add".'
        )
        refuse_rows(times, twice, "an event that the series already holds", remedy)
    if (late := (new.ticks < held.ticks.max()) & ~new_keys.isin(old_keys)).any():
        remedy = 'If these events are not in the series in another spelling, give overlap="add".'
        refuse_rows(times, late, "a time before the series' latest event", remedy)
    return replaced
