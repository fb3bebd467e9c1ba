"""From a table with a column of amounts for each period to a row for each event."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from netforecast.data.build.options import EventOptions
from netforecast.data.io.columns import NO_NUMBER, VALUE, matching_columns, parse_numbers
from netforecast.errors import DataError


def period_columns(table: pd.DataFrame, options: EventOptions) -> list[pd.Series]:
    """Return the columns that are named by times, if there are several and no column of times."""
    if options.time is not None or matching_columns(table.columns, "time"):
        return []
    # A file's nameless columns are called by their numbers.
    periods = [
        column
        for number, (name, column) in enumerate(table.items(), 1)
        if VALUE.fullmatch(_time_in(name)) and name != str(number)
    ]
    return periods if len(periods) > 1 else []


def events_of_periods(
    columns: dict[str, pd.Series], periods: list[pd.Series], options: EventOptions, notes: list[str]
) -> tuple[dict[str, pd.Series], EventOptions]:
    """Return an event for each cell that is neither blank nor 0, and the options to read them."""
    names = pd.Series([_time_in(column.name) for column in periods], name="header")
    times = options.parse_times(names.set_axis(names.index + 1).rename_axis("period column"))
    amounts = np.full((len(periods), len(periods[0])), np.nan)
    for row, column in zip(amounts, periods, strict=True):
        text = column.astype("string").fillna("").str.strip()
        given = ~text.str.fullmatch(NO_NUMBER, case=False).to_numpy(bool)
        row[given] = parse_numbers(column[given], options.decimal)
    which, rows = np.nonzero(np.nan_to_num(amounts))
    if len(rows) == 0:
        raise DataError("The columns of the periods hold nothing but zeros and blanks.")
    notes.append(
        f"The columns {names.iloc[0]} to {names.iloc[-1]} are periods. Their "
        f"{np.sum(amounts == 0):,} zeros and {np.isnan(amounts).sum():,} blanks are no edges."
    )
    events = {role: column.iloc[rows] for role, column in columns.items()}
    index = periods[0].index[rows]
    events["time"] = pd.Series(times[which], index, name="time")
    if options.weight != "count":
        events["weight"] = pd.Series(amounts[which, rows], index, name="weight")
    first, last = pd.Index(times).sort_values()[[0, -1]]
    return events, replace(
        options,
        start=first if options.start is None else options.start,
        end=last if options.end is None else options.end,
    )


def _time_in(name: object) -> str:
    """Take off the letter that R and Stata put before a year."""
    return re.sub(r"^[XxYy](?=\d{4})", "", str(name))
