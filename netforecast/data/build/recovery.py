"""A log for a series that kept none: a slice, a list of graphs, or a file of format 1."""

from typing import Any

import numpy as np
import pandas as pd

from netforecast.data.build.events import cut
from netforecast.data.build.parsing import Parsed
from netforecast.data.event_log import EventLog
from netforecast.data.io.columns import encode_ids
from netforecast.data.io.times import DATES
from netforecast.data.keys import unpack
from netforecast.data.labels import label_index
from netforecast.data.periods import are_whole, last_moment, make_clock, period_edges, period_of
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, warn


def recovered_log(series: GraphSeries) -> EventLog:
    """Make up rows that give these snapshots, and refuse a series that no events can give."""
    if series.absences is None and series.unobserved is None and series.zone is None:
        log = _made_up(series)
        times = pd.Series(log.ticks.view(DATES) if log.dated else log.ticks)
        again = cut(Parsed(log, {"time": times}, None, 0, [])) if len(log) else None
        if again is not None and _same_nodes_and_times(again, series):
            if any(note.startswith("The last period") for note in series.notes):
                warn(
                    "This series did not keep the rows of the partial last period that its reader "
                    "left out. If that period follows it, the new events must hold all of it."
                )
            return log
    raise DataError(
        "This series holds what a table of events cannot say, such as nodes that have had no "
        "edge, nodes that leave, ties that were not observed or a slice's local clock. Read it "
        "again, with the new data among the old."
    )


def _same_nodes_and_times(again: GraphSeries, series: GraphSeries) -> bool:
    return (
        again.times.equals(series.times)
        and again.labels.tolist() == series.labels.tolist()
        and np.array_equal(again.first_seen, series.first_seen)
    )


def _made_up(series: GraphSeries) -> EventLog:
    """Put all of a pair's events in a period at the time of its last, with the amount on one."""
    records, edges = series.records, period_edges(series.times, series.step)
    dated = isinstance(series.times, pd.PeriodIndex | pd.DatetimeIndex)
    offsets = (
        np.where(records.lateness == 0.5, 0, records.lateness) * np.diff(edges)[records.snapshot]
    )
    if dated or (are_whole(edges) and np.allclose(offsets, offsets.round(), rtol=0)):
        offsets = offsets.round().astype(np.int64)
    rows = np.repeat(np.arange(len(offsets)), records.counts.astype(np.int64))
    is_first = np.diff(rows, prepend=-1) > 0
    source, target, ids = _ends(series)
    ticks = (edges[records.snapshot] + offsets)[rows]
    return EventLog(
        _options(series, are_whole(ticks)),
        ids,
        source[rows],
        target[rows],
        ticks,
        dated,
        in_utc=None,
        weights=None if records.weights is None else records.weights[rows] * is_first,
        nodes=_table(series, series.attributes, ["node"]),
        pairs=_table(series, series.pair_attributes, ["source", "target"]),
        whole_until=edges[-1],
    )


def _ends(series: GraphSeries) -> tuple[Any, Any, tuple[pd.Index, ...]]:
    """Return each record's source and target among the sorted ids, and those ids."""
    ends, code, ids = np.array(unpack(series.records.pairs)), np.zeros(series.n_nodes, np.int32), []
    if series.sides is None:
        (code,), own = encode_ids(pd.Series(series.labels))
        return code[ends[0]], code[ends[1]], (own,)
    for side in (0, 1):
        nodes = np.flatnonzero(series.sides == side)
        (code[nodes],), own = encode_ids(pd.Series(label_index(x[1] for x in series.labels[nodes])))
        ids.append(own)
    source, target = code[np.where(series.sides[ends[0]] == 0, ends, ends[::-1])]
    return source, target, tuple(ids)


def _options(series: GraphSeries, whole: bool) -> dict[str, Any]:
    times, step = series.times, series.step
    end = last_moment(times[-1], step, whole)
    options = {name: getattr(series, name) for name in ("cumulative", "directed", "bipartite")}
    options |= {"period": step, "start": times[0], "end": end, "missing": [*times[series.missing]]}
    if isinstance(times, pd.PeriodIndex):
        options |= {"period": period_of(make_clock(times.freqstr, dated=True))}
    elif isinstance(times, pd.DatetimeIndex):
        options |= {"zone": "UTC", "end": str(end)}
    return options


def _table(series: GraphSeries, table: pd.DataFrame | None, keys: list[str]) -> Any:
    """Turn attributes back into the table that would give them."""
    if table is None:
        return None
    since, codes = (table.index.get_level_values(level).to_numpy() for level in (0, 1))
    since = since.clip(0)
    latest = ~pd.MultiIndex.from_arrays([since, codes]).duplicated(keep="last")
    ends = unpack(codes[latest])[-len(keys) :]
    columns = {key: series.labels[end] for key, end in zip(keys, ends, strict=True)}
    if since.any():
        times = pd.Index([series.times[0] + t * series.step for t in range(since.max() + 1)])
        columns["time"] = getattr(times, "start_time", times)[since[latest]]
    return table[latest].reset_index(drop=True).assign(**columns)
