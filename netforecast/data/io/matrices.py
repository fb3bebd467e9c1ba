"""Telling adjacency matrices from edge lists, and reading their labels and cells."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from netforecast.data.io.cells import TEXT, as_integers
from netforecast.data.io.columns import NO_NUMBER, NUMBER, matching_columns, parse_numbers
from netforecast.data.io.files import File, reading
from netforecast.data.io.header import SAMPLE_ROWS, shown
from netforecast.data.io.tables import Table
from netforecast.data.labels import SIDES
from netforecast.errors import DataError, check_choice

WIDEST_EDGE_LIST = 4
"""Source, target, weight and time."""


def are_matrices(tables: list[Table], options: Mapping[str, Any]) -> bool:
    """Tell whether a folder's tables are adjacency matrices, and refuse them if they may be."""
    check_choice("value of matrix", options.get("matrix"), (None, False, True))
    if options.get("matrix") is not None:
        return bool(options["matrix"])
    frames = [table.frame for table in tables if not table.frame.empty]
    if not frames or options.get("source") is not None:
        return False
    if any(all(matching_columns(frame.columns, side) for side in SIDES) for frame in frames):
        return False
    if not all(_are_numbers(frame.iloc[:SAMPLE_ROWS, 1:]) for frame in frames):
        return False
    if options.get("impossible") is not None or any(f.shape[1] > WIDEST_EDGE_LIST for f in frames):
        return True
    if any(table.has_header for table in tables if not table.frame.empty):
        return all(map(_is_small_matrix, frames))
    cells = [frame.astype(str).to_numpy() for frame in frames]
    is_binary = all(np.isin(each, ["0", "1"]).all() and each.shape[1] > 2 for each in cells)
    if not is_binary and not all(len(f) == f.shape[1] > 2 and _are_numbers(f) for f in frames):
        return False
    if is_binary or all(np.isin(each.diagonal(), ["0", "0.0", "", "NA"]).all() for each in cells):
        return True
    raise DataError(
        f"The files could be edge lists or adjacency matrices. {shown(cells[0])} "
        "Give matrix=False for edge lists, or matrix=True."
    )


def as_matrix(path: File, table: Table, options: Mapping[str, Any]) -> pd.DataFrame:
    """Return a matrix with NaN for a blank or NA. Without labels, its nodes are 1, 2, ..."""
    frame, rows, columns = table.frame, None, None
    with reading(path):
        if frame.iloc[:, 1:].empty:
            raise DataError("The file is no matrix. It needs a row and a column for each node.")
        if not table.has_header:
            frame = _with_blank_rows_and_columns(table)
        if _has_row_labels(frame, table.has_header, bool(options.get("bipartite"))):
            rows, frame = _labels(frame.iloc[:, 0]), frame.iloc[:, 1:]
        if table.has_header:
            columns = _labels(frame.columns)
        cells = np.column_stack([_numbers(column, table.decimal) for _, column in frame.items()])
        if table.has_header and options.get("header") is None and _may_be_unlabelled(table, cells):
            raise DataError(
                "The first row and column could be labels or ties. "
                "Give header=True if they are labels, or header=False."
            )
    if rows is None and columns is None:
        return pd.DataFrame(cells, *(pd.RangeIndex(1, n + 1) for n in cells.shape))
    return pd.DataFrame(cells, rows, columns)


def _is_small_matrix(frame: pd.DataFrame) -> bool:
    """Tell whether a header is repeated in the first column, or lies over nothing but 0 and 1."""
    cells = frame.astype(str)
    is_binary = frame.shape[1] > 2 and cells.iloc[:, 1:].isin(["0", "1"]).all(axis=None)
    return bool(is_binary or set(cells.iloc[:, 0]) == set(frame.columns[1:]))


def _are_numbers(frame: pd.DataFrame) -> bool:
    """Tell whether nearly all cells are numbers or blank. The others are named when read."""
    cells = pd.Series(frame.astype(str).to_numpy().ravel(), dtype="string")
    return bool(
        cells.size and cells.str.fullmatch(f"{NUMBER.pattern}|{NO_NUMBER}", case=False).mean() > 0.9
    )


def _has_row_labels(frame: pd.DataFrame, has_header: bool, bipartite: bool) -> bool:
    if not _are_numbers(frame.iloc[:, :1]):
        return True
    if not bipartite:
        return has_header and frame.shape[1] != len(frame)
    # A column without a name is called by its number.
    corner = frame.columns[:1]
    return has_header and (corner[0] == "1" or bool(matching_columns(corner, "node")))


def _may_be_unlabelled(table: Table, cells: np.ndarray) -> bool:
    """Tell whether the blank corner may belong to a blank diagonal, among amounts."""
    is_numeric = all(NUMBER.fullmatch(str(name)) for name in table.frame.columns)
    return is_numeric and bool(np.isnan(cells.diagonal()).all())


def _with_blank_rows_and_columns(table: Table) -> pd.DataFrame:
    """Put back the rows and columns of nodes for whom nothing at all was observed."""
    frame, every = table.frame, range(1, table.width + 1)
    if len(frame) == frame.shape[1] or frame.index[-1] > table.width or table.lines < table.width:
        return frame
    return frame.astype(str).reindex(index=every, columns=list(map(str, every)), fill_value="")


def _labels(names: Any) -> pd.Index:
    return pd.Index(as_integers(pa.array(list(map(str, names)), TEXT)).to_pylist())


def _numbers(column: pd.Series, decimal: str | None) -> np.ndarray:
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64)
    given = ~column.astype("string").fillna("").str.fullmatch(NO_NUMBER, case=False).to_numpy(bool)
    numbers = np.full(len(column), np.nan)
    numbers[given] = parse_numbers(column[given], decimal)
    return numbers
