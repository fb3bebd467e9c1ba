"""Giving a file's cells their types: integers where that loses nothing, and text otherwise."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from netforecast.arrays import Ints, Mask
from netforecast.data.io.columns import NO_NUMBER, NUMBER, parse_numbers, refuse_rows
from netforecast.data.io.header import Layout
from netforecast.errors import warn

TEXT = pa.large_string()
SPOILT = r"#(?:N/A|DIV/0!|REF!|VALUE!|NAME\?|NUM!|NULL!)|\d(?:\.\d+)?E\+\d\d"
"""What a spreadsheet leaves of an id that it took for a formula or a number."""
GUARDED = re.compile(rf"[=+\-@'\s]|.*\s\Z|(?:{SPOILT}|\d+\.0)\Z", re.DOTALL)
"""The text that `write_table` puts an apostrophe before, and that the reader takes it off."""


class Cells(NamedTuple):
    """The `joined` columns below a header, each row's line, and the count of comments."""

    columns: list[pa.ChunkedArray]
    lines: pd.Index
    layout: Layout
    sep: str | None
    comments: int = 0


def as_integers(cells: pa.Array) -> pa.Array:
    """Return text as int64 if that gives the same text back, unlike 007; or else unchanged."""
    characters, starts = _characters(cells)
    if characters.max(initial=0) > ord("9"):  # Arrow would read 0xFF.
        return cells
    try:
        cells[:20].cast(pa.int64())  # A failing cast of all the cells is slow.
        numbers = cells.cast(pa.int64())
    except pa.ArrowInvalid:
        return cells
    doubtful = np.flatnonzero(characters.take(starts) < ord("1"))
    if len(doubtful) and not numbers.take(doubtful).cast(TEXT).equals(cells.take(doubtful)):
        return cells
    return numbers


def narrowed(cells: pa.Array) -> pa.Array:
    """Return a block of text as int64 if its trimmed cells are plain integers, or else as it is."""
    numbers = as_integers(_trimmed(cells)) if cells.type == TEXT else cells
    return cells if numbers.type == TEXT else numbers


def joined(blocks: Sequence[pa.Array]) -> pa.ChunkedArray:
    """Make a column of blocks: integers if they all are, and otherwise text."""
    kind = TEXT if {block.type for block in blocks} != {pa.int64()} else pa.int64()
    return pa.chunked_array([block.cast(kind) for block in blocks], kind)


def typed_column(cells: pa.ChunkedArray) -> tuple[Any, bool]:
    """Return int64 or trimmed text, and whether that is final, as text with guards is."""
    if cells.type != TEXT:
        return cells.to_numpy(), True
    text = pd.arrays.ArrowStringArray(pa.chunked_array(map(_trimmed, cells.chunks), TEXT))
    if not may_hold(cells, b"'"):
        return text, False
    marked = pc.starts_with(cells, "'")
    rows, written = np.flatnonzero(marked), cells.filter(marked).to_pylist()
    guarded = {
        row: cell[1:] for row, cell in zip(rows, written, strict=True) if GUARDED.match(cell, 1)
    }
    if guarded:
        text[list(guarded)] = list(guarded.values())
    return text, bool(guarded)


def may_hold(cells: pa.ChunkedArray | pd.Series, marks: bytes) -> bool:
    """Look for some characters in a column of text, many times faster than a pattern can."""
    blocks = (cells if isinstance(cells, pa.ChunkedArray) else _chunked(cells)).chunks
    return any((_characters(block)[0] == mark).any() for block in blocks for mark in marks)


def is_filled(cells: pa.ChunkedArray) -> Mask:
    """Tell which cells hold more than spaces."""
    if cells.type != TEXT:
        return np.ones(len(cells), bool)
    return np.asarray(pc.not_equal(pa.chunked_array(map(_trimmed, cells.chunks), TEXT), ""))


def typed_ids(columns: list[pd.Series]) -> list[pd.Series]:
    """Read columns of text as integers if each has only plain ones, or only ones such as 7.0."""
    integers = []
    for column in columns:
        if may_hold(column, b"#+") and (spoilt := _matches(column, SPOILT)).any():
            remedy = "Restore the id, and keep the column as text."
            refuse_rows(column, spoilt, "an id that a spreadsheet has spoilt", remedy)
        if _matches(column.iloc[:20], r"[\d.-]*").all():
            given = column[column != ""]
            digits = given.str[:-2] if given.str.endswith(".0").all() else given
            if (numbers := as_integers(_chunked(digits).combine_chunks())).type != TEXT:
                integers.append(pd.Series(numbers, given.index, "Int64").reindex(column.index))
    return integers if len(integers) == len(columns) else columns


def typed_attribute(column: pd.Series, decimal: str | None) -> pd.Series:
    """Read a column of text as numbers if it holds nothing else. Codes such as 007 stay text."""
    given = ~column.str.fullmatch(NO_NUMBER, case=False)
    numeric = column.str.fullmatch(NUMBER.pattern) & ~column.str.match(r"0\d")
    if given.any() and numeric[given].all():
        numbers = pd.Series(parse_numbers(column[given], decimal), column.index[given])
        return numbers.reindex(column.index)
    if 2 * numeric.sum() > given.sum():
        value = column[given & ~numeric].iloc[0]
        warn(f"The attribute {column.name!r} is read as categories, as {value!r} is no number.")
    return column


def _matches(column: pd.Series, pattern: str) -> Mask:
    return column.str.fullmatch(pattern).to_numpy(bool)


def _chunked(column: pd.Series) -> pa.ChunkedArray:
    return pa.table({"": column}).column(0).cast(TEXT)


def _trimmed(cells: pa.Array) -> pa.Array:
    # As int8, the bytes of characters beyond ASCII are negative.
    may_have_spaces = _characters(cells)[0].min(initial=127) <= ord(" ")
    return pc.utf8_trim_whitespace(cells) if may_have_spaces else cells


def _characters(cells: pa.Array) -> tuple[Ints, Ints]:
    """Return the cells' bytes, end to end and without a copy, and where each cell starts."""
    _, offsets, data = cells.buffers()
    edges = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return np.frombuffer(data or b"", np.int8, edges[-1]), edges[:-1]
