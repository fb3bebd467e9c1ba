"""Covariates of pairs, from a table, and the values of any covariate that are known in advance."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from netforecast.data.build.attributes import (
    PLAIN,
    blank_as_missing,
    node_codes,
    plain_times,
    read_attribute_file,
    rows_by_time,
    with_node_table,
)
from netforecast.data.build.options import EventOptions
from netforecast.data.io.cells import typed_attribute
from netforecast.data.io.columns import find_column, matching_columns
from netforecast.data.io.files import File, locate, reading
from netforecast.data.io.roles import as_edges
from netforecast.data.labels import SIDES
from netforecast.data.series import GraphSeries
from netforecast.errors import DataError, OptionError, check_choice, warn


@dataclass(frozen=True)
class PairTable:
    """A table of covariates of pairs, with its file if it had one."""

    frame: pd.DataFrame
    file: File | None = None

    @classmethod
    def of(cls, pairs: Any, options: Mapping[str, Any]) -> "PairTable | None":
        """Take what `pairs=` was given, reading a file in the spelling that the options give."""
        if pairs is None or isinstance(pairs, cls):
            return pairs
        if isinstance(pairs, pd.DataFrame):
            return cls(pairs.reset_index(drop=True))
        table = read_attribute_file("pairs", pairs, SIDES, options)
        with reading(locate(pairs)):
            keys = _key_columns(table.frame, options)
            ends = dict(zip(SIDES, keys, strict=False))
            table = as_edges(table, ends | {"bipartite": options.get("bipartite")})
            typed = {
                name: typed_attribute(table.frame[name], table.decimal)
                for name in table.untyped
                if name not in keys
            }
        return cls(table.frame.assign(**typed), locate(pairs))

    def plain(self, options: EventOptions) -> pd.DataFrame:
        """Return the table with its keys under their usual names, so that others can join it."""
        keys = _key_columns(self.frame, vars(options))
        frame = self.frame.rename(columns=dict(zip(keys, (*SIDES, "time"), strict=False)))
        frame = frame.reset_index(drop=True)
        return frame.assign(time=plain_times(frame["time"], options)) if keys[2:] else frame


def with_pair_table(series: GraphSeries, pairs: Any, options: EventOptions = PLAIN) -> GraphSeries:
    """Give a series the covariates in a table with a row for each pair, or each pair and time."""
    if (given := PairTable.of(pairs, vars(options) | {"bipartite": series.bipartite})) is None:
        return series
    with reading(given.file or "pairs"):
        table, notes = _pair_attributes(series, given.frame, options)
    return replace(series, pair_attributes=table, notes=(*series.notes, *notes))


def with_future(series: GraphSeries, h: int, nodes: Any, pairs: Any) -> GraphSeries:
    """Add the values that covariates will have up to h periods ahead, and declare them known."""
    times = series.times[-1:].append(pd.Index([series.time_after(k + 1) for k in range(h)]))
    # The last observed period comes first, and gathers any rows that are not of the future.
    ahead = replace(series, times=times, attributes=None, pair_attributes=None)
    ahead = with_pair_table(with_node_table(ahead, nodes), pairs)
    tables = {}
    for field, option in ("attributes", "nodes"), ("pair_attributes", "pairs"):
        if (given := getattr(ahead, field)) is not None:
            tables[field] = _continued(getattr(series, field), given, len(series), option)
    names = [name for field in tables for name in getattr(ahead, field)]
    return known_in_advance(replace(series, **tables), names)  # type: ignore[arg-type]


def known_in_advance(series: GraphSeries, names: Iterable[Hashable]) -> GraphSeries:
    """Declare covariates whose later values models may use, and slices keep."""
    names = [names] if isinstance(names, str) else list(names)
    tables = series.attributes, series.pair_attributes
    columns = [name for table in tables if table is not None for name in table]
    if names and not columns:
        raise OptionError("The series has no covariates. Read it with nodes= or pairs=.")
    for name in names:
        check_choice("covariate", name, columns)
    return replace(series, known=tuple(dict.fromkeys([*series.known, *names]))) if names else series


def _continued(
    own: pd.DataFrame | None, given: pd.DataFrame, end: int, option: str
) -> pd.DataFrame:
    """Append future rows to a table. What they leave blank keeps its last value."""
    if own is None or len(given.columns.difference(own.columns, sort=False)):
        new = [name for name in given if own is None or name not in own]
        raise DataError(
            f"The series has no past values of {', '.join(map(repr, new))} to learn an effect "
            f"from. Read it with {option}= too."
        )
    for name in given:
        if (
            own[name].dtype.kind in "biuf"
            and given[name].dropna().infer_objects().dtype.kind == "O"
        ):
            raise DataError(f"{name!r} holds numbers in the series, but not in {option}=.")
    since, keys = (given.index.get_level_values(level).to_numpy() for level in (0, 1))
    # A row without a time, or of a time gone by, holds from the first period forecast.
    index = pd.MultiIndex.from_arrays([end - 1 + since.clip(1), keys], names=own.index.names)
    future = given.set_axis(index)[~index.duplicated(keep="last")]
    past = own[own.index.get_level_values(0) < end]
    later = pd.concat([own[len(past) :], future]).sort_index(level=0, sort_remaining=False)
    filled = pd.concat([past, later]).groupby(level=1).ffill()[len(past) :]
    return pd.concat([past, filled[~filled.index.duplicated(keep="last")]])


def _key_columns(table: pd.DataFrame, options: Mapping[str, Any]) -> list[Hashable]:
    """Name the columns of sources, of targets and of any times: the events' own, or usual ones."""
    if table.empty:
        raise DataError("The table is empty. It needs rows of source, target and covariates.")
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise DataError(f"Two columns are called {twice!r}. Rename one.")
    named = {role: options[role] for role in (*SIDES, "time") if options.get(role) in table}
    dated = "time" in named or matching_columns(table.columns, "time")
    roles = (*SIDES, "time") if dated else SIDES
    return [find_column(table, role, named.get(role)).name for role in roles]


def _pair_attributes(
    series: GraphSeries, table: pd.DataFrame, options: EventOptions
) -> tuple[pd.DataFrame, list[str]]:
    keys = _key_columns(table, vars(options))
    ids, times = [table[name] for name in keys[:2]], table[keys[2]] if keys[2:] else None
    source, target = (
        node_codes(series, end, pd.Series(side, end.index))
        for end, side in zip(ids, SIDES, strict=True)
    )
    usable = (source >= 0) & (target >= 0) & (source != target)
    if not usable.any():
        raise DataError(
            f"No row joins two of the series' nodes, such as {series.labels[:3].tolist()}."
        )
    values = pd.DataFrame({c: blank_as_missing(table[c]) for c in table if c not in keys})
    values = values.reset_index(drop=True)
    if values.columns.empty:
        raise DataError("The table has no column of covariates, such as a distance.")
    pairs = np.where(usable, series.pair(source, target), -1)
    attributes, notes = rows_by_time(series, "pair", pairs, ids[0], times, values, options)
    if not usable.all():
        example = tuple(end[~usable].tolist()[0] for end in ids)
        notes.append(
            f"{(~usable).sum():,} rows of the pair table, such as {example}, are loops or name a "
            "node that is in no snapshot, and were left out."
        )
        warn(notes[-1])
    return attributes.rename_axis(["snapshot", "pair"]), notes
