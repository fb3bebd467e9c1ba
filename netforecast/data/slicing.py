"""Cutting a shorter series out of a series, by position or by time."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from netforecast.data.keys import unpack
from netforecast.data.periods import positions_between
from netforecast.errors import DataError

if TYPE_CHECKING:
    from netforecast.data.series import GraphSeries


def by_position(series: GraphSeries, positions: range) -> GraphSeries:
    """Keep some snapshots in a row, and nothing that was learnt after them, unless known before."""
    start, stop = positions.start, positions.stop
    if positions.step != 1:
        raise DataError("A slice of a series cannot skip snapshots; use a longer period.")
    if start >= stop:
        raise DataError(
            f"That slice holds no snapshot: the series has {len(series)}, "
            f"from {series.times[0]} to {series.times[-1]}."
        )
    n = series.known_at(stop - 1)
    absences = series.absences
    if absences is not None:
        absences = absences[(absences >= start << 32) & (absences < stop << 32)] - (start << 32)
    if series.cumulative and start > 0:
        records = series.records.between(0, stop).merged_through(start)
    else:
        records = series.records.between(start, stop)
    return replace(
        series,
        times=series.times[start:stop],
        labels=series.labels[:n],
        first_seen=np.maximum(series.first_seen[:n] - start, 0),
        records=records,
        missing=series.missing[start:stop],
        sides=None if series.sides is None else series.sides[:n],
        absences=absences,
        attributes=_cut(series, series.attributes, positions),
        pair_attributes=_cut(series, series.pair_attributes, positions),
        unobserved=None if series.unobserved is None else series.unobserved.between(start, stop),
        log=None,
        partial_first=series.partial_first and start == 0,
        notes=series.notes if stop - start == len(series) else tuple(map(_of_whole, series.notes)),
    )


def _cut(series: GraphSeries, table: pd.DataFrame | None, positions: range) -> pd.DataFrame | None:
    """Keep the rows of the nodes seen by the end; of later rows, only what is known in advance."""
    if table is None:
        return None
    since, keys = (table.index.get_level_values(level).to_numpy(np.int64) for level in (0, 1))
    index = pd.MultiIndex.from_arrays([since - positions.start, keys], names=table.index.names)
    # A node's code unpacks as the pair (0, code).
    seen = np.maximum(*unpack(keys)) < series.known_at(positions.stop - 1)
    table, past, known = (
        table.set_axis(index),
        since < positions.stop,
        table.columns.isin(series.known),
    )
    kept = table.where(past[:, None] | known)[seen] if known.any() else table[seen & past]
    return without_unused_categories(kept)


def without_unused_categories(table: pd.DataFrame) -> pd.DataFrame:
    """Drop the categories that only rows left out had, since a column's type would keep them."""
    table = table.copy(deep=False)
    for name in table.select_dtypes("category"):
        table[name] = table[name].cat.remove_unused_categories()
    return table


def _of_whole(note: str) -> str:
    """Keep a count that the reader made from passing for the slice's own."""
    return f"In the whole input, {note}" if note[:1].isdigit() else note


@dataclass(frozen=True)
class ByTime:
    """What `GraphSeries.loc` returns."""

    series: GraphSeries

    def __getitem__(self, key: Any) -> Any:
        series = self.series
        first, last = (key.start, key.stop) if isinstance(key, slice) else (key, key)
        positions = positions_between(series.times, series.step, first, last, series.zone)
        if isinstance(key, slice):
            return series[positions.start : positions.stop : key.step]
        selected = series[positions]
        return selected[0] if len(selected) == 1 else selected
