"""The one place where a tabular file becomes a DataFrame."""

import io
import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from netforecast.data.io.cells import (
    GUARDED,
    TEXT,
    Cells,
    is_filled,
    joined,
    narrowed,
    typed_column,
)
from netforecast.data.io.delimited import SPACED, split_text
from netforecast.data.io.files import (
    File,
    FilePath,
    kind_of,
    locate,
    read_bytes,
    read_utf8,
    reading,
)
from netforecast.data.io.header import SAMPLE_ROWS, HeaderRule, Layout
from netforecast.errors import DataError, OptionError, check_choice, check_whole

TABLE_OPTIONS = ("encoding", "sep", "header", "skip", "sheet")
GRAPH_FILES = (".gml", ".graphml", ".net", ".pajek")
WORKBOOKS = (".xlsx", ".xlsm")
PARQUET = (".parquet", ".pq")
BARE_LISTS = (*SPACED, ".txt", ".dat")
"""The suffixes of files that usually have no header."""
DAMAGE = (KeyError, SyntaxError, pa.ArrowInvalid)


@dataclass(frozen=True)
class Table:
    """A file's rows, and what else the file told.

    Attributes
    ----------
    frame : the rows, indexed by line. Columns without a name are called "1", "2", ...
    has_header : whether the file names its columns.
    untyped : the columns of text that may yet be numbers, unlike Parquet's or guarded ones.
    decimal : the decimal marks that the file may use, as `parse_numbers` takes them.
    width, lines : the number of fields in a row, and the last row's line, blank ones included.
    notes : the lines that were passed over.
    """

    frame: pd.DataFrame
    has_header: bool = True
    untyped: tuple[str, ...] = ()
    decimal: str | None = None
    width: int = 0
    lines: int = 0
    notes: tuple[str, ...] = ()


def read_table(
    path: FilePath | File, keys: tuple[str, ...] = ("source", "target"), **options: Any
) -> Table:
    """Read delimited text (compressed, zipped or plain), an Excel workbook or a Parquet file.

    A column of nothing but plain integers is int64; every other stays text, with "" for a blank,
    so that 007 and NA survive.

    Parameters
    ----------
    keys : the roles whose names tell the header from a title.
    **options : those of `read_series`. Only the ones that concern the file and its keys are used.
    """
    path, skip = locate(path), options.get("skip") or 0
    check_choice("value of header", options.get("header"), (None, False, True))
    check_whole("skip", skip, least=0)
    kind, sep = kind_of(path), _separator(options.get("sep"))
    rule = HeaderRule({k: options.get(k) for k in keys}, options.get("header"), kind in BARE_LISTS)
    with reading(path, *DAMAGE):
        if kind in PARQUET:
            from pyarrow import parquet  # This takes 10 MB.

            arrow = parquet.read_table(pa.BufferReader(read_bytes(path)))
            frame = arrow.to_pandas(integer_object_nulls=True, date_as_object=False)
            frame = frame.reset_index(drop=frame.index.names == [None])
            return Table(frame, decimal=options.get("decimal"))
        if kind in WORKBOOKS:
            cells = _sheet_cells(path, options.get("sheet"), skip, rule)
        else:
            text = read_utf8(path, options.get("encoding", "utf-8"))
            if text.startswith(b"% bip ") and not options.get("bipartite"):
                raise DataError("KONECT numbers this file's two sides apart. Give bipartite=True.")
            cells = split_text(text, sep, skip, rule, kind)
        return _as_table(cells, options.get("decimal"))


def sheet_names(path: FilePath) -> list[str]:
    """Return the names of a workbook's sheets; another kind of file has none."""
    file = locate(path)
    if kind_of(file) not in WORKBOOKS:
        return []
    with reading(file, *DAMAGE), pd.ExcelFile(io.BytesIO(read_bytes(file)), "openpyxl") as book:
        return list(map(str, book.sheet_names))


