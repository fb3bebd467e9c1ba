"""From groups, such as the authors of a paper, to an event for each pair."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype, is_list_like

from netforecast.data.build.options import EventOptions
from netforecast.data.build.placement import spread
from netforecast.data.io.cells import TEXT, as_integers
from netforecast.data.io.columns import refuse_rows, row_name
from netforecast.errors import DataError, OptionError, warn


def events_of_groups(
    columns: dict[str, pd.Series], options: EventOptions, notes: list[str]
) -> dict[str, pd.Series]:
    """Link each two members or, given a source, that to each member."""
    lists = columns["members"]
    groups = [_members(cell, options.member_sep or ";") for cell in lists.tolist()]
    sizes = np.fromiter(map(len, groups), np.int64)
    if not sizes.all():
        refuse_rows(lists, sizes == 0, "no member", "Fill it in, or delete the row.", unusable=True)
    if (large := sizes > options.max_size).all():
        raise DataError(f"Every group is larger than allowed. Give max_size={sizes.max()}.")
    if large.any():
        notes.append(
            f"{large.sum():,} groups of over {options.max_size:,} members, as in "
            f"{row_name(lists, int(large.argmax()))}, were left out. "
            f"Give max_size={sizes.max()} to keep all."
        )
        warn(notes[-1])
    sizes[large] = 0
    ids = _typed(
        [member for group, size in zip(groups, sizes, strict=True) for member in group[:size]]
    )
    rows, place = spread(sizes)
    if "source" in columns:
        ends = {"target": np.arange(len(rows))}
    elif options.directed or options.bipartite:
        raise OptionError("Members are linked both ways. Name a column to link from with source=.")
    else:
        # A lone member is paired with itself, so that its time still counts among the periods.
        alone = sizes[rows] == 1
        first, later = spread(sizes[rows] - place - 1 + alone)
        ends, rows = {"source": first, "target": first + later + ~alone[first]}, rows[first]
    events = {role: column.iloc[rows] for role, column in columns.items()}
    index = events["members"].index
    return events | {s: ids.iloc[end].set_axis(index).rename(lists.name) for s, end in ends.items()}


def _members(cell: Any, sep: str) -> list[Any]:
    if isinstance(cell, str):
        cell = [part.strip() for part in cell.split(sep)]
    listed = cell if is_list_like(cell) else [cell]
    return list(dict.fromkeys(x for x in listed if pd.isna(x) is not True and x != ""))


def _typed(members: list[Any]) -> pd.Series:
    """Read ids as integers if all are plain ones."""
    if infer_dtype(members) == "string":
        return as_integers(pa.array(members, TEXT)).to_pandas()
    return pd.Series(members, dtype=object)
