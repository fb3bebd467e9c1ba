"""From a table of events, spells or groups to a log of ids, ticks and amounts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from netforecast.arrays import Mask
from netforecast.data.build.groups import events_of_groups
from netforecast.data.build.options import EventOptions
from netforecast.data.build.placed_events import repeated_rows
from netforecast.data.build.spells import parse_ends
from netforecast.data.build.wide import events_of_periods, period_columns
from netforecast.data.event_log import EventLog
from netforecast.data.io.columns import (
    UnusableRows,
    convention_of,
    encode_ids,
    find_column,
    matching_columns,
    numbers_or_nan,
    unused_columns,
)
from netforecast.data.io.times import refuse_packed_dates
from netforecast.data.labels import SIDES
from netforecast.data.periods import is_within_days, make_clock, period_of
from netforecast.data.zones import are_instants, has_zone, name_of_zone, offsets_of
from netforecast.errors import DataError, OptionError, warn

Result = TypeVar("Result")
Retyping = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Parsed:
    """A log, and what is needed to tell the user about its rows.

    Attributes
    ----------
    columns : by role, with a cell for each row of the log.
    table : the rows as they were given, if their repeats are still to be counted.
    repeats : otherwise, their number.
    """

    log: EventLog
    columns: Mapping[str, pd.Series]
    table: pd.DataFrame | None
    repeats: int
    notes: list[str]

    def select(self, rows: Mask) -> "Parsed":
        """Keep some rows."""
        columns = {role: column[rows] for role, column in self.columns.items()}
        return replace(self, log=self.log.select(rows), columns=columns, table=None)


def with_parsed(
    table: pd.DataFrame, options: EventOptions, retyped: Retyping, use: Callable[[Parsed], Result]
) -> Result:
    """Parse a table and use it, again without its unusable rows if the options allow that.

    `retyped` types a file's rows anew once some are left out, such as a "Total" among integer ids.
    """
    if not isinstance(table, pd.DataFrame):
        raise DataError(
            f"Events come as a pandas DataFrame, not a {type(table).__name__}. "
            "For a file use read_series, and for graphs GraphSeries.from_graphs."
        )
    if options.unusable == "drop" and not table.index.is_unique:
        table = table.reset_index(drop=True)
    notes: list[str] = []
    while True:
        try:
            return use(_parse(table, options, notes))
        except UnusableRows as error:
            usable = ~table.index.isin(error.rows)
            if not usable.any():
                raise
            if options.unusable != "drop":
                raise DataError(f'{error} Give unusable="drop" to leave such rows out.') from error
            notes.append(f"{(~usable).sum():,} unusable rows were left out: {error.cause}.")
            warn(notes[-1])
            table = retyped(table[usable])


def _parse(table: pd.DataFrame, options: EventOptions, dropped: list[str]) -> Parsed:
    if table.empty:
        raise DataError("The table has no rows. It needs one for each event.")
    periods = period_columns(table, options)
    columns = _find_columns(table, options, bool(periods))
    table = _without_row_names(table, columns)
    notes = [*dropped, *unused_columns(table, [*columns.values(), *periods])]
    # The events of one row are alike, so rows that give several are compared beforehand.
    is_spread = bool(periods or {"members", "until"} & columns.keys())
    repeats, drops = 0, options.duplicates == "drop"
    if is_spread or drops:
        repeated = repeated_rows(table)
        repeats = int(repeated.sum())
        if repeats and drops:
            columns = {role: column[~repeated] for role, column in columns.items()}
            periods = [column[~repeated] for column in periods]
    if periods:
        columns, options = events_of_periods(columns, periods, options, notes)
    if "members" in columns:
        columns = events_of_groups(columns, options, notes)
    log = _log(columns, options)
    return Parsed(log, columns, None if is_spread or drops else table, repeats, notes)


def _log(columns: Mapping[str, pd.Series], options: EventOptions) -> EventLog:
    pa.default_memory_pool().release_unused()  # NumPy cannot reuse what Arrow has freed.
    column = columns["time"]
    times = options.parse_times(column)
    dated = times.dtype.kind == "M"
    clock = make_clock(options.period, dated, options.unit)
    if not dated:
        refuse_packed_dates(column, times, clock.step)
    # The log outlives the table, which its owner may change.
    ticks = times.view(np.int64).copy() if dated else times.copy()
    in_utc = dated and are_instants(column, options.unit, options.time_format)
    found: dict[str, Any] = {}
    if options.zone is not None and not dated:
        raise OptionError('zone= needs dates, or Unix times with unit="s" or unit="ms".')
    if options.zone is None and is_within_days(clock) and has_zone(column):
        options = replace(options, zone=name_of_zone(column))
        if options.zone is None and (offsets := offsets_of(column)).any():
            found["offsets"] = offsets
    if "until" in columns:
        found |= parse_ends(columns["until"], ticks, dated, options)
    if "weight" in columns:
        found["weights"] = numbers_or_nan(columns["weight"], options.decimal).astype(np.float64)
    sides = [[side] for side in SIDES] if options.bipartite else [SIDES]
    encoded = [encode_ids(*(columns[side] for side in group)) for group in sides]
    source, target = (codes.astype(np.int32) for each, _ in encoded for codes in each)
    pa.default_memory_pool().release_unused()
    decimal = None if options.decimal == ".," else options.decimal  # A file left it open.
    given = replace(options, period=period_of(clock), decimal=decimal).given()
    return EventLog(
        given, tuple(ids for _, ids in encoded), source, target, ticks, dated, in_utc, **found
    )


def _find_columns(table: pd.DataFrame, options: EventOptions, wide: bool) -> dict[str, pd.Series]:
    roles = list(SIDES)
    if options.members is not None:
        roles = ["source"] * (options.source is not None) + ["members"]
    if not wide:
        roles += ["time"] + ["weight"] * (options.weight not in (None, "count"))
    if options.until is not None or "until" in convention_of(table.columns):
        roles.append("until")
    columns = {role: find_column(table, role, getattr(options, role)) for role in roles}
    if options.weight == "count" and (counts := matching_columns(table.columns, "count")):
        raise DataError(
            f'weight="count" could count the rows or sum the column {counts[0]!r}. To sum it, give '
            f'its number, weight="{list(table).index(counts[0]) + 1}"; to count rows, rename it.'
        )
    if len({column.name for column in columns.values()}) < len(columns):
        used = ", ".join(f"{role}={column.name!r}" for role, column in columns.items())
        raise OptionError(f"One column cannot play two roles: {used}.")
    return columns


def _without_row_names(table: pd.DataFrame, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
    """Drop the nameless first column that R and pandas write, which would hide repeated rows."""
    name = table.columns[0]
    nameless = name == "Unnamed: 0" or (name == "1" and "2" not in table)
    unused = all(column.name != name for column in columns.values())
    return table.iloc[:, 1:] if nameless and unused else table