def _separator(sep: Any) -> str | None:
    sep = {"tab": "\t", "\\t": "\t", "space": " "}.get(sep or "", sep)
    if sep is not None and not re.fullmatch(r"[\t -~]", str(sep)):
        raise OptionError(
            f'sep= takes one character, such as ";", or "tab" or "space"; got {sep!r}.'
        )
    return sep


def _sheet_cells(path: File, sheet: str | None, skip: int, rule: HeaderRule) -> Cells:
    book = io.BytesIO(read_bytes(path))
    sheets = pd.read_excel(book, None, header=None, dtype=str, na_filter=False, engine="openpyxl")
    tables = [name for name, cells in sheets.items() if min(cells.shape) > 1]
    if sheet is not None:
        check_choice("sheet", sheet, sheets)
    elif len(tables) > 1:
        raise DataError(
            f"The sheets {', '.join(map(repr, tables))} each hold a table: choose one with "
            f'sheet="{tables[0]}", or save it apart.'
        )
    grid = sheets[sheet or [*tables, *sheets][0]].fillna("").iloc[skip:]
    grid = grid.loc[(grid != "").any(axis=1), (grid != "").any()]
    if grid.empty:
        return Cells([], pd.RangeIndex(0), Layout(None, [], 0, 0), None)
    is_comment = grid.iloc[:, 0].str.match(r"[#%]\s") & (grid.iloc[:, 1:] == "").all(axis=1)
    grid = grid.set_axis(grid.index + 1)[~is_comment.to_numpy(bool) | is_comment.all()]
    rows = islice(grid.itertuples(), SAMPLE_ROWS)
    layout = rule.layout({line: [cell.strip() for cell in cells] for line, *cells in rows})
    body = grid.loc[layout.skip + 1 :]
    columns = [joined([narrowed(pa.array(column.tolist(), TEXT))]) for _, column in body.items()]
    return Cells(columns, body.index, layout, None)


def _as_table(cells: Cells, decimal: str | None) -> Table:
    columns, lines, layout, sep, comments = cells
    if columns and not (filled := is_filled(columns[0])).all():
        filled = np.any([filled, *map(is_filled, columns[1:])], axis=0)
        columns = [joined([*map(narrowed, each.filter(filled).chunks)]) for each in columns]
        lines = lines[filled]
    names = [n[1:] if n[:1] == "'" and GUARDED.match(n, 1) else n for n in layout.names or []]
    named = dict(enumerate(names))
    used = [i for i, column in enumerate(columns) if named.get(i) or _holds_anything(column)]
    if names and used[-1] >= len(names):
        raise DataError(
            f"The header in line {layout.skip} has {len(names)} names and the rows have "
            f"{layout.width} fields. Name every column, and put quotes around values that hold "
            f"{sep!r}."
        )
    typed = {i: typed_column(columns[i]) for i in used}
    labels = {i: named.get(i) or str(i + 1) for i in used}
    frame = pd.DataFrame({i: values for i, (values, _) in typed.items()}, copy=False)
    frame.index, frame.columns = lines.rename("line"), pd.Index(labels.values())
    titles = f"Passed over as titles above the header: line {', '.join(map(str, layout.titles))}."
    remarks = f"{comments:,} lines among the rows were taken as comments; quote an id with # or %."
    return Table(
        frame,
        has_header=layout.names is not None,
        untyped=tuple(labels[i] for i, (_, is_final) in typed.items() if not is_final),
        # Where semicolons separate, 1.234 is as likely to be a thousand as not.
        decimal=decimal or (".," if sep == ";" else None),
        width=layout.width,
        lines=cells.lines[-1] if len(cells.lines) else 0,
        notes=(titles,) * bool(layout.titles) + (remarks,) * bool(comments),
    )


def _holds_anything(column: pa.ChunkedArray) -> bool:
    return bool(is_filled(column[:1]).any() or is_filled(column).any())
